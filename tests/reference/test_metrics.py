import numpy as np
import pytest
from sklearn import metrics


def expected(labels, scores, threshold):
    calls = scores >= threshold
    return {
        "accuracy": metrics.accuracy_score(labels, calls),
        "mcc": metrics.matthews_corrcoef(labels, calls),
        "sensitivity": metrics.recall_score(labels, calls),
        "specificity": metrics.recall_score(labels, calls, pos_label=0),
        "precision": metrics.precision_score(labels, calls, zero_division=0),
        "f1": metrics.f1_score(labels, calls),
        "auc": metrics.roc_auc_score(labels, scores),
        "aupr": metrics.average_precision_score(labels, scores),
    }


@pytest.mark.parametrize("threshold", [0.5, 0.0, 0.83, 1.0])
def test_metrics_agree_with_scikit_learn(table, tmp_path, threshold):
    random = np.random.default_rng(1)
    lines, references = ["species\tlabel\tprobability"], {}
    # Few decimals make ties, and none makes almost everything a tie.
    for index, (size, share, decimals) in enumerate([(5000, 0.5, 1), (3000, 0.01, 2), (7, 0.5, 0), (900, 0.9, 12)]):
        labels = np.append(random.random(size) < share, [True, False]).astype(int)
        scores = np.round(1 / (1 + np.exp(-random.normal(labels - 0.5))), decimals)
        lines += [f"Set {index}\t{label}\t{score}" for label, score in zip(labels, scores, strict=True)]
        references[f"Set {index}"] = expected(labels, scores, threshold)
    references["mean"] = {name: np.mean([row[name] for row in references.values()]) for name in references["Set 0"]}
    (tmp_path / "in.tsv").write_text("\n".join(lines))

    rows = table("cv-eval", "score", "in.tsv", "--threshold", threshold)
    assert [row["species"] for row in rows] == list(references)
    for row in rows:
        for name, value in references[row["species"]].items():
            assert abs(float(row[name]) - value) < 1e-9, (row["species"], name)
