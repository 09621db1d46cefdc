"""Each family against Hugging Face's own implementation, with the same weights."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
import transformers as hf
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

FAMILIES = ["bert", "distilbert", "albert", "xlnet", "electra"]


@pytest.fixture(params=FAMILIES)
def family(request, run, root, tmp_path):
    """Leaves a table, its corpus and a pretrained model in the folder."""
    (tmp_path / "in.tsv").write_text("".join((root / "test-data/windows.tsv").read_text().splitlines(True)[:61]))
    run("kmerize", "in.tsv", "-k", 3, "--taxonomy", "-o", "corpus.txt")
    flags = ["--architecture", request.param, "--dropout", 0, "--batch-size", 8]
    run("lm-pretrain", "corpus.txt", *flags, "-o", "pretrained.onnx")
    run("lm-export", "pretrained.onnx", "-o", "pretrained")
    return request.param


def load(kind, folder):
    model, loaded = kind.from_pretrained(folder, output_loading_info=True, attn_implementation="eager")
    assert not loaded["missing_keys"] and not loaded["mismatched_keys"]
    return model.eval()


def tokens(tmp_path, folder):
    sentences = (tmp_path / "corpus.txt").read_text().splitlines()[:6]
    return hf.AutoTokenizer.from_pretrained(tmp_path / folder)(sentences, return_tensors="pt")["input_ids"]


def assert_gradients(ours, parameters):
    theirs = {name: weight.grad for name, weight in parameters if weight.grad is not None}
    assert {name for name, gradient in theirs.items() if gradient.abs().max() > 0} <= set(ours) <= set(theirs)
    for name, gradient in ours.items():
        np.testing.assert_allclose(gradient, theirs[name].flatten(), atol=1e-4, rtol=1e-4, err_msg=name)


def permutation_logits(model, ids, chosen):
    """A token is hidden from all but those that are predicted after it."""
    (batch, length), order = ids.shape, (chosen % ids.shape[1]).view(len(ids), -1)
    hidden = torch.zeros(batch, length, length)
    for sentence, targets in enumerate(order):
        for turn, target in enumerate(targets):
            hidden[sentence, :, target] = 1
            hidden[sentence, targets[turn + 1 :], target] = 0
    mapping = torch.nn.functional.one_hot(order, length).float()
    return model(ids, perm_mask=hidden, target_mapping=mapping).logits.flatten(0, 1)


def generator(discriminator, path):
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
    model = hf.ElectraForMaskedLM(hf.ElectraConfig(**discriminator.config.to_dict() | sizes)).eval()
    stored = {weight.name: onnx.numpy_helper.to_array(weight) for weight in onnx.load(path).graph.initializer}
    own = {name[10:]: torch.tensor(array) for name, array in stored.items() if name.startswith("generator.")}
    assert not model.load_state_dict(own, strict=False).unexpected_keys
    model.electra.embeddings = discriminator.electra.embeddings
    model.generator_lm_head.weight = discriminator.electra.embeddings.word_embeddings.weight
    return model


def test_the_pretraining_loss_and_its_gradients(family, run, tmp_path):
    onnx.checker.check_model(tmp_path / "pretrained.onnx", full_check=True)
    ids = tokens(tmp_path, "pretrained")
    lines = "\n".join(" ".join(map(str, sentence)) for sentence in ids.tolist())
    ours = json.loads(run("examples/probe", "pretrained.onnx", stdin=lines))
    shown, filled = (torch.tensor(ours["task"][name]).view_as(ids) for name in ["shown", "filled"])
    chosen = torch.tensor(ours["task"]["chosen"])
    assert len(chosen) / ids.numel() == pytest.approx(0.15, abs=0.02)

    kind = {"xlnet": hf.XLNetLMHeadModel, "electra": hf.ElectraForPreTraining}.get(family, hf.AutoModelForMaskedLM)
    model = load(kind, tmp_path / "pretrained")
    parameters, loss = list(model.named_parameters()), 0
    if family == "xlnet":
        logits = permutation_logits(model, shown, chosen)
    else:
        assert 0.65 < (shown.flatten()[chosen] == 4).float().mean() < 0.95
        masked = generator(model, tmp_path / "pretrained.onnx") if family == "electra" else model
        logits = masked(shown).logits.flatten(0, 1)[chosen]
    if family == "electra":
        loss = 50 * binary_cross_entropy_with_logits(model(filled).logits, (filled != ids).float())
        parameters += [(f"generator.{n}", weight) for n, weight in masked.named_parameters() if ".embeddings." not in n]
    loss += cross_entropy(logits, ids.flatten()[chosen])
    loss.backward()
    assert ours["loss"] == pytest.approx(loss.item(), abs=1e-4)
    assert_gradients(ours["gradients"], parameters)


def test_a_classifier_and_its_attention(family, run, table, tmp_path):
    run("lm-finetune", "in.tsv", "--from", "pretrained.onnx", "--epochs", 1, "-o", "tuned.onnx")
    run("lm-export", "tuned.onnx", "-o", "tuned")
    model, ids = load(hf.AutoModelForSequenceClassification, tmp_path / "tuned"), tokens(tmp_path, "tuned")
    output = model(ids, output_attentions=True, output_hidden_states=True)
    logits = output.logits[:, 1] - output.logits[:, 0]
    logits.sum().backward()

    windows = "\n".join(line.split("\t")[1] for line in (tmp_path / "in.tsv").read_text().splitlines()[1:7])
    ours = json.loads(run("examples/probe", "tuned.onnx", stdin=windows))
    assert ours["tokens"] == ids.flatten().tolist()
    np.testing.assert_allclose(ours["values"], logits.detach(), atol=1e-4)
    assert_gradients(ours["gradients"], model.named_parameters())
    onnx.checker.check_model(tmp_path / "tuned.onnx", full_check=True)
    inputs = {"tokens": ids.numpy(), "target": np.zeros(6, np.int64)}
    exported = onnxruntime.InferenceSession(tmp_path / "tuned.onnx").run(["logit"], inputs)[0]
    np.testing.assert_allclose(exported, logits.detach(), atol=1e-4)

    (tmp_path / "six.txt").write_text(windows)
    row, first = (-1, 0) if family == "xlnet" else (0, 1)
    rows = table("saliency", "six.txt", "--model", "tuned.onnx", "--method", "attention", "--each")
    expected = output.attentions[-1].sum(1)[:, row, first : first + 39].detach().flatten()
    np.testing.assert_allclose([float(row["saliency"]) for row in rows], expected, atol=1e-4)
    run("ensemble-predict", "six.txt", "--model", "tuned.onnx", "--vectors", "vectors.tsv")
    vectors = [line.split("\t")[2].split(",") for line in (tmp_path / "vectors.tsv").read_text().splitlines()[1:]]
    np.testing.assert_allclose(np.array(vectors, float), output.hidden_states[-1][:, row].detach(), atol=1e-4)


def test_a_folder_from_transformers_is_read(family, run, tmp_path):
    config = hf.AutoConfig.from_pretrained(tmp_path / "pretrained", initializer_range=0.2, type_vocab_size=2)
    if family == "distilbert":
        del config.type_vocab_size
    torch.manual_seed(1)
    model = hf.AutoModelForSequenceClassification.from_config(config).eval()
    model.save_pretrained(tmp_path / "theirs")
    hf.AutoTokenizer.from_pretrained(tmp_path / "pretrained").save_pretrained(tmp_path / "theirs")
    if family == "electra":
        (tmp_path / "theirs/model.safetensors").unlink()
        torch.save(model.state_dict(), tmp_path / "theirs/pytorch_model.bin")
    run("lm-finetune", "in.tsv", "--from", "theirs", "--epochs", 0, "-o", "theirs.onnx")

    ids = tokens(tmp_path, "theirs")
    segments = {"token_type_ids": 2 * (ids == ids[0, -1]).long()} if family == "xlnet" else {}
    logits = model(ids, **segments).logits.detach()
    inputs = {"tokens": ids.numpy(), "target": np.zeros(6, np.int64)}
    ours = onnxruntime.InferenceSession(tmp_path / "theirs.onnx").run(["logit"], inputs)[0]
    np.testing.assert_allclose(ours, logits[:, 1] - logits[:, 0], atol=1e-4)
