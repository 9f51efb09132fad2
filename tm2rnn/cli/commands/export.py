"""`export`."""

from typing import TYPE_CHECKING

import tm2rnn
from tm2rnn.cli import options
from tm2rnn.cli.loading import Loader, takes_specs
from tm2rnn.cli.options import REQUIRED, Cell, FloatName, Level, one_input, option
from tm2rnn.cli.output import note, report
from tm2rnn.core.limits import DEFAULT_CELLS, PROOF_SECONDS
from tm2rnn.core.names import counted, printable
from tm2rnn.core.stores import StoreKind

if TYPE_CHECKING:
    from tm2rnn.cli.loading import Loaded


@takes_specs
def export(
    spec: str = options.SPEC_OR_NETWORK,
    output: str = option("-o --output FILE", "Ends in .safetensors, .onnx or .npz.", REQUIRED),
    dtype: FloatName | None = option("--dtype", "The type of the weights.", unset="float32"),
    cells: int | None = option("--cells N", "Bound every store at N.", unset=DEFAULT_CELLS),
    robust: bool = options.ROBUST,
    cell: Cell = option("--cell", "The stock layer. All but relu imply --robust.", "relu"),
    unbounded: bool = option(
        "--unbounded",
        "Bound nothing. Floats then go wrong, with no sign, past a small depth.",
        False,
    ),
    given: str | None = options.INPUT,
    input_file: str | None = options.INPUT_FILE,
    head: int | None = options.HEAD,
    level: Level = options.LEVEL,
    stream: bool = options.STREAM,
    unroll: int | None = option("--unroll T", "Write T steps as a feed-forward ONNX graph."),
    proof_time_limit: float = option(
        "--proof-time-limit SECONDS", "Prove it for this long first. 0 skips that.", PROOF_SECONDS
    ),
    force: bool = options.FORCE,
    as_json: bool = options.JSON,
    *,
    load: Loader,
) -> None:
    """Write the weights as floats for PyTorch, ONNX or NumPy."""
    from tm2rnn.targets.precision.depth import describe_extent

    source = load(spec)
    result = tm2rnn.export(
        source,
        output,
        dtype=dtype,
        cells=cells,
        robust=robust,
        cell=cell,
        unbounded=unbounded,
        input=one_input(given, input_file),
        head=head,
        optimize=level == "1",
        stream=stream,
        unroll=unroll,
        proof_time_limit=proof_time_limit,
        force=force,
    )
    note(*result.notes)
    extent, neurons = describe_extent(result, _has_queue(source)), counted(result.neurons, "neuron")
    if result.tolerance is not None:
        noise = f"{neurons}, whose weights and biases may each move by {result.tolerance:g}"
        lines = [f"every verdict is right {extent}", noise]
    else:
        bounds = source.bounds if isinstance(source, tm2rnn.Network) else None
        lines = [f"{dtype or (bounds.dtype if bounds else 'float32')} is exact {extent}"]
        if not unbounded and result.measure in ("cells", "count"):
            lines.append(f"{neurons}; the probe 'overflow' is 1 once a store holds more")
    report(result, [f"saved to {printable(output)}; {lines[0]}", *lines[1:]], as_json)


def _has_queue(source: "Loaded") -> bool:
    owner = source.layout if isinstance(source, tm2rnn.Network) else source
    return any(store.kind is StoreKind.QUEUE for store in getattr(owner, "stores", ()))
