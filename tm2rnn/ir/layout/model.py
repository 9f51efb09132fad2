"""Where a machine's configuration sits in a layer.

The same data describes a circuit, whose keys are unit names, and a network, whose keys are neuron
numbers. docs/network-file.md gives it as a schema.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic

from tm2rnn.core.affine import Affine, Key, NewKey, Vector, combine, total
from tm2rnn.core.configuration import Contents
from tm2rnn.core.errors import InputError
from tm2rnn.core.exact import Rational
from tm2rnn.core.inputs import Input
from tm2rnn.core.names import cite, counted
from tm2rnn.core.signature import InputMode
from tm2rnn.core.stores import StoreKind
from tm2rnn.ir.layout.bounds import Bounds
from tm2rnn.ir.layout.encodings.base import Encoding, Invalid, Part, Seed
from tm2rnn.ir.layout.encodings.tracked import Tracked

LOADING_STEPS = 3
"""A streamed machine starts this many steps later than its input has tokens."""


def stream_tokens(symbols: Sequence[str]) -> Sequence[str]:
    """The tokens of a streamed input with these symbols. A count is read as that many 1s."""
    return symbols or ("1",)


@dataclass(frozen=True)
class StoreLayout(Generic[Key]):
    """One store: how its contents become numbers, and the affine form that reads each number."""

    name: str
    kind: StoreKind
    symbols: Sequence[str]
    encoding: Encoding
    numbers: Mapping[Part, Affine[Key]]

    @property
    def blank(self) -> str | None:
        return self.encoding.blank

    @property
    def output_form(self) -> Affine[Key] | None:
        """What the `output` probe must equal, if this store is the machine's output."""
        return self.encoding.output_form(self.numbers)

    @cached_property
    def lengths(self) -> Sequence[Affine[Key]]:
        """For a bounded store: its length or count, or the length of each half of a tape."""
        assert isinstance(self.encoding, Tracked)
        halves = self.encoding.length_parts.values()
        return [total(self.numbers[part] for part in parts) for parts in halves]

    def decode(self, values: Vector[Key]) -> Contents | Invalid:
        numbers = {part: form.evaluate(values) for part, form in self.numbers.items()}
        return self.encoding.decode(numbers)

    def substitute(self, forms: Mapping[Key, Affine[NewKey]]) -> StoreLayout[NewKey]:
        numbers = {part: form.substitute(forms) for part, form in self.numbers.items()}
        return StoreLayout(self.name, self.kind, self.symbols, self.encoding, numbers)


@dataclass(frozen=True)
class Layout(Generic[Key]):
    """`states` and `rules` are 1 for the current state and the rule about to fire, and else 0."""

    stores: Sequence[StoreLayout[Key]]
    states: Mapping[str, Affine[Key]]
    rules: Mapping[str, Affine[Key]]
    input_name: str | None
    seeds: Mapping[Key, Seed]
    input: Input
    """The input that the initial values encode."""
    undefined_in: Sequence[str] = ()
    """The states in which a bbchallenge machine has a `---`."""
    mode: InputMode = InputMode.INITIAL_STATE
    """In real time, `states` and `rules` describe the token just read, the stores' numbers follow
    one step later, and `input` is only what to read by default."""
    bounds: Bounds | None = None
    output_name: str | None = None
    """A bounded machine's output store, as it may have no probe that reads it."""
    digest: str | None = field(default=None, compare=False)
    """The digest that a bounded network had when it was compiled."""

    @property
    def stuck(self) -> Affine[Key]:
        """1 once a realtime machine is in none of its states."""
        return combine(((-1, form) for form in self.states.values()), 1)

    @property
    def omits_rules(self) -> bool:
        """The rules of a finite automaton may share neurons, and then have no forms."""
        return self.mode is InputMode.REALTIME and not (self.stores or self.rules)

    @property
    def input_is_count(self) -> bool:
        return self.input_store is not None and not self.input_store.kind.has_symbols

    @property
    def stream_alphabet(self) -> Sequence[str]:
        return stream_tokens(self.input_store.symbols if self.input_store else ())

    @property
    def input_store(self) -> StoreLayout[Key] | None:
        return next((store for store in self.stores if store.name == self.input_name), None)

    def limit_of(self, store: StoreLayout[Key]) -> int:
        assert self.bounds
        return self.bounds.cells if store.kind.has_symbols else self.bounds.count

    def overfull_store(self, values: Vector[Key]) -> StoreLayout[Key] | None:
        """The first store of a bounded layer that is past its bound."""
        for store in self.stores if self.bounds else ():
            if any(length.evaluate(values) > self.limit_of(store) for length in store.lengths):
                return store
        return None

    def room_needed(self, given: Input) -> int:
        """The cells, or the count, that the input store must have room for."""
        if self.mode is InputMode.STREAMED:
            return given.size
        return max(given.head, given.size - given.head)

    def fits(self, given: Input) -> bool:
        store = self.input_store
        return not (self.bounds and store) or self.room_needed(given) <= self.limit_of(store)

    def require_room(self, given: Input, what: str = "the input") -> None:
        if (store := self.input_store) and not self.fits(given):
            needed, limit = self.room_needed(given), self.limit_of(store)
            amount = counted(needed, "cell") if store.kind.has_symbols else f"a count of {needed:,}"
            raise InputError(
                f"{what} needs {amount}, and {store.kind} {cite(store.name)} is bounded at "
                f"{limit:,}",
                hint=f"compile the spec with --cells {needed} or more",
            )

    def seed_values(self, given: Input) -> dict[Key, Rational]:
        """The initial values that depend on the input."""
        self.require_room(given)
        store = self.input_store
        return store.encoding.seed_values(self.seeds, given) if store else {}

    def forms(self) -> Iterator[Affine[Key]]:
        for store in self.stores:
            yield from store.numbers.values()
        yield from self.states.values()
        yield from self.rules.values()

    def substitute(
        self, forms: Mapping[Key, Affine[NewKey]], seeds: Mapping[NewKey, Seed]
    ) -> Layout[NewKey]:
        """The same layout, for a layer in which each old key is the given form."""
        return Layout(
            [store.substitute(forms) for store in self.stores],
            {name: form.substitute(forms) for name, form in self.states.items()},
            {name: form.substitute(forms) for name, form in self.rules.items()},
            self.input_name,
            seeds,
            self.input,
            self.undefined_in,
            self.mode,
            self.bounds,
        )
