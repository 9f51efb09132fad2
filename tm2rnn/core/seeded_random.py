"""Random choices that are the same for a seed on every computer."""

import math
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from random import Random
from typing import TypeVar

from tm2rnn.core.inputs import Word

Item = TypeVar("Item")


class SeededRandom:
    """Random choices built on `Random.random`, the one method that is stable across Pythons."""

    def __init__(self, *key: object) -> None:
        self.fraction = Random(" ".join(map(str, key))).random

    def below(self, bound: int) -> int:
        return int(self.fraction() * bound)

    def choice(self, items: Sequence[Item]) -> Item:
        return items[self.below(len(items))]

    def word(self, alphabet: Sequence[str], length: int) -> Word:
        """A string as skewed as a search's, so that symbol counts do not give members away."""
        *bounds, total = accumulate(self.weights(alphabet).values())
        fraction = self.fraction
        return tuple([alphabet[bisect(bounds, fraction() * total)] for _ in range(length)])

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self.fraction())

    def by_weight(self, items: Iterable[Item], weight: Callable[[Item], float]) -> list[Item]:
        """Weighted sampling without replacement. The item drawn first is last, ready to pop."""
        fraction, log = self.fraction, math.log
        return sorted(items, key=lambda item: log(1 - fraction()) / weight(item))

    def weights(self, items: Iterable[Item]) -> dict[Item, float]:
        """Weights for one string's symbols, skewed half the time so that stores grow deep."""
        spread = 8 if self.fraction() < 0.5 else 1
        return {item: spread ** self.fraction() for item in items}
