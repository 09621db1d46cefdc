"""On 4mCNLP-Deep's windows: its network with shuffled labels, and networks that were first trained on iDNA-MS."""

import gzip
import random

from measure import Bench, show


def measure(bench: Bench) -> None:
    windows = bench.data / "c-elegans-4mc/windows.tsv.gz"

    def report(what: str) -> None:
        row = bench.metrics("predictions.tsv", "--bootstrap")[0]
        names = ["accuracy", "mcc", "specificity", "sensitivity", "auc", "auc_low", "auc_high"]
        show(what, ", ".join(f"{name} {float(row[name]):.4f}" for name in names))

    bench.run("kmerize", bench.data / "genomes/c-elegans-chrIII.fa.gz", "-k", 3, "-o", "corpus.txt")
    bench.run("w2v-train", "corpus.txt", "-t", 1, "-o", "vectors.txt")
    header, *rows = (line.split("\t") for line in gzip.decompress(windows.read_bytes()).decode().splitlines())
    labels = [row[2] for row in rows]
    random.Random(1).shuffle(labels)
    shuffled = [[*row[:2], label, *row[3:]] for row, label in zip(rows, labels, strict=True)]
    (bench.work / "shuffled.tsv").write_text("\n".join(map("\t".join, [header, *shuffled])))
    trainer = ["cnn-train", "--architecture", "4mcnlp", "--embeddings", "vectors.txt"]
    bench.run("cv-eval", "run", "shuffled.tsv", "--folds", 3, "-o", "predictions.tsv", "--", *trainer)
    report("shuffled labels")

    bench.run("cv-eval", "split", windows, "--folds", 3, "--directory", ".", "-o", "folds.tsv")
    for network in ["residual", "scanner"]:
        bench.run("cnn-train", bench.data / "idna-ms/train.tsv.gz", "--architecture", network, "-t", 1, "-o", network)
        flags = ["--from", network, "--epochs", 12, "--learning-rate", 0.001, "--batch-size", 128, "-t", 1]
        for fold in [1, 2, 3]:
            bench.run("cnn-train", f"fold{fold}.train.tsv", *flags, "-o", f"{network}{fold}")
    for networks in [["residual"], ["scanner"], ["residual", "scanner"]]:
        texts = []
        for fold in [1, 2, 3]:
            models = [word for network in networks for word in ["--model", f"{network}{fold}"]]
            bench.run("ensemble-predict", f"fold{fold}.test.tsv", *models, "-o", "fold.tsv")
            texts.append((bench.work / "fold.tsv").read_text())
        (bench.work / "predictions.tsv").write_text("".join(texts))
        report(f"{' and '.join(networks)}, from iDNA-MS")
