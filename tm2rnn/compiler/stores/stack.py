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
from typing import NamedTuple, TypeAlias, cast

from tm2rnn.compiler.builder import Builder, Term, UnitDraft
from tm2rnn.compiler.stores.base import RegisterUnits, Usage, came_from
from tm2rnn.compiler.stores.window import Window
from tm2rnn.core.affine import Affine, combine, total
from tm2rnn.core.exact import Rational
from tm2rnn.ir.layout.encodings.base import Part
from tm2rnn.ir.stack_machine.model import Cell, Register, StackEffect

Effects: TypeAlias = Mapping[StackEffect, Affine[str]]
"""Each effect on a stack, with the signal that a transition having it fires."""


class _Shape(NamedTuple):
    """An effect without its constants: the copied cell, or None, for each one pushed."""

    pops: int
    copies: tuple[Cell | None, ...]


class StackUnits(Window):
    idle_effect = StackEffect()

    def __init__(self, builder: Builder, number: int, register: Register, usage: Usage) -> None:
        super().__init__(builder, number, register, usage)
        effects: Effects = usage.effects
        self._values = self._declare_values(effects)
        gates: dict[int, list[Affine[str]]] = {}
        for effect, signal in effects.items():
            if (arriving := effect.pops - len(effect.pushed)) > 0:
                gates.setdefault(arriving, []).append(signal)
        self._refills = [(self._declare_ladder(each), total(gates[each])) for each in sorted(gates)]
        self._moves: list[tuple[UnitDraft, Cell, int, Affine[str]]] = []
        for depth in range(usage.width):
            self._declare_cell(depth, effects)

    def _declare_values(self, effects: Effects) -> dict[_Shape, tuple[UnitDraft, Effects]]:
        by_shape: dict[_Shape, dict[StackEffect, Affine[str]]] = {}
        for effect, signal in effects.items():
            copies = tuple(None if isinstance(item, int) else item for item in effect.pushed)
            by_shape.setdefault(_Shape(effect.pops, copies), {})[effect] = signal
        # Even a machine with no rules needs a unit to hold its input.
        return {
            shape: (self._declare_number(shape.pops, len(shape.copies)), members)
            for shape, members in (by_shape or {_Shape(0, ()): {}}).items()
        }

    def _declare_cell(self, depth: int, effects: Effects) -> None:
        by_source: dict[int | Cell, list[Affine[str]]] = {}
        for effect, signal in effects.items():
            by_source.setdefault(effect.source(Cell(self._number, depth)), []).append(signal)
        for source, signals in by_source.items():
            if isinstance(source, int):
                if source:
                    unit = self._declare_carrier(depth, source, "pushed", "it has just been pushed")
                    self._builder.drive(unit, [(1, signal) for signal in signals])
            elif source.register != self._number or source.depth < self._width:
                gate = total(signals)
                origin = came_from(source, self._number)
                self._moves += [
                    (self._declare_carrier(depth, symbol, *origin), source, symbol, gate)
                    for symbol in self._symbols
                ]

    def take_input(self) -> None:
        first_value, _ = next(iter(self._values.values()))
        self._builder.seeds[first_value.name] = self._register.part
        self._seed_window()

    @cached_property
    def numbers(self) -> Mapping[Part, Affine[str]]:
        return {self._register.part: total(unit.form for unit, _ in self._values.values())}

    def connect(self, registers: Sequence[RegisterUnits]) -> None:
        # Cells are copied only within a stack, or between the halves of a tape.
        stacks = cast(Sequence[Window], registers)
        drive = self._builder.drive
        for shape, (unit, members) in self._values.items():
            drive(unit, self._value_terms(shape, members, stacks), -1)
        for unit, source, symbol, gate in self._moves:
            drive(unit, [(1, stacks[source.register].window[source.depth, symbol]), (1, gate)], -1)
        for ladder, gate in self._refills:
            self._connect_ladder(ladder, gate, combine(self._after_pops(self._width, Rational(1))))

    def _value_terms(
        self, shape: _Shape, members: Effects, stacks: Sequence[Window]
    ) -> Iterator[Term]:
        base = self.code.base
        yield from self._after_pops(shape.pops, Rational(1, base ** len(shape.copies)))
        for place, cell in enumerate(shape.copies, start=1):
            if cell is not None:
                yield Rational(1, base**place), stacks[cell.register].digits[cell.depth]
        for effect, signal in members.items():
            constants = [item if isinstance(item, int) else 0 for item in effect.pushed]
            yield self._value_of(constants) + 1, signal
