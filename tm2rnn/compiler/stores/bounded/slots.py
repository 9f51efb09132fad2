"""A *slot* is one number of a store. It has a unit for each *move*, a way to get its next value.

    unit = relu(value + most * (gate - 1))          where value <= most

The gate is 1 while that move is made and otherwise 0, so the slot is the sum of its units.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias, TypeVar

from tm2rnn.compiler.builder import Builder, UnitDraft
from tm2rnn.core.affine import Affine, combine, total
from tm2rnn.ir.layout.encodings.base import Seed

Form: TypeAlias = Affine[str]
UnitKind: TypeAlias = Literal["flag", "number", "threshold"]
Move = TypeVar("Move", bound=Hashable)

ZERO_FORM: Form = Affine({})
ONE_FORM: Form = combine((), 1)


@dataclass
class Slot:
    name: tuple[object, ...]
    seed: Seed | None
    """Its initial value, if the store takes the input."""
    is_exact: bool
    """Whether it is always what its seed would be, were the store's contents the input."""
    units: list[UnitDraft] = field(default_factory=list)

    @cached_property
    def form(self) -> Form:
        """Read this only once all moves are declared."""
        return total(unit.form for unit in self.units)


class Slots:
    """The slots of one register. Values are functions, called once every slot has its units."""

    def __init__(self, builder: Builder, label: tuple[str, ...]) -> None:
        self.builder, self._label = builder, label
        self._slots: list[Slot] = []
        self._moves: list[tuple[UnitDraft, Form, Callable[[], Form], int]] = []

    def new(self, *name: object, seed: Seed | None = None, is_exact: bool = True) -> Slot:
        self._slots.append(Slot((*self._label, *name), seed, is_exact))
        return self._slots[-1]

    def add_move(
        self,
        slot: Slot,
        name: str,
        gate: Form,
        value: Callable[[], Form],
        kind: UnitKind = "flag",
        most: int = 1,
        when: str = "",
    ) -> None:
        """A flag's value is at most 1. A threshold's value is clipped to 1."""
        is_count, may_exceed_one = kind == "number", kind == "threshold"
        unit = self.builder.declare(
            *slot.name, name, is_count=is_count, may_exceed_one=may_exceed_one, when=when
        )
        slot.units.append(unit)
        self._moves.append((unit, gate, value, most))

    def take_input(self) -> None:
        for slot in self._slots:
            if slot.seed is not None:
                if not slot.units:
                    slot.units.append(self.builder.declare(*slot.name, "input", is_count=True))
                self.builder.seeds[slot.units[0].name] = slot.seed

    def exact(self) -> list[tuple[Form, Seed]]:
        return [(x.form, x.seed) for x in self._slots if x.is_exact and x.seed is not None]

    def connect(self) -> None:
        for unit, gate, value, most in self._moves:
            self.builder.drive(unit, [(1, value()), (most, gate)], -most)


def gates_by_move(signals: Iterable[tuple[Move, Form]]) -> dict[Move, Form]:
    """Effects that make the same move share its units, so their signals add up to one gate."""
    grouped: dict[Move, list[Form]] = {}
    for move, signal in signals:
        grouped.setdefault(move, []).append(signal)
    return {move: total(each) for move, each in grouped.items()}


def all_of(flags: Iterable[Form]) -> Form:
    """1 if all the flags are 1, and otherwise 0 or less."""
    flags = list(flags)
    return combine(((1, flag) for flag in flags), 1 - len(flags))


def negation(flag: Form) -> Form:
    return combine([(-1, flag)], 1)


def shift_name(shift: int) -> str:
    """The name of a move in which each cell takes the contents of the one `shift` deeper."""
    return f"pop{shift}" if shift > 0 else f"push{-shift}" if shift else "keep"


def after_shift(shift: int) -> str:
    """For the meaning of such a move."""
    if not shift:
        return "the last step moved no cell"
    return f"the last step moved each cell {abs(shift):,} {'up' if shift > 0 else 'down'}"
