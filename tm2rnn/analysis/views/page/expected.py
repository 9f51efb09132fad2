"""What the spec's own interpreter says at each step, to be shown beside what the neurons say."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tm2rnn.analysis.views.playback.subject import Subject
from tm2rnn.core.configuration import Configuration, Contents
from tm2rnn.core.exact import Rational
from tm2rnn.core.inputs import Input
from tm2rnn.ir.network.readouts import EMIT
from tm2rnn.specs.interpreters.halting import MachineRun
from tm2rnn.specs.interpreters.realtime import RealtimeConfiguration
from tm2rnn.specs.interpreters.recognizer import interpreter_for
from tm2rnn.specs.language import Language
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.realtime import Realtime
from tm2rnn.verify.check.comparison import expected_probes
from tm2rnn.verify.check.readings import oracle_reading

_MOST_STEPS_AT_ONCE = 2**22
_MAX_COPIED_CELLS = 200_000_000  # A realtime interpreter copies its cells at every token.


class Expected(NamedTuple):
    """None means unknown. As in h_t, a realtime configuration's stores predate the token."""

    configuration: Configuration | None = None
    stores_after: Mapping[str, Contents] | None = None
    accepted: bool | None = None
    logits: Sequence[Rational] | None = None
    """In the order of the network's tokens."""
    probes: Mapping[str, Rational] | None = None
    """A probe that is missing should be 0."""
    halted_earlier: bool = False


class ExpectedTrace:
    def __init__(self, subject: Subject) -> None:
        self._machine = subject.machine and _MachineRun(subject.machine, subject.input or Input())
        # A language comes last, so that its own verdict and logits replace its counter machine's.
        specs = (subject.realtime, subject.language)
        self._recognizers = [_RecognizerRun(spec, subject) for spec in specs if spec]

    def at(self, step: int) -> Expected:
        """Steps must be asked for in increasing order."""
        expected = self._machine.at(step) if self._machine else Expected()
        for recognizer in self._recognizers:
            expected = recognizer.fill_in(expected, step)
        return expected


class _MachineRun:
    def __init__(self, machine: Machine, given: Input) -> None:
        self._machine, self._steps = machine, 0
        self._run = MachineRun(machine, given)

    def at(self, step: int) -> Expected:
        while self._steps < step and self._run.configuration.rule is not None:
            self._steps += len(self._run.advance(min(step - self._steps, _MOST_STEPS_AT_ONCE)))
        now, accepting = self._run.configuration, self._machine.accept
        if self._steps < step:
            return Expected(now, halted_earlier=True)
        accepted = now.state in accepting if accepting and now.rule is None else None
        return Expected(now, accepted=accepted, probes=expected_probes(self._machine, now))


class _RecognizerRun:
    def __init__(self, spec: Realtime | Language, subject: Subject) -> None:
        self._oracle, self._symbols = interpreter_for(spec), (subject.input or Input()).symbols
        self._store_names = list(subject.realtime.store_named) if subject.realtime else []
        rows = {token: row for row, token in enumerate(spec.alphabet)}
        self._logit_rows = [*map(rows.__getitem__, subject.network.alphabet), len(rows)]
        self._before: object = None
        self._now = self._oracle.start()
        self._read = self._copied = 0

    def fill_in(self, expected: Expected, step: int) -> Expected:
        """Adds what this interpreter knows, unless reaching the step would take too long."""
        oracle = self._oracle
        while self._read < step:
            if self._copied > _MAX_COPIED_CELLS:
                return expected
            self._before, self._now = self._now, oracle.after(self._now, self._symbols[self._read])
            self._read += 1
            self._copied += oracle.cells(self._now)
        now, reading = self._now, oracle_reading(oracle, self._now)
        if isinstance(now, RealtimeConfiguration):
            configuration = Configuration(now.state, now.rule, self._stores(self._before))
            expected = Expected(configuration, self._stores(now))
        emitted = {EMIT + output: level for output, level in reading.emitted.items()}
        return expected._replace(
            accepted=oracle.accepts(now) if oracle.has_verdicts else None,
            logits=[reading.logits[row] for row in self._logit_rows],
            probes={"accept": reading.accept, **emitted},
        )

    def _stores(self, configuration: object) -> dict[str, Contents]:
        held = configuration.contents if isinstance(configuration, RealtimeConfiguration) else ()
        return dict(zip(self._store_names, held, strict=False))
