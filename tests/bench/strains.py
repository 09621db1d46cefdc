"""From a strain's own calls to a model, its motifs, and a scan."""

import gzip
import re
from pathlib import Path

from measure import Bench, show

LETTERS = {"R": "[AG]", "Y": "[CT]", "N": "."}


def contigs(path: Path) -> dict[str, str]:
    records = (record.split("\n", 1) for record in gzip.decompress(path.read_bytes()).decode().split(">")[1:])
    return {header.split()[0]: lines.replace("\n", "").upper() for header, lines in records}


def motif_sites(dna: str, motif: str, offset: int) -> set[int]:
    pattern = re.compile(f"(?={''.join(LETTERS.get(letter, letter) for letter in motif)})")
    reverse = dna[::-1].translate(str.maketrans("ACGT", "TGCA"))
    forward = {match.start() + offset for match in pattern.finditer(dna)}
    return forward | {len(dna) - 1 - match.start() - offset for match in pattern.finditer(reverse)}


def strain(bench: Bench, name: str, known: list[tuple[str, int]]) -> None:
    folder = bench.data / "calls" / name
    genome = bench.data / "genomes/e-coli.fa.gz" if name == "e-coli" else folder / "reference.fa.gz"
    source = ["--genome", genome, "--calls", next(path for path in folder.iterdir() if path != genome)]
    contig, dna = max(contigs(genome).items(), key=lambda item: len(item[1]))

    def learn(*region: str) -> float:
        cut = bench.run("site-windows", *source, *region, "--modification", "6mA", "--species", name, "-o", "w.tsv.gz")
        train = bench.run("cnn-train", "w.tsv.gz", "-t", 2, "-o", "own.onnx")
        scan = bench.run("ensemble-predict", genome, "--model", "own.onnx", "-t", 2, "-o", "sites.bed")
        return cut.wall + train.wall + scan.wall

    if name == "e-coli":
        show(f"{name}: seconds from calls to sites", f"{learn():.0f}")
        reported = {int(line.split("\t")[1]) for line in (bench.work / "sites.bed").read_text().splitlines()}
        sites = {motif: motif_sites(dna, motif, offset) for motif, offset in known}
        for motif, own in sites.items():
            show(f"{name}: recall of {motif}", f"{len(own & reported) / len(own):.1%} of {len(own)}")
        show(
            f"{name}: reported sites in a motif", f"{len(reported & set().union(*sites.values())) / len(reported):.1%}"
        )
    else:
        split = len(dna) * 4 // 5
        seen, held = (
            ("contig_2", "contig_3") if name == "geobacillus" else (f"{contig}:1-{split}", f"{contig}:{split + 1}")
        )
        show(f"{name}: seconds from calls to sites", f"{learn('--region', seen):.0f}")
        bench.run("ensemble-predict", genome, "--model", "own.onnx", "--all", "--region", held, "-o", "all.bed")
        ranked, called = (bench.metrics(bed, *source, "--region", held)[0] for bed in ["all.bed", "sites.bed"])
        show(f"{name}: held out", f"average precision {ranked['aupr'][:6]}, F1 {called['f1'][:6]}")

    bench.run("site-windows", *source, "--modification", "6mA", "--species", name, "-o", "w.tsv.gz")
    for what, arguments in [("labels", ["w.tsv.gz"]), ("the model", ["--model", "own.onnx"])]:
        cost = bench.run("site-motifs", *arguments, "-o", "motifs.tsv")
        found = [(row["motif"], int(row["position"])) for row in bench.table("motifs.tsv")]
        others = [motif for motif, offset in found if (motif, offset) not in known]
        recovered = f"{len(found) - len(others)} of {len(known)}"
        show(f"{name}: motifs from {what}", f"{recovered} known, others: {others}, {cost.wall:.1f} s")


def measure(bench: Bench) -> None:
    known = [line.split("\t") for line in (bench.data / "calls/known-motifs.tsv").read_text().splitlines()[1:]]
    for name in dict.fromkeys(row[0] for row in known):
        strain(bench, name, [(row[2], int(row[3])) for row in known if row[0] == name])
