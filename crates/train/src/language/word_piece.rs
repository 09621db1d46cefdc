//! A WordPiece vocabulary, by merging the most frequent pair of neighbouring pieces again and again.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use rustc_hash::FxHashMap;

type Pair = (usize, usize);

/// Every character, and then merged pieces up to `size`. One that continues a word starts with `##`.
pub fn train(counts: &BTreeMap<String, u64>, size: usize) -> Vec<String> {
    let alphabet: BTreeSet<char> =
        counts.keys().flat_map(|word| word.chars()).chain('a'..='z').chain('0'..='9').collect();
    let mut pieces: Vec<String> = alphabet.iter().flat_map(|c| [c.to_string(), format!("##{c}")]).collect();
    let mut numbers: FxHashMap<String, usize> = pieces.iter().cloned().zip(0..).collect();
    let spell =
        |word: &String| word.chars().enumerate().map(|(at, c)| numbers[&c.to_string()] + usize::from(at > 0)).collect();
    let mut words: Vec<(Vec<usize>, i64)> = counts.iter().map(|(word, count)| (spell(word), *count as i64)).collect();

    // Each pair's count, and the words that have had it. The heap may hold counts that are out of date.
    let mut pairs: FxHashMap<Pair, (i64, Vec<usize>)> = FxHashMap::default();
    let tally = |pairs: &mut FxHashMap<Pair, (i64, Vec<usize>)>, word: &[usize], index: usize, count: i64| {
        for &[a, b] in word.array_windows() {
            let (total, holders) = pairs.entry((a, b)).or_default();
            *total += count;
            holders.extend((count > 0 && holders.last() != Some(&index)).then_some(index));
        }
    };
    words.iter().enumerate().for_each(|(index, (word, count))| tally(&mut pairs, word, index, *count));
    let mut heap: BinaryHeap<_> = pairs.iter().map(|(pair, (count, _))| (*count, Reverse(*pair))).collect();
    while let Some((count, Reverse((a, b)))) = heap.pop().filter(|_| pieces.len() < size) {
        let Some((current @ 1.., holders)) = pairs.get_mut(&(a, b)) else { continue };
        if *current != count {
            heap.push((*current, Reverse((a, b))));
            continue;
        }
        let (holders, text) = (std::mem::take(holders), format!("{}{}", pieces[a], &pieces[b][2..]));
        let merged = *numbers.entry(text.clone()).or_insert_with(|| {
            pieces.push(text);
            pieces.len() - 1
        });
        let mut fresh = BTreeSet::new();
        for index in holders {
            let (word, count) = &mut words[index];
            if !word.windows(2).any(|pair| pair == [a, b]) {
                continue;
            }
            tally(&mut pairs, word, index, -*count);
            word.dedup_by(|next, kept| {
                let joins = (*kept, *next) == (a, b);
                *kept = if joins { merged } else { *kept };
                joins
            });
            tally(&mut pairs, word, index, *count);
            fresh.extend(word.array_windows().filter(|pair| pair.contains(&merged)).map(|&[a, b]| (a, b)));
        }
        heap.extend(fresh.into_iter().map(|pair| (pairs[&pair].0, Reverse(pair))));
    }
    pieces
}
