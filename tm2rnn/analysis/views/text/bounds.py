"""What a bounded network is limited to, and why it has stopped."""

from tm2rnn.core.affine import Vector
from tm2rnn.core.floats import float_type
from tm2rnn.core.names import counted
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.backends.config import Dtype
from tm2rnn.runtime.results import overflow_note


def bounds_text(network: Network) -> str:
    """A clause to follow the network's size. It is empty for an unbounded network."""
    if not (network.layout and (bounds := network.bounds)):
        return ""
    limits = {True: counted(bounds.cells, "cell"), False: f"a count of {bounds.count:,}"}
    held = dict.fromkeys(limits[store.kind.has_symbols] for store in network.layout.stores)
    extent = f" at {' and '.join(held)}" if held else ""
    return (
        f", robust and bounded{extent}"
        if bounds.robust
        else f", bounded{extent} for {bounds.dtype}"
    )


def overflow_reason(network: Network, before: Vector[int], dtype: Dtype = "exact") -> str:
    """Why the probe `overflow` is up in the layer that follows this one."""
    if not (network.layout and network.bounds) or network.layout.overfull_store(before):
        return overflow_note(network, before)
    if dtype != "exact" and not float_type(dtype).is_as_fine_as(network.bounds.floats):
        return f"{dtype} is too coarse for a network that was compiled for {network.bounds.dtype}"
    return "no store is past its bound; to find the fault, give SPEC --network NET"
