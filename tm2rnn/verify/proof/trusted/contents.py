"""What actions do to a place, as forms over the atoms of the configuration before the step."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

from tm2rnn.core.affine import Affine, combine, total, variable
from tm2rnn.core.exact import Rational
from tm2rnn.verify.proof.trusted.regions import (
    LENGTH,
    NOTHING,
    SCALE,
    SOMETHING,
    TAIL,
    Atom,
    Form,
    Place,
    Region,
    Shape,
    Symbol,
    cells_within,
)


class Contents(ABC):
    """Each method may split the region. A counter is a length alone."""

    @abstractmethod
    def cell(self, region: Region, at: int, symbol: str) -> Form:
        """1 if that cell holds the symbol, and else 0."""

    @abstractmethod
    def longer(self, region: Region, at: int) -> Form:
        """1 if the length is over `at`, and else 0."""

    @abstractmethod
    def length(self, region: Region, at: int = 0, stride: int = 1) -> Form:
        """With a stride, it counts only the cells `at`, `at + stride` and so on."""

    @abstractmethod
    def number(self, region: Region, shape: Shape) -> Form:
        """The fraction that the cells' digits spell."""

    @abstractmethod
    def scale(self, region: Region, shape: Shape) -> Form:
        """base^-length, for a stack or a queue."""

    def weighed(self, region: Region, at: int, weights: Mapping[str, int]) -> Form:
        """The weight of the symbol in that cell, or 0 for None."""
        return combine((x, self.cell(region, at, symbol)) for symbol, x in weights.items() if x)

    def has_length(self, region: Region, length: int) -> Form:
        return combine([(1, self.longer(region, length - 1)), (-1, self.longer(region, length))])


@dataclass(frozen=True)
class Anything(Contents):
    place: Place

    def cell(self, region: Region, at: int, symbol: str) -> Form:
        return region.cell(self.place, at, symbol)

    def longer(self, region: Region, at: int) -> Form:
        return region.longer(self.place, at)

    def length(self, region: Region, at: int = 0, stride: int = 1) -> Form:
        return variable(Atom(self.place, LENGTH, at, None, stride))

    def number(self, region: Region, shape: Shape) -> Form:
        digits = [self.weighed(region, at, shape.digits) for at in range(shape.depth)]
        cells = [(Rational(1, shape.base ** (at + 1)), digit) for at, digit in enumerate(digits)]
        tail = variable(Atom(self.place, TAIL))
        return combine([*cells, (Rational(1, shape.base**shape.depth), tail)])

    def scale(self, region: Region, shape: Shape) -> Form:
        return variable(Atom(self.place, SCALE))


@dataclass(frozen=True)
class Known(Contents):
    cells: tuple[Symbol, ...] = ()
    size: int = 0

    def cell(self, region: Region, at: int, symbol: str) -> Form:
        return SOMETHING if self.cells[at : at + 1] == (symbol,) else NOTHING

    def longer(self, region: Region, at: int) -> Form:
        return SOMETHING if self.size > at else NOTHING

    def length(self, region: Region, at: int = 0, stride: int = 1) -> Form:
        return combine([], cells_within(self.size, at, stride))

    def number(self, region: Region, shape: Shape) -> Form:
        width = shape.base.bit_length() - 1
        bits = "".join(f"{shape.digits[x] if x else 0:0{width}b}" for x in self.cells)
        return Affine({}, Rational(int(bits or "0", 2), 2 ** len(bits)))

    def scale(self, region: Region, shape: Shape) -> Form:
        return Affine({}, Rational(1, shape.base**self.size))


