"""Everything that can be wrong with a machine, whichever reader or program built it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from types import UnionType
from typing import TYPE_CHECKING

from tm2rnn import limits
from tm2rnn.errors import Diagnostic, InputError, SpecError, did_you_mean, span_of
from tm2rnn.inputs import InputLike, Notation, StoreKind, has_long_symbol
from tm2rnn.names import cite, listing, spell
from tm2rnn.specs.conditions import (
    TOKEN,
    Condition,
    Subject,
    common_case,
    describe,
    describe_rule,
    find_overlap,
)
from tm2rnn.specs.parts import Action, Counter, Example, Guard, Guarded, Rule, Store, Tape

if TYPE_CHECKING:
    from tm2rnn.specs.automaton import Automaton

NOWHERE = "none"
"""`accept none` gives a verdict to a machine that accepts nothing, so it earns no warning."""

_MOST_WARNINGS = 10

# What each kind of store allows, as the user would write it. {0} is the store's name.
_TESTS: Mapping[StoreKind, Mapping[str, str]] = {
    "stack": {"=": "{0} = a", "!=": "{0} != a", "in": "{0} in a b", "empty": "{0} empty"},
    "queue": {"=": "{0} = a", "!=": "{0} != a", "in": "{0} in a b", "empty": "{0} empty"},
    "tape": {"=": "{0} = a", "!=": "{0} != a", "in": "{0} in a b"},
    "counter": {test: f"{{0}} {test} 0" for test in ("=", ">", "!=")}
    | {test: f"{{0}} {test} 2" for test in (">=", "<", "<=")},
}
_VERBS: Mapping[StoreKind, Mapping[str, str]] = {
    "stack": {"push": "push {0} a", "pop": "pop {0}"},
    "queue": {"push": "push {0} a", "pop": "pop {0}"},
    "tape": {"write": "write {0} a", "left": "left {0}", "right": "right {0}"},
    "counter": {"+=": "{0} += 1", "-=": "{0} -= 1"},
}


def validate(machine: Automaton) -> None:
    check_parts(machine.rules, Rule, "rules")
    _check_sizes(machine)
    check_distinct([store.name for store in machine.stores], "a store called")
    for store in machine.stores:
        _check_alphabet(store)
    parts = PartChecker(machine.store_named)
    for rule in machine.rules:
        parts.rule(rule)
    _check_states(machine)
    subjects, conditions = machine.open_subjects, machine.open_conditions
    for indices in machine.rules_from.values():
        rules = [machine.rules[at] for at in indices]
        check_disjoint("rule", rules, [conditions[at] for at in indices], subjects)


def check_examples(examples: Sequence[Example], read: Callable[[InputLike, int], object]) -> None:
    for example in examples:
        try:
            read(example.input, example.head)
        except InputError as error:
            raise SpecError(error.message, span_of(example.input), error.hint) from None


def check_notation(notation: Notation, alphabet: Sequence[str], is_open: bool) -> None:
    space, mark = notation.space, notation.head_mark
    for character in (space, mark):
        if character is not None and (len(character) != 1 or has_long_symbol(alphabet)):
            raise SpecError(
                "'space' and 'head' each take one character, and need every symbol of the input "
                "to be one too",
                span_of(character),
            )
    if space is not None and not (is_open or space in alphabet):
        hint = f"its symbols are {listing(alphabet)}" if alphabet else "remove this line"
        raise SpecError(f"{cite(space)} is not a symbol of the input", span_of(space), hint)
    if mark is not None and mark in (*alphabet, space, " "):
        hint = "mark the head with a character that means nothing else"
        raise SpecError(f"{cite(mark)} has a meaning in the input already", span_of(mark), hint)


def check_parts(parts: object, kind: type | UnionType, what: str) -> None:
    """For specs built from objects."""
    if not (isinstance(parts, Sequence) and all(isinstance(part, kind) for part in parts)):
        name = kind.__name__ if isinstance(kind, type) else "Stack, Queue, Tape or Counter"
        raise SpecError(f"{what} must be a list of {name}")


def _check_sizes(machine: Automaton) -> None:
    if len(machine.stores) > limits.STORES:
        raise SpecError(
            f"{len(machine.stores):,} stores are past the limit of {limits.STORES:,}",
            span_of(machine.stores[limits.STORES].name),
        )
    if len(machine.rules) > limits.RULES:
        raise SpecError(
            f"{len(machine.rules):,} rules are past the limit of {limits.RULES:,}",
            machine.rules[limits.RULES].span,
        )


def check_distinct(names: Sequence[str], what: str) -> None:
    seen = set()
    for name in names:
        if not isinstance(name, str) or not name:
            raise SpecError(
                f"a name or symbol must be a string of at least one character, not {name!r}",
                span_of(name),
            )
        if name in seen:
            raise SpecError(
                f"there is already {what} {cite(name)}", span_of(name), "remove or rename one"
            )
        seen.add(name)


def _check_alphabet(store: Store) -> None:
    if isinstance(store, Counter):
        return
    if not 0 < len(store.symbols) <= limits.SYMBOLS:
        raise SpecError(
            f"{store.kind} {cite(store.name)} has {len(store.symbols):,} symbols; "
            f"it needs at least one, and the limit is {limits.SYMBOLS:,}",
            span_of(store.name),
        )
    check_distinct(store.symbols, "a symbol")
    if isinstance(store, Tape) and store.blank not in store.symbols:
        raise SpecError(
            f"the blank {cite(store.blank)} is not a symbol of tape {cite(store.name)}",
            span_of(store.blank),
            f"list it after 'over' too: {listing([*store.symbols, store.blank])}",
        )


class PartChecker:
    """Checks guards and actions against the stores that they name."""

    def __init__(self, stores: Mapping[str, Store]) -> None:
        self._stores = stores
        self._symbols = {name: frozenset(store.symbols) for name, store in stores.items()}

    def store(self, name: str, operand: object = None) -> Store:
        if name in self._stores:
            return self._stores[name]
        shown = spell(str(name))
        if operand in self._stores:
            hint = f"name the store first, and then the symbol: {spell(str(operand))} {shown}"
            raise SpecError(f"{cite(str(name))} is not a stack or tape", span_of(operand), hint)
        raise SpecError(
            f"unknown stack, tape or counter {cite(str(name))}",
            span_of(name),
            did_you_mean(str(name), self._stores)
            or f"declare it, as in 'stack {shown} over a b' or 'counter {shown}'",
        )

    def guards(self, part: Guarded) -> None:
        if isinstance(part.guards, str) and not part.is_otherwise:
            raise SpecError(f"guards are a list of Guard, or 'otherwise', not {cite(part.guards)}")
        check_parts(part.tests, Guard, "guards")
        for guard in part.tests:
            self._guard(guard)

    def rule(self, rule: Rule) -> None:
        self.guards(rule)
        check_parts(rule.actions, Action, "actions")
        if len(rule.actions) > limits.ACTIONS_OF_A_RULE:
            raise SpecError(
                f"this rule is past the limit of {limits.ACTIONS_OF_A_RULE:,} actions", rule.span
            )
        moved = set()
        for action in rule.actions:
            self._action(action)
            if action.verb in ("left", "right"):
                if action.store in moved:
                    raise SpecError(
                        f"this rule moves tape {cite(action.store)} twice",
                        span_of(action.store),
                        "a rule moves each tape at most once; add a state for the second move",
                    )
                moved.add(action.store)

    def _guard(self, guard: Guard) -> None:
        store = self._store_allowing(guard.store, guard.test, _TESTS)
        if guard.test == "in" and isinstance(guard.value, Collection):
            for symbol in guard.value:
                self._operand(store, symbol)
        elif guard.test == "empty":
            _refuse_operand(guard.test, guard.value)
        else:
            self._operand(store, guard.value)

    def _action(self, action: Action) -> None:
        self.store(action.store, action.value)
        store = self._store_allowing(action.store, action.verb, _VERBS)
        if action.verb in ("pop", "left", "right"):
            _refuse_operand(action.verb, action.value)
        else:
            self._operand(store, action.value)

    def _store_allowing(
        self, name: str, word: str, usages: Mapping[StoreKind, Mapping[str, str]]
    ) -> Store:
        store = self.store(name)
        if word not in usages[store.kind]:
            forms = [f"'{usage.format(spell(name))}'" for usage in usages[store.kind].values()]
            raise SpecError(
                f"{cite(word)} does not apply to {cite(name)}, which is a {store.kind}",
                span_of(name),
                f"a {store.kind} has {', '.join(forms[:-1])} and {forms[-1]}",
            )
        return store

    def _operand(self, store: Store, value: object) -> None:
        if isinstance(store, Counter):
            if not isinstance(value, int) or not 0 <= value <= limits.COUNTER_CONSTANT:
                raise SpecError(
                    f"counter {cite(store.name)} needs a number here, not {cite(str(value))}",
                    span_of(value),
                    f"use a whole number from 0 to the limit of {limits.COUNTER_CONSTANT:,}",
                )
        elif not isinstance(value, str):
            raise SpecError(f"a symbol of {store.kind} {cite(store.name)} is a str, not {value!r}")
        elif value not in self._symbols[store.name]:
            raise SpecError(
                f"{cite(value)} is not a symbol of {store.kind} {cite(store.name)}",
                span_of(value),
                did_you_mean(value, store.symbols)
                or f"its symbols are {listing(store.symbols)}; declare more after 'over'",
            )


def _refuse_operand(word: str, value: object) -> None:
    if value is not None:
        raise SpecError(f"{cite(word)} takes no value, but was given {value!r}")


def _check_states(machine: Automaton) -> None:
    if isinstance(machine.halt, str):
        raise SpecError("halt is a list of states, not one string")
    check_distinct(machine.states, "a state")
    with_rules = {rule.state for rule in machine.rules}
    known = with_rules.union(machine.halt, machine.accepting_states)
    for state in (machine.start, *(rule.target for rule in machine.rules)):
        if state not in known:
            on_purpose = f"if the machine should stop there, add 'halt {spell(str(state))}'"
            similar = did_you_mean(str(state), sorted(known))
            raise SpecError(
                f"unknown state {cite(str(state))}: it has no rules",
                span_of(state),
                f"{similar} Or, {on_purpose}" if similar else on_purpose,
            )
    for state in machine.halt:
        if state in with_rules:
            raise SpecError(
                f"state {cite(state)} is listed under 'halt' but has a rule",
                machine.rules[machine.rules_from[state][0]].span,
                "remove the rule, or take the state off the 'halt' line",
            )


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
            Diagnostic(
                "note",
                f"the other {what} is {cite(describe_rule(first, one, subjects))}",
                first.span,
            ),
        )


def find_warnings(machine: Automaton) -> list[Diagnostic]:
    expected = machine.reachable_states | ({NOWHERE} - {rule.state for rule in machine.rules})
    unreachable = [state for state in machine.states if state not in expected]
    # A `for` may well produce some contradictions; only a line with nothing else is suspect.
    rules = list(zip(machine.rules, machine.open_conditions, strict=True))
    useful_lines = {rule.span.line for rule, asks in rules if rule.span and asks is not None}
    futile = {
        rule.span.line if rule.span else -index: rule
        for index, (rule, asks) in enumerate(rules)
        if asks is None and not (rule.span and rule.span.line in useful_lines)
    }
    warnings = [
        Diagnostic(
            "warning",
            f"state {cite(state)} cannot be reached from {cite(machine.start)}",
            span_of(state),
            did_you_mean(state, sorted(machine.reachable_states)) if at == 0 else None,
        )
        for at, state in enumerate(unreachable[:_MOST_WARNINGS])
    ] + [
        Diagnostic("warning", f"this rule of {cite(rule.state)} can never apply", rule.span)
        for rule in list(futile.values())[:_MOST_WARNINGS]
    ]
    if left_out := len(unreachable) + len(futile) - len(warnings):
        warnings.append(Diagnostic("warning", f"{left_out:,} more like these are not shown"))
    return warnings
