"""The noise that a robust ReLU network tolerates for all time.

Suppose that noise and rounding move every neuron's sum by at most n. The invariant is that a gate
which should be 0 has both neurons at exactly 0, and that any other is within 2n of 1. A gate's sum
2d - 1/2 is then off by at most

    E = 2 F (2n) + n

where F is the most that the absolute weights of its inputs that are on add up to. If E < 1/2, its
neurons are both off or both on, as they should be, and their difference is off by at most 2n again.

Moving every weight by t moves a sum by at most t A. Here A is the layer's total activity, with 1
more for the token and for each of the two biases.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from tm2rnn.core.affine import Affine
from tm2rnn.core.floats import FloatType, rounded_down
from tm2rnn.targets.cells.gates import Gates, too_many_inputs
from tm2rnn.targets.cells.rounding import TOKEN_AND_BIASES, sum_error


def relu_tolerance(gates: Gates, floats: FloatType) -> float:
    def most(amounts: Iterable[tuple[int, float]]) -> float:
        """The greatest total of the amounts of gates that are on together."""
        by_group: dict[int, float] = defaultdict(float)
        for gate, amount in amounts:
            by_group[gates.group_of[gate]] = max(by_group[gates.group_of[gate]], amount)
        return sum(by_group.values())

    def fan_in(form: Affine[int]) -> float:
        return most((gate, abs(float(weight))) for gate, weight in form.terms.items())

    drives = gates.network.weights.drives
    fan_ins = list(map(fan_in, drives))
    # A probe that is off by F (2n) must stay on its side of 1/2 as well.
    noise = 1 / (2 * (4 * max([*fan_ins, *(fan_in(x) / 2 for x in gates.flag_probes)]) + 1))

    def activity(drive: Affine[int], tokens: Sequence[float], fan_in: float) -> float:
        """The most that a gate's two neurons add up to: 4d - 2, and their errors."""
        raising = most((gate, float(weight)) for gate, weight in drive.terms.items())
        highest = max(raising + float(drive.constant) + max(tokens), 1)
        return 4 * highest - 2 + 2 * (4 * fan_in + 1) * noise

    activities = list(map(activity, drives, gates.token_weights, fan_ins))

    def magnitude(drive: Affine[int], tokens: Sequence[float]) -> float:
        """The most that the absolute values of a neuron's terms add up to."""
        inputs = most((gate, abs(float(x)) * activities[gate]) for gate, x in drive.terms.items())
        return 2 * (inputs + abs(float(drive.constant)) + max(map(abs, tokens))) + 3 / 2 + noise

    terms = 2 * len(set(gates.group_of)) + TOKEN_AND_BIASES
    largest = max(map(magnitude, drives, gates.token_weights), default=0)
    rounding = sum_error(terms, largest, floats)
    # Without noise, every term is a multiple of 1/2, so a sum that is small enough is exact.
    if rounding >= noise and largest > 2 ** (floats.precision - 1):
        raise too_many_inputs(gates, floats)
    return rounded_down((noise - rounding) / (most(enumerate(activities)) + TOKEN_AND_BIASES))
