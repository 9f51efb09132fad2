"""The semantics of a machine, in the plainest Python. Every other part is checked against this."""

from collections.abc import Mapping

from tm2rnn.core.configuration import Configuration, Contents
from tm2rnn.core.inputs import Input
from tm2rnn.specs.interpreters.rules import (
    guards_of,
    rules_by_state,
    store_for_input,
)
from tm2rnn.specs.interpreters.stores import MutableStores, contents_holding
from tm2rnn.specs.machine import Machine


def starting_contents(machine: Machine, given: Input) -> dict[str, Contents]:
    taker = store_for_input(machine)
    return {
        store.name: contents_holding(store, given if store is taker else Input())
        for store in machine.stores
    }


class Interpreter:
    """One run of a machine, from any configuration."""

    def __init__(self, machine: Machine, state: str, contents: Mapping[str, Contents]) -> None:
        self._machine = machine
        self._rules = rules_by_state(machine)
        self.resume(state, contents)

    def resume(self, state: str, contents: Mapping[str, Contents]) -> None:
        """Go on from another configuration, without sorting the rules again."""
        self._state = state
        held = (contents[name] for name in self._machine.store_named)
        self._stores = MutableStores(self._machine.stores, held)

    @classmethod
    def starting(cls, machine: Machine, given: Input) -> "Interpreter":
        return cls(machine, machine.start, starting_contents(machine, given))

    def next_rule(self) -> int | None:
        for index in self._rules[self._state]:
            if self._stores.satisfy(guards_of(self._machine.rules[index])):
                return index
        return None

    def step(self) -> bool:
        """Apply one rule, or return False if there is none to apply."""
        index = self.next_rule()
        if index is None:
            return False
        rule = self._machine.rules[index]
        self._stores.apply(rule.actions)
        self._state = rule.target
        return True

    def configuration(self) -> Configuration:
        index = self.next_rule()
        return Configuration(
            self._state,
            None if index is None else self._machine.rule_names[index],
            self._stores.contents(),
        )
