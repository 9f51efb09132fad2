"""The network's equation on sparse rationals. It is the oracle for the other back ends."""

from collections.abc import Sequence
from dataclasses import dataclass

from tm2rnn.affine import Affine, Vector
from tm2rnn.backends.base import Tokens
from tm2rnn.network.weights import Weights


def step(weights: Weights, hidden: Vector[int], token: int) -> Vector[int]:
    from_token = weights.tokens[token]
    levels = (
        drive.evaluate(hidden) + from_token.get(i, 0) for i, drive in enumerate(weights.drives)
    )
    return {i: level for i, level in enumerate(levels) if level > 0}


@dataclass
class ReferenceRun:
    backend: "Reference"
    tokens: Tokens
    values: Vector[int]
    steps: int = 0

    def hidden(self) -> Vector[int]:
        return self.values

    def advance(self, until: int, *, watch: bool = False) -> bool:
        if watch and self.backend.read_outs[0].evaluate(self.values):
            return True
        if self.steps < until:
            self.values = step(self.backend.weights, self.values, self.tokens.at(self.steps))
            self.steps += 1
        return False


@dataclass(frozen=True)
class Reference:
    weights: Weights
    read_outs: Sequence[Affine[int]]

    def start(self, initial: Vector[int], tokens: Tokens) -> ReferenceRun:
        return ReferenceRun(self, tokens, initial)
