"""Every tool and mode, on one thread: on a small input, a usual one, and one ten times that."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import inputs
import peers
import torch
from measure import Bench

YEAST = "--species S.cerevisiae --modification 6mA"
# Calibration on background takes the same time whatever the table holds.
TRAIN = "--background-sites 100 --validation 0.1 --max-per-epoch 999999 -t 1"
# An organism without a lineage has one fallback to calibrate, and not four.
NAMELESS = f"{TRAIN} --species X"
SENTENCES = "-k 3 --taxonomy --template compact"


@dataclass
class Case:
    name: str
    usual: int
    """The size of the usual input: its bases, rows or variants."""
    command: str
    """Each <kind> stands for an input of that kind and of the size, and <kind:N> for one of size N."""
    peer: Callable[["Files"], float] | None = None
    work: float = 1
    """What the peer counts, for each unit of the size."""


def trains(name: str, size: int) -> Callable[["Files"], float]:
    return lambda _: peers.training(peers.convolutional(name), size)


def predicts(name: str) -> Callable[["Files"], float]:
    return lambda _: peers.prediction(peers.convolutional(name))


def with_folder(family: str, peer: Callable[[Path], float]) -> Callable[["Files"], float]:
    return lambda files: peer(files.path(f"{family}-folder", 6400))


def fine_tunes(folder: Path) -> float:
    return peers.training(peers.transformer(folder), 128)


SCAN, BERT = f"{YEAST} -t 1", "--model <bert-tuned:6400> -t 1"
CALLS = "--genome <genome> --calls <pileup>"
CASES = [
    Case("scan (bases)", 12_000_000, f"ensemble-predict <genome> {SCAN}"),
    Case("scan, half N", 12_000_000, f"ensemble-predict <gaps> {SCAN}"),
    Case("scan, --top", 12_000_000, f"ensemble-predict <genome> {SCAN} --top 10000"),
    Case("scan, --all into gzip", 4_000_000, f"ensemble-predict <genome> {SCAN} --all -o out.gz"),
    Case("scan, bigWig", 12_000_000, f"ensemble-predict <genome> {SCAN} --bigwig a.bw b.bw"),
    Case("scan (contigs of 120 bases)", 100_000, f"ensemble-predict <contigs> {SCAN}"),
    Case("table (rows)", 1_000_000, "ensemble-predict <windows> -t 1", predicts("scanner")),
    Case("table, 500 species", 100_000, "ensemble-predict <mixed> -t 1"),
    Case("table, residual", 10_000, "ensemble-predict <windows> --model <residual:6400> -t 1", predicts("residual")),
    Case(
        "table, residual on candle",
        10_000,
        "ensemble-predict <windows> --model <residual:6400> --engine candle -t 1",
        predicts("residual"),
    ),
    Case("table, 4mcnlp", 20_000, "ensemble-predict <windows> --model <4mcnlp:6400> -t 1", predicts("4mcnlp")),
    Case(
        "table, small BERT",
        4000,
        f"ensemble-predict <windows> {BERT}",
        with_folder("bert", lambda folder: peers.prediction(peers.transformer(folder))),
    ),
    Case(
        "cnn-train, scanner, 5 epochs (rows)",
        20_000,
        f"cnn-train <windows> --epochs 5 {TRAIN}",
        trains("scanner", 256),
        4.5,
    ),
    Case(
        "cnn-train, residual, 2 epochs",
        6400,
        f"cnn-train <windows> --architecture residual --epochs 2 {NAMELESS}",
        trains("residual", 256),
        1.8,
    ),
    Case(
        "cnn-train, 4mcnlp, 2 epochs",
        6400,
        f"cnn-train <windows> --architecture 4mcnlp --embeddings <vectors:100000> --epochs 2 {NAMELESS}",
        trains("4mcnlp", 32),
        1.8,
    ),
    Case(
        "cnn-train --teacher, 2 epochs",
        20_000,
        f"cnn-train <windows> --teacher bundled --epochs 2 {TRAIN}",
    ),
    Case("cnn-train, 500 species, 1 epoch", 20_000, "cnn-train <mixed> --epochs 1 -t 1"),
    Case(
        "lm-pretrain, small BERT (sentences)",
        3000,
        "lm-pretrain <sentences> --architecture bert -t 1",
        with_folder("bert", peers.pretraining),
    ),
    *(
        Case(
            f"lm-finetune, small {family}, 2 epochs (rows)",
            6400,
            f"lm-finetune <windows> --from <{family}:6400> --epochs 2 {TRAIN}",
            with_folder(family, fine_tunes),
            1.8,
        )
        for family in ["bert", "xlnet"]
    ),
    Case("kmerize (bases)", 12_000_000, "kmerize <genome> -k 3"),
    Case("kmerize --taxonomy (rows)", 250_000, "kmerize <windows> -k 6 --taxonomy -o /dev/null"),
    Case(
        "w2v-train, 5 epochs (bases)",
        2_000_000,
        "w2v-train <corpus> --epochs 5 -t 1",
        lambda files: peers.word2vec(files.path("corpus", 2_000_000)),
        5 * 39 / 41,
    ),
    Case("site-windows --calls (bases)", 4_000_000, f"site-windows {CALLS} {YEAST}"),
    Case("site-windows --labelled (rows)", 1_000_000, f"site-windows --labelled <windows> {YEAST}"),
    Case("site-motifs (rows)", 250_000, "site-motifs <windows> -t 1"),
    Case("site-motifs, a model's calls (bases)", 4_000_000, f"site-motifs <genome> {SCAN}"),
    Case("mutagenesis (rows)", 20_000, "mutagenesis <windows> -t 1", predicts("scanner"), 124),
    Case("mutagenesis --vcf (variants)", 100_000, f"mutagenesis --vcf <variants> --genome <genome:12000000> {SCAN}"),
    Case("saliency (rows)", 20_000, "saliency <windows> -t 1"),
    Case("saliency, attention", 1000, f"saliency <windows> {BERT} --method attention"),
    Case(
        "cv-eval score (rows)",
        1_000_000,
        "cv-eval score <predictions> -t 1",
        lambda files: peers.scoring(files.path("predictions", 1_000_000)),
    ),
    Case(
        "cv-eval score --bootstrap",
        20_000,
        "cv-eval score <predictions> --bootstrap -t 1",
        lambda _: peers.bootstrap(200_000),
    ),
    Case("cv-eval score --calls (bases)", 4_000_000, f"cv-eval score <sites> {CALLS} -t 1"),
    Case("cv-eval split (rows)", 250_000, "cv-eval split <windows>"),
    Case("cv-eval run, 3 folds", 20_000, "cv-eval run <windows> --folds 3 -t 1 -- cnn-train --epochs 1"),
    Case(
        "cv-eval search, 2 candidates", 20_000, "cv-eval search <windows> --grid <grid:1> -t 1 -- cnn-train --epochs 1"
    ),
]
# The inputs that the tools themselves make.
MADE = {
    "corpus": "kmerize <genome> -k 3",
    "sentences": f"kmerize <windows> {SENTENCES}",
    "vectors": "w2v-train <corpus>",
    "predictions": "ensemble-predict <windows>",
    "sites": f"ensemble-predict <genome> {YEAST} --all",
    "residual": f"cnn-train <windows> --architecture residual --epochs 1 {TRAIN}",
    "4mcnlp": f"cnn-train <windows> --architecture 4mcnlp --embeddings <vectors:100000> --epochs 1 {TRAIN}",
    "bert-tuned": f"lm-finetune <windows> --from <bert> --epochs 1 {TRAIN}",
    **{family: f"lm-pretrain <sentences> --architecture {family} --epochs 0" for family in ["bert", "xlnet"]},
    **{f"{family}-folder": f"lm-export <{family}>" for family in ["bert", "xlnet"]},
}


class Files:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.path: Callable[[str, int], Path] = cache(self.make)

    def words(self, command: str, size: int) -> list[str]:
        return re.sub(r"<([\w-]+):?(\d*)>", lambda kind: self.path(kind[1], int(kind[2] or size)).name, command).split()

    def make(self, kind: str, size: int) -> Path:
        path = self.bench.work / f"{kind}-{size}"
        writers: dict[str, Callable[[], object]] = {
            "genome": lambda: inputs.write_genome(path, [size]),
            "gaps": lambda: inputs.write_genome(path, [size], 0.5),
            "contigs": lambda: inputs.write_contigs(path, size),
            "windows": lambda: inputs.write_windows(path, size, ["Saccharomyces cerevisiae"]),
            "mixed": lambda: inputs.write_windows(path, size, inputs.plants(min(500, size // 20))),
            "pileup": lambda: inputs.write_pileup(path, self.path("genome", size)),
            "variants": lambda: inputs.write_variants(path, self.path("genome", 12_000_000), size),
            "grid": lambda: path.write_text('{"dropout": [0.1, 0.3]}'),
        }
        writers.get(kind, lambda: self.bench.run(*self.words(MADE[kind], size), "-o", path))()
        return path


def measure(bench: Bench) -> None:
    torch.set_num_threads(1)
    files = Files(bench)
    print("| Case | Usual size | A hundredth: s | Usual: s | MB | Ten times: s | MB | Growth | Times its peer |")
    for case in filter(lambda case: re.search(bench.only, case.name), CASES):
        command = case.command if " -o " in case.command else re.sub("( -- |$)", r" -o out\1", case.command, count=1)
        sizes = [case.usual // 100, case.usual, 10 * case.usual]
        small, usual, large = (bench.run(*files.words(command, size)) for size in sizes)
        ratio = f"{case.work * sizes[2] / large.cpu / case.peer(files):.1f}" if case.peer else ""
        costs = [f"{cost.cpu:.2f} | {cost.megabytes:.0f}" for cost in [usual, large]]
        cells = [case.name, f"{case.usual:,}", f"{small.cpu:.2f}", *costs, f"{large.cpu / usual.cpu:.1f}", ratio]
        print(f"| {' | '.join(cells)} |", flush=True)
