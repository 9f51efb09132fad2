"""The memory of a batch of runs, and the CPU as a device that launches a compiled loop on it."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from itertools import accumulate
from typing import Any, Self, TypeVar, cast

import numpy as np
from numba.core import config

from tm2rnn.core.jit import Loop, Words

_Part = TypeVar("_Part", bound=tuple[Any, ...])

CORES: int = cast(Any, config).NUMBA_NUM_THREADS


class Device:
    """This class is the CPU. Work is counted in the multiplications that a step may take."""

    work_per_run = 3 * 10**8
    """The most for one run in one launch, so that Ctrl-C never waits long."""
    work_per_launch = CORES * work_per_run
    words_per_batch = 2**21
    """Runs are batched until their rows fill this much memory."""
    least_batch = first_batch = CORES

    def zeros(self, runs: int, width: int) -> Words:
        return np.zeros((runs, width), np.int64)

    def put(self, array: Words) -> Words:
        return array

    def get(self, array: Words) -> Words:
        return array

    def launch(self, loop: Loop, tables: Any, rows: "Rows", runs: Words, steps: int) -> Words:
        """The status of each of these runs, after it has taken at most so many steps."""
        addresses = with_addresses(tables, lambda array: array.ctypes.data)
        statuses = np.zeros(len(runs), np.int64)

        size = len(runs) // (8 * CORES) + 1
        parts = iter([slice(start, start + size) for start in range(0, len(runs), size)])

        def work_through(parts: Iterable[slice], _kept_alive: object = tables) -> None:
            for part in parts:
                loop.on_cpu(addresses, rows.offsets, rows.words, runs[part], steps, statuses[part])

        if (helpers := min(len(runs), CORES) - 1) < 1:
            work_through([slice(None)])
            return statuses
        work_through([slice(0)])  # Any compiling happens here, where Ctrl-C can end it.
        with ThreadPoolExecutor(helpers) as threads:
            helping = [threads.submit(work_through, parts) for _ in range(helpers)]
            work_through(parts)
        for each in helping:
            each.result()
        return statuses


CPU = Device()


def with_addresses(tables: Any, address_of: Callable[[Any], int]) -> Any:
    """The same tuples, with each array replaced by its address."""
    if isinstance(tables, tuple):
        fields = [with_addresses(each, address_of) for each in tables]
        return tuple.__new__(type(tables), fields)
    return int(tables) if isinstance(tables, int | np.integer) else np.uint64(address_of(tables))


class Rows:
    """A row of words for each run. `sizes` gives each *part*, as a named tuple of fields' sizes.

    Indexing by a part's class gives that part for all the runs, with a matrix for each field.
    """

    def __init__(self, sizes: Sequence[Any], runs: int, device: Device = CPU) -> None:
        self.sizes, self.device = tuple(sizes), device
        self.offsets, width = _lay_out(self.sizes)
        self.words = device.zeros(runs, width)

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, kind: type[_Part]) -> _Part:
        part = list(map(type, self.sizes)).index(kind)
        fields = zip(self.offsets[part], self.sizes[part], strict=True)
        return kind(*(self.words[:, at : at + size] for at, size in fields))

    def take(self, runs: Sequence[int] | Words, device: Device | None = None) -> Self:
        """A copy of these runs' rows, by default on the same device."""
        taken = copy(self)
        taken.words = self.words[self.device.put(np.asarray(runs, np.int64))]
        if device and device is not self.device:
            taken.words, taken.device = device.put(self.device.get(taken.words)), device
        return taken

    def resized(self, kind: type[Any], field: str, sources: Words) -> "Rows":
        """The same rows, except that word i of one field is a copy of its word `sources[i]`."""
        sizes = [x._replace(**{field: len(sources)}) if type(x) is kind else x for x in self.sizes]
        resized = Rows(sizes, len(self), self.device)
        for part in sizes:
            olds, news = self[type(part)], resized[type(part)]
            for name, old, new in zip(part._fields, olds, news, strict=True):
                is_resized = isinstance(part, kind) and name == field
                new[:] = old[:, self.device.put(sources)] if is_resized else old
        return resized


def _lay_out(sizes: Sequence[Any]) -> tuple[tuple[Any, ...], int]:
    """Each field's offset, and their total size. Small fields, which are used most, come first."""
    fields = sorted((size, n, at) for n, part in enumerate(sizes) for at, size in enumerate(part))
    *starts, width = accumulate((size for size, *_ in fields), initial=0)
    offset = {(n, at): start for (_, n, at), start in zip(fields, starts, strict=True)}
    parts = (part._make(offset[n, at] for at in range(len(part))) for n, part in enumerate(sizes))
    return tuple(parts), width
