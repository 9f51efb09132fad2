"""The common part of the checkers that run a network beside an interpreter, step by step."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from heapq import merge
from itertools import takewhile
from time import perf_counter
from typing import TYPE_CHECKING, ClassVar, TypeAlias, cast

from tm2rnn.core.affine import Vector
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import Input
from tm2rnn.core.warmup import Warmup
from tm2rnn.runtime.backends.backoff import Backoff
from tm2rnn.runtime.backends.base import Backend, PrecisionExhausted, Resumed, Run, Tokens
from tm2rnn.runtime.prepare import prepare
from tm2rnn.runtime.progress import Progress
from tm2rnn.runtime.results import Observer
from tm2rnn.verify.check.checkers.base import Checker, SpecKind, Totals, Trial
from tm2rnn.verify.check.comparison import Exhausted, Fault, Outcome, Position, UnknownEncoding
from tm2rnn.verify.check.input_space import InputSpace, input_space, shorter_than, size_of
from tm2rnn.verify.check.overflow import compare_after_overflow

if TYPE_CHECKING:
    from tm2rnn.core.devices import Device
    from tm2rnn.runtime.backends.arrays.backend import Arrays
    from tm2rnn.verify.check.fast.engine import Engine

Origin: TypeAlias = tuple[Vector[int], Tokens]
"""The hidden state at a run's step 0, and the run's tokens."""

_DEFAULT_RANDOM_INPUTS = 20
# Shrinking may take this many steps, and as many more as this many runs up to the fault.
_SHRINKING_STEPS, _SHRINKING_RERUNS = 20_000, 10


class LockstepChecker(Checker[SpecKind]):
    """Chooses the inputs, runs each, and shrinks a random one that fails.

    Once a job has shown that it is not small, the engine confirms all the steps that it can.
    """

    _warmup: ClassVar[Warmup]

    def __init_subclass__(cls) -> None:
        cls._warmup = Warmup()  # Each kind of spec has a loop of its own.

    @abstractmethod
    def _tokens(self, given: Input) -> Tokens: ...

    def _initials(self, inputs: Sequence[Input]) -> Sequence[Vector[int]]:
        return [self.network.initial] * len(inputs)

    def _origins(self, inputs: Sequence[Input]) -> Sequence[Origin]:
        return list(zip(self._initials(inputs), map(self._tokens, inputs), strict=True))

    @abstractmethod
    def _follow(
        self, given: Input, run: Run, start: Position | None, should_pause: Callable[[], bool]
    ) -> Outcome | Position:
        """Advances the run beside the interpreter, to its end or to the first difference.

        After a step that is right, it calls `should_pause`, and may return its position instead.
        """

    @abstractmethod
    def _make_engine(self, device: "Device") -> "Engine":
        """Raises UnknownEncoding or OverflowError if the compiled loops cannot serve."""

    def _needs_random_inputs(self) -> bool:
        """Whether the default inputs alone would hardly exercise the network."""
        return False

    def _input_space(self) -> InputSpace:
        return input_space(self.spec)

    def _random_inputs(self, count: int) -> Iterable[Input]:
        """A bounded network gets only inputs that fit it."""
        layout, store = self.network.layout, self.network.input_store
        longest = layout.limit_of(store) if layout and layout.bounds and store else None
        return self._input_space().random(count, self.settings.seed, longest)

    def _default_inputs(self) -> Iterator[Input]:
        """The spec's examples, and the input that a saved network holds."""
        spec = self.spec
        yield spec.read_input(None, self.settings.head)
        yield from (spec.read_input(example.input, example.head) for example in spec.examples[1:])
        if self.is_saved and self.network.layout:
            yield self.network.layout.input

    def _listed_inputs(self) -> list[Input]:
        """The inputs given; or the defaults, if none are given and none are to be generated."""
        inputs, head = self.settings.inputs, self.settings.head
        if inputs:
            return [self.spec.read_input(each, head) for each in inputs]
        if self.settings.all_inputs is not None or self.settings.random:
            if head is not None:
                raise InputError("a head position applies to given inputs, not to generated ones")
            return []
        if inputs is not None:
            raise InputError("there is no input to check", hint="leave out inputs for the examples")
        return list(dict.fromkeys(self._default_inputs()))

    def _exhaustive_trials(
        self, length: int, listed: list[Input], report: Progress
    ) -> Iterator[Trial]:
        """Tries every input up to the length, and the listed ones."""
        return self.trials(merge(listed, self._input_space().up_to(length), key=size_of), report)

    def find_failure(self, totals: Totals) -> Trial | None:
        settings, listed = self.settings, sorted(self._listed_inputs(), key=size_of)
        count, trials = settings.random, self.trials(listed, totals.report)
        if settings.all_inputs is not None:
            trials = self._exhaustive_trials(settings.all_inputs, listed, totals.report)
        elif settings.inputs is None and not count and self._needs_random_inputs():
            count = _DEFAULT_RANDOM_INPUTS
        if failure := totals.add_until_failure(trials):
            return failure
        failure = totals.add_until_failure(self.trials(self._random_inputs(count), totals.report))
        return failure and self._shrink(failure, totals)

    def _shrink(self, failure: Trial, totals: Totals) -> Trial:
        """Cuts the input down for as long as it still fails, within a bounded effort."""
        last_step = totals.steps + _SHRINKING_STEPS + _SHRINKING_RERUNS * failure.steps
        while isinstance(failure.outcome, Fault):
            candidates = takewhile(lambda _: totals.steps < last_step, shorter_than(failure.given))
            shorter = totals.add_until_failure(self.trials(candidates, totals.report))
            if not (shorter and isinstance(shorter.outcome, Fault)):
                break
            failure = shorter
        return failure

    def trials(self, inputs: Iterable[Input], report: Progress) -> Iterator[Trial]:
        inputs = iter(inputs)
        while not self._is_engine_due():
            if (given := next(inputs, None)) is None:
                return
            yield self._trial(given, self._run(given, None, report))
        assert self._engine
        for batch, positions in self._engine.batches(inputs, report):
            known = self._on_backend(partial(self._origins, batch), 0, positions)
            for given, position in zip(batch, known, strict=True):
                yield self._trial(given, self._run(given, position, report))

    def _trial(self, given: Input, outcome: Outcome) -> Trial:
        return Trial(given, outcome, outcome.step)

    def _run(self, given: Input, known: Position | Exhausted | None, report: Progress) -> Outcome:
        """Finishes one run. Python takes each step that the engine leaves, and then hands back."""
        if isinstance(known, Position) and known.agreement:
            return known.agreement
        backoff = Backoff()
        while not isinstance(known, Exhausted):
            paused = self._compare_in_python(given, known, backoff.retry_at, report)
            if not isinstance(paused, Position):
                return paused
            assert self._engine
            ahead = self._engine.resume(given, paused, report)
            backoff.failed(started=paused.step, now=ahead.step)
            (known,) = self._on_backend(
                partial(self._origin_at, given, paused), paused.step, [ahead]
            )
            if isinstance(known, Position) and known.agreement:
                return known.agreement
        return known

    def _origin_at(self, given: Input, position: Position) -> list[Origin]:
        return [(position.hidden(), self._tokens(given).after(position.step))]

    def _compare_in_python(
        self, given: Input, start: Position | None, first_pause: int, report: Progress
    ) -> Outcome | Position:
        if start:
            run: Run = Resumed(self._backend, start.hidden(), self._tokens(given), start.step)
        else:
            run = self._backend.start(*self._origins([given])[0])
        started = perf_counter()

        def should_pause() -> bool:
            report(run.steps)
            return run.steps >= first_pause and self._is_engine_due(perf_counter() - started)

        try:
            with self._warmup.timing():
                return self._follow(given, run, start, should_pause)
        except PrecisionExhausted:
            return Exhausted(run.steps, run.hidden())

    def _is_engine_due(self, seconds_under_way: float = 0) -> bool:
        """The engine has no stages, and never rounds. The reference is for doing without it."""
        backend = self.settings.backend
        if self.settings.stages or backend.name == "reference" or not backend.guard:
            return False
        is_worth_it = backend.device != "cpu" or self._warmup.is_over(
            lambda: bool(self._engine and self._engine.loop.is_ready), seconds_under_way
        )
        return is_worth_it and self._engine is not None

    @cached_property
    def _engine(self) -> "Engine | None":
        device = self.settings.backend.compiled_device()
        with suppress(UnknownEncoding, OverflowError):
            return self._make_engine(device)
        return None

    def _on_backend(
        self,
        origins: Callable[[], Sequence[Origin]],
        first_step: int,
        positions: Iterable[Position | None],
    ) -> Iterable[Position | Exhausted | None]:
        """On a GPU, the engine is the exact back end. Any other array back end must run too."""
        backend = self.settings.backend
        if not backend.is_batched or (backend.device != "cpu" and backend.dtype == "exact"):
            return positions
        from tm2rnn.verify.check.fast.on_arrays import repeated_on

        return repeated_on(cast("Arrays", self._backend), origins(), first_step, [*positions])

    def _overflow(self, step: int, overfull: Vector[int], layers: Iterable[Vector[int]]) -> Outcome:
        """The outcome of a run whose `overflow` is due at this step, given its layers from then."""
        if wrong := compare_after_overflow(self.network, layers):
            return Fault(step + wrong[0], "network", wrong[1])
        return Exhausted(step, overfull, is_overflow=True)

    @cached_property
    def _backend(self) -> Backend:
        """Prepared on first use, as the engine may confirm every input without it."""
        return prepare(self.network, self.settings.backend, [])

    @cached_property
    def _observer(self) -> Observer:
        return Observer(self.network)


def layers_of(run: Run) -> Iterator[Vector[int]]:
    """The run's current layer, and all that follow it."""
    while True:
        yield run.hidden()
        run.advance(run.steps + 1)
