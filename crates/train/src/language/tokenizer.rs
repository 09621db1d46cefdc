//! Trains a family's tokenizer, and writes it in Hugging Face's format.
//!
//! The trainers of the `tokenizers` crate break ties by the order of a hash map, so no two runs would give one model.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use methyra_model::architecture::transformer::Family;
use serde_json::{Map, Value, json};
use tokenizers::{NormalizedString, Normalizer, OffsetReferential, OffsetType, PreTokenizedString, PreTokenizer};

use super::{unigram, word_piece};

/// Padding, unknown, class, separator and mask. They are the first tokens.
pub fn specials(family: Family) -> [&'static str; 5] {
    match family {
        Family::XlNet => ["<pad>", "<unk>", "<cls>", "<sep>", "<mask>"],
        Family::Albert => ["<pad>", "<unk>", "[CLS]", "[SEP]", "[MASK]"],
        _ => ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"],
    }
}

/// A whole tokenizer, from its tokens in order. Only Unigram uses their scores.
pub fn assemble(family: Family, tokens: &[(String, f64)], lowercase: bool) -> Value {
    let [_, unknown, class, separator, _] = specials(family);
    let id = |name: &str| tokens.iter().position(|(token, _)| token == name);
    let (pre_tokenizer, model) = if family.has_word_pieces() {
        let vocab: Map<String, Value> =
            tokens.iter().zip(0..).map(|((token, _), id)| (token.clone(), json!(id))).collect();
        let model = json!({"type": "WordPiece", "unk_token": unknown, "continuing_subword_prefix": "##", "max_input_chars_per_word": 100, "vocab": vocab});
        (json!({"type": "BertPreTokenizer"}), model)
    } else {
        let steps =
            json!([{"type": "WhitespaceSplit"}, {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}]);
        (
            json!({"type": "Sequence", "pretokenizers": steps}),
            json!({"type": "Unigram", "unk_id": id(unknown), "vocab": tokens}),
        )
    };
    let (special, text) = (
        |name: &str| json!({"SpecialToken": {"id": name, "type_id": 0}}),
        json!({"Sequence": {"id": "A", "type_id": 0}}),
    );
    let single = if family == Family::XlNet {
        json!([text, special(separator), special(class)])
    } else {
        json!([special(class), text, special(separator)])
    };
    let framing: Map<String, Value> = [class, separator]
        .map(|name| (name.into(), json!({"id": name, "ids": [id(name)], "tokens": [name]})))
        .into_iter()
        .collect();
    let added = |name: &str| json!({"id": id(name), "content": name, "single_word": false, "lstrip": false, "rstrip": false, "normalized": false, "special": true});
    json!({
        "version": "1.0",
        "added_tokens": specials(family).map(added),
        "normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "strip_accents": null, "lowercase": lowercase},
        "pre_tokenizer": pre_tokenizer,
        "post_processor": {"type": "TemplateProcessing", "single": single, "pair": single, "special_tokens": framing},
        "model": model,
    })
}

/// The tokenizer and its number of tokens, which is below `size` if every word is whole by then.
pub fn train(family: Family, words: &[(Vec<u8>, u64)], size: usize) -> Result<(Value, usize)> {
    let mut tokens: Vec<(String, f64)> = specials(family).map(|name| (name.into(), 0.0)).into();
    let failed = |error| anyhow!("cannot train the tokenizer: {error}");
    let bare: tokenizers::Tokenizer = assemble(family, &tokens, true).to_string().parse().map_err(failed)?;
    let mut counts = BTreeMap::<String, u64>::new();
    for (word, count) in words {
        let mut text = NormalizedString::from(&*String::from_utf8_lossy(word));
        bare.get_normalizer().map_or(Ok(()), |step| step.normalize(&mut text)).map_err(failed)?;
        let mut parts = PreTokenizedString::from(text);
        bare.get_pre_tokenizer().map_or(Ok(()), |step| step.pre_tokenize(&mut parts)).map_err(failed)?;
        for (part, ..) in parts
            .get_splits(OffsetReferential::Normalized, OffsetType::None)
            .into_iter()
            .filter(|(part, ..)| part.len() <= 100)
        {
            *counts.entry(part.into()).or_default() += count;
        }
    }
    let room = size.saturating_sub(tokens.len());
    match family.has_word_pieces() {
        true => tokens.extend(word_piece::train(&counts, room).into_iter().map(|piece| (piece, 0.0))),
        false => tokens.extend(
            unigram::train(&counts, room).into_iter().filter(|(piece, _)| !specials(family).contains(&&piece[..])),
        ),
    }
    Ok((assemble(family, &tokens, true), tokens.len()))
}
