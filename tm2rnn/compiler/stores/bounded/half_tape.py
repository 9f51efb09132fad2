"""The units of half a bounded tape.

It is a stack whose length runs to the last cell that is not blank. So a pushed blank adds to the
length only if something lies beyond it, and the window needs flags that say which cells are in use.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeAlias, cast

from tm2rnn.compiler.stores.bounded.length import Length, LengthMove
from tm2rnn.compiler.stores.bounded.sequence import BoundedStackUnits, SequenceEffect
from tm2rnn.compiler.stores.bounded.slots import (
    ONE_FORM,
    Form,
    all_of,
    gates_by_move,
    negation,
)
from tm2rnn.core.affine import total
from tm2rnn.ir.certificate import APPENDED
from tm2rnn.ir.layout.encodings.base import Track
from tm2rnn.ir.stack_machine.model import Cell, Item, StackEffect

_Reason: TypeAlias = tuple[tuple[Length, int] | Cell, ...]
"""Cells of a length, or copied cells. The last is in use, and the earlier ones are not."""


class BoundedHalfTapeUnits(BoundedStackUnits):
    def _declare_lengths(self, tested: Sequence[int]) -> None:
        part, depths = self._register.part, range(self.shape.window)
        flags = [
            self._slots.new("filled", f"cell{x}", seed=Track(part, "filled", x)) for x in depths
        ]
        self._length = self._appended = Length(
            self._slots, part, "filled", self.shape, tested, lambda cell: flags[cell].form
        )
        if self._appends:
            self._declare_appended()
        moves = [(self._length_move(effect), gate) for effect, gate in self._effects.items()]
        self._length.declare(gates_by_move(moves), self._limit)
        for depth, slot in enumerate(flags):
            reasons = gates_by_move(
                (reason, gate)
                for effect, gate in self._effects.items()
                for reason in self._reasons_to_fill(effect, depth)
            )
            for reason, gate in reasons.items():
                self._slots.add_move(slot, "set", gate, partial(self._first_that_holds, reason))

    def _declare_appended(self) -> None:
        """The length of a streamed input so far, blanks included."""
        flags = [
            self._slots.new("appended", f"cell{x}", seed=Track(APPENDED, "filled", x))
            for x in range(self.shape.window)
        ]
        self._appended = length = Length(
            self._slots, APPENDED, "appended", self.shape, (), lambda x: flags[x].form
        )
        gate = total(self._appends.values())
        length.declare({LengthMove(length, 0, 1): gate}, self._limit)
        for depth, slot in enumerate(flags):
            value = partial(length.filled, depth - 1) if depth else lambda: ONE_FORM
            self._slots.add_move(slot, "push1", gate, value)

    def _length_move(self, effect: SequenceEffect) -> LengthMove:
        if isinstance(effect, StackEffect):
            return LengthMove(self._length, effect.pops, len(effect.pushed))
        is_blank = not any(effect.pushed)
        return LengthMove(self._length, 0, 0) if is_blank else LengthMove(self._appended, 0, 1)

    def _reasons_to_fill(self, effect: SequenceEffect, depth: int) -> Iterator[_Reason]:
        """Disjoint cases in which the cell, or a deeper one, is not blank after the effect."""
        source, pops, pushes = self._length_move(effect)
        deeper: Sequence[Item] = effect.pushed[depth:pushes]
        if any(item for item in deeper if isinstance(item, int)):
            yield ()
            return
        candidates = [(source, max(depth - pushes, 0) + pops)]
        copies = [item for item in deeper if isinstance(item, Cell)]
        for count in range(len(copies) + 1):
            yield (*candidates, *copies[:count])

    def _first_that_holds(self, reason: _Reason) -> Form:
        def holds(candidate: tuple[Length, int] | Cell) -> Form:
            if isinstance(candidate, Cell):
                owner = cast(BoundedStackUnits, self._registers[candidate.register])
                return owner._has_symbol(candidate.depth)
            return candidate[0].filled(candidate[1])

        flags = list(map(holds, reason))
        return all_of([*map(negation, flags[:-1]), *flags[-1:]])
