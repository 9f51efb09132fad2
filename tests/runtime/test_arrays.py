"""The array back ends in exact numbers: against the reference, and against the kernel's checks."""

import os
import subprocess
import sys
from fractions import Fraction
from random import Random

import pytest
import torch
from hypothesis import given, settings, strategies as st

import tm2rnn
from tests.support.backends import PLACES, dyadics, everywhere, layers
from tests.support.engine import steps_in_python
from tests.support.networks import LATE_FAULT, as_data, as_network, nudged
from tests.support.samples import sample
from tm2rnn import strategies
from tm2rnn.core.affine import Affine
from tm2rnn.runtime.backends.arrays import library, on_numpy, on_torch
from tm2rnn.runtime.backends.arrays.backend import Arrays
from tm2rnn.runtime.backends.base import FinalState, Tokens, finish
from tm2rnn.runtime.backends.config import BackendConfig, choose_backend

ANY_LAYER = st.one_of(layers(dyadics(*each)) for each in [(2, 2), (8, 12), (30, 3), (130, 140)])


@everywhere
@given(layer=ANY_LAYER, tokens=st.lists(st.integers(0, 1), max_size=40), watch=st.booleans())
def test_any_dyadic_layer_ends_where_the_reference_does(place, layer, tokens, watch):
    weights, read_outs, initials = layer

    def endings(backend, device=None):
        prepared = choose_backend(backend, device).prepare(weights, read_outs)
        runs = finish(prepared, initials, [Tokens(tokens)] * len(initials), 60, watch=watch)
        return [(each.steps, dict(each.hidden())) for each in runs]

    assert endings(**place) == endings("reference")


@everywhere
@settings(max_examples=50)
@given(layer=ANY_LAYER, stream=st.lists(st.integers(0, 1), max_size=30), odd=st.integers(1, 9))
def test_read_outs_are_those_of_the_reference_even_if_not_dyadic(place, layer, stream, odd):
    weights, forms, (initial, *_) = layer
    read_outs = [Affine({k: w / odd for k, w in f.terms.items()}, f.constant) for f in forms]

    def recorded(backend, device=None):
        recordings = (
            choose_backend(backend, device)
            .prepare(weights, read_outs)
            .record(initial, [1, *stream])
        )
        return [distinct[at] for distinct, indices in recordings for at in indices]

    assert recorded(**place) == recorded("reference")


@pytest.mark.parametrize("place", [pytest.param({"backend": "kernel"}, id="kernel"), *PLACES])
@settings(max_examples=60)
@given(spec=strategies.specs(lively=False, dyadic=True), optimize=st.booleans(), data=st.data())
def test_every_back_end_runs_and_scores_as_the_reference_does(place, spec, optimize, data):
    network = tm2rnn.compile(spec, optimize=optimize)
    words = data.draw(st.lists(strategies.inputs(spec), min_size=1, max_size=4))

    def results(**options):
        trace = []
        run = tm2rnn.run(network, words[0], max_steps=50, trace=trace.append, **options)
        assert run == tm2rnn.run(network, words[0], max_steps=50, **options)
        return run, trace, tm2rnn.score(network, words, max_steps=50, **options)

    assert results(**place) == results(backend="reference")


@everywhere
@settings(max_examples=80)
@given(spec=strategies.specs(lively=False, dyadic=True), data=st.data())
def test_a_correct_network_needs_no_step_in_python(place, spec, data):
    words = data.draw(st.lists(strategies.inputs(spec), min_size=1, max_size=5))
    expected = tm2rnn.check(spec, inputs=words, max_steps=150)

    with steps_in_python() as taken_over:
        assert tm2rnn.check(spec, inputs=words, max_steps=150, **place) == expected
    # Python reads the result of a circuit's run.
    assert isinstance(spec, tm2rnn.Circuit) or not taken_over


