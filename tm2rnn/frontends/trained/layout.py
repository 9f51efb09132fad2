"""Sorts a model's tensors into an embedding, recurrent layers and a read-out, by name and shape."""

import re
from collections.abc import Sequence
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np

from tm2rnn.core.errors import InputError
from tm2rnn.core.floats import FloatType, float_type
from tm2rnn.core.names import cite, listing
from tm2rnn.frontends.array_files import Arrays
from tm2rnn.ir.network.export_format import READOUT, probe_layer
from tm2rnn.ir.trained import Array, Linear, RecurrentLayer

_RECURRENT = re.compile(r"(.*?)(weight|bias)_(ih|hh|hr)(_l[0-9]{1,4})?(_reverse)?")
_INITIAL = re.compile(r"(?:.*\.)?(?:([hc])_?(?:0|init)|init(?:ial)?_([hc])(?:idden|ell)?)")
_EMBEDDING = re.compile("(?<!un)emb|tok|wte|lookup|encoder", re.IGNORECASE)
_LAYOUT = "a model is an embedding or none, stock recurrent layers, and one linear layer"
_BLOCKS, _MOST_PERMUTED = (1, 3, 4), 6
_INPUT = re.compile(r"(?<![a-z])(in|inp|input|proj)(?![a-z])", re.IGNORECASE)


class ModelLayout(NamedTuple):
    floats: FloatType
    blocks: int
    """How many rows a layer has for each unit: 1 in a plain RNN, 3 in a GRU and 4 in an LSTM."""
    embedding: Array | None
    layers: Sequence[RecurrentLayer]
    head: Linear
    is_probe: bool
    """Whether the head is the `accept` probe of one of our exports."""

    @property
    def inputs(self) -> int:
        if self.embedding is None:
            return int(self.layers[0].from_input.weight.shape[1])
        return len(self.embedding)


def layout_of(arrays: Arrays, name: str, is_ordered: bool) -> ModelLayout:
    """`is_ordered` says that the arrays are in the order in which the module made them."""
    try:
        return _Sorter(arrays, is_ordered).layout()
    except InputError as error:
        raise InputError(f"in {name}, {error.message}", hint=error.hint) from None


