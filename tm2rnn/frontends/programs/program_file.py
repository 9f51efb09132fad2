"""The text of a solver's file, in which a statement may run over several lines."""

import re
from bisect import bisect_right
from itertools import accumulate, islice

from tm2rnn.core.errors import Span
from tm2rnn.core.files import uncompressed_name
from tm2rnn.frontends.text import SourceText

_LINE_BREAK = re.compile(r"\r\n?")
_FIELD = re.compile(r"\S+")


class ProgramFile:
    """A text with \\n for every line break, and spans in it. Line numbers count from 1."""

    def __init__(self, source: SourceText) -> None:
        self.filename = source.filename
        self.stem = uncompressed_name(source.filename).stem.strip("<>")
        self.objective_bound = source.options.exact_objective_bound()
        # A program that is copied from a web page has no-break spaces.
        text = source.text.removeprefix("\ufeff").replace("\xa0", " ")
        self.text = _LINE_BREAK.sub("\n", text)
        self.lines = self.text.split("\n")
        self._starts = list(accumulate((len(line) + 1 for line in self.lines), initial=0))

    def span(self, number: int, column: int = 1, width: int = 1) -> Span:
        return Span(self.filename, number, column, width, self.lines[number - 1])

    def between(self, start: int, end: int) -> Span:
        """The span between two offsets in `text`."""
        number = bisect_right(self._starts, start)
        return self.span(number, start - self._starts[number - 1] + 1, end - start)

    def field(self, number: int, index: int = 0) -> Span:
        """The span of a line's field. Fields are separated by white space, and count from 0."""
        match = next(islice(_FIELD.finditer(self.lines[number - 1]), index, None))
        return self.span(number, match.start() + 1, len(match[0]))

    def end(self) -> Span:
        last = len(self.text.rstrip())
        return self.between(last, last + 1)


class Scanner:
    """Reads a file from left to right by regular expressions."""

    def __init__(self, file: ProgramFile, comment: re.Pattern[str]) -> None:
        self._file = file
        self._text = comment.sub(lambda match: " " * len(match[0]), file.text)
        """Comments are replaced by spaces, so that offsets are those of the file."""
        self._last = self._at = 0
        """Where the last match began and ended."""
        self._end = len(self._text)

    def _peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self._text, self._at, self._end)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self._at, self._end):
            self._last, self._at = match.span()
        return match
