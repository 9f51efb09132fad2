"""What a pool needs of its workers, wherever they are."""

import traceback
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias, TypeVar

from tm2rnn.core.errors import Error

Result = TypeVar("Result")

Pending: TypeAlias = Callable[[], Result]
"""Waits for a task, and returns or raises as the task did. It may be called again."""

# Results are taken in order, so this is how far the other workers can run ahead of a slow one.
TASKS_PER_WORKER = 8


class WorkerLost(Error):
    """A worker died while it held a task."""


class Workers(Protocol):
    @property
    def capacity(self) -> int:
        """How many tasks should be in flight."""

    def submit(self, task: Callable[[], Result]) -> Pending[Result]: ...

    def close(self) -> None:
        """Abandon every task, without waiting for it."""


def attempt(task: Callable[[], object]) -> tuple[object, Exception | None]:
    """Runs in a worker. The task's error becomes a value, to tell it from a worker's fault."""
    try:
        return task(), None
    except Exception as error:
        error.add_note(f"In the worker:\n{traceback.format_exc()}")
        return None, error


def unwrapped(attempted: tuple[object, Exception | None]) -> Any:
    result, error = attempted
    if error:
        raise error
    return result
