"""The `ilp` kind of the language."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import regex
from lark import Token

from tm2rnn.core.affine import Affine, combine
from tm2rnn.core.errors import Located, Span, SpecError, did_you_mean
from tm2rnn.core.exact import Number, parse_number
from tm2rnn.core.names import RESERVED, cite, in_quotes, is_word_character, spell
from tm2rnn.frontends.language.arithmetic import Arithmetic
from tm2rnn.frontends.language.braces import Bindings
from tm2rnn.frontends.language.loops import count_repeats, declared_name, loops_of, repeats, resolve
from tm2rnn.frontends.language.sizes import SumsSize
from tm2rnn.frontends.language.syntax import Node, parse_line
from tm2rnn.frontends.programs.builder import MIRRORED, ProgramBuilder, bounds_of, check_count
from tm2rnn.frontends.text import Definitions, Line
from tm2rnn.specs.program import Program

_STATEMENTS = {"ilp": "ilp NAME", "binary": "binary x y z", "fixed": "fixed x = 1"}
_DECLARATION = regex.compile(r"""\s*(ilp|binary|fixed)(\s+[^-+*/<>=:\s]|["'])""")
_LOOP = regex.compile(r"\bfor\b")
_OBJECTIVE = regex.compile(r"(min|max)(imi[sz]e)?", regex.IGNORECASE)
_NOT_LINEAR = (
    "a variable can only be multiplied or divided by a constant",
    "a row is linear, such as '3 x - 0.5 y + 2/3 z <= 4'",
)

# Nearly every row of a large program is this plain, and Lark would take six times as long on it.
_NAME = r"""(?:[\p{L}_][\p{L}\p{M}\p{N}_]*+|"[^"\\]*+")"""
_NUMBER = r"[0-9]{1,99}+(?:\.[0-9]{1,99}+|/[1-9][0-9]{0,99}+)?+"
_TERM = rf"(?:{_NUMBER} ++)?+{_NAME} *+"
_PLAIN_ROW = regex.compile(
    rf"\s*+(?:({_NAME}): *+)?+(?:(-?{_NUMBER}) *+<= *+)?+(-?{_TERM}(?:[-+] *+{_TERM})*+)"
    rf"([<>]?=) *+(-?{_NUMBER})\s*+(?:#.*)?",
)
_PLAIN_TERM = regex.compile(rf"([-+]?) *+(?:({_NUMBER}) ++)?({_NAME}) *+")


_Constraint: TypeAlias = tuple[str | None, Mapping[int, Number], Number | None, Number | None]
"""A row's name, terms, lower bound and upper bound, before its fractions are cleared."""


def read_program(lines: Sequence[Line], bindings: Bindings) -> Program:
    """Declarations are read first, so that they may follow the rows that use them."""
    reader = _ProgramReader(bindings)
    header = lines[0]
    if not _DECLARATION.match(header.text):
        raise SpecError("this program has no name", header.first_word().span, "write 'ilp NAME'")
    rows = []
    for line in lines:
        if _DECLARATION.match(line.text):
            reader.declare(line)
        else:
            rows.append(line)
    check_count("rows", sum(map(reader.count_rows, rows)), header.first_word().span)
    for line in rows:
        reader.add_rows(line)
    return reader.program()


class _ProgramReader:
    def __init__(self, bindings: Bindings) -> None:
        self._bindings, self._size = bindings, SumsSize()
        self._name = ""
        self._positions: dict[str, int] = {}
        self._fixed: dict[Located, int] = {}
        self._like_numbers: list[Located] = []
        self._define = Definitions().add
        self._builder = ProgramBuilder()
        self._looped: dict[int, Node] = {}
        """The rows that were parsed to count their copies, by the line's id."""

    def declare(self, line: Line) -> None:
        for statement, bindings in self._copies(line):
            self._declare(line, statement, bindings)

    def _declare(self, line: Line, statement: Node, bindings: Bindings) -> None:
        first, *rest = tokens = [each for each in statement.children if isinstance(each, Token)]
        if statement.data == "header":
            self._name = self._define("'ilp'", resolve(line, first, bindings))
        elif statement.data == "fixed":
            name = resolve(line, first, bindings)
            self._define(f"the value of {spell(name)}", name)
            if rest[0] not in ("0", "1"):
                raise SpecError("a variable can only be fixed at 0 or 1", line.span(rest[0]))
            self._fixed[name] = int(rest[0])
        else:
            count = len(self._positions) + len(tokens)
            check_count("variables", count, line.first_word().span)
            for token in tokens:
                name = declared_name(line, token, bindings)
                self._positions[self._define(f"variable {spell(name)}", name)] = len(
                    self._positions
                )
                if token.type != "STRING" and name[:1].isdigit():
                    self._like_numbers.append(name)

    def count_rows(self, line: Line) -> int:
        if not _LOOP.search(line.text):
            return 1
        statement = self._looped[id(line)] = parse_line("ilp", line, self._explain)
        return count_repeats(line, loops_of(statement), self._bindings)

    def add_rows(self, line: Line) -> None:
        span = line.span_at(len(line.text) - len(line.text.lstrip()) + 1)
        if plain := self._plain_row(line):
            self._builder.add_row(*plain, span)
            return
        for statement, bindings in self._copies(line):
            self._builder.add_row(*self._parsed_row(line, statement, bindings), span)

    def program(self) -> Program:
        fixed = {self._position(name): value for name, value in self._fixed.items()}
        if self._like_numbers:
            self._warn_of_names_read_as_numbers()
        return self._builder.program(self._name, self._positions, fixed)

    def _warn_of_names_read_as_numbers(self) -> None:
        used = self._builder.used_positions()
        for name in self._like_numbers:
            if self._positions[name] not in used:
                hint = f"in a row a leading digit starts a number, so write {in_quotes(name)}"
                message = f"no row uses the variable {cite(name)}"
                self._builder.warn(message, name.span, hint)
                return

    def _plain_row(self, line: Line) -> _Constraint | None:
        """The fast path. It returns None for a line that the grammar must read or explain."""
        if not (match := _PLAIN_ROW.fullmatch(line.text)):
            return None
        label, least, left, relation, right = match.groups()
        if label in RESERVED or (least and relation != "<="):
            return None
        terms: dict[int, Number] = {}
        for sign, size, name in _PLAIN_TERM.findall(left):
            at = self._positions.get(name.strip('"'))
            if at is None or at in terms or name in RESERVED:
                return None
            terms[at] = _plain_number(sign + (size or "1"))
        if not all(terms.values()):
            return None
        low, high = bounds_of(relation, _plain_number(right))
        return label and label.strip('"'), terms, _plain_number(least) if least else low, high

    def _parsed_row(self, line: Line, statement: Node, bindings: Bindings) -> _Constraint:
        label, *parts = statement.children[: len(statement.children) - len(loops_of(statement))]
        name = None if label is None else resolve(line, _as_name(label), bindings)
        arithmetic = Arithmetic(line, bindings, lambda x, _: self._position(x), _NOT_LINEAR)
        sides = [arithmetic.evaluate(side) for side in parts[::2]]
        if len(sides) == 3:
            return _range(name, sides, parts[1::2], line)
        (left, right), relation = sides, str(parts[1])
        if right.terms and not left.terms:
            left, right, relation = right, left, MIRRORED[relation]
        difference = combine([(1, left), (-1, right)])
        return name, difference.terms, *bounds_of(relation, -difference.constant)

    def _position(self, name: Located) -> int:
        if name not in self._positions:
            hint = did_you_mean(name, self._positions) or f"declare it: 'binary {spell(name)}'"
            raise SpecError(f"unknown variable {cite(name)}", name.span, hint)
        return self._positions[name]

    def _copies(self, line: Line) -> Iterator[tuple[Node, Bindings]]:
        statement = self._looped.pop(id(line), None) or parse_line("ilp", line, self._explain)
        self._size.add(line, statement, self._bindings)
        return ((statement, each) for each in repeats(line, loops_of(statement), self._bindings))

    def _explain(self, line: Line, span: Span) -> str:
        first, found = line.first_word(), line.text[span.column - 1 : span.column]
        if _DECLARATION.match(line.text) or (first in _STATEMENTS and first not in self._positions):
            return f"this statement is written like '{_STATEMENTS[first]}'"
        if first not in self._positions:
            if _OBJECTIVE.fullmatch(first):
                hint = "bound it in a row, as in 'cost: 3 x + 2 y <= 4'"
                raise SpecError("an 'ilp' spec has no objective", first.span, hint)
            if similar := did_you_mean(first, _STATEMENTS):
                return similar
        if found and found in "<>=!≤≥≠":
            hint = "a row compares with <=, >= or =, and a range is written '1 <= x + y <= 2'"
            raise SpecError(f"did not expect {cite(found)} here", span, hint)
        if found and is_word_character(found):
            return "put + or - between terms, and a coefficient first; products are not allowed"
        return "a row is written like '3 x - 0.5 y + 2/3 z <= 4'"


def _range(
    name: str | None, sides: Sequence[Affine[int]], relations: Sequence[Token], line: Line
) -> _Constraint:
    first, middle, last = sides
    if relations[0] != relations[1] or relations[0] == "=" or first.terms or last.terms:
        raise SpecError(
            "a range has a constant at each end, and <= twice or >= twice",
            line.span(relations[1]),
            "write it like '1 <= x + y <= 2', or as two rows",
        )
    low, high = (first, last) if relations[0] == "<=" else (last, first)
    offset = middle.constant
    return name, middle.terms, low.constant - offset, high.constant - offset


def _plain_number(text: str) -> Number:
    return parse_number(text) if "." in text or "/" in text else int(text)


def _as_name(label: Token) -> Token:
    kind = "STRING" if label[0] in "'\"" else "BUILT" if "{" in label else "WORD"
    return Token.new_borrow_pos(kind, label, label)
