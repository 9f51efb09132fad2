"""CPLEX's LP format, as its writers write it."""

import pytest

import tm2rnn
from tests.support.program_files import LP, assert_refused, edited, refusal, rows_of, warnings_of
from tm2rnn.specs.rows import Row


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Maximize\n", "MAXIMISE "),
        ("Maximize\n worth: 3", "max+3"),
        ("Subject To", "s.t."),
        ("Subject To", "Subject\xa0To"),
        ("Subject To\n", "such  that: "),
        (" some:", "Lazy Constraints\n some:"),
        (" some:", "Lazy Constraints 3\n some:"),
        (" some:", "Delayed rows\n some:"),
        ("0.1\n some:", "0.1; some :"),
        ("0.5 x1", "0.2 x1 + .3*x1"),
        ("3 x1 +", "0.1 x1 + 2.9x1 +"),
        ("+ 10", "+ 0.1 + 9.9"),
        ("+ 10", "\n\\* constant term = 10 *\\"),
        ("- 1.25", "+ -125e-2"),
        ("<= 0.1", "+ 1 =<\n + 1.1"),
        ("- x3 >= 0", "-x3>-0"),
        ("Binary", "Bounds\n x1 free\n -inf <= x2 <= +Infinity\n 1e30 >= x3\nBinary"),
        ("Binary", "Bounds\n x1 <= 0\n x1 <= 1\n 1 >= x2 >= 0\n x3 < 1.5\nIntegers"),
        ("End", "Generals\n x1\nsemi\nSOS\nend\n\\ Done."),
    ],
)
def test_other_spellings_give_the_same_program_without_a_remark(old, new):
    text = edited(LP, old, new)

    program = tm2rnn.parse(text, format="lp", objective_bound=13)

    assert program == tm2rnn.parse(LP, objective_bound=13)
    assert not program.warnings


@pytest.mark.parametrize(
    "name",
    ["x[0]", "x[1,2]", "x[-1][a b]", "x[a:b,y[2]]_z", "x(1,a)#0", "~r", "e1", "é", "bin[1]", "inf"],
)
def test_these_names_serve_for_a_variable_and_for_a_row(name):
    program = tm2rnn.parse(LP.replace("x2", name).replace("some", name))

    assert program.variables == ("x1", name, "x3")
    assert program.rows == (
        Row("weight", {0: 10, 1: -25}, None, 2),
        Row(name, {0: 1, 2: -1}, 0, None),
    )


@pytest.mark.parametrize("name", ["max-load", "st-1", "end", "bin", "7"])
def test_a_label_is_never_a_heading(name):
    assert tm2rnn.parse(edited(LP, "some", name)).rows[1] == Row(name, {0: 1, 2: -1}, 0, None)


def test_rows_that_share_a_name_are_all_kept():
    text = edited(
        LP, "Binary", " some: x2 <= 1\n some_2: x3 <= 1\n some: x1 <= 1\n x1 >= 0\nBinary"
    )
    names = [row.name for row in tm2rnn.parse(text).rows]

    assert (names[1], names[3], names[5]) == ("some", "some_2", "row6")
    assert len(set(names)) == 6


@pytest.mark.parametrize(
    ("written", "rows"),
    [
        ("0 <= x1 - x3 + 1 <= 1", ["-1 <= x1 - x3 <= 0"]),
        ("2 >= 3 x3 >= -inf", ["3 x3 <= 2"]),
        ("<= 0\n >= -1", ["0 <= 0", "0 >= -1"]),
        ("0 <= 3\n x3 <= 4", ["0 <= 3", "x3 <= 4"]),
        ("x3 - x3 = 0", ["0 = 0"]),
    ],
)
def test_a_row_may_be_a_range_or_have_no_terms(written, rows):
    assert rows_of(edited(LP, "some: x1 - x3 >= 0", written))[1:] == rows


