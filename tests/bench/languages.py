"""The transformers beside Hugging Face's at the paper's size. It downloads three checkpoints."""

import gzip
import shutil
from typing import Any

import numpy as np
import onnxruntime
import torch
import transformers as hf
from measure import Bench, cpu_seconds, show

FAMILIES = ["bert", "distilbert", "albert", "xlnet", "electra"]
CHECKPOINTS = ["google-bert/bert-base-uncased", "distilbert/distilbert-base-uncased", "albert/albert-base-v2"]


# An organism without a lineage has no fallbacks to calibrate.
NAMELESS = ["--species", "Strain"]


def check(bench: Bench, name: str, model: Any, tokenizer: Any, *flags: object) -> None:
    """Reads a model's folder into m.onnx, and compares their logits."""
    shutil.rmtree(bench.work / "folder", ignore_errors=True)
    model.eval().save_pretrained(bench.work / "folder")
    tokenizer.save_pretrained(bench.work / "folder")
    calibration = ["--epochs", 0, "--background-sites", 1, "-t", 1]
    bench.run("lm-finetune", "10.tsv", "--from", "folder", *flags, *calibration, "-o", "m.onnx")
    ids = tokenizer((bench.work / "corpus.txt").read_text().splitlines()[:1], return_tensors="pt")["input_ids"]
    segments = {"token_type_ids": 2 * (ids == ids[0, -1]).long()} if name == "xlnet" else {}
    with torch.inference_mode():
        ((no, yes),) = model(ids, **segments).logits.numpy()
    inputs = {"tokens": ids.numpy(), "target": np.zeros(1, np.int64)}
    ((ours,),) = onnxruntime.InferenceSession(bench.work / "m.onnx").run(["logit"], inputs)
    show(f"{name}: the logits differ by", f"{abs(ours - (yes - no)):.1e}")


def prediction(bench: Bench, model: Any) -> None:
    """The peer pads to 100 tokens, as the paper does. Loading is left out on both sides."""
    with torch.inference_mode():
        peer = 8 / cpu_seconds(lambda: model(torch.randint(5, 4000, (8, 100))), 2)
    for flags in [[], ["--int8"]]:
        arguments = ["--model", "m.onnx", *flags, "-t", 1, "-o", "out.tsv"]
        few, many = (bench.run("ensemble-predict", f"{count}.tsv", *arguments).cpu for count in [8, 56])
        ours = 48 / (many - few)
        show(f"prediction {flags}: windows a CPU-second", f"{ours:.1f} against {peer:.1f} ({ours / peer:.1f} times)")


def measure(bench: Bench) -> None:
    torch.set_num_threads(1)
    header, *rows = gzip.decompress((bench.data / "c-elegans-4mc/windows.tsv.gz").read_bytes()).decode().splitlines()
    for count in [8, 10, 56, 6000]:
        (bench.work / f"{count}.tsv").write_text("\n".join([header, *rows[: count // 2], *rows[-count // 2 :]]))
    bench.run("kmerize", "6000.tsv", "-k", 6, "--taxonomy", "-o", "corpus.txt")
    for family in FAMILIES:
        bench.run(
            "lm-pretrain", "corpus.txt", "--architecture", family, "--size", "paper", "--epochs", 0, "-o", "p.onnx"
        )
        bench.run("lm-export", "p.onnx", "-o", family)
        config = hf.AutoConfig.from_pretrained(bench.work / family, type_vocab_size=0 if family == "distilbert" else 2)
        model = hf.AutoModelForSequenceClassification.from_pretrained(bench.work / family, config=config)
        check(
            bench, family, model, hf.AutoTokenizer.from_pretrained(bench.work / family), *NAMELESS * (family != "bert")
        )
        shutil.rmtree(bench.work / family)
        if family == "bert":
            prediction(bench, model)
    for name in CHECKPOINTS:
        try:
            model, tokenizer = (
                hf.AutoModelForSequenceClassification.from_pretrained(name),
                hf.AutoTokenizer.from_pretrained(name),
            )
        except OSError:
            show(name, "could not be downloaded")
            continue
        check(bench, name, model, tokenizer, "-k", 3, "--template", "none", *NAMELESS)
