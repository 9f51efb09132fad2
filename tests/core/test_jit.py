"""Compiled loops give the same results, whatever has become of Numba's cache and settings."""

import errno
import importlib
import os
import random
import subprocess
import sys

import pytest
from numba.core import caching, config

CALLER = """
from callee import answer
from tm2rnn.core.jit import compiled

@compiled
def call():
    return answer() + {}
"""
CALLEE = "from tm2rnn.core.jit import inlined\n@inlined\ndef answer(): return {}"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "caller.py").write_text(CALLER.format(0))
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    return tmp_path


def call():
    """The loop's result, as a new process would get it, and whether the cache served."""
    loop = importlib.import_module("caller").call
    outcome = loop(), bool(loop.stats.cache_hits)
    del sys.modules["caller"], sys.modules["callee"]
    return outcome


def test_cached_code_is_reused_until_a_callee_is_edited(folder):
    assert [call(), call()] == [(1, False), (1, True)]

    (folder / "callee.py").write_text(CALLEE.format(2))

    assert call() == (2, False)


def with_zeros_in_its_code(data):
    """A data file still unpickles after this."""
    at = data.find(b"\x7fELF") + 64
    return data[:at] + bytes(32) + data[at + 32 :]


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: b"", id="empty"),
        pytest.param(lambda data: data[: len(data) // 2], id="truncated"),
        pytest.param(lambda data: random.Random(0).randbytes(len(data)), id="garbage"),
        with_zeros_in_its_code,
    ],
)
def test_a_damaged_cache_heals(ending, damage, folder):
    call()
    (file,) = folder.rglob(f"*.{ending}")

    file.write_bytes(damage(file.read_bytes()))

    assert [call(), call()] == [(1, False), (1, True)]


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_cache_file_that_not_even_root_can_read_or_replace_is_done_without(ending, folder):
    call()
    (file,) = folder.rglob(f"*.{ending}")

    file.unlink()
    file.mkdir()

    assert [call(), call()] == [(1, False), (1, False)]


def test_a_disk_that_fills_does_not_leave_older_code_in_use(folder, monkeypatch):
    def no_room(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    call()
    (folder / "caller.py").write_text(CALLER.format(10))

    with monkeypatch.context() as full:
        full.setattr(caching.IndexDataCacheFile, "_save_data", no_room)
        assert call() == (11, False)

    assert [call(), call()] == [(11, False), (11, True)]


def test_code_still_runs_with_nowhere_to_cache_it(folder, monkeypatch):
    # A file where each cache folder would go stops even root.
    for name in ("cache", "__pycache__"):
        (folder / name).touch()
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(folder / "cache"))

    assert [call(), call()] == [(1, False), (1, False)]


WITHOUT_JIT = """
import numba, tm2rnn
from tm2rnn.core.jit import compiled
from tm2rnn.core.warmup import Warmup

Warmup.seconds_before_loading = Warmup.seconds_before_compiling = 0

@compiled
def in_machine_words(number):
    return min(number * number, 7) + 32

def theirs(): pass

print(in_machine_words(2**32), numba.njit(theirs) is theirs)
result = tm2rnn.check(tm2rnn.load("sample:bb4"))
print(result.verdict, result.steps)
"""


def test_turning_numba_off_affects_only_other_code():
    finished = subprocess.run(
        [sys.executable, "-c", WITHOUT_JIT],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )

    assert (finished.stdout, finished.stderr) == ("32 True\nok 107\n", "")
