"""MPS, as its writers write it."""

import pytest

import tm2rnn
from tests.support.program_files import MPS, assert_refused, edited, refusal, rows_of, warnings_of
from tm2rnn.specs.rows import Row


@pytest.mark.parametrize(
    ("kind", "size", "read"),
    [
        ("G", "0.2", "2 <= 10 x1 - 25 x2 <= 6"),
        ("G", "-0.2", "2 <= 10 x1 - 25 x2 <= 6"),
        ("L", "0.2", "-2 <= 10 x1 - 25 x2 <= 2"),
        ("E", "0.2", "2 <= 10 x1 - 25 x2 <= 6"),
        ("E", "-0.2", "-2 <= 10 x1 - 25 x2 <= 2"),
    ],
)
def test_an_mps_range_is_one_row_and_is_added_exactly(kind, size, read):
    text = MPS.replace(" L  ", f" {kind}  ").replace("BOUNDS", f"RANGES\n R weight {size}\nBOUNDS")

    assert rows_of(text)[0] == f"weight: {read}"


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("bounds", "fixed"),
    [
        (["BV x2", "UP x2 0"], {1: 0}),
        (["BV x2", "LO x2 1"], {1: 1}),
        (["BV x2", "FX x2 1"], {1: 1}),
        (["UP x2 1", "FX x2 0"], {1: 0}),
        (["BV x2", "BV x2", "LO x2 0", "UP x2 1"], {}),
        (["UP x2 1", "UI x2 1", "LO x2 0"], {}),
    ],
)
def test_mps_bounds_that_agree_all_hold_in_either_order(bounds, fixed, order):
    text = MPS.replace("BV BND       x2", "\n ".join(bounds[::order]))

    assert tm2rnn.parse(text).fixed == fixed


def test_objname_may_name_the_n_row():
    assert rows_of(MPS.replace("ROWS", "OBJNAME\n worth\nROWS")) == rows_of(MPS)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("RHS       weight", "*RHS*     weight"),
        ("RHS       weight", "$RHS      weight"),
        ("    RHS       weight", "weight"),
        ("    M  ", "    *M "),
        ("worth", "*OBJ*"),
        ("worth", "$"),
        ("BND", "$B"),
        ("some        1", "some 1 $ x1 weight 7"),
        ("some        1", "some 1\n    x1 $ weight 7"),
        ("weight    0.5", "weight 0.5 $note"),
        (" G  some", " G  some $ at least\n * and 3\n $ more"),
        ("ROWS", "ROWS $ all"),
        ("BND       x2", "BND x2 $ binary"),
        ("    x2 ", "    * Now the second.\n    x2 "),
        (" G  some", "LAZYCONS\n G  some"),
        (" G  some", "LAZYCONS 3\n G  some"),
        (" G  some", "DELAYEDROWS\n G  some"),
        ("OBJSENSE MAXIMIZE", "*SENSE:Maximize"),
        ("0.1", "1D-1"),
        ("ENDATA", "ENDATA of pack"),
    ],
)
def test_other_spellings_give_the_same_program_without_a_remark(old, new):
    text = edited(MPS, old, new)

    assert tm2rnn.parse(text, objective_bound=13) == tm2rnn.parse(MPS, objective_bound=13)
    assert not warnings_of(text, objective_bound=13)


@pytest.mark.parametrize("name", ["*x", "*", "$x", "x[1,2]", "NAME", "RHS", "ENDATA", "7"])
def test_any_name_serves_for_a_variable_and_for_a_row(name):
    program = tm2rnn.parse(MPS.replace("x2", name).replace("some", name))

    assert program.variables == ("x1", name, "x3")
    assert program.rows == (
        Row("weight", {0: 10, 1: -25}, None, 2),
        Row(name, {0: 1, 2: -1}, 0, None),
    )


