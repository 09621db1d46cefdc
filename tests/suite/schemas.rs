//! `schemas/` is what the code says. A change to a format must show up there, and so in review.

use schemars::{JsonSchema, schema_for};
use serde_json::Value;

use crate::fixtures::{YEAST, planted};
use crate::harness::{Folder, assert_generated, repository, rows};

fn json<T: JsonSchema>(name: &str, version: u32) -> (String, Value) {
    (format!("{name}.v{version}.json"), schema_for!(T).to_value())
}

#[test]
fn the_schemas_are_those_of_the_code() {
    let tables = [
        methyra_seq::table::WINDOWS,
        methyra_seq::table::PREDICTIONS,
        methyra_seq::sites::FORMAT,
        methyra_eval::score::FORMAT,
        methyra_infer::describe::FORMAT,
        methyra_infer::predict::VECTORS,
        methyra_eval::compare::FORMAT,
        methyra_eval::cross::search::FORMAT,
        methyra_eval::cross::FOLDS,
        methyra_explain::mutagenesis::AVERAGED,
        methyra_explain::mutagenesis::EACH,
        methyra_explain::saliency::AVERAGED,
        methyra_explain::saliency::EACH,
        methyra_explain::motifs::FORMAT,
        methyra_explain::variants::FORMAT,
    ];
    let mut schemas = vec![
        json::<methyra_model::manifest::Manifest>("model-manifest", methyra_model::manifest::FORMAT_VERSION),
        json::<methyra_infer::summary::Summary>("prediction-summary", 1),
        json::<methyra_train::Report>("training-summary", 1),
        json::<methyra_train::language::Report>("pretraining-summary", 1),
        json::<methyra_web::answers::Models>("server-models", 1),
        json::<methyra_web::answers::Sites>("server-sites", 1),
        json::<methyra_web::answers::Mutagenesis>("server-mutagenesis", 1),
        json::<methyra_calls::windows::Summary>("windows-summary", 1),
        json::<methyra_explain::variants::Summary>("variants-summary", 1),
    ];
    schemas.extend(tables.iter().map(|format| (format!("{}.v{}.json", format.name, format.version), format.schema())));
    for (name, schema) in &schemas {
        assert_generated(&format!("schemas/{name}"), &format!("{schema:#}\n"));
    }
    assert_eq!(
        std::fs::read_dir(repository().join("schemas")).unwrap().count(),
        schemas.len(),
        "a schema has no format"
    );
}

/// Holds each row to the number and the types of the fields of `schemas`, taken together.
#[track_caller]
pub fn assert_conforms(table: &str, schemas: &[&str]) {
    let read = |name: &&str| {
        serde_json::from_slice(&std::fs::read(repository().join(format!("schemas/{name}.v1.json"))).unwrap()).unwrap()
    };
    let schemas: Vec<Value> = schemas.iter().map(read).collect();
    let (mut fields, mut rows): (Vec<&Value>, _) =
        (schemas.iter().flat_map(|schema| schema["fields"].as_array().unwrap()).collect(), rows(table));
    if schemas[0]["dialect"]["header"] == true {
        let header = rows.remove(0);
        fields.retain(|field| header.iter().any(|name| field["name"] == *name));
        assert_eq!(fields.iter().map(|field| field["name"].as_str().unwrap()).collect::<Vec<_>>(), header);
    }
    assert!(!rows.is_empty());
    for row in rows {
        assert_eq!(row.len(), fields.len());
        for (cell, field) in row.into_iter().zip(&fields).filter(|(cell, _)| *cell != "NA") {
            let fits = match field["type"].as_str().unwrap() {
                "integer" => cell.parse::<i64>().is_ok(),
                "number" => cell.parse::<f64>().is_ok(),
                _ => !cell.is_empty(),
            };
            assert!(fits, "{cell:?} does not fit {field}");
        }
    }
}

#[test]
fn the_tools_write_what_the_schemas_say() {
    let folder = Folder::new();
    let predictions = folder.write("in.tsv", planted(20, 1)).out("ensemble-predict in.tsv");
    assert_conforms(&predictions, &["windows", "predictions"]);
    assert_conforms(&folder.write("p.tsv", predictions).out("cv-eval score p.tsv"), &["metrics"]);
    assert_conforms(&folder.out("ensemble-predict --describe"), &["description"]);
    assert_conforms(
        &folder.out(&format!("ensemble-predict '{}' {YEAST}", repository().join("test-data/genome.fa").display())),
        &["sites"],
    );
}
