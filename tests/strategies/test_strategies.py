"""The public strategies: what they reach, how they shrink, and the assertion built on them."""

import subprocess
import sys
from random import Random
from textwrap import dedent

import pytest
from hypothesis import Phase, find, given, settings, strategies as st

import tm2rnn
from tests.support.generators import given_afresh
from tests.support.samples import sample
from tm2rnn import strategies
from tm2rnn.core.exact import binary_places
from tm2rnn.specs.interpreters.machine import Interpreter
from tm2rnn.strategies import circuits, inputs, languages, machines, realtime_machines, specs


def some(strategy, count=100, drawing=given_afresh):
    drawn = []
    drawing(each=strategy)(settings(max_examples=count)(lambda each: drawn.append(each)))()
    return drawn


def test_the_public_names():
    assert sorted(strategies.__all__) == [
        "RNNCase",
        "assert_equivalent",
        "circuits",
        "inputs",
        "languages",
        "machines",
        "programs",
        "realtime_machines",
        "rnn_cases",
        "specs",
    ]
    assert all(getattr(strategies, name).__doc__ for name in strategies.__all__)


@settings(max_examples=60)
@given_afresh(specs(), st.data())
def test_every_drawn_spec_runs_on_the_inputs_drawn_for_it_or_its_network(spec, data):
    words = [data.draw(inputs(each)) for each in (spec, tm2rnn.compile(spec))]

    assert tm2rnn.check(spec, inputs=words, max_steps=40, backend="reference").ok


STORES = (
    "stack ",
    "queue ",
    "tape ",
    "counter ",
    "push ",
    "pop ",
    "write ",
    "left ",
    "right ",
    "+=",
    "-=",
)
GUARDS = " = a", " != a", " in ", " empty", " = 0", " != 0", " < ", " <= ", " > ", " >= "


@pytest.mark.parametrize(
    ("strategy", "phrases"),
    [
        (machines(), [*STORES, *GUARDS, "otherwise", "pop s, pop s", "push s a, push s"]),
        (machines(), ["halt", "accept", "input", "output", "example", " head "]),
        (realtime_machines(), [*STORES, *GUARDS, "read a b", "otherwise", "epsilon", "halt"]),
        (realtime_machines(), ["accept q0,", "predict q0,", "predict q0, otherwise", "end"]),
        (languages(), ["^n", "^2n", " + ", "k", ">=", "geometric", "epsilon"]),
        (circuits(), ["sat", "relu", "init", "[a]", "[$]", "/3", "probe accept", "probe halt"]),
        (circuits(), ["logit a", "logit end"]),
    ],
)
def test_the_whole_language_turns_up(strategy, phrases):
    text = "".join(map(str, some(strategy, 60)))

    assert [phrase for phrase in phrases if phrase not in text] == []


def test_machines_often_run_on_and_often_halt_late():
    runs = some(machines().flatmap(lambda spec: st.tuples(st.just(spec), inputs(spec))))
    lengths = []
    for spec, word in runs:
        interpreter = Interpreter.starting(spec, spec.read_input(word))
        lengths.append(sum(interpreter.step() for _ in range(100)))

    assert sum(length >= 10 for length in lengths) >= 45
    assert sum(5 <= length < 100 for length in lengths) >= 5


def drawn_with_inputs(strategy):
    return some(strategy.flatmap(lambda spec: st.tuples(st.just(spec), inputs(spec))), 150)


@pytest.mark.parametrize(
    "strategy", [machines(), realtime_machines()], ids=["machines", "realtime"]
)
def test_by_default_machines_use_their_stores_and_inputs_reach_deep(strategy):
    draws = drawn_with_inputs(strategy)
    runs = [tm2rnn.run(spec, word, max_steps=100, backend="reference") for spec, word in draws]

    for spec, _ in draws:
        changed = {action.store for rule in spec.rules for action in rule.actions}
        assert spec.signature.has_verdict
        assert changed == set(spec.store_named) != set()
    empty, deep = sum(not word for _, word in draws), sum(each.steps >= 10 for each in runs)
    accepted, rejected = (sum(each.accepted is side for each in runs) for side in (True, False))
    assert empty < 30
    assert min(accepted, deep) > 50
    assert rejected > 15


