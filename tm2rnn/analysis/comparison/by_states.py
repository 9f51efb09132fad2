"""Compares two networks that read tokens, by a breadth-first search over pairs of hidden states.

Strings that lead to one pair have one future, so only the first of them is extended. When no pair
is new, the networks agree on all strings.

For finite automata, a pair is also left out if a chain of earlier pairs joins its two states, as in
Hopcroft and Karp's algorithm. The search then visits fewer pairs than the two have states, so it
needs no budget, and it still finds a shortest difference.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from networkx.utils import UnionFind

from tm2rnn.analysis.answering.answers import UNDECIDED, NoAnswer
from tm2rnn.analysis.answering.string_evaluator import StringEvaluator
from tm2rnn.analysis.comparison.findings import Findings
from tm2rnn.analysis.comparison.rows import Comparison
from tm2rnn.analysis.comparison.search_limits import SearchLimits
from tm2rnn.core.inputs import Word
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.prepare import overflow_of
from tm2rnn.runtime.progress import Progress
from tm2rnn.runtime.results import output_of
from tm2rnn.runtime.state_graph import State, StateGraph

_Pair: TypeAlias = tuple[State | None, State | None]


class Walker:
    """A network's state graph, with its answers. The state is None after an unknown token."""

    def __init__(self, evaluator: StringEvaluator) -> None:
        self.evaluator, self.network = evaluator, evaluator.network
        accept, emits = self.network.readouts.accept, self.network.readouts.emits
        self.on_verdicts, self._outputs = evaluator.question.on == "accept", list(emits)
        probes = [accept] if accept and self.on_verdicts else [*emits.values()]
        self._graph = StateGraph[State](self.network, [overflow_of(self.network), *probes])
        self.start = self._graph.start
        self.has_accepted = False

    def after(self, state: State | None, token: str) -> State | None:
        column = self.network.columns.get(token)
        return None if state is None or column is None else self._graph.after(state, column)

    def answer(self, state: State | None) -> bool | str | NoAnswer | None:
        """The verdict, or the symbol that was emitted on the last token."""
        if state is None:
            return False if self.on_verdicts else NoAnswer.UNKNOWN_SYMBOL
        has_overflowed, *levels = state.read_outs
        if has_overflowed:
            return NoAnswer.OVERFLOW
        if not self.on_verdicts:
            return output_of(self._outputs, levels)
        verdict = self.network.readouts.verdict(levels[0])
        self.has_accepted |= verdict is True
        return NoAnswer.NO_VERDICT if verdict is None else verdict


class _Path(NamedTuple):
    before: _Path | None
    token: str
    states: _Pair

    def word(self) -> Word:
        tokens, path = [], self
        while path.before:
            tokens.append(path.token)
            path = path.before
        return tuple(reversed(tokens))


def compare_states(
    reference: Walker,
    other: Walker,
    alphabet: Sequence[str],
    limits: SearchLimits,
    report: Progress,
) -> Comparison:
    name = other.network.name
    are_finite = _is_finite(reference.network) and _is_finite(other.network)
    level = [_Path(None, "", (reference.start, other.start))]
    findings = Findings(reference.evaluator, other.evaluator, alphabet)

    def row_for(path: _Path) -> Comparison | None:
        one, two = reference.answer(path.states[0]), other.answer(path.states[1])
        if one == two and one not in UNDECIDED:
            return None
        findings.add([word := path.word()])
        # If only members' outputs count, the networks may emit differently and yet agree so far.
        return findings.row(len(word) - 1) or limits.without_difference(name, len(word) - 1, False)

    if other.on_verdicts and (row := row_for(level[0])):
        return row
    is_new = partial(_joins, UnionFind()) if are_finite else partial(_is_unseen, set())
    is_new(level[0].states)
    length, tried = 0, 1
    while level:
        tried += len(level) * len(alphabet)
        if not (are_finite or limits.allows(length + 1, tried)):
            break
        following = []
        for path in level:
            for token in alphabet:
                states = reference.after(path.states[0], token), other.after(path.states[1], token)
                longer = _Path(path, token, states)
                if row := row_for(longer):
                    return row
                if is_new(states):
                    following.append(longer)
        level = following
        report(length := length + 1)
    return limits.without_difference(name, length, is_complete=not level)


def _is_unseen(seen: set[_Pair], pair: _Pair) -> bool:
    is_new = pair not in seen
    seen.add(pair)
    return is_new


def _joins(joined: UnionFind[State | None], pair: _Pair) -> bool:
    is_new = joined[pair[0]] is not joined[pair[1]]
    joined.union(*pair)
    return is_new


def _is_finite(network: Network) -> bool:
    return network.layout is not None and not network.layout.stores
