"""The compact lowerings are small, and right on every input, whether or not they are chosen."""

from unittest.mock import patch

import pytest
from hypothesis import settings, strategies as st

import tm2rnn
from tests.support.float_runs import assert_exact_within_depth, filled_to_depth, reading
from tests.support.generators import given_afresh, randoms
from tm2rnn import strategies
from tm2rnn.compiler import passes, pipeline
from tm2rnn.compiler.lowering import tape_cases
from tm2rnn.compiler.lowering.general_size import least_general_size
from tm2rnn.compiler.size import Size, size_of
from tm2rnn.core import limits


def general(spec):
    with patch.object(pipeline, "lower_compactly", return_value=None):
        return tm2rnn.compile(spec)


def always_compact():
    return patch.object(pipeline, "is_smaller", return_value=True)


def has_compact_form(spec):
    *_, machine, circuit = (stage.ir for stage in pipeline.lower(spec, optimize=False))
    return pipeline.lower_compactly(machine, None, size_of(circuit)) is not None


@pytest.mark.parametrize(
    ("sample", "most"),
    [
        ("bb4", 19),
        ("bb5", 21),
        ("neary-woods", 39),
        ("minsky", 50),
        ("rogozhin", 63),
        ("anbn", 6),
        ("anbncn", 10),
        ("anb2n", 6),
        ("crossing", 18),
        ("dyck1", 5),
    ],
)
def test_networks_stay_small(sample, most):
    assert tm2rnn.compile(tm2rnn.load(f"sample:{sample}")).neurons <= most


def test_a_tape_machine_as_a_circuit():
    spec = tm2rnn.load("1RB1LA_0LA---")

    assert tm2rnn.emit(spec, "circuit").splitlines()[3:7] == [
        "relu A_reached = A_on_1_moving_left + B_reached - B_on_1_moving_right",
        "relu A_on_1_moving_left = A_on_1_moving_left + B_reached - B_on_1_moving_right "
        "+ t_left_next_1 - 1",
        "relu B_reached = A_reached - A_on_1_moving_left",
        "relu B_on_1_moving_right = A_reached - A_on_1_moving_left + t_right_next_1 - 1",
    ]


def test_a_language_as_a_circuit():
    lines = tm2rnn.emit(tm2rnn.load("sample:anbn"), "circuit").splitlines()

    assert [line for line in lines if line.startswith(("relu", "probe"))] == [
        "relu boundary = [$]",
        "relu block1_rule1 = boundary + block1_rule1 + [a] - 1",
        "relu block1_rule2 = block1_rule1 + [b] - 1",
        "relu block2_rule1 = block1_rule2 + block2_rule1 - block2_owed2_zero + [b] - 1",
        "relu owed2_count = owed2_count + block1_rule1 - block1_rule2 - block2_rule1",
        "relu block2_owed2_zero = -owed2_count + block1_rule1 + 3 block1_rule2 + 3 block2_rule1 "
        "- 2 block2_owed2_zero + 2 [b] - 2",
        "probe accept = boundary + block2_owed2_zero",
    ]


def tape_machine(random):
    """With wildcards, `otherwise`, rules that stay or do not write, and gaps that stop it."""
    symbols = "_abcd"[: random.randint(1, 5)]
    states = [f"q{number}" for number in range(random.randint(1, 5))]
    declared = " ".join(random.sample(symbols, len(symbols)))
    lines = ["machine m", f"tape t over {declared} blank _", "output t", "start q0", "accept yes"]
    moves = random.choice([["left", "right"], ["left", "right", "left", "right", ""], ["right"]])
    for state in states:
        left = random.sample(symbols, len(symbols))
        guards = []
        while left and (not guards or random.random() < 0.9):
            size = random.choice([1, 1, 1, 2])
            guards.append(f"t in {' '.join(left[:size])}")
            del left[:size]
        if left and random.random() < 0.7:
            guards.append("otherwise")
        for guard in guards:
            target = "yes" if random.random() < 0.04 else random.choice(states)
            actions = [f"write t {random.choice(symbols)}"] * (random.random() < 0.8)
            actions += [f"{move} t" for move in [random.choice(moves)] if move]
            lines.append(", ".join([f"{state}, {guard} -> {target}", *actions]))
    return tm2rnn.parse("\n".join(lines))


def counter_machine(random):
    counters = ["c", "d"][: random.randint(0, 2)]
    lines = ["realtime m", "reads a b", *(f"counter {each}" for each in counters), "start p"]

    def cases():
        found = [[]]
        for counter in random.sample(counters, random.randint(0, len(counters))):
            found = [[*each, f"{counter} {test} 0"] for each in found for test in "=>"]
        return found

    for state in "pq":
        for tokens in random.choice([["a", "b"], ["a", "b"], ["a b"]]):
            for number, guards in enumerate(cases()):
                actions = [f"{each} -= 1" for each in counters if f"{each} > 0" in guards]
                actions += [f"{each} += {random.randint(1, 2)}" for each in counters]
                chosen = [each for each in actions if random.random() < 0.45]
                if not number or random.random() < 0.9:
                    asked = ", ".join([state, f"read {tokens}", *guards])
                    lines.append(", ".join([f"{asked} -> {random.choice('pq')}", *chosen]))
        lines += [", ".join([f"accept {state}", *random.choice(cases())])]
        lines += [", ".join([f"emit {state}", *random.choice(cases())]) + f" -> {state}"]
        lines += [
            ", ".join([f"predict {state}", *guards]) + f" -> a {random.randint(1, 9)}, end 2"
            for guards in cases()
        ]
    return tm2rnn.parse("\n".join(lines))


