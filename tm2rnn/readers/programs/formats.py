"""Tells the formats of solvers apart, and hands a file to the reader of its own."""

import re
from typing import Literal, TypeAlias

from tm2rnn.exact import Rational
from tm2rnn.readers.programs.cnf import read_cnf
from tm2rnn.readers.programs.lp import read_lp
from tm2rnn.readers.programs.mps import read_mps
from tm2rnn.readers.programs.opb import read_opb
from tm2rnn.readers.programs.places import ProgramFile
from tm2rnn.specs.program import Program

ProgramFormat: TypeAlias = Literal["mps", "lp", "opb", "cnf"]

PROGRAM_SUFFIXES: dict[str, ProgramFormat] = {
    ".mps": "mps",
    ".lp": "lp",
    ".opb": "opb",
    ".cnf": "cnf",
    ".dimacs": "cnf",
}


def _opening(comment: str, first: str) -> re.Pattern[str]:
    return re.compile(rf"\ufeff?\s*+(?:{comment}[^\r\n]*+\s*+)*+(?:{first})")


# Each is a format's comments, and then a start that no other format has.
_OPENINGS: dict[ProgramFormat, re.Pattern[str]] = {
    "cnf": _opening("c", r"p[ \t]+cnf[ \t]+[0-9]"),
    "mps": _opening(r"\*", r"(?:(?:NAME|OBJSENSE|OBJNAME|MAX|MIN)[^:\r\n]*+\s++)*+ROWS\s"),
    "opb": _opening(
        r"\*(?!\s*#variable=)", r"\*|(?:(?:min|max):\s*+)?[+-]?[0-9]++\s++~?x[0-9]++\s++[-+0-9<>=;]"
    ),
    "lp": _opening(
        r"\\", r"(?i:(?:min|max)(?:imi[sz]e|imum)?|subject to)(?:[ \t]*+[\r\n\\]|[ \t]++\w++:)"
    ),
}


def program_format(text: str) -> ProgramFormat | None:
    """For a file whose name does not say, such as MIPLIB's stein27.gz."""
    return next((form for form, opening in _OPENINGS.items() if opening.match(text)), None)


def read_program_file(
    form: ProgramFormat, text: str, filename: str, objective_bound: Rational | None
) -> Program:
    file = ProgramFile(text, filename)
    if form == "cnf":
        return read_cnf(file)
    return {"mps": read_mps, "lp": read_lp, "opb": read_opb}[form](file, objective_bound)
