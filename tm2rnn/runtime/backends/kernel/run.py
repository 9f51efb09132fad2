"""The kernel behind the `Backend` interface. It imports the compiled loops only when they pay."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from itertools import islice
from typing import TYPE_CHECKING

from tm2rnn.core.affine import Affine, Vector
from tm2rnn.core.warmup import Warmup
from tm2rnn.ir.network.weights import Weights
from tm2rnn.runtime.backends.backoff import Backoff
from tm2rnn.runtime.backends.base import FinalState, Recording, Tokens, after, finish_run
from tm2rnn.runtime.backends.kernel.statuses import ENDED, OK, WATCHED
from tm2rnn.runtime.backends.sparse import SparseLayer

if TYPE_CHECKING:
    from tm2rnn.runtime.backends.kernel.batch import Batch
    from tm2rnn.runtime.backends.kernel.compiled import CompiledKernel
    from tm2rnn.runtime.backends.kernel.formats import Needs

# Fewer steps would not repay turning the state into machine words and back.
_LEAST_COMPILED_STEPS = 4
_SECONDS_PER_BIG_STEP = 1e-5
_BIG_STEPS_PER_RECORDING = 64
_TOKENS_PER_THREAD = 2**16

_WARMUPS = {"advance": Warmup(), "record": Warmup()}


def _is_worth_loading(loop: str, steps_to_come: int = 0) -> bool:
    return _WARMUPS[loop].is_over(
        lambda: bool(getattr(import_module(f"{__package__}.loops"), loop).is_ready),
        steps_to_come * _SECONDS_PER_BIG_STEP,
    )


class Kernel:
    def __init__(self, weights: Weights, read_outs: Sequence[Affine[int]]) -> None:
        self._weights, self._read_outs = weights, read_outs
        self.layer = SparseLayer(weights, read_outs)

    @cached_property
    def compiled(self) -> "CompiledKernel":
        from tm2rnn.runtime.backends.kernel.compiled import CompiledKernel

        return CompiledKernel(self._weights, self._read_outs, self.layer)

    def start(self, initial: Vector[int], tokens: Tokens) -> "KernelRun":
        return KernelRun(self, initial, tokens)

    def finish(
        self,
        initials: Sequence[Vector[int]],
        tokens: Sequence[Tokens],
        until: int,
        watch: bool,
        report: Callable[[int], object],
    ) -> Iterator[FinalState]:
        steps = 0
        for done, run in enumerate(map(self.start, initials, tokens)):
            is_batch = done + 1 < len(initials) and until >= _LEAST_COMPILED_STEPS
            if is_batch and _is_worth_loading("advance"):
                break
            yield finish_run(run, until, watch, after(steps, report))
            steps += run.steps
        else:
            return
        initials, tokens = initials[done:], tokens[done:]
        stops = self.compiled.stops(
            initials, tokens, [until] * len(tokens), int(watch), after(steps, report)
        )
        for (has_ended, end), read in zip(stops, tokens, strict=True):
            if not has_ended:
                run = KernelRun(self, end.hidden(), read, end.steps)
                end = finish_run(run, until, watch, after(steps, report))
            steps += end.steps
            yield end

    def record(self, initial: Vector[int], stream: Sequence[int]) -> Iterator[Recording]:
        restart = self.layer.activate(self.layer.sums(initial), stream[0])
        is_compiled = _is_worth_loading("record", len(stream))
        pieces = (self._record(restart, piece, is_compiled) for piece in _whole_strings(stream))
        yield from next(pieces)  # Any compiling happens here, where Ctrl-C can end it.
        if not is_compiled or len(stream) <= _TOKENS_PER_THREAD:
            yield from (recording for piece in pieces for recording in piece)
            return
        from tm2rnn.core.devices import CORES

        # A piece's first recording is usually its only one.
        with ThreadPoolExecutor(CORES) as threads:
            while wave := list(islice(pieces, 4 * CORES)):
                for piece, recording in zip(wave, threads.map(next, wave), strict=True):
                    yield recording
                    yield from piece

    def _record(
        self, restart: Vector[int], stream: Sequence[int], is_compiled: bool
    ) -> Iterator[Recording]:
        boundary, layer = stream[0], self.layer
        run = KernelRun(self, restart, Tokens(stream[1:], boundary))
        while run.steps < len(stream):
            is_compiled = is_compiled or _is_worth_loading("record")
            if is_compiled and (batch := run.packed()):
                yield self.compiled.record(batch, restart, len(stream))
                if not run.unpack_if_stuck():
                    continue
            rows, wait = (
                [],
                max(run.backoff.retry_at - run.steps, 1) if is_compiled else len(stream),
            )
            with _WARMUPS["record"].timing():
                for _ in range(min(len(stream) - run.steps, wait, _BIG_STEPS_PER_RECORDING)):
                    sums, token = layer.sums(run.hidden()), run.tokens.at(run.steps)
                    rows.append(layer.read_outs(sums))
                    run.take_big_step(restart if token == boundary else layer.activate(sums, token))
            yield Recording(rows, range(len(rows)))


class KernelRun:
    """Holds h_t in machine words where it can, and otherwise as big numbers."""

    def __init__(
        self, kernel: Kernel, initial: Vector[int], tokens: Tokens, steps: int = 0
    ) -> None:
        self.kernel, self.tokens = kernel, tokens
        self.backoff, self.big_steps = Backoff(), 0
        self.batch: Batch | None = None
        self._values, self._values_at = initial, steps
        self._needs: Needs | None = None

    @property
    def steps(self) -> int:
        return self.batch.total_steps if self.batch else self._values_at

    def hidden(self) -> Vector[int]:
        return self.batch.hidden(0) if self.batch else self._values

    def advance(self, until: int, *, watch: bool = False) -> bool:
        is_far = until - self.steps >= _LEAST_COMPILED_STEPS
        if (self.batch or (is_far and _is_worth_loading("advance"))) and (batch := self.packed()):
            batch.aim_at(until)
            self.kernel.compiled.advance(batch, int(watch))
            if not self.unpack_if_stuck():
                return bool(batch.statuses[0] == WATCHED)
        with _WARMUPS["advance"].timing():
            layer = self.kernel.layer
            sums = layer.sums(self._values)
            if watch and layer.read_outs(sums)[0]:
                return True
            if self.steps < until:
                self.take_big_step(layer.activate(sums, self.tokens.at(self.steps)))
        return False

    def packed(self) -> "Batch | None":
        """The run as a batch of one, unless its values do not fit or lately did not."""
        if not self.batch and self.steps >= self.backoff.retry_at:
            compiled = self.kernel.compiled
            if compiled.can_pack(self._values):
                self._needs = self._needs or compiled.needs
                self.batch = compiled.start([self._values], [self.tokens], self._needs)
                self.batch.set_steps(self._values_at)
            else:
                self.backoff.failed(started=self.steps, now=self.steps)
        return self.batch

    def unpack_if_stuck(self) -> bool:
        """After a compiled loop: True if the next step must be taken with big numbers."""
        assert self.batch
        assert self._needs
        if (status := int(self.batch.statuses[0])) in (OK, ENDED, WATCHED):
            return False
        if self._needs == (needs := self._needs.after(status, self.batch.format)):
            self.backoff.failed(started=self._values_at, now=self.steps)
        self._needs = needs
        self._values, self._values_at, self.batch = self.hidden(), self.steps, None
        return True

    def take_big_step(self, to: Vector[int]) -> None:
        self._values = to
        self._values_at += 1
        self.big_steps += 1


def _whole_strings(stream: Sequence[int]) -> Iterator[Sequence[int]]:
    """The stream in pieces of about equal length, cut only where a string begins."""
    start = 0
    with suppress(ValueError):
        while True:
            end = stream.index(stream[0], start + _TOKENS_PER_THREAD)
            yield stream[start:end]
            start = end
    yield stream[start:]
