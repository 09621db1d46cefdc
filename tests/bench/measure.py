"""Runs the executables and the peers, and prints what they cost."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float


@dataclass
class Bench:
    data: Path
    """The folder of public data."""
    work: Path
    only: str

    def run(self, tool: str, *arguments: object) -> Cost:
        """Runs a tool in the work folder. GNU time starts it, or its memory would count Python's."""
        report = self.work / f"cost-{threading.get_ident()}.txt"
        command = ["time", "-o", str(report), "-f", "%M", str(BIN / tool), *map(str, arguments)]
        started = time.perf_counter()
        with subprocess.Popen(command, cwd=self.work, stderr=subprocess.PIPE, text=True) as process:
            assert process.stderr is not None
            log = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(log)
        return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, int(report.read_text()) / 1024)

    def best(self, times: int, tool: str, *arguments: object) -> Cost:
        return min((self.run(tool, *arguments) for _ in range(times)), key=lambda cost: cost.wall)

    def table(self, name: str) -> list[dict[str, str]]:
        header, *rows = (line.split("\t") for line in (self.work / name).read_text().splitlines())
        return [dict(zip(header, row, strict=True)) for row in rows]

    def metrics(self, *arguments: object) -> list[dict[str, str]]:
        self.run("cv-eval", "score", *arguments, "-o", "metrics.tsv")
        return self.table("metrics.tsv")


def cpu_seconds(work: Callable[[], object], times: int = 3) -> float:
    """The least that `work` costs this process."""
    costs = []
    for _ in range(times):
        started = time.process_time()
        work()
        costs.append(time.process_time() - started)
    return min(costs)


def show(what: str, value: object) -> None:
    print(f"{what}\t{value}", flush=True)
