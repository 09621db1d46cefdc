"""The tools of 4mCNLP-Deep beside gensim and PyTorch. Ours are whole processes, and the peers only their loops."""

import json
import time
from functools import partial

import torch
from gensim.models import Word2Vec
from measure import Bench, cpu_seconds, show
from paper_network import network


def compare(what: str, ours: float, peer: float) -> None:
    show(f"{what} a CPU-second", f"{ours:,.1f} against {peer:,.1f} ({ours / peer:.1f} times)")


def word2vec(bench: Bench) -> None:
    bench.run("kmerize", bench.data / "genomes/c-elegans-chrIII.fa.gz", "-k", 3, "-o", "corpus.txt")
    ours = bench.run("w2v-train", "corpus.txt", "--epochs", 5, "-t", 1, "-o", "ours.txt")
    model, corpus = Word2Vec(workers=1), str(bench.work / "corpus.txt")
    model.build_vocab(corpus_file=corpus)
    started, words = time.process_time(), model.corpus_total_words
    model.train(corpus_file=corpus, total_words=words, epochs=5)
    compare("word2vec, words", 5 * words / ours.cpu, 5 * words / (time.process_time() - started))
    model.wv.save_word2vec_format(bench.work / "gensim.txt")


def measure(bench: Bench) -> None:
    torch.set_num_threads(1)
    word2vec(bench)
    windows = bench.data / "c-elegans-4mc/windows.tsv.gz"
    for vectors in ["gensim.txt", "ours.txt"]:
        flags = ["--architecture", "4mcnlp", "--embeddings", vectors, "--epochs", 20, "-t", 1, "--summary", "run.json"]
        cost = bench.run("cnn-train", windows, *flags, "-o", "m.onnx")
        summary = json.loads((bench.work / "run.json").read_text())
        show(f"validation AUC after 20 epochs on {vectors}", f"{summary['targets'][0]['held_out']['auc']:.4f}")

    peer, x, y = network(), torch.randn(1024, 100, 39), torch.rand(32, 1).round()
    optimiser = torch.optim.SGD(peer.parameters(), 0.004, 0.95, weight_decay=2e-4)

    def train() -> None:
        for batch in torch.split(x, 32) * 6:
            optimiser.zero_grad()
            torch.autograd.backward(torch.nn.functional.binary_cross_entropy_with_logits(peer(batch), y))
            optimiser.step()

    def predict(size: int) -> None:
        with torch.inference_mode():
            for batch in torch.split(x, size) * 6:
                peer(batch)

    compare("training, windows", 20 * summary["training_windows"] / cost.cpu, 6144 / cpu_seconds(train))
    peer.eval()
    fastest = min(cpu_seconds(partial(predict, size)) for size in [32, 128, 1024])
    genome = [bench.data / "genomes/c-elegans-chrIII.fa.gz", "--region", "chrIII:1-1000000"]
    cost = bench.run("ensemble-predict", *genome, "--model", "m.onnx", "-t", 1, "-o", "out", "--summary", "run.json")
    summary = json.loads((bench.work / "run.json").read_text())
    compare(
        f"prediction on {summary['targets'][0]['members'][0]['engine']}, windows",
        summary["scored"] / cost.cpu,
        6144 / fastest,
    )

    cost = bench.run("mutagenesis", bench.data / "idna-ms/test.tsv.gz", "-t", 2, "-o", "out")
    show("mutagenesis of the iDNA-MS test file", f"{cost.wall:.1f} s on two threads, {cost.cpu:.1f} CPU-seconds")
