"""JFLAP's Turing machines: tapes, wildcards and variables. `blocks.py` flattens the blocks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from tm2rnn.core import limits
from tm2rnn.core.errors import Diagnostic, SpecError
from tm2rnn.core.names import cite
from tm2rnn.frontends.automata.common import SPACE_IS_A_SYMBOL, check_part_count, first_few
from tm2rnn.frontends.automata.jflap.blocks import Branch, flatten
from tm2rnn.frontends.automata.jflap.graph import Edge, State
from tm2rnn.frontends.automata.jflap.labels import blank_warning, line_break_warning
from tm2rnn.frontends.automata.jflap.xml_nodes import Element
from tm2rnn.frontends.automata.nondeterminism import build_turing, first_fork
from tm2rnn.frontends.automata.symbol_sets import ANYTHING, SymbolSet, only
from tm2rnn.frontends.automata.turing_table import Direction, Transition, build_machine
from tm2rnn.frontends.text import SourceText
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Action, Guard, Stack

BLANK, _WILDCARD = "□", "~"
_DIRECTIONS: Mapping[str, Direction] = {"L": "left", "R": "right", "S": None}


def read_turing(root: Element, source: SourceText) -> Machine:
    reader = _BranchReader(count_tapes(root))
    edges = sum(element.tag == "transition" for element in root.descendants())
    check_part_count(3 * reader.tapes * edges, root.span)
    flat = flatten(root, root.first("automaton") or root, reader.branches)
    values: dict[str, dict[str, None]] = {}
    for transition, _, variable in flat.branches:
        if variable is not None:
            values.setdefault(variable, {}).update(dict.fromkeys(transition.reads[0].named))
    warnings = [*line_break_warning(root), *blank_warning(root, BLANK), *reader.warnings]
    transitions = [branch.transition for branch in flat.branches]
    accept = flat.states if source.options.accept_by == "halting" else flat.final
    shared: dict[str, Any] = {
        "start": flat.start,
        "blank": BLANK,
        "tapes": reader.tapes,
        "states": flat.states,
        "accept": accept,
        "notation": SPACE_IS_A_SYMBOL,
        "warnings": first_few(warnings),
    }
    if not values:
        return build_turing(source.machine_name, transitions, **shared)
    if fork := first_fork(_distinguished(flat.branches)):
        raise SpecError(
            f"state {cite(fork[0].state)} has two transitions that can both apply, "
            "and a nondeterministic machine cannot have variables",
            fork[1].span,
            "remove one, or narrow what it reads; '~' and '!' do not give way to other reads",
            Diagnostic("note", f"the other leads to {cite(fork[0].target)}", fork[0].span),
        )
    stacks = [Stack(_stack_of(variable), tuple(held)) for variable, held in values.items()]
    table = _with_variables(flat.branches, values)
    return build_machine(source.machine_name, table, stores=stacks, **shared)


def _distinguished(branches: Iterable[Branch]) -> Iterator[Transition]:
    """The transitions, made to differ wherever they set different variables."""
    for transition, _, variable in branches:
        yield replace(transition, actions=(Action("pop", variable or ""),))


def count_tapes(root: Element) -> int:
    element = root.last("tapes")
    return _tape_number(element.text, limits.STORES, element) if element else 1


def _tape_number(written: str, most: int, element: Element) -> int:
    digits = written.strip()
    if not (digits.isdecimal() and len(digits) <= len(str(most)) and 1 <= int(digits) <= most):
        message = f"{cite(written)} is not a number of a tape, from 1 to {most:,}"
        raise SpecError(message, element.span, "<tapes> says how many there are")
    return int(digits)


class _BranchReader:
    def __init__(self, tapes: int) -> None:
        self.tapes = tapes
        self.warnings: list[Diagnostic] = []
        self._has_variables = False

    def branches(self, state: State) -> list[Branch]:
        return list(dict.fromkeys(map(self._branch, state.leaving)))

    def _branch(self, edge: Edge) -> Branch:
        source, target, element = edge
        reads = [self._read(each) for each in self._by_tape(element, "read")]
        if element.attributes.get("block") == "true":
            writes: tuple[str | None, ...] = (None,) * self.tapes
            moves = self._block_moves(element)
        else:
            writes = tuple(map(_write, self._by_tape(element, "write")))
            moves = tuple(map(direction, self._by_tape(element, "move")))
        pattern = tuple(symbols for symbols, _ in reads)
        transition = Transition(source.name, pattern, writes, moves, target.name, element.span)
        return Branch(transition, target, variable=reads[0][1])

    def _block_moves(self, edge: Element) -> tuple[Direction, ...]:
        """JFLAP saves only the first tape's read here, and moves right on tapes without one."""
        staying = min(len(edge.all("read")), self.tapes)
        if staying < self.tapes:
            message = f"JFLAP makes this block transition read a blank on tape {staying + 1}"
            self._warn(f"{message}, and move right there", edge)
        return tuple(None if tape < staying else "right" for tape in range(self.tapes))

    def _by_tape(self, edge: Element, tag: str) -> list[Element]:
        """Each tape's <read>, <write> or <move>. A missing one counts as empty."""
        parts = [Element(tag, {}, edge.span)] * self.tapes
        for element in edge.all(tag):
            tape = _tape_number(element.attributes.get("tape", "1"), self.tapes, element)
            parts[tape - 1] = element
        return parts

    def _read(self, element: Element) -> tuple[SymbolSet, str | None]:
        """The symbols that a <read> matches, and the variable that it sets, if any."""
        if not (text := element.text):
            return only(BLANK), None
        if len(text) > 1 and not (text.startswith("!") or "}" in text):
            hint = (
                "draw a transition for each symbol; JFLAP also allows ~ for anything, "
                "!x for all but x, and a,b}w for a variable"
            )
            raise SpecError(f"a read is one character, not {cite(text)}", element.span, hint)
        if self.tapes == 1 and text.startswith("!") and "}" not in text[2:]:
            if len(text) > 2:
                self._warn(f"JFLAP reads {cite(text)} as {cite(text[:2])}", element)
            return ~only(text[1:2] or BLANK), None
        if self.tapes == 1 and len(text) > 1:
            return self._assignment(element)
        if len(text) > 1:
            self._warn(f"with several tapes, JFLAP reads {cite(text)} as {cite(text[0])}", element)
        elif text == "!":
            self._warn("with several tapes, JFLAP reads '!' as an ordinary symbol", element)
        return ANYTHING if text[0] == _WILDCARD else only(text[0]), None

    def _assignment(self, element: Element) -> tuple[SymbolSet, str]:
        listed, _, variable = element.text.rpartition("}")
        symbols = [part.strip() or part for part in listed.split(",")]
        parts = [*symbols, variable.strip() or variable]
        if any(len(part) != 1 for part in parts) or _WILDCARD in parts:
            hint = "list symbols and then name the variable, each one character, as in a,b}w"
            raise SpecError(f"{cite(element.text)} does not set a variable", element.span, hint)
        if variable[0] != parts[-1]:
            message = f"JFLAP takes the space after '}}' for the variable, not {cite(parts[-1])}"
            self._warn(message, element)
        if not self._has_variables:
            self._has_variables = True
            message = f"{cite(element.text)} matches only the symbols that it lists"
            self._warn(f"{message}; by a fault, JFLAP 7 lets it match any symbol", element)
        return SymbolSet(tuple(dict.fromkeys(symbols))), variable[0]

    def _warn(self, message: str, element: Element) -> None:
        self.warnings.append(Diagnostic("warning", message, element.span))


