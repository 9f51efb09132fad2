"""The compact lowering, for a machine with one tape. Its invariant is that of to_circuit.py.

A *case* is a state with a symbol under the head. Its signal tells everything about the step, so the
head's cell needs no unit, and the only cells to watch are its two neighbours:

    state q                      the sum of the signals of the cases that lead to q
    q on symbol j, by a move     AND(a case moves that way into q, that neighbour holds j)
    q on its costliest symbol    no unit: q minus its other cases
    neighbour >= j               sat(steepness * (b * rest - j) + 1), if the head moves that way

`rest` is the number under the neighbour. If the head moves away instead, the neighbour is what was
just written, and the case's signal overwhelms the same threshold with the answer. So s states over
k symbols take s + (k - 1) e + 4k neurons, where e counts the ways in which states are entered.
A case per rule is the least possible while each rule must be readable by an affine form.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from tm2rnn.compiler.builder import Builder, Term, UnitDraft
from tm2rnn.compiler.lowering.tape_cases import RIGHT, Move, TapeCase, members, reachable_cases
from tm2rnn.compiler.lowering.to_circuit import machine_circuit
from tm2rnn.compiler.stores.codes import tape_code
from tm2rnn.core.affine import Affine, combine, total
from tm2rnn.core.exact import ONE, Rational
from tm2rnn.core.ranges import Range, ranges_of
from tm2rnn.ir.certificate import AFTER_A_RULE, Account, Fact, Holds, State, Stored, Tests
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.layout.encodings.base import InputTest, Part
from tm2rnn.ir.layout.model import StoreLayout
from tm2rnn.ir.stack_machine.model import StackMachine

_Side = Literal["left", "right"]
_SIDES: Sequence[_Side] = ("left", "right")
_AFTER: Mapping[Move, str] = {
    "left": "the head has just moved left",
    "right": "the head has just moved right",
    "stay": "the head has just stayed where it was",
}
_NOTHING: Affine[str] = Affine({})
_ALWAYS: Affine[str] = Affine({}, ONE)


def lower_tape_to_circuit(machine: StackMachine, builder: Builder) -> Circuit:
    control = _Control(machine, builder)
    tape = _Tape(machine, builder, control)
    control.connect(tape)
    rules: dict[int, list[Affine[str]]] = defaultdict(list)
    for case, signal in control.firing:
        assert case.step
        rules[case.step.transition].append(signal)
    return machine_circuit(
        machine,
        builder,
        stores={tape.layout.name: tape.layout},
        states={state: control.states.get(state, _NOTHING) for state in machine.states},
        signals=[total(rules[index]) for index in range(len(machine.transitions))],
        stops=control.stops,
        explain=lambda: control.account(tape),
    )


def _cell_among(side: _Side, depth: int, readings: Iterable[int]) -> InputTest:
    return InputTest(side, depth, 1, ranges_of(readings))


def _neighbour_at_least(side: _Side, reading: int) -> tuple[InputTest]:
    return (InputTest(side, int(side == "right"), 1, (Range(reading, None),)),)


class _Control:
    """The units of states and cases."""

    def __init__(self, machine: StackMachine, builder: Builder) -> None:
        self._machine, self._builder = machine, builder
        self._symbols = machine.registers[RIGHT].symbols
        self._cases = cases = defaultdict[str, list[TapeCase]](list)
        self._entering: dict[str, list[TapeCase]] = defaultdict(list)
        for case in reachable_cases(machine, builder):
            cases[case.state].append(case)
            if case.step:
                self._entering[case.step.target].append(case)
        self._gates: dict[str, UnitDraft] = {}
        self._entries: list[tuple[UnitDraft, Move, int, Sequence[TapeCase]]] = []
        self._signals: dict[tuple[str, int], Affine[str]] = {}
        self.stops: dict[str, Affine[str]] = {}
        for state, its_cases in cases.items():
            self._declare_state(state, its_cases)
        self._gates[machine.start].initial = 1
        self.states = {state: gate.form for state, gate in self._gates.items()}
        self.firing = [
            (case, self._signal(case)) for each in cases.values() for case in each if case.step
        ]

    def _signal(self, case: TapeCase) -> Affine[str]:
        return self._signals[case.state, case.reading]

    def _declare_state(self, state: str, cases: Sequence[TapeCase]) -> None:
        gate = self._gates[state] = self._builder.declare(state, "reached")
        ways: dict[int, dict[Move, list[TapeCase]]] = {case.reading: {} for case in cases}
        for before in self._entering[state]:
            assert before.step
            for reading in before.next_readings:
                ways[reading].setdefault(before.step.move, []).append(before)

        # No read-out tells apart the symbols on which the state stops, so they share the key None.
        costs: dict[int | None, int] = defaultdict(int)
        for case in cases:
            costs[case.reading if case.step else None] += max(len(ways[case.reading]), 1)
        free = max(costs, key=costs.__getitem__)
        signals: dict[int | None, list[Affine[str]]] = {each: [] for each in costs}
        for case in cases:
            if (kind := case.reading if case.step else None) != free:
                signals[kind] += self._declare_case(case, ways[case.reading])
        others = [(-1, form) for forms in signals.values() for form in forms]
        signals[free] = [combine([(1, gate.form), *others])]
        self.stops[state] = total(signals.pop(None, ()))
        self._signals |= {
            (state, at): total(each) for at, each in signals.items() if at is not None
        }

    def _declare_case(
        self, case: TapeCase, ways: Mapping[Move, Sequence[TapeCase]]
    ) -> list[Affine[str]]:
        units = []
        # The first case has no predecessor, but needs a unit all the same.
        for move, predecessors in (ways or {"stay": ()}).items():
            how = [] if move == "stay" else ["moving", move]
            name = case.state, "on", self._symbols[case.reading], *how
            units.append(self._builder.declare(*name, when=_AFTER[move]))
            self._entries.append((units[-1], move, case.reading, predecessors))
        if case.state == self._machine.start:
            self._builder.seeds[units[0].name] = (_cell_among("right", 0, [case.reading]),)
        return [unit.form for unit in units]

    def connect(self, tape: "_Tape") -> None:
        for state, gate in self._gates.items():
            self._builder.drive(gate, self._sum(self._entering[state]))
        for unit, move, reading, predecessors in self._entries:
            if move == "stay":
                self._builder.drive(unit, self._sum(predecessors))
            else:
                holds = tape.neighbour_holds(move, reading)
                self._builder.drive(unit, [*self._sum(predecessors), (1, holds)], -1)

    def account(self, tape: "_Tape") -> Account:
        store = tape.layout.name

        def on(state: str, readings: Iterable[int]) -> tuple[Holds]:
            return (Holds(state, None, ((store, _cell_among("right", 0, readings)),)),)

        def cells(case: TapeCase) -> Tests:
            tests = [_cell_among("right", 0, [case.reading])]
            if case.step:
                tests.append(_cell_among("left", 0, members(case.left)))
                tests.append(_cell_among("right", 1, members(case.right)))
            return tuple((store, test) for test in tests)

        facts = [Fact(form, (Holds(state),)) for state, form in self.states.items()]
        reachable: dict[State, list[Tests]] = {state: [] for state in self._machine.states}
        for state, cases in self._cases.items():
            reachable[state] = list(map(cells, cases))
            facts += [Fact(self._signal(x), on(state, [x.reading])) for x in cases if x.step]
            facts.append(
                Fact(self.stops[state], on(state, (x.reading for x in cases if not x.step)))
            )
        # The head's neighbour on the right is cell 1, and cell 2 takes its place.
        return Account(
            [*facts, *tape.facts()],
            reachable,
            depth={store: 3},
            conditions=self._builder.conditions,
        )

    def _sum(self, cases: Iterable[TapeCase]) -> list[Term]:
        return [(1, self._signal(case)) for case in cases]


class _Tape:
    """The units of the two numbers, and of the head's neighbours. A reading is its own digit."""

    def __init__(self, machine: StackMachine, builder: Builder, control: _Control) -> None:
        self._builder = builder
        register = machine.registers[RIGHT]
        self._name, self._symbols = register.store, register.symbols
        self._code = tape_code(len(register.symbols))
        self._stops = total(control.stops.values())
        self._head = combine((case.reading, signal) for case, signal in control.firing)
        # By move, and then by what is written over what.
        groups: dict[Move, dict[tuple[int, int], list[Affine[str]]]] = {"left": {}, "right": {}}
        for case, signal in control.firing:
            assert case.step
            changes = groups.setdefault(case.step.move, {})
            changes.setdefault((case.step.written, case.reading), []).append(signal)
        self._changes = {
            move: {change: total(signals) for change, signals in changes.items()}
            for move, changes in groups.items()
        }

        self._values = {side: self._declare_values(side) for side in _SIDES}
        self._numbers: dict[Part, Affine[str]] = {
            side: total(unit.form for unit in units.values())
            for side, units in self._values.items()
        }
        self._rungs: dict[_Side, dict[int, UnitDraft]] = {side: {} for side in _SIDES}
        self._at_least = {side: self._declare_neighbour(side) for side in _SIDES}
        for side in _SIDES:
            self._connect_values(side)
            self._connect_rungs(side)
        self.layout = StoreLayout(
            self._name,
            register.kind,
            register.declared,
            self._code.encoding_of(register),
            self._numbers,
        )

    def facts(self) -> Iterator[Fact]:
        for side in _SIDES:
            yield Fact(self._numbers[side], Stored(self._name, side), AFTER_A_RULE)
            for reading in self._rungs[side]:
                test = Stored(self._name, _neighbour_at_least(side, reading))
                yield Fact(self._at_least[side][reading], test, AFTER_A_RULE)

    def neighbour_holds(self, side: _Side, reading: int) -> Affine[str]:
        at_least = self._at_least[side]
        return combine([(1, at_least[reading]), (-1, at_least[reading + 1])])

    def _neighbour(self, side: _Side) -> Affine[str]:
        return total(self._at_least[side][1:])

    def _moving(self, move: Move) -> Affine[str]:
        return total(self._changes[move].values())

    def _declare_values(self, side: _Side) -> dict[Move, UnitDraft]:
        moves = [move for move, changes in self._changes.items() if changes] or list(_SIDES[:1])
        units = {
            move: self._builder.declare(self._name, side, "after", move, when=_AFTER[move])
            for move in moves
        }
        self._builder.seeds[units[moves[0]].name] = side
        return units

    def _declare_neighbour(self, side: _Side) -> list[Affine[str]]:
        """For each j from 0 to k, 1 if the neighbour's digit is at least j."""
        builder, forms = self._builder, [_ALWAYS]
        for reading, symbol in enumerate(self._symbols[1:], start=1):
            name = (self._name, side, "next", symbol)
            units = [builder.declare(*name, may_exceed_one=True, when="the head has just moved")]
            self._rungs[side][reading] = units[0]
            builder.seeds[units[0].name] = _neighbour_at_least(side, reading)
            if "stay" in self._changes:
                units.append(builder.declare(*name, "kept", when=_AFTER["stay"]))
                before = ((1, unit.form) for unit in units)
                builder.drive(units[1], [*before, (1, self._moving("stay"))], -1)
            forms.append(total(unit.form for unit in units))
        return [*forms, _NOTHING]

    def _connect_values(self, side: _Side) -> None:
        number, base = self._numbers[side], Rational(self._code.base)
        for move, unit in self._values[side].items():
            changes = self._changes[move].items()
            writes = [(new, signal) for (new, _), signal in changes]
            alters = [(new - old, signal) for (new, old), signal in changes]
            terms: list[Term]
            match side, move:
                case "left", "left":
                    terms = [(base, number), (-1, self._neighbour(side))]
                case "left", "right":
                    terms = [(1 / base, number), (1 / base, combine(writes))]
                case "left", "stay":
                    terms = [(1, number)]
                case "right", "right":
                    terms = [(base, number), (-1, self._head)]
                case "right", "left":
                    terms = [(1 / base, number), (1 / base**2, combine(alters))]
                    terms.append((1 / base, self._neighbour("left")))
                case _:
                    terms = [(1, number), (1 / base, combine(alters))]
            if side == move == "right":
                # Where the machine stops, the head's digit is not known, so it is outweighed.
                terms.append((-base, self._stops))
            self._builder.drive(unit, [*terms, (1, self._moving(move))], -1)

    def _connect_rungs(self, side: _Side) -> None:
        base, steepness = self._code.base, self._code.steepness
        rest: list[Term] = [(base, self._numbers[side])]
        if side == "right":
            rest = [(base * base, self._numbers[side]), (-base, self._head)]
        under = combine([*rest, (-1, self._neighbour(side))])
        slope = steepness * base
        # Where the machine stops, the head's digit is not known and stays in `under`.
        most = 1 + base * (len(self._symbols) - 1) * (side == "right")
        idle: list[Term] = [(-slope * most, self._stops)]
        idle += [(-slope, signal) for signal in self._changes.get("stay", {}).values()]
        away = self._changes["right" if side == "left" else "left"]
        for reading, unit in self._rungs[side].items():
            forced = [
                (steepness * reading if written >= reading else -slope, signal)
                for (written, _), signal in away.items()
            ]
            self._builder.drive(unit, [(slope, under), *forced, *idle], 1 - steepness * reading)
