"""Chooses how a machine word is divided. A job starts with the cheapest format, and adapts it."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from tm2rnn.core.exact import Rational, binary_places
from tm2rnn.runtime.backends.kernel.matrix import Columns
from tm2rnn.runtime.backends.kernel.statuses import NEEDS_FEET, NEEDS_TAILS, OVERFLOW
from tm2rnn.runtime.backends.kernel.values import FEET, HEADS, TAILS, WORD_BITS, Format

_MAX_FRACTION_BITS = 56
_FRACTION_BITS_OF_A_HEAD = 8
_LEAST_LIMB_BITS, _PASSABLE_LIMB_BITS, _MOST_LIMB_BITS = 2, 8, 24
_BITS_DROPPED_ON_OVERFLOW = 4
_FIRST_RINGS, _FIRST_CAPACITY = 4, 16


class Needs(NamedTuple):
    """What a job has so far been found to need: parts of a value, and room for large values."""

    parts: int = HEADS
    most_fraction_bits: int = _MAX_FRACTION_BITS

    def after(self, status: int, format: Format) -> Self:
        """The needs of a step that has failed in this format."""
        if status == OVERFLOW:
            fewer = max(format.fraction_bits - _BITS_DROPPED_ON_OVERFLOW, format.weight_bits)
            return self._replace(most_fraction_bits=min(fewer, self.most_fraction_bits))
        parts = {NEEDS_TAILS: TAILS, NEEDS_FEET: FEET}.get(status, HEADS)
        return self._replace(parts=max(parts, self.parts))


def can_pack(columns: Columns, values: Iterable[Rational]) -> bool:
    largest = 2 ** (WORD_BITS - columns.weight_bits)
    return columns.has_exact_biases and all(
        0 <= each < largest and binary_places(each) is not None for each in values
    )


def format_for(columns: Columns, needs: Needs, values: Iterable[Rational]) -> Format:
    """A format that meets the needs and holds the values, for which `can_pack` must be true."""
    shift, values = columns.weight_bits, list(values)
    whole_bits = max(int(max(values, default=0)).bit_length(), columns.bias_bits)
    most_bits = min(needs.most_fraction_bits, WORD_BITS - whole_bits)
    fraction_bits, parts = min(shift + _FRACTION_BITS_OF_A_HEAD, most_bits), needs.parts
    if any(each.denominator > 1 << (fraction_bits - shift) for each in values):
        parts = max(parts, TAILS)
    # Besides a limb, a head needs bits for a weight's fraction, and to show a sign after the
    # largest weight has acted.
    besides = shift + columns.magnitude_bits + 1
    if parts != HEADS:
        without_overflow = _MAX_FRACTION_BITS - columns.magnitude_bits
        preferred = min(besides + _MOST_LIMB_BITS, without_overflow)
        fraction_bits = min(max(preferred, besides + _PASSABLE_LIMB_BITS), most_bits)
    limb_bits = min(max(fraction_bits - besides, _LEAST_LIMB_BITS), _MOST_LIMB_BITS)
    rings = 0 if parts == HEADS else _FIRST_RINGS
    return Format(parts, fraction_bits, shift, limb_bits, rings, _FIRST_CAPACITY)
