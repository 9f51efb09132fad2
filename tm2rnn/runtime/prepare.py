"""Hands a network to a back end, or names a number in it that the back end cannot hold."""

from collections.abc import Iterator, Sequence
from math import isfinite

from tm2rnn.core.affine import Affine, total
from tm2rnn.core.errors import InputError
from tm2rnn.core.exact import Rational, abbreviate, binary_places
from tm2rnn.core.floats import FloatType, float_type
from tm2rnn.core.names import cite
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.backends.base import Backend
from tm2rnn.runtime.backends.config import BackendConfig

_INITIAL_VALUE = "initial value"


def prepare(network: Network, backend: BackendConfig, read_outs: Sequence[Affine[int]]) -> Backend:
    if backend.is_batched and (problem := _first_problem(network, backend)):
        raise InputError(problem, hint="the kernel and reference back ends hold any rational")
    return backend.prepare(network.weights, read_outs)


def can_hold(network: Network, backend: BackendConfig) -> bool:
    """Whether an array back end can hold the network."""
    return _first_problem(network, backend) is None


def halt_read_out(network: Network) -> list[Affine[int]]:
    """The read-outs of a run that watches for its end: one that is not 0 at `halt` or overflow."""
    if halt := network.readouts.halt:
        return [total([halt, overflow_of(network)])]
    return []


def overflow_of(network: Network) -> Affine[int]:
    """Not 0 once a bounded network, or a `network` spec with this probe, has no more answers."""
    return network.readouts.overflow or Affine({})


def _first_problem(network: Network, backend: BackendConfig) -> str | None:
    floats = None if backend.dtype == "exact" else float_type(backend.dtype)
    for value, neuron, role, source in _numbers(network):
        if reason := _why_unfit(value, role, floats, backend.guard):
            what = role if source is None else f"{role} {cite(source)}"
            return (
                f"the {backend.name} back end cannot hold neuron "
                f"{cite(network.neuron_names[neuron])} exactly: "
                f"its {what} is {abbreviate(value)}, which {reason}"
            )
    return None


def _numbers(network: Network) -> Iterator[tuple[Rational, int, str, str | None]]:
    """Each number of W, b, U and h_0, with its neuron, its role and the name of its source."""
    drives = network.weights.drives
    for neuron, drive in enumerate(drives):
        for source, weight in drive.terms.items():
            yield weight, neuron, "weight from", network.neuron_names[source]
        yield drive.constant, neuron, "bias", None
    for token, column in zip(network.columns, network.weights.tokens, strict=True):
        for neuron, weight in column.items():
            role = "bias plus its weight on" if drives[neuron].constant else "weight on"
            yield weight + drives[neuron].constant, neuron, f"{role} token", token
    for neuron, value in network.initial.items():
        yield value, neuron, _INITIAL_VALUE, None


def _why_unfit(value: Rational, role: str, floats: FloatType | None, guard: bool) -> str | None:
    if floats is None:
        return "is not a binary fraction" if binary_places(value) is None else None
    if role == _INITIAL_VALUE:
        # An initial value that is too long for the type ends the run, as a long input does.
        return "is negative" if value < 0 else None
    if guard:
        return None if floats.holds(value) else f"is not a {floats.name}"
    return None if isfinite(floats.nearest(value)) else f"overflows {floats.name}"
