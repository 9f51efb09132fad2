"""Compares two networks string by string: on all the short ones, and then on sampled long ones."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from tm2rnn.analysis.answering.answers import Answer, NoAnswer
from tm2rnn.analysis.answering.long_strings import (
    MemberSampler,
    bands_of,
    sample_strings,
    shrunk,
)
from tm2rnn.analysis.answering.string_evaluator import StringEvaluator
from tm2rnn.analysis.comparison.findings import Findings
from tm2rnn.analysis.comparison.rows import Comparison
from tm2rnn.analysis.comparison.search.domain import Domain
from tm2rnn.analysis.comparison.search_limits import SearchLimits
from tm2rnn.core import limits
from tm2rnn.core.inputs import Word
from tm2rnn.core.seeded_random import SeededRandom
from tm2rnn.runtime.progress import Progress

_COST_PER_PASS = 10_000_000
"""A second or two."""
_SHRINKS_PER_ROUND = 100
_LONGEST_NON_MEMBER = 64
"""A reference that accepts every short string is searched this far for one that it rejects."""
_NO_MEMBER = "the reference accepted no string that was tried; give some members with --inputs"


class ExhaustiveComparer:
    def __init__(self, reference: StringEvaluator, domain: Domain, bounds: SearchLimits) -> None:
        self._reference, self._domain, self._bounds = reference, domain, bounds

    def compare(self, other: StringEvaluator, report: Progress) -> Comparison:
        domain, evidence = self._domain, Findings(self._reference, other, self._domain.alphabet)
        length, agreed = -1, 0
        is_budgeted = self._bounds.max_length is None and domain.listed is None
        for length, words in domain.by_length(self._bounds):
            agreed += len(evidence.add(words))
            report(length)
            # A loop on a non-member does not end the search, as the language may be wrong too.
            is_spent = self._is_spent(evidence.cost) and (is_budgeted or evidence.difference)
            if evidence.wrong or is_spent:
                break
        if domain.listed is not None:
            same = Comparison(other.network.name, "same_so_far", sampled=agreed)
            return evidence.row(None) or self._unless_vacuous(same, agreed > 0)
        lengths = range(length + 1, self._bounds.longest + 1)
        is_settled = evidence.wrong or not (lengths and domain.alphabet)
        sampled = [] if is_settled else self._sample(other, evidence, lengths, report)
        if row := evidence.row(length):
            return row
        if (first := min(domain.undecided_lengths, default=length + 1)) <= length:
            note = f"--inputs gave no verdict on a string of length {first:,}"
            agreed_to = first - 1 if first else None
            return Comparison(other.network.name, "undecided", length=agreed_to, note=note)
        row = self._bounds.without_difference(other.network.name, length, not domain.alphabet)
        row = replace(row, sampled=len(sampled), longest=max(map(len, sampled), default=None))
        if evidence.too_long and not row.note:
            string = f"a string of length {evidence.too_long:,}"
            row = replace(row, note=f"{string} needs more than {evidence.limit_reached}")
        needs_member = self._reference.question.on == "accept" and self._bounds.max_length is None
        is_informative = evidence.has_member if needs_member else bool(agreed or sampled)
        return self._unless_vacuous(row, is_informative)

    def _is_spent(self, cost: int) -> bool:
        """Whether trying all the strings of the next length would go past the budget."""
        return cost * len(self._domain.alphabet) > 2 * _COST_PER_PASS

    def _unless_vacuous(self, row: Comparison, is_informative: bool) -> Comparison:
        if is_informative or row.verdict != "same_so_far":
            return row
        is_restricted = self._domain.is_restricted
        note = "no telling string was found among the inputs" if is_restricted else _NO_MEMBER
        return replace(row, verdict="undecided", note=note)

    @cached_property
    def short_answers(self) -> dict[Word, Answer]:
        """The reference's answers on short strings."""
        return self._short_answers(self._reference, self._domain)

    def reference_accepts_all(self) -> bool:
        """As far as the short strings and a search for longer non-members can tell."""
        if not all(each is True for each in self.short_answers.values()):
            return False
        samplers = self._reference_samplers if self._domain.listed is None else []
        bands = bands_of(range(1, _LONGEST_NON_MEMBER + 1))
        words = [word for sampler in samplers for band in bands for word in sampler.within(band)]
        return not any(x is False for x in self._reference.answers(self._domain.filter(words)))

    def _short_answers(self, side: StringEvaluator, domain: Domain) -> dict[Word, Answer]:
        # The user's bounds are ignored, since they may allow too few strings to generalise from.
        answers, cost = dict[Word, Answer](), 0
        for _, words in domain.by_length(SearchLimits(None, limits.DEFAULT_PREFIXES)):
            answers |= zip(words, side.answers(words), strict=True)
            if domain.listed is None and self._is_spent(cost := cost + side.cost(words)):
                break
        return answers

    @cached_property
    def _reference_samplers(self) -> list[MemberSampler]:
        return [self._sampler(side) for side in (self._reference, self._domain.language) if side]

    def _sampler(self, side: StringEvaluator) -> MemberSampler:
        domain = Domain(self._domain.alphabet) if side is self._domain.language else self._domain
        is_member = {
            word: not (answer is False or isinstance(answer, NoAnswer))
            for word, answer in self._short_answers(side, domain).items()
        }
        longest = max(self._bounds.longest, _LONGEST_NON_MEMBER)
        return MemberSampler(side, domain.alphabet, is_member, longest)

    def _sample(
        self, other: StringEvaluator, evidence: Findings, lengths: range, report: Progress
    ) -> list[Word]:
        """Tries long strings, and returns those on which the two networks agree.

        The first pass climbs quickly to the greatest length, with strings of every kind. The second
        visits each length: with members alone, or, once there is a difference, with every kind.
        """
        samplers = [*self._reference_samplers, self._sampler(other)]
        agreed, random = set[Word](), SeededRandom("compare")

        def make_pass(bands: Sequence[range], is_varied: bool) -> None:
            max_cost = evidence.cost + (_COST_PER_PASS if is_varied else _COST_PER_PASS // 2)
            for band in bands:
                if band.start >= evidence.cutoff or evidence.cost > max_cost:
                    return
                words = sample_strings(samplers, band, self._domain.alphabet, random, is_varied)
                words = self._domain.filter([word for word in words if len(word) in lengths])
                agreed.update(evidence.sample(words, max_cost))
                report(band.start)

        make_pass(bands_of(lengths), is_varied=True)
        make_pass([range(each, each + 1) for each in lengths], is_varied=bool(evidence.difference))
        self._shrink_difference(evidence)
        return [word for word in agreed if len(word) < evidence.cutoff]

    def _shrink_difference(self, evidence: Findings) -> None:
        max_cost, previous = evidence.cost + _COST_PER_PASS, None
        while (case := evidence.difference) and case is not previous:
            shorter = list(islice(shrunk(case.word), _SHRINKS_PER_ROUND))
            evidence.sample(self._domain.filter(shorter), max_cost)
            previous = case