@everywhere
def test_a_back_end_that_ends_in_another_state_fails_the_check(place, monkeypatch):
    monkeypatch.setattr(
        Arrays, "finish", lambda _, initials, *rest: [FinalState(0, dict)] * len(initials)
    )

    found = tm2rnn.check(sample("bb4"), dtype="float64", max_steps=9, **place).divergence

    assert (found.step, found.what) == (9, "state")


@everywhere
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("bb4", [""]),
        ("reverse", ["", "1101001" * 6, "01"]),
        ("double", ["9", "0"]),
        ("palindrome", ["abba", "ab"]),
        ("dyck2", ["([[()]])[", "(]()", "((("]),
        ("anbncn", ["aabbcc", "abb"]),
        ("appendix-anbn", ["aabb", "aba"]),
    ],
)
def test_a_corrupted_network_gets_the_report_that_the_kernel_gives(place, name, words):
    spec, random, caught = sample(name), Random(name), 0
    data = as_data(tm2rnn.compile(spec))
    places = [(key, at) for key in ("W", "b", "U", "E", "h0") for at in range(len(data[key]))]
    for key, at in random.choices(places, k=30):
        change = random.choice([1, -1, Fraction(1, 4), Fraction(-1, 2**20), Fraction(1, 2**90)])
        options = {"inputs": words, "network": as_network(nudged(data, key, at, change))}

        result = tm2rnn.check(spec, max_steps=120, **options, **place)

        assert result == tm2rnn.check(spec, max_steps=120, **options), (key, at)
        caught += not result.ok
    assert caught > 5


@everywhere
@pytest.mark.parametrize(
    ("name", "probe"), [("reverse", "output"), ("palindrome", "accept"), ("bb4", "halt")]
)
@pytest.mark.parametrize("bias", ["1/3", "1/1024"])
def test_a_wrong_probe_is_caught(place, name, probe, bias):
    data = as_data(tm2rnn.compile(sample(name)))
    data["probes"][probe]["bias"] = bias

    result = tm2rnn.check(sample(name), network=as_network(data), **place)

    assert result.divergence.what == f"probe {probe}"


@everywhere
def test_a_deep_digit_that_goes_wrong_late_is_reported_then(place):
    spec = tm2rnn.parse(LATE_FAULT)
    data = as_data(tm2rnn.compile(spec, input=1_500))
    strike, idle = (data["neurons"].index(name) for name in ("strike_rule1", "s_pop0_push0"))
    weight = next(at for at, entry in enumerate(data["W"]) if entry[:2] == [idle, strike])
    bad = as_network(nudged(data, "W", weight, Fraction(2, 4**1_500)))

    found = tm2rnn.check(spec, inputs=[1_500], network=bad, **place).divergence

    assert (found.step, found.what) == (1_502, "stack s")
    assert "at depth 1,499" in found.found


@everywhere
def test_limbs_grow_to_any_depth_and_shrink_again(place):
    result = tm2rnn.check(tm2rnn.parse(LATE_FAULT), inputs=[1_500, 3], **place)

    assert (result.verdict, result.steps) == ("ok", 3_003 + 9)


@everywhere
@pytest.mark.parametrize("count", [2**53 + 1, 2**61, 10**40])
def test_counts_outgrow_floats_and_machine_words(place, count):
    options = {"max_steps": 20, **place}

    assert tm2rnn.run(sample("double"), count, **options).counters["n"] == count - 20
    assert tm2rnn.check(sample("double"), inputs=[count], **options).ok


@pytest.mark.parametrize("backend", ["numpy", "torch"])
def test_a_batch_is_split_to_fit_and_its_results_do_not_change(backend, monkeypatch):
    options = {"random": 60, "max_steps": 200, "backend": backend}
    whole = tm2rnn.check(sample("bb5"), **options)
    capacity, largest = library.Capacity(600, 6_000, 600), []
    monkeypatch.setattr(on_numpy.NumPy, "capacity", capacity)
    monkeypatch.setattr(on_torch, "_CPU_CAPACITY", capacity)
    kind = {"numpy": on_numpy.NumPy, "torch": on_torch.Torch}[backend]
    relu = kind.relu
    monkeypatch.setattr(
        kind, "relu", lambda self, x: (largest.append(len(x.ravel())), relu(self, x))
    )

    assert tm2rnn.check(sample("bb5"), **options) == whole
    assert max(largest) <= 2 * capacity.per_step


