"""What a stack and a queue share: a number, and a one-hot *window* on its first cells.

A cell of the window is held by *carriers*, one unit for each symbol and each way of getting there.
Cells that arrive from below are differences of the rungs of a *ladder*: thresholds, one for each
word that they could spell, on what lies under the window.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple, TypeAlias

from tm2rnn.compiler.builder import Builder, Term, UnitDraft
from tm2rnn.compiler.stores.base import RegisterUnits, Usage, after_step
from tm2rnn.compiler.stores.codes import stack_code
from tm2rnn.core.affine import Affine, combine
from tm2rnn.core.exact import Rational, abbreviate
from tm2rnn.core.names import cite, counted
from tm2rnn.core.ranges import Range, Ranges, below, complement
from tm2rnn.ir.certificate import Fact, Phase, Stored
from tm2rnn.ir.layout.encodings.base import Encoding, InputTest
from tm2rnn.ir.stack_machine.model import Cell, Register

Readings: TypeAlias = tuple[int, ...]


class Ladder(NamedTuple):
    arriving: int
    rungs: Mapping[Readings, UnitDraft]


class Window(RegisterUnits):
    _code_for = staticmethod(stack_code)

    def __init__(self, builder: Builder, number: int, register: Register, usage: Usage) -> None:
        super().__init__(builder, number, register, usage)
        self._width = usage.width
        self.depth = usage.width + max((effect.pops for effect in usage.effects), default=0)
        self._symbols = range(1, len(register.symbols))
        self.code = self._code_for(len(register.symbols))
        self._ladders: list[Ladder] = []
        # By depth and symbol: the units whose sum says that the cell holds the symbol.
        self._carriers: dict[tuple[int, int], list[UnitDraft]] = {
            (depth, symbol): [] for depth in range(usage.width) for symbol in self._symbols
        }

    @property
    def encoding(self) -> Encoding:
        return self.code.encoding_of(self._register)

    def _declare_ladder(self, arriving: int) -> Ladder:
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
        when = f"the last step brought {counted(arriving, 'cell')} into view"
        units = {
            word: self._declare("next", *self._spell(word), may_exceed_one=True, when=when)
            for word in self._words(arriving)
        }
        self._ladders.append(Ladder(arriving, units))
        return self._ladders[-1]

    @property
    def least_weights(self) -> int:
        """Both neurons of each rung read both neurons of every rung."""
        return sum((2 * len(ladder.rungs)) ** 2 for ladder in self._ladders)

    def _count_words(self, length: int) -> int:
        return sum(len(self._symbols) ** size for size in range(1, length + 1))

    def _words(self, length: int) -> list[Readings]:
        """Every non-empty word that so many cells can hold, in increasing order of value."""
        return sorted(
            (*word, *[0] * (length - size))
            for size in range(1, length + 1)
            for word in product(self._symbols, repeat=size)
        )

    def _declare_carrier(self, depth: int, symbol: int, origin: str, when: str = "") -> UnitDraft:
        unit = self._declare(f"cell{depth}", *self._spell([symbol]), origin, when=when)
        self._carriers[depth, symbol].append(unit)
        return unit

    def _declare_number(self, pops: int, pushes: int, *name: str) -> UnitDraft:
        return self._declare(*name, f"pop{pops}", f"push{pushes}", when=after_step(pops, pushes))

    def _declare(self, *words: object, may_exceed_one: bool = False, when: str = "") -> UnitDraft:
        label = self._register.label
        return self._builder.declare(*label, *words, may_exceed_one=may_exceed_one, when=when)

    def _spell(self, word: Sequence[int]) -> list[str]:
        return [symbol for reading in word if (symbol := self._register.symbols[reading])]

    def _seed_window(self) -> None:
        seeds = self._builder.seeds
        # The deepest cells start as if they had just arrived.
        arriving, rungs = max(self._ladders, key=lambda each: each.arriving, default=Ladder(0, {}))
        for word, unit in rungs.items():
            seeds[unit.name] = self._ends_at_least(word)
        for depth, symbol in product(range(self._width - arriving), self._symbols):
            units = self._carriers[depth, symbol] or [self._declare_carrier(depth, symbol, "input")]
            seeds[units[0].name] = self._cell_test(depth, symbol)

    def _cell_test(self, depth: int, symbol: int) -> tuple[InputTest]:
        return (self.input_test(depth, (Range(symbol, symbol),)),)

    def _ends_at_least(self, word: Readings) -> tuple[InputTest]:
        """The test that the window's last cells spell this word, or a greater one."""
        least = Range(int(self._value_of(word) * self.code.base ** len(word)), None)
        return (InputTest(self._register.part, self._width - len(word), len(word), (least,)),)

    def facts(self, phases: frozenset[Phase]) -> Iterator[Fact]:
        for part, form in self.numbers.items():
            yield Fact(form, self._stored(part), phases)
        for (depth, symbol), form in self.window.items():
            yield Fact(form, self._stored(self._cell_test(depth, symbol)), phases)

    def notes(self) -> Mapping[str, Stored | str]:
        rungs = (rung for ladder in self._ladders for rung in ladder.rungs.items())
        tests = {unit.name: self._ends_at_least(word) for word, unit in rungs}
        for (depth, symbol), units in self._carriers.items():
            tests |= {unit.name: self._cell_test(depth, symbol) for unit in units}
        return {name: self._stored(test) for name, test in tests.items()}

    def input_test(self, depth: int, ranges: Ranges) -> InputTest:
        pieces = below(ranges, len(self.code.digits))
        digits = (Range(self.code.digits[each[0]], self.code.digits[each[-1]]) for each in pieces)
        return InputTest(self._register.part, depth, 1, tuple(digits))

    @cached_property
    def window(self) -> Mapping[tuple[int, int], Affine[str]]:
        """By depth and symbol: 1 if the cell holds the symbol, else 0."""
        terms: dict[tuple[int, int], list[Term]] = {
            key: [(1, unit.form) for unit in units] for key, units in self._carriers.items()
        }
        for arriving, units in self._ladders:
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

    def indicator(self, cell: Cell, ranges: Ranges) -> Affine[str]:
        # The window has no unit for the reading 0, which is what the others leave.
        sign, listed = (-1, complement(ranges)) if ranges[0].low == 0 else (1, ranges)
        symbols = (each for piece in below(listed, self._symbols.stop) for each in piece)
        return combine(((sign, self.window[cell.depth, each]) for each in symbols), int(sign < 0))

    def _connect_ladder(self, ladder: Ladder, gate: Affine[str], rest: Affine[str]) -> None:
        """`rest` is the value of the cells that arrive, and of all under them."""
        slope = self.code.steepness * self.code.base**ladder.arriving
        for word, unit in ladder.rungs.items():
            offset = 1 - slope * (self._value_of(word) + 1)
            self._builder.drive(unit, [(slope, rest), (slope, gate)], offset)

    def _after_pops(self, pops: int, scale: Rational) -> Iterator[Term]:
        """The scale times the value of the stack without its top cells."""
        base = self.code.base
        yield scale * base**pops, self.numbers[self._register.part]
        for depth in range(pops):
            yield -scale * base ** (pops - 1 - depth), self.digits[depth]

    def _value_of(self, word: Sequence[int]) -> Rational:
        value = Rational(0)
        for reading in reversed(word):
            value = (value + self.code.digits[reading]) / self.code.base
        return value
