"""Whether a machine halts, as far as running it can show.

Once a run is in a cycle, the rules that it applies repeat. So the shortest period of a stretch of
rules is the only one worth testing, by comparing two whole configurations.
"""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tm2rnn.core.configuration import Configuration
from tm2rnn.core.inputs import Input
from tm2rnn.specs.interpreters.machine import Interpreter
from tm2rnn.specs.machine import Machine

_FIRST_STRETCH, _LONGEST_STRETCH = 64, 2**22
_MOST_PLAIN_STEPS = 10_000


class HaltingResult(NamedTuple):
    """What is known after `steps`. A `period` is that of a cycle which the machine is then in."""

    steps: int
    state: str
    halts: bool | None
    period: int = 0


class MachineRun:
    """A run that can take millions of steps at once. A copy of it goes its own way."""

    def __init__(self, machine: Machine, given: Input) -> None:
        self._machine, self._interpreter = machine, Interpreter.starting(machine, given)
        self.configuration = self._interpreter.configuration()

    def advance(self, steps: int) -> NDArray[np.int64]:
        """A number for each rule applied. There are fewer than `steps` if the machine halts."""
        now, applied = self.configuration, None
        if steps > _MOST_PLAIN_STEPS:
            from tm2rnn.specs.interpreters.table_memory import TableRun

            with suppress(OverflowError):
                run = TableRun(self._machine, now)
                applied, now = run.advance(steps), run.configuration()
        interpreter = self._interpreter  # Copies share it, so it starts afresh each time.
        interpreter.resume(str(now.state), now.stores)
        if applied is None:
            rules: list[int] = []
            while len(rules) < steps and (rule := interpreter.next_rule()) is not None:
                rules.append(rule)
                interpreter.step()
            applied = np.array(rules, np.int64)
        self.configuration = interpreter.configuration()
        return applied


def decide_halting(
    machine: Machine,
    given: Input,
    max_steps: int,
    *,
    is_trapped: Callable[[str], bool],
    report: Callable[[int], object],
) -> HaltingResult:
    """The run also ends, with `halts` False, in a state that `is_trapped` says cannot stop."""
    run, steps, stretch = MachineRun(machine, given), 0, _FIRST_STRETCH
    while True:
        now = run.configuration
        state = str(now.state)
        if now.rule is None or is_trapped(state):
            return HaltingResult(steps, state, halts=now.rule is None)
        report(steps)
        # A copy looks ahead, so that it may pass the limit.
        if period := _period(copy(run), now, 2 * min(stretch, max_steps + 1)):
            return HaltingResult(steps, state, False, period)
        if steps == max_steps:
            return HaltingResult(steps, state, None)
        steps += len(run.advance(min(stretch, max_steps - steps)))
        stretch = min(4 * stretch, _LONGEST_STRETCH)


def _period(run: MachineRun, now: Configuration, stretch: int) -> int:
    """The period of the cycle that the run is in, if it is at most half the stretch, or else 0."""
    applied = copy(run).advance(stretch)
    if len(applied) < stretch or not (period := shortest_period(applied)):
        return 0
    run.advance(period)
    return period if run.configuration == now else 0


def shortest_period(numbers: np.ndarray) -> int:
    """The least shift at which the first half of the numbers recurs, or 0 if there is none."""
    data, size = numbers.tobytes(), numbers.itemsize
    half = data[: len(numbers) // 2 * size]
    found = data.find(half, 1)
    while found > 0 and found % size:
        found = data.find(half, found + 1)
    return max(found, 0) // size
