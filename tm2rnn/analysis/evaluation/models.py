"""Calls a user's model on one string, and checks what comes back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from tm2rnn.analysis.driving import (
    WHAT_TO_RETURN,
    Floats,
    as_numbers,
    driving,
    outputs_in,
)
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import InputLike, Word
from tm2rnn.core.torch_modules import is_module
from tm2rnn.ir.network.readouts import EMIT


class Prediction(NamedTuple):
    score: float | None
    """A verdict, which accepts if it is above the threshold."""
    logits: Floats | None
    outputs: Sequence[str | None] | None = None
    """The output after each token, perhaps with the Nones left out."""


@contextmanager
def calling(
    model: Any, tokens: Sequence[str], batch_dim: int | None, is_transducer: bool
) -> Iterator[Callable[[InputLike, Word], Prediction]]:
    """Yields a function from a string, as given and as symbols, to the model's prediction."""

    def interpret(returned: Any, word: Word) -> Prediction:
        return _interpret(returned, (len(word) + 1, len(tokens)), batch_dim, is_transducer)

    if not is_module(model):
        yield lambda given, word: interpret(model(given), word)
        return
    with driving(model, tokens, batch_dim) as drive:
        yield lambda _, word: interpret(drive(word), word)


def _interpret(
    returned: Any, shape: tuple[int, int], batch_dim: int | None, is_transducer: bool = False
) -> Prediction:
    """Tells what the model returned by its type and shape. `shape` is that of logits."""
    probes = getattr(returned, "probes", None)
    if isinstance(probes, Mapping) and hasattr(returned, "logits"):
        # This is the output of a module from `to_torch`, which gives its probes by name.
        if "halt" in probes:
            raise InputError("the model is a machine's network, which reads no tokens")
        accept = as_numbers(probes["accept"]).flat[-1] if "accept" in probes else None
        logits = _interpret(returned.logits, shape, batch_dim).logits
        verdict = None if accept is None else float(accept > 0.5)
        return Prediction(verdict, logits, _emitted(probes, shape[0]))
    if is_transducer and _is_output(returned):
        return Prediction(None, None, returned)
    numbers = outputs_in(returned)
    if batch_dim is not None and numbers.ndim == 3 and numbers.shape[batch_dim] == 1:
        numbers = numbers.squeeze(batch_dim)
    if numbers.size == 1 or numbers.shape == (shape[0], 1):
        return Prediction(float(numbers.flat[-1]), None)
    if numbers.shape != shape:
        raise InputError(
            f"the model returned the shape {numbers.shape}, and logits would have {shape}",
            hint=WHAT_TO_RETURN,
        )
    if not np.isfinite(numbers.max(axis=1)).all():
        raise InputError("the model returned a logit of +inf, or a row that is all -inf")
    return Prediction(None, numbers)


def _emitted(probes: Mapping[str, Any], rows: int) -> list[str | None]:
    is_on = {
        name.removeprefix(EMIT): as_numbers(levels).reshape(rows) > 0.5
        for name, levels in probes.items()
        if name.startswith(EMIT)
    }
    # Two outputs at once make a name that matches no spec's output.
    return [" and ".join(x for x in is_on if is_on[x][row]) or None for row in range(1, rows)]


def _is_output(returned: object) -> bool:
    return isinstance(returned, Sequence) and all(isinstance(x, str | None) for x in returned)
