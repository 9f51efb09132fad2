"""`compile` and `emit`: a spec as a network, or as the text of an earlier stage."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from tm2rnn.compiler.pipeline import (
    build_network,
    build_preloaded_network,
    final_circuit,
    stack_machine_of,
)
from tm2rnn.core.errors import InputError
from tm2rnn.core.floats import FloatName, float_name
from tm2rnn.core.inputs import Input, InputLike, Notation, read_input
from tm2rnn.core.names import cite, counted
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.layout.bounds import Bounds, choose_bounds
from tm2rnn.ir.network.model import Network, starting_on, with_input
from tm2rnn.ir.spec import Spec, extend_alphabets, require_spec
from tm2rnn.ir.stack_machine.text import format_stack_machine
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.open_alphabets import unknown_symbols
from tm2rnn.specs.parts import Store, Tape


def compile(
    spec: Spec | Network,
    *,
    input: InputLike | None = None,
    head: int | None = None,
    optimize: bool = True,
    stream: bool = False,
    cells: int | None = None,
    dtype: FloatName | None = None,
    robust: bool = False,
) -> Network:
    """The network for a spec. The input, by default the first example, sets only where it starts.

    The input's symbols are first added to any open alphabet.
    Without `optimize`, no unit is removed and every saturated unit gets two neurons.
    With `stream`, a machine's network reads its input as tokens, and then runs on `$`.
    With `cells`, `dtype` or `robust`, the stores are bounded, so that plain floats are exact.
    """
    if isinstance(spec, Network):
        if stream or not optimize:
            raise InputError(
                f"{cite(spec.name)} is compiled already", hint="give -O0 or --stream with its spec"
            )
        network = starting_on(spec, input, head)
        if network.can_be_bounded and network.origin and network.layout:
            given = network.layout.input
            if bounds := bounds_for(network, [given], cells, dtype, robust):
                return with_input(network.origin.with_bounds(bounds), given)
        require_bounds(network, cells, dtype, robust)
        return network
    spec = extend_alphabets(require_spec(spec), [input])
    if spec.signature.mode is InputMode.RAW:
        bounds = bounds_for(spec, [], cells, dtype, robust)
        return starting_on(build_network(spec, optimize, stream, bounds), input, head)
    given = spec.read_input(input, head)
    bounds = bounds_for(spec, [given], cells, dtype, robust)
    network = build_network(spec, optimize, stream, bounds)
    if input is None and network.layout:
        network.layout.require_room(given, "with no input given, the spec's first example")
    return with_input(network, given)


def compile_to_run(
    target: Spec | Network,
    inputs: Iterable[InputLike | None],
    cells: int | None,
    dtype: object,
    robust: bool,
    *,
    optimize: bool = True,
    stream: bool = False,
) -> Network:
    """The network for a run on these inputs. Here `dtype` alone does not ask for bounds."""
    inputs = list(inputs)
    target = extend_alphabets(target, inputs)
    if cells is None and not robust:
        return compile(target, optimize=optimize, stream=stream)
    floats = float_name(dtype)
    if isinstance(target, Network) or not target.signature.is_machine:
        return compile(
            target, optimize=optimize, stream=stream, cells=cells, dtype=floats, robust=robust
        )
    # The first example may not fit, so the network starts on it only if it is to be run.
    given = [target.read_input(each) for each in inputs]
    network = build_network(
        target, optimize, stream, bounds_for(target, given, cells, floats, robust)
    )
    return with_input(network, target.read_input()) if None in inputs else network


def compile_for_tapes(
    target: Spec | Network,
    inputs: Sequence[InputLike],
    cells: int | None,
    dtype: object,
    robust: bool,
    *,
    optimize: bool = True,
) -> Network:
    """The network for a run whose first input is the usual one. The rest go on the other tapes."""
    if isinstance(target, Network):
        raise InputError("a compiled network takes one input", hint="give its spec instead")
    store = target.input_store if isinstance(target, Machine) else None
    tapes = [x for x in getattr(target, "stores", ()) if isinstance(x, Tape) and x is not store]
    if not (isinstance(target, Machine) and store and len(inputs) <= 1 + len(tapes)):
        takes = counted(1 + len(tapes) * bool(store), "input")
        message = f"{cite(target.name)} takes {takes}, not {len(inputs)}"
        raise InputError(message, hint="a machine with several tapes takes one for each")
    machine = target.with_symbols_of(inputs[:1])
    words = {tape.name: word for tape, word in zip(tapes, inputs[1:], strict=False)}
    machine = replace(
        machine,
        stores=tuple(
            _widened(each, words[each.name], machine.notation)
            if store.other and each.name in words
            else each
            for each in machine.stores
        ),
    )
    notation = Notation(machine.notation.space)
    preloaded = {x: read_input(y, None, machine.store_named[x], notation) for x, y in words.items()}
    given = [machine.read_input(inputs[0]), *preloaded.values()]
    floats = None if cells is None and not robust else float_name(dtype)
    bounds = bounds_for(machine, given, cells, floats, robust)
    if bounds and (needed := max(each.size for each in preloaded.values())) > bounds.cells:
        message = f"an input needs {counted(needed, 'cell')}, and the tapes have {bounds.cells:,}"
        raise InputError(message, hint=f"give --cells {needed} or more")
    return build_preloaded_network(machine, preloaded, optimize, bounds)


def _widened(tape: Store, given: InputLike, notation: Notation) -> Store:
    """If a machine's input may hold any symbols, so may its other tapes."""
    assert isinstance(tape, Tape)
    return replace(tape, symbols=(*tape.symbols, *unknown_symbols([given], tape.symbols, notation)))


