"""Checks of the built executables against independent implementations."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"


@pytest.fixture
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
