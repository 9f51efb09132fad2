"""What every encoding of a store provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from tm2rnn.core.affine import Affine, Key
from tm2rnn.core.configuration import Contents
from tm2rnn.core.exact import Rational
from tm2rnn.core.inputs import Input
from tm2rnn.core.ranges import Ranges

Part: TypeAlias = str
"""The name of one of the numbers that hold a store, such as `value`, `left` or `right`."""

Plane: TypeAlias = int | Literal["filled", "unfilled", "end"]
"""One bit for each cell: that bit of its digit, or whether the cell is in use, is not in use, or is
the first that is not."""


@dataclass(frozen=True)
class Track:
    """A number made of `rows` cells of one plane, `stride` apart. tracked.py says how."""

    part: Part
    plane: Plane
    first: int
    stride: int = 1
    rows: int = 1

    @property
    def name(self) -> Part:
        plane = f"bit{self.plane}" if isinstance(self.plane, int) else self.plane
        return f"{self.part}.{plane}.{self.first}"


@dataclass(frozen=True)
class InputTest:
    """True if `width` cells of a part, after the first `skip`, spell a number in `ranges`.

    For a counter it tests the count itself.
    """

    part: Part
    skip: int
    width: int
    ranges: Ranges


Seed: TypeAlias = Part | Track | tuple[InputTest, ...]
"""An initial value that depends on the input: a number of the store, or 1 if all tests pass."""


@dataclass(frozen=True)
class Invalid:
    """Values that encode nothing. `part` and `depth` locate the first bad cell, if there is one."""

    description: str
    part: Part = "value"
    depth: int = 0


class Encoding(ABC):
    """A one-to-one map from a store's contents to a few named numbers."""

    @property
    @abstractmethod
    def parts(self) -> tuple[Part, ...]:
        """The names of the numbers, in the order in which a network file lists them."""

    def output_form(self, numbers: Mapping[Part, Affine[Key]]) -> Affine[Key] | None:
        """What the `output` probe shows if this store is the machine's output, if anything."""
        return numbers[self.parts[-1]]

    @property
    def blank(self) -> str | None:
        """The symbol in the cells that the numbers leave out, which only a tape has."""
        return None

    @abstractmethod
    def decode(self, numbers: Mapping[Part, Rational]) -> Contents | Invalid: ...

    @abstractmethod
    def seed_values(self, seeds: Mapping[Key, Seed], given: Input) -> dict[Key, Rational]:
        """The value of each seed when this store starts with the given input."""


def describe_cell(part: Part, depth: int) -> str:
    if part == "value":
        return f"at depth {depth:,}" if depth else "on top"
    if part == "left":
        return f"at {depth + 1:,} left of the head"
    return f"at {depth:,} right of the head" if depth else "under the head"
