use crate::fixtures::{dna, fasta, planted, random};
use crate::harness::{Folder, assert_has, column, numbers, rows};
use crate::input_forms::encodings;
use crate::schemas::assert_conforms;
use crate::strain::{Strain, gff_row, pileup_row};

const CUT: &str = "site-windows --genome ref.fa --calls calls --modification 6mA --species 'My strain'";

fn with_strain(length: usize) -> (Folder, Strain) {
    let (folder, strain) = (Folder::new(), Strain::new(length, 2));
    folder.write("ref.fa", strain.fasta());
    (folder, strain)
}

/// The labels that the table gives to these positions of the chromosome.
fn labels(table: &str, starts: &[usize]) -> String {
    let rows = rows(table);
    let label = |start: &usize| {
        rows.iter().find(|row| row[5] == "chromosome" && row[6] == start.to_string()).map_or("-", |row| row[2])
    };
    starts.iter().map(label).collect()
}

#[test]
fn every_format_and_form_gives_the_same_table() {
    let (folder, strain) = with_strain(3000);
    let expected = folder.write("calls", strain.pileup()).out(CUT);
    assert_conforms(&expected, &["windows"]);
    let own = |site: &crate::strain::Site| {
        format!("{} {} {} {} {}", site.window, u8::from(site.modified), site.contig, site.start, site.strand)
    };
    let written: Vec<_> =
        rows(&expected)[1..].iter().map(|row| [1, 2, 5, 6, 7].map(|column| row[column]).join(" ")).collect();
    assert_eq!(written, strain.sites.iter().map(own).collect::<Vec<_>>());
    let prevalence = strain.modified().count() as f64 / strain.sites.len() as f64;
    assert!((numbers(&expected, "prevalence")[0] - prevalence).abs() < 1e-9);

    let (pileup, header) = (strain.pileup(), "chrom\tchromStart\tchromEnd\tname\tscore\tstrand\n");
    let old_modkit = pileup.lines().map(|line| line.replace('\t', " ").replacen(' ', "\t", 9) + "\n");
    let own = [
        pileup.replace('\t', " "),
        old_modkit.collect(),
        format!("My calls\n{header}{pileup}{header}{}", pileup.replace("\ta\t", "\ta,A,0\t")),
        pileup.replace("255,0,0", "\"255,0,0\"").replace('\t', ","),
        pileup.replace('\t', ";").replace(".00", ",00"),
        pileup.lines().rev().map(|line| format!("{line}\n")).collect(),
        strain.gff() + "##FASTA\n" + &strain.fasta(),
        strain.gff().replace("chromosome", "chromosome%20one"),
        format!("track name=calls\n{}", strain.bed()),
    ];
    let encoded = [pileup, strain.gff(), strain.bed()].into_iter().flat_map(|text| encodings(&text));
    for (index, bytes) in own.into_iter().map(Vec::from).chain(encoded.map(|(_, bytes)| bytes)).enumerate() {
        assert!(folder.write("calls", bytes).out(CUT) == expected, "form {index}");
    }
}

#[test]
fn a_pileup_is_filtered_by_coverage_and_fraction() {
    let (folder, strain) = with_strain(500);
    let cases =
        [("a", 10, 7), ("a", 100, 69), ("a", 100, 10), ("a", 100, 9), ("a", 9, 9), ("m", 50, 50), ("a", 20, 20)];
    let sites = &strain.sites[..cases.len()];
    let row = |(site, (code, coverage, modified)): (&crate::strain::Site, _)| {
        pileup_row(site.contig, site.start, code, site.strand, coverage, modified)
    };
    let contradiction = row((&sites[6], ("a", 20, 0)));
    folder.write("calls", sites.iter().zip(cases).map(row).collect::<String>() + &contradiction);
    let (starts, printed) = (sites.iter().map(|site| site.start).collect::<Vec<_>>(), folder.run(CUT));
    assert_eq!((labels(&printed.out, &starts), printed.out.lines().count()), ("1--0---".into(), 3));
    assert_has(&printed.log, "coverage >= 10 and fraction >= 0.7; negatives need that coverage and fraction < 0.1");
    let loose =
        folder.run(&format!("{CUT} --min-coverage 5 --min-fraction 0.5 --max-negative-fraction 0.2 --min-score 3"));
    assert_eq!(labels(&loose.out, &starts), "11001--");
    assert_has(&loose.log, "--min-score has no effect");
    folder.fails(&format!("{CUT} --max-negative-fraction 0.8"), 2, &["both positive and negative"]);
}

