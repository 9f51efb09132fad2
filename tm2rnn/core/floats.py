"""The float types: what each holds, and how an exact number rounds to it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import gmpy2

from tm2rnn.core.errors import InputError
from tm2rnn.core.exact import Rational
from tm2rnn.core.names import cite

FloatName: TypeAlias = Literal["float32", "float64", "float16", "bfloat16"]

_TWO = Rational(2)


@dataclass(frozen=True)
class FloatType:
    name: FloatName
    size: int
    """In bytes."""
    precision: int
    """The bits of the significand."""
    least_exponent: int
    """The exponent of the least normal number. Some hardware flushes smaller values to zero."""

    @cached_property
    def largest(self) -> Rational:
        return (2 - _TWO ** (1 - self.precision)) * _TWO ** (1 - self.least_exponent)

    @property
    def in_numpy(self) -> Any:
        """The NumPy dtype."""
        import numpy as np

        if self.name == "bfloat16":
            from ml_dtypes import bfloat16

            return np.dtype(bfloat16)
        return np.dtype(self.name)

    def holds(self, value: Rational) -> bool:
        """Whether the value is zero or a normal number of this type."""
        is_dyadic = value.denominator.bit_count() == 1
        return is_dyadic and self.holds_multiples(grain_of(value), abs(value))

    def holds_multiples(self, grain: float, most: Rational) -> bool:
        """Whether the type holds every multiple of 2^grain up to `most`."""
        if not most or grain == math.inf:
            return True
        if grain < self.least_exponent or most > self.largest:
            return False
        return most <= _TWO ** (int(grain) + self.precision)

    def is_as_fine_as(self, other: "FloatType") -> bool:
        """Whether this type holds the whole numbers that a network for the other type uses."""
        return self.precision >= other.precision

    def nearest(self, value: Rational) -> float:
        """The nearest number of this type, rounded only once. It may be infinite."""
        return float(gmpy2.mpfr(value, 0, _ROUNDING[self.name]))


FLOAT32 = FloatType("float32", 4, 24, -126)
FLOAT64 = FloatType("float64", 8, 53, -1022)
_TYPES = (FLOAT32, FLOAT64, FloatType("float16", 2, 11, -14), FloatType("bfloat16", 2, 8, -126))

# MPFR's significands lie in [1/2, 1), and its least exponent is that of the least subnormal.
_ROUNDING = {
    each.name: gmpy2.context(
        precision=each.precision,
        emax=2 - each.least_exponent,
        emin=each.least_exponent - each.precision + 2,
        subnormalize=True,
    )
    for each in _TYPES
}


def float_type(dtype: object) -> FloatType:
    """The type with this name. A dtype of PyTorch's or NumPy's serves as its name."""
    name = getattr(dtype, "__name__", str(dtype)).removeprefix("torch.")
    for each in _TYPES:
        if each.name == name:
            return each
    raise InputError(
        f"there is no float type {cite(name)}", hint="choose float32, float64, float16 or bfloat16"
    )


def float_name(dtype: object) -> FloatName | None:
    """The float type of a run, or None if the run is exact."""
    return None if dtype == "exact" else float_type(dtype).name


def widened(value: Any) -> Any:
    """A PyTorch tensor as a NumPy array of float64, which holds it exactly; all else as it is."""
    return value.detach().cpu().double().numpy() if hasattr(value, "detach") else value


def grain_of(value: Rational) -> float:
    """The greatest g such that a binary fraction is a multiple of 2^g. For zero it is infinite."""
    if not value:
        return math.inf
    return (value.numerator & -value.numerator).bit_length() - value.denominator.bit_length()


def rounded_down(tolerance: float | Rational) -> float:
    """To two significant digits."""
    if tolerance <= 0:
        return 0.0
    digits, exponent = f"{float(tolerance):.15e}".split("e")
    return float(f"{digits[:3]}e{exponent}")
