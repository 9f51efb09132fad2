"""The text of Martín Ugarte's turingmachinesimulator.com: headers, then two lines a rule."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from tm2rnn.core import limits
from tm2rnn.core.errors import Diagnostic, Located, Span, SpecError, located
from tm2rnn.core.names import cite, counted
from tm2rnn.frontends.automata.common import check_part_count, check_rule_count
from tm2rnn.frontends.automata.symbol_sets import Pattern, only
from tm2rnn.frontends.automata.turing_table import (
    Direction,
    Transition,
    build_machine,
    refuse_conflict,
)
from tm2rnn.frontends.text import Definitions, Line, SourceText
from tm2rnn.specs.machine import Machine

_HEADERS = ("name", "init", "accept")
_DIRECTIONS: Mapping[str, Direction] = {"<": "left", ">": "right", "-": None}
_FORM = (
    "a rule is two lines: 'state,read' and then 'next,write,move', with more of each for more tapes"
)


class _Row(NamedTuple):
    """The parts of a line between its commas."""

    fields: list[Located]
    span: Span


def read(source: SourceText) -> Machine:
    lines, name = source.lines(), source.machine_name
    headers: dict[str, _Row] = {}
    rows: list[_Row] = []
    defined = Definitions()
    uncommented = ((line, line.text.partition("//")[0]) for line in lines)
    stated = [(line, text) for line, text in uncommented if _without_spaces(text)]
    check_rule_count((len(stated) - len(_HEADERS)) // 2, lines[-1].span_at(1))
    check_part_count(sum(text.count(",") for _, text in stated), lines[-1].span_at(1))
    for line, text in stated:
        keyword, colon, rest = text.partition(":")
        keyword = _without_spaces(keyword).lower()
        if colon and keyword in _HEADERS:
            row = _row(line, len(text) - len(rest), rest)
            defined.add(f"'{keyword}:'", located(keyword, row.span))
            headers[keyword] = row
            if keyword == "name" and rest.strip():
                name = rest.strip()
        else:
            rows.append(_row(line, 0, text))

    if "init" not in headers:
        hint = f"add a line such as 'init: {rows[0].fields[0] if rows else 'q0'}'"
        raise SpecError("this machine has no start state", lines[0].span_at(1), hint)
    if len(headers["init"].fields) > 1 or not headers["init"].fields[0]:
        raise SpecError("'init:' names one state", headers["init"].span, "write 'init: q0'")
    tapes = max(len(rows[0].fields) - 1, 1) if rows else 1
    if tapes > limits.STORES:
        raise SpecError(f"{tapes:,} tapes are past the limit of {limits.STORES:,}", rows[0].span)
    accept = headers["accept"].fields if "accept" in headers else []
    return build_machine(
        name,
        _rules(rows, tapes),
        start=headers["init"].fields[0],
        blank="_",
        tapes=tapes,
        accept=list(dict.fromkeys(filter(None, accept))),
        warnings=list(islice(_misread_by_the_site(headers, rows[1::2]), 1)),
    )


def _misread_by_the_site(
    headers: Mapping[str, _Row], second_lines: Sequence[_Row]
) -> Iterator[Diagnostic]:
    """Warns of bugs in the site's code of 2017. We do not copy them, as they may be fixed."""
    naming = [headers[keyword] for keyword in ("init", "accept") if keyword in headers]
    moving = [row for row in second_lines if row.fields[-1] != "-"]
    for rows, effect in ((naming, "as part of the state's name"), (moving, "as a move that stays")):
        for row in rows:
            if "//" in row.span.line_text:
                message = f"this comment is ignored, but the site may read it {effect}"
                yield Diagnostic("warning", message, row.span, "give the comment a line of its own")
    for state in (state for row in naming for state in row.fields if ":" in state):
        message = f"the site may cut the name {cite(state)} short at its colon"
        yield Diagnostic("warning", message, state.span, "rename the state")


def _without_spaces(text: str) -> str:
    # To JavaScript a byte order mark is a space.
    return "".join(text.replace("\ufeff", "").split())


def _row(line: Line, offset: int, text: str) -> _Row:
    def span(start: int, part: str) -> Span:
        indent = len(part) - len(part.lstrip())
        return line.span_at(offset + start + indent + 1, max(len(part.strip()), 1))

    parts = re.finditer(r"(?:^|(?<=,))[^,]*", text)
    fields = [located(_without_spaces(part[0]), span(part.start(), part[0])) for part in parts]
    return _Row(fields, span(0, text))


def _rules(rows: Sequence[_Row], tapes: int) -> list[Transition]:
    rules: dict[tuple[str, Pattern], Transition] = {}
    for at in range(0, len(rows), 2):
        state, *reads = _fields(rows[at], "first", 1 + tapes, tapes)
        if at + 1 == len(rows):
            raise SpecError("this rule has no second line", rows[at].span, _FORM)
        target, *rest = _fields(rows[at + 1], "second", 1 + 2 * tapes, tapes)
        pattern, moves = tuple(map(only, reads)), tuple(map(_move, rest[tapes:]))
        rule = Transition(state, pattern, tuple(rest[:tapes]), moves, target, rows[at].span)
        earlier = rules.setdefault((state, pattern), rule)
        refuse_conflict(earlier, rule, "the machine must be deterministic, so keep one")
    return list(rules.values())


def _fields(row: _Row, which: str, count: int, tapes: int) -> list[Located]:
    if len(row.fields) != count:
        expected = f"with {counted(tapes, 'tape')}, a rule's {which} line has {count} parts"
        raise SpecError(f"{expected}, but this has {len(row.fields)}", row.span, _FORM)
    if not row.fields[0]:
        raise SpecError("this line names no state", row.span, _FORM)
    for symbol in row.fields[1 : 1 + tapes]:
        if len(symbol) != 1:
            hint = "the blank is written _"
            raise SpecError(f"a symbol is one character, not {cite(symbol)}", symbol.span, hint)
    return row.fields


def _move(written: Located) -> Direction:
    if written not in _DIRECTIONS:
        raise SpecError(f"{cite(written)} is no move", written.span, "write <, > or -")
    return _DIRECTIONS[written]