@pytest.mark.parametrize(
    ("old", "new", "remark", "line"),
    [
        ("Binary", "User Cuts\n cut: x1 + x2 >= 9\nBinary", "user cuts are left out", 8),
        ("End", "End\nSolved at noon.\nBounds", "after 'End' is ignored", 11),
    ],
)
def test_what_is_left_out_gets_a_remark(old, new, remark, line):
    text = edited(LP, old, new)

    assert rows_of(text) == rows_of(LP)
    assert [(remark in each.message, each.span.line) for each in warnings_of(text)] == [
        (True, line)
    ]


def test_one_of_several_objectives_cannot_be_bounded():
    settings = "Priority=1 Weight=1 AbsTol=1e-06 RelTol=0\n"
    text = edited(LP, "\n worth:", f" multi-objectives\n a: {settings} x1 + 4\n b: {settings}")

    assert rows_of(text) == rows_of(LP)
    assert "several objectives" in refusal(text, objective_bound=1).message


@pytest.mark.parametrize(
    ("form", "old", "new", "message", "line"),
    [
        ("lp", "Binary", "General", "'x1' is a general integer", 3),
        ("lp", "- x3", "+ [ x1 * x3 ]", "quadratic", 7),
        ("lp", "+ 10", "+ [ x1 * x2 ] / 2", "quadratic", 3),
        ("lp", "Maximize", "max:", "lp_solve", 2),
        ("lp", " x1 x2 x3", " x1 x3", "'x2' is continuous", 3),
        ("lp", "Binary", "Bounds\n x1 <= 5\nBinary", "general integer, from 0 to 5", 3),
        ("lp", "Binary", "Bounds\n 0 <= x1 >= 1\nBinary", "<= twice or >= twice", 9),
        ("lp", "Binary", "Bounds\n 2 x1 <= 1\nBinary", "expected a relation", 9),
        ("lp", "x1 - x3 >= 0", "1 <= x1 >= 0", "<= twice or >= twice", 7),
        ("lp", "x1 - x3 >= 0", "x1 = 1 -> x3 >= 1", "indicator", 7),
        ("lp", ">= 0", ">= x2", "expected a number", 7),
        ("lp", ">= 0", ">= 2 x2\n + x1 >= 1", "the end of the row", 7),
        ("lp", ">= 0", ">= 1/2", "the end of the row", 7),
        ("lp", ">= 0", ">= inf", "infinite side", 7),
        ("lp", "- x3", "x3", "expected + or -", 7),
        ("lp", "- x3", "- 2 3x", "expected + or -", 7),
        ("lp", "- x3", "- 1,5", "expected + or -", 7),
        ("lp", "- x3", "- x3[1 + x2[2]", "unclosed", 7),
        ("lp", "- x3", "- x3^2", "quadratic", 7),
        ("lp", "- x3", "- x3 + inf", "cannot be a term", 7),
        ("lp", "x1 - x3", "−x1 - x3", "expected + or -", 7),
        ("lp", "Subject To\n", "", "'Subject To'", 4),
        ("lp", "Subject To", "Minimize\n x1\nSubject To", "second objective", 4),
        ("lp", "Maximize", "Notes\nMaximize", "name of a section", 2),
        ("lp", "- x3 >= 0\nBinary", "- gen >= 0\nBinary\n gen", "both a variable and", 9),
        ("lp", "x2 x3\n", "x2\n end\n x3\n", "may end the model", 10),
        ("lp", "End", "SOS\n s: S1:: x1:1 x2:2\nEnd", "section 'SOS'", 10),
        ("lp", "End", "Semi-continuous\n x1\nEnd", "section 'Semi-continuous'", 10),
        ("lp", "End", "General Constraints\n x1 = AND ( x2 , x3 )\nEnd", "section 'General C", 10),
    ],
)  # fmt: skip
def test_what_would_be_misread_is_refused_at_its_line(form, old, new, message, line):
    assert_refused(form, old, new, message, line)
