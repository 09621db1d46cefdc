use crate::fixtures::{HEADER, PLANTED_MODEL, dna, fasta, planted, planted_rows, random, window};
use crate::harness::{Folder, assert_has, column, finish, numbers};

pub fn metric(folder: &Folder, flags: &str, name: &str) -> Vec<f64> {
    folder.run(&format!("ensemble-predict test.tsv {flags} -o predictions.tsv"));
    numbers(&folder.out("cv-eval score predictions.tsv"), name)
}

fn share_reported(folder: &Folder, flags: &str) -> f64 {
    folder.run(&format!("ensemble-predict genome.fa {flags} --summary run.json"));
    let summary = folder.json("run.json");
    summary["reported"].as_f64().unwrap() / summary["scored"].as_f64().unwrap()
}

#[test]
fn a_planted_motif_is_learnt_and_the_model_needs_no_flags() {
    let folder = Folder::new();
    folder
        .write("m.onnx", &*PLANTED_MODEL)
        .write("test.tsv", planted(2000, 9))
        .write("genome.fa", fasta(&[("c", dna(400_000, &mut random(9)))]));
    assert!(metric(&folder, "--model m.onnx", "auc")[0] > 0.99);
    assert!((0.001..=0.01).contains(&share_reported(&folder, "--model m.onnx")));
}

#[test]
fn one_network_tells_organisms_and_modifications_apart() {
    let folder = Folder::new();
    let table = |count, seed| {
        let mut random = random(seed);
        let mut rows = |motif, modification, species| planted_rows(count, motif, modification, species, &mut random);
        // The motif that marks a site in one species rules it out in the other.
        let opposite = rows("AGGC", "6mA", "Zea mays").replace("\t1\t", "\tno\t").replace("\t0\t", "\tyes\t");
        [HEADER.into(), rows("AGGC", "6mA", "Homo sapiens"), opposite, rows("CCAG", "4mC", "H.sapiens")].concat()
    };
    folder
        .write("train.tsv", table(2400, 1))
        .write("test.tsv", table(400, 2))
        .run("cnn-train train.tsv --epochs 5 -t 2 -o m.onnx --summary run.json");
    assert!(metric(&folder, "--model m.onnx", "auc").iter().all(|auc| *auc > 0.97));
    assert!(metric(&folder, "--model m.onnx --species 'Zea mays' --modification 6mA", "auc")[0] < 0.1);
    let targets = folder.json("run.json")["targets"].clone();
    assert_eq!(
        (&targets[0]["lineage"]["species"], &targets[0]["threshold"]["rule"]),
        (&"Homo sapiens".into(), &"one_percent_pooled".into())
    );
}

#[test]
fn the_seed_and_the_threads_fix_the_model() {
    let folder = Folder::new();
    folder.write("train.tsv", planted(6400, 3));
    let train =
        |flags: &str| folder.command(&format!("cnn-train train.tsv --epochs 1 -t 2 {flags}")).output().unwrap().stdout;
    assert!(train("").len() > 100_000 && train("") == train("--seed 1") && train("") != train("--seed 2"));
}

#[test]
fn training_on_noise_stops_early_and_claims_nothing() {
    let folder = Folder::new();
    let noise = HEADER.to_owned() + &planted_rows(6400, "A", "6mA", "Zea mays", &mut random(4));
    let log = folder
        .write("train.tsv", noise)
        .run("cnn-train train.tsv --patience 2 --learning-rate 0.02 -t 1 -o m.onnx --summary run.json")
        .log;
    let summary = folder.json("run.json");
    let losses: Vec<f64> =
        summary["epochs"].as_array().unwrap().iter().map(|epoch| epoch["validation_loss"].as_f64().unwrap()).collect();
    let kept = summary["kept_epoch"].as_u64().unwrap() as usize;
    assert!(losses.len() == kept + 2 && losses.iter().all(|loss| *loss >= losses[kept - 1]));
    assert!((summary["targets"][0]["held_out"]["auc"].as_f64().unwrap() - 0.5).abs() < 0.1);
    assert_has(&log, "epoch 1/30: loss");
    assert_has(&log, "stopping early");
    assert!(!log.contains(['\r', '\x1b']));
}

