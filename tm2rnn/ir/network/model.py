"""One ReLU layer with its initial state and read-outs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, astuple, dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from tm2rnn.core.affine import Affine, Vector, combine
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import BOUNDARY, PLAIN, Input, InputLike, Notation, read_input, read_tokens
from tm2rnn.core.names import cite
from tm2rnn.core.notebook import table_html
from tm2rnn.core.signature import InputMode, Signature
from tm2rnn.ir.layout.bounds import Bounds
from tm2rnn.ir.layout.model import Layout, StoreLayout
from tm2rnn.ir.network.readouts import Readouts
from tm2rnn.ir.network.weights import Weights


class Origin(NamedTuple):
    """What is known of a network that has just been compiled, for as long as it is not edited."""

    weights: Weights
    spec: object
    """Untyped, so that a back end, which imports this file, cannot reach the specs."""
    with_bounds: Callable[[Bounds], Network]
    meanings: Callable[[], tuple[str, ...]]


@dataclass(frozen=True, repr=False)
class Network:
    """What `compile` returns and `save` writes: h_t = relu(W h_(t-1) + U x_t + b).

    docs/python.md lists the members that are stable across releases.
    """

    name: str
    _: KW_ONLY
    alphabet: tuple[str, ...]
    """The tokens other than `$`. A machine that is not streamed has one, and ignores it."""
    neuron_names: tuple[str, ...]
    units: int
    """How many units the circuit had, before saturated ones became pairs of neurons."""
    weights: Weights = field(hash=False)
    initial: Vector[int] = field(hash=False)
    """The entries of h_0 that are not zero."""
    readouts: Readouts = field(hash=False)
    layout: Layout[int] | None = field(hash=False)
    notation: Notation = PLAIN
    origin: Origin | None = field(default=None, compare=False)

    @property
    def neurons(self) -> int:
        return len(self.neuron_names)

    @property
    def nonzeros(self) -> int:
        """The entries of W, U and b that are not zero."""
        return self.weights.nonzeros

    @cached_property
    def signature(self) -> Signature:
        mode = self.layout.mode if self.layout else InputMode.RAW
        input_symbols = tuple(self.input_store.symbols) if self.input_store else ()
        return Signature(
            mode,
            symbols=input_symbols if mode.is_machine else self.alphabet,
            takes_count=self.layout is not None and self.layout.input_is_count,
            has_verdict=self.readouts.accept is not None,
            has_output=self.readouts.output is not None or bool(self.readouts.emits),
            has_weights=self.readouts.predicts,
        )

    @cached_property
    def columns(self) -> Mapping[str, int]:
        """Each token's column of U, which is also its row of E. `$` is the last."""
        return {token: at for at, token in enumerate((*self.alphabet, BOUNDARY))}

    @property
    def input_store(self) -> StoreLayout[int] | None:
        return self.layout.input_store if self.layout else None

    @property
    def output_store(self) -> StoreLayout[int] | None:
        """The store that the layout names, or else the one that the `output` probe reads."""
        if not (self.layout and self.signature.is_machine):
            return None
        name, probe = self.layout.output_name, self.readouts.output
        for store in self.layout.stores:
            if store.name == name or (probe and store.output_form == probe):
                return store
        return None

    @property
    def bounds(self) -> Bounds | None:
        """None unless it is a bounded network."""
        return self.layout.bounds if self.layout else None

    @property
    def intact_origin(self) -> Origin | None:
        """None for a network from a file, and for one whose weights have been replaced."""
        is_intact = self.layout and self.origin and self.origin.weights is self.weights
        return self.origin if is_intact else None

    @property
    def keeps_its_bounds(self) -> bool:
        """Whether it is bounded and unedited. Its exactness in floats rests on every weight."""
        return bool(self.layout and self.bounds and self.layout.digest == self.digest)

    @cached_property
    def digest(self) -> str:
        """Of the bounds, W, U, b, the probes, and the part of h_0 that no input sets."""
        seeded = self.layout.seed_values(self.layout.input) if self.layout else {}
        start = combine([(1, Affine(self.initial)), (-1, Affine(seeded))])
        digest = sha256(repr(self.bounds and astuple(self.bounds)).encode())
        probes = (form for _, form in sorted(self.readouts.probes.items()))
        for form in (*self.weights.drives, *map(Affine, self.weights.tokens), *probes, start):
            terms = (f"{at} {weight}," for at, weight in sorted(form.terms.items()) if weight)
            digest.update(f"{''.join(terms)}{form.constant};".encode())
        return digest.hexdigest()

    @property
    def can_be_bounded(self) -> bool:
        return self.intact_origin is not None and not self.bounds

    @cached_property
    def meanings(self) -> tuple[str, ...] | None:
        """A sentence for each neuron, if the network has just been compiled from a machine."""
        return self.intact_origin.meanings() if self.intact_origin else None

    def read_input(self, given: InputLike, head: int | None = None) -> Input:
        if self.layout and self.signature.is_machine:
            read = read_input(given, head, self.input_store, self.notation)
            self.layout.require_room(read)
            return read
        return read_tokens(given, head, self.alphabet, self.name, self.notation)

    def __repr__(self) -> str:
        return f"<Network {self.name!r}: {self.neurons:,} neurons, {self.nonzeros:,} nonzeros>"

    def _repr_html_(self) -> str:
        stores = self.layout.stores if self.layout else ()
        facts = {
            "neurons": self.neurons,
            "nonzeros": self.nonzeros,
            "alphabet": self.alphabet,
            "stores": {store.name: store.kind for store in stores},
            "probes": [*self.readouts.probes] or None,
        }
        return table_html(f"Network {self.name}", facts)


def with_input(network: Network, given: Input) -> Network:
    """The same weights, with h_0 for this input. An edited h_0 is kept for its own input."""
    layout = network.layout
    assert layout, "only a machine's network holds its input"
    if given == layout.input:
        return network
    return replace(network, initial=initial_on(network, given), layout=replace(layout, input=given))


def initial_on(network: Network, given: Input) -> Vector[int]:
    layout = network.layout
    assert layout
    if given == layout.input:
        return network.initial
    initial = {**network.initial, **layout.seed_values(given)}
    return {neuron: value for neuron, value in initial.items() if value}


def starting_on(network: Network, given: InputLike | None, head: int | None) -> Network:
    """Like `with_input`, for an input as a user gives it. None keeps the network's own."""
    if given is None and head is None:
        return network
    layout = network.layout
    if layout is None:
        raise InputError(
            f"network {cite(network.name)} has no stack, tape or counter to start on an input",
            hint="it reads tokens as it runs; give them to 'run' or 'check', with no head position",
        )
    if given is None:
        given = layout.input.count or layout.input.symbols or ""
    return with_input(network, network.read_input(given, head))
