"""The files of JFLAP 4 to 7, in which every character of a label is a symbol."""

from collections.abc import Callable, Mapping, Sequence

from tm2rnn.core import limits
from tm2rnn.core.errors import Diagnostic, SpecError
from tm2rnn.core.names import cite
from tm2rnn.frontends.automata.common import first_few
from tm2rnn.frontends.automata.finite import NfaTransition
from tm2rnn.frontends.automata.grammars.unrestricted import Rewrite
from tm2rnn.frontends.automata.jflap import labels
from tm2rnn.frontends.automata.jflap.automata import finite_automaton, pushdown_automaton
from tm2rnn.frontends.automata.jflap.graph import Edge, Graph, read_graph
from tm2rnn.frontends.automata.jflap.languages import expression_recognizer, grammar_recognizer
from tm2rnn.frontends.automata.jflap.turing import read_turing
from tm2rnn.frontends.automata.jflap.xml_nodes import Element
from tm2rnn.frontends.automata.pushdown import PdaTransition
from tm2rnn.frontends.automata.transducers import Transduction, build_transducer
from tm2rnn.frontends.text import SourceText
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.realtime import Realtime

_STACK_BOTTOM = "Z"


def _graph(root: Element) -> Graph:
    return read_graph(root.first("automaton") or root)


def _finite(root: Element, source: SourceText) -> Machine | Realtime:
    graph = _graph(root)
    warnings = [*labels.line_break_warning(root), *labels.finite_automaton_warnings(graph)]
    return finite_automaton(source, graph, list(map(_nfa_transition, graph.edges)), warnings)


def _nfa_transition(edge: Edge) -> NfaTransition:
    label, span = edge.element.text_of("read"), edge.element.span
    word: list[Sequence[str]] = list(label)
    if bounds := labels.RANGE.match(label):
        codes = range(ord(bounds[1]), ord(bounds[2]) + 1)
        if len(codes) > limits.SYMBOLS:
            message = f"the range {cite(label)} is past the limit of {limits.SYMBOLS:,} symbols"
            raise SpecError(message, span, labels.RANGE_FORM)
        word = ["".join(map(chr, codes))]
    return NfaTransition(edge.source.name, word, edge.target.name, span)


def _pushdown(root: Element, source: SourceText) -> Machine | Realtime:
    graph, transitions = _graph(root), []
    for state, target, element in graph.edges:
        word, pop, push = (tuple(element.text_of(tag)) for tag in ("read", "pop", "push"))
        transitions.append(PdaTransition(state.name, word, pop, push, target.name, element.span))
    warnings = [*labels.line_break_warning(root), *labels.pushdown_warnings(graph, _STACK_BOTTOM)]
    return pushdown_automaton(source, graph, transitions, _STACK_BOTTOM, warnings)


def _transducer(root: Element, source: SourceText) -> Realtime:
    """A Moore machine's outputs are on its states, and a Mealy machine's on its transitions."""
    graph, is_moore = _graph(root), root.text_of("type").strip() == "moore"
    transitions = [
        Transduction(
            state.name,
            tuple(element.text_of("read")),
            target.element.text_of("output") if is_moore else element.text_of("transout"),
            target.name,
            element.span,
        )
        for state, target, element in graph.edges
    ]
    first = graph.initial.element.text_of("output") if is_moore else None
    warnings = first_few([*labels.line_break_warning(root), *labels.read_warnings(graph)])
    return build_transducer(source.machine_name, transitions, graph.initial.name, first, warnings)


def _grammar(root: Element, source: SourceText) -> Machine | Realtime:
    """Capitals are variables, and the first production gives the start."""
    rewrites, warnings = list[Rewrite](), list[Diagnostic]()
    for element in root.all("production"):
        left, right = element.text_of("left"), element.text_of("right")
        if left:
            rewrites.append(Rewrite(tuple(left), tuple(right), element.span))
            warnings += labels.production_warning(element)
        elif right:
            message = "this production has no left side, so it is ignored"
            warnings.append(Diagnostic("warning", message, element.span, "repeat the variable"))
    if not rewrites:
        raise SpecError("this grammar has no production", root.span)
    (start, *more), _, span = rewrites[0]
    if more or not start.isupper():
        message = "the left side of the first production is the start, so it must be one capital"
        raise SpecError(message, span)
    variables = {x for each in rewrites for x in (*each.left, *each.right) if x.isupper()}
    return grammar_recognizer(source.machine_name, rewrites, start, variables, first_few(warnings))


def _expression(root: Element, source: SourceText) -> Machine | Realtime:
    if (element := root.last("expression")) is None:
        raise SpecError("there is no <expression> here", root.span)
    return expression_recognizer(source.machine_name, element, list(element.text))


READERS: Mapping[str, Callable[[Element, SourceText], Machine | Realtime]] = {
    "fa": _finite,
    "pda": _pushdown,
    "turing": read_turing,
    "turingbb": read_turing,
    "mealy": _transducer,
    "moore": _transducer,
    "grammar": _grammar,
    "re": _expression,
}
