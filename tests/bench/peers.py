"""What the usual Python tools get done in a CPU-second. Only their loops count, with the input ready in memory."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
import torch_networks
import transformers as hf
from gensim.models import Word2Vec
from measure import cpu_seconds
from sklearn import metrics

hf.logging.set_verbosity_error()
hf.logging.disable_progress_bar()

# A network, and a batch of its inputs of any size.
Peer = tuple[Any, Callable[[int], list[Any]]]


def convolutional(name: str) -> Peer:
    if name == "4mcnlp":
        return torch_networks.fourmcnlp(), lambda size: [torch.randn(size, 100, 39)]
    network, k = (torch_networks.Scanner(), 4) if name == "scanner" else (torch_networks.Residual(), 3)
    return network, lambda size: [torch.randint(4**k, (size, 42 - k)), torch.randint(50, (size, 6))]


def transformer(folder: Path) -> Peer:
    """Its sentences are as long as the compact template's, and are not padded."""
    return hf.AutoModelForSequenceClassification.from_pretrained(folder), lambda size: [
        torch.randint(5, 69, (size, 50))
    ]


def rate(size: int, step: Callable[[], object]) -> float:
    repeats = int(0.5 / cpu_seconds(step, 2)) + 1
    return size * repeats / cpu_seconds(lambda: [step() for _ in range(repeats)])


def descend(network: Any, size: int, loss: Callable[[], Any]) -> float:
    optimiser = torch.optim.AdamW(network.train().parameters(), 1e-4, fused=True)

    def step() -> None:
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()

    return rate(size, step)


def logits(network: Any, inputs: list[Any]) -> Any:
    output = network(*inputs)
    return getattr(output, "logits", output)[:, -1]


def training(peer: Peer, size: int) -> float:
    network, inputs, labels = peer[0], peer[1](size), torch.rand(size).round()
    return descend(
        network, size, lambda: torch.nn.functional.binary_cross_entropy_with_logits(logits(network, inputs), labels)
    )


def pretraining(folder: Path) -> float:
    network, tokens = hf.AutoModelForMaskedLM.from_pretrained(folder), torch.randint(5, 69, (64, 50))
    labels = torch.where(torch.rand(64, 50) < 0.15, tokens, -100)
    return descend(network, 64, lambda: network(tokens, labels=labels).loss)


def prediction(peer: Peer) -> float:
    """At the best batch size."""
    with torch.inference_mode():
        return max(rate(size, partial(logits, peer[0].eval(), peer[1](size))) for size in [32, 128, 1024])


def word2vec(corpus: Path) -> float:
    """Words."""
    model = Word2Vec(workers=1)
    model.build_vocab(corpus_file=str(corpus))
    started, words = time.process_time(), int(model.corpus_total_words)
    model.train(corpus_file=str(corpus), total_words=words, epochs=2)
    return 2 * words / (time.process_time() - started)


def figures(labels: Any, scores: Any) -> None:
    metrics.confusion_matrix(labels, scores >= 0.5)
    metrics.roc_auc_score(labels, scores)
    metrics.average_precision_score(labels, scores)


def scoring(predictions: Path) -> float:
    """Rows, read by pandas."""
    started = time.process_time()
    table = pd.read_table(predictions, usecols=["modification", "species", "label", "probability"])
    for _, own in table.groupby(["modification", "species"]):
        figures(own["label"].to_numpy(), own["probability"].to_numpy())
    return len(table) / (time.process_time() - started)


def bootstrap(rows: int) -> float:
    """Rows, each drawn a thousand times."""
    random = np.random.default_rng(1)
    labels, scores = random.integers(0, 2, rows), random.random(rows)

    def draw() -> None:
        drawn = random.integers(0, rows, rows)
        figures(labels[drawn], scores[drawn])

    return rate(rows, draw) / 1000
