"""Writes a network as an ONNX graph, from tokens of any length and batch.

The recurrence is a `Scan`, because onnxruntime has the `RNN` operator only in float32. The library
is optional, so it is imported only to write a file.
"""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from tm2rnn.core.errors import InputError
from tm2rnn.core.limits import ONNX_BYTES
from tm2rnn.core.outputs import begins_with
from tm2rnn.ir.network.export_format import B_HH, C0, H0, READOUT, B, U, W, probe_layer
from tm2rnn.targets.formats.onnx_step import step_graph
from tm2rnn.targets.memory import describe_size
from tm2rnn.targets.tensors import Tensors

if TYPE_CHECKING:
    from onnx import GraphProto

# The opset and the IR's version. They are old enough for any runtime in use, and fixed so that the
# bytes do not follow the library.
_VERSIONS, _VERSIONS_OF_BFLOAT16 = (14, 7), (16, 8)
_GRAPH_BYTES = 2**20

# Protobuf's first two fields: any IR version, and the producer's name.
is_our_onnx = begins_with(rb"\x08.\x12\x06tm2rnn")


def write_onnx(file: BinaryIO, tensors: Tensors, metadata: Mapping[str, str]) -> None:
    size = sum(array.nbytes for array in tensors.values()) + sum(map(len, metadata.values()))
    if size + _GRAPH_BYTES > ONNX_BYTES:
        raise InputError(
            f"with its layout this takes {describe_size(size)}, and ONNX holds less than 2 GiB",
            hint="export to .safetensors or .npz",
        )
    graph = _graph(tensors, json.loads(metadata["cell"]), json.loads(metadata["probes"]))
    file.write(model_bytes(graph, tensors[W].dtype, "tm2rnn", metadata))


def model_bytes(
    graph: "GraphProto", dtype: np.dtype[Any], producer: str, metadata: Mapping[str, str]
) -> bytes:
    from onnx import helper

    opset, ir_version = _VERSIONS_OF_BFLOAT16 if dtype.name == "bfloat16" else _VERSIONS
    model = helper.make_model(
        graph,
        opset_imports=[helper.make_opsetid("", opset)],
        ir_version=ir_version,
        producer_name=producer,
    )
    helper.set_model_props(model, dict(metadata))
    return bytes(model.SerializeToString())


def _graph(tensors: Tensors, cell: str, probes: list[str]) -> "GraphProto":
    from onnx import TensorProto, helper, numpy_helper
    from onnx.helper import make_node, make_tensor_value_info

    element = helper.np_dtype_to_tensor_dtype(tensors[W].dtype)
    rows, neurons = tensors[W].shape
    states = ["h", *["c"] * (C0 in tensors)]
    # An initial state is a constant that is also an input, which makes it the input's default.
    constants = {name: tensors[name] for name in (H0, C0) if name in tensors} | {
        "W": tensors[W],
        "U": tensors[U].T,
        "b": tensors[B],
        "b_hh": tensors[B_HH],
        **{name: np.array([x], np.int64) for name, x in (("zero", 0), ("one", 1), ("two", 2))},
        "neurons": np.array([neurons], np.int64),
    }
    nodes = [
        make_node("Gather", ["U", "tokens"], ["from_tokens"]),
        make_node("Add", ["from_tokens", "b"], ["offsets"]),
        make_node("Shape", ["tokens"], ["shape"]),
        make_node("Slice", ["shape", "one", "two"], ["batch_size"]),
        make_node("Concat", ["batch_size", "neurons"], ["state_shape"], axis=0),
        *(make_node("Squeeze", [f"{x}0", "zero"], [f"{x}_given"]) for x in states),
        *(make_node("Expand", [f"{x}_given", "state_shape"], [f"{x}_first"]) for x in states),
        make_node(
            "Scan",
            [*(f"{x}_first" for x in states), "offsets"],
            [*(f"{x}_last" for x in states), "hidden"],
            body=step_graph(cell, states, element, (rows, neurons)),
            num_scan_inputs=1,
        ),
        *(make_node("Unsqueeze", [f"{x}_last", "zero"], [f"{x}n"]) for x in states),
    ]
    outputs: dict[str, list[int | str]] = {"hidden": ["length", "batch", neurons]}

    def add_read_out(output: str, label: str, layer: str, rows: int | slice) -> None:
        constants[f"{label}.weight"] = tensors[f"{layer}.weight"][rows].T
        constants[f"{label}.bias"] = bias = np.asarray(tensors[f"{layer}.bias"][rows])
        nodes.append(make_node("MatMul", ["hidden", f"{label}.weight"], [f"{label}.product"]))
        nodes.append(make_node("Add", [f"{label}.product", f"{label}.bias"], [output]))
        outputs[output] = ["length", "batch", *bias.shape]

    add_read_out("logits", READOUT, READOUT, slice(None))
    for number, output in enumerate(map(probe_layer, probes)):
        # A probe's name could clash with an inner one, so its inner values go by a number.
        add_read_out(output, f"probe{number}", output, 0)
    outputs |= {f"{state}n": [1, "batch", neurons] for state in states}
    return helper.make_graph(
        nodes,
        "tm2rnn",
        [
            make_tensor_value_info("tokens", TensorProto.INT64, ["length", "batch"]),
            *(
                make_tensor_value_info(f"{x}0", element, [1, f"{x}0_batch", neurons])
                for x in states
            ),
        ],
        [make_tensor_value_info(name, element, shape) for name, shape in outputs.items()],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
