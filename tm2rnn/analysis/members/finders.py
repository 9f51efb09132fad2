"""The interface of the searches for strings."""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeAlias

from tm2rnn.core.inputs import Word
from tm2rnn.core.seeded_random import SeededRandom

TICK = 128
Search: TypeAlias = Iterator[Word | None]
"""Yields the strings found, and None after every `TICK` steps so that the caller can give up."""


class Undecided(Exception):
    """A search has ended, but may have missed a string because some run reached the step limit."""


class Finder(Protocol):
    """Finds the *wanted* strings of a spec: either its members, or its non-members."""

    def rules_out(self, length: int) -> bool:
        """Whether static analysis shows that no string of this length is wanted."""

    def search(self, length: int, random: SeededRandom | None) -> Search:
        """Every wanted string of this length, once each. Without `random`, in a fixed order."""

    def sharpen(self) -> bool:
        """Do a costlier analysis, after a search has taken too long. Say whether that helped."""
        return False

    def last_resort(self, length: int, random: SeededRandom) -> Iterable[Word]:
        """Any wanted strings that a heuristic finds, once the caller has given up on `search`."""
        return ()
