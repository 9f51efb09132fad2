"""Realtime machines: their meaning, their networks, and the checks on them."""

from dataclasses import replace
from fractions import Fraction
from random import Random

import pytest
from hypothesis import settings

import tm2rnn
from tests.support.generators import given_afresh, randoms
from tests.support.networks import as_data, as_network, nudged
from tests.support.plain_network import read_outs
from tm2rnn.compiler import pipeline
from tm2rnn.ir.network.reading import read_network
from tm2rnn.ir.network.writing import format_network
from tm2rnn.specs.interpreters.recognizer import interpreter_for
from tm2rnn.specs.rule_table import analyse
from tm2rnn.strategies import realtime_machines


@pytest.mark.parametrize("optimize", [True, False])
@settings(max_examples=60)
@given_afresh(realtime_machines(lively=False, max_symbols=4), randoms)
def test_every_stage_agrees_after_every_token(optimize, spec, random):
    words = [random.choices(spec.reads, k=25) for _ in range(2)]
    backend = "kernel" if optimize else "reference"

    result = tm2rnn.check(
        spec, inputs=words, all_inputs=2, stages=True, optimize=optimize, backend=backend
    )

    assert result.divergence is None


@settings(max_examples=40)
@given_afresh(
    realtime_machines(lively=False),
    randoms,
)
def test_run_and_score_report_what_the_interpreter_holds(spec, random):
    word = random.choices(spec.reads, k=random.choice([0, 3, 200]))
    oracle = interpreter_for(spec)
    moment = oracle.start()
    for token in word:
        moment = oracle.after(moment, token)
    network = read_network(format_network(tm2rnn.compile(spec)), "saved")

    result = tm2rnn.run(network, word)

    assert (result.state, result.steps) == (moment.state, len(word))
    assert result.accepted == (oracle.accepts(moment) if spec.accept else None)
    assert tm2rnn.score(network, [word]).scores[0].accepted == result.accepted
    for store, contents in zip(spec.stores, moment.contents, strict=False):
        if store.kind == "counter":
            assert result.counters[store.name] == contents
        elif store.kind == "stack":
            assert result.stacks[store.name] == list(contents)


def test_the_random_machines_fold_and_keep_reading():
    specs, random = [], Random(0)
    given_afresh(spec=realtime_machines(lively=False))(lambda spec: specs.append(spec))()

    folding = alive = 0
    for spec in specs:
        oracle = interpreter_for(spec)
        moment = oracle.start()
        for token in random.choices(spec.reads, k=25):
            moment = oracle.after(moment, token)
        alive += moment.state is not None
        folding += any(
            rule.is_silent and rule.state in analyse(spec).reachable_states for rule in spec.rules
        )

    assert alive >= 70
    assert folding >= 20


def test_the_verdict_is_in_the_very_layer_that_reads_the_token():
    data = as_data(tm2rnn.compile(tm2rnn.load("sample:mirror")))

    assert [accept for accept, _ in read_outs(data, "ab#baa")] == [0, 0, 0, 0, 0, 1, 0]


SILENT = """
realtime pairs
reads a b
stack s over x y
start load
accept even
load -> look, push s x, push s y, push s y
look, s = y     -> drop, pop s
look, s != y    -> even
drop, s = y     -> even, pop s
even, read a    -> look, push s y
even, otherwise -> look, push s y, push s y
drop, read a, s != y -> even
"""


def test_silent_rules_run_after_the_boundary_and_before_each_verdict():
    spec = tm2rnn.parse(SILENT)

    results = [tm2rnn.run(spec, word) for word in ("", "a", "aa", "b", "ab")]

    assert [each.state for each in results] == ["even", "drop", "even", "even", None]
    assert [each.accepted for each in results] == [True, False, True, True, False]
    assert all(each.stacks == {"s": ["x"]} for each in results)
    assert results[-1].notes == ["no rule applies to token 2, so it rejects from there on"]


def test_folding_shows_in_the_stack_machine():
    assert tm2rnn.emit(tm2rnn.parse(SILENT), "machine").splitlines()[4:8] == [
        "read $ -> even, push s x",
        "drop, read a, s != y -> even",
        "even, read a, s != y -> drop",
        "even, read a, s = y -> even, pop s",
    ]


