"""How `evaluate` and `audit` run a PyTorch module on one string, and read what it returns."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tm2rnn.core.errors import InputError
from tm2rnn.core.floats import widened
from tm2rnn.core.inputs import BOUNDARY, Word
from tm2rnn.core.names import cite
from tm2rnn.core.torch_modules import evaluating

Floats: TypeAlias = NDArray[np.float64]

WHAT_TO_RETURN = (
    "return a verdict, as a bool or one number; or logits, with a row after '$' and after each "
    "token, and a column for each token and '$'"
)


@contextmanager
def driving(
    module: Any,
    tokens: Sequence[str],
    batch_dim: int | None = None,
    *,
    one_hot: bool = False,
    more: Callable[[int], Sequence[Any]] = lambda length: (),
) -> Iterator[Callable[[Word], Any]]:
    """Yields a function that gives the module a string's indices, after `$` if that is a token.

    `more` gives any further arguments, from the number of tokens.
    """
    import torch

    number = {token: at for at, token in enumerate(tokens)}
    like = next(chain(module.parameters(), module.buffers()), torch.zeros(0))

    def drive(word: Word) -> Any:
        read = [number[token] for token in (*[BOUNDARY] * (BOUNDARY in number), *word)]
        inputs = torch.tensor(read, dtype=torch.long, device=like.device)
        if one_hot:
            inputs = torch.nn.functional.one_hot(inputs, len(tokens)).to(like.dtype)
        return module(
            inputs if batch_dim is None else inputs.unsqueeze(batch_dim), *more(len(read))
        )

    with evaluating(module):
        yield drive


def outputs_in(returned: Any) -> Floats:
    if hasattr(returned, "logits"):
        returned = returned.logits
    elif isinstance(returned, tuple) and returned and hasattr(returned[0], "detach"):
        returned = returned[0]  # A recurrent module's state comes second.
    return as_numbers(returned)


def as_numbers(returned: Any) -> Floats:
    returned = widened(returned)
    try:
        array = np.asarray(returned)
    except (ValueError, TypeError, RuntimeError):
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        raise InputError(
            f"the model returned {cite(repr(returned))}, which is no number or array of numbers",
            hint=WHAT_TO_RETURN,
        )
    if np.isnan(array).any():
        raise InputError("the model returned NaN")
    return array.astype(np.float64)
