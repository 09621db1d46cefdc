import gzip
import subprocess

import pyBigWig
import pytest

YEAST = ["--species", "S.cerevisiae", "--modification", "6mA"]


@pytest.fixture(params=[["--all"], [], ["--top", 1]])
def sites(request, run, root, tmp_path):
    # The contigs are not in alphabetical order.
    (tmp_path / "genome.fa").write_text((root / "test-data/genome.fa").read_text().replace("chr1", "chr3"))
    tracks = ["--bedgraph", "+.bg.gz", "-.bg.gz", "--bigwig", "+.bw", "-.bw"]
    tracks = [word if word.startswith("--") else f"strand{word}" for word in tracks]
    run("ensemble-predict", "genome.fa", *YEAST, *request.param, *tracks, "-o", "sites.bed.gz", "--chunk-size", 5000)
    return [
        line.split("\t") for line in gzip.decompress((tmp_path / "sites.bed.gz").read_bytes()).decode().splitlines()
    ]


def on(strand, sites):
    return [(site[0], int(site[1]), int(site[2]), float(site[6])) for site in sites if site[5] == strand]


@pytest.mark.parametrize("strand", "+-")
def test_pybigwig_reads_the_track(sites, tmp_path, strand):
    bigwig, own = pyBigWig.open(str(tmp_path / f"strand{strand}.bw")), on(strand, sites)
    assert bigwig.chroms().items() <= {"chr3": 16000, "chr2": 8000}.items()
    values = [(name, s, e, round(p, 6)) for name in bigwig.chroms() for s, e, p in bigwig.intervals(name) or []]
    assert values == own or (own == [] and [value[1:] for value in values] == [(0, 1, 0)])


@pytest.mark.outside
def test_bedtools_and_tabix_read_the_sites(sites, tmp_path):
    def shell(command):
        return subprocess.run(command, shell=True, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    def indexed(name):
        return [line.split("\t") for line in shell(f"tabix -p bed {name} && tabix {name} chr3 chr2").splitlines()]

    assert set(shell("bedtools getfasta -s -tab -fi genome.fa -bed sites.bed.gz").split()[1::2]) == {"A"}
    assert indexed("sites.bed.gz") == sites
    for strand in "+-":
        assert [(c, int(s), int(e), float(p)) for c, s, e, p in indexed(f"strand{strand}.bg.gz")] == on(strand, sites)
