"""Judges a model's next-token logits against a network's own."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from tm2rnn.inputs import BOUNDARY
from tm2rnn.judging.models import Floats
from tm2rnn.network.model import Network
from tm2rnn.weighted.positions import PositionReader, choose_for


class Fault(NamedTuple):
    position: int
    expected: list[str]
    found: list[str]


class Judged(NamedTuple):
    fault: Fault | None
    divergence: float
    """The sum over the positions that count."""
    positions: int


class Truth:
    """The next token's distribution at each position, in the model's order of tokens."""

    def __init__(
        self, network: Network, words: Sequence[Sequence[str]], tokens: Sequence[str]
    ) -> None:
        found = PositionReader(network, choose_for(network, words), "chances").read(words)
        self._positions, self._tokens = found, tokens
        number = {token: at for at, token in enumerate(tokens)}
        columns = [number[token] for token in (*network.alphabet, BOUNDARY)]
        self._rules_out = network._ruled_out is not None
        self._logs = np.full((len(found.distinct), len(tokens)), -np.inf)
        self._wanted = np.zeros(self._logs.shape, bool)
        for row, position in enumerate(found.distinct):
            if position is None:
                continue
            self._logs[row, columns] = position.log_chances
            if position.viable is None:
                self._wanted[row] = self._logs[row] == self._logs[row].max()
            else:
                self._wanted[row, [number[token] for token in position.viable]] = True

    def judge(self, string: int, logits: Floats) -> Judged:
        """Positions count until nothing is viable, since the truth says nothing from there on."""
        starts = self._positions.starts
        rows = self._positions.which[starts[string] : starts[string + 1]]
        rows = rows[self._wanted[rows].any(axis=1)]
        logits, wanted = logits[: len(rows)], self._wanted[rows]
        divergence = self._divergence(self._logs[rows], wanted, logits)
        return Judged(self._first_fault(wanted, logits), divergence, len(rows))

    def _first_fault(self, wanted: np.ndarray, logits: Floats) -> Fault | None:
        """Every viable token must outrank the rest; or, if none is ruled out, a likeliest must."""
        rival = logits.max(axis=1, where=~wanted, initial=-np.inf)
        if self._rules_out:
            own = logits.min(axis=1, where=wanted, initial=np.inf)
        else:
            own = logits.max(axis=1, where=wanted, initial=-np.inf)
        faults = np.flatnonzero(own <= rival)
        if not len(faults):
            return None
        at = int(faults[0])
        # As many of the model's favourites as are wanted, and any that tie with them.
        places = int(wanted[at].sum()) if self._rules_out else 1
        favoured = (logits[at] >= np.sort(logits[at])[-places]) & np.isfinite(logits[at])
        return Fault(at, self._named(wanted[at]), self._named(favoured))

    def _named(self, flags: np.ndarray) -> list[str]:
        return list(compress(self._tokens, flags))

    def _divergence(self, truth: Floats, wanted: np.ndarray, logits: Floats) -> float:
        """KL(truth ‖ model). A mask on a token that is ruled out costs nothing."""
        shifted = logits - logits.max(axis=1, keepdims=True)
        model = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
        chances = np.exp(truth)
        is_excused = np.isinf(model) & ~wanted & self._rules_out
        counts = (chances > 0) & ~is_excused
        return max(float(chances[counts] @ (truth[counts] - model[counts])), 0.0)
