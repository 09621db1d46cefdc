import json

import pytest


def test_a_report_has_scans_training_and_evaluation(project, root):
    windows, yeast = root / "test-data/windows.tsv", ["my data/a genome.fa", "--model", "m.onnx"]
    project.run(
        "cnn-train", windows, "--epochs", 3, "--species", "<img src=x>", "--summary", "training.json", "-o", "m.onnx"
    )
    sites = project.run("ensemble-predict", *yeast, "-q").splitlines()
    for shard in [1, 2]:
        project.run("ensemble-predict", *yeast, "--shard", f"{shard}/2", "--summary", f"{shard}.json")
    project.run("ensemble-predict", windows, "-o", "predictions.tsv")
    project.run("cv-eval", "score", "predictions.tsv", "-o", "metrics.tsv")
    sections = [("whole", "1.json", "2.json"), ("half", "1.json"), ("<b>own", "training.json"), ("test", "metrics.tsv")]
    for number, (sample, *files) in enumerate(sections):
        project.run("multiqc-section", *files, "--sample", sample, "-o", f"{number}_mqc.json")
    project.run("multiqc", ".", "--strict", "--no-version-check", "--no-ai", "--data-format", "json")

    data = json.loads((project.folder / "multiqc_data/multiqc_data.json").read_text())
    tables = data["report_saved_raw_data"]
    scans, metrics = (next(tables[key] for key in tables if name in key) for name in ["sites", "metrics"])
    assert scans["whole"]["reported"] == len(sites) > scans["half"]["reported"]
    auc = float((project.folder / "metrics.tsv").read_text().splitlines()[1].split("\t")[9])
    assert [row["auc"] for row in metrics.values()] == [pytest.approx(auc)]
    assert "methyra_training_plot" in data["report_plot_data"]
    report = (project.folder / "multiqc_report.html").read_text()
    assert "<img src=x" not in report and "<b>own" not in report

    assert "only input" in project.run("multiqc-section", "1.json", "training.json", "--sample", "a", status=1)
