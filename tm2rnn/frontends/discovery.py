"""For commands that take many specs: which files hold specs, and the one or many specs in each."""

import os
from collections.abc import Iterator

from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.files import PathLike, ending_of, open_text, uncompressed_name
from tm2rnn.frontends import formats
from tm2rnn.frontends.automata.bbchallenge import begins_a_list, listed_machines, read_row
from tm2rnn.frontends.detection import is_library
from tm2rnn.frontends.options import ReadOptions
from tm2rnn.frontends.source import Source, read_source
from tm2rnn.frontends.text import Line, statement_lines
from tm2rnn.specs.machine import Machine

_OPENING_CHARACTERS = 2**16
# Most files with these suffixes are not machines, so the text must show that one is.
_GENERAL_SUFFIXES = (".yaml", ".yml", ".dot", ".gv")


class ListedMachine(Line):
    """A row of a list of bbchallenge strings, not yet parsed."""

    def load(self) -> Machine:
        return read_row(self)


def holds_specs(path: str) -> bool:
    """Whether a file found in a folder has a spec's suffix, or begins like a spec or a list."""
    is_general = ending_of(uncompressed_name(path)) in _GENERAL_SUFFIXES
    if ending_of(path) in formats.SPEC_SUFFIXES:
        return not is_library(_opening(path))
    if formats.by_suffix(path) and not is_general:
        return True
    text = _opening(path)
    frontend = formats.by_content(text)
    if frontend and (frontend.marker is None or frontend.marker.search(text)):
        return True
    return begins_a_list(statement_lines(text, path))


def is_list(path: PathLike) -> bool:
    return begins_a_list(statement_lines(_opening(path), ""))


def specs_in(path: PathLike, options: ReadOptions) -> Iterator[Source | ListedMachine]:
    """Each machine of a list, or else the one spec that the path names."""
    name = os.fspath(path)
    if is_list(name):
        lines = _stream_statements(name)
    else:
        source = read_source(path, limits.SPEC_BYTES, options)
        # A pipe can be read only once, so `is_list` has not looked into it.
        if not begins_a_list(statement_lines(source.text, name)):
            yield source
            return
        lines = statement_lines(source.text, name)
    for row in listed_machines(lines):
        yield ListedMachine(name, row.number, row.text)


def _opening(path: PathLike) -> str:
    """The beginning of a regular file. Errors are left for the full reading to report."""
    if not os.path.isfile(path):
        return ""
    try:
        with open_text(path) as file:
            return file.read(_OPENING_CHARACTERS)
    except InputError:
        return ""


def _stream_statements(path: str) -> Iterator[Line]:
    """Line by line, since a list may be of any length."""
    with open_text(path) as file:
        for number, text in enumerate(file, start=1):
            yield from (Line(path, number, line.text) for line in statement_lines(text, path))
