"""The array engine behind the `Backend` interface."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import cast

import numpy as np

from tm2rnn.core import limits
from tm2rnn.core.affine import Vector
from tm2rnn.core.exact import Rational, as_key
from tm2rnn.runtime.backends.arrays.engine import Chunk, Engine, Runs
from tm2rnn.runtime.backends.arrays.library import Array, Capacity, Host
from tm2rnn.runtime.backends.base import UNKNOWN, FinalState, PrecisionExhausted, Recording, Tokens

_TOKENS_PER_RECORDING = 2**22


class Arrays(Engine):
    def start(self, initial: Vector[int], tokens: Tokens) -> "ArrayRun":
        return ArrayRun(self, initial, tokens)

    def finish(
        self,
        initials: Sequence[Vector[int]],
        tokens: Sequence[Tokens],
        until: int | Host,
        watch: bool,
        report: Callable[[int], object],
    ) -> list[FinalState]:
        runs = Runs.of(initials, tokens, np.full(len(initials), until))
        return self.fitting(partial(self._finish, runs, watch, report))

    def _finish(self, runs: Runs, watch: bool, report: Callable[[int], object]) -> list[FinalState]:
        ends: dict[int, FinalState] = {}
        steps = 0
        for chunk in self.sweep(runs):
            offsets = chunk.flagged(_is_watched_nonzero(chunk)) if watch else chunk.counts
            chunk.stopped = offsets < chunk.counts
            is_exhausted = chunk.is_exhausted & ~chunk.stopped
            ended = np.flatnonzero(chunk.stopped | chunk.is_finished | is_exhausted)
            lasts = np.minimum(offsets, chunk.counts - 1)[ended]
            for run, last, hidden, ran_out in zip(
                chunk.runs[ended].tolist(),
                lasts.tolist(),
                chunk.hidden(lasts.clip(0), ended),
                is_exhausted[ended].tolist(),
                strict=True,
            ):
                if last < 0:  # Floats could not even hold the initial state.
                    ends[run] = FinalState(0, partial(runs.initials.__getitem__, run), True)
                else:
                    ends[run] = FinalState(chunk.first_step + last, hidden, ran_out)
            report(steps := steps + int(offsets.sum()))
        return [ends[run] for run in range(len(runs.initials))]

    def record(self, initial: Vector[int], stream: Sequence[int]) -> Iterator[Recording]:
        tokens = np.asarray(stream, np.int64)
        starts = np.flatnonzero(tokens == tokens[0])
        lengths = np.diff(starts, append=len(tokens))
        cuts = np.flatnonzero(np.diff(starts // _TOKENS_PER_RECORDING)) + 1
        for each, sizes in zip(np.split(starts, cuts), np.split(lengths, cuts), strict=True):
            runs = Runs([initial] * len(each), tokens, each, sizes, 0, sizes)
            yield self.fitting(partial(self._record, runs))

    def _record(self, runs: Runs) -> Recording:
        numbers: dict[object, int] = {}
        distinct: dict[int, tuple[Rational, ...]] = {}
        indices = np.full(runs.lengths.sum(), UNKNOWN)
        for chunk in self.sweep(runs):
            times = chunk.first_step + np.arange(chunk.length)[:, None]
            wanted = np.flatnonzero(chunk.is_valid & (times > 0))
            if len(wanted):
                found, which = self.read_outs.distinct(chunk.sums(), wanted)
                renumbered = [numbers.setdefault(as_key(row), len(numbers)) for row in found]
                distinct |= zip(renumbered, found, strict=True)
                places = runs.starts[chunk.runs] - runs.starts[0] + times - 1
                indices[places.take(wanted)] = np.take(renumbered, which)
        return Recording(list(distinct.values()), cast("Sequence[int]", indices))


def _is_watched_nonzero(chunk: Chunk) -> Array:
    """For each state, whether its first read-out is not zero."""
    return chunk.engine.read_outs.nonzero(chunk.sums())[:, 0]


class ArrayRun:
    """A batch of one run. It computes a chunk ahead, so that single steps are cheap."""

    def __init__(self, engine: Engine, initial: Vector[int], tokens: Tokens) -> None:
        self.steps = 0
        self._engine, self._initial = engine, initial
        self._run = Runs.of([initial], [tokens], np.array([limits.UNBOUNDED]))
        self._capacity: Capacity | None = None
        self._chunk: Chunk | None = None
        self._watched: Host | None = None

    def _current_chunk(self) -> Chunk:
        """If the capacity has shrunk, the run is replayed up to here in shorter chunks."""
        if self._capacity != self._engine.library.capacity:
            self._capacity, self._chunk = self._engine.library.capacity, None
            self._chunks = self._engine.sweep(self._run)
        while not self._chunk or self.steps >= self._chunk.first_step + self._chunk.length:
            self._chunk, self._watched = next(self._chunks), None
        return self._chunk

    def hidden(self) -> Vector[int]:
        return self._engine.fitting(self._hidden)

    def _hidden(self) -> Vector[int]:
        chunk = self._current_chunk()
        if not chunk.trail.valid_states[0]:
            return self._initial
        return chunk.hidden(np.array([self.steps - chunk.first_step]), np.array([0]))[0]()

    def advance(self, until: int, *, watch: bool = False) -> bool:
        return self._engine.fitting(partial(self._advance, until, watch))

    def _advance(self, until: int, watch: bool) -> bool:
        chunk = self._current_chunk()
        now, valid_states = self.steps - chunk.first_step, int(chunk.trail.valid_states[0])
        end = min(until - chunk.first_step, chunk.length, valid_states - 1)
        if watch and valid_states:
            if self._watched is None:
                flags = self._engine.library.get(_is_watched_nonzero(chunk))
                self._watched = np.flatnonzero(flags)
            ahead = self._watched[self._watched >= now]
            if len(ahead) and ahead[0] <= end:
                self.steps = chunk.first_step + int(ahead[0])
                return bool(ahead[0] == now)
        if not valid_states or (self.steps < until and end == now):
            raise PrecisionExhausted
        self.steps = chunk.first_step + max(end, now)
        return False
