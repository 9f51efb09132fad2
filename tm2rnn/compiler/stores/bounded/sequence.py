"""The units of a bounded stack or queue.

The *window* holds the first cells one-hot. It has every cell that a rule tests, pops or pushes, so
the planes below it are only ever shifted, and need not know what was pushed.

A queue appends at its end instead, which the plane `end` marks with a single 1. To append a symbol,
that plane is added to each plane in which the symbol's digit has a 1. A streamed input is appended
in the same way, whatever kind of store takes it.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import ClassVar, TypeAlias, cast

from tm2rnn.compiler.builder import Builder
from tm2rnn.compiler.stores.base import Usage, came_from
from tm2rnn.compiler.stores.bounded.base import BoundedUnits
from tm2rnn.compiler.stores.bounded.bit_plane import BitMove, BitPlane
from tm2rnn.compiler.stores.bounded.length import Length, LengthMove
from tm2rnn.compiler.stores.bounded.slots import (
    ONE_FORM,
    Form,
    Slot,
    all_of,
    gates_by_move,
    negation,
    shift_name,
)
from tm2rnn.core.affine import combine, total
from tm2rnn.core.ranges import Range, Ranges, below, contains
from tm2rnn.ir.certificate import APPENDED
from tm2rnn.ir.layout.encodings.base import Part, Track
from tm2rnn.ir.stack_machine.model import Cell, Item, QueueEffect, Register, StackEffect

SequenceEffect: TypeAlias = StackEffect | QueueEffect


class BoundedStackUnits(BoundedUnits):
    idle_effect: ClassVar[SequenceEffect] = StackEffect()

    def __init__(self, builder: Builder, number: int, register: Register, usage: Usage) -> None:
        super().__init__(builder, number, register, usage)
        self._effects: Mapping[SequenceEffect, Form] = usage.effects
        self._appends = {x: gate for x, gate in usage.effects.items() if isinstance(x, QueueEffect)}
        self._readings = range(1, len(register.symbols))
        # A tape's blank has the digit 0. Other stores tell an empty cell by their length.
        self._least_reading = int(not register.kind.has_head)
        planes = (len(register.symbols) - 1 - self._least_reading).bit_length()

        growth = max((len(each.pushed) for each in self._effects), default=0)
        reach = max((_reach(each) for each in self._effects), default=0)
        window = max(usage.width, growth + bool(self._appends), 1)
        # A robust store has no slack, and a queue marks the cell after its last.
        is_marked = self._bounds.robust and isinstance(self.idle_effect, QueueEffect)
        self.shape = self._choose_shape(window, growth + is_marked, reach, planes)
        builder.expect(neurons=window * len(self._readings))
        self._window = [self._one_hot(depth) for depth in range(window)]
        self._declare_lengths(range(window, window + max(reach, 1)))
        self._declare_planes(planes, reach)
        for depth in range(window):
            self._declare_cell(depth)

    def _one_hot(self, depth: int) -> dict[int, Slot]:
        def slot(reading: int) -> Slot:
            seed = (self.input_test(depth, (Range(reading, reading),)),)
            return self._slots.new(f"cell{depth}", self._register.symbols[reading], seed=seed)

        return {reading: slot(reading) for reading in self._readings}

    def _declare_lengths(self, tested: Sequence[int]) -> None:
        self._length = self._appended = Length(
            self._slots, self._register.part, "filled", self.shape, tested, self._has_symbol
        )
        moves = [(LengthMove(self._length, *_counts(x)), gate) for x, gate in self._effects.items()]
        self._length.declare(gates_by_move(moves), self._limit)

    def _declare_planes(self, count: int, reach: int) -> None:
        new_plane, part = partial(BitPlane, self._slots), self._register.part
        self._planes = [
            new_plane(part, bit, self.shape, reach, partial(self._window_bit, bit))
            for bit in range(count)
        ]
        if self._appends:
            # Only a queue goes on appending once its input has loaded.
            part = part if isinstance(self.idle_effect, QueueEffect) else APPENDED
            ends = self._declare_ends(part)
            self._end = new_plane(part, "end", self.shape, reach, lambda cell: ends[cell].form)
            self._end.declare(
                gates_by_move(
                    (BitMove(shift_name(_shift(effect)), ((self._end, _shift(effect)),)), gate)
                    for effect, gate in self._appends.items()
                )
            )
        for bit, plane in enumerate(self._planes):
            plane.declare(
                gates_by_move((self._bit_move(bit, x), gate) for x, gate in self._effects.items())
            )

    def _bit_move(self, bit: int, effect: SequenceEffect) -> BitMove:
        plane = self._planes[bit]
        if isinstance(effect, StackEffect):
            return BitMove(shift_name(_shift(effect)), ((plane, _shift(effect)),))
        ones = [at for at, reading in enumerate(effect.pushed) if self._has_bit(reading, bit)]
        name = shift_name(effect.pops) + "_append" * bool(ones)
        return BitMove(name, ((plane, effect.pops), *((self._end, effect.pops - x) for x in ones)))

    def _declare_ends(self, part: Part) -> dict[int, Slot]:
        """The plane `end` within the window. Cell 0 is left out, as no move reads it."""
        ends = {}
        for cell in range(1, self.shape.window):
            seed = Track(part, "end", cell)
            ends[cell] = self._slots.new("end", f"cell{cell}", seed=seed)
            moves = ((_lengths_before(x, cell), gate) for x, gate in self._appends.items())
            for lengths, gate in gates_by_move(moves).items():
                if lengths:
                    name = f"from{lengths[-1]}"
                    self._slots.add_move(
                        ends[cell], name, gate, partial(self._has_length_among, lengths)
                    )
        return ends

    def _declare_cell(self, depth: int) -> None:
        here = Cell(self._number, depth)
        sources = [(effect.source(here), gate) for effect, gate in self._effects.items()]
        for reading, slot in self._window[depth].items():
            moves = ((move, gate) for x, gate in sources for move in _ways_to_read(x, reading))
            for move, gate in gates_by_move(moves).items():
                add = partial(self._slots.add_move, slot, gate=gate)
                if isinstance(move, Cell):
                    name, when = came_from(move, self._number)
                    add(name, value=partial(self._holds, move, reading), when=when)
                elif move:
                    value = partial(self._has_length_among, move)
                    add("appended", value=value, when="it has just been appended")
                else:
                    add("pushed", value=lambda: ONE_FORM, when="it has just been pushed")

    def _holds(self, cell: Cell, reading: int) -> Form:
        """1 if the cell has this reading, and otherwise 0 or less."""
        # Cells are copied only within a store, or between the halves of a tape.
        owner = cast(BoundedStackUnits, self._registers[cell.register])
        if cell.depth < owner.shape.window:
            return owner._window[cell.depth][reading].form
        bits = (
            plane.bit(cell.depth) if self._has_bit(reading, at) else negation(plane.bit(cell.depth))
            for at, plane in enumerate(self._planes)
        )
        is_zero = reading == self._least_reading
        return all_of([*bits, *([self._length.filled(cell.depth)] if is_zero else [])])

    def _has_length_among(self, lengths: tuple[int, ...]) -> Form:
        return total(map(self._appended.is_exactly, lengths))

    def _has_bit(self, reading: int, bit: int) -> bool:
        return bool(reading - self._least_reading >> bit & 1)

    def _has_symbol(self, depth: int) -> Form:
        return total(slot.form for slot in self._window[depth].values())

    def _window_bit(self, bit: int, depth: int) -> Form:
        cell = self._window[depth]
        return total(cell[reading].form for reading in cell if self._has_bit(reading, bit))

    def indicator(self, cell: Cell, ranges: Ranges) -> Form:
        has_zero, window = contains(ranges, 0), self._window[cell.depth]
        inside = {each for piece in below(ranges, len(window) + 1) for each in piece}
        terms = [((each in inside) - has_zero, slot.form) for each, slot in window.items()]
        # A queue that is too short reads 0 in the window, which `short` then puts right.
        terms += [
            (contains(ranges, reading) - has_zero, self._appended.is_exactly(length))
            for length, reading in enumerate(cell.short)
        ]
        return combine(terms, int(has_zero))

    def _number_for(self, track: Track) -> Form:
        is_flag = track.first < self.shape.window
        if isinstance(track.plane, int):
            plane = self._planes[track.plane]
            return plane.bit(track.first) if is_flag else plane.number(track.first)
        return self._length.filled(track.first) if is_flag else self._length.count(track.first)


class BoundedQueueUnits(BoundedStackUnits):
    idle_effect = QueueEffect()


def _ways_to_read(source: Item, reading: int) -> Iterator[Cell | tuple[int, ...]]:
    """The cell that it may be copied from, the lengths at which it is appended, or () if pushed."""
    if isinstance(source, int):
        yield from [()] * (source == reading)
        return
    yield Cell(source.register, source.depth)
    if lengths := tuple(at for at, each in enumerate(source.short) if each == reading):
        yield lengths


def _counts(effect: SequenceEffect) -> tuple[int, int]:
    return effect.pops, len(effect.pushed)


def _shift(effect: SequenceEffect) -> int:
    return effect.pops - len(effect.pushed)


def _reach(effect: SequenceEffect) -> int:
    """How far below the window the effect takes a cell from."""
    return effect.pops if isinstance(effect, QueueEffect) else max(_shift(effect), 0)


def _lengths_before(effect: QueueEffect, after: int) -> tuple[int, ...]:
    return tuple(
        length
        for length in range(after + effect.pops + 1)
        if max(length - effect.pops, 0) + len(effect.left_of_word(length)) == after
    )
