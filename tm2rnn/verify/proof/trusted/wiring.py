"""Checks that a network computes a certificate's units.

The claim is that, at every step, each unit with a home equals it: its neuron, the difference of its
two neurons, its constant, or its twin. The induction has the units start as their homes do. If the
claim holds now, then a row of W that spells a unit's drive gives that drive's value, and so the
claim holds next. That takes one more premise, which the induction checks: a saturated unit with
only one neuron is never clipped at 1.
"""

from collections.abc import Mapping
from math import inf
from typing import Any

from tm2rnn.core.affine import Affine, combine, variable
from tm2rnn.core.exact import ZERO, Rational
from tm2rnn.ir.certificate import Certificate, CertifiedUnit, ReadOut
from tm2rnn.ir.network.model import Network
from tm2rnn.verify.proof.trusted.regions import Bound, Unproved


def home_form(unit: CertifiedUnit) -> Affine[int] | None:
    if isinstance(unit.home, tuple):
        return combine((sign, variable(at)) for at, sign in zip(unit.home, (1, -1), strict=False))
    return Affine({}, unit.home) if isinstance(unit.home, Rational) else None


def check_wiring(
    network: Network, read_outs: Mapping[ReadOut, Affine[int]], certificate: Certificate
) -> None:
    units, tokens = certificate.units, network.weights.tokens_by_neuron(network.columns)
    facts = {number: fact.form for number, fact in enumerate(certificate.account.facts)}
    # A unit that was left out stands for itself, by name. No row of W can equal a sum with a name.
    homes: dict[str, Affine[Any]] = {
        name: home_form(unit) or variable(name if unit.home is None else unit.home)
        for name, unit in units.items()
    }

    def in_neurons(combination: Affine[int]) -> Affine[Any]:
        return combination.substitute(facts).substitute(homes)

    def is_wired(unit: CertifiedUnit) -> bool:
        if isinstance(unit.home, tuple):
            drive, own = in_neurons(unit.drive), {x: w for x, w in unit.tokens.items() if w}
            rows = [(network.weights.drives[neuron], tokens[neuron]) for neuron in unit.home]
            pair = [(drive, own), (combine([(1, drive)], -1), own)]
            return rows == pair[:1] or (rows == pair and unit.is_saturated)
        if isinstance(unit.home, str):
            twin = units[unit.home]
            is_alike = unit._replace(drive=twin.drive, home=None) == twin
            return is_alike and in_neurons(unit.drive) == in_neurons(twin.drive)
        return unit.home is None or _stays(unit, unit.drive.substitute(facts), units)

    for name, unit in units.items():
        if not is_wired(unit):
            raise Unproved(f"the weights of {name} are not those of the certificate")
    for read_out, form in read_outs.items():
        if in_neurons(certificate.read_outs[read_out]) != form:
            raise Unproved(f"the {' '.join(read_out)} is not that of the certificate")


def _stays(unit: CertifiedUnit, drive: Affine[str], units: Mapping[str, CertifiedUnit]) -> bool:
    """Whether a constant keeps its value, whatever the units that are not constants may be."""
    by_token = [ZERO, *unit.tokens.values()]
    low, high = drive.constant + min(by_token), drive.constant + max(by_token)
    for name, weight in drive.terms.items():
        source = units[name]
        ends: list[Bound] = [0, 1 if source.is_saturated else inf]
        if isinstance(source.home, Rational):
            ends = [source.home]
        low, high = low + min(weight * x for x in ends), high + max(weight * x for x in ends)
    top = 1 if unit.is_saturated else inf
    return min(max(low, 0), top) == min(max(high, 0), top) == unit.home
