"""Keeps the strings that a finder has found, by length, and finds more with a bounded effort."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tm2rnn.analysis.members.finders import TICK, Finder, Search, Undecided
from tm2rnn.core import limits
from tm2rnn.core.budget import Budget
from tm2rnn.core.inputs import Word
from tm2rnn.core.seeded_random import SeededRandom

_STEPS_PER_SYMBOL, _LEAST_STEPS = 24, 1_000
_RESERVE_DIVISOR = 4
"""One length may use a quarter of the reserve."""
_SKIPS_BEFORE_LISTING = 32


@dataclass
class _Bucket:
    """What is known of one length."""

    words: list[Word] = field(default_factory=list)
    known: set[Word] = field(default_factory=set)
    closed: Literal["complete", "gave_up"] | None = None
    has_excluded: bool = False
    steps: int = 0
    """The budget of the last search that succeeded."""
    listing: Search | None = None
    """Once new searches mostly find known strings, one search is continued, as it repeats none."""
    taken: int = 0


class StringPool:
    """Failed searches draw on one reserve of steps, so hopeless lengths cost little in total."""

    def __init__(self, finder: Finder, excluded: Container[Word], rng: SeededRandom) -> None:
        self._finder, self._excluded, self._rng = finder, excluded, rng
        self._buckets: dict[int, _Bucket] = defaultdict(_Bucket)
        self._reserve = limits.DATASET_SEARCH_STEPS

    def has_none(self, length: int) -> bool:
        """Whether this length has been shown to have no strings, not even excluded ones."""
        bucket = self._buckets[length]
        is_empty = bucket.closed == "complete" and not (bucket.words or bucket.has_excluded)
        return is_empty or self._finder.rules_out(length)

    def has_only_excluded(self, length: int) -> bool:
        bucket = self._buckets[length]
        return bucket.closed == "complete" and bucket.has_excluded and not bucket.words

    def gave_up(self, length: int) -> bool:
        return self._buckets[length].closed == "gave_up" and not self.has_none(length)

    def is_undecided(self, length: int) -> bool:
        """Whether the search gave up before it had found any string."""
        return self.gave_up(length) and not self._buckets[length].words

    def is_closed(self, length: int) -> bool:
        """Whether the search is over, because it found every string or gave up."""
        return self._buckets[length].closed is not None

    def is_new(self, word: Word) -> bool:
        return word not in self._buckets[len(word)].known and word not in self._excluded

    def keep(self, word: Word) -> Word:
        bucket = self._buckets[len(word)]
        bucket.words.append(word)
        bucket.known.add(word)
        return word

    def found(self, length: int, wanted: int = 0) -> Sequence[Word]:
        """The strings in the order of finding, after a search if there are fewer than `wanted`."""
        bucket = self._buckets[length]
        while len(bucket.words) < wanted and not bucket.closed:
            self._find_new(length, bucket)
        return bucket.words

    def take(self, length: int) -> Word | None:
        """A new string while there are any, and then each old one in turn. None if none exists."""
        bucket = self._buckets[length]
        turn, bucket.taken = bucket.taken, bucket.taken + 1
        words = self.found(length, bucket.taken)
        return words[turn % len(words)] if words else None

    def every(self, length: int) -> Iterator[Word]:
        """All the strings that are not excluded, unless the search gives up."""
        bucket, search = self._buckets[length], self._finder.search(length, None)
        self._finder.sharpen()
        budget = Budget(steps := self._most_steps(length))
        with budget.until_exceeded():
            yield from iter(lambda: self._keep_next(search, bucket, budget), None)
            return
        self._give_up(bucket, steps)

    def _most_steps(self, length: int) -> int:
        return max(_first_steps(length), self._reserve // _RESERVE_DIVISOR)

    def _find_new(self, length: int, bucket: _Bucket) -> None:
        """Restarts with twice the budget each time, since an early choice may have been bad."""
        steps, spent = max(_first_steps(length), bucket.steps), 0
        while True:
            search, budget = bucket.listing or self._finder.search(length, self._rng), Budget(steps)
            with budget.until_exceeded():
                self._keep_next(search, bucket, budget)
                bucket.steps = steps
                return
            bucket.listing, spent = None, spent + steps
            if not self._finder.sharpen() and spent + (steps := 2 * steps) > self._most_steps(
                length
            ):
                break
        self._give_up(bucket, spent)
        for word in filter(self.is_new, self._finder.last_resort(length, self._rng)):
            self.keep(word)

    def _keep_next(self, search: Search, bucket: _Bucket, budget: Budget) -> Word | None:
        """The search's next new string, or None if it has ended. Any string refills the budget."""
        steps, skipped = int(budget.work_left), 0
        try:
            for word in search:
                if word is None:
                    budget.spend(TICK)
                    continue
                budget.work_left = steps
                if self.is_new(word):
                    return self.keep(word)
                bucket.has_excluded |= word not in bucket.known
                if (skipped := skipped + 1) >= _SKIPS_BEFORE_LISTING:
                    bucket.listing = search
            bucket.closed = "complete"
        except Undecided:
            self._give_up(bucket, steps - int(budget.work_left))
        return None

    def _give_up(self, bucket: _Bucket, steps_spent: int) -> None:
        bucket.closed = "gave_up"
        self._reserve -= steps_spent


def _first_steps(length: int) -> int:
    return _LEAST_STEPS + _STEPS_PER_SYMBOL * length
