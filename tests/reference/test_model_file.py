import hashlib
import json
import subprocess

import jsonschema
import numpy as np
import onnx
import onnxruntime
import pytest


def validate(root, document, schema):
    jsonschema.validate(document, json.loads((root / "schemas" / f"{schema}.v1.json").read_text()))


@pytest.mark.parametrize("fresh", [False, True])
def test_a_model_runs_in_python_as_the_docs_say(run, table, root, tmp_path, fresh):
    windows, path = root / "test-data/windows.tsv", root / "crates/model/data/bundled.onnx"
    if fresh:
        path = tmp_path / "model.onnx"
        run("cnn-train", windows, "--epochs", 3, "-o", path, "--summary", "training.json")
        validate(root, json.loads((tmp_path / "training.json").read_text()), "training-summary")
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    manifest = json.loads(session.get_modelmeta().custom_metadata_map["methyra"])
    validate(root, manifest, "model-manifest")
    if fresh:
        assert manifest["training"]["inputs"][0]["sha256"] == hashlib.sha256(windows.read_bytes()).hexdigest()

    subjects = [(target["modification"], target["lineage"].get("species")) for target in manifest["targets"]]
    target = subjects.index(("6mA", "Saccharomyces cerevisiae"))
    for engine, tolerance in [("onnx", 1e-5), ("native", 0.05)]:
        rows = table("ensemble-predict", windows, "--model", path, "--engine", engine, "--summary", "run.json")
        bases = np.array([["ACGT".index(base) for base in row["sequence"]] for row in rows])
        (expected,) = session.run(["probability"], {"bases": bases, "target": np.full(len(rows), target)})
        assert np.abs(expected - [float(row["probability"]) for row in rows]).max() < tolerance
    validate(root, json.loads((tmp_path / "run.json").read_text()), "prediction-summary")


def test_a_model_cannot_name_another_file_for_its_weights(root, tmp_path):
    onnx.save(onnx.load(root / "crates/model/data/bundled.onnx"), tmp_path / "m.onnx", save_as_external_data=True)
    command = ["ensemble-predict", "--describe", "--model", "m.onnx"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "a weight is incomplete" in done.stderr
