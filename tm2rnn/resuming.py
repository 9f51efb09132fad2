"""What campaigns and benchmark sets share, as both go on from a file that an earlier run left."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from tm2rnn.errors import InputError


def try_lock(file: IO[bytes]) -> bool:
    """False if another run holds the file. Closing it, or dying, lets it go."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError:
            pass  # Some network file systems have no locks.
    return True


@contextmanager
def writing(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {name}: {error.strerror}") from None


def describe_change(setting: str, then: object, now: object) -> str:
    return f"{setting} was {json.dumps(then)}, and is now {json.dumps(now)}"
