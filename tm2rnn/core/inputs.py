"""What a user types as an input, turned into symbols or a count."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Protocol, TypeAlias, get_args

from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.exact import whole_number
from tm2rnn.core.names import cite, counted, in_quotes, listing
from tm2rnn.core.stores import StoreKind

Word: TypeAlias = tuple[str, ...]
"""A string, split into its symbols."""
InputLike: TypeAlias = str | int | Sequence[str]

BOUNDARY = "$"
"""The token that a network reads first, and predicts to end a string."""


class InputStore(Protocol):
    @property
    def kind(self) -> StoreKind: ...
    @property
    def name(self) -> str: ...
    @property
    def symbols(self) -> Sequence[str]: ...


@dataclass(frozen=True)
class Input:
    """Symbols for a stack, a tape or a reader of tokens; or a count for a counter."""

    symbols: tuple[str, ...] = ()
    head: int = 0
    count: int = 0

    @property
    def size(self) -> int:
        return len(self.symbols) + self.count

    def text(self, store: InputStore | None) -> str:
        """The input as a user would type it."""
        if store is not None and not store.kind.has_symbols:
            return str(self.count)
        return join_symbols(self.symbols, store.symbols if store else ())


@dataclass(frozen=True)
class Notation:
    """The `space` and `head` statements: what some characters of a typed input mean."""

    space: str | None = None
    """The symbol that a space stands for. With one, no character is ignored."""
    head_mark: str | None = None
    """The first of these puts a tape's head on the next symbol. None of them is a symbol."""
    is_head_fixed: bool = False
    """Whether the head must start on the input's first cell."""

    def split(self, text: str, alphabet: Sequence[str]) -> tuple[str, ...]:
        if self.head_mark:
            text = text.replace(self.head_mark, "")
        if self.space is not None:
            return tuple(text.replace(" ", self.space))
        if has_long_symbol(alphabet):
            return tuple(text.split())
        for character in set(text).difference(alphabet):
            if character.isspace():
                text = text.replace(character, "")
        return tuple(text)

    def head_in(self, given: InputLike, head: int | None, alphabet: Sequence[str]) -> int | None:
        if self.head_mark and isinstance(given, str) and self.head_mark in given:
            if head:
                raise InputError(
                    f"the {cite(self.head_mark)} in this input places the head, "
                    "and so does the head position",
                    hint="keep one",
                )
            before = unicodedata.normalize("NFC", given.partition(self.head_mark)[0])
            head = len(self.split(before, alphabet))
        if head and self.is_head_fixed:
            raise InputError(
                f"this machine's head must start on the input's first cell, not at {head}",
                hint="a one-way tape counts its cells from where the head starts",
            )
        return head


PLAIN = Notation()


def join_symbols(symbols: Sequence[str], alphabet: Sequence[str]) -> str:
    return (" " if has_long_symbol(alphabet) else "").join(symbols)


def describe_input(text: str, head: int) -> str:
    if not text:
        return "the empty input"
    shown = in_quotes(text) if len(text) <= 200 else f"{in_quotes(text[:200])}…"
    return f"input {shown}" + (f" with the head at {head}" if head else "")


def require_natural(number: int, what: str, *, least: int = 0, most: int | None = None) -> None:
    if not isinstance(number, int) or number < least:
        raise InputError(f"{what} must be a whole number, {least} or more, not {number!r}")
    if most is not None and number > most:
        raise InputError(f"{what} is past the limit of {most:,}")


def require_seconds(seconds: object) -> None:
    if isinstance(seconds, bool) or not isinstance(seconds, Real) or not float(seconds) >= 0:
        raise InputError(f"the time limit must be 0 or more seconds, not {seconds!r}")


def require_seed(seed: object) -> None:
    if not isinstance(seed, int):
        raise InputError(f"the seed must be a whole number, not {seed!r}")


def require_one_of(choices: object, given: object, what: str) -> None:
    """Refuses a value that the Literal type `choices` does not list."""
    if given not in get_args(choices):
        known = ", ".join(get_args(choices))
        raise InputError(f"there is no {what} {cite(str(given))}", hint=f"choose one of {known}")


