"""Tells the formats of solvers apart, and hands a file to the reader of its own."""

import re
from pathlib import PurePath

from tm2rnn.exact import Rational
from tm2rnn.read_options import Format
from tm2rnn.specs.program import Program

SUFFIXES: dict[str, Format] = {
    ".mps": "mps",
    ".lp": "lp",
    ".opb": "opb",
    ".cnf": "cnf",
    ".dimacs": "cnf",
}


def _opening(comment: str, first: str) -> re.Pattern[str]:
    return re.compile(rf"\ufeff?\s*+(?:{comment}[^\r\n]*+\s*+)*+(?:{first})")


# Each is a format's comments, and then a start that no other format has.
_OPENINGS: dict[Format, re.Pattern[str]] = {
    "cnf": _opening("c", r"p[ \t]+cnf[ \t]+[0-9]"),
    "mps": _opening(r"\*", r"(?:(?:NAME|OBJSENSE|OBJNAME\s*+|MAX|MIN)[^:\r\n]*+\s++)*+ROWS\s"),
    "opb": _opening(
        r"\*(?!\s*#variable=)", r"\*|(?:(?:min|max):\s*+)?[+-]?[0-9]++\s++~?x[0-9]++\s++[-+0-9<>=;]"
    ),
    "lp": _opening(
        r"\\", r"(?i:(?:min|max)(?:imi[sz]e|imum)?|subject to)(?:[ \t]*+[\r\n\\]|[ \t]++\w++:)"
    ),
}


def format_by_content(text: str) -> Format | None:
    """For a file whose name does not say, such as MIPLIB's stein27.gz."""
    return next((form for form, opening in _OPENINGS.items() if opening.match(text)), None)


def format_by_suffix(filename: str) -> Format | None:
    return SUFFIXES.get(PurePath(filename.lower().removesuffix(".gz")).suffix)


def read_format(
    form: Format, text: str, filename: str, objective_bound: Rational | None
) -> Program:
    from tm2rnn.readers.programs import cnf, lp, mps, opb, places

    file = places.ProgramFile(text, filename)
    if form == "cnf":
        return cnf.read_cnf(file)
    read = {"mps": mps.read_mps, "lp": lp.read_lp, "opb": opb.read_opb}[form]
    return read(file, objective_bound)
