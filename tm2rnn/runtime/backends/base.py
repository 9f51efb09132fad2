"""The interface of a back end.

A back end is prepared with the weights and some *read-outs*, which are affine forms of the hidden
state. It computes the read-outs as further rows of W, and is not told what they mean.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeAlias, runtime_checkable

from tm2rnn.core.affine import Vector
from tm2rnn.core.exact import Rational

Hidden: TypeAlias = Callable[[], Vector[int]]
"""A hidden state that is decoded only when it is called for."""

UNKNOWN = -1
"""In a recording, the index of a step that floats could not reach exactly."""


class PrecisionExhausted(Exception):
    """Floats might round in the next step, so the run stays where it is."""


class UnreachedState(dict[int, Rational]):
    """A state that floats could not reach exactly. A float run from it is exhausted at once."""


class Tokens(NamedTuple):
    """The columns of U that a run reads: those of `first`, then `padding` for ever."""

    first: Sequence[int]
    padding: int = 0

    def at(self, step: int) -> int:
        return self.first[step] if step < len(self.first) else self.padding

    def after(self, step: int) -> "Tokens":
        """The tokens of a run that starts from this step."""
        return self._replace(first=self.first[step:]) if step else self


class Recording(NamedTuple):
    """The read-outs of some consecutive steps: step i has `distinct[indices[i]]`."""

    distinct: Sequence[tuple[Rational, ...]]
    indices: Sequence[int]


class FinalState(NamedTuple):
    steps: int
    hidden: Hidden
    is_exhausted: bool = False


class Run(Protocol):
    @property
    def steps(self) -> int: ...

    def hidden(self) -> Vector[int]:
        """h_t, exactly."""

    def advance(self, until: int, *, watch: bool = False) -> bool:
        """Step towards t = `until`, but return within a fraction of a second.

        With `watch`, stop and return True at a state whose first read-out is not zero.
        """


class Backend(Protocol):
    def start(self, initial: Vector[int], tokens: Tokens) -> Run: ...

    def record(self, initial: Vector[int], stream: Sequence[int]) -> Iterator[Recording]:
        """The read-outs after each token. Each recurrence of `stream[0]` restarts from h_0."""


@runtime_checkable
class Batched(Protocol):
    """A back end that takes many runs at once."""

    def finish(
        self,
        initials: Sequence[Vector[int]],
        tokens: Sequence[Tokens],
        until: int,
        watch: bool,
        report: Callable[[int], object],
    ) -> Iterable[FinalState]: ...


def finish(
    backend: Backend,
    initials: Sequence[Vector[int]],
    tokens: Sequence[Tokens],
    until: int,
    *,
    watch: bool = False,
    report: Callable[[int], object] = lambda steps: None,
) -> Iterator[FinalState]:
    """The final state of each of many runs. `report` is told the total of their steps so far."""
    if initials and isinstance(backend, Batched):
        yield from backend.finish(initials, tokens, until, watch, report)
        return
    steps = 0
    for run in map(backend.start, initials, tokens):
        yield finish_run(run, until, watch, after(steps, report))
        steps += run.steps


def finish_run(run: Run, until: int, watch: bool, report: Callable[[int], object]) -> FinalState:
    while run.steps < until and not run.advance(until, watch=watch):
        report(run.steps)
    return FinalState(run.steps, run.hidden)


def after(steps: int, report: Callable[[int], object]) -> Callable[[int], object]:
    """A report that counts on from so many steps."""
    return lambda more: report(steps + more)


class Resumed:
    """A run that starts from the hidden state of a later step."""

    def __init__(self, backend: Backend, hidden: Vector[int], tokens: Tokens, step: int) -> None:
        self._run = backend.start(hidden, tokens.after(step))
        self._origin, self.hidden = step, self._run.hidden

    @property
    def steps(self) -> int:
        return self._origin + self._run.steps

    def advance(self, until: int, *, watch: bool = False) -> bool:
        return self._run.advance(until - self._origin, watch=watch)
