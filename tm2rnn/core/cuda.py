"""An NVIDIA GPU as a device for compiled loops. Each run gets one thread.

PyTorch owns the memory, and numba-cuda compiles the same functions that the CPU runs.
"""

import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.metadata import version
from typing import Any

import numpy as np

from tm2rnn.core.devices import Device, Rows, with_addresses
from tm2rnn.core.extras import require_extra
from tm2rnn.core.jit import Loop, Words, source_digest, with_jit_on
from tm2rnn.core.pointers import as_pointers, laid_over

require_extra("numba_cuda", "a check on a GPU")
cuda: Any = import_module("numba.cuda")

_THREADS_PER_BLOCK = 128
_REGISTERS = 80
# A thread works on a copy of the start of its row. The hardware interleaves such local memory
# across a warp, whose threads' rows lie far apart.
_LOCAL_WORDS = 768
_SHARE_OF_MEMORY = 8


class Cuda(Device):
    work_per_run = 10**7
    work_per_launch = 10**11
    least_batch, first_batch = 1, 2**17

    def __init__(self, name: str) -> None:
        """The name is `cuda` or `cuda:N`, and that device must exist."""
        self._torch = require_extra("torch", "a check on a GPU")
        self._device = self._torch.empty(0, device=name).device
        self.words_per_batch = self._free_bytes() // (8 * _SHARE_OF_MEMORY)

    def _free_bytes(self) -> int:
        gpus, device = self._torch.cuda, self._device
        cached = gpus.memory_reserved(device) - gpus.memory_allocated(device)
        return int(gpus.mem_get_info(device)[0] + cached)

    def zeros(self, runs: int, width: int) -> Words:
        return self._torch.zeros((runs, width), dtype=self._torch.int64, device=self._device)

    def put(self, array: Words) -> Words:
        return self._torch.as_tensor(array, device=self._device)

    def get(self, array: Words) -> Words:
        return array.cpu().numpy()

    def launch(self, loop: Loop, tables: Any, rows: Rows, runs: Words, steps: int) -> Words:
        alive = []

        def address_of(array: Words) -> int:
            alive.append(self.put(array))
            return int(alive[-1].data_ptr())

        ends = [at for part in rows.offsets for at in part] + [rows.words.shape[1]]
        copied = max(end for end in ends if end <= _LOCAL_WORDS)
        statuses, addresses = self.zeros(1, len(runs))[0], with_addresses(tables, address_of)
        arguments = addresses, rows.offsets, rows.words, copied, self.put(runs), steps, statuses
        self._run(loop, arguments)
        return self.get(statuses)

    def _run(self, loop: Loop, arguments: tuple[Any, ...]) -> None:
        blocks = -(-len(arguments[-1]) // _THREADS_PER_BLOCK)
        with cuda.gpus[self._device.index], warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?s).*Grid size")  # A batch's last runs are few.
            # On PyTorch's stream, the kernel keeps its place among the copies.
            stream = cuda.external_stream(self._torch.cuda.current_stream(self._device).cuda_stream)
            arrays = [cuda.as_cuda_array(x) if self._torch.is_tensor(x) else x for x in arguments]
            with_jit_on(kernel_for(loop)[blocks, _THREADS_PER_BLOCK, stream], *arrays)


def thread_function(loop: Loop) -> Callable[..., None]:
    on_one_row = loop.on_one_row

    def thread(
        tables: Any, offsets: Any, words: Any, copied: int, runs: Any, steps: int, statuses: Any
    ) -> None:
        at = cuda.grid(1)
        if at >= len(runs):
            return
        row, copy = words[runs[at]], cuda.local.array(_LOCAL_WORDS, np.int64)
        for word in range(copied):
            copy[word] = row[word]
        statuses[at] = on_one_row(as_pointers(tables), laid_over(offsets, row, copy, copied), steps)
        for word in range(copied):
            row[word] = copy[word]

    thread.__qualname__ = loop.name  # This names the cache's files.
    return thread


@cache
def kernel_for(loop: Loop) -> Any:
    """Its machine code is kept on disk, where there is a place for it."""
    thread = thread_function(loop)
    key = version("numba-cuda"), source_digest(thread), _REGISTERS, _LOCAL_WORDS
    kernel = cuda.jit(thread, max_registers=_REGISTERS)
    with suppress(RuntimeError):  # Numba found no folder that it can write to.
        kernel.enable_caching()
        kernel._cache._index_key = lambda types, code: (repr(types), code.magic_tuple(), key)
    return kernel
