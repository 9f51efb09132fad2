"""One family of errors, carrying source positions as data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from tm2rnn.core.names import cite, printable

_CONTEXT_COLUMNS, _CALLS_SHOWN = 60, 4


@dataclass(frozen=True, eq=False)
class Call:
    """Where a procedure is called. Each call has its own copy of the procedure's lines."""

    procedure: str
    span: Span

    def outwards(self) -> Iterator[Call]:
        """This call, then the call of the procedure that made it, and so on."""
        call: Call | None = self
        while call:
            yield call
            call = call.span.call

    def __str__(self) -> str:
        """Such as "in move, called on line 12". A line of a library has its file's name too."""
        *_, spec = (each.span.file for each in self.outwards())
        return "; ".join(
            f"in {each.procedure}, called on line {each.span.line}"
            + (f" of {each.span.file}" if each.span.file != spec else "")
            for each in self.outwards()
        )


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of one source line. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    width: int
    line_text: str
    call: Call | None = None

    def __str__(self) -> str:
        return f"{printable(self.file)}:{self.line}:{self.column}"

    def excerpt(self) -> str:
        """The line, cut to fit a screen, with carets under the span."""
        from rich.cells import cell_len

        start = self.column - 1
        end = start + min(self.width, 2 * _CONTEXT_COLUMNS)
        before, marked, after = (
            printable(part.replace("\t", " "))
            for part in (
                ("…" if start > _CONTEXT_COLUMNS else "")
                + self.line_text[max(0, start - _CONTEXT_COLUMNS) : start],
                self.line_text[start:end],
                self.line_text[end : end + _CONTEXT_COLUMNS]
                + ("…" if len(self.line_text) > end + _CONTEXT_COLUMNS else ""),
            )
        )
        carets = " " * cell_len(before) + "^" * max(1, cell_len(marked))
        return f"  {before}{marked}{after}".rstrip() + f"\n  {carets}"


class Located(str):
    """A name that remembers where it was written, so that any later stage can point at it."""

    span: Span | None = None


def located(text: str, span: Span) -> Located:
    name = Located(text)
    name.span = span
    return name


def renamed(name: Located, text: str) -> Located:
    """Other text, with the place of the name."""
    other = Located(text)
    other.span = name.span
    return other


def span_of(*candidates: object) -> Span | None:
    """Where the first candidate that came from a file was written."""
    return next((each.span for each in candidates if isinstance(each, Located)), None)


@dataclass(frozen=True)
class Diagnostic:
    """What is wrong, where, and how to mend it."""

    severity: str
    message: str
    span: Span | None = None
    hint: str | None = None
    related: Diagnostic | None = None

    def __str__(self) -> str:
        place = f"{self.span}: " if self.span else ""
        lines = [f"{place}{self.severity}: {printable(self.message)}"]
        if self.span:
            lines.append(self.span.excerpt())
        calls = list(self.span.call.outwards()) if self.span and self.span.call else []
        for call in calls[:-1][: _CALLS_SHOWN - 1] + calls[-1:]:
            remark = printable(f"in procedure {cite(call.procedure)}, called here")
            lines += [f"{call.span}: note: {remark}", call.span.excerpt()]
        if self.related:
            lines.append(str(self.related))
        if self.hint:
            lines.append(f"hint: {printable(self.hint)}")
        return "\n".join(lines)


class Error(Exception):
    """Something wrong with what tm2rnn was given."""

    def __init__(
        self,
        message: str,
        span: Span | None = None,
        hint: str | None = None,
        related: Diagnostic | None = None,
    ) -> None:
        super().__init__(message, span, hint, related)
        self.message = message
        self.span = span
        self.hint = hint
        self.related = related

    def __str__(self) -> str:
        return str(Diagnostic("error", self.message, self.span, self.hint, self.related))


class SpecError(Error):
    """A mistake in a spec, or a spec past a stated limit."""


class InputError(Error):
    """An input, an option or a path that cannot be used."""


class NetworkError(Error):
    """A network that is damaged, too new, or not the one for this spec."""


class Overflow(Error, OverflowError):
    """A bounded network's store passed its bound, or its arithmetic was too coarse."""

    outputs: Any = None
    """What the module would have returned. The probe `overflow` says which entries are right."""

    def with_outputs(self, outputs: object) -> Overflow:
        self.outputs = outputs
        return self


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run. `steps` says how far it got."""

    def __init__(self, steps: int, unit: str = "steps") -> None:
        super().__init__(steps, unit)
        self.steps = steps
        self._unit = unit

    def __str__(self) -> str:
        return f"interrupted after {self.steps:,} {self._unit}"


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    by_lower_case = {each.lower(): each for each in known}
    similar = get_close_matches(name.lower(), by_lower_case, n=1)
    return f"did you mean {cite(by_lower_case[similar[0]])}?" if similar else None
