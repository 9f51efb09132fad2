"""`export`, `to_numpy` and `to_torch`: a network as plain floats, for other tools to run."""

from typing import TYPE_CHECKING, Unpack

from tm2rnn.core.errors import InputError
from tm2rnn.core.extras import require_extra
from tm2rnn.core.files import PathLike
from tm2rnn.core.floats import FloatName
from tm2rnn.core.inputs import InputLike, require_natural
from tm2rnn.core.limits import PROOF_SECONDS
from tm2rnn.core.outputs import OutputFile, OutputKind
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec
from tm2rnn.ir.trained import Cell
from tm2rnn.targets.cells.layers import meanings_in
from tm2rnn.targets.formats.metadata import metadata
from tm2rnn.targets.formats.onnx_unrolled import require_room_to_unroll, unrolled_graph
from tm2rnn.targets.memory import room_for, too_large
from tm2rnn.targets.precision.depth import ExportResult
from tm2rnn.targets.proving import with_proof
from tm2rnn.targets.registry import target_for
from tm2rnn.targets.safety import LayerOptions, layer_for
from tm2rnn.targets.tensors import Tensors, dense_bytes

if TYPE_CHECKING:
    from tm2rnn.targets.formats.torch_module import TorchNetwork


def export(
    target: Spec | Network,
    path: PathLike,
    *,
    dtype: FloatName | None = None,
    cells: int | None = None,
    robust: bool = False,
    cell: Cell = "relu",
    unbounded: bool = False,
    input: InputLike | None = None,
    head: int | None = None,
    optimize: bool = True,
    stream: bool = False,
    unroll: int | None = None,
    proof_time_limit: float = PROOF_SECONDS,
    force: bool = False,
) -> ExportResult:
    """Write the network as safetensors, ONNX or npz, by the path's ending.

    A spec's stores are bounded, at `cells` or by default, unless `unbounded` is set. The result
    says how far the floats are exact. The file is written whole or not at all, and replaces only an
    earlier export, unless `force` is set.

    The network is first proved against its spec, for at most `proof_time_limit` seconds. With
    `unroll`, the file is a feed-forward ONNX graph of that many steps.
    """
    chosen = target_for(path)
    if unroll is not None:
        require_natural(unroll, "the number of steps to unroll", least=1)
        if chosen.suffix != ".onnx" or cell != "relu":
            raise InputError("--unroll takes a file that ends in .onnx, and the cell relu")
    output = OutputFile(path, OutputKind("an export of tm2rnn's", chosen.recognises), force)
    source, layer = layer_for(
        target,
        dtype=dtype,
        cells=cells,
        robust=robust,
        cell=cell,
        unbounded=unbounded,
        input=input,
        head=head,
        optimize=optimize,
        stream=stream,
    )
    network, floats, blocks = layer.network, layer.floats, layer.block_biases
    if chosen.most_bytes is not None and dense_bytes(network, floats, blocks) > chosen.most_bytes:
        limit = f"{chosen.most_bytes / 2**30:g} GiB"
        raise too_large(network, floats, blocks, f"more than the {limit} that {chosen.name} holds")
    if unroll:
        require_room_to_unroll(layer, unroll)
    with room_for(network, floats, blocks, copies=chosen.copies):
        layer = with_proof(source, layer, proof_time_limit)
        with output.writing() as file:
            if unroll:
                file.write(unrolled_graph(layer, unroll))
            else:
                chosen.write(file, layer.tensors(), metadata(layer, meanings_in(source, layer)))
    return layer.result


def to_numpy(target: Spec | Network, **options: Unpack[LayerOptions]) -> Tensors:
    """The arrays of an export, by name. The options are those of `export`."""
    _, layer = layer_for(target, **options)
    with room_for(layer.network, layer.floats, layer.block_biases):
        return layer.tensors()


def to_torch(target: Spec | Network, **options: Unpack[LayerOptions]) -> "TorchNetwork":
    """A trainable module around a stock layer, on the CPU. The options are those of `export`.

    It draws no random numbers.
    """
    require_extra("torch", "to_torch")
    from tm2rnn.targets.formats.torch_module import TorchNetwork

    source, layer = layer_for(target, **options)
    with room_for(layer.network, layer.floats, layer.block_biases):
        return TorchNetwork(layer.tensors(), source, layer)
