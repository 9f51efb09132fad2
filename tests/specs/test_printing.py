"""Every spec prints as text that reads back with the same network."""

from dataclasses import replace
from fractions import Fraction
from textwrap import dedent

import pytest
from hypothesis import given, settings, strategies as st

import tm2rnn
from tests.support.generators import given_afresh
from tm2rnn import Action, Clause, Counter, Example, Guard, Machine, Realtime, Rule, Stack, Tape
from tm2rnn.core.affine import Affine
from tm2rnn.core.exact import ONE
from tm2rnn.core.names import RESERVED
from tm2rnn.ir.circuit.model import Unit
from tm2rnn.specs.parts import Block
from tm2rnn.strategies import specs

KEYWORDS = """machine realtime network language stack tape counter over input output start halt
    accept example head push pop write left right reads epsilon predict strings geometric sat relu
    init probe logit ln"""
AWKWARD = [
    *sorted(RESERVED),
    *KEYWORDS.split(),
    *["0", "007", "1e9", "2x", "1/2", "-1", "1.5", "0..4", "٣", "²", "1RB"],
    *["'", '"', '"""', "\\", "#", " ", "a b", "->", ",", "\n", "\r", "\x7f", "\ufeff", "\u2028"],
    *["e\u0301", "\u0301", "\n\u0303", "\x1a\u0301", "\u212b", "字", "🙂"],
]


def reread(spec):
    return tm2rnn.parse(str(spec))


def assert_same_network(spec):
    again = reread(spec)

    assert tm2rnn.compile(again) == tm2rnn.compile(spec)
    assert reread(again) == again


@given_afresh(specs(lively=False))
def test_a_drawn_spec_reads_back_equal(spec):
    assert reread(spec) == spec


@pytest.mark.parametrize("name", [each.name for each in tm2rnn.list_samples().samples])
def test_every_sample_reads_back(name):
    assert_same_network(tm2rnn.load(f"sample:{name}"))


def specs_named(one, two, three):
    """One of each kind, with a name in every place that takes one."""
    symbols = [two, three]
    machine = Machine(
        one,
        stores=[Counter(three), Stack(one, symbols), Tape(two, symbols, three)],
        input=two,
        output=one,
        start=one,
        halt=[two],
        accept=[three],
        rules=[
            Rule(
                one, [Guard(one, "in", symbols)], two, [Action("+=", three, 1), Action("pop", one)]
            ),
            Rule(one, [Guard(one, "empty"), Guard(two, "=", two)], three, [Action("left", two)]),
            Rule(one, "otherwise", one, [Action("push", one, two), Action("write", two, three)]),
        ],
    )
    yield machine
    yield Realtime(
        one,
        reads=symbols,
        stores=[Counter(one)],
        start=one,
        rules=[Rule(one, [Guard(one, "<", 2)], two, [Action("-=", one, 1)], reads=symbols)],
        accept=[Clause(one, []), Clause(two, []), Clause(two, [Guard(one, "=", 0)])],
        predict=[Clause(one, [], {two: 1, three: 3, "$": 1})],
    )
    blocks = [Block(one, 1, {}), Block(two, 0, {"n": 1}), Block(three, 1, {"n": 2})]
    yield replace(tm2rnn.parse("language l\nstrings a^n where n >= 1"), name=one, blocks=blocks)
    form = Affine({one: 2 * ONE, two: -ONE}, ONE)
    yield tm2rnn.Circuit(
        one,
        alphabet=tuple(symbols),
        units={one: Unit("relu", form, {two: ONE}, ONE), two: Unit("sat", form)},
        probes={three: form},
        logits={three: form, "$": form},
    )


@pytest.mark.parametrize("turn", range(3))
def test_awkward_names_read_back_in_every_place(turn):
    for at in range(turn, len(AWKWARD), 3):
        for spec in specs_named(AWKWARD[at], AWKWARD[at - 1], AWKWARD[at - 2]):
            assert_same_network(spec)


NAMES = st.text(min_size=1, max_size=3).filter(lambda name: name != "$") | st.sampled_from(AWKWARD)


@settings(max_examples=30)
@given(st.lists(NAMES, min_size=3, max_size=3, unique=True))
def test_any_names_read_back(names):
    for spec in specs_named(*names):
        assert_same_network(spec)


