"""The strings of other datasets, which a new one is to leave out."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from tm2rnn.analysis.string_files import STRINGS, refuse_columns, strings_files
from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.files import PathLike, read_lines
from tm2rnn.core.inputs import has_long_symbol
from tm2rnn.core.names import cite, listing, printable
from tm2rnn.experiments.datasets import folder
from tm2rnn.experiments.datasets.sources import Source


class Excluded:
    """Holds each string as the line that the new dataset would write for it."""

    def __init__(self, source: Source, sets: Sequence[PathLike]) -> None:
        self._source, self._lines = source, set[str]()
        self._known, self._is_unspaced = set(source.alphabet), not has_long_symbol(source.alphabet)
        for each in sets:
            for file in strings_files(each):
                self._add(file)

    def _add(self, file: Path) -> None:
        """Refuses a line that it cannot read, which may be a string in another notation."""
        lines, source = read_lines(file, limits.DATASET_BYTES), self._source
        # In a file that we wrote, such a line can only be a string over another alphabet.
        is_ours = file.name == STRINGS and folder.is_ours(file)
        if not is_ours:
            refuse_columns(lines, file)
        for number, text in enumerate(lines, start=1):
            symbols = unicodedata.normalize("NFC", text).split()
            if (line := self._line_for(symbols)) is not None:
                self._lines.add(line)
            elif not is_ours:
                kind = "a number" if source.takes_count else f"made of {listing(source.alphabet)}"
                raise InputError(
                    f"cannot exclude line {number:,} of {printable(str(file))}: "
                    f"{cite(' '.join(symbols))} is not {kind}",
                    hint="give one string a line and nothing else, with spaces between its symbols",
                )

    def _line_for(self, symbols: list[str]) -> str | None:
        if self._source.takes_count:
            digits = " ".join(symbols)
            is_number = re.fullmatch("[0-9]*", digits)
            return (digits.lstrip("0") or digits[:1]) if is_number else None
        symbols = list("".join(symbols)) if self._is_unspaced else symbols
        return " ".join(symbols) if self._known.issuperset(symbols) else None

    def __contains__(self, word: object) -> bool:
        spell = self._source.spell
        return bool(self._lines) and isinstance(word, tuple) and spell(word) in self._lines
