"""Draws strings from a network, a token at a time."""

from random import Random

from tm2rnn.weighted.states import StateGraph

_WORK_A_TOKEN = 10


class Sampler:
    def __init__(self, graph: StateGraph, seed: int) -> None:
        self._graph = graph
        self._random = Random(seed)
        self.drawn = self.cut_off = self.longest = 0

    def draw(self, max_length: int) -> tuple[int, ...] | None:
        """None if the string had not ended by that length."""
        graph, state = self._graph, self._graph.start
        tokens: list[int] = []
        while (token := self._choose(state.softmax.chances)) != graph.end and len(
            tokens
        ) < max_length:
            tokens.append(token)
            state = graph.after(state, token)
        graph.budget.spend(work=_WORK_A_TOKEN * (len(tokens) + 1))
        self.drawn += 1
        if token != graph.end:
            self.cut_off += 1
            return None
        self.longest = max(self.longest, len(tokens))
        return tuple(tokens)

    def _choose(self, chances: list[float]) -> int:
        # Only random() is promised to give the same numbers in every version of Python.
        left = self._random.random()
        for token, chance in enumerate(chances):
            left -= chance
            if left < 0:
                return token
        return chances.index(max(chances))
