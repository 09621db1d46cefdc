use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;

use crate::fixtures::{HEADER, PLANTED_MODEL, planted, planted_rows, random};
use crate::harness::{Folder, assert_has, column, executable, finish, numbers, rows};
use crate::schemas::assert_conforms;

#[test]
fn a_run_is_its_steps_one_by_one() {
    let (folder, table) = (Folder::new(), planted(300, 1));

    let copies: String = table.lines().skip(1).take(40).map(|line| format!("{line}\n")).collect();
    folder.write("in.tsv", format!("{table}{copies}bad\tACGTN\t1\t6mA\tx\n"));
    let split = folder.out("cv-eval split in.tsv --folds 3 --directory folds");
    let folds = column(&split, "fold");
    assert_eq!((&folds[..40], folds[340]), (&folds[300..340], "NA"));

    let run = folder.out("cv-eval run in.tsv --folds 3 -t 2 -- cnn-train --epochs 2");
    assert_conforms(&run, &["windows", "folds", "predictions"]);
    assert!(run.lines().zip(split.lines()).all(|(run, split)| run.starts_with(split)) && run.ends_with("NA\tNA\tNA\n"));
    folder.run("cnn-train folds/fold2.train.tsv --epochs 2 -t 1 -o m.onnx");
    let own = folder.out("ensemble-predict folds/fold2.test.tsv --model m.onnx");
    assert_eq!(rows(&own)[1..], rows(&run).into_iter().filter(|row| row[5] == "2").collect::<Vec<_>>());
}

#[test]
fn labels_that_mean_nothing_give_chance_even_with_repeated_windows() {
    let (folder, noise) = (Folder::new(), planted_rows(1500, "A", "6mA", "Zea mays", &mut random(2)));
    folder
        .write("in.tsv", HEADER.to_owned() + &noise.repeat(4))
        .run("cv-eval run in.tsv --folds 3 -o p.tsv -- cnn-train --epochs 8 --redraw 0");
    let once: String = folder.text("p.tsv").lines().take(1501).map(|line| format!("{line}\n")).collect();
    let metrics = folder.write("p.tsv", once).out("cv-eval score p.tsv --bootstrap");
    assert!(numbers(&metrics, "auc_low")[0] < 0.5 && numbers(&metrics, "auc_high")[0] > 0.5, "{metrics}");
    assert_eq!(folder.files(), ["in.tsv", "p.tsv"]);
}

#[test]
fn a_model_that_has_seen_the_table_is_no_start() {
    let folder = Folder::new();
    folder.write("in.tsv", planted(8000, 1)).write("m.onnx", &*PLANTED_MODEL);
    folder.fails("cv-eval run in.tsv -o p.tsv -- cnn-train --from m.onnx", 2, &["trained on this table"]);
    folder.fails("cv-eval run in.tsv -o p.tsv -- cnn-train --hidden 3", 2, &["multiple of 64"]);
}

#[test]
fn a_search_sets_its_test_fold_aside_and_resumes() {
    let folder = Folder::new();
    // The trainer logs the folds that it is given, and dies at its third call.
    let script = format!(
        "#!/bin/sh\ncut -f6 \"$1\" | sort -u | tr -d '\\n' >> log; echo >> log\n[ $(wc -l < log) = 3 ] && kill -9 $$\nexec '{}' \"$@\"\n",
        executable("cnn-train").display()
    );
    folder
        .write("trainer", script)
        .write("in.tsv", planted(600, 3))
        .write("grid.json", r#"{"learning_rate": [0, 0.01], "hidden": [64, 3]}"#);
    std::fs::set_permissions(folder.path("trainer"), PermissionsExt::from_mode(0o755)).unwrap();
    let search =
        "cv-eval search in.tsv --folds 4 --test-fold 2 --grid grid.json -t 1 -o out.tsv -- ./trainer --epochs 4";
    assert_has(&finish(&mut folder.command(search), 1).log, "SIGKILL");
    assert_eq!(folder.run(search).log.matches("taken from an earlier run").count(), 2);
    assert_eq!(folder.text("log"), "34fold\n".repeat(5) + "134fold\n");
    let table = folder.text("out.tsv");
    assert_conforms(&table, &["search"]);
    assert_eq!(
        (column(&table, "rank"), column(&table, "flags")[0]),
        (vec!["1", "2", "NA", "NA"], "--learning-rate 0.01 --hidden 64")
    );
    assert!(
        column(&table, "test_auc")[0] > "0.8"
            && column(&table, "test_auc")[1] == "NA"
            && !folder.path("out.tsv.work").exists()
    );

    let drawn = folder
        .write("grid.json", r#"{"seed": [1, 2, 3, 4], "epochs": [1, 2]}"#)
        .out("cv-eval search in.tsv --grid grid.json --random 3 -- cnn-train");
    assert_eq!(column(&drawn, "flags").into_iter().collect::<BTreeSet<_>>().len(), 3);
}
