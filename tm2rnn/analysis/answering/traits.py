"""What a comparison needs to know about a spec or network, beyond its signature."""

from collections.abc import Sequence
from typing import NamedTuple, assert_never

from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.layout.model import StoreLayout
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec
from tm2rnn.specs.language import Language
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.program import Program
from tm2rnn.specs.realtime import Realtime


class Traits(NamedTuple):
    store_names: Sequence[str] = ()
    has_open_alphabet: bool = False
    machine: Machine | None = None
    """Its rules suggest what to compare. Every answer still comes from the network."""
    emits_at_start: bool = False


def traits_of(target: Spec | Network) -> Traits:
    match target:
        case Machine(input_store=store):
            return Traits(list(target.store_named), bool(store and store.other), target)
        case Realtime():
            return Traits(list(target.store_named), target.other, None, target.emits_at_start)
        case Network():
            return Traits(list(machine_stores(target)))
        case Language() | Circuit() | Program():
            return Traits()
        case _:
            assert_never(target)


def machine_stores(network: Network) -> dict[str, StoreLayout[int]]:
    """A machine's stores by name. Those of a realtime machine never hold an output."""
    stores = network.layout.stores if network.layout and network.signature.is_machine else ()
    return {store.name: store for store in stores}


def declares_output(network: Network) -> bool:
    return bool(network.output_store or network.readouts.emits)


def has_output(network: Network) -> bool:
    """A machine that declares no output may still leave one in its input store."""
    return bool(network.input_store or declares_output(network))
