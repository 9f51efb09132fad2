"""The compiled step. It is exact, or else it says why it cannot be taken.

A step has two halves. `scatter` adds each active neuron's column into the sums of the next step's
neurons and of the read-outs. `activate` makes the positive sums the new active neurons.
"""

from typing import NamedTuple

import numpy as np

from tm2rnn.core.jit import Words, called, inlined
from tm2rnn.runtime.backends.kernel.statuses import DECLINED, NEEDS_FEET, OK, OVERFLOW
from tm2rnn.runtime.backends.kernel.values import (
    WORD_BITS,
    Format,
    Live,
    Value,
    is_long,
    is_ready,
    load,
    make_ready,
    may_be_negative,
    may_be_positive,
    shifted_down,
    short,
    store,
    sum_of_feet,
    with_head,
)

STEPS, UNTIL, ACTIVE, KEPT, FIRST_TOKEN, LAST_TOKEN = range(6)
"""The slots of `State.counts`. Step t reads token FIRST_TOKEN + t, if that is before LAST_TOKEN."""
COUNTS = 6

UNREPRESENTABLE = -1

_LARGEST_SUM = 2.0 ** (WORD_BITS + 1)
# Relative to the terms' total size: far above what rounding can do to millions of them.
_ESTIMATE_ERROR = 2.0**-28
_ESTIMATE_UNIT = 2.0**30


class Matrix(NamedTuple):
    """Weights times 2^weight_bits, by column: first the neurons', then the tokens'.

    Rows are the neurons and then the read-outs.
    """

    neurons: int
    height: int
    starts: Words
    rows: Words
    weights: Words
    heaviest: Words  # Each column's largest weight, or UNREPRESENTABLE.
    opposes_next: Words  # Whether the next column is this one negated.


class Layer(NamedTuple):
    """All that a step needs to know, besides the run's state."""

    matrix: Matrix
    format: Format
    biases: Words  # As heads.
    largest_bias: int
    tokens: Words
    padding: int


class State(NamedTuple):
    """h_t is the relu of the first `counts[ACTIVE]` values, and 0 for every other neuron."""

    counts: Words
    neurons: Words
    values: Words
    kept: Words  # Values that a caller wants to stay valid: the first `counts[KEPT]`.
    limbs: Words
    heads: Words  # Of the sums.
    are_long: Words  # Whether each sum has the rest of a value in `sums`.
    sums: Words
    scratch: Words
    key: Words  # A length, and a key for a lookup.


@inlined
def is_padding(state: State) -> bool:
    return bool(state.counts[FIRST_TOKEN] + state.counts[STEPS] >= state.counts[LAST_TOKEN])


@inlined
def next_token(layer: Layer, state: State) -> int:
    if is_padding(state):
        return layer.padding
    token: int = layer.tokens[state.counts[FIRST_TOKEN] + state.counts[STEPS]]
    return token


@inlined
def sum_at(state: State, row: int) -> Value:
    head = state.heads[row]
    return with_head(load(state.sums, row), head) if state.are_long[row] else short(head)


@inlined
def is_pair(layer: Layer, state: State, at: int) -> bool:
    """Whether this active neuron and the next act as one, with the difference of their heads."""
    neuron = state.neurons[at]
    if not layer.matrix.opposes_next[neuron] or at + 1 == state.counts[ACTIVE]:
        return False
    one, other = load(state.values, at), load(state.values, at + 1)
    return (
        state.neurons[at + 1] == neuron + 1
        and (one.scale, one.foot) == (other.scale, other.foot)
        and (not one.scale or (one.first, one.last) == (other.first, other.last))
        and (not one.foot or one.depth == other.depth)
        and is_ready(layer.format, short(one.head - other.head))
        and one.head >= other.head
        and not may_be_negative(layer.format, other)
    )


