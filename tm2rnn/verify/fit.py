"""Whether a saved network is one for this spec at all. If it is, a check can judge it."""

from collections.abc import Collection

from tm2rnn.circuit.model import Circuit
from tm2rnn.errors import NetworkError
from tm2rnn.layout.model import StoreLayout
from tm2rnn.names import cite, listing
from tm2rnn.network.model import Network
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Store, Tape


def require_fit(spec: Machine | Circuit, network: Network) -> None:
    if not isinstance(network, Network):
        raise NetworkError(
            f"expected a compiled network to check, not {type(network).__name__}",
            hint="save one with 'tm2rnn compile SPEC -o FILE.json'",
        )
    reason = _misfit(spec, network) if isinstance(spec, Machine) else _circuit_misfit(spec, network)
    if reason:
        raise NetworkError(
            f"network {cite(network.name)} does not fit spec {cite(spec.name)}: {reason}",
            hint="give the spec that it was compiled from, or compile this one again",
        )


def _misfit(machine: Machine, network: Network) -> str | None:
    layout = network._layout
    if layout is None:
        return "it has no layout, so no configuration can be read from it"
    if reason := _differing("store", [store.name for store in layout.stores], machine.store_named):
        return reason
    for laid_out in layout.stores:
        if reason := _store_misfit(laid_out, machine.store_named[laid_out.name]):
            return reason
    if layout.input_name != (machine.input_store and machine.input_store.name):
        return "it takes its input in a different store"
    needed = {"accept": bool(machine.accept), "output": machine.output is not None}
    missing = [
        name for name, is_needed in needed.items() if is_needed and name not in network._probes
    ]
    return _differing("state", layout.states, machine.states) or (
        f"it has no probe {cite(missing[0])}" if missing else None
    )


def _store_misfit(laid_out: StoreLayout[int], store: Store) -> str | None:
    if laid_out.kind != store.kind:
        return f"its {cite(store.name)} is a {laid_out.kind}, not a {store.kind}"
    if set(laid_out.symbols) != set(store.symbols):
        return (
            f"its {store.kind} {cite(store.name)} is over {listing(laid_out.symbols)}, "
            f"not {listing(store.symbols)}"
        )
    if isinstance(store, Tape) and laid_out.blank != store.blank:
        return f"its tape {cite(store.name)} has a different blank"
    return None


def _circuit_misfit(circuit: Circuit, network: Network) -> str | None:
    return _differing("token", network.alphabet, circuit.alphabet) or _differing(
        "probe", network._probes, circuit.probes
    )


def _differing(what: str, in_network: Collection[str], in_spec: Collection[str]) -> str | None:
    if missing := set(in_spec).difference(in_network):
        return f"it has no {what} {cite(min(missing))}"
    if extra := set(in_network).difference(in_spec):
        return f"it has a {what} {cite(min(extra))} that the spec lacks"
    return None
