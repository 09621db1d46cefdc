use crate::fixtures::{PAPER_VECTORS, PLANTED_MODEL, planted};
use crate::harness::{Folder, assert_has, column, numbers, rows};
use crate::schemas::assert_conforms;

/// The positions with the largest sums of a column, in order of position.
fn peaks(table: &str, name: &str, count: usize) -> Vec<usize> {
    let mut sums = [0.0; 41];
    numbers(table, "position").into_iter().zip(numbers(table, name)).for_each(|(at, value)| sums[at as usize] += value);
    let mut order: Vec<usize> = (0..41).collect();
    order.sort_by(|&a, &b| sums[b].total_cmp(&sums[a]));
    order[..count].sort();
    order[..count].into()
}

#[test]
fn both_methods_point_at_a_planted_motif_for_every_architecture() {
    let folder = Folder::new();
    folder
        .write("train.tsv", planted(6400, 1))
        .write("in.tsv", planted(300, 2))
        .write("v.txt", &*PAPER_VECTORS)
        .write("a", &*PLANTED_MODEL);
    folder.run("cnn-train train.tsv --architecture residual --epochs 3 -t 1 -o b");
    folder.run("cnn-train train.tsv --architecture 4mcnlp --embeddings v.txt --epochs 8 -t 1 -o c");
    for models in ["--model a", "--model b", "--model c", "--model a --model b --model c"] {
        let changes = folder.out(&format!("mutagenesis in.tsv --positives {models} --plot m.svg"));
        assert!(peaks(&changes, "absolute_change", 4).iter().all(|at| (20..25).contains(at)), "{models}: {changes}");
        let saliency = folder.out(&format!("saliency in.tsv --positives --by position {models} --plot s.svg"));
        assert!(
            peaks(&saliency, "absolute_saliency", 3).iter().all(|at| (20..25).contains(at)),
            "{models}: {saliency}"
        );
        let kmers = folder.out(&format!("saliency in.tsv --positives --by kmer {models}"));
        // A 4-mer may reach one base past the motif.
        let top = column(&kmers, "kmer")[0];
        assert!(["AGG", "GGC", "GCT"].iter().any(|part| top.contains(part)), "{models}: {top}");
        assert_conforms(&changes, &["mutagenesis"]);
        assert_conforms(&saliency, &["saliency"]);
    }
    assert_has(&folder.text("m.svg"), "6mA in Saccharomyces cerevisiae");
    assert_eq!(folder.out("saliency in.tsv --model c -t 1"), folder.out("saliency in.tsv --model c -t 3"));
    assert_conforms(&folder.out("saliency in.tsv --each"), &["saliency-each"]);
}

#[test]
fn a_substitution_has_the_effect_that_predicting_the_mutant_shows() {
    let (folder, table) = (Folder::new(), planted(3, 3));
    let each = folder.write("in.tsv", &table).out("mutagenesis in.tsv --each");
    assert_conforms(&each, &["mutagenesis-each"]);
    let (mut mutants, mut expected, mut sums) = (String::new(), Vec::new(), std::collections::BTreeMap::new());
    for (index, row) in rows(&each)[1..].iter().enumerate() {
        for (base, change) in ["A", "C", "G", "T"].into_iter().zip(&row[4..]) {
            let (mut mutant, change) =
                (column(&table, "sequence")[index / 41].to_owned(), change.parse::<f64>().unwrap());
            mutant.replace_range(index % 41..=index % 41, base);
            if base != row[2] {
                *sums.entry((index % 41, base)).or_insert(0.0) += change;
            }
            if index % 41 != 20 {
                mutants += &(mutant + "\n");
                expected.push(row[3].parse::<f64>().unwrap() + change);
            }
        }
    }
    let predicted = folder.write("m.txt", mutants).out(&format!("ensemble-predict m.txt {}", crate::fixtures::YEAST));
    assert_eq!(expected.len(), 3 * 40 * 4);
    assert!(numbers(&predicted, "probability").iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9));
    let averaged = folder.out("mutagenesis in.tsv");
    let totals =
        numbers(&averaged, "change").into_iter().zip(numbers(&averaged, "windows")).map(|(mean, count)| mean * count);
    assert!(averaged.lines().count() == 1 + sums.len() && totals.zip(sums.values()).all(|(a, b)| (a - b).abs() < 1e-5));
}
