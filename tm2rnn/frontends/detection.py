"""Tests that tell a file's format from the way it begins. They import none of the slow readers."""

import re
from itertools import islice

from tm2rnn.frontends.automata.bbchallenge import looks_like_bbchallenge
from tm2rnn.frontends.text import all_lines, statement_lines

_OPENING_CHARACTERS = 2**18
_LINE_CHARACTERS = 1_000
_MOST_TITLE_LINES = 3

_OUR_KINDS = ("machine", "realtime", "language", "network", "ilp")
_OUR_HEADER = re.compile(rf"\s*({'|'.join(_OUR_KINDS)})\s+\S+\s*(#|$)")
_XML = re.compile(r"\s*<(\?xml|!|structure\b)")
_YAML = re.compile(r"""\s*(["']?\w[\w ]*["']?\s*:|---\s*$|%YAML)""")
_YAML_MACHINE_KEY = re.compile(
    r"""(?<![^\r\n\ufeff]) *["']?(source code|start state|table|blank)["']? *:"""
)
_MORPHETT_RULE = re.compile(r"\s*[^\s;]+\s+[^\s;]\s+[^\s;]\s+[lLrR*]\s+[^\s;]")
_UGARTE_HEADER = re.compile(r"\s*(name|init|accept)\s*:", re.IGNORECASE)
_UGARTE_RULE = re.compile(r"[^,]+(,\s*[^\s,]\s*)+(//.*)?")
UGARTE_INIT = re.compile(r"(?<![^\r\n\ufeff])[ \t]*init[ \t]*:", re.IGNORECASE)


def _after_comments(comment: str, start: str) -> re.Pattern[str]:
    """Matches a solver format's comment lines, and then a `start` that no other format has."""
    return re.compile(rf"\ufeff?\s*+(?:{comment}[^\r\n]*+\s*+)*+(?:{start})")


_CLAUSE = r"(?:[ \t]++-?[1-9][0-9]*+)*+[ \t]++0[ \t]*+(?![^\r\n])"
# Since 2022 WCNF has no header, and a clause begins with its weight or, if it is hard, with h.
WCNF = _after_comments("c", rf"p[ \t]+wcnf\s|(?:(?:[0-9]++{_CLAUSE}|c[^\r\n]*+)\s*+)*+h{_CLAUSE}")
CNF = _after_comments("c", r"p[ \t]+cnf[ \t]+[0-9]")
MPS = _after_comments(
    r"\*", r"(?:(?:\*|(?:NAME|OBJSENSE|OBJNAME\s*+|MAX|MIN)(?![ \t]*+:))[^\r\n]*+\s++)*+ROWS\s"
)
OPB = _after_comments(
    r"\*(?!\s*#variable=)", r"\*|(?:(?:min|max):\s*+)?[+-]?[0-9]++\s++~?x[0-9]++\s++[-+0-9<>=;]"
)
LP = _after_comments(
    r"\\",
    r"(?i:(?:min|max)(?:imi[sz]e|imum)?|subject to)"
    r"(?:[ \t]*+[\r\n\\]|[ \t]++(?:\w++:|multi-objectives))",
)
DOT = _after_comments(
    r"(?://|#)", r"(?s:/\*.*?\*/\s*+)*+(?i:(?:strict\s++)?digraph)(?:\s|[{\"])[^{:]*+\{"
)
_LARK_START = re.compile(r"^\ufeff?[?!]{0,2}start(\.\d+)?[ \t]*:", re.MULTILINE)
_LARK_STATEMENT = re.compile(r"[?!]{0,2}\w+(\.\d+)?\s*[:{]|%(import|ignore|declare)\s")
_OPENFST_ARC = re.compile(r"\d+\t\d+\t(\S+)(\t\1)?")


def _first_lines(text: str, count: int = 1) -> list[str]:
    """The first lines that no simulator takes for a comment, or else one empty line."""
    opening = all_lines(text[:_OPENING_CHARACTERS], "")
    lines = (line.text.strip()[:_LINE_CHARACTERS] for line in opening)
    statements = (line for line in lines if line and not line.startswith(("#", ";", "//")))
    return list(islice(statements, count)) or [""]


def has_our_header(text: str) -> bool:
    """Whether the first line is a whole header, such as `machine NAME`, which is decisive."""
    return bool(_OUR_HEADER.match(_first_lines(text)[0]))


def is_ours(text: str) -> bool:
    first = next(statement_lines(text, ""), None)
    return first is not None and first.first_word() in (*_OUR_KINDS, "const")


def is_library(text: str) -> bool:
    """Whether it has procedures for other files to use, and is no spec itself."""
    words = {line.first_word() for line in statement_lines(text, "")}
    return {"procedure", "end"} <= words and words.isdisjoint(_OUR_KINDS)


def is_bbchallenge(text: str) -> bool:
    first = next(statement_lines(text, ""), None)
    return (
        first is not None and looks_like_bbchallenge(first.text) and bool(first.text.strip("- \t"))
    )


def is_dimacs(text: str) -> bool:
    """WCNF counts too, so that the reader of CNF can say why it is refused."""
    return bool(CNF.match(text) or WCNF.match(text))


def is_xml(text: str) -> bool:
    return bool(_XML.match(_first_lines(text)[0]))


def is_yaml_machine(text: str) -> bool:
    return bool(_YAML.match(_first_lines(text)[0]) and _YAML_MACHINE_KEY.search(text))


def is_lark(text: str) -> bool:
    return bool(_LARK_STATEMENT.match(_first_lines(text)[0]) and _LARK_START.search(text))


def is_openfst(text: str) -> bool:
    """A table of numbers may look the same, so a final state must be listed too."""
    return bool(_OPENFST_ARC.fullmatch(_first_lines(text)[0]) and re.search(r"(?m)^\d+\r?$", text))


def is_morphett(text: str) -> bool:
    return any(map(_MORPHETT_RULE.match, _first_lines(text, _MOST_TITLE_LINES + 1)))


def is_ugarte(text: str) -> bool:
    (first,) = _first_lines(text)
    if _UGARTE_HEADER.match(first):
        return not _MORPHETT_RULE.match(first)
    return bool(_UGARTE_RULE.fullmatch(first) and UGARTE_INIT.search(text)) and not is_morphett(
        text
    )


def may_be_morphett(text: str) -> bool:
    """Whether this may be a Morphett file whose title, such as `machine one`, looks like ours."""
    lines = text[:_OPENING_CHARACTERS].splitlines()
    return any(_MORPHETT_RULE.match(line[:_LINE_CHARACTERS]) for line in lines) and "->" not in text
