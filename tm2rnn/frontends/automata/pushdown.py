"""Brings a deterministic pushdown automaton to a form that sees one token and one cell at a time.

A transition that pops or reads several symbols becomes a chain of moves. The first moves look down
the stack without reading, and the rest read. As the automaton is deterministic, so is the chain.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self, TypeAlias

from tm2rnn.core import limits
from tm2rnn.core.errors import Span, SpecError
from tm2rnn.core.inputs import Word
from tm2rnn.core.names import unused_name
from tm2rnn.frontends.automata.common import check_rule_count
from tm2rnn.frontends.automata.symbol_sets import ANYTHING, Pattern, first_overlap, only

Top: TypeAlias = str | None
"""None is the top of an empty stack."""


@dataclass(frozen=True, slots=True)
class PdaTransition:
    """A transition as the user wrote it. Any word may be empty; the stack's top comes first."""

    state: str
    read: Word
    pop: Word
    push: Word
    target: str
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Move:
    """It applies to any of `tops` and any of `tokens`. With no tokens, it is a lambda move."""

    tokens: Word
    tops: tuple[Top, ...]
    pops: bool
    push: Word
    target: str
    span: Span | None = None

    @classmethod
    def reading(cls, tokens: Iterable[str], target: str, span: Span | None = None) -> Self:
        """A move of a finite automaton."""
        return cls(tuple(tokens), (None,), False, (), target, span)

    def replacing(self, top: Top) -> tuple[Top, ...]:
        """The symbols that take the place of `top` when this move is made."""
        return self.push if self.pops else (*self.push, top)


@dataclass(frozen=True)
class Pushdown:
    """The normal form. It accepts on reaching an accepting configuration with all input read."""

    start: str
    moves: Mapping[str, Sequence[Move]]
    """The moves from each state. Every state is a key."""
    tokens: Sequence[str]
    final: Collection[str]
    stack_symbols: Sequence[str] = ()
    """A finite automaton has none."""
    opening: Word = ()
    """What is on the stack at the start."""
    final_when_empty: Collection[str] = ()
    is_open: bool = True
    """Whether it is right to reject any symbol that is not among `tokens`."""

    @property
    def tops(self) -> tuple[Top, ...]:
        return (None, *self.stack_symbols)

    def accepts(self, state: str, top: Top) -> bool:
        return state in self.final or (top is None and state in self.final_when_empty)


def distinct(transitions: Iterable[PdaTransition]) -> list[PdaTransition]:
    """Without repeats. It refuses a transition that is too long."""
    kept = list(dict.fromkeys(transitions))
    for transition in kept:
        if max(map(len, (transition.read, transition.pop, transition.push))) > limits.WORD:
            message = f"this reads, pops or pushes past the limit of {limits.WORD} symbols"
            raise SpecError(message, transition.span, "split it into several transitions")
    return kept


def first_conflict(
    transitions: Sequence[PdaTransition],
) -> tuple[PdaTransition, PdaTransition] | None:
    """Transitions conflict if one's read is a prefix of the other's, and likewise their pops."""
    longest = max((len(each.read) for each in transitions), default=0)

    def pattern(each: PdaTransition) -> Pattern:
        unread = (ANYTHING,) * (longest - len(each.read))
        return (*map(only, each.read), *unread, *map(only, each.pop))

    for choices in _by_state(transitions).values():
        if overlap := first_overlap(list(map(pattern, choices))):
            return choices[overlap[0]], choices[overlap[1]]
    return None


def _by_state(transitions: Sequence[PdaTransition]) -> dict[str, list[PdaTransition]]:
    named = (state for each in transitions for state in (each.state, each.target))
    leaving: dict[str, list[PdaTransition]] = {state: [] for state in named}
    for transition in transitions:
        leaving[transition.state].append(transition)
    return leaving


def normalize(
    transitions: Sequence[PdaTransition],
    start: str,
    bottom: str,
    final: Collection[str],
    accepts_when_empty: bool,
    tokens: Sequence[str],
) -> Pushdown:
    """The transitions must be distinct, and have no conflict."""
    leaving = {start: [], **_by_state(transitions)}
    stacked = {symbol for each in transitions for symbol in (*each.pop, *each.push)}
    symbols = (bottom, *sorted(stacked - {bottom}))
    chains = _Chains(leaving, (None, *symbols), set(final) & set(leaving))
    for state, choices in leaving.items():
        chains.add_moves(state, choices, ())
    empty = set(leaving) if accepts_when_empty else set()
    return Pushdown(start, chains.moves, tokens, chains.final, symbols, (bottom,), empty)


