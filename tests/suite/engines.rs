use crate::fixtures::{YEAST, fasta, planted, ragged_genome};
use crate::harness::{Folder, assert_has, finish, numbers};

/// The tolerances that docs/models.md states.
const INT8_TOLERANCE: f64 = 0.05;
const FLOAT_TOLERANCE: f64 = 1e-5;

fn largest_difference(folder: &Folder, first: &str, second: &str) -> f64 {
    let [first, second] =
        [first, second].map(|flags| numbers(&folder.out(&format!("ensemble-predict in.tsv {flags}")), "probability"));
    assert_eq!(first.len(), second.len());
    first.iter().zip(second).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

#[test]
fn the_three_engines_agree() {
    let folder = Folder::new();
    folder.write("in.tsv", planted(3000, 1));
    assert!(largest_difference(&folder, "--engine onnx", "--engine candle") <= FLOAT_TOLERANCE);
    assert!(largest_difference(&folder, "--engine onnx", "--engine native") <= INT8_TOLERANCE);
}

#[test]
fn the_float_engines_do_not_depend_on_chunks_or_threads() {
    let folder = Folder::new();
    folder.write("genome.fa", fasta(&ragged_genome(2)));
    for engine in ["onnx", "candle"] {
        let scan =
            |flags: &str| folder.out(&format!("ensemble-predict genome.fa {YEAST} --all --engine {engine} {flags}"));
        assert_eq!(scan("-t 1"), scan("-t 3 --chunk-size 131"), "{engine}");
    }
}

#[test]
fn the_native_kernel_needs_no_library_and_onnx_says_how_to_get_it() {
    let folder = Folder::new();
    folder.write("in.tsv", planted(10, 3));
    let without_library = |flags: &str, status| {
        finish(folder.command(&format!("ensemble-predict in.tsv {flags}")).env("ORT_DYLIB_PATH", "missing.so"), status)
    };
    assert_eq!(without_library("", 0).out, folder.out("ensemble-predict in.tsv"));
    assert_has(&without_library("--engine onnx", 1).log, "onnxruntime-cpp");
}

#[test]
fn cuda_without_a_gpu_is_an_error() {
    let folder = Folder::new();
    let printed = finish(
        folder
            .write("in.tsv", planted(10, 4))
            .command("ensemble-predict in.tsv --device cuda")
            .env("CUDA_VISIBLE_DEVICES", ""),
        1,
    );
    assert_has(&printed.log, "cannot use CUDA");
    assert_eq!(printed.out, "");
}

#[test]
#[ignore = "needs a GPU, and ORT_DYLIB_PATH set to the CUDA build of ONNX Runtime"]
fn cuda_agrees_with_the_cpu() {
    let folder = Folder::new();
    folder.write("in.tsv", planted(20_000, 5));
    assert!(largest_difference(&folder, "--device cuda", "--engine onnx") <= 1e-4);
}

#[test]
fn training_on_cuda_without_it_is_an_error() {
    let folder = Folder::new();
    let mut command = folder.write("in.tsv", planted(20, 6)).command("cnn-train in.tsv --device cuda -o m.onnx");
    assert_has(
        &finish(command.env("CUDA_VISIBLE_DEVICES", ""), if cfg!(feature = "cuda") { 1 } else { 2 }).log,
        "CUDA",
    );
}

#[test]
#[cfg(feature = "cuda")]
#[ignore = "needs a GPU"]
fn training_on_cuda_agrees_with_the_cpu() {
    let folder = Folder::new();
    folder.write("in.tsv", planted(200, 7)).run("kmerize in.tsv -k 3 --taxonomy -o corpus");
    for family in ["bert", "distilbert", "albert", "xlnet"] {
        let loss = |device: &str| {
            folder.run(&format!("lm-pretrain corpus --architecture {family} --micro-batch 16 -t 1 --device {device} -o m --summary run.json"));
            folder.json("run.json")["losses"][0].as_f64().unwrap()
        };
        assert!((loss("cuda") - loss("cpu")).abs() < 1e-3, "{family}");
    }
}
