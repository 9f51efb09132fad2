"""Inputs for a given spec or network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice, product
from typing import TypeAlias

from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from tm2rnn.drawing.members import member_finder
from tm2rnn.drawing.plans import chances, optional
from tm2rnn.errors import InputError
from tm2rnn.inputs import Input, InputLike, InputStore, read_symbols
from tm2rnn.loading import Spec
from tm2rnn.names import cite
from tm2rnn.network.model import Network
from tm2rnn.pipeline import admitting
from tm2rnn.specs.machine import Machine

Drawn: TypeAlias = str | list[str] | int

_EDITS = st.sampled_from([(1, 0), (1, 1), (0, 1)])
"""How many symbols go and come: a deletion, a replacement or an insertion."""


@dataclass(frozen=True)
class Domain:
    """The inputs of one target: words over some symbols, or else counts."""

    symbols: Sequence[str]
    is_count: bool
    is_text: bool
    """Whether a word is given as a str, which needs every symbol to be one character."""

    @classmethod
    def of(cls, target: Spec | Network, only: InputLike | None) -> "Domain":
        target = admitting(target, [only])
        store = input_store(target)
        if isinstance(target, Machine) or (isinstance(target, Network) and target._is_machine):
            symbols = store.symbols if store else ()
        else:
            symbols = target.alphabet
        is_count = store is not None and store.kind == "counter"
        is_text = all(len(symbol) == 1 for symbol in symbols)
        if only is not None:
            if is_count:
                raise InputError(f"{cite(target.name)} takes a count", hint="leave out symbols")
            symbols = read_symbols(only, symbols, f"the input of {cite(target.name)}")
        return cls(tuple(map(str, dict.fromkeys(symbols))), is_count, is_text)

    def show(self, given: Input) -> Drawn:
        if self.is_count:
            return given.count
        return "".join(given.symbols) if self.is_text else list(given.symbols)

    def shortest_first(self) -> Iterator[Input]:
        if self.is_count:
            return (Input(count=number) for number in count())
        sizes = count() if self.symbols else [0]
        return (Input(word) for size in sizes for word in product(self.symbols, repeat=size))


def input_store(target: Spec | Network) -> InputStore | None:
    if isinstance(target, Network) and target._layout and target._is_machine:
        return target._layout.input_store
    return target.input_store if isinstance(target, Machine) else None


def draw_inputs(target: Spec | Network, domain: Domain, most: int) -> SearchStrategy[Input]:
    """Draws only what it will use, or Hypothesis would take many equal inputs for new ones."""
    if domain.is_count:
        return st.integers(0, most).map(lambda number: Input(count=number))
    if not (domain.symbols and most):
        return st.just(Input())
    symbols = st.sampled_from(domain.symbols)
    member_near = member_finder(admitting(target, [domain.symbols]), domain.symbols, most)
    steered, edited, pieces = chances(75), chances(45), _pieces(symbols, most)

    @st.composite
    def inputs(draw: st.DrawFn) -> Input:
        word = islice(chain.from_iterable(iter(lambda: draw(pieces), [])), most)
        if not (member_near and draw(steered)):
            return Input(tuple(word))
        member = list(member_near(word))
        if draw(edited):
            at = draw(st.integers(0, len(member)))
            removed, added = draw(_EDITS) if at < len(member) else (0, 1)
            member[at : at + removed] = [draw(symbols) for _ in range(added)]
        return Input(tuple(member[:most]))

    return inputs()


def _pieces(symbols: SearchStrategy[str], most: int) -> SearchStrategy[list[str]]:
    """A few symbols, perhaps repeated, so that few draws go far. An empty piece is the end."""
    goes_on = chances(85)
    few = st.lists(symbols, min_size=1, max_size=1) | st.lists(symbols, min_size=1, max_size=6)
    repeats = optional(st.integers(1, max(1, most // 2)), 35)

    @st.composite
    def pieces(draw: st.DrawFn) -> list[str]:
        return draw(few) * (draw(repeats) or 1) if draw(goes_on) else []

    return pieces()
