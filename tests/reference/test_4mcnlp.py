import json
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from gensim.models import KeyedVectors, Word2Vec

sys.path.append(str(Path(__file__).parents[1] / "bench"))
from torch_networks import fourmcnlp as network


@pytest.mark.parametrize("skip_gram", [False, True])
def test_gensim_loads_the_vectors_and_finds_the_same_structure(run, root, tmp_path, skip_gram):
    run("kmerize", root / "test-data/genome.fa", "-k", 3, "-o", "corpus.txt")
    run("w2v-train", "corpus.txt", *["--skip-gram"] * skip_gram, "-o", "vectors.txt")
    ours = KeyedVectors.load_word2vec_format(tmp_path / "vectors.txt")
    theirs = Word2Vec(corpus_file=str(tmp_path / "corpus.txt"), sg=skip_gram, epochs=20, workers=1).wv
    assert sorted(ours.index_to_key) == sorted(theirs.index_to_key) and ours.vector_size == 100
    similarities = [np.corrcoef(vectors[ours.index_to_key])[np.triu_indices(64, 1)] for vectors in [ours, theirs]]
    assert np.corrcoef(*similarities)[0, 1] > 0.8
    assert np.linalg.norm(ours.vectors) == pytest.approx(np.linalg.norm(theirs.vectors), rel=0.1)


def test_values_gradients_and_saliency_agree_with_pytorch(run, table, root, tmp_path):
    run("kmerize", root / "test-data/genome.fa", "-k", 3, "-o", "corpus.txt")
    vectors = Word2Vec(corpus_file=str(tmp_path / "corpus.txt"), epochs=20, workers=1).wv
    vectors.save_word2vec_format(tmp_path / "vectors.txt")
    flags = ["--architecture", "4mcnlp", "--embeddings", "vectors.txt", "--dropout", 0, "--epochs", 2]
    run("cnn-train", root / "test-data/windows.tsv", *flags, "-o", "m.onnx")
    model = onnx.load(tmp_path / "m.onnx")
    weights = {w.name: torch.tensor(onnx.numpy_helper.to_array(w), requires_grad=True) for w in model.graph.initializer}

    # Methyra keeps channels last.
    reordered = {
        "0.weight": weights["convolution.0.weight"].view(5, 32, 100).permute(1, 2, 0),
        "5.weight": weights["convolution.1.weight"].view(32, 5, 32).permute(0, 2, 1),
        "10.weight": weights["convolution.2.weight"].view(16, 4, 32).permute(0, 2, 1),
        "16.weight": weights["dense.weight"].view(32, 4, 16).permute(0, 2, 1).flatten(1),
    }
    layers = {0: "convolution.0", 2: "norm.0", 5: "convolution.1", 7: "norm.1", 10: "convolution.2", 12: "norm.2"}
    layers |= {16: "dense", 18: "logit"}
    state = {f"{at}.{part}": weights[f"{name}.{part}"] for at, name in layers.items() for part in ["weight", "bias"]}
    windows = [line.split("\t")[1] for line in (root / "test-data/windows.tsv").read_text().splitlines()[1:9]]
    x = torch.tensor(np.array([vectors[[w[at : at + 3] for at in range(39)]].T for w in windows]), requires_grad=True)
    logits = torch.func.functional_call(network().eval(), state | reordered, x).flatten()
    logits.sum().backward()

    ours = json.loads(run("examples/probe", "m.onnx", stdin="\n".join(windows)))
    np.testing.assert_allclose(ours["values"], logits.detach(), atol=1e-4)
    assert set(ours["gradients"]) == set(weights) - {"vectors"}
    for name, gradient in ours["gradients"].items():
        np.testing.assert_allclose(gradient, weights[name].grad.flatten(), atol=1e-4, rtol=1e-4, err_msg=name)

    (tmp_path / "in.txt").write_text("\n".join(windows))
    slope = json.loads(model.metadata_props[0].value)["targets"][0]["calibration"]["slope"]
    saliency = [float(row["saliency"]) for row in table("saliency", "in.txt", "--model", "m.onnx", "--each")]
    np.testing.assert_allclose(saliency, slope * (x * x.grad).sum(1).flatten().detach(), atol=1e-4)
