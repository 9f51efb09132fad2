"""Shows by how much every entry of a robust network's W, U and biases may move, for all time.

Each unit is a pair, and starts as 0 or 1. Its weights are even, and its bias is 1/2 less than an
even number. So its drive is always -1/2 or less, or else 3/2 or more, and it stays 0 or 1.

Suppose that noise and rounding move every neuron's sum by at most n. The invariant is that a unit
which should be 0 has both neurons at exactly 0, and that any other is within 2n of 1. A sum is then
off by at most (2G + 1) n, where G is the most that the absolute weights of the units that are on
add up to. While that is at most 1/2, both neurons are off or both on, as they should be, and their
difference is off by at most 2n again. A probe is off by at most 2Gn, which is less than 1/2.

Moving every entry by t moves a sum by at most t A, where A is the total of all the neurons, with 1
more for the token and for each of a stock layer's two biases.
"""

from collections.abc import Callable, Sequence

from tm2rnn.core.affine import Affine
from tm2rnn.core.exact import ONE, ZERO, Rational
from tm2rnn.core.floats import FLOAT32, FloatType
from tm2rnn.verify.proof.trusted.regions import Unproved, grain
from tm2rnn.verify.proof.trusted.totals import Totals

_HALF = ONE / 2
_TOKEN_AND_BIASES = 3
# A layer rounds its two products to the type, and then their sum.
_ROUNDINGS_TO_THE_TYPE = 3


def proved_tolerance(totals: Totals, floats: FloatType) -> Rational:
    network, homes = totals.induction.network, totals.homes
    by_neuron = network.weights.tokens_by_neuron(network.columns)
    drives = [network.weights.drives[home[0]] for home in homes.values()]
    tokens = [[ZERO, *by_neuron[home[0]].values()] for home in homes.values()]
    probes = [form for name, form in network.readouts.probes.items() if name != "output"]
    _require_gates(totals, drives, tokens, probes)

    def most(
        forms: Sequence[Affine[int]], amount: Callable[[str, Rational], Rational]
    ) -> list[Rational]:
        units = ([(totals.unit_of[at], at, x) for at, x in form.terms.items()] for form in forms)
        return totals.most(
            [{y: amount(y, x) for y, at, x in z if at == homes[y][0]} for z in units]
        )

    fan_ins = most([*drives, *probes], lambda _, weight: abs(weight))
    noise = _HALF / (2 * max(fan_ins, default=ZERO) + 1)
    activity = {}  # The most that a unit's two neurons add up to.
    for name, drive, own, raised, fan_in in zip(
        homes, drives, tokens, most(drives, lambda _, weight: weight), fan_ins, strict=False
    ):
        highest = max(raised + drive.constant + max(own), 1 + _HALF)
        activity[name] = 2 * highest - 1 + 2 * (2 * fan_in + 1) * noise
    sizes = most(drives, lambda name, weight: abs(weight) * activity[name])
    fixed = (
        abs(x.constant) + 1 + max(map(abs, own)) for x, own in zip(drives, tokens, strict=True)
    )
    largest = max((a + b for a, b in zip(sizes, fixed, strict=True)), default=ZERO) + noise
    on, total = totals.most([dict.fromkeys(homes, ONE), activity])
    rounding = _rounding(2 * on + _TOKEN_AND_BIASES, floats) * largest
    return max(noise - rounding, ZERO) / (total + _TOKEN_AND_BIASES)


def _require_gates(
    totals: Totals,
    drives: Sequence[Affine[int]],
    tokens: Sequence[Sequence[Rational]],
    probes: Sequence[Affine[int]],
) -> None:
    """wiring.py has shown that every row and probe reads a pair only as its difference."""
    network = totals.induction.network
    assert network.layout
    even = [x for drive in drives for x in (drive.constant + _HALF, *drive.terms.values())]
    even += [weight for own in tokens for weight in own]
    whole = [*network.initial.values(), *(x for form in probes for x in form.terms.values())]
    homes = [x.home for x in totals.induction.units.values() if isinstance(x.home, tuple)]
    if not (
        set(homes) <= set(totals.homes.values())
        and all(len(home) == 2 for home in homes)
        and all(grain(Affine({}, number)) >= 2 for number in even)
        and all(number.denominator == 1 for number in whole)
    ):
        raise Unproved("the network is not made of threshold gates")


def _rounding(terms: Rational, floats: FloatType) -> Rational:
    """The most that floats add to a sum of this many terms, over the total of their sizes.

    Half-precision types are taken to add up in float32, as hardware does.
    """
    roundoff = Rational(terms + 1) / 2 ** max(floats.precision, FLOAT32.precision)
    growth = roundoff / (1 - roundoff) if roundoff < _HALF else ONE
    return growth + Rational(_ROUNDINGS_TO_THE_TYPE, 2**floats.precision)
