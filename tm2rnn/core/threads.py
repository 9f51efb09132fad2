"""Counting cores, and waiting for another thread in a way that Ctrl-C can always end."""

import os
from concurrent.futures import Future, wait
from typing import TypeVar

_Result = TypeVar("_Result")
_SECONDS_A_WAIT = 0.1


def result_of(future: Future[_Result]) -> _Result:
    """Waits in short slices, since a signal that comes as a wait begins is seen only at its end."""
    while not wait([future], _SECONDS_A_WAIT).done:
        pass
    return future.result()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
