"""Turing machines and pushdown automata that may be nondeterministic.

A deterministic one keeps its own steps. Any other becomes choices for `backtracking.py`.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count, zip_longest

from tm2rnn.core.errors import Diagnostic, Span
from tm2rnn.core.inputs import Notation
from tm2rnn.core.names import cite, unused_name
from tm2rnn.frontends.automata.backtracking import Choice, build_search
from tm2rnn.frontends.automata.common import SPACE_IS_A_SYMBOL
from tm2rnn.frontends.automata.pushdown import PdaTransition, distinct, first_conflict, normalize
from tm2rnn.frontends.automata.symbol_sets import ANYTHING, Pattern, first_overlap, only
from tm2rnn.frontends.automata.to_machine import build_recognizer
from tm2rnn.frontends.automata.turing_table import Transition, actions_of, build_machine, tapes_for
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Action, Stack, Tape
from tm2rnn.specs.realtime import Realtime

INPUT, _STACK = "input", "stack"
_SEARCHES = "so this becomes a machine that searches its branches"


def first_fork(transitions: Iterable[Transition]) -> tuple[Transition, Transition] | None:
    """Two different transitions that can both apply."""
    leaving: dict[str, list[Transition]] = {}
    for transition in dict.fromkeys(transitions):
        leaving.setdefault(transition.state, []).append(transition)
    for each in leaving.values():
        if overlap := first_overlap([transition.reads for transition in each]):
            return each[overlap[0]], each[overlap[1]]
    return None


def build_turing(
    name: str,
    transitions: Sequence[Transition],
    *,
    start: str,
    blank: str,
    accept: Collection[str],
    tapes: int = 1,
    states: Iterable[str] = (),
    symbols: Iterable[str] = (),
    notation: Notation = SPACE_IS_A_SYMBOL,
    warnings: Sequence[Diagnostic] = (),
) -> Machine:
    """As `build_machine`. A branch accepts if it stops in a state of `accept`."""
    if not (fork := first_fork(transitions)):
        return build_machine(
            name,
            dict.fromkeys(transitions),
            start=start,
            blank=blank,
            tapes=tapes,
            states=states,
            accept=accept,
            symbols=symbols,
            notation=notation,
            warnings=warnings,
        )
    first, second = fork
    case = _common_case(first.reads, second.reads, blank)
    notes = [*warnings, _note(first.state, case, first.span, second.span)]
    if any(read.is_negated for read in (*first.reads, *second.reads)):
        message = "a wildcard does not give way to other reads, so both transitions are tried"
        hint = "if only one is meant, narrow what the other reads"
        notes.append(Diagnostic("warning", message, second.span, hint))
    stores = tapes_for(transitions, blank, tapes, symbols)
    names = [tape.name for tape in stores]
    choices = [
        Choice(x.state, x.reads, actions_of(x, names), x.target, span=x.span) for x in transitions
    ]
    return build_search(
        name, stores, choices, start=start, accept=accept, notation=notation, warnings=notes
    )


def _common_case(first: Pattern, second: Pattern, blank: str) -> str:
    cells = []
    for shared in (one & other for one, other in zip(first, second, strict=True)):
        if shared.is_negated:
            cells.append("any other symbol" if shared.named else "any symbol")
        else:
            cells.append("a blank" if shared.named[0] == blank else cite(shared.named[0]))
    return cells[0] if len(cells) == 1 else f"({', '.join(cells)})"


def _note(state: str, case: str, first: Span | None, second: Span | None) -> Diagnostic:
    message = f"state {cite(state)} has two transitions that both apply to {case}, {_SEARCHES}"
    other = Diagnostic("note", "the other is here", first) if first else None
    return Diagnostic("note", message, second, related=other)


def build_pushdown(
    name: str,
    transitions: Iterable[PdaTransition],
    *,
    start: str,
    bottom: str,
    final: Collection[str],
    accepts_when_empty: bool,
    tokens: Iterable[str] = (),
    warnings: Sequence[Diagnostic] = (),
) -> Machine | Realtime:
    moves = distinct(transitions)
    alphabet = sorted({token for each in moves for token in each.read}.union(tokens))
    if not (conflict := first_conflict(moves)):
        automaton = normalize(moves, start, bottom, final, accepts_when_empty, alphabet)
        return build_recognizer(name, automaton, warnings)
    first, second = conflict
    read, pop = max(first.read, second.read), max(first.pop, second.pop)
    case = cite("".join(read)) if read else "any input"
    case += f" with {cite(''.join(pop))} on the stack" if pop else ""

    states = dict.fromkeys(
        [start, *(state for each in moves for state in (each.state, each.target))]
    )
    symbols = sorted({bottom, *(symbol for each in moves for symbol in (*each.pop, *each.push))})
    tape, floor = input_tape(alphabet), unused_name("floor", symbols)
    begin, accept = (unused_name(each, states) for each in ("begin", "accept"))
    at_end = only(tape.blank)
    pushes = tuple(Action("push", _STACK, symbol) for symbol in (floor, bottom))
    choices = [Choice(begin, (ANYTHING, ANYTHING), pushes, start)]
    choices += (Choice(x, (at_end, ANYTHING), (), accept) for x in states if x in final)
    choices += (Choice(x, (at_end, only(floor)), (), accept) for x in states if accepts_when_empty)
    taken = {begin, accept, *states}
    # A transition that changes nothing would only keep its branch from ending.
    useful = (x for x in moves if x.read or x.pop != x.push or x.state != x.target)
    choices += (choice for each in useful for choice in _one_cell_at_a_time(each, taken))
    return build_search(
        name,
        [tape, Stack(_STACK, (floor, *symbols))],
        choices,
        start=begin,
        accept=[accept],
        notation=SPACE_IS_A_SYMBOL,
        warnings=[*warnings, _note(first.state, case, first.span, second.span)],
    )


def input_tape(tokens: Sequence[str]) -> Tape:
    """A tape, unlike a stack, lets a search back up without putting any token back."""
    blank = next(each for each in map(chr, count(ord("□"))) if each not in tokens)
    return Tape(INPUT, (blank, *tokens), blank, other=True)


def _one_cell_at_a_time(transition: PdaTransition, taken: set[str]) -> Iterator[Choice]:
    """A chain of choices. The last one that reads or pops also pushes the first symbol."""
    pops, pushes = transition.pop, list(reversed(transition.push))
    keeps_last = bool(pops) and pushes[:1] == [pops[-1]]
    steps: list[tuple[Pattern, list[Action]]] = []
    for at, (token, top) in enumerate(zip_longest(transition.read, pops), start=1):
        reads = only(token) if token else ANYTHING, only(top) if top else ANYTHING
        is_popped = bool(top) and not (keeps_last and at == len(pops))
        actions = [Action("right", INPUT)] * bool(token) + [Action("pop", _STACK)] * is_popped
        steps.append((reads, actions))
    steps = steps or [((ANYTHING, ANYTHING), [])]
    for at, symbol in enumerate(pushes[keeps_last:]):
        steps += [((ANYTHING, ANYTHING), [])] * bool(at)
        steps[-1][1].append(Action("push", _STACK, symbol))
    state = transition.state
    for at, (pattern, actions) in enumerate(steps, start=1):
        target = transition.target
        if at < len(steps):
            taken.add(target := unused_name(f"{transition.state}_to_{transition.target}", taken))
        consumes = at <= len(transition.read)
        yield Choice(state, pattern, tuple(actions), target, consumes, transition.span)
        state = target
