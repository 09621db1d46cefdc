import os
import subprocess
from pathlib import Path

import pytest

# One worker, so that only one fetches Nextflow.
pytestmark = [pytest.mark.outside, pytest.mark.xdist_group("nextflow")]


@pytest.fixture(scope="session")
def nextflow(root, tmp_path_factory):
    jars, pom = root / ".cache/nextflow", Path(__file__).with_name("pom.xml")
    if not jars.exists():
        subprocess.run(
            ["mvn", "-q", "-B", "-f", pom, "dependency:copy-dependencies", f"-DoutputDirectory={jars}"], check=True
        )
    os.environ.update(NXF_HOME=str(tmp_path_factory.mktemp("nextflow")), NXF_OFFLINE="true", NXF_ANSI_LOG="false")
    packages = ["lang", "io", "nio", "net", "util", "util.regex", "util.concurrent.atomic", "nio.file.spi"]
    opened = [f"java.{name}" for name in packages] + ["sun.nio.ch", "sun.nio.fs"]
    flags = [f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in opened]
    return [
        "java",
        "-XX:TieredStopAtLevel=1",
        "-Dfile.encoding=UTF-8",
        *flags,
        "-cp",
        f"{jars}/*",
        "nextflow.cli.Launcher",
    ]


@pytest.fixture
def pipeline(nextflow, root):
    return [*nextflow, "run", root / "workflows/nextflow/main.nf", "--input", "samples.tsv", "--train_flags=--epochs 5"]


def test_a_killed_run_resumes_and_shards_change_nothing(project, pipeline, direct):
    project.kill_while_training(*pipeline, "--shards", 11, once=lambda: len(project.sites()) == 2)
    log = project.run(*pipeline, "--shards", 11, "-resume")
    assert "Cached process > LEARN:METHYRA_SITEWINDOWS" in log
    assert "Submitted process > SCAN:METHYRA_ENSEMBLEPREDICT (yeast)" not in log
    assert project.sites() == direct[1]

    project.run(*pipeline, "--outdir", "in one", "-resume")
    assert project.sites("in one") == direct[1]
    assert "methyra: 0." in (project.folder / "in one/versions.yml").read_text()


def test_a_wrong_sheet_is_refused(project, pipeline):
    (project.folder / "samples.tsv").write_text("sample\tgenome\n$(a)\tg.fa\n")
    assert "a name has only letters" in project.run(*pipeline, status=1)


def test_every_profile_is_read(project, nextflow, root):
    profiles = "local,slurm,conda,docker,apptainer,gpu"
    assert "--device cuda" in project.run(*nextflow, "config", root / "workflows/nextflow", "-profile", profiles)


@pytest.mark.parametrize("flags", [[], ["-stub-run"]])
def test_every_module_runs(project, nextflow, root, flags):
    script = Path(__file__).with_name("modules.nf")
    (project.folder / "grid.json").write_text('{"dropout": [0.1]}')
    log = project.run(
        *nextflow, "run", script, "-c", script.with_suffix(".config"), "--data", root / "test-data", *flags
    )
    modules = (root / "workflows/nextflow/modules/local/methyra").rglob("main.nf")
    names = [path.read_text().split()[1] for path in modules]
    assert len(names) == 16 and all(f"process > {name} " in log for name in names)
