"""`encode` and `decode`: between a machine's configurations and the floats of a hidden state."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tm2rnn.core.affine import Vector
from tm2rnn.core.errors import InputError, NetworkError
from tm2rnn.core.exact import ONE, Rational, abbreviate
from tm2rnn.core.floats import FLOAT32, FloatName, float_type
from tm2rnn.core.inputs import InputLike, require_one_of
from tm2rnn.core.names import cite
from tm2rnn.ir.network.model import Network, starting_on
from tm2rnn.ir.trained import Cell
from tm2rnn.runtime.results import Observer, Snapshot, overflow_note
from tm2rnn.targets.cells.layers import SATURATING, require_gates


def encode(
    network: Network,
    input: InputLike,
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


def _require_network(network: object) -> Network:
    if not isinstance(network, Network):
        raise InputError(
            f"expected a compiled network, not {type(network).__name__}",
            hint="give module.network, or compile the spec with the options of its export",
        )
    return network


def _as_vector(network: Network, hidden: Any) -> Vector[int]:
    if hasattr(hidden, "detach"):
        hidden = hidden.detach().cpu().double()
    try:
        numbers = np.asarray(hidden, np.float64).ravel()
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
