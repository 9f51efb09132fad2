"""With `--stream`, a machine's network reads its input as tokens."""

from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import settings, strategies as st

import tm2rnn
from tests.support.backends import everywhere
from tests.support.generators import given_afresh
from tests.support.networks import as_data, as_network, nudged
from tests.support.samples import sample
from tm2rnn import strategies


def halt_levels(data, tokens):
    """From the file alone: the `halt` probe at h_0 and after each token."""
    hidden, probe = {at: Fraction(x) for at, x in data["h0"]}, data["probes"]["halt"]
    for token in [*tokens, None]:
        yield Fraction(probe["bias"]) + sum(
            Fraction(x) * hidden.get(at, 0) for at, x in probe["weights"]
        )
        sums = {at: Fraction(x) for at, x in data["b"]}
        for to, source, x in data["W"]:
            sums[to] = sums.get(to, 0) + Fraction(x) * hidden.get(source, 0)
        for to, column, x in data["U"]:
            sums[to] = sums.get(to, 0) + Fraction(x) * ([*data["alphabet"], "$"][column] == token)
        hidden = {at: level for at, level in sums.items() if level > 0}


@pytest.mark.parametrize(
    ("name", "word"), [("reverse", "0110"), ("reverse", ""), ("add", "11+1"), ("double", 3)]
)
def test_the_pulse_comes_n_plus_3_steps_later(name, word):
    tokens = "1" * word if isinstance(word, int) else word
    data = as_data(tm2rnn.compile(sample(name), stream=True))
    steps = tm2rnn.run(sample(name), word).steps

    levels = halt_levels(data, ["$", *tokens, *"$" * (steps + 10)])

    assert {time: level for time, level in enumerate(levels) if level} == {
        len(tokens) + 3 + steps: 1
    }


@settings(max_examples=100)
@given_afresh(
    strategies.machines(lively=False, max_stores=2, max_symbols=3), st.booleans(), st.data()
)
def test_a_streamed_machine_runs_as_the_plain_one_does(machine, optimize, data):
    words = [data.draw(strategies.inputs(machine, max_size=size)) for size in (2, 30)]
    network = as_network(as_data(tm2rnn.compile(machine, stream=True, optimize=optimize)))

    streamed, plain = (tm2rnn.run(each, words[1], max_steps=40) for each in (network, machine))

    assert replace(streamed, notes=[]) == plain
    assert tm2rnn.check(machine, inputs=words, max_steps=40, stream=True, optimize=optimize).ok


@everywhere
@pytest.mark.parametrize("name", ["palindrome", "double"])
def test_every_back_end_streams(place, name):
    result = tm2rnn.check(sample(name), all_inputs=4, random=5, stream=True, **place)

    assert result == tm2rnn.check(sample(name), all_inputs=4, random=5)


def test_a_streamed_network_can_be_tested_against_a_function():
    strategies.assert_equivalent(
        tm2rnn.compile(sample("reverse"), stream=True), lambda w: w[::-1], max_examples=30
    )


def test_a_wrong_loader_is_caught():
    data = as_data(tm2rnn.compile(sample("reverse"), stream=True))

    reading = [at for at, (_, token, _) in enumerate(data["U"]) if token < len(data["alphabet"])]

    assert reading
    for at in reading:
        network = as_network(nudged(data, "U", at, Fraction(-1, 2)))
        assert not tm2rnn.check(sample("reverse"), all_inputs=3, network=network).ok


def test_an_input_too_long_for_floats_gives_no_answer():
    network = tm2rnn.compile(sample("reverse"), stream=True)

    assert tm2rnn.run(network, "011", dtype="float32").stacks["dst"] == list("110")
    result = tm2rnn.run(network, "01" * 20, dtype="float32")
    assert (result.outcome, result.steps, result.depth) == ("precision_exhausted", 0, 40)


def test_the_commands_say_what_it_costs_and_what_cannot_be_streamed(cli):
    assert "n + 3 steps" in cli("compile", "sample:reverse", "--stream", "-o", "net.json").err
    assert "took 7 steps more" in cli("run", "net.json", "--input", "0110").err
    assert (
        cli("export", "sample:reverse", "--stream", "--unbounded", "-o", "net.npz", "--json").json[
            "measure"
        ]
        == "steps"
    )
    assert "reads tokens already" in cli("check", "sample:anbn", "--stream").err
    assert "head at 0" in cli("run", "sample:bb4", "--stream", "--input", "101", "--head", 1).err
