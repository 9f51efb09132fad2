"""An export is bounded by default: stock floats are exact, or say that they are not."""

import random
import re
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from safetensors import safe_open

import tm2rnn
from tests.support.networks import as_data, as_network, nudged
from tests.support.samples import sample
from tests.support.stock_layers import Stock

TYPES = ["float32", "float64", "float16", "bfloat16"]
SECOND_HALF = {
    "marked-reversal": lambda word: word[::-1],
    "marked-copy": lambda word: word,
    "odds-first": lambda word: word[::2] + word[1::2],
}


@pytest.fixture
def stock(tmp_path):
    def exported(spec, **options):
        tm2rnn.export(sample(spec) if isinstance(spec, str) else spec, path, **options)
        return Stock(path)

    path = tmp_path / "net.safetensors"
    return exported


def bits(length, seed=0):
    return "".join(random.Random(seed).choices("01", k=length))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("task", SECOND_HALF)
def test_flare_is_right_at_500_cells(task, dtype, stock):
    members = [f"${word}#{SECOND_HALF[task](word)}" for word in (bits(500), "1" * 500)]
    misses = [
        f"{each[:at]}{1 - int(each[at])}{each[at + 1 :]}" for each in members for at in (1, 700)
    ]

    probes = stock(f"flare-{task}", cells=500, dtype=dtype).probes(members + misses)

    assert probes["accept"][-1].tolist() == [1, 1, 0, 0, 0, 0]
    assert not probes["accept"][:-1].any()
    assert not probes["overflow"].any()


@pytest.mark.parametrize(("task", "most"), [*zip(SECOND_HALF, (130, 215, 430), strict=True)])
def test_neurons_are_few_and_grow_in_proportion(task, most):
    few, many = (tm2rnn.compile(sample(f"flare-{task}"), cells=n).neurons for n in (500, 5_000))

    assert few <= most
    assert many <= 10 * few


@pytest.mark.parametrize("dtype", TYPES)
def test_a_count_passes_what_one_float_holds(dtype, stock):
    words = ["$" + "a" * 2_100 + "b" * 2_100, "$" + "a" * 2_101 + "b" * 2_099]

    probes = stock("anbn", cells=2_101, dtype=dtype).probes(words)

    assert (probes["accept"][-1].tolist(), probes["overflow"].any()) == ([1, 0], False)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_overflow_rises_two_tokens_after_the_bound_is_passed_and_stays(dtype, stock):
    words = ["$" + "(" * n + ")" * n + "()" * (40 - n) for n in (20, 21)]

    probes = stock("dyck2", cells=20, dtype=dtype).probes(words)

    assert probes["overflow"].T.tolist() == [[0] * 81, [0] * 23 + [1] * 58]
    assert (probes["accept"][-1, 0], probes["accept"][1:, 1].any()) == (1, False)


def test_a_tape_machine_halts_on_time_after_filling_its_tape(stock):
    word = "ab" * 100 + "ba" * 100
    steps = tm2rnn.run(sample("palindrome"), word).steps

    probes = stock("palindrome", cells=401, input=word).probes(["$" + "a" * (steps + 5)])

    assert (
        probes["halt"].nonzero().tolist() == probes["accept"].nonzero().tolist() == [[steps - 1, 0]]
    )


def test_a_machine_that_erases_its_trail_never_overflows():
    glider = "machine m\ntape t over _ x blank _\nstart a\n"
    glider += "a -> b, write t x, right t\nb -> c, left t\nc -> a, write t _, right t"

    assert tm2rnn.run(tm2rnn.parse(glider), cells=2, max_steps=300).outcome == "out_of_steps"


def test_a_streamed_machine_needs_no_h0_for_its_input(stock):
    word = "ab" * 40 + "ba" * 40
    steps = tm2rnn.run(sample("palindrome"), word).steps

    probes = stock("palindrome", stream=True).probes([f"${word}" + "$" * (steps + 9)])

    assert probes["accept"].nonzero().tolist() == [[len(word) + 2 + steps, 0]]


@pytest.mark.parametrize(
    ("dtype", "coarser"),
    [("float32", "bfloat16"), ("float64", "float32"), ("float16", "bfloat16")],
)
@pytest.mark.parametrize("name", ["anbn", "parity", "reverse"])
def test_a_model_that_is_cast_down_overflows_at_once(name, dtype, coarser, stock):
    network = stock(name, dtype=dtype).cast(getattr(torch, coarser))

    probes = network.probes(["$" + network.tokens[0] * 200])

    assert (probes["overflow"][2:] == 1).all()
    assert not probes.get("accept", probes["overflow"] * 0)[2:].any()


