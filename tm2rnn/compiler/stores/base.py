"""What the units of every kind of register provide to the rest of a circuit."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from tm2rnn.compiler.builder import Builder
from tm2rnn.core.affine import Affine
from tm2rnn.core.names import counted
from tm2rnn.core.ranges import Ranges
from tm2rnn.ir.certificate import Fact, Phase, Stored
from tm2rnn.ir.layout.bounds import Bounds
from tm2rnn.ir.layout.encodings.base import Encoding, InputTest, Part, Seed
from tm2rnn.ir.stack_machine.model import Cell, Effect, Register


class Usage(NamedTuple):
    """What a machine does with one register."""

    effects: Mapping[Any, Affine[str]]
    """Each effect on it, with the signal that is 1 while a transition with that effect fires."""
    tested: Collection[Ranges]
    """The sets of readings that guards ask about."""
    width: int
    """How many cells from the top are tested, popped or copied."""
    bounds: Bounds | None = None
    thresholds: int = 0
    """The most bounds on counts, over all counters, that one fire unit tests."""


class RegisterUnits(ABC):
    """The units that hold one register. The constructor declares them, and `connect` drives them.

    At every step, `numbers` give the register's contents under `encoding`.
    """

    idle_effect: ClassVar[Effect | None] = None
    """The effect that keeps the contents, if the units would lose them without a signal."""
    growth = 0
    """For a bounded register, the most by which one step can take it past its bound."""
    depth = 0
    """For a register that is one long number, how many of its cells the units tell apart."""

    def __init__(self, builder: Builder, number: int, register: Register, usage: Usage) -> None:
        self._builder = builder
        self._number = number
        self._register = register

    @property
    @abstractmethod
    def encoding(self) -> Encoding: ...

    @property
    @abstractmethod
    def numbers(self) -> Mapping[Part, Affine[str]]: ...

    @property
    def least_weights(self) -> int:
        """A lower bound on the weights that `connect` will add, so as to refuse a machine early."""
        return 0

    @property
    def excess(self) -> Affine[str]:
        """At least 1 if a bounded register has just passed its bound, and otherwise 0."""
        return Affine({})

    @abstractmethod
    def take_input(self) -> None:
        """Seeds the units that start from the input. Call this before reading any form."""

    @abstractmethod
    def input_test(self, depth: int, ranges: Ranges) -> InputTest:
        """The test on the input that says whether a cell starts with a reading in the ranges."""

    @abstractmethod
    def indicator(self, cell: Cell, ranges: Ranges) -> Affine[str]:
        """1 if the cell's reading is in the ranges, else 0."""

    @abstractmethod
    def connect(self, registers: Sequence["RegisterUnits"]) -> None:
        """Gives each unit its drive, once those of all the machine's registers are declared."""

    @abstractmethod
    def facts(self, phases: frozenset[Phase]) -> Iterable[Fact]:
        """What the units mean. A signal has kept the contents in these phases."""

    def notes(self) -> Mapping[str, Stored | str]:
        """See `Account.notes`."""
        return {}

    def _stored(self, seed: Seed) -> Stored:
        return Stored(self._register.store, seed)


def after_step(pops: int, pushes: int) -> str:
    """For a unit's meaning."""
    return f"the last step removed {counted(pops, 'cell')} and added {counted(pushes, 'cell')}"


def came_from(source: Cell, register: int) -> tuple[str, str]:
    """For the name and the meaning of a unit that copies a cell into this register."""
    if source.register != register:
        return "crossed", "the head has just moved over that cell"
    return f"from{source.depth}", f"the last step filled that cell from cell {source.depth:,}"