@pytest.mark.parametrize(
    ("rows", "remark"),
    [(" N  extra", "N row other than"), ("USERCUTS\n G  extra", "user cuts are left out")],
)
def test_a_second_n_row_and_a_user_cut_limit_nothing(rows, remark):
    text = MPS.replace("COLUMNS", f"{rows}\nCOLUMNS").replace("some        1", "some 1 extra 1")
    text = text.replace("BOUNDS", " RHS extra 5\nBOUNDS")

    assert rows_of(text, objective_bound=13) == rows_of(MPS, objective_bound=13)
    assert [remark in each.message for each in warnings_of(text)] == [True]


def test_objname_chooses_among_n_rows():
    text = MPS.replace(" G  some", " N  some").replace("ROWS", "OBJNAME some\nROWS")

    assert rows_of(text, objective_bound=1)[1:] == ["objective: x1 - x3 >= 1"]


def test_one_of_several_weighted_objectives_cannot_be_bounded():
    text = edited(MPS, " N  worth", " N  worth 2 1 0 0\n N  other 1 1 0 0")

    assert rows_of(text) == rows_of(MPS)
    assert "several objectives" in refusal(text, objective_bound=1).message


@pytest.mark.parametrize(
    ("old", "new", "remark", "line"),
    [
        ("weight    0.5", "weight 0.3\n x1 weight 0.2", "are added up", 11),
        ("ENDATA", "ENDATA\n* Fine.\nIMPORTANCES\n x1 2", "after ENDATA is ignored", 22),
    ],
)
def test_what_solvers_forgive_gets_a_warning(old, new, remark, line):
    text = edited(MPS, old, new)
    (warning,) = warnings_of(text)

    assert rows_of(text) == rows_of(MPS)
    assert (warning.severity, warning.span.line) == ("warning", line)
    assert remark in warning.message


def test_rows_that_share_a_name_take_their_numbers_in_turn():
    text = (
        "ROWS\n L c\nLAZYCONS\n G c\nCOLUMNS\n x c 1 c 2\n y c 3\n y c 4\n"
        "RHS\n c 3 c 1\nBOUNDS\n BV x\n BV y\nENDATA\n"
    )

    assert rows_of(text) == ["c: x + 3 y <= 3", "c_2: 2 x + 4 y >= 1"]
    assert "in turn" in warnings_of(text)[0].message
    assert "each number of RHS" in refusal(edited(text, " c 3 c 1", " c 3")).message


def test_an_unused_variable_may_be_only_under_bounds_if_every_other_is_there():
    text = edited(MPS, "ENDATA", " BV BND x3\n BV BND spare\nENDATA")

    assert tm2rnn.parse(text).variables == ("x1", "x2", "x3", "spare")
    assert "'spare' is not under COLUMNS" in warnings_of(text)[0].message


@pytest.mark.parametrize("size", ["0.6899999999999999", "6.8999999999999995e-01"])
def test_a_range_that_was_found_in_doubles_ends_where_it_was_meant_to(size):
    text = MPS.replace("0.1", "4").replace("BOUNDS", f"RANGES\n R weight {size}\nBOUNDS")

    assert float(size) == 4 - 3.31
    assert rows_of(text)[0] == "weight: 331 <= 50 x1 - 125 x2 <= 400"


def test_a_tiny_range_is_kept():
    row = tm2rnn.parse(edited(MPS, "BOUNDS", "RANGES\n R some 1e-13\nBOUNDS")).rows[1]

    assert (row.terms[0], row.low, row.high) == (10**13, 0, 1)


GLPK = "* Problem:\n* Class:      MIP\n* Rows:       2"
LP_SOLVE = "*<meta creator='lp_solve v5.5'>"


