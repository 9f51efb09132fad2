"""Strings to try at lengths where there are too many to try them all.

Nearly every random string is rejected at once, and so shows nothing. Two machines are told apart by
a member of either, or by a near miss: a member with a small edit. These strings are only
candidates, and all answers still come from the networks.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, groupby, islice, pairwise
from typing import assert_never

from tm2rnn.analysis.answering.string_evaluator import StringEvaluator
from tm2rnn.analysis.members.blocks import BlockFinder
from tm2rnn.analysis.members.extrapolation import Extrapolation
from tm2rnn.analysis.members.finders import TICK, Finder, Undecided
from tm2rnn.analysis.members.symbolic_search import SymbolicSearch
from tm2rnn.analysis.members.walks import Walker
from tm2rnn.core.inputs import Input, Word
from tm2rnn.core.seeded_random import SeededRandom
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.network.model import Network
from tm2rnn.specs.language import Language
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.program import Program
from tm2rnn.specs.realtime import Realtime
from tm2rnn.verify.check.input_space import shorter_than

# In steps of a search, which runs in Python.
_STEPS_PER_SEARCH, _STEPS_IN_ALL = 20_000, 300_000
_MOST_PATTERNS, _LONGEST_PATTERN = 200, 40
_RUNS_RESIZED, _SYMBOLS_REPEATED = 4, 4


class MemberSampler:
    """Finds one side's long members, by searching its spec or by extrapolating its short members.

    If nearly every string is a member, it finds non-members instead, as those are the rare ones.
    """

    def __init__(
        self, side: StringEvaluator, alphabet: Sequence[str], short: dict[Word, bool], longest: int
    ) -> None:
        """`short` says of some short strings whether each is a member."""
        members = [word for word, is_member in short.items() if is_member]
        self._wants_members = len(members) <= 0.9 * len(short)
        rare = members if self._wants_members else [word for word in short if not short[word]]
        self._alphabet, self._random = alphabet, SeededRandom("compare")
        self._finder = self._finder_for(side, longest)
        self._steps_left = _STEPS_IN_ALL
        if len(rare) < _MOST_PATTERNS:
            beyond = range(max(map(len, short), default=-1) + 1, min(longest, _LONGEST_PATTERN) + 1)
            rare += filter(None, (self._search(length) for length in beyond[:12]))
        self._patterns = Extrapolation(rare[:_MOST_PATTERNS])
        self._found: dict[range, list[Word]] = {}

    @property
    def steps_taken(self) -> int:
        return _STEPS_IN_ALL - self._steps_left

    def _finder_for(self, side: StringEvaluator, longest: int) -> Finder | None:
        match spec := side.target:
            case Language():
                return BlockFinder(spec, longest)
            case Realtime():
                return Walker(spec, longest, members=self._wants_members)
            case Machine() if spec.signature.has_verdict and not spec.signature.takes_count:
                symbols = [each for each in self._alphabet if each in spec.signature.symbols]
                return SymbolicSearch(spec, symbols, _STEPS_PER_SEARCH, members=self._wants_members)
            case Machine() | Circuit() | Program() | Network():
                return None
            case _:
                assert_never(spec)

    def within(self, lengths: range) -> list[Word]:
        """A few strings, each at the first of these lengths that gives one."""
        if lengths not in self._found:
            sources = [self._search, self._extrapolate] * 2
            words = (next(filter(None, map(source, lengths)), None) for source in sources)
            self._found[lengths] = list(dict.fromkeys(filter(None, words)))
        return self._found[lengths]

    def _extrapolate(self, length: int) -> Word | None:
        return self._patterns.suggestion(length, self._random)

    def _search(self, length: int) -> Word | None:
        if not self._finder or self._steps_left <= 0 or self._finder.rules_out(length):
            return None
        stop_at = self._steps_left - _STEPS_PER_SEARCH
        with suppress(Undecided):
            for word in self._finder.search(length, self._random):
                self._steps_left -= TICK
                if word is not None and set(word) <= set(self._alphabet):
                    return word
                if self._steps_left <= stop_at:
                    self._finder.sharpen()
                    break
        return None


def sample_strings(
    samplers: Sequence[MemberSampler],
    lengths: range,
    alphabet: Sequence[str],
    random: SeededRandom,
    is_varied: bool,
) -> list[Word]:
    """Members first, as the budget may run out. If `is_varied`, also near misses and the rest."""
    words = [word for sampler in samplers for word in sampler.within(lengths)]
    if is_varied:
        words += [miss for word in words for miss in _near_misses(word, alphabet, random)]
    if is_varied or not words:
        words += islice(_generic_strings(lengths[-1], alphabet, random), None if is_varied else 2)
    return list(dict.fromkeys(words))


def _near_misses(word: Word, alphabet: Sequence[str], random: SeededRandom) -> Iterator[Word]:
    """The string with one run of equal symbols resized, or one symbol changed or moved."""
    ends = list(accumulate(len(list(run)) for _, run in groupby(word)))
    for end in dict.fromkeys([len(word), *random.shuffled(ends)[:_RUNS_RESIZED]]):
        yield word[: end - 1] + word[end:]
        yield word[:end] + word[end - 1 :]
    yield (*word, random.choice(alphabet))
    for at in (random.below(len(word)), len(word) // 2, len(word) - 1):
        others = [symbol for symbol in alphabet if symbol != word[at]] or alphabet
        yield (*word[:at], random.choice(others), *word[at + 1 :])
    if ends[1:]:
        at = random.choice(ends[:-1])
        yield (*word[: at - 1], word[at], word[at - 1], *word[at + 1 :])


def shrunk(word: Word) -> Iterator[Word]:
    """The string with all its runs shortened alike, which keeps counts equal; or with a cut."""
    runs = [(symbol, len(list(run))) for symbol, run in groupby(word)]
    for loss in (64, 16, 4, 1):
        yield tuple(symbol for symbol, size in runs for _ in range(max(size - loss, 1)))
    yield from (cut.symbols for cut in shorter_than(Input(word)))


def _generic_strings(length: int, alphabet: Sequence[str], random: SeededRandom) -> Iterator[Word]:
    """Repetitive and random strings, which depend on neither network."""
    for symbol in random.shuffled(alphabet)[:_SYMBOLS_REPEATED]:
        yield (symbol,) * length
    for period in (2, 3):
        yield (random.word(alphabet, period) * length)[:length]
    yield tuple(sorted(random.word(alphabet, length), key=alphabet.index))
    yield from (random.word(alphabet, length) for _ in range(3))


def bands_of(lengths: range) -> list[range]:
    """Ranges that widen slowly at first, so that a slow machine nears its step limit gradually."""
    starts = [lengths.start]
    while starts[-1] < lengths.stop:
        starts.append(min(starts[-1] + max(2, starts[-1] // 2 - 10), lengths.stop))
    return [range(start, stop) for start, stop in pairwise(starts)]
