"""One step of a model over boxes of hidden states, with room for every rounding in its type.

A *box* is a lower and an upper bound for each number of a state. The bounds are computed in
float64, and allow for that rounding too. A sum of short binary fractions does not round at all, so
a ReLU layer that computes exactly keeps a single state as a single point.

In a ReLU layer, two neurons with nearly the same weights rise and fall together, and the next step
may read only their difference, as in a robust export. Separate bounds would lose that. So the box
bounds such a pair's difference, in place of its first neuron.
"""

from collections.abc import Callable
from typing import NamedTuple, assert_never

import numpy as np

from tm2rnn.analysis.auditing.reference import Ints
from tm2rnn.analysis.driving import Floats
from tm2rnn.core.floats import FLOAT64, FloatType
from tm2rnn.ir.trained import Linear, RecurrentLayer, TrainedModel
from tm2rnn.targets.cells.rounding import activation_error, sum_error, unit_roundoff

_TWIN_DISTANCE = 0.5
"""Of two rows, as a share of the shorter one's length."""


class Box(NamedTuple):
    """Each bound has a row for each box."""

    low: Floats
    high: Floats

    @property
    def size(self) -> Floats:
        return np.maximum(np.abs(self.low), np.abs(self.high))

    def widened(self, error: Floats | float) -> "Box":
        return Box(self.low - error, self.high + error)

    def plus(self, other: "Box") -> "Box":
        return Box(self.low + other.low, self.high + other.high)

    def times(self, other: "Box") -> "Box":
        products = [x * y for x in self for y in other]
        return Box(np.minimum.reduce(products), np.maximum.reduce(products))

    def columns(self, which: slice | Ints) -> "Box":
        return Box(self.low[:, which], self.high[:, which])

    def through(self, weight: Floats, bias: Floats | float = 0) -> "Box":
        centre = (self.low + self.high) / 2 @ weight.T + bias
        radius = (self.high - self.low) / 2 @ np.abs(weight.T)
        return Box(centre - radius, centre + radius)


class Twins(NamedTuple):
    first: Ints
    second: Ints

    def reading(self, weight: Floats) -> Floats:
        """Weights on the neurons, as weights on the numbers that a box bounds."""
        rewritten = weight.copy()
        rewritten[:, self.second] += weight[:, self.first]
        return rewritten

    def neuron_sizes(self, box: Box) -> Floats:
        sizes = box.size
        sizes[:, self.first] += sizes[:, self.second]
        return sizes

    def differences(self, neurons: Box) -> Box:
        """Rounded outwards."""

        def difference(x: Floats, y: Floats, outwards: float) -> Floats:
            is_exact = ((x - y) + y == x) & (x - (x - y) == y)
            return np.where(is_exact, x - y, np.nextafter(x - y, outwards))

        one, other = neurons.columns(self.first), neurons.columns(self.second)
        return Box(
            difference(one.low, other.high, -np.inf), difference(one.high, other.low, np.inf)
        )


_NO_TWINS = Twins(np.zeros(0, np.int64), np.zeros(0, np.int64))


class _Sum(NamedTuple):
    """A linear layer, and what it reads."""

    linear: Linear
    box: Box
    twins: Twins

    def exact(self, rows: Callable[[Floats], Floats] = lambda each: each) -> Box:
        """`rows` may combine the layer's rows."""
        return self.box.through(
            self.twins.reading(rows(self.linear.weight)), rows(self.linear.bias)
        )

    @property
    def magnitude(self) -> Floats:
        weight, bias = self.linear
        return self.twins.neuron_sizes(self.box) @ np.abs(weight.T) + np.abs(bias)

    @property
    def grain(self) -> Floats:
        """For each box, a power of two that divides every term, or 0 unless it is a point."""
        is_point = (self.box.low == self.box.high).all(axis=1, keepdims=True)
        if not is_point.any():
            return np.zeros(is_point.shape)
        weight, bias, read = map(_grains, (*self.linear, self.box.low))
        products = weight.min() * read.min(axis=1, keepdims=True)
        return np.where(is_point, np.minimum(products, bias.min()), 0)


