"""The training, validation and test splits of a dataset, and how many strings each gets."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import accumulate, pairwise
from numbers import Real
from typing import NamedTuple, TypeAlias

from tm2rnn.analysis.string_files import SPLITS
from tm2rnn.core.errors import InputError

Shares: TypeAlias = Mapping[str, Fraction]
"""By the name of each split's folder, adding up to 1."""

LABEL_NAMES = {True: "members", False: "non-members"}
WHOLE = ""
"""The name of the one part of a dataset that is not split."""


class Quota(NamedTuple):
    members: int
    others: int

    def of(self, label: bool) -> int:
        return self.members if label else self.others


def checked_split(split: Iterable[float] | None) -> list[float] | None:
    if split is None:
        return None
    sizes = list(split) if isinstance(split, Iterable) and not isinstance(split, Mapping) else []
    are_sizes = all(isinstance(size, Real) and 0 <= size < math.inf for size in sizes)
    if not (len(sizes) in (2, 3) and are_sizes and sum(map(bool, sizes)) > 1):
        raise InputError(
            f"a split is two or three relative sizes, at least two of them above 0, not {split!r}",
            hint="as in --split 80:10:10, or in Python split=(80, 10, 10)",
        )
    return [int(size) if size == int(size) else float(size) for size in sizes]


def shares_of(split: list[float] | None) -> Shares:
    """Two sizes are for training and test."""
    if split is None:
        return {WHOLE: Fraction(1)}
    # Read from its text, 0.1 is exactly a tenth.
    sizes = [Fraction(str(size)) for size in split]
    named = zip(SPLITS if sizes[2:] else SPLITS[::2], sizes, strict=True)
    return {name: size / sum(sizes) for name, size in named if size}


def sizes_of(n: int, shares: Shares) -> list[int]:
    return _differences(int(n * share + Fraction(1, 2)) for share in accumulate(shares.values()))


def _differences(totals: Iterable[int]) -> list[int]:
    return [end - start for start, end in pairwise([0, *totals])]


def quotas_of(n: int, negatives: float, shares: Shares) -> list[Quota]:
    """Rounds running totals, so that the whole dataset has the share of non-members too."""
    sizes = sizes_of(n, shares)
    others = _differences(int(total * negatives + 0.5) for total in accumulate(sizes))
    quotas = [Quota(size - count, count) for size, count in zip(sizes, others, strict=True)]
    for name, quota in zip(shares, quotas, strict=True):
        for label, what in LABEL_NAMES.items():
            if not quota.of(label) and any(each.of(label) for each in quotas):
                raise InputError(
                    f"-n {n:,} leaves {name} with no {what}",
                    hint="-n counts the strings of all the splits together; ask for more",
                )
    return quotas
