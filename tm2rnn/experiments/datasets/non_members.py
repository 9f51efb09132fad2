"""Makes non-members: half by editing members, and half at random."""

from collections.abc import Iterator, Sequence

from tm2rnn.core.inputs import Word
from tm2rnn.core.seeded_random import SeededRandom
from tm2rnn.experiments.datasets.sources import Source
from tm2rnn.experiments.datasets.string_pool import StringPool

MAX_LENGTH_CHANGE = 3
"""A near miss is at most this much longer or shorter than the member that it was made from."""
_TRIES_PER_KIND = 4
_MEMBERS_EDITED = 8
_AT_AN_END, _ANOTHER_EDIT = 0.2, 0.4


class NonMembers:
    """Guesses strings that the spec rejects, and falls back on a search if the guesses fail."""

    def __init__(
        self, source: Source, members: StringPool, others: StringPool, rng: SeededRandom
    ) -> None:
        self._alphabet, self._rejects, self._rng = source.alphabet, source.rejects, rng
        self._members, self._others = members, others

    def found(self, length: int, wanted: int) -> Sequence[Word]:
        """Like `StringPool.found`."""
        others = self._others
        while (count := len(others.found(length))) < wanted and not others.is_closed(length):
            if (word := self._guess(length)) is not None:
                others.keep(word)
            else:
                others.found(length, count + 1)
        return others.found(length)

    def _guess(self, length: int) -> Word | None:
        kinds = [self._near_misses, self._random_strings] if self._alphabet else []
        words = (word for kind in self._rng.shuffled(kinds) for word in kind(length))
        return next((w for w in words if self._others.is_new(w) and self._rejects(w)), None)

    def _random_strings(self, length: int) -> Iterator[Word]:
        return (self._rng.word(self._alphabet, length) for _ in range(_TRIES_PER_KIND))

    def _near_misses(self, length: int) -> Iterator[Word]:
        nearby = range(max(length - MAX_LENGTH_CHANGE, 0), length + MAX_LENGTH_CHANGE + 1)
        turn = len(self._others.found(length))
        for near in self._rng.by_weight(nearby, lambda n: 4.0 ** -abs(n - length))[::-1]:
            if members := self._members.found(near, min(turn + 1, _MEMBERS_EDITED)):
                member = members[turn % len(members)]
                yield from (self._edited(member, length) for _ in range(_TRIES_PER_KIND))
                return

    def _edited(self, member: Word, length: int) -> Word:
        rng, symbols = self._rng, list(member)
        while len(symbols) > length:
            del symbols[self._position(len(symbols))]
        while len(symbols) < length:
            symbols.insert(self._position(len(symbols) + 1), rng.choice(self._alphabet))
        must_edit = len(member) == length
        while symbols and (must_edit or rng.fraction() < _ANOTHER_EDIT):
            at, must_edit = self._position(length), False
            others = [symbol for symbol in self._alphabet if symbol != symbols[at]]
            if others and rng.fraction() < 0.75:
                symbols[at] = rng.choice(others)
            else:
                # A swap keeps each symbol's count, so a model cannot rely on counts.
                partner = self._position(length)
                symbols[at], symbols[partner] = symbols[partner], symbols[at]
        return tuple(symbols)

    def _position(self, positions: int) -> int:
        """Favours the ends, since some languages depend only on the first or last symbol."""
        if self._rng.fraction() < _AT_AN_END:
            return self._rng.choice([0, positions - 1])
        return self._rng.below(positions)
