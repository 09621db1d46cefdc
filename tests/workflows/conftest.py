"""A project folder with a space in its name, and what the direct commands give for it."""

import os
import shutil
import signal
import subprocess
import time

import pytest

SHEET = """\ufeffSample\tgenome\tspecies\tmodification\tmodel\tcalls\r
yeast\tmy data/a genome.fa\tSaccharomyces cerevisiae\t6mA\r
\r
own\tmy data/a genome.fa\t\t\tmy data/a model.onnx\t\r
strain\tmy data/a strain.fa\tO'Neil's $(strain) {1}\t6mA\t\tmy data/a pileup.bed\r
"""


class Project:
    def __init__(self, folder):
        self.folder = folder

    def run(self, *command, status=0, **options):
        done = subprocess.run(list(map(str, command)), cwd=self.folder, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def sites(self, results="results"):
        return {path.parent.name: path.read_text() for path in self.folder.glob(f"{results}/samples/*/sites.bed")}

    def kill_while_training(self, *command, once):
        """Runs an engine with a cnn-train that hangs, and kills it all when that has begun and `once` is true."""
        stand_in = self.folder / "hanging/cnn-train"
        stand_in.parent.mkdir()
        stand_in.write_text('#!/bin/sh\ntouch "$0.begun"\nexec sleep 120\n')
        stand_in.chmod(0o755)
        environment = os.environ | {"PATH": f"{stand_in.parent}:{os.environ['PATH']}"}
        with subprocess.Popen(
            list(map(str, command)), cwd=self.folder, env=environment, start_new_session=True
        ) as engine:
            while not (stand_in.with_suffix(".begun").exists() and once()):
                assert engine.poll() is None
                time.sleep(0.2)
            os.killpg(engine.pid, signal.SIGKILL)


@pytest.fixture(scope="session")
def direct(tmp_path_factory, root):
    """The input files, and each sample's sites."""
    project = Project(tmp_path_factory.mktemp("direct"))
    for name, source in [("genome.fa", "genome.fa"), ("strain.fa", "strain.fa"), ("pileup.bed", "strain-pileup.bed")]:
        shutil.copy(root / "test-data" / source, project.folder / f"a {name}")
    project.run("cnn-train", root / "test-data/windows.tsv", "--epochs", 2, "-o", "a model.onnx")
    calls = ["--genome", "a strain.fa", "--calls", "a pileup.bed", "--modification", "6mA", "--species", "A strain"]
    project.run("site-windows", *calls, "-o", "windows.tsv")
    project.run("cnn-train", "windows.tsv", "--epochs", 5, "-t", 1, "-o", "strain.onnx")
    scans = {
        "yeast": ["a genome.fa", "--species", "S.cerevisiae", "--modification", "6mA"],
        "own": ["a genome.fa", "--model", "a model.onnx"],
        "strain": ["a strain.fa", "--model", "strain.onnx"],
    }
    sites = {sample: project.run("ensemble-predict", "-q", *flags) for sample, flags in scans.items()}
    assert all(sites.values())
    return project.folder, sites


@pytest.fixture
def project(tmp_path, direct):
    folder = tmp_path / "my project"
    shutil.copytree(direct[0], folder / "my data")
    (folder / "samples.tsv").write_text(SHEET)
    return Project(folder)


@pytest.fixture
def browser_page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
        assert chromium, "install Chromium"
        yield playwright.chromium.launch(executable_path=chromium).new_page()
