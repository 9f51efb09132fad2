"""A counter as one number, which is its count."""

from collections.abc import Mapping
from dataclasses import dataclass

from tm2rnn.core.affine import Key
from tm2rnn.core.configuration import Contents
from tm2rnn.core.exact import Rational, abbreviate
from tm2rnn.core.inputs import Input
from tm2rnn.core.ranges import contains
from tm2rnn.ir.layout.encodings.base import Encoding, Invalid, Part, Seed


@dataclass(frozen=True)
class Unary(Encoding):
    parts = ("value",)

    def decode(self, numbers: Mapping[Part, Rational]) -> Contents | Invalid:
        count = numbers["value"]
        is_natural = count >= 0 and count.denominator == 1
        return int(count) if is_natural else Invalid(f"{abbreviate(count)}, which is not a count")

    def seed_values(self, seeds: Mapping[Key, Seed], given: Input) -> dict[Key, Rational]:
        def value(seed: Seed) -> int:
            if isinstance(seed, str):
                return given.count
            assert isinstance(seed, tuple)
            return int(all(contains(test.ranges, given.count) for test in seed))

        return {key: Rational(value(seed)) for key, seed in seeds.items()}
