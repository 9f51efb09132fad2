"""Searches for the heaviest string: exactly by best-first search, or by the usual decoders."""

from collections.abc import Hashable
from heapq import heappop, heappush, nlargest
from itertools import count

from tm2rnn.analysis.weighted.sampling import Sampler
from tm2rnn.runtime.scoring.prefixes import Prefix, Threshold, comes_before, compare
from tm2rnn.runtime.scoring.states import WeightedGraph, WeightedState

_SEEDING_WIDTH = 4
_MAX_TIES = 100
WORK_PER_CHILD = 10


class ThresholdBeaten(Exception):
    """A string above the threshold has been found, which ends any search."""


class TooManyTies(Exception):
    """So many prefixes tie that a search in batches would be quicker."""


class Search:
    """Keeps the best string so far, in `best`. With `length`, only strings of that length count.

    Each method of search returns False if the greatest length stopped it too soon. A method may
    instead raise ThresholdBeaten or BudgetExceeded.
    """

    def __init__(
        self, graph: WeightedGraph, threshold: Threshold | None, length: int | None, max_length: int
    ) -> None:
        self.graph = graph
        self._threshold = threshold
        self.length = length
        self.max_length = max_length if length is None else length
        self._root = Prefix()
        self.best: Prefix | None = None
        self.is_unsure = False
        """Whether some string was too close to the best, or to the threshold, to be ranked."""

    def compare(self, first: Prefix, second: Prefix | Threshold) -> int | None:
        return compare(first, second, self.graph.budget)

    def rank(self, first: Prefix, second: Prefix) -> int | None:
        """1 if the first is better, and -1 if not. A tie in weight goes by shortlex order."""
        sign = self.compare(first, second)
        if sign == 0:
            return 1 if comes_before(first, second) else -1
        return sign

    def offer(self, string: Prefix) -> None:
        """Consider a whole string, which ends in `$`."""
        if self.length not in (None, string.steps - 1):
            return
        if self._threshold:
            sign = self.compare(string, self._threshold)
            if sign == 1:
                self.best = string
                raise ThresholdBeaten
            self.is_unsure |= sign is None
        rank = self.rank(string, self.best) if self.best else 1
        self.is_unsure |= rank is None and not self._threshold
        if rank == 1:
            self.best = string

    def cannot_win(self, prefix: Prefix) -> bool:
        """Every probability is below 1, so a string weighs less than any of its prefixes."""
        bound = self._threshold or self.best
        return bound is not None and self.compare(prefix, bound) in (-1, 0)

    def seed(self, length: int | None) -> None:
        """Find some string of this length first, since nothing can be pruned until there is one."""
        if length is not None:
            saved = self.length, self.max_length
            self.length = self.max_length = length
            self.beam(_SEEDING_WIDTH)
            self.length, self.max_length = saved

    def exact(self, *, may_give_up: bool = False) -> bool:
        """Extend the heaviest prefix first. With `may_give_up`, this can raise TooManyTies."""
        graph = self.graph
        self.seed(self.length)
        order = count()
        frontier = [(0, next(order), self._root, graph.start)]
        # Prefixes that reach one state have one future, so only the best of them is extended.
        best_at: dict[Hashable, Prefix] = {self._merge_key(self._root, graph.start): self._root}
        dominated: set[Prefix] = set()
        cut_off: list[Prefix] = []
        last_weight, ties = 0, 0
        while frontier:
            *_, prefix, state = heappop(frontier)
            if prefix in dominated or (prefix.steps and self.cannot_win(prefix)):
                continue
            last_weight, ties = prefix.log_weight, (ties + 1) * (prefix.log_weight == last_weight)
            if may_give_up and ties > _MAX_TIES:
                raise TooManyTies
            self.offer(prefix.then(graph.end, state.softmax))
            graph.budget.spend(WORK_PER_CHILD * graph.end)
            for token in range(graph.end) if prefix.steps != self.length else ():
                child = prefix.then(token, state.softmax)
                if self.cannot_win(child):
                    continue
                graph.budget.visit()
                following = graph.after(state, token)
                rival = best_at.get(self._merge_key(child, following))
                if (rank := self.rank(child, rival) if rival else None) == -1:
                    continue
                if child.steps > self.max_length:
                    cut_off.append(child)
                    continue
                if rival and rank == 1:
                    dominated.add(rival)
                best_at[self._merge_key(child, following)] = child
                heappush(frontier, (-child.log_weight, next(order), child, following))
        return all(map(self.cannot_win, cut_off))

    def _merge_key(self, prefix: Prefix, state: WeightedState) -> Hashable:
        return state if self.length is None else (state, prefix.steps)

    def greedy(self) -> bool:
        """Take the likeliest token each time, and `$` on a tie."""
        graph, prefix, state = self.graph, self._root, self.graph.start
        while True:
            powers = state.softmax.powers
            if prefix.steps == self.length or (self.length is None and not powers[graph.end]):
                self.offer(prefix.then(graph.end, state.softmax))
                return True
            if prefix.steps == self.max_length or not graph.end:
                return False
            graph.budget.visit(work=graph.end)
            token = max(range(graph.end), key=powers.__getitem__)
            prefix, state = prefix.then(token, state.softmax), graph.after(state, token)

    def beam(self, width: int) -> bool:
        """Keep the heaviest prefixes of each length, until none of them can win."""
        graph = self.graph
        level = [(self._root, graph.start)]
        while level:
            for prefix, state in level:
                self.offer(prefix.then(graph.end, state.softmax))
            if level[0][0].steps == self.max_length:
                break
            graph.budget.spend(WORK_PER_CHILD * graph.end * len(level))
            children = (
                (each.then(token, state.softmax), state)
                for each, state in level
                for token in range(graph.end)
            )
            # One prefix past the budget is enough to exceed it.
            affordable = min(width, graph.budget.max_prefixes - graph.budget.visited + 1)
            heaviest = nlargest(affordable, children, key=lambda pair: pair[0].log_weight)
            kept = [pair for pair in heaviest if not self.cannot_win(pair[0])]
            graph.budget.visit(len(kept))
            level = [(child, graph.after(state, child.token)) for child, state in kept]
        return True

    def sample(self, sampler: Sampler, samples: int) -> bool:
        seen: set[tuple[int, ...]] = set()
        for _ in range(samples):
            tokens = sampler.draw(self.max_length)
            if tokens is not None and tokens not in seen:
                seen.add(tokens)
                self.offer(self.graph.weigh(tokens))
        return True
