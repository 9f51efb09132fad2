"""Bounds on the error that floats add to a noisy sum, in whatever order it is taken."""

from tm2rnn.core.floats import FLOAT32, FloatType

TOKEN_AND_BIASES = 3
"""The terms of a sum that come from no neuron."""

# A layer rounds its two products to the type, and then their sum.
_ROUNDINGS_TO_THE_TYPE = 3


def unit_roundoff(floats: FloatType) -> float:
    return 2.0**-floats.precision


def activation_error(floats: FloatType) -> float:
    """Runtimes approximate tanh and the sigmoid to a few units in the last place of a float32."""
    return max(4 * unit_roundoff(floats), 2.0**-19)


def sum_error(terms: int, magnitude: float, floats: FloatType) -> float:
    """For this many terms, whose absolute values add up to `magnitude`.

    Half-precision types are taken to add up in float32, as hardware does.
    """
    roundoff = min(unit_roundoff(floats), unit_roundoff(FLOAT32)) * (terms + 1)
    growth = roundoff / (1 - roundoff) if roundoff < 1 else float("inf")
    return (growth + _ROUNDINGS_TO_THE_TYPE * unit_roundoff(floats)) * magnitude
