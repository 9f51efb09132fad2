"""Runs a model beside its reference on many strings at once, and measures each margin."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tm2rnn.analysis.auditing.reference import Answer, Ints, Reference
from tm2rnn.analysis.auditing.stock import StockModel
from tm2rnn.analysis.driving import Floats, driving
from tm2rnn.core.inputs import BOUNDARY, Word
from tm2rnn.ir.trained import TrainedModel

String: TypeAlias = tuple[int, ...]
"""Indices into the reference's alphabet."""

_MOST_NUMBERS = 4_000_000
"""In the hidden states of one call of the layers."""
_LEAST_MARGIN = np.finfo(np.float64).tiny
_HUGE = 1e300


class Runs(NamedTuple):
    """Where the model and the reference stand, after each of some strings."""

    hidden: Floats
    states: Ints

    def take(self, which: Ints) -> "Runs":
        return Runs(self.hidden[which], self.states[which])


class Mistake(NamedTuple):
    word: Word
    expected: bool | list[str]
    found: bool | list[str]
    margin: float
    """By how much the wrong answer leads."""


class Trial:
    def __init__(self, model: TrainedModel, reference: Reference) -> None:
        self.model, self.reference, self.effort = model, reference, reference.effort
        self.stock = StockModel(model)
        self.inputs = np.array([model.tokens.index(token) for token in reference.alphabet])
        self.judged = self.longest = 0
        """How many strings have been judged, and the length of the longest."""
        hidden = self.stock.initial
        if model.reads_boundary:
            _, hidden = self.stock.run(hidden, np.array([[model.tokens.index(BOUNDARY)]]))
        self.start = Runs(hidden, np.zeros(1, np.int64))
        weights = sum(x.from_input.weight.size + x.from_hidden.weight.size for x in model.layers)
        slowness = {"float32": 1, "float64": 2}.get(model.floats.name, 4)
        self._work = 0.25 + slowness * (0.012 * hidden.size + weights / 25_000)
        self._wanted = np.zeros((0, max(model.outputs, 2)), bool)

    @property
    def width(self) -> int:
        return self.start.hidden.size

    def wanted(self, states: Ints) -> NDArray[np.bool_]:
        """For each state, the outputs that should lead. A single logit is the second of two."""
        numbers = self.reference.answer_numbers(states)
        if new := self.reference.answers[len(self._wanted) :]:
            self._wanted = np.vstack([self._wanted, *map(self._wanted_for, new)])
        return self._wanted[numbers]

    def has_rivals(self) -> bool:
        """Whether some state so far wants one output above another."""
        wanted = self.wanted(np.arange(self.reference.states))
        return bool((wanted.any(axis=1) & ~wanted.all(axis=1)).any())

    def _wanted_for(self, answer: Answer) -> list[bool]:
        if isinstance(answer, tuple):
            return [token in answer for token in self.model.next_tokens]
        classes = range(self._wanted.shape[1])
        return [answer is not None and (x == self.model.accept_class) == answer for x in classes]

    def scores(self, outputs: Floats) -> Floats:
        """All finite. As in PyTorch, NaN wins an argmax, and is not above a threshold."""
        if not np.isfinite(outputs).all():
            nan = _HUGE if self.model.outputs > 1 else -_HUGE
            outputs = np.nan_to_num(outputs, nan=nan, posinf=_HUGE / 2, neginf=-_HUGE / 2)
        if self.model.outputs > 1:
            return outputs
        return np.concatenate([np.full_like(outputs, self.model.threshold), outputs], axis=-1)

    def margins(self, outputs: Floats, states: Ints) -> Floats:
        """At most 0 where the model is wrong, and infinite where nothing is asked of it.

        Every viable token must lead, but of the classes that reject, any one will do.
        """
        wanted, scores = self.wanted(states), self.scores(outputs)
        rival = np.where(wanted, -np.inf, scores).max(axis=-1)
        if self.model.next_tokens:
            own = np.where(wanted, scores, np.inf).min(axis=-1)
        else:
            own = np.where(wanted, scores, -np.inf).max(axis=-1)
        with np.errstate(invalid="ignore"):
            margins: Floats = own - rival
        if not self.model.next_tokens:  # A tie goes to the first class.
            first = np.take_along_axis(wanted, scores.argmax(axis=-1)[..., None], axis=-1)
            margins[first[..., 0] & (margins == 0)] = _LEAST_MARGIN
        margins[np.isnan(margins) | ~wanted.any(axis=-1)] = np.inf
        return margins

    def advance(self, runs: Runs, tokens: Ints) -> tuple[Floats, Ints, Runs]:
        """For tokens shaped (steps, runs): the outputs and the states after each step."""
        outputs, states, (hidden, now) = [], [], runs
        steps = max(_MOST_NUMBERS // (self.width * tokens.shape[1]), 1)
        for first in range(0, len(tokens), steps):
            part = tokens[first : first + steps]
            overhead = (130 + 22 * len(part)) * len(self.model.layers)
            self.effort.spend(overhead + self._work * part.size)
            found, hidden = self.stock.run(hidden, self.inputs[part])
            outputs.append(found)
            states += [now := self.reference.after(now, row) for row in part]
        return np.concatenate(outputs), np.array(states), Runs(hidden, now)

    def judge(self, outputs: Floats, states: Ints, length: int) -> Floats:
        """As `margins`, and counts the strings, of which the longest has this length."""
        margins = self.margins(outputs, states)
        judged = margins.size if self.model.next_tokens else int(np.isfinite(margins).sum())
        self.judged, self.longest = self.judged + judged, max(self.longest, length * bool(judged))
        return margins

    def extend(self, runs: Runs, length: int) -> tuple[Floats, Runs]:
        """Each run by each token, to this length. Run r with token t is number r * tokens + t."""
        parents, tokens = np.divmod(
            np.arange(len(runs.states) * len(self.inputs)), len(self.inputs)
        )
        outputs, states, after = self.advance(runs.take(parents), tokens[None])
        return self.judge(outputs[0], states[0], length), after

    def read(self, strings: Sequence[String]) -> Iterator[tuple[Sequence[String], Floats, Ints]]:
        """Batches of the strings, with the outputs and states after each step. None is empty."""
        waiting = sorted(strings, key=len)
        while waiting:
            room = max(_MOST_NUMBERS // (self.width * len(waiting[0])), 1)
            batch = [each for each in waiting[:room] if len(each) <= 2 * len(waiting[0]) + 8]
            del waiting[: len(batch)]
            tokens = np.zeros((len(batch[-1]), len(batch)), np.int64)
            for at, string in enumerate(batch):
                tokens[: len(string), at] = string
            self.effort.spend(2 * len(batch) + tokens.size / 20)
            yield batch, *self.advance(self.start.take(np.zeros(len(batch), np.int64)), tokens)[:2]

    def prefix_margins(self, strings: Sequence[String]) -> Iterator[tuple[String, Floats]]:
        """Each string, shortest first, with a margin after each token."""
        for batch, outputs, states in self.read(strings):
            steps, lengths = np.arange(1, len(states) + 1)[:, None], list(map(len, batch))
            is_judged = steps <= lengths if self.reference.judges_prefixes else steps == lengths
            margins = np.full(states.shape, np.inf)
            margins[is_judged] = self.judge(outputs[is_judged], states[is_judged], len(states))
            yield from ((each, margins[: len(each), at]) for at, each in enumerate(batch))

    def spelt(self, string: String) -> Word:
        return tuple(self.reference.alphabet[token] for token in string)

    def numbered(self, word: Word) -> String:
        return tuple(map(self._numbers.__getitem__, word))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {token: at for at, token in enumerate(self.reference.alphabet)}

    def own_outputs(self, string: String) -> Floats:
        """From one call of the layers on this string alone, as a user would make it."""
        with driving(self.stock, self.model.tokens) as drive:
            outputs: Floats = drive(self.spelt(string)).double().numpy()
        return outputs

    def confirm(self, string: String) -> Mistake | None:
        """The model's mistake on this string, unless it makes none when it is run by itself."""
        state = self.start.states
        for token in string:
            state = self.reference.after(state, np.array([token]))
        outputs = self.own_outputs(string)
        if (margin := float(self.margins(outputs[None], state)[0])) > 0:
            return None
        expected = self.reference.answers[self.reference.answer_numbers(state)[0]]
        if not isinstance(expected, tuple):
            return Mistake(self.spelt(string), bool(expected), not expected, abs(margin))
        tokens, wanted = np.array(self.model.next_tokens), self.wanted(state)[0]
        favoured = self.scores(outputs) >= np.sort(self.scores(outputs))[-wanted.sum()]
        ranked = tokens[wanted].tolist(), tokens[favoured].tolist()
        return Mistake(self.spelt(string), *ranked, abs(margin))
