"""Writes a fixed number of a network's steps as a feed-forward graph. All steps share one W."""

import json

import numpy as np

from tm2rnn.core.signature import InputMode
from tm2rnn.ir.network.export_format import H0, READOUT, UNROLLED, B, U, W, probe_layer
from tm2rnn.targets.cells.layers import StockLayer
from tm2rnn.targets.formats.onnx_chain import ChainWriter, require_room
from tm2rnn.targets.tensors import ONE_BLOCK, dense_bytes, neuron_names

_PULSES = ("halt", "accept")
_NODES_PER_STEP = 7


def require_room_to_unroll(layer: StockLayer, steps: int) -> None:
    network = layer.network
    picked = 0 if _takes_h0(layer) else steps * len(network.columns)
    size = 2 * dense_bytes(network, layer.floats, ONE_BLOCK) + picked**2 * layer.floats.size
    require_room(network.name, size, _NODES_PER_STEP * steps)


def _takes_h0(layer: StockLayer) -> bool:
    return layer.network.signature.mode is InputMode.INITIAL_STATE


def unrolled_graph(layer: StockLayer, steps: int) -> bytes:
    network, tensors = layer.network, layer.tensors()
    neurons, tokens = tensors[U].shape
    probes = list(network.readouts.probes)
    layers = [*map(probe_layer, probes), READOUT]
    weight = np.vstack([*(tensors[f"{x}.weight"] for x in layers), np.eye(neurons)], dtype=float)
    bias = np.hstack([*(tensors[f"{x}.bias"] for x in layers), np.zeros(neurons)], dtype=float)
    # A machine's `halt` and `accept` last for one step, so they are added up over all.
    is_summed = np.zeros(len(bias), bool)
    is_summed[: len(probes)] = [x in _PULSES and network.signature.is_machine for x in probes]

    writer, given = ChainWriter(tensors[W].dtype), ChainWriter.INPUT
    recurrent, inputs, zeros = map(writer.constant, (tensors[W], tensors[U], np.zeros(tokens)))
    offset = writer.constant(tensors[B] + tensors[U][:, -1] * _takes_h0(layer))
    pulses = [writer.constant(x) for x in (weight * is_summed[:, None], bias * is_summed)]
    hidden, totals = given if _takes_h0(layer) else None, None
    for step in range(steps):
        if hidden and is_summed.any():
            totals = _added(writer, totals, writer.dense(hidden, *pulses))
        drive = hidden and writer.dense(hidden, recurrent, offset)
        if not _takes_h0(layer):
            picker = writer.constant(np.eye(tokens, steps * tokens, step * tokens))
            # The first step's recurrent part is a constant.
            rest = np.zeros(neurons) if hidden else tensors[W] @ tensors[H0].ravel() + tensors[B]
            token = writer.dense(given, picker, zeros)
            drive = _added(writer, drive, writer.dense(token, inputs, writer.constant(rest)))
        assert drive
        hidden = writer.node("Relu", drive)
    assert hidden
    _added(writer, totals, writer.dense(hidden, writer.constant(weight), writer.constant(bias)))
    names = {"tokens": list(network.columns), "probes": probes, "neurons": neuron_names(network)}
    metadata = {key: json.dumps(value) for key, value in {UNROLLED: steps, **names}.items()}
    return writer.model(
        neurons if _takes_h0(layer) else steps * tokens, len(bias), "tm2rnn", metadata
    )


def _added(writer: ChainWriter, total: str | None, value: str) -> str:
    return writer.node("Add", total, value) if total else value
