"""Recovers a circuit's units from the weights alone.

Two neighbouring neurons are a *pair* if the second has the drive of the first less 1, and every
reader takes their difference. That difference is a saturated unit, which lies in [0, 1]:

    ramp - excess = relu(x) - relu(x - 1) = sat(x)

Any other neuron is a unit by itself. A unit is known by the number of its first neuron.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import NamedTuple

from tm2rnn.core.affine import Affine
from tm2rnn.core.exact import ZERO, Rational
from tm2rnn.core.floats import grain_of
from tm2rnn.ir.network.model import Network


class Term(NamedTuple):
    source: int
    weight: Rational
    grain: float


@dataclass(frozen=True)
class Unit:
    terms: list[Term]
    bias: Rational
    token_weights: set[Rational]
    """Each value that U may add."""
    initial: Rational
    is_pair: bool
    readers: list[int] = field(default_factory=list)


def find_units(network: Network) -> dict[int, Unit]:
    """W, U and b must be binary fractions."""
    weights = network.weights
    by_token = weights.tokens_by_neuron(network.columns)
    ramps = _ramps(network, by_token)

    def unit(neuron: int) -> Unit:
        drive, row = weights.drives[neuron], by_token[neuron]
        return Unit(
            [Term(at, x, grain_of(x)) for at, x in drive.terms.items() if at - 1 not in ramps],
            drive.constant,
            {*row.values(), *([ZERO] if len(row) < len(weights.tokens) else [])},
            network.initial.get(neuron, ZERO),
            is_pair=neuron in ramps,
        )

    units = {neuron: unit(neuron) for neuron in range(network.neurons) if neuron - 1 not in ramps}
    for reader, each in units.items():
        for term in each.terms:
            units[term.source].readers.append(reader)
    return units


def over_units(form: Affine[int], units: Mapping[int, Unit]) -> Affine[int]:
    """Rewrites a form of the layout over units, in place of neurons."""
    return Affine({at: weight for at, weight in form.terms.items() if at in units}, form.constant)


def _ramps(network: Network, by_token: list[dict[str, Rational]]) -> set[int]:
    initial = network.initial
    candidates = {
        at
        for at, (ramp, excess) in enumerate(pairwise(network.weights.drives))
        if excess.constant == ramp.constant - 1
        and excess.terms == ramp.terms
        and by_token[at + 1] == by_token[at]
        and 0 <= initial.get(at, ZERO) <= 1
        and at + 1 not in initial
    }
    for form in chain(network.weights.drives, network.layout.forms() if network.layout else ()):
        candidates.difference_update(_read_apart(form))
    ramps: set[int] = set()
    for at in sorted(candidates):
        if at - 1 not in ramps:
            ramps.add(at)
    return ramps


def _read_apart(form: Affine[int]) -> Iterator[int]:
    """Each neuron that this form keeps from being a ramp: its weight is not minus the next's."""
    terms = form.terms
    for at, weight in terms.items():
        if terms.get(at + 1) != -weight:
            yield at
        if at - 1 not in terms:
            yield at - 1
