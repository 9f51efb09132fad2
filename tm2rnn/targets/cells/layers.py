"""A network as the arrays of a stock layer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tm2rnn.core.errors import InputError
from tm2rnn.core.floats import FloatType
from tm2rnn.core.names import cite
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.trained import Cell
from tm2rnn.targets.cells.gates import Gates, find_gates
from tm2rnn.targets.cells.relu import relu_tolerance
from tm2rnn.targets.cells.saturating import GRU, LSTM, TANH, saturated_layer
from tm2rnn.targets.precision.depth import ExportResult, exactness
from tm2rnn.targets.tensors import Tensors, dense_tensors

SATURATING = {"tanh": TANH, "lstm": LSTM, "gru": GRU}


@dataclass(frozen=True)
class StockLayer:
    """All that an export holds, before any of it is dense."""

    cell: Cell
    floats: FloatType
    network: Network
    """For a saturating cell: the rows of the block that holds the gates, with rounded weights."""
    result: ExportResult
    block_biases: Sequence[float] = (0,)
    """For each block of rows, in PyTorch's order: its bias, or 0 for the block of `network`."""

    @property
    def has_cell_state(self) -> bool:
        return self.cell in SATURATING and SATURATING[self.cell].has_cell_state

    def tensors(self) -> Tensors:
        return dense_tensors(self.network, self.floats, self.block_biases, self.has_cell_state)


def stock_layer(network: Network, floats: FloatType, cell: Cell = "relu") -> StockLayer:
    result = exactness(network, floats)
    if cell == "relu":
        gates = find_gates(network)
        tolerance = relu_tolerance(gates, floats) if gates else None
        return StockLayer(cell, floats, network, replace(result, tolerance=tolerance))
    layer = saturated_layer(require_gates(network, cell), SATURATING[cell], floats)
    result = replace(result, neurons=max(layer.network.neurons, 1), tolerance=layer.tolerance)
    return StockLayer(cell, floats, layer.network, result, layer.biases)


def require_gates(network: Network, cell: str) -> Gates:
    if gates := find_gates(network):
        return gates
    raise InputError(
        f"{cite(network.name)} is not made of threshold gates, so it has no {cell} form",
        hint="compile its spec with --robust, and leave the weights as they are",
    )


def meanings_in(source: Network, layer: StockLayer) -> tuple[str, ...] | None:
    """A sentence for each neuron. A saturating cell has one for each pair in the source."""
    if not source.meanings or layer.cell == "relu":
        return source.meanings or None
    sentences = (each.split(". ", 1)[1] for each in source.meanings[::2])
    return tuple(f"It is high for 1 and low for 0. {each}" for each in sentences)