@pytest.mark.parametrize("name", ["bb4", "dyck2", "appendix-anbncn"])
def test_a_check_that_passes_prepares_the_weights_once(name, monkeypatch):
    prepared, prepare = [], BackendConfig.prepare
    monkeypatch.setattr(
        BackendConfig, "prepare", lambda *given: prepared.append(1) or prepare(*given)
    )

    assert tm2rnn.check(sample(name), backend="numpy").ok
    assert len(prepared) == 1


@everywhere
@pytest.mark.parametrize("dtype", ["exact", "float64"])
def test_a_large_network_takes_sparse_products(place, dtype, monkeypatch):
    lines = [
        f"q{n}, t = {x} -> q{(7 * n + x + 1) % 300}, write t {1 - x}, {move} t"
        for n in range(300)
        for x, move in enumerate(Random(n).choices(["left", "right"], k=2))
    ]
    spec = tm2rnn.parse("\n".join(["machine wide", "tape t over 0 1 blank 0", "start q0", *lines]))
    sizes, make_dense = [], library.Entries.transposed_dense

    def noted(entries):
        sizes.append(min(entries.shape))
        return make_dense(entries)

    monkeypatch.setattr(library.Entries, "transposed_dense", noted)

    result = tm2rnn.check(spec, all_inputs=2, max_steps=12, dtype=dtype, **place)

    assert result == tm2rnn.check(spec, all_inputs=2, max_steps=12)
    assert max(sizes, default=0) < 10


@pytest.mark.parametrize(
    ("name", "word"), [("bb5", ""), ("dyck2", "([])" * 1_000)], ids=["machine", "reader"]
)
def test_a_check_goes_back_to_the_host_far_less_than_once_a_step(name, word, monkeypatch):
    trips = []
    for method in ("cpu", "item", "tolist", "__bool__", "__int__", "__float__", "__index__"):
        original = getattr(torch.Tensor, method)
        monkeypatch.setattr(torch.Tensor, method, lambda x, f=original: (trips.append(1), f(x))[1])

    result = tm2rnn.check(sample(name), inputs=[word], max_steps=4_000, backend="torch")

    assert (result.verdict, result.steps) == ("ok", 4_000)
    assert 0 < len(trips) < 200


@pytest.mark.parametrize("dtype", ["exact", "float32"])
def test_no_tensor_is_made_on_the_default_device_or_in_the_default_type(dtype):
    def results():
        options = {"backend": "torch", "dtype": dtype}
        checks = [tm2rnn.check(sample(name), max_steps=300, **options) for name in ("bb5", "dyck2")]
        best = tm2rnn.best(sample("anbn"), backend="torch")
        return checks, best, tm2rnn.score(sample("anbn"), ["ab", "aab"], **options)

    expected = results()
    torch.set_default_dtype(torch.float16)
    try:
        with torch.device("meta"):
            assert results() == expected
    finally:
        torch.set_default_dtype(torch.float32)


@everywhere
@pytest.mark.parametrize("name", ["dyck2", "anbncn", "fig1-delayed"])
def test_all_inputs_are_counted_as_the_kernel_counts_them(place, name):
    assert tm2rnn.check(sample(name), all_inputs=5, **place) == tm2rnn.check(
        sample(name), all_inputs=5
    )


