"""A 5 Mb genome through the web page, in Chromium."""

import gzip
import shutil
import subprocess
import time

from measure import BIN, Bench, show
from playwright.sync_api import sync_playwright

WATCH = """
window.pauses = [0];
const note = list => pauses.push(...list.getEntries().map(task => task.duration));
new PerformanceObserver(note).observe({type: "longtask"})
"""


def measure(bench: Bench) -> None:
    yeast = gzip.decompress((bench.data / "genomes/s-cerevisiae.fa.gz").read_bytes())
    (bench.work / "g.fa").write_bytes(yeast[: 5_000_000 * 61 // 60])
    command = [str(BIN / "predict-server"), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            assert server.stderr is not None
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(server.stderr.readline().split()[-1], wait_until="networkidle")
            page.evaluate(WATCH)
            page.set_input_files("#file", bench.work / "g.fa")
            page.fill("#species", "S. cerevisiae")
            started = time.perf_counter()
            page.click("#predict")
            page.wait_for_selector("#map td")
            show("from the click to the table and the map: seconds", f"{time.perf_counter() - started:.2f}")
            show("the page's longest pause: milliseconds", page.evaluate("Math.max(...pauses)"))
        finally:
            server.kill()
