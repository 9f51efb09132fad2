"""Compiles functions with Numba, in a form that serves both CPU threads and CUDA.

Compiled code allocates nothing, and sees no arrays. It is handed *tables*, which all runs share,
and one run's *row* of memory. Both are named tuples, possibly nested, of plain integers and
`Words`. In Python, `Words` are an array of int64; in compiled code, they are a bare pointer to it.
That keeps the machine code small, and quick to compile. Numba mistypes `:=`, so pieces avoid it.

NUMBA_DISABLE_JIT, which users set for code of their own, is ignored. The loops are exact only in
machine words: run as Python, NumPy's scalars would overflow or turn into floats.
"""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from inspect import getclosurevars
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numba.core import config, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from tm2rnn.core import pointers
from tm2rnn.core.jit_cache import ChecksummedCache
from tm2rnn.core.pointers import as_pointers, laid_over
from tm2rnn.core.threads import result_of

Function = TypeVar("Function", bound=Callable[..., Any])

Words: TypeAlias = Any

_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy"}
_PIECE_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_config: Any = config


def inlined(function: Function) -> Function:
    """A piece of a compiled loop."""
    return cast(Function, _Piece(function, targetoptions=_PIECE_OPTIONS | {"forceinline": True}))


def called(function: Function) -> Function:
    """A piece that is too large, or too seldom needed, to copy into each of its callers."""
    return cast(Function, _Piece(function, targetoptions=dict(_PIECE_OPTIONS)))


def compiled(function: Function) -> Function:
    """A function that Python calls. Its machine code is kept on disk, where there is a place."""
    result: Any = _Compiled(function, targetoptions=_OPTIONS | {"nogil": True})
    with suppress(RuntimeError, OSError):  # There is no folder to write to, or no source file.
        result._cache = ChecksummedCache(function, source_digest(function))
    return cast(Function, result)


def source_digest(function: Callable[..., object]) -> str:
    """A cache key. Numba itself misses edits to the files of the pieces that a function calls."""
    files, seen, pending = {__file__, pointers.__file__}, set(), [function]
    while pending:
        files.add((latest := pending.pop()).__code__.co_filename)
        names = getclosurevars(latest)
        for each in (*names.globals.values(), *names.nonlocals.values()):
            if isinstance(each, _Piece) and each not in seen:
                seen.add(each)
                pending.append(each.py_func)
    return hashlib.sha256(b"".join(Path(file).read_bytes() for file in sorted(files))).hexdigest()


class Loop:
    """A function of tables, a row and a number of steps, which returns a status.

    A `Device` launches it on many rows. Compiled code cannot be interrupted, so the function must
    return once it has taken that many steps.
    """

    def __init__(self, function: Callable[[Any, Any, int], int]) -> None:
        self.name, self.on_one_row = function.__name__, inlined(function)

    @cached_property
    def on_cpu(self) -> Any:
        on_one_row = self.on_one_row

        def loop(
            tables: Any, offsets: Any, words: Any, runs: Any, steps: int, statuses: Any
        ) -> None:
            for at, run in enumerate(runs):
                row = laid_over(offsets, words[run], words[run], 0)
                statuses[at] = on_one_row(as_pointers(tables), row, steps)

        loop.__qualname__ = self.name  # This names the cache's files.
        return compiled(loop)

    @property
    def is_ready(self) -> bool:
        """Whether it can run on the CPU without first being compiled."""
        cache = self.on_cpu._cache
        return bool(self.on_cpu.signatures) or (
            isinstance(cache, ChecksummedCache) and cache.is_hit
        )


class _Piece(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Otherwise a piece is compiled anew for each constant that it is called with.
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


class _Compiled(CPUDispatcher):
    def compile(self, sig: Any) -> Any:
        # On this thread, Ctrl-C could land in one of LLVM's callbacks, which swallow it.
        compiler = ThreadPoolExecutor(1)
        finished = compiler.submit(with_jit_on, super().compile, sig)
        compiler.shutdown(wait=False)
        return result_of(finished)


def with_jit_on(compile: Callable[..., Any], *arguments: object) -> Any:
    """NUMBA_DISABLE_JIT would also switch off Numba's own `min`, `range` and the like."""
    with global_compiler_lock:
        _config.reload_config()
        was_disabled, _config.DISABLE_JIT = _config.DISABLE_JIT, 0
        try:
            return compile(*arguments)
        finally:
            _config.DISABLE_JIT = was_disabled


def words(numbers: Any) -> Words:
    """Raises OverflowError if a number does not fit a machine word."""
    return np.array(numbers, np.int64)


def starts_of(lengths: Any) -> Words:
    """Where each of some consecutive slices begins, and then where the last one ends."""
    return np.cumsum([0, *lengths], dtype=np.int64)
