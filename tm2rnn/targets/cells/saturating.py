"""Threshold gates as the units of a tanh RNN, an LSTM or a GRU.

A gate x is held as the neuron h = a (2x - 1), where the amplitude a is 1, or tanh(1) in an LSTM.
Its pre-activation is G (d - 1/2), for the gate's drive d and a gain G. An LSTM's forget gate and a
GRU's update gate are held shut by their biases, and the other gates open.

The invariant is that every x, as read from h, is within e of 0 or 1. A drive with absolute weights
that add up to F is then off by at most F e. So the invariant holds again if

    G (1/2 - F e - rounding) >= atanh(1 - shortfall) + noise

where the shortfall is the share of 2e that the cell leaves to tanh. Each gate gets the least gain
that satisfies this, and e is chosen to make the greatest gain least.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tm2rnn.core.affine import Affine, combine
from tm2rnn.core.exact import Rational
from tm2rnn.core.floats import FloatType, rounded_down
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.network.weights import Weights
from tm2rnn.targets.cells.gates import Gates, too_many_inputs
from tm2rnn.targets.cells.rounding import (
    TOKEN_AND_BIASES,
    activation_error,
    sum_error,
    unit_roundoff,
)

NOISE = 0.5
"""By how much noise may move any pre-activation."""

_ERRORS_TRIED = [2.0 ** -(half / 2) for half in range(8, 40)]
_GAIN_STEP = 8


class Saturating(NamedTuple):
    """How a kind of cell spends the error that it may add to h / a."""

    amplitude: float
    blocks: Sequence[int]
    """Its blocks of rows in PyTorch's order: 0 for the gates' own, 1 if open and -1 if shut."""
    tanh_share: float
    leak_share: float = 0
    """For how far each of the cell's own gates is from fully open or shut."""
    fan_in_factor: float = 1
    has_cell_state: bool = False


TANH = Saturating(1, (0,), 1)
# |h / a - 1| <= 0.69 shortfall + 2.45 leak, as the slope of tanh is below 0.52 near 1.
LSTM = Saturating(math.tanh(1), (1, -1, 0, 1), 3 / 4, 1 / 6, has_cell_state=True)
# |h - 1| <= shortfall + 2 leak. The reset gate's leak, at most e / 2, scales the recurrent sum.
GRU = Saturating(1, (1, -1, 0), 1 / 2, 1 / 4, fan_in_factor=5 / 4)


class SaturatedLayer(NamedTuple):
    network: Network
    """The rows of the gates' own block, and the read-outs, over h. Its numbers are not exact."""
    biases: Sequence[float]
    """For each block of rows, what is added to all its biases."""
    tolerance: float


def saturated_layer(gates: Gates, cell: Saturating, floats: FloatType) -> SaturatedLayer:
    network = gates.network
    gains, leak = _least_gains(gates, cell, floats)
    scale, half = Rational(1 / (2 * cell.amplitude)), Rational(1, 2)
    from_h = {gate: Affine({gate: scale}, half) for gate in range(network.neurons)}
    exact_gains = list(map(Rational, gains.tolist()))
    drives = [
        combine([(gain, drive.substitute(from_h))], -gain * half)
        for gain, drive in zip(exact_gains, network.weights.drives, strict=True)
    ]
    tokens = [
        {at: exact_gains[at] * x for at, x in each.items()} for each in network.weights.tokens
    ]
    readouts, level = network.readouts, Rational(cell.amplitude)
    over_h = replace(
        network,
        weights=Weights(drives, tokens),
        initial={at: level if at in network.initial else -level for at in range(network.neurons)},
        readouts=replace(
            readouts,
            probes={name: form.substitute(from_h) for name, form in readouts.probes.items()},
            logits=[form.substitute(from_h) for form in readouts.logits],
        ),
    )
    bias = _rounded_up(-math.log(leak) + NOISE, floats) if leak else 0
    # Adding a small term can lose no more than that term, so rounding at most doubles the noise.
    width = network.neurons + TOKEN_AND_BIASES
    tolerance = NOISE / (2 * (width + sum_error(width, width, floats)))
    return SaturatedLayer(over_h, [sign * bias for sign in cell.blocks], rounded_down(tolerance))


def _least_gains(
    gates: Gates, cell: Saturating, floats: FloatType
) -> tuple[NDArray[np.float64], float]:
    """Each gate's gain, and how far the cell's own gates may leak."""
    fan_ins, roundings = _sensitivities(gates.network.weights.drives, gates.token_weights, floats)
    probes = gates.flag_probes
    probe_fan_ins, probe_roundings = _sensitivities(probes, [[0]] * len(probes), floats)
    inexactness = activation_error(floats)

    def candidates() -> Iterator[tuple[NDArray[np.float64], float]]:
        for error in _ERRORS_TRIED:
            spare = 2 * error - inexactness
            margins = 1 / 2 - cell.fan_in_factor * fan_ins * error - roundings
            probe_margins = 1 / 2 - probe_fan_ins * error - probe_roundings
            if spare > 0 and (margins > 0).all() and (probe_margins > 0).all():
                needed = math.atanh(1 - cell.tanh_share * spare) + NOISE
                yield np.ceil(needed / margins * _GAIN_STEP) / _GAIN_STEP, cell.leak_share * spare

    best = min(candidates(), key=lambda each: each[0].max(initial=0), default=None)
    if best is None:
        raise too_many_inputs(gates, floats)
    return best


def _sensitivities(
    forms: Sequence[Affine[int]], token_weights: Sequence[Sequence[float]], floats: FloatType
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each form: F, and the most that rounding its weights and its sum can add to it."""
    fan_ins, roundings = [], []
    for form, tokens in zip(forms, token_weights, strict=True):
        fan_in = float(sum(map(abs, form.terms.values())))
        bias = abs(float(sum(form.terms.values())) / 2 + float(form.constant)) + 1 / 2
        # |h| / a is at most 1 + 2e, which is at most 9/8.
        magnitude = 9 / 16 * fan_in + bias + max(abs(each) for each in tokens)
        terms = len(form.terms) + TOKEN_AND_BIASES
        fan_ins.append(fan_in)
        roundings.append(sum_error(terms, magnitude, floats) + unit_roundoff(floats) * magnitude)
    return np.array(fan_ins), np.array(roundings)


def _rounded_up(bias: float, floats: FloatType) -> float:
    """With room for the rounding of the sum that it is part of."""
    return math.ceil((bias + sum_error(TOKEN_AND_BIASES, bias, floats)) * _GAIN_STEP) / _GAIN_STEP
