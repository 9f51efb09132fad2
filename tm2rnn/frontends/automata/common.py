"""What the readers of all automata share: how inputs are typed, and the limits on their size."""

from collections.abc import Sequence
from dataclasses import replace

from tm2rnn.core import limits
from tm2rnn.core.errors import Diagnostic, Span, SpecError
from tm2rnn.core.inputs import Notation, has_long_symbol

SPACE_IS_A_SYMBOL = Notation(space=" ")
_MOST_WARNINGS = 10


def usable_notation(notation: Notation, alphabet: Sequence[str]) -> Notation:
    """If any symbol has several characters, spaces separate symbols and so cannot be one."""
    return replace(notation, space=None) if has_long_symbol(alphabet) else notation


def first_few(warnings: Sequence[Diagnostic]) -> list[Diagnostic]:
    shown, left_out = list(warnings[:_MOST_WARNINGS]), len(warnings) - _MOST_WARNINGS
    if left_out > 0:
        shown.append(Diagnostic("warning", f"and {left_out:,} more, not shown"))
    return shown


def check_rule_count(rules: int, span: Span | None) -> None:
    """Refuses one more rule. Readers call this early, as wildcards and blocks multiply rules."""
    if rules >= limits.RULES:
        raise SpecError(f"this takes the machine past the limit of {limits.RULES:,} rules", span)


def check_part_count(parts: int, span: Span | None) -> None:
    if parts > limits.GUARDS_AND_ACTIONS:
        limit = f"{limits.GUARDS_AND_ACTIONS:,} reads, writes and moves"
        raise SpecError(f"this machine is past the limit of {limit}", span)