@pytest.mark.parametrize("rounded", ["weights", "state", "both"])
@pytest.mark.parametrize("name", ["anbn", "reverse", "double"])
def test_tf32_raises_overflow(name, rounded, stock):
    def tf32(array):
        return ((array.view(torch.int32) + 0xFFF) & ~0x1FFF).view(torch.float32)

    network = stock(name)
    arrays, states = network.arrays, [network.arrays["h0"][0, 0]]
    weights = arrays["rnn.weight_hh_l0"]
    weights = weights if rounded == "state" else tf32(weights)
    for token in [-1] + [0] * 50:
        state = states[-1] if rounded == "weights" else tf32(states[-1])
        offset = arrays["rnn.weight_ih_l0"][:, token] + arrays["rnn.bias_ih_l0"]
        states.append((weights @ state + offset).relu())

    assert network.read(torch.stack(states[3:]))["overflow"].tolist() == [1] * 49


def test_a_recogniser_may_start_from_zeros(stock):
    assert not stock("dyck2").arrays["h0"].any()


def test_the_default_is_256_cells_or_what_the_input_needs(tmp_path):
    def depth(name, **options):
        return tm2rnn.export(sample(name), tmp_path / "net.npz", **options).exact_depth

    assert (depth("reverse"), depth("reverse", input="1" * 300)) == (256, 300)
    assert (depth("anbn"), depth("anbn", cells=9), depth("parity")) == (2**20, 9, None)
    assert depth("reverse", unbounded=True) == 10


def test_an_input_that_does_not_fit_is_refused_with_the_numbers(cli):
    for command in ("run", "check", "compile", "export -o net.npz"):
        refused = cli(*command.split(), "sample:reverse", "--cells", 4, "--input", "110110")

        assert refused.status == 2
        assert "needs 6 cells, and stack 'src' is bounded at 4" in refused.err


def test_an_export_too_large_for_memory_is_refused_with_the_numbers(cli, monkeypatch):
    monkeypatch.setattr("tm2rnn.targets.memory.memory_bytes", lambda: 2**20)

    refused = cli("export", "sample:reverse", "--cells", 5_000, "-o", "net.npz")

    assert refused.status == 2
    assert all(each in refused.err for each in ("neurons", "1.0 MiB of memory", "fewer --cells"))


@pytest.mark.parametrize("target", ["saved.json", "count.rnn"])
def test_what_cannot_be_bounded_is_refused_unless_unbounded(target, cli):
    cli("compile", "sample:dyck2", "-o", "saved.json")
    Path("count.rnn").write_text("network n\nreads a\nrelu x = x + [a]\nprobe accept = 1 - x")

    refused = cli("export", target, "-o", "net.npz")

    assert (refused.status, "--unbounded" in refused.err) == (2, True)
    assert cli("export", target, "-o", "net.npz", "--unbounded").status == 0


def test_a_network_that_has_just_been_compiled_is_bounded_on_its_own_input():
    module = tm2rnn.to_torch(tm2rnn.compile(sample("reverse"), input=bits(300)))

    assert module.exactness.exact_depth == 300
    assert tm2rnn.decode(module.network, module.h0).stacks["src"] == [*bits(300)]


def test_a_saved_network_keeps_its_bounds(cli):
    cli("compile", "sample:dyck2", "--cells", 40, "--dtype", "float16", "-o", "saved.json")

    assert cli("export", "saved.json", "-o", "net.npz", "--json").json["exact_depth"] == 40
    assert np.load("net.npz")["h0"].dtype == np.float16
    for options in ("--cells 41", "--dtype bfloat16", "--robust", "--unbounded", "--cell gru"):
        assert cli("export", "saved.json", "-o", "net.onnx", *options.split()).status == 2


@pytest.mark.parametrize(("dtype", "is_shown"), [("float16", True), ("bfloat16", False)])
def test_a_count_is_a_probe_only_if_the_type_holds_it(dtype, is_shown, stock):
    spec = tm2rnn.parse("machine m\ncounter c\noutput c\nstart q\nhalt h\nq -> h, c += 1")

    probes = stock(spec, cells=1_000, dtype=dtype, input=300).probes(["$"])

    assert probes["output"].item() == 301 if is_shown else "output" not in probes
    assert tm2rnn.check(spec, network=tm2rnn.compile(spec, cells=1_000, dtype=dtype)).ok


