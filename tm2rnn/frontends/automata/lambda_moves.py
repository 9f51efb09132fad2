"""Decides whether a pushdown automaton's lambda moves are bounded, and unrolls those that are.

Some lambda moves close a cycle of states, and a chain of lambda moves begins a new *lap* at each
of these. If no reachable configuration allows endless laps, a copy of the states for each lap has
no cycle left, which is what a realtime machine needs.

The reachable stacks are a regular set. It is built by saturation, as for post* of a pushdown
system: a *frame* stands for all that can lie under the cells that some move pushes.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple, TypeAlias

from tm2rnn.core import limits
from tm2rnn.core.budget import Budget
from tm2rnn.frontends.automata.pushdown import Move, Pushdown, Top

_Frame: TypeAlias = tuple[str, tuple[Top, ...]] | None
"""A frame is named by the pushing move's target and the cells above it. None is the empty one."""
_Cell: TypeAlias = tuple[Top, _Frame]


class Laps(NamedTuple):
    closing: Collection[tuple[str, str]]
    """The state and the target of each lambda move that closes a cycle."""
    taken: Collection[tuple[str, int, Top]]
    """The states, laps and tops on which such a move can happen."""


def bounded_laps(automaton: Pushdown) -> Laps | None:
    """None if the lambda moves have no bound, or none small enough to fold into one step."""
    closing = _closing_moves(automaton)
    moves = (move for each in automaton.moves.values() for move in each)
    if not (closing or any(move.pops and not move.tokens for move in moves)):
        return Laps((), ())
    budget = Budget(limits.DERIVING_WORK)
    with budget.until_exceeded():
        taken = _Search(automaton, budget).laps(closing)
        return None if taken is None else Laps(closing, taken)
    return None if closing else Laps((), ())


def _closing_moves(automaton: Pushdown) -> set[tuple[str, str]]:
    """The back edges of a depth-first search. Every cycle of lambda moves contains one."""

    def targets(state: str) -> Iterator[str]:
        return (move.target for move in automaton.moves[state] if not move.tokens)

    closing, seen = set(), set()
    for root in automaton.moves:
        path = {} if root in seen else {root: targets(root)}
        while path:
            state = next(reversed(path))
            seen.add(state)
            if (target := next(path[state], None)) is None:
                path.popitem()
            elif target in path:
                closing.add((state, target))
            elif target not in seen:
                path[target] = targets(target)
    return closing


class _Chain(NamedTuple):
    """A configuration that is reached by lambda moves after a token."""

    state: str
    cells: tuple[Top, ...]
    frame: _Frame
    lap: int = 0
    uncovered: int = 0
    """How many cells the chain has exposed, of those that lay under the top at the last token."""


class _Search:
    """Finds the reachable configurations, and then follows the lambda moves from each."""

    def __init__(self, automaton: Pushdown, budget: Budget) -> None:
        self._automaton = automaton
        self._opening = (*automaton.opening, None)
        self._moves: dict[tuple[str, Top], list[Move]] = defaultdict(list)
        for state, moves in automaton.moves.items():
            for move in moves:
                for top in move.tops:
                    self._moves[state, top].append(move)
        self._under: dict[_Frame, set[_Cell]] = defaultdict(set)
        self._popped_into: dict[_Frame, set[str]] = defaultdict(set)
        self._reached: set[tuple[str, _Cell]] = set()
        self._pending: list[tuple[str, _Cell]] = []
        self._budget = budget
        self._saturate()

    def _saturate(self) -> None:
        self._arrive(self._automaton.start, self._opening, None)
        while self._pending:
            state, (top, frame) = self._pending.pop()
            for move in self._moves[state, top]:
                self._arrive(move.target, move.replacing(top), frame)

    def _arrive(self, state: str, cells: tuple[Top, ...], frame: _Frame) -> None:
        """Records that this state is reachable with these cells on top of the frame's stacks."""
        if not cells:
            if state not in self._popped_into[frame]:
                self._popped_into[frame].add(state)
                for cell in self._under[frame]:
                    self._reach(state, cell)
            return
        for depth in reversed(range(1, len(cells))):
            cell, frame = (cells[depth], frame), (state, cells[:depth])
            if cell not in self._under[frame]:
                self._under[frame].add(cell)
                for waiting in self._popped_into[frame]:
                    self._reach(waiting, cell)
        self._reach(state, (cells[0], frame))

    def _reach(self, state: str, cell: _Cell) -> None:
        self._budget.spend()
        if (state, cell) not in self._reached:
            self._reached.add((state, cell))
            self._pending.append((state, cell))

    def laps(self, closing: Collection[tuple[str, str]]) -> set[tuple[str, int, Top]] | None:
        """Computes `Laps.taken` by following every chain of lambda moves. None past a limit."""
        pending = [_Chain(self._automaton.start, self._opening, None)]
        for state, (top, frame) in self._reached:
            for move in (each for each in self._moves[state, top] if each.tokens):
                pending += self._with_a_top(_Chain(move.target, move.replacing(top), frame))
        seen, taken = set(pending), set()
        symbols = max(len(self._automaton.stack_symbols), 2)
        while pending:
            state, (top, *below), frame, lap, uncovered = pending.pop()
            if lap > limits.LAMBDA_LAPS or symbols**uncovered > limits.LAMBDA_WORDS:
                return None
            for move in (each for each in self._moves[state, top] if not each.tokens):
                closes = (state, move.target) in closing
                if closes:
                    taken.add((state, lap, top))
                cells = (*move.replacing(top), *below)
                after = _Chain(move.target, cells, frame, lap + closes, uncovered)
                for chain in self._with_a_top(after):
                    if chain not in seen:
                        seen.add(chain)
                        pending.append(chain)
        return taken

    def _with_a_top(self, chain: _Chain) -> Iterator[_Chain]:
        """The chain itself, or if its cells are all popped, a copy for each cell beneath them."""
        self._budget.spend()
        if chain.cells:
            yield chain
            return
        for top, frame in self._under[chain.frame]:
            self._budget.spend()
            yield chain._replace(cells=(top,), frame=frame, uncovered=chain.uncovered + 1)
