//! A Unigram vocabulary: from many candidates, drop again and again those that the best splits of the words use least.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

const LONGEST_PIECE: usize = 40;
/// The candidates come from this many of the most frequent words.
const SEED_WORDS: usize = 50_000;

fn boundaries(word: &str) -> Vec<usize> {
    word.char_indices().map(|(at, _)| at).chain([word.len()]).collect()
}

/// The most probable pieces of a word, last first.
fn split<'a>(word: &'a str, scores: &FxHashMap<&str, f64>) -> Vec<&'a str> {
    let ends = boundaries(word);
    let mut best = vec![(0.0, 0); ends.len()];
    for end in 1..ends.len() {
        let from = |start: usize| Some((best[start].0 + scores.get(&word[ends[start]..ends[end]])?, start));
        best[end] = (end.saturating_sub(LONGEST_PIECE)..end)
            .filter_map(from)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap_or((f64::MIN, end - 1));
    }
    let cuts: Vec<usize> = std::iter::successors(Some(ends.len() - 1), |&end| (end > 0).then(|| best[end].1)).collect();
    cuts.array_windows().map(|&[end, start]| &word[ends[start]..ends[end]]).collect()
}

/// Every character and up to `size` pieces in all, with their log probabilities.
pub fn train(counts: &BTreeMap<String, u64>, size: usize) -> Vec<(String, f64)> {
    const ALPHABET: &str = "abcdefghijklmnopqrstuvwxyz0123456789";
    let mut frequent: Vec<_> = counts.iter().collect();
    frequent.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let mut uses: FxHashMap<&str, f64> = FxHashMap::default();
    for (word, &count) in frequent.into_iter().take(SEED_WORDS) {
        let ends = boundaries(word);
        for (start, end) in (0..ends.len())
            .flat_map(|start| (start + 2..ends.len().min(start + LONGEST_PIECE + 1)).map(move |end| (start, end)))
        {
            *uses.entry(&word[ends[start]..ends[end]]).or_default() += count as f64;
        }
    }
    let letters = counts.keys().map(String::as_str).chain([ALPHABET]).flat_map(|word| word.split_inclusive(|_| true));
    let letters: std::collections::BTreeSet<&str> = letters.collect();
    let (room, mut kept) = (size.saturating_sub(letters.len()), 8 * size);
    loop {
        // A long piece saves more tokens each time that it is used.
        let mut pieces: Vec<(&str, f64)> =
            uses.iter().map(|(piece, count)| (*piece, *count)).filter(|(piece, _)| !letters.contains(piece)).collect();
        pieces.sort_by(|a, b| (b.1 * b.0.len() as f64).total_cmp(&(a.1 * a.0.len() as f64)).then(a.0.cmp(b.0)));
        let is_last = kept == room;
        pieces.truncate(kept);
        pieces.extend(letters.iter().map(|letter| (*letter, 1.0 + uses.get(letter).unwrap_or(&0.0))));
        let total: f64 = pieces.iter().map(|(_, count)| count).sum();
        let scored = pieces.into_iter().map(|(piece, count)| (piece, (count / total).ln()));
        if is_last {
            return scored.map(|(piece, score)| (piece.into(), score)).collect();
        }
        let scores = scored.collect();
        uses.clear();
        counts.iter().for_each(|(word, &count)| {
            split(word, &scores).into_iter().for_each(|piece| *uses.entry(piece).or_default() += count as f64)
        });
        kept = (kept.min(uses.len()) * 3 / 4).max(room);
    }
}
