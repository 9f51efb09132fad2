"""The set of strings on which networks are compared."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, groupby, product
from typing import TypeAlias

from tm2rnn.analysis.answering.alphabets import (
    BLANK,
    default_alphabet,
    with_common_blank,
)
from tm2rnn.analysis.answering.answers import UNDECIDED, Question
from tm2rnn.analysis.answering.string_evaluator import StringEvaluator
from tm2rnn.analysis.answering.traits import traits_of
from tm2rnn.analysis.comparison.search_limits import SearchLimits
from tm2rnn.analysis.string_files import (
    StringError,
    read_inputs,
    read_strings,
    strings_files,
    strings_in,
)
from tm2rnn.compiler.api import compile
from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.files import PathLike
from tm2rnn.core.inputs import InputLike, Word, listed_symbols
from tm2rnn.core.names import cite
from tm2rnn.frontends.source import read_source
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec, extend_alphabets

Inputs: TypeAlias = PathLike | Spec | Network | Iterable[InputLike]

_UNARY = ("1",)
"""A number n is compared as the string of n 1s."""
_LONGEST_ENUMERATED = 30
"""Over one symbol the strings are few, but a slow machine would run out of steps on long ones."""
_LARGEST_SUM = 1_000_000


@dataclass(frozen=True)
class Domain:
    """Every string over an alphabet; or only the members of a language; or only those of a list."""

    alphabet: tuple[str, ...]
    language: StringEvaluator | None = None
    listed: tuple[Word, ...] | None = None
    undecided_lengths: set[int] = field(default_factory=set, compare=False)
    """Those at which `language` has given no verdict on some string, which was then left out."""

    @property
    def is_restricted(self) -> bool:
        return bool(self.language or self.listed)

    def by_length(self, bounds: SearchLimits) -> Iterator[tuple[int, list[Word]]]:
        """Each length with all its strings, for as long as the bounds allow."""
        if self.listed is not None:
            for length, words in groupby(sorted(self.listed, key=len), len):
                if bounds.max_length is None or length <= bounds.max_length:
                    yield length, list(words)
            return
        tried = 0
        for length in count():
            size = len(self.alphabet) ** length
            is_too_long = bounds.max_length is None and length > _LONGEST_ENUMERATED
            if not size or is_too_long or not bounds.allows(length, tried := tried + size):
                return
            yield length, self.filter(list(product(self.alphabet, repeat=length)))

    def filter(self, words: list[Word]) -> list[Word]:
        if self.language is None:
            return words
        verdicts = list(zip(words, self.language.answers(words), strict=True))
        self.undecided_lengths.update(len(word) for word, answer in verdicts if answer in UNDECIDED)
        return [word for word, is_member in verdicts if is_member is True]


def choose_domain(
    reference: Spec | Network,
    network: Network,
    alphabet: InputLike | None,
    inputs: Inputs | None,
    max_steps: int | None,
) -> Domain:
    """The domain for a reference and its network, given the options of `compare`."""
    name, takes_count = cite(network.name), network.signature.takes_count
    if takes_count and alphabet is not None:
        raise InputError(f"{name} takes a number, so it needs no alphabet")
    given = () if alphabet is None else tuple(dict.fromkeys(listed_symbols(alphabet)))
    if inputs is None:
        symbols, traits = given or _own_alphabet(reference, network), traits_of(reference)
        if not symbols and traits.machine and traits.has_open_alphabet:
            raise InputError(f"{name} names none of its input's symbols", hint="give --alphabet")
        store = None if BLANK in symbols else network.input_store
        return Domain(with_common_blank(symbols, store))

    file = None
    if isinstance(inputs, str | os.PathLike):
        file, inputs = inputs, _load_inputs(inputs)
    if isinstance(inputs, Spec | Network):
        if inputs.signature.takes_count != takes_count:
            raise InputError("of the inputs and the reference, only one takes a number")
        symbols = given or _own_alphabet(inputs, compile(inputs))
        return Domain(symbols, StringEvaluator(inputs, symbols, Question("accept", max_steps)))
    if given:
        raise InputError("the inputs are listed, so they need no alphabet", hint="leave it out")
    if not isinstance(inputs, Iterable):
        raise InputError(f"inputs is a list of strings, a path or a spec, not {inputs!r}")
    try:
        words = _listed_words(list(inputs), reference)
    except StringError as error:
        if file is None:
            raise
        raise InputError(f"{file}:{error.number}: {error.reason}", hint=error.hint) from None
    return Domain(tuple(dict.fromkeys(symbol for word in words for symbol in word)), listed=words)


def _own_alphabet(target: Spec | Network, network: Network) -> Word:
    return _UNARY if network.signature.takes_count else tuple(default_alphabet(target, network)[0])


def _load_inputs(path: PathLike) -> Spec | Network | Sequence[InputLike]:
    """A path names a dataset's folder, a spec, or a file with a string on each line."""
    if os.path.isdir(path):
        return [string for file in strings_files(path) for string in read_strings(file)]
    source = read_source(path, limits.INPUT_BYTES)
    return source.load() if source.holds_a_spec() else strings_in(source.text, path)


def _listed_words(strings: list[InputLike], reference: Spec | Network) -> tuple[Word, ...]:
    if not strings:
        raise InputError("there are no inputs to compare on", hint="give one string on each line")
    network = compile(extend_alphabets(reference, strings))
    inputs = read_inputs(network, strings)
    if any(each.head for each in inputs):
        raise InputError("machines are compared with the head on the input's first cell")
    if sum(each.count for each in inputs) > _LARGEST_SUM:
        raise InputError(f"the inputs add up to more than the limit of {_LARGEST_SUM:,}")
    words = (with_common_blank(x.symbols, network.input_store) + _UNARY * x.count for x in inputs)
    return tuple(dict.fromkeys(words))
