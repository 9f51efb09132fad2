"""Reading a user's file within a limit, and remembering it so that no output replaces it."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import PurePath
from typing import Any, Literal, TextIO, TypeAlias

from tm2rnn.core.errors import InputError
from tm2rnn.core.limits import MIB

PathLike: TypeAlias = str | os.PathLike[str]

DECOMPRESSORS: Mapping[str, Callable[[Any], io.BufferedIOBase]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_BINARY_FORMATS = [
    (
        ".safetensors .onnx .npz .npy .pt .pth .ckpt .h5 .keras .gguf .pkl .pickle",
        "a file of float weights, which tm2rnn does not read here",
        "give a spec, or a network that 'tm2rnn compile -o' or 'tm2rnn export' wrote; "
        "for a trained model, see 'tm2rnn audit'",
    ),
    (".zip .tar .tgz .7z .rar .zst .lzma .jar", "an archive", "unpack it first"),
    (".png .jpg .jpeg .gif .pdf", "a picture or a PDF", "give the file that it was made from"),
    (".xlsx .xls .ods .docx .doc .odt", "an office document", "save it as plain text or CSV"),
]
BINARY_ENDINGS = {end: (what, hint) for ends, what, hint in _BINARY_FORMATS for end in ends.split()}
# A byte order mark, or else ASCII characters that each have a NUL beside them.
_UTF_16 = re.compile(rb"\xff\xfe|\xfe\xff|\0?([^\0]\0){3}")

_inputs: ContextVar[set[tuple[int, int]] | None] = ContextVar("inputs", default=None)


@contextmanager
def remembering_inputs() -> Iterator[None]:
    """Marks one command or call. Every file that is read within it counts as its input."""
    outer = _inputs.get()
    token = _inputs.set(set() if outer is None else outer)
    try:
        yield
    finally:
        _inputs.reset(token)


def note_input(path: PathLike) -> None:
    """Protects a file that `read_text` will not read, or will read only later."""
    if (inputs := _inputs.get()) is not None and (identity := _identity(path)):
        inputs.add(identity)


def is_input(path: PathLike) -> bool:
    return _identity(path) in (_inputs.get() or ())


def _identity(path: PathLike) -> tuple[int, int] | None:
    """Device and inode, which are the same for every spelling of a path and every link."""
    with suppress(OSError, ValueError):
        status = os.stat(path)
        return status.st_dev, status.st_ino
    return None


@contextmanager
def trying_to(verb: Literal["read", "write"], path: PathLike) -> Iterator[None]:
    """Turns an OSError into an InputError that names the path."""
    if "\0" in os.fspath(path):
        raise InputError(f"cannot {verb} {os.fspath(path)!r}: no file's name has a NUL in it")
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {verb} {path}: {error.strerror or error}") from None


def ending_of(path: PathLike) -> str:
    return PurePath(path).suffix.lower()


def uncompressed_name(path: PathLike) -> PurePath:
    """The path without any last .gz, .bz2 or .xz."""
    return PurePath(path).with_suffix("") if ending_of(path) in DECOMPRESSORS else PurePath(path)


def read_text(path: PathLike, *, limit: int) -> str:
    """A .gz, .bz2 or .xz file is decompressed, and the limit holds for what comes out."""
    note_input(path)
    with trying_to("read", path), open(path, "rb") as file:
        # A pipe has no size to ask for, so the read is bounded too.
        is_too_large = os.fstat(file.fileno()).st_size > limit
        with _decompressed(path, file) as contents:
            data: bytes = contents.read(io.DEFAULT_BUFFER_SIZE if is_too_large else limit + 1)
    has_nul = b"\0" in data
    if has_nul and (known := BINARY_ENDINGS.get(ending_of(uncompressed_name(path)))):
        raise InputError(f"{path} is {known[0]}", hint=known[1])
    if is_too_large or len(data) > limit:
        raise InputError(f"{path} is past the limit of {limit // MIB} MiB")
    if has_nul:
        raise _not_text(path, data)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path} is not UTF-8 text (see line {line})", hint="save it with the encoding UTF-8"
        ) from None


@contextmanager
def open_text(path: PathLike) -> Iterator[TextIO]:
    """For a file of any length, which may be compressed. A stray byte spoils only its own line."""
    with (
        trying_to("read", path),
        open(path, "rb") as file,
        _decompressed(path, file) as contents,
        io.TextIOWrapper(contents, "utf-8-sig", errors="replace") as text,
    ):
        yield text


@contextmanager
def _decompressed(path: PathLike, file: io.BufferedReader) -> Iterator[Any]:
    if (ending := ending_of(path)) not in DECOMPRESSORS:
        yield file
        return
    try:
        with DECOMPRESSORS[ending](file) as contents:
            yield contents
    except (OSError, zlib.error, lzma.LZMAError, EOFError) as error:
        hint = f"is it cut short or damaged? If it is plain text, take {ending} off its name"
        raise InputError(f"cannot decompress {path}: {error}", hint=hint) from None


def _not_text(path: PathLike, data: bytes) -> InputError:
    if _UTF_16.match(data):
        return InputError(
            f"{path} is not UTF-8 text: it has NUL bytes, as UTF-16 does",
            hint="save it with the encoding UTF-8",
        )
    return InputError(
        f"{path} is binary data, not text: it has NUL bytes",
        hint=f"tm2rnn reads only text, which may be compressed as {', '.join(DECOMPRESSORS)}",
    )


def sha256_of(path: PathLike) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_lines(path: PathLike, limit: int) -> list[str]:
    return lines_of(read_text(path, limit=limit))


def lines_of(text: str) -> list[str]:
    """Every line, empty ones too, whatever ends it."""
    return [line.removesuffix("\n") for line in io.StringIO(text, newline=None)]
