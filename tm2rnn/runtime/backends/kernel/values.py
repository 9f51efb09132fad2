"""Exact numbers of any length, on which a weight acts in constant time.

Times 2^fraction_bits, a value is

    head + scale * tail + foot / 2^depth

The head, scale and foot are machine integers, and a weight multiplies only those. The *tail* is a
fraction in [0, 1), spelt by a slice of a ring of *limbs*. Digits move between the head and the
front of the tail as a stack shrinks and grows. The *foot* gathers the digits that a queue adds at
its far end, until they fill a limb for the back of the tail.

Copies of a value share its ring, which lets their tails cancel in a sum. A value that must write
over a limb of another first moves to a ring of its own.
"""

from typing import NamedTuple

from tm2rnn.core.jit import Words, called, inlined
from tm2rnn.runtime.backends.kernel.statuses import (
    DECLINED,
    NEEDS_FEET,
    NEEDS_LIMBS,
    NEEDS_RING,
    NEEDS_TAILS,
    OK,
)

HEADS, TAILS, FEET = range(3)
"""The parts of a value that a format allows. Each level includes those before it."""

WORD_BITS = 60
"""A few numbers of this size can be added without overflow."""

RING_BITS = 48
"""A limb's index holds its ring above this many bits, and starts from the middle of that ring."""


class Value(NamedTuple):
    """`first` and `last` delimit the tail if the scale is not 0."""

    head: int
    scale: int
    first: int
    last: int
    foot: int
    depth: int


SIZE = len(Value._fields)
"""The words in a slot that holds a value."""


class Format(NamedTuple):
    parts: int
    fraction_bits: int
    weight_bits: int
    """A weight is a whole number over 2 to this power."""
    limb_bits: int
    rings: int
    capacity: int
    """The limbs in each ring, which is a power of two."""


class Live(NamedTuple):
    """A run's limbs, and two lists with all the values that may still use them."""

    limbs: Words
    values: Words
    value_count: int
    kept: Words
    kept_count: int


@inlined
def short(head: int) -> Value:
    return Value(head, 0, 0, 0, 0, 0)


@inlined
def with_head(value: Value, head: int) -> Value:
    return Value(head, value.scale, value.first, value.last, value.foot, value.depth)


@inlined
def load(slots: Words, slot: int) -> Value:
    at = SIZE * slot
    return Value(
        slots[at], slots[at + 1], slots[at + 2], slots[at + 3], slots[at + 4], slots[at + 5]
    )


@inlined
def store(slots: Words, slot: int, value: Value) -> None:
    at = SIZE * slot
    slots[at], slots[at + 1], slots[at + 2], slots[at + 3], slots[at + 4], slots[at + 5] = value


@inlined
def is_long(value: Value) -> bool:
    return (value.scale | value.foot) != 0


@inlined
def place_of(format: Format, index: int) -> int:
    return (index >> RING_BITS) * format.capacity + (index & (format.capacity - 1))


@inlined
def shifted_down(number: int, bits: int) -> int:
    """A machine's own shift is undefined from 64 bits on."""
    return number >> min(bits, 63)


@inlined
def can_shift_up(number: int, bits: int) -> bool:
    return not number or (bits < WORD_BITS and not abs(number) >> (WORD_BITS - bits))


@inlined
def sum_of_feet(foot: int, depth: int, other: int, other_depth: int) -> tuple[bool, int, int]:
    """Whether the sum fits a word, and then its foot and depth."""
    if not foot:
        return True, other, other_depth
    if not other:
        return True, foot, depth
    deeper = max(depth, other_depth)
    if not (can_shift_up(foot, deeper - depth) and can_shift_up(other, deeper - other_depth)):
        return False, 0, 0
    return True, (foot << (deeper - depth)) + (other << (deeper - other_depth)), deeper


@inlined
def _most_added(format: Format, value: Value, sign: int) -> int:
    """A bound on what the tail and the foot add to the head, or with the sign -1 take from it."""
    scale, foot = max(sign * value.scale, 0), sign * value.foot
    if foot <= 0:
        return scale
    # A tail falls short of 1 by at least a unit of its last limb, and the foot may fit in that.
    below = value.depth - (value.last - value.first) * format.limb_bits
    if below >= 0 and shifted_down(foot, below) < scale:
        return scale
    if below < 0 and foot <= shifted_down(scale, -below):
        return scale
    return scale + shifted_down(foot, value.depth) + 1


@inlined
def may_be_positive(format: Format, value: Value) -> bool:
    return value.head + _most_added(format, value, 1) > 0


@inlined
def may_be_negative(format: Format, value: Value) -> bool:
    return value.head - _most_added(format, value, -1) < 0


@inlined
def with_limbs_pulled(format: Format, limbs: Words, value: Value, spare_bits: int) -> Value:
    """The same number, with all the limbs in its head that leave so many of its low bits zero."""
    head, scale, first, last, foot, depth = value
    while scale and not scale & ((1 << (spare_bits + format.limb_bits)) - 1):
        scale >>= format.limb_bits
        head += scale * limbs[place_of(format, first)]
        first += 1
        if first == last:
            scale = 0
    return Value(head, scale, first, last, foot, depth)