@pytest.mark.parametrize(
    ("rule", "robust"),
    [("q, read a -> q, c{} += 1", True), ("q, read a, c{} = 0 -> q, c0 += 1", False)],
)
def test_a_sum_with_too_many_terms_for_the_type_is_refused(rule, robust):
    before, each, after = re.split(r"(, c\{\} \S+ \d)", rule)
    counters = "".join(f"counter c{n}\n" for n in range(258))
    line = before + "".join(map(each.format, range(258))) + after
    spec = tm2rnn.parse(f"realtime r\nreads a\n{counters}start q\naccept q\n{line}")

    with pytest.raises(tm2rnn.Error, match="finer --dtype"):
        tm2rnn.to_torch(spec, cells=1, robust=robust, dtype="bfloat16")


def test_a_huge_export_is_refused_before_it_is_compiled(cli):
    refused = cli("export", "sample:anbn", "--cells", 10**7, "--robust", "-o", "net.npz")

    assert (refused.status, "about 60,000,000 ReLU neurons" in refused.err) == (2, True)


def test_safetensors_names_its_framework(stock, tmp_path):
    stock("anbn")

    with safe_open(tmp_path / "net.safetensors", "pt") as file:
        assert file.metadata()["format"] == "pt"


@pytest.mark.parametrize("cell", ["relu", "tanh", "lstm", "gru"])
def test_onnx_takes_a_long_input_in_pieces(cell, stock, tmp_path):
    options = {"cells": 9, "cell": cell}
    tm2rnn.export(sample("dyck2"), tmp_path / "net.onnx", **options)
    network, words = stock("dyck2", **options), ["$([([])])()", "$([([])])(]"]
    session = onnxruntime.InferenceSession(tmp_path / "net.onnx")
    tokens = np.array([[network.tokens.index(token) for token in word] for word in words]).T
    states = ["h", "c"] if cell == "lstm" else ["h"]

    carried = session.run([f"{x}n" for x in states], {"tokens": tokens[:5]})
    given = {f"{x}0": state for x, state in zip(states, carried, strict=True)}
    hidden, accept = session.run(["hidden", "probes.accept"], {"tokens": tokens[5:], **given})

    assert accept[-1].round().tolist() == [1, 0]
    np.testing.assert_allclose(hidden, network.hidden(words)[5:], atol=1e-4)


class TestModule:
    def tokens(self, module, word):
        return torch.tensor([module.tokens.index(token) for token in word])

    def test_it_raises_on_overflow(self):
        module = tm2rnn.to_torch(sample("dyck2"), cells=3)

        with pytest.raises(tm2rnn.Overflow, match=r"tokens\[6\].*up to 3 cells") as caught:
            module(self.tokens(module, "$(((())))"))

        assert caught.value.outputs.probes["overflow"].tolist() == [0] * 6 + [1] * 3

    @pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
    def test_it_raises_if_it_is_cast_down(self, dtype):
        module = tm2rnn.to_torch(sample("anbn")).to(dtype)

        with pytest.raises(tm2rnn.Overflow):
            module(self.tokens(module, "$aabb"))

    def test_it_is_right_whatever_is_set_and_leaves_that_alone(self, request):
        switches = torch.backends.cudnn.rnn, torch.backends.mkldnn.matmul
        for switch, setting in zip(switches, ("tf32", "bf16"), strict=True):
            request.addfinalizer(partial(setattr, switch, "fp32_precision", switch.fp32_precision))
            switch.fp32_precision = setting
        module, seen = tm2rnn.to_torch(sample("anbn")), []
        module.rnn.register_forward_hook(lambda *_: seen.extend(x.fp32_precision for x in switches))

        with torch.autocast("cpu", torch.bfloat16):
            accept = module(self.tokens(module, "$" + "a" * 300 + "b" * 300)).probes["accept"]

        assert (accept[-1], seen) == (1, ["ieee", "ieee"])
        assert [switch.fp32_precision for switch in switches] == ["tf32", "bf16"]

    def test_it_takes_an_lstms_pair_and_refuses_a_state_of_another_cell(self):
        module = tm2rnn.to_torch(sample("reverse"), cells=4, cell="lstm")
        tokens = torch.zeros((3, 2), dtype=int)

        assert module(tokens, (module.h0, module.c0)).hidden.equal(module(tokens).hidden)
        with pytest.raises(tm2rnn.InputError, match="h0 has the shape"):
            module(tokens, tm2rnn.encode(module.network, "01"))

    @pytest.mark.parametrize("cell", ["relu", "tanh", "lstm", "gru"])
    def test_encode_starts_it_and_decode_reads_it(self, cell):
        module, word = tm2rnn.to_torch(sample("reverse"), cells=40, cell=cell), bits(40)
        h0 = tm2rnn.encode(module.network, word, cell=cell)

        hidden = module(self.tokens(module, "$" + "a" * 40), h0).hidden

        assert tm2rnn.decode(module.network, h0).stacks == {"src": [*word], "dst": []}
        last = tm2rnn.decode(module.network, hidden[-1])
        assert (last.state, last.stacks["dst"]) == ("done", [*word[::-1]])


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda h0: h0[1:], "numbers"),
        (lambda h0: h0 * 0, "lasts only until"),
        (lambda h0: h0 * np.nan, "NaN"),
        (lambda h0: np.where(h0 > 100, h0 + 0.5, h0), "'src' it has"),
        (lambda h0: "text", "array or a tensor"),
    ],
)
def test_decode_says_what_is_wrong(damage, complaint):
    network = tm2rnn.compile(sample("reverse"), cells=40)

    with pytest.raises(tm2rnn.Error, match=complaint):
        tm2rnn.decode(network, damage(tm2rnn.encode(network, bits(30))))


