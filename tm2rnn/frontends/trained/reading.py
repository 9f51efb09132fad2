"""Reads a trained model from a file, a state dict or a module, and applies the user's options."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from pathlib import PurePath
from typing import Any, cast

from tm2rnn.core.errors import InputError
from tm2rnn.core.files import ending_of
from tm2rnn.core.inputs import BOUNDARY, InputLike, Word, listed_symbols, require_one_of
from tm2rnn.core.names import cite, counted, listing, printable
from tm2rnn.core.torch_modules import is_from_to_torch
from tm2rnn.frontends.array_files import (
    Arrays,
    arrays_of,
    read_bytes,
    read_npz,
    read_safetensors,
    read_state_dict,
)
from tm2rnn.frontends.trained.layout import ModelLayout, layout_of
from tm2rnn.ir.trained import Cell, TrainedModel

_READERS = {
    ".safetensors": read_safetensors,
    ".npz": read_npz,
    **dict.fromkeys((".pt", ".pth", ".ckpt"), read_state_dict),
}
_CELLS_BY_BLOCKS: Mapping[int, Sequence[Cell]] = {1: ("relu", "tanh"), 3: ("gru",), 4: ("lstm",)}
_GIVE_TOKENS = (
    "list them in the order of its inputs, as in --tokens 'a b', with '$' if it reads that first"
)


@dataclass(frozen=True)
class ModelOptions:
    tokens: InputLike | None = None
    cell: str | None = None
    accept_class: int | None = None


def read_model(source: object, options: ModelOptions, alphabet: Word = ()) -> TrainedModel:
    """Unless the options or the source give the tokens, they are the `alphabet`, and then `$`."""
    is_path = isinstance(source, str | os.PathLike)
    name = printable(os.fspath(source)) if isinstance(source, str | os.PathLike) else "the model"
    try:
        arrays, recorded = _contents(source)
    except ValueError as error:
        raise InputError(f"cannot read {name}: {error}") from None
    layout = layout_of(arrays, name, is_ordered=ending_of(name) != ".safetensors")
    if options.tokens is not None:
        tokens = tuple(listed_symbols(options.tokens, "the tokens"))
    else:
        default = (
            (*alphabet, *[BOUNDARY] * (layout.inputs == len(alphabet) + 1)) if alphabet else ()
        )
        tokens = tuple(recorded.get("tokens") or default)
    read = _read_tokens(tokens, layout, name)
    next_tokens, accept_class = _outputs(tokens, layout, options.accept_class, name)
    return TrainedModel(
        PurePath(name).stem if is_path else "model",
        _cell(options.cell, recorded.get("cell"), layout, name),
        layout.floats,
        read,
        layout.embedding,
        layout.layers,
        layout.head,
        next_tokens,
        accept_class,
        threshold=layout.is_probe / 2,
    )


def _contents(source: Any) -> tuple[Arrays, Mapping[str, Any]]:
    """The arrays, and the `tokens` and the `cell` if the source records them."""
    if isinstance(source, str | os.PathLike):
        if not (reader := _READERS.get(ending_of(source))):
            raise ValueError(f"a trained model's name ends in one of {' '.join(_READERS)}")
        arrays, texts = reader(read_bytes(source))
        recorded = {}
        with suppress(KeyError, ValueError, RecursionError, InputError):  # Only our exports do.
            recorded["tokens"] = listed_symbols(json.loads(texts["tokens"]))
            recorded["cell"] = json.loads(texts.get("cell", '"relu"'))
        return arrays, recorded
    if isinstance(source, Mapping):
        return arrays_of(source), {}
    if not hasattr(source, "state_dict"):
        raise ValueError(f"it is a {type(source).__name__}, and no path, state dict or module")
    kinds = {getattr(part, "nonlinearity", None) for part in source.modules()} & {"relu", "tanh"}
    if len(kinds) > 1:
        raise ValueError("it has both ReLU and tanh layers")
    tokens = source.tokens if is_from_to_torch(source) else None
    return arrays_of(source.state_dict()), {"tokens": tokens, "cell": next(iter(kinds), None)}


def _cell(given: str | None, recorded: object, layout: ModelLayout, name: str) -> Cell:
    possible = _CELLS_BY_BLOCKS[layout.blocks]
    possible = [cast(Cell, recorded)] if recorded in possible else possible
    if given is None and len(possible) > 1:
        hint = "give --cell relu or --cell tanh"
        raise InputError(
            f"{name} is a plain RNN, and its weights do not tell of which kind", hint=hint
        )
    if given is not None:
        require_one_of(Cell, given, "cell")
        if given not in possible:
            message = f"the cell of {name} is {' or '.join(possible)}, and not {given}"
            raise InputError(message, hint="correct --cell")
    return cast(Cell, given or possible[0])


def _read_tokens(tokens: Word, layout: ModelLayout, name: str) -> Word:
    """A model may predict `$` as the end, and yet have no input for it."""
    if repeated := next((each for at, each in enumerate(tokens) if each in tokens[:at]), None):
        raise InputError(f"the tokens list {cite(repeated)} twice")
    if len(tokens) == layout.inputs:
        return tokens
    if BOUNDARY in tokens and len(tokens) == layout.inputs + 1 == len(layout.head.bias) > 2:
        return tuple(token for token in tokens if token != BOUNDARY)
    found = f"there are {len(tokens):,}: {listing(tokens)}" if tokens else "none are given"
    raise InputError(
        f"{name} reads {counted(layout.inputs, 'token')}, but {found}", hint=_GIVE_TOKENS
    )


def _outputs(
    tokens: Word, layout: ModelLayout, accept_class: int | None, name: str
) -> tuple[Word, int]:
    """The tokens that it predicts, or else its accepting class."""
    outputs = len(layout.head.bias)
    if accept_class is not None:
        is_whole = isinstance(accept_class, Integral) and not isinstance(accept_class, bool)
        if not is_whole or not 0 <= accept_class < max(outputs, 2):
            message = (
                f"{name} has {counted(outputs, 'output')}, so it has no class {accept_class!r}"
            )
            raise InputError(message, hint="classes count from 0")
        return (), int(accept_class)
    if outputs == len(tokens) > 1 and (BOUNDARY in tokens or outputs > 2):
        return tokens, 1
    if outputs > 2:
        raise InputError(
            f"{name} has {outputs:,} outputs, which may be classes or next-token logits",
            hint="for classes, give --accept-class K; for logits, list a token for each in "
            "--tokens, with '$' for the end",
        )
    return (), 1
