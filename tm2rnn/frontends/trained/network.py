"""A ReLU RNN of one layer as a network. A float is a binary fraction, so nothing is rounded."""

from collections.abc import Iterable

import numpy as np

from tm2rnn.core import limits
from tm2rnn.core.affine import Affine, combine
from tm2rnn.core.errors import InputError
from tm2rnn.core.exact import ONE, ZERO, Rational
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.core.names import cite, counted
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.network.readouts import MARGIN, Readouts
from tm2rnn.ir.network.weights import Weights
from tm2rnn.ir.trained import Array, Linear, TrainedModel


def exact_network(model: TrainedModel) -> Network:
    _require_exact_form(model)
    (layer,), alphabet = model.layers, tuple(x for x in model.tokens if x != BOUNDARY)
    inputs = _rows(layer.from_input)
    drives = [
        combine([(1, x)], y.constant) for x, y in zip(_rows(layer.from_hidden), inputs, strict=True)
    ]
    initial, columns = _vector(layer.h0), {}
    for at, token in enumerate(model.tokens):
        read = {at: ONE} if model.embedding is None else _vector(model.embedding[at])
        columns[token] = _nonzero(each.evaluate(read) - each.constant for each in inputs)
    if not model.reads_boundary:
        # Every network reads `$` first, so here that step leads from h_0 back to h_0.
        steps = (initial.get(at, ZERO) - drive.evaluate(initial) for at, drive in enumerate(drives))
        columns[BOUNDARY] = _nonzero(steps)
    return Network(
        model.name,
        alphabet=alphabet,
        neuron_names=tuple(f"h{at}" for at in range(len(drives))),
        units=len(drives),
        weights=Weights(drives, [columns[token] for token in (*alphabet, BOUNDARY)]),
        initial=initial,
        readouts=_readouts(model, (*alphabet, BOUNDARY)),
        layout=None,
    )


def _require_exact_form(model: TrainedModel) -> None:
    first = model.layers[0]
    if model.cell != "relu" or len(model.layers) > 1:
        fault = f"has {counted(len(model.layers), f'{model.cell} layer')}"
    elif first.from_hidden.weight.size + len(first.h0) * len(model.tokens) > limits.LOADED_WEIGHTS:
        fault = f"is past the limit of {limits.LOADED_WEIGHTS:,} weights"
    elif (first.h0 < 0).any():
        fault = "starts from a negative state"
    elif model.next_tokens and BOUNDARY not in model.next_tokens:
        fault = "has no logit for the end, '$'"
    elif not model.next_tokens and model.outputs > 2:
        fault = "has more than two classes"
    else:
        return
    hint = "'audit' takes any recurrent model"
    raise InputError(f"{cite(model.name)} {fault}, so it is no one-layer ReLU network", hint=hint)


def _readouts(model: TrainedModel, tokens: Iterable[str]) -> Readouts:
    outputs = _rows(model.head)
    if model.next_tokens:
        return Readouts({}, [outputs[model.next_tokens.index(x)] for x in tokens], predicts=True)
    threshold: Affine[int] = Affine({}, Rational(model.threshold))
    classes = [threshold, *outputs] if len(outputs) == 1 else outputs
    margin = combine([(1, classes[model.accept_class]), (-1, classes[1 - model.accept_class])])
    return Readouts({MARGIN: margin}, [Affine({}) for _ in tokens], predicts=False)


def _rows(linear: Linear) -> list[Affine[int]]:
    return [Affine(_vector(row), Rational(float(bias))) for row, bias in zip(*linear, strict=True)]


def _vector(array: Array) -> dict[int, Rational]:
    return {int(at): Rational(float(array[at])) for at in np.flatnonzero(array)}


def _nonzero(values: Iterable[Rational]) -> dict[int, Rational]:
    return {at: value for at, value in enumerate(values) if value}