@dataclass(frozen=True)
class Popped(Contents):
    """Without its first cell, if it has one. Only a counter loses more than one at once."""

    before: Contents
    amount: int = 1

    def cell(self, region: Region, at: int, symbol: str) -> Form:
        return self.before.cell(region, at + 1, symbol)

    def longer(self, region: Region, at: int) -> Form:
        return self.before.longer(region, at + self.amount) if at >= 0 else SOMETHING

    def length(self, region: Region, at: int = 0, stride: int = 1) -> Form:
        if not region.is_true(self.before.longer(region, self.amount - 1)):
            return NOTHING
        track = (at + self.amount) % stride, stride
        return combine(
            [(1, self.before.length(region, *track))], -cells_within(self.amount, *track)
        )

    def number(self, region: Region, shape: Shape) -> Form:
        top = self.before.weighed(region, 0, shape.digits)
        return combine([(shape.base, self.before.number(region, shape)), (-1, top)])

    def scale(self, region: Region, shape: Shape) -> Form:
        before, was_empty = self.before.scale(region, shape), self.before.has_length(region, 0)
        return combine([(shape.base, before), (1 - shape.base, was_empty)])


@dataclass(frozen=True)
class Appended(Contents):
    """With one more cell at its far end. Only a counter gains more than one at once."""

    before: Contents
    symbol: Symbol = None
    amount: int = 1

    def cell(self, region: Region, at: int, symbol: str) -> Form:
        before = self.before.cell(region, at, symbol)
        is_new = self.before.has_length(region, at) if symbol == self.symbol else NOTHING
        return total([before, is_new])

    def longer(self, region: Region, at: int) -> Form:
        return self.before.longer(region, at - self.amount)

    def length(self, region: Region, at: int = 0, stride: int = 1) -> Form:
        before = self.before.length(region, (at - self.amount) % stride, stride)
        return combine([(1, before)], cells_within(self.amount, at, stride))

    def number(self, region: Region, shape: Shape) -> Form:
        digit = shape.digits[self.symbol] if self.symbol else 0
        return combine([(1, self.before.number(region, shape)), (digit, self.scale(region, shape))])

    def scale(self, region: Region, shape: Shape) -> Form:
        return combine([(Rational(1, shape.base), self.before.scale(region, shape))])


@dataclass(frozen=True)
class Pushed(Contents):
    """With the first cell of `source` put in front. A blank on an empty tape adds no length."""

    before: Contents
    source: Contents
    symbols: tuple[str, ...]

    def cell(self, region: Region, at: int, symbol: str) -> Form:
        return (
            self.before.cell(region, at - 1, symbol) if at else self.source.cell(region, 0, symbol)
        )

    def longer(self, region: Region, at: int) -> Form:
        if at:
            return self.before.longer(region, at - 1)
        is_filled = self.source.weighed(region, 0, dict.fromkeys(self.symbols, 1))
        if is_filled == SOMETHING or region.is_true(self.before.longer(region, 0)):
            return SOMETHING
        return is_filled

    def length(self, region: Region, at: int = 0, stride: int = 1) -> Form:
        before = self.before.length(region, (at - 1) % stride, stride)
        return before if at else total([before, self.longer(region, 0)])

    def number(self, region: Region, shape: Shape) -> Form:
        parts = self.before.number(region, shape), self.source.weighed(region, 0, shape.digits)
        return combine((Rational(1, shape.base), each) for each in parts)

    def scale(self, region: Region, shape: Shape) -> Form:
        return combine([(Rational(1, shape.base), self.before.scale(region, shape))])


@dataclass(frozen=True)
class Trimmed(Contents):
    """A streamed input as the right half of a tape. `end` counts up to its last symbol."""

    appended: Contents
    end: Contents

    def cell(self, region: Region, at: int, symbol: str) -> Form:
        return self.appended.cell(region, at, symbol)

    def longer(self, region: Region, at: int) -> Form:
        return self.end.longer(region, at)

    def length(self, region: Region, at: int = 0, stride: int = 1) -> Form:
        return self.end.length(region, at, stride)

    def number(self, region: Region, shape: Shape) -> Form:
        return self.appended.number(region, shape)

    def scale(self, region: Region, shape: Shape) -> Form:
        return self.end.scale(region, shape)
