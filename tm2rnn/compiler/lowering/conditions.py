"""A transition's condition, in the terms of a certificate."""

from collections.abc import Callable, Iterator
from itertools import product

from tm2rnn.core.ranges import Range, Ranges, contains, intersect
from tm2rnn.ir.certificate import Holds, Phase, State, Tests
from tm2rnn.ir.layout.encodings.base import InputTest
from tm2rnn.ir.stack_machine.model import OPENING, TOKEN, Cell, Condition, StackMachine

_EMPTY, _FILLED = (Range(0, 0),), (Range(1, None),)


def state_of(machine: StackMachine, name: str) -> State:
    return Phase.OPEN if name == OPENING else machine.phases.get(name, name)


def holds(
    machine: StackMachine,
    state: str,
    condition: Condition,
    test: Callable[[int, int, Ranges], InputTest],
) -> tuple[Holds, ...]:
    """Disjoint cases that make up the condition. `test` takes a register, a depth and readings."""

    def ways(cell: Cell, ranges: Ranges) -> Iterator[Tests]:
        def at(depth: int, readings: Ranges) -> Tests:
            return ((machine.registers[cell.register].store, test(cell.register, depth, readings)),)

        yield at(cell.depth, intersect(ranges, _FILLED) if cell.short else ranges)
        for length, reading in enumerate(cell.short):
            if contains(ranges, reading):
                yield at(length, _EMPTY) + (at(length - 1, _FILLED) if length else ())

    tokens = frozenset(machine.tokens_in(condition[TOKEN])) if TOKEN in condition else None
    cells = (ways(cell, ranges) for cell, ranges in condition.items() if cell != TOKEN)
    return tuple(Holds(state_of(machine, state), tokens, sum(x, ())) for x in product(*cells))
