"""The units of one stack: its value, and a one-hot *window* on its top cells.

With g the sum of the fire signals of the transitions that need a unit, and D_i the digit of cell i:

    value, for each shape of effect   (b^p V - sum(b^(p-i) D_i)) / b^pushes + pushed word - (1 - g)
    cell, from another window cell    that cell + g - 1
    cell, just pushed                 g
    cell, arriving from below         differences of thresholds on what lies under the window

Every unit but the thresholds is at most 1 before clipping, and is 0 whenever its g is.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple, TypeAlias

from tm2rnn.affine import Affine, combine, total
from tm2rnn.exact import Rational, abbreviate
from tm2rnn.layout.model import InputTest
from tm2rnn.lowering.builder import Builder, Draft, Term
from tm2rnn.lowering.stack_machine import Cell, Register, StackEffect
from tm2rnn.names import cite, counted
from tm2rnn.ranges import Range, Ranges, below, complement

Word: TypeAlias = tuple[int, ...]
Effects: TypeAlias = Mapping[StackEffect, Affine[str]]
"""Each effect on a stack, with the signal that a transition having it fires."""


class Code(NamedTuple):
    """How a stack's readings become digits."""

    base: int
    digits: Sequence[int]
    steepness: int
    """Two stacks whose top cells differ are at least 1 / (steepness * base) apart."""


