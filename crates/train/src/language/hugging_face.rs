//! Reads and writes a transformer as a Hugging Face folder: `config.json`, the weights and `tokenizer.json`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use methyra_model::architecture::Architecture;
use methyra_model::architecture::transformer::{Family, Transformer};
use methyra_model::manifest::{FORMAT_VERSION, Kind, Manifest, Tokenizer, Training};
use methyra_model::ops::Activation;
use methyra_model::{Array, Model, Weights};
use methyra_seq::error::{fault, usage};
use methyra_seq::output::Output;
use methyra_seq::taxonomy::template::Template;
use methyra_seq::{Random, window};
use rand::SeedableRng;
use serde_json::{Value, json};

use super::tokenizer;

const ACTIVATIONS: [(&str, Activation); 4] = [
    ("gelu", Activation::Gelu),
    ("gelu_new", Activation::GeluTanh),
    ("gelu_pytorch_tanh", Activation::GeluTanh),
    ("relu", Activation::Relu),
];

/// The family's keys for the width, layers, heads, feed-forward width, activation, dropout and attention dropout.
fn keys(family: Family) -> [&'static str; 7] {
    match family {
        Family::DistilBert => {
            ["dim", "n_layers", "n_heads", "hidden_dim", "activation", "dropout", "attention_dropout"]
        }
        Family::XlNet => ["d_model", "n_layer", "n_head", "d_inner", "ff_activation", "dropout", "dropout"],
        _ => [
            "hidden_size",
            "num_hidden_layers",
            "num_attention_heads",
            "intermediate_size",
            "hidden_act",
            "hidden_dropout_prob",
            "attention_probs_dropout_prob",
        ],
    }
}

fn network(config: &Value) -> Result<Transformer> {
    let family = Family::ALL.into_iter().find(|family| config["model_type"] == family.name());
    let family =
        family.with_context(|| format!("its model_type, {}, is none of the five families", config["model_type"]))?;
    let usual = [
        ("position_embedding_type", json!("absolute")),
        ("is_decoder", json!(false)),
        ("num_hidden_groups", json!(1)),
        ("inner_group_num", json!(1)),
        ("attn_type", json!("bi")),
        ("bi_data", json!(false)),
        ("clamp_len", json!(-1)),
        ("summary_type", json!(if family == Family::XlNet { "last" } else { "first" })),
    ];
    if let Some((key, _)) = usual.iter().find(|(key, value)| config.get(key).is_some_and(|own| own != value)) {
        bail!("its {key}, {}, is not supported", config[key]);
    }
    let size =
        |key: &str| config[key].as_u64().map(|size| size as usize).with_context(|| format!("its config has no {key}"));
    let ([hidden, layers, heads, feed_forward, activation, dropout, attention_dropout], rate) =
        (keys(family), |key: &str| config[key].as_f64().unwrap_or(0.1) as f32);
    let known = ACTIVATIONS.into_iter().find(|(name, _)| config[activation] == *name);
    Ok(Transformer {
        family,
        vocabulary: size("vocab_size")?,
        positions: size("max_position_embeddings").or(size("methyra_positions")).unwrap_or(512),
        embedding: size("embedding_size").or(size(hidden))?,
        hidden: size(hidden)?,
        layers: size(layers)?,
        heads: size(heads)?,
        feed_forward: size(feed_forward)?,
        activation: known.with_context(|| format!("its activation, {}, is not supported", config[activation]))?.1,
        // XLNet's own tokenizer gives <cls> a type of its own.
        segments: size("type_vocab_size").unwrap_or(if family == Family::DistilBert { 0 } else { 2 }),
        epsilon: config["layer_norm_eps"].as_f64().unwrap_or(1e-12) as f32,
        dropout: rate(dropout),
        attention_dropout: rate(attention_dropout),
    })
}

fn read_json(path: &Path) -> Result<Value> {
    let name = path.file_name().unwrap_or_default().display();
    serde_json::from_slice(&fs::read(path).with_context(|| format!("cannot read {name}"))?)
        .with_context(|| format!("{name} is not JSON"))
}

fn read_tokenizer(folder: &Path, family: Family) -> Result<Value> {
    let words = folder.join("vocab.txt");
    if folder.join("tokenizer.json").exists() || !words.exists() {
        return read_json(&folder.join("tokenizer.json"));
    }
    let lowercase =
        read_json(&folder.join("tokenizer_config.json")).map_or(true, |config| config["do_lower_case"] != false);
    Ok(tokenizer::assemble(
        family,
        &fs::read_to_string(words)?.lines().map(|word| (word.into(), 0.0)).collect::<Vec<_>>(),
        lowercase,
    ))
}

