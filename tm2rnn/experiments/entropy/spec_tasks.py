"""A spec as a task. Verdicts and outputs follow from their inputs, so their true entropy is 0."""

import math
from dataclasses import dataclass, replace

from tm2rnn.analysis.string_files import STRINGS
from tm2rnn.analysis.weighted.api import score
from tm2rnn.compiler.api import compile
from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import Word
from tm2rnn.core.names import counted
from tm2rnn.experiments.datasets.drawing import draw
from tm2rnn.experiments.datasets.folder import LABELS, OUTPUTS
from tm2rnn.experiments.datasets.options import checked_lengths, checked_negatives, source_for
from tm2rnn.experiments.datasets.sources import Interpretable
from tm2rnn.experiments.datasets.splits import quotas_of, shares_of
from tm2rnn.experiments.datasets.supply import Supply
from tm2rnn.experiments.entropy.sampled_tasks import sampled_task
from tm2rnn.experiments.entropy.settings import DEFAULT_STRINGS, Kind, Settings
from tm2rnn.experiments.entropy.tasks import HELD_OUT, GroundTruth, Task, TaskExample, split_task
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec
from tm2rnn.specs.realtime import Realtime

_USUAL_LENGTHS, _USUAL_NUMBERS = (1, 20), (0, 499)
_LONGER_STRINGS = 200


def task_from_spec(spec: Spec | Network, settings: Settings, seed: int) -> Task:
    if settings.dev is not None or settings.test is not None:
        raise InputError("a spec makes its own development and test data", hint="leave them out")
    network, n = compile(spec), settings.n or DEFAULT_STRINGS
    can_sample = network.signature.has_weights and not network.signature.is_machine
    kinds: list[Kind] = ["predict"] if can_sample else []
    kinds += _labelled_kinds(spec) if isinstance(spec, Interpretable) else []
    if not kinds:
        raise InputError(
            "it predicts nothing, so there is nothing to sample",
            hint="verdicts and outputs are tasks too, for a machine's or a language's own spec",
        )
    kind = settings.task or kinds[0]
    if kind not in kinds:
        raise InputError(f"it gives no {kind} task", hint=f"choose {' or '.join(kinds)}")
    notes = settings.notes_on_unused("columns", "characters")
    if kind == "predict":
        notes += settings.notes_on_unused("lengths")
        return replace(sampled_task(spec, network, n, seed), notes=notes)
    # These tasks use no next symbols, so they drop any `predict`, which `dataset` might refuse.
    spec = replace(spec, predict=()) if isinstance(spec, Realtime) else spec
    assert isinstance(spec, Interpretable)
    return _Labeller(spec, network, kind, seed, notes).task(n, settings.lengths)


def _labelled_kinds(spec: Interpretable) -> list[Kind]:
    """The tasks that the spec's verdicts and outputs give. The default comes first."""
    signature = spec.signature
    verdicts: list[Kind] = ["tag", "classify"] if signature.has_verdict else []
    if signature.is_machine:
        return ["translate", *verdicts] if signature.has_output else [*verdicts, "translate"]
    return [*(verdicts or ["tag"]), "translate"] if signature.has_output else verdicts


@dataclass(frozen=True)
class _Labeller:
    """Draws examples as `dataset` does. A counter's number is written in decimal digits."""

    spec: Interpretable
    network: Network
    kind: Kind
    seed: int
    notes: list[str]

    def task(self, n: int, lengths: tuple[int, int] | None) -> Task:
        takes_count = self.spec.signature.takes_count
        first, last = lengths or (_USUAL_NUMBERS if takes_count else _USUAL_LENGTHS)
        count = math.ceil(n * HELD_OUT / (HELD_OUT - 2))
        if takes_count:
            # There is one input of each length, and twice as many draws reach most of them.
            count = min(count, 2 * abs(last - first) + 2)
        examples = self._examples(count, first, last)
        try:
            task = split_task(self.kind, examples, self.seed, self.notes, most=n)
        except InputError as error:
            raise InputError(error.message, hint="ask for more --lengths, or a larger -n") from None
        longer: list[TaskExample] = []
        if not takes_count and last < limits.DATASET_LENGTH:
            try:
                farthest = min(2 * last, limits.DATASET_LENGTH)
                longer = self._examples(_LONGER_STRINGS, last + 1, farthest)
            except InputError as error:
                self.notes.append(f"no longer strings were tried: {error.message}")
        return replace(task, truth=GroundTruth(self.network.neurons, longer))

    def _examples(self, count: int, first: int, last: int) -> list[TaskExample]:
        emits = self.spec.signature.has_output and not self.spec.signature.is_machine
        on_outputs = self.kind == "translate" or (self.kind == "tag" and emits)
        answers = self._answers(count, first, last, on_outputs)
        if self.kind == "tag":
            answers.pop((), None)
            answers = answers if on_outputs else self._verdicts_on_prefixes(list(answers))
        return [TaskExample(*pair) for pair in answers.items()]

    def _answers(self, count: int, first: int, last: int, on_outputs: bool) -> dict[Word, Word]:
        """By input, so an input that is drawn several times counts once."""
        span = checked_lengths((first, last), count)
        source = source_for(self.spec, "output" if on_outputs else "accept")
        quotas = quotas_of(count, checked_negatives(source), shares_of(None))
        try:
            splits = draw(Supply(source, span, self.seed), quotas, lambda drawn: None).splits
        except InputError as error:
            # The hint names options that only `dataset` has.
            raise InputError(error.message, hint="ask for other --lengths") from None
        if not splits:
            raise InputError(
                f"the search for inputs of lengths {first} to {last} gave up",
                hint="does it halt on them? Ask for other --lengths",
            )
        file = OUTPUTS if on_outputs else LABELS
        return {
            _tokens(lines[STRINGS], source.takes_count): _tokens(lines[file], source.outputs_count)
            for lines in source.lines(splits[0], lambda: None)
        }

    def _verdicts_on_prefixes(self, words: list[Word]) -> dict[Word, Word]:
        signature = self.spec.signature
        if signature.is_machine:
            prefixes = sorted({word[: at + 1] for word in words for at in range(len(word))})
            typed = ["".join(each) if signature.takes_count else each for each in prefixes]
            runs = dict(zip(prefixes, score(self.network, typed).scores, strict=True))
            rows = [[runs[word[: at + 1]].accepted for at in range(len(word))] for word in words]
        else:
            scores = score(self.network, words, per_token=True).scores
            rows = [[position.accepted for position in each.positions or ()][1:] for each in scores]
        if endless := sum(None in row for row in rows):
            self.notes.append(f"left out {counted(endless, 'input')} with a prefix that runs on")
        return {
            word: tuple("1" if accepted else "0" for accepted in row)
            for word, row in zip(words, rows, strict=True)
            if None not in row
        }


def _tokens(line: str, is_number: bool) -> Word:
    return tuple(line if is_number else line.split())
