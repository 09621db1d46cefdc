use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::fixtures::{YEAST, dna, fasta, ragged_genome, random, window};
use crate::harness::{Folder, assert_has, executable, gzip, numbers, rows};

const ORGANISM: &str = "species=S.cerevisiae&modification=6mA";

struct Server(Child, String);

impl Server {
    fn new(flags: &str) -> Self {
        let mut command = Command::new(executable("predict-server"));
        let mut child =
            command.args(["--port", "0"]).args(flags.split_whitespace()).stderr(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        Self(child, line.split('/').nth(2).unwrap().into())
    }

    /// Sends a request's head, and leaves its body of `length` bytes to the caller.
    fn begin(&self, endpoint: &str, headers: &str, length: usize) -> TcpStream {
        let mut stream = TcpStream::connect(&self.1).unwrap();
        write!(
            stream,
            "POST /api/v1/{endpoint} HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
        )
        .unwrap();
        stream
    }

    fn post(&self, endpoint: &str, body: impl AsRef<[u8]>) -> (u16, String) {
        finish(self.begin(endpoint, "Host: localhost", body.as_ref().len()), body)
    }
}

fn finish(mut stream: TcpStream, body: impl AsRef<[u8]>) -> (u16, String) {
    let mut answer = String::new();
    stream.write_all(body.as_ref()).and_then(|()| stream.read_to_string(&mut answer)).unwrap();
    (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.into())
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn the_endpoints_give_what_the_command_line_does() {
    let (folder, server, records) = (Folder::new(), Server::new(""), ragged_genome(1));
    assert!(server.1.starts_with("127.0.0.1:"));
    let bed = folder.write("g.fa", fasta(&records)).out(&format!("ensemble-predict g.fa {YEAST} --threshold 0.6"));
    assert_eq!(server.post(&format!("sites.bed?{ORGANISM}&threshold=0.6"), gzip(fasta(&records))), (200, bed.clone()));

    let answer = server.post(&format!("sites?{ORGANISM}&threshold=0.6&sequences=true"), fasta(&records)).1;
    let (answer, mut expected): (Value, _) = (serde_json::from_str(&answer).unwrap(), rows(&bed).into_iter());
    for (record, (name, dna)) in answer["records"].as_array().unwrap().iter().zip(&records) {
        assert!(record["name"] == **name && record["sequence"] == **dna);
        for (site, row) in record["sites"].as_array().unwrap().iter().zip(&mut expected) {
            let probability = format!("{:.6}", site["probability"].as_f64().unwrap());
            assert_eq!(
                [row[0], row[1], row[5], row[6]],
                [name, &site["start"].to_string(), site["strand"].as_str().unwrap(), &probability]
            );
        }
    }
    assert!(!bed.is_empty() && expected.next().is_none());

    let window = window(41, "A", &mut random(1));
    let each = folder.write("w.txt", &window).out(&format!("mutagenesis w.txt --each {YEAST}"));
    let map: Value = serde_json::from_str(&server.post(&format!("mutagenesis?{ORGANISM}"), window).1).unwrap();
    let to_g: Vec<f64> = map["changes"].as_array().unwrap().iter().map(|four| four[2].as_f64().unwrap()).collect();
    assert_eq!(to_g, numbers(&each, "G"));
}

#[test]
fn a_request_past_a_limit_or_with_bad_input_gets_a_cause_and_a_remedy() {
    let (server, long) = (Server::new("--max-megabytes 1 --max-sites 100"), "A".repeat(3_000_000));
    let cases = [
        (ORGANISM, long.clone().into_bytes(), 413, "more than 1 MB"),
        (ORGANISM, gzip(&long), 413, "more than 1 MB"),
        (ORGANISM, dna(100_000, &mut random(1)).into(), 400, "more than 100 sites"),
        (ORGANISM, ">a\nA\n".repeat(101).into(), 400, "more than 100 records"),
        (ORGANISM, "\n>a\nACGT\nAC?T\n".into(), 400, "line 4"),
        (ORGANISM, Vec::new(), 400, "no sequence"),
        ("species=Escherichia+coli&modification=6mA", "ACGT".into(), 400, "own motifs"),
        ("treshold=0.5", "ACGT".into(), 400, "treshold"),
        ("threshold=NaN", "ACGT".into(), 400, "not a probability"),
    ];
    for (parameters, body, expected, cause) in cases {
        let (status, answer) = server.post(&format!("sites?{parameters}"), body);
        let answer: Value = serde_json::from_str(&answer).unwrap();
        assert_has(answer["error"].as_str().unwrap(), cause);
        assert!(status == expected && answer["help"] != "", "{status} {answer}");
    }
}

#[test]
fn other_hosts_and_their_pages_are_refused() {
    let server = Server::new("--allow-host lab.example");
    let cases = [
        ("Host: localhost:8080\r\nOrigin: http://localhost:8080", true),
        ("Host: [::1]:8080", true),
        ("Host: LAB.example", true),
        ("Host: 127.0.0.1\r\nOrigin: https://lab.example", true),
        ("Host: localhost.other.example", false),
        ("Host: localhost\r\nOrigin: http://other.example", false),
        ("Host: localhost\r\nOrigin: null", false),
    ];
    for (headers, is_allowed) in cases {
        assert_eq!(
            finish(server.begin(&format!("sites?{ORGANISM}"), headers, 0), "").0 != 403,
            is_allowed,
            "{headers}"
        );
    }
}

#[test]
fn twenty_requests_at_once_get_their_own_answer_or_are_told_to_wait() {
    let (server, endpoint) = (Server::new(""), format!("sites.bed?{ORGANISM}"));
    let genomes: Vec<String> = (0..20).map(|seed| dna(20_000, &mut random(seed))).collect();
    let begin = |genome: &String| {
        // The server asks for the body once it has decided on the request.
        let mut stream = server.begin(&endpoint, "Host: localhost\r\nExpect: 100-continue", genome.len());
        stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).map(|()| stream).unwrap()
    };
    let streams: Vec<_> = genomes.iter().map(begin).collect();
    for (index, (stream, genome)) in streams.into_iter().zip(&genomes).enumerate() {
        match finish(stream, genome) {
            (200, sites) => assert!(index < 8 && sites == server.post(&endpoint, genome).1),
            (status, answer) => assert!(index >= 8 && status == 503 && answer.contains("busy")),
        }
    }
}
