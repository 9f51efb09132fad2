"""Specialises the kernel to the activation patterns that a long run meets, from the weights alone.

Take each pair of neurons (see matrix.py) as one unit. A *pattern* says which units are exactly 1,
and which hold some other positive value; the latter are its *registers*. Within a pattern, each
sum of the next step is usually a constant plus a multiple of one register. The sum's sign then
changes only at a *breakpoint* of that register. So the regions between breakpoints in which the
registers lie determine an *edge*: the next pattern, and each of its registers as
weight * register + offset.

Each edge is computed here once, in rationals, when it is first needed. From then on the step costs
a few comparisons and one product per register, however many neurons there are. A step that does
not have this form is left to the general step.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

import numpy as np

from tm2rnn.core.exact import ONE, ZERO, Rational
from tm2rnn.core.lookup import GrowingLookup
from tm2rnn.runtime.backends.kernel.matrix import Columns
from tm2rnn.runtime.backends.kernel.pattern_step import (
    MAX_REGISTERS,
    MISSING,
    UNSUPPORTED,
    Patterns,
)
from tm2rnn.runtime.backends.kernel.values import WORD_BITS
from tm2rnn.runtime.backends.sparse import SparseLayer

# Computing an edge costs about this many general steps, so at most one is added in so many.
_STEPS_PER_EDGE = 1_000
_STEPS_BEFORE_PATTERNS = 20_000
_MAX_EDGES = 50_000
_MAX_BREAKPOINTS = 256
_NO_END = 2**63 - 1


class Line(NamedTuple):
    """offset + weight * the register of that number. A constant has the weight 0."""

    offset: Rational = ZERO
    weight: Rational = ZERO
    register: int = 0


class Annotator(Protocol):
    """Sees the read-outs that are not zero, by number, as the cache grows."""

    def admits(self, read_outs: Mapping[int, Line]) -> bool:
        """Whether a run may pass through a pattern without a general step."""

    def notes(self, before: Mapping[int, Line], after: Mapping[int, Line]) -> Sequence[int] | None:
        """Words for a loop to find with an edge, or None to leave that edge to a general step."""


class Watch(NamedTuple):
    """The annotator for runs that stop when one of the first few read-outs is not zero."""

    read_outs: int

    def admits(self, read_outs: Mapping[int, Line]) -> bool:
        return all(number >= self.read_outs for number in read_outs)

    def notes(self, before: Mapping[int, Line], after: Mapping[int, Line]) -> Sequence[int]:
        return ()


class _Pattern(NamedTuple):
    ones: tuple[int, ...]
    registers: tuple[int, ...]


class _Entry(NamedTuple):
    pattern: _Pattern
    drives: Mapping[int, Line]
    """The sums of the neurons that can be positive at the next step."""
    read_outs: Mapping[int, Line]
    breakpoints: Sequence[Sequence[Rational]]
    region_ends: Sequence[Sequence[int]]
    """As bounds in the book. Region 2i ends just below breakpoint i, and region 2i + 1 is it."""


class _Unsupported(Exception):
    """A pattern or an edge does not have the required form, or does not fit machine words."""


class PatternCache:
    """The patterns and edges found so far, for one network on one token at one precision."""

    def __init__(
        self,
        layer: SparseLayer,
        columns: Columns,
        token: int,
        fraction_bits: int,
        annotator: Annotator,
    ) -> None:
        self._layer, self._columns, self._token = layer, columns, token
        self._one, self._annotator = 1 << fraction_bits, annotator
        order, opposed = columns.order, np.flatnonzero(columns.matrix.opposes_next).tolist()
        self._first_half = {order[place + 1]: order[place] for place in opposed}
        self._addresses = GrowingLookup()
        self._entries: dict[int, _Entry] = {}
        self._book, self._used = np.zeros(1, np.int64), 1
        self._learnt = self.steps = 0
        """`steps` counts all those that have been taken with this cache at hand."""

    @property
    def may_learn(self) -> bool:
        return self._learnt < min(self.steps // _STEPS_PER_EDGE, _MAX_EDGES)

    def tables(self) -> Patterns:
        are_used = self.steps >= _STEPS_BEFORE_PATTERNS
        return Patterns(are_used, self.may_learn, self._addresses.lookup, self._book)

    def learn(self, key: Sequence[int]) -> None:
        """Adds the pattern or the edge that a run has missed. `Patterns` describes the key."""
        if key and key[0] < 0:
            self._add_edge(-key[0], key[1:])
        else:
            self._learnt += 1
            self._address(key)

    def _add_edge(self, address: int, bounds: Sequence[int]) -> None:
        link, entry, regions = address, self._entries[address], []
        for ends, low, high in zip(entry.region_ends, bounds[::2], bounds[1::2], strict=True):
            region = bisect_left(ends, low)
            if high <= ends[region]:
                low, high = ends[region - 1] + 1 if region else 0, ends[region]
                regions.append(region)
            while (test := int(self._book[link])) and [*self._book[test : test + 2]] != [low, high]:
                link = test + 3
            if test == MISSING:
                test = self._append([low, high, MISSING, MISSING])
                self._book[link] = test
            link = test + 2
        if self._book[link] != MISSING:
            return  # Another run of the batch has missed the same edge, with other values.
        self._learnt += 1
        edge = UNSUPPORTED
        if len(regions) == len(entry.region_ends):  # No head is too short to show its region.
            with suppress(_Unsupported):
                edge = self._edge(entry, regions)
        self._book[link] = edge

    def _edge(self, entry: _Entry, regions: Sequence[int]) -> int:
        units = self._next_units(entry, regions)
        by_place = sorted((self._columns.place[neuron], line) for neuron, line in units.items())
        target = self._address([2 * place + (line == Line(ONE)) for place, line in by_place])
        if target == UNSUPPORTED:
            raise _Unsupported
        moves = [units[neuron] for neuron in self._entries[target].pattern.registers]
        registers = [
            Line(breakpoints[region // 2]) if region % 2 else Line(ZERO, ONE, register)
            for register, (breakpoints, region) in enumerate(
                zip(entry.breakpoints, regions, strict=True)
            )
        ]
        notes = self._annotator.notes(
            _composed(entry.read_outs, registers),
            _composed(self._entries[target].read_outs, moves),
        )
        if notes is None or any(move.weight < 0 for move in moves):
            raise _Unsupported
        record = [target]
        for offset, weight, source in moves:
            scaled = _whole(weight * 2**self._columns.weight_bits)
            max_bits = WORD_BITS - scaled.bit_length()
            record += [source, scaled, _whole(offset * self._one), max_bits]
        return self._append([*reversed(notes), *record]) + len(notes)

    def _next_units(self, entry: _Entry, regions: Sequence[int]) -> dict[int, Line]:
        samples = list(map(_inside, entry.breakpoints, regions))
        units: dict[int, Line] = {}
        for neuron, line in entry.drives.items():
            level = line.offset + (line.weight and line.weight * samples[line.register])
            if level > 0:
                is_fixed = not line.weight or regions[line.register] % 2
                units[neuron] = Line(level) if is_fixed else line
        for second in units.keys() & self._first_half.keys():
            first = self._first_half[second]
            minuend, subtrahend = units.get(first, Line()), units.pop(second)
            if minuend[1:] != subtrahend[1:] or minuend.offset < subtrahend.offset:
                raise _Unsupported
            units[first] = Line(minuend.offset - subtrahend.offset)
        return {neuron: line for neuron, line in units.items() if any(line)}

    def _address(self, key: Sequence[int]) -> int:
        if tuple(key) not in self._addresses.known:
            order = self._columns.order
            ones = tuple(order[each // 2] for each in key if each % 2)
            registers = tuple(order[each // 2] for each in key if not each % 2)
            try:
                address = self._add_pattern(_Pattern(ones, registers))
            except _Unsupported:
                address = UNSUPPORTED
            self._addresses.add(key, address)
        return self._addresses.known[tuple(key)]

    def _add_pattern(self, pattern: _Pattern) -> int:
        neurons, lines = len(self._layer.columns), self._sums(pattern)
        read_outs = {row - neurons: line for row, line in lines.items() if row >= neurons}
        drives = {row: line for row, line in lines.items() if row < neurons and max(line[:2]) > 0}
        roots: list[set[Rational]] = [set() for _ in pattern.registers]
        for offset, weight, register in drives.values():
            if offset * weight < 0:
                roots[register].add(-offset / weight)
        is_small = len(roots) <= MAX_REGISTERS and sum(map(len, roots)) <= _MAX_BREAKPOINTS
        if not (is_small and self._annotator.admits(read_outs)):
            raise _Unsupported
        breakpoints = list(map(sorted, roots))
        heads = ([_whole(root * self._one) for root in each] for each in breakpoints)
        ends = [[*(2 * x + end for x in each for end in (-1, 0)), _NO_END] for each in heads]
        places = [self._columns.place[each] for each in (*pattern.registers, *pattern.ones)]
        address = self._append([MISSING, len(roots), len(places), *places])
        self._entries[address] = _Entry(pattern, drives, read_outs, breakpoints, ends)
        return address

    def _sums(self, pattern: _Pattern) -> dict[int, Line]:
        of_ones = self._layer.sums(dict.fromkeys(pattern.ones, ONE))
        offsets = self._layer.pre_activations(of_ones, self._token)
        lines = {row: Line(offset) for row, offset in offsets.items() if offset}
        for register, neuron in enumerate(pattern.registers):
            for row, weight in self._layer.columns[neuron].items():
                if row in lines and lines[row].weight:
                    raise _Unsupported
                lines[row] = Line(offsets.get(row, ZERO), weight, register)
        return lines

    def _append(self, record: Sequence[int]) -> int:
        start, self._used = self._used, self._used + len(record)
        if self._used > len(self._book):
            self._book = np.pad(self._book, (0, self._used))
        self._book[start : self._used] = record
        return start


def _composed(lines: Mapping[int, Line], registers: Sequence[Line]) -> dict[int, Line]:
    """The same lines, when each register is itself a line."""

    def composed(line: Line) -> Line:
        offset, weight, source = registers[line.register] if line.weight else Line()
        return Line(line.offset + line.weight * offset, line.weight * weight, source)

    return {number: composed(line) for number, line in lines.items()}


def _inside(breakpoints: Sequence[Rational], region: int) -> Rational:
    """A value in the region. No register is negative, and every breakpoint is positive."""
    if region % 2:
        return breakpoints[region // 2]
    low = breakpoints[region // 2 - 1] if region else ZERO
    return (low + breakpoints[region // 2]) / 2 if region < 2 * len(breakpoints) else low + 1


def _whole(number: Rational) -> int:
    if number.denominator != 1 or abs(number) >= 1 << WORD_BITS:
        raise _Unsupported
    return int(number)