class _Effect(NamedTuple):
    pops: bool
    push: Word
    target: str


_Branch: TypeAlias = tuple[Word, _Effect, Span | None]
"""The rest of a transition once the stack has been examined: a word to read, and then an effect."""
_FirstMove: TypeAlias = tuple[str | None, _Effect, Span | None]


class _Chains:
    """Turns transitions into moves, adding the states in the middle of each chain."""

    def __init__(self, states: Iterable[str], tops: Sequence[Top], final: set[str]) -> None:
        self.moves: dict[str, list[Move]] = {state: [] for state in states}
        self.final = final
        self._tops = tuple(tops)
        self._reading_states: dict[tuple[tuple[Word, _Effect], ...], str] = {}
        self._work = 0

    def add_moves(self, state: str, transitions: Sequence[PdaTransition], popped: Word) -> None:
        """Makes the state's moves. Earlier links of the chain have taken `popped` off the stack."""
        cases: dict[tuple[str | None, _Effect], tuple[list[Top], Span | None]] = {}
        for top in self._tops if transitions else ():
            self._count(transitions)
            seen = popped if top is None else (*popped, top)
            possible = [
                each
                for each in transitions
                if seen[: len(each.pop)] == each.pop[: len(seen)]
                and (top is not None or len(each.pop) <= len(seen))
            ]
            for token, effect, span in self._first_moves(state, possible, popped, seen):
                cases.setdefault((token, effect), ([], span))[0].append(top)

        merged: dict[tuple[bool, tuple[Top, ...], _Effect], tuple[list[str], Span | None]] = {}
        for (token, effect), (tops, span) in cases.items():
            tokens, _ = merged.setdefault((token is None, tuple(tops), effect), ([], span))
            tokens += [] if token is None else [token]
        self.moves[state] = [
            Move(tuple(tokens), tops, *effect, span)
            for (_, tops, effect), (tokens, span) in merged.items()
        ]

    def _first_moves(
        self, state: str, possible: Sequence[PdaTransition], popped: Word, seen: Word
    ) -> Iterator[_FirstMove]:
        if any(len(each.pop) > len(seen) for each in possible):
            deeper = self._new_state(f"{state}_{seen[-1]}", possible[0].span)
            if state in self.final:  # No input has been read since, so the verdict stands.
                self.final.add(deeper)
            self.add_moves(deeper, possible, seen)
            yield None, _Effect(True, (), deeper), possible[0].span
            return

        def effect(transition: PdaTransition) -> _Effect:
            after = (*transition.push, *seen[len(transition.pop) :])
            if seen == popped or after[-1:] == seen[-1:]:  # The top stays where it is.
                above = after[: len(after) - len(seen) + len(popped)]
                return _Effect(False, above, transition.target)
            return _Effect(True, after, transition.target)

        yield from self._reading(state, [(each.read, effect(each), each.span) for each in possible])

    def _reading(self, state: str, branches: Sequence[_Branch]) -> Iterator[_FirstMove]:
        """The first move of each word, none a prefix of another. Its last move has the effect."""
        longer: dict[str, list[_Branch]] = {}
        for word, effect, span in branches:
            if len(word) > 1:
                longer.setdefault(word[0], []).append((word[1:], effect, span))
            else:
                yield next(iter(word), None), effect, span
        for token, rest in longer.items():
            target = self._rest_of_word(f"{state}_{token}", rest)
            yield token, _Effect(False, (), target), rest[0][2]

    def _rest_of_word(self, name: str, branches: Sequence[_Branch]) -> str:
        key = tuple((word, effect) for word, effect, _ in branches)
        if key not in self._reading_states:
            state = self._reading_states[key] = self._new_state(name, branches[0][2])
            self.moves[state] = [
                Move((str(token),), self._tops[effect.pops :], *effect, span)
                for token, effect, span in self._reading(state, branches)
            ]
        return self._reading_states[key]

    def _new_state(self, name: str, span: Span | None) -> str:
        check_rule_count(len(self.moves), span)
        state = unused_name(name, self.moves)
        self.moves[state] = []
        return state

    def _count(self, transitions: Sequence[PdaTransition]) -> None:
        self._work += len(transitions)
        if self._work > limits.DERIVING_WORK:
            message = "this automaton has too many transitions and stack symbols to tell apart"
            raise SpecError(message, transitions[0].span, "use fewer stack symbols")
