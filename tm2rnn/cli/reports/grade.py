"""The report of `grade`."""

from collections.abc import Iterator

from tm2rnn.cli.output import aligned
from tm2rnn.core.names import printable
from tm2rnn.experiments.benchmark_sets.scores import GradeResult

WRONG_ANSWERS_SHOWN = 10

_TITLES = {"blind": "blind guess", "share_of_best": "share of best", "rows_missed": "rows missed"}


def grade_lines(result: GradeResult) -> Iterator[str]:
    unbacked = f" ({result.without_string:,} without a string)" if result.without_string else ""
    yield (
        f"{result.right:,} right{unbacked}, {result.wrong:,} wrong, "
        f"{result.missing:,} missing, {result.unknown:,} unknown"
    )
    rows = list(map(vars, result.levels))
    keys = [key for key in (rows[0] if rows else ()) if any(x[key] is not None for x in rows)]
    columns = [[_TITLES.get(key, key), *(_cell(row[key]) for row in rows)] for key in keys]
    yield from aligned(list(zip(*columns, strict=True)), left_aligned=0)
    wrong = [f"{x.instance} is wrong: {x.reason}" for x in result.instances if x.verdict == "wrong"]
    yield from map(printable, wrong[:WRONG_ANSWERS_SHOWN])


def _cell(value: float | None) -> str:
    return "-" if value is None else f"{value:,.2f}" if isinstance(value, float) else f"{value:,}"
