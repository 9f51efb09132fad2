"""Where a machine's configuration sits in a layer.

The same data describes a circuit, whose keys are unit names, and a network, whose keys are neuron
numbers. docs/network-file.md gives it as a schema.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeAlias

from tm2rnn.affine import Affine, Key, NewKey, combine
from tm2rnn.inputs import Input, StoreKind
from tm2rnn.ranges import Ranges

Part: TypeAlias = Literal["value", "left", "right", "extent"]

LOADING_STEPS = 3
EMIT = "emit."
"""What the probe of each output is called, before the output."""

PARTS: Mapping[StoreKind, tuple[Part, ...]] = {
    "stack": ("value",),
    "queue": ("extent", "value"),
    "tape": ("left", "right"),
    "counter": ("value",),
}


@dataclass(frozen=True)
class StoreLayout(Generic[Key]):
    """A counter's number is its count. That of a stack or half a tape is sum(digit_i / base^i).

    The base is a power of two. The digit 0 is a tape's blank, or the nothing under a stack. A
    queue's value is as a stack's, front first, and its extent is 1 - base^-length.
    """

    name: str
    kind: StoreKind
    symbols: Sequence[str]
    digits: Sequence[int]
    base: int
    numbers: Mapping[Part, Affine[Key]]

    @property
    def digit_bits(self) -> int:
        return self.base.bit_length() - 1

    @property
    def digit_of(self) -> dict[str, int]:
        return dict(zip(self.symbols, self.digits, strict=True))

    @property
    def blank(self) -> str | None:
        return self.symbols[self.digits.index(0)] if self.kind == "tape" else None


@dataclass(frozen=True)
class InputTest:
    """True if `width` digits of a part, after the first `skip`, spell a number in `ranges`.

    For a counter it tests the count itself.
    """

    part: Part
    skip: int
    width: int
    ranges: Ranges


Seed: TypeAlias = Part | tuple[InputTest, ...]
"""An initial value that follows the input: a part's number, or 1 if all the tests pass, else 0."""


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
    realtime: bool = False
    """If so, `states` and `rules` tell of the token just read, the stores' numbers follow a step
    later, and `input` is only what to read by default."""
    stream: bool = False
    """If so, a machine reads `$`, its input and then `$` for ever, and starts after LOADING_STEPS
    more steps than the input has tokens."""

    @property
    def stuck(self) -> Affine[Key]:
        """1 once a realtime machine is in none of its states."""
        return combine(((-1, form) for form in self.states.values()), 1)

    @property
    def input_is_count(self) -> bool:
        return self.input_store is not None and self.input_store.kind == "counter"

    @property
    def stream_alphabet(self) -> Sequence[str]:
        """A count is read as that many 1s."""
        return (self.input_store and self.input_store.symbols) or ("1",)

    @property
    def input_store(self) -> StoreLayout[Key] | None:
        return next((store for store in self.stores if store.name == self.input_name), None)

    def forms(self) -> Iterator[Affine[Key]]:
        for store in self.stores:
            yield from store.numbers.values()
        yield from self.states.values()
        yield from self.rules.values()

    def substitute(
        self, forms: Mapping[Key, Affine[NewKey]], seeds: Mapping[NewKey, Seed]
    ) -> Layout[NewKey]:
        """The same layout, for a layer in which each old key is the given form."""
        stores = [
            StoreLayout(
                store.name,
                store.kind,
                store.symbols,
                store.digits,
                store.base,
                {part: form.substitute(forms) for part, form in store.numbers.items()},
            )
            for store in self.stores
        ]
        return Layout(
            stores,
            {name: form.substitute(forms) for name, form in self.states.items()},
            {name: form.substitute(forms) for name, form in self.rules.items()},
            self.input_name,
            seeds,
            self.input,
            self.undefined_in,
            self.realtime,
            self.stream,
        )


def emit_probes(probes: Mapping[str, Affine[Key]]) -> dict[str, Affine[Key]]:
    """By output."""
    return {name.removeprefix(EMIT): form for name, form in probes.items() if name.startswith(EMIT)}
