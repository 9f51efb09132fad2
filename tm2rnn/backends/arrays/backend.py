"""The array engine as a back end."""

from collections.abc import Callable, Iterator, Sequence
from typing import cast

import numpy as np

from tm2rnn import limits
from tm2rnn.affine import Vector
from tm2rnn.backends.arrays.engine import Engine, Runs, Stretch
from tm2rnn.backends.arrays.library import Host
from tm2rnn.backends.base import UNKNOWN, Ending, PrecisionExhausted, Recording, Tokens
from tm2rnn.exact import Rational, as_key

_TOKENS_A_RECORDING = 2**22


class Arrays(Engine):
    def start(self, initial: Vector[int], tokens: Tokens) -> "ArrayRun":
        return ArrayRun(self, initial, tokens)

    def finish(
        self,
        initials: Sequence[Vector[int]],
        tokens: Sequence[Tokens],
        until: int,
        watch: bool,
        report: Callable[[int], object],
    ) -> list[Ending]:
        endings: dict[int, Ending] = {}
        steps = 0
        for stretch in self.sweep(Runs.of(initials, tokens, np.full(len(initials), until))):
            offsets = _first_nonzero(stretch) if watch else stretch.counts
            stretch.stopped = offsets < stretch.counts
            is_exhausted = stretch.is_exhausted & ~stretch.stopped
            ended = np.flatnonzero(stretch.stopped | stretch.is_finished | is_exhausted)
            lasts = np.minimum(offsets, stretch.counts - 1)[ended]
            for run, last, hidden, ran_out in zip(
                stretch.runs[ended].tolist(),
                lasts.tolist(),
                stretch.hidden(lasts.clip(0), ended),
                is_exhausted[ended].tolist(),
                strict=True,
            ):
                if last < 0:
                    endings[run] = Ending(0, lambda run=run: initials[run], True)  # type: ignore[misc]
                else:
                    endings[run] = Ending(stretch.first_step + last, hidden, ran_out)
            report(steps := steps + int(offsets.sum()))
        return [endings[run] for run in range(len(initials))]

    def record(self, initial: Vector[int], stream: Sequence[int]) -> Iterator[Recording]:
        tokens = np.asarray(stream, np.int64)
        starts = np.flatnonzero(tokens == tokens[0])
        lengths = np.diff(starts, append=len(tokens))
        cuts = np.flatnonzero(np.diff(starts // _TOKENS_A_RECORDING)) + 1
        for each, sizes in zip(np.split(starts, cuts), np.split(lengths, cuts), strict=True):
            yield self._record(Runs([initial] * len(each), tokens, each, sizes, 0, sizes))

    def _record(self, runs: Runs) -> Recording:
        numbers: dict[object, int] = {}
        distinct: list[tuple[Rational, ...]] = []
        indices = np.full(runs.lengths.sum(), UNKNOWN)
        for stretch in self.sweep(runs):
            times = stretch.first_step + np.arange(stretch.length)[:, None]
            wanted = np.flatnonzero(stretch.is_valid & (times > 0))
            if len(wanted):
                found, which = self.read_outs.distinct(stretch.sums(), wanted)
                renumbered = [numbers.setdefault(as_key(row), len(numbers)) for row in found]
                for number, row in zip(renumbered, found, strict=True):
                    distinct += [row] * (number == len(distinct))
                places = runs.starts[stretch.runs] - runs.starts[0] + times - 1
                indices[places.take(wanted)] = np.take(renumbered, which)
        return Recording(distinct, cast("Sequence[int]", indices))


def _first_nonzero(stretch: Stretch) -> Host:
    return stretch.flagged(stretch.engine.read_outs.nonzero(stretch.sums())[:, 0])


class ArrayRun:
    """A batch of one. It works a stretch ahead, so that a single step need not wait for it."""

    def __init__(self, engine: Engine, initial: Vector[int], tokens: Tokens) -> None:
        self.steps = 0
        self._initial = initial
        self._stretches = engine.sweep(Runs.of([initial], [tokens], np.array([limits.UNBOUNDED])))
        self._begin(next(self._stretches))

    def _begin(self, stretch: Stretch) -> None:
        self._stretch = stretch
        self._watched: Host | None = None

    def hidden(self) -> Vector[int]:
        if not self._stretch.trail.sound[0]:
            return self._initial
        offset = np.array([self.steps - self._stretch.first_step])
        return self._stretch.hidden(offset, np.array([0]))[0]()

    def advance(self, until: int, *, watch: bool = False) -> bool:
        stretch = self._stretch
        now, sound = self.steps - stretch.first_step, int(stretch.trail.sound[0])
        end = min(until - stretch.first_step, stretch.length, sound - 1)
        if watch and sound:
            if self._watched is None:
                read_outs = stretch.engine.read_outs
                flags = stretch.engine.library.get(read_outs.nonzero(stretch.sums())[:, 0])
                self._watched = np.flatnonzero(flags)
            ahead = self._watched[self._watched >= now]
            if len(ahead) and ahead[0] <= end:
                self.steps = stretch.first_step + int(ahead[0])
                return bool(ahead[0] == now)
        if not sound or (self.steps < until and end == now):
            raise PrecisionExhausted
        self.steps = stretch.first_step + max(end, now)
        if end == stretch.length:
            self._begin(next(self._stretches))
        return False
