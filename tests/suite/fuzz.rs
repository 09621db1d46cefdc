//! Seeded damage to valid inputs, for each parser that is our own. It may be refused, but nothing may panic.
//!
//! `METHYRA_FUZZ=N` makes N times as many rounds.

use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};

use methyra_calls::Filters;
use methyra_calls::Labels;
use methyra_embed::Vectors;
use methyra_infer::{EngineChoice, EngineKind, Ensemble, Query};
use methyra_model::Model;
use methyra_model::onnx::proto::{self, Entry};
use methyra_seq::genome::Genome;
use methyra_seq::input::Input;
use methyra_seq::region::{Region, Selection, Shard};
use methyra_seq::taxonomy::Taxonomy;
use methyra_seq::{Modification, Random, table};
use prost::Message;
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

use crate::fixtures::{PAPER_VECTORS, planted, random};
use crate::harness::Folder;

const PIECES: [&str; 22] = [
    "0",
    "-1",
    "1e14",
    "1e308",
    "NaN",
    "99999999999999999999",
    "18446744073709551615",
    "\t",
    " ",
    ",",
    ";",
    ":",
    "-",
    "\n",
    "\r",
    "\"",
    "=",
    "%",
    "é",
    "__",
    ".",
    "\0",
];

fn damaged(valid: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = valid.to_vec();
    for _ in 0..random.random_range(1..5) {
        let start = random.random_range(0..=bytes.len());
        let end = bytes.len().min(start + random.random_range(0..4));
        let piece = match random.random_range(0..4) {
            0 => vec![random.random()],
            1 => {
                valid[random.random_range(0..valid.len())..].iter().copied().take(random.random_range(0..20)).collect()
            }
            _ => PIECES.choose(random).unwrap().as_bytes().into(),
        };
        bytes.splice(start..end, piece);
    }
    bytes
}

/// Each round must end without a panic, and some must be accepted and some refused.
fn rounds(count: u64, round: impl Fn(&mut Random) -> anyhow::Result<()>) {
    methyra_seq::console::set_quiet(true);
    let count = count * std::env::var("METHYRA_FUZZ").map_or(1, |times| times.parse().unwrap());
    let is_accepted = |&seed: &u64| {
        catch_unwind(AssertUnwindSafe(|| round(&mut random(seed)).is_ok())).unwrap_or_else(|_| panic!("seed {seed}"))
    };
    assert!((1..count as usize).contains(&(0..count).filter(is_accepted).count()));
}

fn input(valid: &str, random: &mut Random) -> anyhow::Result<Input> {
    Input::new("in".into(), Cursor::new(damaged(valid.as_bytes(), random)))
}

fn text(valid: &str, random: &mut Random) -> String {
    String::from_utf8_lossy(&damaged(valid.as_bytes(), random)).into()
}

#[test]
fn calls() {
    let folder = Folder::new();
    let genome = Genome::open(&folder.write("g", ">c\nGATCGATCNA\n>d\n").path("g")).unwrap();
    let samples = [
        "c\t1\t2\ta,GATC,1\t30\t.\t1\t2\t255,0,0\t30 90.0 27 3\nc\t6\t7\ta\t30\t-\t6\t7\t255,0,0\t30 0.0 0 30\n",
        "##gff-version 3\nc\tk\tregion\t1\t10\t.\t+\t.\tID=c\nc\tk\tmodified_base\t2\t2\t60\t+\t.\tcontext=GAT;IPDRatio=5\n>c\nGATC\n",
        "track name=x\nc\t1\t2\t6mA\t5\t+\nc\t2\t3\n",
    ];
    let read = |input| Labels::read(input, &genome, Modification::SixMethylA, Filters::default(), &[]);
    for sample in samples {
        assert!(read(Input::new("in".into(), sample.as_bytes()).unwrap()).unwrap().sites().any(|site| site.label));
        rounds(3000, |random| read(input(sample, random)?).map(|labels| labels.sites().for_each(drop)));
    }
}

#[test]
fn lineages_and_names() {
    rounds(100, |random| {
        let lineage =
            text("d__Eukaryota;k__Fungi;c__Saccharomycetes;g__Candida;s__Candida albicans", random).parse()?;
        let taxonomy = Taxonomy::new(vec![lineage], None)?;
        taxonomy.look_up(&text("C. albicans", random))?;
        taxonomy.lineage(&text("Homo sapiens K-12", random), &["Zea mays"]).map(drop)
    });
}

