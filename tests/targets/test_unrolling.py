"""An unrolled graph in onnxruntime, against the stock layer and the exact run."""

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

import tm2rnn
from tests.support.samples import sample


def unrolled(spec, path, given, **options):
    tm2rnn.export(spec, path, **options)
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    assert {node.op_type for node in model.graph.node} <= {"Gemm", "Add", "Relu"}
    (output,) = onnxruntime.InferenceSession(path).run(None, {"X": np.reshape(given, (1, -1))})
    return output[0]


@pytest.mark.parametrize("name", ["dyck2", "pick_one", "fig1-halving"])
@pytest.mark.parametrize("steps", [1, 5])
def test_a_reader_s_graph_gives_its_last_probes_logits_and_state(name, steps, tmp_path):
    module = tm2rnn.to_torch(sample(name), dtype="float64")
    tokens = torch.tensor([len(module.tokens) - 1, *[0] * (steps - 1)])
    rows = np.eye(len(module.tokens))[tokens.tolist()]

    found = unrolled(sample(name), tmp_path / "m.onnx", rows, unroll=steps, dtype="float64")

    hidden, logits, probes = module(tokens)
    expected = [
        *(x[-1].item() for x in probes.values()),
        *logits[-1].tolist(),
        *hidden[-1].tolist(),
    ]
    assert found.tolist() == pytest.approx(expected)


@pytest.mark.parametrize("word", ["abba", "abab"])
@pytest.mark.parametrize("steps", [3, 14, 15, 30])
def test_a_machine_s_graph_says_whether_it_has_halted_and_accepted(word, steps, tmp_path):
    network = tm2rnn.compile(sample("palindrome"), cells=8)

    found = unrolled(network, tmp_path / "m.onnx", tm2rnn.encode(network, word), unroll=steps)

    probes, ran = (
        dict(zip(network.readouts.probes, found, strict=False)),
        tm2rnn.run(network, word, max_steps=steps),
    )
    assert (probes["halt"], probes["accept"]) == (ran.outcome == "halted", bool(ran.accepted))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o m.onnx --unroll 1000000", "takes at least 32.7 TiB"),
        ("-o m.onnx --unroll 0", "steps to unroll"),
        ("-o m.npz --unroll 2", "ends in .onnx"),
        ("-o m.onnx --unroll 2 --cell gru", "the cell relu"),
    ],
)
def test_what_cannot_be_unrolled_is_refused(options, message, cli):
    finished = cli("export", "sample:anbn", *options.split())

    assert (finished.status, message in finished.err) == (2, True)


def test_an_unrolled_graph_is_not_read_as_a_network(cli):
    cli("export", "sample:anbn", "-o", "m.onnx", "--unroll", 2)

    assert "without --unroll" in cli("run", "m.onnx").err
