"""The semantics of a block language, by trying every way to match a string against its pattern.

This is the oracle for the lowering, so it has no counters and assumes no determinism. It keeps
every partial match, and works a variable out by division when it leaves that variable's block.
"""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple, TypeAlias

from tm2rnn.core.exact import Rational
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.specs.interpreters.rules import (
    weight_value,
)
from tm2rnn.specs.language import Language


class Match(NamedTuple):
    """A partial match: `taken` symbols into a run, with the values of earlier runs' variables."""

    run: int
    taken: int
    values: tuple[tuple[str, int], ...]


class _Length(NamedTuple):
    """A run's possible lengths: `least`, plus any multiple of `stride` if a variable is free."""

    least: int
    free: str | None
    stride: int


Matches: TypeAlias = frozenset[Match]


class LanguageInterpreter:
    def __init__(self, language: Language) -> None:
        self._language = language
        self.alphabet = language.alphabet
        self.has_verdicts = True
        present = (block for block in language.blocks if block.constant or block.coefficients)
        self.runs = [(symbol, list(run)) for symbol, run in groupby(present, lambda b: b.symbol)]

    def length(self, run: int, values: Mapping[str, int]) -> _Length:
        least, free, stride = 0, None, 0
        for block in self.runs[run][1]:
            least += block.constant
            for name, coefficient in block.coefficients.items():
                least += coefficient * values.get(name, self._language.lower_bounds.get(name, 0))
                if name not in values:
                    free, stride = name, stride + coefficient
        return _Length(least, free, stride)

    def _onwards(self, match: Match) -> Iterator[tuple[Match, _Length | None]]:
        """The match, and each that follows by closing a run. The pattern's end has no length."""
        while match.run < len(self.runs):
            length = self.length(match.run, dict(match.values))
            yield match, length
            raised, remainder = divmod(match.taken - length.least, length.stride or 1)
            if raised < 0 or remainder:
                return
            values = match.values
            if length.free:
                values += ((length.free, self._language.lower_bounds.get(length.free, 0) + raised),)
            match = Match(match.run + 1, 0, values)
        yield match, None

    def _moves(self, matches: Matches) -> Iterator[tuple[str, Match, str | None]]:
        """Each token that can come next, where it leads, and the variable that it would raise."""
        for match, length in (each for start in sorted(matches) for each in self._onwards(start)):
            if length is None:
                yield BOUNDARY, match, None
            elif length.free or match.taken < length.least:
                beyond = match.taken - length.least
                raised = length.free if beyond >= 0 and beyond % length.stride == 0 else None
                yield self.runs[match.run][0], match._replace(taken=match.taken + 1), raised

    def start(self) -> Matches:
        return frozenset([Match(0, 0, ())])

    def after(self, matches: Matches, token: str) -> Matches:
        return frozenset(match for taken, match, _ in self._moves(matches) if taken == token)

    def accepts(self, matches: Matches) -> bool:
        return any(token == BOUNDARY for token, _, _ in self._moves(matches))

    def emits(self, matches: Matches) -> None:
        return None

    def weights(self, matches: Matches) -> Mapping[str, Rational] | None:
        """The next token's relative weights, `$` included. None if no member begins this way."""
        raises = {token: raised for token, _, raised in self._moves(matches)}
        if not raises:
            return None
        weights = dict.fromkeys((*self.alphabet, BOUNDARY), weight_value(self._language.epsilon))
        unspent = Rational(len(raises))
        for position, (token, raised) in enumerate(raises.items()):
            if raised and raised in self._language.stopping_chances:
                weights[token] = unspent * (
                    1 - weight_value(self._language.stopping_chances[raised])
                )
            else:
                weights[token] = unspent / (len(raises) - position)
            unspent -= weights[token]
        return weights

    def cells(self, matches: Matches) -> int:
        return len(matches)

    def distance_estimate(self, matches: Matches) -> int | None:
        def owed(match: Match) -> int:
            values = dict(match.values)
            least, free, stride = self.length(match.run, values)
            if free and match.taken > least:
                raised = -((least - match.taken) // stride)
                values[free] = self._language.lower_bounds.get(free, 0) + raised
            runs = range(match.run, len(self.runs))
            return sum(self.length(run, values).least for run in runs) - match.taken

        return min((owed(match) if self.runs else 0 for match in matches), default=None)
