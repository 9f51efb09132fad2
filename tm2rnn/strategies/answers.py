"""Puts what a function returns and what a run leaves in a store into one form, to be compared."""

from collections.abc import Sequence
from contextlib import suppress
from numbers import Integral
from typing import TypeAlias

from tm2rnn.core.configuration import without_trailing
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import read_symbols
from tm2rnn.core.names import cite, listing
from tm2rnn.ir.layout.model import StoreLayout
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.results import RunResult, held_in
from tm2rnn.specs.machine import Machine

Answer: TypeAlias = bool | int | str | list[str]


def store_named(network: Network, name: str) -> StoreLayout[int]:
    stores = {store.name: store for store in network.layout.stores} if network.layout else {}
    if name not in stores:
        raise InputError(
            f"{cite(network.name)} has no store {cite(str(name))}",
            hint=f"choose one of {listing(stores)}" if stores else "leave it out",
        )
    return stores[name]


def output_store(network: Network, returned: object) -> StoreLayout[int]:
    """The declared output, or else the input's store."""
    if not (network.signature.is_machine and network.input_store):
        raise InputError(
            f"the function returned {returned!r}, but {cite(network.name)} has no output store",
            hint="return True or False, for its verdict",
        )
    if network.origin and isinstance(spec := network.origin.spec, Machine):
        return store_named(network, spec.output) if spec.output else network.input_store
    if network.readouts.output and not network.output_store:
        raise InputError(
            f"the weights of {cite(network.name)} do not tell which store is its output",
            hint="pass store=NAME",
        )
    return network.output_store or network.input_store


def answer_of_run(result: RunResult, store: StoreLayout[int] | None) -> Answer | None:
    """What the store holds, or without one the verdict. None if the run did not halt."""
    if result.outcome != "halted":
        return None
    if store is None:
        return result.accepted
    held = held_in(result, store.name)
    return held if isinstance(held, int) else _as_word(held, store)


def answer_of_function(returned: object, store: StoreLayout[int]) -> Answer:
    if not store.kind.has_symbols:
        if isinstance(returned, Integral):
            return int(returned)
        raise _cannot_hold(store, returned, "an int")
    if not (isinstance(returned, Sequence) and all(isinstance(each, str) for each in returned)):
        raise _cannot_hold(store, returned, "a str or a list of symbols")
    cells = tuple(returned)
    with suppress(InputError):  # An unknown symbol is a difference like any other.
        cells = read_symbols(returned, store.symbols, store.name)
    if store.blank is not None:
        cells = without_trailing(store.blank, without_trailing(store.blank, cells)[::-1])[::-1]
    return _as_word(cells, store)


def _cannot_hold(store: StoreLayout[int], returned: object, expected: str) -> InputError:
    return InputError(
        f"the function returned {returned!r}, which {store.kind} {cite(store.name)} cannot hold",
        hint=f"return {expected}, or name another store with store=NAME",
    )


def _as_word(cells: Sequence[str], store: StoreLayout[int]) -> Answer:
    is_text = all(len(symbol) == 1 for symbol in (*store.symbols, *cells))
    return "".join(cells) if is_text else list(cells)
