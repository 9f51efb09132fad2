"""`check`: chooses the inputs, runs each in lockstep, and reports the shortest that fails."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from heapq import merge
from typing import Any, Literal, Protocol

from tm2rnn import limits
from tm2rnn.backends.base import Run
from tm2rnn.backends.choice import BackendName
from tm2rnn.circuit.model import Circuit
from tm2rnn.errors import InputError
from tm2rnn.inputs import Input, InputLike, join_symbols, read_symbols
from tm2rnn.loading import Spec
from tm2rnn.names import cite
from tm2rnn.network.model import Network
from tm2rnn.pipeline import Stages, require_spec
from tm2rnn.running import Progress, RunResult, reporting_interruption, step_limit
from tm2rnn.specs.machine import Machine
from tm2rnn.verify.circuit_lockstep import CircuitLockstep
from tm2rnn.verify.comparison import Fault
from tm2rnn.verify.fit import require_fit
from tm2rnn.verify.input_space import InputSpace, shorter_than
from tm2rnn.verify.machine_lockstep import MachineLockstep

# With the empty string alone, a network that reads tokens would hardly be checked at all.
_DEFAULT_RANDOM_STRINGS = 20


@dataclass(frozen=True)
class Divergence:
    """The first step at which a run goes wrong."""

    input: str
    step: int
    what: str
    expected: str
    found: str
    head: int
    stage: str


@dataclass(frozen=True)
class CheckResult:
    verdict: Literal["ok", "diverged"]
    runs: int
    steps: int
    """Summed over the runs."""
    divergence: Divergence | None
    out_of_steps: int
    """How many runs agreed up to the step limit, and were still going."""
    longest_run: RunResult | None
    """Among the runs that agreed."""

    @property
    def ok(self) -> bool:
        return self.verdict == "ok"


def check(
    spec: Spec,
    *,
    inputs: Iterable[InputLike] | None = None,
    head: int | None = None,
    all_inputs: int | None = None,
    random: int = 0,
    seed: int = 0,
    network: Network | None = None,
    stages: bool = False,
    max_steps: int = limits.DEFAULT_MAX_STEPS,
    backend: BackendName = "kernel",
    optimize: bool = True,
    progress: Progress | None = None,
) -> CheckResult:
    """Run the network beside the spec's own interpreter, and compare them at every step.

    The inputs are those given, all up to the length `all_inputs`, and `random` more; with none of
    these, the spec's examples. `network` is a saved one to check in place of a fresh compilation.
    """
    spec, max_steps = require_spec(spec), step_limit(max_steps)
    if isinstance(inputs, str):
        raise InputError("inputs is a list of inputs, not one string", hint=f"write [{inputs!r}]")
    if min(all_inputs or 0, random) < 0:
        raise InputError("a length or a number of inputs cannot be negative")
    if network is not None:
        require_fit(spec, network)

    given = [_read(spec, each, head) for each in inputs or ()]
    if not given and all_inputs is None and not random:
        given = list(dict.fromkeys(_default_inputs(spec, head, network)))
        if isinstance(spec, Circuit) and _reads_strings(spec):
            random = _DEFAULT_RANDOM_STRINGS
    space = _input_space(spec)
    enumerated = () if all_inputs is None else space.up_to(all_inputs)
    chosen = merge(sorted(given, key=_size), enumerated, key=_size)
    drawn = space.random(random, seed)

    compiled = Stages(spec, optimize)
    network = network or compiled.network
    lockstep: _Lockstep
    if isinstance(spec, Machine):
        lockstep = MachineLockstep(spec, network, backend, max_steps, compiled if stages else None)
    else:
        optimized = compiled.optimized_circuit if stages and optimize else None
        lockstep = CircuitLockstep(spec, network, backend, max_steps, optimized)
    tally = _Tally(lockstep, progress)
    with reporting_interruption(tally.steps_so_far):
        failure = tally.first_failure(chosen)
        if failure is None and (failure := tally.first_failure(drawn)):
            while failure[0] and (shorter := tally.first_failure(shorter_than(failure[0]))):
                failure = shorter
    return CheckResult(
        verdict="diverged" if failure else "ok",
        runs=tally.runs,
        steps=tally.steps,
        divergence=failure and _divergence(spec, *failure),
        out_of_steps=tally.out_of_steps,
        longest_run=tally.longest_run,
    )


def _reads_strings(circuit: Circuit) -> bool:
    """False for a machine's circuit, which has a token but ignores it."""
    heeds_tokens = any(unit.tokens for unit in circuit.units.values())
    return bool(circuit.alphabet) and (heeds_tokens or "halt" not in circuit.probes)


def _size(given: Input | None) -> int:
    return given.size if given else 0


def _read(spec: Spec, given: InputLike, head: int | None) -> Input | None:
    if isinstance(spec, Machine):
        return spec.read_input(given, head)
    if head is not None:
        raise InputError("a head position needs a tape as the input", hint="leave it out")
    return Input(read_symbols(given, spec.alphabet, f"network {cite(spec.name)}"))


def _default_inputs(
    spec: Spec, head: int | None, network: Network | None
) -> Iterator[Input | None]:
    """For a circuit, None is no input at all: it then runs until it halts, if it can."""
    if not isinstance(spec, Machine):
        yield None
        return
    yield spec.read_input(None, head)
    yield from (spec.read_input(example.input, example.head) for example in spec.examples[1:])
    if network and network._layout:
        yield network._layout.input


def _input_space(spec: Spec) -> InputSpace:
    if not isinstance(spec, Machine):
        return InputSpace(spec.alphabet)
    store = spec.input_store
    return InputSpace(store.symbols, store.kind == "counter") if store else InputSpace()


def _divergence(spec: Spec, given: Input | None, fault: Fault) -> Divergence:
    given = given or Input()
    if isinstance(spec, Machine):
        text = given.text(spec.input_store)
    else:
        text = join_symbols(given.symbols, spec.alphabet)
    return Divergence(text, fault.step, *fault.difference, given.head, fault.stage)


class _Lockstep(Protocol):
    def start(self, given: Any) -> Run: ...
    def follow(self, given: Any, run: Run, report: Callable[[], None]) -> Fault | RunResult: ...


class _Tally:
    """Runs inputs, and keeps the totals."""

    def __init__(self, lockstep: _Lockstep, progress: Progress | None) -> None:
        self._lockstep = lockstep
        self._progress = progress
        self._current: Run | None = None
        self.runs = self.steps = self.out_of_steps = 0
        self.longest_run: RunResult | None = None

    def steps_so_far(self) -> int:
        return self.steps + (self._current.steps if self._current else 0)

    def _report(self) -> None:
        if self._progress:
            self._progress(self.steps_so_far())

    def first_failure(self, inputs: Iterable[Input | None]) -> tuple[Input | None, Fault] | None:
        for given in inputs:
            self._current = self._lockstep.start(given)
            outcome = self._lockstep.follow(given, self._current, self._report)
            self._current = None
            self.runs += 1
            if isinstance(outcome, Fault):
                self.steps += outcome.step
                return given, outcome
            self.steps += outcome.steps
            self.out_of_steps += outcome.outcome == "out_of_steps"
            if self.longest_run is None or outcome.steps > self.longest_run.steps:
                self.longest_run = outcome
        return None
