"""A test case for a ReLU cell, and the first place at which some hidden states are wrong."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tm2rnn.core.errors import InputError
from tm2rnn.core.floats import widened


@dataclass(frozen=True, eq=False, repr=False)
class RNNCase:
    """h_t = relu(W h_(t-1) + U[:, token] + b). No sum in it rounds, in any order."""

    W: NDArray[Any]
    U: NDArray[Any]
    b: NDArray[Any]
    h0: NDArray[Any]
    tokens: list[int]
    """Columns of U. The first is that of `$`, which is the last column."""
    hidden: NDArray[Any]
    """Shaped (tokens, neurons): the state after each token."""

    def check(self, hidden: Any) -> None:
        """Raise AssertionError unless these are the case's hidden states, bit for bit."""
        __tracebackhide__ = True  # pytest then points at the caller.
        if difference := first_difference(self.hidden.astype(np.float64), as_states(hidden)):
            step, neuron, exact, given = difference
            libraries = "ml_dtypes, " * (self.W.dtype.name == "bfloat16") + "numpy as np"
            raise AssertionError(
                f"the hidden states differ first at hidden[{step}, {neuron}]\n"
                f"  exact: {exact!r}\n  given: {given!r}\n"
                f"To reproduce it:\n    import {libraries}\n"
                f"    from tm2rnn.strategies import RNNCase\n    case = {self!r}"
            )

    def __repr__(self) -> str:
        def spelt(value: Any) -> str:
            if isinstance(value, list):
                return repr(value)
            return f"np.array({value.astype(np.float64).tolist()}, {value.dtype.name!r})"

        return f"RNNCase({', '.join(f'{x}={spelt(y)}' for x, y in vars(self).items())})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


def as_states(returned: Any) -> NDArray[Any]:
    """From an array, a tensor, or a list of either. Any axis for a batch of one is dropped."""
    rows = list(map(widened, returned)) if isinstance(returned, list | tuple) else widened(returned)
    try:
        states = np.asarray(rows)
        states = states if states.dtype == object and states.ndim else states.astype(np.float64)
    except (TypeError, ValueError):
        raise InputError(
            "hidden states are an array or a tensor, with a row for each step"
        ) from None
    is_batched = states.ndim == 3 and 1 in states.shape[:2]
    return states.reshape(-1, states.shape[-1]) if is_batched else states


def first_difference(
    exact: NDArray[Any], given: NDArray[Any]
) -> tuple[int, int, Any, float] | None:
    """The step, the neuron and the two values."""
    if exact.shape != given.shape:
        raise AssertionError(
            f"the hidden states have the shape {given.shape}, and not {exact.shape}"
        )
    for step, neuron in np.argwhere(exact != given)[:1].tolist():
        return step, neuron, exact.item(step, neuron), given.item(step, neuron)
    return None
