"""Interpreter, stack machine, circuit and network agree on random machines."""

from random import Random

import pytest
from generators import random_machine, randoms
from hypothesis import given, settings

import tm2rnn
from tm2rnn.specs.interpreter import Interpreter, starting_contents
from tm2rnn.specs.table_interpreter import TableInterpreter


@pytest.mark.parametrize("optimize", [True, False])
@given(randoms)
def test_every_stage_agrees_at_every_step(optimize, random):
    machine, word, head = random_machine(random)
    options = {"stages": True, "backend": "reference", "max_steps": 50, "optimize": optimize}

    assert tm2rnn.check(machine, inputs=[word], head=head, **options).divergence is None


@pytest.mark.parametrize("optimize", [True, False])
@given(randoms)
def test_long_runs_on_the_kernel_end_where_the_interpreter_does(optimize, random):
    machine, word, head = random_machine(random, stops=0.02)
    interpreter = Interpreter.starting(machine, machine.read_input(word, head))
    steps = sum(interpreter.step() for _ in range(3_000))
    expected = interpreter.configuration()

    checked = tm2rnn.check(machine, inputs=[word], head=head, max_steps=3_000, optimize=optimize)
    network = tm2rnn.compile(machine, optimize=optimize)
    result = tm2rnn.run(network, word, head=head, max_steps=3_000)

    assert checked.divergence is None
    assert checked.longest_run == result
    assert (result.steps, result.state, result.rule) == (steps, expected.state, expected.rule)
    for name, contents in (result.stacks | result.counters).items():
        assert expected.stores[name] == (contents if name in result.counters else tuple(contents))


@given(randoms)
def test_the_table_interpreter_matches_the_plain_one(random):
    machine, word, head = random_machine(random, stops=0.02)
    start = machine.read_input(word, head)
    plain, table = Interpreter.starting(machine, start), TableInterpreter(machine)
    table.load(machine.start, starting_contents(machine, start))

    # The last stretch is long enough to outgrow the table interpreter's memory.
    for stretch in [0, *[1] * 30, 7, 5_000]:
        assert table.run(stretch) == sum(plain.step() for _ in range(stretch))
        now = plain.configuration()
        assert (table.state, table.contents()) == (now.state, now.stores)


def test_the_random_machines_run_long_and_pop_deep():
    long_runs = deep_pops = halts = 0
    for seed in range(200):
        machine, word, head = random_machine(Random(seed))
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

    assert long_runs >= 140
    assert deep_pops >= 60
    assert halts >= 15


@given(randoms)
def test_weights_never_depend_on_the_input(random):
    machine, word, head = random_machine(random)

    assert (
        tm2rnn.compile(machine, input=word, head=head)._weights == tm2rnn.compile(machine)._weights
    )


@settings(max_examples=30)
@given(randoms)
def test_an_emitted_circuit_reads_back_as_the_same_network(random):
    machine, word, head = random_machine(random)
    options = {"input": word, "head": head, "optimize": random.random() < 0.5}
    direct = tm2rnn.compile(machine, **options)

    again = tm2rnn.compile(tm2rnn.parse(tm2rnn.emit(machine, "circuit", **options)), optimize=False)

    for part in ("neuron_names", "_weights", "_initial", "_probes"):
        assert getattr(again, part) == getattr(direct, part)
