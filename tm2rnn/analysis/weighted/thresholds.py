"""Decides exactly whether one string weighs more than a threshold."""

import math
from collections.abc import Sequence

from tm2rnn.core import limits
from tm2rnn.core.exact import Rational
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.backends.config import BackendConfig
from tm2rnn.runtime.scoring.prefixes import Threshold, compare
from tm2rnn.runtime.scoring.softmax import ONE
from tm2rnn.runtime.scoring.states import PrefixBudget, WeightedGraph
from tm2rnn.runtime.scoring.strings import score_strings

# Far more than the error of a scored log weight, whether relative or absolute.
_MARGIN = 2.0**-44


def log_of(threshold: Rational) -> float:
    return Threshold(threshold).log_weight / ONE


def beats(network: Network, string: Sequence[str], threshold: Rational) -> bool | None:
    """None if the weight and the threshold are too close to tell apart."""
    (scored,) = score_strings(network, [string], BackendConfig(), lambda tokens: None)
    assert scored
    log_threshold = log_of(threshold)
    if not math.isclose(scored.log_weight, log_threshold, rel_tol=_MARGIN, abs_tol=_MARGIN):
        return scored.log_weight > log_threshold
    graph = WeightedGraph(network, PrefixBudget(limits.UNBOUNDED))
    weighed = graph.weigh(map(network.columns.__getitem__, string))
    sign = compare(weighed, Threshold(threshold), graph.budget)
    return None if sign is None else sign > 0
