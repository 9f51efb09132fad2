"""Finds a file's procedures, those of the files that it uses, and the standard ones."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import regex

from tm2rnn.core import limits
from tm2rnn.core.errors import Diagnostic, InputError, Located, SpecError, did_you_mean
from tm2rnn.core.files import ending_of, read_text
from tm2rnn.core.names import cite, listing
from tm2rnn.core.stores import StoreKind
from tm2rnn.frontends.language.braces import Bindings
from tm2rnn.frontends.language.constants import take_constants
from tm2rnn.frontends.language.shapes import parse_machine_line
from tm2rnn.frontends.language.syntax import Node, unknown_word
from tm2rnn.frontends.text import Definitions, Line, statement_lines

KINDS = (*map(str, StoreKind), "symbol", "number")
_STANDARD = "standard.tm"
_IN_A_BODY = (*StoreKind, "initial", "halt", "rule", "call", "accept", "predict", "emit")
_OUTLINE = regex.compile(r"""\s*(?:(?:procedure|use)(?:\s+[^\s,#-]|["'])|end\s*(?:#|$))""")


class Statement(NamedTuple):
    line: Line
    node: Node


@dataclass(eq=False)
class Procedure:
    name: Located
    parameters: Mapping[str, Sequence[str]]
    """The kinds of argument that each takes. An empty list means any."""
    exits: Sequence[Located]
    home: "Namespace"
    body: list[Statement] = field(default_factory=list)

    @property
    def is_standard(self) -> bool:
        return self.home is _standard()

    def __str__(self) -> str:
        typed = (
            f"{name}: {' or '.join(kinds)}" if kinds else name
            for name, kinds in self.parameters.items()
        )
        return f"{self.name}({', '.join(typed)})"


class Namespace:
    """What one file defines. Several procedures may share a name, if their parameters differ."""

    def __init__(self, bindings: Bindings) -> None:
        self.bindings = bindings
        self._own: dict[str, list[Procedure]] = {}
        self._used: list[Namespace] = []

    def procedures_named(self, name: Located) -> list[Procedure]:
        """The file's own come first, and the standard ones last."""
        visible = dict.fromkeys([self, *self._used, _standard()])
        if found := [each for space in visible for each in space._own.get(name, ())]:
            return found
        known = sorted({each for space in visible for each in space._own})
        hint = did_you_mean(name, known) or f"the procedures are {listing(known)}"
        raise SpecError(f"unknown procedure {cite(name)}", name.span, hint)

    def read(self, lines: Iterable[Line], opened: dict[str, "Namespace"]) -> Iterator[Line]:
        """Takes in each `procedure` and `use`, and yields the other lines."""
        current: Procedure | None = None
        for line in lines:
            if not (current or _OUTLINE.match(line.text)):
                yield line
                continue
            node, keyword = parse_machine_line(line), line.first_word()
            if current and node.data == "procedure":
                break
            if current and node.data == "end":
                current = None
            elif current and node.data in _IN_A_BODY:
                current.body.append(Statement(line, node))
            elif current:
                hint = "move it out of the procedure, or close that with a line 'end'"
                raise SpecError(f"a procedure cannot have '{keyword}'", keyword.span, hint)
            elif node.data == "procedure":
                current = self._define(line, node)
            elif node.data == "use":
                self._used.append(_open(line.name(node.children[0]), line.file, opened))
            else:
                raise SpecError("this 'end' closes no procedure", keyword.span, "remove it")
        if current:
            message = f"procedure {cite(current.name)} is never closed"
            raise SpecError(message, current.name.span, "put a line 'end' after its last rule")

    def _define(self, line: Line, heading: Node) -> Procedure:
        name, parameters, *exits = heading.children
        defined, kinds_of = Definitions(), {}
        for each in parameters.children:
            parameter, *kinds = map(line.name, each.children)
            if each.children[0].type in ("STRING", "BUILT"):
                raise SpecError("a parameter needs a bare name", parameter.span)
            if unknown := next((kind for kind in kinds if kind not in KINDS), None):
                raise unknown_word("kind", unknown, KINDS)
            kinds_of[defined.add(f"the name {parameter}", parameter)] = kinds
        procedure = Procedure(line.name(name), kinds_of, list(map(line.name, exits)), self)
        for each in procedure.exits:
            defined.add(f"the name {each}", each)
        namesakes = self._own.setdefault(procedure.name, [])
        for other in namesakes:
            if list(other.parameters.values()) == list(kinds_of.values()):
                first = Diagnostic("note", "first given here", other.name.span)
                message = f"procedure {cite(other.name)} is given twice"
                raise SpecError(message, procedure.name.span, "rename one of the two", first)
        if len(namesakes) == limits.NAMESAKES:
            message = f"{cite(procedure.name)} is past the limit of {limits.NAMESAKES} definitions"
            raise SpecError(message, procedure.name.span)
        namesakes.append(procedure)
        return procedure


def _open(name: Located, beside: str, opened: dict[str, Namespace]) -> Namespace:
    """Each file is read once, so two files may use each other."""
    if ending_of(name) != ".tm":
        hint = 'as in use "arithmetic.tm"'
        raise SpecError("'use' takes a file whose name ends in .tm", name.span, hint)
    path = os.fspath(Path(beside).parent / name)
    try:
        text = read_text(path, limit=limits.SPEC_BYTES)
    except InputError as error:
        raise SpecError(error.message, name.span, error.hint) from None
    if (key := os.path.realpath(path)) not in opened:
        if len(opened) == limits.USED_FILES:
            raise SpecError(f"this is past the limit of {limits.USED_FILES} files", name.span)
        _read_library(text, path, key, opened)
    return opened[key]


def _read_library(text: str, file: str, key: str, opened: dict[str, Namespace]) -> Namespace:
    """The file may be a whole spec. Only its procedures count."""
    lines, bindings = take_constants(statement_lines(text, file), {})
    opened[key] = Namespace(bindings)
    for line in opened[key].read(lines, opened):
        parse_machine_line(line)  # A misspelt `procedure` is reported where it is.
    return opened[key]


@cache
def _standard() -> Namespace:
    text = files("tm2rnn.frontends.language").joinpath(_STANDARD).read_text("utf-8")
    return _read_library(text, _STANDARD, _STANDARD, {})
