"""Reads an expression with the parser of `re` itself, so that the two cannot disagree."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple, TypeAlias

from tm2rnn.core import limits
from tm2rnn.core.errors import Diagnostic, Span, SpecError

Item: TypeAlias = tuple[Any, Any]
"""A node of the tree of `re`: an operation, and its argument."""

# The tree has no positions, so an error finds its place among these pieces of the text.
_PIECE = re.compile(
    r"\\(?:[1-7][0-7]{2}|[1-9][0-9]?|.)|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?(?:P=|[(>])|[*+?}]\+|.",
    re.DOTALL,
)


@dataclass(frozen=True)
class Expression:
    text: str
    span_of: Callable[[int, int], Span]
    """Where the characters from one index up to another were written."""
    warnings: list[Diagnostic] = field(default_factory=list)

    @property
    def span(self) -> Span:
        return self.span_of(0, len(self.text))

    def first(self, piece: str) -> Span:
        """The place of the first piece of syntax that this pattern matches."""
        found = (each for each in _PIECE.finditer(self.text) if re.fullmatch(piece, each[0], re.S))
        return next((self.span_of(*each.span()) for each in found), self.span)

    def parse(self) -> tuple[list[Item], int]:
        """The tree, and the flags that hold throughout."""
        self._check_size()
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                tree = _parser.parse(self.text)
                _compiler.compile(tree)  # It refuses a lookbehind of varying width.
        except re.error as error:
            span = self.span if error.pos is None else self.span_of(error.pos, error.pos + 1)
            hint = "the syntax is that of Python's re"
            raise SpecError(f"in this expression: {error.msg}", span, hint) from None
        except (OverflowError, ValueError) as error:
            raise SpecError(f"in this expression: {error}", self.span) from None
        self.warnings.extend(Diagnostic("warning", str(x.message), self.span) for x in caught)
        return list(tree), tree.state.flags

    def _check_size(self) -> None:
        if len(self.text) > limits.EXPRESSION_LENGTH:
            limit = f"{limits.EXPRESSION_LENGTH:,} characters"
            raise SpecError(f"this expression is past the limit of {limit}", self.span)
        depth = 0
        for piece in _PIECE.finditer(self.text):
            opened = piece[0].count("(") if piece[0].startswith("(") else 0
            depth = max(depth - 1, 0) if piece[0] == ")" else depth + opened
            if depth > limits.NESTING:
                message = f"groups nest past the limit of {limits.NESTING} here"
                raise SpecError(message, self.span_of(*piece.span()))


class CharacterTest(NamedTuple):
    """An item that reads one character, such as `a`, `.` or `[^0-9]`, and the flags around it."""

    item: Item
    flags: int

    def matcher(self) -> Callable[[str], object]:
        state = _parser.State()
        state.flags = self.flags
        pattern: re.Pattern[str] = _compiler.compile(_parser.SubPattern(state, [self.item]))
        return pattern.fullmatch


def items_of(text: str) -> list[Item]:
    return list(_parser.parse(text))


def flags_in_group(flags: int, added: int, removed: int) -> int:
    combined: int = _compiler._combine_flags(flags, added, removed)
    return combined
