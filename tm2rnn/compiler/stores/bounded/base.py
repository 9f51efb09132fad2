"""What the units of bounded counters and of bounded sequences share."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from tm2rnn.compiler.builder import Builder
from tm2rnn.compiler.stores.base import RegisterUnits, Usage
from tm2rnn.compiler.stores.bounded.length import Length
from tm2rnn.compiler.stores.bounded.shapes import choose_shape
from tm2rnn.compiler.stores.bounded.slots import Form, Slots
from tm2rnn.core.affine import total
from tm2rnn.core.names import cite
from tm2rnn.core.ranges import Ranges
from tm2rnn.ir.certificate import APPENDED, Fact, Phase, Stored
from tm2rnn.ir.layout.encodings.base import InputTest, Part, Track
from tm2rnn.ir.layout.encodings.tracked import Shape, Tracked
from tm2rnn.ir.stack_machine.model import Register


class BoundedUnits(RegisterUnits):
    shape: Shape
    _length: Length
    _appended: Length
    """The length that an appended cell adds to. Only on a tape does it differ from the other."""

    def __init__(self, builder: Builder, number: int, register: Register, usage: Usage) -> None:
        super().__init__(builder, number, register, usage)
        assert usage.bounds
        self._usage, self._bounds = usage, usage.bounds
        self._limit = usage.bounds.count if register.is_counter else usage.bounds.cells
        self._slots = Slots(builder, register.label)
        self._registers: Sequence[RegisterUnits] = ()

    def _choose_shape(self, window: int, growth: int, reach: int, planes: int) -> Shape:
        """Refuses a store that is too large, before any of its units is declared."""
        thresholds = self._usage.thresholds if self._register.is_counter else 0
        shape = choose_shape(self._bounds, self._limit, window, growth, reach, thresholds)
        self._builder.expect(
            neurons=planes * shape.bit_tracks + shape.filled_tracks,
            because=f"{cite(self._register.store)} needs room for {self._limit + growth:,}; "
            "give fewer cells, or a finer type",
        )
        return shape

    @abstractmethod
    def _number_for(self, track: Track) -> Form: ...

    @cached_property
    def encoding(self) -> Tracked:
        """A tape's halves both describe the whole tape."""
        register = self._register
        by_digit = [symbol for symbol in register.symbols if symbol is not None]
        digit_of = {symbol: digit for digit, symbol in enumerate(by_digit)}
        shapes = {
            each._register.part: each.shape
            for each in self._registers
            if isinstance(each, BoundedUnits) and each._register.store == register.store
        }
        return Tracked(register.kind, {each: digit_of[each] for each in register.declared}, shapes)

    @property
    def numbers(self) -> Mapping[Part, Form]:
        own = (each for each in self.encoding.tracks.values() if each.part == self._register.part)
        return {track.name: self._number_for(track) for track in own}

    @property
    def _lengths(self) -> list[Length]:
        return list(dict.fromkeys([self._length, self._appended]))

    @property
    def excess(self) -> Form:
        return total(each.excess for each in self._lengths)

    def facts(self, phases: frozenset[Phase]) -> Iterator[Fact]:
        def phases_of(part: Part) -> frozenset[Phase]:
            return frozenset([Phase.LOADING]) if part == APPENDED else phases

        for form, seed in self._slots.exact():
            part = seed.part if isinstance(seed, Track) else self._register.part
            yield Fact(form, self._stored(seed), phases_of(part))
        for length in self._lengths:
            yield from length.facts(self._register.store, phases_of(length.half))

    def notes(self) -> Mapping[str, Stored | str]:
        store = self._register.store
        return {name: note for each in self._lengths for name, note in each.notes(store).items()}

    def take_input(self) -> None:
        self._slots.take_input()

    def input_test(self, depth: int, ranges: Ranges) -> InputTest:
        return InputTest(self._register.part, depth, 1, ranges)

    def connect(self, registers: Sequence[RegisterUnits]) -> None:
        self._registers, self.growth = registers, self._length.growth
        self._slots.connect()
