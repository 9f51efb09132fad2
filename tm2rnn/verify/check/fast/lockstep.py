"""The common part of the engines that have an interpreter in each row, beside the network."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from tm2rnn.runtime.backends.kernel.batch import Batch
from tm2rnn.runtime.backends.kernel.compiled import CompiledKernel
from tm2rnn.runtime.backends.kernel.formats import Needs
from tm2rnn.runtime.backends.kernel.statuses import OK
from tm2rnn.runtime.progress import Progress
from tm2rnn.specs.interpreters.table_memory import TableMemory
from tm2rnn.specs.interpreters.table_step import Memory
from tm2rnn.verify.check.comparison import Position
from tm2rnn.verify.check.fast.engine import Positions
from tm2rnn.verify.check.fast.loops import NEEDS_CELLS


class Runs(ABC):
    """Once they have finished, iterating gives their positions, which are made only as needed."""

    batch: Batch

    @abstractmethod
    def launch(self) -> None:
        """Takes the runs some way further, and gives those that stop what they need to go on."""

    @abstractmethod
    def __iter__(self) -> Iterator[Position | None]: ...

    def __len__(self) -> int:
        return len(self.batch)

    def finish(self, needs: Needs, report: Progress) -> Needs:
        """Launches until every run has stopped, or until one shows a need for another format."""
        batch = self.batch
        while batch.is_running:
            self.launch()
            for status in np.flatnonzero(np.bincount(batch.statuses)).tolist():
                if needs != (greater := needs.after(status, batch.format)):
                    return greater
            report(max(batch.total_steps, 0))
        return needs


def confirm_runs(
    kernel: CompiledKernel, start: Callable[[Needs], Runs], report: Progress
) -> Positions:
    """Starts the runs again in each format that they turn out to need, which is only a few."""
    needs = kernel.needs
    with suppress(OverflowError):  # A count has outgrown the interpreter.
        while True:
            runs = start(needs)
            if needs == (needs := runs.finish(needs, report)):
                return runs
    return [None]


def grow_cells(batch: Batch, memory: TableMemory) -> None:
    if (are_full := batch.statuses == NEEDS_CELLS).any():
        batch.statuses[are_full] = OK
        batch.resize(Memory, "cells", memory.grow(batch.rows))