def bounds_for(
    spec: Spec | Network, inputs: Iterable[Input], cells: int | None, dtype: object, robust: bool
) -> Bounds | None:
    """None if no option asks for bounds. By default, a machine has room for these inputs."""
    if cells is None and dtype is None and not robust:
        return None
    held = list(inputs) if spec.signature.is_machine else []
    longest = max((len(each.symbols) for each in held), default=0)
    return choose_bounds(cells, dtype, robust, longest, max((x.count for x in held), default=0))


def require_bounds(network: Network, cells: int | None, dtype: object, robust: bool) -> None:
    """Refuses a compiled network that is not as these options ask."""
    if cells is None and dtype is None and not robust:
        return
    asked, bounds = choose_bounds(cells, dtype, robust), network.bounds
    if not bounds:
        fault = "is not bounded"
    elif cells is not None and cells > bounds.cells:
        fault = f"is bounded at {bounds.cells:,}"
    elif robust and not bounds.robust:
        fault = "is not robust"
    elif dtype is not None and not asked.floats.is_as_fine_as(bounds.floats):
        fault = f"needs {bounds.dtype}"
    else:
        return
    raise InputError(
        f"{cite(network.name)} is compiled already, and {fault}", hint="give its spec instead"
    )


def emit(
    spec: Spec,
    stage: Literal["machine", "circuit"],
    *,
    input: InputLike | None = None,
    head: int | None = None,
    optimize: bool = True,
    stream: bool = False,
    cells: int | None = None,
    dtype: FloatName | None = None,
    robust: bool = False,
) -> str:
    """The text of a stage: the stack machine, or the circuit as a `network` spec."""
    spec = extend_alphabets(require_spec(spec), [input])
    if stage not in ("machine", "circuit"):
        raise InputError(f"there is no stage {cite(stage)}", hint="choose machine or circuit")
    if stage == "circuit" and spec.signature.is_machine and not stream:
        given = spec.read_input(input, head)
        bounds = bounds_for(spec, [given], cells, dtype, robust)
        return str(final_circuit(spec, optimize, bounds=bounds).with_input(given))
    if input is not None or head is not None:
        raise InputError("only a machine's circuit holds an input", hint="leave the input out")
    if stage == "machine":
        return format_stack_machine(stack_machine_of(spec))
    return str(final_circuit(spec, optimize, stream, bounds_for(spec, [], cells, dtype, robust)))
