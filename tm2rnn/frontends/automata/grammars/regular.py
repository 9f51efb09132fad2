"""The finite automaton of a grammar in which no recursion has symbols on both of its sides.

Each set of variables that derive each other must recurse only at the right ends of productions, or
only at the left ends. Each use of such a set becomes a copy of it, with a state for each variable.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple, TypeAlias

import networkx as nx

from tm2rnn.core import limits
from tm2rnn.core.budget import Budget, BudgetExceeded
from tm2rnn.core.errors import SpecError
from tm2rnn.frontends.automata.finite import NfaTransition, determinize
from tm2rnn.frontends.automata.grammars.model import Grammar, Symbol
from tm2rnn.frontends.automata.minimizing import minimize
from tm2rnn.frontends.automata.pushdown import Pushdown

_START, _FINAL = "start", "final"


class _Cycle(NamedTuple):
    """Variables that derive each other."""

    members: Sequence[Symbol]
    is_at_right: bool


_Path: TypeAlias = tuple[str, Sequence[Symbol], str]
"""Two states, and the symbols that must lead from the first to the second."""


def regular_automaton(grammar: Grammar) -> Pushdown | None:
    """None if the grammar is not of this kind, or its automaton is past a limit."""
    if (cycles := _cycles(grammar)) is None:
        return None
    try:
        transitions = list(_transitions(grammar, cycles))
        return minimize(determinize(transitions, _START, [_FINAL], grammar.tokens))
    except (BudgetExceeded, SpecError):
        return None


def _cycles(grammar: Grammar) -> dict[Symbol, _Cycle] | None:
    uses: nx.DiGraph[Symbol] = nx.DiGraph()
    uses.add_node(grammar.start)
    uses.add_edges_from((x.left, y) for x in grammar.productions for y in x.right if not y.tokens)
    cycles: dict[Symbol, _Cycle] = {}
    for members in nx.strongly_connected_components(uses):
        rights = [each.right for variable in members for each in grammar.by_variable[variable]]
        is_at_right = all(members.isdisjoint(right[:-1]) for right in rights)
        if not (is_at_right or all(members.isdisjoint(right[1:]) for right in rights)):
            return None
        cycles |= dict.fromkeys(members, _Cycle(sorted(members), is_at_right))
    return cycles


def _transitions(grammar: Grammar, cycles: Mapping[Symbol, _Cycle]) -> Iterator[NfaTransition]:
    fresh, budget = map(str, count()), Budget(limits.DERIVED_STATES * 5)
    pending: list[_Path] = [(_START, [grammar.start], _FINAL)]
    while pending:
        source, symbols, target = pending.pop()
        budget.spend(1 + len(symbols))
        if not symbols:
            yield NfaTransition(source, (), target)
        for position, symbol in enumerate(symbols, start=1):
            after = target if position == len(symbols) else next(fresh)
            if symbol.tokens:
                yield NfaTransition(source, [symbol.tokens], after)
            else:
                pending += _copy(grammar, cycles[symbol], fresh, (source, [symbol], after))
            source = after


def _copy(grammar: Grammar, cycle: _Cycle, fresh: Iterator[str], use: _Path) -> Iterator[_Path]:
    """The paths that stand for one use of a variable of the cycle."""
    source, (variable,), target = use
    state = {member: next(fresh) for member in cycle.members}
    yield (source, (), state[variable]) if cycle.is_at_right else (state[variable], (), target)
    for each in (x for member in cycle.members for x in grammar.by_variable[member]):
        own, right = state[each.left], each.right
        if cycle.is_at_right:
            recurs = right and right[-1] in state
            yield (own, right[:-1], state[right[-1]]) if recurs else (own, right, target)
        else:
            recurs = right and right[0] in state
            yield (state[right[0]], right[1:], own) if recurs else (source, right, own)
