"""A line's shape must parse just as the line does."""

import pickle

import pytest
from hypothesis import example, given, strategies as st
from lark import UnexpectedInput

import tm2rnn
from tm2rnn.frontends.language.shapes import _shape_of
from tm2rnn.frontends.language.syntax import parser_for

PIECES = [
    *("q7", "e", "E", "_", "é", "٣", "0", "19", "left", "in", "for", "end", "halt", "x"),
    *(" ", " ", ",", "->", "=", "-", "+", ".", "/", "{", "}", "'", '"', "\\", "#"),
]


def tokens(text):
    try:
        return [(x.type, x.start_pos, x.end_pos) for x in parser_for("machine").lex(text)]
    except UnexpectedInput as error:
        return error.column


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@example("epsilon 1e-9")
@example("predict q1 -> a 1.5E+3, end 2/7")
@example("left1, lefté = éleft -> 1.5left")
def test_a_shape_has_the_tokens_of_its_line(text):
    assert tokens(_shape_of(text)) == tokens(text)


def test_keywords_and_signs_stay_in_a_shape():
    shape = _shape_of("carry12, t != 1 -> done, left t")

    assert shape == "xxxxxxx, x != 0 -> xxxx, left x"


def test_a_mistake_is_shown_in_its_own_line_and_words():
    text = "machine m\nstack s over a\nstart p\np, s = a -> q\nq, s = b -> p"

    with pytest.raises(tm2rnn.SpecError, match="'b' is not a symbol") as caught:
        tm2rnn.parse(text)

    assert (caught.value.span.line, caught.value.span.column) == (5, 8)


def test_a_name_keeps_its_place_on_the_way_to_a_worker():
    spec = tm2rnn.parse("machine m\nstart  p\nhalt p")

    assert pickle.loads(pickle.dumps(spec)).start.span == spec.start.span
