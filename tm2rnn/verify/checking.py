"""`check`: chooses the inputs, runs each in lockstep, and reports the shortest that fails."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from heapq import merge
from typing import Literal

from tm2rnn import limits
from tm2rnn.backends.choice import BackendName
from tm2rnn.circuit.model import Circuit
from tm2rnn.errors import InputError
from tm2rnn.inputs import Input, InputLike, join_symbols, read_tokens, require_natural
from tm2rnn.layout.encoding import seed_values
from tm2rnn.loading import Spec
from tm2rnn.network.model import Network
from tm2rnn.observing import RunResult
from tm2rnn.pipeline import Stages, require_spec
from tm2rnn.running import Progress, reporting_interruption, step_limit
from tm2rnn.specs.machine import Machine
from tm2rnn.verify.circuit_lockstep import CircuitLockstep
from tm2rnn.verify.comparison import Fault
from tm2rnn.verify.fit import require_fit
from tm2rnn.verify.input_space import InputSpace
from tm2rnn.verify.machine_lockstep import MachineLockstep
from tm2rnn.verify.oracles import telling_strings
from tm2rnn.verify.reader_lockstep import ReaderLockstep
from tm2rnn.verify.tally import Lockstep, Tally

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
    accepted: int
    """How many runs agreed, and accepted."""
    out_of_steps: int
    """How many runs agreed up to the step limit, and were still going."""
    longest_run: RunResult | None
    """Among the runs that agreed. None for a realtime machine or a language."""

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
    require_natural(all_inputs or 0, "the length of the inputs")
    require_natural(random, "the number of random inputs", most=limits.GENERATED_INPUTS)
    if network is not None:
        require_fit(spec, network)

    given = [_read(spec, each, head) for each in inputs or ()]
    if head is not None and not given and (all_inputs is not None or random):
        raise InputError("a head position applies to given inputs, not to generated ones")
    if not given and all_inputs is None and not random:
        if inputs is not None:
            raise InputError(
                "there is no input to check", hint="leave out inputs to use the examples"
            )
        given = list(dict.fromkeys(_default_inputs(spec, head, network)))
        if _needs_strings(spec):
            random = _DEFAULT_RANDOM_STRINGS
    if isinstance(spec, Machine) and network and network._layout and _has_edited_input(network):
        given = list(dict.fromkeys([*given, network._layout.input]))
    given.sort(key=_size)

    compiled = Stages(spec, optimize)
    network = network or compiled.network
    lockstep = _lockstep(compiled, network, backend, max_steps, stages)
    tally = Tally(lockstep, progress)
    with reporting_interruption(tally.steps_so_far):
        if isinstance(lockstep, ReaderLockstep):
            groups = () if all_inputs is None else lockstep.explore(all_inputs)
            failure = tally.first_failing_group(groups) or tally.first_failure(given)
            drawn = telling_strings(lockstep.oracle, random, seed)
        else:
            enumerated = () if all_inputs is None else _input_space(spec).up_to(all_inputs)
            failure = tally.first_failure(merge(given, enumerated, key=_size))
            drawn = _input_space(spec).random(random, seed)
        if failure is None and (failure := tally.first_failure(drawn)):
            failure = tally.shrink(failure)
    return CheckResult(
        verdict="diverged" if failure else "ok",
        runs=tally.runs,
        steps=tally.steps,
        divergence=_divergence(spec, *failure) if failure else None,
        accepted=tally.accepted,
        out_of_steps=tally.out_of_steps,
        longest_run=tally.longest.result if tally.longest else None,
    )


def _lockstep(
    compiled: Stages, network: Network, backend: str, max_steps: int, stages: bool
) -> Lockstep:
    spec = compiled.spec
    if isinstance(spec, Circuit):
        optimized = compiled.optimized_circuit if stages and compiled.optimize else None
        return CircuitLockstep(spec, network, backend, max_steps, optimized)
    if isinstance(spec, Machine):
        return MachineLockstep(spec, network, backend, max_steps, compiled if stages else None)
    return ReaderLockstep(spec, network, backend, compiled if stages else None)


def _has_edited_input(network: Network) -> bool:
    """Any other input overwrites these parts of h_0, so only its own can show the damage."""
    assert network._layout
    seeded = seed_values(network._layout, network._layout.input)
    return any(network._initial.get(neuron, 0) != value for neuron, value in seeded.items())


def _needs_strings(spec: Spec) -> bool:
    """Whether it reads tokens but gives no example. A machine's circuit ignores its token."""
    if not isinstance(spec, Circuit):
        return not (isinstance(spec, Machine) or spec.examples)
    heeds_tokens = any(unit.tokens for unit in spec.units.values())
    return bool(spec.alphabet) and (heeds_tokens or "halt" not in spec.probes)


def _size(given: Input | None) -> int:
    return given.size if given else 0


def _read(spec: Spec, given: InputLike, head: int | None) -> Input | None:
    if isinstance(spec, Circuit):
        return read_tokens(given, head, spec.alphabet, spec.name)
    return spec.read_input(given, head)


def _default_inputs(
    spec: Spec, head: int | None, network: Network | None
) -> Iterator[Input | None]:
    """For a circuit, None is no input at all: it then runs until it halts, if it can."""
    if isinstance(spec, Circuit):
        yield None
        return
    yield spec.read_input(None, head)
    yield from (spec.read_input(example.input, example.head) for example in spec.examples[1:])
    if network and network._layout and network._is_machine == isinstance(spec, Machine):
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