def test_few_inputs_are_empty_when_hypothesis_mutates_the_specs():
    """Its first tenth of the draws is as simple as can be, whatever the strategy."""
    pairs = machines().flatmap(lambda spec: st.tuples(st.just(spec), inputs(spec)))
    draws = some(pairs, 200, drawing=given)

    assert sum(not word for _, word in draws) < 35


def test_every_spec_has_a_probe_and_few_inputs_are_empty():
    draws = drawn_with_inputs(specs())

    assert all(tm2rnn.compile(spec).readouts.probes for spec, _ in draws)
    assert sum(not word for _, word in draws) < 30


@pytest.mark.parametrize("name", ["anbn", "palindrome", "reverse"])
def test_inputs_keep_to_the_sizes_and_to_a_network_s_bounds(name):
    network = tm2rnn.compile(sample(name), cells=7)

    assert {len(word) for word in some(inputs(sample(name), min_size=50, max_size=52), 30)} <= {
        50,
        51,
        52,
    }
    for word in some(inputs(network, min_size=2), 30):
        assert (len(word) >= 2, tm2rnn.run(network, word).outcome) == (True, "halted")


def test_sizes_and_kinds_are_kept_to():
    for spec in some(machines(max_states=2, max_stores=2, max_symbols=2, kinds=["tape"]), 30):
        assert max(len(spec.states), len(spec.stores)) <= 2
        assert all(store.kind == "tape" and len(store.symbols) <= 2 for store in spec.stores)
    for spec in some(realtime_machines(max_stores=0, alphabet=["if", "#"]), 20):
        assert (spec.stores, spec.alphabet) == ((), ("if", "#"))
    for spec in some(languages(max_blocks=2, max_variables=1, alphabet="01"), 30):
        assert len(spec.blocks) <= 2
        assert {name for block in spec.blocks for name in block.coefficients} <= {"n"}
        assert set(spec.alphabet) <= {"0", "1"}


def test_dyadic_circuits_hold_no_other_number():
    for spec in some(circuits(max_units=3, dyadic=True), 50):
        forms = [*spec.read_outs(), *(unit.drive for unit in spec.units.values())]
        numbers = [number for form in forms for number in (form.constant, *form.terms.values())]
        numbers += [
            x for unit in spec.units.values() for x in (unit.initial, *unit.tokens.values())
        ]

        assert len(spec.units) <= 3
        assert None not in map(binary_places, numbers)


@pytest.mark.parametrize(
    "strategy",
    [
        machines(max_states=16, max_stores=8, max_symbols=6),
        realtime_machines(max_states=16, max_stores=8, max_symbols=6, alphabet="abcdefghijkl"),
        languages(max_blocks=16, max_variables=8, alphabet="abcdefghijkl"),
        circuits(max_units=100),
    ],
)
def test_the_greatest_sizes_compile(strategy):
    assert max(tm2rnn.compile(spec).neurons for spec in some(strategy, 9)) > 20


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: machines(max_states=0), "max_states must be a whole number, 1 or more, not 0"),
        (lambda: machines(max_symbols=7), "max_symbols is past the limit of 6"),
        (lambda: machines(kinds="tape"), "kinds must list some of .*, not 'tape'"),
        (lambda: realtime_machines(kinds=[]), "kinds must list"),
        (lambda: realtime_machines(alphabet="a$"), r"'\$' cannot be a token"),
        (lambda: languages(alphabet="aa"), "already a token 'a'"),
        (lambda: languages(max_blocks=2.5), "not 2.5"),
        (lambda: circuits(alphabet=[]), "from 1 to 12 tokens"),
        (lambda: specs(dyadic="yes"), "True or False"),
        (lambda: inputs("sample:reverse"), "expected a spec, not str"),
        (lambda: inputs(sample("reverse"), max_size=-1), "max_size must be"),
        (lambda: inputs(sample("reverse"), symbols="012"), "'2', is not a symbol"),
        (lambda: inputs(sample("double"), symbols="1"), "takes a count"),
    ],
)
def test_a_bad_option_is_refused_at_once(call, message):
    with pytest.raises(tm2rnn.InputError, match=message):
        call()


