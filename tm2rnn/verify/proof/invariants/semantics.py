"""What it means for a network to follow a spec: the spec's step, and claims about read-outs."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, TypeAlias

from tm2rnn.core.affine import Affine, combine
from tm2rnn.core.exact import Rational
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.ir.network.model import Network
from tm2rnn.specs.interpreters.rules import logit_of
from tm2rnn.verify.proof.invariants.memory import SymbolicMemory, constant
from tm2rnn.verify.proof.invariants.stores import SymbolicStore
from tm2rnn.verify.proof.invariants.tracks import Shape, Track

ReadOut: TypeAlias = tuple[str, ...]
"""The name of a read-out: a kind and then names, as in ("state", "A") or ("store", "t", "left")."""

HALT, ACCEPT, OUTPUT = ("halt",), ("accept",), ("output",)


class Control(NamedTuple):
    """The finite part of a configuration.

    A hidden state that has read a token is paired with the configuration from *before* that token.
    """

    state: Hashable | None
    """None once the machine has stopped, or is stuck."""
    token: str | None = None


class Claims(NamedTuple):
    """Each read-out of these kinds has the value given, or 0 if none is given."""

    kinds: Collection[str]
    values: Mapping[ReadOut, Affine[int]]


class Semantics(ABC):
    start: Control
    tracks: Sequence[Track]
    read_outs: dict[ReadOut, Affine[int]]
    input_store: SymbolicStore | None = None
    """None unless the input is encoded in h_0."""
    inputs: Mapping[Track, Shape] = MappingProxyType({})
    """For each track of the input store, everything that it may start with."""
    has_token_weights = False
    """Whether the weights tell tokens apart although the spec ignores its tokens."""

    @abstractmethod
    def tokens(self, control: Control) -> Sequence[str]:
        """The tokens that the network may read next."""

    @abstractmethod
    def step(self, control: Control, memory: SymbolicMemory) -> Hashable | None:
        """Changes the memory, and returns the next state."""

    def control(self, state: Hashable | None, token: str) -> Control:
        """The control of the hidden state that has just read this token."""
        return Control(state, None if state is None else token)

    @abstractmethod
    def claims(self, control: Control, memory: SymbolicMemory) -> Claims: ...


class RecognizerSemantics(Semantics):
    """What realtime machines and languages share. They claim nothing of h_0, which has no token."""

    def __init__(self, alphabet: Sequence[str], first: Hashable, network: Network) -> None:
        self._alphabet, self.start, readouts = alphabet, Control(first), network.readouts
        logits = {token: readouts.logits[at] for token, at in network.columns.items()}
        # If all logits may be shifted together, only their differences from that of `$` matter.
        self._end_weight = -1 if readouts.may_shift_logits else 0
        self.read_outs = {
            ("logit", token): combine([(1, logits[token]), (self._end_weight, logits[BOUNDARY])])
            for token in (*alphabet, BOUNDARY)
        }
        self.read_outs |= {("emit", output): form for output, form in readouts.emits.items()}
        if readouts.accept:
            self.read_outs[ACCEPT] = readouts.accept

    def tokens(self, control: Control) -> Sequence[str]:
        return [BOUNDARY] if control == self.start else self._alphabet

    def _logits(self, weights: Mapping[str, Rational]) -> dict[ReadOut, Affine[int]]:
        shift = self._end_weight * logit_of(weights[BOUNDARY])
        return {
            ("logit", token): constant(logit_of(weights[token]) + shift)
            for token in (*self._alphabet, BOUNDARY)
        }
