//! The manual's reference pages are what the tools and the schemas say.

use std::fmt::Write;
use std::path::PathBuf;

use serde_json::Value;

use crate::harness::{Folder, assert_generated, finish, repository};

fn files(folder: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = repository().join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

#[test]
fn the_page_of_tools_is_their_help() {
    let (folder, mut page) = (Folder::new(), "# Tools\n\nGenerated from each tool's `--help`.\n".to_owned());
    for tool in files("crates/cli/src/bin").iter().map(|path| path.file_stem().unwrap().to_str().unwrap()) {
        let modes = if tool == "cv-eval" { &[" score", " split", " run", " search"][..] } else { &[""] };
        for mode in modes {
            let help = finish(folder.command(&format!("{tool}{mode} --help")).env("COLUMNS", "120"), 0).out;
            let lines: Vec<_> = help.lines().filter(|line| line.is_empty() || !line.trim().is_empty()).collect();
            write!(page, "\n## {tool}{mode}\n\n```text\n{}\n```\n", lines.join("\n").replace("\n\n  ", "\n  "))
                .unwrap();
        }
        folder.run(&format!("{tool} --install-help prefix"));
        assert!(folder.text(&format!("prefix/share/zsh/site-functions/_{tool}")).contains("--version"));
        assert!(folder.text(&format!("prefix/share/man/man1/{tool}.1")).contains(".SH SYNOPSIS"));
    }
    assert_generated("docs/reference/tools.md", &page);
}

#[test]
fn the_page_of_formats_is_their_schemas() {
    let mut page =
        "# Formats\n\nGenerated from `schemas/`, which also has the nested parts of the JSON files.\n".to_owned();
    let prose = |value: &Value| value.as_str().unwrap_or_default().replace('\n', " ");
    for path in files("schemas") {
        let (name, schema) = (path.file_name().unwrap().to_str().unwrap(), std::fs::read(&path).unwrap());
        let schema: Value = serde_json::from_slice(&schema).unwrap();
        write!(page, "\n## [{}](../../schemas/{name})\n\n", name.trim_end_matches(".json")).unwrap();
        if let Some(keys) = schema["properties"].as_object() {
            page += "| Key | Meaning |\n|---|---|\n";
            keys.iter().for_each(|(key, own)| writeln!(page, "| `{key}` | {} |", prose(&own["description"])).unwrap());
            continue;
        }
        page += "| Column | Type | Meaning |\n|---|---|---|\n";
        for field in schema["fields"].as_array().unwrap() {
            let names = [&field["name"]].into_iter().chain(field["synonyms"].as_array().into_iter().flatten());
            let names: Vec<_> = names.map(|name| format!("`{}`", prose(name))).collect();
            writeln!(page, "| {} | {} | {} |", names.join(" or "), prose(&field["type"]), prose(&field["description"]))
                .unwrap();
        }
    }
    assert_generated("docs/reference/formats.md", &page);
}
