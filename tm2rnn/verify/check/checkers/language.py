"""Checks a language: after every token, the network must give the interpreter's answers."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, islice, product
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

from tm2rnn.core import limits
from tm2rnn.core.affine import Vector
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import BOUNDARY, Input, Word, require_natural
from tm2rnn.ir.layout.decoding import Decoder
from tm2rnn.runtime.backends.base import PrecisionExhausted, Run, Tokens, finish
from tm2rnn.runtime.initial_state import input_tokens
from tm2rnn.runtime.progress import Progress
from tm2rnn.specs.interpreters.recognizer import interpreter_for
from tm2rnn.specs.language import Language
from tm2rnn.specs.realtime import Realtime
from tm2rnn.verify.check.checkers.base import Trial
from tm2rnn.verify.check.checkers.lockstep import LockstepChecker, layers_of
from tm2rnn.verify.check.comparison import (
    Agreement,
    Difference,
    Exhausted,
    Fault,
    Outcome,
    Position,
)
from tm2rnn.verify.check.overflow import compare_before_overflow, is_overflow_due
from tm2rnn.verify.check.random_strings import generate_test_strings
from tm2rnn.verify.check.readings import (
    Reading,
    StageEvaluator,
    compare_answers,
    evaluator_for,
    layer_reading,
    oracle_reading,
)

if TYPE_CHECKING:
    from tm2rnn.core.devices import Device
    from tm2rnn.verify.check.fast.engine import Engine

_Spec = TypeVar("_Spec", bound=Language | Realtime)


class Prefix(NamedTuple):
    """The oracle, the stages and the network, once each has read the same tokens."""

    length: int
    configuration: Hashable
    stages: dict[str, StageEvaluator]
    hidden: Vector[int]
    previous: Hashable = None
    """The oracle's configuration a token earlier. It is kept only if the layer is decoded."""
    overfull: Vector[int] | None = None
    """The layer that first held a store past its bound, once that is an earlier layer."""
    is_confirmed: bool = False
    """Whether the engine has found it right, and has gone on to the next layer."""


class _Group(NamedTuple):
    """Strings of one length that leave the oracle in one state, and the network in one state."""

    first: Word
    size: int
    prefix: Prefix


