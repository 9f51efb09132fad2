"""Reads and changes the tracks of all the configurations in a region at once."""

from tm2rnn.core.affine import Affine, variable
from tm2rnn.core.exact import Rational
from tm2rnn.verify.proof.invariants.region import Region
from tm2rnn.verify.proof.invariants.tracks import Cells, Shape, Track


class SymbolicMemory:
    """The tracks during one step. A read that has no one answer in the region raises `Split`."""

    def __init__(self, region: Region) -> None:
        self._region = region
        self.cells = {at: each for at, each in enumerate(region.shapes) if isinstance(each, Cells)}
        self.changed: dict[int, Affine[int]] = {}
        """The new value of each variable that has changed, as a function of the old ones."""
        self.comparisons: list[bool] = []
        """Every answer that `is_at_least` has given."""

    def value(self, at: int) -> Affine[int]:
        return self.changed.get(at) or variable(at)

    def is_at_least(self, count: Affine[int], bound: int) -> bool:
        region = self._region
        excess = region.hull.express(Affine(count.terms, count.constant - bound + 1))
        low, high = region.bounds(excess)
        if low <= 0 < high:
            raise region.split_as_advised(excess, True) or region.split_by_sign(excess, True)
        self.comparisons.append(low > 0)
        return low > 0

    def cell(self, track: Track, depth: int = 0) -> int:
        """The digit at that depth, or 0 past the end."""
        known, closed = self.cells[track.index]
        if depth >= len(known) and not closed:
            raise self._region.split(track)
        return known[depth] if depth < len(known) else 0

    def shapes(self) -> list[Shape] | None:
        """The shapes after the changes. None if the region turns out to hold no configuration."""
        region, shapes = self._region, []
        for track in region.space.tracks:
            shape: Shape | None = self.cells.get(track.index, region.shapes[track.index])
            if shape and track.narrows_after_step and track.number in self.changed:
                number = region.hull.express(self.changed[track.number])
                shape = region.narrowed_shape(track, shape, number)
            if shape is None:
                return None
            shapes.append(shape)
        return shapes


def constant(value: Rational | int) -> Affine[int]:
    return Affine({}, Rational(value))
