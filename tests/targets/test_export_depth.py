"""The depth that an export states is true, and near where floats really fail."""

import random
import struct
from dataclasses import replace
from itertools import accumulate, product

import pytest
from hypothesis import given, settings, strategies as st

import tm2rnn
from tests.support.float_runs import (
    Floats,
    assert_exact_within_depth,
    exact_steps,
    filled_to_depth,
    fullness,
    reading,
    stated,
)
from tests.support.unknown_encoding import in_unknown_encoding
from tm2rnn import strategies
from tm2rnn.core.affine import Affine
from tm2rnn.core.exact import ONE, ZERO, Rational
from tm2rnn.core.floats import FloatType, float_type
from tm2rnn.ir.network.weights import Weights
from tm2rnn.targets.precision.depth import exactness

DTYPES = ["float32", "float64"]
dtypes = st.sampled_from(DTYPES)
randoms = st.randoms(use_true_random=True)
fewer = settings(max_examples=settings().max_examples // 2)


def sample(name, **options):
    return tm2rnn.compile(tm2rnn.load(f"sample:{name}"), **options)


def circuit(*lines):
    return tm2rnn.compile(tm2rnn.parse("\n".join(["network n", "reads a b", *lines])))


@fewer
@given(
    spec=strategies.machines(lively=False),
    random=randoms,
    dtype=dtypes,
    optimize=st.booleans(),
)
def test_random_machines_are_exact_at_the_stated_depth(spec, random, dtype, optimize):
    network = filled_to_depth(spec, dtype, optimize, random)

    assert_exact_within_depth(network, dtype, reading(network, "a" * 20))


@fewer
@given(
    spec=strategies.realtime_machines(lively=False) | strategies.languages(),
    random=randoms,
    dtype=dtypes,
    optimize=st.booleans(),
)
def test_random_readers_are_exact_to_the_stated_depth(spec, random, dtype, optimize):
    network = tm2rnn.compile(spec, optimize=optimize)
    word = random.choices(network.alphabet, k=20)

    assert_exact_within_depth(network, dtype, reading(network, word))


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "name", [each.name for each in tm2rnn.list_samples().samples if each.kind == "machine"]
)
def test_the_sample_machines_are_exact_at_the_stated_depth(name, dtype, optimize):
    spec = tm2rnn.load(f"sample:{name}")
    network = filled_to_depth(spec, dtype, optimize, random.Random(0))

    assert assert_exact_within_depth(network, dtype, reading(network, "a" * 30)) > (0, 0)


def runs_from_depth(name, cells):
    """Runs that reach that many cells, and then work there."""
    network, chance = sample(name), random.Random(cells)
    for _ in range(12):
        if name == "dyck2":
            opening = "".join(chance.choices("([", k=cells))
            closing = opening[::-1].translate(str.maketrans("([", ")]"))
            yield from exact_steps(network, reading(network, opening + closing[:5]))
        else:
            store = network.layout.input_store
            left = cells if store.kind == "tape" else 0
            word = chance.choices(store.symbols, k=left + cells)
            started = tm2rnn.compile(network, input=word, head=left)
            yield from exact_steps(started, reading(network, "a" * 8))


def first_wrong_depth(name, dtype, judge):
    """The fewest cells in a state from which a step is found to round."""
    network = sample(name)
    floats = Floats(network, dtype)
    for cells in range(stated(network, dtype).exact_depth, 40):
        for before, token, after in runs_from_depth(name, cells):
            if fullness(network, before)[0] == cells and not judge(floats, before, token, after):
                return cells
    raise AssertionError("floats never failed")


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ["bb5", "reverse", "minsky", "dyck2"])
def test_floats_really_fail_just_past_the_stated_cells(name, dtype):
    depth = stated(sample(name), dtype).exact_depth

    assert depth < first_wrong_depth(name, dtype, Floats.is_exact) <= depth + 3


def after_many(network, length):
    """The state after a^length, for a network whose neurons by then grow linearly."""
    (tenth, _, eleventh) = list(exact_steps(network, reading(network, "a" * 11)))[-1]
    return {at: x + (length - 10) * (eleventh[at] - x) for at, x in tenth.items()}


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_counter_is_exact_at_the_stated_count_and_not_at_twice_that(dtype):
    network = sample("anbn")
    count, floats = stated(network, dtype).exact_count, Floats(network, dtype)

    def is_exact_from(count):
        start = after_many(network, count - 3)
        steps = list(exact_steps(network, [0, 0, 0, 1, 1, 1], start))
        assert max(fullness(network, before)[1] for before, _, _ in steps) == count
        return all(floats.is_exact(*each) for each in steps)

    assert is_exact_from(count)
    assert not is_exact_from(2 * count + 2)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_clock_without_a_layout_gets_every_step_that_it_really_has(dtype):
    network = sample("leaky")
    exact, floats = stated(network, dtype), Floats(network, dtype)

    # `$` is the first step.
    last, first_wrong = exact_steps(network, [0, 0], after_many(network, exact.exact_depth - 2))

    assert exact.measure == "steps"
    assert floats.is_exact(*last)
    assert not floats.is_exact(*first_wrong)


