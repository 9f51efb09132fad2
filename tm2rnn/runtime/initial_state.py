"""Turns an input into what a back end takes: an initial state h_0, and tokens.

input mode      h_0                 tokens
INITIAL_STATE   encodes the input   `$`, and then the network's only token for ever
STREAMED        is fixed            `$`, the input, and then `$` for ever
REALTIME, RAW   is fixed            `$` and the input
"""

import struct
from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import assert_never

from tm2rnn.core import limits
from tm2rnn.core.affine import Vector
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import BOUNDARY, Input
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.layout.model import LOADING_STEPS
from tm2rnn.ir.network.model import Network, initial_on
from tm2rnn.runtime.backends.base import Backend, Tokens, UnreachedState, finish
from tm2rnn.runtime.backends.config import BackendConfig
from tm2rnn.runtime.prepare import halt_read_out, prepare


def encode_input(network: Network, given: Input) -> tuple[Vector[int], Tokens]:
    match mode := network.signature.mode:
        case InputMode.INITIAL_STATE:
            return initial_on(network, given), machine_tokens(network)
        case InputMode.STREAMED:
            return network.initial, _streamed_tokens(network, given)
        case InputMode.REALTIME | InputMode.RAW:
            return network.initial, input_tokens(network, given.symbols)
        case _:
            assert_never(mode)


def machine_tokens(network: Network) -> Tokens:
    """What a machine's network reads once its state holds the input."""
    boundary = network.columns[BOUNDARY]
    return Tokens([boundary], boundary if network.signature.mode is InputMode.STREAMED else 0)


def input_tokens(network: Network, symbols: Iterable[str]) -> Tokens:
    return Tokens([network.columns[BOUNDARY], *map(network.columns.__getitem__, symbols)])


def token_stream(network: Network, strings: Iterable[Sequence[str]]) -> Sequence[int]:
    """The `input_tokens` of many strings end to end, as `Backend.record` takes them."""
    columns, stream = network.columns, array("q")
    for string in strings:
        # These two loop in C, at a third of the cost of `map` and `fromlist`.
        numbers = itemgetter(BOUNDARY, *string)(columns) if string else [columns[BOUNDARY]]
        stream.frombytes(struct.pack(f"{len(numbers)}q", *numbers))
    return stream


def _streamed_tokens(network: Network, given: Input) -> Tokens:
    if given.head:
        raise InputError(
            "a streamed input starts with the head at 0", hint="give --head 0, or do not stream"
        )
    if given.count > limits.INPUT_BYTES:
        raise InputError(f"a streamed count is past the limit of {limits.INPUT_BYTES:,}")
    symbols = given.symbols + network.alphabet[:1] * given.count
    return input_tokens(network, symbols)._replace(padding=network.columns[BOUNDARY])


class InitialStates:
    """Computes the hidden state from which a machine takes its first step.

    Usually that state is h_0. A streamed network is first run over the input's tokens.
    """

    def __init__(self, network: Network, backend: BackendConfig) -> None:
        self._network, self._config = network, backend

    def states(self, inputs: Sequence[Input]) -> list[Vector[int]]:
        if self._network.signature.mode is not InputMode.STREAMED:
            return [initial_on(self._network, given) for given in inputs]
        states: dict[Input, Vector[int]] = {}
        by_size = attrgetter("size")
        for size, same_size in groupby(sorted(inputs, key=by_size), by_size):
            group = list(same_size)
            initials, tokens = [self._network.initial] * len(group), list(map(self.tokens, group))
            # A `halt` that comes too soon ends the loading, in a state that no check will pass.
            ends = finish(self._backend, initials, tokens, size + LOADING_STEPS, watch=True)
            for given, end in zip(group, ends, strict=True):
                states[given] = self._unreached(given) if end.is_exhausted else end.hidden()
        return [states[given] for given in inputs]

    def tokens(self, given: Input) -> Tokens:
        return encode_input(self._network, given)[1]

    @cached_property
    def _backend(self) -> Backend:
        return prepare(self._network, self._config, halt_read_out(self._network))

    def _unreached(self, given: Input) -> UnreachedState:
        """Floats could not load the input, so the kernel does, for the report."""
        return UnreachedState(InitialStates(self._network, BackendConfig()).states([given])[0])
