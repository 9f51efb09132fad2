"""The checker can fail, and fails at the right step."""

from dataclasses import replace
from fractions import Fraction
from itertools import islice
from random import Random

import pytest

import tm2rnn
from tests.support.networks import LATE_FAULT, as_data, as_network, nudged
from tests.support.plain_network import hidden_states, level, observed
from tm2rnn.compiler import pipeline
from tm2rnn.core.affine import Affine


def first_change(good_run, data):
    steps = enumerate(zip(good_run, hidden_states(data), strict=False))
    return next((step for step, (good, now) in steps if observed(data, now) != good), None)


@pytest.mark.parametrize(
    ("sample", "word", "steps"),
    [("bb4", "", 107), ("reverse", "1101001" * 6, 43), ("double", "9", 10), ("add", "11+1", 9)],
)
def test_every_corruption_that_changes_the_decoded_run_is_caught_where_it_does(sample, word, steps):
    spec = tm2rnn.load(f"sample:{sample}")
    data = as_data(tm2rnn.compile(spec, input=word))
    good_run = [observed(data, hidden) for hidden in islice(hidden_states(data), steps + 1)]
    changes = [1, -1, Fraction(1, 4), Fraction(-1, 2**20), Fraction(1, 2**90), Fraction(1, 3)]
    places = [(key, at) for key in ("W", "b", "h0") for at in range(len(data[key]))]
    random, caught = Random(0), 0

    for key, at in random.sample(places, min(len(places), 240)):
        bad = nudged(data, key, at, random.choice(changes))
        expected_step = first_change(good_run, bad)
        found = tm2rnn.check(spec, inputs=[word], network=as_network(bad)).divergence

        if expected_step is None:
            # What is left to go wrong is the `halt` pulse, after the run.
            assert found is None or (found.step > steps and found.what == "probe halt")
        else:
            assert found.step == expected_step, (key, at)
            assert found.expected != found.found
            caught += 1

    assert caught > min(len(places), 240) / 5


@pytest.mark.parametrize("backend", ["kernel", "reference"])
@pytest.mark.parametrize("depth", [0, 7, 23, 24, 25, 40, 599])
def test_a_wrong_digit_at_any_depth_of_the_input_is_seen_at_once(depth, backend):
    spec = tm2rnn.load("sample:reverse")
    data = as_data(tm2rnn.compile(spec, input="0" * 600))
    value = next(at for at, (_, x) in enumerate(data["h0"]) if "/" in x)
    bad = nudged(data, "h0", value, Fraction(2, 4 ** (depth + 1)))

    found = tm2rnn.check(spec, inputs=["0" * 600], network=as_network(bad), backend=backend)

    place = f"at depth {depth}" if depth else "on top"
    assert (found.verdict, found.divergence.step) == ("diverged", 0)
    assert found.divergence.what == "stack src"
    assert found.divergence.expected.startswith(f"0 {place}: ")
    assert found.divergence.found.startswith(f"1 {place}: ")


@pytest.mark.parametrize("depth", [3, 11, 200, 4_999, 5_000])
def test_a_deep_digit_that_goes_wrong_late_is_reported_then_and_not_when_it_surfaces(depth):
    spec = tm2rnn.parse(LATE_FAULT)
    data = as_data(tm2rnn.compile(spec, input=5_000))
    strike, idle = (data["neurons"].index(name) for name in ("strike_rule1", "s_pop0_push0"))
    weight = next(at for at, entry in enumerate(data["W"]) if entry[:2] == [idle, strike])
    bad = nudged(data, "W", weight, Fraction(2, 4 ** (depth + 1)))

    found = tm2rnn.check(spec, inputs=[5_000], network=as_network(bad)).divergence

    assert (found.step, found.what) == (5_002, "stack s")
    assert f"at depth {depth:,}" in found.found


def reverse_that_mishandles_ones():
    return tm2rnn.parse("""
        machine reverse
        stack src over 0 1
        stack dst over 0 1
        output dst
        start move
        halt done
        move, src = x -> move, pop src, push dst 0   for x in 0 1
        move, src empty -> done
    """)


@pytest.mark.parametrize(
    ("options", "shortest"),
    [
        ({"inputs": ["0000001", "000", "001"]}, "001"),
        ({"all_inputs": 5}, "1"),
        ({"random": 20, "seed": 3}, "1"),
    ],
)
def test_the_shortest_failing_input_is_the_one_reported(options, shortest):
    wrong = tm2rnn.compile(reverse_that_mishandles_ones())

    found = tm2rnn.check(tm2rnn.load("sample:reverse"), network=wrong, **options).divergence

    assert (found.input, found.step, found.what) == (shortest, len(shortest), "stack dst")


