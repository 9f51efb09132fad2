"""The shortest string to which two networks give different weights."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from tm2rnn.runtime.progress import Progress
from tm2rnn.runtime.scoring.prefixes import Prefix
from tm2rnn.runtime.scoring.softmax import ONE
from tm2rnn.runtime.scoring.states import WeightedGraph

# ln is rounded to 128 bits, so `a 1, end 3` and `a 5, end 15` differ very slightly as networks.
TOLERANCE_BITS = 100
_TOLERANCE = ONE >> TOLERANCE_BITS


class Difference(NamedTuple):
    tokens: Sequence[str]
    log_weights: tuple[int | None, int | None]
    """None stands for the weight 0, of a string with a token that the network lacks."""


class Outcome(NamedTuple):
    difference: Difference | None
    length: int
    """The two networks agree on every string up to this length."""
    is_complete: bool = False
    """Whether they agree on all longer strings too."""
    is_exact: bool = True
    """False if some of their probabilities agreed only to within the tolerance."""


def first_difference(
    graphs: tuple[WeightedGraph, WeightedGraph], max_length: int, report: Progress
) -> Outcome:
    """A breadth-first search. The graphs must share one budget.

    Of the prefixes with one pair of states and one ratio of weights, only the first is extended.
    """
    first, second = graphs
    alphabet = first.network.alphabet
    if set(alphabet) != set(second.network.alphabet):
        return _with_different_alphabets(first, second, max_length)
    columns = [(at, second.network.columns[token]) for at, token in enumerate(alphabet)]

    # Each entry is a prefix in the first network, its log weight in the second, and both states.
    level = [(Prefix(), 0, first.start, second.start)]
    seen: set[Hashable] = {(first.start, second.start, 0)}
    is_exact, length = True, 0
    with first.budget.until_exceeded():
        for length in range(max_length + 1):
            for prefix, log, ours, theirs in level:
                one, other = ours.softmax, theirs.softmax
                ended = prefix.log_weight + one.log_chances[-1], log + other.log_chances[-1]
                if not _are_close(*ended):
                    tokens = [alphabet[token] for token in prefix.tokens()]
                    return Outcome(Difference(tokens, ended), length - 1)
                is_exact &= all(one.powers[i] == other.powers[j] for i, j in [*columns, (-1, -1)])
            report(length)
            following = []
            for prefix, log, ours, theirs in level:
                for i, j in columns:
                    first.budget.visit()
                    states = first.after(ours, i), second.after(theirs, j)
                    child, their_log = (
                        prefix.then(i, ours.softmax),
                        log + theirs.softmax.log_chances[j],
                    )
                    gap = (
                        0
                        if _are_close(child.log_weight, their_log)
                        else child.log_weight - their_log
                    )
                    if (*states, gap) not in seen:
                        seen.add((*states, gap))
                        following.append((child, their_log, *states))
            if not (level := following):
                return Outcome(None, max_length, is_complete=True, is_exact=is_exact)
    return Outcome(None, length, is_exact=is_exact)


def _with_different_alphabets(
    first: WeightedGraph, second: WeightedGraph, max_length: int
) -> Outcome:
    """A token that only one network has is a difference by itself, so no longer string matters."""
    tokens = dict.fromkeys(
        [*first.network.alphabet, *second.network.alphabet] if max_length else []
    )
    with first.budget.until_exceeded():
        for string in [[], *([token] for token in tokens)]:
            one, other = _log_weight(first, string), _log_weight(second, string)
            if one is None or other is None or not _are_close(one, other):
                return Outcome(Difference(string, (one, other)), len(string) - 1)
    return Outcome(None, 0)


def _log_weight(graph: WeightedGraph, string: Sequence[str]) -> int | None:
    columns = graph.network.columns
    if any(token not in columns for token in string):
        return None
    return graph.weigh(map(columns.__getitem__, string)).log_weight


def _are_close(one: int, other: int) -> bool:
    return abs(one - other) <= _TOLERANCE
