"""Any layer of a run, recomputed from the nearest checkpoint, since a run is too long to keep."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal, TypeAlias

from tm2rnn.core.affine import Vector
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.backends.base import PrecisionExhausted, Run
from tm2rnn.runtime.backends.config import BackendConfig
from tm2rnn.runtime.prepare import halt_read_out, overflow_of, prepare
from tm2rnn.runtime.progress import Progress
from tm2rnn.runtime.runner import RunPlan

Ending: TypeAlias = Literal["halted", "read", "running", "overflow", "infinite"]
"""At "overflow" a bounded network has raised that probe. At "infinite" a float has become so."""

_MIN_SKIP = 10_000  # Fewer steps than this are cheaper to run than to skip.
_CHECKPOINT_RATIO = 1.08


class Replay:
    def __init__(
        self, network: Network, config: BackendConfig, plan: RunPlan, report: Progress
    ) -> None:
        self.config, self.plan, self.report = config, plan, report
        self.checkpoints = {0: network.initial}
        self._halt, self._overflow = network.readouts.halt, overflow_of(network)
        self._watched = halt_read_out(network) or ([self._overflow] if self._overflow.terms else [])
        self._backend = prepare(network, config, self._watched)

    def finish(self, until: int, *, ignore_halt_before: int) -> tuple[int, Ending]:
        """Makes the first pass, which leaves checkpoints. Returns when and how the run ended."""
        run, until, has_halted = self._start(0), min(until, self.plan.last_step), False
        try:
            self._advance(run, ignore_halt_before)
            self.checkpoints[run.steps] = run.hidden()
            while not has_halted and run.steps < until:
                checkpoint = min(until, int(_CHECKPOINT_RATIO * run.steps) + 1)
                self._advance(run, checkpoint, watch=bool(self._watched))
                self.checkpoints[run.steps] = run.hidden()
                has_halted = run.steps < checkpoint
        except PrecisionExhausted:
            return run.steps, "infinite"
        if self._overflow.evaluate(run.hidden()):
            return run.steps, "overflow"
        if self._halt and self._halt.evaluate(run.hidden()):
            return run.steps, "halted"
        has_read_all = self.plan.is_input and run.steps == self.plan.last_step
        return run.steps, "read" if has_read_all else "running"

    def layers(self, times: Iterable[int]) -> Iterator[Vector[int]]:
        """The layers at these times, which must not decrease. Ends early at an infinity."""
        saved, origin, run = sorted(self.checkpoints), 0, self._start(0)
        with suppress(PrecisionExhausted):
            for time in times:
                if (nearest := saved[bisect(saved, time) - 1]) > origin + run.steps + _MIN_SKIP:
                    origin, run = nearest, self._start(nearest)
                is_far = time > origin + run.steps + _MIN_SKIP
                self._advance(run, time - origin, origin=origin)
                hidden = run.hidden()
                if is_far:
                    self.checkpoints[time] = hidden
                yield hidden

    def _start(self, time: int) -> Run:
        return self._backend.start(self.checkpoints[time], self.plan.tokens.after(time))

    def _advance(self, run: Run, until: int, *, watch: bool = False, origin: int = 0) -> None:
        while run.steps < until and not run.advance(until, watch=watch):
            self.report(origin + run.steps)
