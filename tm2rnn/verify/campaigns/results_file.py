"""The results file: a header and then one record for each spec, as JSON Lines. It only grows.

docs/campaigns.md gives the format. Every later release must read what this one writes.
"""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from tm2rnn.core.drafts import try_lock
from tm2rnn.core.errors import InputError
from tm2rnn.core.files import BINARY_ENDINGS, DECOMPRESSORS, PathLike, trying_to
from tm2rnn.core.outputs import OutputFile, OutputKind, is_json_of, refuse_endings
from tm2rnn.core.versioned_files import VersionHeader, describe_change, too_new, version_in
from tm2rnn.frontends.options import ReadOptions
from tm2rnn.verify.campaigns.entries import Entry, digest_of
from tm2rnn.verify.campaigns.records import Record
from tm2rnn.verify.check.checkers.base import Settings

FORMAT, VERSION = "tm2rnn-campaign", 1

_LONGEST_HEADER = 2**16
_HEADER_OPENING, _RECORD_OPENING = b'{"format":"%s"' % FORMAT.encode(), b'{"spec":'
_DECODING_ERRORS = ValueError, RecursionError, msgspec.DecodeError
_START_AFRESH = "name another file for the results, or give --force to start this one afresh"


class StoredSettings(msgspec.Struct, frozen=True, omit_defaults=True):
    """All that a record depends on besides its spec and network. A new field needs a default."""

    inputs: str | None
    """A digest, as inputs may run to megabytes."""
    head: int | None
    all_inputs: int | None
    random: int
    seed: int
    stages: bool
    max_steps: int
    backend: str
    device: str
    dtype: str
    guard: bool
    optimize: bool
    format: str | None = None
    start: str | None = None
    one_way_tape: bool = False
    accept_by: str | None = None
    objective_bound: str | None = None
    stream: bool = False
    accept: tuple[str, ...] = ()
    cells: int | None = None
    robust: bool = False
    constants: dict[str, int] | None = None

    @classmethod
    def of(cls, settings: Settings, reading: ReadOptions) -> "StoredSettings":
        inputs, backend = settings.inputs, settings.backend
        bound = reading.exact_objective_bound()
        return cls(
            inputs=None if inputs is None else digest_of(json.dumps(inputs, default=repr)),
            head=settings.head,
            all_inputs=settings.all_inputs,
            random=settings.random,
            seed=settings.seed,
            stages=bool(settings.stages),
            max_steps=settings.max_steps,
            backend=backend.name,
            device=backend.device,
            dtype=backend.dtype,
            guard=bool(backend.guard),
            optimize=bool(settings.optimize),
            stream=bool(settings.stream),
            cells=settings.cells,
            robust=bool(settings.robust),
            format=reading.format,
            start=reading.start,
            one_way_tape=bool(reading.one_way_tape),
            accept=reading.accepting_states(),
            accept_by=reading.accept_by,
            objective_bound=None if bound is None else str(bound),
            constants=reading.constant_values() or None,
        )


class _Header(VersionHeader):
    settings: StoredSettings


def _is_results_file(path: Path) -> bool:
    """A campaign may have been stopped while it wrote the header."""
    with open(path, "rb") as file:
        opening = file.read(len(_HEADER_OPENING))
    return _HEADER_OPENING.startswith(opening) or is_json_of(FORMAT)(path)


@contextmanager
def open_results(path: PathLike, settings: StoredSettings, force: bool) -> Iterator["ResultsFile"]:
    """A file that is refused is left as it was. With `force` it is started afresh instead."""
    name = os.fspath(path)
    hint = "end the name in .jsonl"
    refuse_endings(path, {*BINARY_ENDINGS, *DECOMPRESSORS}, "the results are JSON Lines", hint)
    kind = OutputKind("a campaign's results file", _is_results_file)
    file = OutputFile(path, kind, force).open_to_append()
    try:
        # With no name, SQLite keeps a database in a temporary file, and only its cache in memory.
        with closing(sqlite3.connect("")) as index:
            with trying_to("write", name):
                results = ResultsFile(name, file, index, settings, force)
            yield results
    finally:
        with suppress(OSError):  # Each line is flushed, so any failure has been reported.
            file.close()


