"""Writes the output of `convert`, without replacing a file that someone has edited."""

from pathlib import Path

from tm2rnn.core.files import BINARY_ENDINGS, DECOMPRESSORS, PathLike
from tm2rnn.core.outputs import OutputFile, OutputKind, is_stamped, refuse_endings
from tm2rnn.frontends.formats import FRONTENDS, SPEC_SUFFIXES

_OTHER_ENDINGS = {
    *(suffix for frontend in FRONTENDS for suffix in frontend.suffixes),
    *BINARY_ENDINGS,
    *DECOMPRESSORS,
    *(".json", ".jsonl", ".xml", ".toml", ".csv", ".tsv", ".html", ".svg", ".tex", ".py"),
}


def save_conversion(data: bytes, path: PathLike, force: bool) -> None:
    def is_unedited(file: Path) -> bool:
        is_same = file.stat().st_size == len(data) and file.read_bytes() == data
        return is_same or is_stamped(file)

    hint = f"end the name in one of {' '.join(SPEC_SUFFIXES)}"
    refuse_endings(path, _OTHER_ENDINGS, "'convert' writes tm2rnn's own language", hint)
    output = OutputFile(path, OutputKind("an unchanged conversion", is_unedited), force)
    output.write(data)
    output.stamp()
