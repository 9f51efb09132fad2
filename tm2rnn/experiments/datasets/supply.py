"""The members and non-members that a dataset can draw on, and reports of those that it lacks."""

from collections.abc import Callable, Container, Iterator, Sequence
from itertools import groupby, pairwise

from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import Word
from tm2rnn.core.names import cite
from tm2rnn.core.seeded_random import SeededRandom
from tm2rnn.experiments.datasets.non_members import MAX_LENGTH_CHANGE
from tm2rnn.experiments.datasets.sources import Source
from tm2rnn.experiments.datasets.splits import LABEL_NAMES
from tm2rnn.experiments.datasets.string_pool import StringPool

_RANGES_SHOWN = 6


class Supply:
    """The strings found so far for each label, and the one generator behind all random choices."""

    def __init__(
        self, source: Source, span: range, seed: int | None, excluded: Container[Word] = ()
    ) -> None:
        self.source, self.span, self.rng = source, span, SeededRandom("dataset", seed)
        members = source.finder(span[-1] + MAX_LENGTH_CHANGE, members=True)
        self.members = StringPool(members, excluded, self.rng)
        self.others = StringPool(source.finder(span[-1], members=False), excluded, self.rng)
        self.pools = {True: self.members, False: self.others}

    def lengths(self, test: Callable[[int], object]) -> list[int]:
        return list(filter(test, self.span))

    def notes_on(self, label: bool, is_undecided: Callable[[int], bool]) -> Iterator[str]:
        what, pool = LABEL_NAMES[label], self.pools[label]
        if lengths := self.lengths(pool.has_none):
            yield f"there are no {what} of {describe_lengths(lengths)}"
        if lengths := self.lengths(pool.has_only_excluded):
            yield f"all the {what} of {describe_lengths(lengths)} are excluded"
        if lengths := self.lengths(is_undecided):
            yield f"gave up the search for {what} of {describe_lengths(lengths)}; there may be some"

    def none_exist(self, label: bool) -> InputError:
        if self.lengths(self.pools[label].has_only_excluded):
            but, remedy = " but excluded ones", "draw all the sets in one call with --split"
        else:
            but, remedy = "", f"do without by --negatives {int(label)}"
        missing = f"{LABEL_NAMES[label]} of {describe_lengths(self.span)}{but}"
        return InputError(
            f"{cite(self.source.name)} has no {missing}", hint=f"ask for other lengths, or {remedy}"
        )

    def require_one_each(self, splits: int, what: str, found: int) -> None:
        if found < splits:
            raise InputError(
                f"{splits} splits with no string in common need {splits} different {what}, and "
                f"{cite(self.source.name)} gave {found} of {describe_lengths(self.span)}",
                hint="ask for more lengths, or for fewer splits",
            )


def describe_lengths(lengths: Sequence[int]) -> str:
    """Such as "lengths 0 to 4, 7" or "lengths 1, 3, 5, …, 499"."""
    gaps = {later - earlier for earlier, later in pairwise(lengths)}
    if len(lengths) > _RANGES_SHOWN and len(gaps) == 1 and gaps != {1}:
        return f"lengths {lengths[0]}, {lengths[1]}, {lengths[2]}, …, {lengths[-1]}"
    runs = [[k for _, k in run] for _, run in groupby(enumerate(lengths), lambda p: p[1] - p[0])]
    parts = [f"{run[0]} to {run[-1]}" if run[2:] else ", ".join(map(str, run)) for run in runs]
    if len(parts) > _RANGES_SHOWN:
        parts = [*parts[: _RANGES_SHOWN - 1], "…", f"{parts[-1]} ({len(lengths):,} in all)"]
    return f"length{'s' if lengths[1:] else ''} {', '.join(parts)}"
