use crate::harness::{Folder, assert_has, column, numbers, rows};

const TABLE: &str = "label\tprobability\tmodification\tspecies
1\t0.9\t6mA\tHomo sapiens
0\t0.5\tm6A\tH.sapiens
1\t0.5\t6mA\tHomo sapiens
0\t0.1\t6mA\tHomo sapiens
1\tNA\t6mA\tHomo sapiens
1\t0.2\t4mC\tZea mays
";

#[test]
fn a_row_a_pair_and_then_the_mean() {
    let folder = Folder::new();
    let printed = folder.write("in.tsv", TABLE).run("cv-eval score in.tsv");
    assert_eq!(
        rows(&printed.out)[0].join(" "),
        "modification species n accuracy mcc sensitivity specificity precision f1 auc aupr"
    );
    assert_eq!(
        (column(&printed.out, "modification"), column(&printed.out, "n")),
        (vec!["4mC", "6mA", "mean"], vec!["1", "4", "5"])
    );
    assert_eq!(numbers(&printed.out, "accuracy"), [0.0, 0.75, 0.375]);
    assert_eq!(column(&printed.out, "auc"), ["NA", "0.8750000000", "0.8750000000"]);
    assert_has(&printed.log, "1 row(s) of in.tsv have no probability");
    assert_eq!(numbers(&folder.out("cv-eval score in.tsv --threshold 0.2"), "sensitivity"), [1.0; 3]);
}

#[test]
fn a_spreadsheet_with_decimal_commas_scores_the_same() {
    let folder = Folder::new();
    let expected = folder.write("in.tsv", TABLE).out("cv-eval score in.tsv");
    assert_eq!(
        folder.write("in.csv", TABLE.replace('\t', ";").replace("0.", "0,")).out("cv-eval score in.csv"),
        expected
    );
    folder.write("in.tsv", TABLE.replace("0.9", "90")).fails("cv-eval score in.tsv", 1, &["line 2", "\"90\""]);
}

/// 400 rows, of which the first `wrong` are called wrongly.
fn predictions(wrong: usize) -> String {
    let row =
        |index: usize| format!("{}\t{}\n", index % 2, if (index % 2 == 1) == (index < wrong) { 0.2 } else { 0.8 });
    "label\tprobability\n".to_owned() + &(0..400).map(row).collect::<String>()
}

#[test]
fn intervals_are_those_of_a_binomial_and_precision_follows_bayes() {
    let folder = Folder::new();
    let table = folder
        .write("a.tsv", predictions(80))
        .out("cv-eval score a.tsv --bootstrap 4000 --prevalence 0.01 --plot p.svg -t 1");
    for (name, expected) in [
        ("accuracy_low", 0.8 - 1.96 * 0.02),
        ("accuracy_high", 0.8 + 1.96 * 0.02),
        ("precision_at_prevalence", 0.008 / 0.206),
    ] {
        assert!((numbers(&table, name)[0] - expected).abs() < 0.004, "{name}: {table}");
    }
    assert_eq!(folder.out("cv-eval score a.tsv --bootstrap 4000 --prevalence 0.01 -t 3"), table);
    assert_has(&folder.text("p.svg"), "(0.800)");
}

#[test]
fn pairing_shows_a_difference_that_is_smaller_than_either_interval() {
    let folder = Folder::new();
    let table = folder
        .write("a.tsv", predictions(80))
        .write("b.tsv", predictions(90))
        .out("cv-eval score a.tsv --compare b.tsv --plot p.svg");
    crate::schemas::assert_conforms(&table, &["comparison"]);
    assert!(
        numbers(&table, "difference")[0] == 0.025
            && numbers(&table, "low")[0] > 0.005
            && numbers(&table, "p")[0] < 0.01,
        "{table}"
    );
    assert_eq!(numbers(&folder.out("cv-eval score a.tsv --compare a.tsv"), "p")[0], 1.0);
    folder.write("b.tsv", predictions(90).replacen("\n0\t", "\n1\t", 1)).fails(
        "cv-eval score a.tsv --compare b.tsv",
        1,
        &["line 2", "different windows"],
    );
}
