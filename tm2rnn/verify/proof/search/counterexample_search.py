"""Looks for a run that goes wrong, by symbolic execution: it steps regions but never joins them.

An input's cells are chosen only as the run reads them, so one region stands for many runs.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count, islice, product, zip_longest
from random import Random
from typing import NamedTuple

from tm2rnn.core.inputs import BOUNDARY, Input
from tm2rnn.ir.network.model import initial_on
from tm2rnn.verify.proof.invariants.region import Region
from tm2rnn.verify.proof.invariants.stores import SymbolicQueue
from tm2rnn.verify.proof.invariants.system import Case, Step, System
from tm2rnn.verify.proof.invariants.tracks import Cells, Counts, Shape
from tm2rnn.verify.proof.search.witness import Witness, symbols_in, witness_of

_QUEUES_TRIED = 64
_REGIONS_BEFORE_WALKS = 200
_FIRST_WALK = 128


class Candidate(NamedTuple):
    """On this input, the hidden state at this time should be wrong. A replay must confirm that."""

    input: Input
    time: int
    witness: Witness


class _Path(NamedTuple):
    """A run as a linked list, from its last case back to its start."""

    case: Case
    step: Step | None = None
    before: "_Path | None" = None


def find_candidates(system: System) -> Iterator[Candidate | None]:
    """Yields one item for each region that it tries, so that the caller can limit the work."""
    shortest = _breadth_first(system)
    yield from islice(shortest, _REGIONS_BEFORE_WALKS)
    for pair in zip_longest(shortest, _random_walks(system)):
        yield from pair


def _breadth_first(system: System) -> Iterator[Candidate | None]:
    """Prefers activation patterns that have seldom been seen, and then short runs."""
    seen, order = Counter[Hashable](), count()
    waiting = [(0, next(order), _Path(case)) for case in _starts(system)]
    while waiting:
        *_, path = heappop(waiting)
        yield (candidate := _candidate(system, path))
        for step in () if candidate else _steps(system, path):
            pattern = step.after.control, step.after.region.neurons_on
            heappush(waiting, (seen[pattern], next(order), _Path(step.after, step, path)))
            seen[pattern] += 1


def _random_walks(system: System) -> Iterator[Candidate | None]:
    """Each walk is longer than the last, and avoids steps that stop the machine."""
    random, starts = Random(0), list(_starts(system))
    for length in count(_FIRST_WALK, _FIRST_WALK):
        path = _Path(random.choice(starts))
        for _ in range(length):
            yield (candidate := _candidate(system, path))
            steps = [] if candidate else list(_steps(system, path))
            if not steps:
                break
            step = random.choice([x for x in steps if x.after.control.state is not None] or steps)
            path = _Path(step.after, step, path)


def _steps(system: System, path: _Path) -> Iterator[Step]:
    """A replay gives a machine `$` and then its first token for ever, so no others are tried."""
    usual = system.network.alphabet[0] if path.step else BOUNDARY
    steps = system.steps(path.case)
    return (x for x in steps if x.token == usual) if system.semantics.has_token_weights else steps


def _starts(system: System) -> Iterator[Case]:
    network, store = system.network, system.semantics.input_store
    # A region forgets where a queue's input ends and its pushed cells begin, so try actual inputs.
    if isinstance(store, SymbolicQueue):
        symbols = network.signature.symbols
        words = (word for size in range(_QUEUES_TRIED) for word in product(symbols, repeat=size))
        for given in map(Input, islice(words, _QUEUES_TRIED)):
            yield system.start_with(store.shapes_holding(given), initial_on(network, given))
    yield from system.starts


def _candidate(system: System, path: _Path) -> Candidate | None:
    violation = system.violation(path.case)
    if violation is None:
        return None
    witness = witness_of(system, violation._replace(step=path.step))
    splits, tokens = [(path.case.region, witness.region)], []
    while path.step and path.before:
        splits.append((path.before.case.region, path.step.part))
        tokens.append(path.step.token)
        path = path.before
    given = _input_of(system, path.case.region, splits[::-1], tokens[::-1])
    return Candidate(given, len(tokens), witness)


def _input_of(
    system: System, start: Region, splits: Sequence[tuple[Region, Region]], tokens: Sequence[str]
) -> Input:
    """The input of a run. Each split is a region of the run, with the part that the run took."""
    tracks = list(system.semantics.inputs)
    if not tracks:
        read = tuple(token for token in tokens if token != BOUNDARY)
        return Input(count=len(read)) if system.network.signature.takes_count else Input(read)
    shapes = [_revealed(start, splits, track.index) for track in tracks]
    if isinstance(shapes[0], Counts):
        return Input(count=int(shapes[0].low))
    *left, right = map(symbols_in, tracks, shapes)
    before = left[0][::-1] if left else ()
    return Input(before + right, len(before))


def _revealed(start: Region, splits: Sequence[tuple[Region, Region]], index: int) -> Shape:
    """What a track held at the start: whatever a split revealed of it was there all along."""
    shape = start.shapes[index]
    for region, part in splits:
        match shape, region.shapes[index], part.shapes[index]:
            case Cells(known, _), Cells(old, _), Cells(new, _):
                shape = Cells(known + new[len(old) :], True)
            case Counts(low, high), Counts(old_low, _), Counts(new_low, _):
                shape = Counts(low + new_low - old_low, high)
    return shape
