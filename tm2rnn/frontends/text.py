"""What every reader starts from: a file's text, and lines that know their place in the file."""

import json
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

import regex
from lark import Token

from tm2rnn.core import limits
from tm2rnn.core.errors import (
    Call,
    Diagnostic,
    InputError,
    Located,
    Span,
    SpecError,
    did_you_mean,
    located,
)
from tm2rnn.core.names import RESERVED, cite, in_quotes, listing, printable
from tm2rnn.frontends.options import NO_OPTIONS, ReadOptions

SAMPLE_PREFIX = "sample:"
HOW_TO_BEGIN = (
    "begin with 'machine NAME', 'realtime NAME', 'language NAME', 'ilp NAME' or 'network NAME'"
)

_FIRST_WORD = regex.compile(r"\s*([\p{L}\p{M}\p{N}_]+|\S)")
_LINE_BREAK = regex.compile(r"\r\n?|\n")
_ESCAPE_OR_QUOTE = regex.compile(r'\\.|"')
_AS_JSON = {"\\'": "'", '"': '\\"'}


@dataclass(frozen=True, slots=True)
class Line:
    file: str
    number: int
    text: str
    call: Call | None = None
    """For a line of a procedure: the call that this copy of it serves."""

    def text_of(self, token: Token) -> str:
        """What is written in the token's place. Lines share tokens: see language/shapes.py."""
        return self.text[token.start_pos : token.end_pos]

    def span(self, token: Token) -> Span:
        return self.span_at(token.column or 1, len(token))

    def span_at(self, column: int, width: int = 1) -> Span:
        return Span(self.file, self.number, column, width, self.text, self.call)

    def first_word(self) -> Located:
        match = _FIRST_WORD.match(self.text)
        assert match, "blank lines are skipped"
        return located(match[1], self.span_at(match.start(1) + 1, len(match[1])))

    def name(self, token: Token) -> Located:
        """The name that a bare or quoted token of our language stands for."""
        if token.type == "STRING":
            return located(self._unquote(token), self.span(token))
        if (word := self.text_of(token)) in RESERVED:
            hint = f"to use it as a name, write {in_quotes(word)}"
            raise SpecError(f"{cite(word)} is a reserved word", self.span(token), hint)
        name = _Word(word)
        name.line, name.column = self, token.column or 1
        return name

    def _unquote(self, token: Token) -> str:
        quoted = self.text_of(token)[1:-1]
        body = _ESCAPE_OR_QUOTE.sub(lambda match: _AS_JSON.get(match[0], match[0]), quoted)
        try:
            text: str = json.loads(f'"{body}"', strict=False)
            text.encode()  # Fails on half of a surrogate pair.
        except ValueError:
            raise SpecError(
                "this quoted text has a bad escape",
                self.span(token),
                r"the escapes are JSON's and \'; write \\ for a backslash",
            ) from None
        return text


class _Word(Located):
    """A bare name. Most are never pointed at, so its span waits until it is asked for."""

    __slots__ = ("column", "line")
    line: Line
    column: int

    @cached_property
    def span(self) -> Span | None:  # type: ignore[override]
        return self.line.span_at(self.column, len(self))


def all_lines(text: str, file: str) -> Iterator[Line]:
    # Compose accents, so that a name is the same whichever system it was typed on.
    text = unicodedata.normalize("NFC", text.removeprefix("\ufeff"))
    for number, line in enumerate(_LINE_BREAK.splititer(text), start=1):
        yield Line(file, number, line)


def statement_lines(text: str, file: str) -> Iterator[Line]:
    """The lines that are neither blank nor only a comment."""
    return (line for line in all_lines(text, file) if line.text.lstrip()[:1] not in ("", "#"))


@dataclass(frozen=True)
class SourceText:
    """The argument of every reader."""

    text: str
    filename: str
    options: ReadOptions = NO_OPTIONS
    is_strict: bool = False
    """Whether the options were given for this file alone, so that each must apply to it."""

    @property
    def machine_name(self) -> str:
        """The name of a machine whose file gives none."""
        return (
            printable(PurePath(self.filename.removeprefix(SAMPLE_PREFIX)).stem.strip("<>"))
            or "machine"
        )

    def lines(self) -> list[Line]:
        if max(map(self.text.count, "\r\n")) > limits.LINES:
            raise SpecError(f"{self.filename} is past the limit of {limits.LINES:,} lines")
        return list(all_lines(self.text, self.filename))

    def statements(self) -> list[Line]:
        """The `statement_lines`, of which a spec must have at least one."""
        if lines := list(statement_lines(self.text, self.filename)):
            return lines
        raise SpecError("there is no spec here", Span(self.filename, 1, 1, 1, ""), HOW_TO_BEGIN)

    def check_accept_option(self, states: Collection[str] | None) -> None:
        """`states` are those that --accept may name, or None if the option does not apply."""
        file = printable(self.filename)
        for name in self.options.accepting_states() if self.is_strict else ():
            if states is None:
                message = f"--accept is for a machine that has no verdict, and {file} is not one"
                raise InputError(message, hint="leave it out")
            if name not in states:
                hint = did_you_mean(name, states) or f"choose from {listing(sorted(states))}"
                raise InputError(f"{file} has no state {cite(name)} to accept in", hint=hint)


class Definitions:
    """Refuses a second definition of anything that a spec may give only once."""

    def __init__(self) -> None:
        self._spans: dict[str, Span | None] = {}

    def add(self, what: str, name: Located, key: str | None = None) -> str:
        """Returns the name. Give a `key` if different things share the description `what`."""
        key = what if key is None else key
        if key in self._spans:
            first = Diagnostic("note", "first given here", self._spans[key])
            raise SpecError(f"{what} is given twice", name.span, "keep one of the two", first)
        self._spans[key] = name.span
        return str(name)
