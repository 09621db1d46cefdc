use methyra_infer::native::Instructions;

use crate::fixtures::{YEAST, dna, fasta, ragged_genome, random, reverse_complement};
use crate::harness::{Folder, assert_has, column, finish, gunzip, rows};

fn with_genome(seed: u64) -> Folder {
    let folder = Folder::new();
    folder.write("genome.fa", fasta(&ragged_genome(seed)));
    folder
}

fn scan(folder: &Folder, flags: &str) -> String {
    folder.out(&format!("ensemble-predict genome.fa {YEAST} {flags}"))
}

fn lines_where(bed: &str, keep: impl Fn(&[&str]) -> bool) -> String {
    rows(bed).into_iter().filter(|row| keep(row)).map(|row| row.join("\t") + "\n").collect()
}

#[test]
fn every_site_is_scored_as_its_window_in_a_table_or_is_counted() {
    for (seed, modification, base) in [(1, "6mA", 'A'), (2, "4mC", 'C')] {
        let (mut sites, mut table, mut off_end, mut ambiguous) = (Vec::new(), "sequence\n".to_owned(), 0, 0);
        for (name, dna) in ragged_genome(seed) {
            for (start, strand) in (0..dna.len()).flat_map(|start| [(start, "+"), (start, "-")]) {
                let oriented = |dna: &str| if strand == "+" { dna.to_owned() } else { reverse_complement(dna) };
                match start.checked_sub(20).and_then(|first| dna.get(first..first + 41)) {
                    _ if !oriented(&dna[start..=start]).starts_with(base) => {}
                    None => off_end += 1,
                    Some(window) if window.contains('N') => ambiguous += 1,
                    Some(window) => {
                        sites.push((format!("{name}\t{start}\t{}\t{modification}", start + 1), strand));
                        table += &(oriented(window) + "\n");
                    }
                }
            }
        }
        let (folder, flags) = (with_genome(seed), format!("--species S.cerevisiae --modification {modification}"));
        let predictions = folder.write("table.tsv", table).out(&format!("ensemble-predict table.tsv {flags}"));
        let line = |((site, strand), probability): (&(String, &str), &str)| {
            let score = (probability.replace('.', "").parse::<u32>().unwrap() + 500) / 1000;
            format!("{site}\t{score}\t{strand}\t{probability}\n")
        };
        let expected: String = sites.iter().zip(column(&predictions, "probability")).map(line).collect();
        let printed = folder.run(&format!("ensemble-predict genome.fa {flags} --all --summary run.json"));
        assert_eq!(printed.out, expected);
        let summary = folder.json("run.json");
        assert_eq!(summary["scored"], sites.len());
        assert_eq!(
            (&summary["skipped"]["off_contig_end"], &summary["skipped"]["ambiguous_base"]),
            (&off_end.into(), &ambiguous.into())
        );
        assert_has(
            &printed.log,
            &format!("{ambiguous} with a base other than A, C, G or T, {off_end} off a contig's end"),
        );
    }
}

#[test]
fn threads_chunks_and_instruction_sets_change_nothing() {
    let folder = with_genome(3);
    let expected = scan(&folder, "--all -t 1");
    for flags in ["-t 2", "-t 7 --chunk-size 1", "-t 3 --chunk-size 97", "-t 1 --chunk-size 1000"] {
        assert_eq!(scan(&folder, &format!("--all {flags}")), expected, "{flags}");
    }
    for set in Instructions::available() {
        assert_eq!(scan(&folder, &format!("--all --instructions {}", set.name)), expected, "{}", set.name);
    }
}

#[test]
fn shards_concatenate_to_the_whole() {
    let folder = with_genome(4);
    for (count, flags) in
        [(1, ""), (3, "--all"), (7, "--all --circular"), (4, "--all --region contig5:100-900 --region contig0")]
    {
        let shards: Vec<String> =
            (1..=count).map(|index| scan(&folder, &format!("{flags} --shard {index}/{count}"))).collect();
        assert!(shards.iter().all(|shard| !shard.is_empty()));
        assert_eq!(shards.concat(), scan(&folder, flags), "{flags}");
    }
    let mut piped = folder.command(&format!("ensemble-predict - {YEAST} --all --shard 2/3"));
    assert_eq!(finish(piped.write_stdin(folder.bytes("genome.fa")), 0).out, scan(&folder, "--all --shard 2/3"));
}

