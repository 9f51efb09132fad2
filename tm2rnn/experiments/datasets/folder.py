"""A dataset's folder, in FLaRe's format: its limits, and writing all its files or none."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TypeAlias

import msgspec

from tm2rnn.analysis.string_files import SPLITS, STRINGS
from tm2rnn.core import limits
from tm2rnn.core.drafts import new_file
from tm2rnn.core.errors import InputError
from tm2rnn.core.files import PathLike, sha256_of, trying_to
from tm2rnn.core.names import cite
from tm2rnn.core.outputs import OutputFolder, OutputKind, is_json_of, resolve_folder
from tm2rnn.core.versioned_files import VersionHeader, stored_json

LABELS, NEXT_SYMBOLS = "labels.txt", "next-symbols.jsonl"
OUTPUTS, DESCRIPTION = "outputs.tok", "dataset.json"
_ALL_FILES = (DESCRIPTION, STRINGS, LABELS, NEXT_SYMBOLS, OUTPUTS)
_FORMAT, _VERSION = "tm2rnn-dataset", 1

Lines: TypeAlias = Mapping[str, str]
"""One string's line in each file that has a line for it, by the file's name."""


class _Description(VersionHeader, omit_defaults=True):
    sha256: dict[str, str]
    """The digest of each other file, by name."""
    splits: list[str] = msgspec.field(default_factory=list)
    """The folders that hold the strings, if the dataset is split."""


def require_within_limits(strings: int, symbols: int) -> None:
    if strings > limits.DATASET_STRINGS or symbols > limits.DATASET_SYMBOLS:
        raise InputError(
            f"the dataset would be past the limit of {limits.DATASET_STRINGS:,} strings "
            f"or {limits.DATASET_SYMBOLS:,} symbols",
            hint="ask for shorter strings, or for fewer with -n",
        )


def require_writable(symbols: Iterable[str]) -> None:
    for symbol in symbols:
        if symbol.split() != [symbol]:
            raise InputError(
                f"the symbol {cite(symbol)} has white space, which separates a dataset's symbols",
                hint="write it as another symbol in the spec, such as '_'",
            )


def dataset_output(folder: PathLike, is_split: bool, force: bool) -> OutputFolder:
    """An unsplit dataset replaces older splits only if the folder's dataset.json lists them."""
    with trying_to("write", folder):
        older = stored_json(resolve_folder(folder) / DESCRIPTION, _Description)
    listed = older.splits if older and older.format == _FORMAT else []
    inner = [split for split in SPLITS if is_split or split in listed]
    names = [*_ALL_FILES, *(f"{split}/{name}" for split in inner for name in _ALL_FILES)]
    kind = OutputKind("part of a dataset as tm2rnn wrote it", is_ours)
    return OutputFolder(folder, names, kind, force)


def is_ours(path: Path) -> bool:
    """Only a digest tells our files from FLaRe's own, or from ones that a user has added to."""
    if path.name == DESCRIPTION:
        return is_json_of(_FORMAT)(path)
    description = stored_json(path.with_name(DESCRIPTION), _Description)
    return description is not None and description.sha256.get(path.name) == sha256_of(path)


def write(
    folder: OutputFolder,
    names: Sequence[str],
    parts: Mapping[str, Iterable[Lines]],
    spec: str,
    settings: Mapping[str, object],
) -> None:
    """Replaces any older dataset with the files `names`, or else leaves the folder as it was.

    `parts` has the lines of each split, or under "" those of a dataset that is not split.
    `spec` and `settings` go in dataset.json, and say how to make the dataset again.
    """

    def describe(path: Path, digests: dict[str, str], splits: list[str]) -> None:
        keys = msgspec.to_builtins(_Description(_FORMAT, _VERSION, digests, splits))
        keys |= {"spec": spec, "settings": settings}
        with new_file(path / DESCRIPTION) as file:
            file.write(msgspec.json.format(msgspec.json.encode(keys), indent=1) + b"\n")

    with folder.writing() as draft:
        for part, rows in parts.items():
            (path := draft / part).mkdir(exist_ok=True)
            with ExitStack() as opened:
                files = {name: opened.enter_context(new_file(path / name)) for name in names}
                for row in rows:
                    for name, line in row.items():
                        files[name].write(f"{line}\n".encode())
            describe(path, {name: sha256_of(path / name) for name in names}, [])
        if splits := list(filter(None, parts)):
            describe(draft, {}, splits)
