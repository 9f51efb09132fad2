"""The compiled engine gives the plain checker's results, and seldom needs its help."""

import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace
from fractions import Fraction
from random import Random

import pytest
import torch
from hypothesis import settings, strategies as st

import tm2rnn
from tests.support.backends import needs_gpu
from tests.support.engine import CudaOnCpu, following_patterns, steps_in_python
from tests.support.generators import given_afresh, machine_runs, randoms
from tests.support.networks import LATE_FAULT, as_data, as_network, nudged
from tests.support.samples import sample
from tm2rnn import strategies
from tm2rnn.core import devices
from tm2rnn.core.affine import combine, variable
from tm2rnn.core.exact import Rational
from tm2rnn.ir.network.weights import Weights
from tm2rnn.runtime.backends.config import BackendConfig
from tm2rnn.runtime.backends.kernel.batch import Batch
from tm2rnn.runtime.backends.kernel.values import FEET
from tm2rnn.verify.check.fast import machines, starts

SOME = settings(max_examples=settings().max_examples // 4)
TAG = """machine tag
queue q over a b c
start go
go, q = a -> go, pop q, push q b, push q c
go, q = b -> go, pop q, push q a
go, q = c -> go, pop q, push q c
"""
TWINS = "machine m\nstack s over a b\nstack r over a b\ncounter n\nstart q\n"
TWINS += "q, n < 99 -> q, push s a, push r a, n += 1\nq, otherwise -> q, push s a, push r b"
LEAKY = "network n\nreads a b\nrelu x = 1/4 x + 1/4 [a] + 3/4 [b]\nsat y = 4 x - 2\nprobe p = x + y"
LONG_WORD = "".join(Random(0).choices("01", k=700)) + "1" * 200 + "0"

LONG_RUNS = {
    "tape": (sample("bb5"), "", {}),
    "stack and counter": (tm2rnn.parse(LATE_FAULT), 1_000, {}),
    "stacks that part ways": (tm2rnn.parse(TWINS), "", {}),
    "queue": (tm2rnn.parse(TAG), "a", {}),
    "streamed": (sample("reverse"), LONG_WORD * 2, {"stream": True}),
    "bounded tape": (sample("bb5"), "", {"cells": 90}),
    "realtime stack": (sample("dyck2"), "([" * 450 + "])" * 450, {}),
    "realtime queue": (sample("flare-marked-copy"), f"{LONG_WORD}#{LONG_WORD}", {}),
    "bounded queue": (sample("flare-marked-copy"), f"{LONG_WORD}#{LONG_WORD}", {"cells": 901}),
    "robust counter": (sample("dyck1"), "(())" * 450, {"cells": 3, "robust": True}),
    "language": (sample("anbncn"), "a" * 600 + "b" * 600 + "c" * 600, {}),
    "circuit": (tm2rnn.parse(LEAKY), LONG_WORD.replace("0", "a").replace("1", "b") * 2, {}),
}
STEPS, LATE = 1_800, 1_500


@pytest.fixture(params=["threads", "stand-in", pytest.param("cuda", marks=needs_gpu)])
def place(request, monkeypatch):
    if request.param == "stand-in":
        monkeypatch.setattr(BackendConfig, "compiled_device", lambda _: CudaOnCpu())
    return {"device": "cuda"} if request.param == "cuda" else {}


def agreeing(spec, **options):
    """The engine's result, which must be the plain checker's, and where Python took over."""
    expected = tm2rnn.check(spec, **options | {"backend": "reference", "device": None})
    with steps_in_python() as taken_over:
        assert tm2rnn.check(spec, **options) == expected
    return expected, taken_over


@pytest.mark.parametrize("options", [{}, {"stream": True}, {"cells": 6}], ids=str)
@SOME
@given_afresh(machine_runs(), st.booleans())
def test_random_machines_are_confirmed_to_the_end(options, run, by_patterns):
    machine = run[0]
    if options and not machine.stores:
        return
    with following_patterns() if by_patterns else nullcontext():
        result, taken_over = agreeing(
            replace(machine, examples=()), random=12, max_steps=25, **options
        )

    # A store that passes its bound is left to Python, and so may be a step that appends to one.
    assert result.divergence is None
    assert options or machine.has_queue or not taken_over


@pytest.mark.parametrize("options", [{}, {"cells": 4}], ids=str)
@SOME
@given_afresh(
    st.one_of(
        strategies.realtime_machines(lively=False),
        strategies.languages(),
    )
)
def test_random_readers_are_confirmed_to_the_end(options, spec):
    result, taken_over = agreeing(spec, random=8, **options)

    assert result.divergence is None
    assert len(taken_over) <= (2 if options else 0)


@SOME
@given_afresh(strategies.circuits())
def test_random_circuits_agree(spec):
    agreeing(spec, random=4, max_steps=30)


@pytest.mark.parametrize("name", LONG_RUNS)
def test_a_long_run_needs_no_step_in_python(name, place):
    spec, word, options = LONG_RUNS[name]

    with steps_in_python() as taken_over:
        result = tm2rnn.check(spec, inputs=[word], max_steps=STEPS, **options, **place)

    assert (result.verdict, result.steps >= STEPS) == ("ok", True)
    assert taken_over == ([result.steps + 1] if name == "circuit" else [])


def test_a_queue_of_all_ones_grows_at_its_foot(monkeypatch):
    """In a tail alone, the network's number and the interpreter's would differ by a shift."""
    parts, launch = set(), Batch.launch

    def watched(batch, *rest):
        parts.add(batch.format.parts)
        return launch(batch, *rest)

    monkeypatch.setattr(Batch, "launch", watched)
    spec = tm2rnn.parse("machine m\nqueue q over a b\nstart g\ng -> g, push q b\n")

    assert tm2rnn.check(spec, max_steps=5_000).steps == 5_000
    assert parts == {FEET}


def test_a_batch_is_halved_wherever_memory_runs_out(monkeypatch):
    take, sizes = Batch.take, []

    def take_few(batch, runs):
        sizes.append(len(runs))
        if len(runs) > 3:
            raise torch.OutOfMemoryError
        return take(batch, runs)

    monkeypatch.setattr(Batch, "take", take_few)
    result = tm2rnn.check(sample("reverse"), inputs=["0110" * n for n in range(1, 12)])

    assert (result.verdict, result.runs) == ("ok", 11)
    assert max(sizes) > 3


def with_pulse(network, step, size, *, in_a_weight):
    """The network with more neurons, and a form of those that is `size` at that step alone."""
    clock, rising, peak, falling, tiny, strike = map(
        variable, range(network.neurons, network.neurons + 6)
    )
    pulse = combine([(1, rising), (-2, peak), (1, falling)])
    drives = [combine([(1, clock)], bias) for bias in (1, 3 - step, 2 - step, 1 - step)]
    drives += [tiny, combine([(1, pulse), (not in_a_weight, tiny)], -(not in_a_weight))]
    edited = replace(
        network,
        neuron_names=(*network.neuron_names, *(f"extra{n}" for n in range(6))),
        weights=Weights([*network.weights.drives, *drives], network.weights.tokens),
        initial={**network.initial, **({} if in_a_weight else {min(tiny.terms): size})},
    )
    return edited, combine([(size if in_a_weight else 1, strike)])


def with_error(network, error):
    """Adds to the last number of the last store, or else to the first probe."""
    if not (network.layout and network.layout.stores) or network.name == "anbncn":
        (name, probe), *_ = network.readouts.probes.items()
        probes = {**network.readouts.probes, name: combine([(1, probe), (1, error)])}
        return replace(network, readouts=replace(network.readouts, probes=probes))
    *others, store = network.layout.stores
    *_, (part, form) = store.numbers.items()
    store = replace(store, numbers={**store.numbers, part: combine([(1, form), (1, error)])})
    return replace(network, layout=replace(network.layout, stores=[*others, store]))


@pytest.mark.parametrize("in_a_weight", [True, False])
@pytest.mark.parametrize("name", LONG_RUNS)
def test_a_tiny_fault_of_one_late_step_is_found_at_that_step(name, in_a_weight, place):
    spec, word, options = LONG_RUNS[name]
    network = tm2rnn.compile(spec, **options)
    loading = len(word) + 3 if options.get("stream") else 0
    bad = with_error(
        *with_pulse(network, LATE + loading, Rational(1, 2**300), in_a_weight=in_a_weight)
    )

    with following_patterns(), steps_in_python() as taken_over:
        found = tm2rnn.check(spec, network=bad, inputs=[word], max_steps=STEPS, **place).divergence

    # A reader's first step is for `$`, which is no token.
    assert found.step == LATE - isinstance(spec, tm2rnn.Realtime | tm2rnn.Language)
    assert taken_over[0] in (LATE - 1, LATE)


@pytest.mark.parametrize("backend", ["numpy", "torch"])
def test_an_array_back_end_finds_it_too(backend):
    spec = sample("bb5")
    bad = with_error(*with_pulse(tm2rnn.compile(spec), 300, Rational(1, 2**300), in_a_weight=False))

    assert tm2rnn.check(spec, network=bad, max_steps=400, backend=backend).divergence.step == 300


@pytest.mark.parametrize("name", ["tape", "queue", "realtime stack", "language"])
def test_the_engine_goes_on_after_a_step_that_only_python_can_take(name):
    spec, word, _ = LONG_RUNS[name]
    network, harmless = with_pulse(tm2rnn.compile(spec), 700, Rational(1, 3), in_a_weight=True)
    *drives, _, strike = network.weights.drives
    network = replace(network, weights=Weights([*drives, harmless, strike], network.weights.tokens))

    with steps_in_python() as taken_over:
        assert tm2rnn.check(spec, network=network, inputs=[word], max_steps=STEPS).ok

    assert 1 <= len(taken_over) <= 6


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("reverse", {}),
        ("increment", {"stream": True}),
        ("double", {"cells": 30}),
        ("dyck2", {}),
        ("dyck2", {"cells": 5}),
        ("flare-marked-copy", {}),
        ("running-sum", {}),
        ("anb2n", {}),
        ("appendix-anbn", {}),
    ],
)
def test_each_corruption_gives_what_the_plain_checker_gives(name, options):
    spec, random = sample(name), Random(name)
    data = as_data(tm2rnn.compile(spec, **options))
    places = [(key, at) for key in ("W", "U", "b", "E", "h0") for at in range(len(data[key]))]
    changes = [1, -1, Fraction(1, 4), Fraction(-1, 2**20), Fraction(1, 2**300)]
    caught = 0

    for key, at in random.sample(places, min(len(places), settings().max_examples // 5)):
        try:
            bad = as_network(nudged(data, key, at, random.choice(changes)))
        except tm2rnn.NetworkError:
            continue
        caught += not agreeing(spec, network=bad, random=10, max_steps=40)[0].ok

    assert caught >= 4


@SOME
@given_afresh(machine_runs(), randoms)
def test_seeds_for_a_whole_batch_equal_those_for_one_input(run, random):
    machine, store = run[0], run[0].input_store
    if store is None:
        return
    network = tm2rnn.compile(machine)
    words = [
        random.choices(store.symbols, k=random.randrange(70))
        if store.symbols
        else random.randrange(70)
        for _ in range(20)
    ]
    heads = [random.randint(0, len(x)) if isinstance(store, tm2rnn.Tape) else 0 for x in words]
    inputs = list(map(machine.read_input, words, heads))
    engine = machines.MachineEngine(machine, network, 0, devices.CPU)
    needs = engine.kernel.needs._replace(parts=random.randrange(3))

    runs = machines._MachineRuns(engine, starts.Starts(network, inputs, None), devices.CPU, needs)

    expected = [
        tm2rnn.compile(network, input=x, head=at).initial
        for x, at in zip(words, heads, strict=True)
    ]
    assert list(map(runs.batch.hidden, range(len(inputs)))) == expected


def test_a_batch_that_outgrows_the_device_is_split(monkeypatch):
    spec = tm2rnn.parse("machine m\nstack s over a b\nstart q\nq -> q, push s a, push s b")
    whole, sizes = tm2rnn.check(spec, random=60, max_steps=3_000), []

    class Small(CudaOnCpu):
        def zeros(self, runs, width):
            sizes.append(runs * width)
            if runs * width > 50_000:
                raise RuntimeError("CUDA out of memory")
            return super().zeros(runs, width)

    monkeypatch.setattr(BackendConfig, "compiled_device", lambda _: Small(words=40_000))

    with steps_in_python() as taken_over:
        assert tm2rnn.check(spec, random=60, max_steps=3_000) == whole
    assert not taken_over
    assert 50_000 < max(sizes) <= 90_000


@needs_gpu
def test_many_runs_on_a_gpu_give_what_the_cpu_gives():
    for spec in (sample("bb5"), sample("palindrome"), tm2rnn.parse(TAG), sample("dyck2")):
        options = {"random": 3_000, "max_steps": 2_000}

        assert tm2rnn.check(spec, **options, device="cuda") == tm2rnn.check(spec, **options)


SMALL_JOBS = """
import sys, tm2rnn
from tm2rnn.core.warmup import Warmup

Warmup.seconds_before_loading = 60  # However busy this computer is.
machine, reader = tm2rnn.load("sample:bb4"), tm2rnn.load("sample:dyck2")
assert tm2rnn.check(machine).steps == tm2rnn.run(machine).steps == 107
assert tm2rnn.check(reader).ok and tm2rnn.score(reader, ["([])"]).scores[0].accepted
assert "numba" not in sys.modules

Warmup.seconds_before_loading = Warmup.seconds_before_compiling = 0.01
assert tm2rnn.check(tm2rnn.load("sample:bb5"), max_steps=10**6).steps == 10**6
assert "numba" in sys.modules
"""


def test_a_small_job_does_not_load_numba_and_a_large_one_changes_over():
    subprocess.run([sys.executable, "-c", SMALL_JOBS], check=True)
