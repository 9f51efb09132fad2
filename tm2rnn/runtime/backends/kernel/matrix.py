"""Weights as machine integers, by column."""

from collections.abc import Hashable, Sequence

from tm2rnn.core.affine import Affine
from tm2rnn.core.exact import Rational, binary_places
from tm2rnn.core.jit import starts_of, words
from tm2rnn.ir.network.weights import Weights
from tm2rnn.runtime.backends.kernel.step import UNREPRESENTABLE, Matrix
from tm2rnn.runtime.backends.kernel.values import WORD_BITS

# A finer weight would leave a machine word no room for the values. A step in which its neuron or
# token is active takes the big-number path.
_MAX_PLACES = 24
# A larger weight is no guide to the precision that the others need.
_LARGEST_USUAL = 2**38


class Columns:
    """The kernel's matrix. Neurons are renumbered by `order`, so that each pair is side by side.

    A *pair* is two neurons that read the same weights and are read with opposite signs, such as
    relu(x) and relu(x - 1) for a saturated unit.
    """

    def __init__(
        self,
        weights: Weights,
        read_outs: Sequence[Affine[int]],
        by_neuron: Sequence[dict[int, Rational]],
    ) -> None:
        pairs = _opposed_pairs(weights.drives, by_neuron)
        seconds = set(pairs.values())
        self.order = [
            neuron
            for first in range(len(weights.drives))
            if first not in seconds
            for neuron in ((first, pairs[first]) if first in pairs else (first,))
        ]
        self.place = {neuron: place for place, neuron in enumerate(self.order)}

        columns = [*(by_neuron[neuron] for neuron in self.order), *weights.tokens]
        distinct = {weight for column in columns for weight in column.values()}
        biases = [weights.drives[row].constant for row in self.order]
        biases += [form.constant for form in read_outs]
        places = {each: binary_places(each) for each in distinct.union(biases)}
        short = {each: x for each, x in places.items() if x is not None and x <= _MAX_PLACES}
        bits = self.weight_bits = max(short.values(), default=0)
        scaled = {
            each: int(each * 2**bits) for each in short if abs(each) < 2 ** (WORD_BITS - bits)
        }

        usual = (abs(each) for each in scaled if abs(each) < _LARGEST_USUAL)
        self.magnitude_bits = int(max(usual, default=0)).bit_length()
        self.bias_bits = int(max(map(abs, biases), default=0)).bit_length()
        self.biases = words([scaled.get(each, 0) for each in biases])
        """Times 2^weight_bits."""
        self.has_exact_biases = scaled.keys() >= set(biases)
        integers = [[scaled.get(weight) for weight in column.values()] for column in columns]
        self.matrix = Matrix(
            neurons=len(self.order),
            height=len(biases),
            starts=starts_of(map(len, columns)),
            rows=words([self.place.get(row, row) for each in columns for row in each]),
            weights=words([weight or 0 for each in integers for weight in each]),
            heaviest=words([_heaviest(each) for each in integers]),
            opposes_next=words([neuron in pairs for neuron in self.order]),
        )
        self.work_per_step = len(self.matrix.rows) + len(biases) + 100


def _heaviest(column: Sequence[int | None]) -> int:
    if None in column:
        return UNREPRESENTABLE
    return max((abs(each or 0) for each in column), default=0)


def _opposed_pairs(
    drives: Sequence[Affine[int]], columns: Sequence[dict[int, Rational]]
) -> dict[int, int]:
    """Maps the first neuron of each pair to the second."""
    alike: dict[Hashable, list[int]] = {}
    for neuron, drive in enumerate(drives):
        alike.setdefault(frozenset(drive.terms.items()), []).append(neuron)
    pairs = {}
    for neurons in (each for each in alike.values() if len(each) > 1):
        unmatched: dict[Hashable, list[int]] = {}
        for neuron in neurons:
            column = columns[neuron].items()
            if opposites := unmatched.get(frozenset((row, -weight) for row, weight in column)):
                pairs[opposites.pop()] = neuron
            else:
                unmatched.setdefault(frozenset(column), []).append(neuron)
    return pairs
