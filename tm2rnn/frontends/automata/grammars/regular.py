"""The finite automaton of a grammar in which no recursion has symbols on both of its sides.

Each set of variables that derive each other must recurse only at the right ends of productions, or
only at the left ends. Each use of such a set becomes a copy of it, with a state for each variable.
"""

from collections.abc import Sequence
from itertools import count

import networkx as nx

from tm2rnn.core import limits
from tm2rnn.core.budget import Budget
from tm2rnn.core.errors import SpecError
from tm2rnn.frontends.automata.finite import NfaTransition, determinize
from tm2rnn.frontends.automata.grammars.model import Grammar, Symbol
from tm2rnn.frontends.automata.minimizing import minimize
from tm2rnn.frontends.automata.pushdown import Pushdown

_START, _FINAL = "start", "final"


def finite_automaton(grammar: Grammar) -> Pushdown | None:
    """None if the grammar is not of this kind, or its automaton is past a limit."""
    uses: nx.DiGraph[Symbol] = nx.DiGraph()
    uses.add_node(grammar.start)
    uses.add_edges_from((x.left, y) for x in grammar.productions for y in x.right if not y.tokens)
    cycles: dict[Symbol, tuple[Sequence[Symbol], bool]] = {}
    for members in nx.strongly_connected_components(uses):
        rights = [each.right for variable in members for each in grammar.by_variable[variable]]
        at_right = all(members.isdisjoint(right[:-1]) for right in rights)
        if not (at_right or all(members.isdisjoint(right[1:]) for right in rights)):
            return None
        cycles |= dict.fromkeys(members, (sorted(members), at_right))

    transitions: list[NfaTransition] = []
    fresh, budget = map(str, count()), Budget(limits.DERIVED_STATES * 5)
    pending: list[tuple[str, Sequence[Symbol], str]] = [(_START, [grammar.start], _FINAL)]

    def expand(source: str, variable: Symbol, target: str) -> None:
        members, at_right = cycles[variable]
        state = {member: next(fresh) for member in members}
        pending.append((source, (), state[variable]) if at_right else (state[variable], (), target))
        for each in (x for member in members for x in grammar.by_variable[member]):
            left, right = state[each.left], each.right
            if right and at_right and right[-1] in state:
                pending.append((left, right[:-1], state[right[-1]]))
            elif right and not at_right and right[0] in state:
                pending.append((state[right[0]], right[1:], left))
            else:
                pending.append((left, right, target) if at_right else (source, right, left))

    with budget.until_exceeded():
        while pending:
            source, symbols, target = pending.pop()
            budget.spend(1 + len(symbols))
            if not symbols:
                transitions.append(NfaTransition(source, (), target))
            for position, symbol in enumerate(symbols, start=1):
                after = target if position == len(symbols) else next(fresh)
                if symbol.tokens:
                    transitions.append(NfaTransition(source, [symbol.tokens], after))
                else:
                    expand(source, symbol, after)
                source = after
        try:
            return minimize(determinize(transitions, _START, [_FINAL], grammar.tokens))
        except SpecError:
            return None
    return None
