"""Reads TSV and CSV: splits rows into cells, detects a header, and chooses the columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tm2rnn.core.errors import InputError, did_you_mean
from tm2rnn.core.files import read_text
from tm2rnn.core.names import cite, counted, listing
from tm2rnn.experiments.entropy.settings import DATA_BYTES, Columns, Settings
from tm2rnn.experiments.entropy.text_files import format_ending, normalized

_INPUT_NAMES = ("text", "sentence", "review", "question", "source", "src", "input")
_OUTPUT_NAMES = ("label", "class", "category", "sentiment", "answer", "target", "tgt", "output")
_USUAL_NAMES = ("id", *_INPUT_NAMES, *_OUTPUT_NAMES)
_NAMES_FROM_PANDAS = ["0", "1"]
_EXCEL_SEPARATOR = re.compile(r'"?sep=([^"\r\n ])"?(?=[\r\n])')
_SEPARATORS = ",;\t"
_OTHER_SEPARATOR = re.compile(f"[{_SEPARATORS}]")
_UNCLOSED_QUOTE = re.compile(r'(?<![^\t\r\n])"(?!(?:[^"\t]|"")*+"(?![^\t\r\n]))')


class Row(NamedTuple):
    line: int
    cells: Sequence[str]


def read_table(path: str, settings: Settings, notes: list[str]) -> list[Row]:
    """The chosen cells of each row that is an example."""
    rows = _rows_in(path, settings.characters)
    if not rows:
        return []
    first, wanted = rows[0], settings.columns or ()
    names, width = [normalized(cell.strip()) for cell in first.cells], len(first.cells)
    below = [row for row in rows if row.cells != first.cells]
    by_name = not all(_is_column_number(column, width) for column in wanted)
    # A usual name may also be a label, but then it recurs.
    has_header = by_name or any(
        name.casefold() in _USUAL_NAMES and not _recurs(first, at, below)
        for at, name in enumerate(names)
    )
    if wanted:
        places = find_columns(path, wanted, names if by_name else (), width)
    elif has_header:
        places = _usual_places(names, settings.task == "predict")
    else:
        places = [0, 1] if settings.task != "predict" and _is_labelled(first, below) else []
    if not places:
        raise _choice_needed(path, names)
    if not (by_name or (has_header and not wanted)):
        role = "a header" if has_header else "an example"
        notes.append(f"line {first.line} of {path} is read as {role}: {listing(names)}")
    if has_header and (repeats := len(rows) - len(below) - 1):
        notes.append(f"left out {counted(repeats, 'repeat')} of the header of {path}")
    if not wanted and width > 2:
        chosen = " and ".join(cite(names[at]) for at in places)
        notes.append(f"took the columns {chosen} of {path} for the input and the output")
    rows = below if has_header else rows
    return [Row(row.line, [row.cells[at] for at in places]) for row in rows]


def usual_width(rows: Iterable[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=widths.__getitem__, default=0)


def ragged(path: str, row: Row, width: int, hint: str | None = None) -> InputError:
    found = counted(len(row.cells), "column")
    return InputError(f"{path}:{row.line}: this row has {found}, and most have {width}", hint=hint)


def _is_column_number(column: str | int, width: int) -> bool:
    return str(column).strip() in map(str, range(1, width + 1))


def find_columns(path: str, wanted: Columns, names: Sequence[str], width: int) -> list[int]:
    """The index of each wanted column, which is given by name in any case, or by number from 1."""
    places, folded = [], [name.casefold() for name in names]
    for column in (normalized(str(each).strip()) for each in wanted):
        if folded.count(column.casefold()) > 1:
            raise InputError(f"{path} has several columns {cite(column)}", hint="give a number")
        if column.casefold() in folded:
            places.append(folded.index(column.casefold()))
        elif _is_column_number(column, width):
            places.append(int(column) - 1)
        else:
            choices = f"give a number from 1 to {width}" + f", or {listing(names)}" * bool(names)
            hint = did_you_mean(column, names) or choices
            raise InputError(f"{path} has no column {cite(column)}", hint=hint)
    if len(set(places)) < len(places):
        raise InputError(f"column {places[0] + 1} of {path} cannot be both input and output")
    return places


def _recurs(first: Row, place: int, below: Sequence[Row]) -> bool:
    return any(row.cells[place] == first.cells[place] for row in below)


def _is_labelled(first: Row, below: Sequence[Row]) -> bool:
    """Whether the first row is an input and a label, and was not split at the wrong separator."""
    return (
        len(first.cells) == 2
        and first.cells != _NAMES_FROM_PANDAS
        and _recurs(first, 1, below)
        and not _OTHER_SEPARATOR.search(first.cells[1])
    )


def _usual_places(names: Sequence[str], is_predicted: bool) -> list[int]:
    """The columns that a header's names call for. Empty if the names leave a choice."""
    if len(names) == 1 or is_predicted:
        return [0] if len(names) == 1 else []
    inputs, outputs = (
        [at for at, name in enumerate(names) if name.casefold() in usual]
        for usual in (_INPUT_NAMES, _OUTPUT_NAMES)
    )
    return inputs + outputs if len(inputs) == len(outputs) == 1 else []


