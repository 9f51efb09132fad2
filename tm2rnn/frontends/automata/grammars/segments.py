"""An LR parser as a pushdown automaton that seldom touches its stack.

The top of the parser's stack, a *segment*, is kept in the automaton's state, so most reductions
happen at compile time. A few *cut* states, such as those after an opening bracket, lie on every
cycle of the parser. A segment is pushed on entering one, and popped when a reduction *exits*
through its bottom. With each segment goes the set of exits that would accept if the input ended, so
the verdict needs no look at the stack. Finally, states and symbols that behave alike are merged.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import networkx as nx

from tm2rnn.core import limits
from tm2rnn.core.budget import Budget
from tm2rnn.core.graphs import equivalence_classes
from tm2rnn.core.inputs import Word
from tm2rnn.frontends.automata.grammars.lalr import END, Reduction, Row
from tm2rnn.frontends.automata.grammars.model import Grammar, Symbol
from tm2rnn.frontends.automata.pushdown import Move, Pushdown


class _Segment(NamedTuple):
    states: tuple[int, ...]
    """Bottom first. Its first state is also the last of the segment beneath."""
    accepting_exits: frozenset[Reduction]
    is_pushed: bool = False


class _Exit(NamedTuple):
    """What is left of a reduction, for the segment beneath to finish."""

    reduction: Reduction
    lookahead: Symbol | None
    """The terminal that is yet to be shifted, if any."""


_Node: TypeAlias = _Segment | _Exit
_Cause: TypeAlias = Symbol | _Exit


def segment_automaton(grammar: Grammar, table: Sequence[Row]) -> Pushdown | None:
    """None if it is past a limit."""
    parser = _Parser(table, Budget(limits.DERIVING_WORK))
    nodes: list[_Node] = [_Segment((0,), frozenset())]
    numbers = {nodes[0]: 0}
    outcomes: list[dict[_Cause, list[int]]] = []
    with parser.budget.until_exceeded():
        for node in nodes:
            outcomes.append({})
            for cause, results in parser.outcomes(node):
                for result in results:
                    if numbers.setdefault(result, len(nodes)) == len(nodes):
                        nodes.append(result)
                outcomes[-1][cause] = [numbers[result] for result in results]
        labels = [parser.label(node) for node in nodes]
        return _merged(grammar, nodes, labels, outcomes)
    return None


class _Parser:
    def __init__(self, table: Sequence[Row], budget: Budget) -> None:
        self._table, self._cuts, self.budget = table, _cut_states(table), budget
        self._only_reductions = [row.only_reduction for row in table]
        self._lookaheads: dict[Symbol, dict[Symbol | None, None]] = {}
        for row in table:
            for lookahead, reduction in row.reductions.items():
                self._lookaheads.setdefault(reduction.variable, {None: None})[lookahead] = None

    def label(self, node: _Node) -> Hashable:
        if isinstance(node, _Exit):
            return node
        return "pushed" if node.is_pushed else self._accepts(node, None)

    def outcomes(self, node: _Node) -> Iterator[tuple[_Cause, list[_Node]]]:
        """For each terminal, or each exit into a pushed segment: what is pushed, and the state."""
        if isinstance(node, _Exit):
            return
        row = self._table[node.states[-1]]
        causes: Sequence[_Cause] = [*row.shifts, *row.reductions]
        if node.is_pushed:
            causes = [_Exit(x, y) for x in row.begun for y in self._lookaheads[x.variable]]
        for cause in causes:
            reduction, terminal = cause if isinstance(cause, _Exit) else (None, cause)
            if terminal != END and (results := self._read(node, reduction, terminal)):
                yield cause, results

    def _read(
        self, node: _Segment, first: Reduction | None, terminal: Symbol | None
    ) -> list[_Node]:
        """Reduces, shifts, and then reduces at once where it can, so a closing bracket pops."""
        states = self._reduce(node.states, first, terminal)
        if terminal and not isinstance(states, Reduction):
            if (shifted := self._table[states[-1]].shifts.get(terminal)) is None:
                return []
            states, terminal = self._reduce([*states, shifted], None, None), None
        if isinstance(states, Reduction):
            return [_Exit(states, terminal)]
        return self._cut(states, node.accepting_exits)

    def _reduce(
        self, segment: Sequence[int], first: Reduction | None, lookahead: Symbol | None
    ) -> list[int] | Reduction:
        """The states after every reduction that the lookahead calls for, or else the exit."""
        states = list(segment)
        self.budget.spend(len(states))

        def next_reduction() -> Reduction | None:
            if lookahead:
                return self._table[states[-1]].reductions.get(lookahead)
            return self._only_reductions[states[-1]]

        reduction = first or next_reduction()
        while reduction:
            self.budget.spend()
            if reduction.length >= len(states):
                return reduction._replace(length=reduction.length - len(states) + 1)
            del states[len(states) - reduction.length :]
            states.append(self._table[states[-1]].gotos[reduction.variable])
            reduction = next_reduction()
        return states

    def _accepts(self, segment: _Segment, first: Reduction | None) -> bool:
        states = self._reduce(segment.states, first, END)
        if isinstance(states, Reduction):
            return states in segment.accepting_exits
        return self._table[states[-1]].accepts

    def _cut(self, states: Sequence[int], exits: frozenset[Reduction]) -> list[_Node]:
        pieces: list[_Node] = []
        bottom = 0
        for at, state in enumerate(states):
            if at > bottom and state in self._cuts:
                pieces.append(pushed := _Segment(tuple(states[bottom : at + 1]), exits, True))
                exits = frozenset(x for x in self._table[state].begun if self._accepts(pushed, x))
                bottom = at
        return [*pieces, _Segment(tuple(states[bottom:]), exits)]


def _cut_states(table: Sequence[Row]) -> set[int]:
    """Few states that between them lie on every cycle. Brackets are best, and then busy states."""
    moves = (
        (at, to)
        for at, row in enumerate(table)
        for x in (row.shifts, row.gotos)
        for to in x.values()
    )
    graph: nx.DiGraph[int] = nx.DiGraph(list(moves))

    def merit(state: int) -> tuple[bool, int]:
        return table[state].is_inside_brackets, graph.in_degree(state) * graph.out_degree(state)

    cuts = set(nx.nodes_with_selfloops(graph))
    graph.remove_nodes_from(cuts)
    while cycles := [sorted(x) for x in nx.strongly_connected_components(graph) if len(x) > 1]:
        graph.remove_nodes_from(set(graph).difference(*cycles))
        best = [max(cycle, key=merit) for cycle in cycles]
        cuts.update(best)
        graph.remove_nodes_from(best)
    return cuts


def _merged(
    grammar: Grammar,
    nodes: Sequence[_Node],
    labels: Sequence[Hashable],
    outcomes: Sequence[Mapping[_Cause, Sequence[int]]],
) -> Pushdown:
    edges: list[dict[Hashable, int]] = [
        {(cause, at): node for cause, results in row.items() for at, node in enumerate(results)}
        for row in outcomes
    ]
    classes = equivalence_classes(labels, edges)
    first_of = {kind: at for at, kind in reversed(list(enumerate(classes)))}
    names: dict[int, str] = {}
    groups: dict[str, list[int]] = {"q": [], "s": [], "pop": []}
    for at in sorted(first_of.values()):
        prefix = "pop" if isinstance(node := nodes[at], _Exit) else "s" if node.is_pushed else "q"
        names[classes[at]] = f"{prefix}{len(groups[prefix])}"
        groups[prefix].append(at)

    def name(at: int) -> str:
        return names[classes[at]]

    def effect(results: Sequence[int]) -> tuple[Word, str]:
        return tuple(map(name, results[-2::-1])), name(results[-1])

    symbols = list(map(name, groups["s"]))
    moves: dict[str, list[Move]] = {}
    for at in groups["q"]:
        tokens: dict[tuple[Word, str], list[str]] = {}
        for terminal, results in outcomes[at].items():
            assert isinstance(terminal, Symbol)
            tokens.setdefault(effect(results), []).extend(terminal.tokens)
        moves[name(at)] = [Move(tuple(x), (None, *symbols), False, *y) for y, x in tokens.items()]
    for at in groups["pop"]:
        tops: dict[tuple[Word, str], list[str]] = {}
        for symbol in groups["s"]:
            if isinstance(leaving := nodes[at], _Exit) and leaving in outcomes[symbol]:
                tops.setdefault(effect(outcomes[symbol][leaving]), []).append(name(symbol))
        moves[name(at)] = [Move((), tuple(x), True, *y) for y, x in tops.items()]
    final = {name(at) for at in groups["q"] if labels[at]}
    return Pushdown(name(0), moves, grammar.tokens, final, symbols)
