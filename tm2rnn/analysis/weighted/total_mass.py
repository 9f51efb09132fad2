"""Bounds on the total weight of all finite strings.

The lower bound is the weight of the strings seen. The upper bound is 1, less the probability of
any continuation that is proved never to end. All arithmetic is in fixed point, rounded outwards.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from heapq import nlargest

from tm2rnn.core.affine import Vector
from tm2rnn.core.display import Tabulated
from tm2rnn.core.exact import ZERO
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.progress import Progress, counting
from tm2rnn.runtime.scoring.softmax import BITS, ONE, STEP_ERROR, exp_fixed
from tm2rnn.runtime.scoring.states import PrefixBudget, WeightedGraph, WeightedState, notes_on

_WIDEST_LEVEL = 1_000
_NEGLIGIBLE = ONE >> 64
_STATES_TRIED_FOR_UPPER_BOUND = 20


@dataclass(frozen=True)
class MassResult(Tabulated):
    lower: float
    upper: float
    length: int
    """The length of the longest strings that were counted."""
    notes: list[str]


def bound_mass(
    network: Network, max_length: int, max_prefixes: int, progress: Progress | None
) -> MassResult:
    graph = WeightedGraph(network, PrefixBudget(max_prefixes))
    level = {graph.start: ONE}
    lower, length = _mass_ending(level), 0
    with counting(progress, "lengths") as report:
        with graph.budget.until_exceeded():
            while length < max_length and (following := _next_level(graph, level)):
                level, length = following, length + 1
                lower += _mass_ending(level)
                report(length)
        heaviest = nlargest(_STATES_TRIED_FOR_UPPER_BOUND, level, key=level.__getitem__)
        endless = sum(level[state] * _prob_of_never_ending(graph, state) for state in heaviest)
    bounds = _rounded(lower, towards=0.0), _rounded(ONE - (endless >> BITS), towards=1.0)
    return MassResult(*bounds, length, [*notes_on(network), *filter(None, [graph.budget.overflow])])


def _mass_ending(level: Mapping[WeightedState, int]) -> int:
    return sum(mass * state.softmax.least_probs[-1] for state, mass in level.items()) >> BITS


def _next_level(
    graph: WeightedGraph, level: Mapping[WeightedState, int]
) -> dict[WeightedState, int]:
    """The mass of the prefixes that reach each state. Dropping light ones only loosens a bound."""
    following: dict[WeightedState, int] = {}
    for state, mass in level.items():
        graph.budget.visit(work=graph.end)
        for token in range(graph.end):
            if (share := mass * state.softmax.least_probs[token] >> BITS) > _NEGLIGIBLE:
                reached = graph.after(state, token)
                following[reached] = following.get(reached, 0) + share
    return dict(nlargest(_WIDEST_LEVEL, following.items(), key=lambda item: item[1]))


def _prob_of_never_ending(graph: WeightedGraph, state: WeightedState) -> int:
    """A lower bound, which is 0 unless the state moves along a straight line whatever it reads.

    On the line h + k d, let some token's logit exceed that of `$` by gap + k * growth. Then the
    probability of ever ending is at most the sum over k of e^-(gap + k * growth).
    """
    layer = graph.layer
    following = layer.activate(state.sums, 0)
    later_sums = layer.sums(following)
    for token in range(graph.end):
        now, later = (layer.pre_activations(sums, token) for sums in (state.sums, later_sums))
        if not _stays_on_line(graph.network.neurons, state.hidden, following, now, later):
            return 0
    logits, later_logits = state.read_outs, layer.read_outs(later_sums)
    surest = 0
    for token in range(graph.end):
        gap = logits[token] - logits[-1]
        growth = later_logits[token] - later_logits[-1] - gap
        if gap > 0 and growth > 0:
            # 1 / (1 - e^-x) is below 1 + 1 / x.
            ending = (exp_fixed(-gap, BITS) + STEP_ERROR) * (1 + 1 / growth)
            surest = max(surest, ONE - int(ending) - 1)
    return surest


def _stays_on_line(neurons: int, *vectors: Vector[int]) -> bool:
    """Whether a token takes h + k d to h + (k + 1) d for every k, with no neuron switching.

    The vectors are h, h + d, and the token's pre-activations at each of those two.
    """
    for neuron in range(neurons):
        value, next_value, level, next_level = (each.get(neuron, ZERO) for each in vectors)
        step, slope = next_value - value, next_level - level
        stays_on = level == next_value and slope == step >= 0
        stays_off = level <= 0 and slope <= 0 and value == next_value == 0
        if not (stays_on or stays_off):
            return False
    return True


def _rounded(fixed: int, *, towards: float) -> float:
    nearest = fixed / ONE
    numerator, denominator = nearest.as_integer_ratio()
    excess = numerator * ONE - fixed * denominator
    is_safe = excess >= 0 if towards else excess <= 0
    return nearest if is_safe else math.nextafter(nearest, towards)
