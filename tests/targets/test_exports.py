"""Exports load in stock tools, and mean there what the network means."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import safetensors
import torch
from safetensors.torch import load_file

import tm2rnn
from tests.support import FIXTURES
from tests.support.plain_network import hidden_states, symbols
from tm2rnn.ir.network.writing import format_network
from tm2rnn.targets import memory

DTYPES = ["float32", "float64"]
ENDINGS = [".safetensors", ".onnx", ".npz"]
AWKWARD_NAMES = ["emit.x", "emit", "emit.weight", "training", "0", "1", "hidden", "é/ ü"]


def sample(name, **options):
    return tm2rnn.compile(tm2rnn.load(f"sample:{name}"), **options)


def circuit(*lines):
    return tm2rnn.parse("\n".join(["network n", "reads a", *lines]))


def exact_states(network, tokens):
    return list(hidden_states(json.loads(format_network(network)), tokens))[1:]


def read_metadata(path):
    if path.suffix == ".safetensors":
        with safetensors.safe_open(path, "np") as file:
            texts = file.metadata()
            texts["format"] = texts.pop("tm2rnn_format")
    elif path.suffix == ".onnx":
        texts = {each.key: each.value for each in onnx.load(path).metadata_props}
    else:
        texts = {key: array.item() for key, array in np.load(path).items() if not array.shape}
    return {key: json.loads(text) for key, text in texts.items()}


def run_onnx(path, tokens):
    session = onnxruntime.InferenceSession(path)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, {"tokens": np.array(tokens)}), strict=True))


def run_npz(path, tokens):
    arrays = np.load(path, allow_pickle=False)
    hidden = arrays["h0"][0, 0]
    for token in tokens:
        drive = arrays["rnn.weight_hh_l0"] @ hidden + arrays["rnn.weight_ih_l0"][:, token]
        hidden = np.maximum(drive + arrays["rnn.bias_ih_l0"], 0)
        yield hidden.tolist()


def python(code, cwd):
    finished = subprocess.run([sys.executable, "-c", code], cwd=cwd, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


STOCK_TORCH = """
import json, sys
sys.modules["tm2rnn"] = None
import torch
from safetensors.torch import load_file

for dtype in ("float32", "float64"):
    tensors = load_file(dtype + ".safetensors")
    neurons, tokens = tensors["rnn.weight_ih_l0"].shape
    model = torch.nn.Module()
    model.rnn = torch.nn.RNN(tokens, neurons, nonlinearity="relu")
    model.readout = torch.nn.Linear(neurons, tokens)
    probes = {name: torch.nn.Linear(neurons, 1) for name in ("halt", "output")}
    model.probes = torch.nn.ModuleDict(probes)
    h0 = tensors.pop("h0")
    model.to(h0.dtype).load_state_dict(tensors)
    hidden, _ = model.rnn(torch.eye(tokens, dtype=h0.dtype)[[1] + [0] * 29, None], h0)
    print(json.dumps([hidden[:, 0].tolist(), model.probes["halt"](hidden).argmax().item()]))
