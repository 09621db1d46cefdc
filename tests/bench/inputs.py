"""Generated inputs of any size, on which nothing was tuned."""

import gzip
from pathlib import Path

import numpy as np
from measure import ROOT
from numpy.typing import NDArray

RANDOM = np.random.default_rng(1)


def letters(*shape: int) -> NDArray[np.uint8]:
    return np.frombuffer(b"ACGT", np.uint8)[RANDOM.integers(0, 4, shape, np.uint8)]


def write_genome(path: Path, lengths: list[int], unknown: float = 0) -> None:
    """`unknown` is the share of the lines that are N."""
    with path.open("wb") as file:
        for index, length in enumerate(lengths):
            lines = letters(length // 50, 51)
            lines[RANDOM.random(len(lines)) < unknown] = ord("N")
            lines[:, -1] = ord("\n")
            file.write(b">chr%d\n" % index + lines.tobytes())


def write_contigs(path: Path, count: int) -> None:
    path.write_bytes(b"".join(b">c%d\n%s\n" % (index, row.tobytes()) for index, row in enumerate(letters(count, 120))))


def write_windows(path: Path, count: int, species: list[str]) -> None:
    """Every second window is modified, and most of those have GG after their site."""
    with path.open("w") as file:
        file.write("id\tsequence\tlabel\tmodification\tspecies\n")
        for first in range(0, count, 100_000):
            block = letters(min(count - first, 100_000), 41)
            block[:, 20], block[1::4, 21:23], block[3::8, 21:23] = ord("A"), ord("G"), ord("G")
            rows = enumerate(block.view("S41").ravel().astype(str).tolist(), first)
            file.write(
                "".join([f"w{at}\t{dna}\t{at % 2}\t6mA\t{species[at // 2 % len(species)]}\n" for at, dna in rows])
            )


def plants(count: int) -> list[str]:
    """Made-up species of real genera, from all over the kingdom."""
    rows = [line.split("\t") for line in gzip.open(ROOT / "crates/seq/data/genera.tsv.gz", "rt").read().splitlines()]
    names, counts = np.unique([row[-1] for row in rows], return_counts=True)
    genera = sorted({row[-1] for row in rows if row[1] == "Viridiplantae"} & set(names[counts == 1]))
    return [f"{genus} exemplaris" for genus in genera[:: len(genera) // count][:count]]


def bases(genome: Path) -> NDArray[np.uint8]:
    """Of a genome with one record."""
    return np.frombuffer(genome.read_bytes().split(b"\n", 1)[1].replace(b"\n", b""), np.uint8)


def write_pileup(path: Path, genome: Path) -> None:
    """A row for each adenine. Those of GATC are modified."""
    dna = bases(genome)
    tails = [f"\t0\t1\t255,0,0\t30\t{share}\t0\t30\t0\t0\t0\t0\t0\n" for share in [0.0, 93.33]]
    starts = np.all([np.roll(dna, -at) == ord(letter) for at, letter in enumerate("GATC")], axis=0)
    modified = (np.roll(starts, 1) | np.roll(starts, 2)).tolist()
    with path.open("w") as file:
        for letter, strand in [("A", "+"), ("T", "-")]:
            for block in np.array_split(np.flatnonzero(dna == ord(letter)), 20):
                file.write(
                    "".join([f"chr0\t{at}\t{at + 1}\ta\t30\t{strand}{tails[modified[at]]}" for at in block.tolist()])
                )


def write_variants(path: Path, genome: Path, count: int) -> None:
    """Substitutions, and as many insertions."""
    dna = bases(genome)
    places = np.sort(RANDOM.integers(0, len(dna), count)).tolist()
    rows = (f"chr0\t{at + 1}\t.\t{chr(dna[at])}\t{['C', chr(dna[at]) + 'TA'][at % 2]}\n" for at in places)
    path.write_text("#CHROM\tPOS\tID\tREF\tALT\n" + "".join(rows))
