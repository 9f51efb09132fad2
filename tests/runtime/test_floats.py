"""Under the guard, floats give the exact answer or none. Without it they go wrong."""

from contextlib import contextmanager
from dataclasses import asdict

import pytest
import torch
from hypothesis import given, settings, strategies as st

import tm2rnn
from tests.support.backends import dyadics, everywhere, layers
from tests.support.samples import sample
from tm2rnn import strategies
from tm2rnn.core.exact import Rational
from tm2rnn.runtime.backends.base import Tokens, finish
from tm2rnn.runtime.backends.config import choose_backend

each_dtype = pytest.mark.parametrize("dtype", ["float32", "float64"])

# Powers of two soon reach both ends of a float's range.
POWERS = st.builds(
    lambda sign, power: sign * Rational(2) ** power,
    st.sampled_from([-1, 0, 1, 1]),
    st.integers(-11, 11),
)


@everywhere
@each_dtype
@given(
    layer=st.one_of(layers(dyadics(3, 3)), layers(dyadics(10, 10)), layers(POWERS)),
    steps=st.integers(0, 150),
)
def test_a_guarded_run_holds_the_exact_state_wherever_it_stops(place, dtype, layer, steps):
    weights, read_outs, initials = layer
    initials = [{neuron: abs(value) for neuron, value in each.items()} for each in initials]
    tokens = [Tokens([1, 0, 1, 1])] * len(initials)
    floats = choose_backend(place["backend"], place.get("device"), dtype).prepare(
        weights, read_outs
    )
    reference = choose_backend("reference", None).prepare(weights, read_outs)

    for initial, ending in zip(initials, finish(floats, initials, tokens, steps), strict=True):
        (exact,) = finish(reference, [initial], tokens[:1], ending.steps)
        assert dict(ending.hidden()) == dict(exact.hidden())
        assert ending.is_exhausted == (ending.steps < steps)


@everywhere
@settings(max_examples=60)
@given(spec=strategies.specs(lively=False, dyadic=True), data=st.data())
def test_float32_gives_the_exact_result_or_none(place, spec, data):
    words = data.draw(st.lists(strategies.inputs(spec), min_size=1, max_size=4))
    options = {"max_steps": 60, "dtype": "float32", **place}
    try:
        scored = tm2rnn.score(spec, words, **options)
    except tm2rnn.InputError as error:
        assert "is not a float32" in error.message  # noqa: PT017
        return

    exact = tm2rnn.score(spec, words, max_steps=60)
    for word, found, expected in zip(words, scored.scores, exact.scores, strict=True):
        run = tm2rnn.run(spec, word, **options)
        if run.outcome == "precision_exhausted":
            assert run.accepted is None
        else:
            assert run == tm2rnn.run(spec, word, max_steps=60)
        assert found == expected or (found.weight, found.accepted) == (None, None)
    assert tm2rnn.check(spec, inputs=words, **options).verdict != "diverged"


@everywhere
@each_dtype
@pytest.mark.parametrize("name", ["bb5", "minsky", "reverse"])
def test_the_guard_stops_within_a_few_cells_of_where_floats_fail(place, dtype, name, tmp_path):
    spec = sample(name) if name != "reverse" else tm2rnn.parse(PUSHER)
    inputs = [""] if name != "minsky" else None
    options = {"inputs": inputs, "max_steps": 5_000, "dtype": dtype, **place}

    guarded, free = tm2rnn.check(spec, **options), tm2rnn.check(spec, guard=False, **options)

    if free.ok:
        assert name == "minsky"
        return
    assert (guarded.verdict, free.verdict) == ("precision_exhausted", "diverged")
    assert guarded.exhaustion.step < max(free.divergence.step, 1)
    promised = tm2rnn.export(
        spec, tmp_path / "weights.npz", dtype=dtype, unbounded=True
    ).exact_depth
    assert guarded.exhaustion.depth >= promised


PUSHER = "machine pusher\nstack s over a b\nstart q\nq -> q, push s b"


