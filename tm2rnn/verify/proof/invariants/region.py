"""Sets of points, where a point is the contents of every track and the value of every neuron."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from operator import mul
from typing import NamedTuple, TypeAlias, TypeVar

from tm2rnn.core.affine import Affine, combine, variable
from tm2rnn.verify.proof.invariants.hull import Hull
from tm2rnn.verify.proof.invariants.inequalities import (
    EMPTY,
    Bound,
    Interval,
    bounds_under,
    tightest,
)
from tm2rnn.verify.proof.invariants.tracks import Shape, Track, track_index

_Answer = TypeVar("_Answer")

# Narrowing is sound wherever it stops, and some regions could be narrowed for ever.
_NARROWING_ROUNDS = 3

SplitAdvice: TypeAlias = Callable[["Region", Affine[int], bool], tuple[Track, int] | None]
"""Given a form and whether it may be negative, suggests arguments for `Region.split`."""


class Space(NamedTuple):
    """Coordinates below 0 are the tracks' variables, and those from 0 to `neurons` are neurons."""

    tracks: Sequence[Track]
    neurons: int
    advice: SplitAdvice
    tick: Callable[[], None]
    """Called often, so that it can end the work by raising an exception."""


@dataclass(frozen=True)
class Region:
    """The points of the hull at which every track has its shape, and every cut is at least 0.

    A neuron that varies is at least 0 too, because it is a ReLU's output or a seed.
    """

    space: Space
    shapes: tuple[Shape, ...]
    hull: Hull
    cuts: tuple[Affine[int], ...] = ()
    _known_bounds: dict[Hashable, Interval] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def of(
        cls, space: Space, shapes: Iterable[Shape], hull: Hull, cuts: tuple[Affine[int], ...] = ()
    ) -> Region | None:
        """The region, narrowed by what its constraints imply. None if it has no points."""
        region = cls(space, tuple(shapes), hull, cuts)._pinned()
        for _ in range(_NARROWING_ROUNDS):
            if region is None or region._is_independent:
                return region
            before, region = region, region._narrowed()
            if region == before:
                return before
        return None if region is None or region.is_empty else region

    @cached_property
    def _coupled(self) -> set[int]:
        """The pivots whose bounds depend on more than their own track's shape."""
        hull = self.hull
        coupled = {pivot for pivot in hull.directions if pivot >= 0}
        for track, _ in self.open_tracks():
            if not all(at in hull.directions for at in track.variables):
                coupled.update(*(hull.coordinate(at).terms for at in track.variables))
        return coupled.union(*(hull.express(cut).terms for cut in self.cuts))

    @property
    def _is_independent(self) -> bool:
        """Whether the open tracks vary independently, and determine every other coordinate."""
        free = {at for track, _ in self.open_tracks() for at in track.variables}
        return not self.cuts and self.hull.directions.keys() == free

    @property
    def is_empty(self) -> bool:
        intervals = (self.bounds(variable(pivot)) for pivot in self._coupled)
        return self._rows is None or EMPTY in intervals

    def open_tracks(self) -> Iterator[tuple[Track, Shape]]:
        pairs = zip(self.space.tracks, self.shapes, strict=True)
        return ((track, shape) for track, shape in pairs if not shape.closed)

    @cached_property
    def neurons_on(self) -> frozenset[int]:
        return frozenset(at for at in self.hull.support() if 0 <= at < self.space.neurons)

    def bounds(self, form: Affine[int]) -> Interval:
        """Bounds on a function of the pivots."""
        if self._coupled.isdisjoint(form.terms):
            return self.rough_bounds(form)
        # Many neurons share a slope, up to its scale.
        scale = form.terms[min(form.terms)]
        slope = {pivot: each / scale for pivot, each in form.terms.items()}
        if (key := frozenset(slope.items())) not in self._known_bounds:
            self._known_bounds[key] = bounds_under(self._rows, Affine(slope), self.space.tick)
        low, high = (form.constant + scale * end for end in self._known_bounds[key])
        return (low, high) if scale > 0 else (high, low)

    def rough_bounds(self, form: Affine[int]) -> Interval:
        """Bounds from the tracks' corners alone, which are cheap but ignore all coupling."""
        low: Bound = form.constant
        high = low
        if max(form.terms, default=-1) >= 0:
            return -inf, inf
        for index in {track_index(pivot) for pivot in form.terms}:
            track = self.space.tracks[index]
            slopes = [form.terms.get(at, 0) for at in track.variables]
            levels = [sum(map(mul, slopes, corner)) for corner in track.corners(self.shapes[index])]
            low, high = low + min(levels), high + max(levels)
        return low, high

    def includes(self, other: Region) -> bool:
        tracks = zip(self.space.tracks, self.shapes, other.shapes, strict=True)
        shapes = (track.includes(ours, theirs) for track, ours, theirs in tracks)
        return not self.cuts and all(shapes) and self.hull.includes(other.hull)

    def with_shape(self, track: Track, shape: Shape) -> Region | None:
        shapes = (*self.shapes[: track.index], shape, *self.shapes[track.index + 1 :])
        return Region.of(self.space, shapes, self.hull, self.cuts)

    def narrowed_shape(self, track: Track, shape: Shape, number: Affine[int]) -> Shape | None:
        """What is left of a shape whose number is this function of the pivots."""
        low, high = self.bounds(number)
        return track.narrowed(shape, low, high) if low <= high else None

    def split(self, track: Track, last: int = 0) -> Split:
        shapes = track.split(self.shapes[track.index], last)
        return Split(self.with_shape(track, each) for each in shapes)

    def split_as_advised(self, form: Affine[int], may_be_negative: bool) -> Split | None:
        """A split of some track that helps to tell where a function of the pivots is above 0."""
        advice = self.space.advice(self, form, may_be_negative)
        return self.split(*advice) if advice else None

    def split_by_sign(self, form: Affine[int], is_whole: bool) -> Split:
        """Into form <= 0 and form >= 0, or form >= 1 if it takes only whole values."""
        sides = combine([(-1, form)]), combine([(1, form)], -is_whole)
        return Split(
            Region.of(self.space, self.shapes, self.hull, (*self.cuts, each)) for each in sides
        )

    @cached_property
    def _rows(self) -> list[Affine[int]] | None:
        rows = [row for track, shape in self.open_tracks() for row in track.inequalities(shape)]
        neurons = map(self.hull.coordinate, self._varying_neurons(self.hull))
        return tightest([*map(self.hull.express, (*rows, *self.cuts)), *neurons])

    def _varying_neurons(self, hull: Hull) -> set[int]:
        return {
            at for each in hull.directions.values() for at in each if 0 <= at < self.space.neurons
        }

    def _pinned(self) -> Region | None:
        """Fixes the variables of every closed track in the hull."""
        hull: Hull | None = self.hull
        for track, shape in zip(self.space.tracks, self.shapes, strict=True):
            if shape.closed:
                for at, value in zip(track.variables, track.corners(shape)[0], strict=True):
                    hull = hull and hull.where(at, value)  # type: ignore[arg-type]
        if hull is None:
            return None
        if hull is not self.hull:
            fixed = self._varying_neurons(self.hull) - self._varying_neurons(hull)
            if any(hull.point.get(at, 0) < 0 for at in fixed):
                return None
        return Region(self.space, self.shapes, hull, self.cuts)

    def _narrowed(self) -> Region | None:
        """Moves what the inequalities imply into the hull and shapes, as a step drops the cuts."""
        if self._rows is None:
            return None
        hull: Hull | None = self.hull
        # A sum such as n + m may be fixed although no pivot is.
        bounded = self._coupled.union(*(cut.terms for cut in self.cuts))
        intervals = {at: self.bounds(self.hull.coordinate(at)) for at in bounded}
        if EMPTY in intervals.values():
            return None
        for at, (low, high) in intervals.items():
            if low == high:
                hull = hull and hull.where(at, low)  # type: ignore[arg-type]
        shapes = list(self.shapes)
        for track, shape in self.open_tracks():
            if track.number in self.hull.directions and track.number not in intervals:
                continue
            narrow = self.narrowed_shape(track, shape, self.hull.coordinate(track.number))
            if narrow is None:
                return None
            shapes[track.index] = narrow
        return Region(self.space, tuple(shapes), hull, self.cuts)._pinned() if hull else None


class Split(Exception):
    """Raised when a question has no one answer in a region. The parts cover that region."""

    def __init__(self, parts: Iterable[Region | None]) -> None:
        self.parts = [part for part in parts if part]


def decide(
    region: Region, question: Callable[[Region], _Answer]
) -> Iterator[tuple[Region, _Answer]]:
    """Splits the region until the question has an answer in each part, and yields the pairs."""
    waiting = [region]
    while waiting:
        part = waiting.pop()
        part.space.tick()
        try:
            answer = question(part)
        except Split as split:
            waiting += reversed(split.parts)
        else:
            yield part, answer
