"""Grades a model's prediction for one string against the network's answer."""

from collections.abc import Sequence
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from tm2rnn.analysis.evaluation.logits import KLSum, Mistake, TrueDistributions
from tm2rnn.analysis.evaluation.models import Prediction
from tm2rnn.analysis.weighted.api import score
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import Word, has_long_symbol
from tm2rnn.core.names import cite
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.backends.config import BackendConfig
from tm2rnn.runtime.scoring.positions import PositionReader, Positions


class Grade(NamedTuple):
    word: Word
    mistake: Mistake | None
    """In the logits or the outputs. The verdict needs a threshold, which all the strings decide."""
    divergence: KLSum | None
    accepted: bool | None
    score: float | None
    """The model's verdict as a number, if the spec has a verdict too."""

    def first_mistake(self, threshold: float | None) -> Mistake | None:
        if self.mistake or self.score is None or threshold is None:
            return self.mistake
        found = self.score > threshold
        return None if found == self.accepted else Mistake(len(self.word), self.accepted, found)


class Grader:
    """Holds the network's answers for all the strings, which its methods take by index."""

    def __init__(
        self, network: Network, words: Sequence[Word], tokens: Sequence[str], max_steps: int
    ) -> None:
        self._network, self._words, self._tokens = network, words, tokens
        self.is_transducer = bool(network.readouts.emits)
        self._verdicts: list[bool | None] = [None] * len(words)
        self.out_of_steps = 0
        if network.signature.has_verdict:
            truth = score(network, words, max_steps=max_steps)
            if truth.no_verdict:
                raise InputError(f"{cite(network.name)} is no reference: {truth.notes[-1]}")
            self._verdicts = [each.accepted for each in truth.scores]
            self.out_of_steps = truth.out_of_steps
        elif not (network.signature.has_weights or self.is_transducer):
            raise InputError(f"{cite(network.name)} gives no verdicts and predicts nothing")

    @cached_property
    def _distributions(self) -> TrueDistributions:
        return TrueDistributions(self._network, self._words, self._tokens)

    @cached_property
    def _positions(self) -> Positions:
        return PositionReader(self._network, BackendConfig()).read(self._words)

    def has_answer(self, at: int) -> bool:
        """False if the network overflowed, or ran out of steps."""
        if self._network.signature.has_verdict:
            return self._verdicts[at] is not None
        return not self._network.readouts.overflow or self._positions[at][-1] is not None

    def grade(self, at: int, prediction: Prediction) -> Grade:
        mistake = divergence = None
        if prediction.logits is not None and self._network.signature.has_weights:
            mistake, divergence = self._distributions.grade(at, prediction.logits)
        outputs = prediction.outputs if self.is_transducer else None
        if outputs is not None:
            mistake = mistake or self._wrong_output(at, outputs)
        verdict = None if self._verdicts[at] is None else prediction.score
        if divergence is None and outputs is None and verdict is None:
            name = cite(self._network.name)
            if prediction.logits is None:
                raise InputError(f"the model returned a verdict, but {name} has no 'accept'")
            raise InputError(f"the model returned logits, but {name} predicts nothing")
        return Grade(self._words[at], mistake, divergence, self._verdicts[at], verdict)

    def _wrong_output(self, at: int, outputs: Sequence[str | None]) -> Mistake | None:
        """Outputs are matched token by token if they include a None, and otherwise as a string."""
        due = [(read, each and each.output) for read, each in enumerate(self._positions[at])][1:]
        if isinstance(outputs, str) and has_long_symbol([*self._network.readouts.emits]):
            outputs = outputs.split()
        if None not in list(outputs):
            due = [(read, output) for read, output in due if output is not None]
        for wanted, found in zip_longest(due, outputs):
            read, expected = wanted or (len(self._words[at]), None)
            if found != expected:
                return Mistake(read, expected, found)
        return None
