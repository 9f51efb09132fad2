"""Compares networks as distributions over strings."""

from tm2rnn.analysis.comparison.rows import CompareResult, Comparison
from tm2rnn.analysis.comparison.search.differing_weights import TOLERANCE_BITS, first_difference
from tm2rnn.analysis.comparison.search_limits import SearchLimits
from tm2rnn.compiler.api import compile
from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import join_symbols
from tm2rnn.core.names import cite
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec
from tm2rnn.runtime.progress import Progress
from tm2rnn.runtime.scoring.prefixes import as_floats
from tm2rnn.runtime.scoring.softmax import to_float
from tm2rnn.runtime.scoring.states import WHAT_GIVES_WEIGHTS, PrefixBudget, WeightedGraph


class WeightComparer:
    def __init__(self, reference: Spec | Network, bounds: SearchLimits) -> None:
        self._reference, self._bounds = _weighted_network(reference), bounds
        self._notes: list[str] = []

    def compare(self, target: Spec | Network, report: Progress) -> Comparison:
        other, max_length = _weighted_network(target), self._bounds.max_length
        budget = PrefixBudget(self._bounds.max_prefixes)
        graphs = WeightedGraph(self._reference, budget), WeightedGraph(other, budget)
        longest = limits.DEFAULT_SEARCH_LENGTH if max_length is None else max_length
        outcome = first_difference(graphs, longest, report)
        if outcome.difference:
            tokens, logs = outcome.difference
            (expected, log_expected), (found, log_found) = (
                (0.0, None) if log is None else as_floats(to_float(log)) for log in logs
            )
            text = join_symbols(tokens, (*self._reference.alphabet, *other.alphabet))
            return Comparison(other.name, "differ", text, expected, found, log_expected, log_found)
        if not outcome.is_exact:
            within = f"to within 2^-{TOLERANCE_BITS}, as rounding ln would cause"
            self._notes.append(f"{cite(other.name)} agrees only {within}")
        elif outcome.is_complete:
            return Comparison(other.name, "equivalent")
        length = None if outcome.is_complete else outcome.length
        if max_length is not None and outcome.length < max_length:
            note = budget.overflow or "the budget ran out"
            return Comparison(other.name, "undecided", length=length, note=note)
        return Comparison(other.name, "same_so_far", length=length, note=budget.overflow)

    def result(self, rows: list[Comparison]) -> CompareResult:
        return CompareResult(rows, "weights", list(self._reference.alphabet), self._notes)


def _weighted_network(target: Spec | Network) -> Network:
    network = compile(target)
    if not network.signature.has_weights:
        raise InputError(
            f"{cite(network.name)} defines no distribution, so it has no weights to compare",
            hint=WHAT_GIVES_WEIGHTS,
        )
    return network
