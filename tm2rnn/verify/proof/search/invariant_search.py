"""Looks for an invariant, by abstract interpretation: it steps cases until no new point appears.

Points are grouped by a *label*, which is mainly the spec's state and the neurons that are on. The
regions of one label are joined: their hulls by Karr's analysis, their words by the longest common
prefix, and their counts by an interval. So the search learns from the network itself which cells
and counts the hidden state keeps track of.

The *resolution* is how many cells of each track, and how many small counts, a label tells apart.
If one resolution is too coarse for a proof, the caller starts again with the next.
"""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from heapq import heappop, heappush
from itertools import count, takewhile
from math import floor, inf
from typing import cast

from tm2rnn.core.affine import variable
from tm2rnn.verify.proof.invariants.checker import Invariant, labelled
from tm2rnn.verify.proof.invariants.memory import SymbolicMemory
from tm2rnn.verify.proof.invariants.region import Region
from tm2rnn.verify.proof.invariants.system import Case, Step, System, Violation
from tm2rnn.verify.proof.invariants.tracks import (
    Cells,
    CounterTrack,
    Counts,
    Shape,
    StackTrack,
    Track,
)
from tm2rnn.verify.proof.search.splitting import function_of

_SPARE_FREE_NEURONS = 2
# From this resolution on, a label also has the neurons that were on one step earlier.
_RESOLUTION_WITH_HISTORY = 3


def search(
    system: System, resolution: int, progress: Callable[[int], None]
) -> Invariant | Violation | None:
    """A violation may be spurious, at a point that only a join brought in.

    The search gives up, with None, if too many neurons are no longer functions of the stores.
    """
    cases: dict[Hashable, Case] = {}
    waiting: list[tuple[int, int, Hashable, Case]] = []
    order = count()
    counters = sum(isinstance(track, CounterTrack) for track in system.space.tracks)
    labeller = partial(_label, system, resolution, counters > 0)

    def to_step() -> Iterator[Case]:
        yield from system.starts
        while waiting:
            *_, label, case = heappop(waiting)
            if cases[label] is case:
                yield case

    if violation := next(filter(None, map(system.violation, system.starts)), None):
        return violation
    for source in to_step():
        for step in system.steps(source):
            for part, label in labelled(labeller, source, step.after):
                old = cases.get(label)
                if old and old.region.includes(part):
                    continue
                region = _join(system, old.region, part, step, resolution) if old else part
                case = cases[label] = Case(step.after.control, region)
                if violation := system.violation(case):
                    return violation._replace(step=step)
                # A subtraction that stops at 0 forgets a count that a neuron may still hold.
                if _free_neurons(system, region) > counters + _SPARE_FREE_NEURONS:
                    return None
                # The most general cases go first, as they soon absorb the others' successors.
                heappush(waiting, (-len(region.hull.directions), next(order), label, case))
        progress(len(cases))
    return Invariant(labeller, cases)


def _label(
    system: System, resolution: int, has_counters: bool, source: Case, case: Case
) -> Hashable:
    memory, cells = SymbolicMemory(case.region), list[int]()
    for track in system.space.tracks:
        if isinstance(track, StackTrack):
            cells += (memory.cell(track, depth) for depth in range(resolution))
            if track.may_end_in_zeros:
                cells.append(min(len(memory.cells[track.index].known), resolution + 2))
        else:
            for bound in range(1, resolution + 1):
                memory.is_at_least(memory.value(track.number), bound)
    if has_counters:
        # This records the guards' comparisons, so that no interval spans a guard's constant.
        system.semantics.claims(case.control, memory)
    history = source.region.neurons_on if resolution >= _RESOLUTION_WITH_HISTORY else None
    return case.control, case.region.neurons_on, history, tuple(cells), tuple(memory.comparisons)


def _free_neurons(system: System, region: Region) -> int:
    return sum(pivot >= 0 and pivot not in system.layer.whole for pivot in region.hull.directions)


def _join(system: System, old: Region, new: Region, step: Step, resolution: int) -> Region:
    shapes: list[Shape] = []
    for track, one, other in zip(old.space.tracks, old.shapes, new.shapes, strict=True):
        if track.includes(one, other):
            shapes.append(one)
        elif isinstance(track, StackTrack):
            shapes.append(_common_prefix(track, cast(Cells, one), cast(Cells, other)))
        else:
            thresholds = _thresholds(system, track, step, resolution)
            shapes.append(_widened(cast(Counts, one), cast(Counts, other), thresholds))
    return Region(old.space, tuple(shapes), old.hull.join(new.hull))


def _common_prefix(track: StackTrack, one: Cells, other: Cells) -> Cells:
    longest = max(len(one.known), len(other.known))
    pairs = zip(track.first(one, longest), track.first(other, longest), strict=False)
    return Cells(tuple(x for x, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)), False)


def _widened(old: Counts, new: Counts, thresholds: set[int]) -> Counts:
    """An end that moves goes on to the next threshold, so that large constants cost few steps."""
    low, high = min(old.low, new.low), max(old.high, new.high)
    if thresholds and low < old.low:
        low = max(each for each in thresholds if each <= low)
    if thresholds and high > old.high:
        high = min(each for each in (inf, *thresholds) if each >= high)
    return Counts(low, high)


def _thresholds(system: System, track: Track, step: Step, resolution: int) -> set[int]:
    """The small counts that labels tell apart, and those near which a neuron turns on or off.

    There are none while the count is a constant, because the step then shows no slopes.
    """
    hull, new_count = step.driven.hull, step.changed.get(track.number, variable(track.number))
    if not hull.express(new_count).terms:
        return set()
    crossings, shift = {0}, int(new_count.constant)
    for at in system.layer.drives_in(step.driven):
        drive = hull.coordinate(at)
        if drive.terms and (own := function_of(track, hull, drive)):
            crossings.add(floor(-own.constant / own.terms[track.number]))
    # A neuron that turns on in this step may affect the others only after the next.
    near = {x + k * shift + offset for x in crossings for k in (0, 1, 2) for offset in (-1, 0, 1)}
    return near.union(range(resolution + 1))
