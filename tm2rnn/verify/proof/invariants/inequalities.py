"""The least and greatest value of a form under linear inequalities, by Fourier-Motzkin."""

from collections.abc import Callable, Iterable, Sequence
from math import inf
from typing import TypeAlias

from tm2rnn.core.affine import Affine, combine
from tm2rnn.core.exact import ONE, Rational

Bound: TypeAlias = Rational | int | float
"""The only floats are the two infinities."""

Interval: TypeAlias = tuple[Bound, Bound]

EMPTY: Interval = (inf, -inf)

_TARGET = -(2**62)
# An elimination can square the number of rows.
_MOST_ROWS = 32


def tightest(rows: Iterable[Affine[int]]) -> list[Affine[int]] | None:
    """The tightest row of each slope, where a row is a form that must be at least 0.

    None if some row is a negative constant.
    """
    kept: dict[frozenset[tuple[int, Rational]], Affine[int]] = {}
    for row in rows:
        if not row.terms:
            if row.constant < 0:
                return None
            continue
        size = abs(row.terms[min(row.terms)])
        unit = Affine({at: each / size for at, each in row.terms.items()}, row.constant / size)
        slope = frozenset(unit.terms.items())
        if slope not in kept or unit.constant < kept[slope].constant:
            kept[slope] = unit
    return list(kept.values())


def bounds_under(
    rows: Sequence[Affine[int]] | None, form: Affine[int], tick: Callable[[], None]
) -> Interval:
    """Dropping a row can only loosen the bounds, so unrelated and surplus rows are dropped."""
    if rows is None:
        return EMPTY
    related, size = set(form.terms), 0
    while size < len(related):
        size = len(related)
        related.update(*(row.terms for row in rows if not related.isdisjoint(row.terms)))

    # Trade one variable for the form's own value, and eliminate the others.
    is_zero = combine([(1, form), (-1, Affine({_TARGET: ONE}))])
    traded = min(form.terms)
    left = tightest(
        combine([(1, row), (-row.terms[traded] / form.terms[traded], is_zero)])
        if traded in row.terms
        else row
        for row in rows
        if not related.isdisjoint(row.terms)
    )
    for variable in related - {traded}:
        simplest = left and sorted(left, key=lambda row: len(row.terms))[:_MOST_ROWS]
        left = simplest and tightest(_eliminate(variable, simplest, tick))
    if left is None:
        return EMPTY
    low = max((-row.constant for row in left if row.terms[_TARGET] > 0), default=-inf)
    high = min((row.constant for row in left if row.terms[_TARGET] < 0), default=inf)
    return (low, high) if low <= high else EMPTY


def _eliminate(
    variable: int, rows: Sequence[Affine[int]], tick: Callable[[], None]
) -> Iterable[Affine[int]]:
    yield from (row for row in rows if variable not in row.terms)
    ceilings = [row for row in rows if row.terms.get(variable, 0) < 0]
    for floor in (row for row in rows if row.terms.get(variable, 0) > 0):
        tick()
        for ceiling in ceilings:
            yield combine([(-ceiling.terms[variable], floor), (floor.terms[variable], ceiling)])
