"""Refuses two rules or clauses that can both apply, showing both and a case."""

from collections.abc import Mapping, Sequence

from tm2rnn.core import limits
from tm2rnn.core.errors import Diagnostic, SpecError
from tm2rnn.core.names import cite
from tm2rnn.specs.conditions import (
    TOKEN,
    Condition,
    Subject,
    common_case,
    describe,
    describe_rules,
    find_overlap,
)
from tm2rnn.specs.parts import Guarded, Rule


def check_disjoint(
    what: str,
    parts: Sequence[Guarded],
    conditions: Sequence[Condition | None],
    subjects: Mapping[str, Subject],
) -> None:
    """No two of one state's rules, or of its predictions, may hold at once."""
    if len(parts) < 2:
        return
    state = cite(parts[0].state)
    if len(parts) > limits.RULES_OF_A_STATE:
        raise SpecError(
            f"state {state} has {len(parts):,} {what}s, "
            f"past the limit of {limits.RULES_OF_A_STATE:,}",
            parts[limits.RULES_OF_A_STATE].span,
            "one guard can cover many symbols, as in 's in a b c' or 's != a'",
        )
    fallbacks = [part for part in parts if part.is_otherwise]
    if len(fallbacks) > 1:
        raise SpecError(
            f"state {state} has two 'otherwise' {what}s",
            fallbacks[1].span,
            "keep one, or give the other its own guards",
            Diagnostic("note", "the first is here", fallbacks[0].span),
        )
    guarded = [
        (part, condition)
        for part, condition in zip(parts, conditions, strict=True)
        if not part.is_otherwise and condition is not None
    ]
    if overlap := find_overlap([condition for _, condition in guarded]):
        (first, one), (second, other) = (guarded[at] for at in overlap)
        case = describe(common_case(one, other), subjects)
        when = f"when {' and '.join(case)}" if case else "whatever the stores hold"
        if first.span and second.span and first.span.line == second.span.line:
            message = f"'for' makes two {what}s of state {state} that both apply {when}"
            raise SpecError(
                message, second.span, "use each variable in a guard, and list each value once"
            )
        (described,) = describe_rules([(first, one)], subjects)
        one_is_silent = TOKEN in subjects and any(
            isinstance(each, Rule) and each.is_silent for each in (first, second)
        )
        raise SpecError(
            f"two {what}s of state {state} both apply {when}",
            second.span,
            "a rule without 'read' runs as soon as it applies; give the two guards that exclude "
            "each other"
            if one_is_silent
            else "narrow the guards of one, or let it take what is left with 'otherwise'",
            Diagnostic("note", f"the other {what} is {cite(described)}", first.span),
        )
