use std::process::{Command, Stdio};

use crate::fixtures::{PLANTED_MODEL, YEAST, dna, fasta, planted, random};
use crate::harness::{Folder, assert_has, executable, gzip};

fn genome() -> String {
    fasta(&[("a", dna(200_000, &mut random(1))), ("b", dna(200_000, &mut random(2)))])
}

/// Also checks that the file which was already there is untouched.
#[track_caller]
fn refuses(input: impl AsRef<[u8]>, causes: &[&str]) {
    let folder = Folder::new();
    folder.write("in", input).write("out", "earlier");
    folder.fails(&format!("ensemble-predict in {YEAST} --all -o out --summary run.json"), 1, causes);
    assert_eq!(folder.text("out"), "earlier");
}

#[test]
fn files_that_are_not_whole_dna() {
    let packed = gzip(genome());
    refuses(&packed[..packed.len() * 3 / 4], &["cannot read in", "cut short"]);
    refuses(&packed[..packed.len() - 3], &["cannot read in"]);
    refuses("", &["in is empty"]);
    refuses(gzip("\n\n"), &["in is empty"]);
    refuses("\n>dna\nACGT\n>protein\nMKVA\nAGLLE\n", &["in line 6", "'L'", "protein"]);
    refuses(">\nACGT\n", &["line 1", "no name"]);
    refuses(">a\rACGT\r>b\rACGT\r", &["carriage returns"]);
    refuses(&*PLANTED_MODEL, &["not text"]);
    Folder::new().fails(&format!("ensemble-predict nowhere.fa {YEAST}"), 1, &["cannot open nowhere.fa"]);
}

#[test]
fn tables_that_are_malformed() {
    let table = planted(5, 1);
    refuses("name\tvalue\nx\t1\n", &["in line 1", "\"sequence\""]);
    refuses("sequence\n", &["no rows"]);
    refuses("sequence\nACGTA\n", &["at least 41 bases"]);
    refuses("seq\tSEQ\nA\tC\n", &["columns 1 and 2"]);
    refuses(format!("Title\n\n{}", table.replace("w2\t", "\nw2\tx\t")), &["in line 7", "6 fields"]);
    refuses(table.replace("w1\t", "\"w1\t"), &["in line 3", "quote"]);
    refuses(table.replace("w3\t", "w3\tPEP"), &["in line 5", "'P'"]);
    let folder = Folder::new();
    folder.write("in", table.replace("6mA", "5mC")).fails("ensemble-predict in -o out", 1, &["in line 2", "\"5mC\""]);
}

#[test]
fn models_that_are_damaged_or_newer() {
    let (folder, model) = (Folder::new(), PLANTED_MODEL.clone());
    let replaced = |from: &str, to: &str| {
        let at = model.windows(from.len()).position(|bytes| bytes == from.as_bytes()).unwrap();
        [&model[..at], to.as_bytes(), &model[at + from.len()..]].concat()
    };
    let mut flipped = model.clone();
    flipped[model.len() / 2] ^= 1;
    let cases = [
        (model[..model.len() / 2].to_vec(), "damaged"),
        (Vec::new(), "no manifest"),
        (flipped, "checksum"),
        (replaced("\"window\":41", "\"window\":43"), "shape"),
        (replaced("\"format_version\":1", "\"format_version\":9"), "upgrade Methyra"),
    ];
    for (bytes, cause) in cases {
        folder.write("in.tsv", planted(2, 1)).write("m.onnx", bytes).fails(
            "ensemble-predict in.tsv --model m.onnx -o out",
            1,
            &["m.onnx", cause],
        );
    }
}

#[test]
fn an_output_never_replaces_an_input() {
    let folder = Folder::new();
    folder.write("in.tsv", planted(2, 1));
    std::os::unix::fs::symlink("in.tsv", folder.path("link.tsv")).unwrap();
    for flags in ["-o ./in.tsv", "-o link.tsv", "--summary in.tsv", "-o same --summary ./same", "--summary -"] {
        folder.fails(&format!("ensemble-predict in.tsv {flags}"), 2, &[]);
    }
    folder.fails("ensemble-predict in.tsv -o missing/out.tsv", 1, &["cannot create missing/out.tsv"]);
    assert_eq!(folder.text("in.tsv"), planted(2, 1));
}

fn in_shell(folder: &Folder, script: &str) -> std::process::Output {
    let scan = format!("\"$0\" genome.fa {YEAST} --all");
    let mut shell = Command::new("bash");
    shell.arg("-c").arg(script.replace("SCAN", &scan)).arg(executable("ensemble-predict")).current_dir(folder.path(""));
    shell.stdin(Stdio::null()).output().unwrap()
}

#[test]
fn a_write_that_fails_midway_leaves_nothing() {
    let folder = Folder::new();
    folder.write("genome.fa", genome()).write("sites.bed", "earlier");
    // A limit on the size of files fails a write as a full disk does.
    let output = in_shell(&folder, "trap '' XFSZ; ulimit -f 100; SCAN -o sites.bed --summary run.json");
    assert_eq!(output.status.code(), Some(1));
    assert_has(&String::from_utf8_lossy(&output.stderr), "cannot write sites.bed");
    assert_eq!(
        (folder.files(), folder.text("sites.bed")),
        (vec!["genome.fa".into(), "sites.bed".into()], "earlier".into())
    );
    #[cfg(target_os = "linux")]
    folder.fails(&format!("ensemble-predict genome.fa {YEAST} -o new.bed --summary /dev/full"), 1, &["No space left"]);
}

#[test]
fn a_closed_pipe_ends_the_tool_quietly() {
    let folder = Folder::new();
    let output = in_shell(folder.write("genome.fa", genome()), "set -o pipefail; SCAN | head -n 1");
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
    assert!(in_shell(&folder, "set -o pipefail; SCAN --summary run.json | head -n 1").status.success());
    assert!(folder.json("run.json")["scored"].as_u64().unwrap() > 100_000);
}