def refuse_lone_string(given: object, argument: str) -> None:
    """Refuses a string where a list is due, as it would pass for a list of its characters."""
    if isinstance(given, str):
        message = f"{argument} is a list of {argument}, not one string"
        raise InputError(message, hint=f"write [{given!r}]")


def read_input(
    given: InputLike, head: int | None, store: InputStore | None, notation: Notation = PLAIN
) -> Input:
    """Check an input against the store that takes it."""
    require_natural(head or 0, "a head position")
    if head and (store is None or not store.kind.has_head):
        raise InputError("a head position needs a tape as the input", hint="leave it out")
    if store is None:
        if given:
            raise InputError("this machine has no stack, tape or counter to take an input")
        return Input()
    if not store.kind.has_symbols:
        return Input(count=_read_count(given, store.name))
    owner = f"{store.kind} {cite(store.name)}"
    symbols = read_symbols(given, store.symbols, owner, notation=notation)
    head = notation.head_in(given, head, store.symbols)
    if head is not None and not 0 <= head <= len(symbols):
        raise InputError(
            f"head position {head} is outside the input, which has "
            f"{counted(len(symbols), 'symbol')}",
            hint=f"give a position from 0 to {len(symbols)}",
        )
    return Input(symbols, head or 0)


def read_tokens(
    given: InputLike,
    head: int | None,
    alphabet: Sequence[str],
    reader: str,
    notation: Notation = PLAIN,
) -> Input:
    """Check an input that is read a token at a time."""
    if head:
        raise InputError("a head position needs a tape as the input", hint="leave it out")
    return Input(read_symbols(given, alphabet, cite(reader), "token", notation))


def read_symbols(
    given: InputLike,
    alphabet: Sequence[str],
    owner: str,
    noun: str = "symbol",
    notation: Notation = PLAIN,
) -> tuple[str, ...]:
    if not isinstance(given, Iterable):
        raise InputError(f"{owner} takes {noun}s, not {given!r}", hint="pass a string")
    known = frozenset(alphabet)
    symbols = notation.split(given, alphabet) if isinstance(given, str) else tuple(given)
    if known.issuperset(symbols):
        return symbols
    if isinstance(given, str) and not unicodedata.is_normalized("NFC", given):
        # Specs are read with their accents composed, and keyboards differ on that.
        return read_symbols(unicodedata.normalize("NFC", given), alphabet, owner, noun, notation)
    position, symbol = next(each for each in enumerate(symbols, start=1) if each[1] not in known)
    if not isinstance(symbol, str):
        raise InputError(f"a {noun} is a str, not {symbol!r}")
    spacing = ", with spaces between them" if has_long_symbol(alphabet) else ""
    hint = f"use {listing(alphabet)}{spacing}" if alphabet else "it takes no input"
    if noun == "token" and symbol == BOUNDARY:
        hint = f"{cite(BOUNDARY)} is reserved for a string's start and end, so leave it out"
    raise InputError(
        f"{noun} {position:,} of the input, {cite(str(symbol))}, is not a {noun} of {owner}",
        hint=hint,
    )


def listed_symbols(alphabet: InputLike, what: str = "the alphabet") -> list[str]:
    """In text each character is a symbol, unless spaces separate the symbols."""
    if isinstance(alphabet, str):
        words = alphabet.split()
        alphabet = words if " " in alphabet else list("".join(words))
    symbols = list(alphabet) if isinstance(alphabet, Sequence) else []
    if not symbols or not all(isinstance(symbol, str) and symbol for symbol in symbols):
        raise InputError(f"{what} must be one or more symbols", hint='such as "01" or "a b"')
    return symbols


def has_long_symbol(alphabet: Sequence[str]) -> bool:
    return max(map(len, alphabet), default=0) > 1


def _read_count(given: InputLike, counter: str) -> int:
    count = given if isinstance(given, int) else -1
    if isinstance(given, str):
        digits = given.strip() or "0"
        if digits.isascii() and digits.isdigit():
            count = whole_number(digits)
    if count < 0:
        raise InputError(
            f"the input goes on counter {cite(counter)}, so it must be a natural number, "
            f"not {cite(str(given).strip())}"
        )
    if count >= 10**limits.COUNTER_INPUT_DIGITS:
        raise InputError(f"the input is past the limit of {limits.COUNTER_INPUT_DIGITS:,} digits")
    return count
