"""OpenFst's text for an acceptor, as `fstprint` writes it, with or without `--acceptor`."""

import math
import re
from collections.abc import Iterator, Sequence

from tm2rnn.core.errors import Diagnostic, Located, SpecError, located
from tm2rnn.core.inputs import PLAIN
from tm2rnn.core.names import cite
from tm2rnn.frontends.automata.common import check_rule_count
from tm2rnn.frontends.automata.finite import (
    NfaTransition,
    accepting_states,
    determinize,
    is_epsilon,
)
from tm2rnn.frontends.automata.to_machine import build_recognizer
from tm2rnn.frontends.text import Line, SourceText
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.realtime import Realtime

_FIELD, _TABBED_FIELD = re.compile(r"[^ \t]+"), re.compile(r"[^\t]+")
_READS_A_SPACE = re.compile(r"\S+\t\S+\t (\t|$)")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?", re.IGNORECASE | re.ASCII)
_FORM = "an arc is 'SOURCE TARGET LABEL', and a final state stands alone on its line"
_PROJECT = "only an acceptor is read; 'fstproject' makes one"


def read(source: SourceText) -> Machine | Realtime:
    rows = [fields for line in source.lines() if (fields := _fields(line))]
    if not rows:
        raise SpecError("there is no automaton here", source.lines()[0].span_at(1), _FORM)
    arcs = [row for row in rows if len(row) > 2]
    _require_like_states([state for row in rows for state in row[: 2 if len(row) > 2 else 1]])
    has_outputs = _has_output_labels(arcs)
    weights: list[Located] = []

    def is_there(weight: Sequence[Located]) -> bool:
        """An infinite weight is OpenFst's zero."""
        if weight and not _NUMBER.fullmatch(weight[0]):
            raise SpecError(f"{cite(weight[0])} is not a weight", weight[0].span, _FORM)
        weights.extend(each for each in weight if float(each) not in (0, math.inf))
        return not weight or float(weight[0]) != math.inf

    transitions: list[NfaTransition] = []
    for state, target, label, *rest in arcs:
        check_rule_count(len(transitions), state.span)
        if has_outputs and rest[0] != label:
            message = f"this arc reads {cite(label)} and writes {cite(rest[0])}, as in a transducer"
            raise SpecError(message, rest[0].span, _PROJECT)
        if is_there(rest[has_outputs:]):
            word = [] if is_epsilon(label) else [[str(label)]]
            transitions.append(NfaTransition(_state(state), word, _state(target), state.span))
    is_final = {_state(row[0]): is_there(row[1:]) for row in rows if len(row) <= 2}
    states = {*is_final, *(_state(end) for arc in arcs for end in arc[:2])}
    marked = [state for state, is_marked in is_final.items() if is_marked]
    final, warnings = accepting_states(source, marked, states, "list each on a line of its own")
    warnings += _warnings(arcs, weights)
    automaton = determinize(transitions, _state(rows[0][0]), final)
    return build_recognizer(source.machine_name, automaton, warnings, PLAIN)


def _fields(line: Line) -> list[Located]:
    found = (_TABBED_FIELD if _READS_A_SPACE.match(line.text) else _FIELD).finditer(line.text)
    fields = [located(each[0], line.span_at(each.start() + 1, len(each[0]))) for each in found]
    if len(fields) > 5:
        raise SpecError("a line has at most five fields", fields[5].span, _FORM)
    return fields


def _require_like_states(states: Sequence[Located]) -> None:
    """A name among numbers is most likely a comment, or a line of another format."""
    named = [state for state in states if not state.isdigit()]
    if named and len(named) < len(states):
        raise SpecError(f"{cite(named[0])} is no state's number", named[0].span, _FORM)


def _state(field: Located) -> str:
    """A state is a number, unless it was printed with a table of states' names."""
    return (field.lstrip("0") or "0") if field.isascii() and field.isdigit() else str(field)


def _has_output_labels(arcs: Sequence[Sequence[Located]]) -> bool:
    """Whether the fourth field repeats the label, or else is a weight."""
    widths = {len(arc) for arc in arcs}
    if 3 in widths:
        if wide := next((arc for arc in arcs if len(arc) == 5), None):
            raise SpecError("this arc has an output label, and others do not", wide[3].span, _FORM)
        return False
    differing = [arc for arc in arcs if arc[2] != arc[3]]
    if 5 in widths or not differing or not all(_NUMBER.fullmatch(arc[3]) for arc in arcs):
        return True
    if all(arc[3].isdigit() for arc in arcs) and all(arc[2].isdigit() for arc in arcs):
        message = "this field may be a weight, or the output label of a transducer"
        raise SpecError(message, differing[0][3].span, f"remove the weights; {_PROJECT}")
    return False


def _warnings(
    arcs: Sequence[Sequence[Located]], weights: Sequence[Located]
) -> Iterator[Diagnostic]:
    if weights:
        yield Diagnostic("warning", "weights are ignored: every path counts alike", weights[0].span)
    zero = next((arc[2] for arc in arcs if arc[2] == "0"), None)
    if zero and all(arc[2].isdigit() for arc in arcs):
        message = "the label 0 is read as a symbol, but without a symbol table it means epsilon"
        yield Diagnostic("warning", message, zero.span, "if epsilon is meant, write <eps>")
