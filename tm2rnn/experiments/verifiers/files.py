"""The files that a verifier reads, in VNN-COMP's layout, and the test of a point against them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.extras import require_extra
from tm2rnn.core.outputs import begins_with

MODEL, PROPERTY, LISTING = "model.onnx", "property.vnnlib", "instances.csv"
PRODUCER = "tm2rnn-instance"
_OPENING = "; Is there a point of the box at which the output is at least 0.5?\n"
_THRESHOLD, _SECONDS = 0.5, 60
# VNN-COMP lets a counterexample lie this far outside the box.
_TOLERANCE = 1e-4


def require_libraries() -> None:
    for library in ("onnx", "onnxruntime"):
        require_extra(library, "an instance for verifiers")


def property_text(inputs: int) -> str:
    lines = [f"(declare-const X_{at} Real)" for at in range(inputs)]
    lines += ["(declare-const Y_0 Real)", ""]
    lines += [
        f"(assert ({x} X_{at} {y}))" for at in range(inputs) for x, y in ((">=", 0.0), ("<=", 1.0))
    ]
    return _OPENING + "\n".join([*lines, "", f"(assert (>= Y_0 {_THRESHOLD}))", ""])


def listing_text(folders: Iterable[str]) -> str:
    """Each folder ends in a slash, unless it is empty."""
    return "".join(f"{each}{MODEL},{each}{PROPERTY},{_SECONDS}\n" for each in folders)


def _is_our_property(path: Path) -> bool:
    text = path.read_bytes() if path.stat().st_size <= limits.SPEC_BYTES else b""
    return text == property_text(text.count(b"(declare-const X_")).encode()


IS_OURS: Mapping[str, Callable[[Path], bool]] = {
    # Protobuf's first two fields: any IR version, and the producer's name.
    MODEL: begins_with(rb"\x08.\x12." + PRODUCER.encode()),
    PROPERTY: _is_our_property,
    LISTING: begins_with(listing_text([""]).encode() + rb"\Z"),
}
"""For each file of a single instance: whether it is as it was written."""


def fault_in(point: Sequence[float], model: bytes) -> str | None:
    """Why the point does not meet the property in onnxruntime, or None if it does."""
    import numpy as np

    runtime = require_extra("onnxruntime", "testing a verifier's point")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors have no common class.
        raise InputError(f"{MODEL} is damaged: {error}") from None
    (given,) = session.get_inputs()
    if len(point) != given.shape[1]:
        return f"the point has {len(point):,} numbers, and the model takes {given.shape[1]:,}"
    if not all(-_TOLERANCE <= each <= 1 + _TOLERANCE for each in point):
        return "the point is outside the box"
    (output,) = session.run(None, {given.name: np.array([point], np.float32).clip(0, 1)})
    return None if output.item() >= _THRESHOLD else f"the output at the point is {output.item():g}"
