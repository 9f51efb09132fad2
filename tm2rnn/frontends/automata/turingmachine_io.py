"""The YAML of turingmachine.io, as exported from the site or as copied from its editor."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from yaml import MappingNode, Node, ScalarNode

from tm2rnn.core import limits
from tm2rnn.core.errors import Diagnostic, Located, Span, SpecError, did_you_mean, located
from tm2rnn.core.names import cite
from tm2rnn.frontends.automata.common import SPACE_IS_A_SYMBOL, first_few
from tm2rnn.frontends.automata.symbol_sets import SymbolSet
from tm2rnn.frontends.automata.turing_table import (
    Direction,
    Transition,
    build_machine,
    wide_symbol_warning,
)
from tm2rnn.frontends.automata.yaml_nodes import Document, is_null, is_string, unquoted_warning
from tm2rnn.frontends.text import Line, SourceText
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Example

_DIRECTIONS: Mapping[str, Direction] = {"L": "left", "R": "right"}
_REQUIRED = {"blank": "\"blank: ' '\"", "start state": "'start state: q0'", "table": "'table:'"}
_FALSE_IN_JAVASCRIPT = ("0", "NaN", "false")
_FORM = "an instruction is L, R, a synonym, or a mapping such as {write: 1, R: next}"


class _Instruction(NamedTuple):
    write: str | None
    move: Direction
    target: str | None


def read(source: SourceText) -> Machine:
    lines, name = source.lines(), source.machine_name
    text = "\n".join(line.text for line in lines)
    if len(text) > limits.YAML_BYTES:
        message = f"this is past the limit of {limits.YAML_BYTES // limits.MIB} MiB for YAML"
        raise SpecError(message, lines[0].span_at(1))

    def place(line: int, column: int, width: int) -> Span:
        return lines[min(line, len(lines) - 1)].span_at(column + 1, width)

    document = Document(text, place)
    keys = {str(key): node for key, node in document.entries(document.root, "a machine").items()}
    if isinstance(title := keys.get("name"), ScalarNode) and not is_null(title):
        name = (document.text(title) if is_string(title) else title.value).strip() or name
    if "source code" in keys:
        document = _source_code(document, keys["source code"], lines)
    return _Reader(document, lines[0].span_at(1)).machine(name)


def _source_code(outer: Document, node: Node, lines: Sequence[Line]) -> Document:
    """An exported file holds the machine as one string, which is YAML again."""
    text, start = str(outer.text(node)), outer.span(node)
    inner = text.split("\n")

    def place(line: int, column: int, width: int) -> Span:
        shown = inner[min(line, len(inner) - 1)]
        if not (isinstance(node, ScalarNode) and node.style == "|"):
            # The string's lines are not the file's, so only the excerpt can show the place.
            return replace(start, column=column + 1, width=width, line_text=shown)
        written = lines[min(start.line + line, len(lines) - 1)]
        return written.span_at(max(len(written.text) - len(shown), 0) + column + 1, width)

    return Document(text, place)


class _Reader:
    def __init__(self, document: Document, beginning: Span) -> None:
        self._document = document
        self._warnings: list[Diagnostic] = []
        self._keys = {
            str(key): node
            for key, node in document.entries(document.root, "a machine").items()
            if not is_null(node)
        }
        for key, example in _REQUIRED.items():
            if key not in self._keys:
                span = document.span(document.root) if document.root else beginning
                hint = f"add a line such as {example}"
                raise SpecError(f"this machine has no {cite(key)}", span, hint)
        if "tapes" in self._keys and (tapes := document.text(self._keys["tapes"])) != "1":
            message = "'tapes' belongs to another site's dialect; turingmachine.io has one tape"
            raise SpecError(message, tapes.span, "write the machine in tm2rnn's language")
        self._table = document.entries(self._keys["table"], "the table")
        self._synonyms: dict[str, _Instruction] = {}
        synonyms = document.entries(self._keys.get("synonyms"), "'synonyms'")
        # Assigned only once all are read, since none may refer to another.
        self._synonyms = {name: self._instruction(node) for name, node in synonyms.items()}

    def machine(self, name: str) -> Machine:
        examples = self._examples()
        transitions = [each for state, row in self._table.items() for each in self._row(state, row)]
        self._warnings += wide_symbol_warning(transitions)
        return build_machine(
            name,
            transitions,
            start=self._state(self._keys["start state"]),
            blank=self._symbol(self._keys["blank"]),
            states=self._table,
            examples=examples,
            notation=SPACE_IS_A_SYMBOL,
            warnings=first_few([*self._document.warnings.values(), *self._warnings]),
        )

    def _examples(self) -> list[Example]:
        if (node := self._keys.get("input")) is None:
            return []
        text, span = self._document.text(node), self._document.span(node)
        if not isinstance(node, ScalarNode):
            message = f"the site reads this list as the input {cite(text)}"
            self._warn(message, span, "write the symbols in quotes, with nothing between them")
        elif not is_string(node) and text in _FALSE_IN_JAVASCRIPT:
            self._document.warnings[node.value] = unquoted_warning(node, "no input at all", span)
            text = located("", span)
        elif node.style in ("|", ">") and text.endswith("\n"):
            message = "the newline that ends this input goes on the tape, as it does on the site"
            self._warn(message, span, f"to leave it out, begin with '{node.style}-'")
        return [Example(text)]

    def _row(self, state: Located, row: Node) -> Iterator[Transition]:
        if not state:
            raise SpecError("a state needs a name", state.span)
        entries = self._document.entries(row, f"the entry of state {cite(state)}")
        instructions = {key: self._instruction(node) for key, node in entries.items()}
        # If two keys list a symbol, the later wins. JavaScript puts numeric keys first.
        in_order = sorted(entries, key=lambda key: not (key.isascii() and key.isdecimal()))
        symbols = {key: self._symbols_in(key) for key in entries}
        owner = {symbol: key for key in in_order for symbol in symbols[key]}
        for key, (write, move, target) in instructions.items():
            if won := SymbolSet(tuple(symbol for symbol in symbols[key] if owner[symbol] == key)):
                yield Transition(state, (won,), (write,), (move,), target or state, key.span)

    def _symbols_in(self, key: Located) -> list[str]:
        """Commas separate the symbols, and two empty parts in a row stand for the comma itself."""
        parts: list[str] = []
        for part in key.split(","):
            if part == "" and parts and parts[-1] == "":
                parts[-1] = ","
            else:
                parts.append(part)
        if unfit := [part for part in parts if len(part) != 1]:
            message = f"{cite(unfit[0])} is not one character, so it never matches"
            hint = "list symbols as [a, b], and put quotes round one such as '~' or ' '"
            self._warn(message, key.span, hint)
        return [part for part in dict.fromkeys(parts) if len(part) == 1]

    def _instruction(self, node: Node) -> _Instruction:
        span = self._document.span(node)
        if not isinstance(node, MappingNode):
            if is_null(node):
                raise SpecError("an instruction is missing here", span, _FORM)
            word = self._document.text(node)
            if is_string(node) and word in _DIRECTIONS:
                return _Instruction(None, _DIRECTIONS[word], None)
            if is_string(node) and word in self._synonyms:
                return self._synonyms[word]
            message = f"unrecognized instruction {cite(word)}: it is no direction and no synonym"
            raise SpecError(message, span, did_you_mean(word, self._synonyms) or _FORM)
        parts = self._document.entries(node, "an instruction")
        for key in parts:
            if key not in (*_DIRECTIONS, "write"):
                raise SpecError(f"an instruction has no key {cite(key)}", key.span, _FORM)
        moves = [(_DIRECTIONS[key], target) for key, target in parts.items() if key in _DIRECTIONS]
        if len(moves) != 1:
            raise SpecError("an instruction needs exactly one of L and R", span, _FORM)
        ((move, target),) = moves
        write = next((self._symbol(each) for key, each in parts.items() if key == "write"), None)
        if not is_null(target):
            return _Instruction(write, move, self._state(target))
        if target.value and "null" in self._table:
            message = f"without quotes, {cite(target.value)} names no state, so the state stays"
            self._warn(message, self._document.span(target), "to go to that state, write 'null'")
        return _Instruction(write, move, None)

    def _warn(self, message: str, span: Span | None, hint: str) -> None:
        self._warnings.append(Diagnostic("warning", message, span, hint))

    def _symbol(self, node: Node) -> str:
        symbol = self._document.text(node)
        if len(symbol) != 1:
            hint = "put quotes round a symbol that means something in YAML, as in '~' or ' '"
            raise SpecError(f"a symbol is one character, not {cite(symbol)}", symbol.span, hint)
        return symbol

    def _state(self, node: Node) -> str:
        state = self._document.text(node)
        if state not in self._table:
            advice = f"a state that halts needs a line too: {cite(f'{state}:')}"
            hint = did_you_mean(state, self._table) or advice
            raise SpecError(f"state {cite(state)} is not in the table", state.span, hint)
        return state
