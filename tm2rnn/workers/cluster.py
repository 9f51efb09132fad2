"""Workers on a Dask cluster that someone else has started."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from time import monotonic
from typing import Any, cast

from tm2rnn.errors import InputError
from tm2rnn.extras import require_extra
from tm2rnn.names import cite
from tm2rnn.workers.base import TASKS_FOR_EACH_WORKER, Pending, Result, WorkerLost

_SECONDS_TO_CONNECT = 4
_SECONDS_BETWEEN_COUNTS = 2


class Cluster:
    def __init__(self, address: str, jobs: int | None) -> None:
        self._dask = require_extra("distributed", "a scheduler")
        self._scheduler = f"a Dask scheduler at {cite(str(address))}"
        self._jobs = jobs
        self._threads, self._count_again_at = 0, 0.0
        self._client = self._connect(address)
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
        """Tasks name functions of this package. The scheduler unpickles them too."""
        with self._connected():
            found = self._client.run(version, "tm2rnn", on_error="return")
            try:
                found["the scheduler"] = self._client.run_on_scheduler(version, "tm2rnn")
            except ImportError as error:
                found["the scheduler"] = error
        needed = version("tm2rnn")
        for where, release in found.items():
            if release != needed and not isinstance(release, OSError):
                raise InputError(f"the cluster needs tm2rnn {needed}, and {where} does not have it")

    @property
    def capacity(self) -> int:
        """Workers come and go. With none, a few tasks wait, so that an adaptive cluster grows."""
        if self._jobs:
            return self._jobs
        if monotonic() >= self._count_again_at:
            self._count_again_at = monotonic() + _SECONDS_BETWEEN_COUNTS
            with self._connected():
                self._threads = sum(self._client.nthreads().values())
        return TASKS_FOR_EACH_WORKER * max(self._threads, 1)

    def submit(self, task: Callable[[], Result]) -> Pending[Result]:
        with self._connected():
            future = self._client.submit(_attempt, _Sealed(task), pure=False)
        return cast(Pending[Result], partial(self._result, future))

    def _result(self, future: Any) -> object:
        with self._connected():
            try:
                result, error = future.result()
            except self._dask.KilledWorker:
                raise WorkerLost("its worker died") from None
        if error:
            raise error
        return result

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except (CancelledError, OSError, self._dask.client.ClosedClientError):
            raise InputError(f"lost the connection to {self._scheduler}") from None

    def close(self) -> None:
        self._client.close()


class _Sealed:
    """Dask looks for keys and further tasks inside arguments, but not inside an object."""

    def __init__(self, task: Callable[[], object]) -> None:
        self.task = task


def _attempt(sealed: _Sealed) -> tuple[object, Exception | None]:
    """A task's own error comes back as a value, so that it cannot pass for one of the network's."""
    try:
        return sealed.task(), None
    except Exception as error:
        return None, error