@inlined
def scatter(layer: Layer, state: State, token: int) -> int:
    matrix, format, count = layer.matrix, layer.format, state.counts[ACTIVE]
    for row in range(matrix.height):
        state.heads[row] = layer.biases[row]
    for row in range(matrix.height):
        state.are_long[row] = 0
    # Upper bounds on every sum's head and on the rest of it, to prove that none has overflowed.
    head_load, rest_load = float(layer.largest_bias), 0.0
    at = long_values = 0
    while at <= count:
        if at == count:
            column, value = matrix.neurons + token, short(1 << format.fraction_bits)
        elif is_pair(layer, state, at):
            column = state.neurons[at]
            value = short(load(state.values, at).head - load(state.values, at + 1).head)
            at += 1
        else:
            column, value = state.neurons[at], load(state.values, at)
            if not is_ready(format, value):
                live = Live(state.limbs, state.values, count, state.kept, state.counts[KEPT])
                status = make_ready(format, live, at)
                if status != OK:
                    return status
                value = load(state.values, at)
                if value.head < 0 and not is_long(value):
                    value = short(0)  # Its last digits have shown that the neuron is off.
        if matrix.heaviest[column] == UNREPRESENTABLE:
            return DECLINED
        head, heaviest = value.head >> format.weight_bits, float(matrix.heaviest[column])
        head_load += abs(head) * heaviest
        for entry in range(matrix.starts[column], matrix.starts[column + 1]):
            row = matrix.rows[entry]
            state.heads[row] = wrapping_sum(state.heads[row], matrix.weights[entry], head)
        if is_long(value):
            if may_be_negative(format, value):
                return NEEDS_FEET  # The sign lies in the tail.
            if abs(value.foot) * heaviest > _LARGEST_SUM / 2:
                return DECLINED
            rest = abs(value.scale) + shifted_down(abs(value.foot), value.depth)
            rest_load += ((rest >> format.weight_bits) + 1) * heaviest
            state.scratch[long_values] = at
            long_values += 1
        at += 1

    for each in range(long_values):
        status = _scatter_rest(layer, state, state.scratch[each], -2 * rest_load)
        if status != OK:
            return status
    if head_load + rest_load > _LARGEST_SUM and (
        _largest_head(layer, state, token) + rest_load > _LARGEST_SUM
    ):
        return OVERFLOW
    return OK


@inlined
def wrapping_sum(total: int, weight: int, number: int) -> int:
    """Computed modulo 2^64, so a sum that ends within a word is right even if a part overflows."""
    return int(np.int64(np.uint64(total) + np.uint64(weight) * np.uint64(number)))


@inlined
def _scatter_rest(layer: Layer, state: State, at: int, hopeless: float) -> int:
    """Adds an active neuron's tail and foot. A sum can have only one tail.

    It passes over each neuron whose head is so low that the neuron will be off in any case.
    """
    matrix, shift = layer.matrix, layer.format.weight_bits
    column, value = state.neurons[at], load(state.values, at)
    for entry in range(matrix.starts[column], matrix.starts[column + 1]):
        row, weight = matrix.rows[entry], matrix.weights[entry]
        if state.heads[row] < hopeless and row < matrix.neurons:
            continue
        total = load(state.sums, row) if state.are_long[row] else short(0)
        first, last = (value.first, value.last) if value.scale else (total.first, total.last)
        if total.scale and (total.first, total.last) != (first, last):
            return NEEDS_FEET
        fits, foot, depth = sum_of_feet(
            total.foot, total.depth, weight * value.foot, value.depth + shift
        )
        if not fits:
            return DECLINED
        scale = wrapping_sum(total.scale, weight, value.scale >> shift)
        store(state.sums, row, Value(0, scale, first, last, foot, depth))
        state.are_long[row] = (scale | foot) != 0
    return OK


@called
def _largest_head(layer: Layer, state: State, token: int) -> float:
    """A bound on the sums' heads, from floating point, for when large terms may have cancelled."""
    matrix, count, load_so_far = layer.matrix, state.counts[ACTIVE], 0.0
    for row in range(matrix.height):
        state.scratch[row] = int(layer.biases[row] / _ESTIMATE_UNIT)
    for at in range(count + 1):
        column, head = matrix.neurons + token, 1 << layer.format.fraction_bits
        if at < count:
            column, head = state.neurons[at], load(state.values, at).head
        units = head / _ESTIMATE_UNIT / (1 << layer.format.weight_bits)
        load_so_far += abs(units) * matrix.heaviest[column]
        if load_so_far > _LARGEST_SUM:
            return np.inf
        for entry in range(matrix.starts[column], matrix.starts[column + 1]):
            state.scratch[matrix.rows[entry]] += int(matrix.weights[entry] * units)
    largest = 0
    for row in range(matrix.height):
        largest = max(largest, abs(state.scratch[row]))
    return float(largest + count + 2 + load_so_far * _ESTIMATE_ERROR) * _ESTIMATE_UNIT


@inlined
def activate(layer: Layer, state: State) -> None:
    candidates = count = 0
    for neuron in range(layer.matrix.neurons):  # Without a branch, which would be mispredicted.
        state.scratch[candidates] = neuron
        candidates += (state.heads[neuron] > 0) | state.are_long[neuron]
    for candidate in range(candidates):
        neuron = state.scratch[candidate]
        value = sum_at(state, neuron)
        if not is_long(value) or may_be_positive(layer.format, value):
            state.neurons[count] = neuron
            store(state.values, count, value)
            count += 1
    state.counts[ACTIVE] = count
    state.counts[STEPS] += 1