#[test]
fn regions_and_shards() {
    rounds(10_000, |random| {
        let regions: [Region; 2] = [text("c:1,000-2000", random).parse()?, "c:5-".parse()?];
        assert!(
            Selection::new(&regions)
                .ranges(b"c", 1500)?
                .iter()
                .all(|range| range.start < range.end && range.end <= 1500)
        );
        Ok(())
    });
    rounds(10_000, |random| {
        text("12/345", random).parse::<Shard>().map(|shard| assert!(shard.share(u64::MAX).end > 0))
    });
}

#[test]
fn vectors_and_tables() {
    rounds(10_000, |random| {
        Vectors::read(input("2 3\nAA 0.5 1 -2\nAC 1e-3 0 4\n", random)?).map(|own| own.iter().for_each(drop))
    });
    let sample = planted(3, 1).replace('\t', ",");
    rounds(3000, |random| {
        methyra_seq::labelled::Labelled::read([table::Reader::windows(input(&sample, random)?)], Default::default())
            .map(drop)
    });
}

/// Replaces one value, somewhere within `value`.
fn change(value: &mut Value, random: &mut Random) {
    let mut within: Vec<&mut Value> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    if !within.is_empty() && random.random_bool(0.9) {
        let chosen = random.random_range(0..within.len());
        return change(within[chosen], random);
    }
    let others = json!([
        0,
        1,
        2,
        3,
        5,
        7,
        64,
        1001,
        2048,
        16_384,
        1 << 20,
        u32::MAX,
        u64::MAX,
        -1,
        0.999,
        1e-45,
        1e38,
        null,
        true,
        "",
        "x",
        [],
        {}
    ]);
    *value = others.as_array().unwrap().choose(random).unwrap().clone();
}

fn predict(file: &[u8]) -> anyhow::Result<()> {
    let model = Model::decode("m", file)?;
    methyra_infer::describe::table(std::slice::from_ref(&model));
    let kind = model.manifest.architecture.scanner().is_none().then_some(EngineKind::Candle);
    let ensemble = Ensemble::new(vec![model], &EngineChoice { kind, ..EngineChoice::default() })?;
    let predictor = ensemble.predictor(&Query::default(), None, None)?;
    predictor.probabilities(&[&vec![0; predictor.window()][..]].into_iter().collect()).map(drop)
}

#[test]
fn model_files() {
    let folder = Folder::new();
    folder.write("w", planted(1300, 1)).write("vectors", &*PAPER_VECTORS).run("kmerize w -k 3 -o corpus");
    folder.run("lm-pretrain corpus --architecture xlnet --epochs 0 -o xlnet");
    folder.run("lm-pretrain corpus --architecture bert --epochs 0 -o bert");
    let trainers = [
        "cnn-train --epochs 1 --channels 4",
        "cnn-train --epochs 1 --architecture residual --channels 8 --hidden 8",
        "cnn-train --epochs 1 --architecture 4mcnlp --embeddings vectors",
        "lm-finetune --epochs 0 --from xlnet",
        "lm-finetune --epochs 0 --from bert",
    ];
    for trainer in trainers {
        folder.run(&format!("{trainer} w --species X --validation 0.5 --background-sites 1 -o m"));
        let (file, manifest) = (folder.bytes("m"), json!(Model::open(&folder.path("m")).unwrap().manifest));
        rounds(100, |random| predict(&if random.random_bool(0.05) { file.clone() } else { damaged(&file, random) }));
        rounds(300, |random| {
            let mut manifest = manifest.clone();
            let part = ["", "/architecture", "/tokenizer", "/targets/0"].choose(random).unwrap();
            change(manifest.pointer_mut(part).unwrap(), random);
            // Messages may be joined, and the first manifest counts.
            let entry = Entry { key: "methyra".into(), value: manifest.to_string() };
            predict(
                &[&proto::Model { metadata_props: vec![entry], ..Default::default() }.encode_to_vec()[..], &file]
                    .concat(),
            )
        });
    }
}
