"""Chooses the network to write as floats, which is bounded unless the user says otherwise."""

from dataclasses import replace
from typing import TypedDict

from tm2rnn.compiler.api import compile
from tm2rnn.compiler.pipeline import build_network
from tm2rnn.core.errors import InputError
from tm2rnn.core.floats import float_type
from tm2rnn.core.inputs import InputLike, require_one_of
from tm2rnn.core.names import cite
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.layout.bounds import Bounds, choose_bounds
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec, require_spec
from tm2rnn.ir.trained import Cell
from tm2rnn.targets.cells.layers import StockLayer, stock_layer
from tm2rnn.targets.memory import describe_size, memory_bytes
from tm2rnn.targets.precision.depth import describe_extent
from tm2rnn.targets.tensors import first_rounded

_TRIAL_CELLS, _FORETOLD_FROM = 500, 10_000


class LayerOptions(TypedDict, total=False):
    """The keywords of `layer_for`, for the calls that pass them on."""

    dtype: object
    """A float type's name, or the type in NumPy or PyTorch."""
    cells: int | None
    robust: bool
    cell: Cell
    unbounded: bool
    input: InputLike | None
    head: int | None
    optimize: bool
    stream: bool


def layer_for(
    target: Spec | Network,
    *,
    dtype: object = None,
    cells: int | None = None,
    robust: bool = False,
    cell: Cell = "relu",
    unbounded: bool = False,
    input: InputLike | None = None,
    head: int | None = None,
    optimize: bool = True,
    stream: bool = False,
) -> tuple[Network, StockLayer]:
    """The ReLU network, and the layer that is to be written."""
    require_one_of(Cell, cell, "cell")
    robust = robust or cell != "relu"
    if unbounded and (cells is not None or robust):
        raise InputError(
            "--unbounded does not go with --cells, --robust or another --cell", hint="keep one"
        )
    saved = target if isinstance(target, Network) else None
    bounds = saved.bounds if saved else None
    floats = float_type(dtype or (bounds.dtype if bounds else "float32"))
    if unbounded and saved and saved.keeps_its_bounds:
        raise InputError(f"{cite(saved.name)} is bounded already", hint="give its spec instead")
    has_stores = saved is None and require_spec(target).signature.mode is not InputMode.RAW
    if has_stores and cells is not None:
        bounds_asked = choose_bounds(cells, floats.name, robust)
        _refuse_if_far_too_large(require_spec(target), bounds_asked, optimize, stream)
    can_bound = has_stores or bool(saved and saved.can_be_bounded)
    network = compile(
        target,
        input=input,
        head=head,
        optimize=optimize,
        stream=stream,
        cells=cells,
        dtype=floats.name if bounds or (can_bound and not unbounded) else None,
        robust=robust,
    )
    is_bounded = network.keeps_its_bounds
    if is_bounded and (rounded := first_rounded(network, floats)):
        raise InputError(f"{rounded}, so it would not be exact", hint="choose a finer --dtype")
    layer = stock_layer(network, floats, cell)
    if not (unbounded or is_bounded):
        _refuse_if_unsafe(network, layer)
    return network, layer


def _refuse_if_far_too_large(spec: Spec, bounds: Bounds, optimize: bool, stream: bool) -> None:
    """Neurons grow in step with the cells, so two small networks foretell a very large one."""
    if bounds.cells <= _FORETOLD_FROM or (memory := memory_bytes()) is None:
        return
    small, larger = (
        build_network(spec, optimize, stream, replace(bounds, cells=cells, count=cells)).neurons
        for cells in (_TRIAL_CELLS, 2 * _TRIAL_CELLS)
    )
    neurons = (larger - small) * bounds.cells // _TRIAL_CELLS
    # A tanh layer has half the neurons of a robust ReLU one, and the estimate may be a little high.
    if (0.9 * neurons / (1 + bounds.robust)) ** 2 * bounds.floats.size > memory:
        raise InputError(
            f"with {bounds.cells:,} cells, {cite(spec.name)} has about {neurons:,} ReLU neurons, "
            f"which take {describe_size(neurons**2 * bounds.floats.size)} as dense "
            f"{bounds.dtype}: more than the {describe_size(memory)} of memory",
            hint="give fewer --cells",
        )


def _refuse_if_unsafe(network: Network, layer: StockLayer) -> None:
    readouts = network.readouts
    if (
        readouts.accept or readouts.halt or network.layout
    ) and layer.result.exact_depth is not None:
        what = "comes without its spec" if network.layout else "has no stores"
        way = "give its spec instead" if network.layout else "write it as a machine or a language"
        raise InputError(
            f"{cite(network.name)} {'has been edited' if network.bounds else what}, so it cannot "
            f"be bounded. {layer.floats.name} is exact only {describe_extent(layer.result)}, and "
            "could then give a wrong answer with no sign",
            hint=f"{way}, or give --unbounded to accept that limit",
        )
