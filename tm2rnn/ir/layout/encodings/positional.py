"""A sequence of symbols as the digits of one fraction in [0, 1):

    number = sum(digit_i / base^i), for i = 1, 2, ... from the top down

The base is a power of two. The digit 0 stands for a tape's blank, or for the nothing under a stack,
so every sequence has finitely many digits. There is no bound on their number.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from tm2rnn.core.affine import Key
from tm2rnn.core.configuration import Contents, TapeContents
from tm2rnn.core.exact import Rational, abbreviate, binary_places, pack, unpack
from tm2rnn.core.inputs import Input, Word
from tm2rnn.core.names import spell
from tm2rnn.core.ranges import contains
from tm2rnn.core.stores import StoreKind
from tm2rnn.ir.layout.encodings.base import Encoding, InputTest, Invalid, Part, Seed, describe_cell

_SYMBOLS_IN_A_LEGEND = 3


@dataclass(frozen=True)
class Positional(Encoding):
    """What the encodings of stacks, queues and tapes share."""

    digit_of: Mapping[str, int]
    """In the symbols' declared order."""
    base: int

    @property
    def digit_bits(self) -> int:
        return self.base.bit_length() - 1

    @cached_property
    def symbol_of(self) -> Mapping[int, str]:
        return {digit: symbol for symbol, digit in self.digit_of.items()}

    def seed_values(self, seeds: Mapping[Key, Seed], given: Input) -> dict[Key, Rational]:
        digits = self._digits(self._holding(given))

        def passes(test: InputTest) -> bool:
            cells = pack(digits[test.part][test.skip : test.skip + test.width], self.digit_bits)
            return contains(test.ranges, int(cells * self.base**test.width))

        def value(seed: Seed) -> Rational:
            if isinstance(seed, str):
                return pack(digits[seed], self.digit_bits)
            assert isinstance(seed, tuple)
            return Rational(int(all(map(passes, seed))))

        return {key: value(seed) for key, seed in seeds.items()}

    def _holding(self, given: Input) -> Contents:
        return given.symbols

    def _digits(self, contents: Contents) -> dict[Part, list[int]]:
        return {"value": self._spell(cast(Word, contents))}

    def _spell(self, symbols: Sequence[str]) -> list[int]:
        return list(map(self.digit_of.__getitem__, symbols))

    def _read(self, part: Part, number: Rational) -> Word | Invalid:
        if not 0 <= number < 1 or binary_places(number) is None:
            side = "" if part == "value" else f" on the {part}"
            return Invalid(f"the number {abbreviate(number)}{side}, which spells no symbols", part)
        digits = unpack(number, self.digit_bits)
        try:
            return tuple(map(self.symbol_of.__getitem__, digits))
        except KeyError as error:
            depth = digits.index(error.args[0])
            cell = f"the digit {digits[depth]} {describe_cell(part, depth)}"
            return Invalid(f"{cell}, which is no symbol ({self._legend()})", part, depth)

    def _legend(self) -> str:
        shown = list(self.digit_of.items())[:_SYMBOLS_IN_A_LEGEND]
        more = ", …" if len(self.digit_of) > len(shown) else ""
        return ", ".join(f"{spell(symbol)} is {digit}" for symbol, digit in shown) + more


class PositionalStack(Positional):
    parts = ("value",)

    def decode(self, numbers: Mapping[Part, Rational]) -> Contents | Invalid:
        return self._read("value", numbers["value"])


class PositionalQueue(Positional):
    """The value lists the cells from the front. The extent, 1 - base^-length, locates the back."""

    parts = ("extent", "value")

    def decode(self, numbers: Mapping[Part, Rational]) -> Contents | Invalid:
        cells, extent = self._read("value", numbers["value"]), numbers["extent"]
        if isinstance(cells, Invalid) or 1 - extent == Rational(1, self.base ** len(cells)):
            return cells
        return Invalid(f"the extent {abbreviate(extent)}, which is not that of its length")

    def _digits(self, contents: Contents) -> dict[Part, list[int]]:
        cells = cast(Word, contents)
        return {"extent": [self.base - 1] * len(cells), "value": self._spell(cells)}


class PositionalTape(Positional):
    """Two stacks that meet at the head. The cell under the head is the top of the right one."""

    parts = ("left", "right")

    @property
    def blank(self) -> str:
        return self.symbol_of[0]

    def decode(self, numbers: Mapping[Part, Rational]) -> Contents | Invalid:
        left, right = self._read("left", numbers["left"]), self._read("right", numbers["right"])
        if isinstance(left, Invalid):
            return left
        return right if isinstance(right, Invalid) else TapeContents(left, right)

    def _holding(self, given: Input) -> Contents:
        return TapeContents(given.symbols[: given.head][::-1], given.symbols[given.head :])

    def _digits(self, contents: Contents) -> dict[Part, list[int]]:
        left, right = cast(TapeContents, contents)
        return {"left": self._spell(left), "right": self._spell(right)}


POSITIONAL: Mapping[StoreKind, type[Positional]] = {
    StoreKind.STACK: PositionalStack,
    StoreKind.QUEUE: PositionalQueue,
    StoreKind.TAPE: PositionalTape,
}