#[test]
fn typed_rows_are_trusted_and_unidentified_ones_are_filtered() {
    let (folder, strain) = with_strain(500);
    let cases = [("m6A", 20, 1.5), ("modified_base", 50, 3.5), ("modified_base", 49, 9.0), ("modified_base", 90, 3.4)];
    let calls: String =
        strain.sites.iter().zip(cases).map(|(site, (kind, score, ratio))| gff_row(site, kind, score, ratio)).collect();
    let starts: Vec<_> = strain.sites[..5].iter().map(|site| site.start).collect();
    assert_eq!(labels(&folder.write("calls", calls).out(CUT), &starts), "11--0");
    assert_eq!(labels(&folder.out(&format!("{CUT} --min-score 30 --min-ipd-ratio 2")), &starts), "-1110");
}

#[test]
fn combined_strands_label_both_sites_of_a_palindrome() {
    let (folder, flank) = (Folder::new(), dna(30, &mut random(1)));
    folder.write("ref.fa", fasta(&[("chromosome", format!("{flank}GATCCGGATCCG{flank}"))]));
    let calls = [
        (31, "a,GATC,1", 20),
        (37, "a", 0),
        (34, "h", 20),
        (34, "m", 0),
        (40, "h", 0),
        (40, "21839", 20),
        (39, "21839", 0),
    ];
    folder.write(
        "calls",
        calls.map(|(start, code, modified)| pileup_row("chromosome", start, code, '.', 20, modified)).concat(),
    );
    assert_eq!(labels(&folder.out(CUT), &[31, 32, 37, 38]), "110-");
    assert_eq!(labels(&folder.out(&CUT.replace("6mA", "5hmC")), &[34, 35, 40, 41]), "1100");
    assert_eq!(labels(&folder.out(&CUT.replace("6mA", "4mC")), &[39, 40, 41]), "01-");
}

#[test]
fn negatives_are_sampled_within_regions_and_keep_the_true_prevalence() {
    let (folder, strain) = with_strain(5000);
    let flags = "--region chromosome:1001-4000 --length 21";
    let all = folder.write("calls", strain.bed()).out(&format!("{CUT} {flags}"));
    let sampled = folder.out(&format!("{CUT} {flags} --negatives 100"));
    assert!(numbers(&all, "start").iter().all(|start| (1000.0..4000.0).contains(start)));
    assert!(sampled.lines().all(|line| all.contains(line)) && column(&sampled, "sequence")[0].len() == 21);
    let count = |table: &str, label: &str| column(table, "label").iter().filter(|own| **own == label).count();
    assert_eq!((count(&sampled, "0"), count(&sampled, "1")), (100, count(&all, "1")));
    assert_ne!(sampled, folder.out(&format!("{CUT} {flags} --negatives 100 --seed 2")));
}

#[test]
fn a_contig_without_any_row_is_not_taken_for_unmodified() {
    let (folder, strain) = with_strain(30_000);
    let calls: String =
        strain.gff().lines().filter(|line| !line.starts_with("plasmid")).map(|line| format!("{line}\n")).collect();
    let printed = folder.write("calls", calls).run(CUT);
    assert!(!printed.out.contains("plasmid"));
    assert_has(&printed.log, "left unlabelled: \"plasmid\"");
}

#[test]
fn calls_that_do_not_fit_the_reference_are_refused() {
    let (folder, strain) = with_strain(3000);
    let refuses =
        |calls: &str, causes: &[&str]| folder.write("calls", calls).fails(&format!("{CUT} -o out.tsv"), 1, causes);
    refuses(&strain.bed().replace("plasmid", "p1"), &["calls line", "\"p1\" is not in ref.fa", "\"plasmid\""]);
    refuses("plasmid\t600\t601\n", &["line 1", "past the end"]);
    refuses("plasmid\t60\t101\n", &["spans 41 bases"]);
    refuses(&strain.pileup().replace("\ta\t", "\tm\t"), &["no row of 6mA", "\"m\""]);
    refuses(&(strain.pileup() + "plasmid\t50\t51\ta"), &["4 field(s)"]);
    refuses(&strain.fasta(), &["no row of calls"]);
    folder.write("ref.fa", Strain::new(3000, 3).fasta());
    for calls in [
        strain.pileup(),
        strain.gff(),
        strain.gff().replace("m6A\t", "modified_base\t").replace("\t31\t", "\t99\t").replace("2.5", "5"),
        strain.bed(),
    ] {
        refuses(&calls, &["confident calls", "reference that the reads were aligned to"]);
    }
}

