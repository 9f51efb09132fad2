"""A model that is wrong on most short strings has probably been read wrongly. This says how."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np

from tm2rnn.analysis.auditing.search import short_strings
from tm2rnn.analysis.auditing.trial import Trial
from tm2rnn.core.inputs import BOUNDARY, Word
from tm2rnn.core.names import counted, in_quotes
from tm2rnn.ir.trained import TrainedModel

_STRINGS, _FIRST_STRINGS = 400, 40
_SUSPICIOUS, _MOST, _FORGIVEN = 0.2, 0.4, 0.02
_MOST_PERMUTED = 6
_PADDING = "<pad>"


class Diagnosis:
    """`note` is the best explanation so far, as the time may run out."""

    def __init__(self, trial: Trial, may_change_cell: bool) -> None:
        self._trial, self._may_change_cell = trial, may_change_cell
        self._strings = short_strings(len(trial.inputs), _STRINGS)[1:]
        self.note: str | None = None

    def _errors(self, trial: Trial, count: int = _STRINGS) -> tuple[float, float]:
        """The share that is wrong: of all, and of those with the answer that fares worst."""
        margins, answers = [], []
        for batch, outputs, states in trial.read(self._strings[:count]):
            ends = np.array(list(map(len, batch))) - 1, np.arange(len(batch))
            margins += trial.margins(outputs[ends], states[ends]).tolist()
            answers += trial.reference.answer_numbers(states[ends]).tolist()
        is_asked = np.isfinite(margins)
        is_wrong, kinds = np.less_equal(margins, 0)[is_asked], np.array(answers)[is_asked]
        shares = [float(is_wrong[kinds == kind].mean()) for kind in set(kinds.tolist())]
        return float(is_wrong.mean()) if shares else 0, max(shares, default=0)

    def make(self) -> None:
        overall, worst = self._errors(self._trial)
        if worst < _SUSPICIOUS:
            return
        sample = f"the {counted(len(self._strings), 'shortest string')}"
        lead = f"the model is wrong on {overall:.0%} of {sample}"
        if overall >= _MOST:
            options = ["--tokens", *["--accept-class"] * (not self._trial.model.next_tokens)]
            options += ["--cell"] * self._may_change_cell
            self.note = (
                f"{lead}, so the likely cause is a wrong {' or '.join(options)}, "
                "unless it has learnt another language"
            )
        for option, model in self._readings():
            self._trial.effort.spend(400 * len(model.layers))
            trial = Trial(model, self._trial.reference)
            is_promising = self._errors(trial, _FIRST_STRINGS)[0] < _SUSPICIOUS
            if is_promising and (errors := self._errors(trial))[1] <= _FORGIVEN:
                self.note = (
                    f"{lead}, but on {errors[0]:.0%} with {option}; that is the likely cause"
                )
                return

    def _readings(self) -> Iterator[tuple[str, TrainedModel]]:
        model = self._trial.model
        for other in range(0 if model.next_tokens else max(model.outputs, 2)):
            if other != model.accept_class:
                yield f"--accept-class {other}", replace(model, accept_class=other)
        if self._may_change_cell:
            cell = "tanh" if model.cell == "relu" else "relu"
            yield f"--cell {cell}", replace(model, cell=cell)  # type: ignore[arg-type]
        orders = list(_orders(model.next_tokens or model.tokens))
        if model.reads_boundary and not model.next_tokens:
            symbols = [token for token in model.tokens if token != BOUNDARY]
            orders[:0] = (_PADDING, *symbols), (*symbols, _PADDING)
        for order in orders:
            read = tuple(token for token in order if token in (*model.tokens, _PADDING))
            reordered = replace(model, tokens=read, next_tokens=order if model.next_tokens else ())
            yield f"--tokens {in_quotes(' '.join(order))}", reordered


def _orders(tokens: Word) -> Iterator[Word]:
    """Other orders, the likeliest first."""
    orders = [
        tuple(sorted(tokens)),
        tokens[::-1],
        tokens[1:] + tokens[:1],
        tokens[-1:] + tokens[:-1],
    ]
    if len(tokens) <= _MOST_PERMUTED:
        orders += permutations(tokens)
    yield from (order for order in dict.fromkeys(orders) if order != tokens)
    for one, other in combinations(tokens if len(tokens) > _MOST_PERMUTED else (), 2):
        yield tuple({one: other, other: one}.get(token, token) for token in tokens)
