"""Tries strings on the reference and one other network, and sums up what they show as a row."""

from collections.abc import Sequence
from itertools import islice
from math import inf
from typing import NamedTuple

from tm2rnn.analysis.answering.answers import UNDECIDED, Answer, NoAnswer
from tm2rnn.analysis.answering.string_evaluator import StringEvaluator
from tm2rnn.analysis.comparison.rows import Comparison, LoopsOn, Reported, Verdict
from tm2rnn.core.inputs import Word, join_symbols
from tm2rnn.core.names import in_quotes
from tm2rnn.runtime.api import run

_UNFINISHED = (NoAnswer.OUT_OF_STEPS, NoAnswer.LOOPS)
_SUSPICIOUS_SLOWDOWN = 16
_COST_PER_BATCH = 250_000


class Case(NamedTuple):
    word: Word
    expected: Answer
    found: Answer

    @property
    def is_undecided(self) -> bool:
        return self.expected in UNDECIDED or self.found in UNDECIDED

    @property
    def only_rejects_differently(self) -> bool:
        """Whether one side rejects and the other loops, so that their languages still agree."""
        return NoAnswer.LOOPS in self[1:] and any(each is False for each in self[1:])

    def reported(self) -> tuple[Reported, Reported]:
        """The answers as plain values. If either output needs spaces, both get them."""
        symbols = [symbol for each in self[1:] if isinstance(each, tuple) for symbol in each]

        def plain(answer: Answer) -> Reported:
            if isinstance(answer, tuple):
                return join_symbols(answer, symbols)
            return None if isinstance(answer, NoAnswer) else answer

        return plain(self.expected), plain(self.found)


class Findings:
    """Keeps the shortest case of each kind among the strings tried so far."""

    def __init__(
        self, reference: StringEvaluator, other: StringEvaluator, alphabet: Sequence[str]
    ) -> None:
        self._reference, self._other, self._alphabet = reference, other, alphabet
        self.difference: Case | None = None
        self.wrong: Case | None = None
        """A difference in the language or the output, and not only in the way of rejecting."""
        self._undecided: Case | None = None
        self.too_long: int | None = None
        """The least length at which a sampled string needed more steps, or more cells."""
        self.limit_reached = ""
        self.has_member = False
        self.cost = 0
        self._loops_on: LoopsOn | None = None
        self._highest_string_cost = 1

    @property
    def cutoff(self) -> float:
        """Strings of this length or more can show nothing new."""
        return min(len(self.wrong.word) if self.wrong else inf, self.too_long or inf)

    def sample(self, words: Sequence[Word], max_cost: int) -> list[Word]:
        """Like `add`, but in batches, and only until the total cost reaches `max_cost`."""
        agreed, waiting = list[Word](), (word for word in words if len(word) < self.cutoff)
        while self.cost < max_cost:
            size = 1 + _COST_PER_BATCH // self._highest_string_cost
            if not (batch := list(islice(waiting, size))):
                break
            before = self.cost
            agreed += self.add(batch, are_sampled=True)
            per_string = (self.cost - before) // len(batch)
            self._highest_string_cost = max(self._highest_string_cost, per_string)
        return agreed

    def add(self, words: Sequence[Word], *, are_sampled: bool = False) -> list[Word]:
        """Tries the strings, and returns those on which the two networks agree."""
        answers = self._reference.answers(words), self._other.answers(words)
        self.cost += self._reference.cost(words) + self._other.cost(words)
        agreed = []
        for case in map(Case, words, *answers):
            if are_sampled and case.is_undecided and self._is_merely_long(case):
                if len(case.word) < (self.too_long or inf):
                    self.too_long = len(case.word)
                    self.limit_reached = "--cells" if NoAnswer.OVERFLOW in case else "--max-steps"
                continue
            self.has_member |= case.expected is True
            if case.found in _UNFINISHED and not isinstance(case.expected, NoAnswer):
                is_member = case.expected is not False or self._loops_on == "members"
                self._loops_on = "members" if is_member else "non-members"
            if case.is_undecided:
                self._undecided = _shorter(self._undecided, case)
            elif case.expected == case.found:
                agreed.append(case.word)
            else:
                self.difference = _shorter(self.difference, case)
                if not case.only_rejects_differently:
                    self.wrong = _shorter(self.wrong, case)
        return agreed

    def _is_merely_long(self, case: Case) -> bool:
        """Unless halting runs have come near the step limit, one that reaches it may be endless."""
        sides = (self._reference, case.expected), (self._other, case.found)
        return all(
            answer is NoAnswer.OUT_OF_STEPS
            and side.runner.slowest * _SUSPICIOUS_SLOWDOWN >= side.runner.max_steps
            for side, answer in sides
            if answer in UNDECIDED and answer is not NoAnswer.OVERFLOW
        )

    def row(self, all_tried_to: int | None) -> Comparison | None:
        """None if the two have agreed throughout. Every string up to `all_tried_to` was tried."""
        if case := self.difference:
            return self._row("differ", case, self._notes_on(case, all_tried_to))
        if case := self._undecided:
            agreed = -1 if all_tried_to is None else min(len(case.word) - 1, all_tried_to)
            return self._row("undecided", case, [self._why_undecided(case)], agreed)
        return None

    def _row(self, verdict: Verdict, case: Case, notes: list[str], length: int = -1) -> Comparison:
        sides = {"reference": case.expected, "other": case.found}
        return Comparison(
            self._other.network.name,
            verdict,
            self._text(case.word),
            *case.reported(),
            length=None if length < 0 else length,
            note="; ".join(notes) or None,
            looping=next((side for side in sides if sides[side] is NoAnswer.LOOPS), None),
            loops_on=self._loops_on,
        )

    def _notes_on(self, case: Case, all_tried_to: int | None) -> list[str]:
        notes = self._reference.unknown_symbol_notes(case.word, "the reference")
        notes += self._other.unknown_symbol_notes(case.word)
        if self._undecided and len(self._undecided.word) < len(case.word):
            notes.append(f"this may not be the shortest, as {self._why_undecided(self._undecided)}")
        elif all_tried_to is not None and len(case.word) > all_tried_to + 1:
            notes.append(f"the shortest found; none is as short as {all_tried_to:,}")
        if self.wrong and case.only_rejects_differently:
            notes.append(f"its answer is wrong on {in_quotes(self._text(self.wrong.word))}")
        return notes

    def _why_undecided(self, case: Case) -> str:
        is_ours = case.expected in UNDECIDED
        who, side = ("the reference", self._reference) if is_ours else ("it", self._other)
        text = in_quotes(self._text(case.word))
        answer = case.expected if is_ours else case.found
        if answer is NoAnswer.OVERFLOW:
            return f"{who} overflowed on {text}"
        if answer is NoAnswer.OUT_OF_STEPS:
            return f"{who} ran out of steps on {text}, at a limit of {side.runner.max_steps:,}"
        given = len(case.word) if side.network.signature.takes_count else case.word
        return f"{who} has no verdict on {text}: {run(side.network, given).notes[-1]}"

    def _text(self, word: Word) -> str:
        is_count = self._reference.network.signature.takes_count
        return str(len(word)) if is_count else join_symbols(word, self._alphabet)


def _shorter(best: Case | None, case: Case) -> Case:
    return best if best and len(best.word) <= len(case.word) else case
