"""Inputs for a given spec or network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, product
from typing import NamedTuple, TypeAlias

from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from tm2rnn.drawing.members import Word, member_finder
from tm2rnn.drawing.plans import optional
from tm2rnn.errors import InputError
from tm2rnn.inputs import Input, InputLike, InputStore, read_symbols
from tm2rnn.loading import Spec
from tm2rnn.names import cite
from tm2rnn.network.model import Network
from tm2rnn.specs.machine import Machine

Drawn: TypeAlias = str | list[str] | int

_REPEATS = st.sampled_from([1, 1, 1, 1, 2, 3, 5, 8, 13, 34])


@dataclass(frozen=True)
class Domain:
    """The inputs of one target: words over some symbols, or else counts."""

    symbols: Sequence[str]
    is_count: bool
    is_text: bool
    """Whether a word is given as a str, which needs every symbol to be one character."""

    @classmethod
    def of(cls, target: Spec | Network, only: InputLike | None) -> "Domain":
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


class _Edit(NamedTuple):
    """Inserts, deletes or replaces one symbol."""

    place: int
    removed: int
    added: Word

    def apply(self, word: Word) -> Word:
        at = len(word) - self.place % (len(word) + 1)
        return word[:at] + self.added + word[at + self.removed :]


def draw_inputs(target: Spec | Network, domain: Domain, most: int) -> SearchStrategy[Input]:
    if domain.is_count:
        return st.integers(0, most).map(lambda number: Input(count=number))
    if not domain.symbols:
        return st.just(Input())
    symbols = st.sampled_from(domain.symbols)
    words = _words(symbols, most)
    if not (member_near := member_finder(target, domain.symbols, most)):
        return words.map(Input)

    places, one = st.integers(0, most), st.tuples(symbols)
    edits = st.builds(_Edit, places, st.just(1), st.just(())) | st.builds(
        _Edit, places, st.integers(0, 1), one
    )

    def build(word: Word, steering: int, edit: _Edit | None) -> Input:
        if not steering:
            return Input(word)
        member = member_near(word)
        return Input(edit.apply(member)[:most] if edit else member)

    return st.builds(build, words, st.integers(0, 4), optional(edits, 45))


def _words(symbols: SearchStrategy[str], most: int) -> SearchStrategy[Word]:
    """Short pieces, some repeated, which reach long words and deep counts in few draws."""

    def build(pieces: Sequence[tuple[list[str], int]], length: int) -> Word:
        word = tuple(symbol for piece, times in pieces for symbol in piece * times)
        return word[:length]

    piece = symbols.map(lambda symbol: [symbol]) | st.lists(symbols, min_size=1, max_size=6)
    repeats = _REPEATS if most <= 100 else _REPEATS | st.integers(1, most // 2)
    pieces = st.lists(st.tuples(piece, repeats), min_size=1)
    return st.builds(build, pieces, st.integers(0, most))
