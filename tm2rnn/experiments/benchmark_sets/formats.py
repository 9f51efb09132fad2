"""What instance.json and the lines of manifest.jsonl and answers.jsonl hold.

docs/benchmark-sets.md gives the formats. Every later release must read what this one writes, so a
field may be added only with a default.
"""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal, NamedTuple, TypeAlias, TypeVar

import msgspec

from tm2rnn.compiler.programs import Form
from tm2rnn.core.errors import InputError
from tm2rnn.core.versioned_files import too_new, version_in
from tm2rnn.experiments.reductions import folder
from tm2rnn.experiments.reductions.instance import HaltingQuestion, Question

MANIFEST, ANSWERS = "manifest.jsonl", "answers.jsonl"

Family: TypeAlias = Literal["planted", "infeasible", "suite", "halting", "accepting", "primes"]
Export: TypeAlias = Literal["safetensors", "onnx"]
Name: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"\A\w[\w.-]*\Z", max_length=255)]
"""The name of a folder or a file within the set. It is never a path."""


class Settings(msgspec.Struct, frozen=True, omit_defaults=True):
    """All that an instance depends on besides its number. Other families' options are None."""

    family: Family
    seed: int
    variables: int | None = None
    rows: int | None = None
    core: int | None = None
    form: Form | None = None
    gap: str | None = None
    states: int | None = None
    steps: int | None = None
    question: HaltingQuestion | None = None
    primes: int | None = None
    largest: int | None = None
    export: Export | None = None
    dtype: str | None = None
    levels: tuple[int, ...] | None = None
    """For a suite: the variables at each level."""
    length: int | None = None
    passes: int | None = None
    vnnlib: bool = False


class Claim(NamedTuple):
    """What someone says of an instance."""

    answer: bool | None
    string: str | None
    point: Sequence[float] | None = None


class StoredRecord(msgspec.Struct, frozen=True, tag_field="format"):
    """A subclass's tag is the name of its format."""

    latest: ClassVar[int] = 1
    version: Annotated[int, msgspec.Meta(ge=1)]

    def encode(self) -> bytes:
        return msgspec.json.encode(self) + b"\n"


class ManifestLine(StoredRecord, frozen=True, tag="tm2rnn-manifest"):
    instance: Name
    question: Question
    neurons: int
    nonzeros: int
    keeps_answer: bool | None
    level: int | None = None
    variables: int | None = None


class AnswerLine(StoredRecord, frozen=True, tag="tm2rnn-answers"):
    instance: Name
    network_sha256: str
    """The digest of network.json, which ties the answer to its set: all sets share names."""
    answer: bool | None
    witness: str | None
    evidence: str
    settings: Settings
    files_sha256: dict[Name, str] = msgspec.field(default_factory=dict)
    """The digest of each other file, by name."""
    point: list[int] | None = None
    nearest: str | None = None
    """Without a witness: a string that comes nearest to being one, if that is known."""

    @property
    def digests(self) -> dict[str, str]:
        return {**self.files_sha256, folder.NETWORK: self.network_sha256}


class Description(StoredRecord, frozen=True, tag=folder.FORMAT):
    """The keys of instance.json that grading needs."""

    latest: ClassVar[int] = folder.VERSION
    question: Question
    threshold: str | None
    answer: bool | None
    witness: str | None = None
    length: int | None = None
    steps: int | None = None
    symbols: list[str] | None = None


Record = TypeVar("Record", bound=StoredRecord)
Line = TypeVar("Line", ManifestLine, AnswerLine)


def instance_name(index: int) -> str:
    return f"instance_{index:06d}"


def could_begin(kind: type[StoredRecord], text: bytes) -> bool:
    """Whether this may be what is left of a line whose writing was cut short."""
    opening = msgspec.json.encode({"format": kind.__struct_config__.tag})[:-1]
    return opening.startswith(text[: len(opening)])


def decode(kind: type[Record], text: str | bytes, where: str) -> Record:
    name = str(kind.__struct_config__.tag)
    if (version := version_in(text, name)) is None:
        raise InputError(f"{where} is damaged, or is not in the format '{name}'")
    if version > kind.latest:
        raise too_new(where, version, kind.latest)
    try:
        return msgspec.json.decode(text, type=kind)
    except (ValueError, msgspec.DecodeError) as error:
        raise InputError(f"{where} is damaged: {str(error).replace('`$.', '`')}") from None
