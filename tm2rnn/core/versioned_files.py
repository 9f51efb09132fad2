"""Reads the files that an earlier run left: of a campaign, a dataset, an instance or a set."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec

from tm2rnn.core.errors import InputError

_Shape = TypeVar("_Shape")


class VersionHeader(msgspec.Struct):
    """What every version of every stored format has."""

    format: str
    version: int


def version_in(text: str | bytes, format: str) -> int | None:
    """None if the text is not in this format."""
    try:
        envelope = msgspec.json.decode(text, type=VersionHeader)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None
    return envelope.version if envelope.format == format else None


def stored_json(path: Path, shape: type[_Shape]) -> _Shape | None:
    """None if the file is missing, or has another shape."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=shape) if path.is_file() else None
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None


def describe_change(setting: str, then: object, now: object) -> str:
    return f"{setting} was {json.dumps(then)}, and is now {json.dumps(now)}"


def too_new(where: str, version: int, latest: int) -> InputError:
    return InputError(
        f"{where} is in version {version} of its format, and this tm2rnn reads up to {latest}",
        hint="upgrade tm2rnn",
    )
