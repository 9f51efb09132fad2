"""A deterministic machine with any number of stacks, tapes and counters."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

from tm2rnn.errors import Diagnostic
from tm2rnn.graphs import reachable
from tm2rnn.inputs import Input, InputLike, read_input
from tm2rnn.specs.conditions import Condition, conditions_of, describe_rule
from tm2rnn.specs.parts import Example, Rule, Store
from tm2rnn.specs.validation import find_warnings, validate


@dataclass(frozen=True)
class Machine:
    """Runs from `start` until no rule applies. Building one checks it, or raises SpecError."""

    name: str
    _: KW_ONLY
    stores: Sequence[Store]
    start: str
    rules: Sequence[Rule] = field(repr=False)
    halt: Sequence[str] = ()
    accept: Sequence[str] = ()
    input: str | None = None
    output: str | None = None
    examples: Sequence[Example] = ()
    # States with a `---` in a bbchallenge string, where published counts are one step higher.
    _undefined_in: Sequence[str] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        validate(self)

    @property
    def warnings(self) -> list[Diagnostic]:
        """What is legal but probably not meant, such as a state that cannot be reached."""
        return find_warnings(self)

    @cached_property
    def states(self) -> tuple[str, ...]:
        named = [self.start, *(rule.state for rule in self.rules), *self.halt, *self.accept]
        return tuple(dict.fromkeys(named))

    @cached_property
    def store_named(self) -> Mapping[str, Store]:
        return {store.name: store for store in self.stores}

    @property
    def input_store(self) -> Store | None:
        if self.input is not None:
            return self.store_named[self.input]
        return self.stores[0] if self.stores else None

    @cached_property
    def rules_from(self) -> Mapping[str, Sequence[int]]:
        """Each state's rules, by index, with `otherwise` last."""
        indices: dict[str, list[int]] = {state: [] for state in self.states}
        for index in sorted(range(len(self.rules)), key=lambda at: self.rules[at].is_otherwise):
            indices[self.rules[index].state].append(index)
        return indices

    @cached_property
    def conditions(self) -> Sequence[Condition | None]:
        """What each rule asks of the stores, or None if its guards contradict each other."""
        return conditions_of(self.rules, self.store_named)

    @cached_property
    def rule_names(self) -> Sequence[str]:
        """Each rule's left side in a standard spelling, which no other rule that can fire has."""
        return [
            describe_rule(rule, condition or {}, self.store_named)
            for rule, condition in zip(self.rules, self.conditions, strict=True)
        ]

    @cached_property
    def reachable_states(self) -> set[str]:
        def targets(state: str) -> list[str]:
            rules = self.rules_from[state]
            return [self.rules[at].target for at in rules if self.conditions[at] is not None]

        return reachable([self.start], targets)

    def read_input(self, given: InputLike | None = None, head: int | None = None) -> Input:
        """The given input, or else the first example, or else nothing."""
        if given is None:
            default = self.examples[0] if self.examples else Example("")
            given, head = default.input, default.head if head is None else head
        return read_input(given, head, self.input_store)
