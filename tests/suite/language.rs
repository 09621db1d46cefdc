use std::process::{Command, Stdio};

use crate::fixtures::{HEADER, PLANTED_MODEL, dna, fasta, planted, planted_rows, random};
use crate::harness::{Folder, assert_has, column, executable, numbers, rows};
use crate::schemas::assert_conforms;

fn with_corpus(table: &str) -> Folder {
    let folder = Folder::new();
    folder.write("train.tsv", table).run("kmerize train.tsv -k 3 --taxonomy --template compact -o corpus");
    folder
}

#[test]
fn sentences_end_in_the_lineage() {
    let folder = Folder::new();
    folder.write("in.tsv", "sequence\tspecies\tmodification\nACGTACG\tE.coli\tm6A\n");
    assert_eq!(
        folder.out("kmerize in.tsv -k 6 --taxonomy"),
        "ACGTAC CGTACG For this organism, its species is Escherichia coli, its genus is Escherichia, its family is \
         Enterobacteriaceae, its order is Enterobacterales, its class is Gammaproteobacteria, its phylum is \
         Pseudomonadota, its kingdom is unknown, its domain is Bacteria.\n"
    );
    assert!(folder.out("kmerize in.tsv -k 6 --taxonomy --template compact").ends_with("Escherichia Escherichiacoli\n"));
    folder.write("gtdb.tsv", "a\td__Archaea;g__Novum;s__Novum est\n".repeat(2));
    folder.write("nodes.dmp", "1\t|\t1\t|\tsuperkingdom\t|\n2\t|\t1\t|\tspecies\t|\n");
    folder.write(
        "names.dmp",
        "1\t|\tEukaryota\t|\t\t|\tscientific name\t|\n2\t|\tVetus erat\t|\t\t|\tscientific name\t|\n",
    );
    let lineages = folder.out("kmerize gtdb.tsv . -k 6 --taxonomy --template compact").replace("unknown ", "");
    assert_eq!(lineages, "Archaea Novum Novumest\nEukaryota Vetuserat\n");
    folder.write("in.fa", ">a\nACGTACGT\n").fails("kmerize in.fa -k 6 --taxonomy", 2, &["--species"]);
}

