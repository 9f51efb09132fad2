"""Braces, which compute with whole numbers and build names: `v{(n * 2) % 5}`."""

import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import regex
from lark import Token

from tm2rnn.core import limits
from tm2rnn.core.errors import Located, Span, SpecError, did_you_mean, located
from tm2rnn.core.exact import whole_number
from tm2rnn.core.names import cite, is_word_character, spell
from tm2rnn.frontends.text import Line
from tm2rnn.specs.parts import Store

_PIECE = regex.compile(r"\{[^}]*\}|[^{]+")
_ONE_PAIR = regex.compile(r"\{[^{}]*\}")
_ITEM = regex.compile(r"[0-9]+|[\p{L}\p{M}\p{N}_]+|\S")
_Operations: TypeAlias = Mapping[str, Callable[[Any, Any], int | Fraction]]
_OPERATIONS: _Operations = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
}
_EXACT_OPERATIONS: _Operations = {**_OPERATIONS, "/": Fraction}
_FORM = "braces hold whole numbers, constants, 'for' variables and + - * / %, as in '{(n + 1) % 5}'"


class Bindings(NamedTuple):
    """What names stand for, in one copy of a line."""

    variables: Mapping[str, Located] = {}
    """Those of its loops, and the parameters of its procedure."""
    constants: Mapping[str, int] = {}
    stores: Mapping[str, Store] = {}
    own_stores: Mapping[str, str] = {}
    """The machine's name for each store that the procedure declares."""

    def with_variable(self, name: str, value: Located) -> "Bindings":
        return Bindings({**self.variables, name: value}, *self[1:])


class _Expression(NamedTuple):
    """The contents of one pair of braces, in postfix order."""

    postfix: tuple[Located, ...]
    span: Span


def built_name(line: Line, token: Token, bindings: Bindings, *, is_weight: bool = False) -> Located:
    """The token, with each pair of braces replaced by its value. In a weight, `/` is exact."""
    parts, operations = [], _EXACT_OPERATIONS if is_weight else _OPERATIONS
    pieces = _pieces(line, token)
    for piece in pieces:
        if isinstance(piece, str):
            parts.append(piece)
            continue
        value = _evaluate(piece, bindings, operations)
        if value < 0:
            message = f"this comes to {value}{_when(piece, bindings)}, which is below 0"
            hint = "narrow the range, or wrap round with %, as in '{(n - 1) % 5}'"
            raise SpecError(message, piece.span, hint)
        if value.denominator > 1 and len(pieces) > 1:
            message = f"this comes to {value}{_when(piece, bindings)}, which joins no digits"
            raise SpecError(message, piece.span, "put the whole weight in one pair of braces")
        parts.append(str(value))
    return located("".join(parts), line.span(token))


def constant_value(line: Line, text: str, column: int, bindings: Bindings) -> int:
    """For the right side of `const`, on which the braces may be left out."""
    if not text.startswith("{"):
        text, column = f"{{{text}}}", column - 1
    if not _ONE_PAIR.fullmatch(text) or "." in text:
        raise SpecError("this is no whole number", line.span_at(column + 1), _FORM)
    (expression,) = _split(line, text, column)
    assert isinstance(expression, _Expression)
    if (value := int(_evaluate(expression, bindings))) < 0:
        raise SpecError(f"this comes to {value}, which is below 0", expression.span)
    return value


def signed_value(line: Line, token: Token, bindings: Bindings) -> int | None:
    """The value of a token that is one pair of braces. It may be below 0."""
    first, *rest = _pieces(line, token)
    return None if rest or isinstance(first, str) else int(_evaluate(first, bindings))


def terms_in(line: Line, token: Token) -> list[str]:
    """The numbers, variables and operators between the token's braces."""
    pieces = _pieces(line, token)
    return [item for piece in pieces if isinstance(piece, _Expression) for item in piece.postfix]


def _pieces(line: Line, token: Token) -> tuple[str | _Expression, ...]:
    """A name's literal text and expressions."""
    return _split(line, line.text_of(token), token.column or 1)


