"""Proves from the weights that a machine's run never ends, because its hidden state recurs."""

import numpy as np

from tm2rnn.core.affine import Affine, Vector, combine
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.backends.base import finish
from tm2rnn.runtime.backends.config import BackendConfig
from tm2rnn.runtime.initial_state import machine_tokens
from tm2rnn.runtime.prepare import prepare
from tm2rnn.specs.interpreters.halting import shortest_period


class LoopFinder:
    """Guesses a period from the rules that fire, and confirms it on the whole hidden state."""

    def __init__(self, network: Network, halt: Affine[int]) -> None:
        assert network.layout
        rule_number = combine(enumerate(network.layout.rules.values(), start=1))
        self._recorder = prepare(network, BackendConfig(), [rule_number])
        self._stepper = prepare(network, BackendConfig(), [halt])
        self._tokens = machine_tokens(network)._replace(first=())

    def recurs(self, hidden: Vector[int], steps: int) -> bool:
        """Whether the run comes back to this state, with a period of at most half these steps."""
        if not (period := shortest_period(self._rules_fired(hidden, steps))):
            return False
        (ending,) = finish(self._stepper, [hidden], [self._tokens], period, watch=True)
        return ending.steps == period and ending.hidden() == hidden

    def _rules_fired(self, hidden: Vector[int], steps: int) -> np.ndarray:
        # `record` restarts wherever its first token recurs, so that must differ from the padding.
        padding = self._tokens.padding
        stream = [int(not padding), *[padding] * steps]
        chunks = [
            np.array([hash(number) for (number,) in numbers], np.int64)[indices]
            for numbers, indices in self._recorder.record(hidden, stream)
        ]
        return np.concatenate(chunks)