def test_trace_has_a_line_for_the_boundary_and_each_token():
    seen = []

    tm2rnn.run(tm2rnn.load("sample:mirror"), "a#bb", trace=seen.append)

    assert [(now.steps, now.state, now.stacks["seen"]) for now in seen] == [
        (0, "first", []),
        (1, "first", ["a"]),
        (2, "second", ["a"]),
        (3, None, ["a"]),
    ]


def test_predictions_default_to_even_and_epsilon_can_be_set():
    spec = tm2rnn.parse("""
        realtime r
        reads a b
        counter c
        start q
        epsilon 1/10
        q, read a -> q, c += 1
        predict q, c = n -> a n, b 0, end 0.9   for n in 0 1
    """)

    weights = [each.weight for each in tm2rnn.score(spec, ["", "aa", "b"]).scores]

    assert weights == pytest.approx([9 / 11, 1 / 11 * 1 / 2 * 1 / 3, 1 / 11 * 1 / 3], rel=1e-14)


@pytest.mark.parametrize("sample", ["mirror", "dyck1", "anbncn"])
def test_every_corruption_that_changes_a_verdict_or_a_chance_is_caught(sample):
    spec = tm2rnn.load(f"sample:{sample}")
    data, word = as_data(tm2rnn.compile(spec)), spec.examples[0].input
    places = [(key, at) for key in ("W", "U", "b", "E") for at in range(len(data[key]))]
    good, random, caught = list(read_outs(data, word)), Random(0), 0

    for key, at in random.sample(places, min(len(places), 60)):
        bad = nudged(data, key, at, random.choice([1, -1, Fraction(1, 2**90)]))
        changed = [step for step, now in enumerate(read_outs(bad, word)) if now != good[step]]
        found = tm2rnn.check(spec, inputs=[word], network=as_network(bad)).divergence
        if changed:
            assert found.step <= changed[0]
            assert found.input == word[: found.step]
            caught += 1

    assert caught >= 10


def test_a_wrong_store_after_the_last_token_is_caught():
    text = "realtime r\nreads a\ncounter c\nstart q\nq, read a -> q, c += "
    wrong = tm2rnn.compile(tm2rnn.parse(text + "2"))

    found = tm2rnn.check(tm2rnn.parse(text + "1"), inputs=["a"], network=wrong).divergence

    assert (found.input, found.step, found.what, found.found) == ("a", 1, "counter c", "2")


def test_a_wrong_distribution_is_shown_as_chances():
    wrong = tm2rnn.compile(tm2rnn.parse("language l\nstrings a^n b^n where n ~ geometric 0.25"))

    found = tm2rnn.check(tm2rnn.load("sample:anbn"), network=wrong).divergence

    assert (found.input, found.what) == ("", "distribution")
    assert (found.expected, found.found) == ("a 0.5, b 5e-10, end 0.5", "a 0.75, b 5e-10, end 0.25")


def test_all_inputs_shares_prefixes_and_counts_every_string():
    result = tm2rnn.check(tm2rnn.load("sample:anbncn"), all_inputs=15)

    assert (result.ok, result.runs, result.accepted) == (True, (3**16 - 1) // 2, 6)


@pytest.mark.parametrize(
    ("stage", "function", "damage"),
    [
        (
            "counter machine",
            "lower_to_counters",
            lambda machine: replace(machine, accept=machine.accept[1:]),
        ),
        (
            "stack machine",
            "lower_realtime_to_stack_machine",
            lambda machine: replace(machine, predict=[]),
        ),
        ("circuit", "lower_compactly", lambda circuit: replace(circuit, logits={})),
    ],
)
def test_stages_names_the_first_to_go_wrong(stage, function, damage, monkeypatch):
    sound = getattr(pipeline, function)
    monkeypatch.setattr(pipeline, function, lambda *earlier: damage(sound(*earlier)))

    assert tm2rnn.check(tm2rnn.load("sample:anbn"), stages=True).divergence.stage == stage


def test_a_folding_that_would_explode_is_refused_with_its_size():
    lines = ["realtime r", "reads a", "start q", "q, read a -> p0", "p30 -> q"]
    for n in range(30):
        lines += [f"counter c{n}", f"p{n}, c{n} = 0 -> p{n + 1}", f"p{n}, c{n} > 0 -> p{n + 1}"]

    with pytest.raises(tm2rnn.SpecError, match="up to 1,073,741,824 rules") as caught:
        tm2rnn.compile(tm2rnn.parse("\n".join(lines)))

    assert caught.value.span.line == 4
