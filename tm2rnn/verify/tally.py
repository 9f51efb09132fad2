"""Runs inputs in lockstep, and keeps the totals."""

from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import Any, NamedTuple, Protocol

from tm2rnn.backends.base import Run
from tm2rnn.inputs import Input
from tm2rnn.running import Progress
from tm2rnn.verify.comparison import Agreement, Fault
from tm2rnn.verify.input_space import shorter_than
from tm2rnn.verify.reader_lockstep import Group, ReaderLockstep

_SHRINKING_STEPS = 20_000
_SHRINKING_RERUNS = 10


class Lockstep(Protocol):
    def start(self, given: Any) -> Run: ...
    def follow(self, given: Any, run: Run, report: Callable[[], None]) -> Fault | Agreement: ...


class Failure(NamedTuple):
    given: Input | None
    fault: Fault


class Tally:
    def __init__(self, lockstep: Lockstep, progress: Progress | None) -> None:
        self._lockstep = lockstep
        self._progress = progress
        self._current: Run | None = None
        self.runs = self.steps = self.accepted = self.out_of_steps = 0
        self.longest: Agreement | None = None

    def steps_so_far(self) -> int:
        return self.steps + (self._current.steps if self._current else 0)

    def _report(self) -> None:
        if self._progress:
            self._progress(self.steps_so_far())

    def first_failure(self, inputs: Iterable[Input | None]) -> Failure | None:
        for given in inputs:
            self._current = self._lockstep.start(given)
            outcome = self._lockstep.follow(given, self._current, self._report)
            self._current = None
            self.steps += outcome.step if isinstance(outcome, Fault) else outcome.steps
            if failure := self._count(given, outcome, 1):
                return failure
        return None

    def shrink(self, failure: Failure) -> Failure:
        """Cut the input down for as long as it still fails, within a bounded effort."""
        last_step = self.steps + _SHRINKING_STEPS + _SHRINKING_RERUNS * failure.fault.step
        while failure.given:
            candidates = takewhile(lambda _: self.steps < last_step, shorter_than(failure.given))
            if (shorter := self.first_failure(candidates)) is None:
                break
            failure = shorter
        return failure

    def first_failing_group(self, groups: Iterable[Group]) -> Failure | None:
        for first, size, outcome in groups:
            self.steps += size if first else 0
            self._report()
            if failure := self._count(Input(first), outcome, size):
                return failure
        return None

    def _count(self, given: Input | None, outcome: Fault | Agreement, runs: int) -> Failure | None:
        self.runs += runs
        if isinstance(outcome, Fault):
            if given and isinstance(self._lockstep, ReaderLockstep):
                given = Input(given.symbols[: outcome.step])  # The tokens after it played no part.
            return Failure(given, outcome)
        self.accepted += runs * bool(outcome.accepted)
        self.out_of_steps += outcome.out_of_steps
        if self.longest is None or outcome.steps > self.longest.steps:
            self.longest = outcome
        return None