def test_rules_are_grouped_and_aligned_and_defaults_left_out():
    spec = tm2rnn.parse("""
        machine tidy
        b, s = x -> a, pop s   for x in 0 1
        a -> b, c += 2
        stack s over 0 1
        counter c
        input s
        b, otherwise -> done
        start a
        halt done done
    """)

    assert str(spec) == dedent("""\
        machine tidy
        stack s over 0 1
        counter c
        start a
        halt done

        b, s = 0     -> a, pop s
        b, s = 1     -> a, pop s
        b, otherwise -> done

        a -> b, c += 2
    """)
    assert_same_network(spec)


def test_a_bbchallenge_string_prints_as_a_machine():
    spec = tm2rnn.load("1RB1LB_1LA1RZ")

    assert str(spec).splitlines()[:6] == [
        "machine 1RB1LB_1LA1RZ",
        "tape t over 0 1 blank 0",
        "start A",
        "halt Z",
        "",
        "A, t = 0 -> B, write t 1, right t",
    ]
    assert reread(spec) == spec
    assert reread(tm2rnn.load("1RB---_------")) == tm2rnn.load("1RB---_------")


def test_a_pattern_prints_in_its_shortest_form():
    spec = tm2rnn.parse("""
        language l
        strings a^(1*n) b^(n + 2*m + 1) c^1 d^0 where m >= 0, n >= 1, m ~ geometric .25
        epsilon 0.000000001
    """)

    assert (
        str(spec)
        == "language l\nstrings a^n b^(n + 2m + 1) c d^0 where n >= 1, m ~ geometric 1/4\n"
    )


def test_a_logarithm_prints_as_one():
    spec = tm2rnn.parse("network n\nrelu x = 1\nlogit end = ln(0.01) * x + ln(3/2)")

    assert str(spec).endswith("logit end = -ln(100) * x + ln(3/2)\n")
    assert reread(spec) == spec


def test_weights_of_every_type_keep_their_values():
    weights = {"a": Fraction(1, 3), "b": 1e-30, "c": "+2.", "d": 0, "$": 10**5000}
    spec = Realtime(
        "r",
        reads="abcd",
        stores=[],
        start="q",
        rules=[Rule("q", [], "q", reads="ab")],
        predict=[Clause("q", [], weights)],
        epsilon=0.5,
    )

    assert "predict q -> a 1/3, b 1e-30, c 2, d 0, end 1000" in str(spec)
    assert_same_network(spec)


@pytest.mark.parametrize(
    ("store", "example", "line"),
    [
        (Counter("c"), Example(12), 'example "12"'),
        (Stack("s", ["a", " "]), Example(["a", " "]), 'example "a "'),
        (Tape("t", ["if", "_"], "_"), Example(["if", "if"], 2), 'example "if if" head 2'),
        (Stack("s", ["a b"]), Example(["a b"]), '# No string can give this example: "a b"'),
    ],
)
def test_examples_of_every_type(store, example, line):
    spec = Machine("m", stores=[store], start="q", rules=[], halt=["q"], examples=[example])

    assert str(spec).splitlines()[-1] == line
    assert reread(spec).read_input() == spec.read_input("" if line[0] == "#" else None)


def test_empty_sets_which_only_objects_can_hold():
    spec = Realtime(
        "r",
        reads=["a"],
        stores=[Stack("s", ["x"])],
        start="q",
        rules=[
            Rule("q", [Guard("s", "in", [])], "q", reads=["a"]),
            Rule("q", "otherwise", "p"),
            Rule("p", [], "q", reads=[]),
        ],
        accept=[Clause("q", [Guard("s", "in", [])])],
    )

    assert_same_network(spec)


@pytest.mark.parametrize("name", ["plain", '"""\\'])
def test_a_falsifying_example_can_be_pasted_back(name):
    for spec in map(reread, specs_named(name, "b", "c")):

        @given(st.just(spec))
        def fails(spec):
            raise AssertionError

        with pytest.raises(AssertionError) as failure:
            fails()

        report = failure.value.__notes__[0]
        pasted = report[report.index("tm2rnn.parse(") : report.rindex('""")') + 4]
        assert len(pasted.splitlines()) > 3
        assert eval(pasted) == spec