#[test]
fn a_small_table_is_scored_out_of_fold() {
    let folder = Folder::new();
    let bare: String = planted(400, 5)
        .lines()
        .map(|line| line.split('\t').skip(1).take(2).collect::<Vec<_>>().join(",") + "\n")
        .collect();
    finish(folder.command("cnn-train - --epochs 10 -t 1 -o m.onnx --summary run.json").write_stdin(bare), 0);
    let summary = folder.json("run.json");
    assert_eq!((&summary["out_of_fold"], &summary["targets"][0]["held_out"]["negatives"]), (&true.into(), &200.into()));
    assert_eq!(column(&folder.out("ensemble-predict --describe --model m.onnx"), "modification")[0], "6mA");
}

#[test]
fn a_background_genome_raises_the_threshold_until_one_percent_passes() {
    let (folder, mut random) = (Folder::new(), random(6));
    let rows = planted_rows(3200, "AGGCT", "6mA", "Zea mays", &mut random);
    // The genome holds this species' windows, so its motif is far commoner there than among the negatives.
    let genome: String = rows.lines().map(|row| row.split('\t').nth(1).unwrap()).collect();
    folder.write(
        "train.tsv",
        HEADER.to_owned() + &rows + &planted_rows(3200, "ATTCG", "6mA", "Homo sapiens", &mut random),
    );
    folder.write("genome.fa", fasta(&[("c", genome)])).write("other.fa", fasta(&[("c", dna(5000, &mut random))]));
    folder.run("cnn-train train.tsv --epochs 3 -t 1 -o plain.onnx");
    assert_has(
        &folder.run("cnn-train train.tsv --epochs 3 -t 1 --background genome.fa -o held.onnx").log,
        "background of Zea mays",
    );
    assert!(share_reported(&folder, "--species Z.mays --model plain.onnx") > 0.015);
    assert!(share_reported(&folder, "--species Z.mays --model held.onnx") <= 0.01);
    folder.fails("cnn-train train.tsv --background other.fa -o m.onnx", 1, &["SPECIES=GENOME"]);
    assert_has(
        &folder.run("cnn-train train.tsv --epochs 1 --background H.sapiens=other.fa -o m.onnx").log,
        "background of Homo sapiens",
    );
}

#[test]
fn tables_that_cannot_be_trained_on() {
    let (folder, table) = (Folder::new(), planted(100, 7));
    let refuses = |table: &str, status, causes: &[&str]| {
        folder.write("in.tsv", table).fails("cnn-train in.tsv -o m.onnx", status, causes)
    };
    refuses(&table.replace("\t0\t", "\t1\t"), 1, &["100 positive and 0 negative"]);
    refuses(&table.replacen("\t1\t", "\tmaybe\t", 1), 1, &["in.tsv line 3", "\"maybe\" is not a label"]);
    refuses(&table.replace("label", "remark"), 1, &["no \"label\" column"]);
    refuses(&format!("sequence,label\n{},1\n", window(41, "C", &mut random(1))), 2, &["--modification"]);
    refuses(&format!("sequence,label\n{},1\n", dna(40, &mut random(1))), 1, &["40 bases long"]);
    folder.fails("cnn-train in.tsv -o m.onnx.gz", 2, &["gzipped"]);
}

#[test]
fn fine_tuning_starts_from_the_weights_and_keeps_no_organism() {
    let folder = Folder::new();
    let table = |count, seed| HEADER.to_owned() + &planted_rows(count, "AGGCT", "6mA", "My strain", &mut random(seed));
    folder.write("parent.onnx", &*PLANTED_MODEL).write("train.tsv", table(60, 1)).write("test.tsv", table(1000, 2));
    folder.run("cnn-train train.tsv --epochs 1 -t 1 -o fresh.onnx");
    folder.run("cnn-train train.tsv --epochs 1 -t 1 -o tuned.onnx --from parent.onnx");
    let [fresh, tuned] = ["fresh", "tuned"].map(|name| metric(&folder, &format!("--model {name}.onnx"), "auc")[0]);
    assert!(fresh < 0.95 && tuned > 0.99, "{fresh} {tuned}");
    assert_eq!(
        column(&folder.out("ensemble-predict --describe --model tuned.onnx"), "name"),
        ["My strain", "any organism"]
    );
    folder.run("cnn-train train.tsv --epochs 1 -o m.onnx --from bundled");
    folder.fails("cnn-train train.tsv -o n.onnx --from parent.onnx --hidden 128", 2, &["another shape"]);
}
