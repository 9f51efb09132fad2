"""What an export says of itself. Every format holds the same keys, each with JSON text."""

import json

import msgspec

from tm2rnn.exports.depth import ExportResult
from tm2rnn.exports.tensors import neuron_names, tokens
from tm2rnn.network.model import Network
from tm2rnn.network.writing import layout_data

FORMAT = "tm2rnn-export"
VERSION = 1


def metadata(network: Network, exact: ExportResult) -> dict[str, str]:
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "name": network.name,
        "alphabet": network.alphabet,
        "tokens": tokens(network),
        "neurons": neuron_names(network),
        "probes": list(network._probes),
        "weighted": network._weighted,
        **vars(exact),
        "layout": network._layout and layout_data(network._layout),
    }
    return {key: json.dumps(value, default=msgspec.to_builtins) for key, value in fields.items()}
