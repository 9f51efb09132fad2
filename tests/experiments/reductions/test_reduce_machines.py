"""Halting and primes as questions about networks, and the folders that hold them."""

import json
import os
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

import tm2rnn
from tm2rnn import strategies

BB4 = tm2rnn.load("sample:bb4")
AT_ONCE = tm2rnn.parse("machine at_once\nstack s over a\nstart q\nq, s = a -> q, pop s")
LOOP = tm2rnn.parse("machine loop\ncounter c\nstart p\np, c < 9 -> q, c += 1\nq -> p, c -= 1")
GROWS = tm2rnn.parse("machine grows\ncounter c\nstart p\np, c != 1 -> p, c += 2")
QUESTIONS = ["consistency", "best-string", "equivalence", "minimization"]


def test_the_busy_beaver_has_its_best_string_at_length_135(cli):
    printed = cli("reduce", "best-string", "sample:bb4", "-o", "out")
    found = cli("best", "out/network.json", "--json").json

    assert printed.json == json.loads(Path("out/instance.json").read_text())
    assert (printed.json["answer"], printed.json["threshold"]) == (True, "1/4")
    assert (found["verdict"], found["string"]) == ("optimal", "a" * 135)
    assert found["weight"] == pytest.approx(0.360770676388, rel=1e-11)
    assert printed.json["witness"] == found["string"]


@pytest.mark.parametrize(
    ("steps", "length", "weight"),
    [(0, 1, 0.64), (1, 2, 0.474074074074), (6, 8, 0.297220902488), (24, 31, 0.396038444175)],
)
def test_the_best_string_follows_the_halting_time(steps, length, weight):
    instance = tm2rnn.reduce("best-string", AT_ONCE, input="a" * steps)

    found = tm2rnn.best(instance.network)

    assert (found.verdict, found.string, instance.witness) == (
        "optimal",
        "a" * length,
        "a" * length,
    )
    assert found.weight == pytest.approx(weight, rel=1e-11)
    assert tm2rnn.run(instance.source).steps == steps


def test_a_looping_machine_has_nothing_above_a_quarter():
    instance = tm2rnn.reduce("best-string", LOOP)

    found = tm2rnn.best(instance.network, max_length=300)

    assert (instance.answer, instance.witness) == (False, None)
    assert "recurs 2 steps later" in instance.evidence
    assert (found.string, found.weight) == ("", pytest.approx(0.2))
    assert tm2rnn.best(instance.network, above="1/4", max_length=300).verdict in ("no", "undecided")


def test_consistency_is_halting():
    halting, looping = (tm2rnn.reduce("consistency", each) for each in (BB4, LOOP))

    assert (halting.answer, looping.answer) == (True, False)
    assert tm2rnn.mass(halting.network).lower == pytest.approx(1)
    assert tm2rnn.mass(looping.network).lower == pytest.approx(0.370866337307)


@pytest.mark.parametrize("steps", [0, 1, 2, 7])
def test_a_halting_machine_differs_from_the_uniform_network(steps):
    instance = tm2rnn.reduce("equivalence", AT_ONCE, input="a" * steps)

    (row,) = tm2rnn.compare(instance.other, instance.network, on="weights").results

    assert (instance.answer, row.verdict) == (False, "differ")
    assert row.string == instance.witness == "a" * max(steps - 1, 0)
    assert tm2rnn.reduce("minimization", AT_ONCE, input="a" * steps).answer is False


def test_a_looping_machine_is_equivalent_to_no_neurons(cli):
    Path("loop.tm").write_text(str(LOOP))

    assert cli("reduce", "equivalence", "loop.tm", "-o", "out").json["answer"] is True
    compared = cli("compare", "out/other.json", "out/network.json", "--on", "weights", "--json")
    assert compared.json["results"][0]["verdict"] == "equivalent"
    assert tm2rnn.load("out/other.json").neurons == 0


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_limit_is_no_answer(question):
    assert tm2rnn.reduce(question, GROWS, max_steps=5_000).answer is None
    assert tm2rnn.reduce(question, BB4, max_steps=106).answer is None
    assert tm2rnn.reduce(question, BB4, max_steps=107).answer is (question in QUESTIONS[:2])


def counting_to(count, then):
    return f"machine m\ncounter c\nstart a\na, c < {count} -> a, c += 1\na, c = {count} -> {then}"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("1RB1LB_1LA0RA", "no rules lead to a state where it can stop"),
        (counting_to(500, "b\nb -> b, c += 1"), "in state 'b'"),
        ("0RA---", "recurs 1 step later"),
        (counting_to(70_000, "a, c -= 70000"), "recurs 70,001 steps later"),
    ],
)
def test_a_machine_is_shown_never_to_halt(text, reason):
    instance = tm2rnn.reduce("consistency", tm2rnn.parse(text))

    assert instance.answer is False
    assert reason in instance.evidence