@given_afresh(randoms)
def test_random_tape_machines_agree_at_every_stage(random):
    spec = tape_machine(random)
    word = random.choices(spec.input_store.symbols, k=random.randint(0, 30))
    options = {"backend": "reference", "max_steps": 40}

    assert has_compact_form(spec)
    with always_compact():
        head = random.randint(0, len(word))
        assert tm2rnn.check(spec, inputs=[word], head=head, stages=True, **options).ok
        assert tm2rnn.check(spec, inputs=[word[:3], word[3:8]], stream=True, **options).ok
        assert tm2rnn.check(spec, all_inputs=2, max_steps=100).ok


@given_afresh(randoms)
def test_random_counter_machines_agree_at_every_stage(random):
    spec = counter_machine(random)
    words = ["".join(random.choices("ab", k=20)) for _ in range(4)]

    assert has_compact_form(spec)
    with always_compact():
        assert tm2rnn.check(spec, inputs=words, stages=True, backend="reference").ok


@settings(max_examples=settings().max_examples // 2)
@given_afresh(randoms)
def test_exports_of_compact_networks_are_exact_at_the_stated_depth(random):
    with always_compact():
        tape = filled_to_depth(tape_machine(random), "float32", True, random)
        counting = tm2rnn.compile(counter_machine(random))

    assert_exact_within_depth(tape, "float32", reading(tape, "a" * 20))
    assert_exact_within_depth(counting, "float32", reading(counting, random.choices("ab", k=20)))


@given_afresh(randoms.map(tape_machine) | strategies.languages())
def test_the_choice_never_costs_neurons_or_many_weights(spec):
    chosen, other = tm2rnn.compile(spec), general(spec)

    assert chosen.neurons <= other.neurons
    assert chosen.nonzeros <= 2 * other.nonzeros + 2 * chosen.neurons


def large_tape_machine(states):
    lines = ["machine m", "tape t over 0 1 blank 0", "start q0"]
    for state in range(states):
        lines += [
            f"q{state}, t = 0 -> q{(state + 1) % states}, write t 1, right t",
            f"q{state}, t = 1 -> q{3 * state % states}, write t {state % 2}, left t",
        ]
    return tm2rnn.parse("\n".join(lines))


@given_afresh(randoms.map(tape_machine) | st.integers(1, 30).map(large_tape_machine))
def test_the_general_circuit_is_no_smaller_than_its_bound(spec):
    least = least_general_size(pipeline.stack_machine_of(spec)) or Size(0, 0)
    size = size_of(passes.optimize(pipeline.final_circuit(spec, optimize=False)))

    assert least.neurons <= size.neurons
    assert least.weights <= size.weights


def test_a_general_circuit_that_cannot_win_is_not_built():
    spec = large_tape_machine(50)
    with patch.object(pipeline, "least_general_size", return_value=None):
        after_building_both = tm2rnn.compile(spec)

    with patch.object(pipeline, "lower_to_circuit", side_effect=AssertionError):
        assert tm2rnn.compile(spec) == after_building_both


def test_a_general_circuit_that_may_be_past_the_limit_is_not_skipped():
    machine = pipeline.stack_machine_of(large_tape_machine(50))

    with patch.object(limits, "WEIGHTS", size_of(pipeline.lower_to_circuit(machine)).weights):
        assert least_general_size(machine) is None


@pytest.mark.parametrize(
    "body",
    [
        "machine m\ntape t over 0 1 blank 0\nstart q\nq -> q, right t, write t 1",
        "machine m\ntape t over 0 1 blank 0\ncounter c\nstart q\nq -> q, right t",
        "realtime m\nreads a\ncounter c\nstart q\nq, read a -> q, c -= 1",
        "realtime m\nreads a\ncounter c\nstart q\nq, read a, c < 3 -> q, c += 1",
    ],
)
def test_other_machines_get_the_general_lowering(body):
    assert not has_compact_form(tm2rnn.parse(body))


def test_wildcards_over_a_wide_alphabet_are_not_expanded():
    symbols = " ".join(map(str, range(30)))
    rules = [f"q{n} -> q{(n + 1) % 200}, {'left' if n % 3 else 'right'} t" for n in range(200)]
    spec = tm2rnn.parse(f"machine m\ntape t over {symbols} blank 0\nstart q0\n" + "\n".join(rules))

    with patch.object(tape_cases, "_follow", wraps=tape_cases._follow) as follow:
        network = tm2rnn.compile(spec)

    assert network.weights == general(spec).weights
    # It gives up before it has been through every pair of a state and a symbol.
    assert 0 < follow.call_count < 30 * 200
