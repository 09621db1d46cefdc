import subprocess

import pyBigWig
import pytest

YEAST = ["--species", "S.cerevisiae", "--modification", "6mA"]


def shell(folder, command):
    return subprocess.run(command, shell=True, cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("keep", [["--all"], [], ["--top", 1]])
def test_other_tools_read_the_sites_and_tracks(run, root, tmp_path, keep):
    # The contigs are not in alphabetical order.
    (tmp_path / "genome.fa").write_text((root / "test-data/genome.fa").read_text().replace("chr1", "chr3"))
    tracks = ["--bedgraph", "+.bg.gz", "_.bg.gz", "--bigwig", "+.bw", "_.bw"]
    run("ensemble-predict", "genome.fa", *YEAST, *keep, *tracks, "-o", "sites.bed.gz", "--chunk-size", 5000)
    sites = [line.split("\t") for line in shell(tmp_path, "gzip -dc sites.bed.gz").splitlines()]

    assert set(shell(tmp_path, "bedtools getfasta -s -tab -fi genome.fa -bed sites.bed.gz").split()[1::2]) == {"A"}
    found = shell(tmp_path, "tabix -p bed sites.bed.gz && tabix sites.bed.gz chr3 chr2")
    assert found.splitlines() == ["\t".join(site) for site in sites]
    for strand, stem in ["++", "-_"]:
        own = [(site[0], int(site[1]), int(site[2]), float(site[6])) for site in sites if site[5] == strand]
        lines = shell(tmp_path, f"tabix -p bed {stem}.bg.gz && tabix {stem}.bg.gz chr3 chr2").splitlines()
        assert [(c, int(s), int(e), float(p)) for c, s, e, p in map(str.split, lines)] == own
        bigwig = pyBigWig.open(str(tmp_path / f"{stem}.bw"))
        assert bigwig.chroms().items() <= {"chr3": 16000, "chr2": 8000}.items()
        values = [(name, s, e, round(p, 6)) for name in bigwig.chroms() for s, e, p in bigwig.intervals(name) or []]
        assert values == own or (own == [] and [value[1:] for value in values] == [(0, 1, 0)])
