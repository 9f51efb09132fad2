"""The network's weights, applied to all the points of a region at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from tm2rnn.core.affine import Affine, Vector, variable
from tm2rnn.core.exact import ZERO, Rational
from tm2rnn.core.graphs import reachable
from tm2rnn.ir.network.model import Network
from tm2rnn.verify.proof.invariants.hull import Hull
from tm2rnn.verify.proof.invariants.region import Region, Split


class SparseForms:
    """Numbered affine forms, held by column so that only the neurons that are on cost work."""

    def __init__(self, forms: Mapping[int, Affine[int]]) -> None:
        self.constants = {at: form.constant for at, form in forms.items() if form.constant}
        self.readers: dict[int, list[tuple[int, Rational]]] = {}
        for at, form in forms.items():
            for neuron, weight in form.terms.items():
                self.readers.setdefault(neuron, []).append((at, weight))

    def times(self, vector: Vector[int], plus: Vector[int]) -> dict[int, Rational]:
        """The forms' linear parts at the vector, added to `plus`. The result may hold zeros."""
        levels = dict(plus)
        for neuron, value in vector.items():
            for at, weight in self.readers.get(neuron, ()):
                levels[at] = levels[at] + weight * value if at in levels else weight * value
        return levels

    def slopes(self, hull: Hull) -> dict[int, dict[int, Rational]]:
        """For each pivot, the slope along its direction of every form that varies with it."""
        return {
            pivot: {at: slope for at, slope in self.times(direction, {}).items() if slope}
            for pivot, direction in hull.directions.items()
        }


class Layer:
    """The ReLU layer, cut down to the neurons on which some read-out depends, however indirectly.

    A *driven* region has more coordinates: `offset + i` is neuron i's drive, before its ReLU.
    """

    def __init__(self, network: Network, read_outs: Iterable[Affine[int]]) -> None:
        weights = network.weights
        read = (neuron for form in read_outs for neuron in form.terms)
        self.kept = reachable(read, lambda neuron: weights.drives[neuron].terms)
        self.offset = network.neurons
        self._drives = SparseForms({self.offset + each: weights.drives[each] for each in self.kept})
        self.whole = self.kept - self._fractional_neurons(network)
        self.columns = dict(zip(network.columns, weights.tokens, strict=True))

    def driven(self, region: Region, token: str) -> Region:
        """Adds the drives on this token, except those that are constant and at most 0."""
        hull, slopes = region.hull, self._drives.slopes(region.hull)
        varying = set().union(*slopes.values())
        levels = self._drives.times(hull.point, self._drives.constants)
        for neuron, weight in self.columns[token].items():
            if neuron in self.kept:
                levels[self.offset + neuron] = levels.get(self.offset + neuron, ZERO) + weight
        point = {at: x for at, x in levels.items() if x > 0 or (at in varying and x)}
        directions = {pivot: {**each, **slopes[pivot]} for pivot, each in hull.directions.items()}
        wider = Hull({**hull.point, **point}, directions)
        return Region(region.space, region.shapes, wider, region.cuts)

    def drives_in(self, driven: Region) -> list[int]:
        return sorted(at for at in driven.hull.support() if at >= self.offset)

    def patterns(self, driven: Region) -> Iterator[tuple[Region, Sequence[int]]]:
        """Parts that cover the region, each with the drives that are at least 0 throughout it.

        Every other drive is at most 0 throughout that part.
        """
        waiting: list[tuple[Region, list[int], list[int]]] = [(driven, [], self.drives_in(driven))]
        while waiting:
            region, on, unsettled = waiting.pop()
            region.space.tick()
            try:
                while unsettled:
                    if self._is_on(region, unsettled[-1]):
                        on.append(unsettled[-1])
                    unsettled.pop()
            except Split as split:
                waiting += ((part, on.copy(), unsettled.copy()) for part in reversed(split.parts))
            else:
                yield region, on

    def _is_on(self, region: Region, at: int) -> bool:
        drive = region.hull.coordinate(at)
        low, high = region.rough_bounds(drive)
        if low <= 0 < high:
            low, high = region.bounds(drive)
        if high <= 0 or low > 0:
            return high > 0
        # Even if the drive is never negative, a split at 0 lets the pattern tell counts apart.
        if split := region.split_as_advised(drive, may_be_negative=low < 0):
            raise split
        is_whole = at - self.offset in self.whole
        if low < 0 or is_whole:
            raise region.split_by_sign(variable(at), is_whole)
        return True

    def _fractional_neurons(self, network: Network) -> set[int]:
        """The neurons that a fraction or a seed can reach. All others are always integers."""
        weights, readers = network.weights, self._drives.readers
        sources = set(network.layout.seeds if network.layout else ())
        for vector in (network.initial, *weights.tokens):
            sources.update(neuron for neuron, value in vector.items() if value.denominator != 1)
        for neuron, drive in enumerate(weights.drives):
            if any(each.denominator != 1 for each in (drive.constant, *drive.terms.values())):
                sources.add(neuron)
        return reachable(sources, lambda x: (at - self.offset for at, _ in readers.get(x, ())))
