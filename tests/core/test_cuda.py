"""What can be tested of the GPU's code without a GPU."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numba
import pytest

import tm2rnn
from tests.support.engine import CudaOnCpu
from tests.support.samples import sample
from tm2rnn.core import cuda
from tm2rnn.runtime.backends.config import BackendConfig


class Launched(Exception):
    pass


def first_launch(name, monkeypatch):
    """The loop that a check of this sample launches, and the kernel's arguments."""

    class Stopping(CudaOnCpu):
        def _run(self, loop, arguments):
            raise Launched(loop, [x.numpy() if hasattr(x, "numpy") else x for x in arguments])

    monkeypatch.setattr(BackendConfig, "compiled_device", lambda _: Stopping())
    with pytest.raises(Launched) as launched:
        tm2rnn.check(sample(name))
    return launched.value.args


def test_every_kernel_compiles_for_sm_90(monkeypatch):
    from cuda.core import Linker, LinkerOptions, ObjectCode
    from numba.cuda import compile_ptx, dispatcher

    hopper = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr(dispatcher, "get_current_device", lambda: hopper)
    for name in ("bb4", "dyck2", "anbn", "leaky"):
        loop, arguments = first_launch(name, monkeypatch)
        signature = tuple(map(numba.typeof, arguments))

        ptx, _ = compile_ptx(cuda.thread_function(loop), signature, cc=(9, 0))
        linker = Linker(ObjectCode.from_ptx(ptx.encode()), options=LinkerOptions(arch="sm_90"))

        assert bytes(linker.link("cubin").code).startswith(b"\x7fELF")
        assert loop.name in ptx


SIMULATED = """
from typing import NamedTuple
import numpy as np
from tm2rnn.core import cuda, jit, pointers
from tm2rnn.core.devices import Rows, with_addresses

class Part(NamedTuple):
    near: object
    far: object

@jit.Loop
def add(tables, row, steps):
    row[0].near[1] += tables[0][0]
    row[0].far[799] += steps
    return row[0].near[0]

# The simulator runs a kernel's own lines as Python, so what those call must be compiled whole.
piece = add.on_one_row
@jit.compiled
def whole(tables, layout, steps):
    offsets, row, copy, copied = layout
    parts = pointers.laid_over(offsets, row, copy, copied)
    return piece(pointers.as_pointers(tables), parts, steps)
add.on_one_row, cuda.as_pointers = whole, lambda tables: tables
cuda.laid_over = lambda offsets, row, copy, copied: (offsets, row._item._ary, copy, copied)

rows, table, statuses = Rows([Part(2, 800)], 3), np.array([5]), np.zeros(2, np.int64)
rows[Part].near[:, 0] = 10, 11, 12
tables = with_addresses((table,), lambda x: x.ctypes.data)
kernel = cuda.cuda.jit(cuda.thread_function(add))
kernel[1, 4](tables, rows.offsets, rows.words, 2, np.array([2, 0]), 7, statuses)
print(statuses, rows[Part].near[:, 1], rows[Part].far[:, 799])
"""


def test_each_thread_works_on_its_own_row(tmp_path):
    (script := tmp_path / "simulated.py").write_text(SIMULATED)
    simulating = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}

    printed = subprocess.check_output([sys.executable, script], env=simulating, text=True)

    assert printed == "[12 10] [5 0 5] [7 0 7]\n"
