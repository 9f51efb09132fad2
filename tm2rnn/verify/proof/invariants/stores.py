"""The prover's own meaning of guards and actions, with one class for each kind of store.

Of an encoding, the prover reads only the base and the digits, and never calls its methods.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import cast

from tm2rnn.core.affine import Affine, combine
from tm2rnn.core.errors import InputError
from tm2rnn.core.exact import ONE
from tm2rnn.core.inputs import Input
from tm2rnn.core.names import cite
from tm2rnn.ir.layout.encodings.base import InputTest, Part
from tm2rnn.ir.layout.encodings.positional import (
    Positional,
    PositionalQueue,
    PositionalStack,
    PositionalTape,
)
from tm2rnn.ir.layout.encodings.unary import Unary
from tm2rnn.ir.layout.model import StoreLayout
from tm2rnn.specs.parts import Action, Guard
from tm2rnn.verify.proof.invariants.memory import SymbolicMemory, constant
from tm2rnn.verify.proof.invariants.tracks import (
    Cells,
    CounterTrack,
    Counts,
    QueueTrack,
    Shape,
    StackTrack,
    TapeTrack,
    Track,
)

# For each test, whether it passes a count that is below, at and above the guard's constant.
_COUNT_TESTS = {
    "<": (True, False, False),
    "<=": (True, True, False),
    "=": (False, True, False),
    "!=": (True, False, True),
    ">=": (False, True, True),
    ">": (False, False, True),
}


class SymbolicStore(ABC):
    """`track` is the last of the store's `tracks`. Guards read it, and `output` shows it."""

    def __init__(self, *tracks: Track) -> None:
        self.tracks, self.track = tracks, tracks[-1]

    def number(self, memory: SymbolicMemory, part: Part = "value") -> Affine[int]:
        """The value that the layout's form for this part must have."""
        return memory.value(self.track.number)

    @abstractmethod
    def holds(self, memory: SymbolicMemory, guard: Guard) -> bool: ...

    @abstractmethod
    def apply(self, memory: SymbolicMemory, action: Action) -> None: ...

    @abstractmethod
    def shapes_holding(self, given: Input) -> dict[Track, Shape]: ...

    @abstractmethod
    def tested_number(self, memory: SymbolicMemory, test: InputTest) -> Affine[int]:
        """The number that a seed's test compares with its ranges."""


class SymbolicCounter(SymbolicStore):
    def holds(self, memory: SymbolicMemory, guard: Guard) -> bool:
        count, bound = self.number(memory), cast(int, guard.value)
        below, at, above = _COUNT_TESTS[guard.test]
        # A comparison may split the region, so none is made unless its answer matters.
        if below != at and not memory.is_at_least(count, bound):
            return below
        return above if at != above and memory.is_at_least(count, bound + 1) else at

    def apply(self, memory: SymbolicMemory, action: Action) -> None:
        count, amount = self.number(memory), cast(int, action.value)
        change = amount if action.verb == "+=" else -amount
        clips = change < 0 and not memory.is_at_least(count, -change)
        memory.changed[self.track.number] = constant(0) if clips else combine([(1, count)], change)

    def shapes_holding(self, given: Input) -> dict[Track, Shape]:
        return {self.track: Counts(given.count, given.count)}

    def tested_number(self, memory: SymbolicMemory, test: InputTest) -> Affine[int]:
        return self.number(memory)


class SymbolicStack(SymbolicStore):
    track: StackTrack

    def holds(self, memory: SymbolicMemory, guard: Guard) -> bool:
        top = self.track.symbols.get(memory.cell(self.track))
        if guard.test == "empty":
            return top is None
        if guard.test == "in":
            return top in tuple(cast(Sequence[str], guard.value))
        return top == guard.value if guard.test == "=" else top != guard.value

    def apply(self, memory: SymbolicMemory, action: Action) -> None:
        if action.verb == "pop":
            self.pop(memory)
        else:
            self.push(memory, self.track.code.digit_of[str(action.value)])

    def pop(self, memory: SymbolicMemory) -> int:
        """number' = base number - digit. An empty stack stays empty, and gives 0."""
        track, digit = self.track, memory.cell(self.track)
        known, closed = memory.cells[track.index]
        if known:
            memory.cells[track.index] = Cells(known[1:], closed)
            memory.changed[track.number] = combine([(track.base, self.number(memory))], -digit)
        return digit

    def push(self, memory: SymbolicMemory, digit: int) -> None:
        """number' = (digit + number) / base"""
        track, scale = self.track, ONE / self.track.base
        known, closed = memory.cells[track.index]
        memory.cells[track.index] = Cells((digit, *known), closed)
        memory.changed[track.number] = combine([(scale, self.number(memory))], digit * scale)

    def shapes_holding(self, given: Input) -> dict[Track, Shape]:
        digits = (self.track.code.digit_of[symbol] for symbol in given.symbols)
        return {self.track: Cells(tuple(digits), True)}

    def tested_number(self, memory: SymbolicMemory, test: InputTest) -> Affine[int]:
        track, spelt = self.tracks[0] if test.part == "left" else self.track, 0
        base = self.track.base
        for depth in range(test.skip, test.skip + test.width):
            digit = memory.cell(track, depth)
            # A queue's extent has the greatest digit in every cell.
            spelt = spelt * base + (base - 1 if digit and test.part == "extent" else digit)
        return constant(spelt)