@pytest.mark.parametrize(
    ("heading", "sense", "row", "remark"),
    [
        ("*SENSE:Minimize", "", "<= -9", None),
        ("*SENSE:Minimize", "OBJSENSE MAX", ">= -9", "gives the other sense"),
        (GLPK, "", "<= 11", "GLPK does not write the sense"),
        (GLPK, "OBJSENSE MAX", ">= 11", None),
        (LP_SOLVE, "", "<= -9", "either sign"),
    ],
)
def test_a_writers_comments_on_the_objective_count(heading, sense, row, remark):
    text = MPS.replace("* A comment.", heading).replace("OBJSENSE MAXIMIZE", sense)
    found = warnings_of(text, objective_bound=1)

    assert rows_of(text, objective_bound=1)[-1] == f"objective: 3 x1 + 2 x2 {row}"
    assert [remark in each.message for each in found] == [True] * bool(remark)
    assert not warnings_of(text)


@pytest.mark.parametrize(
    ("form", "old", "new", "message", "line"),
    [
        ("mps", "x1          1", "x1 2", "'x1' is a general integer", 10),
        ("mps", "UP BND       x1          1", "LO BND x1 0", "'x1' is a general integer", 10),
        ("mps", "UP BND       x1          1", "UP BND x1 1e30", "'x1' is a general integer", 10),
        ("mps", "UP BND       x1          1", "UP BND x1 -1", "leave it no value", 10),
        ("mps", "UP BND       x1          1", "FX BND x1 3", "'x1' is fixed at 3", 10),
        ("mps", "BV BND       x2", "BV BND x9", "unknown variable 'x9'", 19),
        ("mps", "BV BND       x2", "UP BND x1 0", "conflicts with an earlier", 19),
        ("mps", "ENDATA", " UP BND x2 5\nENDATA", "conflicts with an earlier", 20),
        ("mps", "ENDATA", " FX BND x2 0.5\nENDATA", "conflicts with an earlier", 20),
        ("mps", "ENDATA", " FX BND x2 0\n LO BND x2 1\nENDATA", "conflicts with an earlier", 21),
        ("mps", "ENDATA", " FR BND x1\nENDATA", "conflicts with an earlier", 20),
        ("mps", "BV BND", "XX BND", "no kind of bound", 19),
        ("mps", "ROWS", "OBJNAME some\nROWS", "not an N row", 4),
        ("mps", "ROWS", "OBJNAME\n nothing\nROWS", "not an N row", 5),
        ("mps", "0.5", "1/2", "is not a number", 10),
        ("mps", "x3        some", "x1 some", "comes back", 13),
        ("mps", "x3        some", "x3 sum", "unknown row 'sum'", 13),
        ("mps", " G  some", " G  some thing", "a row's name", 7),
        ("mps", "BOUNDS", " OTHER some 1\nBOUNDS", "second set", 17),
        ("mps", "MAXIMIZE", "BEST", "not a sense", 3),
        ("mps", "ENDATA", "QUADOBJ\n x1 x2 1\nENDATA", "products", 20),
        ("mps", "ENDATA", "SOS\nENDATA", "section 'SOS'", 20),
        ("mps", "some\nCOLUMNS", "some\n L weight\nCOLUMNS", "2 rows are called 'weight'", 8),
        ("mps", "BOUNDS", " RHS weight 1\nBOUNDS", "second number", 17),
        ("mps", "BOUNDS", " RHS some -inf\nRANGES\n R some 1\nBOUNDS", "has a range", 7),
        ("mps", "BOUNDS", "RANGES\n R worth 1\nBOUNDS", "N row cannot have a range", 18),
        ("mps", "0.1", "-inf", "infinite side", 6),
        ("mps", "0.5", "inf", "not a number", 10),
        ("mps", "0.5", "1e-1000", "limit of 999", 10),
        ("mps", "'INTORG'", "'SOSORG'", "expected the marker 'INTORG'", 9),
        ("mps", "'INTEND'", "'INTORG'", "expected the marker 'INTEND'", 14),
        ("mps", "BV BND       x2", "SC BND x2 1", "semi-continuous", 19),
        ("mps", "RHS       weight      0.1", "*RHS* wait 0.1", "unknown row 'wait'", 16),
    ],
)  # fmt: skip
def test_what_would_be_misread_is_refused_at_its_line(form, old, new, message, line):
    assert_refused(form, old, new, message, line)
