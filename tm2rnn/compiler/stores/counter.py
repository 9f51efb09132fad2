"""The units of one counter: its count, and an indicator for each bound that a guard needs.

An effect is c' = max(c - d, 0) + u. Summing over the effects, each times its fire signal, let
change = sum(u - d), and Y = sum(u) over those with d > 0. Then

    c'         = relu(c + change - Y) + relu(Y)
    [c' >= j]  = sat(c + change - (j - 1) + sum(d) over those with u >= j)
"""

from collections.abc import Iterator, Mapping, Sequence

from tm2rnn.compiler.builder import Builder, Term
from tm2rnn.compiler.stores.base import RegisterUnits, Usage
from tm2rnn.core.affine import Affine, combine, total
from tm2rnn.core.ranges import Range, Ranges, boundaries
from tm2rnn.ir.certificate import Fact, Phase
from tm2rnn.ir.layout.encodings.base import InputTest, Part
from tm2rnn.ir.layout.encodings.unary import Unary
from tm2rnn.ir.stack_machine.model import Cell, CounterEffect, Register


class CounterUnits(RegisterUnits):
    encoding = Unary()

    def __init__(self, builder: Builder, number: int, register: Register, usage: Usage) -> None:
        super().__init__(builder, number, register, usage)
        effects: Mapping[CounterEffect, Affine[str]] = usage.effects
        self._count = builder.declare(register.store, "count", is_count=True)
        self.value = self._count.form
        change = combine((up - down, signal) for (down, up), signal in effects.items())
        refill = combine((up, signal) for (down, up), signal in effects.items() if down)
        if refill.terms:
            refilled = builder.declare(register.store, "refill", is_count=True)
            builder.drive(refilled, [(1, refill)])
            self.value = total([self.value, refilled.form])
        builder.drive(self._count, [(1, self.value), (1, change), (-1, refill)])

        self._at_least = {}
        for bound in sorted({bound for ranges in usage.tested for bound, _ in boundaries(ranges)}):
            unit = builder.declare(register.store, "atleast", bound, may_exceed_one=True)
            settled = [(down, signal) for (down, up), signal in effects.items() if up >= bound]
            builder.drive(unit, [(1, self.value), (1, change), *settled], 1 - bound)
            self._at_least[bound] = unit

    @property
    def numbers(self) -> Mapping[Part, Affine[str]]:
        return {"value": self.value}

    def take_input(self) -> None:
        self._builder.seeds[self._count.name] = "value"
        for bound, unit in self._at_least.items():
            self._builder.seeds[unit.name] = self._reaches(bound)

    def facts(self, phases: frozenset[Phase]) -> Iterator[Fact]:
        """A counter needs no signal to keep its count, so these hold in every phase."""
        yield Fact(self.value, self._stored("value"))
        for bound, unit in self._at_least.items():
            yield Fact(unit.form, self._stored(self._reaches(bound)))

    def _reaches(self, bound: int) -> tuple[InputTest]:
        return (self.input_test(0, (Range(bound, None),)),)

    def input_test(self, depth: int, ranges: Ranges) -> InputTest:
        return InputTest("value", depth, 1, ranges)

    def indicator(self, cell: Cell, ranges: Ranges) -> Affine[str]:
        terms: list[Term] = [
            (sign, self._at_least[bound].form) for bound, sign in boundaries(ranges)
        ]
        return combine(terms, int(ranges[0].low == 0))

    def connect(self, registers: Sequence[RegisterUnits]) -> None:
        """A counter reads no other register, so its units were driven as they were declared."""
