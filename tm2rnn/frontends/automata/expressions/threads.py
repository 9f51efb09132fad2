"""Makes an expression's graph deterministic, by following all of its *threads* at once.

A thread is a node, and the assertions that it has passed on trust. Each of those is a set of
threads in turn, which reads on beside it until the assertion is settled. A lookbehind's own
expression is started afresh at every position, so its threads say whether it ends here.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from tm2rnn.core import limits
from tm2rnn.core.budget import Budget, BudgetExceeded
from tm2rnn.frontends.automata.expressions.graph import ANYTHING, END, Fork, Graph, Look, Read
from tm2rnn.frontends.automata.pushdown import Move, Pushdown

_Threads: TypeAlias = "frozenset[tuple[int, _Assertions]]"
_Assertions: TypeAlias = "frozenset[tuple[bool, _Threads]]"
"""Each says that these threads will match the rest of the string, or that none will."""

_NONE: _Assertions = frozenset()


class _State(NamedTuple):
    threads: _Threads
    behind: tuple[_Threads, ...]


def determinize_graph(graph: Graph, tokens: Sequence[str], budget: Budget) -> Pushdown:
    matchers = [test.matcher() for test in graph.tests]
    budget.spend(len(matchers) * len(tokens) // 10)
    alike: dict[frozenset[int], list[str]] = {}
    for token in tokens:
        passed = frozenset(number for number, matches in enumerate(matchers) if matches(token))
        alike.setdefault(passed, []).append(token)

    before = _State(frozenset(), (frozenset(),) * len(graph.lookbehinds))
    states = [_Step(graph, frozenset(), budget).after(before, [graph.start])]
    names = {states[0]: "0"}
    moves: dict[str, list[Move]] = {}
    for state in states:
        moves[names[state]] = []
        for passed, read in alike.items():
            if (target := _Step(graph, passed, budget).after(state)).threads:
                if target not in names:
                    if len(states) == limits.DERIVED_STATES:
                        raise BudgetExceeded(budget)
                    names[target] = str(len(states))
                    states.append(target)
                moves[names[state]].append(Move.reading(read, names[target]))
    return Pushdown("0", moves, tokens, {names[x] for x in states if _matches(x.threads)})


def _matches(threads: _Threads) -> bool:
    """Whether some thread matches, if the string ends here."""
    return any(
        node in (END, ANYTHING) and all(_matches(inner) == must for must, inner in assertions)
        for node, assertions in threads
    )


class _Step:
    """Reads one token, which passes the given tests."""

    def __init__(self, graph: Graph, passed: frozenset[int], budget: Budget) -> None:
        self._graph, self._passed, self._budget = graph, passed, budget
        self._ending_here: dict[int, _Threads] = {}
        """For each lookbehind: its matches that end after this token, and their assertions."""
        self._ahead: dict[int, _Threads] = {}

    def after(self, state: _State, started: Sequence[int] = ()) -> _State:
        behind = []
        for entry, threads in zip(self._graph.lookbehinds, state.behind, strict=True):
            behind.append(now := self._advance(threads, [entry]))
            self._ending_here[entry] = frozenset((ANYTHING, x) for at, x in now if at == END)
        return _State(self._advance(state.threads, started), tuple(behind))

    def _advance(self, threads: _Threads, started: Sequence[int] = ()) -> _Threads:
        moved = [(node, _NONE) for node in started]
        self._budget.spend(1 + len(threads))
        for at, assertions in threads:
            node = self._graph.nodes[at]
            if at == ANYTHING or (isinstance(node, Read) and node.test in self._passed):
                open_ = _unsettled((must, self._advance(inner)) for must, inner in assertions)
                if open_ is not None:
                    moved.append((node.then if isinstance(node, Read) else at, open_))
        return self._closure(moved)

    def _closure(self, pending: list[tuple[int, _Assertions]]) -> _Threads:
        """Follows forks and assertions, up to the nodes that read."""
        seen, resting = set(), []
        while pending:
            at, assertions = thread = pending.pop()
            if thread in seen:
                continue
            seen.add(thread)
            self._budget.spend(1 + len(assertions))
            node = self._graph.nodes[at]
            if isinstance(node, Fork):
                pending += ((target, assertions) for target in node.targets)
            elif isinstance(node, Look):
                open_ = _unsettled([(node.is_positive, self._threads_of(node))])
                pending += [] if open_ is None else [(node.then, assertions | open_)]
            else:
                resting.append(thread)
        return frozenset(resting)

    def _threads_of(self, look: Look) -> _Threads:
        if look.is_behind:
            return self._ending_here[look.entry]
        if look.entry not in self._ahead:
            self._ahead[look.entry] = self._closure([(look.entry, _NONE)])
        return self._ahead[look.entry]


def _unsettled(assertions: Iterable[tuple[bool, _Threads]]) -> "_Assertions | None":
    """Those that still depend on the rest of the string, or None if one has failed."""
    left = []
    for must_match, threads in assertions:
        if threads and (ANYTHING, _NONE) not in threads:
            left.append((must_match, threads))
        elif bool(threads) != must_match:
            return None
    return frozenset(left)
