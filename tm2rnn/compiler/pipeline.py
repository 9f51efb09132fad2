"""The compiler's stages, in order.

    language -> counter machine --.
               realtime machine --+-> stack machine --.
                        machine --'     0-1 program --+-> circuit -> optimized circuit -> network
                                       network spec --'

Every stage is immutable, and has an interpreter of its own, so `check --stages` can compare them.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias, assert_never

from tm2rnn.compiler import passes
from tm2rnn.compiler.lowering.compact import is_smaller, lower_compactly, may_be_smaller
from tm2rnn.compiler.lowering.general_size import least_general_size
from tm2rnn.compiler.lowering.loading import lower_with_loading
from tm2rnn.compiler.lowering.program_to_circuit import lower_with_gap
from tm2rnn.compiler.lowering.realtime_to_circuit import lower_realtime_to_circuit
from tm2rnn.compiler.lowering.realtime_to_stack_machine import lower_realtime_to_stack_machine
from tm2rnn.compiler.lowering.streaming import streamed
from tm2rnn.compiler.lowering.to_circuit import lower_to_circuit
from tm2rnn.compiler.lowering.to_counters import lower_to_counters
from tm2rnn.compiler.lowering.to_network import lower_to_network
from tm2rnn.compiler.lowering.to_stack_machine import lower_to_stack_machine
from tm2rnn.compiler.lowering.to_thresholds import lower_to_thresholds
from tm2rnn.compiler.meanings import meanings_of
from tm2rnn.compiler.size import Size, size_of
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import Input
from tm2rnn.core.names import cite
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.layout.bounds import Bounds
from tm2rnn.ir.network.model import Network, Origin
from tm2rnn.ir.spec import Spec, Stage
from tm2rnn.ir.stack_machine.model import StackMachine
from tm2rnn.specs.language import Language
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.program import Program
from tm2rnn.specs.realtime import Realtime

_Lowering: TypeAlias = Callable[[StackMachine, Bounds | None], Circuit]


def lower(spec: Spec, optimize: bool, bounds: Bounds | None = None) -> Iterator[Stage]:
    """The stages from a spec down to its circuit. Each is built only when it is asked for."""
    lower_machine = partial(_lower_stack_machine, optimize=optimize, bounds=bounds)
    match spec:
        case Machine():
            yield from lower_machine(lower_to_stack_machine(spec), lower_to_circuit)
        case Realtime():
            machine = lower_realtime_to_stack_machine(spec)
            yield from lower_machine(machine, lower_realtime_to_circuit)
        case Language():
            yield Stage("counter machine", counters := lower_to_counters(spec))
            # A block's counter is decremented only while the block still has symbols to come.
            machine = replace(lower_realtime_to_stack_machine(counters), never_overdraws=True)
            yield from lower_machine(machine, lower_realtime_to_circuit)
        case Circuit() | Program() if bounds:
            raise InputError(
                f"{cite(spec.name)} has no stores or rules to bound or to make robust",
                hint="that takes a machine, a realtime machine or a language",
            )
        case Program():
            # No passes: `reduce` makes a claim about the number of these units.
            yield Stage("circuit", lower_with_gap(spec))
        case Circuit():
            yield Stage("circuit", spec)
            if optimize:
                yield Stage("optimized circuit", passes.optimize(spec))
        case _:
            assert_never(spec)


def _lower_stack_machine(
    machine: StackMachine,
    lower_generally: _Lowering,
    optimize: bool,
    bounds: Bounds | None,
) -> Iterator[Stage]:
    yield Stage("stack machine", machine)
    if not optimize:
        circuit = optimized = lower_generally(machine, bounds)
    elif not may_be_smaller(machine, bounds):
        circuit, optimized = _with_passes(lower_generally(machine, bounds))
    else:
        circuit, optimized = _smaller_lowering(machine, bounds, lower_generally)
    yield Stage("circuit", circuit)
    if optimize:
        yield Stage("optimized circuit", optimized)
    if bounds and bounds.robust:
        yield Stage("robust circuit", lower_to_thresholds(optimized))


class _Lowered(NamedTuple):
    circuit: Circuit
    optimized: Circuit


def _with_passes(circuit: Circuit) -> _Lowered:
    return _Lowered(circuit, passes.optimize(circuit))


def _smaller_lowering(
    machine: StackMachine, bounds: Bounds | None, lower_generally: _Lowering
) -> _Lowered:
    """The compact lowering if it is smaller after the passes, and otherwise the general one."""

    def compact_within(size: Size) -> _Lowered | None:
        circuit = lower_compactly(machine, bounds, size)
        return _with_passes(circuit) if circuit else None

    # One that beats the least that the general circuit can be spares us building that.
    least = least_general_size(machine)
    compact = compact_within(least) if least else None
    if least and compact and is_smaller(size_of(compact.optimized), least):
        return compact
    general = _with_passes(lower_generally(machine, bounds))
    size = size_of(general.optimized)
    compact = compact or compact_within(size)
    return compact if compact and is_smaller(size_of(compact.optimized), size) else general


def machine_of(spec: Spec) -> Machine | Realtime:
    """The spec itself, or the counter machine that a language is lowered to."""
    if isinstance(spec, Circuit | Program):
        kind = "a circuit already" if isinstance(spec, Circuit) else "a 0-1 program"
        raise InputError(f"{cite(spec.name)} is {kind}, and has no machine")
    return lower_to_counters(spec) if isinstance(spec, Language) else spec


def stack_machine_of(spec: Spec) -> StackMachine:
    stages = (stage.ir for stage in lower(machine_of(spec), optimize=False))
    return next(each for each in stages if isinstance(each, StackMachine))


def circuits_of(
    spec: Spec, optimize: bool, stream: bool = False, bounds: Bounds | None = None
) -> list[Circuit]:
    """The circuit as it is lowered, and then each one that is made from it."""
    if stream and not spec.signature.is_machine:
        raise InputError(f"{cite(spec.name)} reads tokens already, so it cannot be streamed")
    stages = lower(spec, optimize, bounds)
    if stream and bounds:
        stages = _lower_stack_machine(stack_machine_of(spec), lower_with_loading, optimize, bounds)
    circuits = [stage.ir for stage in stages if isinstance(stage.ir, Circuit)]
    if bounds or not stream:
        return circuits
    # The loader drives the units as they were lowered, so the passes come after it.
    with_loader = streamed(circuits[0])
    return [with_loader, *([passes.optimize(with_loader)] if optimize else [])]


def final_circuit(
    spec: Spec, optimize: bool, stream: bool = False, bounds: Bounds | None = None
) -> Circuit:
    """The circuit that becomes the network."""
    return circuits_of(spec, optimize, stream, bounds)[-1]


def build_network(
    spec: Spec, optimize: bool = True, stream: bool = False, bounds: Bounds | None = None
) -> Network:
    """The spec's network, which starts on the empty input."""
    network = lower_to_network(final_circuit(spec, optimize, stream, bounds))
    if isinstance(spec, Circuit | Program):
        return replace(network, notation=spec.notation)
    if bounds and network.layout:
        output = spec.output if isinstance(spec, Machine) else None
        layout = replace(network.layout, output_name=output, digest=network.digest)
        network = replace(network, layout=layout)
    with_bounds = partial(build_network, spec, optimize, stream)
    meanings = partial(_meanings, spec, optimize, stream, bounds)
    origin = Origin(network.weights, spec, with_bounds, meanings)
    return replace(network, notation=spec.notation, origin=origin)


def build_preloaded_network(
    spec: Machine, preloaded: Mapping[str, Input], optimize: bool, bounds: Bounds | None
) -> Network:
    """A network whose other tapes start with these contents. It has no spec to be checked by."""
    machine = replace(lower_to_stack_machine(spec), preloaded=preloaded)
    *_, last = _lower_stack_machine(machine, lower_to_circuit, optimize, bounds)
    assert isinstance(last.ir, Circuit)
    return replace(lower_to_network(last.ir), notation=spec.notation)


def _meanings(spec: Spec, optimize: bool, stream: bool, bounds: Bounds | None) -> tuple[str, ...]:
    """Compiling again takes less memory than every network keeping its circuits would."""
    circuits = circuits_of(spec, optimize, stream, bounds)
    return meanings_of(circuits[0], circuits[-1])
