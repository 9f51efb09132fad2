"""Mealy and Moore machines, as realtime machines that `emit`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from tm2rnn.core.errors import Diagnostic, Span, SpecError
from tm2rnn.core.inputs import BOUNDARY, Word
from tm2rnn.core.names import cite, unused_name
from tm2rnn.frontends.automata.common import SPACE_IS_A_SYMBOL, check_rule_count, usable_notation
from tm2rnn.frontends.automata.finite import NfaTransition, determinize
from tm2rnn.frontends.automata.to_machine import declared_tokens
from tm2rnn.specs.parts import Clause, Rule
from tm2rnn.specs.realtime import Realtime


@dataclass(frozen=True)
class Transduction:
    """A transition, with what is output once it has read its whole word. That may be nothing."""

    state: str
    word: Word
    output: str
    target: str
    span: Span | None = field(default=None, compare=False)


def build_transducer(
    name: str,
    transitions: Sequence[Transduction],
    start: str,
    first_output: str | None = None,
    warnings: Sequence[Diagnostic] = (),
) -> Realtime:
    """An `emit` clause sees only the state, so a state has a copy for each output.

    `first_output` is that of a Moore machine's start.
    """
    is_moore, first_output = first_output is not None, first_output or ""
    leaving: dict[str, list[Transduction]] = {}
    outputs: dict[str, dict[str, None]] = {start: {first_output: None}}
    for each in dict.fromkeys(transitions):
        leaving.setdefault(each.state, []).append(each)
        outputs.setdefault(each.target, {})[each.output] = None
    for each_state in leaving.values():
        _require_determinism(each_state)
    copies = _copies(outputs)
    arcs: list[NfaTransition] = []
    for (state, _), copy in copies.items():
        for each in leaving.get(state, ()):
            check_rule_count(len(arcs), each.span)
            word = [[token] for token in each.word]
            arcs.append(NfaTransition(copy, word, copies[each.target, each.output], each.span))
    automaton = determinize(arcs, copies[start, first_output], ())
    emit = [Clause(x, (), output=y) for (_, y), x in copies.items() if y and x in automaton.moves]
    if not emit:
        warnings = [*warnings, Diagnostic("warning", "this machine never outputs anything")]
    return Realtime(
        name,
        reads=declared_tokens(automaton),
        other=True,
        stores=(),
        start=automaton.start,
        rules=tuple(
            Rule(state, (), move.target, reads=move.tokens, span=move.span)
            for state, moves in automaton.moves.items()
            for move in moves
        ),
        halt=tuple(state for state, moves in automaton.moves.items() if not moves),
        emit=tuple(emit),
        emits_at_start=is_moore,
        notation=usable_notation(SPACE_IS_A_SYMBOL, automaton.tokens),
        reader_warnings=tuple(warnings),
    )


def _copies(outputs: Mapping[str, Mapping[str, None]]) -> dict[tuple[str, str], str]:
    copies, taken = {}, set(outputs)
    for state, each in outputs.items():
        for output in each:
            is_plain = len(each) == 1 or not output
            copies[state, output] = state if is_plain else unused_name(f"{state}_{output}", taken)
            taken.add(copies[state, output])
    return copies


def _require_determinism(transitions: Sequence[Transduction]) -> None:
    for each in transitions:
        if not each.word or BOUNDARY in each.word:
            what = (
                f"'{BOUNDARY}' cannot be a token" if each.word else "this transition reads nothing"
            )
            hint = "a transducer becomes a realtime machine, which outputs once for each token"
            raise SpecError(what, each.span, hint)
    for first, second in pairwise(sorted(transitions, key=lambda each: each.word)):
        if second.word[: len(first.word)] == first.word:
            raise SpecError(
                f"this transducer is nondeterministic: state {cite(first.state)} has two "
                f"transitions that both apply to {cite(''.join(second.word))}",
                second.span,
                "it could then have two outputs; remove one",
                Diagnostic("note", "the other is here", first.span),
            )