def smallest(strategy, condition):
    options = settings(max_examples=1_000, phases=[Phase.generate, Phase.shrink])
    return find(strategy, condition, settings=options, random=Random(0))


def has_a_silent_rule(spec):
    return any(rule.is_silent for rule in spec.rules)


def pops_twice(spec):
    popped = ([each.store for each in rule.actions if each.verb == "pop"] for rule in spec.rules)
    return any(len(set(stores)) < len(stores) for stores in popped)


@pytest.mark.parametrize(
    ("strategy", "condition", "most_characters"),
    [
        (specs(), lambda spec: True, 100),
        (specs(lively=False), lambda spec: True, 30),
        (machines(lively=False), pops_twice, 80),
        (realtime_machines(lively=False, max_states=2, max_stores=1), has_a_silent_rule, 50),
        (languages(), lambda spec: len(spec.alphabet) == 2 and spec.lower_bounds, 45),
        (circuits(), lambda spec: tm2rnn.compile(spec).units == 2, 100),
    ],
)
def test_specs_shrink_to_a_few_lines(strategy, condition, most_characters):
    assert len(str(smallest(strategy, condition))) <= most_characters


def test_inputs_shrink_to_the_shortest():
    anbn = tm2rnn.compile(sample("anbn"))

    assert smallest(inputs(sample("reverse")), lambda word: "10" in word) == "10"
    assert smallest(inputs(anbn), lambda w: len(w) > 5 and tm2rnn.run(anbn, w).accepted) == "aaabbb"


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("name", ["anbncn", "crossing", "dyck2", "mirror", "palindrome"])
def test_a_recogniser_gets_members_and_near_misses(name, compiled):
    network = tm2rnn.compile(sample(name))
    words = some(inputs(network if compiled else sample(name)), 150, given)

    def accepted(strings):
        return {each.string for each in tm2rnn.score(network, strings).scores if each.accepted}

    members = accepted(words)
    mended = {
        word: [
            word[:at] + added + word[at + removed :]
            for at in range(len(word) + 1)
            for removed, added in [(1, ""), *((n, x) for n in (0, 1) for x in set("".join(words)))]
        ]
        for word in set(words) - members
        if len(word) <= 25
    }
    within_reach = accepted([each for edits in mended.values() for each in edits])

    assert sum(word in members for word in words) >= 30
    assert max(map(len, members)) >= 12
    assert sum(not within_reach.isdisjoint(edits) for edits in mended.values()) >= 5
    assert max(map(len, words)) <= 40


def test_inputs_have_the_type_that_suits_the_target():
    long_symbols = tm2rnn.parse("language l\nstrings if^n 'f i'^n")
    no_stores = tm2rnn.parse("machine m\nstart q\nhalt q")

    assert set(some(inputs(sample("double"), max_size=3))) == {0, 1, 2, 3}
    assert set(some(inputs(sample("increment"), max_size=1, symbols="01"))) == {"", "0", "1"}
    assert ["if", "f i"] in some(inputs(long_symbols, max_size=2))
    assert some(inputs(no_stores)) == [""]


def test_without_hypothesis_one_line_says_what_to_install():
    script = dedent("""
        import sys, tm2rnn
        sys.modules["hypothesis"] = None
        try:
            import tm2rnn.strategies
        except tm2rnn.InputError as error:
            print(error)
    """)

    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert done.stdout == "error: tm2rnn.strategies needs hypothesis: pip install hypothesis\n"
