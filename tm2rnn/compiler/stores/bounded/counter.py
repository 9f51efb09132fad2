"""The units of a bounded counter, which is a length and nothing else."""

from tm2rnn.compiler.builder import Builder
from tm2rnn.compiler.stores.base import Usage
from tm2rnn.compiler.stores.bounded.base import BoundedUnits
from tm2rnn.compiler.stores.bounded.length import Length, LengthMove
from tm2rnn.compiler.stores.bounded.slots import ZERO_FORM, Form
from tm2rnn.core.affine import combine
from tm2rnn.core.ranges import Ranges, boundaries
from tm2rnn.ir.layout.encodings.base import Track
from tm2rnn.ir.stack_machine.model import Cell, CounterEffect, Register


class BoundedCounterUnits(BoundedUnits):
    idle_effect = CounterEffect()

    def __init__(self, builder: Builder, number: int, register: Register, usage: Usage) -> None:
        super().__init__(builder, number, register, usage)
        growth = max((effect.up for effect in usage.effects), default=0)
        self.shape = self._choose_shape(0, growth, 0, planes=0)
        tested = {bound - 1 for ranges in usage.tested for bound, _ in boundaries(ranges)}
        self._length = self._appended = length = Length(
            self._slots, register.part, "filled", self.shape, tested, lambda _: ZERO_FORM
        )
        gates = {LengthMove(length, *effect): signal for effect, signal in usage.effects.items()}
        length.declare(gates, self._limit)

    def indicator(self, cell: Cell, ranges: Ranges) -> Form:
        steps = ((sign, self._length.filled(bound - 1)) for bound, sign in boundaries(ranges))
        return combine(steps, int(ranges[0].low == 0))

    def _number_for(self, track: Track) -> Form:
        return self._length.count(track.first)
