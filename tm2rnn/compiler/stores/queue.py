"""The units of one queue. It is a stack, front first, that also knows where its back is.

Beside the value V it holds the *extent* T = 1 - b^-length, so a word x joins the back as
value(x) (1 - T). For an effect that pops p cells and appends x, with [l] for "the length is l":

    S  = b^p (1 - T) - sum over l < p of (b^(p-l) - 1) [l]          the back's place after the pops
    V' = V without its p front cells + value(x) S - (1 - g)
    T' = 1 - S + extent(x) S - (1 - g)

[l] is read off the window. So is any cell of the new window that was inside the old one, even if
the queue was too short to have it and it comes from x. The others arrive by thresholds on V'.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

from tm2rnn.compiler.builder import Builder, Term, UnitDraft
from tm2rnn.compiler.stores.base import RegisterUnits, Usage, came_from
from tm2rnn.compiler.stores.window import Window
from tm2rnn.core.affine import Affine, combine, total
from tm2rnn.core.exact import Rational
from tm2rnn.core.ranges import Range, Ranges, contains
from tm2rnn.ir.layout.encodings.base import Part
from tm2rnn.ir.stack_machine.model import Cell, QueueEffect, Register

Effects: TypeAlias = Mapping[QueueEffect, Affine[str]]


class QueueUnits(Window):
    idle_effect = QueueEffect()

    def __init__(self, builder: Builder, number: int, register: Register, usage: Usage) -> None:
        super().__init__(builder, number, register, usage)
        effects: Effects = usage.effects
        self._effects = effects or {QueueEffect(): Affine({})}
        self._numbers: dict[Part, list[UnitDraft]] = {
            part: [
                self._declare_number(effect.pops, len(effect.pushed), part)
                for effect in self._effects
            ]
            for part in ("value", "extent")
        }
        self._popping = {
            effect: self._declare_ladder(effect.pops) for effect in effects if effect.pops
        }
        gates: dict[tuple[int, Cell], list[Affine[str]]] = {}
        for effect, signal in effects.items():
            for depth in range(usage.width - effect.pops):
                gates.setdefault((depth, effect.source(Cell(number, depth))), []).append(signal)
        self._moves = [
            (
                self._declare_carrier(depth, symbol, *came_from(source, number)),
                source,
                symbol,
                total(each),
            )
            for (depth, source), each in gates.items()
            for symbol in self._symbols
        ]

    def take_input(self) -> None:
        for part, units in self._numbers.items():
            self._builder.seeds[units[0].name] = part
        self._seed_window()

    @cached_property
    def numbers(self) -> Mapping[Part, Affine[str]]:
        return {part: total(unit.form for unit in units) for part, units in self._numbers.items()}

    def indicator(self, cell: Cell, ranges: Ranges) -> Affine[str]:
        # A queue that is too short reads 0 in the window, which `short` then puts right.
        in_window = contains(ranges, 0)
        corrections = (
            (contains(ranges, reading) - in_window, self._has_length(length))
            for length, reading in enumerate(cell.short)
        )
        return combine([(1, super().indicator(cell, ranges)), *corrections])

    def _has_length(self, length: int) -> Affine[str]:
        def is_filled(depth: int) -> Affine[str]:
            return total(self.window[depth, symbol] for symbol in self._symbols)

        if not length:
            return combine([(-1, is_filled(0))], 1)
        return combine([(1, is_filled(length - 1)), (-1, is_filled(length))])

    def _holds(self, cell: Cell, symbol: int) -> Affine[str]:
        return self.indicator(cell, (Range(symbol, symbol),))

    def connect(self, registers: Sequence[RegisterUnits]) -> None:
        drive = self._builder.drive
        for unit, source, symbol, gate in self._moves:
            drive(unit, [(1, self._holds(source, symbol)), (1, gate)], -1)
        for (effect, gate), value, extent in zip(
            self._effects.items(), self._numbers["value"], self._numbers["extent"], strict=True
        ):
            place = self._place_after(effect.pops)
            popped = self._after_pops(effect.pops, Rational(1))
            new_value = combine([*popped, *self._appended(effect, place, self._value_of)])
            drive(value, [(1, new_value), (1, gate)], -1)
            drive(extent, [(-1, place), *self._appended(effect, place, self._extent_of), (1, gate)])
            if effect.pops:
                self._connect_ladder(self._popping[effect], gate, self._rest(effect, new_value))

    def _place_after(self, pops: int) -> Affine[str]:
        base = self.code.base
        too_short = ((1 - base ** (pops - each), self._has_length(each)) for each in range(pops))
        return combine([(-(base**pops), self.numbers["extent"]), *too_short], base**pops)

    def _appended(
        self, effect: QueueEffect, place: Affine[str], spell: Callable[[Sequence[int]], Rational]
    ) -> list[Term]:
        """On a short queue the pops may take some of the word too."""
        whole = spell(effect.pushed)
        lost = (
            (spell(effect.left_of_word(length)) - whole, self._has_length(length))
            for length in range(effect.pops)
        )
        return [(whole, place), *lost]

    def _extent_of(self, word: Sequence[int]) -> Rational:
        return 1 - Rational(1, self.code.base ** len(word))

    def _rest(self, effect: QueueEffect, new_value: Affine[str]) -> Affine[str]:
        """The new value, without the cells that the window already knows."""
        base, known = self.code.base, self._width - effect.pops
        cells = (effect.source(Cell(self._number, depth)) for depth in range(known))
        digits = (
            (-self.code.digits[symbol] * base ** (known - 1 - depth), self._holds(cell, symbol))
            for depth, cell in enumerate(cells)
            for symbol in self._symbols
        )
        return combine([(base**known, new_value), *digits])
