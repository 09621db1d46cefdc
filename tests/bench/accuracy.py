"""The bundled model on the iDNA-MS test file. These are final figures: choose nothing by them."""

import json

import numpy as np
import onnxruntime
from measure import ROOT, Bench, show
from sklearn.metrics import roc_auc_score


def measure(bench: Bench) -> None:
    bench.run("ensemble-predict", bench.data / "idna-ms/test.tsv.gz", "-o", "predictions.tsv")
    rows, (*sets, mean) = bench.table("predictions.tsv"), bench.metrics("predictions.tsv")
    for row in [*sets, mean]:
        show(f"{row['modification']} {row['species']}", f"AUC {row['auc'][:6]}, accuracy {row['accuracy'][:6]}")
    show("negatives called", f"{np.mean([row['call'] == '1' for row in rows if row['label'] == '0']):.2%}")

    session = onnxruntime.InferenceSession(ROOT / "crates/model/data/bundled.onnx")
    targets = json.loads(session.get_modelmeta().custom_metadata_map["methyra"])["targets"]
    subjects = [(target["modification"], target["lineage"].get("species")) for target in targets]
    aucs, differences = [], []
    for subject in [(row["modification"], row["species"]) for row in sets]:
        own = [row for row in rows if (row["modification"], row["species"]) == subject]
        bases = np.array([["ACGT".index(base) for base in row["sequence"]] for row in own])
        (exact,) = session.run(["probability"], {"bases": bases, "target": np.full(len(own), subjects.index(subject))})
        aucs.append(roc_auc_score([row["label"] == "1" for row in own], exact))
        differences += list(np.abs(exact - [float(row["probability"]) for row in own]))
    show("mean AUC: native kernel, Python's onnxruntime", f"{float(mean['auc']):.5f}, {np.mean(aucs):.5f}")
    show("their probabilities differ by: mean, most", f"{np.mean(differences):.4f}, {np.max(differences):.4f}")
