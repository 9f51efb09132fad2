"""Allocates strings to splits, so that none is in two and both labels have the same lengths."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import cycle, islice

from tm2rnn.core.inputs import Word
from tm2rnn.core.seeded_random import SeededRandom
from tm2rnn.experiments.datasets.sources import Labelled
from tm2rnn.experiments.datasets.splits import Quota


class UnusedStrings:
    """The strings of one label, each of which is handed out once."""

    def __init__(self, found: Callable[[int, int], Sequence[Word]]) -> None:
        self._found, self._taken = found, Counter[int]()

    def has_new(self, length: int) -> bool:
        return len(self._found(length, self._taken[length] + 1)) > self._taken[length]

    def take(self, length: int) -> Word:
        self._taken[length] += 1
        return self._found(length, self._taken[length])[self._taken[length] - 1]


class SplitBuilder:
    """Collects one split's strings.

    The commoner label chooses the lengths. It may choose a length only if the rarer label has its
    share of strings there too. The rarer label then follows the same lengths in proportion.
    """

    def __init__(
        self, quota: Quota, unused: Mapping[bool, UnusedStrings], rng: SeededRandom
    ) -> None:
        self._unused, self._rng = unused, rng
        self._common = quota.members >= quota.others
        self._rare_count, self.common_count = sorted(quota)
        self._held: dict[tuple[int, bool], list[Word]] = defaultdict(list)
        self.lengths: list[int] = []
        """The length of each distinct string of the commoner label."""

    def grow(self, span: range, admits: Callable[[int], bool]) -> Iterator[int]:
        """Takes new strings, one length at a time, until there are enough or no length has any.

        Lengths are served in rounds, so those that still have strings differ by at most one.
        """
        unserved, served = list[int](), list(span)
        while (lacking := self.common_count - len(self.lengths)) and (unserved or served):
            if not unserved:
                unserved, served = sorted(served), []
            chosen = _evenly_spaced(unserved, min(lacking, len(unserved)), self._rng)
            unserved = sorted(set(unserved).difference(chosen))
            # Short lengths are searched first, before hopeless ones use up the reserve of steps.
            chosen = [length for length in chosen if admits(length) and self._can_grow(length)]
            for length in self._rng.shuffled(chosen):
                # Another split may have had its turn since.
                if self._can_grow(length):
                    for label in self._needs(length):
                        self._held[length, label].append(self._unused[label].take(length))
                    served.append(length)
                    self.lengths.append(length)
                    yield length

    def rows(self) -> list[Labelled]:
        """The whole quota. If there are too few distinct strings, each is repeated in turn."""
        common = sorted(islice(cycle(self._rng.shuffled(self.lengths)), self.common_count))
        rare = _evenly_spaced(common, self._rare_count, self._rng)
        return [
            (word, label)
            for label, lengths in ((self._common, common), (not self._common, rare))
            for length, count in Counter(lengths).items()
            for word in self._filled(length, label, count)
        ]

    def _needs(self, length: int) -> list[bool]:
        """The labels that each need one more string if this length is to be chosen again."""
        common, rare = (len(self._held[length, each]) for each in (self._common, not self._common))
        needs_rare = rare * self.common_count < (common + 1) * self._rare_count
        return [True, False] if needs_rare else [self._common]

    def _can_grow(self, length: int) -> bool:
        return all(self._unused[label].has_new(length) for label in self._needs(length))

    def _filled(self, length: int, label: bool, count: int) -> Iterator[Word]:
        held, unused = self._held[length, label], self._unused[label]
        while len(held) < count and unused.has_new(length):
            held.append(unused.take(length))
        return islice(cycle(held), count)


def allocate(
    builders: Sequence[SplitBuilder], span: range, admits: Callable[[int], bool]
) -> Iterator[int]:
    """Yields the length of each string taken.

    The splits take turns in proportion to their sizes, so each gets its share of scarce strings.
    """
    steps = [builder.grow(span, admits) for builder in builders]
    sizes = [builder.common_count for builder in builders]
    for _, at in sorted((turn / size, at) for at, size in enumerate(sizes) for turn in range(size)):
        yield from islice(steps[at], 1)


def _evenly_spaced(lengths: Sequence[int], count: int, rng: SeededRandom) -> list[int]:
    offset = rng.below(len(lengths))
    return [lengths[(at * len(lengths) + offset) // count] for at in range(count)]
