"""Draws strings from a network, a token at a time."""

from dataclasses import dataclass
from random import Random

from tm2rnn.core import limits
from tm2rnn.core.display import Tabulated
from tm2rnn.core.errors import InputError
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.progress import Progress, counting
from tm2rnn.runtime.scoring.states import (
    Overflowed,
    PrefixBudget,
    WeightedGraph,
    WeightedState,
    notes_on,
)

_WORK_PER_TOKEN = 10
_WORK_BETWEEN_RESETS = 30_000_000


@dataclass(frozen=True)
class SampleResult(Tabulated):
    strings: list[str]
    cut_off: int
    """How many more were drawn, but had not ended by the greatest length."""
    notes: list[str]


def draw_samples(
    network: Network, n: int, seed: int, max_length: int, progress: Progress | None
) -> SampleResult:
    graph = ForgetfulGraph(network)
    sampler, strings = Sampler(graph, seed), []
    with counting(progress, "samples") as report:
        for _ in range(n):
            try:
                tokens = sampler.draw(max_length)
            except Overflowed as overflow:  # Leaving the sample out would skew the rest.
                raise InputError(f"in sample {sampler.drawn + 1:,}, {overflow}") from None
            if tokens is not None:
                strings.append(graph.text(tokens))
            report(sampler.drawn)
    return SampleResult(strings, sampler.cut_off, notes_on(network))


class ForgetfulGraph(WeightedGraph):
    """A graph with no limit on work. It resets itself now and then, to bound its memory."""

    def __init__(self, network: Network) -> None:
        super().__init__(network, PrefixBudget(limits.UNBOUNDED))

    def reset(self) -> None:
        super().reset()
        self._reset_at = self.budget.work_left - _WORK_BETWEEN_RESETS

    def after(self, state: WeightedState, token: int) -> WeightedState:
        if self.budget.work_left < self._reset_at:
            self.reset()
        return super().after(state, token)


class Sampler:
    def __init__(self, graph: WeightedGraph, seed: int) -> None:
        self._graph = graph
        self._random = Random(seed)
        self.drawn = self.cut_off = self.longest = 0

    def draw(self, max_length: int) -> tuple[int, ...] | None:
        """A string's tokens, or None if the string had not ended by that length."""
        graph, state = self._graph, self._graph.start
        tokens: list[int] = []
        while (token := self._choose(state)) != graph.end and len(tokens) < max_length:
            tokens.append(token)
            state = graph.after(state, token)
        self.drawn += 1
        if token != graph.end:
            self.cut_off += 1
            return None
        self.longest = max(self.longest, len(tokens))
        return tuple(tokens)

    def _choose(self, state: WeightedState) -> int:
        probs = state.softmax.chances
        self._graph.budget.spend(_WORK_PER_TOKEN + len(probs) // 4)
        # Only random() is promised to give the same numbers in every version of Python.
        left = self._random.random()
        for token, prob in enumerate(probs):
            left -= prob
            if left < 0:
                return token
        return probs.index(max(probs))
