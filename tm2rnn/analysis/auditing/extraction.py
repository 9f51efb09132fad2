"""The finite automaton that best describes a model, learnt by AALpy's Kearns-Vazirani algorithm.

A model has no exact automaton as a rule, so the learner would go on for ever. It is stopped at a
size, and of its hypotheses the best is kept, with a small charge for each state.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from aalpy import SUL, Oracle, run_KV
from numpy.typing import NDArray

from tm2rnn.analysis.auditing.reference import Ints
from tm2rnn.analysis.auditing.result import Extracted
from tm2rnn.analysis.auditing.search import Search, short_strings
from tm2rnn.analysis.auditing.trial import String, Trial
from tm2rnn.analysis.driving import Floats
from tm2rnn.core import limits
from tm2rnn.core.inputs import BOUNDARY, PLAIN
from tm2rnn.frontends.automata.minimizing import minimize
from tm2rnn.frontends.automata.pushdown import Move, Pushdown
from tm2rnn.frontends.automata.to_machine import build_recognizer
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.realtime import Realtime

_WALKS, _LONGEST = 1_000, 30
_CHARGE_PER_STATE = 0.001
_LEAST_CHANCE = 0.1
"""A model that predicts allows a token with this share of the chance that all would have alike."""


class _Table(NamedTuple):
    successors: Ints
    accepts: NDArray[np.bool_]

    def verdicts(self, tokens: Ints) -> NDArray[np.bool_]:
        """After each step, for tokens shaped (steps, strings)."""
        now = np.zeros(tokens.shape[1], np.int64)
        return np.array([self.accepts[now := self.successors[now, row]] for row in tokens])


class _Teacher(SUL):  # type: ignore[misc]
    def __init__(self, trial: Trial) -> None:
        super().__init__()
        self._trial, self._model = trial, trial.model
        self._opening = trial.own_outputs(())
        if self._model.reads_boundary:
            self._accepts_empty = bool(self._accepts(self._opening))
        else:  # The model says nothing of the empty string.
            answer = trial.reference.answers[trial.reference.answer_numbers(trial.start.states)[0]]
            self._accepts_empty = answer is True or (
                isinstance(answer, tuple) and BOUNDARY in answer
            )

    def _allows(self, outputs: Floats) -> NDArray[np.bool_]:
        logs = outputs - np.logaddexp.reduce(outputs, axis=-1, keepdims=True)
        return np.greater_equal(logs, np.log(_LEAST_CHANCE / self._model.outputs))

    def _accepts(self, outputs: Floats) -> NDArray[np.bool_]:
        if not (tokens := self._model.next_tokens):
            return np.equal(self._trial.scores(outputs).argmax(axis=-1), self._model.accept_class)  # type: ignore[no-any-return]
        if BOUNDARY not in tokens:
            return np.ones(outputs.shape[:-1], bool)
        return self._allows(outputs)[..., tokens.index(BOUNDARY)]

    def verdicts(self, tokens: Ints) -> NDArray[np.bool_]:
        """A model that predicts accepts a string if it allows each token, and then the end."""
        trial = self._trial
        trial.effort.spend(250 + 25 * len(tokens) + tokens.size)
        start = np.repeat(trial.start.hidden, tokens.shape[1], axis=0)
        outputs, _ = trial.stock.run(start, trial.inputs[tokens])
        if not self._model.next_tokens:
            return self._accepts(outputs)
        columns = np.array([self._model.next_tokens.index(x) for x in trial.reference.alphabet])
        opening = np.broadcast_to(self._opening, outputs[:1].shape)
        allowed = self._allows(np.concatenate([opening, outputs[:-1]]))
        is_allowed = np.take_along_axis(allowed, columns[tokens][..., None], axis=-1)[..., 0]
        is_allowed[0] |= not self._model.reads_boundary
        return np.logical_and.accumulate(is_allowed) & self._accepts(outputs)

    def query(self, word: String) -> list[bool]:
        if not word:
            return [self._accepts_empty]
        return list(map(bool, self.verdicts(np.array(word)[:, None])[:, 0]))

    def pre(self) -> None:
        """AALpy requires these three, but asks only through `query`."""

    post = step = pre


class _Sample(NamedTuple):
    tokens: Ints
    is_counted: NDArray[np.bool_]
    verdicts: NDArray[np.bool_]

    def errors(self, table: _Table) -> NDArray[np.bool_]:
        return self.is_counted & (table.verdicts(self.tokens) != self.verdicts)  # type: ignore[no-any-return]


class _Examiner(Oracle):  # type: ignore[misc]
    """Judges each hypothesis on a fixed sample, and answers with its shortest error there."""

    def __init__(self, teacher: _Teacher, sample: _Sample, trial: Trial) -> None:
        super().__init__(list(range(len(trial.inputs))), teacher)
        self._sample, self._teacher, self._effort = sample, teacher, trial.effort
        accepts = np.array(teacher.query(()))
        self.best, self._least_cost = (
            _Table(np.zeros((1, len(self.alphabet)), np.int64), accepts),
            np.inf,
        )

    def find_cex(self, hypothesis: Any) -> String | None:
        states = [
            hypothesis.initial_state,
            *(x for x in hypothesis.states if x is not hypothesis.initial_state),
        ]
        number = {state: at for at, state in enumerate(states)}
        rows = [[number[state.transitions[token]] for token in self.alphabet] for state in states]
        table = _Table(np.array(rows), np.array([state.is_accepting for state in states]))
        errors = self._sample.errors(table)
        charge = _CHARGE_PER_STATE * len(states)
        if (cost := _balanced_share(errors, self._sample) + charge) < self._least_cost:
            self.best, self._least_cost = table, cost
        self._effort.spend(errors.size / 50)
        if len(states) >= limits.EXTRACTED_STATES or charge >= self._least_cost:
            return None
        for step, at in np.argwhere(errors):
            word = tuple(self._sample.tokens[: step + 1, at].tolist())
            # A verdict on the edge may change with the size of the batch.
            if self._teacher.query(word)[-1] == self._sample.verdicts[step, at]:
                return word
        return None


def extract(search: Search, trial: Trial, seconds: float) -> tuple[Machine | Realtime, Extracted]:
    with trial.effort.overtime(float("inf")):
        teacher = _Teacher(trial)
        seen = _sample(search, trial, teacher, short_strings(len(trial.inputs), _WALKS)[1:])
        unseen = _sample(search, trial, teacher, [])
        examiner = _Examiner(teacher, seen, trial)
    with trial.effort.overtime(seconds):
        run_KV(examiner.alphabet, teacher, examiner, "dfa", print_level=0)
    best, alphabet = examiner.best, trial.reference.alphabet
    moves = {
        str(state): [Move.reading([x], str(y)) for x, y in zip(alphabet, row, strict=True)]
        for state, row in enumerate(best.successors.tolist())
    }
    final = list(map(str, np.flatnonzero(best.accepts)))
    automaton = minimize(Pushdown("0", moves, alphabet, final, is_open=False))
    strings = unseen.tokens.shape[1]
    ends = unseen.is_counted.sum(axis=0) - 1, np.arange(strings)
    agreement = 1 - float(unseen.errors(best)[ends].mean())
    spec = build_recognizer(trial.model.name, automaton, notation=PLAIN)
    return spec, Extracted(len(automaton.moves), agreement, strings)


def _balanced_share(errors: NDArray[np.bool_], sample: _Sample) -> float:
    """Members and non-members weigh alike, since either may be rare."""
    sides = (sample.is_counted & (sample.verdicts == side) for side in (True, False))
    return sum(float(errors[side].mean()) for side in sides if side.any()) / 2


def _sample(search: Search, trial: Trial, teacher: _Teacher, more: Sequence[String]) -> _Sample:
    """Random strings of random lengths. Half are uniform, and half follow the reference."""
    uniform = search.random.integers(0, len(trial.inputs), (_LONGEST, _WALKS))
    guided = search.walks(_WALKS, _LONGEST) if trial.reference.is_finite else uniform[::-1]
    lengths = search.random.integers(1, _LONGEST + 1, 2 * _WALKS)
    drawn = [
        tuple(x[:y]) for x, y in zip(np.hstack([uniform, guided]).T.tolist(), lengths, strict=True)
    ]
    if not trial.reference.is_finite:
        drawn[_WALKS:] = search.members(range(1, _LONGEST + 1))
    strings = [each for each in (*drawn, *more) if 0 < len(each) <= _LONGEST]
    tokens = np.array([each + (0,) * (_LONGEST - len(each)) for each in strings]).T
    is_counted = np.arange(_LONGEST)[:, None] < list(map(len, strings))
    return _Sample(tokens, is_counted, teacher.verdicts(tokens))
