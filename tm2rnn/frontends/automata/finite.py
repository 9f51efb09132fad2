"""Finite automata of any kind, made deterministic by the subset construction."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from tm2rnn.core import limits
from tm2rnn.core.budget import Budget, BudgetExceeded
from tm2rnn.core.errors import Diagnostic, Span, SpecError
from tm2rnn.core.graphs import reachable
from tm2rnn.core.names import unused_name
from tm2rnn.frontends.automata.pushdown import Move, Pushdown
from tm2rnn.frontends.text import SourceText

_Subset: TypeAlias = frozenset[int]

_LONGEST_NAME = 60
_EPSILON = {"ε", "ϵ", "ɛ", "<eps>", "<epsilon>", "\\epsilon", "@0@", "@_epsilon_symbol_@"}


class NfaTransition(NamedTuple):
    state: str
    word: Sequence[Sequence[str]]
    """For each token that it reads, the tokens allowed there. A lambda move has none."""
    target: str
    span: Span | None = None


def is_epsilon(label: str) -> bool:
    return label.lower() in _EPSILON


def accepting_states(
    source: SourceText, marked: Sequence[str], states: Collection[str], how_to_mark: str
) -> tuple[list[str], list[Diagnostic]]:
    """Those that the file marks, or else those of --accept; and a warning if there are none."""
    source.check_accept_option(None if marked else states)
    if final := list(marked) or [x for x in source.options.accepting_states() if x in states]:
        return final, []
    return [], [no_final_state(None, f"{how_to_mark}, or give --accept STATE")]


def no_final_state(span: Span | None, hint: str) -> Diagnostic:
    return Diagnostic("warning", "this automaton has no final state", span, hint)


def determinize(
    transitions: Sequence[NfaTransition],
    start: str | Sequence[str],
    final: Collection[str],
    tokens: Iterable[str] = (),
) -> Pushdown:
    """Keeps only reachable subsets. A singleton has its member's name, so a DFA keeps its names."""
    try:
        nfa = _Nfa([start] if isinstance(start, str) else start, transitions)
        return _subset_construction(nfa, final, tokens)
    except BudgetExceeded:
        raise SpecError(
            "making this automaton deterministic goes past the limit of "
            f"{limits.DERIVED_STATES:,} more states, or of {limits.DERIVING_WORK:,} steps",
            transitions[0].span,
            "its deterministic form needs a state for each set of states that it can be in",
        ) from None


def _subset_construction(nfa: "_Nfa", final: Collection[str], tokens: Iterable[str]) -> Pushdown:
    accepting = {nfa.numbers[state] for state in final if state in nfa.numbers}
    subsets = [nfa.closure(nfa.starts)]
    names = {subsets[0]: nfa.name(subsets[0], ())}
    moves: dict[str, list[Move]] = {names[subsets[0]]: []}
    more_states = Budget(len(nfa.names) + limits.DERIVED_STATES - 1)
    for subset in subsets:
        for target, (read, span) in nfa.successors(subset).items():
            if target not in names:
                more_states.spend()
                names[target] = nfa.name(target, moves)
                moves[names[target]] = []
                subsets.append(target)
            moves[names[subset]].append(Move.reading(read, names[target], span))
    alphabet = sorted({token for row in nfa.reading for token in row}.union(tokens))
    final_subsets = {names[subset] for subset in subsets if not accepting.isdisjoint(subset)}
    return Pushdown(names[subsets[0]], moves, alphabet, final_subsets)


class _Nfa:
    """Has numbered states, and splits a transition that reads a word into one for each token."""

    def __init__(self, starts: Sequence[str], transitions: Sequence[NfaTransition]) -> None:
        self.names: list[str] = []
        self.numbers: dict[str, int] = {}
        self.reading: list[dict[str, list[tuple[int, Span | None]]]] = []
        self._silent: list[list[int]] = []
        self._work = Budget(limits.DERIVING_WORK)
        # Number the given states first, so that no added state takes one of their names.
        self.starts = list(map(self._number, starts))
        for name in (end for each in transitions for end in (each.state, each.target)):
            self._number(name)
        for transition in transitions:
            self._add(*transition)

    def _number(self, name: str) -> int:
        if name not in self.numbers:
            self.numbers[name] = len(self.names)
            self.names.append(name)
            self.reading.append({})
            self._silent.append([])
        return self.numbers[name]

    def _add(self, state: str, word: Sequence[Sequence[str]], to: str, span: Span | None) -> None:
        here, target = self.numbers[state], self.numbers[to]
        if len(word) > limits.WORD:
            message = f"this reads past the limit of {limits.WORD} symbols"
            raise SpecError(message, span, "split it into several transitions")
        if not word:
            self._silent[here].append(target)
        for position, allowed in enumerate(word, start=1):
            there = target
            if position < len(word):
                name = f"{self.names[here]}{'_' * (position == 1)}{allowed[0]}"
                there = self._number(unused_name(name, self.numbers))
            self._work.spend(len(allowed))
            for token in allowed:
                self.reading[here].setdefault(token, []).append((there, span))
            here = there

    def closure(self, states: Iterable[int]) -> _Subset:
        subset = frozenset(reachable(states, self._silent.__getitem__))
        self._work.spend(sum(1 + len(self._silent[state]) for state in subset))
        return subset

    def successors(self, subset: _Subset) -> dict[_Subset, tuple[list[str], Span | None]]:
        """The subsets that this one leads to, each with its tokens and one transition's span."""
        arrivals: dict[str, list[tuple[int, Span | None]]] = {}
        for state in sorted(subset):
            for token, targets in self.reading[state].items():
                self._work.spend(len(targets))
                arrivals.setdefault(token, []).extend(targets)
        found: dict[_Subset, tuple[list[str], Span | None]] = {}
        for token, targets in sorted(arrivals.items()):
            target = self.closure(state for state, _ in targets)
            found.setdefault(target, ([], targets[0][1]))[0].append(token)
        return found

    def name(self, subset: _Subset, taken: Collection[str]) -> str:
        members = [self.names[state] for state in sorted(subset)]
        name = members[0] if len(members) == 1 else f"{{{','.join(members)}}}"
        if len(members) > 1 and len(name) > _LONGEST_NAME:
            name = f"set{len(taken)}"
        return unused_name(name, taken)