#[test]
fn the_reverse_complement_gives_the_mirror_image() {
    for seed in 0..3 {
        let (folder, dna) = (Folder::new(), ragged_genome(seed).swap_remove(5).1);
        let forward = scan(folder.write("genome.fa", fasta(&[("c", &dna)])), "--all");
        let reverse = scan(folder.write("genome.fa", fasta(&[("c", reverse_complement(&dna))])), "--all");
        let site = |row: &Vec<&str>| (row[1].parse::<usize>().unwrap(), row[5] == "+", row[6].to_owned());
        let mirrored = rows(&reverse)
            .iter()
            .rev()
            .map(site)
            .map(|(start, plus, p)| (dna.len() - 1 - start, !plus, p))
            .collect::<Vec<_>>();
        assert_eq!(rows(&forward).iter().map(site).collect::<Vec<_>>(), mirrored);
    }
}

#[test]
fn a_circle_is_scanned_as_the_middle_of_its_repeats() {
    for length in [3, 19, 41, 500] {
        let (folder, dna) = (Folder::new(), "AT".to_owned() + &dna(length - 2, &mut random(5)));
        let circle = scan(folder.write("genome.fa", fasta(&[("c", &dna)])), "--all --circular --chunk-size 64");
        let line = scan(
            folder.write("genome.fa", fasta(&[("c", dna.repeat(21))])),
            &format!("--all --region c:{}-{}", 10 * length + 1, 11 * length),
        );
        let site = |row: &Vec<&str>| (row[1].parse::<usize>().unwrap() % length, row[5..].join(" "));
        assert_eq!(rows(&circle).len(), dna.matches(['A', 'T']).count());
        assert_eq!(
            rows(&circle).iter().map(site).collect::<Vec<_>>(),
            rows(&line).iter().map(site).collect::<Vec<_>>()
        );
    }
}

#[test]
fn regions_count_from_one_and_overlap_without_repeats() {
    let folder = with_genome(6);
    let expected = lines_where(&scan(&folder, "--all"), |row| {
        row[0] == "contig7" || row[0] == "contig0" && (100..1200).contains(&row[1].parse().unwrap())
    });
    assert_eq!(scan(&folder, "--all --region contig7 --region contig0:500-1,200 --region contig0:101-600"), expected);
    folder.fails(
        &format!("ensemble-predict genome.fa {YEAST} --region chr1 -o sites.bed"),
        1,
        &["\"chr1\"", "\"contig0\""],
    );
    folder.fails(
        &format!("ensemble-predict genome.fa {YEAST} --region contig7:301-400 -o sites.bed"),
        1,
        &["300 bases"],
    );
    folder.fails(&format!("ensemble-predict genome.fa {YEAST} --region contig0:0-5"), 2, &["counted from 1"]);

    folder.write("genome.fa", fasta(&[("chr1:500-600", dna(101, &mut random(1)))]));
    assert_eq!(scan(&folder, "--all --region chr1:500-600"), scan(&folder, "--all"));
}

#[test]
fn the_default_is_the_stored_threshold_and_the_summary_explains_it() {
    let folder = with_genome(7);
    let (all, default) = (scan(&folder, "--all"), scan(&folder, "--summary run.json"));
    let target = &folder.json("run.json")["targets"][0];
    let from = |least: f64| lines_where(&all, |row| row[6].parse::<f64>().unwrap() >= least);
    assert_eq!(default, from(target["threshold"].as_f64().unwrap()));
    assert!(!default.is_empty() && default.len() * 20 < all.len());
    assert_eq!(target["reported"], default.lines().count());
    assert!(target["held_out"]["false_positive_rate"].as_f64().unwrap() <= 0.01);
    assert!(
        target["held_out"]["sensitivity"].as_f64().unwrap() > 0.1
            && target["expected_false_positives"].as_u64().unwrap() > 0
    );

    assert_eq!(scan(&folder, "--threshold 0.25 --summary run.json"), from(0.25));
    assert!(folder.json("run.json")["targets"][0]["held_out"].is_null());
}

#[test]
fn top_keeps_the_most_probable_and_of_equals_the_earlier() {
    let folder = Folder::new();
    folder.write("genome.fa", fasta(&[("a", dna(700, &mut random(8)).repeat(5)), ("b", dna(900, &mut random(9)))]));
    let all = scan(&folder, "--all");
    for count in [1, 13, 400, 100_000] {
        let mut lines: Vec<(usize, &str)> = all.lines().enumerate().collect();
        lines.sort_by_key(|(_, line)| std::cmp::Reverse(line.rsplit('\t').next()));
        lines.truncate(count);
        lines.sort();
        let expected: String = lines.iter().map(|(_, line)| format!("{line}\n")).collect();
        assert_eq!(scan(&folder, &format!("--top {count} -t 2 --chunk-size 200")), expected, "{count}");
    }
}

#[test]
fn a_gz_name_gives_blocked_gzip() {
    let folder = with_genome(10);
    scan(&folder, "--all -o sites.bed.gz --chunk-size 2000");
    let bytes = folder.bytes("sites.bed.gz");
    assert_eq!((gunzip(&bytes), &bytes[12..14]), (scan(&folder, "--all"), &b"BC"[..]));
}
