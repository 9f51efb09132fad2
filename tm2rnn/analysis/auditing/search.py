"""Looks for a string on which the model is wrong. Random strings miss most of them.

- All the short strings are tried first.
- A *beam* keeps the strings with the least margins, and those whose hidden states have strayed
  furthest from others in the same true state. Each true state gets its share of the beam.
- *Pumping* repeats a cycle of the reference, along which the hidden state may drift. A beam then
  goes on from there, as the drift may show only later.
- Long members and near misses reach what neither does, such as the end of a^n b^n.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import product

import numpy as np

from tm2rnn.analysis.answering.long_strings import MemberSampler, bands_of, sample_strings
from tm2rnn.analysis.answering.string_evaluator import StringEvaluator
from tm2rnn.analysis.auditing.reference import Ints
from tm2rnn.analysis.auditing.trial import Mistake, Runs, String, Trial
from tm2rnn.analysis.driving import Floats
from tm2rnn.core import limits
from tm2rnn.core.seeded_random import SeededRandom

CLEAR = 1e-3
"""A mistake by less than this may vanish when the same sums are taken in another order."""

_MOST_SHORT, _LONGEST_SHORT, _SHORT_SAMPLE = 30_000, 64, 500
_LONGEST_MEMBER = 2_000
_CONFIRMED_AT_ONCE = 3
_PROJECTIONS = 3


class Search:
    def __init__(self, trial: Trial, evaluator: StringEvaluator, seed: int) -> None:
        self._trial, self._reference, self._evaluator = trial, trial.reference, evaluator
        self._seeded = SeededRandom("audit", seed)
        self.random = np.random.default_rng(self._seeded.below(2**53))
        self._tokens = len(self._reference.alphabet)
        self.string: String | None = None
        self.mistake: Mistake | None = None
        self.right_up_to = 0
        self.closest: tuple[float, String] = np.inf, ()
        """The least margin so far, and its string."""

    @property
    def is_clear(self) -> bool:
        return self.mistake is not None and self.mistake.margin >= CLEAR

    def offer(self, string: String) -> bool:
        """Keeps a string that is confirmed, if it is clearer or shorter than the one kept."""
        is_shorter = self.string is None or len(string) < len(self.string)
        if not is_shorter and self.is_clear:
            return False
        mistake = self._trial.confirm(string)
        if is_better := bool(
            mistake and (mistake.margin >= CLEAR or (is_shorter and not self.is_clear))
        ):
            self.string, self.mistake = string, mistake
        self._trial.effort.spend(500 + 25 * len(string))
        return is_better

    def _examine(self, margins: Floats, string_of: Callable[[int], String]) -> bool:
        """Offers the worst of some strings of one length. Says whether a clear mistake was kept."""
        worst = int(margins.argmin())
        if margins[worst] < self.closest[0]:
            self.closest = float(margins[worst]), string_of(worst)
        if margins[worst] > 0 or (self.mistake and margins[worst] > -CLEAR):
            return False
        wrong = (at for at in np.argsort(margins)[:_CONFIRMED_AT_ONCE] if margins[at] <= 0)
        return any(self.offer(string_of(at)) for at in wrong) and self.is_clear

    def try_strings(self, strings: Sequence[String]) -> bool:
        """Offers the shortest wrong prefixes. Says whether one was kept."""
        wrong = []
        for string, margins in self._trial.prefix_margins([each for each in strings if each]):
            if (least := margins.min()) < self.closest[0]:
                self.closest = float(least), string[: int(margins.argmin()) + 1]
            if least <= 0:
                is_wrong = margins <= (-CLEAR if least <= -CLEAR else 0)
                wrong.append((least > -CLEAR, string[: int(is_wrong.argmax()) + 1]))
        best = sorted(set(wrong), key=lambda each: (each[0], len(each[1]), each[1]))
        return any(self.offer(string) for _, string in best[:_CONFIRMED_AT_ONCE])

    def try_all_short(self) -> None:
        runs, tokens = self._trial.start, self._tokens
        if self._trial.model.reads_boundary and self.offer(()):
            self.right_up_to = -1
        for length in range(1, _LONGEST_SHORT + 1):
            if self.mistake or (length > 1 and tokens**length > _MOST_SHORT):
                return
            margins, runs = self._trial.extend(runs, length)
            self._examine(margins, lambda at, n=length: _digits(at, tokens, n))  # type: ignore[misc]
            if not (self._trial.model.next_tokens or np.isfinite(margins).all()):
                return  # The reference has no verdict on some of these.
            self.right_up_to += not self.mistake

    def round(self, number: int) -> None:
        """Each round is wider or longer than the one before."""
        is_finite, growth = self._reference.is_finite, 1.35 ** min(number, 10)
        width = int((150 if is_finite else 15) * growth * min(1, 6 / self._tokens)) + 1
        length = min(int(60 * 1.6 ** min(number, 20)), limits.AUDITED_LENGTH)
        if not is_finite or number % 4 == 3:
            self.try_members(range(self.right_up_to + 1, min(length, _LONGEST_MEMBER)))
        if not self.is_clear:
            self.beam(width, int(30 * growth ** self.random.random()))
        if not self.is_clear:
            self._pump(width, int(length ** self.random.uniform(0.6, 1)))

    def beam(
        self, width: int, depth: int, runs: Runs | None = None, strings: Sequence[String] = ((),)
    ) -> bool:
        """`runs` are those of the `strings`, all of one length, from which it starts."""
        runs, kept = runs or self._trial.start, list[Ints]()
        straying = self.random.choice([0.0, 0.5, 2.0, 8.0])
        directions = self.random.normal(size=(self._trial.width, _PROJECTIONS))
        directions /= np.sqrt(self._trial.width) * 10 ** self.random.uniform(-2.5, -1)

        def string_of(at: int) -> String:
            tokens = []
            for chosen in reversed([None, *kept]):
                at, token = divmod(int(at), self._tokens)
                tokens.append(token)
                at = at if chosen is None else chosen[at]
            return (*strings[at], *reversed(tokens))

        for step in range(1, depth + 1):
            margins, runs = self._trial.extend(runs, len(strings[0]) + step)
            if self._examine(margins, string_of):
                return True
            self._trial.effort.spend(250 + len(margins) * (0.6 + self._trial.width / 80))
            kept.append(self._choose(margins, runs, straying, directions)[:width])
            if not len(kept[-1]):
                break
            runs = runs.take(kept[-1])
        return False

    def _choose(self, margins: Floats, runs: Runs, straying: float, directions: Floats) -> Ints:
        """The runs by promise: the best in each true state, then the second best, and so on."""
        is_over = self._reference.is_dead(runs.states) & bool(self._trial.model.next_tokens)
        usable = np.flatnonzero(np.isfinite(runs.hidden).all(axis=1) & ~is_over)
        hidden, states = runs.take(usable)
        if not len(usable):
            return usable
        if not self._reference.judges_prefixes:
            states = self._reference.answer_numbers(states)
        _, groups = np.unique(states, return_inverse=True)
        costs = np.minimum(margins[usable], margins.max(where=np.isfinite(margins), initial=0))
        costs = costs.clip(-1e9, 1e9)
        costs = costs / (costs.std() or 1) - straying * _strayed(hidden, groups)
        order = np.argsort(costs, kind="stable")
        # Of runs whose hidden states nearly coincide, one is enough.
        cells = np.round(hidden @ directions) @ np.sqrt([2, 3, 5]) + np.pi * groups
        order = order[np.sort(np.unique(cells[order], return_index=True)[1])]
        by_group = np.argsort(groups[order], kind="stable")
        ranks = np.empty(len(order), np.int64)
        grouped = groups[order][by_group]
        ranks[by_group] = np.arange(len(order)) - np.searchsorted(grouped, grouped)
        return usable[order[np.argsort(ranks, kind="stable")]]

    def walks(self, count: int, length: int) -> Ints:
        """Random tokens, shaped (length, count). Most of the walks keep clear of dead states."""
        states, rows = np.zeros(count, np.int64), []
        is_careful = self.random.random((count, 1)) < 0.85
        for _ in range(length):
            self._trial.effort.spend(60 + count * self._tokens / 10)
            successors = self._reference.successors(states)
            is_shunned = self._reference.is_dead(successors) & is_careful
            rows.append((self.random.random(successors.shape) - is_shunned).argmax(axis=1))
            states = successors[np.arange(count), rows[-1]]
        return np.array(rows)

    def _pump(self, count: int, length: int) -> None:
        """Repeats the last stretch of each walk. Any stretch soon runs along a cycle."""
        count = max(min(count, 30_000 // length if self._reference.is_finite else 4), 1)
        walks = self.walks(count, 16)
        periods = np.minimum(self.random.geometric(0.3, count), 12)
        leads, steps = self.random.integers(0, len(walks) + 1 - periods), np.arange(length)[:, None]
        places = np.where(steps < leads, steps, leads + (steps - leads) % periods)
        tokens = np.take_along_axis(walks, places, axis=0)
        strings = list(map(tuple, tokens.T.tolist()))
        start = self._trial.start.take(np.zeros(count, np.int64))
        outputs, states, runs = self._trial.advance(start, tokens)
        if self._reference.judges_prefixes:
            margins = self._trial.judge(outputs, states, length)
            self.try_strings([strings[margins.min(axis=0).argmin()]])
        if not self.is_clear:
            self.beam(2 * count, 12, runs, strings)

    def try_members(self, lengths: range) -> bool:
        """Members and near misses, shortest first. Says whether a mistake was kept."""
        return any(self.try_strings(self._members_within(band)) for band in bands_of(lengths))

    def members(self, lengths: range) -> list[String]:
        """A few members and near misses for each length."""
        return [each for x in lengths for each in self._members_within(range(x, x + 1))]

    def _members_within(self, lengths: range) -> list[String]:
        alphabet, before = self._reference.alphabet, self._sampler.steps_taken
        words = sample_strings([self._sampler], lengths, alphabet, self._seeded, True)
        self._trial.effort.spend(300 + 5 * (self._sampler.steps_taken - before))
        return list(map(self._trial.numbered, words))

    @cached_property
    def _sampler(self) -> MemberSampler:
        words = list(map(self._trial.spelt, short_strings(self._tokens, _SHORT_SAMPLE)))
        answers = zip(words, self._evaluator.answers(words), strict=True)
        short = {word: answer is True for word, answer in answers}
        return MemberSampler(self._evaluator, self._reference.alphabet, short, _LONGEST_MEMBER)


def short_strings(tokens: int, most: int) -> list[String]:
    """All the strings up to the greatest length at which they are so few, but at least up to 1."""
    strings: list[String] = [()]
    for length in range(1, _LONGEST_SHORT + 1):
        if length > 1 and len(strings) + tokens**length > most:
            break
        strings += product(range(tokens), repeat=length)
    return strings


def _digits(number: int, base: int, length: int) -> String:
    return tuple(int(number) // base**place % base for place in reversed(range(length)))


def _strayed(hidden: Floats, groups: Ints) -> Floats:
    """How far each hidden state is from the mean of its group, in units of the usual spread."""
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    means = np.add.reduceat(hidden[order], np.cumsum(sizes) - sizes) / sizes[:, None]
    distances: Floats = np.linalg.norm(hidden - means[groups], axis=1)
    return distances / (distances.std() or 1)
