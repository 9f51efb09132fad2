"""Holds an array back end to the runs that the engine has confirmed.

The engine has compared the exact network with the spec at every step. The back end's numbers are
exact too, for as long as its guard says so. It takes the same runs, and must end in the same state.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from tm2rnn.core.affine import Vector
from tm2rnn.runtime.backends.arrays.backend import Arrays
from tm2rnn.runtime.backends.base import Tokens
from tm2rnn.verify.check.comparison import Exhausted, Position


def repeated_on(
    arrays: Arrays,
    origins: Sequence[tuple[Vector[int], Tokens]],
    first_step: int,
    positions: Sequence[Position | None],
) -> Iterator[Position | Exhausted | None]:
    """Each origin is the run's state at the first step, and its tokens from there on."""
    steps = np.array([each.step - first_step if each else 0 for each in positions])
    initials, tokens = zip(*origins, strict=True)
    ends = arrays.finish(initials, tokens, steps, False, lambda _: None)
    for position, end in zip(positions, ends, strict=True):
        if position is None or (end.is_exhausted and not position.step):
            yield None
        elif end.is_exhausted:
            yield Exhausted(first_step + end.steps, end.hidden())
        elif position.agreement and position.hidden() == end.hidden():
            yield position
        else:
            yield position._replace(hidden=end.hidden, agreement=None)