@pytest.mark.parametrize("options", [{}, {"inputs": ["111"]}])
def test_a_saved_network_is_also_checked_on_the_input_that_it_holds(options):
    spec = tm2rnn.load("sample:reverse")
    bad = nudged(as_data(tm2rnn.compile(spec, input="00")), "h0", 0, 1)

    assert tm2rnn.check(spec, network=as_network(bad), **options).divergence.input == "00"


@pytest.mark.parametrize("probe", ["halt", "accept", "output"])
def test_a_wrong_probe_is_caught(probe):
    spec = tm2rnn.load("sample:add")
    data = as_data(tm2rnn.compile(spec))
    data["probes"][probe]["bias"] = "1/1024"

    found = tm2rnn.check(spec, inputs=["1011+110"], network=as_network(data)).divergence

    assert (found.what, found.step) == (f"probe {probe}", 0)


def test_a_halt_signal_that_stays_on_is_caught():
    spec = tm2rnn.load("sample:bb4")
    data = as_data(tm2rnn.compile(spec))
    stop = data["neurons"].index("Z_reached")
    data["W"].append([stop, stop, "1"])
    assert level(data["probes"]["halt"], next(islice(hidden_states(data), 108, None))) == 1

    found = tm2rnn.check(spec, network=as_network(data)).divergence

    assert (found.what, found.step, found.expected, found.found) == ("probe halt", 108, "0", "1")


def test_a_weight_on_a_token_is_not_ignored():
    spec = tm2rnn.load("sample:bb4")
    data = as_data(tm2rnn.compile(spec))
    data["U"].append([data["neurons"].index("Z_reached"), 0, "1"])

    assert tm2rnn.check(spec, network=as_network(data)).divergence.step == 2


def retarget(machine):
    first, *rest = machine.transitions
    return replace(machine, transitions=[replace(first, target="A"), *rest])


def raise_first_bias(circuit):
    name, unit = next(iter(circuit.units.items()))
    drive = Affine(unit.drive.terms, unit.drive.constant + 1)
    return replace(circuit, units={**circuit.units, name: replace(unit, drive=drive)})


@pytest.mark.parametrize(
    ("stage", "owner", "function", "damage"),
    [
        ("stack machine", pipeline, "lower_to_stack_machine", retarget),
        ("circuit", pipeline, "lower_compactly", raise_first_bias),
        ("optimized circuit", pipeline.passes, "optimize", raise_first_bias),
        (
            "network",
            pipeline,
            "lower_to_network",
            lambda n: as_network(nudged(as_data(n), "b", 0, 1)),
        ),
    ],
)
def test_stages_names_the_first_to_go_wrong(stage, owner, function, damage, monkeypatch):
    sound = getattr(owner, function)
    monkeypatch.setattr(owner, function, lambda *earlier: damage(sound(*earlier)))

    assert tm2rnn.check(tm2rnn.load("sample:bb4"), stages=True).divergence.stage == stage


@pytest.mark.parametrize(("key", "what"), [("W", "unit t"), ("E", "logit a"), ("e", "logit a")])
def test_a_corrupted_network_differs_from_its_circuit(key, what):
    spec = tm2rnn.load("sample:leaky")
    bad = nudged(as_data(tm2rnn.compile(spec)), key, 0, Fraction(1, 2**200))

    found = tm2rnn.check(spec, network=as_network(bad)).divergence

    assert found.what == what
    assert found.expected != found.found


@pytest.mark.parametrize(
    ("spec", "other", "reason"),
    [
        ("bb4", "reverse", "it has no store 't'"),
        ("bb4", "bb5", "it has a state 'E' that the spec lacks"),
        ("bb4", "minsky", "its tape 't' is over y 0 1 A, not 0 1"),
        ("bb4", "leaky", "it has no layout"),
        ("leaky", "bb4", "it has a `layout`"),
    ],
)
def test_a_network_for_another_spec_is_refused(spec, other, reason):
    network = tm2rnn.compile(tm2rnn.load(f"sample:{other}"))

    with pytest.raises(tm2rnn.NetworkError, match=reason):
        tm2rnn.check(tm2rnn.load(f"sample:{spec}"), network=network)


def test_a_verdict_that_the_spec_does_not_give_is_refused():
    text = "machine m\nstart q\nq -> done\n"
    accepting = tm2rnn.compile(tm2rnn.parse(text + "accept done"))

    with pytest.raises(tm2rnn.NetworkError, match="a probe 'accept' that the spec lacks"):
        tm2rnn.check(tm2rnn.parse(text + "halt done"), network=accepting)


def test_rules_may_be_reordered_and_respelt_without_recompiling():
    header = "machine m\ntape t over 0 1 blank 0\nstart A\nhalt Z\n"
    saved = tm2rnn.parse(header + "A, t = 0 -> A, write t 1\nA, t = 1 -> Z")
    edited = tm2rnn.parse(header + "A, t != 0 -> Z\nA, t in 0 -> A, write t 1")

    assert tm2rnn.check(edited, network=tm2rnn.compile(saved)).ok