def _write(element: Element) -> str | None:
    if len(text := element.text) > 1:
        hint = "leave it empty for a blank, or write ~ to keep the symbol"
        raise SpecError(f"a write is one character, not {cite(text)}", element.span, hint)
    return None if text == _WILDCARD else text or BLANK


def direction(element: Element) -> Direction:
    if (text := element.text.strip() or "R") not in _DIRECTIONS:
        raise SpecError(f"{cite(text)} is no move", element.span, "write L, R or S")
    return _DIRECTIONS[text]


def _stack_of(variable: str) -> str:
    return f"variable_{variable}"


def _with_variables(
    branches: Iterable[Branch], values: Mapping[str, Iterable[str]]
) -> Iterator[Transition]:
    """Keeps each variable on a stack of one symbol, so that states and steps match JFLAP's.

    Until a variable is first set, its name is an ordinary symbol.
    """
    for transition, _, variable in branches:
        cases = [transition] if variable is None else _assigning(transition, variable)
        for case in cases:
            written = transition.writes[0]
            if written is None or written not in values:
                yield case
            elif written == variable:
                yield replace(case, writes=(None,))
            else:
                stack = _stack_of(written)
                yield replace(case, guards=(Guard(stack, "empty"),))
                for value in values[written]:
                    yield replace(case, writes=(value,), guards=(Guard(stack, "=", value),))


def _assigning(transition: Transition, variable: str) -> Iterator[Transition]:
    stack = _stack_of(variable)
    for symbol in transition.reads[0].named:
        actions = (Action("pop", stack), Action("push", stack, symbol))
        yield replace(transition, reads=(only(symbol),), actions=actions)