fn read_weights(folder: &Path, network: &Transformer) -> Result<Weights> {
    let file =
        ["model.safetensors", "pytorch_model.bin"].map(|name| folder.join(name)).into_iter().find(|path| path.exists());
    let stored =
        methyra_autograd::read_weights(&file.context("it has neither model.safetensors nor pytorch_model.bin")?)?;
    let prefix = format!("{}.", network.family.prefix());
    // A bare encoder's names lack the prefix, and old files call a norm's weights gamma and beta.
    let start = if stored.0.keys().any(|name| name.starts_with(&prefix)) { "" } else { &prefix };
    let renamed = |(name, array): (String, Array)| {
        (format!("{start}{}", name.replace(".gamma", ".weight").replace(".beta", ".bias")), array)
    };
    let mut weights = Weights(stored.0.into_iter().map(renamed).collect());
    // Only the head may be missing, or have other labels than two.
    weights.0.retain(|name, array| {
        !(name.starts_with("classifier") || name.starts_with("logits_proj"))
            || [2, network.hidden].contains(&array.shape[0])
    });
    let mut graph = methyra_model::onnx::Builder::new(&weights);
    let tokens = graph.input_ids("tokens", &[]);
    network.summary(&mut graph, &tokens, false)?;
    ensure!(
        weights.0.values().flat_map(|array| &array.values).all(|value| value.is_finite()),
        "a weight is not a number"
    );
    Ok(weights)
}

/// A folder does not say how its sentences were made, unless Methyra wrote it. The defaults are the paper's.
pub fn import(folder: &Path, k: Option<usize>, template: Option<Template>) -> Result<Model> {
    let read = || {
        let config = read_json(&folder.join("config.json"))?;
        let network = network(&config)?;
        let k = k.or(config["methyra_k"].as_u64().map(|k| k as usize)).unwrap_or(6);
        let template =
            template.or(serde_json::from_value(config["methyra_template"].clone()).ok()).unwrap_or(Template::Paper);
        let mut manifest = Manifest {
            format_version: FORMAT_VERSION,
            kind: Kind::Pretrained,
            architecture: Architecture::Transformer(network.clone()),
            tokenizer: Tokenizer::Words { k, template, json: read_tokenizer(folder, network.family)? },
            window: window::DEFAULT_LENGTH,
            conditions: Vec::new(),
            targets: Vec::new(),
            training: Training::default(),
            weights_sha256: String::new(),
        };
        manifest.check()?;
        let weights = read_weights(folder, &network)?;
        manifest.weights_sha256 = weights.sha256();
        anyhow::Ok(Model { name: folder.display().to_string(), manifest, weights })
    };
    let remedy = "give a folder that save_pretrained wrote, with the tokenizer's files";
    read().map_err(|cause| fault(format!("cannot use {}: {cause:#}", folder.display()), remedy))
}

pub fn export(model: &Model, folder: &Path) -> Result<()> {
    let (Some(network), Tokenizer::Words { k, template, json }) =
        (model.manifest.architecture.transformer(), &model.manifest.tokenizer)
    else {
        return Err(usage(format!("{} is no transformer", model.name), "give a model from lm-pretrain or lm-finetune"));
    };
    let class = ["Bert", "DistilBert", "Albert", "XLNet", "Electra"][network.family as usize];
    let task = match (model.manifest.kind, network.family) {
        (Kind::Classifier, _) => "ForSequenceClassification",
        (_, Family::XlNet) => "LMHeadModel",
        (_, Family::Electra) => "ForPreTraining",
        _ => "ForMaskedLM",
    };
    let mut config = json!({
        "architectures": [format!("{class}{task}")],
        "model_type": network.family.name(),
        "vocab_size": network.vocabulary,
        "embedding_size": network.embedding,
        "type_vocab_size": network.segments,
        "layer_norm_eps": network.epsilon,
        "pad_token_id": 0,
        "methyra_k": k,
        "methyra_template": template,
    });
    config[if network.family == Family::XlNet { "methyra_positions" } else { "max_position_embeddings" }] =
        network.positions.into();
    let activation = ACTIVATIONS.into_iter().find(|(_, own)| *own == network.activation).map(|(name, _)| name);
    let sizes = [network.hidden, network.layers, network.heads, network.feed_forward].map(Value::from);
    let values = sizes.into_iter().chain([json!(activation), json!(network.dropout), json!(network.attention_dropout)]);
    keys(network.family)
        .into_iter()
        .zip(values)
        .for_each(|(key, value)| config[key] = config.get(key).cloned().unwrap_or(value));

    let mut weights = model.weights.clone();
    weights.0.retain(|name, _| !name.starts_with("generator."));
    if network.family == Family::XlNet {
        // transformers expects the weights of pretraining and of segments, even where nothing uses them.
        let mut all = Transformer { segments: 2, ..network.clone() }.unused_weights(&mut Random::seed_from_u64(1))?;
        all.0.values_mut().for_each(|array| array.values.fill(0.0));
        all.0.extend(weights.0);
        weights = all;
    }
    let [pad, unknown, class, separator, mask] = tokenizer::specials(network.family);
    let settings = json!({
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_input_names": ["input_ids", "attention_mask"],
        "padding_side": if network.family == Family::XlNet { "left" } else { "right" },
        "pad_token": pad, "unk_token": unknown, "cls_token": class, "sep_token": separator, "mask_token": mask,
    });
    fs::create_dir_all(folder)
        .map_err(|error| fault(format!("cannot create {}: {error}", folder.display()), "check the path"))?;
    let write = || {
        let mut files = vec![Output::create(&folder.join("model.safetensors"))?];
        files[0].write(methyra_autograd::safetensors(&weights)?)?;
        for (name, value) in [("config.json", &config), ("tokenizer.json", json), ("tokenizer_config.json", &settings)]
        {
            files.push_mut(Output::create(&folder.join(name))?).write_json(value)?;
        }
        Output::finish(files)
    };
    // Only an empty folder goes.
    write().inspect_err(|_| _ = fs::remove_dir(folder))
}
