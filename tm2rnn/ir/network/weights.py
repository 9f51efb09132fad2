"""The recurrent layer by itself, which is all that a back end is given."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tm2rnn.core.affine import Affine, Vector
from tm2rnn.core.exact import Rational


@dataclass(frozen=True)
class Weights:
    """h_t[i] = relu(drives[i] at h_{t-1} + tokens[token t][i])"""

    drives: Sequence[Affine[int]]
    """The rows of W, each with its entry of b."""
    tokens: Sequence[Vector[int]]
    """The columns of U. The last is that of `$`."""

    @property
    def nonzeros(self) -> int:
        recurrent = sum(len(drive.terms) + bool(drive.constant) for drive in self.drives)
        return recurrent + sum(map(len, self.tokens))

    def tokens_by_neuron(self, names: Iterable[str]) -> list[dict[str, Rational]]:
        """The rows of U, given the name of each column."""
        rows: list[dict[str, Rational]] = [{} for _ in self.drives]
        for token, column in zip(names, self.tokens, strict=True):
            for neuron, weight in column.items():
                rows[neuron][token] = weight
        return rows
