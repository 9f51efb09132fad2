import json
import re

import pytest
from automata.fa.dfa import DFA
from hypothesis import settings, strategies as st

import tm2rnn
from tests.support.generators import given_afresh, randoms
from tests.support.words import members, verdicts, words_up_to

ALPHABET = "ab A\n"
READS = " ".join(map(json.dumps, ALPHABET))
ATOMS = ["a", "b", "a", "b", ".", "[^a]", "[a-b]", r"\w", r"\s", r"\S", " ", r"\n", "A"]
ANCHORS = ["^", "$", r"\A", r"\Z", r"\b", r"\B"]
REPEATS = ["*", "+", "?", "*?", "??", "{2}", "{,2}", "{1,2}", "{2,}"]


def language(expression, reads=None):
    lines = ["language l", f"matches {json.dumps(expression)}", f"reads {reads}" if reads else ""]
    return tm2rnn.parse("\n".join(lines), filename="l.lang")


def random_expression(random, depth):
    def inner():
        return random_expression(random, depth - 1)

    def fixed_width():
        check = random.choice(["", "", random.choice(ANCHORS), f"(?={inner()})"])
        return "".join(random.choices(ATOMS, k=random.randint(1, 2))) + check

    if depth <= 0:
        return random.choice(ANCHORS if random.random() < 0.15 else ATOMS)
    return random.choice(
        [
            *[lambda: inner() + inner()] * 3,
            lambda: f"(?:{inner()}|{inner()})",
            lambda: f"({inner()}|)",
            *[lambda: f"(?:{inner()}){random.choice(REPEATS)}"] * 2,
            lambda: random.choice(ATOMS) + random.choice(["*+", "++", "?+", "{1,2}+"]) + inner(),
            lambda: f"(?{random.choice('=!')}{inner()}){inner()}.*",
            lambda: f"{inner()}(?<{random.choice('=!')}{fixed_width()})",
            lambda: f"(?{random.choice('ims')}:{inner()})",
        ]
    )()


@settings(max_examples=150)
@given_afresh(randoms, st.integers(1, 4))
def test_verdicts_are_those_of_fullmatch(random, depth):
    expression = random_expression(random, depth)
    words = ["".join(each) for each in words_up_to(3, ALPHABET)]
    words += ["".join(random.choices("aab" + ALPHABET, k=random.randint(4, 8))) for _ in range(60)]

    scores = tm2rnn.score(language(expression, READS), words).scores

    assert [each.accepted for each in scores] == [bool(re.fullmatch(expression, x)) for x in words]


@settings(max_examples=40)
@given_afresh(randoms)
def test_the_automaton_is_minimal(random):
    spec = language(random_expression(random, 4), READS)
    table = {state: {} for state in spec.states}
    for rule in spec.rules:
        table[rule.state] |= dict.fromkeys(rule.reads, rule.target)
    final = set(spec.accepting_states) - {"none"}
    table.pop("none", None)
    theirs = DFA(
        states=set(table),
        input_symbols=set(ALPHABET),
        transitions=table,
        initial_state=spec.start,
        final_states=final,
        allow_partial=True,
    )

    assert len(theirs.minify().states) == len(table)


@pytest.mark.parametrize(
    ("written", "member"),
    [
        (r'"\d+\.\d"', "12.5"),
        (r'"\\d+\\.\\d"', "12.5"),
        (r"""'"a\'#"'""", '"a\'#"'),
        (r'"a\\\\b"', "a\\b"),
        (r'"\bx\b"', "x"),
        (r'"\ud83d\ude00+é"', "😀😀é"),
        (r'"\$[0-9]+"', "$15"),
        ('""', ""),
    ],
)
def test_escapes_may_be_single_or_doubled(written, member):
    spec = tm2rnn.parse(f"language l\nmatches {written}  # a comment")

    assert verdicts(spec, [member, member + member[:1] or "a"]) == [True, False]


def test_a_symbol_that_the_expression_does_not_name_is_never_passed_over():
    assert verdicts(language("[a-z]+"), ["to", "to be", "t0"]) == [True, False, False]
    for spec, word in (
        (language(r"\d+"), "٣"),
        (language("(?i)k"), "1"),
        (language(".*", "a"), "a a"),
    ):
        with pytest.raises(tm2rnn.InputError, match="is not a token"):
            tm2rnn.run(spec, word)


def test_it_predicts_the_tokens_that_can_lead_to_a_match():
    drawn = tm2rnn.sample(language("ab?c|d"), n=60, seed=1)

    assert set(drawn.strings) == {"ac", "abc", "d"}


def test_the_converted_text_is_the_same_machine():
    spec = language("(a|b)*abb", "a b c")

    assert tm2rnn.parse(tm2rnn.convert(spec).text) == spec
    assert members(spec, 4, "abc") == {"abb", "aabb", "babb"}
    assert tm2rnn.prove(spec).verdict == "proved"


@pytest.mark.parametrize(
    ("expression", "reads", "reason", "marked"),
    [
        (r"[\\1](a)\1", None, "backreference is not regular", r"\\1"),
        ("(?P<x>a)(?P=x)", None, "backreference", "(?P="),
        ("(a)?(?(1)b|c)", None, "conditional group", "(?("),
        ("(?>a|ab)b", None, "atomic group", "(?>"),
        ("(ab)*+", None, "possessive", "*+"),
        (r"\d(a", None, "unterminated subpattern", "("),
        ("a**", None, "multiple repeat", "*"),
        ("(?<=a+)b", None, "fixed-width", "(?<=a+)b"),
        (r"\.a.", None, "depends on the alphabet", "."),
        ("a[^b]", None, "depends on the alphabet", "[^b]"),
        (".*a.{40}", "a b", "limit of 10,000 states", ".*a.{40}"),
        ("(a{1000}){1000000}", None, "limit of 10,000 states", "(a{1000}){1000000}"),
        ("(){4000000000}", None, "limit of 10,000 states", "(){4000000000}"),
        ("a{99999999999}", None, "too large", "a{99999999999}"),
        ("(" * 200 + ")" * 200, None, "limit of 100", "("),
        ("[a-語]", None, "limit of 4,096", None),
        ("a", "ab", "single characters", "ab"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_mistake_is_named_at_its_place(expression, reads, reason, marked):
    with pytest.raises(tm2rnn.SpecError, match=reason) as caught:
        language(expression, reads)

    span = caught.value.span
    assert marked in (None, span.line_text[span.column - 1 :][: span.width])


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ('matches "a"\nstrings a^n', "the pattern is given twice"),
        ("strings a^n\nreads a", "'reads' goes with 'matches'"),
        ("matches ab", "is written like"),
        ('matches "a"\nreads a\nexample "b"', "is not a token"),
    ],
)
def test_statements_that_do_not_go_together_are_refused(lines, reason):
    with pytest.raises(tm2rnn.SpecError, match=reason):
        tm2rnn.parse(f"language l\n{lines}")


def test_a_literal_outside_the_alphabet_gets_a_warning():
    assert "'c' is not a token" in language("a|c", "a b").warnings[0].message
