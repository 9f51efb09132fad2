"""The length of a bounded store, or a counter's count: the plane that is 1 in each cell in use.

Below the window, the cells are dealt to m tracks, each of which counts its cells in use. Let C(x)
be the count for the cells x, x + m, x + 2m, and so on. If the window has w cells, then

    C(x) = filled(x) + C(x + m)             for x < w
    C(x) = relu(C(x - m) - 1)               for x >= w + m

A move drops `pops` cells and adds `pushes`, so cell x then takes the place of x - pushes + pops.
A cell in row r of its track is *unfilled* if the count is at most r, which is sat(r + 1 - C). That
threshold's two neurons are no larger than r + 1, so a test for a small count stays small.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from tm2rnn.compiler.stores.base import after_step
from tm2rnn.compiler.stores.bounded.slots import (
    ONE_FORM,
    ZERO_FORM,
    Form,
    Slot,
    Slots,
    UnitKind,
    shift_name,
)
from tm2rnn.core.affine import combine, total
from tm2rnn.ir.certificate import ALWAYS, OVERFLOWED, Fact, Phase, Stored
from tm2rnn.ir.layout.encodings.base import Part, Track
from tm2rnn.ir.layout.encodings.tracked import Shape


class LengthMove(NamedTuple):
    source: "Length"
    pops: int
    pushes: int

    @property
    def shift(self) -> int:
        return self.pops - self.pushes


class Length:
    """A move may push past the window only if it is a counter's, whose cells are all alike."""

    def __init__(
        self,
        slots: Slots,
        half: Part,
        label: str,
        shape: Shape,
        tested: Collection[int],
        in_window: Callable[[int], Form],
    ) -> None:
        """`tested` are the cells below the window that `filled` will be asked about."""
        self._slots, self.half, self._in_window = slots, half, in_window
        self._window, self._count, self._rows = shape.window, shape.filled_tracks, shape.filled_rows
        self._end = self._window + self._count * self._rows

        new = partial(slots.new, label)
        self._tracks = [
            new(f"track{x}", seed=Track(half, "filled", x, self._count, self._rows))
            for x in range(self._window, self._window + self._count)
        ]
        self._unfilled = {
            cell: new(f"under{cell + 1}", seed=Track(half, "unfilled", cell), is_exact=False)
            for cell in sorted(tested)
            if self._window <= cell < self._end and self._rows > 1
        }
        # `unfilled` is 0 in a layer that is all 0, so `filled` needs to know that it is not.
        self._started = slots.new("started", seed=(), is_exact=False) if self._unfilled else None
        self._excess = new("excess")
        self._limit = self.growth = 0

    def declare(self, gates: Mapping[LengthMove, Form], limit: int) -> None:
        self._limit = limit
        if self._started:
            self._slots.add_move(self._started, "flag", total(gates.values()), lambda: ONE_FORM)
        for move, gate in gates.items():
            for at, slot in enumerate(self._tracks):
                self._declare_track(slot, move, gate, self._window + at)
            for cell, slot in self._unfilled.items():
                self._declare_unfilled(slot, move, gate, cell)
            growth = max(-move.shift, move.pushes - limit)
            self.growth = max(self.growth, growth)
            if growth > 0 and limit >= self._window and self._rows > 1:
                self._declare_excess(move, gate)

    def filled(self, cell: int) -> Form:
        if cell < self._window:
            return self._in_window(cell)
        if cell >= self._end:
            return ZERO_FORM
        if self._rows == 1:
            return self.count(cell)
        assert self._started
        return combine([(1, self._started.form), (-1, self._unfilled[cell].form)])

    def is_exactly(self, length: int) -> Form:
        reaches = self.filled(length - 1) if length else ONE_FORM
        return combine([(1, reaches), (-1, self.filled(length))])

    def count(self, cell: int) -> Form:
        """C(cell), for a cell in the window or at the start of a track."""
        flags = range(cell, self._window, self._count)
        track = self._tracks[cell + len(flags) * self._count - self._window]
        return total([*map(self.filled, flags), track.form])

    @property
    def excess(self) -> Form:
        """At least 1 if the length has just passed the limit, and otherwise 0."""
        is_flag = self._limit < self._window or self._rows == 1
        return self.filled(self._limit) if is_flag else self._excess.form

    def facts(self, store: str, phases: frozenset[Phase]) -> Iterator[Fact]:
        """For the slots that are not exact."""
        for cell in self._unfilled:
            yield Fact(self.filled(cell), Stored(store, Track(self.half, "filled", cell)), phases)
        for slot in filter(None, [self._started, *self._unfilled.values()]):
            yield Fact(slot.form, 1, loose=ALWAYS, most=1)
        if self._excess.units:
            past = Track(self.half, "filled", self._limit, self._count, self.growth)
            yield Fact(self.excess, Stored(store, past), phases, OVERFLOWED, 2 * self.growth)

    def notes(self, store: str) -> dict[str, Stored | str]:
        notes: dict[str, Stored | str] = {
            unit.name: Stored(store, Track(self.half, "unfilled", cell))
            for cell, slot in self._unfilled.items()
            for unit in slot.units
        }
        for unit in self._started.units if self._started else ():
            notes[unit.name] = "It is 1 while the store's units that test its length are valid."
        return notes

    def _origin(self, move: LengthMove, cell: int) -> tuple[int, int, int]:
        """A track's next count is `pushed + relu(C(source) - skipped)`. This gives those three."""
        pushed = max(-((cell - move.pushes) // self._count), 0)
        source = cell + pushed * self._count + move.shift
        skipped = max((source - self._window) // self._count, 0)
        return pushed, source - skipped * self._count, min(skipped, self._rows)

    def _shifted(self, move: LengthMove, source: int, sign: int, constant: int) -> Form:
        return combine([(sign, move.source.count(source))], constant)

    def _adder(self, slot: Slot, move: LengthMove, gate: Form) -> Callable[..., None]:
        when = after_step(move.pops, move.pushes)
        return partial(self._slots.add_move, slot, shift_name(move.shift), gate, when=when)

    def _declare_track(self, slot: Slot, move: LengthMove, gate: Form, cell: int) -> None:
        add = self._adder(slot, move, gate)
        pushed, source, skipped = self._origin(move, cell)
        if self._rows == 1:
            if pushed or not skipped:
                add(lambda: ONE_FORM if pushed else move.source.filled(source))
            return
        if pushed and skipped:
            add(partial(combine, (), pushed), "number", pushed)
        if skipped < self._rows:
            value = partial(self._shifted, move, source, 1, -skipped or pushed)
            add(value, "number", self._rows)

    def _declare_unfilled(self, slot: Slot, move: LengthMove, gate: Form, cell: int) -> None:
        row, track = divmod(cell - self._window, self._count)
        pushed, source, skipped = self._origin(move, self._window + track)
        if pushed <= row:
            top = min(row - pushed + skipped, self._rows) + 1
            value = partial(self._shifted, move, source, -1, top)
            kind: UnitKind = "threshold" if top > 1 else "flag"
            self._adder(slot, move, gate)(value, kind, top)

    def _declare_excess(self, move: LengthMove, gate: Form) -> None:
        row, track = divmod(self._limit - self._window, self._count)
        pushed, source, skipped = self._origin(move, self._window + track)
        add = self._adder(self._excess, move, gate)
        if pushed > row:
            add(partial(combine, (), pushed - row), "number", pushed - row)
        if (room := max(row - pushed, 0) + skipped) < self._rows:
            add(partial(self._shifted, move, source, 1, -room), "number", self._rows)