def _choice_needed(path: str, names: Sequence[str]) -> InputError:
    hint = "give --columns IN,OUT, or one column to predict: by name if that row is a header, "
    hint += "and by number from 1 if it is an example. Remove any title"
    if _OTHER_SEPARATOR.search(names[-1]):
        hint += f". {_separators(path)}"
    found = f"its first row has {counted(len(names), 'column')}: {listing(names)}"
    return InputError(f"cannot tell what to measure in {path}; {found}", hint=hint)


def _separators(path: str) -> str:
    usual = "commas" if format_ending(path) == ".csv" else "tabs"
    return f"Columns are split at {usual}, unless a first line such as sep=; says otherwise"


def _separator_of_header(text: str) -> str | None:
    """The one that splits the first row into an input's name and an output's, if any does."""
    first = re.split(r"[\r\n]", text.lstrip(), maxsplit=1)[0]
    for separator in _SEPARATORS:
        names = [cell.strip('" ') for cell in first.split(separator)]
        if len(_usual_places(names, is_predicted=False)) == 2:
            return separator
    return None


def _rows_in(path: str, keeps_spaces: bool) -> list[Row]:
    # Files that were joined keep their byte-order marks.
    text = read_text(path, limit=DATA_BYTES).replace("\n\ufeff", "\n")
    separator = _separator_of_header(text) or ("," if format_ending(path) == ".csv" else "\t")
    if announced := _EXCEL_SEPARATOR.match(text):
        text, separator = text[announced.end() :], announced[1]
    # Many programs write tabs with no quoting, so that a cell may well begin with a quote.
    is_quoted = separator != "\t" or not _UNCLOSED_QUOTE.search(text)
    reader = csv.reader(
        io.StringIO(text, newline=None),
        delimiter=separator,
        quotechar='"' if is_quoted else None,
        skipinitialspace=separator != "\t" and not keeps_spaces,
        strict=True,
    )
    rows, line = [], 1
    callers_limit = csv.field_size_limit(DATA_BYTES)
    try:
        for cells in reader:
            if any(cells if keeps_spaces else map(str.strip, cells)):
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        hint = 'a cell that opens with " must close with it; inside, write ""'
        raise InputError(
            f"{path}:{line}: cannot read this row: {error}", hint=f"{hint}. {_separators(path)}"
        ) from None
    finally:
        csv.field_size_limit(callers_limit)
    width = usual_width(rows)
    if odd := next((row for row in rows if len(row.cells) != width), None):
        hint = "remove any title, and put quotes round a cell that holds the separator"
        raise ragged(path, odd, width, f"{hint}. {_separators(path)}")
    # Some programs end every row with a separator.
    while rows and not any(row.cells[width - 1] for row in rows):
        width -= 1
    return [Row(row.line, row.cells[:width]) for row in rows]
