"""The public calls that read specs: `load`, `parse`, `convert` and `list_samples`."""

import os
from dataclasses import dataclass
from typing import Unpack

from tm2rnn.core.display import Tabulated
from tm2rnn.core.files import PathLike, remembering_inputs
from tm2rnn.core.inputs import InputLike
from tm2rnn.core.notebook import source_html
from tm2rnn.frontends.formats import SPEC_SUFFIXES
from tm2rnn.frontends.options import ReadKeywords, ReadOptions
from tm2rnn.frontends.source import Source, read_source, sample_files
from tm2rnn.frontends.text import statement_lines
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec, require_spec


def load(
    source: PathLike,
    *,
    tokens: InputLike | None = None,
    cell: str | None = None,
    accept_class: int | None = None,
    **options: Unpack[ReadKeywords],
) -> Spec | Network:
    """Read a spec in any format, a saved or exported network, a bbchallenge string or a sample.

    `format` overrides what the file looks like. `start` is for Morphett's files and DOT,
    `one_way_tape` for Morphett's, `accept_by` for JFLAP's pushdown automata and Turing machines,
    and `objective_bound` for a program's objective, which it makes a last row; with any other file
    they are an error. `accept` names the accepting states of a machine that has none, and
    `constants` overrides a spec's `const` statements, as in `constants={"N": 300}`.

    With `tokens`, the source is a trained ReLU RNN of one layer. `audit` explains that option,
    `cell` and `accept_class`.
    """
    if (tokens, cell, accept_class) != (None, None, None):
        from tm2rnn.frontends.trained.network import exact_network
        from tm2rnn.frontends.trained.reading import ModelOptions, read_model

        ReadOptions(**options).require_none("a trained model has no use for them")
        return exact_network(read_model(source, ModelOptions(tokens, cell, accept_class)))
    return read_source(source, options=ReadOptions(**options)).strict().load()


def parse(text: str, *, filename: str = "<text>", **options: Unpack[ReadKeywords]) -> Spec:
    """Read a spec in any format, with the options of `load`. Error messages call it `filename`."""
    return Source(text, filename, ReadOptions(**options)).strict().parse()


@dataclass(frozen=True)
class ConvertResult:
    text: str

    def _repr_html_(self) -> str:
        return source_html(self.text)


@remembering_inputs()
def convert(
    source: Spec | PathLike,
    *,
    output: PathLike | None = None,
    force: bool = False,
    **options: Unpack[ReadKeywords],
) -> ConvertResult:
    """Write a spec of any format in tm2rnn's own language. The options are those of `load`.

    The text is also saved as `output`. Without `force`, only an earlier conversion is replaced.
    """
    if isinstance(source, str | os.PathLike):
        text = str(require_spec(load(source, **options)))
    else:
        ReadOptions(**options).require_none("this spec has been read already")
        text = str(require_spec(source))
    if output is not None:
        from tm2rnn.frontends.saving import spec_output

        file = spec_output(output, force, text.encode())
        file.write(text.encode())
        file.stamp()
    return ConvertResult(text)


@dataclass(frozen=True)
class Sample:
    name: str
    kind: str
    description: str


@dataclass(frozen=True)
class SampleList(Tabulated):
    samples: list[Sample]


def list_samples() -> SampleList:
    """The specs that ship with tm2rnn, each described by its opening comment."""
    samples = []
    for name, file in sample_files().items():
        text = file.read_text("utf-8")
        ours = text if file.name.endswith(SPEC_SUFFIXES) else str(parse(text))
        kind = next(statement_lines(ours, name)).first_word()
        samples.append(Sample(name, str(kind), text.splitlines()[0].lstrip("#/ ")))
    return SampleList(samples)
