"""Turns the specs, files, folders and lists that a user names into a campaign's entries, lazily."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from numbers import Rational
from pathlib import Path
from typing import TypeAlias

from tm2rnn.core.errors import Error, InputError
from tm2rnn.core.files import PathLike, note_input
from tm2rnn.core.names import listing, printable
from tm2rnn.frontends.discovery import ListedMachine, holds_specs, is_list, specs_in
from tm2rnn.frontends.options import ReadOptions
from tm2rnn.frontends.source import Source
from tm2rnn.ir.spec import Spec, require_spec

SpecLike: TypeAlias = Spec | PathLike

_LONGEST_ROW_NAME = 1_000
_DIGEST_DIGITS = 16


@dataclass(frozen=True)
class Entry:
    """One spec of a campaign. It holds the text itself, since a worker may not see our files."""

    name: str
    content: Source | ListedMachine | Spec | Error
    """A file's text, a row of a list, a spec from Python, or the error met in reading."""

    def spec(self) -> Spec:
        match self.content:
            case Error():
                raise self.content
            case Source() | ListedMachine():
                return require_spec(self.content.load())
        return self.content

    @property
    def digest(self) -> str:
        """A hash that changes when the spec is edited, but not when it moves within a list."""
        if isinstance(self.content, Source | ListedMachine):
            return digest_of(self.content.text.strip())
        return digest_of(json.dumps(self.content, default=_as_json))


def _as_json(part: object) -> object:
    """The fields that `==` compares. A spec's `repr` omits its rules, and its pickle varies."""
    if is_dataclass(part):
        return [getattr(part, field.name) for field in fields(part) if field.compare]
    if isinstance(part, Rational):
        return f"{part.numerator:x}/{part.denominator:x}"
    if isinstance(part, Mapping):
        return dict(part)
    if isinstance(part, Iterable):
        return sorted(part) if isinstance(part, Set) else list(part)
    return str(part)


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:_DIGEST_DIGITS]


def names_many(path: PathLike) -> bool:
    """Whether the path names a folder or a list."""
    return os.path.isdir(path) or is_list(path)


def entries_of(specs: Iterable[SpecLike], options: ReadOptions) -> Iterator[Entry]:
    for spec in specs:
        if isinstance(spec, str | os.PathLike):
            for each in _files_of(spec):
                yield from [each] if isinstance(each, Entry) else _entries_in_file(each, options)
        else:
            yield _entry_of_object(spec)


def require_constants(specs: Iterable[SpecLike], options: ReadOptions) -> None:
    """Each constant that is set must be some spec's, or a misspelling would go unseen."""
    unknown = dict(options.constant_values())
    for entry in entries_of(specs, options):
        if isinstance(entry.content, Source):
            with suppress(Error):  # The spec's own check reports that.
                for name in entry.content.constant_names():
                    unknown.pop(name, None)
        if not unknown:
            return
    raise InputError(f"no spec has the constant {listing(unknown)} to set", hint="leave it out")


def note_inputs(specs: Iterable[SpecLike]) -> None:
    for spec in specs:
        if isinstance(spec, str | os.PathLike):
            for each in _files_of(spec):
                if not isinstance(each, Entry):
                    note_input(each)


def entry_of_machine(text: str) -> Entry:
    return Entry(text, ListedMachine("<bbchallenge>", 1, text))


def _entry_of_object(spec: object) -> Entry:
    name = printable(str(getattr(spec, "name", type(spec).__name__)))
    try:
        return Entry(name, require_spec(spec))
    except Error as error:
        return Entry(name, error)


def _files_of(path: PathLike) -> Iterable[PathLike | Entry]:
    return _in_folder(os.fspath(path)) if os.path.isdir(path) else [path]


def _in_folder(folder: str) -> Iterator[Path | Entry]:
    """The files that hold specs, and an entry for each folder that cannot be listed."""
    try:
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError as error:
        yield _unreadable(folder, error)
        return
    for path in (os.path.join(folder, name) for name in names):
        if not os.path.isdir(path):
            yield from [Path(path)] if holds_specs(path) else ()
        elif not os.path.islink(path):  # A link may lead back up the tree.
            yield from _in_folder(path)


def _entries_in_file(path: PathLike, options: ReadOptions) -> Iterator[Entry]:
    name = os.fspath(path)
    try:
        for each in specs_in(path, options):
            label = name if isinstance(each, Source) else each.text.strip()[:_LONGEST_ROW_NAME]
            yield Entry(printable(label), each)
    except OSError as error:
        yield _unreadable(name, error)
    except Error as error:
        yield Entry(printable(name), error)


def _unreadable(name: str, error: OSError) -> Entry:
    return Entry(printable(name), InputError(f"cannot read {name}: {error.strerror}"))
