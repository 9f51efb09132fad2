"""CPLEX's LP format."""

import re

from tm2rnn.errors import Diagnostic, Span, SpecError
from tm2rnn.exact import Rational
from tm2rnn.names import cite
from tm2rnn.readers.programs.building import ProgramBuilder
from tm2rnn.readers.programs.highs import HighsReader, Model, bad_number, number_trouble
from tm2rnn.readers.programs.objective import settle_objective
from tm2rnn.readers.programs.places import ProgramFile
from tm2rnn.specs.program import Program

_COMMENT = re.compile(r"\\.*")
_LABEL = r"[^\s+\-*^<>=:\[\]]++\s*+:"
_NUMBER = r"(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?+"
_NAME = r"[^\s+\-*^<>=:\[\]]++"
_TOKEN = re.compile(rf"{_LABEL}|({_NUMBER})|{_NAME}")
_CONSTANT = re.compile(rf"{_LABEL}|({_NUMBER})(?=\s*+(?:[+-]|\Z))|{_NUMBER}|{_NAME}")
_SENSE = re.compile(r"^[ \t]*+((?:min|max)(?:imi[sz]e|imum)?)(?!\S)", re.I | re.M)
_SECTION = re.compile(
    r"^[ \t]*+(?:subject\s+to|such\s+that|s\.?t\.?|bounds?|bin(?:ary|aries)?|gen(?:erals?)?|end)"
    r"(?!\S)",
    re.I | re.M,
)
_LP_SOLVE = re.compile(r"\s*+(/\*|//|(?:min|max)(?:imi[sz]e)?\s*+:)", re.I)


def read_lp(file: ProgramFile, objective_bound: Rational | None) -> Program:
    text = file.blank(_COMMENT)
    if found := _LP_SOLVE.match(text):
        raise SpecError(
            "this is lp_solve's LP format, and tm2rnn reads CPLEX's",
            file.between(*found.span(1)),
            "have lp_solve write the model as MPS",
        )
    for token in _TOKEN.finditer(text):
        if token[1] and number_trouble(token[1]):
            raise bad_number(token[1], file.between(*token.span()))
    reader = HighsReader(file, ".lp", _COMMENT, "list it under 'Binary', with no wider bounds")
    model = reader.read(file.text)
    _refuse_repeated_names(file, model)
    builder = ProgramBuilder()
    for at, (name, terms, low, high) in enumerate(model.rows):
        builder.add_row(None if name == f"HiGHS_R{at}" else name, terms, low, high, file.span(1))
    objective = model.objective._replace(span=_check_objective(file, text))
    settle_objective(builder, objective, objective_bound, file.filename)
    return builder.program(file.stem, model.variables, model.fixed)


def _refuse_repeated_names(file: ProgramFile, model: Model) -> None:
    seen = set()
    for row in model.rows:
        if row.name in seen:
            first, second, *_ = [*file.mentions(row.name, _COMMENT), None, None]
            earlier = Diagnostic("note", "first given here", first)
            raise SpecError(f"two rows are called {cite(row.name)}", second, "rename one", earlier)
        seen.add(row.name)


def _check_objective(file: ProgramFile, text: str) -> Span | None:
    """Where it begins. HiGHS would add up its constants in floating point, without a warning."""
    if not (sense := _SENSE.search(text)):
        return None
    following = _SECTION.search(text, sense.end())
    tokens = _CONSTANT.finditer(text, sense.end(), following.start() if following else len(text))
    if len(constants := [token for token in tokens if token[1]]) > 1:
        span = file.between(*constants[1].span())
        raise SpecError("the objective has a second constant", span, "write their sum")
    return file.between(*sense.span(1))
