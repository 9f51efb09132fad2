"""The objects of automata-lib, read by their attributes so that the library is not needed."""

from collections.abc import Callable, Hashable, Mapping, Set
from dataclasses import replace
from functools import partial
from typing import Any

from tm2rnn.core.errors import InputError
from tm2rnn.core.names import unused_name
from tm2rnn.frontends.automata.finite import NfaTransition, determinize
from tm2rnn.frontends.automata.nondeterminism import build_pushdown, build_turing
from tm2rnn.frontends.automata.pushdown import PdaTransition
from tm2rnn.frontends.automata.symbol_sets import only
from tm2rnn.frontends.automata.to_machine import build_recognizer
from tm2rnn.frontends.automata.turing_table import (
    Direction,
    Transition,
)
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.realtime import Realtime

_Names = Mapping[Hashable, str]
_Outcomes = Callable[[Any], list[Any]]
"""Lists the outcomes in an entry of the table, which is a set if it is nondeterministic."""

_DIRECTIONS: Mapping[str, Direction] = {"L": "left", "R": "right", "N": None}


def from_automata(automaton: object, *, name: str | None = None) -> Machine | Realtime:
    """The spec for an automaton of automata-lib. Its states are named as they print."""
    for kind in type(automaton).__mro__:
        if kind.__module__.startswith("automata.") and kind.__name__ in _READERS:
            read = _READERS[kind.__name__]
            return read(automaton, _state_names(automaton), name or kind.__name__.lower())
    raise InputError(
        f"expected an automaton of automata-lib, not {type(automaton).__name__}",
        hint=f"give a {', '.join(_READERS)}",
    )


def _state_names(automaton: Any) -> _Names:
    """Names the states, in an order and a spelling that do not depend on hashing."""

    def spelt(state: object, otherwise: Callable[[object], str] = str) -> str:
        if isinstance(state, Set):
            return f"{{{','.join(sorted(map(spelt, state)))}}}"
        if isinstance(state, tuple):
            return f"({','.join(map(spelt, state))})"
        return otherwise(state) or "_"

    names: dict[Hashable, str] = {}
    taken: set[str] = set()
    for state in sorted(automaton.states, key=lambda each: (spelt(each), spelt(each, repr))):
        names[state] = unused_name(spelt(state), taken)
        taken.add(names[state])
    return names


def _rows(automaton: Any, names: _Names) -> list[tuple[str, str, Any]]:
    """The library's transition table, as sorted triples of a state, a symbol and their entry."""
    return [
        (name, str(symbol), row[symbol])
        for state, name in names.items()
        for row in [automaton.transitions.get(state, {})]
        for symbol in sorted(row, key=str)
    ]


def _final(automaton: Any, names: _Names) -> list[str]:
    return [name for state, name in names.items() if state in automaton.final_states]


def _finite(finite: Any, names: _Names, name: str, outcomes: _Outcomes) -> Machine | Realtime:
    transitions = [
        NfaTransition(state, [[token]] if token else [], target)
        for state, token, entry in _rows(finite, names)
        for target in sorted(names[each] for each in outcomes(entry))
    ]
    start, tokens = names[finite.initial_state], map(str, finite.input_symbols)
    return build_recognizer(name, determinize(transitions, start, _final(finite, names), tokens))


def _pushdown(pda: Any, names: _Names, name: str, outcomes: _Outcomes) -> Machine | Realtime:
    transitions = [
        PdaTransition(state, (token,) if token else (), (top,), push, target)
        for state, token, by_top in _rows(pda, names)
        for top, entry in sorted(by_top.items())
        for target, push in sorted((names[to], tuple(word)) for to, word in outcomes(entry))
    ]
    start, bottom = names[pda.initial_state], pda.initial_stack_symbol
    final = [] if pda.acceptance_mode == "empty_stack" else _final(pda, names)
    first = [
        each for each in transitions if (each.state, each.read, each.pop) == (start, (), (bottom,))
    ]
    if outcomes is _one and first and start in final:
        # A DPDA takes a first lambda move before it tests for acceptance.
        start = unused_name(start, names.values())
        transitions.append(replace(first[0], state=start))
    return build_pushdown(
        name,
        transitions,
        start=start,
        bottom=bottom,
        final=final,
        accepts_when_empty=pda.acceptance_mode != "final_state",
        tokens=map(str, pda.input_symbols),
    )


def _turing(machine: Any, names: _Names, name: str, outcomes: _Outcomes) -> Machine:
    transitions = [
        Transition(state, (only(read),), (write,), (_DIRECTIONS[direction],), target)
        for state, read, entry in _rows(machine, names)
        for target, write, direction in sorted((names[x], str(y), z) for x, y, z in outcomes(entry))
    ]
    return build_turing(
        name,
        transitions,
        start=names[machine.initial_state],
        blank=str(machine.blank_symbol),
        accept=_final(machine, names),
        symbols=map(str, machine.tape_symbols),
    )


def _one(entry: Any) -> list[Any]:
    return [entry]


_READERS: Mapping[str, Callable[[Any, _Names, str], Machine | Realtime]] = {
    "DFA": partial(_finite, outcomes=_one),
    "NFA": partial(_finite, outcomes=list),
    "DPDA": partial(_pushdown, outcomes=_one),
    "NPDA": partial(_pushdown, outcomes=list),
    "DTM": partial(_turing, outcomes=_one),
    "NTM": partial(_turing, outcomes=list),
}
