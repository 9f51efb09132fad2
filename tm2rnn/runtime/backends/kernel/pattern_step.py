"""The compiled step from one activation pattern to the next. patterns.py defines the terms.

The cache is one array of integers, `book`, which holds three kinds of record:

    pattern   its first test; its number of registers; and its number of neurons, and those
    test      two bounds on a register; the next register's test, or else the edge, for a value
              within the bounds; and the test to try for any other value
    edge      the next pattern; then, for each of its registers: source, weight, offset, max bits.
              The edge's notes lie before it, last first

The bounds are on twice the head, so that an odd number can stand for what lies between two heads.

A pattern holds a pair's value in its first neuron alone. That is not the true hidden state, but has
the same read-outs and the same next state. So a general step always follows the last edge.
"""

from typing import NamedTuple

from tm2rnn.core.jit import Words, inlined
from tm2rnn.core.lookup import Lookup, value_for
from tm2rnn.runtime.backends.kernel.statuses import DECLINED, NEEDS_PATTERN, OK
from tm2rnn.runtime.backends.kernel.step import ACTIVE, KEPT, STEPS, Layer, State, is_pair
from tm2rnn.runtime.backends.kernel.values import (
    SIZE,
    WORD_BITS,
    Live,
    Value,
    is_ready,
    load,
    make_ready,
    short,
    store,
)

MISSING, UNSUPPORTED = 0, -1
"""What a test or the lookup can hold in place of an address."""

MAX_REGISTERS = 16

STEPS_BETWEEN_TRIES = 32
"""How long a run takes general steps, once it has found no pattern to follow."""


class Patterns(NamedTuple):
    """A pattern's key has, for each active neuron, twice its number plus 1 if it is exactly 1.

    After NEEDS_PATTERN, the state holds that key; or for an edge, minus the address of its pattern
    and then two bounds on each register.
    """

    are_used: int
    may_learn: int
    addresses: Lookup
    book: Words


class Cursor(NamedTuple):
    """A run that follows patterns. Its registers move to and fro between two lists."""

    pattern: int
    registers: Words
    spare: Words


@inlined
def enter(layer: Layer, patterns: Patterns, state: State) -> tuple[int, Cursor]:
    """A status, and the cursor if that is OK. The sums are lost."""
    at = units = registers = 0
    is_supported = True
    while at < state.counts[ACTIVE]:
        neuron, value = state.neurons[at], load(state.values, at)
        if is_pair(layer, state, at):
            at += 1
            value = short(value.head - load(state.values, at).head)
        at += 1
        is_supported &= not (value.foot or (value.head | value.scale) >> WORD_BITS)
        is_one = value.head == 1 << layer.format.fraction_bits and not value.scale
        units += 1
        state.key[units] = 2 * neuron + is_one
        if not is_one:
            store(state.sums, registers, value)
            registers += 1
    state.key[0], pattern = units, UNSUPPORTED
    if is_supported and registers <= MAX_REGISTERS:
        pattern = value_for(patterns.addresses, state.key)
    return _status_of(patterns, pattern), Cursor(pattern, state.sums, state.values)


@inlined
def _status_of(patterns: Patterns, address: int) -> int:
    if address > 0:
        return OK
    return NEEDS_PATTERN if address == MISSING and patterns.may_learn else DECLINED


@inlined
def find_edge(layer: Layer, patterns: Patterns, state: State, cursor: Cursor) -> tuple[int, int]:
    """A status, and the edge if that is OK. The edge's registers are then in the spare list."""
    book, format, count = patterns.book, layer.format, patterns.book[cursor.pattern + 1]
    link = book[cursor.pattern]
    for register in range(count):
        value = _register(cursor.registers, register)
        if not is_ready(format, value):
            live = Live(state.limbs, cursor.registers, count, state.kept, 0)
            status = make_ready(format, live, register)
            if status != OK:
                return status, link
            value = _register(cursor.registers, register)
        low, high = _bounds_on(value)
        while link != MISSING and not (book[link] <= low and high <= book[link + 1]):
            link = book[link + 3]
        if link != MISSING:
            link = book[link + 2]
    if link <= MISSING:
        state.key[0], state.key[1] = 1 + 2 * count, -cursor.pattern
        for register in range(count):
            at = 2 + 2 * register
            state.key[at], state.key[at + 1] = _bounds_on(_register(cursor.registers, register))
        return _status_of(patterns, link), link

    for register in range(book[book[link] + 1]):
        move = link + 1 + 4 * register
        value, weight = _register(cursor.registers, book[move]), book[move + 1]
        head, scale = value.head >> format.weight_bits, value.scale >> format.weight_bits
        if weight and (head | scale) >> book[move + 3]:
            return DECLINED, link
        moved = Value(head * weight + book[move + 2], scale * weight, value.first, value.last, 0, 0)
        store(cursor.spare, register, moved)
    return OK, link


@inlined
def _bounds_on(value: Value) -> tuple[int, int]:
    has_tail = value.scale != 0
    return 2 * value.head + has_tail, 2 * (value.head + value.scale) - has_tail


@inlined
def _register(registers: Words, register: int) -> Value:
    """Patterns are not used with feet, and saying so here spares the work on those."""
    at = SIZE * register
    return Value(registers[at], registers[at + 1], registers[at + 2], registers[at + 3], 0, 0)


@inlined
def take_edge(patterns: Patterns, cursor: Cursor, edge: int) -> Cursor:
    return Cursor(patterns.book[edge], cursor.spare, cursor.registers)


@inlined
def leave(layer: Layer, patterns: Patterns, state: State, cursor: Cursor, step: int) -> None:
    """A pattern lists its registers first, and then its ones."""
    book, one = patterns.book, short(1 << layer.format.fraction_bits)
    registers, listed = book[cursor.pattern + 1], cursor.pattern + 2
    for at in range(book[listed]):
        state.neurons[at] = book[listed + 1 + at]
        store(state.values, at, load(cursor.registers, at) if at < registers else one)
    state.counts[ACTIVE], state.counts[KEPT], state.counts[STEPS] = book[listed], 0, step