"""


def test_safetensors_run_in_stock_torch_at_the_stated_depth_without_tm2rnn(tmp_path):
    expected = []
    for dtype in DTYPES:
        path = tmp_path / f"{dtype}.safetensors"
        depth = tm2rnn.export(sample("reverse"), path, dtype=dtype, unbounded=True).exact_depth
        network = sample("reverse", input=("101" * depth)[:depth])
        assert tm2rnn.export(network, path, dtype=dtype, unbounded=True).notes == []
        expected.append([exact_states(network, [1] + [0] * 29), depth])

    assert [json.loads(line) for line in python(STOCK_TORCH, tmp_path).splitlines()] == expected


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("dtype", DTYPES)
def test_onnx_and_npz_are_exact_at_the_stated_depth(tmp_path, dtype, optimize):
    network = sample("dyck2", optimize=optimize)
    depth = tm2rnn.export(network, tmp_path / "n.onnx", dtype=dtype, unbounded=True).exact_depth
    tm2rnn.export(network, tmp_path / "n.npz", dtype=dtype, unbounded=True)
    opening = [2 * (at % 3 > 0) for at in range(depth)]
    tokens = [4, *opening, *(token + 1 for token in reversed(opening))]

    found = run_onnx(tmp_path / "n.onnx", [[token] for token in tokens])

    assert found["hidden"].dtype == dtype
    assert found["hidden"][:, 0].tolist() == exact_states(network, tokens)
    assert list(run_npz(tmp_path / "n.npz", tokens)) == exact_states(network, tokens)
    assert found["probes.accept"][:, 0].tolist() == [1, *[0] * (2 * depth - 1), 1]


@pytest.mark.parametrize("dtype", DTYPES)
def test_onnx_takes_any_length_and_batch(tmp_path, dtype):
    path, module = (
        tmp_path / "n.onnx",
        tm2rnn.to_torch(sample("anbncn"), dtype=dtype, unbounded=True),
    )
    tm2rnn.export(sample("anbncn"), path, dtype=dtype, unbounded=True)
    onnx.checker.check_model(path, full_check=True)

    for length, batch in [(1, 1), (2, 50), (40, 3)]:
        tokens = np.random.default_rng(0).integers(3, size=(length, batch))
        tokens[0] = 3
        found, expected = run_onnx(path, tokens), module(torch.from_numpy(tokens))

        assert found["hidden"].tolist() == expected.hidden.tolist()
        assert found["probes.accept"].tolist() == expected.probes["accept"].tolist()
        np.testing.assert_allclose(found["logits"], expected.logits.detach(), atol=1e-5)


def log_weight(logits, tokens):
    """Of the string between the first token and the last, both `$`."""
    return logits.log_softmax(-1)[range(len(tokens) - 1), tokens[1:]].sum()


def test_the_read_out_gives_a_strings_weight():
    module = tm2rnn.to_torch(sample("dyck2"), dtype=torch.float64)
    tokens = torch.tensor([module.tokens.index(token) for token in "$([])[]$"])

    found = log_weight(module(tokens).logits, tokens).item()

    assert found == pytest.approx(tm2rnn.score(sample("dyck2"), ["([])[]"]).scores[0].log_weight)


@pytest.mark.parametrize("ending", ENDINGS)
def test_each_file_says_all_that_is_needed_to_decode_it(tmp_path, ending, proved_exports):
    network, path = sample("reverse", input="110"), tmp_path / f"n{ending}"
    tm2rnn.export(network, path, unbounded=True)

    assert read_metadata(path) == {
        "format": "tm2rnn-export",
        "version": 2,
        "cell": "relu",
        "tolerance": None,
        "proof": "proved",
        "meanings": list(network.meanings),
        "notation": {"space": None, "head_mark": None, "head_fixed": False},
        "ruled_out": None,
        "exact_logits": [{"weights": [], "bias": "0"}] * 2,
        "name": "reverse",
        "alphabet": ["a"],
        "tokens": ["a", "$"],
        "neurons": list(network.neuron_names),
        "probes": ["halt", "output"],
        "weighted": False,
        "exact_depth": 10,
        "measure": "cells",
        "exact_count": None,
        "notes": [],
        "layout": json.loads(format_network(network))["layout"],
    }


def test_a_float_state_decodes_with_the_files_own_layout(tmp_path):
    tm2rnn.export(sample("reverse"), tmp_path / "n.npz", input="110", unbounded=True)
    *_, last = run_npz(tmp_path / "n.npz", [1, 0, 0, 0])

    _, destination = read_metadata(tmp_path / "n.npz")["layout"]["stores"]

    assert symbols(destination, "value", last) == ["0", "1", "1"]


def test_the_bytes_are_the_same_in_another_process_that_has_no_torch(tmp_path, proved_exports):
    python(
        "import sys; sys.modules['torch'] = sys.modules['safetensors'] = None; import tm2rnn\n"
        f"for end in {ENDINGS}: tm2rnn.export(tm2rnn.load('sample:dyck2'), 'there' + end)",
        tmp_path,
    )
    for ending in ENDINGS:
        here = tmp_path / f"here{ending.upper()}"
        tm2rnn.export(sample("dyck2"), here)

        assert here.read_bytes() == (tmp_path / f"there{ending}").read_bytes()


def test_a_probe_may_have_any_name(tmp_path):
    probes = [f'probe "{name}" = {at} x' for at, name in enumerate(AWKWARD_NAMES)]
    spec = circuit("relu x = x + 1", *probes)
    for ending in ENDINGS:
        tm2rnn.export(spec, tmp_path / f"n{ending}")
    module, saved = tm2rnn.to_torch(spec), load_file(tmp_path / "n.safetensors")
    from_torch, from_onnx = module(torch.tensor([1])).probes, run_onnx(tmp_path / "n.onnx", [[1]])

    torch.testing.assert_close(dict(module.state_dict()), saved, rtol=0, atol=0)
    for at, name in enumerate(AWKWARD_NAMES):
        assert from_torch[name].item() == from_onnx[f"probes.{name}"].item() == at
        assert np.load(tmp_path / "n.npz")[f"probes.{name}.weight"].item() == at
    module.load_state_dict({name: 2 * tensor for name, tensor in saved.items()})
    assert module(torch.tensor([1])).probes["training"].item() == 2 * 2 * 3


def test_a_network_without_neurons_still_loads(tmp_path):
    spec = circuit("relu x = 0", "logit a = 3", "logit end = 0")
    assert tm2rnn.compile(spec).neurons == 0
    tm2rnn.export(spec, tmp_path / "n.onnx")

    assert tm2rnn.to_torch(spec)(torch.tensor([1])).logits.tolist() == [[3, 0]]
    assert run_onnx(tmp_path / "n.onnx", [[1]])["logits"].tolist() == [[[3, 0]]]


def test_to_torch_leaves_the_random_state_alone():
    before = torch.get_rng_state()

    module = tm2rnn.to_torch(sample("anbn"))

    assert torch.equal(torch.get_rng_state(), before)
    assert type(module.rnn) is torch.nn.RNN


def test_a_module_goes_on_from_a_state_that_it_is_given():
    module, tokens = tm2rnn.to_torch(sample("anbn")), torch.tensor([[2], [0], [0], [1], [1]])
    whole = module(tokens).hidden

    assert torch.equal(module(tokens[3:], whole[2:3]).hidden, whole[3:])


def test_training_raises_a_strings_weight():
    module, tokens = tm2rnn.to_torch(sample("dyck2"), unbounded=True), torch.tensor([4, 0, 1, 4])
    optimizer = torch.optim.SGD(module.parameters(), lr=1e-4)
    recurrent = module.rnn.weight_hh_l0.detach().clone()

    before = log_weight(module(tokens).logits, tokens)
    (-before).backward()
    optimizer.step()

    assert log_weight(module(tokens).logits, tokens) > before
    assert not torch.equal(module.rnn.weight_hh_l0, recurrent)


class TestTheorem35:
    """Chen et al. train on the one string `a`. Token 0 is `a`, and token 1 is `$`."""

    TRAINING = torch.tensor([1, 0, 1])

    @pytest.fixture
    def two_layers(self):
        """c <- c + 1, and then h = relu(L c - 2 L) in the same step. The logits are h and 0."""
        rnn = torch.nn.RNN(2, 1, num_layers=2, nonlinearity="relu", dtype=torch.float64)
        readout = torch.nn.Linear(1, 2, dtype=torch.float64)
        parameters = [*rnn.parameters(), *readout.parameters()]
        with torch.no_grad():
            for parameter in parameters:
                parameter.zero_()
            rnn.weight_hh_l0[0, 0] = rnn.bias_ih_l0[0] = readout.weight[0, 0] = 1
            rnn.weight_ih_l1[0, 0], rnn.bias_ih_l1[0] = math.log(2), -2 * math.log(2)
        one_hot = torch.eye(2, dtype=torch.float64)
        return lambda tokens: readout(rnn(one_hot[tokens])[0]), parameters

    @pytest.fixture
    def one_layer(self):
        module = tm2rnn.to_torch(sample("stationary"), dtype="float64")
        return lambda tokens: module(tokens).logits, list(module.parameters())

    def weight_and_steepest_gradient(self, logits_of, parameters):
        weight = log_weight(logits_of(self.TRAINING), self.TRAINING).exp()
        gradients = torch.autograd.grad(weight, parameters)
        return weight.item(), max(gradient.abs().max().item() for gradient in gradients)

    def test_the_two_layers_are_stationary(self, two_layers):
        assert self.weight_and_steepest_gradient(*two_layers) == (pytest.approx(1 / 4), 0)

    def test_the_one_layer_is_not(self, one_layer):
        weight, steepest = self.weight_and_steepest_gradient(*one_layer)

        assert weight == pytest.approx(1 / 4)
        assert steepest > 0.05

    @pytest.mark.parametrize("form", ["two_layers", "one_layer"])
    def test_both_are_inconsistent(self, form, request):
        logits_of, _ = request.getfixturevalue(form)
        going_on, ending = logits_of(torch.tensor([1] + [0] * 100)).softmax(-1).unbind(-1)

        # The chance of ending halves at each step, so longer strings weigh less than 2^-98 in all.
        assert ending[-1] < 2**-98
        assert (1 - going_on.prod()).item() == pytest.approx(0.895144389551, abs=1e-12)


def test_the_command_reports_the_depth_and_takes_an_input(cli, proved_exports):
    Path("input.txt").write_text("0110\n")
    arguments = ["--input-file", "input.txt", "--head", "1", "--dtype", "float64", "-O0", "--json"]

    done = cli("export", "sample:bb5", "--unbounded", "-o", "n.NPZ", *arguments)

    assert (done.status, done.err) == (0, "")
    assert done.json == {
        "exact_depth": 24,
        "measure": "cells",
        "exact_count": None,
        "notes": [],
        "neurons": 50,
        "tolerance": None,
        "proof": "proved",
    }
    network = sample("bb5", input="0110", head=1, optimize=False)
    assert list(run_npz("n.NPZ", [1] + [0] * 20)) == exact_states(network, [1] + [0] * 20)


def test_a_saved_network_exports_as_its_spec_does(cli):
    cli("compile", "sample:minsky", "-o", "saved.json")
    cli("export", "saved.json", "--unbounded", "-o", "saved.safetensors")
    cli("export", "sample:minsky", "--unbounded", "-o", "fresh.safetensors")

    saved, fresh = (Path(f"{name}.safetensors") for name in ("saved", "fresh"))

    assert read_metadata(saved) == read_metadata(fresh) | {"meanings": None}
    assert tm2rnn.load(saved) == tm2rnn.load(fresh)


@pytest.mark.parametrize(
    ("name", "given", "note"),
    [
        ("reverse", "1" * 11, "'src' starts with 11 cells, and float32 is sure to be exact only"),
        ("reverse", "1" * 2000, "which does not fit float32, so h0 is rounded"),
        ("bb5", "1" * 11, "'t' starts with 11 cells on one side"),
        ("double", 2**24, "starts with a count of 16777216"),
    ],
    ids=["stack", "rounded", "tape", "counter"],
)
def test_an_input_past_the_depth_gets_a_note_in_the_file_too(cli, name, given, note):
    done = cli("export", f"sample:{name}", "--unbounded", "-o", "n.npz", "--input", given, "--json")

    assert done.json["exact_depth"] > 0
    assert note in done.err
    assert read_metadata(Path("n.npz"))["notes"] == done.json["notes"]


def test_a_weight_that_does_not_fit_is_rounded_and_named(tmp_path):
    spec = circuit("relu x = 1", "relu y = 1/3 x + 0.1", "probe y = y")

    result = tm2rnn.export(spec, tmp_path / "n.npz")

    assert result.exact_depth == 0
    assert result.notes[0].startswith("the weight from 'x' to 'y' is 1/3, which does not fit")
    assert np.load(tmp_path / "n.npz")["rnn.weight_hh_l0"][1, 0] == np.float32(1 / 3)


@pytest.mark.parametrize(
    ("line", "output", "complaint"),
    [
        ("relu y = 1e39 x", "old.npz", "too large for float32"),
        ("relu y = x\nlogit a = -1e39", "old.npz", "entry [0] of 'readout.bias'"),
        ('relu y = x\nprobe "\\u0000" = x', "old.npz", "npz cannot hold the name"),
        ("relu y = x", "n.pt", "end it in .safetensors, .onnx or .npz"),
        ("relu y = x", "spec.npz", "spec.npz, which is an input"),
        ("relu y = x", "missing/n.npz", "cannot write missing/n.npz"),
    ],
)
def test_a_refused_export_leaves_every_file_as_it_was(cli, line, output, complaint):
    Path("spec.rnn").write_text(f"network n\nreads a\nrelu x = 1\n{line}\nprobe y = y")
    os.link("spec.rnn", "spec.npz")
    Path("old.npz").write_text("old")
    before = {name: Path(name).read_text() for name in os.listdir()}

    done = cli("export", "spec.rnn", "-o", output, "--force")

    assert done.status == 2
    assert complaint in done.err
    assert {name: Path(name).read_text() for name in os.listdir()} == before


def test_a_dense_export_too_large_is_refused_with_its_size(tmp_path, monkeypatch):
    empty = {key: [] for key in ("h0", "b", "e", "W", "U", "E")}
    header = {"format": "tm2rnn-network", "version": 1, "alphabet": ["a"], "probes": {}}
    names = [f"n{at}" for at in range(30_000)]
    (tmp_path / "wide.json").write_text(json.dumps({**header, **empty, "neurons": names}))
    network = tm2rnn.load(tmp_path / "wide.json")
    monkeypatch.setattr(memory, "memory_bytes", lambda: 2**30)

    with pytest.raises(tm2rnn.InputError, match=r"3\.4 GiB as dense float32: .* ONNX holds"):
        tm2rnn.export(network, tmp_path / "n.onnx")
    with pytest.raises(tm2rnn.InputError, match=r"6\.7 GiB as dense float64: .* 1\.0 GiB of mem"):
        tm2rnn.export(network, tmp_path / "n.npz", dtype="float64")
    with pytest.raises(tm2rnn.InputError, match="30,000 neurons"):
        tm2rnn.to_torch(network)


def test_a_missing_extra_gets_one_line(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.setitem(sys.modules, "torch", None)

    done = cli("export", "sample:anbn", "-o", "n.onnx")

    assert (done.status, done.err) == (2, "error: an ONNX export needs onnx: pip install onnx\n")
    with pytest.raises(tm2rnn.InputError, match="pip install torch"):
        tm2rnn.to_torch(sample("anbn"))


def test_only_floats_can_be_exported():
    with pytest.raises(tm2rnn.InputError, match="no float type 'int8'"):
        tm2rnn.to_torch(sample("anbn"), dtype=torch.int8)


@pytest.mark.parametrize("ending", ["safetensors", "npz", "onnx"])
def test_an_export_of_version_1_is_recognised_and_replaced(ending, tmp_path):
    old = (FIXTURES / f"export-v1.{ending}").read_bytes()
    (path := tmp_path / f"net.{ending}").write_bytes(old)

    tm2rnn.export(tm2rnn.load("sample:anbn"), path)

    assert path.read_bytes() != old
