"""`compare` between regular expressions, grammars, automata files and nondeterministic machines."""

import re
from itertools import permutations

import pytest
from hypothesis import settings

import tm2rnn
from tests.support.comparing import finding, row
from tests.support.generators import given_afresh, randoms
from tests.support.jflap_files import expression, grammar, jflap
from tests.support.words import words_up_to


def matching(text):
    return tm2rnn.parse(f'language l\nreads a b\nmatches "{text}"')


ENDS_IN_AB = [
    'language l\nmatches "[ab]*ab"',
    'start: ("a" | "b")* "a" "b"',
    expression("(a+b)*ab"),
    "0\t0\ta\n0\t0\tb\n0\t1\ta\n1\t2\tb\n2",
    'digraph { i -> p; p -> p [label="a,b"];'
    " p -> q [label=a]; q -> r [label=b]; r [shape=doublecircle] }",
]
GUESSING = [*(("s", "s", x, x, "R") for x in "ab"), ("s", "t", "a", "X", "R")]
GUESSING += [("t", "u", "b", "X", "R"), ("u", "f", "", "", "S")]
MIRROR = [*(("p", "p", x, "", x) for x in "ab"), ("p", "q", "", "", "")]
MIRROR += [*(("q", "q", x, x, "") for x in "ab"), ("q", "f", "", "Z", "")]


def test_finite_automata_of_any_two_formats_are_proved_equivalent():
    for one, other in permutations(map(tm2rnn.parse, ENDS_IN_AB), 2):
        assert row(one, other).verdict == "equivalent"


@settings(max_examples=40)
@given_afresh(randoms)
def test_the_counterexample_for_finite_automata_is_a_shortest_one(random):
    pieces = ["a", "b", "a*", "b?", "(ab)*", "(a|bb)*", "[ab]", "[ab]*"]
    one = random.choices(pieces, k=5)
    other = [*one[: (at := random.randrange(5))], random.choice(pieces), *one[at + 1 :]]
    texts = "".join(one), "".join(other)
    words = ("".join(each) for each in words_up_to(9))
    differing = (x for x in words if len({bool(re.fullmatch(y, x)) for y in texts}) == 2)

    found, first = row(*map(matching, texts)), next(differing, None)

    assert found.verdict == ("equivalent" if first is None else "differ")
    assert len(found.string or "") == len(first or "")


def test_a_difference_past_every_budget_is_found():
    found = row(matching("(a|b){0,1500}"), matching("(a|b){0,1501}"), max_prefixes=10)

    assert (found.verdict, len(found.string)) == ("differ", 1_501)


@pytest.mark.parametrize(
    ("reference", "right", "wrong", "difference"),
    [
        (ENDS_IN_AB[0], jflap("turing", GUESSING, final=["f"]), expression("a*b*ab"), "baab"),
        (
            grammar("S>aSa", "S>bSb", "S>"),
            jflap("pda", MIRROR, final=["f"]),
            expression("(aa+bb)*"),
            "aabb",
        ),
    ],
    ids=["turing", "pushdown"],
)
def test_a_machine_that_searches_is_marked_and_marks(reference, right, wrong, difference):
    reference, right, wrong = map(tm2rnn.parse, (reference, right, wrong))

    for one, other in (reference, right), (right, reference):
        assert row(one, other, max_length=5).verdict == "same_so_far"
        assert finding(one, wrong)[:2] == ("differ", difference)


@pytest.mark.parametrize(
    "student",
    [
        'start: "a" start "b" | "c" start "c" | "c" |',
        'start: "a" start "b" start | "c" |',
        jflap("pda", [("p", "q", "c", "", ""), ("p", "r", "c", "", "")], final=["p", "q"]),
    ],
    ids=["chart", "shift-reduce", "search"],
)
def test_a_token_that_only_the_student_has_is_tried(student):
    for reference in (
        'start: "a" start "b" |',
        'language l\nmatches "(ab)*"',
        grammar("S>SS", "S>aSb", "S>"),
    ):
        assert finding(tm2rnn.parse(reference), tm2rnn.parse(student)) == (
            "differ",
            "c",
            False,
            True,
        )
