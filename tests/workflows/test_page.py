import gzip
import subprocess

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.outside


@pytest.fixture
def page(browser_page):
    with subprocess.Popen(["predict-server", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            address, faults, requests = server.stderr.readline().split()[-1], [], []
            browser_page.on("pageerror", lambda error: faults.append(error))
            browser_page.on("request", lambda request: requests.append(request.url))
            browser_page.goto(address)
            expect(browser_page.locator("#limit")).to_contain_text("50 MB")
            yield browser_page
            assert not faults and all(url.removeprefix("blob:").startswith(address) for url in requests)
        finally:
            server.kill()


@pytest.mark.parametrize("width", [1280, 375])
def test_upload_result_and_download(page, width, run, root, tmp_path):
    name = "<img/src=x/onerror=alert(1)>"
    genome = (root / "test-data/genome.fa").read_text().replace("chr1", name)
    (tmp_path / "g.fa.gz").write_bytes(gzip.compress(genome.encode()))
    bed = run("ensemble-predict", "g.fa.gz", "--species", "S.cerevisiae", "--modification", "6mA")
    sites = [line.split("\t") for line in bed.splitlines()]

    page.set_viewport_size({"width": width, "height": 800})
    page.set_input_files("#file", tmp_path / "g.fa.gz")
    page.fill("#species", "S. cerevisiae")
    page.click("#predict")
    expect(page.locator("#headline")).to_have_text(f"{len(sites)} 6mA sites in Saccharomyces cerevisiae")
    cells = page.locator("#rows tr").first.locator("td")
    expect(cells.nth(1)).to_have_text(f"{int(max(sites, key=lambda site: site[6])[2]):,}")

    page.click("[data-key=record]")
    expect(cells).to_have_text([name, f"{int(sites[0][2]):,}", sites[0][5], f"{float(sites[0][6]):.4f}"])
    reverse = next(index for index, site in enumerate(sites) if site[5] == "-")
    page.locator("#rows tr").nth(reverse).click()
    expect(page.locator("#sequence .chosen")).to_have_text("T")
    expect(page.locator("#map .chosen")).to_have_text("A")
    expect(page.locator("#map td")).to_have_count(4 * 41)
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    with page.expect_download() as download:
        page.click("#download")
    assert download.value.path().read_text() == bed


def test_an_error_names_its_cause_and_the_next_try_clears_it(page):
    page.fill("#text", "ACGT\nMEEPQ")
    page.fill("#species", "Homo sapiens")
    page.click("#predict")
    expect(page.get_by_role("alert")).to_contain_text("line 2: 'E' is not a nucleotide")
    page.click("#example")
    page.click("#predict")
    expect(page.locator("#headline")).to_contain_text("in Homo sapiens")
    expect(page.get_by_role("alert")).to_be_hidden()
