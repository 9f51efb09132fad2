"""Queues and `emit` clauses, from the language down to every back end."""

from collections import deque
from fractions import Fraction

import pytest
from hypothesis import given, settings, strategies as st

import tm2rnn
from tests.support.backends import everywhere
from tests.support.generators import given_afresh
from tests.support.networks import as_data, as_network, nudged
from tm2rnn import strategies

COPY = """
realtime copy
reads a b '#'
queue w over a b
start first
accept second, w empty
first, read x -> first, push w x for x in a b
first, read '#' -> second
second, read x, w = x -> second, pop w for x in a b
"""
ROTATE = """
machine rotate
queue w over a b
output w
start go
halt done
go, w = a -> go, pop w, push w b
go, w != a -> done
"""
RUNNING_PARITY = """
realtime running
reads 0 1
counter ones
start q
q, read 0 -> q
q, read 1, ones = 0 -> q, ones += 1
q, read 1, ones > 0 -> q, ones -= 1
emit q, ones > 0 -> odd
emit q, otherwise -> even
"""
QUEUE_MACHINES = strategies.machines(lively=False, kinds=["queue"], max_stores=2, max_symbols=3)
QUEUE_READERS = strategies.realtime_machines(lively=False, kinds=["queue"])


@pytest.mark.parametrize("backend", ["kernel", "reference", "numpy", "torch"])
def test_w_hash_w_is_three_rules(backend):
    spec, w = tm2rnn.parse(COPY), "abbab" * 30
    strings = ["#", f"{w}#{w}", f"{w}#{w[:-1]}a", f"{w}#{w[:-1]}", "ab#ba"]

    scores = tm2rnn.score(spec, strings, backend=backend).scores

    assert [each.accepted for each in scores] == [True, True, False, False, False]
    assert tm2rnn.check(spec, inputs=strings, all_inputs=4, backend=backend).ok


def test_a_queue_is_reported_front_first_and_survives_the_file(cli):
    tm2rnn.save(tm2rnn.compile(tm2rnn.parse(ROTATE)), "rotate.json")

    result = cli("run", "rotate.json", "--input", "aaba", "--json").json

    assert (result["queues"], result["stacks"]) == ({"w": list("babb")}, {})
    assert Fraction(result["probes"]["output"]) == Fraction(0b11011111, 4**4)
    assert "queue w: b a b b" in cli("run", "rotate.json", "--input", "aaba").out


@given(actions=st.lists(st.sampled_from("ab-"), max_size=5), word=st.text("ab", max_size=5))
def test_actions_apply_left_to_right_even_to_a_short_queue(actions, word):
    listed = "".join(", pop w" if each == "-" else f", push w {each}" for each in actions)
    rules = f"p -> q{listed}\nq, w = x -> x for x in a b\nq, w empty -> none"
    spec = tm2rnn.parse(f"machine m\nqueue w over a b\nstart p\nhalt a b none\n{rules}")
    queue = deque(word)
    for each in actions:
        if each != "-":
            queue.append(each)
        elif queue:
            queue.popleft()

    result = tm2rnn.run(spec, word)

    assert (result.queues["w"], result.state) == (list(queue), queue[0] if queue else "none")


@settings(max_examples=60)
@given_afresh(st.one_of(QUEUE_MACHINES, QUEUE_READERS), st.booleans(), st.data())
def test_every_stage_follows_a_machine_of_queues(spec, optimize, data):
    words = [data.draw(strategies.inputs(spec, max_size=size)) for size in (2, 25)]

    assert tm2rnn.check(spec, inputs=words, max_steps=40, stages=True, optimize=optimize).ok
    assert str(tm2rnn.parse(str(spec))) == str(spec)
    assert tm2rnn.emit(spec, "machine").count("\nqueue ") == len(spec.stores)


@everywhere
@pytest.mark.parametrize(
    ("text", "word"), [(ROTATE, "aaaba"), (COPY, "ab#ab"), (RUNNING_PARITY, "0110")]
)
def test_every_wrong_weight_gets_the_same_report_on_a_device(place, text, word):
    spec, caught = tm2rnn.parse(text), 0
    data = as_data(tm2rnn.compile(spec))
    for at in range(0, len(data["W"]), 7):
        options = {"inputs": [word], "network": as_network(nudged(data, "W", at, Fraction(1, 64)))}

        result = tm2rnn.check(spec, **options, **place)

        assert result == tm2rnn.check(spec, **options)
        caught += not result.ok
    assert caught > 1


def test_an_output_follows_each_token(cli):
    spec = tm2rnn.parse(RUNNING_PARITY)
    tm2rnn.save(tm2rnn.compile(spec), "running.json")

    result = tm2rnn.run(spec, "1011")

    assert result.emitted == ["odd", "odd", "even", "odd"]
    assert result.probes == {"emit.odd": 1, "emit.even": 0}
    assert "emitted: odd odd even odd" in cli("run", "running.json", "--input", "1011").out


@pytest.mark.parametrize("backend", ["kernel", "numpy"])
def test_a_wrong_output_is_caught(backend):
    other = tm2rnn.parse(RUNNING_PARITY.replace("ones > 0 -> odd", "ones > 1 -> odd"))

    result = tm2rnn.check(
        other, inputs=["01"], network=tm2rnn.compile(tm2rnn.parse(RUNNING_PARITY)), backend=backend
    )

    assert (result.divergence.step, result.divergence.what) == (2, "probe emit.even")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RUNNING_PARITY + "emit q, ones = 1 -> one", "outputs"),
        (RUNNING_PARITY + "emit r -> one", "unknown state 'r'"),
        (RUNNING_PARITY + "emit q, read 1 -> one", "only a rule can read"),
        (RUNNING_PARITY + "emit q", "emit q, GUARDS -> x"),
        (ROTATE + "emit go -> x", "no meaning in a 'machine'"),
        (ROTATE + "done -> done, left w", "which is a queue"),
        (ROTATE + "queue v", "queue q over a b"),
    ],
)
def test_mistakes_are_explained(text, message):
    with pytest.raises(tm2rnn.SpecError) as raised:
        tm2rnn.parse(text)

    assert message in str(raised.value)
