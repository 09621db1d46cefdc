import gzip
import json
import random

import pandas as pd
import pytest


@pytest.fixture
def snakemake(root, project):
    def command(*arguments, **config):
        (project.folder / "config.json").write_text(json.dumps(config))
        workflow = root / "workflows/snakemake/workflow/Snakefile"
        return ["snakemake", *arguments, "--cores", 2, "--snakefile", workflow, "--configfile", "config.json"]

    return command


SAMPLES = {"samples": "samples.tsv", "learn": {"train_flags": ["--epochs", 5]}}


def test_the_workflow_is_free_of_lint_and_its_example_and_profile_can_be_planned(root, project):
    folder = root / "workflows/snakemake"
    (project.folder / "a").mkdir()
    (project.folder / "test-data").symlink_to(root / "test-data")
    project.run("cp", "-r", folder, "a/b")
    project.folder /= "a/b"
    assert "Congratulations" in project.run("snakemake", "--lint")
    assert "scan_shard" in project.run("snakemake", "--dry-run", "--profile", "profiles/slurm")


def test_a_killed_run_resumes_and_shards_change_nothing(project, snakemake, direct):
    # With more threads, no scan could start beside the job that hangs.
    sharded = snakemake("--max-threads", 1, **SAMPLES, scan={"shards": 11})
    project.kill_while_training(
        *sharded, once=lambda: len(list(project.folder.glob("results/*/*/scan_mqc.json"))) == 2 == len(project.sites())
    )
    finished = [project.folder / "results/samples" / name for name in ["strain/windows.tsv.gz", "yeast/shards/1.json"]]
    times = [path.stat().st_mtime_ns for path in finished]
    project.run(*sharded, "--unlock")
    project.run(*sharded, "--rerun-incomplete")
    assert [path.stat().st_mtime_ns for path in finished] == times
    assert project.sites() == direct[1]
    report = (project.folder / "results/multiqc_report.html").read_text()
    assert "methyra_sites" in report and "methyra_training" in report

    assert "rule scan_shard" in project.run(
        *snakemake(*[f"results/samples/{name}/sites.bed" for name in direct[1]], **SAMPLES)
    )
    assert project.sites() == direct[1]


@pytest.mark.parametrize(
    "rows, config, cause",
    [
        ("a\tg.fa\na\tg.fa", {}, "line 3: a second sample is named a"),
        ("", {}, "there are no samples"),
        ("../a\tg.fa", {}, "line 2"),
        ("a\tg.fa", {"scan": {"shard": 2}}, "'shard' was unexpected"),
    ],
)
def test_a_wrong_sheet_or_configuration_is_refused(project, snakemake, rows, config, cause):
    (project.folder / "samples.tsv").write_text(f"sample\tgenome\n{rows}\n")
    assert cause in project.run(*snakemake(**SAMPLES, **config), status=1)


def write_public_data(folder, genome):
    """Small generated files in the layout of the public ones. A site is modified if GG follows it."""
    generator = random.Random(1)

    def table(organisms, count):
        rows = ["id\tsequence\tlabel\tmodification\tspecies"]
        for modification, species in organisms:
            for index in range(count):
                middle = ("A" if modification == "6mA" else "C") + ("GG" if index % 2 else "")
                bases = "".join(generator.choices("ACGT", k=41))
                window = bases[:20] + middle + bases[20 + len(middle) :]
                rows.append(f"w{len(rows)}\t{window}\t{index % 2}\t{modification}\t{species}")
        return "\n".join(rows)

    known = [("6mA", "Saccharomyces cerevisiae"), ("4mC", "Fragaria vesca"), ("5hmC", "Mus musculus")]
    files = {
        "idna-ms/train.tsv.gz": table(known, 1000),
        "idna-ms/test.tsv.gz": table(known, 100),
        "external/test.tsv.gz": table([("6mA", "Oryza sativa")], 100),
        "c-elegans-4mc/windows.tsv.gz": table([("4mC", "Caenorhabditis elegans")], 400),
        "genomes/c-elegans-chrIII.fa.gz": genome,
        "genomes/s-cerevisiae.fa.gz": genome,
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(gzip.compress(text.encode()))


def test_the_papers_and_the_bundled_model_are_rebuilt(root, project, snakemake):
    write_public_data(project.folder / "public data", (root / "test-data/genome.fa").read_text())
    config = {
        "fourmcnlp": {"k": [3], "folds": [2], "train_flags": ["--epochs", 2]},
        "mulan": {"families": ["electra"], "train_flags": ["--epochs", 1, "--micro-batch", 32]},
        "bundled": {"epochs": 1},
    }
    project.run(*snakemake("fourmcnlp", "mulan", "bundled", data="public data", **config))
    results = project.folder / "results"
    assert pd.read_table(results / "fourmcnlp/table-3.tsv")[["k", "folds"]].values.tolist() == [[3, 2]]
    table = pd.read_table(results / "mulan/idna-ms.table.tsv")
    assert list(table["modification"]) == ["4mC", "5hmC", "6mA", "mean"]
    assert list(table["electra"]) == pytest.approx(list(table["auc"]), abs=2e-4)
    assert (results / "mulan/umap.png").read_bytes().startswith(b"\x89PNG")
    assert "Mus musculus" in project.run("ensemble-predict", "--describe", "--model", "results/bundled/bundled.onnx")
