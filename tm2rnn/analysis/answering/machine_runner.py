"""Runs a machine's network on many inputs, on some of which it may never halt."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from tm2rnn.analysis.answering.alphabets import with_common_blank
from tm2rnn.analysis.answering.answers import (
    SYMBOL_COST,
    Answer,
    NoAnswer,
    Outcome,
    Question,
)
from tm2rnn.analysis.answering.loops import LoopFinder
from tm2rnn.analysis.answering.traits import machine_stores
from tm2rnn.core import limits
from tm2rnn.core.affine import Vector
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import Input
from tm2rnn.core.names import cite, listing
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.backends.base import finish
from tm2rnn.runtime.backends.config import BackendConfig
from tm2rnn.runtime.initial_state import InitialStates, machine_tokens
from tm2rnn.runtime.prepare import halt_read_out, prepare
from tm2rnn.runtime.results import Observer, held_in

_FIRST_ROUND_STEPS = 2_000
# A step costs 1, and 1 more for each so many weights.
_START_COST, _NONZEROS_PER_COST = 2_000, 2_000


class AmbiguousOutput(InputError):
    """A machine declares no output, and ends with something in several stores."""


class MachineRunner:
    """Runs the inputs first with a low step limit, so that endless runs cost little."""

    def __init__(self, network: Network, question: Question, helper_stores: Sequence[str]) -> None:
        assert network.readouts.halt is not None
        self._network, self._halt, self._question = network, network.readouts.halt, question
        self._observer, given = Observer(network), question.max_steps
        self.max_steps = limits.DEFAULT_MAX_STEPS if given is None else given
        self.slowest = 0
        """The most steps that any run has taken to halt."""
        self.final_states = Counter[str | None]()
        self._has_reached_limit = False

        stores = machine_stores(network)
        named = stores.get(question.store or "") or network.output_store
        named = named or stores.get(question.fallback_store or "")
        self._output = named or network.input_store
        # With no output named, the input's store serves only if the others all end empty.
        self._must_end_empty = [] if named else [x for x in stores if x not in helper_stores]

        self._backend = prepare(network, BackendConfig(), halt_read_out(network))
        self._initial_states = InitialStates(network, BackendConfig())

    @cached_property
    def _loop_finder(self) -> LoopFinder:
        return LoopFinder(self._network, self._halt)

    def outcomes(self, inputs: Sequence[Input]) -> list[Outcome]:
        layout = self._network.layout
        answers: list[Answer] = [
            NoAnswer.OUT_OF_STEPS if not layout or layout.fits(given) else NoAnswer.OVERFLOW
            for given in inputs
        ]
        taken = [0] * len(inputs)
        for round_limit, size in (_FIRST_ROUND_STEPS, len(inputs) or 1), (self.max_steps, 1):
            pending = [at for at, each in enumerate(answers) if each is NoAnswer.OUT_OF_STEPS]
            for start in range(0, len(pending), size):
                limit = min(round_limit, self._step_limit())
                batch = [at for at in pending[start : start + size] if not 0 < limit <= taken[at]]
                initials = self._initial_states.states([inputs[at] for at in batch])
                tokens = [machine_tokens(self._network)] * len(batch)
                endings = finish(self._backend, initials, tokens, limit, watch=True)
                for at, ending in zip(batch, endings, strict=True):
                    answers[at] = self._answer(ending.hidden(), ending.steps)
                    taken[at] = ending.steps
        step_cost = 1 + self._network.nonzeros // _NONZEROS_PER_COST
        return [
            Outcome(answer, _START_COST + SYMBOL_COST * given.size + step_cost * steps)
            for answer, given, steps in zip(answers, inputs, taken, strict=True)
        ]

    def _step_limit(self) -> int:
        """Once a run has reached the default, the rest get a few times the longest halting run."""
        if not self._has_reached_limit or self._question.max_steps is not None:
            return self.max_steps
        return min(max(_FIRST_ROUND_STEPS, 4 * self.slowest), self.max_steps)

    def _answer(self, hidden: Vector[int], steps: int) -> Answer:
        if self._observer.has_overflowed(hidden):
            return NoAnswer.OVERFLOW
        if not self._halt.evaluate(hidden):
            return NoAnswer.LOOPS if self._proves_loop(hidden, steps) else NoAnswer.OUT_OF_STEPS
        self.slowest = max(self.slowest, steps)
        if self._question.on == "accept" or self._question.members_only:
            readouts = self._network.readouts
            assert readouts.accept is not None
            verdict = readouts.verdict(readouts.accept.evaluate(hidden))
            if self._question.on == "accept" or not verdict:
                return NoAnswer.NO_VERDICT if verdict is None else verdict
        return self._read_output(hidden, steps)

    def _proves_loop(self, hidden: Vector[int], steps: int) -> bool:
        """Looks for a loop in a run that is at its limit, or has outlasted every halting run.

        Only the first run to reach the limit is searched for a long period.
        """
        is_at_limit = steps >= self._step_limit()
        if not (is_at_limit or self.slowest < _FIRST_ROUND_STEPS <= steps):
            return False
        is_first = is_at_limit and not self._has_reached_limit
        self._has_reached_limit |= is_at_limit
        window = steps if is_first else min(steps, _FIRST_ROUND_STEPS) // 4
        return self._loop_finder.recurs(hidden, window)

    def _read_output(self, hidden: Vector[int], steps: int) -> Answer:
        assert self._output
        last, name = self._observer.snapshot(hidden, steps), self._output.name
        self.final_states[last.state] += 1
        if used := [each for each in self._must_end_empty if each != name and held_in(last, each)]:
            raise AmbiguousOutput(
                f"{cite(self._network.name)} has no 'output', and its result may be in any of "
                f"{listing([name, *used])}: say which store to compare with --store"
            )
        held = held_in(last, name)
        return held if isinstance(held, int) else with_common_blank(held, self._output)