class LanguageChecker(LockstepChecker[_Spec]):
    """Compares the verdict, the output and the prediction, which is all that a language defines."""

    _decoder: Decoder[int] | None = None
    _lookahead: Word = ()
    """The tokens to read after a string, in order to conclude it."""

    def __post_init__(self) -> None:
        self._oracle = interpreter_for(self.spec)
        self._stages = {name: evaluator_for(ir) for name, ir in self.stages}
        logits, columns = self.network.readouts.logits, self.network.columns
        self._logits = [logits[columns[token]] for token in (*self.spec.alphabet, BOUNDARY)]

    def _needs_random_inputs(self) -> bool:
        return not self.spec.examples

    def _random_inputs(self, count: int) -> Iterable[Input]:
        return generate_test_strings(self._oracle, count, self.settings.seed)

    def _tokens(self, given: Input) -> Tokens:
        return input_tokens(self.network, given.symbols + self._lookahead)

    def _follow(
        self, given: Input, run: Run, start: Position | None, should_pause: Callable[[], bool]
    ) -> Outcome | Position:
        def read(prefix: Prefix, token: str) -> Prefix:
            if run.steps == prefix.length + 1:
                run.advance(run.steps + 1)
            return self._after(prefix, token, run.hidden())

        prefix = self._prefix_at(start) if start else self._empty_prefix(run)
        for token in given.symbols[prefix.length :]:
            if fault := self._compare(prefix):
                return fault
            if not (prefix.is_confirmed or self._is_overfull(prefix)) and should_pause():
                return Position.holding(
                    run.steps, prefix.hidden, prefix.configuration, prefix.length
                )
            prefix = read(prefix, token)
            if prefix.overfull is not None:
                return self._overflow(run.steps, prefix.overfull, layers_of(run))
        extensions = (read(prefix, token) for token in self._lookahead)
        return self._compare(prefix) or self._conclude(prefix, extensions)

    def _prefix_at(self, position: Position) -> Prefix:
        step, hidden, configuration, _, read = position
        return Prefix(read, configuration(), {}, hidden(), is_confirmed=read < step - 1)

    def _is_overfull(self, prefix: Prefix) -> bool:
        return not prefix.is_confirmed and is_overflow_due(self.network, prefix.hidden)

    def _is_right(self, position: Position) -> bool:
        return self._compare(self._prefix_at(position)) is None

    def _overflow(self, step: int, overfull: Vector[int], layers: Iterable[Vector[int]]) -> Outcome:
        """A fault's step counts tokens, and `$` is not one of them."""
        outcome = super()._overflow(step, overfull, layers)
        return outcome._replace(step=outcome.step - 1) if isinstance(outcome, Fault) else outcome

    def _trial(self, given: Input, outcome: Outcome) -> Trial:
        if isinstance(outcome, Exhausted):
            outcome = outcome._replace(step=max(outcome.step - 1, 0))  # `$` counts as no step.
        elif isinstance(outcome, Fault):
            given = Input(given.symbols[: outcome.step])  # The later tokens played no part.
        return super()._trial(given, outcome)

    def _exhaustive_trials(
        self, length: int, listed: list[Input], report: Progress
    ) -> Iterator[Trial]:
        return chain(self._explore(length, report), self.trials(listed, report))

    def _explore(self, length: int, report: Progress) -> Iterator[Trial]:
        """Every string up to the length, breadth first. A group is stepped and compared once."""
        require_natural(length, "the length of the inputs", most=limits.CHECKED_LENGTH)
        try:
            level = [
                _Group((), 1, self._empty_prefix(self._backend.start(*self._origins([Input()])[0])))
            ]
        except PrecisionExhausted:
            yield Trial(Input(), Exhausted(0, self.network.initial), steps=0)
            return
        alphabet, explored = self._oracle.alphabet, 0
        for read in range(length + 1):
            explored += len(level) * len(alphabet)
            goes_on = read < length and explored <= limits.CHECKED_PREFIXES
            tokens = alphabet if goes_on else self._lookahead
            all_extensions = self._extend([group.prefix for group in level], tokens)
            merged: dict[Hashable, _Group] = {}
            for first, size, prefix in level:
                extensions = list(filter(None, islice(all_extensions, len(tokens))))
                outcome: Outcome | None = self._compare(prefix)
                if prefix.overfull is not None:
                    outcome = self._overflow(read + 1, prefix.overfull, [prefix.hidden])
                if not outcome and len(extensions) < len(tokens):
                    outcome = Exhausted(read, prefix.hidden)
                outcome = outcome or self._conclude(prefix, extensions[: len(self._lookahead)])
                yield Trial(Input(first), outcome, steps=size if read else 0, runs=size)
                report(0)
                for token, child in zip(tokens, extensions, strict=True):
                    key = child.previous, child.configuration, frozenset(child.hidden.items())
                    group = merged.get(key) or _Group((*first, token), 0, child)
                    merged[key] = _Group(group.first, group.size + size, group.prefix)
            if read < length and not goes_on:
                raise InputError(
                    f"all inputs up to length {read} agree, but the next length would pass the "
                    f"limit of {limits.CHECKED_PREFIXES:,} distinct prefixes",
                    hint="ask for a shorter length, and reach further with --random",
                )
            level = list(merged.values())

    def _extend(self, prefixes: Sequence[Prefix], tokens: Sequence[str]) -> Iterator[Prefix | None]:
        """Each prefix after each token, or None where floats might round."""
        pairs = list(product(prefixes, tokens))
        initials = [prefix.hidden for prefix, _ in pairs]
        read = [Tokens([self.network.columns[token]]) for _, token in pairs]
        endings = finish(self._backend, initials, read, 1)
        for (prefix, token), ending in zip(pairs, endings, strict=True):
            yield None if ending.is_exhausted else self._after(prefix, token, ending.hidden())

    def _empty_prefix(self, run: Run) -> Prefix:
        run.advance(1)
        return Prefix(0, self._oracle.start(), self._stages, run.hidden())

    def _after(self, prefix: Prefix, token: str, hidden: Vector[int]) -> Prefix:
        configuration = self._oracle.after(prefix.configuration, token)
        stages = {name: stage.after(token) for name, stage in prefix.stages.items()}
        previous = prefix.configuration if self._decoder else None
        overfull = prefix.hidden if self._is_overfull(prefix) else None
        return Prefix(prefix.length + 1, configuration, stages, hidden, previous, overfull)

    def _readings(self, prefix: Prefix) -> Iterator[tuple[str, Reading]]:
        for name, stage in prefix.stages.items():
            yield name, stage.read(stage.state)
        probes = self.network.readouts.probes
        yield "network", layer_reading(probes, self._logits, self._decoder, prefix.hidden)

    def _compare(self, prefix: Prefix) -> Fault | None:
        if prefix.is_confirmed:
            return None
        if difference := compare_before_overflow(self.network, prefix.hidden):
            return Fault(prefix.length, "network", difference)
        expected = oracle_reading(self._oracle, prefix.configuration)
        for stage, found in self._readings(prefix):
            if difference := self._difference(prefix, expected, found):
                return Fault(prefix.length, stage, difference)
        return None

    def _difference(self, prefix: Prefix, expected: Reading, found: Reading) -> Difference | None:
        may_shift = self.network.readouts.may_shift_logits
        return compare_answers(self._oracle.alphabet, expected, found, may_shift)

    def _conclude(self, string: Prefix, extensions: Iterable[Prefix]) -> Fault | Agreement:
        """The outcome on a string that has agreed so far, given its extensions by the lookahead."""
        return Agreement(string.length, self._oracle.accepts(string.configuration))

    def _make_engine(self, device: "Device") -> "Engine":
        from tm2rnn.verify.check.fast.readers import LanguageEngine

        return LanguageEngine(cast(Language, self.spec), self.network, self._is_right, device)
