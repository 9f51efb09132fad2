"""What every back end offers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from tm2rnn.affine import Vector
from tm2rnn.exact import Rational


class Tokens(NamedTuple):
    """The columns of U that a run reads: those of `first`, then `padding` for ever."""

    first: Sequence[int]
    padding: int = 0

    def at(self, step: int) -> int:
        return self.first[step] if step < len(self.first) else self.padding


class Recording(NamedTuple):
    """The read-outs at some consecutive steps: the distinct ones, and which each step has."""

    distinct: Sequence[tuple[Rational, ...]]
    indices: Sequence[int]


class Run(Protocol):
    @property
    def steps(self) -> int: ...

    def hidden(self) -> Vector[int]:
        """h_t, exactly."""

    def advance(self, until: int, *, watch: bool = False) -> bool:
        """Take steps towards t = `until`, but come back within a fraction of a second.

        With `watch`, take no step from a state whose first read-out is not zero, and return True.
        """


class Backend(Protocol):
    def start(self, initial: Vector[int], tokens: Tokens) -> Run: ...

    def record(self, initial: Vector[int], stream: Sequence[int]) -> Iterator[Recording]:
        """The read-outs after each token. The first token, wherever it recurs, begins a new run."""
