"""Compares verdicts or outputs, by whichever search suits the two networks."""

from dataclasses import replace
from functools import cache
from itertools import chain, count

from tm2rnn.analysis.answering.alphabets import default_alphabet, known_tokens, non_digit_blank
from tm2rnn.analysis.answering.answers import Question
from tm2rnn.analysis.answering.string_evaluator import StringEvaluator
from tm2rnn.analysis.answering.traits import has_output, traits_of
from tm2rnn.analysis.comparison.by_states import Walker, compare_states
from tm2rnn.analysis.comparison.options import CompareOptions
from tm2rnn.analysis.comparison.rows import CompareResult, Comparison
from tm2rnn.analysis.comparison.search.by_strings import ExhaustiveComparer
from tm2rnn.analysis.comparison.search.domain import Domain
from tm2rnn.compiler.api import compile
from tm2rnn.core.errors import InputError
from tm2rnn.core.names import cite, listing
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec
from tm2rnn.runtime.progress import Progress


class BehaviourComparer:
    """Holds the reference, so that its answers serve the comparisons with all the others."""

    def __init__(
        self, reference: Spec | Network, question: Question, domain: Domain, options: CompareOptions
    ) -> None:
        self._question, self._domain, self._options = question, domain, options
        self._is_open = traits_of(reference).has_open_alphabet
        store = reference.input_store if isinstance(reference, Network) else None
        self._has_unknown_markers = store is not None and store.kind.has_head
        """A saved network does not record which symbols of its tape are markers."""

        # Each of the others may extend the alphabet in its own way.
        evaluator = cache(lambda alphabet: StringEvaluator(reference, alphabet, question))
        self._walker = cache(lambda alphabet: Walker(evaluator(alphabet)))
        self._by_strings = cache(
            lambda alphabet: ExhaustiveComparer(
                evaluator(alphabet), replace(domain, alphabet=alphabet), options.bounds
            )
        )
        self.reference = evaluator(domain.alphabet)
        self.by_strings = self._by_strings(domain.alphabet)
        if notes := self.reference.unknown_symbol_notes(domain.alphabet, "the reference"):
            raise InputError(notes[0], hint="leave it out of the alphabet")
        self.output_comparer: BehaviourComparer | None = None
        """Compares the outputs of members, once the verdicts have agreed."""

    def compare(self, other: Spec | Network, report: Progress) -> Comparison:
        evaluator = StringEvaluator(other, self._domain.alphabet, self._question)
        network = evaluator.network
        ours, theirs = self.reference.network.signature, network.signature
        if ours.takes_count != theirs.takes_count:
            kinds = ("a number", "symbols") if theirs.takes_count else ("symbols", "a number")
            raise InputError(f"{cite(network.name)} takes {kinds[0]}, and the reference {kinds[1]}")
        if ours.is_machine or theirs.is_machine:
            alphabet = self._with_known_tokens(other)
            if alphabet != self._domain.alphabet:
                evaluator = StringEvaluator(other, alphabet, self._question)
            guess = self._alphabet_note(other, alphabet)
            row = self._by_strings(alphabet).compare(evaluator, report)
            row = replace(row, note="; ".join(filter(None, (row.note, guess))) or None)
        elif first := self._first_outputs_if_different(evaluator):
            row = Comparison(network.name, "differ", "", *first)
        elif self._domain.is_restricted:
            row = self.by_strings.compare(evaluator, report)
        else:
            row = self._compare_realtime(other, evaluator, report)
        agrees = row.verdict in ("same_so_far", "equivalent")
        if self.output_comparer and agrees and has_output(network):
            outputs = self.output_comparer.compare(other, report)
            return row if outputs.verdict == "equivalent" else outputs
        return row

    def result(self, rows: list[Comparison]) -> CompareResult:
        takes_count = self.reference.network.signature.takes_count
        alphabet = None if takes_count else list(self._domain.alphabet)
        return CompareResult(rows, self._question.on, alphabet, [], bool(self.output_comparer))

    def _first_outputs_if_different(self, other: StringEvaluator) -> tuple[str, str] | None:
        """Two Moore machines begin every output with the symbols that they emit at the start."""
        sides = self.reference, other
        are_moore = all(traits_of(side.target).emits_at_start for side in sides)
        if not (are_moore and self._question.on == "output"):
            return None
        walkers = self._walker(self._domain.alphabet), Walker(other)
        expected, found = (str(each.answer(each.start) or "") for each in walkers)
        return None if expected == found else (expected, found)

    def _compare_realtime(
        self, other: Spec | Network, evaluator: StringEvaluator, report: Progress
    ) -> Comparison:
        """Searches pairs of hidden states, and then, if that settles nothing, longer strings."""
        alphabet, bounds = self._joint_alphabet(other, evaluator.network), self._options.bounds
        if not set(alphabet) <= set(evaluator.network.alphabet):
            evaluator = StringEvaluator(other, alphabet, self._question)
        walker = self._walker(alphabet)
        row = compare_states(walker, Walker(evaluator), alphabet, bounds, report)
        # Agreeing on non-members alone shows nothing, unless the user has set the length.
        is_informative = (
            walker.has_accepted or bounds.max_length is not None or self._question.on == "output"
        )
        is_done = row.length == bounds.longest and is_informative
        if is_done or row.verdict == "equivalent" or row.string is not None:
            return row
        sampled = self._by_strings(alphabet).compare(evaluator, report)
        if sampled.string is not None or (sampled.length or 0) > (row.length or 0):
            return sampled
        if row.verdict == "undecided" or (sampled.verdict == "undecided" and is_informative):
            return row
        return replace(sampled, length=row.length)

    def _joint_alphabet(self, other: Spec | Network, network: Network) -> tuple[str, ...]:
        """Both sides' tokens, since one side may accept a string that the other cannot read."""
        if self._options.fixes_alphabet:
            return self._domain.alphabet
        tokens = dict.fromkeys([*self._domain.alphabet, *network.alphabet])
        if self._is_open and traits_of(other).has_open_alphabet:
            # No rule can tell apart the symbols that neither names, so one stands for them all.
            candidates = chain("?xyz", map(chr, count(ord("α"))))
            tokens[next(each for each in candidates if each not in tokens)] = None
        return tuple(tokens)

    def _with_known_tokens(self, other: Spec | Network) -> tuple[str, ...]:
        """If neither side has markers, a token of the other's alone may show a difference too."""
        ours, theirs = known_tokens(self.reference.target), known_tokens(other)
        if self._options.fixes_alphabet or self._question.on != "accept" or ours is None:
            return self._domain.alphabet
        return tuple(dict.fromkeys([*self._domain.alphabet, *(theirs or ())]))

    def _alphabet_note(self, other: Spec | Network, tried: tuple[str, ...]) -> str | None:
        """Says if the alphabet is a guess, as the verdict holds only over it. Refuses a bad one."""
        ours = self.reference.network
        if self._options.fixes_alphabet or ours.signature.takes_count:
            return None
        theirs = compile(other)
        their_inputs, _ = default_alphabet(other, theirs)
        if self._has_unknown_markers and (doubtful := [x for x in tried if x not in their_inputs]):
            raise InputError(
                f"the reference is a saved network, and {listing(doubtful)} may be its markers: "
                "give --alphabet, or the reference's spec"
            )
        untried = set(ours.signature.symbols) - {non_digit_blank(ours.input_store), *tried}
        untried |= set(their_inputs) - {non_digit_blank(theirs.input_store), *tried}
        is_known = None not in (known_tokens(self.reference.target), known_tokens(other))
        if not (untried or (self._is_open and not is_known) or self._has_unknown_markers):
            return None
        left_out = f" and not {listing(sorted(untried))}" if untried else ""
        return f"over {listing(tried)}{left_out}, a guess that --alphabet overrides"