def test_encode_refuses_to_round():
    with pytest.raises(tm2rnn.InputError, match="float32 would round"):
        tm2rnn.encode(tm2rnn.compile(sample("reverse")), bits(30))


@pytest.mark.parametrize("key", ["W", "U", "b", "h0"])
def test_an_edited_network_is_not_called_exact_up_to_its_bounds(key, tmp_path):
    data = as_data(tm2rnn.compile(sample("reverse"), cells=8, input="1", stream=key == "U"))
    assert tm2rnn.export(as_network(data), tmp_path / "net.npz").exact_depth == 8

    edited = as_network(as_data(as_network(nudged(data, key, 0, 2**23))))
    with pytest.raises(tm2rnn.InputError, match="has been edited"):
        tm2rnn.export(edited, tmp_path / "net.npz")


def test_an_export_keeps_its_bounds_through_other_inputs_and_formats(tmp_path):
    tm2rnn.export(sample("reverse"), tmp_path / "0.npz", cells=8)
    tm2rnn.export(tm2rnn.load(tmp_path / "0.npz"), tmp_path / "1.onnx", input="101")
    result = tm2rnn.export(tm2rnn.load(tmp_path / "1.onnx"), tmp_path / "2.npz", input="0")

    assert (result.exact_depth, result.measure) == (8, "cells")


def test_an_example_that_does_not_fit_is_named():
    spec = tm2rnn.parse('machine m\nstack s over 0 1\nstart q\nexample "110110"\nq -> q, pop s')

    with pytest.raises(tm2rnn.InputError, match="the spec's first example needs 6 cells"):
        tm2rnn.compile(spec, cells=4)


@pytest.mark.parametrize(
    ("tokens", "message"),
    [
        (torch.tensor([0, 1]), "must start with"),
        (torch.tensor([[2, 0, 1], [2, 0, 0]]), "must start with"),
        (torch.tensor([2, 3]), "from 0 to 2"),
        ("$()", "a tensor of indices"),
    ],
)
def test_a_module_refuses_tokens_that_would_give_a_wrong_verdict(tokens, message):
    with pytest.raises(tm2rnn.InputError, match=message):
        tm2rnn.to_torch(sample("dyck1"))(tokens)


@pytest.mark.parametrize("name", ["parity", "flare-cycle-navigation"])
def test_a_saved_automaton_is_called_exact_for_ever_only_if_it_is(name, tmp_path):
    data = as_data(tm2rnn.compile(sample(name)))
    assert tm2rnn.export(as_network(data), tmp_path / "net.npz").exact_depth is None

    for at in range(4):
        with pytest.raises(tm2rnn.InputError, match="could then give a wrong answer"):
            tm2rnn.export(as_network(nudged(data, "W", at, 3)), tmp_path / "net.npz")


def test_an_edited_probe_is_an_edit_too(tmp_path):
    data = as_data(tm2rnn.compile(sample("dyck2"), cells=4))
    data["probes"]["overflow"]["weights"] = []

    with pytest.raises(tm2rnn.InputError, match="has been edited"):
        tm2rnn.export(as_network(data), tmp_path / "net.npz")


@pytest.mark.filterwarnings("ignore:The tensor attributes")
def test_a_module_without_an_overflow_can_be_traced():
    module, tokens = tm2rnn.to_torch(sample("flare-parity"), unbounded=True), torch.tensor([2, 1])
    traced = torch.export.export(module, (tokens,)).module()

    assert traced(tokens).probes["accept"].tolist() == [0, 1]
