"""A finite automaton drawn in Graphviz's DOT, as AALpy, LearnLib and automata-lib draw them."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tm2rnn.core.errors import Diagnostic, Located, SpecError, did_you_mean
from tm2rnn.core.inputs import PLAIN
from tm2rnn.core.names import cite, listing
from tm2rnn.frontends.automata.dot_graph import Attributes, DotGraph, Edge, read_dot
from tm2rnn.frontends.automata.finite import (
    NfaTransition,
    accepting_states,
    determinize,
    is_epsilon,
)
from tm2rnn.frontends.automata.to_machine import build_recognizer
from tm2rnn.frontends.text import SourceText
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.realtime import Realtime

_ALSO_EPSILON = {"", "λ", "eps", "epsilon"}
_NO_OUTLINE = {"none", "point", "plain", "plaintext"}
_LINE_BREAK = re.compile(r"\\[nlr]|\n")
_NOT_ONE_TOKEN = re.compile(r"\w ?(-|\.\.\.?) ?\w|Σ|\[.+\]|.+[|;/→ ].+")
_LONGEST_CHECKED = 200
_HOW_TO_START = "draw an edge to it from an invisible node, or give --start STATE"


def read(source: SourceText) -> Machine | Realtime:
    graph = read_dot(source)
    pointers = _start_pointers(graph) - {source.options.start}
    states = {name: each for name, each in graph.nodes.items() if name not in pointers}
    if "" in states:
        raise SpecError("a state needs a name", next(name for name in states if not name).span)
    # An invisible edge only arranges the picture.
    arcs = [x for x in graph.edges if x.source in states and not _is_invisible(x.attributes)]
    starts = [str(edge.target) for edge in graph.edges if edge.source in pointers]
    if start := source.options.start:
        if start not in states:
            hint = did_you_mean(start, states) or f"choose from {listing(states)}"
            raise SpecError(f"this graph has no state {cite(start)} to start in", graph.span, hint)
        starts = [start]
    if not starts:
        raise SpecError("this graph marks no start state", graph.span, _HOW_TO_START)

    marked = [name for name, attributes in states.items() if _is_double(attributes)]
    if not (marked or source.options.accept):
        _refuse_transducer(arcs)
    final, warnings = accepting_states(source, marked, states, "give each 'shape=doublecircle'")
    transitions = [each for edge in arcs for each in _transitions(edge)]
    warnings += _label_warning(arcs)
    automaton = determinize(transitions, starts, final)
    return build_recognizer(source.machine_name, automaton, warnings, PLAIN)


def _is_double(node: Attributes) -> bool:
    is_ringed = node.get("peripheries", "1").strip() not in ("0", "1", "")
    return is_ringed or node.get("shape", "").lower().startswith("double")


def _is_invisible(attributes: Attributes) -> bool:
    return "invis" in attributes.get("style", "")


def _start_pointers(graph: DotGraph) -> set[Located]:
    """The nodes that only point at a start: hidden ones, or else any with unlabelled edges."""
    visible = [edge for edge in graph.edges if not _is_invisible(edge.attributes)]
    roots = {edge.source for edge in visible} - {edge.target for edge in visible}
    roots = {name for name in roots if not _is_double(graph.nodes[name])}
    labelled = {edge.source for edge in visible if edge.label.strip()}
    reading = {edge.source for edge in visible if edge.label.strip().lower() not in ("", "start")}

    def is_hidden(name: Located) -> bool:
        node = graph.nodes[name]
        has_no_outline = node.get("shape", "").lower() in _NO_OUTLINE and name not in reading
        return has_no_outline or _is_invisible(node) or name.startswith("__start")

    return set(filter(is_hidden, roots)) or roots - labelled


def _tokens(edge: Edge) -> list[str]:
    tokens: list[str] = []
    for line in _LINE_BREAK.split(edge.label.replace("\\\\", "&#92;")):
        parts = [part.strip() for part in html.unescape(line).split(",")]
        tokens += filter(None, parts)
        # A comma that stands alone, or between two others, is itself a token.
        if ("", "") in pairwise(parts):
            tokens.append(",")
    return [" "] if edge.label == " " else tokens or [""]


def _transitions(edge: Edge) -> Iterator[NfaTransition]:
    tokens, ends = _tokens(edge), (str(edge.source), str(edge.target))
    if read := [token for token in tokens if not (is_epsilon(token) or token in _ALSO_EPSILON)]:
        yield NfaTransition(ends[0], [read], ends[1], edge.source.span)
    if len(read) < len(tokens):
        yield NfaTransition(ends[0], [], ends[1], edge.source.span)


def _refuse_transducer(arcs: Sequence[Edge]) -> None:
    if arcs and all("/" in edge.label[1:] for edge in arcs):
        message = "this is a Mealy machine, with an output on each edge and no accepting state"
        hint = "only an acceptor is read from DOT"
        raise SpecError(message, arcs[0].label.span, hint)


def _label_warning(arcs: Sequence[Edge]) -> Iterator[Diagnostic]:
    doubtful = (
        (x, token)
        for x in arcs
        for token in _tokens(x)
        if _NOT_ONE_TOKEN.fullmatch(token[:_LONGEST_CHECKED])
    )
    if found := next(doubtful, None):
        message, hint = f"{cite(found[1])} is read as one token", "list tokens with commas: a,b,c"
        yield Diagnostic("warning", message, found[0].label.span, hint)
