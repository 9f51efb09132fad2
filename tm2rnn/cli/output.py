"""Results go to standard output, as text or as one JSON object. Notes go to standard error."""

import json
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from tm2rnn.core.names import printable


def report(result: object, lines: Iterable[str], as_json: bool, notes: Iterable[str] = ()) -> None:
    """Prints the result as JSON, or else the lines that describe it; and then the notes."""
    for line in [_to_json(result)] if as_json else lines:
        print(line)
    note(*notes)


def note(*texts: str) -> None:
    for text in texts:
        print(f"note: {printable(text)}", file=sys.stderr)


def _to_json(result: object) -> str:
    from tm2rnn.core.exact import Rational
    from tm2rnn.core.notebook import public_fields

    def encode(value: object) -> object:
        return str(Rational(value)) if isinstance(value, Fraction) else public_fields(value)

    return json.dumps(result, default=encode)


def aligned(rows: Sequence[Sequence[str]], left_aligned: float = math.inf) -> Iterator[str]:
    """A table's lines, without any empty column. The first columns are aligned to the left."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        yield "  ".join(
            cell + gap if at < left_aligned else gap + cell
            for at, (cell, gap) in enumerate(zip(row, gaps, strict=True))
            if widths[at]
        ).rstrip()
