"""Many runs of one network in machine words, and the host's part in running a loop on them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import chain
from typing import Any, Self

import numpy as np

from tm2rnn.core.affine import Vector
from tm2rnn.core.devices import CPU, Device, Rows
from tm2rnn.core.jit import Loop, Words, words
from tm2rnn.core.lookup import empty_lookup
from tm2rnn.core.memory import within_memory
from tm2rnn.runtime.backends.base import Tokens
from tm2rnn.runtime.backends.kernel.matrix import Columns
from tm2rnn.runtime.backends.kernel.packing import to_numbers, to_words
from tm2rnn.runtime.backends.kernel.pattern_step import MAX_REGISTERS, Patterns
from tm2rnn.runtime.backends.kernel.patterns import PatternCache
from tm2rnn.runtime.backends.kernel.statuses import NEEDS_LIMBS, NEEDS_PATTERN, NEEDS_RING, OK
from tm2rnn.runtime.backends.kernel.step import (
    ACTIVE,
    COUNTS,
    FIRST_TOKEN,
    LAST_TOKEN,
    STEPS,
    UNTIL,
    Layer,
    State,
)
from tm2rnn.runtime.backends.kernel.values import SIZE, Format

_NO_PATTERNS = Patterns(False, False, empty_lookup(0, 0), words([]))
_KEYS_AT_ONCE = 512
_LEAST_YOUNG_STEPS = 10_000


def state_sizes(columns: Columns, format: Format, kept: int = 0, key: int = 0) -> State:
    """With room to keep so many values, and for a key of that length."""
    neurons, height = columns.matrix.neurons, columns.matrix.height
    return State(
        counts=COUNTS,
        neurons=neurons,
        values=SIZE * neurons,
        kept=SIZE * kept,
        limbs=format.rings * format.capacity,
        heads=height,
        are_long=height,
        sums=SIZE * height,
        scratch=height,
        key=2 + max(neurons, key, 2 * MAX_REGISTERS),
    )


def most_runs(sizes: Iterable[Sequence[int]], device: Device) -> int:
    """How many runs with rows of these sizes make a full batch."""
    return max(device.words_per_batch // sum(map(sum, sizes)), device.least_batch)


class Batch:
    """A run takes part in each launch for as long as its status is OK.

    A batch whose rows outgrow the device drops its later runs, so the caller must heed its length.
    """

    def __init__(
        self,
        columns: Columns,
        format: Format,
        sizes: Sequence[Any],
        runs: int,
        device: Device = CPU,
    ) -> None:
        """`sizes` lists the parts of a row, the first of which is a `State`."""
        self.columns, self.format, self.device = columns, format, device
        self.statuses = np.full(runs, OK)
        self._biases = columns.biases << (format.fraction_bits - format.weight_bits)
        self._largest_bias = int(np.abs(self._biases).max(initial=0))
        self._tokens, self.padding = words([]), 0
        self._set_rows(self._fitting(lambda: Rows(sizes, len(self), device)))

    def __len__(self) -> int:
        return len(self.statuses)

    def _set_rows(self, rows: Rows) -> None:
        self.rows, self.state = rows, rows[State]

    def take(self, runs: Sequence[int] | Words, device: Device | None = None) -> Self:
        """A copy of these runs. One on another device can be read, but not launched."""
        taken = copy(self)
        taken._set_rows(self.rows.take(runs, device))
        taken.statuses, taken.device = self.statuses[runs], taken.rows.device
        return taken

    def put(self, by_run: Words) -> Words:
        """An array on the device, without the runs that have been dropped."""
        return self.device.put(by_run[: len(self)])

    def counts(self, slot: int) -> Words:
        """That slot of each run's counts."""
        return self.device.get(self.state.counts[:, slot]).copy()

    def set_counts(self, slot: int, numbers: Words | int) -> None:
        self.state.counts[:, slot] = self.device.put(np.broadcast_to(numbers, len(self)).copy())

    def set_steps(self, steps: Words | int) -> None:
        self.set_counts(STEPS, steps)

    def aim_at(self, last_steps: Words | int) -> None:
        """Lets every run go on, as far as its last step."""
        self.set_counts(UNTIL, last_steps)
        self.statuses[:] = OK

    @property
    def is_running(self) -> bool:
        return bool((self.statuses == OK).any())

    def set_tokens(self, tokens: Sequence[Tokens], first_steps: Words | int = 0) -> None:
        """Each run reads the first of its tokens at that step. They all have one padding."""
        are_same = all(each is tokens[0] for each in tokens)
        lists = [each.first for each in tokens[: 1 if are_same else len(self)]]
        lengths = np.fromiter(map(len, lists), np.int64)
        flat = np.fromiter(chain(*lists), np.int64) if len(lists) > 1 else words(lists[0])
        self._tokens = self.device.put(flat)
        self.padding = tokens[0].padding
        self.set_counts(LAST_TOKEN, np.cumsum(lengths))
        self.set_counts(FIRST_TOKEN, np.cumsum(lengths) - lengths - first_steps)

    def load(self, runs: int | slice, hidden: Vector[int]) -> int:
        """Sets some runs' hidden state, which the format must suit. Returns the rings used."""
        place, put = self.columns.place, self.device.put
        neurons = sorted(hidden, key=place.__getitem__)
        slots, rings = to_words(self.format, map(hidden.__getitem__, neurons))
        self.make_room(len(rings), max(map(len, rings), default=0))
        if isinstance(runs, int) and runs >= len(self):
            return 0
        self.state.counts[runs, ACTIVE] = len(neurons)
        self.state.neurons[runs, : len(neurons)] = put(words([place[each] for each in neurons]))
        self.state.values[runs, : len(slots)] = put(words(slots))
        for ring, limbs in enumerate(rings):
            start = ring * self.format.capacity
            self.state.limbs[runs, start : start + len(limbs)] = put(words(limbs))
        return len(rings)

    def hidden(self, run: int) -> Vector[int]:
        state, get = self.state, self.device.get
        count = int(state.counts[run, ACTIVE])
        slots = get(state.values[run, : SIZE * count]).reshape(-1, SIZE).tolist()
        numbers = to_numbers(self.format, slots, get(state.limbs[run]))
        neurons = map(self.columns.order.__getitem__, get(state.neurons[run, :count]).tolist())
        return {neuron: each for neuron, each in zip(neurons, numbers, strict=True) if each > 0}

    def launch(
        self,
        loop: Loop,
        tables: Callable[[Layer, Patterns], Any],
        patterns: PatternCache | None = None,
        most_steps: int | None = None,
    ) -> bool:
        """Takes every run some way further. True if one stopped for something that it now has."""
        runs, device = np.flatnonzero(self.statuses == OK), self.device
        work = min(device.work_per_run, device.work_per_launch // max(len(runs), 1))
        steps = most_steps or work // self.columns.work_per_step + 1
        if patterns:  # A young cache should soon have its next chance to learn.
            steps = min(steps, max(patterns.steps // max(len(runs), 1), _LEAST_YOUNG_STEPS))
        layer = Layer(
            self.columns.matrix,
            self.format,
            self._biases,
            self._largest_bias,
            self._tokens,
            self.padding,
        )
        before = self.total_steps
        arguments = tables(layer, patterns.tables() if patterns else _NO_PATTERNS)
        self.statuses[runs] = device.launch(loop, arguments, self.rows, runs, steps)
        if patterns:
            patterns.steps += self.total_steps - before
            for key in self.distinct_keys(NEEDS_PATTERN):
                if patterns.may_learn:
                    patterns.learn(key)
        if (self.statuses == NEEDS_LIMBS).any():
            self.make_room(0, self.format.capacity + 1)
        if (self.statuses == NEEDS_RING).any():
            self.make_room(self.format.rings + 1, 0)
        are_served = (self.statuses >= NEEDS_LIMBS) & (self.statuses <= NEEDS_PATTERN)
        self.statuses[are_served] = OK
        return bool(are_served.any())

    @property
    def total_steps(self) -> int:
        return int(self.state.counts[:, STEPS].sum())

    def distinct_keys(self, status: int) -> dict[tuple[int, ...], int]:
        """The keys that runs with this status hold, each with one such run. It may omit some."""
        runs = np.flatnonzero(self.statuses == status)[:_KEYS_AT_ONCE]
        if not len(runs):
            return {}
        keys = self.device.get(self.state.key[self.device.put(runs)]).tolist()
        return {
            tuple(key[1 : 1 + key[0]]): run for key, run in zip(keys, runs.tolist(), strict=True)
        }

    def make_room(self, rings: int, capacity: int) -> None:
        old = self.format
        if rings <= old.rings and capacity <= old.capacity:
            return
        self.format = new = old._replace(
            rings=max(old.rings, _power_of_two(rings)),
            capacity=max(old.capacity, _power_of_two(capacity)),
        )
        # An index into a ring is still right in a longer ring that repeats the old one.
        ring, limb = np.divmod(np.arange(new.rings * new.capacity), new.capacity)
        self.resize(State, "limbs", ring % old.rings * old.capacity + limb % old.capacity)

    def resize(self, part: type[Any], field: str, sources: Words) -> None:
        """As `Rows.resized`, but drops runs until the rest fit."""
        fitting = 2 * most_runs([*self.rows.sizes, [len(sources)]], self.device)
        while len(self) > fitting:
            self._halve()

        def resized() -> Rows:
            rows = copy(self.rows)
            rows.words = rows.words[: len(self)]
            return rows.resized(part, field, sources)

        self._set_rows(self._fitting(resized))

    def _fitting(self, allocate: Callable[[], Rows]) -> Rows:
        return within_memory(allocate, "even one run of the network", self._halve)

    def _halve(self) -> bool:
        if len(self) == 1:
            return False
        self.statuses = self.statuses[: len(self) // 2]
        return True

    def __iter__(self) -> Iterator[tuple[int, int]]:
        """Each run's status and step."""
        return zip(self.statuses.tolist(), self.counts(STEPS).tolist(), strict=True)


def _power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()
