"""Files of named arrays: safetensors, npz and PyTorch's state dicts. None of them runs any code."""

import io
import json
import math
import pickle
import re
import warnings
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.extras import require_extra
from tm2rnn.core.files import PathLike, note_input, trying_to
from tm2rnn.core.floats import float_type, widened
from tm2rnn.core.names import cite

Arrays: TypeAlias = Mapping[str, NDArray[Any]]
Contents: TypeAlias = tuple[Arrays, Mapping[str, str]]
"""The arrays, and any metadata. Each reader raises ValueError for a damaged file."""

_SAFETENSORS_TYPES = {"F16": "float16", "BF16": "bfloat16", "F32": "float32", "F64": "float64"}
_MOST_NESTED = 3
_ONLY_RECURRENT = re.compile("(weight|bias)_[ih]h")


def read_bytes(path: PathLike) -> bytes:
    note_input(path)
    with trying_to("read", path), open(path, "rb") as file:
        data = file.read(limits.EXPORT_BYTES + 1)
    if len(data) > limits.EXPORT_BYTES:
        raise InputError(f"{path} is past the limit of {limits.EXPORT_BYTES // limits.MIB:,} MiB")
    return data


def read_safetensors(data: bytes) -> Contents:
    from safetensors import SafetensorError, deserialize

    try:
        tensors = deserialize(data)
    except SafetensorError as error:
        raise ValueError(error) from None
    arrays = {}
    for name, each in tensors:
        if each["dtype"] not in _SAFETENSORS_TYPES:
            raise ValueError(f"{cite(name)} has the type {each['dtype']}, which is no float type")
        floats = float_type(_SAFETENSORS_TYPES[each["dtype"]])
        arrays[name] = np.frombuffer(each["data"], floats.in_numpy).reshape(each["shape"])
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    return arrays, header.get("__metadata__") or {}


def read_npz(data: bytes) -> Contents:
    try:
        _check_unpacked_size(data)
        entries = dict(np.load(io.BytesIO(data), allow_pickle=False))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(error) from None
    texts = {
        name: str(each) for name, each in entries.items() if np.asarray(each).dtype.kind == "U"
    }
    return {name: np.asarray(x) for name, x in entries.items() if name not in texts}, texts


def _check_unpacked_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.EXPORT_BYTES:
            raise ValueError(f"it unpacks to over {limits.EXPORT_BYTES // limits.MIB:,} MiB")


def read_state_dict(data: bytes) -> Contents:
    """With `weights_only`, PyTorch rebuilds tensors and plain containers, and nothing else."""
    torch = require_extra("torch", "reading a .pt file")
    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            _check_unpacked_size(data)
        with warnings.catch_warnings(action="ignore"):
            saved = torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise ValueError(
            "it is no PyTorch file, or it holds more than tensors, which could run code; "
            "save only the model's state_dict()"
        ) from None
    except Exception as error:  # A damaged file can make the unpickler raise anything.
        reason = str(error).partition("\n")[0] or "it ends too soon"
        is_script = "TorchScript" in reason
        raise ValueError(
            "save its state_dict(), and not TorchScript" if is_script else reason
        ) from None
    return arrays_of(saved), {}


def arrays_of(state: object) -> Arrays:
    """A state dict as arrays. In a checkpoint, it is the one dict with a recurrent layer.

    If that has nothing else, the checkpoint has a dict for each part of the model.
    """
    level, found = [state], []
    for _ in range(_MOST_NESTED):
        dicts = list({id(each): each for each in level if isinstance(each, Mapping)}.values())
        if found := [each for each in dicts if any("weight_hh" in str(key) for key in each)]:
            break
        level = [value for each in dicts for value in each.values()]
    if len(found) > 1:
        raise ValueError(f"it holds {len(found)} state dicts; save the one that is meant by itself")
    if not (found or isinstance(state, Mapping)):
        raise ValueError(f"it holds a {type(state).__name__}, and no state dict")
    chosen: Any = found[0] if found else state
    if chosen is not state and all(_ONLY_RECURRENT.match(str(key)) for key in chosen):
        parts = ((x, y) for x, y in cast(Any, state).items() if isinstance(y, Mapping))
        chosen = {f"{part}.{name}": each for part, own in parts for name, each in own.items()}
    tensors = {str(name): each for name, each in chosen.items() if hasattr(each, "shape")}
    if sum(math.prod(each.shape) for each in tensors.values()) > limits.EXPORT_BYTES // 4:
        raise ValueError(f"it unpacks to over {limits.EXPORT_BYTES // limits.MIB:,} MiB")
    return {name: _as_array(name, each) for name, each in tensors.items()}


def _as_array(name: str, tensor: Any) -> NDArray[Any]:
    if not hasattr(tensor, "detach"):
        return np.asarray(tensor)
    try:
        return np.asarray(widened(tensor), float_type(tensor.dtype).in_numpy)
    except (InputError, RuntimeError, TypeError):
        raise ValueError(f"{cite(name)} is no dense tensor of floats") from None
