"""The metadata of an export. Every format holds the same keys, each with JSON text."""

import json
from collections.abc import Sequence

import msgspec

from tm2rnn.ir.network.export_format import FORMAT, VERSION
from tm2rnn.ir.network.writing import form_data, layout_data, notation_data
from tm2rnn.targets.cells.layers import StockLayer
from tm2rnn.targets.tensors import neuron_names


def metadata(layer: StockLayer, meanings: Sequence[str] | None = None) -> dict[str, str]:
    network, readouts = layer.network, layer.network.readouts
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "name": network.name,
        "cell": layer.cell,
        "alphabet": network.alphabet,
        "tokens": list(network.columns),
        "probes": list(readouts.probes),
        "weighted": network.signature.has_weights,
        **vars(layer.result),
        "neurons": neuron_names(network),
        "meanings": meanings,
        "notation": notation_data(network.notation),
        "ruled_out": None if readouts.ruled_out is None else str(readouts.ruled_out),
        # No float holds a logarithm, so `load` needs these to give back the exact network.
        "exact_logits": list(map(form_data, readouts.logits)) if layer.cell == "relu" else None,
        "layout": layout_data(network),
    }
    return {key: json.dumps(value, default=msgspec.to_builtins) for key, value in fields.items()}
