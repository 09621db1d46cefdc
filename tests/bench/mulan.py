"""MuLan-Methyl's chain at the small size, scored on the test files. It takes about 60 CPU-minutes."""

from concurrent.futures import ThreadPoolExecutor

from measure import Bench, show
from sklearn.metrics import roc_auc_score

FAMILIES = ["bert", "distilbert", "albert", "xlnet", "electra"]
CHAIN = ["6mA", "4mC", "5hmC"]


def train(bench: Bench, family: str) -> None:
    windows, last = bench.data / "idna-ms/train.tsv.gz", f"{family}-all.onnx"
    bench.run("lm-pretrain", "corpus.txt", "--architecture", family, "-t", 1, "-o", f"{family}.onnx")
    bench.run("lm-finetune", windows, "--from", f"{family}.onnx", "--validation", 0.1, "-t", 1, "-o", last)
    for modification in CHAIN:
        flags = ["--modification", modification, "--from", last, "--epochs", 1, "--validation", 0.1, "-t", 1]
        bench.run("lm-finetune", windows, *flags, "-o", last := f"{family}-{modification}.onnx")


def score(bench: Bench) -> None:
    models = [word for family in FAMILIES for step in CHAIN for word in ["--model", f"{family}-{step}.onnx"]]
    for name in ["idna-ms", "external"]:
        flags = ["--members", "--extrapolate", "-o", "p.tsv"]
        bench.run("ensemble-predict", bench.data / name / "test.tsv.gz", *models, *flags)
        rows, (*sets, mean) = bench.table("p.tsv"), bench.metrics("p.tsv")
        sums = dict.fromkeys(FAMILIES, 0.0)
        for own in sets:
            kept = [row for row in rows if all(row[key] == own[key] for key in ["modification", "species"])]
            labels, first = [row["label"] == "1" for row in kept], 1 + CHAIN.index(own["modification"])
            aucs = {
                family: roc_auc_score(labels, [float(row[f"probability_{first + 3 * index}"]) for row in kept])
                for index, family in enumerate(FAMILIES)
            }
            sums = {family: sums[family] + aucs[family] / len(sets) for family in FAMILIES}
            ranking = " ".join(sorted(FAMILIES, key=lambda family, aucs=aucs: -aucs[family]))  # type: ignore[misc]
            show(
                f"{own['modification']} {own['species']}",
                f"{float(own['auc']):.4f}\t{float(own['accuracy']):.4f}\t{ranking}",
            )
        members = ", ".join(f"{family} {auc:.4f}" for family, auc in sums.items())
        show(f"{name} mean", f"{float(mean['auc']):.4f}\t{float(mean['accuracy']):.4f}\t{members}")


def measure(bench: Bench) -> None:
    flags = ["-k", 3, "--taxonomy", "--template", "compact", "-o", "all.txt"]
    bench.run("kmerize", bench.data / "idna-ms/train.tsv.gz", *flags)
    (bench.work / "corpus.txt").write_text("".join((bench.work / "all.txt").read_text().splitlines(True)[11::12]))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda family: train(bench, family), FAMILIES))
    score(bench)
