"""Reads and checks the strings and labels that a user gives, in files or in lists."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.files import PathLike, lines_of, read_lines, read_text, uncompressed_name
from tm2rnn.core.inputs import Input, InputLike
from tm2rnn.core.names import cite, counted
from tm2rnn.ir.network.model import Network

# Where a dataset's folder keeps its strings.
STRINGS = "main.tok"
SPLITS = ("train", "validation", "test")

# Spreadsheets write TRUE, pandas True or 1.0, and NumPy 1.000000000000000000e+00.
_LABEL = re.compile(r"(?P<member>true|1(\.0+(e\+00)?)?)|false|0(\.0+(e\+00)?)?", re.IGNORECASE)
_BITS_AND_LABEL = re.compile(r"[01]* +[01]")


class StringError(InputError):
    """A fault in one of several strings. A caller may turn `number` into a line of a file."""

    number: int
    reason: str


@contextmanager
def naming_string(number: int) -> Iterator[None]:
    try:
        yield
    except InputError as cause:
        error = StringError(f"string {number:,}: {cause.message}", hint=cause.hint)
        error.number, error.reason = number, cause.message
        raise error from None


def read_inputs(network: Network, strings: Iterable[InputLike]) -> list[Input]:
    inputs = []
    for number, string in enumerate(strings, start=1):
        with naming_string(number):
            inputs.append(network.read_input(string))
    return inputs


def strings_files(source: PathLike) -> list[Path]:
    """The file itself; or, for a dataset's folder, its file of strings or those of its splits."""
    if not os.path.isdir(source):
        return [Path(source)]
    own, inner = Path(source, STRINGS), (Path(source, split, STRINGS) for split in SPLITS)
    return [own] if os.path.exists(own) else list(filter(os.path.exists, inner)) or [own]


def read_strings(path: PathLike) -> Sequence[InputLike]:
    return strings_in(read_text(path, limit=limits.INPUT_BYTES), path)


def strings_in(text: str, path: PathLike) -> Sequence[InputLike]:
    """One string per line. In a .tok file a space only separates, and is never a symbol."""
    lines = lines_of(text)
    refuse_columns(lines, path)
    if uncompressed_name(path).suffix.lower() != ".tok":
        return lines
    # A lone word stays text, since it may be a counter's number.
    return [words if len(words) > 1 else "".join(words) for words in map(str.split, lines)]


def refuse_columns(lines: Sequence[str], path: PathLike) -> None:
    """White space in a string is ignored, so over 0 and 1 a label would pass for a last symbol."""
    rows = [row for line in lines if (row := line.rstrip())]
    if len(rows) > 1 and (_has_tabbed_columns(rows) or _has_labelled_bits(rows)):
        raise InputError(
            f"{path} looks like columns, as in {cite(max(rows, key=len))}",
            hint="give only the strings, and any labels in a file of their own; "
            "or if each line is one string, put one space between every two symbols",
        )


def _has_tabbed_columns(rows: Sequence[str]) -> bool:
    tabs = rows[0].count("\t")
    is_even = tabs > 0 and all(row.count("\t") == tabs for row in rows)
    return is_even and any("\t" in row.lstrip() for row in rows)


def _has_labelled_bits(rows: Sequence[str]) -> bool:
    # A row such as `0 1` is no evidence, since it may be two symbols.
    return all(map(_BITS_AND_LABEL.fullmatch, rows)) and any(len(x.split()[0]) > 1 for x in rows)


def read_labels(path: PathLike, strings: int) -> list[bool]:
    lines = [line.strip() for line in read_lines(path, limits.INPUT_BYTES)]
    while lines and not lines[-1]:
        lines.pop()
    labels = []
    for number, line in enumerate(lines, start=1):
        if not (label := _LABEL.fullmatch(line)):
            raise InputError(
                f"{path}:{number}: a label is 1 or 0, not {cite(line) if line else 'nothing'}",
                hint="give one a line, with no header: 1 for a member, and 0 for any other string",
            )
        labels.append(bool(label["member"]))
    if len(lines) != strings:
        lacking = "label" if len(lines) < strings else "string"
        raise InputError(
            f"{path} has {counted(len(lines), 'label')} for {counted(strings, 'string')}, "
            f"so line {min(len(lines), strings) + 1:,} has no {lacking}",
            hint="in the file of strings an empty line, even the last, is the empty string",
        )
    return labels


def checked_labels(labels: Iterable[object], strings: int) -> list[bool]:
    if isinstance(labels, str | os.PathLike) or not isinstance(labels, Iterable):
        raise InputError(f"labels is a list of booleans, not {type(labels).__name__}")
    given = list(labels)
    for number, label in enumerate(given, start=1):
        if getattr(label, "ndim", 0) or label not in (0, 1):
            raise InputError(f"label {number:,} is {cite(repr(label))}, not True, False, 1 or 0")
    if len(given) != strings:
        raise InputError(
            f"there are {counted(strings, 'string')} but {counted(len(given), 'label')}"
        )
    return list(map(bool, given))