@everywhere
@settings(max_examples=60)
@given(
    spec=st.one_of(
        strategies.realtime_machines(lively=False),
        strategies.languages(),
        strategies.circuits(dyadic=True),
    ),
    length=st.none() | st.integers(0, 5),
    above=st.none() | st.sampled_from(["1/4", "1/30", "1/1000"]),
)
def test_exact_search_finds_what_it_finds_on_the_kernel(place, spec, length, above):
    options = {"length": length, "above": above, "max_length": 6}

    expected, found = tm2rnn.best(spec, **options), tm2rnn.best(spec, **options, **place)

    assert found.verdict == expected.verdict
    if found.verdict == "yes":
        assert tm2rnn.score(spec, [found.string]).scores[0].weight >= float(Fraction(above))
    elif above is None:
        assert (found.string, found.log_weight) == (expected.string, expected.log_weight)


@everywhere
def test_prefixes_that_tie_are_searched_in_bulk(place):
    units = ["relu value = 2 value + [1]", "relu time = time + 1", "sat late = time - 16"]
    units += [f"sat from{each} = 2 value + [1] - {each - 1}" for each in (54_321, 54_322)]
    logit = "logit end = 40 late + from54321 - from54322 - 40"
    spec = tm2rnn.parse("\n".join(["network needle", "reads 0 1", *units, logit]))

    found = tm2rnn.best(spec, max_prefixes=2_000, **place)

    assert (found.verdict, found.string) == ("optimal", f"{54_321:017b}")


@pytest.mark.parametrize(
    ("unit", "options", "reason"),
    [
        ("x = 1/3 y", {}, "'x' exactly: its weight from 'y' is 1/3, which is not a binary"),
        ("x = y + 0.1", {}, "its bias is 1/10"),
        ("x = y + 2/3 [a]", {}, "its weight on token 'a' is 2/3"),
        ("x = x + y\ninit x = 1/7", {}, "its initial value is 1/7"),
        ("x = 16777217 y", {"dtype": "float32"}, "is 16777217, which is not a float32"),
        ("x = ln(2) * y", {"dtype": "float64"}, "which is not a float64"),
    ],
)
@pytest.mark.parametrize("backend", ["numpy", "torch"])
def test_a_weight_that_cannot_be_held_is_refused_by_name(unit, options, reason, backend):
    spec = tm2rnn.parse(f"network n\nreads a\nrelu y = y + 1\nrelu {unit}\nprobe p = x")

    with pytest.raises(tm2rnn.InputError, match=reason):
        tm2rnn.run(spec, "aa", backend=backend, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--backend", "numpy", "--device", "cuda"], "runs only on the CPU"),
        (["--backend", "kernel", "--dtype", "float32"], "is always exact"),
        (["--no-guard"], "no guard to leave out"),
        (["--device", "gpu"], "choose cpu, cuda or cuda:N"),
        (["--device", "cuda:99"], "device 'cuda:99'"),
    ],
)
def test_options_that_do_not_go_together_are_explained(cli, options, message):
    finished = cli("check", "sample:bb4", *options)

    assert (finished.status, finished.out) == (2, "")
    assert message in finished.err


def test_without_torch_one_line_says_what_to_install():
    script = "import sys; sys.modules['torch'] = None; from tm2rnn.cli.main import main; main()"

    def run(backend):
        command = [sys.executable, "-c", script, "run", "sample:bb4", "--backend", backend]
        return subprocess.run(command, capture_output=True, text=True)

    assert run("numpy").returncode == 0
    refused = run("torch")
    assert refused.returncode == 2
    assert refused.stderr == "error: the torch back end needs torch: pip install torch\n"


def test_the_compiled_loops_stay_within_their_arrays(tmp_path):
    stores = ["counter c", "stack s over a", "tape t over 0 1 blank 0"]
    rule = "q -> q, c += 1000000, push s a, push s a, pop s, left t"
    text = "\n".join(["machine m", *stores, "start q", rule])
    checks = (
        f"assert check(parse({text!r}), max_steps=2_500, backend={each!r}).ok"
        for each in ("kernel", "numpy")
    )
    script = "\n".join(["from tm2rnn import check, parse", *checks])
    checking = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}

    assert subprocess.run([sys.executable, "-c", script], env=os.environ | checking).returncode == 0