#[test]
fn ready_cut_windows_come_in_every_published_shape() {
    let (folder, table) = (Folder::new(), planted(20, 1));
    let class = |label: &'static str| {
        rows(&table).into_iter().filter(move |row| row[2] == label).map(|row| (row[0], row[1])).collect::<Vec<_>>()
    };
    let lines = |label| class(label).iter().map(|(_, dna)| format!("{dna}\n")).collect::<String>();
    let both = |form: fn(&str, &str) -> String| {
        ["1", "0"]
            .iter()
            .flat_map(|label| class(label).into_iter().map(move |(_, dna)| form(dna, label)))
            .collect::<String>()
    };
    folder.write("p.fa", fasta(&class("1")).replace('\n', "\r\n")).write("n.txt", lines("0") + &"N".repeat(41));
    folder.write("a.csv", "data,label\n".to_owned() + &both(|dna, label| format!("{dna},{label}\n")));
    folder.write("b.fa", both(|dna, label| format!(">P|{label}\n{dna}\n")));
    let command = |flags: &str| format!("site-windows {flags} --modification 6mA --species Z.mays");
    for flags in ["--positive p.fa --negative n.txt", "--labelled a.csv", "--labelled b.fa"] {
        let out = folder.out(&command(flags));
        assert_eq!(column(&out, "sequence").join("\n") + "\n", lines("1") + &lines("0"));
        assert_eq!(column(&out, "label").concat(), "1".repeat(10) + &"0".repeat(10));
    }
    assert_has(&folder.run(&command("--negative n.txt")).log, "1 window(s) left out");
    folder.fails(&command("--positive a.csv -o out"), 1, &["a.csv line 12", "--labelled"]);
    folder.fails(&command("--positive p.fa -o out").replace("6mA", "4mC"), 1, &["C in the middle"]);
}

#[test]
fn a_strain_is_learnt_and_its_scan_is_scored_against_the_calls() {
    let (folder, strain) = with_strain(60_000);
    folder.write("calls", strain.pileup()).run(&format!("{CUT} --region chromosome --length 25 -o w.tsv"));
    folder.run("cnn-train w.tsv --epochs 12 -t 1 -o own.onnx --summary training.json");
    assert_eq!(folder.json("training.json")["targets"][0]["threshold"]["rule"], "best_f1");
    folder.run("ensemble-predict ref.fa --model own.onnx --all -o all.bed");
    folder.run("ensemble-predict ref.fa --model own.onnx -o called.bed");
    let score =
        |flags: &str| folder.run(&format!("cv-eval score {flags} --calls calls --genome ref.fa --region plasmid"));
    let (all, called) = (score("all.bed"), score("called.bed"));
    assert!(numbers(&all.out, "aupr")[0] > 0.97 && numbers(&called.out, "f1")[0] > 0.93, "{}{}", all.out, called.out);
    assert_eq!((column(&called.out, "auc")[0], column(&called.out, "n")), ("NA", column(&all.out, "n")));
    assert_has(&called.log, "need a scan with --all");

    // The same sites as a table give the same figures.
    folder.run(&format!("{CUT} --region plasmid -o test.tsv"));
    folder.run("ensemble-predict test.tsv --model own.onnx -o predictions.tsv");
    assert_eq!(rows(&folder.out("cv-eval score predictions.tsv"))[2], rows(&all.out)[2]);
    folder.write("ref.fa", Strain::new(60_000, 9).fasta()).write("calls", Strain::new(60_000, 9).bed());
    folder.fails(
        "cv-eval score all.bed --calls calls --genome ref.fa",
        1,
        &["all.bed line", "genome that was scanned"],
    );
}
