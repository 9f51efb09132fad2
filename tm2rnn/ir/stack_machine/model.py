"""The stack machine: stacks, queues and counters only, and rules in one normal form.

A cell holds a *reading* (see specs/conditions.py), and under every stack lie endless cells that
read 0. So half a tape is a stack too: one on which 0, the blank, may also be pushed.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from tm2rnn.core.exact import Rational
from tm2rnn.core.inputs import Input
from tm2rnn.core.ranges import Ranges, below, contains
from tm2rnn.core.stores import StoreKind
from tm2rnn.ir.certificate import Phase
from tm2rnn.ir.layout.encodings.base import Part


@dataclass(frozen=True)
class Register:
    """One stack, queue or counter: the given part of one of the spec's stores."""

    store: str
    kind: StoreKind
    part: Part
    symbols: Sequence[str | None]
    """By reading. The first is a tape's blank, or None."""
    declared: Sequence[str]
    """The store's symbols, in declared order."""

    @property
    def is_counter(self) -> bool:
        return not self.kind.has_symbols

    @property
    def label(self) -> tuple[str, ...]:
        """The store's name, and for a tape which half this is."""
        return (self.store, self.part) if self.kind.has_head else (self.store,)


class Cell(NamedTuple):
    """The cell at some depth of a register, counted from 0; or, at depth 0, a counter's count."""

    register: int
    depth: int = 0
    short: tuple[int, ...] = ()
    """For a queue too short to have the cell: what is read in its place, by length; or else 0.

    A guard that is pulled back through a push needs this: the pushed symbol may land in the cell.
    """

    def in_place_of(self, length: int) -> int:
        return self.short[length] if self.short else 0


TOKEN = Cell(-1)
"""In a condition, the token being read."""

OPENING = ""
"""The state from which a realtime machine reads `$`. No spec can have a state of this name."""

Item: TypeAlias = int | Cell
"""A reading known at compile time, or a copy of what a cell held before the step."""

Condition: TypeAlias = Mapping[Cell, Ranges]


def holds_when_empty(condition: Condition) -> bool:
    return all(contains(ranges, cell.in_place_of(0)) for cell, ranges in condition.items())


class StackEffect(NamedTuple):
    """Pop, then push. `pushed` lists the new cells from the top down."""

    pops: int = 0
    pushed: tuple[Item, ...] = ()

    def then(self, other: StackEffect) -> StackEffect:
        """`other`'s copies must already refer to cells as they were before this effect."""
        pops = self.pops + max(other.pops - len(self.pushed), 0)
        return StackEffect(pops, (*other.pushed, *self.pushed[other.pops :]))

    def source(self, cell: Cell) -> Item:
        """Where a cell of this stack gets its contents from."""
        if cell.depth < len(self.pushed):
            return self.pushed[cell.depth]
        return Cell(cell.register, cell.depth - len(self.pushed) + self.pops)


class CounterEffect(NamedTuple):
    """c' = max(c - down, 0) + up"""

    down: int = 0
    up: int = 0

    def then(self, other: CounterEffect) -> CounterEffect:
        left = self.up - other.down
        return CounterEffect(self.down + max(-left, 0), max(left, 0) + other.up)


class QueueEffect(NamedTuple):
    """Append `pushed`, and pop. At most `within_reach` of the new cells are there to be popped."""

    pops: int = 0
    pushed: tuple[int, ...] = ()
    within_reach: int = 0

    def then(self, other: QueueEffect) -> QueueEffect:
        pops = self.pops + other.pops
        bounds = [self.within_reach + other.pops, len(self.pushed) + other.within_reach]
        reach = min(bounds) if other.pops else self.within_reach
        return QueueEffect(pops, self.pushed + other.pushed, reach)

    def left_of_word(self, length: int) -> tuple[int, ...]:
        """What remains of the pushed cells, on a queue that had this length."""
        return self.pushed[min(max(self.pops - length, 0), self.within_reach) :]

    def source(self, cell: Cell) -> Cell:
        def reading(length: int) -> int:
            kept, word = max(length - self.pops, 0), self.left_of_word(length)
            is_there = cell.depth < kept + len(word)
            return word[cell.depth - kept] if is_there else cell.in_place_of(kept + len(word))

        short = tuple(map(reading, range(cell.depth + self.pops + 1)))
        return Cell(cell.register, cell.depth + self.pops, short if any(short) else ())


Effect: TypeAlias = StackEffect | QueueEffect | CounterEffect


@dataclass(frozen=True, slots=True)
class Transition:
    """A condition of None means `otherwise`: it fires if no other transition of its state does."""

    name: str
    state: str
    condition: Condition | None
    target: str
    effects: Mapping[int, Effect]
    """By register. One that is left alone has no entry."""


class Case(NamedTuple):
    """A piece of an `accept`, `predict` or `emit` clause. The cases of one kind are disjoint."""

    state: str
    condition: Condition
    weights: Sequence[Rational]
    """For a prediction: the weight of each token, and then that of the end."""
    output: str | None = None


@dataclass(frozen=True)
class StackMachine:
    name: str
    registers: Sequence[Register]
    states: Sequence[str]
    start: str
    transitions: Sequence[Transition]
    # For a machine that runs until it stops:
    accepting: Sequence[str] = ()
    input: str | None = None
    output: str | None = None
    undefined_in: Sequence[str] = ()
    preloaded: Mapping[str, Input] = field(default_factory=dict)
    """What other tapes start with. Unlike the input, it is fixed when the machine is lowered."""
    phases: Mapping[str, Phase] = field(default_factory=dict)
    """The states that were added to load a streamed input, each with its phase."""
    # For a realtime one, in which every transition reads a token:
    alphabet: Sequence[str] = ()
    accept: Sequence[Case] | None = None
    predict: Sequence[Case] | None = None
    epsilon: Rational | None = None
    """The weight that a prediction gives to each token that it leaves out."""
    emit: Sequence[Case] = ()
    outputs: Sequence[str] = ()
    never_overdraws: bool = False
    """A promise that no run subtracts more from a counter than it holds."""

    def tokens_in(self, ranges: Ranges) -> tuple[str, ...]:
        """The tokens that a condition on TOKEN allows."""
        pieces = below(ranges, len(self.alphabet))
        return tuple(self.alphabet[token] for piece in pieces for token in piece)

    @cached_property
    def leaving(self) -> Mapping[str, Sequence[int]]:
        """Each state's transitions, by index, with the one that has no condition last."""
        indices: dict[str, list[int]] = {state: [] for state in self.states}
        for index, transition in enumerate(self.transitions):
            indices[transition.state].append(index)
        return indices

    @cached_property
    def entering(self) -> Mapping[str, Sequence[int]]:
        """The transitions into each state, by index."""
        indices: dict[str, list[int]] = {state: [] for state in self.states}
        for index, transition in enumerate(self.transitions):
            indices[transition.target].append(index)
        return indices