def test_a_count_beyond_a_machine_word_is_followed_too():
    looping = tm2rnn.parse("machine m\ncounter c\nstart a\na, c > 0 -> b, c += 1\nb -> a, c -= 1")

    assert tm2rnn.reduce("consistency", looping, input=10**30).answer is False
    assert (
        tm2rnn.reduce(
            "consistency", tm2rnn.load("sample:double"), input=10**30, max_steps=99
        ).answer
        is None
    )


@settings(max_examples=60)
@given(
    machine=strategies.machines(lively=False),
    data=st.data(),
)
def test_an_answer_agrees_with_a_longer_run(machine, data):
    word = data.draw(strategies.inputs(machine))

    instance = tm2rnn.reduce("minimization", machine, input=word, max_steps=100)

    run = tm2rnn.run(machine, word, max_steps=2_000)
    assert (instance.answer is False) == (run.outcome == "halted" and run.steps <= 100)
    assert instance.answer is not True or run.outcome == "out_of_steps"


@pytest.mark.parametrize(("primes", "length"), [(1, 5), (2, 10), (3, 40), (4, 265), (5, 2_890)])
def test_a_few_neurons_have_a_long_best_string(primes, length):
    instance = tm2rnn.reduce("primes", primes)

    found = tm2rnn.best(instance.network)

    assert instance.network.neurons == 2 * primes + 4
    assert (found.verdict, len(found.string), instance.witness) == ("optimal", length, found.string)


def test_a_witness_too_long_to_write_is_left_out(cli):
    printed = cli("reduce", "primes", 2_000, "-o", "out").json

    assert (printed["answer"], printed["witness"]) == (True, None)
    assert tm2rnn.compile(tm2rnn.load("out/source.rnn")).neurons == 4_004


def contents(folder):
    return {each.name: each.read_bytes() for each in Path(folder).iterdir()}


def test_a_new_instance_replaces_an_old_one_whole_and_leaves_other_files(cli):
    cli("reduce", "equivalence", "sample:bb4", "-o", "out")
    Path("out/notes.txt").write_text("mine")

    assert cli("reduce", "ilp", "sample:pick_one", "-o", "out").status == 0
    assert contents("out").keys() == {"instance.json", "network.json", "source.ilp", "notes.txt"}


@pytest.mark.parametrize("failing_move", range(7))
def test_a_write_that_fails_midway_leaves_the_old_instance(failing_move, tmp_path, monkeypatch):
    tm2rnn.reduce("equivalence", BB4, output=tmp_path)
    before, rename, moves = contents(tmp_path), Path.rename, iter(range(99))

    def unreliable(source, destination):
        if next(moves) == failing_move:
            raise OSError(28, os.strerror(28))
        return rename(source, destination)

    monkeypatch.setattr(Path, "rename", unreliable)

    with pytest.raises(tm2rnn.InputError, match="cannot write"):
        tm2rnn.reduce("primes", 2, output=tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ilp", "sample:bb4"], "is not a 0-1 program"),
        (["consistency", "sample:anbn"], "is not a machine that runs until it halts"),
        (["ilp", "sample:pick_one", "--gap", "1.5"], "at least 2"),
        (["ilp", "sample:pick_one", "--gap", "3", "--padded"], "choose one"),
        (["ilp", "sample:pick_one", "--input", "010"], "only a machine takes an input"),
        (["ilp", "sample:pick_one", "--time-limit", "nan"], "0 or more seconds"),
        (["best-string", "sample:bb4", "--guided"], "only a 0-1 program"),
        (["primes", "0"], "1 or more"),
        (["primes", "2", "--set", "N=3"], "reads no spec"),
        (["primes", "three"], "how many primes"),
        (["primes", "9" * 30], "past the limit"),
    ],
)
def test_bad_input_writes_nothing(cli, arguments, message):
    finished = cli("reduce", *arguments, "-o", "out")

    assert (finished.status, contents(".")) == (2, {})
    assert message in finished.err


def test_a_description_that_nests_without_end_is_not_overwritten(cli):
    Path("instance.json").write_text('{"a":' + "[" * 10**6)
    before = contents(".")

    assert "not part of an instance" in cli("reduce", "primes", 2, "-o", ".").err
    assert contents(".") == before


def test_a_network_that_is_no_part_of_an_instance_is_not_overwritten(cli):
    cli("compile", "sample:bb4", "-o", "network.json")
    before = contents(".")

    assert "not part of an instance" in cli("reduce", "primes", 2, "-o", ".").err
    assert contents(".") == before
