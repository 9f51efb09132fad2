"""From whatever the user names or types to a spec or a saved network."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import TypeAlias

from tm2rnn import limits
from tm2rnn.circuit.model import Circuit
from tm2rnn.errors import InputError, Span, SpecError, did_you_mean
from tm2rnn.files import PathLike, read_text
from tm2rnn.names import cite
from tm2rnn.network.model import Network
from tm2rnn.network.reading import read_network
from tm2rnn.readers.bbchallenge import hint_for_a_list, looks_like_bbchallenge, read_bbchallenge
from tm2rnn.readers.circuit import read_circuit
from tm2rnn.readers.language import read_language
from tm2rnn.readers.machine import read_machine, read_realtime
from tm2rnn.readers.programs.ilp import read_program
from tm2rnn.readers.syntax import Line, statement_lines
from tm2rnn.specs.language import Language
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.program import Program
from tm2rnn.specs.realtime import Realtime

Spec: TypeAlias = Machine | Realtime | Language | Circuit | Program

SPEC_SUFFIXES = (".tm", ".lang", ".rnn", ".ilp")

_SAMPLE_PREFIX = "sample:"
_READERS: dict[str, Callable[[list[Line]], Spec]] = {
    "machine": read_machine,
    "realtime": read_realtime,
    "language": read_language,
    "ilp": read_program,
    "network": read_circuit,
}
_HOW_TO_BEGIN = (
    "begin with 'machine NAME', 'realtime NAME', 'language NAME', 'ilp NAME' or 'network NAME'"
)


@dataclass(frozen=True)
class Source:
    """What a name stands for, read but not yet parsed."""

    text: str
    filename: str

    def load(self) -> Spec | Network:
        if self.text.lstrip().startswith(("{", "[")):
            return read_network(self.text, self.filename)
        return parse(self.text, filename=self.filename)


@dataclass(frozen=True)
class Sample:
    name: str
    kind: str
    description: str


@dataclass(frozen=True)
class SampleList:
    samples: list[Sample]


def parse(text: str, *, filename: str = "<text>") -> Spec:
    """Read a spec or a bbchallenge string. `filename` is what error messages call it."""
    if len(text) > limits.SPEC_BYTES:
        limit = limits.SPEC_BYTES // limits.MIB
        raise SpecError(f"{filename} is past the limit of {limit} MiB for a spec")
    lines = list(statement_lines(text, filename))
    if not lines:
        raise SpecError("there is no spec here", Span(filename, 1, 1, 1, ""), _HOW_TO_BEGIN)
    if looks_like_bbchallenge(lines[0].text):
        if len(lines) > 1:
            message = "a bbchallenge string stands alone, but there is more after it"
            raise SpecError(message, lines[1].first_word().span, "keep one machine to a file")
        return read_bbchallenge(lines[0])
    kind = lines[0].first_word()
    if kind not in _READERS:
        raise SpecError(
            f"{cite(kind)} is not a kind of spec that tm2rnn reads",
            kind.span,
            did_you_mean(kind, _READERS) or hint_for_a_list(lines) or _HOW_TO_BEGIN,
        )
    return _READERS[kind](lines)


def load(source: PathLike) -> Spec | Network:
    """Read a spec file, a saved network, a bbchallenge string or `sample:NAME`."""
    return read_source(source).load()


def read_source(source: PathLike, limit: int = limits.NETWORK_BYTES) -> Source:
    name = os.fspath(source)
    if isinstance(source, str) and not os.path.exists(name):
        if name.startswith(_SAMPLE_PREFIX):
            return Source(_sample_text(name.removeprefix(_SAMPLE_PREFIX)), name)
        if looks_like_bbchallenge(name):
            return Source(name, "<bbchallenge>")
    return Source(read_text(name, limit=limit), name)


def begins_a_spec(line: Line) -> bool:
    """Whether this statement could be a spec's first."""
    is_machine = looks_like_bbchallenge(line.text) and line.text.strip("- \t") != ""
    return is_machine or line.first_word() in _READERS


def load_network(path: PathLike) -> Network:
    return read_network(read_text(path, limit=limits.NETWORK_BYTES), os.fspath(path))


def list_samples() -> SampleList:
    """The specs that ship with tm2rnn, each described by its opening comment."""
    samples = []
    for name, file in _sample_files().items():
        text = file.read_text("utf-8")
        kind = next(statement_lines(text, name)).first_word()
        samples.append(Sample(name, str(kind), text.splitlines()[0].removeprefix("# ")))
    return SampleList(samples)


def _sample_files() -> dict[str, Traversable]:
    found = {
        file.name.rpartition(".")[0]: file
        for file in files("tm2rnn.samples").iterdir()
        if file.name.endswith(SPEC_SUFFIXES)
    }
    return dict(sorted(found.items()))


def _sample_text(name: str) -> str:
    samples = _sample_files()
    if name not in samples:
        hint = did_you_mean(name, samples) or "'tm2rnn samples' lists them"
        raise InputError(f"there is no sample {cite(name)}", hint=hint)
    return samples[name].read_text("utf-8")