@everywhere
def test_an_exhausted_run_shows_the_last_exact_configuration(place):
    stopped = tm2rnn.run(sample("bb5"), dtype="float32", **place)
    exact = tm2rnn.run(sample("bb5"), max_steps=stopped.steps)

    assert (stopped.outcome, stopped.depth) == ("precision_exhausted", 11)
    assert asdict(stopped) | {"outcome": "out_of_steps", "depth": None} == asdict(exact)


@everywhere
def test_an_exhausted_reader_shows_the_last_tokens_that_it_is_sure_of(place):
    stopped = tm2rnn.run(sample("dyck2"), "([" * 20, dtype="float32", **place)
    exact = tm2rnn.run(sample("dyck2"), ("([" * 20)[: stopped.steps])

    assert (stopped.outcome, stopped.accepted) == ("precision_exhausted", None)
    assert (stopped.state, stopped.stacks) == (exact.state, exact.stacks)
    assert stopped.depth == stopped.steps >= 10


@everywhere
def test_a_counter_is_exact_in_float32_into_the_millions(place):
    options = {"max_steps": 100, "dtype": "float32", **place}

    assert tm2rnn.run(sample("double"), 8_000_000, **options).counters["n"] == 7_999_900
    too_large = tm2rnn.run(sample("double"), 2**24 + 1, **options)
    assert (too_large.outcome, too_large.steps, too_large.depth) == (
        "precision_exhausted",
        0,
        2**24 + 1,
    )


def test_commands_exit_with_status_3_and_say_where(cli):
    ran = cli("run", "sample:bb5", "--dtype", "float32")
    checked = cli("check", "sample:bb5", "--dtype", "float64", "--json")
    scored = cli("score", "sample:dyck2", "()", "(" * 30, "--dtype", "float32", "--json")
    explored = cli("check", "sample:mirror", "--all-inputs", 13, "--dtype", "float32", "--json")

    assert {each.status for each in (ran, checked, scored, explored)} == {3}
    assert "precision exhausted after" in ran.out
    assert checked.json["exhaustion"]["depth"] >= 24
    assert explored.json["verdict"] == "precision_exhausted"
    assert [each["accepted"] for each in scored.json["scores"]] == [True, None]
    assert "first on string 2 after 11 steps, at depth 11" in scored.err


def test_without_the_guard_a_weight_is_rounded_and_an_overflow_is_no_answer():
    tenth = tm2rnn.parse("network n\nreads a\nrelu x = x + 0.1\nprobe p = x")
    options = {"inputs": ["a" * 200], "dtype": "float32", "guard": False}
    doubling = tm2rnn.parse("network n\nreads a\nrelu x = 2 x\ninit x = 1\nprobe p = x")

    assert tm2rnn.check(tenth, **options).divergence.step == 1
    assert tm2rnn.check(doubling, **options).exhaustion.step == 127


@contextmanager
def reduced_precision():
    """Not every CPU has a reduced mode, so dense float32 products are also coarsened here."""
    exact_product = torch.mm

    def coarse_product(x, weights, *, out):
        x = x.bfloat16().float() if x.dtype == torch.float32 else x
        return exact_product(x, weights, out=out)

    torch.set_float32_matmul_precision("medium")
    try:
        with pytest.MonkeyPatch.context() as patch, torch.autocast("cpu", torch.bfloat16):
            patch.setattr(torch, "mm", coarse_product)
            yield
    finally:
        torch.set_float32_matmul_precision("highest")


@everywhere
@pytest.mark.parametrize(
    "options", [{}, {"dtype": "float32"}, {"dtype": "float32", "guard": False}], ids=str
)
def test_reduced_precision_modes_touch_no_result_and_are_left_on(place, options):
    def result():
        return tm2rnn.check(sample("bb5"), max_steps=200, **options, **place)

    expected = result()
    with reduced_precision():
        assert result() == expected
        assert torch.get_float32_matmul_precision() == "medium"
        assert torch.backends.cuda.matmul.allow_tf32
        assert torch.is_autocast_enabled("cpu")
