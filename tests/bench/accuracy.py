"""The bundled model's card, from the test files. These are final figures: choose nothing by them."""

import json

import numpy as np
import onnxruntime
import pandas as pd
from measure import ROOT, Bench, show
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

PAIR = ["modification", "species"]


def codes(windows: pd.DataFrame) -> NDArray[np.int64]:
    letters = np.frombuffer("".join(windows["sequence"]).encode(), np.uint8).reshape(len(windows), -1)
    return np.searchsorted(np.frombuffer(b"ACGT", np.uint8), letters)


def kmers(windows: pd.DataFrame) -> NDArray[np.int64]:
    """Each window's 25-mers, as the smaller of their numbers on the two strands."""
    bases, places = np.lib.stride_tricks.sliding_window_view(codes(windows), 25, axis=1), 4 ** np.arange(25)
    return np.minimum(bases @ places[::-1], (4**25 - 1) - bases @ places)


def calibration_error(rows: pd.DataFrame) -> float:
    bins = rows.groupby((rows["probability"] * 10).astype(int).clip(upper=9))
    return float((bins["probability"].sum() - bins["label"].sum()).abs().sum() / len(rows))


def auc(rows: pd.DataFrame, scores: object = None) -> str:
    return f"{roc_auc_score(rows['label'], rows['probability'] if scores is None else scores):.4f}"


def predict(bench: Bench, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    bench.run("ensemble-predict", bench.data / name / "test.tsv.gz", "--extrapolate", "-o", "p.tsv")
    bench.metrics("p.tsv", "--bootstrap")
    metrics = pd.read_table(bench.work / "metrics.tsv", index_col=PAIR)
    for figure in ["auc", "accuracy"]:
        metrics[figure] = metrics.apply(
            f"{{0[{figure}]:.4f}} ({{0[{figure}_low]:.3f}}–{{0[{figure}_high]:.3f}})".format, axis=1
        )
    return pd.read_table(bench.work / "p.tsv"), metrics


def against_the_genome(bench: Bench, rows: pd.DataFrame) -> None:
    """The benchmark's negatives are no random sites."""
    for modification, own in rows.query("species == 'Saccharomyces cerevisiae' and label == 1").groupby("modification"):
        flags = [
            "--species",
            "S.cerevisiae",
            "--modification",
            modification,
            "--region",
            "IV",
            "--all",
            "-o",
            "all.bed",
        ]
        bench.run("ensemble-predict", bench.data / "genomes/s-cerevisiae.fa.gz", *flags)
        sites = pd.read_table(bench.work / "all.bed", header=None, usecols=[6], names=["probability"]).assign(label=0)
        show(f"{modification} in yeast: AUC against all sites of chromosome IV", auc(pd.concat([own, sites])))


def measure(bench: Bench) -> None:
    session = onnxruntime.InferenceSession(ROOT / "crates/model/data/bundled.onnx")
    targets = json.loads(session.get_modelmeta().custom_metadata_map["methyra"])["targets"]
    subjects = [(target["modification"], target["lineage"].get("species")) for target in targets]
    training = pd.read_table(bench.data / "idna-ms/train.tsv.gz")
    seen = pd.Index(np.unique(kmers(pd.concat([training, pd.read_table(bench.data / "c-elegans-4mc/windows.tsv.gz")]))))
    (rows, metrics), card = predict(bench, "idna-ms"), {}
    for pair, own in rows.groupby(PAIR):
        learnt, target = training.groupby(PAIR).get_group(pair), subjects.index(pair)
        fitted, tested = (np.eye(4)[codes(part)].reshape(len(part), -1) for part in [learnt, own])
        next_base = learnt.groupby(learnt["sequence"].str[21])["label"].mean()
        is_new = (seen.get_indexer(kmers(own).ravel()) < 0).reshape(len(own), -1).all(axis=1)
        (exact,) = session.run(["probability"], {"bases": codes(own), "target": np.full(len(own), target)})
        rows.loc[own.index, "exact"] = exact
        card[pair] = {
            "no overlap": auc(own[is_new]),
            "logistic": auc(
                own, LogisticRegression(C=0.1, max_iter=1000).fit(fitted, learnt["label"]).decision_function(tested)
            ),
            "next base": auc(own, own["sequence"].str[21].map(next_base).fillna(0.5)),
            "f32": auc(own, exact),
            "calibration error": calibration_error(own),
            "threshold": targets[target]["threshold"]["probability"],
            "positives passed": own.query("label == 1")["call"].mean(),
            "negatives passed": own.query("label == 0")["call"].mean(),
        }
        if pair[0] == "5hmC":
            show(f"5hmC in {pair[1]}: AUC within CpG", auc(own[own["sequence"].str[21] == "G"]))
    table = pd.DataFrame(card).T.astype(float)
    table.loc[("mean", "mean"), :] = table.mean()
    print(metrics[["n", "auc", "accuracy"]].join(table.rename_axis(PAIR)).to_csv(sep="\t", float_format="%.4f"))
    show("calibration error over the file", f"{calibration_error(rows):.4f}")
    differences = (rows["exact"] - rows["probability"]).abs()
    show("int8 moves a probability by: mean, most", f"{differences.mean():.4f}, {differences.max():.4f}")
    against_the_genome(bench, rows)
    print(predict(bench, "external")[1][["n", "auc", "accuracy"]].to_csv(sep="\t"))
    for target in filter(lambda target: "left_out" in target, targets):
        trials = ", ".join(f"{own['species']} {own['auc']:.3f} ({own['rank']})" for own in target["left_out"])
        show(f"{target['modification']} {list(target['lineage'].values())[-1:]}, left out", trials)
