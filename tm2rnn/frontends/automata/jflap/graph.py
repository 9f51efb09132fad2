"""The states and transitions that every kind of JFLAP machine has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tm2rnn.core import limits
from tm2rnn.core.errors import Diagnostic, Located, Span, SpecError, located
from tm2rnn.core.names import cite, unused_name
from tm2rnn.frontends.automata.jflap.xml_nodes import Element

STATE_TAGS = ("state", "block")


@dataclass(frozen=True, eq=False)
class State:
    name: Located
    """Unique within its graph, which JFLAP's own names need not be."""
    element: Element
    is_final: bool
    leaving: list["Edge"] = field(default_factory=list, repr=False)


class Edge(NamedTuple):
    source: State
    target: State
    element: Element


class Graph(NamedTuple):
    states: Sequence[State]
    initial: State
    edges: Sequence[Edge]
    span: Span

    @property
    def final(self) -> list[str]:
        return [state.name for state in self.states if state.is_final]


class StateTag(NamedTuple):
    """What a file says of one state."""

    element: Element
    id: str
    is_initial: bool
    is_final: bool


def read_graph(parent: Element) -> Graph:
    """As versions 4 to 7 lay it out."""
    tags = [
        StateTag(
            x, x.attributes.get("id", "").strip(), bool(x.first("initial")), bool(x.first("final"))
        )
        for x in parent.all(*STATE_TAGS)
    ]
    return make_graph(parent, tags, parent.all("transition"), lambda end: end.text.strip())


def make_graph(
    parent: Element,
    tags: Sequence[StateTag],
    transitions: Sequence[Element],
    id_of: Callable[[Element], str],
) -> Graph:
    """`id_of` reads a transition's <from> or <to>."""
    states: dict[str, State] = {}
    names: set[str] = set()
    for element, number, _, is_final in tags:
        if not number or number in states:
            message = f"there is already a state with id {cite(number)}"
            hint = "give each state an id of its own"
            raise SpecError(message if number else "this state has no id", element.span, hint)
        name = element.text_of("name") or element.attributes.get("name") or f"q{number}"
        name = unused_name(f"{name}_{number}" if name in names else name, names)
        names.add(name)
        states[number] = State(located(name, element.span), element, is_final)

    def end(transition: Element, tag: str) -> State:
        element = transition.last(tag)
        if (number := id_of(element) if element else "") in states:
            return states[number]
        message = f"no state has the id {cite(number)}" if number else f"there is no <{tag}> here"
        hint = "a transition's <from> and <to> each hold the id of a state"
        raise SpecError(message, (element or transition).span, hint)

    if len(transitions) > limits.RULES:
        message = f"{len(transitions):,} transitions are past the limit of {limits.RULES:,}"
        raise SpecError(message, transitions[limits.RULES].span)
    edges = [Edge(end(each, "from"), end(each, "to"), each) for each in transitions]
    for edge in edges:
        edge.source.leaving.append(edge)
    initial = _initial(parent, [states[tag.id] for tag in tags if tag.is_initial])
    return Graph(list(states.values()), initial, edges, parent.span)


def _initial(parent: Element, initial: Sequence[State]) -> State:
    if not initial:
        hint = "in JFLAP, right-click a state and choose Initial"
        raise SpecError("this machine has no initial state", parent.span, hint)
    if len(initial) > 1:
        first = Diagnostic("note", "the first is here", initial[0].name.span)
        raise SpecError("this is a second initial state", initial[1].name.span, "keep one", first)
    return initial[0]
