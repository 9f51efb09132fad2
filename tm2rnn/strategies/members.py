"""Turns drawn symbols into an accepted string, since nearly all random strings are rejected.

Every search is bounded and deterministic, so that Hypothesis can replay a draw. Each member is
about as long as the draw, so that the two shrink together.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import islice, product, takewhile
from random import Random
from zlib import crc32

from tm2rnn.analysis.members.finders import TICK, Undecided
from tm2rnn.analysis.members.symbolic_search import SymbolicSearch
from tm2rnn.core.inputs import Word
from tm2rnn.core.seeded_random import SeededRandom
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec
from tm2rnn.specs.interpreters.member_search import find_completion
from tm2rnn.specs.interpreters.recognizer import Recognizer
from tm2rnn.specs.machine import Machine
from tm2rnn.strategies.recognizers import judge_for, reader_for

_EXPANSIONS_PER_TOKEN = 8
_CACHED_CONFIGURATIONS = 4_096
_SHORT_WORDS = 400
_CANDIDATES, _LENGTHS_TRIED = 6, 3
_TRIAL_WORDS, _TRIAL_LENGTH = 3, 12
# Budgets, in steps of the machine. Mutation goes on only while it keeps finding members.
_STEPS_FOR_SHORT_WORDS, _STEPS_PER_MEMBER, _MOST_STEPS = 2_000, 1_500, 25_000


def member_finder(
    target: Spec | Network, symbols: Sequence[str], longest: int
) -> Callable[[Iterator[str]], Word] | None:
    """A function from drawn symbols to a member, if one is found; None if there are no verdicts."""
    if recognizer := reader_for(target):
        return _GuidedWalk(recognizer, symbols, longest).member_near
    spec = target.origin.spec if isinstance(target, Network) and target.origin else target
    if isinstance(spec, Machine) and spec.accept:
        # A blank ends most machines' input, so members that hold one are seldom deep.
        written = [
            x for x in symbols if x.isdigit() or x != getattr(spec.input_store, "blank", None)
        ]
        return _SearchedMembers(spec, written or symbols).member_near
    if run := judge_for(target):
        return _MemberMutator(run, symbols, longest).member_near
    return None


class _SearchedMembers:
    """For a machine's spec. It allows quadratic time, as one tape needs for simple languages."""

    def __init__(self, machine: Machine, symbols: Sequence[str]) -> None:
        self._machine, self._symbols, self._member = machine, symbols, cache(self._search)

    def member_near(self, drawn: Iterator[str]) -> Word:
        word = tuple(drawn)
        variant = crc32(repr(word).encode()) % _CANDIDATES
        lengths = range(len(word), max(len(word) - _LENGTHS_TRIED, 0), -1)
        return next(filter(None, (self._member(length, variant) for length in lengths)), word)

    def _search(self, length: int, variant: int) -> Word | None:
        finder = SymbolicSearch(self._machine, self._symbols, _MOST_STEPS, members=True)
        ticks = min(2 * (length + 8) ** 2, _MOST_STEPS) // TICK + 1
        with suppress(Undecided):
            search = finder.search(length, SeededRandom(length, variant))
            return next(filter(None, islice(search, ticks)), None)
        return None


class _CachedRecognizer:
    """Successive draws, and above all the shrinker's, keep returning to the same configurations."""

    def __init__(self, recognizer: Recognizer, alphabet: Sequence[str]) -> None:
        self.alphabet, self.has_verdicts = alphabet, recognizer.has_verdicts
        self.start, self.accepts = recognizer.start, recognizer.accepts
        self.cells = recognizer.cells
        cached = lru_cache(_CACHED_CONFIGURATIONS * len(alphabet))
        self.after = cached(recognizer.after)
        self.distance_estimate = cached(recognizer.distance_estimate)


