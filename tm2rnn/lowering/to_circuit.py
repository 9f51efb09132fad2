"""Stack machine to circuit, in real time: one circuit step for each machine step.

Invariant: after t steps, the layout's forms give the machine's configuration after t steps, and
exactly one transition's *fire signal* is 1, that of the transition which applies in it. If none
applies they are all 0, and a step later so is every unit but the counters'.

A transition's signal is the sum of its fire units, one for each of its entries (see control.py):

    fire = AND(a predecessor fires, each test),   where AND(x_1..x_n) = sat(sum(x) - (n - 1))

A state whose guards leave some case out also has a unit that says the machine has just arrived.
That unit less the state's signals is the signal of its `otherwise`, or else of stopping there.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from typing import cast

from tm2rnn.affine import Affine, combine, total
from tm2rnn.circuit.model import Circuit
from tm2rnn.inputs import Input
from tm2rnn.layout.model import Layout, StoreLayout
from tm2rnn.lowering.builder import Builder, Draft
from tm2rnn.lowering.control import guards_cover_everything, plan_entries
from tm2rnn.lowering.counter_units import CounterUnits
from tm2rnn.lowering.stack_machine import Cell, CounterEffect, Effect, StackEffect, StackMachine
from tm2rnn.lowering.stack_units import Effects, StackUnits
from tm2rnn.ranges import Ranges, contains

# A machine ignores its tokens, but a network must have some.
_ALPHABET = ("a",)


def lower_to_circuit(machine: StackMachine) -> Circuit:
    """The circuit starts on the empty input."""
    return _Lowering(machine).circuit().with_input(Input())


class _Lowering:
    def __init__(self, machine: StackMachine) -> None:
        self._machine = machine
        self._builder = Builder(machine.name)
        stacks = sum(not register.is_counter for register in machine.registers)
        self._builder.expect(
            weights=stacks * len(machine.transitions),
            because="every stack, and each half of a tape, has a weight for every rule",
        )
        self._entries = plan_entries(machine, self._builder)
        self._fire_units: dict[int, list[Draft]] = {}
        self._arrivals: dict[str, Draft] = {}
        self._signals: dict[int, Affine[str]] = {}
        self._stops: dict[str, Affine[str]] = {}
        for state in machine.states:
            self._declare_state(state)
        self._registers = self._declare_registers()
        self._start()
        self._connect()

    def _declare_state(self, state: str) -> None:
        machine, otherwise = self._machine, None
        for position, index in enumerate(machine.leaving[state], start=1):
            if machine.transitions[index].condition is None:
                otherwise = index
                continue
            # The first rule to fire has no predecessor, but needs a unit all the same.
            count = max(len(self._entries[index]), state == machine.start)
            units = [self._builder.declare(state, f"rule{position}") for _ in range(count)]
            self._fire_units[index] = units
            self._signals[index] = total(unit.form for unit in units)

        left_over: Affine[str] = Affine({})
        if not guards_cover_everything(machine, state):
            self._arrivals[state] = self._builder.declare(state, "reached")
            guarded = ((-1, self._signals[at]) for at in machine.leaving[state] if at != otherwise)
            left_over = combine([(1, self._arrivals[state].form), *guarded])
        if otherwise is None:
            self._stops[state] = left_over
        else:
            self._signals[otherwise] = left_over

    def _declare_registers(self) -> list[StackUnits | CounterUnits]:
        tested: dict[int, set[Ranges]] = defaultdict(set)
        widths: dict[int, int] = defaultdict(int)
        for entry in chain.from_iterable(self._entries):
            for cell, ranges in entry.tests:
                tested[cell.register].add(ranges)
                widths[cell.register] = max(widths[cell.register], cell.depth + 1)
        # A copied cell is a popped one, so this brings it into the window too.
        for transition in self._machine.transitions:
            for number, effect in transition.effects.items():
                if isinstance(effect, StackEffect):
                    widths[number] = max(widths[number], effect.pops)

        registers: list[StackUnits | CounterUnits] = []
        for number, register in enumerate(self._machine.registers):
            if register.is_counter:
                changes = cast(Mapping[CounterEffect, Affine[str]], self._effects_on(number, None))
                registers.append(CounterUnits(self._builder, register, changes, tested[number]))
            else:
                effects = cast(Effects, self._effects_on(number, StackEffect()))
                registers.append(
                    StackUnits(self._builder, number, register, effects, widths[number])
                )
        return registers

    def _effects_on(self, register: int, idle: Effect | None) -> Mapping[Effect, Affine[str]]:
        signals: dict[Effect, list[Affine[str]]] = defaultdict(list)
        for index, transition in enumerate(self._machine.transitions):
            if (effect := transition.effects.get(register, idle)) is not None:
                signals[effect].append(self._signals[index])
        return {effect: total(each) for effect, each in signals.items()}

    def _start(self) -> None:
        """Set the initial values: the input, and the first rule to fire on it."""
        machine = self._machine
        inputs = {at for at, each in enumerate(machine.registers) if each.store == machine.input}
        for number in sorted(inputs):
            self._registers[number].take_input()
        if machine.start in self._arrivals:
            self._arrivals[machine.start].starts_on = True
        for index in machine.leaving[machine.start]:
            condition = machine.transitions[index].condition
            if condition is None or not all(
                cell.register in inputs or contains(ranges, 0) for cell, ranges in condition.items()
            ):
                continue
            unit = self._fire_units[index][0]
            tests = tuple(
                self._registers[cell.register].input_test(cell.depth, ranges)
                for cell, ranges in condition.items()
                if cell.register in inputs
            )
            if tests:
                self._builder.seeds[unit.name] = tests
            else:
                unit.starts_on = True

    def _connect(self) -> None:
        @cache
        def indicator(cell: Cell, ranges: Ranges) -> Affine[str]:
            return self._registers[cell.register].indicator(cell.depth, ranges)

        drive, signals = self._builder.drive, self._signals
        group_signals: dict[int, Affine[str]] = {}
        for index, units in self._fire_units.items():
            for unit, entry in zip(units, self._entries[index], strict=False):
                # Groups are disjoint, so the first member identifies one.
                for group in entry.predecessors:
                    if group[0] not in group_signals:
                        group_signals[group[0]] = total(signals[at] for at in group)
                forms = [group_signals[group[0]] for group in entry.predecessors]
                forms += [indicator(cell, ranges) for cell, ranges in entry.tests]
                drive(unit, [(1, form) for form in forms], -len(entry.tests))

        entering: dict[str, list[int]] = defaultdict(list)
        for index, transition in enumerate(self._machine.transitions):
            entering[transition.target].append(index)
        for state, unit in self._arrivals.items():
            drive(unit, [(1, signals[index]) for index in entering[state]])

        stacks = {
            at: each for at, each in enumerate(self._registers) if isinstance(each, StackUnits)
        }
        for stack in stacks.values():
            stack.connect(stacks)

    def circuit(self) -> Circuit:
        machine, stores = self._machine, self._stores()
        probes = {"halt": total(self._stops.values())}
        if machine.accepting:
            probes["accept"] = total(
                self._stops.get(each, Affine({})) for each in machine.accepting
            )
        if machine.output is not None:
            numbers = stores[machine.output].numbers
            probes["output"] = numbers["right" if "right" in numbers else "value"]
        layout = Layout(
            stores=list(stores.values()),
            states={state: self._state_indicator(state) for state in machine.states},
            rules={each.name: self._signals[at] for at, each in enumerate(machine.transitions)},
            input_name=machine.input,
            seeds=self._builder.seeds,
            input=Input(),
            undefined_in=machine.undefined_in,
        )
        units = self._builder.units()
        return Circuit(
            machine.name, alphabet=_ALPHABET, units=units, probes=probes, logits={}, layout=layout
        )

    def _state_indicator(self, state: str) -> Affine[str]:
        if state in self._arrivals:
            return self._arrivals[state].form
        return total(self._signals[index] for index in self._machine.leaving[state])

    def _stores(self) -> dict[str, StoreLayout[str]]:
        stores: dict[str, StoreLayout[str]] = {}
        for register, units in zip(self._machine.registers, self._registers, strict=True):
            base, digits = 1, cast(Sequence[int], ())
            if isinstance(units, StackUnits):
                digit_of = dict(zip(register.symbols, units.code.digits, strict=True))
                base, digits = units.code.base, tuple(digit_of[each] for each in register.declared)
            other_half = stores[register.store].numbers if register.store in stores else {}
            numbers = {**other_half, register.part: units.value}
            stores[register.store] = StoreLayout(
                register.store, register.kind, register.declared, digits, base, numbers
            )
        return stores
