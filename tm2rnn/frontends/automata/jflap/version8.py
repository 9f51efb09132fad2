"""The files of JFLAP 8, in which the alphabets are declared, and a symbol may be a word."""

from collections.abc import Callable, Mapping

from tm2rnn.core.errors import SpecError
from tm2rnn.frontends.automata.finite import NfaTransition
from tm2rnn.frontends.automata.grammars.unrestricted import Rewrite
from tm2rnn.frontends.automata.jflap.automata import finite_automaton, pushdown_automaton
from tm2rnn.frontends.automata.jflap.languages import expression_recognizer, grammar_recognizer
from tm2rnn.frontends.automata.jflap.structure import Structure, id_of
from tm2rnn.frontends.automata.jflap.turing8 import read_turing
from tm2rnn.frontends.automata.jflap.xml_nodes import Element
from tm2rnn.frontends.automata.pushdown import PdaTransition
from tm2rnn.frontends.automata.transducers import Transduction, build_transducer
from tm2rnn.frontends.text import SourceText
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.realtime import Realtime

_WRAPPERS = ("editor_panel", "transition_graph", "block_tm_graph")


def unwrapped(root: Element) -> Element:
    """The machine inside the structures that hold only its picture."""
    while root.attributes.get("type") in _WRAPPERS and (inner := root.first("structure")):
        root = inner
    return root


def _finite(root: Element, source: SourceText) -> Machine | Realtime:
    parts = Structure(root)
    graph = parts.graph()
    transitions = [
        NfaTransition(state.name, [[x] for x in parts.word(label, "input")], to.name, label.span)
        for state, to, label in graph.edges
    ]
    return finite_automaton(source, graph, transitions, tokens=parts.alphabet("input"))


def _pushdown(root: Element, source: SourceText) -> Machine | Realtime:
    parts = Structure(root)
    graph, transitions = parts.graph(), []
    for state, target, element in graph.edges:
        word, pop, push = (parts.word(element, tag) for tag in ("input", "pop", "push"))
        transitions.append(PdaTransition(state.name, word, pop, push, target.name, element.span))
    bottom = parts.value("BOS_symbol") or "Z"
    return pushdown_automaton(source, graph, transitions, bottom, tokens=parts.alphabet("input"))


def _transducer(root: Element, source: SourceText) -> Realtime:
    """A Mealy machine's outputs go by state and input, and a Moore machine's by state."""
    parts, is_moore = Structure(root), root.attributes["type"] == "moore_machine"
    graph, transitions = parts.graph(), []
    outputs = {
        (id_of(each.last("state") or each), parts.word(each, "input")): each.text_of("output")
        for each in parts.part("output_set").children
    }
    for state, target, element in graph.edges:
        word = parts.word(element, "input")
        key = (id_of(target.element), ()) if is_moore else (id_of(state.element), word)
        output = outputs.get(key, "")
        transitions.append(Transduction(state.name, word, output, target.name, element.span))
    first = outputs.get((id_of(graph.initial.element), ()), "") if is_moore else None
    return build_transducer(source.machine_name, transitions, graph.initial.name, first)


def _grammar(root: Element, source: SourceText) -> Machine | Realtime:
    parts = Structure(root)
    written = parts.part("production_set").all("production")
    rewrites = [Rewrite(parts.word(x, "lhs"), parts.word(x, "rhs"), x.span) for x in written]
    if not (rewrites := [each for each in rewrites if each.left]):
        raise SpecError("this grammar has no production", root.span)
    if not (start := parts.value("start_var")):
        raise SpecError("this grammar has no start variable", root.span, "set one in JFLAP")
    variables = {start, *parts.alphabet("variable")}
    return grammar_recognizer(source.machine_name, rewrites, start, variables)


def _expression(root: Element, source: SourceText) -> Machine | Realtime:
    parts = Structure(root)
    holder = parts.part("exp")
    element = holder.last("exp") or holder
    return expression_recognizer(source.machine_name, element, parts.word(holder, "exp"))


READERS: Mapping[str, Callable[[Element, SourceText], Machine | Realtime]] = {
    "fsa": _finite,
    "pda": _pushdown,
    "turing": read_turing,
    "block_tm": read_turing,
    "mealy_machine": _transducer,
    "moore_machine": _transducer,
    "grammar": _grammar,
    "regex": _expression,
}
