"""Measures the figures of docs/figures.md."""

import argparse
import importlib
import os
import subprocess
import tempfile
from pathlib import Path

import onnxruntime
from measure import ROOT, Bench

PARTS = ["scan", "tools", "page", "accuracy", "strains", "fourmcnlp", "languages"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder of public data, laid out as docs/data.md says")
parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)} (default: all)")
parser.add_argument("--only", default="", metavar="REGEX", help="of the part tools, only the cases that match")
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"no such part: {', '.join(sorted(unknown))}")

os.environ.update(ORT_DISABLE_TELEMETRY="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
os.environ.setdefault("ORT_DYLIB_PATH", str(min(Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.*"))))
if "METHYRA_BUILT" not in os.environ:
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
for part in arguments.parts:
    print(f"# {part}", flush=True)
    with tempfile.TemporaryDirectory() as work:
        importlib.import_module(part).measure(Bench(arguments.data.resolve(), Path(work), arguments.only))
