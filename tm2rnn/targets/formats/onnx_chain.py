"""Writes a feed-forward ONNX graph, in the few operators that every verifier reads."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tm2rnn.core.errors import InputError
from tm2rnn.core.limits import ONNX_BYTES
from tm2rnn.core.names import cite
from tm2rnn.targets.formats.onnx_file import model_bytes
from tm2rnn.targets.memory import describe_size, memory_bytes

_BYTES_PER_NODE = 100
# While it is written, a graph is in memory as arrays, as messages, twice more, and as bytes.
_COPIES, _MEMORY_PER_NODE = 5, 2_000


def require_room(name: str, weight_bytes: int, nodes: int) -> None:
    size, memory = weight_bytes + nodes * _BYTES_PER_NODE, memory_bytes()
    if size > ONNX_BYTES:
        why = "and ONNX holds less than 2 GiB"
    elif memory and (needed := _COPIES * size + nodes * _MEMORY_PER_NODE) > memory:
        why = f"and writing it needs {describe_size(needed)} of memory, not {describe_size(memory)}"
    else:
        return
    message = f"as a feed-forward graph, {cite(name)} takes at least {describe_size(size)}, {why}"
    raise InputError(message, hint="ask for fewer steps, or a smaller network")


class ChainWriter:
    """Each method returns the name of what it adds. The last node is the graph's output."""

    INPUT = "X"

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self._dtype = dtype
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def constant(self, array: NDArray[Any]) -> str:
        from onnx import numpy_helper

        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array.astype(self._dtype), name))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        from onnx import helper

        name = f"v{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def dense(self, value: str, weight: str, bias: str) -> str:
        """The weight has a row for each output, as in `nn.Linear`."""
        return self.node("Gemm", value, weight, bias, transB=1)

    def model(
        self, inputs: int, outputs: int, producer: str, metadata: Mapping[str, str] | None = None
    ) -> bytes:
        from onnx import helper

        self._nodes[-1].output[0] = "Y"
        element = helper.np_dtype_to_tensor_dtype(self._dtype)
        given, returned = (
            [helper.make_tensor_value_info(name, element, [1, size])]
            for name, size in ((self.INPUT, inputs), ("Y", outputs))
        )
        read = {name for node in self._nodes for name in node.input}
        constants = [each for each in self._constants if each.name in read]
        graph = helper.make_graph(self._nodes, "tm2rnn", given, returned, constants)
        return model_bytes(graph, self._dtype, producer, metadata or {})
