"""`encode`, `decode` and `hidden_states`: between a network's runs and arrays of neurons."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tm2rnn.compiler.api import compile_to_run
from tm2rnn.core import limits
from tm2rnn.core.affine import Vector
from tm2rnn.core.errors import InputError, NetworkError
from tm2rnn.core.exact import ONE, Rational, abbreviate, to_fraction
from tm2rnn.core.floats import FLOAT32, FloatName, float_name, float_type, widened
from tm2rnn.core.inputs import Input, InputLike, read_input, require_natural, require_one_of
from tm2rnn.core.names import cite, counted
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.layout.model import LOADING_STEPS
from tm2rnn.ir.network.model import Network, starting_on
from tm2rnn.ir.spec import Spec, extend_alphabets, require_spec
from tm2rnn.ir.trained import Cell
from tm2rnn.runtime.api import run
from tm2rnn.runtime.backends.config import Dtype
from tm2rnn.runtime.backends.sparse import SparseLayer
from tm2rnn.runtime.initial_state import encode_input
from tm2rnn.runtime.results import Observer, RunResult, Snapshot, overflow_note
from tm2rnn.targets.cells.layers import SATURATING, require_gates
from tm2rnn.targets.safety import layer_for


def encode(
    network: Network,
    input: InputLike | None,
    *,
    head: int | None = None,
    dtype: FloatName | None = None,
    cell: Cell = "relu",
) -> NDArray[Any]:
    """The h_0 that starts the network on this input, with one entry for each neuron.

    The type is by default the network's own, or float32. NumPy has no bfloat16, so float32 holds
    that too. An input that the type would round is refused.
    """
    require_one_of(Cell, cell, "cell")
    bounds = _require_network(network).bounds
    floats = float_type(dtype or (bounds.dtype if bounds else "float32"))
    started = starting_on(network, input, head)
    hidden = np.zeros(network.neurons, FLOAT32.name if floats.name == "bfloat16" else floats.name)
    for neuron, value in started.initial.items():
        if not floats.holds(value):
            raise InputError(
                f"on this input {cite(network.neuron_names[neuron])} starts at "
                f"{abbreviate(value)}, which {floats.name} would round",
                hint="compile the spec with cells=N, for a network that floats run exactly",
            )
        hidden[neuron] = value
    if cell == "relu":
        return hidden
    require_gates(network, cell)
    level = floats.nearest(Rational(SATURATING[cell].amplitude))
    return np.where(hidden[::2], level, -level).astype(hidden.dtype)


def decode(network: Network, hidden: Any) -> Snapshot:
    """The configuration in one hidden state, given as an array or a tensor. Its `steps` is 0.

    A robust network's state may be noisy, and may be that of any cell.
    """
    observer, values = Observer(_require_network(network)), _as_vector(network, hidden)
    if observer.has_overflowed(values):
        raise NetworkError(f"this state has overflowed: {overflow_note(network, values)}")
    if observer.decoder and (fault := observer.decoder.decode(values).first_fault()):
        has_stopped = network.signature.is_machine and fault[1].description == "no state"
        raise NetworkError(
            f"this state holds no configuration: for {cite(fault[0])} it has "
            + fault[1].description,
            hint="a machine's configuration is there once its input is loaded, and "
            "lasts only until the step at which `halt` is 1"
            if has_stopped
            else "floats may have rounded, or the state may be another network's",
        )
    return observer.snapshot(values, 0)


def hidden_states(
    target: Spec | Network,
    input: InputLike | None = None,
    *,
    steps: int | None = None,
    dtype: Dtype = "exact",
    cells: int | None = None,
    robust: bool = False,
    max_steps: int = limits.DEFAULT_MAX_STEPS,
) -> NDArray[Any]:
    """The exact state after each step of a run, shaped (steps, neurons). The first reads `$`.

    The run ends with its input, or for a machine when it halts, unless `steps` is given. The
    entries are Fractions. With a float `dtype`, the network is the one that `to_numpy` gives for
    it, and a value that the type would round is refused.
    """
    target = target if isinstance(target, Network) else require_spec(target)
    target, name = extend_alphabets(target, [input]), float_name(dtype)
    given = input if target.signature.is_machine else None
    if name and not isinstance(target, Network):
        is_raw = target.signature.mode is InputMode.RAW
        network, _ = layer_for(
            target, dtype=name, cells=cells, robust=robust, input=given, unbounded=is_raw
        )
    else:
        network = compile_to_run(target, [input], cells, dtype, robust)
    tokens = ExactRun(network, input, max_steps).tokens(steps)
    if len(tokens) * network.neurons > limits.HIDDEN_STATE_NUMBERS:
        raise InputError(
            f"{len(tokens):,} steps of {network.neurons:,} neurons are past the limit of "
            f"{limits.HIDDEN_STATE_NUMBERS:,} numbers",
            hint="give fewer steps",
        )
    floats, layer = name and float_type(name), SparseLayer(network.weights, [])
    states = np.full(
        (len(tokens), network.neurons),
        0 if floats else Fraction(0),
        floats.in_numpy if floats else object,
    )
    hidden = starting_on(network, given, None).initial
    for step, token in enumerate(tokens):
        hidden = layer.activate(layer.sums(hidden), token)
        for neuron, value in hidden.items():
            if floats and not floats.holds(value):
                raise InputError(
                    f"after {counted(step + 1, 'step')} {cite(network.neuron_names[neuron])} is "
                    f"{abbreviate(value)}, which {floats.name} would round",
                    hint="leave out dtype, for Fractions",
                )
            exact = to_fraction(value)
            states[step, neuron] = float(exact) if floats else exact
    return states


@dataclass(frozen=True)
class ExactRun:
    """A network on one input. It is run at most once, and only if the answer needs that."""

    network: Network
    input: InputLike | None
    max_steps: int

    @cached_property
    def _result(self) -> RunResult:
        return run(self.network, self.input, max_steps=self.max_steps)

    @property
    def is_past_bounds(self) -> bool:
        network = self.network
        if not network.readouts.overflow:
            return False
        if network.layout and network.signature.is_machine and self.input is not None:
            read = read_input(self.input, None, network.input_store, network.notation)
            if not network.layout.fits(read):
                return True
        return self._result.outcome == "overflow"

    def tokens(self, steps: int | None = None) -> list[int]:
        """The columns of U that it reads. A machine takes at least one step."""
        network, is_machine = self.network, self.network.signature.is_machine
        read = (
            network.layout.input
            if network.layout and is_machine and self.input is None
            else network.read_input("" if self.input is None else self.input)
        )
        _, tokens = encode_input(network, read)
        if steps is None:
            steps = self._steps_to_halt(read) if is_machine else len(tokens.first)
        else:
            require_natural(steps, "the number of steps", most=limits.HIDDEN_STATE_NUMBERS)
            if not is_machine and steps > (most := len(tokens.first)):
                raise InputError(f"this input has only {counted(most, 'step')}, with `$`")
        return list(map(tokens.at, range(steps)))

    def _steps_to_halt(self, read: Input) -> int:
        if self._result.outcome == "out_of_steps":
            steps = counted(self.max_steps, "step")
            message = f"{cite(self.network.name)} is still running after {steps}"
            raise InputError(message, hint="raise max_steps")
        is_streamed = self.network.signature.mode is InputMode.STREAMED
        return max(self._result.steps + (read.size + LOADING_STEPS) * is_streamed, 1)


def _require_network(network: object) -> Network:
    if not isinstance(network, Network):
        raise InputError(
            f"expected a compiled network, not {type(network).__name__}",
            hint="give module.network, or compile the spec with the options of its export",
        )
    return network


def _as_vector(network: Network, hidden: Any) -> Vector[int]:
    try:
        numbers = np.asarray(widened(hidden), np.float64).ravel()
    except (TypeError, ValueError):
        raise InputError("a hidden state is an array or a tensor of numbers") from None
    is_robust = bool(network.bounds and network.bounds.robust)
    if len(numbers) not in (max(network.neurons, 1), network.neurons // 2 if is_robust else None):
        raise InputError(
            f"{cite(network.name)} has {network.neurons:,} neurons, and this has "
            f"{len(numbers):,} numbers",
            hint="give one step of one run, as in hidden[step, run]",
        )
    if not np.isfinite(numbers).all():
        raise NetworkError("this state holds a number that is infinite or NaN")
    if not is_robust:
        return {at: Rational(value) for at, value in enumerate(numbers.tolist()) if value}
    is_on = numbers[::2] - numbers[1::2] > 1 / 2 if len(numbers) == network.neurons else numbers > 0
    return {2 * gate: ONE for gate in np.flatnonzero(is_on).tolist()}
