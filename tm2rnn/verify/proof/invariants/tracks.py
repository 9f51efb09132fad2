"""Sets of contents of one store, and the numbers that encode them.

A *track* is a counter, a stack, a queue or half of a tape. A *shape* is a set of contents for one
track: an interval of counts, or all the words that begin with some known cells.

Each track's number is a real variable, and so is a queue's *place*, base^-length. Let m and M be
the least and the greatest digit, divided by base - 1. If no cell is known, then

    a stack or half a tape has   0 <= number <= M
    a queue has                  0 <= place <= 1  and  m (1 - place) <= number <= M (1 - place)

and each known cell d in front maps (number, place) to ((d + number) / base, place / base).
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from math import ceil, floor, inf
from typing import Any, NamedTuple, TypeAlias

from tm2rnn.core.affine import Affine
from tm2rnn.core.exact import ONE, ZERO, Rational
from tm2rnn.ir.layout.encodings.base import Part
from tm2rnn.ir.layout.encodings.positional import Positional
from tm2rnn.verify.proof.invariants.inequalities import Bound

# Some shapes could be narrowed for ever.
_MOST_CELLS_NARROWED = 24


class Cells(NamedTuple):
    """The first digits. If `closed`, only emptiness or blanks follow; otherwise anything may."""

    known: tuple[int, ...]
    closed: bool


class Counts(NamedTuple):
    low: int
    high: int | float

    @property
    def closed(self) -> bool:
        return self.low == self.high


Shape: TypeAlias = Cells | Counts
"""A closed shape holds just one count or word."""

Corners: TypeAlias = Sequence[tuple[Bound, ...]]


class Track(ABC):
    """`number` and the other `variables` are coordinates of a region."""

    empty: Shape
    anything: Shape
    narrows_after_step = False
    """Whether its shape after a step is worked out from the bounds on its new number."""

    def __init__(self, index: int, store: str, part: Part = "value") -> None:
        self.index, self.store, self.part = index, store, part
        # Negative coordinates come before the neurons', so a hull prefers them as pivots.
        self.number = -2 * index - 2
        self.variables: tuple[int, ...] = (self.number,)
        self.corners = lru_cache(maxsize=1 << 12)(self._corners)

    @abstractmethod
    def _corners(self, shape: Any) -> Corners:
        """The variables' values at each vertex of the shape, in order of the number."""

    @abstractmethod
    def includes(self, shape: Any, other: Any) -> bool: ...

    @abstractmethod
    def split(self, shape: Any, last: int) -> Sequence[Shape]:
        """Smaller shapes that cover an open one. Counts part after `last`, and cells ignore it."""

    @abstractmethod
    def narrowed(self, shape: Any, low: Bound, high: Bound) -> Shape | None:
        """The shape, given that its number lies within these bounds. None if nothing is left."""

    def inequalities(self, shape: Any) -> list[Affine[int]]:
        """Forms that are at least 0 throughout an open shape."""
        (low,), (high,) = self.corners(shape)
        lower = Affine({self.number: ONE}, -Rational(low))
        return [lower] if high == inf else [lower, Affine({self.number: -ONE}, Rational(high))]


def track_index(variable: int) -> int:
    return (-variable - 1) // 2


class CounterTrack(Track):
    empty, anything = Counts(0, 0), Counts(0, inf)
    narrows_after_step = True

    def _corners(self, shape: Counts) -> Corners:
        return [(shape.low,), (shape.high,)]

    def includes(self, shape: Counts, other: Counts) -> bool:
        return shape.low <= other.low and other.high <= shape.high

    def split(self, shape: Counts, last: int) -> list[Counts]:
        assert shape.low <= last < shape.high
        return [Counts(shape.low, last), Counts(last + 1, shape.high)]

    def narrowed(self, shape: Counts, low: Bound, high: Bound) -> Counts | None:
        least, most = ceil(max(low, 0)), inf if high == inf else floor(high)
        return Counts(least, most) if least <= most else None


class StackTrack(Track):
    empty, anything = Cells((), True), Cells((), False)
    may_end_in_zeros = False
    """Whether two words can have the same number, because one has more 0s at its end."""

    def __init__(self, index: int, store: str, code: Positional, part: Part = "value") -> None:
        super().__init__(index, store, part)
        self.code, self.base = code, code.base
        self.symbols = {digit: symbol for symbol, digit in code.digit_of.items()}
        self._least = Rational(min(self.symbols, default=0), self.base - 1)
        self._most = Rational(max(self.symbols, default=0), self.base - 1)

    def _corners(self, shape: Cells) -> Corners:
        number, place = self._prefix(shape)
        return [(number,)] if shape.closed else [(number,), (number + place * self._most,)]

    def _prefix(self, shape: Cells) -> tuple[Rational, Rational]:
        """The number and the place of the known cells alone."""
        whole = 0
        for digit in shape.known:
            whole = whole * self.base + digit
        place = Rational(1, self.base ** len(shape.known))
        return whole * place, place

    def first(self, shape: Cells, count: int) -> tuple[int, ...]:
        """Up to that many digits, as far as they are known."""
        return shape.known[:count]

    def includes(self, shape: Cells, other: Cells) -> bool:
        if shape.closed:
            return other.closed and self.corners(shape) == self.corners(other)
        return self.first(other, len(shape.known)) == shape.known

    def split(self, shape: Cells, last: int = 0) -> list[Cells]:
        assert not shape.closed
        longer = (Cells((*shape.known, digit), False) for digit in self.symbols)
        return [Cells(shape.known, True), *longer]

    def narrowed(self, shape: Cells, low: Bound, high: Bound) -> Cells | None:
        while not shape.closed and len(shape.known) < _MOST_CELLS_NARROWED:
            if high == self.corners(shape)[0][0] and not self.may_end_in_zeros:
                return Cells(shape.known, True)
            ways = [
                each
                for each in self.split(shape)
                if low <= self.corners(each)[-1][0] and self.corners(each)[0][0] <= high
            ]
            if len(ways) != 1:
                return shape if ways else None
            (shape,) = ways
        return shape


class TapeTrack(StackTrack):
    """Half of a tape. It never ends, because its blank is the digit 0."""

    def first(self, shape: Cells, count: int) -> tuple[int, ...]:
        return (shape.known + (0,) * count if shape.closed else shape.known)[:count]

    def split(self, shape: Cells, last: int = 0) -> list[Cells]:
        return [each for each in super().split(shape) if not each.closed]


class QueueTrack(StackTrack):
    # A push behind unknown cells can still settle the next cell, as when there is one symbol.
    narrows_after_step = True

    def __init__(self, index: int, store: str, code: Positional) -> None:
        super().__init__(index, store, code)
        self.place = self.number + 1
        self.variables = (self.number, self.place)
        # Only the queue that buffers a tape's streamed input has the digit 0.
        self.may_end_in_zeros = 0 in self.symbols

    def _corners(self, shape: Cells) -> Corners:
        number, place = self._prefix(shape)
        endless = [(number + place * each, ZERO) for each in (self._least, self._most)]
        return [(number, place)] if shape.closed else [(number, place), *endless]

    def inequalities(self, shape: Cells) -> list[Affine[int]]:
        (number, place), least, most = self._prefix(shape), self._least, self._most
        return [
            Affine({self.place: ONE}),
            Affine({self.place: -ONE}, place),
            Affine({self.number: ONE, self.place: least}, -number - least * place),
            Affine({self.number: -ONE, self.place: -most}, number + most * place),
        ]
