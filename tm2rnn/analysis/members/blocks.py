"""Finds the members of a block language, by solving `least + sum(stride * variable) = length`.

A variable's stride is the sum of its coefficients in all blocks. A valid pattern is unambiguous,
so different solutions give different strings.
"""

from collections import Counter
from collections.abc import Iterator

from tm2rnn.analysis.members.finders import Finder, Search
from tm2rnn.core.seeded_random import SeededRandom
from tm2rnn.specs.language import Language


class BlockFinder(Finder):
    def __init__(self, language: Language, longest: int) -> None:
        self._blocks = language.normal_blocks
        self._least = sum(block.constant for block in self._blocks)
        self._strides = sum((Counter(block.coefficients) for block in self._blocks), Counter[str]())
        # Bit n of entry i says whether the variables from the i-th on can make n symbols.
        self._totals = [1]
        for stride in reversed(self._strides.values()):
            totals, shift = self._totals[0], stride
            while shift <= longest:
                totals, shift = (totals | totals << shift) & ((2 << longest) - 1), 2 * shift
            self._totals.insert(0, totals)

    def rules_out(self, length: int) -> bool:
        return length < self._least or not self._totals[0] >> (length - self._least) & 1

    def search(self, length: int, random: SeededRandom | None) -> Search:
        if self.rules_out(length):
            return
        for solution in self._solutions(list(self._strides.values()), length - self._least, random):
            values = dict(zip(self._strides, solution, strict=True))
            word: list[str] = []
            for block in self._blocks:
                extra = sum(k * values[name] for name, k in block.coefficients.items())
                word += [block.symbol] * (block.constant + extra)
            yield tuple(word)

    def _solutions(
        self, strides: list[int], total: int, random: SeededRandom | None
    ) -> Iterator[tuple[int, ...]]:
        if not strides:
            yield ()
            return
        stride, *later = strides
        possible = self._totals[-len(strides)]
        values = [n for n in range(total // stride, -1, -1) if possible >> (total - n * stride) & 1]
        if random:
            # Weigh each value by about how many solutions it leaves, so that all are as likely.
            power = min(max(len(later) - 1, 0), 20)
            values = random.by_weight(values, lambda n: float(total - n * stride + 1) ** power)
            values.reverse()
        for value in values:
            for rest in self._solutions(later, total - value * stride, random):
                yield value, *rest
