"""Decides when a job has grown large enough to repay starting a compiled loop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import ClassVar


class Warmup:
    """Counts the time that this process has spent in Python, on work that one loop could do."""

    seconds_before_loading: ClassVar[float] = 0.05
    """Numba and a cached loop take about a quarter of a second to load."""
    seconds_before_compiling: ClassVar[float] = 3

    def __init__(self) -> None:
        self._seconds = 0.0
        self._is_cached: bool | None = None

    @contextmanager
    def timing(self) -> Iterator[None]:
        started = perf_counter()
        try:
            yield
        finally:
            self._seconds += perf_counter() - started

    def is_over(self, is_cached: Callable[[], bool], more_seconds: float = 0) -> bool:
        """`more_seconds` is work that is under way or sure to come. `is_cached` may be slow."""
        seconds = self._seconds + more_seconds
        if seconds < self.seconds_before_loading:
            return False
        if seconds >= self.seconds_before_compiling:
            self._is_cached = True
        elif self._is_cached is None:
            self._is_cached = is_cached()
        return self._is_cached
