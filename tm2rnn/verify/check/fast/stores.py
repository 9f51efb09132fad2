"""Compares the interpreter's stores with the numbers that the network's layout reads out.

A count, or a track of a bounded store, is worked out from the cells. A number that spells a whole
stack, queue or half of a tape is compared with the cells only at the start and end of a run. In
between, an induction takes constant time a step: the number was right a step ago, and each action
changes it in a known way, so it is right now if it has changed in just that way.
"""

from typing import NamedTuple

from tm2rnn.core.jit import Words, called, inlined
from tm2rnn.runtime.backends.kernel.step import KEPT, Layer, State, sum_at
from tm2rnn.runtime.backends.kernel.values import (
    WORD_BITS,
    Value,
    is_long,
    load,
    short,
    store,
    with_head,
    with_limbs_pulled,
)
from tm2rnn.specs.interpreters import table_step
from tm2rnn.specs.interpreters.table_step import JOURNAL_LENGTH, Memory, RuleTables, cell_at
from tm2rnn.verify.check.fast.equality import are_equal, plus, times_power_of_two

COUNTER, STACK, QUEUE, LEFT_HALF, RIGHT_HALF = range(5)
"""The part of a store that a number describes."""

DIGITS, EXTENT, COUNT, FILLED = range(-4, 0)
"""What a number says of that part. From 0 up, it is a track of that plane of bits."""

IN_FULL, BY_CHANGE, CONFIRMED = range(3)
"""How the numbers that spell digits are next to be compared."""


class Numbers(NamedTuple):
    """Each of the layout's numbers. Those with DIGITS come first, and there are `spelt` of them."""

    total: int
    spelt: int
    first_row: int
    digits: Words
    stores: Words
    parts: Words
    readings: Words
    digit_bits: Words
    first_digit: Words  # Where `digits` lists the digit of each of the store's codes.
    track_firsts: Words
    track_strides: Words
    track_rows: Words
    capacities: Words  # The most cells that a track's part has room for.


class Cells(NamedTuple):
    """Cell i of a part has the index top + i * down."""

    store: int
    top: int
    down: int
    length: int


class Change(NamedTuple):
    """A step takes a number x to (x * 2^up + offset) / 2^down. A queue gains the digits `back`."""

    fits: bool
    up: int
    down: int
    offset: int
    back: int


@inlined
def stores_match(
    layer: Layer, rules: RuleTables, numbers: Numbers, state: State, memory: Memory, how: int
) -> bool:
    """Keeps the numbers that spell digits, for the next step's induction."""
    bits = layer.format.fraction_bits
    for number in range(numbers.total):
        found, reading = sum_at(state, numbers.first_row + number), numbers.readings[number]
        if reading == DIGITS:
            if how == IN_FULL and not _spells(layer, rules, numbers, state, memory, number):
                return False
            if how == BY_CHANGE and not _follows(layer, rules, numbers, state, memory, number):
                return False
            store(state.kept, number, found)
        elif reading == EXTENT:
            depth = _cells_of(rules, numbers, memory, number).length * numbers.digit_bits[number]
            fits, rest = plus(found, -1 << bits, 1, depth - bits)
            if not (fits and are_equal(layer.format, state.limbs, rest, short(0))):
                return False
        else:
            is_whole = found.head >= 0 and not (is_long(found) or found.head & ((1 << bits) - 1))
            if not is_whole or found.head >> bits != _whole_number(rules, numbers, memory, number):
                return False
    state.counts[KEPT] = numbers.spelt
    return True


@inlined
def _cells_of(rules: RuleTables, numbers: Numbers, memory: Memory, number: int) -> Cells:
    store, part = numbers.stores[number], numbers.parts[number]
    low, high, head = memory.lows[store], memory.highs[store], memory.positions[store]
    if part < LEFT_HALF:
        return Cells(store, low, 1, high - low) if part == QUEUE else Cells(store, high, -1, high)
    top, down, length = (
        (head, 1, high + 1 - head) if part == RIGHT_HALF else (head - 1, -1, head - low)
    )
    while length and not memory.cells[cell_at(rules, store, top + (length - 1) * down)]:
        length -= 1
    return Cells(store, top, down, length)


@inlined
def _digit_at(
    rules: RuleTables, numbers: Numbers, memory: Memory, number: int, cells: Cells, at: int
) -> int:
    code = memory.cells[cell_at(rules, cells.store, cells.top + at * cells.down)]
    return int(numbers.digits[numbers.first_digit[number] + code])


