"""Turns an automaton in normal form into a spec.

The result is a realtime machine if its lambda moves are bounded. Otherwise it is an ordinary
machine, which has its input on a stack.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tm2rnn.core.errors import Diagnostic
from tm2rnn.core.inputs import BOUNDARY, PLAIN, Notation, Word
from tm2rnn.core.names import unused_name
from tm2rnn.frontends.automata.common import SPACE_IS_A_SYMBOL, check_rule_count, usable_notation
from tm2rnn.frontends.automata.lambda_moves import Laps, bounded_laps
from tm2rnn.frontends.automata.pushdown import Move, Pushdown, Top
from tm2rnn.frontends.automata.symbol_sets import SymbolSet
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Action, Clause, Guard, Rule, Stack
from tm2rnn.specs.realtime import Realtime
from tm2rnn.specs.warnings import NOWHERE

_STACK, _INPUT = "stack", "input"
# An alphabet cannot be empty. This one is open, so the choice of symbol changes nothing.
_ANY_TOKEN = "a"


def build_recognizer(
    name: str,
    automaton: Pushdown,
    warnings: Sequence[Diagnostic] = (),
    notation: Notation = SPACE_IS_A_SYMBOL,
) -> Machine | Realtime:
    if BOUNDARY in automaton.tokens:
        reason = f"'{BOUNDARY}' cannot be a token"
    elif laps := bounded_laps(automaton):
        return build_realtime(name, automaton, laps, warnings, notation)
    else:
        reason = "its lambda moves have no small bound"
    note = Diagnostic("note", f"{reason}, so this becomes a machine with its input on a stack")
    return _ordinary(name, automaton, [*warnings, note], notation)


def declared_tokens(automaton: Pushdown) -> Word:
    return tuple(automaton.tokens) or (_ANY_TOKEN,)


class _Copy(NamedTuple):
    """A copy of a state, which records what the lambda moves since the last token have done."""

    state: str
    lap: int = 0
    has_accepted: bool = False
    """Whether those moves passed an accepting configuration, though this state is not final."""


def build_realtime(
    name: str,
    automaton: Pushdown,
    laps: Laps,
    warnings: Sequence[Diagnostic] = (),
    notation: Notation = PLAIN,
) -> Realtime:
    start, rules = _start(automaton)
    taken = {start, *automaton.moves}
    copies = [_Copy(automaton.start)]
    names = {copies[0]: automaton.start}

    def name_of(copy: _Copy) -> str:
        if copy not in names:
            suffix = (f"_lap{copy.lap}" if copy.lap else "") + "_accepted" * copy.has_accepted
            names[copy] = unused_name(copy.state + suffix, taken) if suffix else copy.state
            taken.add(names[copy])
            copies.append(copy)
        return names[copy]

    for copy in copies:
        for move in automaton.moves[copy.state]:
            check_rule_count(len(rules), move.span)
            reads, actions = move.tokens or None, _actions(move)
            for tops, target in _arrivals(automaton, laps, copy, move):
                guards, to = _guards(automaton, tops), name_of(target)
                rules.append(Rule(names[copy], guards, to, actions, reads=reads, span=move.span))
    always = [each for each in copies if each.has_accepted or each.state in automaton.final]
    sometimes = {each for each in copies if each.state in automaton.final_when_empty} - set(always)
    accept = [Clause(names[copy], ()) for copy in always]
    accept += (Clause(names[c], (Guard(_STACK, "empty"),)) for c in copies if c in sometimes)
    declared = {part.state for part in (*rules, *accept)}
    return Realtime(
        name,
        reads=declared_tokens(automaton),
        other=automaton.is_open,
        stores=_stacks(automaton),
        start=start,
        rules=tuple(rules),
        halt=tuple(state for state in names.values() if state not in declared),
        accept=tuple(accept) or (Clause(unused_name(NOWHERE, taken), ()),),
        notation=usable_notation(notation, automaton.tokens),
        reader_warnings=tuple(warnings),
    )


def _arrivals(
    automaton: Pushdown, laps: Laps, copy: _Copy, move: Move
) -> Iterator[tuple[Sequence[Top], _Copy]]:
    """The copies of the move's target that it leads to, each with the tops that lead there."""
    if move.tokens:
        yield move.tops, _Copy(move.target)
        return
    closes = (copy.state, move.target) in laps.closing
    if closes and not any((copy.state, copy.lap, top) in laps.taken for top in move.tops):
        return
    tops: dict[bool, list[Top]] = {}
    for top in move.tops:
        has_accepted = copy.has_accepted or automaton.accepts(copy.state, top)
        tops.setdefault(has_accepted and move.target not in automaton.final, []).append(top)
    for has_accepted, some in tops.items():
        yield some, _Copy(move.target, copy.lap + closes, has_accepted)


def _ordinary(
    name: str, automaton: Pushdown, warnings: Sequence[Diagnostic], notation: Notation
) -> Machine:
    start, rules = _start(automaton)
    accept = unused_name("accept", {start, *automaton.moves})
    tokens = declared_tokens(automaton)
    for state, moves in automaton.moves.items():
        if accepting := [top for top in automaton.tops if automaton.accepts(state, top)]:
            guards = (Guard(_INPUT, "empty"), *_guards(automaton, accepting))
            rules.append(Rule(state, guards, accept))
        for move in moves:
            # From an accepting configuration, a lambda move is taken only if input remains.
            waiting = [top for top in move.tops if move.tokens or automaton.accepts(state, top)]
            free = [top for top in move.tops if top not in waiting]
            actions = (*[Action("pop", _INPUT)] * bool(move.tokens), *_actions(move))
            lookahead = SymbolSet(move.tokens or tokens).guards(_INPUT)
            for tops, on_input in ((waiting, lookahead), (free, [])):
                if tops:
                    guards = (*on_input, *_guards(automaton, tops))
                    rules.append(Rule(state, guards, move.target, actions, span=move.span))
    with_rules = {rule.state for rule in rules}
    return Machine(
        name,
        stores=(Stack(_INPUT, tokens, other=automaton.is_open), *_stacks(automaton)),
        start=start,
        rules=tuple(rules),
        halt=tuple(state for state in automaton.moves if state not in with_rules),
        accept=(accept,),
        notation=usable_notation(notation, tokens),
        reader_warnings=tuple(warnings),
    )


def _stacks(automaton: Pushdown) -> tuple[Stack, ...]:
    return (Stack(_STACK, tuple(automaton.stack_symbols)),) if automaton.stack_symbols else ()


def _start(automaton: Pushdown) -> tuple[str, list[Rule]]:
    """The start state, and the rule that puts the first symbols on the stack."""
    if not automaton.opening:
        return automaton.start, []
    start = unused_name("begin", automaton.moves)
    pushes = tuple(Action("push", _STACK, symbol) for symbol in reversed(automaton.opening))
    return start, [Rule(start, (), automaton.start, pushes)]


def _guards(automaton: Pushdown, tops: Sequence[Top]) -> tuple[Guard, ...]:
    named = SymbolSet(tuple(top for top in tops if top is not None))
    if None not in tops:
        return tuple(named.guards(_STACK))
    if automaton.stack_symbols and not named:
        return (Guard(_STACK, "empty"),)
    return tuple((~(SymbolSet(tuple(automaton.stack_symbols)) & ~named)).guards(_STACK))


def _actions(move: Move) -> tuple[Action, ...]:
    pushes = (Action("push", _STACK, symbol) for symbol in reversed(move.push))
    return (*[Action("pop", _STACK)] * move.pops, *pushes)
