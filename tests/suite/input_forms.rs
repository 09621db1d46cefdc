//! Files as people really save them give the same result as clean ones.

use crate::fixtures::{YEAST, fasta, planted, ragged_genome};
use crate::harness::{Folder, column, finish, gzip};

/// The forms that any text file comes in.
pub fn encodings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let (head, tail) = text.split_at(text.len() / 2);
    vec![
        ("gzip", gzip(text)),
        ("several gzip members", [gzip(head), gzip(tail), gzip("")].concat()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("a byte-order mark", format!("\u{feff}{text}").into()),
        ("a byte-order mark in gzip", gzip(format!("\u{feff}{text}"))),
        ("UTF-16", format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("blank lines", format!("\n\r\n{}", text.replace('\n', "\n\n")).into()),
        ("no last line end", text.trim_end().into()),
        ("spaces at line ends", text.replace('\n', "  \n").into()),
    ]
}

#[test]
fn genomes() {
    let (folder, records) = (Folder::new(), ragged_genome(1));
    let clean = fasta(&records);
    let expected = folder.write("in", &clean).out(&format!("ensemble-predict in {YEAST} --all"));
    let fastq = records.iter().map(|(name, dna)| format!("@{name}\n{dna}\n+\n{}\n", "I".repeat(dna.len())));
    let own = [
        ("lower case", clean.to_lowercase()),
        ("IUPAC codes", clean.replace("NN", "RY")),
        ("descriptions", records.iter().map(|(name, dna)| format!(">{name} a description\n{dna}\n")).collect()),
        ("an empty last record", clean.clone() + ">last\n"),
        ("FASTQ", fastq.collect()),
    ];
    for (form, bytes) in encodings(&clean).into_iter().chain(own.map(|(form, text)| (form, text.into()))) {
        assert_eq!(folder.write("in", bytes).out(&format!("ensemble-predict in {YEAST} --all")), expected, "{form}");
    }
    assert_eq!(
        finish(folder.command(&format!("ensemble-predict - {YEAST} --all")).write_stdin(gzip(&clean)), 0).out,
        expected
    );
}

#[test]
fn tables() {
    let (folder, clean) = (Folder::new(), planted(12, 2));
    let expected = folder.write("in", &clean).out("ensemble-predict in");
    let quoted = clean.lines().map(|line| format!("\"{}\"\n", line.replace('\t', "\",\"")));
    let same_output = [
        ("commas", clean.replace('\t', ",")),
        ("semicolons", clean.replace('\t', ";")),
        ("quotes", quoted.collect()),
        ("a title", format!("Data\nSupplementary table 2, sequence windows\n\n{clean}")),
        ("a padded title", format!("Data,,,,\n{}", clean.replace('\t', ","))),
        ("empty rows", clean.replace('\n', "\n\t\t\t\t\n")),
        ("a repeated header", clean.replace("w6\t", &format!("{}w6\t", crate::fixtures::HEADER))),
    ];
    for (form, bytes) in encodings(&clean).into_iter().chain(same_output.map(|(form, text)| (form, text.into()))) {
        assert_eq!(folder.write("in", bytes).out("ensemble-predict in"), expected, "{form}");
    }
    let same_answers = [
        clean.to_lowercase(),
        clean.to_uppercase(),
        clean.replace("sequence", "Seq"),
        clean.replace("sequence", "text").replace("species", "organism"),
        clean.replace("sequence", "data").replace("6mA", "m6A").replace("Saccharomyces ", "S."),
    ];
    for text in same_answers {
        assert_eq!(
            column(&folder.write("in", &text).out("ensemble-predict in"), "probability"),
            column(&expected, "probability"),
            "{text}"
        );
    }
}

#[test]
fn a_cell_with_a_tab_or_a_line_end_stays_one_cell() {
    let (folder, table) = (Folder::new(), planted(1, 3).replace('\t', ",").replace("w0", "\"a\tb\n\"\"c\"\"\""));
    let output = folder.write("in", table).out("ensemble-predict in");
    assert!(output.contains("\n\"a\tb\n\"\"c\"\"\"\t"), "{output}");
}
