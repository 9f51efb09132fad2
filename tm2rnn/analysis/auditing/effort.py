"""A time limit, as an amount of work, so that a seed gives the same result on any computer."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from tm2rnn.core.budget import Budget, BudgetExceeded

# Work is estimated in microseconds of one ordinary core. The rest is slack for a slower one.
_WORK_PER_SECOND = 800_000


class Effort(Budget):
    """The clock also stops it, if a computer is too slow for the work."""

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds * _WORK_PER_SECOND)
        self._whole, self._deadline = self.work_left, monotonic() + seconds
        self.was_late = False

    def spend(self, work: float = 1) -> None:
        self.work_left -= work
        self.was_late |= monotonic() > self._deadline
        if self.work_left < 0 or self.was_late:
            raise BudgetExceeded(self)

    @contextmanager
    def share(self, part: float) -> Iterator[None]:
        """Leaves the block quietly once it has used this part of the whole, or all that is left."""
        kept = max(self.work_left - part * self._whole, 0)
        self.work_left -= kept
        with self.until_exceeded():
            yield
        self.work_left = max(self.work_left, 0) + kept

    @contextmanager
    def overtime(self, seconds: float) -> Iterator[None]:
        """Fresh work for what follows the search, however much that has left."""
        self.work_left = self._whole = seconds * _WORK_PER_SECOND
        self._deadline = monotonic() + seconds
        is_late, self.was_late = self.was_late, False
        with self.until_exceeded():
            yield
        self.was_late |= is_late
