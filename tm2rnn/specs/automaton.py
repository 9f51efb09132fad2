"""What the two kinds of machine share: stores, states and rules. It holds data and names only."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from tm2rnn.core.display import Printable
from tm2rnn.core.errors import Call, Diagnostic
from tm2rnn.core.inputs import PLAIN, InputLike, Notation
from tm2rnn.specs.conditions import Subject, conditions_of, describe_rules
from tm2rnn.specs.open_alphabets import placeholder_symbol, with_symbols
from tm2rnn.specs.part_checks import check_parts
from tm2rnn.specs.parts import Example, Queue, Rule, Store


@dataclass(frozen=True)
class Automaton(Printable, ABC):
    name: str
    _: KW_ONLY
    stores: Sequence[Store]
    start: str
    rules: Sequence[Rule] = field(repr=False)
    halt: Sequence[str] = ()
    examples: Sequence[Example] = ()
    notation: Notation = field(default=PLAIN, repr=False)
    # What the reader of another format had to skip or guess.
    reader_warnings: Sequence[Diagnostic] = field(default=(), repr=False, compare=False)

    def with_symbols_of(self, inputs: Iterable[InputLike | None]) -> Self:
        """The same machine, with the symbols of these inputs added to its open alphabets."""
        changes = self._extended_alphabets(inputs)
        return replace(self, **changes) if changes else self

    @abstractmethod
    def _extended_alphabets(self, inputs: Iterable[InputLike | None]) -> dict[str, Any]:
        """New values for the fields that hold alphabets; empty if no symbol is new."""

    def _add_symbols_of_examples(self) -> None:
        check_parts(self.stores, Store, "stores")
        check_parts(self.examples, Example, "examples")
        for name, value in self._extended_alphabets(each.input for each in self.examples).items():
            object.__setattr__(self, name, value)

    @property
    def has_queue(self) -> bool:
        return any(isinstance(store, Queue) for store in self.stores)

    @property
    def accepting_states(self) -> Iterable[str]:
        return ()

    @cached_property
    def states(self) -> tuple[str, ...]:
        with_rules = (rule.state for rule in self.rules)
        return tuple(dict.fromkeys([self.start, *with_rules, *self.halt, *self.accepting_states]))

    @cached_property
    def calls(self) -> Mapping[str, Call]:
        """For each state of a procedure, the call that made it."""
        spans = ((rule.state, rule.span) for rule in self.rules)
        return {state: span.call for state, span in spans if span and span.call}

    @cached_property
    def store_named(self) -> Mapping[str, Store]:
        return {store.name: store for store in self.stores}

    @property
    def subjects(self) -> Mapping[str, Subject]:
        """What guards can test, by name: the stores, and in a realtime machine the token."""
        return self.store_named

    @property
    def open_subjects(self) -> Mapping[str, Subject]:
        """`subjects` with a placeholder in each open alphabet, to find overlaps on any input."""
        return {
            store.name: with_symbols(store, [placeholder_symbol(store.symbols)])
            for store in self.stores
        }

    @cached_property
    def rule_names(self) -> Sequence[str]:
        """Each rule's left side in a standard spelling, which no other rule that can fire has.

        These are only labels, by which a network's layout and an interpreter refer to a rule.
        """
        conditions = conditions_of(self.rules, self.subjects)
        return list(describe_rules(zip(self.rules, conditions, strict=True), self.subjects))
