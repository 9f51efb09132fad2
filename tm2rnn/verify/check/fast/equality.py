"""Compares the kernel's long values exactly. Where a word is too short to tell, it says no."""

from tm2rnn.core.jit import Words, called, inlined
from tm2rnn.runtime.backends.kernel.values import (
    Format,
    Value,
    can_shift_up,
    place_of,
    shifted_down,
    sum_of_feet,
)


@inlined
def times_power_of_two(value: Value, bits: int) -> tuple[bool, Value]:
    """Whether the product is exact, and the product. Its head is only right modulo 2^64."""
    head, scale, first, last, foot, depth = value
    if bits < 0:
        is_exact = not (head | scale) & ((1 << -bits) - 1)
        return is_exact, Value(head >> -bits, scale >> -bits, first, last, foot, depth - bits)
    lacking = max(bits - depth, 0) if foot else 0
    fits = can_shift_up(scale, bits) and can_shift_up(foot, lacking)
    depth = max(depth - bits, 0)
    return fits, Value(head << bits, scale << bits, first, last, foot << lacking, depth)


@inlined
def plus(value: Value, head: int, foot: int, depth: int) -> tuple[bool, Value]:
    """Whether the sum fits, and the sum. Here the depth may be negative."""
    fits, foot, depth = sum_of_feet(value.foot, value.depth, foot, depth)
    if foot and depth < 0:
        fits = fits and can_shift_up(foot, -depth)
        head, foot = head + (foot << min(-depth, 63)), 0
    return fits, Value(value.head + head, value.scale, value.first, value.last, foot, max(depth, 0))


@called
def are_equal(format: Format, limbs: Words, one: Value, other: Value) -> bool:
    """Takes constant time if the two tails are nearly the same slice of a ring.

    A power of two times the difference is always `gap` plus both tails, and the loop uses those up.
    """
    bits = format.limb_bits
    fits, gap = plus(
        Value(one.head, 0, 0, 0, one.foot, one.depth), -other.head, -other.foot, other.depth
    )
    scale, first, last = one.scale, one.first, one.last
    rival, rival_first, rival_last = -other.scale, other.first, other.last
    while fits and (scale or rival):
        if abs(rival) > abs(scale):
            scale, rival = rival, scale
            first, last, rival_first, rival_last = rival_first, rival_last, first, last
        gained = 0
        if scale == -rival and first == rival_first:
            shared = min(last, rival_last) - first
            first, rival_first, gained = first + shared, rival_first + shared, shared * bits
        elif scale & ((1 << bits) - 1):
            fits = can_shift_up(scale, bits)
            scale, rival, gained = scale << bits, rival << bits, bits
        else:
            scale >>= bits
            gap = plus(gap, scale * limbs[place_of(format, first)], 0, 0)[1]
            first += 1
        if gained:
            fits = fits and can_shift_up(gap.head, gained)
            shifted = Value(gap.head << min(gained, 63), 0, 0, 0, 0, 0)
            has_room, gap = plus(shifted, 0, gap.foot, gap.depth - gained)
            fits = fits and has_room
        scale, rival = scale * (first != last), rival * (rival_first != rival_last)
    whole = shifted_down(gap.foot, gap.depth)
    is_whole = not gap.foot or (gap.depth < 63 and whole << gap.depth == gap.foot)
    return fits and is_whole and gap.head + whole == 0
