"""The built executables, for the checks against other implementations and for those of the workflows."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"
os.environ["PATH"] = os.pathsep.join([str(BIN), str(Path(sys.executable).parent), os.environ["PATH"]])


def pytest_configure(config):
    config.addinivalue_line("markers", "outside: needs Java, conda, Chromium, bedtools or tabix")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture
def run(tmp_path):
    def run(tool, *arguments, stdin=""):
        command = [BIN / tool, *map(str, arguments)]
        done = subprocess.run(command, input=stdin, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def table(run):
    def table(*command):
        header, *rows = (line.split("\t") for line in run(*command).splitlines())
        return [dict(zip(header, row, strict=True)) for row in rows]

    return table
