"""The total weight of the strings of each length, in logarithms, since most would underflow.

Prefixes that reach one hidden state are added up. While there are few such states the sums are
exact. After that the lightest states are dropped, and their weight is added to the upper bounds.
Once a bounded network has overflowed its logits mean nothing, so the lengths end before that.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from tm2rnn.analysis.views.text.bounds import overflow_reason
from tm2rnn.core import limits
from tm2rnn.core.budget import BudgetExceeded
from tm2rnn.core.inputs import require_natural
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.progress import Progress
from tm2rnn.runtime.scoring.states import Overflowed, PrefixBudget, WeightedGraph, WeightedState

_WIDEST_LEVEL = 300
_LEAST_LENGTH = 12
_NEGLIGIBLE = math.log(1e-6)

_Level: TypeAlias = dict[WeightedState, tuple[float, float]]
"""For each state: the weight of all the prefixes that reach it, and of the heaviest of them."""


class Length(NamedTuple):
    total: float
    """The weight of the strings of this length that were reached."""
    upper: float
    heaviest: float
    beyond: float
    """An upper bound on the weight of all longer strings and of never ending."""
    is_whole: bool
    """Whether every string of this length was reached."""


class Weighed(NamedTuple):
    lengths: list[Length]
    """An entry for each length from 0."""
    is_over_budget: bool = False
    overflow: str | None = None
    """At what length a prefix overflowed, and why."""


def weigh_lengths(network: Network, max_length: int | None, report: Progress) -> Weighed:
    last = limits.DEFAULT_SAMPLE_LENGTH if max_length is None else max_length
    require_natural(last, "the greatest length")
    graph = WeightedGraph(network, PrefixBudget(limits.DEFAULT_PREFIXES))
    level = {graph.start: (0.0, 0.0)}
    lengths: list[Length] = []
    dropped, is_whole = -math.inf, True
    while True:
        ends = np.array([state.softmax.float_logs[-1] for state in level])
        totals, heaviest = np.array([*level.values()]).T
        going_on = [_sum(state.softmax.float_logs[:-1]) for state in level]
        total, rest = _sum(totals + ends), _sum(totals + going_on)
        upper, beyond = _sum([total, dropped]), _sum([rest, dropped])
        lengths.append(Length(total, upper, float(max(heaviest + ends)), beyond, is_whole))
        report(len(lengths) - 1)
        if max_length is None and rest < max(_NEGLIGIBLE, dropped):
            # Go a little further, so that a spike is seen to fall again.
            last = min(last, max(_LEAST_LENGTH, len(lengths) + len(lengths) // 20))
        if len(lengths) > last or not network.alphabet:
            return Weighed(lengths)
        try:
            following = _next_level(graph, level)
        except Overflowed as overflow:
            reason = overflow_reason(network, overflow.before.hidden)
            return Weighed(lengths, overflow=f"overflow at length {len(lengths):,}: {reason}")
        except BudgetExceeded:
            return Weighed(lengths, is_over_budget=True)
        ranked = sorted(following, key=lambda state: -following[state][0])
        level = {state: following[state] for state in ranked[:_WIDEST_LEVEL]}
        dropped = _sum([dropped, *(following[state][0] for state in ranked[_WIDEST_LEVEL:])])
        is_whole &= len(ranked) <= _WIDEST_LEVEL


def _next_level(graph: WeightedGraph, level: _Level) -> _Level:
    following: _Level = {}
    for state, (total, heaviest) in level.items():
        graph.budget.visit(work=graph.end)
        for token, log in enumerate(state.softmax.float_logs[:-1]):
            reached = graph.after(state, token)
            summed, best = following.get(reached, (-math.inf, -math.inf))
            following[reached] = np.logaddexp(summed, total + log), max(best, heaviest + log)
    return following


def _sum(logs: Iterable[float]) -> float:
    return float(np.logaddexp.reduce(list(logs), initial=-math.inf))
