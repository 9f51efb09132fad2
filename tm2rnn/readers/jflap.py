"""JFLAP's .jff files, from versions 4 to 7: Turing machines, finite and pushdown automata."""

import re
from collections.abc import Sequence

from tm2rnn import limits
from tm2rnn.errors import Diagnostic, SpecError
from tm2rnn.names import cite
from tm2rnn.readers.finite import Arrow, determinised
from tm2rnn.readers.jflap_graph import Edge, Graph, read_graph
from tm2rnn.readers.jflap_turing import read_turing
from tm2rnn.readers.pushdown import Transition, in_normal_form
from tm2rnn.readers.recognisers import build_recogniser
from tm2rnn.readers.syntax import Line
from tm2rnn.readers.xml_nodes import Element, read_xml
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.realtime import Realtime

_RANGE = re.compile(r"\[(.)-(.)\]", re.DOTALL)
_STACK_BOTTOM = "Z"
_KINDS = "Turing machines, finite automata and pushdown automata"


def read_jflap(lines: Sequence[Line], name: str, *, by_empty_stack: bool) -> Machine | Realtime:
    root = read_xml(lines)
    kind, automaton = _kind(root), root.first("automaton") or root
    if kind in ("turing", "turingbb"):
        return read_turing(root, automaton, name)
    graph = read_graph(automaton)
    final = [state.name for state in graph.states if state.is_final]
    if kind == "fa":
        arrows = list(map(_arrow, graph.edges))
        return build_recogniser(name, determinised(arrows, graph.initial.name, final))
    pushdown = in_normal_form(
        _transitions(graph),
        start=graph.initial.name,
        bottom=_STACK_BOTTOM,
        final=[] if by_empty_stack else final,
        accepts_when_empty=by_empty_stack,
    )
    if final or by_empty_stack:
        return build_recogniser(name, pushdown)
    hint = "if it is meant to accept on emptying its stack, give --accept-by empty-stack"
    warning = Diagnostic("warning", "this automaton has no final state", automaton.span, hint)
    return build_recogniser(name, pushdown, [warning])


def _kind(root: Element) -> str:
    if root.tag != "structure":
        message = f"this XML is not a JFLAP file: its root is {cite(root.tag)}, not 'structure'"
        raise SpecError(message, root.span, "tm2rnn reads the .jff files of JFLAP 4 to 7")
    if "type" in root.attributes:
        hint = "draw or open the machine in JFLAP 7.1, and save it there"
        raise SpecError("this file is in JFLAP 8's format, which is not read", root.span, hint)
    element = root.first("type")
    if element is None:
        raise SpecError("this JFLAP file has no <type>", root.span, f"tm2rnn reads {_KINDS}")
    if (kind := element.text.strip()) not in ("turing", "turingbb", "fa", "pda"):
        message = f"JFLAP files of type {cite(kind)} are not read"
        raise SpecError(message, element.span, f"tm2rnn reads {_KINDS}")
    return kind


def _arrow(edge: Edge) -> Arrow:
    label, span = edge.element.text_of("read"), edge.element.span
    word: list[Sequence[str]] = list(label)
    if bounds := _RANGE.fullmatch(label):
        codes = range(ord(bounds[1]), ord(bounds[2]) + 1)
        if not 0 < len(codes) <= limits.SYMBOLS:
            message = f"the range {cite(label)} must hold from 1 to {limits.SYMBOLS:,} symbols"
            raise SpecError(message, span, "a range is written lowest first, as in [0-9]")
        word = ["".join(map(chr, codes))]
    return Arrow(edge.source.name, word, edge.target.name, span)


def _transitions(graph: Graph) -> list[Transition]:
    def parts(element: Element, tag: str) -> tuple[str, ...]:
        return tuple(element.text_of(tag))

    return [
        Transition(
            source.name,
            parts(element, "read"),
            parts(element, "pop"),
            parts(element, "push"),
            target.name,
            element.span,
        )
        for source, target, element in graph.edges
    ]
