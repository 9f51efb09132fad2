"""Affine subspaces, held as a point and directions in reduced echelon form."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from tm2rnn.core.affine import Affine, Vector
from tm2rnn.core.exact import ZERO, Number, Rational


@dataclass(frozen=True, slots=True)
class Hull:
    """The point plus any multiples of the directions.

    Each direction is 1 at its *pivot*, which is its least coordinate, and there the point and all
    the other directions are 0. So every coordinate is an affine function of the pivots.
    """

    point: Vector[int]
    directions: Mapping[int, Vector[int]]

    @classmethod
    def spanning(cls, point: Vector[int], vectors: Iterable[Vector[int]]) -> Hull:
        directions: dict[int, Vector[int]] = {}
        for vector in vectors:
            if rest := _reduced(vector, directions):
                pivot = min(rest)
                new = {at: value / rest[pivot] for at, value in rest.items()}
                directions = {at: _reduced(old, {pivot: new}) for at, old in directions.items()}
                directions[pivot] = new
        return cls(_reduced(point, directions), directions)

    def coordinate(self, at: int) -> Affine[int]:
        """One coordinate, as a function of the pivots."""
        slopes = {pivot: each[at] for pivot, each in self.directions.items() if at in each}
        return Affine(slopes, self.point.get(at, ZERO))

    def express(self, form: Affine[int]) -> Affine[int]:
        """Rewrites a function of any coordinates as a function of the pivots."""
        linear = Affine(form.terms)
        slopes = ((pivot, linear.evaluate(each)) for pivot, each in self.directions.items())
        return Affine({pivot: slope for pivot, slope in slopes if slope}, form.evaluate(self.point))

    def support(self) -> set[int]:
        """The coordinates that are not 0 throughout."""
        return set(self.point).union(*self.directions.values())

    def where(self, at: int, value: Number) -> Hull | None:
        """The part in which a coordinate has this value, if there is any."""
        form = self.coordinate(at)
        if not form.terms:
            return self if form.constant == value else None
        lost = max(form.terms)
        along, slope = self.directions[lost], form.terms[lost]
        directions = {
            pivot: _plus(each, -each[at] / slope, along) if at in each else each
            for pivot, each in self.directions.items()
            if pivot != lost
        }
        return Hull(_plus(self.point, (value - form.constant) / slope, along), directions)

    def image(
        self, forms: Mapping[int, Affine[int]], copies: Sequence[tuple[int, int]] = ()
    ) -> Hull:
        """The image under an affine map. `copies` are (new, old) coordinates that need no form."""

        def mapped(vector: Vector[int], is_point: bool) -> dict[int, Rational]:
            image = {new: vector[old] for new, old in copies if old in vector}
            for at, form in forms.items():
                if level := form.evaluate(vector) - (0 if is_point else form.constant):
                    image[at] = level
            return image

        directions = (mapped(each, False) for each in self.directions.values())
        return Hull.spanning(mapped(self.point, True), directions)

    def includes(self, other: Hull) -> bool:
        return _reduced(other.point, self.directions) == self.point and not any(
            _reduced(each, self.directions) for each in other.directions.values()
        )

    def join(self, other: Hull) -> Hull:
        """The least hull that includes both."""
        between = _plus(other.point, Rational(-1), self.point)
        return Hull.spanning(
            self.point, [*self.directions.values(), *other.directions.values(), between]
        )


def _plus(vector: Vector[int], multiple: Rational, other: Vector[int]) -> Vector[int]:
    total = dict(vector)
    for at, value in other.items():
        if level := total.pop(at, ZERO) + multiple * value:
            total[at] = level
    return total


def _reduced(vector: Vector[int], directions: Mapping[int, Vector[int]]) -> Vector[int]:
    for pivot, direction in directions.items():
        if pivot in vector:
            vector = _plus(vector, -vector[pivot], direction)
    return vector
