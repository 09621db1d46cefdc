use crate::fixtures::{PAPER_VECTORS, dna, fasta, planted, random};
use crate::harness::{Folder, assert_has, finish};
use crate::input_forms::encodings;

#[test]
fn records_are_cut_into_sentences_and_a_row_is_one() {
    let folder = Folder::new();
    let printed = folder.write("in.fa", ">a\nACGTC\nagtNACGT\n>b\nTT\n").run("kmerize in.fa -k 3 --sentence-length 6");
    assert_eq!(printed.out, "ACG CGT GTC TCA\nACG\n");
    assert_has(&printed.log, "left out 3 3-mer(s)");
    assert_eq!(
        folder.write("in.csv", "label,seq\n1,ACGTA\n0,GGGCC\n").out("kmerize in.csv -k 4"),
        "ACGT CGTA\nGGGC GGCC\n"
    );
    folder.fails("kmerize in.csv -k 6 -o out", 1, &["no 6-mer"]);
}

#[test]
fn the_seed_and_the_threads_fix_the_vectors() {
    let folder = Folder::new();
    let corpus = folder.write("in.fa", fasta(&[("c", dna(700_000, &mut random(1)))])).out("kmerize in.fa -k 2");
    let train = |flags: &str| folder.out(&format!("w2v-train corpus --epochs 1 --dimensions 12 -t 2 {flags}"));
    folder.write("corpus", &corpus);
    let expected = train("");
    assert!(expected.starts_with("16 12\n") && expected != train("--seed 2") && expected != train("--skip-gram"));
    for (form, bytes) in encodings(&corpus) {
        folder.write("corpus", bytes);
        assert_eq!(train(""), expected, "{form}");
    }
    folder.fails("w2v-train in.fa -o out", 1, &["in.fa line 1", "kmerize"]);
}

#[test]
fn vectors_too_wide_for_any_network_are_refused_before_their_table_is_made() {
    let folder = Folder::new();
    folder.write("in.tsv", planted(20, 1)).write("v.txt", "ACGTACGT".to_owned() + &" 1".repeat(1_000_000));
    folder.fails("cnn-train in.tsv --architecture 4mcnlp --embeddings v.txt -o m.onnx", 1, &["1000000 values"]);
}

#[test]
fn vectors_are_checked_and_every_setting_of_the_paper_can_be_given() {
    let folder = Folder::new();
    let train = |flags: &str| format!("cnn-train in.tsv --architecture 4mcnlp --epochs 1 -o m.onnx {flags}");
    folder.write("in.tsv", planted(100, 1)).fails(&train(""), 2, &["--embeddings"]);
    let vectors = &PAPER_VECTORS[..];
    for (text, cause) in
        [(&vectors[..vectors.len() / 2], "v.txt"), ("the 1 2\nend 3 4\n", "no k-mer"), ("AC 1\nACG 2\n", "2-mer")]
    {
        folder.write("v.txt", text).fails(&train("--embeddings v.txt"), 1, &[cause]);
    }
    folder.write("v.txt", vectors).fails(&train("--embeddings v.txt --filters 25"), 2, &["25 filters", "4 groups"]);
    folder.fails("cnn-train in.tsv --filters 8 -o m.onnx", 2, &["--architecture 4mcnlp"]);
    folder.run(&train("--embeddings v.txt --layers 5 --filters 10,18 --kernel-sizes 12,2 --groups 2 --pool-sizes 4 --pool-strides 4 --dropout 0.15,0.45"));
    let model = String::from_utf8_lossy(&folder.bytes("m.onnx")).into_owned();
    assert_eq!(model.matches(r#"{"filters":18,"kernel":2,"groups":2,"pool":4,"stride":4,"dropout":0.45}"#).count(), 4);
    let printed =
        finish(folder.command("ensemble-predict in.tsv --model m.onnx").env("ORT_DYLIB_PATH", "missing.so"), 0);
    assert_has(&printed.log, "so candle predicts");
}
