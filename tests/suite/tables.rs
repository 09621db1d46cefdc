use crate::fixtures::{PLANTED_MODEL, YEAST, fasta, planted, random, window};
use crate::harness::{Folder, assert_has, column, numbers, rows};

#[test]
fn every_row_and_column_stays_and_unusable_windows_get_na() {
    let (folder, good) = (Folder::new(), window(41, "A", &mut random(1)));
    let sequences = [
        good.clone(),
        good.replacen('G', "N", 1),
        window(41, "G", &mut random(2)),
        good[1..].into(),
        String::new(),
        format!("NG{good}TT"),
    ];
    let table: String =
        sequences.iter().enumerate().map(|(index, sequence)| format!("note {index}\t{sequence}\t007\n")).collect();
    let printed = folder
        .write("in.tsv", format!("Remark\tsequence\tcall\n{table}"))
        .run(&format!("ensemble-predict in.tsv {YEAST} --summary run.json"));
    assert_eq!(rows(&printed.out)[0], ["Remark", "sequence", "input_call", "probability", "call"]);
    assert!(printed.out.lines().skip(1).zip(table.lines()).all(|(output, input)| output.starts_with(input)));
    let probabilities = column(&printed.out, "probability");
    assert_eq!(probabilities, [probabilities[0], "NA", "NA", "NA", "NA", probabilities[0]]);
    assert_eq!(column(&printed.out, "call")[1..5], ["NA"; 4]);
    assert_has(&printed.log, "4 window(s) got NA");
    let expected =
        serde_json::json!({"ambiguous_base": 1, "off_contig_end": 0, "wrong_middle_base": 1, "wrong_length": 2});
    assert_eq!(folder.json("run.json")["skipped"], expected);
}

#[test]
fn rows_of_many_organisms_each_get_their_own_answer() {
    let (folder, sequence) = (Folder::new(), window(41, "AGG", &mut random(3)));
    let species = ["Homo sapiens", "Rosa chinensis", "Homo sapiens", "Danio rerio"];
    let table: String = species.iter().map(|name| format!("{sequence}\t6mA\t{name}\n")).collect();
    folder.write("mixed.tsv", format!("sequence\tmodification\tspecies\n{table}")).write("one.txt", &sequence);
    let mixed = numbers(&folder.out("ensemble-predict mixed.tsv"), "probability");
    let alone = |name: &str| {
        numbers(&folder.out(&format!("ensemble-predict one.txt --species '{name}' --modification 6mA")), "probability")
            [0]
    };
    assert_eq!(mixed, species.map(alone));
    assert_ne!(mixed[0], mixed[1]);

    let printed = folder.run("ensemble-predict mixed.tsv --species 'Homo sapiens'");
    assert_eq!(numbers(&printed.out, "probability"), [mixed[0]; 4]);
    assert_has(&printed.log, "rows of Rosa chinensis are predicted as Homo sapiens");
}

#[test]
fn ready_cut_windows_are_answered_like_a_table() {
    let (folder, table) = (Folder::new(), planted(20, 4));
    let records: Vec<_> =
        rows(&table)[1..].iter().map(|row| (format!("{}|{} more words", row[0], row[2]), row[1])).collect();
    folder.write("windows.fa", fasta(&records)).write("windows.tsv", &table);
    let from_table = folder.out("ensemble-predict windows.tsv");
    let from_fasta = folder.out(&format!("ensemble-predict windows.fa --windows {YEAST}"));
    for name in ["sequence", "label", "probability", "call"] {
        assert_eq!(column(&from_fasta, name), column(&from_table, name));
    }
    folder.fails("ensemble-predict windows.tsv --top 3", 2, &["for genomes"]);
}

#[test]
fn shards_and_threads_give_the_same_table() {
    let folder = Folder::new();
    let whole = folder.write("in.tsv", planted(9001, 5)).out("ensemble-predict in.tsv -t 1");
    assert_eq!(folder.out("ensemble-predict in.tsv -t 3"), whole);
    assert_eq!(
        (1..=4).map(|index| folder.out(&format!("ensemble-predict in.tsv --shard {index}/4"))).collect::<String>(),
        whole
    );
}

#[test]
fn an_ensemble_takes_the_mean_of_probabilities_and_of_thresholds() {
    let folder = Folder::new();
    folder.write("in.tsv", planted(200, 6)).write("a.onnx", &*PLANTED_MODEL).write("train.tsv", planted(6400, 7));
    folder.run("cnn-train train.tsv --epochs 1 -t 1 -o b.onnx");
    let [a, b, both] = ["--model a.onnx", "--model b.onnx", "--model a.onnx --model b.onnx"].map(|models| {
        let table = folder.out(&format!("ensemble-predict in.tsv {models} --summary run.json"));
        [numbers(&table, "probability"), vec![folder.json("run.json")["targets"][0]["threshold"].as_f64().unwrap()]]
            .concat()
    });
    assert_ne!(a, b);
    assert!(a.iter().zip(b).zip(both).all(|((a, b), both)| ((a + b) / 2.0 - both).abs() < 1.1e-6));
}

#[test]
fn members_serve_only_their_own_modifications_at_one_prevalence() {
    let folder = Folder::new();
    let rare: String = planted(1000, 8)
        .lines()
        .enumerate()
        .map(|(index, line)| format!("{line}\t{}\n", if index == 0 { "prevalence" } else { "0.01" }))
        .collect();
    folder
        .write("a.onnx", &*PLANTED_MODEL)
        .write("rare.tsv", rare)
        .run("cnn-train rare.tsv --epochs 1 -t 1 -o rare.onnx");
    folder.fails(
        "ensemble-predict rare.tsv --model a.onnx --model rare.onnx -o out.tsv",
        1,
        &["prevalence of 0.0100", "0.5000"],
    );

    std::fs::copy(crate::harness::repository().join("crates/model/data/bundled.onnx"), folder.path("b.onnx")).unwrap();
    folder.write("c.txt", window(41, "C", &mut random(9)));
    let printed =
        folder.run("ensemble-predict c.txt --species S.cerevisiae --modification 4mC --model a.onnx --model b.onnx");
    assert_eq!(printed.out, folder.out("ensemble-predict c.txt --species S.cerevisiae --modification 4mC"));
    assert_has(&printed.log, "a.onnx was not trained for 4mC");
    folder.fails("ensemble-predict c.txt --modification 4mC --model a.onnx", 1, &["not trained for 4mC"]);
}

#[test]
fn describe_lists_the_organisms_with_their_figures() {
    let table = Folder::new().out("ensemble-predict --describe");
    assert_eq!(column(&table, "rank").iter().filter(|rank| **rank == "species").count(), 18);
    assert!(column(&table, "name").contains(&"Tetrahymena thermophila") && column(&table, "name").contains(&"Metazoa"));
    assert!(numbers(&table, "auc").iter().all(|auc| (0.7..1.0).contains(auc)));
    assert!(numbers(&table, "false_positive_rate").iter().all(|rate| *rate <= 0.01));
}
