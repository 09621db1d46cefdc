//! Whatever stops a tool, it leaves no part of a file, and loses none.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use crate::fixtures::{dna, fasta, planted, random};
use crate::harness::{Folder, assert_has, executable, repository};

/// Each tool and mode, and the file that stands for its `IN`. Each of those is larger than a pipe.
const COMMANDS: [(&str, &str); 18] = [
    ("ensemble-predict IN --species S.cerevisiae --modification 6mA", "genome"),
    ("ensemble-predict IN", "windows"),
    ("site-windows --genome strain --calls IN --modification 6mA --species X", "pileup"),
    ("site-windows --labelled IN --modification 6mA --species X", "windows"),
    ("site-motifs IN", "windows"),
    ("kmerize IN -k 3", "genome"),
    ("w2v-train IN --epochs 1", "corpus"),
    ("cnn-train IN --epochs 1 --background-sites 1 --validation 0.5", "windows"),
    ("lm-pretrain IN --architecture bert --epochs 0", "corpus"),
    ("lm-finetune IN --from bert --epochs 0 --background-sites 1 --species X", "windows"),
    ("mutagenesis IN", "windows"),
    ("mutagenesis --vcf variants --genome IN --species S.cerevisiae --modification 6mA", "genome"),
    ("saliency IN", "windows"),
    ("cv-eval score IN", "predictions"),
    ("cv-eval split IN", "windows"),
    ("cv-eval run IN --folds 2 -- cnn-train --from bundled --epochs 0 --background-sites 1", "windows"),
    ("cv-eval search IN --folds 3 --grid grid -- cnn-train --from bundled --epochs 0 --background-sites 1", "windows"),
    ("multiqc-section IN --sample X", "metrics"),
];

fn inputs() -> Folder {
    let (folder, example) =
        (Folder::new(), |name: &str| std::fs::read(repository().join("test-data").join(name)).unwrap());
    folder
        .write("genome", fasta(&[("c", dna(100_000, &mut random(1)))]))
        .write("windows", planted(1300, 1))
        .write("out", "earlier");
    folder.write("strain", example("strain.fa")).write("pileup", example("strain-pileup.bed"));
    folder.write("variants", "#CHROM\n").write("grid", r#"{"dropout": [0.1]}"#);
    folder.run("kmerize genome -k 3 -o corpus");
    folder.run("lm-pretrain corpus --architecture bert --epochs 0 -o bert");
    folder.run("ensemble-predict windows -o predictions");
    folder.write("metrics", folder.out("cv-eval score predictions") + &"\n".repeat(100_000));
    folder
}

fn line(command: &str, input: &str, output: &str) -> String {
    command.replace("IN", &format!("{input} -q -o {output}"))
}

/// `before` is for the shell that starts the tool.
fn tool(folder: &Folder, before: &str, line: &str) -> Command {
    let (mut shell, (name, arguments)) = (Command::new("bash"), line.split_once(' ').unwrap());
    shell.arg("-c").arg(format!("{before} exec \"$0\" {arguments}")).arg(executable(name));
    shell.current_dir(folder.path("")).stdin(Stdio::piped()).stderr(Stdio::piped());
    shell
}

fn log(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

#[test]
fn an_input_is_never_replaced() {
    let folder = inputs();
    for (command, input) in COMMANDS {
        let before = folder.bytes(input);
        folder.fails(&line(command, input, &format!("./{input}")), 2, &["also an input"]);
        assert!(folder.bytes(input) == before);
    }
    folder.fails("lm-export bert -o bert", 1, &["cannot create"]);
}

#[test]
fn a_kill_leaves_the_folder_as_it_was() {
    let folder = inputs();
    let before = folder.files();
    for (command, input) in COMMANDS {
        let mut running = tool(&folder, "", &line(command, "-", "out")).spawn().unwrap();
        // Once this is written the tool is at work, and it cannot finish while its input is open.
        running.stdin.as_mut().unwrap().write_all(&folder.bytes(input)).unwrap();
        running.kill().unwrap();
        assert_eq!(running.wait().unwrap().code(), None, "{command}");
        assert_eq!((folder.files(), folder.text("out")), (before.clone(), "earlier".into()), "{command}");
    }
}

#[test]
fn a_full_disk_is_an_error_that_leaves_the_folder_as_it_was() {
    let folder = inputs();
    let before = folder.files();
    let lines = COMMANDS.map(|(command, input)| line(command, input, "out"));
    for line in lines.iter().map(String::as_str).chain(["lm-export bert -o folder"]) {
        // A limit on the size of files fails a write as a full disk does.
        let output = tool(&folder, "trap '' XFSZ; ulimit -f 0;", line).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{line}: {}", log(&output));
        assert_has(&log(&output), "\nhelp: ");
        assert_eq!((folder.files(), folder.text("out")), (before.clone(), "earlier".into()), "{line}");
    }
}

#[test]
fn a_closed_pipe_ends_a_tool_quietly() {
    let folder = inputs();
    for (command, input) in COMMANDS {
        let (_, closed) = std::io::pipe().unwrap();
        let output = tool(&folder, "", &line(command, input, "-")).stdout(closed).output().unwrap();
        assert_eq!((output.status.code(), log(&output)), (Some(0), String::new()), "{command}");
    }
}