def code_for(register: Register) -> Code:
    """Unused digits leave a gap between one top symbol and the next, for a threshold to sit in.

    A stack has Siegelmann and Sontag's odd digits. On a tape the blank must be 0, so that endless
    blanks add nothing; its digits are consecutive and the gap is left above the last.
    """
    readings = len(register.symbols)
    if register.kind == "stack":
        digits = [0, *range(1, 2 * (readings - 1), 2)]
        return Code(_power_of_two_from(2 * (readings - 1)), digits, 1)
    base = _power_of_two_from(readings + 1)
    return Code(base, range(readings), _power_of_two_from(-(-(base - 1) // (base - readings))))


def _power_of_two_from(least: int) -> int:
    return 1 << (least - 1).bit_length()


class _Shape(NamedTuple):
    """An effect without its constants: the copied cell, or None, for each one pushed."""

    pops: int
    copies: tuple[Cell | None, ...]


class StackUnits:
    def __init__(
        self, builder: Builder, number: int, register: Register, effects: Effects, width: int
    ):
        self._builder = builder
        self._number = number
        self._register = register
        self._width = width
        self._symbols = range(1, len(register.symbols))
        self._label = (
            [register.store, register.part] if register.kind == "tape" else [register.store]
        )
        self.code = code_for(register)

        self._values = self._declare_values(effects)
        self._thresholds = self._declare_thresholds(effects)
        # By depth and symbol: the units whose sum says that the cell holds the symbol.
        self._carriers: dict[tuple[int, int], list[Draft]] = {
            (depth, symbol): [] for depth in range(width) for symbol in self._symbols
        }
        self._moves: list[tuple[Draft, Cell, int, Affine[str]]] = []
        for depth in range(width):
            self._declare_cell(depth, effects)

    def _declare_values(self, effects: Effects) -> dict[_Shape, tuple[Draft, Effects]]:
        by_shape: dict[_Shape, dict[StackEffect, Affine[str]]] = {}
        for effect, signal in effects.items():
            copies = tuple(None if isinstance(item, int) else item for item in effect.pushed)
            by_shape.setdefault(_Shape(effect.pops, copies), {})[effect] = signal
        # Even a machine with no rules needs a unit to hold its input.
        return {
            shape: (self._declare(f"pop{shape.pops}", f"push{len(shape.copies)}"), members)
            for shape, members in (by_shape or {_Shape(0, ()): {}}).items()
        }

    def _declare_thresholds(
        self, effects: Effects
    ) -> dict[int, tuple[Affine[str], dict[Word, Draft]]]:
        """For each number of cells that can arrive at once: its gate, and a threshold a word."""
        signals: dict[int, list[Affine[str]]] = {}
        for effect, signal in effects.items():
            if (arriving := effect.pops - len(effect.pushed)) > 0:
                signals.setdefault(arriving, []).append(signal)
        thresholds = {}
        for arriving in sorted(signals):
            words = self._count_words(arriving)
            self._builder.expect(
                neurons=2 * words,
                weights=2 * words * max(words * self._width // 2, 1),
                because=f"one step takes {counted(arriving, 'symbol')} off {self._register.kind} "
                f"{cite(self._register.store)}, and each of the "
                f"{abbreviate(Rational(words))} words that could follow "
                "needs two neurons that read all the others; use fewer symbols"
                + (", or pop fewer in one step" if arriving > 1 else ""),
            )
            units = {
                word: self._declare("next", *self._spell(word), may_exceed_one=True)
                for word in self._words(arriving)
            }
            thresholds[arriving] = total(signals[arriving]), units
        return thresholds

    def _count_words(self, length: int) -> int:
        if self._register.kind == "tape":
            return int((len(self._symbols) + 1) ** length) - 1
        return sum(len(self._symbols) ** size for size in range(1, length + 1))

    def _words(self, length: int) -> list[Word]:
        """What that many cells can hold, other than nothing, from the least value up."""
        if self._register.kind == "tape":
            return list(product((0, *self._symbols), repeat=length))[1:]
        return sorted(
            (*word, *[0] * (length - size))
            for size in range(1, length + 1)
            for word in product(self._symbols, repeat=size)
        )

    def _declare_cell(self, depth: int, effects: Effects) -> None:
        by_source: dict[int | Cell, list[Affine[str]]] = {}
        for effect, signal in effects.items():
            by_source.setdefault(effect.source(Cell(self._number, depth)), []).append(signal)
        for source, signals in by_source.items():
            if isinstance(source, int):
                if source:
                    unit = self._declare_carrier(depth, source, "pushed")
                    self._builder.drive(unit, [(1, signal) for signal in signals])
            elif source.register != self._number or source.depth < self._width:
                gate = total(signals)
                origin = f"from{source.depth}" if source.register == self._number else "crossed"
                self._moves += [
                    (self._declare_carrier(depth, symbol, origin), source, symbol, gate)
                    for symbol in self._symbols
                ]

    def _declare_carrier(self, depth: int, symbol: int, origin: str) -> Draft:
        unit = self._declare(f"cell{depth}", *self._spell([symbol]), origin)
        self._carriers[depth, symbol].append(unit)
        return unit

    def _declare(self, *words: object, may_exceed_one: bool = False) -> Draft:
        return self._builder.declare(*self._label, *words, may_exceed_one=may_exceed_one)

    def _spell(self, word: Sequence[int]) -> list[str]:
        return [symbol for reading in word if (symbol := self._register.symbols[reading])]

    def take_input(self) -> None:
        """Say which units start from the input. Call this before reading any form."""
        part, seeds = self._register.part, self._builder.seeds
        first_value, _ = next(iter(self._values.values()))
        seeds[first_value.name] = part
        # The deepest cells start as if they had just arrived.
        arriving = max(self._thresholds, default=0)
        shallow = self._width - arriving
        for word, unit in self._thresholds[arriving][1].items() if arriving else ():
            least = int(self._value_of(word) * self.code.base**arriving)
            seeds[unit.name] = (InputTest(part, shallow, arriving, (Range(least, None),)),)
        for depth, symbol in product(range(shallow), self._symbols):
            units = self._carriers[depth, symbol] or [self._declare_carrier(depth, symbol, "input")]
            seeds[units[0].name] = (self.input_test(depth, (Range(symbol, symbol),)),)

    def input_test(self, depth: int, ranges: Ranges) -> InputTest:
        pieces = below(ranges, len(self.code.digits))
        digits = (Range(self.code.digits[each[0]], self.code.digits[each[-1]]) for each in pieces)
        return InputTest(self._register.part, depth, 1, tuple(digits))

    @cached_property
    def value(self) -> Affine[str]:
        return total(unit.form for unit, _ in self._values.values())

    @cached_property
    def window(self) -> Mapping[tuple[int, int], Affine[str]]:
        """By depth and symbol: 1 if the cell holds the symbol, else 0."""
        terms: dict[tuple[int, int], list[Term]] = {
            key: [(1, unit.form) for unit in units] for key, units in self._carriers.items()
        }
        for arriving, (_, units) in self._thresholds.items():
            ladder = [*(unit.form for unit in units.values()), Affine({})]
            for rung, word in enumerate(units):
                for depth, symbol in enumerate(word, start=self._width - arriving):
                    if symbol:
                        terms[depth, symbol] += [(1, ladder[rung]), (-1, ladder[rung + 1])]
        return {key: combine(parts) for key, parts in terms.items()}

    @cached_property
    def digits(self) -> Sequence[Affine[str]]:
        """The digit in each cell of the window."""
        return [
            combine((self.code.digits[each], self.window[depth, each]) for each in self._symbols)
            for depth in range(self._width)
        ]

    def indicator(self, depth: int, ranges: Ranges) -> Affine[str]:
        """1 if the cell's reading is in the ranges, else 0."""
        # The window has no unit for the reading 0, which is what the others leave.
        sign, listed = (-1, complement(ranges)) if ranges[0].low == 0 else (1, ranges)
        symbols = (each for piece in below(listed, self._symbols.stop) for each in piece)
        return combine(((sign, self.window[depth, each]) for each in symbols), int(sign < 0))

    def connect(self, stacks: Mapping[int, "StackUnits"]) -> None:
        """Give every unit its drive."""
        drive, base = self._builder.drive, self.code.base
        for shape, (unit, members) in self._values.items():
            drive(unit, self._value_terms(shape, members, stacks), -1)
        for unit, source, symbol, gate in self._moves:
            drive(unit, [(1, stacks[source.register].window[source.depth, symbol]), (1, gate)], -1)
        for arriving, (gate, units) in self._thresholds.items():
            slope = self.code.steepness * base**arriving
            rest = combine(self._after_pops(self._width, Rational(slope)))
            for word, unit in units.items():
                drive(unit, [(1, rest), (slope, gate)], 1 - slope * (self._value_of(word) + 1))

    def _value_terms(
        self, shape: _Shape, members: Effects, stacks: Mapping[int, "StackUnits"]
    ) -> Iterator[Term]:
        base = self.code.base
        yield from self._after_pops(shape.pops, Rational(1, base ** len(shape.copies)))
        for place, cell in enumerate(shape.copies, start=1):
            if cell is not None:
                yield Rational(1, base**place), stacks[cell.register].digits[cell.depth]
        for effect, signal in members.items():
            constants = [item if isinstance(item, int) else 0 for item in effect.pushed]
            yield self._value_of(constants) + 1, signal

    def _after_pops(self, pops: int, scale: Rational) -> Iterator[Term]:
        """The scale times the value of the stack without its top cells."""
        base = self.code.base
        yield scale * base**pops, self.value
        for depth in range(pops):
            yield -scale * base ** (pops - 1 - depth), self.digits[depth]

    def _value_of(self, word: Sequence[int]) -> Rational:
        value = Rational(0)
        for reading in reversed(word):
            value = (value + self.code.digits[reading]) / self.code.base
        return value