#[test]
fn a_chain_learns_each_modification_and_joins_other_models() {
    let rows_of = |count, seed| {
        let sets = [("AGGCT", "6mA"), ("CGGCT", "4mC")];
        HEADER.to_owned()
            + &sets.map(|(motif, name)| planted_rows(count, motif, name, "S.cerevisiae", &mut random(seed))).concat()
    };
    let folder = with_corpus(&rows_of(3200, 1));
    folder
        .write("corpus", folder.text("corpus").lines().step_by(8).collect::<Vec<_>>().join("\n"))
        .write("cnn", &*PLANTED_MODEL);
    folder.run("lm-pretrain corpus --architecture bert --epochs 2 -t 1 -o bert --summary run.json");
    let losses = folder.json("run.json")["losses"].clone();
    assert!(losses[1].as_f64() < losses[0].as_f64());
    folder.write("test.tsv", rows_of(200, 2)).fails("ensemble-predict test.tsv --model bert", 1, &["only pretrained"]);
    folder.run("lm-finetune train.tsv --from bert --modification 6mA --epochs 3 --batch-size 32 -t 1 -o first");
    folder.run("lm-finetune train.tsv --from first --modification 4mC --epochs 1 -t 1 -o second");
    let models = "--model first --model second --model cnn";
    let table = folder.out(&format!("ensemble-predict test.tsv {models} --members --vectors vectors.tsv"));
    assert!(numbers(&folder.write("p.tsv", &table).out("cv-eval score p.tsv"), "auc").iter().all(|auc| *auc > 0.95));
    let (of_6ma, of_4mc, value) = (&rows(&table)[1], &rows(&table)[400], |cell: &str| cell.parse::<f64>().unwrap());
    assert!(of_6ma[8] == "NA" && ((value(of_6ma[7]) + value(of_6ma[9])) / 2.0 - value(of_6ma[5])).abs() < 1.1e-6);
    assert_eq!(of_4mc[7..], ["NA", of_4mc[5], "NA"]);
    assert_conforms(&folder.text("vectors.tsv"), &["window-vectors"]);

    let [onnx, candle] = ["onnx -t 1", "candle -t 3"].map(|engine| {
        numbers(
            &folder.out(&format!("ensemble-predict test.tsv --model first --model second --engine {engine}")),
            "probability",
        )
    });
    assert!(onnx.iter().zip(candle).all(|(a, b)| (a - b).abs() <= 1e-5));

    folder.write("test.tsv", planted(200, 3));
    let [exact, rounded] = ["", "--int8"]
        .map(|flag| numbers(&folder.out(&format!("ensemble-predict test.tsv --model first {flag}")), "probability"));
    assert!(exact != rounded && exact.iter().zip(rounded).map(|(a, b)| (a - b).abs()).sum::<f64>() < 0.01 * 200.0);
    for method in ["attention", "gradient"] {
        let table = folder
            .out(&format!("saliency test.tsv --model first --method {method} --positives --by position --plot s.svg"));
        let values = numbers(&table, "absolute_saliency");
        assert!((19..26).contains(&(0..41).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap()), "{table}");
    }
    let ranks = folder.out(&format!("saliency test.tsv {models} --method attention --by rank"));
    assert_eq!((column(&ranks, "kmer").len(), column(&ranks, "kmer")[0]), (8 * 41, "domain"));
    folder.fails("saliency test.tsv --model cnn --method attention -o out", 2, &["only a transformer"]);

    folder.write("genome.fa", fasta(&[("c", dna(3000, &mut random(4)))]));
    let [all, peaks] = ["", "--peaks"]
        .map(|flag| folder.out(&format!("ensemble-predict genome.fa --model first --threshold 0 {flag}")));
    assert!(!peaks.is_empty() && peaks.len() < all.len() && peaks.lines().all(|line| all.contains(line)));
}

/// Kills `command` once it has saved a few steps, and holds its resumed model to that of a whole run.
fn assert_resumes(folder: &Folder, command: &str, model: &str) {
    folder.run(&format!("{command} -o whole"));
    let (words, checkpoint): (Vec<&str>, _) =
        (command.split(' ').collect(), folder.path(&format!("{model}.checkpoint")));
    let mut killed = Command::new(executable(words[0]));
    killed
        .args(&words[1..])
        .args(["--checkpoint-seconds", "0", "-o", model])
        .current_dir(folder.path(""))
        .stderr(Stdio::piped());
    let mut killed = killed.spawn().unwrap();
    let log = std::io::BufRead::lines(std::io::BufReader::new(killed.stderr.take().unwrap()));
    assert!(log.map(Result::unwrap).any(|line| line.starts_with("epoch 1/")));
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert!(checkpoint.exists() && !folder.path(model).exists());
    folder.fails(&format!("{command} --seed 2 -o {model}"), 1, &["another run"]);
    assert_has(&folder.run(&format!("{command} -o {model}")).log, "resuming");
    assert!(folder.bytes(model) == folder.bytes("whole") && !checkpoint.exists());
}

#[test]
fn a_killed_run_resumes_to_the_same_model() {
    let folder = with_corpus(&planted(120, 5));
    assert_resumes(&folder, "lm-pretrain corpus --architecture electra --epochs 4 --batch-size 16 -t 2", "electra");
    assert_resumes(
        &folder,
        "lm-pretrain corpus --architecture xlnet --epochs 4 --batch-size 16 --micro-batch 4 -t 2",
        "xlnet",
    );
    assert_resumes(&folder, "lm-finetune train.tsv --from electra --epochs 4 -t 2", "tuned");
    folder.run("cnn-train train.tsv --from bundled --epochs 0 --background-sites 1 --validation 0.2 -o teacher");
    assert_resumes(&folder, "cnn-train train.tsv --teacher teacher --teacher tuned --epochs 6 -t 2", "student");
}
