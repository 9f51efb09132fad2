"""From the transitions of a classic Turing machine, in whatever format, to a `Machine`."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final, Literal, TypeAlias

from tm2rnn.core.errors import Diagnostic, Span, SpecError
from tm2rnn.core.inputs import PLAIN, Notation
from tm2rnn.core.names import cite, unused_name
from tm2rnn.frontends.automata.common import (
    check_rule_count,
    usable_notation,
)
from tm2rnn.frontends.automata.symbol_sets import Pattern, only
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Action, Example, Guard, Rule, Store, Tape
from tm2rnn.specs.warnings import NOWHERE

Direction: TypeAlias = Literal["left", "right"] | None


@dataclass(frozen=True, slots=True)
class Transition:
    """It has a read, a write and a move for each tape. None means no write, or no move."""

    state: str
    reads: Pattern
    writes: tuple[str | None, ...]
    moves: tuple[Direction, ...]
    target: str
    span: Span | None = field(default=None, compare=False)
    is_fallback: bool = False
    """Whether it reads exactly what the state's other transitions do not."""
    guards: tuple[Guard, ...] = ()
    actions: tuple[Action, ...] = ()
    """These and `guards` concern the machine's stores other than its tapes."""


def build_machine(
    name: str,
    transitions: Iterable[Transition],
    *,
    start: str,
    blank: str,
    tapes: int = 1,
    states: Iterable[str] = (),
    accept: Collection[str] | None = None,
    symbols: Iterable[str] = (),
    stores: Sequence[Store] = (),
    examples: Sequence[Example] = (),
    notation: Notation = PLAIN,
    warnings: Sequence[Diagnostic] = (),
) -> Machine:
    """The input goes on the first tape, whose alphabet is open. Others hold only what is used.

    `accept` is None in a format without verdicts. `states` and `symbols` need list only those
    that no transition mentions.
    """
    table: list[Transition] = []
    for transition in transitions:
        check_rule_count(len(table), transition.span)
        table.append(transition)
    tape_stores = tapes_for(table, blank, tapes, symbols)
    names = [tape.name for tape in tape_stores]
    rules = [_rule(transition, names) for transition in table]
    known = dict.fromkeys([start, *states, *(n for r in rules for n in (r.state, r.target))])
    accepting = () if accept is None else tuple(accept) or (unused_name(NOWHERE, known),)
    declared = {rule.state for rule in rules}.union(accepting)
    return Machine(
        name,
        stores=(*tape_stores, *stores),
        start=start,
        rules=tuple(rules),
        halt=tuple(state for state in known if state not in declared),
        accept=accepting,
        examples=tuple(examples),
        notation=usable_notation(notation, tape_stores[0].symbols),
        reader_warnings=tuple(warnings),
        helper_stores=tuple(store.name for store in stores),
    )


def tapes_for(
    transitions: Iterable[Transition], blank: str, count: int, symbols: Iterable[str]
) -> list[Tape]:
    names = ["t"] if count == 1 else [f"t{number + 1}" for number in range(count)]
    alphabets = [set(symbols), *(set() for _ in names[1:])]
    for each in transitions:
        for alphabet, read, write in zip(alphabets, each.reads, each.writes, strict=True):
            alphabet.update(read.named, () if write is None else [write])
    return [
        Tape(tape, (blank, *sorted(alphabet - {blank})), blank, other=tape == names[0])
        for tape, alphabet in zip(names, alphabets, strict=True)
    ]


def wide_symbol_warning(transitions: Iterable[Transition]) -> list[Diagnostic]:
    """A warning for the first symbol past U+FFFF, such as an emoji. JavaScript counts it as two."""
    for each in transitions:
        for symbol in (*each.reads[0].named, *each.writes):
            if symbol and symbol > "\uffff":
                message = f"{cite(symbol)} is one symbol here, but two characters to the simulator"
                return [Diagnostic("warning", message, each.span, "it needs another symbol there")]
    return []


def refuse_conflict(
    earlier: Transition, later: Transition, hint: str, related: Diagnostic | None = None
) -> None:
    """Two transitions from one state on the same symbols must be identical."""
    if earlier != later:
        symbols = ",".join(symbol for read in later.reads for symbol in read.named)
        raise SpecError(
            f"state {cite(later.state)} has two conflicting rules for {cite(symbols)}",
            later.span,
            hint,
            Diagnostic("note", "the other is here", earlier.span, related=related),
        )


def actions_of(given: Transition, tapes: Sequence[str]) -> tuple[Action, ...]:
    actions: list[Action] = []
    for tape, read, write, move in zip(tapes, given.reads, given.writes, given.moves, strict=True):
        if write is not None and read != only(write):
            actions.append(Action("write", tape, write))
        if move:
            actions.append(Action(move, tape))
    return (*actions, *given.actions)


def _rule(given: Transition, tapes: Sequence[str]) -> Rule:
    guards = [x for tape, read in zip(tapes, given.reads, strict=True) for x in read.guards(tape)]
    is_otherwise = given.is_fallback and guards and not given.guards
    tests: Final = "otherwise" if is_otherwise else (*guards, *given.guards)
    return Rule(given.state, tests, given.target, actions_of(given, tapes), span=given.span)
