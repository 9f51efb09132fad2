"""The units that every machine's circuit has: fire units, and those of its stacks and counters.

A transition's *signal* is 1 while it fires. It is the sum of its fire units, one for each of its
entries (see control.py):

    fire = AND(a predecessor fires, each test, the token)
    AND(x_1, ..., x_n) = sat(sum(x) - (n - 1))

One step later, the stacks and counters hold the result of its effects.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from typing import cast

from tm2rnn.affine import Affine, total
from tm2rnn.layout.model import StoreLayout
from tm2rnn.lowering.builder import Builder, Draft
from tm2rnn.lowering.control import plan_entries
from tm2rnn.lowering.counter_units import CounterUnits
from tm2rnn.lowering.queue_units import QueueUnits
from tm2rnn.lowering.stack_machine import (
    TOKEN,
    Cell,
    CounterEffect,
    Effect,
    QueueEffect,
    StackEffect,
    StackMachine,
    Transition,
)
from tm2rnn.lowering.stack_units import Effects, StackUnits
from tm2rnn.lowering.window import Window
from tm2rnn.ranges import Ranges, below


class Layer:
    """Use in order: give every transition a signal, `declare_registers`, then `connect`.

    `observed` are further transitions to detect, which have no effect and no successors. They are
    numbered after the machine's own.
    """

    def __init__(self, machine: StackMachine, observed: Sequence[Transition] = ()) -> None:
        self._machine = machine
        self._choices = [*machine.transitions, *observed]
        self.builder = Builder(machine.name)
        stacks = sum(not register.is_counter for register in machine.registers)
        self.builder.expect(
            weights=stacks * len(machine.transitions),
            because="every stack, and each half of a tape, has a weight for every rule",
        )
        self._entries = plan_entries(machine, self._choices, self.builder)
        self.fire_units: dict[int, list[Draft]] = {}
        self.signals: dict[int, Affine[str]] = {}
        self.registers: list[StackUnits | QueueUnits | CounterUnits] = []

    def declare_fire_units(self, index: int, *name: object, at_least: int = 0) -> None:
        count = max(len(self._entries[index]), at_least)
        self.fire_units[index] = [self.builder.declare(*name) for _ in range(count)]
        self.signals[index] = total(unit.form for unit in self.fire_units[index])

    def entering(self) -> Mapping[str, Sequence[Affine[str]]]:
        """For each state, the signals of the transitions into it."""
        signals: dict[str, list[Affine[str]]] = {state: [] for state in self._machine.states}
        for index, transition in enumerate(self._machine.transitions):
            signals[transition.target].append(self.signals[index])
        return signals

    def declare_registers(self) -> None:
        tested: dict[int, set[Ranges]] = defaultdict(set)
        widths: dict[int, int] = defaultdict(int)
        for entry in chain.from_iterable(self._entries):
            for cell, ranges in entry.tests:
                tested[cell.register].add(ranges)
                widths[cell.register] = max(widths[cell.register], cell.depth + 1)
        # A copied cell is a popped one, so this brings it into the window too.
        for transition in self._machine.transitions:
            for number, effect in transition.effects.items():
                if isinstance(effect, StackEffect | QueueEffect):
                    widths[number] = max(widths[number], effect.pops)

        for number, register in enumerate(self._machine.registers):
            if register.is_counter:
                changes = cast(Mapping[CounterEffect, Affine[str]], self._effects_on(number, None))
                self.registers.append(CounterUnits(self.builder, register, changes, tested[number]))
            elif register.kind == "queue":
                moves = cast(
                    Mapping[QueueEffect, Affine[str]], self._effects_on(number, QueueEffect())
                )
                self.registers.append(
                    QueueUnits(self.builder, number, register, moves, widths[number])
                )
            else:
                effects = cast(Effects, self._effects_on(number, StackEffect()))
                self.registers.append(
                    StackUnits(self.builder, number, register, effects, widths[number])
                )

    def _effects_on(self, register: int, idle: Effect | None) -> Mapping[Effect, Affine[str]]:
        signals: dict[Effect, list[Affine[str]]] = defaultdict(list)
        for index, transition in enumerate(self._machine.transitions):
            if (effect := transition.effects.get(register, idle)) is not None:
                signals[effect].append(self.signals[index])
        return {effect: total(each) for effect, each in signals.items()}

    def connect(self) -> None:
        @cache
        def indicator(cell: Cell, ranges: Ranges) -> Affine[str]:
            return self.registers[cell.register].indicator(cell, ranges)

        alphabet = self._machine.alphabet
        group_signals: dict[int, Affine[str]] = {}
        for index, units in self.fire_units.items():
            read = below((self._choices[index].condition or {}).get(TOKEN, ()), len(alphabet))
            for unit, entry in zip(units, self._entries[index], strict=False):
                # Groups are disjoint, so the first member identifies one.
                for group in entry.predecessors:
                    if group[0] not in group_signals:
                        group_signals[group[0]] = total(self.signals[at] for at in group)
                forms = [group_signals[group[0]] for group in entry.predecessors]
                forms += [indicator(cell, ranges) for cell, ranges in entry.tests]
                unit.tokens = [alphabet[token] for token in chain.from_iterable(read)]
                self.builder.drive(
                    unit, [(1, form) for form in forms], -len(entry.tests) - bool(read)
                )

        stacks = {
            at: each for at, each in enumerate(self.registers) if isinstance(each, StackUnits)
        }
        for stack in stacks.values():
            stack.connect(stacks)
        for queue in self.registers:
            if isinstance(queue, QueueUnits):
                queue.connect()

    def stores(self) -> dict[str, StoreLayout[str]]:
        stores: dict[str, StoreLayout[str]] = {}
        for register, units in zip(self._machine.registers, self.registers, strict=True):
            base, digits = 1, cast(Sequence[int], ())
            if isinstance(units, Window):
                digit_of = dict(zip(register.symbols, units.code.digits, strict=True))
                base, digits = units.code.base, tuple(digit_of[each] for each in register.declared)
            other_half = stores[register.store].numbers if register.store in stores else {}
            numbers = {**other_half, **units.numbers}
            stores[register.store] = StoreLayout(
                register.store, register.kind, register.declared, digits, base, numbers
            )
        return stores
