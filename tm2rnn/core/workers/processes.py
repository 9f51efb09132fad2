"""Workers on this computer: fresh interpreters, each sent pickled tasks through a pipe.

`multiprocessing` would run the caller's script again in each worker, or else fork a process that
may hold threads and a GPU. Its executor also fails every task when any one worker dies, as does
loky's, whose workers moreover outlive a caller that is killed.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, cast

from tm2rnn.core.threads import usable_cores
from tm2rnn.core.workers.base import (
    TASKS_PER_WORKER,
    Pending,
    Result,
    WorkerLost,
    attempt,
    unwrapped,
)

# The jobs share the cores between them, and a sum of floats must not depend on how many there are.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_PIPE_CLOSED = OSError, EOFError, pickle.UnpicklingError


class Processes:
    """Each worker has a thread here that waits on it, and replaces it if it has died."""

    def __init__(self, jobs: int) -> None:
        self.capacity = TASKS_PER_WORKER * jobs
        self._threads = ThreadPoolExecutor(jobs)
        self._worker_of_thread: dict[int, _Worker] = {}
        self._cores_each = max(usable_cores() // jobs, 1)
        self._starting = threading.Lock()
        self._is_closed = False

    def submit(self, task: Callable[[], Result]) -> Pending[Result]:
        return self._threads.submit(lambda: self._own_worker().run(task)).result

    def _own_worker(self) -> "_Worker":
        thread = threading.get_ident()
        with self._starting:
            if self._is_closed:
                raise WorkerLost("the pool is closed")
            worker = self._worker_of_thread.get(thread)
            if worker and worker.process.poll() is not None:
                worker.stop()
                worker = None
            worker = self._worker_of_thread[thread] = worker or _Worker(self._cores_each)
            return worker

    def close(self) -> None:
        with self._starting:
            self._is_closed = True
        for worker in self._worker_of_thread.values():
            worker.process.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._worker_of_thread.values():
            worker.stop()


class _Worker:
    def __init__(self, cores: int) -> None:
        defaults = _ONE_THREAD | {"NUMBA_NUM_THREADS": str(cores)}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=defaults | os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            # Ctrl-C at a terminal is for the caller alone, who then stops the workers.
            start_new_session=True,
        )
        self._tasks = cast(IO[bytes], self.process.stdin)
        self._replies = cast(IO[bytes], self.process.stdout)

    def run(self, task: Callable[[], Result]) -> Result:
        try:
            _send(task, self._tasks)
            reply = pickle.load(self._replies)
        except _PIPE_CLOSED:
            raise WorkerLost(f"its worker {_describe_ending(self.process.wait())}") from None
        return cast(Result, unwrapped(pickle.loads(reply)))

    def stop(self) -> None:
        with suppress(OSError):  # Part of a task may be left to flush, with nobody to read it.
            self._tasks.close()
        self._replies.close()
        self.process.wait()


def _describe_ending(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"died of signal {-status} ({signal.strsignal(-status)})"


def _send(message: object, pipe: IO[bytes]) -> None:
    """Pickles twice. The outer pickle is only a frame, which any receiver can load."""
    pickle.dump(pickle.dumps(message), pipe)
    pipe.flush()


def serve() -> None:
    """The main function of a worker."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A stray print must not pass for a reply.
    tasks: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(tasks,), daemon=True).start()
    with suppress(BrokenPipeError):
        while True:
            _send(attempt(lambda: pickle.loads(tasks.get())()), replies)
    os._exit(0)


def _listen(tasks: SimpleQueue[bytes]) -> None:
    """Queues tasks until the pipe closes, as it does even on SIGKILL, and then ends the worker."""
    # Not sys.stdin, whose lock this thread would be holding when the interpreter comes to exit.
    pipe = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    with suppress(*_PIPE_CLOSED):
        while True:
            tasks.put(pickle.load(pipe))
    os._exit(0)