class IntervalModel:
    """Its boxes have the columns of `StockModel`'s states."""

    def __init__(self, model: TrainedModel) -> None:
        self._model, self._floats = model, model.floats
        self._twins = [_find_twins(x) if model.cell == "relu" else _NO_TWINS for x in model.layers]
        self._vectors = np.eye(len(model.tokens)) if model.embedding is None else model.embedding
        self._roundoff = unit_roundoff(model.floats) + 4 * unit_roundoff(FLOAT64)
        self._underflow = _least_error(model.floats)

    def initial(self) -> Box:
        parts = []
        for layer, twins in zip(self._model.layers, self._twins, strict=True):
            h0 = Box(layer.h0[None].copy(), layer.h0[None].copy())
            h0.low[:, twins.first], h0.high[:, twins.first] = twins.differences(h0)
            parts += [Box(layer.c0[None], layer.c0[None])] * (self._model.cell == "lstm") + [h0]
        return _joined(parts)

    def step(self, box: Box, indices: Ints) -> Box:
        below, below_twins = Box(*[self._vectors[indices]] * 2), _NO_TWINS
        parts, at = list[Box](), 0
        for layer, twins in zip(self._model.layers, self._twins, strict=True):
            size, cells = len(layer.h0), box
            if self._model.cell == "lstm":
                cells = box.columns(slice(at, at := at + size))
            hidden = box.columns(slice(at, at := at + size))
            sums = (
                _Sum(layer.from_input, below, below_twins),
                _Sum(layer.from_hidden, hidden, twins),
            )
            match self._model.cell:
                case "relu":
                    parts.append(self._relu(*sums))
                case "tanh":
                    parts.append(self._tanh(self._added(*sums)))
                case "lstm":
                    parts += self._lstm(self._added(*sums), cells)
                case "gru":
                    parts.append(self._gru(*sums))
                case other:
                    assert_never(other)
            below, below_twins = parts[-1], twins
        return _joined(parts)

    def leads(self, box: Box) -> Floats:
        """Lower bounds on output i less output j, shaped (boxes, i, j)."""
        head, outputs = self._model.head, max(self._model.outputs, 2)
        if self._model.outputs == 1:
            head = Linear(
                np.vstack([0 * head.weight, head.weight]),
                np.append(self._model.threshold, head.bias),
            )
        top = _Sum(head, box.columns(slice(-head.weight.shape[1], None)), self._twins[-1])
        errors = self._error(top)
        lows = [top.exact(lambda rows, at=at: rows[at] - rows).low for at in range(outputs)]  # type: ignore[misc]
        leads: Floats = np.stack(lows, axis=1) - errors[:, :, None] - errors[:, None, :]
        return leads

    def _error(self, *sums: _Sum) -> Floats:
        """The most that rounding adds to their total. It is infinite if they could overflow."""
        terms, magnitude = (
            sum(x.linear.weight.shape[1] + 1 for x in sums),
            sum(x.magnitude for x in sums),
        )
        share = sum_error(terms, 1, self._floats) + 4 * sum_error(terms, 1, FLOAT64)
        error = share * magnitude + terms * self._underflow * (
            1 + sum(np.abs(x.linear.weight).max() + x.box.size.max() for x in sums)
        )
        grain = np.minimum.reduce([x.grain for x in sums])
        if grain.any():
            # In any order, a partial sum is at most the total of the terms that have its sign.
            reach = (magnitude + np.abs(sum(x.exact().low for x in sums))) / 2
            # The spare bits are for the sums and differences of rows that are taken here.
            room = 2.0 ** min(self._floats.precision, FLOAT64.precision - 4)
            error = np.where((reach <= grain * room) & (grain > 2 * self._underflow), 0, error)
        return np.where(magnitude + error < float(self._floats.largest), error, np.inf)

    def _added(self, *sums: _Sum) -> Box:
        first, *others = (each.exact() for each in sums)
        for other in others:
            first = first.plus(other)
        return first.widened(self._error(*sums))

    def _rounded(self, box: Box) -> Box:
        return box.widened(self._roundoff * box.size + self._underflow)

    def _tanh(self, box: Box) -> Box:
        return Box(*map(np.tanh, box)).widened(activation_error(self._floats))

    def _sigmoid(self, box: Box) -> Box:
        exact = Box(*((1 + np.tanh(side / 2)) / 2 for side in box))
        return exact.widened(activation_error(self._floats))

    def _relu(self, from_input: _Sum, from_hidden: _Sum) -> Box:
        levels, (first, second) = self._added(from_input, from_hidden), from_hidden.twins
        low, high = (np.maximum(side, 0) for side in levels)
        if len(first):
            errors = self._error(from_input, from_hidden)
            one, other = (
                x.exact(lambda rows: rows[first] - rows[second]) for x in (from_input, from_hidden)
            )
            apart = one.plus(other).widened(errors[:, first] + errors[:, second])
            # A ReLU may shrink a difference, but not if the neuron that would fall is on.
            least = np.where(
                low[:, first] > 0, np.minimum(apart.low, low[:, first]), np.minimum(apart.low, 0)
            )
            most = np.where(
                low[:, second] > 0,
                np.maximum(apart.high, -low[:, second]),
                np.maximum(apart.high, 0),
            )
            separate = from_hidden.twins.differences(Box(low, high))
            low[:, first], high[:, first] = (
                np.maximum(least, separate.low),
                np.minimum(most, separate.high),
            )
        return Box(low, high)

    def _lstm(self, levels: Box, cells: Box) -> list[Box]:
        opened, kept, fresh, shown = _blocks(levels, 4)
        remembered = self._rounded(self._sigmoid(kept).times(cells))
        added = self._rounded(self._sigmoid(opened).times(self._tanh(fresh)))
        cells = self._rounded(remembered.plus(added))
        return [cells, self._rounded(self._sigmoid(shown).times(self._tanh(cells)))]

    def _gru(self, from_input: _Sum, from_hidden: _Sum) -> Box:
        reset, update, _ = map(self._sigmoid, _blocks(self._added(from_input, from_hidden), 3))
        given, recalled = (_blocks(self._added(each), 3)[2] for each in (from_input, from_hidden))
        fresh = self._tanh(self._rounded(given.plus(self._rounded(reset.times(recalled)))))
        hidden = from_hidden.box
        # (1 - z) n + z h is linear in each of z, n and h, so its extremes are at corners.
        corners = [(1 - z) * n + z * h for z in update for n in fresh for h in hidden]
        mixed = Box(np.minimum.reduce(corners), np.maximum.reduce(corners))
        return mixed.widened(4 * (self._roundoff * (fresh.size + hidden.size) + self._underflow))


