"""The stack machine: a machine with stacks and counters only, and rules in one normal form.

A cell holds a *reading* (see specs/conditions.py), and under every stack lie endless cells that
read 0. So half a tape is a stack too: one on which 0, the blank, may also be pushed.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from tm2rnn.configuration import Configuration, Contents, TapeContents
from tm2rnn.inputs import Input, StoreKind
from tm2rnn.layout.model import Part
from tm2rnn.ranges import Ranges, contains


@dataclass(frozen=True)
class Register:
    """One stack or counter: the given part of one of the spec's stores."""

    store: str
    kind: StoreKind
    part: Part
    symbols: Sequence[str | None]
    """By reading. The first is a tape's blank, or None."""
    declared: Sequence[str]
    """The store's symbols, in declared order."""

    @property
    def is_counter(self) -> bool:
        return self.kind == "counter"


class Cell(NamedTuple):
    """The cell at some depth of a register, counted from 0; or, at depth 0, a counter's count."""

    register: int
    depth: int = 0


Item: TypeAlias = int | Cell
"""A reading known at compile time, or a copy of what a cell held before the step."""

Condition: TypeAlias = Mapping[Cell, Ranges]


class StackEffect(NamedTuple):
    """Pop, then push. `pushed` lists the new cells from the top down."""

    pops: int = 0
    pushed: tuple[Item, ...] = ()

    def source(self, cell: Cell) -> Item:
        """Where a cell of this stack gets its contents from."""
        if cell.depth < len(self.pushed):
            return self.pushed[cell.depth]
        return Cell(cell.register, cell.depth - len(self.pushed) + self.pops)


class CounterEffect(NamedTuple):
    """c' = max(c - down, 0) + up"""

    down: int = 0
    up: int = 0


Effect: TypeAlias = StackEffect | CounterEffect


@dataclass(frozen=True, slots=True)
class Transition:
    """A condition of None takes whatever the state's other transitions leave."""

    name: str
    state: str
    condition: Condition | None
    target: str
    effects: Mapping[int, Effect]
    """By register. One that is left alone has no entry."""


@dataclass(frozen=True)
class StackMachine:
    name: str
    registers: Sequence[Register]
    states: Sequence[str]
    start: str
    transitions: Sequence[Transition]
    accepting: Sequence[str]
    input: str | None
    output: str | None
    undefined_in: Sequence[str]

    @cached_property
    def leaving(self) -> Mapping[str, Sequence[int]]:
        """Each state's transitions, by index, with the one that has no condition last."""
        indices: dict[str, list[int]] = {state: [] for state in self.states}
        for index, transition in enumerate(self.transitions):
            indices[transition.state].append(index)
        return indices


class StackMachineRun:
    """The meaning of a stack machine. A stack is a list with its top last."""

    def __init__(self, machine: StackMachine, given: Input) -> None:
        self._machine = machine
        self._state = machine.start
        self._stacks: dict[int, list[int]] = {}
        self._counts: dict[int, int] = {}
        for number, register in enumerate(machine.registers):
            held = given if register.store == machine.input else Input()
            if register.is_counter:
                self._counts[number] = held.count
            else:
                before, onwards = held.symbols[: held.head], held.symbols[held.head :]
                symbols = before if register.part == "left" else onwards[::-1]
                self._stacks[number] = [register.symbols.index(symbol) for symbol in symbols]

    def _read(self, item: Item) -> int:
        if isinstance(item, int):
            return item
        if item.register in self._counts:
            return self._counts[item.register]
        stack = self._stacks[item.register]
        return stack[-1 - item.depth] if item.depth < len(stack) else 0

    def _next_transition(self) -> Transition | None:
        for index in self._machine.leaving[self._state]:
            transition = self._machine.transitions[index]
            tests = (transition.condition or {}).items()
            if all(contains(ranges, self._read(cell)) for cell, ranges in tests):
                return transition
        return None

    def step(self) -> None:
        transition = self._next_transition()
        if transition is None:
            return
        pushed = {
            number: [self._read(item) for item in reversed(effect.pushed)]
            for number, effect in transition.effects.items()
            if isinstance(effect, StackEffect)
        }
        for number, effect in transition.effects.items():
            if isinstance(effect, CounterEffect):
                self._counts[number] = max(self._counts[number] - effect.down, 0) + effect.up
            else:
                stack = self._stacks[number]
                stack[max(0, len(stack) - effect.pops) :] = pushed[number]
        self._state = transition.target

    def configuration(self) -> Configuration:
        transition = self._next_transition()
        rule = transition.name if transition else None
        return Configuration(self._state, rule, dict(self._stores()))

    def _stores(self) -> Iterator[tuple[str, Contents]]:
        for number, register in enumerate(self._machine.registers):
            if register.is_counter:
                yield register.store, self._counts[number]
            elif register.part == "value":
                yield register.store, self._symbols(number)
            elif register.part == "left":
                yield register.store, TapeContents(self._symbols(number), self._symbols(number + 1))

    def _symbols(self, number: int) -> tuple[str, ...]:
        stack, symbols = self._stacks[number], self._machine.registers[number].symbols
        lowest = next((at for at, reading in enumerate(stack) if reading), len(stack))
        return tuple(str(symbols[reading]) for reading in reversed(stack[lowest:]))
