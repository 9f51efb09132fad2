"""`best` optimises the objective that the solver was given, or says that it is in doubt."""

import pytest

import tm2rnn

AT_MOST_ONE = """NAME m
ROWS
 N cost
 L one
COLUMNS
 x cost {} one 1
 y cost {} one 1
RHS
 RHS one 1
BOUNDS
 BV BND x
 BV BND y
ENDATA
"""


def test_lp_solve_negates_a_maximum():
    text = "*<meta creator='lp_solve v5.5'>\n*<meta origsense='MAX'>\n" + AT_MOST_ONE.format(-2, -3)
    found = tm2rnn.best(tm2rnn.parse(text, format="mps"))

    assert (found.string, found.objective, found.notes) == ("01", 3, [])
    assert tm2rnn.best(tm2rnn.parse(text, format="mps", objective_bound=4)).missed


def test_best_says_that_glpk_leaves_out_the_sense():
    text = "* Problem:\n* Class: MIP\n* Rows: 2\n" + AT_MOST_ONE.format(2, 3)
    (note,) = tm2rnn.best(tm2rnn.parse(text, format="mps")).notes

    assert "taken to be minimised" in note


@pytest.mark.parametrize(
    ("scale", "offset", "terms", "optimum"),
    [("0.1", "100", "+15 x1 +30 x2", 11.5), ("-0.1", "-100", "-15 x1 -30 x2", 14.5)],
)
def test_scip_scales_and_shifts_an_objective(scale, offset, terms, optimum):
    """SCIP writes these for the least and the greatest of 1.5 x1 + 3 x2 + 10."""
    comments = f"*   Obj. scale       : {scale}\n*   Obj. offset      : {offset}\n"
    program = tm2rnn.parse(f"{comments}min: {terms};\n +1 x1 +1 x2 >= +1;\n", format="opb")

    assert tm2rnn.best(program).objective == optimum


@pytest.mark.parametrize("last", ["x", "0 x"])
def test_best_refuses_several_objectives(last):
    program = tm2rnn.parse(
        "Maximize multi-objectives\n"
        " first: Priority=2 Weight=1 AbsTol=0 RelTol=0\n x + 5 y\n"
        f" second: Priority=1 Weight=1 AbsTol=0 RelTol=0\n {last}\n"
        "Subject To\n x + y <= 1\nBinary\n x y\nEnd\n",
        format="lp",
    )

    with pytest.raises(tm2rnn.SpecError, match="several objectives"):
        tm2rnn.best(program)


def test_a_scale_that_scip_has_rounded_is_not_passed_off_as_exact():
    text = "*   Obj. scale       : 0.333333333333333\nmin: +3 x1;\n +1 x1 >= +1;\n"

    assert "has rounded" in tm2rnn.best(tm2rnn.parse(text, format="opb")).notes[-1]