class SymbolicQueue(SymbolicStack):
    track: QueueTrack

    def number(self, memory: SymbolicMemory, part: Part = "value") -> Affine[int]:
        if part == "extent":
            return combine([(-1, memory.value(self.track.place))], 1)
        return super().number(memory)

    def pop(self, memory: SymbolicMemory) -> int:
        """As for a stack, and place' = base place."""
        track = self.track
        if memory.cells[track.index].known:
            memory.changed[track.place] = combine([(track.base, memory.value(track.place))])
        return super().pop(memory)

    def push(self, memory: SymbolicMemory, digit: int) -> None:
        """place' = place / base, and number' = number + digit place'."""
        track = self.track
        known, closed = memory.cells[track.index]
        place = combine([(ONE / track.base, memory.value(track.place))])
        memory.cells[track.index] = Cells((*known, digit) if closed else known, closed)
        memory.changed[track.number] = combine([(1, self.number(memory)), (digit, place)])
        memory.changed[track.place] = place

    def move_to(self, memory: SymbolicMemory, other: Track) -> None:
        """Moves every cell to an empty track that has the same digits."""
        track, cells = self.track, memory.cells
        cells[other.index], cells[track.index] = cells[track.index], Cells((), True)
        memory.changed |= zip(other.variables, map(memory.value, track.variables), strict=False)
        memory.changed |= {track.number: constant(0), track.place: constant(1)}


class SymbolicTape(SymbolicStack):
    """The stack of cells from the head rightwards, with a second stack for those to the left."""

    def __init__(self, left: TapeTrack, right: TapeTrack) -> None:
        super().__init__(left, right)
        self._left = SymbolicStack(left)

    def number(self, memory: SymbolicMemory, part: Part = "value") -> Affine[int]:
        return self._left.number(memory) if part == "left" else super().number(memory)

    def apply(self, memory: SymbolicMemory, action: Action) -> None:
        if action.verb == "left":
            self.push(memory, self._left.pop(memory))
        elif action.verb == "right":
            self._left.push(memory, self.pop(memory))
        else:
            self.pop(memory)
            self.push(memory, self.track.code.digit_of[str(action.value)])

    def shapes_holding(self, given: Input) -> dict[Track, Shape]:
        left, right = given.symbols[: given.head][::-1], given.symbols[given.head :]
        return self._left.shapes_holding(Input(left)) | super().shapes_holding(Input(right))


def symbolic_store(store: StoreLayout[int], index: int) -> SymbolicStore:
    """The prover's one choice by encoding. The store's tracks are numbered from `index`."""
    name, code = store.name, store.encoding
    if isinstance(code, Positional):
        # The compiler chose these digits. Only a tape may use 0, which otherwise marks the end.
        allowed = range(0 if store.kind.has_head else 1, code.base)
        digits = {code.digit_of[symbol] for symbol in store.symbols}
        assert sum(x in allowed for x in digits) == len(store.symbols), "the code is ambiguous"
    match code:
        case Unary():
            return SymbolicCounter(CounterTrack(index, name))
        case PositionalStack():
            return SymbolicStack(StackTrack(index, name, code))
        case PositionalQueue():
            return SymbolicQueue(QueueTrack(index, name, code))
        case PositionalTape():
            left = TapeTrack(index, name, code, "left")
            return SymbolicTape(left, TapeTrack(index + 1, name, code, "right"))
    raise InputError(
        f"the prover does not know the encoding of {store.kind} {cite(name)}", hint="use 'check'"
    )
