"""What the finite and pushdown automata of every version of JFLAP have in common."""

from collections.abc import Iterable, Sequence

from tm2rnn.core.errors import Diagnostic
from tm2rnn.frontends.automata.common import first_few
from tm2rnn.frontends.automata.finite import NfaTransition, determinize, no_final_state
from tm2rnn.frontends.automata.jflap.graph import Graph
from tm2rnn.frontends.automata.nondeterminism import build_pushdown
from tm2rnn.frontends.automata.pushdown import PdaTransition
from tm2rnn.frontends.automata.to_machine import build_recognizer
from tm2rnn.frontends.text import SourceText
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.realtime import Realtime

_MARK_ONE = "in JFLAP, right-click a state and choose Final"


def finite_automaton(
    source: SourceText,
    graph: Graph,
    transitions: Sequence[NfaTransition],
    warnings: Iterable[Diagnostic] = (),
    tokens: Iterable[str] = (),
) -> Machine | Realtime:
    final, unmarked = graph.final, _unmarked(graph, _MARK_ONE)
    automaton = determinize(transitions, graph.initial.name, final, tokens)
    return build_recognizer(source.machine_name, automaton, first_few([*unmarked, *warnings]))


def pushdown_automaton(
    source: SourceText,
    graph: Graph,
    transitions: Iterable[PdaTransition],
    bottom: str,
    warnings: Iterable[Diagnostic] = (),
    tokens: Iterable[str] = (),
) -> Machine | Realtime:
    by_empty_stack = source.options.accept_by == "empty-stack"
    hint = "if it is meant to accept on emptying its stack, give --accept-by empty-stack"
    final, unmarked = ([], []) if by_empty_stack else (graph.final, _unmarked(graph, hint))
    return build_pushdown(
        source.machine_name,
        transitions,
        start=graph.initial.name,
        bottom=bottom,
        final=set(final),
        accepts_when_empty=by_empty_stack,
        tokens=tokens,
        warnings=first_few([*unmarked, *warnings]),
    )


def _unmarked(graph: Graph, hint: str) -> list[Diagnostic]:
    return [] if graph.final else [no_final_state(graph.span, hint)]
