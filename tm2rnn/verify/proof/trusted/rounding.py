"""Shows that no sum of a bounded network rounds in its float type, in any order of addition.

If every term of a sum is a multiple of a power of two, its *grain*, then so is every partial sum.
A partial sum also lies between minus the total of the negative terms, and the total of the
positive ones. So it is a float if both totals are at most 2^precision grains.

A pair's second neuron is only on while its unit is 1, so it is at most the unit times the most by
which the unit's drive passes 1.
"""

from collections import defaultdict
from functools import partial

from tm2rnn.core.affine import Affine, combine
from tm2rnn.core.exact import ONE, ZERO, Rational
from tm2rnn.core.floats import FloatType
from tm2rnn.verify.proof.trusted.regions import NOTHING, Unproved, decide, grain
from tm2rnn.verify.proof.trusted.totals import Totals


def check_rounding(totals: Totals, floats: FloatType) -> None:
    network = totals.induction.network
    grains, multiples = _describe_neurons(totals)
    tokens = (list(each.values()) for each in network.weights.tokens_by_neuron(network.columns))
    rows = list(zip(network.neuron_names, network.weights.drives, tokens, strict=True))
    rows += [(f"the probe {name}", form, []) for name, form in network.readouts.probes.items()]

    names, sums, rooms = [], [], []
    for name, form, from_tokens in rows:
        constants = [each for each in (form.constant, *from_tokens) if each]
        terms = [*constants, *(weight * grains[at] for at, weight in form.terms.items())]
        finest = min((grain(Affine({}, term)) if term else ZERO for term in terms), default=ONE)
        numbers = (*constants, *form.terms.values())
        if finest < 2.0**floats.least_exponent or not all(map(floats.holds, numbers)):
            raise Unproved(f"a term of {name} may round in {floats.name}")
        for sign in (1, -1):
            total: dict[str, Rational] = defaultdict(Rational)
            for neuron, weight in form.terms.items():
                total[totals.unit_of[neuron]] += max(sign * weight, ZERO) * multiples[neuron]
            fixed = max(sign * form.constant, ZERO) + max([ZERO, *(sign * x for x in from_tokens)])
            names.append(name)
            sums.append(total)
            rooms.append(min(finest * 2**floats.precision, floats.largest) - fixed)
    for name, most, room in zip(names, totals.most(sums), rooms, strict=True):
        if most > room:
            raise Unproved(f"the sum of {name} may round in {floats.name}")


def _describe_neurons(totals: Totals) -> tuple[dict[int, Rational], dict[int, Rational]]:
    """Each neuron's grain, and the multiple of its unit that bounds it."""
    induction, units = totals.induction, totals.induction.units
    grains = {name: ONE if unit.is_saturated else grain(NOTHING) for name, unit in units.items()}
    highest = dict.fromkeys(units, ONE)
    for region, view, is_seeded in induction.semantics.starts():
        for name in totals.homes:
            start_of = partial(induction.start_of, name, view, is_seeded)
            for _, start in decide(region, start_of, induction.tick):
                grains[name] = min(grains[name], grain(start))
    for layer, controls in totals.controls.items():
        shifts = {(name, ZERO) for name in layer.unaided}
        for control in controls:
            shifts.update(induction.drives.shifts(control).items())
        for name, shift in shifts:
            if (high := layer.range(name, shift)[1]) > 0:
                highest[name] = max(highest[name], high)
                grains[name] = min(grains[name], grain(combine([(1, layer.drive(name))], shift)))

    multiples: dict[int, Rational] = {}
    for name, home in totals.homes.items():
        own = [highest[name], highest[name] - 1] if len(home) == 2 else [ONE]
        multiples.update(zip(home, own, strict=True))
    return {neuron: grains[name] for neuron, name in totals.unit_of.items()}, multiples
