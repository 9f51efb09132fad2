"""Finds words that a recogniser accepts, as nearly all uniform words are rejected.

Every search is bounded and has no chance in it, so that Hypothesis can replay a draw.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from heapq import heappop, heappush
from itertools import count, islice, product
from random import Random
from typing import TypeAlias
from zlib import crc32

from tm2rnn.drawing.recognisers import Judge, Reader, judge_for, reader_for
from tm2rnn.loading import Spec
from tm2rnn.network.model import Network

Word: TypeAlias = tuple[str, ...]

_MOMENTS_A_TOKEN = 8
_SHORT_WORDS = 400
_GROWTH_TRIALS = 3_000
_STEPS_TO_FIND_ONE, _STEPS_TO_GROW = 3_000, 100_000
_STEPS_A_RUN = 2_000


def member_finder(
    target: Spec | Network, symbols: Sequence[str], most: int
) -> Callable[[Word], Word] | None:
    """Maps a word to a member of at most this length, where one can be found."""
    if reader := reader_for(target):
        return _Steering(reader, symbols, most).member_near
    if judge := judge_for(target):
        return _Nursery(judge, symbols, most).member_near
    return None


class _Steering:
    """For a reader of tokens: follows the word as far as it may, and then heads for a member."""

    def __init__(self, reader: Reader, symbols: Sequence[str], most: int) -> None:
        self._reader = reader
        self._symbols = symbols
        self._most = most
        self._start = reader.start()
        self._after = lru_cache(maxsize=4096)(reader.after)

    def member_near(self, word: Word) -> Word:
        path = list(self._walk(word))
        taken = tuple(token for token, _ in path)
        if self._nearest is None:
            return taken
        while path:
            if (rest := self._completion(path[-1][1], self._most - len(path))) is not None:
                return taken[: len(path)] + rest
            del path[len(path) // 2 :]
        return self._nearest

    @cached_property
    def _nearest(self) -> Word | None:
        return self._completion(self._start, self._most)

    def _walk(self, word: Word) -> Iterator[tuple[str, Hashable]]:
        """Passes over the tokens after which all would be lost."""
        moment = self._start
        for token in word:
            following = self._after(moment, token)
            if self._reader.backlog(following) is not None:
                moment = following
                yield token, moment

    def _completion(self, start: Hashable, room: int) -> Word | None:
        """Best first, by backlog."""
        seen = {start}
        frontier: list[tuple[int, int, Word, Hashable]] = [(0, 0, (), start)]
        for _ in range(_MOMENTS_A_TOKEN * room + 1):
            if not frontier:
                break
            *_, word, moment = heappop(frontier)
            if self._reader.accepts(moment):
                return word
            for token in self._symbols if len(word) < room else ():
                following = self._after(moment, token)
                if following not in seen and (owed := self._reader.backlog(following)) is not None:
                    seen.add(following)
                    heappush(frontier, (owed, len(seen), (*word, token), following))
        return None


class _Nursery:
    """For a machine, which judges only whole words: grows long members out of short ones."""

    def __init__(self, judge: Judge, symbols: Sequence[str], most: int) -> None:
        self._symbols = symbols
        self._most = most
        self._steps = 0

        @cache
        def accepts(word: Word) -> bool:
            accepted, steps = judge(word, _STEPS_A_RUN)
            self._steps += steps + len(word) + 1
            return accepted

        self._accepts = accepts

    def member_near(self, word: Word) -> Word:
        """One that is no longer than the word, so that both shrink together."""
        if not self._members:
            return word
        fitting = [each for each in self._members if len(each) <= len(word)] or self._members[:1]
        return fitting[crc32(repr(word).encode()) % len(fitting)]

    @cached_property
    def _members(self) -> list[Word]:
        """Shortest first. None at all if they are so common that any word will do."""
        members = []
        words = (w for size in range(self._most + 1) for w in product(self._symbols, repeat=size))
        for word in islice(words, _SHORT_WORDS):
            if self._accepts(word):
                members.append(word)
            if self._steps > _STEPS_TO_FIND_ONE:
                break
        random = Random(0)
        trial_words = (random.choices(self._symbols, k=min(self._most, 16)) for _ in count())
        if not members or any(self._accepts(tuple(w)) for w in islice(trial_words, 4)):
            return []
        for _ in range(_GROWTH_TRIALS):
            if self._steps > _STEPS_TO_GROW:
                break
            word = self._grown(
                random.choice(members[-8:] if random.getrandbits(1) else members), random
            )
            if len(word) <= self._most and word not in members and self._accepts(word):
                members.append(word)
        return sorted(members, key=len)

    def _grown(self, word: Word, random: Random) -> Word:
        """With a symbol or two more, at the ends or anywhere; or followed by itself."""
        move = random.randrange(8)
        if move == 0:
            return word + word
        if move < 3:
            return (random.choice(self._symbols), *word, random.choice(self._symbols))
        grown = list(word)
        for _ in range(random.randint(1, 3)):
            at = random.randint(0, len(grown))
            grown[at:at] = random.choice([grown[at : at + 1], [random.choice(self._symbols)]])
        return tuple(grown)
