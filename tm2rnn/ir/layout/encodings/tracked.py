"""A bounded store as small whole numbers, which plain floats hold exactly.

The store is cut into *planes*, each with one bit for every cell. Plane b has bit b of each cell's
digit, and the plane `filled` has a 1 for each cell that is in use. A counter has only that plane,
with as many cells in use as it counts.

The first few cells of a plane, its *window*, are one number each. The other cells are dealt in turn
to m *tracks*, so that a track holds every m-th cell. A track of a bit plane is the binary number
that its cells spell, and a track of `filled` is the number of its cells that are in use.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

from tm2rnn.core.affine import Affine, Key, total
from tm2rnn.core.configuration import Contents, TapeContents, without_trailing
from tm2rnn.core.exact import Rational, abbreviate
from tm2rnn.core.inputs import Input, Word
from tm2rnn.core.ranges import contains
from tm2rnn.core.stores import StoreKind
from tm2rnn.ir.layout.encodings.base import (
    Encoding,
    InputTest,
    Invalid,
    Part,
    Plane,
    Seed,
    Track,
    describe_cell,
)


class Shape(NamedTuple):
    """How one stack, queue, counter or half of a tape is dealt out."""

    window: int
    bit_tracks: int
    bit_rows: int
    """The cells in each track of a bit plane."""
    filled_tracks: int
    filled_rows: int


class _Cells(NamedTuple):
    length: int
    digits: Sequence[int] = ()
    """Empty for a counter."""

    def number(self, track: Track) -> int:
        plane, first, stride, rows = track.plane, track.first, track.stride, track.rows
        in_use = min(max(-((first - self.length) // stride), 0), rows)
        if plane == "filled":
            return in_use
        if plane == "unfilled":
            return rows - in_use
        if plane == "end":
            is_here = in_use < rows and first + in_use * stride == self.length
            return is_here << max(rows - 1 - in_use, 0)
        digits = enumerate(self.digits[first::stride][:rows], start=1)
        return sum((digit >> plane & 1) << (rows - row) for row, digit in digits)


@dataclass(frozen=True)
class Tracked(Encoding):
    kind: StoreKind
    digit_of: Mapping[str, int]
    """In the symbols' declared order. The digits run from 0, which for a tape is the blank."""
    shapes: Mapping[Part, Shape]
    """For `value`, or for a tape's `left` and `right`."""

    @property
    def bit_planes(self) -> int:
        return max(len(self.digit_of) - 1, 0).bit_length()

    @property
    def capacity(self) -> int:
        """The most cells that each half has room for."""
        rooms = [x.window + x.filled_tracks * x.filled_rows for x in self.shapes.values()]
        if self.kind.has_symbols:
            rooms += [x.window + x.bit_tracks * x.bit_rows for x in self.shapes.values()]
        return min(rooms)

    @cached_property
    def tracks(self) -> Mapping[Part, Track]:
        """Each of the store's numbers by name, as `right.bit0.3` for the track from cell 3."""
        every = (track for half in self.shapes for track in self._tracks_of(half))
        return {track.name: track for track in every}

    def _tracks_of(self, half: Part) -> Iterator[Track]:
        window, *bit_shape, filled_tracks, filled_rows = self.shapes[half]
        planes: list[Plane] = ["filled", *range(self.bit_planes)]
        for plane in planes:
            count, rows = (filled_tracks, filled_rows) if plane == "filled" else bit_shape
            yield from (Track(half, plane, first) for first in range(window))
            yield from (Track(half, plane, window + at, count, rows) for at in range(count))

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        return tuple(self.tracks)

    @cached_property
    def length_parts(self) -> Mapping[Part, Sequence[Part]]:
        """For each half, the numbers that add up to its length."""
        filled = [track for track in self.tracks.values() if track.plane == "filled"]
        return {half: [each.name for each in filled if each.part == half] for half in self.shapes}

    @cached_property
    def _symbols(self) -> Sequence[str]:
        return sorted(self.digit_of, key=self.digit_of.__getitem__)

    @property
    def blank(self) -> str | None:
        return self._symbols[0] if self.kind.has_head else None

    def output_form(self, numbers: Mapping[Part, Affine[Key]]) -> Affine[Key] | None:
        """A count is the sum of its tracks. No float could hold all of a long word."""
        return None if self.kind.has_symbols else total(numbers.values())

    def _encode(self, contents: Contents) -> Mapping[Part, Rational]:
        halves = self._halves(contents)
        return {name: Rational(halves[x.part].number(x)) for name, x in self.tracks.items()}

    def decode(self, numbers: Mapping[Part, Rational]) -> Contents | Invalid:
        halves = [self._read(half, numbers) for half in self.shapes]
        if invalid := next((each for each in halves if isinstance(each, Invalid)), None):
            return invalid
        is_tape = self.kind.has_head
        contents = TapeContents._make(halves) if is_tape else cast(Contents, halves[0])
        for name, number in self._encode(contents).items():
            if numbers[name] != number:
                track = self.tracks[name]
                found = f"{abbreviate(numbers[name])} in the track {name}"
                return Invalid(f"{found}, which does not suit the others", track.part, track.first)
        return contents

    def _read(self, half: Part, numbers: Mapping[Part, Rational]) -> Word | int | Invalid:
        """The only contents that these numbers could encode."""
        shape = self.shapes[half]
        length = sum(numbers[name] for name in self.length_parts[half])
        if not 0 <= length <= shape.window + shape.filled_tracks * shape.filled_rows:
            return Invalid(f"the length {abbreviate(Rational(length))}, which cannot be", half)
        if not self.kind.has_symbols:
            return int(length)
        digits = [0] * min(int(length), shape.window + shape.bit_tracks * shape.bit_rows)
        for name, track in self.tracks.items():
            if track.part == half and isinstance(track.plane, int) and numbers[name]:
                number, cells = int(numbers[name]), range(track.first, len(digits), track.stride)
                for row, cell in enumerate(cells[: track.rows], start=1):
                    digits[cell] |= (number >> (track.rows - row) & 1) << track.plane
        if max(digits, default=-1) >= len(self._symbols):
            depth = digits.index(max(digits))
            found = f"the digit {max(digits)} {describe_cell(half, depth)}"
            return Invalid(f"{found}, which is no symbol", half, depth)
        return self._trimmed([self._symbols[digit] for digit in digits])

    def seed_values(self, seeds: Mapping[Key, Seed], given: Input) -> dict[Key, Rational]:
        halves = self._halves(self.holding(given))

        def passes(test: InputTest) -> bool:
            length, digits = halves[test.part]
            reading = digits[test.skip] + (self.blank is None) if test.skip < len(digits) else 0
            return contains(test.ranges, reading if self.kind.has_symbols else length)

        def value(seed: Seed) -> int:
            if isinstance(seed, tuple):
                return all(map(passes, seed))
            track = self.tracks[seed] if isinstance(seed, str) else seed
            return halves[track.part].number(track)

        return {key: Rational(int(value(seed))) for key, seed in seeds.items()}

    def holding(self, given: Input) -> Contents:
        if not self.kind.has_head:
            return given.symbols if self.kind.has_symbols else given.count
        left, right = given.symbols[: given.head][::-1], given.symbols[given.head :]
        return TapeContents(self._trimmed(left), self._trimmed(right))

    def _trimmed(self, cells: Sequence[str]) -> Word:
        return tuple(cells) if self.blank is None else without_trailing(self.blank, cells)

    def _halves(self, contents: Contents) -> dict[Part, _Cells]:
        if isinstance(contents, int):
            return {"value": _Cells(contents)}
        words = contents._asdict() if isinstance(contents, TapeContents) else {"value": contents}
        return {
            half: _Cells(len(word), [self.digit_of[symbol] for symbol in cast(Word, word)])
            for half, word in words.items()
        }
