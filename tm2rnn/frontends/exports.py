"""Reads one of our own exports back, as the text of a network file.

A float is an exact binary fraction, so the network has exactly the weights in the file, even if
they have been pruned or quantised since.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
import numpy as np

from tm2rnn.core import limits
from tm2rnn.core.errors import InputError, NetworkError
from tm2rnn.core.exact import Rational, parse_number
from tm2rnn.core.extras import require_extra
from tm2rnn.core.files import ending_of
from tm2rnn.core.floats import FloatType, float_type
from tm2rnn.core.names import cite
from tm2rnn.frontends.array_files import (
    Arrays,
    Contents,
    read_bytes,
    read_npz,
    read_safetensors,
)
from tm2rnn.ir.network import export_format as names, schema

# The keys of the metadata that a network file has too, and the others that are needed.
_KEPT = ("name", "alphabet", "neurons", "weighted", "notation", "ruled_out", "layout")
_READ = ("version", "cell", "probes", "exact_logits")
_ONNX_NAMES = {"W": names.W, "U": names.U, "b": names.B, "b_hh": names.B_HH, "h0": names.H0}


def network_text(path: str) -> str:
    data = read_bytes(path)
    try:
        arrays, texts = _READERS[ending_of(path)](data)
        mark = texts.get(names.FORMAT_KEY_OF_SAFETENSORS, texts.get("format"))
        if mark != json.dumps(names.FORMAT):
            raise NetworkError(
                f"{path} is a file of float weights, but has not the metadata of a tm2rnn export",
                hint="if you edited an export, save it with the metadata that it had; "
                "for a trained model, see 'audit', or give --tokens and --cell relu",
            )
        fields = {key: json.loads(texts[key]) for key in (*_KEPT, *_READ) if key in texts}
        _require_readable(path, fields)
        return msgspec.json.encode(_network_data(path, arrays, fields)).decode()
    except (KeyError, IndexError, TypeError, ValueError, RecursionError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise NetworkError(
            f"{path} is damaged, or is not a tm2rnn export: {reason}",
            hint="export the spec again to get a good one",
        ) from None


def _require_readable(path: str, fields: Mapping[str, Any]) -> None:
    if fields["version"] > names.VERSION:
        raise NetworkError(
            f"{path} is an export of version {fields['version']}, "
            f"newer than the version {names.VERSION} that this tm2rnn reads",
            hint="upgrade tm2rnn, or export the spec again",
        )
    if (cell := fields.get("cell", "relu")) != "relu":
        raise NetworkError(
            f"{path} is for the cell {cite(cell)}, and only a ReLU network can be run exactly",
            hint="compile its spec with --robust and the same --cells, for the same gates in ReLU; "
            "or 'audit' it",
        )


def _network_data(path: str, arrays: Arrays, fields: Mapping[str, Any]) -> dict[str, Any]:
    neurons, tokens = len(fields["neurons"]), len(fields["alphabet"]) + 1
    if sum(map(np.count_nonzero, arrays.values())) > limits.LOADED_WEIGHTS:
        raise InputError(
            f"{path} is past the limit of {limits.LOADED_WEIGHTS:,} weights that are not zero"
        )

    def entries(name: str, *shape: int) -> dict[tuple[int, ...], Rational]:
        array = arrays[name]
        float_type(array.dtype)
        if array.shape[-len(shape) :] != shape or array.size != np.prod(shape):
            raise ValueError(f"{cite(name)} has the shape {array.shape}, and not {shape}")
        wide = array.astype(np.float64).reshape(shape)
        if not np.isfinite(wide).all():
            raise ValueError(f"{cite(name)} holds a number that is infinite or NaN")
        places = map(tuple, np.argwhere(wide).tolist())
        return dict(zip(places, map(Rational, wide[wide != 0].tolist()), strict=True))

    def listed(numbers: Mapping[tuple[int, ...], Rational]) -> list[tuple[object, ...]]:
        return [(*place, str(number)) for place, number in numbers.items() if number]

    def probe(name: str) -> dict[str, object]:
        layer = names.probe_layer(name)
        bias = entries(f"{layer}.bias", 1).get((0,), 0)
        return {"weights": listed(entries(f"{layer}.weight", neurons)), "bias": str(bias)}

    biases = entries(names.B, neurons)
    for place, bias in entries(names.B_HH, neurons).items():
        biases[place] = biases.get(place, 0) + bias
    weights, offsets = f"{names.READOUT}.weight", f"{names.READOUT}.bias"
    logits = entries(weights, tokens, neurons) | entries(offsets, tokens)
    _restore_exact(logits, fields.get("exact_logits") or [], float_type(arrays[weights].dtype))
    return {
        "format": schema.FORMAT,
        "version": schema.VERSION,
        **{key: fields[key] for key in _KEPT if key in fields},
        "h0": listed(entries(names.H0, neurons)),
        "W": listed(entries(names.W, neurons, neurons)),
        "U": listed(entries(names.U, neurons, tokens)),
        "b": listed(biases),
        "E": listed({place: x for place, x in logits.items() if len(place) == 2}),
        "e": listed({place: x for place, x in logits.items() if len(place) == 1}),
        "probes": {name: probe(name) for name in fields["probes"]},
    }


def _restore_exact(logits: dict[tuple[int, ...], Rational], exact: Any, floats: FloatType) -> None:
    """A float that is still the nearest to the exact number stands for that number."""
    for token, form in enumerate(msgspec.convert(exact, list[schema.FormData])):
        written = {(token, neuron): x for neuron, x in form.weights} | {(token,): form.bias}
        for place, text in written.items():
            if floats.nearest(number := parse_number(str(text))) == logits.get(place, 0):
                logits[place] = number


def _read_onnx(data: bytes) -> Contents:
    """The graph's constants, under the names and in the shapes that the other formats use."""
    onnx = require_extra("onnx", "reading an ONNX export")
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_from_string(data)
    except DecodeError as error:
        raise ValueError(error) from None
    texts = {each.key: each.value for each in model.metadata_props}
    if names.UNROLLED in texts:
        hint = "export the spec without --unroll"
        raise NetworkError("an unrolled graph is no recurrent network", hint=hint)
    probes = enumerate(json.loads(texts.get("probes", "[]")))
    layers = {names.READOUT: names.READOUT} | {
        f"probe{at}": names.probe_layer(x) for at, x in probes
    }
    arrays = {}
    for constant in model.graph.initializer:
        if constant.data_location != onnx.TensorProto.DEFAULT:
            raise ValueError(f"{cite(constant.name)} is kept in another file")
        array, (layer, _, part) = onnx.numpy_helper.to_array(constant), constant.name.partition(".")
        if layer in layers:
            arrays[f"{layers[layer]}.{part}"] = np.atleast_1d(array.T)
        elif layer in _ONNX_NAMES:
            arrays[_ONNX_NAMES[layer]] = array.T if layer == "U" else array
    if names.B in arrays:
        arrays.setdefault(
            names.B_HH, np.zeros_like(arrays[names.B])
        )  # Version 1 has no second bias.
    return arrays, texts


_READERS: Mapping[str, Callable[[bytes], Contents]] = {
    ".safetensors": read_safetensors,
    ".npz": read_npz,
    ".onnx": _read_onnx,
}
