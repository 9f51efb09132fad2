"""A trained model: stock recurrent layers, with an embedding or none, and one linear read-out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from numpy.typing import NDArray

from tm2rnn.core.floats import FloatType
from tm2rnn.core.inputs import BOUNDARY, Word
from tm2rnn.core.names import counted, listing

Array: TypeAlias = NDArray[Any]
Cell: TypeAlias = Literal["relu", "tanh", "lstm", "gru"]


class Linear(NamedTuple):
    weight: Array
    bias: Array


class RecurrentLayer(NamedTuple):
    """An LSTM's or a GRU's rows come in blocks, in PyTorch's order."""

    from_input: Linear
    from_hidden: Linear
    h0: Array
    c0: Array


@dataclass(frozen=True)
class TrainedModel:
    """Its arrays are float64, and hold the numbers of the type `floats` exactly."""

    name: str
    cell: Cell
    floats: FloatType
    tokens: Word
    """In the order of its inputs. If `$` is among them, it is read first."""
    embedding: Array | None
    layers: Sequence[RecurrentLayer]
    head: Linear
    next_tokens: Word = ()
    """The token of each output, if they are next-token logits."""
    accept_class: int = 1
    """For a classifier, the output that means "member". A single logit counts as class 1."""
    threshold: float = 0
    """A single logit accepts above this."""

    @property
    def description(self) -> str:
        gives = (
            "next-token logits" if self.next_tokens else f"class {self.accept_class} for members"
        )
        layers = counted(len(self.layers), f"{self.cell} layer")
        return f"{layers}, with the inputs {listing(self.tokens)}, and {gives}"

    @property
    def reads_boundary(self) -> bool:
        return BOUNDARY in self.tokens

    @property
    def outputs(self) -> int:
        return len(self.head.bias)