def _grains(numbers: Floats) -> Floats:
    """The greatest power of two, up to 1, that divides each."""
    fractions, exponents = np.frexp(numbers)
    digits = np.ldexp(fractions, FLOAT64.precision).astype(np.int64)
    grains = np.ldexp(digits & -digits, exponents - FLOAT64.precision)
    return np.where(numbers == 0, 1, np.minimum(grains, 1))


def _joined(parts: list[Box]) -> Box:
    return Box(*(np.concatenate(side, axis=1) for side in zip(*parts, strict=True)))


def _blocks(box: Box, count: int) -> list[Box]:
    return [Box(*sides) for sides in zip(*(np.split(x, count, axis=1) for x in box), strict=True)]


def _least_error(floats: FloatType) -> float:
    """Hardware may flush what is below the least normal float32, and rounds a float16 there."""
    return max(2.0**-126, 2.0 ** (floats.least_exponent - floats.precision))


def _find_twins(layer: RecurrentLayer) -> Twins:
    """Any pairs are sound. Those that help are each other's nearest rows, and close."""
    rows = np.hstack([layer.from_input.weight, layer.from_hidden.weight])
    squares = (rows * rows).sum(axis=1)
    distances = squares[:, None] + squares - 2 * rows @ rows.T
    np.fill_diagonal(distances, np.inf)
    own, nearest = np.arange(len(rows)), distances.argmin(axis=1)
    is_close = distances[own, nearest] < _TWIN_DISTANCE**2 * np.minimum(squares, squares[nearest])
    first = np.flatnonzero((nearest[nearest] == own) & (own < nearest) & is_close)
    return Twins(first, nearest[first])
