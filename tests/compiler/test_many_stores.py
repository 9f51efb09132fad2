"""Machines with many stores compile to networks of linear size, or are refused early."""

from itertools import combinations
from unittest.mock import patch

import pytest
from hypothesis import settings

import tm2rnn
from tests.support.float_runs import assert_exact_within_depth, filled_to_depth, reading
from tests.support.generators import given_afresh, machine_runs, randoms
from tm2rnn import strategies
from tm2rnn.compiler.builder import Builder
from tm2rnn.compiler.lowering.layer import Layer
from tm2rnn.core import limits
from tm2rnn.core.ranges import EVERYTHING, intersect, ranges_of
from tm2rnn.specs.conditions import find_overlap

SOME = settings(max_examples=settings().max_examples // 8)


def relay(kind, stores):
    """Passes its input from each store to the next."""
    last = stores - 1
    declared = "_ a b blank _" if kind == "tape" else "a b"
    passing, is_empty = (
        ("right s{i}, write s{i+1} x, right s{i+1}", "= _")
        if kind == "tape"
        else ("pop s{i}, push s{i+1} x", "empty")
    )
    lines = ["machine m", *(f"{kind} s{n} over {declared}" for n in range(stores))]
    lines += ["start q0", f"halt q{last}"]
    lines += [f"q{{i}}, s{{i}} = x -> q{{i}}, {passing} for i in 0..{last - 1} for x in a b"]
    lines += [f"q{{i}}, s{{i}} {is_empty} -> q{{i+1}} for i in 0..{last - 1}"]
    return tm2rnn.parse("\n".join(lines))


def always_running():
    return patch.object(Layer, "_is_mostly_idle", return_value=True)


@pytest.mark.parametrize("kind", ["stack", "queue", "tape"])
def test_weights_grow_in_proportion_to_the_stores(kind):
    few, many = (tm2rnn.compile(relay(kind, stores)).nonzeros for stores in (30, 90))

    assert many < 3.2 * few


def test_a_thousand_stacks_pass_their_input_along():
    result = tm2rnn.run(relay("stack", limits.STORES), "aab")

    assert (result.steps, result.stacks["s999"]) == (999 * 4, list("baa"))


@SOME
@given_afresh(machine_runs(), randoms)
def test_machines_kept_by_the_running_unit_agree_at_every_step(run, random):
    machine, word, head = run
    options = {"backend": "reference", "max_steps": 40, "optimize": random.random() < 0.5}

    with always_running():
        assert tm2rnn.check(machine, inputs=[word], head=head, stages=True, **options).ok
        assert tm2rnn.check(machine, inputs=[word], stream=True, **options).ok


@SOME
@given_afresh(strategies.realtime_machines(lively=False, max_symbols=2))
def test_realtime_machines_kept_by_the_running_unit_agree_at_every_step(spec):
    with always_running():
        assert tm2rnn.check(spec, all_inputs=3, random=3).ok


@SOME
@given_afresh(strategies.machines(lively=False, kinds=["stack", "tape", "counter"]), randoms)
def test_exports_with_the_running_unit_are_exact_at_the_stated_depth(spec, random):
    with always_running():
        network = filled_to_depth(spec, "float64", True, random)

    assert_exact_within_depth(network, "float64", reading(network, "a" * 20))


@pytest.mark.parametrize("sample", ["reverse", "dyck2"])
def test_the_running_unit_is_proved(sample):
    with always_running():
        spec = tm2rnn.load(f"sample:{sample}")

        assert "running.ramp" in tm2rnn.compile(spec, optimize=False).neuron_names
        assert tm2rnn.prove(spec, optimize=False).verdict == "proved"


def symbols(count):
    return " ".join(f"x{number}" for number in range(count))


TOO_LARGE = {
    "many ladders": lambda: tm2rnn.parse(
        "machine m\nstart q\nq -> q, pop s, pop t, pop u\n"
        + "".join(f"stack {name} over {symbols(1_000)}\n" for name in "stu")
    ),
    "one ladder, by its second neurons": lambda: tm2rnn.parse(
        f"machine m\nstack s over {symbols(1_700)}\nstart q\nq -> q, pop s"
    ),
    "predictions": lambda: tm2rnn.parse(
        f"realtime m\nreads {symbols(4_000)}\nstart q0\n"
        "q{i}, read x0 -> q{(i + 1) % 2600} for i in 0..2599\n"
        "predict q{i} -> x0 3 for i in 0..2599"
    ),
}


@pytest.mark.parametrize("cause", TOO_LARGE)
def test_too_many_weights_are_refused_before_any_unit_is_connected(cause):
    with (
        patch.object(Layer, "connect", side_effect=AssertionError),
        pytest.raises(tm2rnn.SpecError, match="limit of 10,000,000 weights"),
    ):
        tm2rnn.compile(TOO_LARGE[cause]())


def test_too_many_fire_units_are_refused_before_any_is_made(monkeypatch):
    monkeypatch.setattr(limits, "NEURONS", 500)
    spec = tm2rnn.parse(
        "machine m\ncounter c\ncounter d\nstart p\n"
        "p, c = n -> q, d += n for n in 0..30\nq, d = {n + 30} -> p for n in 0..30"
    )

    with (
        patch.object(Builder, "declare", side_effect=AssertionError),
        pytest.raises(tm2rnn.SpecError, match="limit of 500 neurons"),
    ):
        tm2rnn.compile(spec)


@given_afresh(randoms)
def test_overlaps_are_found_among_rules_that_test_different_stores(random):
    conditions = [
        {store: ranges_of(random.sample(range(9), 2)) for store in random.sample("stuv", 3)}
        for _ in range(6)
    ]

    def overlap(pair):
        one, other = (conditions[at] for at in pair)
        return all(intersect(one[store], other.get(store, EVERYTHING)) for store in one)

    pairs = filter(overlap, combinations(range(6), 2))
    assert find_overlap(conditions) == min(pairs, key=lambda pair: pair[::-1], default=None)