@lru_cache(maxsize=1_024)  # It serves all the copies of one line.
def _split(line: Line, text: str, column: int) -> tuple[str | _Expression, ...]:
    if len(text) > limits.BRACES_WIDTH:
        message = f"this name is past the limit of {limits.BRACES_WIDTH:,} characters with braces"
        raise SpecError(message, line.span_at(column, len(text)))
    return tuple(
        _Parser(line, piece[0], column + piece.start()).parse() if "{" in piece[0] else piece[0]
        for piece in _PIECE.finditer(text)
    )


class _Parser:
    def __init__(self, line: Line, text: str, column: int) -> None:
        self._span = line.span_at(column, len(text))
        # Reversed, so that `pop` gives the next item. The closing brace marks the end.
        self._items = [
            located(item[0], line.span_at(column + item.start(), len(item[0])))
            for item in _ITEM.finditer(text, 1)
        ][::-1]
        self._postfix: list[Located] = []

    def parse(self) -> _Expression:
        self._sum(depth=0)
        self._close("}")
        return _Expression(tuple(self._postfix), self._span)

    def _sum(self, depth: int) -> None:
        self._product(depth)
        while self._items[-1] in ("+", "-"):
            sign = self._items.pop()
            self._product(depth)
            self._postfix.append(sign)

    def _product(self, depth: int) -> None:
        self._factor(depth)
        while self._items[-1] in ("*", "/", "%"):
            sign = self._items.pop()
            self._factor(depth)
            self._postfix.append(sign)

    def _factor(self, depth: int) -> None:
        item = self._items.pop()
        if item in ("(", "-") and depth == limits.NESTING:
            raise SpecError(f"brackets nest past the limit of {limits.NESTING} here", item.span)
        if item == "(":
            self._sum(depth + 1)
            self._close(")")
        elif item == "-":
            self._postfix.append(located("0", self._span))
            self._factor(depth + 1)
            self._postfix.append(item)
        elif is_word_character(item[0]):
            self._postfix.append(item)
        else:
            message = f"expected a number or a variable, not {cite(item)}"
            raise SpecError(message, item.span, _FORM)

    def _close(self, bracket: str) -> None:
        if (item := self._items.pop()) != bracket:
            message = f"expected an operator or '{bracket}', not {cite(item)}"
            raise SpecError(message, item.span, _FORM)


def _evaluate(
    expression: _Expression, bindings: Bindings, operations: _Operations = _OPERATIONS
) -> int | Fraction:
    values: list[int | Fraction] = []
    for item in expression.postfix:
        if item not in _OPERATIONS:
            values.append(_operand(item, bindings))
        elif item in "/%" and not values[-1]:
            raise SpecError(f"this divides by zero{_when(expression, bindings)}", item.span)
        else:
            values[-2:] = [operations[item](*values[-2:])]
        if max(abs(values[-1].numerator), values[-1].denominator) > limits.BRACES_NUMBER:
            message = f"this number is past the limit of {limits.BRACES_NUMBER:,}"
            raise SpecError(message + _when(expression, bindings), item.span)
    return values[0]


def _operand(item: Located, bindings: Bindings) -> int:
    if is_digits(item):
        return whole_number(item)
    if item not in bindings.variables:
        if item in bindings.constants:
            return bindings.constants[item]
        raise SpecError(
            f"{cite(item)} is no constant, and no variable of a 'for' that covers these braces",
            item.span,
            did_you_mean(item, [*bindings.variables, *bindings.constants])
            or f"add a line 'const {item} = 100', or end this one with 'for {item} in 0..4'",
        )
    if not is_digits(value := bindings.variables[item]):
        raise SpecError(
            f"{cite(item)} is {cite(value)} here, which is not a whole number",
            item.span,
            f"braces only compute; to use the value as it stands, write {item} bare",
        )
    return whole_number(value)


def is_digits(text: str) -> bool:
    return text.isascii() and text.isdigit()


def _when(expression: _Expression, bindings: Bindings) -> str:
    """Such as " when n = 3", to say in a message which copy of the line is meant."""
    known = {**bindings.constants, **bindings.variables}
    values = [f"{x} = {spell(str(known[x]))}" for x in known if x in expression.postfix]
    return f" when {' and '.join(values)}" if values else ""
