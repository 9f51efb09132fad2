"""The Turing machines of JFLAP 8. One accepts only if it halts in a final state.

In a block machine, a transition leads into a block, whose own machine then runs. If that accepts,
the block's transitions apply. The machine of the block that is the start is not run at first.
"""

from collections.abc import Sequence
from dataclasses import replace

from tm2rnn.core.errors import SpecError
from tm2rnn.core.names import cite, unused_name
from tm2rnn.frontends.automata.common import check_part_count, check_rule_count
from tm2rnn.frontends.automata.jflap.graph import Edge, State
from tm2rnn.frontends.automata.jflap.structure import Structure
from tm2rnn.frontends.automata.jflap.turing import BLANK, count_tapes, direction
from tm2rnn.frontends.automata.jflap.xml_nodes import Element
from tm2rnn.frontends.automata.nondeterminism import build_turing
from tm2rnn.frontends.automata.symbol_sets import ANYTHING, SymbolSet, only, without
from tm2rnn.frontends.automata.turing_table import Transition
from tm2rnn.frontends.text import SourceText
from tm2rnn.specs.machine import Machine


def read_turing(root: Element, source: SourceText) -> Machine:
    flat = _Flattener(count_tapes(root), Structure(root).value("blank_symbol") or BLANK)
    start = flat.start_of(root, "")
    flat.add(root, "", [], is_accepting=True)
    by_halting = source.options.accept_by == "halting"
    return build_turing(
        source.machine_name,
        flat.transitions,
        start=start,
        blank=flat.blank,
        tapes=flat.tapes,
        states=flat.states.values(),
        accept=list(flat.states.values()) if by_halting else flat.accepting,
        symbols=Structure(root).alphabet("input"),
    )


class _Flattener:
    def __init__(self, tapes: int, blank: str) -> None:
        self.tapes, self.blank = tapes, blank
        self.transitions: list[Transition] = []
        self.states: dict[Element, str] = {}
        self.accepting: list[str] = []
        self._taken: set[str] = set()

    def _name(self, state: State, prefix: str) -> str:
        if state.element not in self.states:
            self.states[state.element] = unused_name(prefix + state.name, self._taken)
            self._taken.add(self.states[state.element])
        return self.states[state.element]

    def start_of(self, machine: Element, prefix: str) -> str:
        return self._name(Structure(machine).graph().initial, prefix)

    def add(
        self, machine: Element, prefix: str, exits: Sequence[Transition], *, is_accepting: bool
    ) -> None:
        """Once the machine has accepted, the `exits` of the blocks around it apply."""
        parts = Structure(machine)
        graph = parts.graph()
        check_part_count(3 * self.tapes * len(graph.edges), machine.span)
        entries = {
            state: self.start_of(inner, f"{prefix}{state.name}.")
            for state in graph.states
            if (inner := state.element.first("structure"))
        }
        for state in graph.states:
            leaving = [
                self._transition(
                    parts, edge, entries.get(edge.target) or self._name(edge.target, prefix)
                )
                for edge in state.leaving
            ]
            leaving += [x for each in exits if state.is_final for x in _unless(each, leaving)]
            accepts = is_accepting and state.is_final
            if inner := state.element.first("structure"):
                self.add(inner, f"{prefix}{state.name}.", leaving, is_accepting=accepts)
            if state is graph.initial or not inner:
                name = self._name(state, prefix)
                self.accepting += [name] * accepts
                self.transitions += (replace(each, state=name) for each in leaving)
                check_rule_count(len(self.transitions), state.element.span)

    def _transition(self, parts: Structure, edge: Edge, target: str) -> Transition:
        element, tapes = edge.element, range(self.tapes)
        if parts.element.attributes.get("type") == "block_tm":
            reads = (self._wildcard(element.text_of("read")), *[ANYTHING] * (self.tapes - 1))
            stays = (None,) * self.tapes
            return Transition("", reads, stays, stays, target, element.span)
        read, write = (
            [self._cell(parts, element, f"{x}{at}") for at in tapes] for x in ("read", "write")
        )
        moves = tuple(direction(element.last(f"move{at}") or element) for at in tapes)
        return Transition("", tuple(map(only, read)), tuple(write), moves, target, element.span)

    def _cell(self, parts: Structure, transition: Element, tag: str) -> str:
        if len(word := parts.word(transition, tag)) > 1:
            message = f"a cell holds one symbol, not {cite(transition.text_of(tag))}"
            raise SpecError(message, (transition.last(tag) or transition).span)
        return word[0] if word else self.blank

    def _wildcard(self, text: str) -> SymbolSet:
        if text == "~":
            return ANYTHING
        is_negated = text.startswith("!") and len(text) > 1
        return SymbolSet((text[is_negated:] or self.blank,), is_negated)


def _unless(transition: Transition, others: Sequence[Transition]) -> list[Transition]:
    """Copies of the transition that apply only where none of the others does."""
    pieces = [transition.reads]
    for other in others:
        pieces = list(without(pieces, other.reads))
    return [replace(transition, reads=piece) for piece in pieces]
