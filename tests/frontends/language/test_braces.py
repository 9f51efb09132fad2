"""Braces in `for` lines, judged by Python's own arithmetic."""

import operator

import pytest
from hypothesis import given, strategies as st

import tm2rnn

HEADING = "realtime r\nreads a 0 1 t2\ncounter c\nstack s over x1 x2\nstart q0\naccept q0\n"
OPERATIONS = {
    "+": (1, operator.add),
    "-": (1, operator.sub),
    "*": (2, operator.mul),
    "/": (2, operator.floordiv),
    "%": (2, operator.mod),
}

expressions = st.recursive(
    st.integers(0, 12) | st.sampled_from("nm"),
    lambda inner: st.tuples(st.sampled_from(list(OPERATIONS)), inner, inner),
    max_leaves=8,
)


def written(expression, least=0):
    """With only the brackets that it needs."""
    if not isinstance(expression, tuple):
        return str(expression)
    sign, left, right = expression
    level = OPERATIONS[sign][0]
    text = f"{written(left, level)} {sign}{written(right, level + 1)}"
    return f"({text})" if level < least else text


def value(expression, **variables):
    if not isinstance(expression, tuple):
        return variables.get(expression, expression)
    sign, *operands = expression
    return OPERATIONS[sign][1](*(value(each, **variables) for each in operands))


@given(expressions, st.integers(0, 3), st.booleans())
def test_a_line_with_braces_is_its_copies_written_out(expression, last, is_varying):
    braces, bound = "{" + written(expression) + "}", "{n - 1}" if is_varying else "2"
    line = (
        f"q{{n}}_{{m}}, read a, c = {braces} -> v{braces}w, c += {braces} "
        f"for n in 0..{last} for m in 0..{bound}"
    )
    pairs = [(n, m) for n in range(last + 1) for m in range(n if is_varying else 3)]
    try:
        values = {(n, m): value(expression, n=n, m=m) for n, m in pairs}
    except ZeroDivisionError:
        values = None

    if values is None or any(each < 0 for each in values.values()):
        with pytest.raises(tm2rnn.SpecError, match=r"divides by zero|below 0"):
            tm2rnn.parse(HEADING + line)
        return
    heading = HEADING + "".join(f"halt v{each}w\n" for each in set(values.values()))
    copies = (f"q{n}_{m}, read a, c = {k} -> v{k}w, c += {k}\n" for (n, m), k in values.items())
    assert tm2rnn.parse(heading + line) == tm2rnn.parse(heading + "".join(copies))


@given(st.text("{}n1 +-*/%()'#.", max_size=12))
def test_any_text_in_braces_is_read_or_refused_at_a_place(text):
    places = []
    try:
        tm2rnn.parse(f"{HEADING}q0, read a -> q0, c += {{{text}}} for n in 0")
    except tm2rnn.SpecError as error:
        places.append(error.span.line)

    assert places in ([], [7])


@pytest.mark.parametrize(
    ("line", "plain"),
    [
        ("q0, read t{n+1}, s = x{n} -> q0 for n in 1", "q0, read t2, s = x1 -> q0"),
        ("predict q0 -> {n - 1} {n * 10}, end {7 / 2} for n in 2", "predict q0 -> 1 20, end 7/2"),
        ("accept q{n}, c > {-n % 5} for n in {0}..{2 - 1}", "accept q0, c > 0\naccept q1, c > 4"),
        ("accept q for n in 1 for q in q{n} r{n}", "accept q1 r1"),
        ("accept q{m} for n in 2 for m in 1..n", "accept q1 q2"),
        ("emit q0 -> o{n}{n} for n in 007", "emit q0 -> o77"),
        ("halt h{2 * 3}", "halt h6"),
        ("accept '{n}' for n in 1 # {", 'accept "{n}"'),
    ],
)
def test_braces_stand_wherever_a_name_or_number_can(line, plain):
    assert tm2rnn.parse(HEADING + line) == tm2rnn.parse(HEADING + plain)


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("accept q{4 «/» n} for n in 1 0", "divides by zero when n = 0"),
        ("accept q{4 «%» 0}", "divides by zero"),
        ("accept q{«x»} for x in 1 a", "'x' is 'a' here, which is not a whole number"),
        ("accept q{«x»} for x in '+'", "not a whole number"),
        ("accept q{«nn»} for n in 1", "did you mean 'n'"),
        ("accept q for n in 0..{«m»} for m in 1", "no constant, and no variable"),
        ("accept q«{n - 1}» for n in 0..2", "comes to -1 when n = 0"),
        ("accept q{«}»", "expected a number or a variable"),
        ("accept q{2 «n»} for n in 1", "expected an operator"),
        ("accept q{(1«}»", "expected an operator or ')'"),
        ("accept q{2 *«*» 3}", "expected a number"),
        ("accept q{1«.»5}", "whole numbers"),
        ("accept q«{»1", "in pairs"),
        ("accept q«{»{1}}", "do not nest"),
        ("accept q for «{n}» in 1", "loop's variable"),
        ("accept q{" + "(" * 100 + "«(»1" + ")" * 101 + "}", "nest past the limit"),
        ("accept q{999999999999 «*» 999999999999}", "past the limit"),
        ("accept «q{" + "1+" * 500 + "1}»", "1,000 characters"),
        ("«accept» q{" + "n+" * 400 + "n} for n in 1..99999", "terms in braces"),
        ("accept q for n in 1..9999 for «m» in 0..n", "copies of this line"),
        ("accept q for n in 1..99999 for «m» in 1..{" + "0*" * 400 + "n}", "terms"),
    ],
    ids=lambda each: each[:30],
)
def test_a_mistake_in_braces_is_pointed_at(marked, message):
    with pytest.raises(tm2rnn.SpecError) as caught:
        tm2rnn.parse(HEADING + marked.replace("«", "").replace("»", ""))

    span, start = caught.value.span, marked.index("«")
    assert message in str(caught.value)
    assert (span.column, span.width) == (start + 1, marked.index("»") - start - 1)
