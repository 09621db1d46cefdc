//! A scratch folder in which tools run, and ways to read what they print.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::Value;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn executable(tool: &str) -> PathBuf {
    Path::new(env!("CARGO_BIN_EXE_ensemble-predict")).with_file_name(tool)
}

/// Splits at spaces, except within single quotes.
fn words(line: &str) -> Vec<&str> {
    let parts = line.split('\'').enumerate();
    parts
        .flat_map(|(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() })
        .collect()
}

pub struct Folder(tempfile::TempDir);

pub struct Printed {
    pub out: String,
    pub log: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("methyra test ").tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    pub fn files(&self) -> Vec<String> {
        let mut names: Vec<_> = fs::read_dir(self.0.path())
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    pub fn command(&self, line: &str) -> Command {
        let words = words(line);
        let mut command = Command::new(executable(words[0]));
        command.args(&words[1..]).current_dir(self.0.path());
        command
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Printed {
        finish(&mut self.command(line), 0)
    }

    #[track_caller]
    pub fn out(&self, line: &str) -> String {
        self.run(line).out
    }

    /// Runs a command that must end with `status`, name each of `causes` and a remedy, and leave no new file.
    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, causes: &[&str]) {
        let before = self.files();
        let log = finish(&mut self.command(line), status).log;
        causes.iter().for_each(|cause| assert_has(&log, cause));
        assert!(log.contains("error: ") && log.contains("help"), "no remedy in: {log}");
        assert_eq!(self.files(), before);
    }
}

#[track_caller]
pub fn finish(command: &mut Command, status: i32) -> Printed {
    let output = command.output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{log}");
    Printed { out: String::from_utf8_lossy(&output.stdout).into_owned(), log }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in: {text}");
}

pub fn rows(text: &str) -> Vec<Vec<&str>> {
    text.lines().map(|line| line.split('\t').collect()).collect()
}

/// A column of a table with a header.
#[track_caller]
pub fn column<'a>(text: &'a str, name: &str) -> Vec<&'a str> {
    let rows = rows(text);
    let index = rows[0].iter().position(|cell| *cell == name).unwrap_or_else(|| panic!("no {name} in {:?}", rows[0]));
    rows[1..].iter().map(|row| row[index]).collect()
}

#[track_caller]
pub fn numbers(text: &str, name: &str) -> Vec<f64> {
    column(text, name).iter().map(|cell| cell.parse().unwrap()).collect()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn gunzip(bytes: &[u8]) -> String {
    let mut text = String::new();
    flate2::read::MultiGzDecoder::new(bytes).read_to_string(&mut text).unwrap();
    text
}

/// Holds a generated file of the repository to its generator. `METHYRA_REGENERATE=1` writes it anew.
#[track_caller]
pub fn assert_generated(path: &str, expected: &str) {
    let file = repository().join(path);
    if std::env::var_os("METHYRA_REGENERATE").is_some() {
        fs::write(&file, expected).unwrap();
    }
    assert!(
        fs::read_to_string(file).is_ok_and(|text| text == expected),
        "{path} is out of date: run METHYRA_REGENERATE=1 tests/run"
    );
}
