"""Plans for cases whose sums do not round.

Each neuron holds a whole number of its own *grain*, a power of two. A weight is a whole number
times a ratio of grains, so weights may be tiny or huge, and no step makes a state finer. A sum is
then exact as long as its terms add up to less than the type's significand. A weight under which a
neuron would outgrow that is weakened.

A *fine* neuron has a far smaller grain than its values, so that a coarser type would round it.
"""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple, TypeAlias

import numpy as np
from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy
from numpy.typing import NDArray

from tm2rnn.core.floats import FloatType
from tm2rnn.strategies.cases import RNNCase
from tm2rnn.strategies.plans import Slots, flags, optional, pick, slot_numbers, slots

_Ints: TypeAlias = NDArray[np.int64]

_WEIGHTS = st.sampled_from((1, -1, 1, -1, 1, 2, -2, 3))
_AMOUNTS = st.sampled_from((0, 1, -1, 2, -2, 3, 1, 5, -3, 7))
_INITIAL_VALUES = st.sampled_from((0, 1, 2, 3, 5, 9))
_SCALES = st.sampled_from((0, -1, 2, -2, 4, -4, -7, -10, -14, -20))
_BITS_OF_ROOM = 11
"""What a fine neuron keeps of the significand for its whole part."""
_SHORT = 8


class _NeuronPlan(NamedTuple):
    scale: int
    is_fine: bool
    initial: int
    bias: int
    terms: Sequence[tuple[int, int]]
    """A neuron's slot, and a weight."""
    inputs: Sequence[int]
    """They are dealt to the tokens in turn."""


def draw_cases(
    floats: FloatType, neurons: int, symbols: int, shortest: int, longest: int
) -> SearchStrategy[RNNCase]:
    terms = st.lists(st.tuples(slot_numbers(neurons), _WEIGHTS), min_size=1, max_size=3)
    inputs = st.tuples(*[_AMOUNTS] * min(symbols + 1, 4))
    plans = st.builds(_NeuronPlan, _SCALES, flags(40), _INITIAL_VALUES, _AMOUNTS, terms, inputs)
    lengths = st.builds(
        lambda length, is_short: shortest + (length - shortest) % _SHORT if is_short else length,
        st.integers(shortest, longest),
        flags(20),
    )

    def build(length: int, seed: int, planned: Slots[_NeuronPlan], letters: int) -> RNNCase:
        # From a seed, so that a long case takes no more draws to shrink than a short one.
        random = Random(seed).random
        tokens = [letters, *(int(random() * letters) * bool(seed) for _ in range(longest - 1))]
        # The weights suit the longest run, so that they stay as they are while the length shrinks.
        whole = _Builder(floats, planned, letters + 1).case(tokens)
        return replace(whole, tokens=tokens[:length], hidden=whole.hidden[:length])

    simplest = _NeuronPlan(0, False, 0, 0, [(0, 1)], [0])
    planned = slots(plans, optional(plans, 70), neurons, simplest)
    return st.builds(build, lengths, st.integers(0, 255), planned, st.integers(1, symbols))


class _Builder:
    """Its arrays count grains."""

    def __init__(self, floats: FloatType, planned: Slots[_NeuronPlan], columns: int) -> None:
        self._floats, plans = floats, planned.parts
        fine_bits = max(floats.precision - _BITS_OF_ROOM, 0)
        fineness = np.array([fine_bits * plan.is_fine for plan in plans])
        # The greatest ratio of two scales must be a number of the type too.
        scales = np.maximum([plan.scale for plan in plans], floats.least_exponent // 2)
        self._grains = 2.0 ** (scales - fineness)

        def widened(amounts: Sequence[Sequence[int]], bits: _Ints) -> _Ints:
            """With the lowest bit set too, which is the first that a coarser type loses."""
            wide: _Ints = np.array(amounts) * 2**bits + (bits > 0) * np.sign(amounts)
            return wide

        whole = [
            [plan.initial, plan.bias] + [pick(plan.inputs, x) for x in range(columns)]
            for plan in plans
        ]
        self.h0, self.b, *inputs = widened(whole, fineness[:, None]).T
        self.U, weights = np.array(inputs).T, np.zeros((len(plans),) * 2, np.int64)
        for at, plan in enumerate(plans):
            for slot, weight in plan.terms:
                weights[at, planned.position(slot)] = weight
        gains = fineness[:, None] - fineness
        self.W = np.where(gains < 0, 0, widened(weights.tolist(), np.maximum(gains, 0)))

    def case(self, tokens: list[int]) -> RNNCase:
        unread = np.flatnonzero(~self.W.any(axis=0))
        self.W[unread, unread] = 1
        while (hidden := self._run(tokens)) is None:
            pass
        grains, dtype = self._grains, self._floats.in_numpy
        weights = self.W * grains[:, None] / grains, self.U * grains[:, None]
        arrays = (each.astype(dtype) for each in (*weights, self.b * grains, self.h0 * grains))
        W, U, b, h0 = arrays
        return RNNCase(W, U, b, h0, tokens, (hidden * grains).astype(dtype))

    def _run(self, tokens: Sequence[int]) -> _Ints | None:
        """The hidden states; or None, once a weight that would round has been weakened."""
        # `$` turns every neuron on.
        inputs, room = self.U.copy(), 2.0**self._floats.precision * 0.999
        inputs[:, -1] = np.maximum(inputs[:, -1], 1 - self.b - self.W @ self.h0)
        state, states, sizes = self.h0, [], np.abs(self.W).astype(np.float64)
        for token in tokens:
            totals = sizes @ state + np.abs(inputs[:, token]) + np.abs(self.b)
            if totals.max() > room:
                self._weaken(int(totals.argmax()), state)
                return None
            states.append(state := np.maximum(self.W @ state + inputs[:, token] + self.b, 0))
        self.U = inputs
        return np.array(states)

    def _weaken(self, neuron: int, state: _Ints) -> None:
        """The largest term's weight turns negative, or else goes."""
        row = self.W[neuron]
        source = int(np.argmax(np.abs(row) * state.astype(np.float64)))
        row[source] = min(-row[source], 0)
