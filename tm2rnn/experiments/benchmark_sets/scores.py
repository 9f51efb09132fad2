"""What `grade` returns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, TypeAlias

from tm2rnn.core.display import Tabulated

Verdict: TypeAlias = Literal["right", "wrong", "missing", "unknown"]


@dataclass(frozen=True)
class Grade:
    instance: str
    verdict: Verdict
    reason: str
    share_of_best: float | None = None
    """The weight of the string that was given, over that of the best that is known; at most 1."""
    rows_missed: int | None = None
    """For a string that is an assignment to a program."""


@dataclass(frozen=True)
class Level:
    level: int | None
    """None unless the set is a suite."""
    variables: int | None
    instances: int
    right: int
    wrong: int
    missing: int
    unknown: int
    blind: int
    """How many the better of "always true" and "always false" gets right."""
    share_of_best: float | None
    rows_missed: float | None
    """These two are means over the strings that were given."""

    @classmethod
    def of(
        cls,
        level: int | None,
        variables: int | None,
        grades: Sequence[Grade],
        truths: Sequence[bool | None],
    ) -> "Level":
        count = Counter(each.verdict for each in grades)
        shares = [each.share_of_best for each in grades if each.share_of_best is not None]
        missed = [each.rows_missed for each in grades if each.rows_missed is not None]
        return cls(
            level,
            variables,
            len(grades),
            *(count["right"], count["wrong"], count["missing"], count["unknown"]),
            blind=max(map(truths.count, (True, False))),
            share_of_best=fmean(shares) if shares else None,
            rows_missed=fmean(missed) if missed else None,
        )


@dataclass(frozen=True)
class GradeResult(Tabulated):
    right: int
    wrong: int
    missing: int
    unknown: int
    without_string: int
    """How many right answers say that there is a string, but give none, and no point."""
    blind: int
    """As for a level, over the whole set."""
    levels: list[Level]
    instances: list[Grade]
