"""Guesses long strings from a pattern among short ones, as ab and aabb suggest aaaaabbbbb."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, combinations, groupby

from tm2rnn.core.inputs import Word
from tm2rnn.core.seeded_random import SeededRandom


class Extrapolation:
    """Two strings whose runs differ only in size define a line: `first + times * growth`."""

    def __init__(self, words: Iterable[Word]) -> None:
        sizes = defaultdict(list)
        for word in sorted(words, key=len):
            runs = [(symbol, len(list(run))) for symbol, run in groupby(word)]
            sizes[tuple(symbol for symbol, _ in runs)].append([size for _, size in runs])
        self._lines = [
            (symbols, first, growth)
            for symbols, alike in sizes.items()
            for first, second in combinations(alike, 2)
            if min(growth := [b - a for a, b in zip(first, second, strict=True)]) >= 0
        ]

    def suggestion(self, length: int, random: SeededRandom) -> Word | None:
        fitting = [
            (symbols, first, growth)
            for symbols, first, growth in self._lines
            if length >= sum(first) and (length - sum(first)) % sum(growth) == 0
        ]
        if not fitting:
            return None
        symbols, first, growth = random.choice(fitting)
        times = (length - sum(first)) // sum(growth)
        runs = zip(symbols, first, growth, strict=True)
        return tuple(chain.from_iterable([s] * (size + times * more) for s, size, more in runs))
