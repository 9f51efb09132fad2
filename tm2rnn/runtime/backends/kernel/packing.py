"""Converts between rationals and the heads, tails and feet that values.py describes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from tm2rnn.core.exact import ZERO, Rational, pack, unpack
from tm2rnn.core.jit import Words
from tm2rnn.runtime.backends.kernel.values import FEET, RING_BITS, Format, Value

_NOTHING = Value(0, 0, 0, 0, 0, 0)


def start_of_ring(ring: int) -> int:
    """The index that a packed tail starts from. It is the ring's first limb, at any capacity."""
    return (2 * ring + 1) << (RING_BITS - 1)


def to_words(format: Format, numbers: Iterable[Rational]) -> tuple[list[int], list[list[int]]]:
    """The numbers' slots, end to end, and the limbs of each ring that those use."""
    shift, unit = format.weight_bits, 1 << (format.fraction_bits - format.weight_bits)
    slots: list[int] = []
    rings: list[list[int]] = []

    @cache  # Equal tails must be one tail, or they would not cancel.
    def packed(fraction: Rational) -> Value:
        limbs, foot, depth = unpack(fraction, format.limb_bits), 0, 0
        if format.parts == FEET:
            # A queue adds to its last limb, so that one must be in the foot.
            if (fraction.denominator - fraction.numerator).bit_length() <= format.limb_bits:
                places = fraction.denominator.bit_length() - 1
                foot = int(fraction.numerator - fraction.denominator) << max(shift - places, 0)
                return Value(1 << shift, 0, 0, 0, foot, max(places - shift, 0))
            depth = len(limbs) * format.limb_bits - shift
            foot, depth = limbs.pop() << max(-depth, 0), max(depth, 0)
            while limbs and not limbs[-1]:
                limbs.pop()
        if not limbs:
            return Value(0, 0, 0, 0, foot, depth)
        first = start_of_ring(len(rings))
        rings.append(limbs)
        return Value(0, 1 << shift, first, first + len(limbs), foot, depth)

    for number in numbers:
        whole, fraction = divmod(number * unit, 1)
        carry, *rest = packed(fraction) if fraction else _NOTHING
        slots += ((int(whole) << shift) + carry, *rest)
    return slots, rings


def to_numbers(format: Format, slots: Sequence[Sequence[int]], limbs: Words) -> Iterator[Rational]:
    @cache
    def tail(first: int, last: int) -> Rational:
        ring = limbs[(first >> RING_BITS) * format.capacity :][: format.capacity]
        return pack(ring[np.arange(first, last) % format.capacity].tolist(), format.limb_bits)

    for head, scale, first, last, foot, depth in slots:
        number = head + (scale * tail(first, last) if scale else ZERO)
        yield (number + Rational(foot, 1 << depth) if foot else number) / (
            1 << format.fraction_bits
        )
