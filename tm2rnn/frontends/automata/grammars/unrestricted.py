"""A grammar whose left sides may be any strings, as a search for a way back to its start.

The machine shifts symbols onto the stack `seen`. At any time it may take a right side off that
stack, and put the left side on the stack `ahead`, from which it shifts before it reads on.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tm2rnn.core.errors import Diagnostic, Span
from tm2rnn.core.inputs import Word
from tm2rnn.core.names import unused_name
from tm2rnn.frontends.automata.backtracking import Choice, build_search
from tm2rnn.frontends.automata.common import SPACE_IS_A_SYMBOL
from tm2rnn.frontends.automata.nondeterminism import INPUT, input_tape
from tm2rnn.frontends.automata.symbol_sets import ANYTHING, Pattern, only
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Action, Stack

_SEEN, _AHEAD = "seen", "ahead"
_POP_SEEN = Action("pop", _SEEN)


class Rewrite(NamedTuple):
    left: Word
    right: Word
    span: Span | None


def rewriting_machine(
    name: str,
    rewrites: Sequence[Rewrite],
    start: str,
    tokens: Sequence[str],
    warnings: Sequence[Diagnostic],
) -> Machine:
    symbols = sorted({start, *(x for each in rewrites for x in (*each.left, *each.right))})
    tape, floor = input_tape(tokens), unused_name("floor", symbols)

    def reading(token: str = "", seen: str = "", ahead: str = "") -> Pattern:
        return tuple(only(each) if each else ANYTHING for each in (token, seen, ahead))

    def undoing(number: int, rewrite: Rewrite) -> Iterator[Choice]:
        steps = [(reading(seen=symbol), _POP_SEEN) for symbol in reversed(rewrite.right)]
        steps += ((reading(), Action("push", _AHEAD, x)) for x in reversed(rewrite.left))
        states = ["parse", *(f"rule{number}_{at}" for at in range(1, len(steps))), "shift"]
        for state, (reads, action), target in zip(states, steps, states[1:], strict=False):
            yield Choice(state, reads, (action,), target, span=rewrite.span)

    floors = tuple(Action("push", stack, floor) for stack in (_SEEN, _AHEAD))
    choices = [
        Choice("begin", reading(), floors, "parse"),
        Choice("parse", reading(tape.blank, start, floor), (_POP_SEEN,), "finish"),
        Choice("finish", reading(seen=floor), (), "accept"),
        *(choice for at, each in enumerate(rewrites, start=1) for choice in undoing(at, each)),
        Choice("parse", reading(), (), "shift"),
    ]
    for symbol in dict.fromkeys(symbol for each in rewrites for symbol in each.left):
        actions = Action("pop", _AHEAD), Action("push", _SEEN, symbol)
        choices.append(Choice("shift", reading(ahead=symbol), actions, "parse"))
    for token in tokens:
        actions = Action("right", INPUT), Action("push", _SEEN, token)
        choices.append(Choice("shift", reading(token, ahead=floor), actions, "parse", True))
    span = next(each.span for each in rewrites if len(each.left) > 1 or each.left[0] in tokens)
    route = (
        "this grammar is not context-free, so it becomes a machine that searches for a derivation"
    )
    return build_search(
        name,
        [tape, *(Stack(each, (floor, *symbols)) for each in (_SEEN, _AHEAD))],
        choices,
        start="begin",
        accept=["accept"],
        notation=SPACE_IS_A_SYMBOL,
        warnings=[*warnings, Diagnostic("note", route, span)],
    )
