"""CPLEX's LP format."""

import re

from tm2rnn.errors import Diagnostic, SpecError
from tm2rnn.exact import Rational
from tm2rnn.names import cite
from tm2rnn.readers.programs.building import ProgramBuilder
from tm2rnn.readers.programs.highs import (
    INFINITE_SIDE,
    HighsReader,
    Model,
    bad_number,
    is_infinite,
    number_trouble,
)
from tm2rnn.readers.programs.objective import settle_objective
from tm2rnn.readers.programs.places import ProgramFile
from tm2rnn.specs.program import Program

_COMMENT = re.compile(r"\\.*")
_LABEL = r"[^\s+\-*^<>=:\[\]]++\s*+:"
_NUMBER = r"(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?+"
_NAME = r"[^\s+\-*^<>=:\[\]]++"
_TOKEN = re.compile(rf"{_LABEL}|({_NUMBER})|{_NAME}")
_TERM_END = re.compile(
    rf"{_LABEL}|(?P<constant>{_NUMBER})(?=\s*+(?:[+-]|\Z))|{_NUMBER}|(?P<variable>{_NAME})"
)
# Each ends in a limit that infinity would lift, as in `<= 5` and, among bounds, `-5 <= x`.
_RIGHT_LIMIT = re.compile(rf"(?:(?:<=?|=<)\s*+\+?|(?:>=?|=>)\s*+-)\s*+{_NUMBER}")
_LEFT_LIMIT = re.compile(
    rf"^[ \t]*+(?:-[ \t]*+{_NUMBER}(?=\s*+=?<)|\+?[ \t]*+{_NUMBER}(?=\s*+=?>))", re.M
)
_BOUNDS = re.compile(r"^[ \t]*+bounds?[ \t]*+$", re.I | re.M)
_SENSE = re.compile(r"^[ \t]*+((?:min|max)(?:imi[sz]e|imum)?)\b", re.I | re.M)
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
    reader = HighsReader(file, ".lp", _COMMENT, "list it under 'Binary', with no wider bounds")
    model = reader.read(_with_checked_numbers(file, text))
    _refuse_repeated_names(file, model)
    builder = ProgramBuilder()
    for at, (name, terms, low, high) in enumerate(model.rows):
        builder.add_row(None if name == f"HiGHS_R{at}" else name, terms, low, high, file.span(1))
    sense = _SENSE.search(text)
    if objective_bound is not None:
        _refuse_sums_in_floats(file, text, sense.end() if sense else 0)
    objective = model.objective._replace(span=file.between(*sense.span(1)) if sense else None)
    settle_objective(builder, objective, objective_bound, file.filename)
    return builder.program(file.stem, model.variables, model.fixed)


def _with_checked_numbers(file: ProgramFile, text: str) -> str:
    """The file, with `inf` for 1e30: HiGHS keeps a `Binary` binary only under that spelling."""
    parts, done = [], 0
    limit_ends = {found.end() for found in _RIGHT_LIMIT.finditer(text)}
    if bounds := _BOUNDS.search(text):
        limit_ends.update(found.end() for found in _LEFT_LIMIT.finditer(text, bounds.end()))
    for token in _TOKEN.finditer(text):
        if not (token[1] and number_trouble(token[1])):
            continue
        if not (token.end() in limit_ends and is_infinite(token[1], INFINITE_SIDE)):
            raise bad_number(token[1], file.between(*token.span()))
        parts += [file.text[done : token.start()], "inf".ljust(len(token[1]))]
        done = token.end()
    return "".join(parts) + file.text[done:]


def _refuse_repeated_names(file: ProgramFile, model: Model) -> None:
    seen = set()
    for row in model.rows:
        if row.name in seen:
            first, second, *_ = [*file.mentions(row.name, _COMMENT), None, None]
            earlier = Diagnostic("note", "first given here", first)
            raise SpecError(f"two rows are called {cite(row.name)}", second, "rename one", earlier)
        seen.add(row.name)


def _refuse_sums_in_floats(file: ProgramFile, text: str, start: int) -> None:
    """HiGHS adds up an objective's constants, and its terms in one variable, without a warning."""
    following = _SECTION.search(text, start)
    seen = set()
    for token in _TERM_END.finditer(text, start, following.start() if following else len(text)):
        if token.lastgroup is None:
            continue
        what = f"term in {cite(token[0])}" if token["variable"] else "constant"
        if (key := token["variable"]) in seen:
            span = file.between(*token.span())
            raise SpecError(f"the objective has a second {what}", span, "write their sum")
        seen.add(key)
