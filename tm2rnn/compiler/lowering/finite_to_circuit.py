"""The compact lowering, for a realtime machine without stores: a finite automaton.

One unit serves all the arcs into a state that form a *rectangle*: from any of some states, on any
of some tokens.

    arrive = AND(the state is one of the sources, the token is one of the tokens)

A state's form is the sum of the rectangles that partition its arcs. If the automaton is never
stuck, one state needs no units at all, as its form is 1 less all the others. Since rules share
units, the layout cannot say which rule has fired.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Set
from typing import NamedTuple, TypeVar

from tm2rnn.compiler.builder import Builder, UnitDraft
from tm2rnn.compiler.lowering.conditions import state_of
from tm2rnn.compiler.lowering.overflow import OverflowUnits
from tm2rnn.compiler.lowering.realtime_to_circuit import realtime_circuit
from tm2rnn.core.affine import Affine, combine, total
from tm2rnn.core.exact import ONE
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.core.ranges import EVERYTHING
from tm2rnn.ir.certificate import Account, Fact, Holds
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.layout.bounds import Bounds
from tm2rnn.ir.stack_machine.model import OPENING, TOKEN, StackMachine

# Up to this size an automaton keeps a unit for each rule, so that a trace can name its rules.
_FEW_TRANSITIONS = 10

_Row = TypeVar("_Row", bound=Hashable)
_Column = TypeVar("_Column", bound=Hashable)


class _Rectangle(NamedTuple):
    sources: list[str]
    tokens: list[str]


def is_large_finite_automaton(machine: StackMachine) -> bool:
    is_finite = machine.start == OPENING and not machine.registers
    return is_finite and len(machine.transitions) > _FEW_TRANSITIONS


def lower_finite_to_circuit(
    machine: StackMachine, builder: Builder, bounds: Bounds | None
) -> Circuit:
    arcs = _arcs_by_target(machine)
    covers = {state: _cover(rows) for state, rows in arcs.items()}
    start = machine.transitions[machine.leaving[OPENING][0]].target
    covers[start].append(_Rectangle([OPENING], [BOUNDARY]))
    count = sum(len(tokens) for rows in arcs.values() for tokens in rows.values())
    is_complete = count == len(arcs) * len(machine.alphabet)
    implied = max(covers, key=lambda state: len(covers[state])) if is_complete else None

    units = {
        state: [(builder.declare(state, f"entry{at}"), each) for at, each in enumerate(cover, 1)]
        for state, cover in covers.items()
        if state != implied
    }
    overflow = OverflowUnits(builder, bounds, [], has_h0=False) if bounds else None
    states: dict[str, Affine[str]] = {name: Affine({}) for name in machine.states}
    states |= {state: total(unit.form for unit, _ in each) for state, each in units.items()}
    if implied is not None:
        is_running = overflow.health if overflow else Affine({}, ONE)
        states[implied] = combine([(1, is_running), (-1, total(states.values()))])
    del states[OPENING]

    inhibition = [(1, overflow.inhibition)] if overflow else []
    entries: list[tuple[UnitDraft, _Rectangle]] = [x for each in units.values() for x in each]
    for unit, (sources, tokens) in entries:
        unit.tokens = tokens
        in_a_source = [(1, states[source]) for source in sources if source != OPENING]
        builder.drive(unit, [*in_a_source, *inhibition], -bool(in_a_source))

    def account() -> Account:
        facts = [Fact(unit.form, _cases(machine, rectangle)) for unit, rectangle in entries]
        if overflow:
            return Account([*facts, *overflow.facts], notes=overflow.notes)
        return Account(facts)

    accept, predict, emit = (
        [states[case.state] for case in cases or ()]
        for cases in (machine.accept, machine.predict, machine.emit)
    )
    circuit = realtime_circuit(machine, builder, account, [], states, {}, accept, predict, emit)
    return overflow.added_to(circuit) if overflow else circuit


def _cases(machine: StackMachine, rectangle: _Rectangle) -> tuple[Holds, ...]:
    tokens = None if rectangle.sources == [OPENING] else frozenset(rectangle.tokens)
    return tuple(Holds(state_of(machine, source), tokens) for source in rectangle.sources)


def _arcs_by_target(machine: StackMachine) -> dict[str, dict[str, set[str]]]:
    """For each state that can be reached: the tokens that lead there, by source."""
    arcs: dict[str, dict[str, set[str]]] = {}
    for transition in machine.transitions:
        rows = arcs.setdefault(transition.target, {})
        read = machine.tokens_in((transition.condition or {}).get(TOKEN, EVERYTHING))
        if transition.state != OPENING and read:
            rows.setdefault(transition.state, set()).update(read)
    return arcs


def _cover(tokens_by_source: Mapping[str, Set[str]]) -> list[_Rectangle]:
    """Few disjoint rectangles that make up these arcs. Finding the fewest is NP-hard."""
    sources_by_token: dict[str, set[str]] = defaultdict(set)
    for source, tokens in tokens_by_source.items():
        for token in sorted(tokens):
            sources_by_token[token].add(source)
    by_rows = [_Rectangle(x, sorted(y)) for y, x in _pack(tokens_by_source).items()]
    by_columns = [_Rectangle(sorted(x), y) for x, y in _pack(sources_by_token).items()]
    return min(by_rows, by_columns, key=len)


def _pack(rows: Mapping[_Row, Set[_Column]]) -> dict[frozenset[_Column], list[_Row]]:
    """Splits each row, shortest first, into the pieces of earlier rows and one piece more."""
    pieces: dict[frozenset[_Column], list[_Row]] = {}
    for row, columns in sorted(rows.items(), key=lambda each: len(each[1])):
        rest = frozenset(columns)
        for piece in [rest] if rest in pieces else pieces:
            if piece <= rest:
                rest -= piece
                pieces[piece].append(row)
        if rest:
            pieces.setdefault(rest, []).append(row)
    return pieces
