"""Where a spec may be written: never over a file that someone has edited."""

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


def spec_output(path: PathLike, force: bool, data: bytes | None = None) -> OutputFile:
    """Call `stamp` after writing. A file that holds just `data` already may be replaced too."""

    def is_unedited(file: Path) -> bool:
        is_same = (
            data is not None and file.stat().st_size == len(data) and file.read_bytes() == data
        )
        return is_same or is_stamped(file)

    hint = f"end the name in one of {' '.join(SPEC_SUFFIXES)}"
    refuse_endings(path, _OTHER_ENDINGS, "this is written in tm2rnn's own language", hint)
    return OutputFile(path, OutputKind("an unchanged conversion", is_unedited), force)
