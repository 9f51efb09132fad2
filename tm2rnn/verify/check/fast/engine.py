"""Takes a check's inputs through a compiled loop, in batches that fit the device."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, takewhile
from time import perf_counter
from typing import ClassVar, Protocol

import numpy as np

from tm2rnn.core.affine import Affine
from tm2rnn.core.devices import CPU, Device
from tm2rnn.core.inputs import Input
from tm2rnn.core.jit import Loop
from tm2rnn.core.memory import within_memory
from tm2rnn.ir.layout.encodings.positional import PositionalQueue
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.network.weights import Weights
from tm2rnn.runtime.backends.kernel.batch import state_sizes
from tm2rnn.runtime.backends.kernel.compiled import CompiledKernel
from tm2rnn.runtime.backends.kernel.formats import Needs
from tm2rnn.runtime.backends.kernel.values import FEET
from tm2rnn.runtime.backends.sparse import SparseLayer
from tm2rnn.runtime.progress import Progress
from tm2rnn.verify.check.comparison import Position

# An early fault should not wait for a large batch, so a batch grows only from a quick one.
_QUICK_SECONDS, _BATCH_GROWTH = 0.5, 8
_WORDS_PER_SYMBOL = 3


class Positions(Protocol):
    """For each run, the position up to which it is right, or None for its start."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Position | None]: ...


class Engine(ABC):
    loop: ClassVar[Loop]

    def __init__(self, weights: Weights, read_outs: Sequence[Affine[int]], device: Device) -> None:
        self.kernel = CompiledKernel(weights, read_outs, SparseLayer(weights, read_outs))
        self._device = device

    def batches(
        self, inputs: Iterable[Input], report: Progress
    ) -> Iterator[tuple[list[Input], Positions]]:
        inputs, waiting, size = iter(inputs), deque[Input](), self._device.first_batch
        while True:
            waiting.extend(islice(inputs, max(size - len(waiting), 0)))
            if not waiting:
                return
            started, chosen = perf_counter(), self._fitting(list(islice(waiting, size)))
            positions = self._confirm_some(chosen.copy(), report) if chosen else [None]
            if len(positions) < len(chosen):
                size = len(positions)
            elif len(chosen) == size and perf_counter() - started < _QUICK_SECONDS:
                size *= _BATCH_GROWTH
            yield [waiting.popleft() for _ in range(len(positions))], positions

    def _confirm_some(self, inputs: list[Input], report: Progress) -> Positions:
        def halve() -> bool:
            del inputs[len(inputs) // 2 :]
            return bool(inputs)

        attempt = partial(self._confirm, inputs, None, self._device, report)
        return within_memory(attempt, "even one run of the network", halve)

    def _expect_queues(self, network: Network) -> None:
        """A queue of all ones fits in a tail, which would then be compared in full at each step."""
        stores = network.layout.stores if network.layout else ()
        if any(isinstance(store.encoding, PositionalQueue) for store in stores):
            self.kernel.needs = Needs(FEET)

    def resume(self, given: Input, start: Position, report: Progress) -> Position:
        """Goes on from a step that Python has confirmed. One run alone is quickest on the CPU."""
        (position,) = self._confirm([given], start, CPU, report)
        return position or start

    def _fitting(self, inputs: list[Input]) -> list[Input]:
        """As many of the inputs as make one batch. It ends before any that Python must start."""
        kernel, device = self.kernel, self._device
        width = sum(state_sizes(kernel.columns, kernel.format_for(kernel.needs, ())))
        longest = np.maximum.accumulate([len(given.symbols) for given in inputs])
        totals = np.arange(len(inputs)) * (width + _WORDS_PER_SYMBOL * longest)
        most = max(int((totals < device.words_per_batch).sum()), device.least_batch)
        return list(takewhile(self._can_start, inputs[:most]))

    def _can_start(self, given: Input) -> bool:
        return True

    @abstractmethod
    def _confirm(
        self, inputs: Sequence[Input], start: Position | None, device: Device, report: Progress
    ) -> Positions:
        """The positions of the first few inputs, and at least one. Only one input has a start."""