class ResultsFile:
    """An open results file. Its earlier records are indexed on disk, as there may be millions."""

    def __init__(
        self,
        name: str,
        file: BinaryIO,
        index: sqlite3.Connection,
        settings: StoredSettings,
        force: bool,
    ) -> None:
        self._name, self._file, self._index = name, file, index
        self._decoder = msgspec.json.Decoder(Record)
        # A spec may be named twice, so `unused` counts the copies of a record not yet matched.
        index.execute(
            "CREATE TABLE earlier (spec, digest, record, unused,"
            " PRIMARY KEY (spec, digest, record)) WITHOUT ROWID"
        )
        if not try_lock(file):
            raise InputError(f"another campaign is writing to {name}")
        header = msgspec.json.encode(_Header(FORMAT, VERSION, settings))
        file.seek(0)
        first = file.readline(_LONGEST_HEADER)
        refusal = self._refusal(first, settings)
        if header.startswith(first) or (refusal and force):
            file.truncate(0)
            self._write(header)
        elif refusal:
            raise refusal
        else:
            file.truncate(self._index_records())

    def earlier(self, entry: Entry) -> list[Record]:
        """The records that the file already held for this text of the spec."""
        query = "SELECT record FROM earlier WHERE spec = ? AND digest = ?"
        rows = self._index.execute(query, (entry.name, entry.digest))
        return [self._decoder.decode(record) for (record,) in rows]

    def keep(self, record: Record) -> bool:
        """Appends the record, unless the file already held it. True if it was appended."""
        line = msgspec.json.encode(record)
        query = (
            "UPDATE earlier SET unused = unused - 1"
            " WHERE spec = ? AND digest = ? AND record = ? AND unused"
        )
        if self._index.execute(query, (record.spec, record.digest, line)).rowcount:
            return False
        with trying_to("write", self._name):
            self._write(line)
        return True

    def _write(self, line: bytes) -> None:
        self._file.seek(0, os.SEEK_END)
        self._file.write(line + b"\n")
        self._file.flush()

    def _refusal(self, line: bytes, settings: StoredSettings) -> InputError | None:
        """Why a file with this first line cannot be resumed, if it cannot."""
        version = version_in(line, FORMAT)
        if version is None or not line.endswith(b"\n"):
            return InputError(f"{self._name} is not a campaign's results file", hint=_START_AFRESH)
        if version > VERSION:
            return too_new(self._name, version, VERSION)
        try:
            stored = msgspec.json.decode(line, type=_Header).settings
        except _DECODING_ERRORS as error:
            return self._damaged(1, error, _START_AFRESH)
        then, now = map(msgspec.structs.asdict, (stored, settings))
        if changes := [_change(key, then[key], now[key]) for key in now if then[key] != now[key]]:
            return InputError(
                f"{self._name} is from a campaign with other settings: {'; '.join(changes)}",
                hint=f"use those settings to resume it; or {_START_AFRESH}",
            )
        return None

    def _index_records(self) -> int:
        """Returns where the last whole line ends. Anything after that was half written."""
        start = self._file.tell()
        for number, line in enumerate(self._file, start=2):
            is_whole = line.endswith(b"\n")
            if not is_whole and _RECORD_OPENING.startswith(line[: len(_RECORD_OPENING)]):
                break
            if line.strip():
                try:
                    record = self._decoder.decode(line)
                except _DECODING_ERRORS as error:
                    hint = "delete that line to check its spec again"
                    raise self._damaged(number, error, hint) from None
                self._index.execute(
                    "INSERT INTO earlier VALUES (?, ?, ?, 1)"
                    " ON CONFLICT (spec, digest, record) DO UPDATE SET unused = unused + 1",
                    (record.spec, record.digest, msgspec.json.encode(record)),
                )
            start += len(line) if is_whole else 0
        return start

    def _damaged(self, number: int, error: Exception, hint: str) -> InputError:
        return InputError(f"line {number} of {self._name} is damaged: {error}", hint=hint)


def _change(setting: str, then: object, now: object) -> str:
    return "the inputs differ" if setting == "inputs" else describe_change(setting, then, now)
