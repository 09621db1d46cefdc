use crate::fixtures::{HEADER, planted_rows, random};
use crate::harness::{Folder, assert_has, numbers, rows};
use crate::schemas::assert_conforms;
use crate::strain::{MOTIFS, STRAIN_MODEL, Strain};

fn found(table: &str) -> Vec<(&str, usize)> {
    let mut found: Vec<_> = rows(table)[1..].iter().map(|row| (row[0], row[1].parse().unwrap())).collect();
    found.sort();
    found
}

#[test]
fn planted_motifs_are_recovered_exactly_from_noisy_and_sampled_calls() {
    let mut expected = MOTIFS.to_vec();
    expected.sort();
    for (seed, negatives) in [(1, 100_000), (2, 20_000), (3, 3000)] {
        let (folder, strain) = (Folder::new(), Strain::new(150_000, seed));
        // A fifth of the sites were missed, and one call in ten is noise.
        let is_called = |(index, site): &(usize, &crate::strain::Site)| {
            if site.modified { index % 5 > 0 } else { index % 500 == 0 }
        };
        let calls: String = strain
            .sites
            .iter()
            .enumerate()
            .filter(is_called)
            .map(|(_, site)| crate::strain::gff_row(site, "m6A", 40, 4.0))
            .collect();
        folder.write("ref.fa", strain.fasta()).write("calls", calls);
        folder.run(&format!("site-windows --genome ref.fa --calls calls --modification 6mA --species '<b>&' --negatives {negatives} -o w.tsv"));
        let table = folder.out("site-motifs w.tsv --meme m.meme --plot m.svg");
        assert_eq!(found(&table), expected, "{negatives}");
        assert_conforms(&table, &["motifs"]);
        assert!(numbers(&table, "fraction_modified").iter().all(|fraction| (0.6..0.97).contains(fraction)), "{table}");
        assert_has(&folder.text("m.meme"), "MOTIF GATC_1_6mA\nletter-probability matrix: alength= 4 w= 4 nsites=");
        assert_has(&folder.text("m.svg"), "&lt;b&gt;&amp;");
    }
}

#[test]
fn a_balanced_table_gives_each_organism_its_motifs_and_noise_none() {
    let (folder, mut random) = (Folder::new(), random(1));
    let sets = [("AGGCTAC", "Zea mays"), ("A", "Homo sapiens")]
        .map(|(motif, species)| planted_rows(4000, motif, "6mA", species, &mut random));
    let table = folder.write("w.tsv", HEADER.to_owned() + &sets.concat()).out("site-motifs w.tsv");
    assert_eq!((found(&table), rows(&table)[1][5]), (vec![("AGGCTAC", 0)], "Zea mays"));
}

#[test]
fn a_model_gives_the_motif_that_it_learnt() {
    let folder = Folder::new();
    folder.write("m.onnx", &*STRAIN_MODEL).write("ref.fa", Strain::new(100_000, 1).fasta());
    for input in ["", "ref.fa"] {
        let table = folder.out(&format!("site-motifs {input} --model m.onnx"));
        assert!(MOTIFS.iter().all(|motif| found(&table).contains(motif)), "{table}");
    }
}