@inlined
def is_ready(format: Format, value: Value) -> bool:
    """Whether the head is precise, and yet has low zeros for a weight's fraction to move into."""
    too_fine = (1 << format.weight_bits) - 1
    too_coarse = (1 << (format.weight_bits + format.limb_bits)) - 1
    if (value.head | value.scale) & too_fine or value.foot:
        return False
    return not value.scale or (value.scale & too_coarse) != 0


@called
def make_ready(format: Format, live: Live, slot: int) -> int:
    """Moves digits between the parts of one of the live values, so that a weight can act on it."""
    value = with_limbs_pulled(format, live.limbs, load(live.values, slot), format.weight_bits)
    head, scale, first, last, foot, depth = value
    too_fine, limb_bits = (1 << format.weight_bits) - 1, format.limb_bits
    if not scale:
        first = last = 0
    while foot and depth and not foot & 1:
        foot, depth = foot >> 1, depth - 1
    if not depth and not foot & too_fine:
        head, foot = head + foot, 0

    if head & too_fine and not (scale or foot):
        if format.parts == HEADS:
            return NEEDS_TAILS
        if format.parts == FEET:
            foot, depth = head & too_fine, 0
            if not ((head | too_fine) + 1) & ((1 << format.fraction_bits) - 1):
                foot -= too_fine + 1  # A number like 1 - 2^-k then needs no tail.
            head -= foot

    while (head | scale) & too_fine:
        scale = scale or 1
        if head % scale or not can_shift_up(scale, limb_bits):
            return NEEDS_FEET  # The head has digits among those of the tail.
        limb = (head // scale) & ((1 << limb_bits) - 1)
        head, scale = head - limb * scale, scale << limb_bits
        if limb or first != last:
            status, first, last = _with_limb(format, live, first, last, limb, True)
            if status != OK:
                return status

    status, value = OK, Value(head, scale, first, last, foot, depth)
    if abs(foot) >> (limb_bits + 1):
        status, value = _with_foot_spilt(format, live, value)
    if status == OK:
        store(live.values, slot, value)
    return status


@inlined
def _with_foot_spilt(format: Format, live: Live, value: Value) -> tuple[int, Value]:
    """Moves all but the lowest bits of the foot to the back of the tail."""
    head, scale, first, last, foot, depth = value
    limb_bits, scale_bits = format.limb_bits, 0
    if not scale:
        scale = 1 << format.weight_bits
        head += shifted_down(foot, depth + format.weight_bits) * scale
    while scale >> scale_bits > 1:
        scale_bits += 1
    below = depth + scale_bits - (last - first) * limb_bits
    if value.scale and (scale != 1 << scale_bits or below < 0 or shifted_down(foot, below)):
        return DECLINED, value  # Adding the foot would carry into the tail.
    while below > limb_bits:
        below -= limb_bits
        limb = shifted_down(foot, below) & ((1 << limb_bits) - 1)
        status, first, last = _with_limb(format, live, first, last, limb, False)
        if status != OK:
            return status, value
    foot &= (1 << below) - 1
    return OK, Value(head, scale if first != last else 0, first, last, foot, depth)


@inlined
def _live_tail(live: Live, number: int) -> tuple[int, int]:
    is_kept = number >= live.value_count
    value = load(live.kept, number - live.value_count) if is_kept else load(live.values, number)
    return (value.first, value.last) if value.scale else (-1, -1)


@called
def _with_limb(
    format: Format, live: Live, first: int, last: int, limb: int, at_front: bool
) -> tuple[int, int, int]:
    """A status, and the slice that spells a tail with one more limb."""
    if last - first == format.capacity:
        return NEEDS_LIMBS, first, last
    index, must_move = first - 1 if at_front else last, first == last
    for number in range(live.value_count + live.kept_count):
        start, end = _live_tail(live, number)
        if first == last:
            # Copies of a value get their tails one after the other, and should share one.
            if start < end and live.limbs[place_of(format, end - 1)] == limb:
                return OK, end - 1, end
        elif start >> RING_BITS == index >> RING_BITS:
            is_taken = (index - start) & (format.capacity - 1) < end - start
            must_move |= is_taken and live.limbs[place_of(format, index)] != limb

    if must_move:
        ring = _free_ring(format, live, first >> RING_BITS if first != last else -1)
        if ring == format.rings:
            return NEEDS_RING, first, last
        start = (2 * ring + 1) << (RING_BITS - 1)
        for at in range(last - first):
            live.limbs[place_of(format, start + at)] = live.limbs[place_of(format, first + at)]
        first, last = start, start + last - first
    first, last = (first - 1, last) if at_front else (first, last + 1)
    live.limbs[place_of(format, first if at_front else last - 1)] = limb
    return OK, first, last


@inlined
def _free_ring(format: Format, live: Live, own: int) -> int:
    for ring in range(format.rings):
        is_free = ring != own
        for number in range(live.value_count + live.kept_count):
            is_free &= _live_tail(live, number)[0] >> RING_BITS != ring
        if is_free:
            return ring
    return format.rings
