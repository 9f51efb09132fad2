"""The names in an export, for its writers and its reader. docs/exports.md says what they mean."""

FORMAT = "tm2rnn-export"
VERSION = 2
EXPORT_ENDINGS = (".safetensors", ".onnx", ".npz")

FORMAT_KEY_OF_SAFETENSORS = "tm2rnn_format"
"""Other tools expect `format` to name the framework there, so our mark has a key of its own."""

W, U, B, B_HH = "rnn.weight_hh_l0", "rnn.weight_ih_l0", "rnn.bias_ih_l0", "rnn.bias_hh_l0"
H0, C0, READOUT = "h0", "c0", "readout"


def probe_layer(name: str) -> str:
    return f"probes.{name}"


UNROLLED = "unrolled"
"""The key of the metadata that marks a feed-forward graph, and gives its steps."""
