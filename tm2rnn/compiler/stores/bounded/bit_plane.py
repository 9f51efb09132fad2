"""One bit of every cell below a store's window, as binary numbers in m tracks of q bits.

Let T(x) be the number that the cells x, x + m, x + 2m, ... spell, from the highest bit down. If the
window has w cells, the tracks are T(w) to T(w + m - 1). A push or a pop only rotates them, except
for those that wrap round:

    T(x) = 2^(q-1) bit(x) + T(x + m) / 2        for x < w
    T(x) = 2 T(x - m) - 2^q bit(x - m)          for x >= w + m

So the cells that a pop can bring into the window need flags of their own. A threshold on a track
gives such a flag, but as the difference of two large neurons, which would round once multiplied by
2^q. Thresholds therefore read further ahead, and their results are copied before they are used.

With q = precision - 2, the positive terms of any sum add up to at most 2^precision, as do the
negative ones. All terms are whole numbers, so no sum rounds, in whatever order it is taken.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from tm2rnn.compiler.stores.bounded.slots import ZERO_FORM, Form, Slot, Slots, after_shift
from tm2rnn.core.affine import combine, total
from tm2rnn.core.exact import Rational
from tm2rnn.ir.layout.encodings.base import Part, Plane, Track
from tm2rnn.ir.layout.encodings.tracked import Shape


class BitMove(NamedTuple):
    """Cell x becomes the sum over `sources` of that plane's cell x + shift. At most one is 1."""

    name: str
    sources: tuple[tuple["BitPlane", int], ...]


InWindow: TypeAlias = Callable[[int], Form]


class BitPlane:
    def __init__(
        self, slots: Slots, half: Part, plane: Plane, shape: Shape, reach: int, in_window: InWindow
    ) -> None:
        """`reach` is the most by which a move shortens the store."""
        self._slots, self._in_window = slots, in_window
        self._window, self._count, self._rows = shape.window, shape.bit_tracks, shape.bit_rows
        label = f"bit{plane}" if isinstance(plane, int) else plane
        cells = range(self._window, self._window + self._count)
        self._tracks = [
            slots.new(label, f"track{x}", seed=Track(half, plane, x, self._count, self._rows))
            for x in cells
        ]
        self._flags: Sequence[Slot] = self._tracks
        if self._rows > 1:
            ahead = cells[: 2 * reach]
            self._flags = [slots.new(label, f"cell{x}", seed=Track(half, plane, x)) for x in ahead]

    def declare(self, gates: Mapping[BitMove, Form]) -> None:
        for move, gate in gates.items():
            add = partial(
                self._slots.add_move,
                name=move.name,
                gate=gate,
                when=after_shift(move.sources[0][1]),
            )
            deepest = max(shift for _, shift in move.sources)
            for at, slot in enumerate(self._flags):
                cell = self._window + at
                if self._rows == 1 or at + deepest < len(self._flags):
                    add(slot, value=partial(self._next_bit, move, cell))
                else:
                    value = partial(self._next_top_bit, move, cell)
                    add(slot, value=value, kind="threshold", most=2**self._rows)
            for at, slot in enumerate(self._tracks if self._rows > 1 else ()):
                value = partial(self._next_number, move, self._window + at)
                add(slot, value=value, kind="number", most=2**self._rows)

    def bit(self, cell: int) -> Form:
        if cell < self._window:
            return self._in_window(cell)
        is_held = self._rows > 1 or cell < self._window + self._count
        return self._flags[cell - self._window].form if is_held else ZERO_FORM

    def number(self, cell: int) -> Form:
        """T(cell), for a cell that is at most m from those at which the tracks begin."""
        top = 2 ** (self._rows - 1)
        if cell < self._window:
            return combine([(top, self.bit(cell)), (_HALF, self.number(cell + self._count))])
        if (earlier := cell - self._count) >= self._window:
            return combine([(2, self.number(earlier)), (-2 * top, self.bit(earlier))])
        return self._tracks[cell - self._window].form

    @staticmethod
    def _next_bit(move: BitMove, cell: int) -> Form:
        return total(plane.bit(cell + shift) for plane, shift in move.sources)

    @staticmethod
    def _next_number(move: BitMove, cell: int) -> Form:
        return total(plane.number(cell + shift) for plane, shift in move.sources)

    def _next_top_bit(self, move: BitMove, cell: int) -> Form:
        return combine([(1, self._next_number(move, cell))], 1 - 2 ** (self._rows - 1))


_HALF = Rational(1, 2)
