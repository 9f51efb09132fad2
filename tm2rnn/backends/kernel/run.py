"""Drives the compiled loop, and takes with big numbers the steps that it declines."""

from collections.abc import Sequence

import numpy as np

from tm2rnn.affine import Affine, Vector
from tm2rnn.backends.backoff import Backoff
from tm2rnn.backends.base import Tokens
from tm2rnn.backends.kernel import loops
from tm2rnn.backends.kernel.loops import DONE, OVERFLOW, POOL_FULL, STEPS, State
from tm2rnn.backends.kernel.matrix import Columns
from tm2rnn.backends.kernel.packing import (
    preferred_fraction_bits,
    reclaim_limbs,
    to_state,
    to_values,
)
from tm2rnn.exact import ZERO
from tm2rnn.network.weights import Weights

# Compiled code cannot be interrupted, so each call does a bounded number of multiplications.
_WORK_A_CALL = 100_000_000
_BITS_GIVEN_UP = 2


class Kernel:
    def __init__(self, weights: Weights, read_outs: Sequence[Affine[int]]) -> None:
        self.columns = Columns(weights, read_outs)
        self.matrix = self.columns.matrix
        work_a_step = len(self.matrix.rows) + len(self.columns.rows) + 100
        self.steps_a_call = max(1, _WORK_A_CALL // work_a_step)
        self._read_outs = read_outs
        self._tokens = weights.tokens
        self._biases = {i: row.constant for i, row in enumerate(weights.drives) if row.constant}

    def start(self, initial: Vector[int], tokens: Tokens) -> "KernelRun":
        return KernelRun(self, initial, tokens)

    def is_signalled(self, hidden: Vector[int]) -> bool:
        return self._read_outs[0].evaluate(hidden) != 0

    def big_step(self, hidden: Vector[int], token: int) -> Vector[int]:
        sums = dict(self._biases)
        for row, weight in self._tokens[token].items():
            sums[row] = sums.get(row, ZERO) + weight
        for neuron, value in hidden.items():
            for row, weight in self.columns.exact[neuron].items():
                sums[row] = sums.get(row, ZERO) + weight * value
        neurons = self.matrix.neurons
        return {row: level for row, level in sums.items() if row < neurons and level > 0}


class KernelRun:
    """Holds h_t in machine words (`state`) where it can, and otherwise as big numbers."""

    def __init__(self, kernel: Kernel, initial: Vector[int], tokens: Tokens) -> None:
        self.kernel = kernel
        self.first_tokens = np.array(tokens.first, np.uint32)
        self.padding = tokens.padding
        self.state: State | None = None
        self.big_steps = 0
        self._tokens = tokens
        self._values = initial
        self._values_at = 0
        self._most_bits = preferred_fraction_bits(kernel.columns)
        self._backoff = Backoff()
        self._pack()

    @property
    def steps(self) -> int:
        return self._values_at if self.state is None else int(self.state.counts[STEPS])

    def hidden(self) -> Vector[int]:
        return self._values if self.state is None else to_values(self.kernel.columns, self.state)

    def advance(self, until: int, *, watch: bool = False) -> bool:
        if self.state is not None:
            stop = min(until, self.steps + self.kernel.steps_a_call)
            status = POOL_FULL
            while status == POOL_FULL:
                status = loops.advance(
                    self.kernel.matrix, self.state, self.first_tokens, self.padding, stop, watch
                )
                if status == POOL_FULL:
                    self.reclaim()
            if status == DONE:
                return False
            self._unpack(overflowed=status == OVERFLOW)
        if watch and self.kernel.is_signalled(self._values):
            return True
        if self.steps < until:
            self._values = self.kernel.big_step(self._values, self._tokens.at(self.steps))
            self._values_at += 1
            self.big_steps += 1
            if self.steps >= self._backoff.retry_at:
                self._pack()
        return False

    def reclaim(self) -> None:
        assert self.state is not None
        self.state = reclaim_limbs(self.state)

    def _pack(self) -> None:
        self.state = to_state(self.kernel.columns, self._values, self.steps, self._most_bits)
        if self.state is None:
            self._backoff.failed(started=self.steps, now=self.steps)

    def _unpack(self, overflowed: bool) -> None:
        assert self.state is not None
        if overflowed:
            fewer = self.state.fraction_bits - _BITS_GIVEN_UP
            self._most_bits = max(fewer, self.kernel.matrix.weight_bits)
        self._backoff.failed(started=self._values_at, now=self.steps)
        self._values, self._values_at = self.hidden(), self.steps
        self.state = None