@inlined
def _whole_number(rules: RuleTables, numbers: Numbers, memory: Memory, number: int) -> int:
    cells, plane = _cells_of(rules, numbers, memory, number), numbers.readings[number]
    if plane == COUNT:
        return cells.length
    if cells.length > numbers.capacities[number]:
        return -1
    at, stride, rows = (
        numbers.track_firsts[number],
        numbers.track_strides[number],
        numbers.track_rows[number],
    )
    if plane == FILLED:
        return 0 if cells.length <= at else int(min((cells.length - 1 - at) // stride + 1, rows))
    track = 0
    while rows and at < cells.length:
        rows -= 1
        track |= (_digit_at(rules, numbers, memory, number, cells, at) >> plane & 1) << rows
        at += stride
    return track


@called
def _spells(
    layer: Layer, rules: RuleTables, numbers: Numbers, state: State, memory: Memory, number: int
) -> bool:
    """Takes off the number's digits one by one, which must leave 0."""
    format, bits = layer.format, numbers.digit_bits[number]
    cells, rest = (
        _cells_of(rules, numbers, memory, number),
        sum_at(state, numbers.first_row + number),
    )
    if bits > format.fraction_bits:
        return not cells.length and are_equal(format, state.limbs, rest, short(0))
    unit = 1 << (format.fraction_bits - bits)
    for at in range(cells.length):
        rest = with_limbs_pulled(format, state.limbs, rest, 0)
        head = rest.head - _digit_at(rules, numbers, memory, number, cells, at) * unit
        fits, rest = times_power_of_two(with_head(rest, head), bits)
        if not fits or abs(head) > 2 * unit:
            return False
        if not rest.depth:
            rest = Value(rest.head + rest.foot, rest.scale, rest.first, rest.last, 0, 0)
    return are_equal(format, state.limbs, rest, short(0))


@inlined
def _follows(
    layer: Layer, rules: RuleTables, numbers: Numbers, state: State, memory: Memory, number: int
) -> bool:
    """The old number and the expected one are both below 1, so the latter's head is exact."""
    format, change = layer.format, change_of(rules, numbers, memory, number)
    if not change.fits or change.down > format.fraction_bits:
        return False
    is_exact, expected = times_power_of_two(load(state.kept, number), change.up - change.down)
    depth = -format.fraction_bits
    if change.back:
        depth += _cells_of(rules, numbers, memory, number).length * numbers.digit_bits[number]
    offset = change.offset << (format.fraction_bits - change.down)
    fits, expected = plus(expected, offset, change.back, depth)
    found = sum_at(state, numbers.first_row + number)
    return is_exact and fits and are_equal(format, state.limbs, found, expected)


@inlined
def change_of(rules: RuleTables, numbers: Numbers, memory: Memory, number: int) -> Change:
    """What the actions in the journal have done to a count, or to a number that spells digits."""
    part, bits = numbers.parts[number], numbers.digit_bits[number]
    up = down = offset = back = used_bits = 0
    for entry in range(memory.counts[JOURNAL_LENGTH]):
        action, taken = memory.journal[2 * entry], memory.journal[2 * entry + 1]
        if rules.actions.stores[action] != numbers.stores[number]:
            continue
        opcode, operand = rules.actions.opcodes[action], rules.actions.operands[action]
        if part == COUNTER:
            offset += operand if opcode == table_step.ADD else -taken
            continue
        used_bits += 2 * bits
        if used_bits > WORD_BITS:
            break
        popped, pushed = _codes_moved(part, opcode, operand, taken)
        if opcode == table_step.ENQUEUE:
            back = (back << bits) + numbers.digits[numbers.first_digit[number] + operand]
        if popped >= 0:
            digit = numbers.digits[numbers.first_digit[number] + popped]
            up, offset = up + bits, (offset << bits) - (digit << down)
        if pushed >= 0:
            digit = numbers.digits[numbers.first_digit[number] + pushed]
            down, offset = down + bits, offset + (digit << down)
    return Change(used_bits <= WORD_BITS, up, down, offset, back)


@inlined
def _codes_moved(part: int, opcode: int, operand: int, taken: int) -> tuple[int, int]:
    """The code that an action takes off the top of a part, and the one it then puts on, or -1."""
    if opcode == table_step.PUSH:
        return -1, operand
    if opcode in (table_step.POP, table_step.DEQUEUE):
        return taken or -1, -1
    if opcode == table_step.WRITE and part == RIGHT_HALF:
        return taken, operand
    if opcode in (table_step.LEFT, table_step.RIGHT):
        is_entered = (opcode == table_step.LEFT) == (part == LEFT_HALF)
        return (taken, -1) if is_entered else (-1, taken)
    return -1, -1
