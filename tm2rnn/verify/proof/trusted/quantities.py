"""The value of a quantity in a configuration. This defines each encoding, for a proof."""

from collections.abc import Iterable, Mapping, MutableMapping
from itertools import pairwise, takewhile
from math import inf
from typing import NamedTuple

from tm2rnn.core.affine import combine, total
from tm2rnn.core.exact import ONE
from tm2rnn.ir.certificate import Holds, Phase, Quantity, State, Stored, Tests
from tm2rnn.ir.layout.encodings.base import InputTest, Track
from tm2rnn.ir.layout.encodings.positional import PositionalQueue
from tm2rnn.ir.layout.encodings.tracked import Tracked
from tm2rnn.ir.layout.model import StoreLayout
from tm2rnn.verify.proof.trusted.contents import Contents
from tm2rnn.verify.proof.trusted.regions import (
    LONGEST_PERIOD,
    NOTHING,
    SOMETHING,
    Form,
    Place,
    Region,
    Unproved,
)

_MOST_CELLS_LISTED = 64


class View(NamedTuple):
    """A configuration. With no `state`, it stands for all of those in its phase."""

    phase: Phase
    state: State | None
    token: Contents
    stores: MutableMapping[Place, Contents]


class Quantities:
    def __init__(self, layouts: Iterable[StoreLayout[int]]) -> None:
        self._layouts = {store.name: store for store in layouts}

    def value(self, quantity: Quantity, view: View, region: Region) -> Form:
        """It may split the region."""
        if isinstance(quantity, int):
            return combine([], quantity)
        if not isinstance(quantity, Stored):
            return total(self._holds(each, view, region) for each in quantity)
        store, seed = quantity
        if isinstance(seed, tuple):
            return self.passes(tuple((store, test) for test in seed), view, region)
        code = self._layouts[store].encoding
        if seed == "extent" and not isinstance(code, PositionalQueue):
            raise Unproved("only a queue has an extent")
        if isinstance(code, Tracked):
            track = code.tracks[seed] if isinstance(seed, str) else seed
            return _track(view.stores[store, track.part], track, code.digit_of, region)
        place = store, "value" if seed == "extent" else str(seed)
        contents, shape = view.stores[place], region.shapes[place]
        if seed == "extent":
            return combine([(-1, contents.scale(region, shape))], 1)
        return contents.number(region, shape) if self._has_cells(store) else contents.length(region)

    def _has_cells(self, store: str) -> bool:
        return self._layouts[store].kind.has_symbols

    def _holds(self, holds: Holds, view: View, region: Region) -> Form:
        if view.state is None or holds.state != view.state:
            return NOTHING
        is_read = SOMETHING
        if holds.tokens is not None:
            is_read = view.token.weighed(region, 0, dict.fromkeys(holds.tokens, 1))
        return self.passes(holds.tests, view, region, is_read)

    def passes(self, tests: Tests, view: View, region: Region, also: Form = SOMETHING) -> Form:
        """1 if all the tests pass, and the flag `also` is 1."""
        flags = [also]
        for store, test in tests:
            if NOTHING in flags:
                break
            if (store, test.part) not in view.stores or not _is_well_formed(test):
                raise Unproved("a test is ill-formed")
            flags.append(self._passes(store, test, view.stores[store, test.part], region))
        *others, last = sorted(flags, key=lambda flag: len(flag.terms))
        return last if all(map(region.is_true, others)) else NOTHING

    def _passes(self, store: str, test: InputTest, contents: Contents, region: Region) -> Form:
        layout, ranges = self._layouts[store], test.ranges
        if not self._has_cells(store):
            ends = [(1, low - 1) for low, _ in ranges] + [
                (-1, x) for _, x in ranges if x is not None
            ]
            return combine((sign, contents.longer(region, at)) for sign, at in ends)

        def is_inside(number: int) -> bool:
            return any(low <= number and (high is None or number <= high) for low, high in ranges)

        shape = region.shapes[store, test.part]
        # A bounded stack or queue numbers its symbols from 0, and so a test adds 1 to them.
        lift = isinstance(layout.encoding, Tracked) and not layout.kind.has_head
        digits, spelt = {symbol: digit + lift for symbol, digit in shape.digits.items()}, 0
        width = 1 if isinstance(layout.encoding, Tracked) else test.width
        for at in range(test.skip, test.skip + width - 1):
            held = (
                x
                for symbol, x in digits.items()
                if region.is_true(contents.cell(region, at, symbol))
            )
            spelt = (spelt + next(held, 0)) * shape.base
        signs = {symbol: is_inside(spelt + x) - is_inside(spelt) for symbol, x in digits.items()}
        last = contents.weighed(region, test.skip + width - 1, signs)
        return combine([(1, last)], int(is_inside(spelt)))


def _is_well_formed(test: InputTest) -> bool:
    """Its cells exist, and its ranges are in order, apart, and not empty."""
    ends = [
        end for low, high in test.ranges for end in (low, inf if high is None else high + ONE / 2)
    ]
    return test.skip >= 0 and test.width >= 1 and all(a < b for a, b in pairwise([-1, *ends]))


def _track(contents: Contents, track: Track, digit_of: Mapping[str, int], region: Region) -> Form:
    first, stride, rows, plane = track.first, track.stride, track.rows, track.plane
    if first < 0 or min(rows, stride) < 1:
        raise Unproved("a track is ill-formed")
    cells = range(first, first + rows * stride, stride)
    if isinstance(plane, int):
        bits = {symbol: digit >> plane & 1 for symbol, digit in digit_of.items()}
        return _binary([contents.weighed(region, at, bits) for at in cells])
    if plane == "end":
        return _binary([contents.has_length(region, at) for at in cells])

    is_long = (
        rows > _MOST_CELLS_LISTED and contents.longer(region, first + _MOST_CELLS_LISTED) != NOTHING
    )
    if is_long and stride <= LONGEST_PERIOD and contents.longer(region, cells.stop) == NOTHING:
        above = ((-1, contents.longer(region, at)) for at in range(first % stride, first, stride))
        filled = combine([(1, contents.length(region, first % stride, stride)), *above])
    else:
        filled = total(takewhile(NOTHING.__ne__, (contents.longer(region, at) for at in cells)))
    return filled if plane == "filled" else combine([(-1, filled)], rows)


def _binary(bits: list[Form]) -> Form:
    return combine((2**place, bit) for place, bit in enumerate(reversed(bits)))
