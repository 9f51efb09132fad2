"""Grades a model's next-token logits against a network's own."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple, TypeAlias

import numpy as np

from tm2rnn.analysis.driving import Floats
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.backends.config import BackendConfig
from tm2rnn.runtime.scoring.positions import PositionReader

_TOLERANCE = 0.01
"""How far from 1 a row of probabilities may sum. This is enough for a 16-bit type."""

Answer: TypeAlias = bool | str | list[str] | None
"""A verdict, an output, or the tokens that rank highest."""


class Mistake(NamedTuple):
    position: int
    expected: Answer
    found: Answer


class KLSum(NamedTuple):
    """KL(truth ‖ model) summed over a string's positions, for each way to read the model's rows."""

    positions: int
    of_logits: float
    of_probabilities: float | None
    """None if the rows cannot be probabilities."""


class TrueDistributions:
    """The next token's distribution at each position, with columns in the model's order of tokens.

    Usually a model must rank *all* viable tokens above the rest. Where the network rules no token
    out, or itself ranks a viable one low, the model need only rank one likeliest token first.
    """

    def __init__(
        self, network: Network, words: Sequence[Sequence[str]], tokens: Sequence[str]
    ) -> None:
        found = PositionReader(network, BackendConfig(), "chances").read(words)
        self._positions, self._tokens = found, tokens
        number = {token: at for at, token in enumerate(tokens)}
        columns = [number[token] for token in (*network.alphabet, BOUNDARY)]
        self._logs = np.full((len(found.distinct), len(tokens)), -np.inf)
        self._wanted = np.zeros(self._logs.shape, bool)
        self._must_all_lead = np.zeros(len(found.distinct), bool)
        for row, position in enumerate(found.distinct):
            if position is None:
                continue
            self._logs[row, columns] = position.log_chances
            logs, wanted = self._logs[row], self._wanted[row]
            wanted[[number[token] for token in position.viable or ()]] = True
            # A viable token's weight may be below the epsilon of those that are ruled out.
            rival = logs.max(where=~wanted, initial=-np.inf)
            self._must_all_lead[row] = position.viable is not None and all(logs[wanted] > rival)
            if not self._must_all_lead[row]:
                wanted[:] = logs == logs.max()

    def grade(self, string: int, logits: Floats) -> tuple[Mistake | None, KLSum]:
        """A position with no viable token does not count, since the spec is stuck there."""
        starts = self._positions.starts
        rows = self._positions.which[starts[string] : starts[string + 1]]
        counted = np.flatnonzero(self._wanted[rows].any(axis=1))
        are_probabilities = (logits >= 0).all() and np.allclose(logits.sum(1), 1, atol=_TOLERANCE)
        rows, logits = rows[counted], logits[counted]
        with np.errstate(divide="ignore"):
            of_probabilities = self._divergence(rows, np.log(logits)) if are_probabilities else None
        total = KLSum(len(rows), self._divergence(rows, logits), of_probabilities)
        return self._mistake(counted, rows, logits), total

    def _mistake(self, positions: np.ndarray, rows: np.ndarray, logits: Floats) -> Mistake | None:
        wanted, must_all_lead = self._wanted[rows], self._must_all_lead[rows]
        rival = logits.max(axis=1, where=~wanted, initial=-np.inf)
        worst = logits.min(axis=1, where=wanted, initial=np.inf)
        best = logits.max(axis=1, where=wanted, initial=-np.inf)
        wrong = np.flatnonzero(np.where(must_all_lead, worst, best) <= rival)
        if not len(wrong):
            return None
        at = int(wrong[0])
        # As many of the model's favourites as are wanted, and any that tie with them.
        places = int(wanted[at].sum()) if must_all_lead[at] else 1
        favoured = (logits[at] >= np.sort(logits[at])[-places]) & np.isfinite(logits[at])
        return Mistake(int(positions[at]), self._named(wanted[at]), self._named(favoured))

    def _named(self, flags: np.ndarray) -> list[str]:
        return list(compress(self._tokens, flags))

    def _divergence(self, rows: np.ndarray, logits: Floats) -> float:
        """KL(truth ‖ model). A logit of -inf on a token that is ruled out adds nothing."""
        shifted = logits - logits.max(axis=1, keepdims=True)
        model = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
        probabilities = np.exp(truth := self._logs[rows])
        is_excused = np.isinf(model) & ~self._wanted[rows] & self._must_all_lead[rows, None]
        counts = (probabilities > 0) & ~is_excused
        return max(float(probabilities[counts] @ (truth[counts] - model[counts])), 0.0)