class _GuidedWalk:
    """For a target that reads tokens: follows the drawn symbols, and then completes a member."""

    def __init__(self, recognizer: Recognizer, symbols: Sequence[str], longest: int) -> None:
        self._recognizer: Recognizer = _CachedRecognizer(recognizer, symbols)
        self._start, self._longest = recognizer.start(), longest

    def member_near(self, drawn: Iterator[str]) -> Word:
        path = list(islice(self._walk(drawn), self._longest))
        prefix = tuple(token for token, _ in path)
        if self._first_member is None:
            return prefix
        while path:
            if (rest := self._complete(path[-1][1], self._longest - len(path))) is not None:
                return prefix[: len(path)] + rest
            del path[len(path) // 2 :]
        return self._first_member

    @cached_property
    def _first_member(self) -> Word | None:
        return self._complete(self._start, self._longest)

    def _complete(self, start: Hashable, room: int) -> Word | None:
        tokens = self._recognizer.alphabet
        work = (_EXPANSIONS_PER_TOKEN * room + 1) * len(tokens)
        return find_completion(self._recognizer, start, lambda: tokens, work, longest=room)

    def _walk(self, drawn: Iterator[str]) -> Iterator[tuple[str, Hashable]]:
        """Replaces a symbol after which no member can follow, and draws none for a forced move."""
        configuration = self._start
        while viable := self._viable_moves(configuration):
            if len(viable) == 1 and not self._recognizer.accepts(configuration):
                symbol = None
            elif (symbol := next(drawn, None)) is None:
                return
            token = symbol if symbol in viable else next(iter(viable))
            configuration = viable[token]
            yield token, configuration

    def _viable_moves(self, configuration: Hashable) -> dict[str, Hashable]:
        after, estimate = self._recognizer.after, self._recognizer.distance_estimate
        moves = ((token, after(configuration, token)) for token in self._recognizer.alphabet)
        return {token: following for token, following in moves if estimate(following) is not None}


class _MemberMutator:
    """For a saved machine, which decides only whole strings: grows long members out of short ones.

    Given a string and a step limit, `run` says whether it is accepted, and in how many steps.
    """

    def __init__(
        self, run: Callable[[Word, int], tuple[bool, int]], symbols: Sequence[str], longest: int
    ) -> None:
        self._run, self._symbols, self._longest = run, symbols, longest
        self._random, self._steps = Random(0), 0

    def member_near(self, drawn: Iterator[str]) -> Word:
        """A member that is no longer than the draw if possible, so that both shrink together."""
        word = tuple(drawn)
        if not self._members:
            return word
        fitting = [each for each in self._members if len(each) <= len(word)][-_CANDIDATES:]
        candidates = fitting or self._members[:1]
        return candidates[crc32(repr(word).encode()) % len(candidates)]

    @cached_property
    def _members(self) -> list[Word]:
        """Shortest first. The list is empty if members are so common that any string will do."""
        random, symbols, longest = self._random, self._symbols, self._longest
        for _ in range(_TRIAL_WORDS):
            if self._accepts(tuple(random.choices(symbols, k=min(longest, _TRIAL_LENGTH)))):
                return []
        words = (word for size in range(longest + 1) for word in product(symbols, repeat=size))
        affordable = takewhile(lambda _: self._steps < _STEPS_FOR_SHORT_WORDS, words)
        members = list(filter(self._accepts, islice(affordable, _SHORT_WORDS)))
        budget = self._steps + _STEPS_PER_MEMBER
        while members and self._steps < min(budget, _MOST_STEPS):
            # Half of the parents are recent, so that members grow long.
            word = self._mutate(random.choice(random.choice([members, members[-3:]])))
            self._steps += 1
            if len(word) <= longest and word not in members and self._accepts(word):
                members.append(word)
                budget += _STEPS_PER_MEMBER
        return sorted(members, key=len)

    def _accepts(self, word: Word) -> bool:
        """Allows quadratic time, which is what one tape needs for most simple languages."""
        accepted, steps = self._run(word, 2 * (len(word) + 4) ** 2)
        self._steps += steps + len(word) + 1
        return accepted

    def _mutate(self, word: Word) -> Word:
        """Doubles the string, or adds a symbol at each end, or inserts a few anywhere."""
        random = self._random
        mutation = random.randrange(8)
        if mutation == 0:
            return word + word
        if mutation < 3:
            return (random.choice(self._symbols), *word, random.choice(self._symbols))
        grown = list(word)
        for _ in range(random.randint(1, 3)):
            at = random.randint(0, len(grown))
            grown[at:at] = random.choice([grown[at : at + 1], [random.choice(self._symbols)]])
        return tuple(grown)
