"""A context-free grammar, and the facts about it that several routes need."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from tm2rnn.core.errors import Span
from tm2rnn.core.graphs import reachable
from tm2rnn.core.inputs import Word
from tm2rnn.core.names import spell


class Symbol(NamedTuple):
    name: str
    tokens: Word = ()
    """The tokens that a terminal stands for. A variable has none."""

    @classmethod
    def token(cls, text: str) -> Self:
        return cls(text, (text,))


@dataclass(frozen=True)
class Production:
    left: Symbol
    right: tuple[Symbol, ...]
    span: Span | None = field(default=None, compare=False)

    def __str__(self) -> str:
        right = " ".join(spell(symbol.name) for symbol in self.right)
        return f"{spell(self.left.name)} -> {right or '(nothing)'}"


@dataclass(frozen=True)
class Grammar:
    """No two terminals share a token."""

    start: Symbol
    productions: Sequence[Production]

    @cached_property
    def by_variable(self) -> Mapping[Symbol, Sequence[Production]]:
        grouped = defaultdict(list)
        for production in self.productions:
            grouped[production.left].append(production)
        return grouped

    @cached_property
    def terminals(self) -> Sequence[Symbol]:
        return sorted({x for each in self.productions for x in each.right if x.tokens})

    @cached_property
    def tokens(self) -> Word:
        return tuple(sorted(token for terminal in self.terminals for token in terminal.tokens))

    @cached_property
    def nullable(self) -> Collection[Symbol]:
        return self._deriving(())

    def _deriving(self, allowed: Iterable[Symbol]) -> set[Symbol]:
        """These symbols, and the variables that derive some string of them."""
        users: dict[Symbol, list[int]] = defaultdict(list)
        for number, production in enumerate(self.productions):
            for symbol in production.right:
                users[symbol].append(number)
        missing = [len(production.right) for production in self.productions]

        def completed_by(symbol: Symbol) -> Iterable[Symbol]:
            for number in users[symbol]:
                missing[number] -= 1
                if not missing[number]:
                    yield self.productions[number].left

        empty = (production.left for production in self.productions if not production.right)
        return reachable([*allowed, *empty], completed_by)

    def trimmed(self) -> Self:
        """Without repeated productions, or those that help to derive no string."""
        productive = self._deriving(self.terminals)

        def usable(variable: Symbol) -> list[Production]:
            return [x for x in self.by_variable.get(variable, ()) if productive.issuperset(x.right)]

        used = reachable([self.start], lambda x: (y for each in usable(x) for y in each.right))
        kept = (x for x in self.productions if x.left in used and productive.issuperset(x.right))
        return replace(self, productions=list(dict.fromkeys(kept)))