class _Sorter:
    def __init__(self, arrays: Arrays, is_ordered: bool) -> None:
        self._floats, self._is_ordered = _common_type(arrays), is_ordered
        self._left = {name: array.astype(np.float64) for name, array in arrays.items()}
        for name, array in self._left.items():
            if not np.isfinite(array).all():
                what = "NaN" if np.isnan(array).any() else "an infinite number"
                raise InputError(f"{cite(name)} holds {what}", hint="did its training diverge?")

    def layout(self) -> ModelLayout:
        layers, blocks = self._layers()
        is_probe = f"{probe_layer('accept')}.weight" in self._left
        self._drop_unused_read_outs(is_probe)
        inputs, hidden = layers[0].from_input.weight.shape[1], len(layers[-1].h0)
        matrices = [name for name, array in self._left.items() if array.ndim == 2]
        tables = [x for x in matrices if self._left[x].shape[1] == inputs and not self._bias_of(x)]
        tables = [x for x in tables if _EMBEDDING.search(x)] or (tables if matrices[1:] else [])
        embedding = self._left.pop(tables[0]) if len(tables) == 1 else self._projection(inputs)
        heads = [x for x in matrices if x in self._left and self._left[x].shape[1] == hidden]
        if len(heads) > 1:
            raise InputError(f"any of {listing(heads)} could be the read-out", hint=_LAYOUT)
        if not heads or not len(self._left[heads[0]]):
            raise InputError(f"no linear layer reads the last {hidden:,} units", hint=_LAYOUT)
        head = self._linear(heads[0], self._bias_of(heads[0]) or "", *self._left[heads[0]].shape)
        if self._left:
            name, array = next(iter(self._left.items()))
            message = f"the tensor {cite(name)}, of shape {array.shape}, has no known place"
            raise InputError(message, hint=_LAYOUT)
        return ModelLayout(self._floats, blocks, embedding, layers, head, is_probe)

    def _projection(self, inputs: int) -> Array | None:
        """A linear layer on one-hot vectors is an embedding too."""
        named = [x for x, array in self._left.items() if array.ndim == 2 and len(array) == inputs]
        named = [x for x in named if _EMBEDDING.search(x) or _INPUT.search(x)]
        if len(named) != 1:
            return None
        weight, bias = self._linear(named[0], self._bias_of(named[0]) or "", inputs, None)
        return (weight.T + bias).astype(self._floats.in_numpy).astype(np.float64)

    def _in_order(self, layers: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """By their numbers. Layers with other names go as they were made, or as they fit."""
        if len({re.sub("[0-9]+", "", prefix) for prefix, _ in layers}) == 1:
            return sorted(layers, key=_in_natural_order)
        if self._is_ordered:
            return layers

        def width(layer: tuple[str, str], side: str) -> tuple[int, ...]:
            return self._left.get(f"{layer[0]}weight_{side}{layer[1]}", np.zeros(0)).shape[-1:]

        fitting = [
            list(order)
            for order in (permutations(layers) if len(layers) <= _MOST_PERMUTED else ())
            if all(width(x, "hh") == width(y, "ih") for x, y in pairwise(order))
        ]
        if len(fitting) != 1:
            names = listing(sorted({prefix.rstrip(".") for prefix, _ in layers}))
            hint = "save the state dict as .pt or .npz, which keep the order"
            raise InputError(f"the order of the layers {names} is not clear", hint=hint)
        return fitting[0]

    def _bias_of(self, weight: str) -> str | None:
        bias = weight.removesuffix("weight") + "bias"
        return bias if bias in self._left else None

    def _drop_unused_read_outs(self, is_probe: bool) -> None:
        """One of our exports has logits and several probes. Its verdict comes first."""
        if f"{probe_layer('halt')}.weight" in self._left:
            raise InputError("the network is a machine's, which gives no verdict after a token")
        for name in list(self._left):
            layer = name.rpartition(".")[0]
            is_other_probe = layer.startswith(probe_layer("")) and layer != probe_layer("accept")
            if is_other_probe or (is_probe and layer == READOUT):
                del self._left[name]

    def _linear(self, weight: str, bias: str, rows: int, columns: int | None) -> Linear:
        if weight not in self._left:
            raise InputError(f"the tensor {cite(weight)} is missing")
        found = Linear(self._left.pop(weight), self._left.pop(bias, np.zeros(rows)))
        shapes = (rows, columns or (0, *found.weight.shape)[-1]), (rows,)
        for name, array, shape in zip((weight, bias), found, shapes, strict=True):
            if array.shape != shape or not array.size:
                raise InputError(f"{cite(name)} has the shape {array.shape}, and not {shape}")
        return found

    def _layers(self) -> tuple[list[RecurrentLayer], int]:
        found = [match for name in self._left if (match := _RECURRENT.fullmatch(name))]
        if not found:
            hint = "its weights should have PyTorch's names, such as rnn.weight_hh_l0"
            raise InputError("there is no recurrent layer", hint=hint)
        if backward := next((each[0] for each in found if each[5]), None):
            hint = "only a model that reads from left to right is a recurrent network here"
            raise InputError(f"{cite(backward)} belongs to a bidirectional layer", hint=hint)
        if projection := next((each[0] for each in found if each[3] == "hr"), None):
            raise InputError(
                f"{cite(projection)} belongs to an LSTM with a projection", hint=_LAYOUT
            )
        pairs: list[tuple[Linear, Linear]] = []
        blocks = size = 0
        for prefix, suffix in self._in_order(list({(x[1], x[4] or ""): None for x in found})):
            hh, ih = (
                [f"{prefix}{x}_{y}{suffix}" for x in ("weight", "bias")] for y in ("hh", "ih")
            )
            below, (rows, size) = size, (0, 0, *self._left.get(hh[0], np.zeros(0)).shape)[-2:]
            blocks = blocks or (rows // size if size and rows // size in _BLOCKS else 1)
            from_hidden = self._linear(hh[0], hh[1], blocks * size, size)
            pairs.append((self._linear(ih[0], ih[1], blocks * size, below or None), from_hidden))
        sizes = [from_hidden.weight.shape[1] for _, from_hidden in pairs]
        starts = self._initial("h", sizes), self._initial("c" if blocks == 4 else "", sizes)
        return [RecurrentLayer(*x, *y) for x, *y in zip(pairs, *starts, strict=True)], blocks

    def _initial(self, letter: str, sizes: Sequence[int]) -> list[Array]:
        """Each layer's part of a learnt initial state, or else zeros."""
        values = np.zeros(sum(sizes))
        for name, array in self._left.items():
            match = _INITIAL.fullmatch(name)
            if match and letter == (match[1] or match[2]) and array.size == len(values):
                values = self._left.pop(name).ravel()
                break
        return np.split(values, np.cumsum(sizes)[:-1])


def _common_type(arrays: Arrays) -> FloatType:
    first_of = {array.dtype.name: name for name, array in reversed(list(arrays.items()))}
    for dtype, name in first_of.items():
        if "float" not in dtype:
            raise InputError(f"the tensor {cite(name)} holds {dtype}, and not floats", hint=_LAYOUT)
    if len(first_of) > 1:
        kinds = " and ".join(f"{cite(name)} is {dtype}" for dtype, name in first_of.items())
        raise InputError(kinds, hint="convert the whole model to the type in which it runs")
    return float_type(next(iter(first_of), "float32"))


def _in_natural_order(parts: tuple[str, str]) -> list[tuple[int, str]]:
    pieces = re.findall(r"[0-9]+|[^0-9]+", "".join(parts))
    return [(len(each) if each.isdigit() else 0, each) for each in pieces]
