"""Writes a file or a folder whole or not at all, by way of a hidden draft beside it.

A draft is locked for as long as its writer lives. So a later run can tell the drafts that a killed
run left from those still being written, and clear them away.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, BinaryIO
from uuid import uuid4

_PREFIX, _NEW, _LOCK = ".tm2rnn-", "new", "lock"
_DRAFT_NAME = re.compile(rf"{re.escape(_PREFIX)}[0-9a-f]{{32}}")
# Without a bound, filling one folder with outputs would take quadratic time.
_ENTRIES_SEARCHED = 10_000


def try_lock(file: IO[bytes], *, if_no_locks: bool = True) -> bool:
    """False if another run has locked the file. The lock ends when the file or process closes."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError:  # Some network file systems have no locks.
            return if_no_locks
        return True
    return if_no_locks


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """An unused path on the folder's file system. What is left there at the end is deleted."""
    while True:
        with ExitStack() as cleanup:
            scratch = folder / f"{_PREFIX}{uuid4().hex}"
            cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
            scratch.mkdir()
            try:
                lock = cleanup.enter_context(open(scratch / _LOCK, "ab"))
            except FileNotFoundError:
                continue
            # Another run may delete the draft as abandoned before it is locked. If so, start again.
            if try_lock(lock) and _is_still_there(lock, scratch):
                yield scratch / _NEW
                return


def _is_still_there(lock: IO[bytes], scratch: Path) -> bool:
    """A lock on a file that has been deleted, or made anew, guards nothing."""
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(lock.fileno()), (scratch / _LOCK).stat())
    return False


def clear_abandoned_drafts(folder: Path) -> None:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in islice(entries, _ENTRIES_SEARCHED):
            if entry.name.startswith(_PREFIX) and not entry.is_symlink():
                with suppress(OSError):
                    _clear_if_abandoned(Path(entry))


def _clear_if_abandoned(scratch: Path) -> None:
    if not (_DRAFT_NAME.fullmatch(scratch.name) or (scratch / _NEW).is_dir()):
        return
    if scratch.is_file():
        scratch.unlink()
        return
    with open(scratch / _LOCK, "ab") as lock:
        if try_lock(lock, if_no_locks=False) and _is_still_there(lock, scratch):
            shutil.rmtree(scratch)


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """Creates a file whose bytes are on the disk when the block ends."""
    with open(path, "xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def replacing_file(target: Path) -> Iterator[BinaryIO]:
    """A file that takes the target's place only if the block ends without an error."""
    with draft_in(target.parent) as draft:
        with new_file(draft) as file:
            yield file
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def replacing_in_folder(target: Path, names: Sequence[str]) -> Iterator[Path]:
    """A draft folder in which to write some of these names.

    If the block ends without an error, the target gets those files, loses the others of these
    names, and keeps the rest. Otherwise it is left as it was. A name such as a/b is in a folder of
    its own, which goes when it is empty.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    exists = target.exists()
    with draft_in(target if exists else target.parent) as draft:
        draft.mkdir()
        yield draft
        if exists:
            _exchange(names, target, draft)
        else:
            draft.rename(target)


def _exchange(names: Sequence[str], target: Path, draft: Path) -> None:
    """The first name describes the other files, so it is removed last and put in place first."""
    old = [name for name in names[::-1] if os.path.lexists(target / name)]
    moves = [(target / name, draft.parent / name) for name in old]
    moves += [(draft / name, target / name) for name in names if (draft / name).exists()]
    begun = []
    try:
        for source, destination in moves:
            begun.append((source, destination))
            destination.parent.mkdir(exist_ok=True)
            source.rename(destination)
    except BaseException:
        for source, destination in reversed(begun):
            if not os.path.lexists(source):
                destination.rename(source)
        raise
    finally:
        for inner in {(target / name).parent for name in names} - {target}:
            with suppress(OSError):
                inner.rmdir()
