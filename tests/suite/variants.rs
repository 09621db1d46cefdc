use std::collections::BTreeMap;

use rand::RngExt;

use crate::fixtures::{YEAST, dna, fasta, random};
use crate::harness::{Folder, assert_has, column, rows};
use crate::input_forms::encodings;
use crate::schemas::assert_conforms;
use crate::strain::STRAIN_MODEL;

const HEADER: &str = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n";
const EFFECTS: &str = "mutagenesis --vcf in.vcf --genome ref.fa";

#[test]
fn each_allele_has_the_effect_that_a_scan_of_the_edited_sequence_shows() {
    for (seed, shape) in [(1, ""), (2, "--circular")] {
        let (folder, mut random) = (Folder::new(), random(seed));
        let (reference, mut vcf) = (dna(150, &mut random), HEADER.to_owned());
        let mut contigs = vec![("c".to_owned(), reference.clone())];
        for record in 0..150 {
            let start = random.random_range(0..145);
            let old = &reference[start..start + random.random_range(1..5)];
            let new = [0, 1].map(|kept| old[..kept].to_owned() + &dna(random.random_range(1 - kept..6), &mut random));
            let new = if new[0] == new[1] { &new[..1] } else { &new };
            vcf += &format!("c\t{}\tv{record}\t{old}\t{}\t.\t.\t.\n", start + 1, new.join(","));
            let edited = |new: &String| {
                (format!("v{record}{new}"), [&reference[..start], new, &reference[start + old.len()..]].concat())
            };
            contigs.extend(new.iter().map(edited));
        }
        folder.write("ref.fa", fasta(&contigs[..1])).write("all.fa", fasta(&contigs)).write("in.vcf", vcf);
        let (scan, effects) = (
            folder.out(&format!("ensemble-predict all.fa {YEAST} --all {shape}")),
            folder.out(&format!("{EFFECTS} {YEAST} --all {shape} -t 2")),
        );
        assert_conforms(&effects, &["variant-effects"]);
        let mut scans: BTreeMap<&str, BTreeMap<(&str, &str), &str>> = BTreeMap::new();
        rows(&scan).iter().for_each(|row| _ = scans.entry(row[0]).or_default().insert((row[1], row[5]), row[6]));
        let effects = rows(&effects);
        for (name, _) in &contigs[1..] {
            let mut unlisted = [scans["c"].clone(), scans[&name[..]].clone()];
            for row in effects.iter().filter(|row| format!("{}{}", row[2], row[4]) == *name) {
                for side in 0..2 {
                    assert_eq!(
                        unlisted[side].remove(&(row[6 + side], row[8])).unwrap_or("0.000000"),
                        row[9 + side],
                        "{row:?}"
                    );
                }
            }
            // What is not listed is unchanged. On a line, an indel also moves sites off the end or onto it.
            let [mut before, mut after] = unlisted.map(|sites| sites.into_values().collect::<Vec<_>>());
            before.sort();
            after.sort();
            assert!(before == after || shape.is_empty() && before.len().abs_diff(after.len()) <= 5, "{name}");
        }
    }
}

/// A genome with the planted motif at 50, and one base short of it on the other strand at 124.
fn planted_genome() -> Folder {
    let (folder, filler) = (Folder::new(), "CCGTTGCTCG".repeat(7));
    let dna = [&filler[..47], "GGAAGCCC", &filler[..67], "TCTTCG", &filler].concat();
    folder.write("m.onnx", &*STRAIN_MODEL).write("ref.fa", fasta(&[("I", &dna), ("Mito", &dna)]));
    folder
}

const ROWS: &str =
    "I\t52\tbreaks\tG\tT,<DEL>,*\t.\t.\t.\nI\t128\tmakes\tG\tC\t.\t.\t.\nI\t50\tslides\tAAG\tAAGGAAG\t.\t.\t.\n";

#[test]
fn sites_are_gained_and_lost_only_by_a_real_change() {
    let folder = planted_genome();
    let printed = folder
        .write("in.vcf", format!("{HEADER}{ROWS}I\t52\twrong\tA\tC\n"))
        .run(&format!("{EFFECTS} --model m.onnx --summary run.json"));
    let effects: Vec<_> =
        rows(&printed.out)[1..].iter().map(|row| [2, 6, 8, 11].map(|column| row[column]).join(" ")).collect();
    assert_eq!(effects, ["breaks 50 + lost", "makes 124 - gained", "slides NA + gained"]);
    assert_has(&printed.log, "in.vcf line 6: REF is \"A\", but the genome has \"G\"");
    assert_eq!(
        (&folder.json("run.json")["ref_mismatches"], &folder.json("run.json")["alleles_without_sequence"]),
        (&1.into(), &2.into())
    );

    let all = folder.out(&format!("{EFFECTS} --model m.onnx --all"));
    let value = |cell: &str| cell.parse::<f64>().unwrap();
    let all = rows(&all);
    let hair = all[1..].iter().find(|row| row[9] < row[10] && value(row[10]) - value(row[9]) < 0.5).unwrap();
    let crossing = |least: &str| {
        folder
            .out(&format!("{EFFECTS} --model m.onnx --threshold {} --min-change {least}", hair[10]))
            .contains(&hair[..11].join("\t"))
    };
    assert!(crossing("0") && !crossing("0.6"));
}

#[test]
fn contig_names_are_matched_only_where_the_alleles_confirm_it() {
    let (folder, command) = (planted_genome(), format!("{EFFECTS} --model m.onnx"));
    let clean = format!("{HEADER}{ROWS}");
    let expected = folder.write("in.vcf", &clean).out(&command);
    for (form, bytes) in encodings(&clean) {
        assert_eq!(folder.write("in.vcf", bytes).out(&command), expected, "{form}");
    }
    let named = |name: &str| folder.write("in.vcf", clean.replace("\nI\t", &format!("\n{name}\t")));
    for name in ["chrI", "chrM", "MT"] {
        assert_eq!(column(&named(name).out(&command), "start"), column(&expected, "start"));
    }
    named("NC_001133").fails(
        &format!("{command} -o out"),
        1,
        &["line 3", "\"NC_001133\"", "\"I\" and \"Mito\"", "--contig-map"],
    );
    for map in ["NC_001133=I", "map.tsv"] {
        let mapped = folder.write("map.tsv", "NC_001133\tI\n").out(&format!("{command} --contig-map {map}"));
        assert_eq!(column(&mapped, "start"), column(&expected, "start"));
    }
    assert_has(&folder.run(&format!("{command} --contig-map NC_001133=.")).log, "3 record(s) on contigs");
    folder.write("in.vcf", format!("{HEADER}chrI\t52\t.\tA\tC\n")).fails(
        &command,
        1,
        &["\"chrI\"", "\"I\"", "--contig-map"],
    );
    folder.write("in.vcf", format!("{HEADER}I\t52\t.\tG\n")).fails(&command, 1, &["line 3", "not a row"]);
}
