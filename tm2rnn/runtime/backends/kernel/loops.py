"""The kernel's two compiled loops: one takes runs to their ends, and one records read-outs."""

from typing import NamedTuple

from tm2rnn.core.jit import Loop, Words, inlined
from tm2rnn.core.lookup import Lookup, insert, slot_for
from tm2rnn.runtime.backends.kernel.pattern_step import (
    STEPS_BETWEEN_TRIES,
    Patterns,
    enter,
    find_edge,
    leave,
    take_edge,
)
from tm2rnn.runtime.backends.kernel.statuses import DECLINED, ENDED, NEEDS_PATTERN, OK, WATCHED
from tm2rnn.runtime.backends.kernel.step import (
    ACTIVE,
    STEPS,
    UNTIL,
    Layer,
    State,
    activate,
    is_padding,
    next_token,
    scatter,
)
from tm2rnn.runtime.backends.kernel.values import short, store


class Recorder(NamedTuple):
    """Numbers the distinct rows of read-outs from 1, and lists each step's number."""

    first_step: int
    numbers: Words
    distinct: Lookup
    most_distinct: int
    # The state after `$`, in which every string begins. The count is -1 if that needs tails.
    restart_count: int
    restart_neurons: Words
    restart_heads: Words


@Loop
def advance(tables: tuple[Layer, Patterns, int], row: tuple[State], steps: int) -> int:
    """The last of the tables says how many read-outs are watched."""
    (layer, patterns, watched), (state,) = tables, row
    stop, next_try = min(state.counts[UNTIL], state.counts[STEPS] + steps), state.counts[STEPS]
    while state.counts[STEPS] < stop:
        if patterns.are_used and next_try <= state.counts[STEPS] < stop - 1 and is_padding(state):
            started = state.counts[STEPS]
            if _follow_patterns(layer, patterns, state, stop - 1) == NEEDS_PATTERN:
                return NEEDS_PATTERN
            next_try = max(started + STEPS_BETWEEN_TRIES, state.counts[STEPS] + 1)
        status = scatter(layer, state, next_token(layer, state))
        if status != OK:
            return status
        for read_out in range(layer.matrix.neurons, layer.matrix.neurons + watched):
            if state.are_long[read_out]:
                return DECLINED
            if state.heads[read_out]:
                return WATCHED
        activate(layer, state)
    return ENDED if state.counts[STEPS] == state.counts[UNTIL] else OK


@inlined
def _follow_patterns(layer: Layer, patterns: Patterns, state: State, stop: int) -> int:
    status, cursor = enter(layer, patterns, state)
    if status != OK:
        return status
    step = state.counts[STEPS]
    while status == OK and step < stop:
        status, edge = find_edge(layer, patterns, state, cursor)
        if status == OK:
            cursor, step = take_edge(patterns, cursor, edge), step + 1
    leave(layer, patterns, state, cursor, step)
    return status


@Loop
def record(tables: tuple[Layer, Recorder], row: tuple[State], steps: int) -> int:
    """The layer's padding is the token `$`, which leads to the restart state."""
    (layer, recorder), (state,) = tables, row
    first, width = layer.matrix.neurons, layer.matrix.height - layer.matrix.neurons
    distinct = recorder.distinct
    while state.counts[STEPS] < min(state.counts[UNTIL], recorder.first_step + steps):
        token = next_token(layer, state)
        status = scatter(layer, state, token)
        if status != OK:
            return status
        for read_out in range(first, first + width):
            if state.are_long[read_out]:
                return DECLINED
        if token == layer.padding and recorder.restart_count < 0:
            return DECLINED
        slot = slot_for(distinct, state.heads, first, width)
        if not distinct.slots[slot]:
            found = distinct.entries[0] // (2 + width)
            if found == recorder.most_distinct:
                return OK
            insert(distinct, slot, state.heads, first, width, found + 1)
        number = distinct.entries[distinct.slots[slot]]
        recorder.numbers[state.counts[STEPS] - recorder.first_step] = number
        if token != layer.padding:
            activate(layer, state)
            continue
        for at in range(recorder.restart_count):
            state.neurons[at] = recorder.restart_neurons[at]
            store(state.values, at, short(recorder.restart_heads[at]))
        state.counts[ACTIVE] = recorder.restart_count
        state.counts[STEPS] += 1
    return OK
