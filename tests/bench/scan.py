"""The genome scan beside ONNX Runtime's bare inference of the folded network."""

import json
from functools import partial
from itertools import pairwise

import numpy as np
import onnxruntime
from inputs import write_genome
from measure import Bench, cpu_seconds, show
from onnx import TensorProto, helper, numpy_helper

YEAST = ["--species", "Saccharomyces cerevisiae", "--modification", "6mA"]
RANDOM = np.random.default_rng(1)


def folded_network(tables: int, widths: list[int]) -> onnxruntime.InferenceSession:
    """Dense layers, after a sum over `tables` looked-up rows if there are any. Speed does not depend on the weights."""
    nodes, arrays, value = [], {}, "x"
    if tables:
        arrays = {"table": RANDOM.standard_normal((tables * 1024, widths[0]), np.float32), "axis": np.array([1])}
        nodes.append(helper.make_node("Gather", ["table", "x"], ["rows"]))
        nodes.append(helper.make_node("ReduceSum", ["rows", "axis"], ["sum"], keepdims=0))
        nodes.append(helper.make_node("Relu", ["sum"], [value := "hidden"]))
    for layer, shape in enumerate(pairwise(widths)):
        arrays[f"w{layer}"] = RANDOM.standard_normal(shape, np.float32)
        arrays[f"b{layer}"] = RANDOM.standard_normal(shape[1], np.float32)
        nodes.append(helper.make_node("Gemm", [value, f"w{layer}", f"b{layer}"], [value := f"z{layer}"]))
        if shape[1] > 1:
            nodes.append(helper.make_node("Relu", [value], [value := f"a{layer}"]))
    kind = TensorProto.INT64 if tables else TensorProto.FLOAT
    inputs = [helper.make_tensor_value_info("x", kind, ["batch", tables or widths[0]])]
    outputs = [helper.make_tensor_value_info(value, TensorProto.FLOAT, ["batch", 1])]
    weights = [numpy_helper.from_array(array, name) for name, array in arrays.items()]
    graph = helper.make_graph(nodes, "folded", inputs, outputs, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def peer_rate(tables: int, widths: list[int]) -> float:
    """Sites a CPU-second at the best batch size, with the input ready in memory."""
    session = folded_network(tables, widths)

    def infer(batches: list[dict[str, object]]) -> None:
        for batch in batches:
            session.run(None, batch)

    rates = []
    for size in [64, 256, 1024, 4096]:
        count = 400_000 // size
        if tables:
            inputs = list(RANDOM.integers(0, 1024, (count, size, tables)) + 1024 * np.arange(tables))
        else:
            inputs = [RANDOM.random((size, widths[0]), np.float32)] * count
        rates.append(count * size / cpu_seconds(partial(infer, [{"x": x} for x in inputs])))
    return max(rates)


def measure(bench: Bench) -> None:
    def scan(times: int, genome: object, *flags: object) -> tuple[float, float, float]:
        cost = bench.best(times, "ensemble-predict", genome, *YEAST, *flags, "-o", "out.bed", "--summary", "run.json")
        return json.loads((bench.work / "run.json").read_text())["scored"] / cost.cpu, cost.wall, cost.megabytes

    forms = {
        "a sum of 19 table rows": (19, [64, 32, 1]),
        "a 1216 x 64 product": (0, [1216, 64, 32, 1]),
        "a 560 x 64 product, as for a scanner of half the width": (0, [560, 64, 32, 1]),
    }
    peers = {name: peer_rate(*form) for name, form in forms.items()}
    for name, peer in peers.items():
        show(f"ONNX Runtime, {name}: sites a CPU-second", f"{peer:,.0f}")

    yeast = bench.data / "genomes/s-cerevisiae.fa.gz"
    (rate, one, _), (_, two, _) = scan(9, yeast, "-t", 1), scan(9, yeast, "-t", 2)
    summary = json.loads((bench.work / "run.json").read_text())
    show("engine", summary["targets"][0]["members"][0]["engine"])
    show("yeast: sites a CPU-second", f"{rate:,.0f} ({rate / max(peers.values()):.1f} times the fastest peer)")
    show("yeast: seconds on one and two threads", f"{one:.3f}, {two:.3f} ({one / two:.2f} times)")
    show("yeast: adenines reported", f"{summary['reported'] / summary['scored']:.2%} of {summary['scored']:,}")

    rate = scan(9, yeast, "-t", 1, "--instructions", "avx2")[0]
    show("yeast, held to AVX2", f"{rate:,.0f} ({rate / max(peers.values()):.1f} times the same peer)")

    (bench.work / "one.fa").write_text(f">one\n{'ACGT' * 10}A\n")
    show("41 bases: milliseconds", f"{1000 * scan(9, 'one.fa')[1]:.0f}")

    write_genome(bench.work / "large.fa", [250_000_000] + [125_000_000] * 6)
    rate, wall, megabytes = scan(1, "large.fa", "-t", 2)
    show("1 Gb on two threads", f"{rate:,.0f} sites a CPU-second, {wall:.0f} s, {megabytes:.0f} MB")
