"""Finds the text that a name stands for, chooses its front end, and applies the user's options."""

import os
from dataclasses import dataclass, replace
from importlib.resources import files
from importlib.resources.abc import Traversable

from tm2rnn.core import limits
from tm2rnn.core.errors import InputError, SpecError, did_you_mean
from tm2rnn.core.files import PathLike, ending_of, read_text
from tm2rnn.core.names import cite, listing, printable
from tm2rnn.frontends import formats
from tm2rnn.frontends.automata.bbchallenge import begins_with_machines, holds_a_machine
from tm2rnn.frontends.automata.verdicts import with_verdict
from tm2rnn.frontends.formats import BBCHALLENGE, OUR_LANGUAGE, SPEC_SUFFIXES, Frontend
from tm2rnn.frontends.options import NO_OPTIONS, ReadOptions
from tm2rnn.frontends.text import SAMPLE_PREFIX, SourceText, statement_lines
from tm2rnn.ir.network.export_format import EXPORT_ENDINGS
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.network.reading import read_network
from tm2rnn.ir.network.schema import FORMAT as NETWORK_FORMAT
from tm2rnn.ir.spec import Spec
from tm2rnn.specs.machine import Machine


@dataclass(frozen=True)
class Source(SourceText):
    """A spec or a saved network that has been read, but not yet parsed."""

    @property
    def _frontend(self) -> Frontend | None:
        """None if neither the options, the text nor the suffix shows the format."""
        is_saved_network = self._is_json and f'"{NETWORK_FORMAT}"' in self.text
        if is_saved_network:
            return OUR_LANGUAGE
        if self.filename.startswith(SAMPLE_PREFIX):
            return formats.by_content(self.text)
        forced = formats.by_name(self.options.format)
        return forced or formats.by_file(self.filename, self.text)

    @property
    def _is_json(self) -> bool:
        return self.text.lstrip().startswith(("{", "["))

    def holds_a_spec(self) -> bool:
        """Whether this is a spec or a saved network, and not data such as a list of strings."""
        return self._frontend is not None

    def idle_options(self) -> list[str]:
        """A message for each option that was given but does not apply to this file."""
        if self.options == NO_OPTIONS:
            return []
        frontend, name = self._frontend or OUR_LANGUAGE, printable(self.filename)
        unused = [x for x in self.options.scopes() if not frontend.is_within(x[1], self.text)]
        if self.options.format not in (frontend.name, None):
            unused.append(("--format", "spec files"))
        messages = [f"{option} is for {files}, and {name} is not one" for option, files in unused]
        if self.options.constants:
            known = self.constant_names()
            others = f", only {listing(known)}" if known else ""
            unknown = (each for each in self.options.constants if each not in known)
            messages += (f"{name} has no constant {cite(each)} to set{others}" for each in unknown)
        return messages

    def constant_names(self) -> list[str]:
        from tm2rnn.frontends.language.constants import constant_names

        is_ours = self._frontend in (None, OUR_LANGUAGE) and not self._is_json
        return constant_names(statement_lines(self.text, self.filename)) if is_ours else []

    def strict(self) -> "Source":
        if messages := self.idle_options():
            raise InputError(messages[0], hint="leave it out")
        return replace(self, is_strict=True)

    def load(self) -> Spec | Network:
        if self._is_json and self._frontend in (None, OUR_LANGUAGE):
            self.check_accept_option(None)
            return read_network(self.text, self.filename)
        return self.parse()

    def parse(self) -> Spec:
        if len(self.text) > limits.SPEC_BYTES:
            limit = limits.SPEC_BYTES // limits.MIB
            raise SpecError(f"{self.filename} is past the limit of {limit} MiB for a spec")
        frontend = self._frontend or self._fallback()
        spec = frontend.read(self)
        if not isinstance(spec, Machine) or spec.accept:
            if not frontend.reads_accept_option:
                self.check_accept_option(None)
            return spec
        self.check_accept_option(spec.states)
        return with_verdict(spec, self.options.accepting_states(), by_name=frontend.accepts_by_name)

    def _fallback(self) -> Frontend:
        """For a text in no clear format: the reader that can best use or explain it."""
        is_listed = begins_with_machines(statement_lines(self.text, self.filename))
        return BBCHALLENGE if is_listed else OUR_LANGUAGE


def read_source(
    source: PathLike, limit: int = limits.NETWORK_BYTES, options: ReadOptions = NO_OPTIONS
) -> Source:
    """From a path, or if no file has that name, from `sample:NAME` or a bbchallenge string."""
    name = os.fspath(source)
    if isinstance(source, str) and not os.path.exists(name):
        if name.startswith(SAMPLE_PREFIX):
            return Source(_sample_text(name.removeprefix(SAMPLE_PREFIX)), name, options)
        if holds_a_machine(name):
            return Source(name, "<bbchallenge>", options)
    return Source(_text_of(name, limit), name, options)


def load_network(path: PathLike) -> Network:
    return read_network(_text_of(os.fspath(path), limits.NETWORK_BYTES), os.fspath(path))


def _text_of(path: str, limit: int) -> str:
    """An export is read as the network file that has its weights."""
    if ending_of(path) not in EXPORT_ENDINGS:
        return read_text(path, limit=limit)
    from tm2rnn.frontends.exports import network_text

    return network_text(path)


def sample_files() -> dict[str, Traversable]:
    found = {
        file.name.rpartition(".")[0]: file
        for file in files("tm2rnn.samples").iterdir()
        if file.name.endswith((*SPEC_SUFFIXES, ".lark"))
    }
    return dict(sorted(found.items()))


def _sample_text(name: str) -> str:
    samples = sample_files()
    if name not in samples:
        hint = did_you_mean(name, samples) or "'tm2rnn samples' lists them"
        raise InputError(f"there is no sample {cite(name)}", hint=hint)
    return samples[name].read_text("utf-8")
