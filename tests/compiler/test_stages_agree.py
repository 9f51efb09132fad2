"""Interpreter, stack machine, circuit and network agree on random machines."""

from pathlib import Path

import pytest
from hypothesis import settings, strategies as st

import tm2rnn
from tests.support.generators import given_afresh, machine_runs
from tm2rnn.core.configuration import Configuration
from tm2rnn.specs.interpreters.machine import Interpreter
from tm2rnn.specs.interpreters.table_memory import TableRun


@pytest.mark.parametrize("optimize", [True, False])
@settings(max_examples=60)
@given_afresh(machine_runs())
def test_every_stage_agrees_at_every_step(optimize, run):
    machine, word, head = run
    options = {"stages": True, "backend": "reference", "max_steps": 50, "optimize": optimize}

    assert tm2rnn.check(machine, inputs=[word], head=head, **options).divergence is None


@pytest.mark.parametrize("optimize", [True, False])
@settings(max_examples=60)
@given_afresh(machine_runs())
def test_long_runs_on_the_kernel_end_where_the_interpreter_does(optimize, run):
    machine, word, head = run
    interpreter = Interpreter.starting(machine, machine.read_input(word, head))
    # A step with a queue takes time in proportion to its length.
    most = 100 if machine.has_queue else 3_000
    steps = sum(interpreter.step() for _ in range(most))
    expected = interpreter.configuration()

    checked = tm2rnn.check(machine, inputs=[word], head=head, max_steps=most, optimize=optimize)
    network = tm2rnn.compile(machine, optimize=optimize)
    result = tm2rnn.run(network, word, head=head, max_steps=most)

    assert checked.divergence is None
    assert checked.longest_run == result
    assert (result.steps, result.state, result.rule) == (steps, expected.state, expected.rule)
    for name, contents in (result.stacks | result.queues | result.counters).items():
        assert expected.stores[name] == (contents if name in result.counters else tuple(contents))


def test_the_table_interpreter_runs_on_past_the_edge_of_its_room():
    machine = tm2rnn.parse("machine m\nstack s over a\nstart q\nq -> q, push s a, push s a, pop s")
    table = TableRun(machine, Configuration("q", None, {"s": ()}))

    assert len(table.advance(5_000)) == 5_000
    assert table.configuration().stores == {"s": ("a",) * 5_000}


@given_afresh(machine_runs())
def test_the_table_interpreter_matches_the_plain_one(run):
    machine, word, head = run
    plain = Interpreter.starting(machine, machine.read_input(word, head))
    table = TableRun(machine, plain.configuration())

    # The last stretch is long enough to outgrow the table interpreter's memory.
    for stretch in [0, *[1] * 30, 7, 5_000]:
        assert len(table.advance(stretch)) == sum(plain.step() for _ in range(stretch))
        now, found = plain.configuration(), table.configuration()
        assert (found.state, found.stores) == (now.state, now.stores)


def test_the_random_machines_run_long_and_pop_deep():
    runs = []
    given_afresh(run=machine_runs())(lambda run: runs.append(run))()

    long_runs = deep_pops = halts = 0
    for machine, word, head in runs:
        interpreter = Interpreter.starting(machine, machine.read_input(word, head))
        tallest, deepest_fall = {}, 0
        for _ in range(50):
            for name, contents in interpreter.configuration().stores.items():
                halves = contents if hasattr(contents, "left") else [contents]
                for side, half in enumerate(each for each in halves if isinstance(each, tuple)):
                    tallest[name, side] = max(tallest.get((name, side), 0), len(half))
                    deepest_fall = max(deepest_fall, tallest[name, side] - len(half))
            running = interpreter.step()
        long_runs += running
        halts += not running
        deep_pops += deepest_fall >= 10

    assert long_runs >= 70
    assert deep_pops >= 30
    assert halts >= 8


@given_afresh(machine_runs())
def test_weights_never_depend_on_the_input(run):
    machine, word, head = run

    assert tm2rnn.compile(machine, input=word, head=head).weights == tm2rnn.compile(machine).weights


@settings(max_examples=30)
@given_afresh(machine_runs(), st.booleans())
def test_an_emitted_circuit_reads_back_as_the_same_network(run, optimize):
    machine, word, head = run
    options = {"input": word, "head": head, "optimize": optimize}
    direct = tm2rnn.compile(machine, **options)

    again = tm2rnn.compile(tm2rnn.parse(tm2rnn.emit(machine, "circuit", **options)), optimize=False)

    for part in ("neuron_names", "weights", "initial"):
        assert getattr(again, part) == getattr(direct, part)
    assert again.readouts.probes == direct.readouts.probes


def test_a_neuron_that_its_last_digits_turn_off_adds_nothing(monkeypatch):
    """The kernel learns the sign of one of this queue's ramps only in the step after."""
    monkeypatch.setattr("tm2rnn.runtime.backends.kernel.run._is_worth_loading", lambda *_: True)
    machine = tm2rnn.load(Path(__file__).parent.parent / "fixtures/short-queue.tm")

    result = tm2rnn.run(machine, "c" * 18, max_steps=85)

    assert "".join(result.queues["u"]) == "bbcbcbcb"
