"""The sense of an MPS objective and the sign of its constant, on which writers differ."""

import re

from tm2rnn.core.errors import Diagnostic
from tm2rnn.frontends.programs.model import Model
from tm2rnn.frontends.programs.program_file import ProgramFile

SENSE = re.compile(r"(MIN|MAX)(?:IMI[SZ]E)?", re.IGNORECASE)
_PULP = re.compile(rf"^\*[ \t]*+SENSE:[ \t]*+{SENSE.pattern}\b", re.IGNORECASE | re.MULTILINE)
_GLPK = re.compile(r"\* Problem:.*\n\* Class:.*\n\* Rows:")
_LP_SOLVE = re.compile(r"\*<meta creator='lp_solve")
_LP_SOLVE_MAXIMUM = re.compile(r"^\*<meta origsense='MAX'>", re.MULTILINE)


def resolve_sense(model: Model, file: ProgramFile, maximise: bool | None) -> None:
    """`maximise` is what OBJSENSE says, if the file has one."""

    def warn(found: re.Match[str], message: str, hint: str = "OBJSENSE settles it") -> None:
        span = file.between(found.start(), found.start() + 1)
        if model.objective_problem is None:
            model.objective_problem = Diagnostic("warning", message, span, hint)

    if glpk := _GLPK.match(file.text):  # GLPK alone does not negate the constant.
        model.objective.set_side("=", -model.objective.low)
    if pulp := _PULP.search(file.text):
        if maximise is None:
            maximise = pulp[1].upper() == "MAX"
        elif maximise != (pulp[1].upper() == "MAX"):
            warn(pulp, "this comment gives the other sense, and is ignored")
    elif maximise is None and glpk:
        warn(glpk, "GLPK does not write the sense, so this objective is taken to be minimised")
    elif maximise is None and _LP_SOLVE_MAXIMUM.search(file.text):  # It has negated the objective.
        maximise, goal = True, model.objective
        goal.terms = {at: -each for at, each in goal.terms.items()}
        goal.set_side("=", -goal.low)
    if model.objective.low and (lp_solve := _LP_SOLVE.match(file.text)):
        message = "lp_solve may give the objective's constant either sign"
        warn(lp_solve, message, "its RHS is read as the negated constant, so check that")
    model.maximise = bool(maximise)