@pytest.mark.parametrize(
    ("lines", "steps"),
    [
        (["relu x = 1/2 x + 1"], 24),
        (["relu x = 2 x", f"init x = {2**125}"], 2),
        (["relu x = 1/2 x", f"init x = 1/{2**123}"], 3),
        (["relu x = x + 1048576 [a] + [b]"], 16),
        (["relu x = x + 65536 [a] + [b]"], 256),
        (["relu x = 1", "relu y = x", "relu z = y + x"], None),
        (["sat x = x + 1/1024"], None),
        (["relu x = 1/2 x - 1"], None),
        (["relu x = x", "init x = 1/3"], 0),
    ],
)
def test_steps_without_a_layout(lines, steps):
    text = "\n".join(["network n", "reads a b", *lines])

    assert stated(tm2rnn.compile(tm2rnn.parse(text), optimize=False)).exact_depth == steps


def test_quadratic_growth_is_followed_and_not_taken_for_linear():
    network = circuit("relu t = t + 1", "relu x = x + t", "probe x = x")
    steps = stated(network).exact_depth

    assert steps * (steps - 1) // 2 <= 2**24 < (steps + 1) * steps // 2


@given(spec=strategies.circuits(dyadic=True), random=randoms, optimize=st.booleans())
def test_random_circuits_are_exact_for_the_stated_steps(spec, random, optimize):
    """With so few bits, even a linear growth reaches its limit in a short run."""
    narrow = FloatType("narrow", size=2, precision=7, least_exponent=-30)
    network = tm2rnn.compile(spec, optimize=optimize)
    depth, weights = exactness(network, narrow).exact_depth, network.weights
    favourite = random.choices(range(len(weights.tokens)), k=2)
    tokens = random.choices(favourite, k=150 if depth is None else min(depth, 150))

    for before, token, _ in exact_steps(network, tokens):
        for to, drive in enumerate(weights.drives):
            terms = [weight * before.get(at, 0) for at, weight in drive.terms.items()]
            terms = sorted([*terms, drive.constant, weights.tokens[token].get(to, ZERO)])
            assert all(map(narrow.holds, [*terms, *accumulate(terms), *accumulate(terms[::-1])]))


def test_a_stack_and_a_counter_share_the_bits():
    spec = tm2rnn.parse(
        "machine both\nstack s over 0 1\ncounter c\nstart q\n"
        "q, s = 0, c > 0 -> q, pop s, c -= 1\nq, s = 1 -> q, pop s, c += 7"
    )

    exact = stated(tm2rnn.compile(spec))

    assert exact.measure == "cells"
    assert exact.exact_depth >= 8
    assert exact.exact_count >= 64


@pytest.mark.parametrize("optimize", [True, False])
def test_a_stack_that_stays_empty_sets_no_limit(optimize):
    spec = tm2rnn.parse(
        "realtime r\nreads x\nstack s over a\nstart q\naccept q, s empty\nq, read x -> q"
    )

    assert stated(tm2rnn.compile(spec, optimize=optimize)).exact_depth is None


def test_a_rule_that_pops_twice_keeps_most_of_the_depth():
    spec = tm2rnn.parse(
        "machine m\nstack s over a b c\nstart q\nq, s = x -> q, pop s, pop s   for x in a b c"
    )
    network = filled_to_depth(spec, "float32", True, random.Random(1))

    assert stated(network).exact_depth >= 4
    assert assert_exact_within_depth(network, "float32", reading(network, "aaaa")) > (0, 0)


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("dtype", DTYPES)
def test_a_queue_that_pops_and_pushes_a_long_word_has_a_depth_in_cells(dtype, optimize):
    spec = tm2rnn.parse(
        "machine m\nqueue u over a b\nstart q\n"
        "q, u = a -> q, pop u, push u a, push u b, push u b, push u b\nq, u = b -> q, pop u"
    )
    network = filled_to_depth(spec, dtype, optimize, random.Random(1))

    assert stated(network, dtype).measure == "cells"
    assert assert_exact_within_depth(network, dtype, reading(network, "a" * 20)) > (0, 0)


def test_a_store_in_an_unknown_encoding_gets_a_depth_in_steps():
    assert stated(in_unknown_encoding(sample("reverse"))).measure == "steps"


def test_a_large_machine_is_as_deep_as_a_small_one():
    def ring(states):
        rules = "\n".join(
            f"q{at}, t = {read} -> q{(at + 1 + read) % states}, write t {1 - read}, {move} t"
            for at, (read, move) in product(range(states), enumerate(["left", "right"]))
        )
        return tm2rnn.compile(
            tm2rnn.parse(f"machine m\ntape t over 0 1 blank 0\nstart q0\n{rules}")
        )

    assert stated(ring(300)).exact_depth == stated(ring(3)).exact_depth


def test_a_neuron_that_the_layout_does_not_explain_is_not_taken_for_a_flag():
    network = sample("pattern")
    doubling = Affine({network.neurons: Rational(3)}, ONE)
    extended = replace(
        network,
        neuron_names=(*network.neuron_names, "extra"),
        weights=Weights([*network.weights.drives, doubling], network.weights.tokens),
    )

    assert stated(network).exact_depth is None
    assert stated(extended).measure == "steps"
    assert stated(extended).exact_depth <= 16
    assert "the layout does not account" in stated(extended).notes[0]


@given(st.floats(allow_nan=False, allow_infinity=False, min_value=-3e38, max_value=3e38))
def test_rounding_agrees_with_the_hardware(number):
    (single,) = struct.unpack("f", struct.pack("f", number))

    assert float_type("float32").nearest(Rational(number)) == single
    assert float_type("float64").nearest(Rational(number) / 3) == number / 3


def test_float32_is_rounded_once():
    just_past_a_tie = 1 + Rational(1, 2**24) + Rational(1, 2**80)

    assert float_type("float32").nearest(just_past_a_tie) == 1 + 2**-23
