//! Distillation, and the evidence for the fallback ranks.

use crate::fixtures::{HEADER, PLANTED_MODEL, planted, planted_rows, random};
use crate::harness::{Folder, assert_has, column};

fn aucs(folder: &Folder, model: &str) -> Vec<f64> {
    crate::training::metric(folder, &format!("--model {model}"), "auc")
}

#[test]
fn a_student_learns_from_its_teacher_what_its_labels_do_not_say() {
    let (folder, yeast) = (Folder::new(), "Saccharomyces cerevisiae");
    let maize = |count, seed| planted_rows(count, "CCTA", "4mC", "Zea mays", &mut random(seed));
    // The motif is in half of the windows, and says nothing of their labels.
    let mixed = planted_rows(3000, "AGGCT", "6mA", yeast, &mut random(5));
    let (first, second) = mixed.split_at(mixed.find("w1500\t").unwrap());
    let table = [HEADER, &first.replace("\t0\t", "\t1\t"), &second.replace("\t1\t", "\t0\t"), &maize(3000, 6)].concat();
    folder
        .write("teacher.onnx", &*PLANTED_MODEL)
        .write("train.tsv", table)
        .write("test.tsv", planted(400, 7) + &maize(400, 8));
    let log = folder.run("cnn-train train.tsv --teacher teacher.onnx --epochs 5 -t 2 -o student.onnx").log;
    assert_has(&log, "no teacher has learnt 4mC in Zea mays");
    assert!(aucs(&folder, "student.onnx").iter().all(|auc| *auc > 0.97));
    assert_has(&folder.run("ensemble-predict --describe --model student.onnx").log, "teacher.onnx");

    folder.write("maize.tsv", HEADER.to_owned() + &maize(400, 9));
    folder.fails("cnn-train maize.tsv --teacher teacher.onnx -o m.onnx", 1, &["none of the tables' organisms"]);
}

#[test]
fn a_student_holds_out_what_its_teachers_did() {
    let folder = Folder::new();
    folder.write("train.tsv", planted(3000, 1)).write("other.tsv", planted(100, 2));
    folder.run("cnn-train train.tsv --epochs 1 --validation 0.3 --split-seed 7 -o teacher.onnx");
    folder.run("cnn-train train.tsv --epochs 1 --teacher teacher.onnx --seed 2 --summary run.json -o student.onnx");
    let recipe = &folder.json("run.json")["recipe"];
    assert!(recipe["validation"] == 0.3 && recipe["split_seed"] == 7);
    for flags in ["--split-seed 8", "other.tsv"] {
        folder.fails(
            &format!("cnn-train train.tsv {flags} --teacher teacher.onnx -o m.onnx"),
            1,
            &["that this run holds out"],
        );
    }
}

#[test]
fn a_fallback_is_refused_where_left_out_species_fail() {
    let (folder, mut random) = (Folder::new(), random(1));
    // The two plants share their motif, and the two animals do not.
    let motifs = [
        ("AGGC", "Zea mays"),
        ("AGGC", "Rosa chinensis"),
        ("ATCA", "Homo sapiens"),
        ("ACTG", "Drosophila melanogaster"),
    ];
    let rows = motifs.map(|(motif, species)| planted_rows(800, motif, "6mA", species, &mut random)).concat();
    folder.write("train.tsv", HEADER.to_owned() + &rows).write("w.tsv", planted(10, 1));
    folder.run("cnn-train train.tsv --epochs 10 --validation 0.25 --leave-species-out -t 1 -o m.onnx");

    let described = folder.out("ensemble-predict --describe --model m.onnx");
    let of = |name: &str, figure: &str| -> f64 {
        column(&described, figure)[column(&described, "name").iter().position(|own| *own == name).unwrap()]
            .parse()
            .unwrap()
    };
    assert!(of("Viridiplantae", "left_out_auc") > 0.95 && of("Metazoa", "left_out_auc") < 0.7);
    assert!(of("Metazoa", "false_positive_rate") <= 0.01 && of("Metazoa", "sensitivity") < 0.1);
    folder.run("ensemble-predict w.tsv --model m.onnx --species 'Oryza sativa'");
    folder.fails("ensemble-predict w.tsv --model m.onnx --species 'Mus musculus'", 1, &["left out of training"]);
    folder.run("ensemble-predict w.tsv --model m.onnx --species 'Mus musculus' --extrapolate");
}
