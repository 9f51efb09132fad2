"""Workers on a Dask cluster that someone else has started."""

import logging
import pickle
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from time import monotonic
from typing import Any

from tm2rnn.core.errors import InputError
from tm2rnn.core.extras import require_extra
from tm2rnn.core.names import cite
from tm2rnn.core.workers.base import (
    TASKS_PER_WORKER,
    Pending,
    Result,
    WorkerLost,
    attempt,
    unwrapped,
)

_SECONDS_TO_CONNECT = 4
_SECONDS_BETWEEN_COUNTS = 2
_SECONDS_PER_WAIT = 0.5
_LIBRARIES_THAT_LOG = ("distributed", "tornado", "asyncio")


class Cluster:
    def __init__(self, address: str, jobs: int | None) -> None:
        self._dask = require_extra("distributed", "a scheduler")
        self._scheduler = f"a Dask scheduler at {cite(str(address))}"
        self._release = version("tm2rnn")
        self._jobs = jobs
        self._threads, self._count_again_at = 0, 0.0
        self._client = self._connect(address)
        self._log_filter = _LogFilter(self._client)
        try:
            self._require_this_release()
        except BaseException:
            self.close()
            raise

    def _connect(self, address: str) -> Any:
        try:
            # Dask would notice a missing port only when its time to connect ran out.
            if not str(address).startswith("inproc://"):
                self._dask.comm.get_address_host_port(address)
            return self._dask.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except ValueError:
            message = f"{cite(str(address))} is not a scheduler's address, such as tcp://HOST:8786"
            raise InputError(message) from None
        except (OSError, RuntimeError, TypeError) as error:
            raise InputError(f"cannot reach {self._scheduler}: {error}") from None

    def _require_this_release(self) -> None:
        with self._connected():
            found = self._client.run(version, "tm2rnn", on_error="return")
        for worker, release in found.items():
            if release != self._release and not isinstance(release, OSError):
                raise self._wrong_release(f"{worker} does not have it")

    def _wrong_release(self, reason: str) -> InputError:
        return InputError(f"the cluster needs tm2rnn {self._release}, and {reason}")

    @property
    def capacity(self) -> int:
        """Workers come and go. With none, a few tasks wait, so that an adaptive cluster grows."""
        if self._jobs:
            return self._jobs
        if monotonic() >= self._count_again_at:
            self._count_again_at = monotonic() + _SECONDS_BETWEEN_COUNTS
            with self._connected():
                self._threads = sum(self._client.nthreads().values())
        return TASKS_PER_WORKER * max(self._threads, 1)

    def submit(self, task: Callable[[], Result]) -> Pending[Result]:
        payload = pickle.dumps(_Payload(self._release, self._dask.protocol.pickle.dumps(task)))
        future = self._send(payload)

        def pending() -> Any:
            nonlocal future
            while (outcome := self._outcome(future)) is None:
                future = self._send(payload)
            return unwrapped(outcome)

        return pending

    def _send(self, payload: bytes) -> Any:
        with self._connected():
            return self._client.submit(pickle.loads, payload, pure=False)

    def _outcome(self, future: Any) -> Any:
        """What `attempt` returned, or None if `Client.restart()` has dropped the task."""
        # A scheduler that shuts down leaves the task pending for ever, so each wait is short.
        while not future.done():
            with self._connected(), suppress(TimeoutError):
                future.exception(timeout=_SECONDS_PER_WAIT)
        try:
            return future.result()
        except self._dask.KilledWorker:
            raise WorkerLost("its worker died") from None
        except Exception as error:
            failure = error
        if getattr(failure, "reason", None) == "scheduler-restart":
            return None
        if isinstance(failure, CancelledError) or self._is_cut_off():
            raise self._lost()
        if type(failure).__name__ == "NoWorkerError":  # Older releases of Dask lack the class.
            raise InputError(
                f"{self._scheduler} gave up waiting for a worker",
                hint="start one, or raise the scheduler's no-workers-timeout",
            )
        self._require_this_release()
        raise self._wrong_release(f"a worker could not run it: {type(failure).__name__}: {failure}")

    @contextmanager
    def _connected(self) -> Iterator[None]:
        """Reports as one error the many ways in which a client fails once it is cut off."""
        try:
            yield
        except Exception as error:
            if not (isinstance(error, CancelledError | OSError) or self._is_cut_off()):
                raise
            raise self._lost() from None
        if self._is_cut_off():
            raise self._lost()

    def _is_cut_off(self) -> bool:
        stream = self._client.scheduler_comm
        return stream is None or bool(stream.closed())

    def _lost(self) -> InputError:
        return InputError(f"lost the connection to {self._scheduler}")

    def close(self) -> None:
        with suppress(OSError):  # The scheduler has stopped answering.
            self._client.close()
        self._log_filter.remove()


class _LogFilter:
    """Drops what one client's thread logs, since the client's faults reach the caller as errors."""

    def __init__(self, client: Any) -> None:
        async def own_thread() -> int:
            return threading.get_ident()

        self._thread = client.sync(own_thread)
        names = list(logging.root.manager.loggerDict)
        self._loggers = [
            logging.getLogger(name) for name in names if name.startswith(_LIBRARIES_THAT_LOG)
        ]
        for logger in self._loggers:
            logger.addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        return bool(record.thread != self._thread)

    def remove(self) -> None:
        for logger in self._loggers:
            logger.removeFilter(self)


@dataclass(frozen=True)
class _Payload:
    """Unpickling this runs the task, so Dask sees only bytes and a function that every Python has.

    Otherwise a worker without tm2rnn could not unpickle Dask's message, and would silently stop.
    """

    release: str
    task: bytes

    def __reduce__(self) -> tuple[object, ...]:
        return _run_payload, (self.release, self.task)


@cache
def _installed() -> str:
    return version("tm2rnn")


def _run_payload(release: str, task: bytes) -> tuple[object, Exception | None]:
    """A worker that joins late misses the first check of releases, so every task repeats it."""
    if _installed() != release:
        raise ImportError(f"it has tm2rnn {_installed()}")
    return attempt(pickle.loads(task))
