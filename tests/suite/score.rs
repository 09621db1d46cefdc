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
