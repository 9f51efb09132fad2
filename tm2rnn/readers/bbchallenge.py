"""bbchallenge's standard text for a one-tape machine, such as 1RB1LB_1LA1RZ, and lists of it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile, islice
from string import ascii_uppercase, digits

from tm2rnn.errors import SpecError, located
from tm2rnn.names import cite, counted
from tm2rnn.readers.syntax import Line
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Action, Guard, Rule, Tape

_BEGINNING = re.compile(r"\s*(?:[0-9][LR][A-Z]|---)[0-9A-Z_-]*\s*(?:#.*)?", re.IGNORECASE)
_TRANSITION = re.compile(r"([0-9])([LR])([A-Z])")
_UNDEFINED = "---"
_TAPE = "t"
_FORM = "each transition is a digit, L or R, and a capital letter, as in 1RB; or it is ---"

# A row of a list: perhaps its number, then the machine, then anything, in columns of any kind.
_ROW = re.compile(r"""(?:[\s,;"']*[0-9]+(?=[\s,;"']))?[\s,;"']*([^\s,;"'#]*)[\s,;"']*(.*)""")
_TABLE = re.compile(r"[0-9][LR][A-Z](?:[0-9][LR][A-Z]|---)|---[0-9][LR][A-Z]", re.IGNORECASE)
_MOST_HEADINGS = 3


def looks_like_bbchallenge(text: str) -> bool:
    return _BEGINNING.fullmatch(text) is not None


def begins_a_list(lines: Iterable[Line]) -> bool:
    """Whether these statements list machines. One machine with nothing else is a spec instead."""
    first = list(islice(lines, _MOST_HEADINGS + 1))
    if len(first) == 1:
        machine, results = _row(first[0]).groups()
        return looks_like_bbchallenge(machine) and results[:1] not in ("", "#")
    return any(_TABLE.match(_row(line)[1]) for line in first)


def hint_for_a_list(lines: Iterable[Line]) -> str | None:
    """For text that is no spec but has machines in it."""
    if not any(_TABLE.search(line.text) for line in islice(lines, _MOST_HEADINGS + 1)):
        return None
    return "in a list of bbchallenge strings, each line begins with one"


def read_list_of_one(lines: Sequence[Line]) -> Machine:
    first, *others = list(islice(listed_machines(lines), 2)) or lines[:1]
    if others:
        raise SpecError(
            "a bbchallenge string stands alone, but there is more after it",
            others[0].first_word().span,
            "keep one machine to a file, or give its string; only 'check' reads a longer list",
        )
    return read_listed(first)


def listed_machines(lines: Iterable[Line]) -> Iterator[Line]:
    """Each row, with all but its machine blanked out. A row that has none is kept, to be refused.

    Headings and rows of empty cells are skipped, but never a row that may be a mistyped machine.
    """
    for line in dropwhile(lambda line: not _TRANSITION.search(line.text.upper()), lines):
        row = _row(line)
        if looks_like_bbchallenge(row[1]) and not _TRANSITION.match(row[2]):
            yield replace(line, text=" " * row.start(1) + row[1])
        elif line.text.strip(",;\"' \t"):
            yield line


def _row(line: Line) -> re.Match[str]:
    row = _ROW.match(line.text)
    assert row, "every part is optional"
    return row


def read_listed(line: Line) -> Machine:
    if not looks_like_bbchallenge(line.text):
        raise SpecError(
            "this line does not hold one bbchallenge string",
            line.first_word().span,
            "a list has one machine a line, such as 1RB1LB_1LA1RZ; comments begin with #",
        )
    return read_bbchallenge(line)


def read_bbchallenge(line: Line) -> Machine:
    text = line.text.partition("#")[0]
    rows = list(re.finditer(r"(?:^\s*|_)([^_\s]*)", text))
    symbols = tuple(digits[: len(rows[0][1]) // 3])
    if len(rows) > len(ascii_uppercase):
        raise SpecError(
            f"this string has {len(rows)} rows, but states are the letters A to Z",
            line.span_at(rows[len(ascii_uppercase)].start(1) + 1),
        )
    rules, undefined_in = [], []
    for state, row in zip(ascii_uppercase, rows, strict=False):
        if len(row[1]) != 3 * len(symbols):
            raise SpecError(
                f"the row of state {state} has {counted(len(row[1]), 'character')}, "
                f"not {3 * len(symbols)}",
                line.span_at(row.start(1) + 1, len(row[1])),
                "every row has three characters for each symbol, and there are at most ten symbols",
            )
        for symbol in symbols:
            start = row.start(1) + 3 * int(symbol)
            if text.startswith(_UNDEFINED, start):
                undefined_in.append(state)
            else:
                rules.append(_rule(line, start, state, symbol, symbols))
    with_rules = {rule.state for rule in rules}
    named = {*ascii_uppercase[: len(rows)], *(rule.target for rule in rules)}
    return Machine(
        text.strip(),
        stores=(Tape(_TAPE, symbols, "0"),),
        start="A",
        rules=tuple(rules),
        halt=tuple(sorted(named - with_rules)),
        _undefined_in=tuple(dict.fromkeys(undefined_in)),
    )


def _rule(line: Line, start: int, state: str, symbol: str, symbols: tuple[str, ...]) -> Rule:
    span = line.span_at(start + 1, 3)
    match = _TRANSITION.match(line.text, start)
    if not match:
        raise SpecError(f"{cite(line.text[start : start + 3])} is not a transition", span, _FORM)
    written, direction, target = match.groups()
    if written not in symbols:
        raise SpecError(
            f"this transition writes {written}, but the rows cover only 0 to {symbols[-1]}",
            line.span_at(start + 1),
            "give every row a transition for each symbol",
        )
    move = Action("left" if direction == "L" else "right", _TAPE)
    return Rule(
        located(state, span),
        (Guard(_TAPE, "=", symbol),),
        target,
        (Action("write", _TAPE, written), move),
        span=span,
    )
