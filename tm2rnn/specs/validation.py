"""Checks a machine as a whole, whichever reader or program built it."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from tm2rnn.core import limits
from tm2rnn.core.errors import InputError, SpecError, did_you_mean, span_of
from tm2rnn.core.inputs import InputLike, Notation, has_long_symbol
from tm2rnn.core.names import cite, listing, spell
from tm2rnn.specs.automaton import Automaton
from tm2rnn.specs.overlaps import check_disjoint
from tm2rnn.specs.part_checks import PartChecker
from tm2rnn.specs.parts import Counter, Example, Store, Tape
from tm2rnn.specs.rule_table import RuleTable, analyse


def validate(machine: Automaton) -> RuleTable:
    """Raises SpecError for the first mistake. Only a valid machine has a table to return."""
    _check_sizes(machine)
    check_distinct([store.name for store in machine.stores], "a store called")
    for store in machine.stores:
        _check_alphabet(store)
    parts = PartChecker(machine.store_named)
    for rule in machine.rules:
        parts.rule(rule)
    _check_states(machine)
    table, subjects = analyse(machine), machine.open_subjects
    for indices in _distinct_states(machine, table):
        rules = [machine.rules[at] for at in indices]
        check_disjoint("rule", rules, [table.open_conditions[at] for at in indices], subjects)
    return table


def _distinct_states(machine: Automaton, table: RuleTable) -> Iterable[Sequence[int]]:
    """Each state's rules, unless they ask just what those of an earlier state do."""

    def asked(at: int) -> Hashable:
        condition = table.open_conditions[at]
        return machine.rules[at].is_otherwise, condition is None or tuple(condition.items())

    first: dict[Hashable, Sequence[int]] = {}
    for indices in table.by_state.values():
        first.setdefault(tuple(map(asked, indices)), indices)
    return first.values()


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
    if space not in (None, " ") and not (is_open or space in alphabet):
        hint = f"its symbols are {listing(alphabet)}" if alphabet else "remove this line"
        raise SpecError(f"{cite(str(space))} is not a symbol of the input", span_of(space), hint)
    if mark is not None and mark in (*alphabet, space, " "):
        hint = "mark the head with a character that means nothing else"
        raise SpecError(f"{cite(mark)} has a meaning in the input already", span_of(mark), hint)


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
                next(rule.span for rule in machine.rules if rule.state == state),
                "remove the rule, or take the state off the 'halt' line",
            )
