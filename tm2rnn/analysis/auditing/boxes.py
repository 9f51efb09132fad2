"""Proves a model equivalent to a finite automaton, in its own type, for strings of every length.

The proof is a set of boxes of hidden states, each labelled with a state of the automaton. The
initial state is in a box. Each token maps each box into a box with the right label, on which
the right answer leads. By induction, the model is then right on every string.

The boxes are grown from the initial state until they are closed. New boxes are joined if their
labels agree, and their centres fall in one cell of a grid. The grid only affects success.
"""

import numpy as np
from numpy.typing import NDArray

from tm2rnn.analysis.auditing.intervals import Box, IntervalModel
from tm2rnn.analysis.auditing.reference import Ints
from tm2rnn.analysis.auditing.trial import Trial
from tm2rnn.core.inputs import BOUNDARY

_GRIDS = (1.0, 0.3, 0.1)
_MOST_NUMBERS, _NUMBERS_AT_ONCE = 10_000_000, 200_000
# A box that must grow gets this much more, so that the growing ends.
_SLACK = 0.05


def prove_with_boxes(trial: Trial) -> int | None:
    """The number of boxes in a proof, or None if none was found."""
    model = IntervalModel(trial.model)
    with np.errstate(all="ignore"):  # A bound that is NaN fails every test.
        return next(filter(None, (_Closure(trial, model, grid).size() for grid in _GRIDS)), None)


class _Closure:
    def __init__(self, trial: Trial, model: IntervalModel, grid: float) -> None:
        self._trial, self._model, self._grid = trial, model, grid
        self._boxes: dict[tuple[int, bytes], Box] = {}
        self._pending: dict[tuple[int, bytes], None] = {}
        self._work = 10 + trial.width * (0.15 + trial.width / 4_000)
        # A proof has a few boxes for each transition. Many more are a sign of one that will fail.
        transitions = trial.reference.states * len(trial.inputs)
        self._most_boxes = min(4_000 + 10 * transitions, _MOST_NUMBERS // trial.width)

    def size(self) -> int | None:
        trial, start = self._trial, self._model.initial()
        if trial.model.reads_boundary:
            start = self._model.step(start, np.array([trial.model.tokens.index(BOUNDARY)]))
            if not self._is_right(start, trial.start.states):
                return None
        self._include(start, trial.start.states)
        tokens = len(trial.inputs)
        while self._pending:
            keys = list(self._pending)[: max(_NUMBERS_AT_ONCE // (trial.width * tokens), 1)]
            for key in keys:
                del self._pending[key]
            trial.effort.spend(600 + trial.width**2 / 50 + self._work * len(keys) * tokens)
            sides = zip(*(self._boxes[key] for key in keys), strict=True)
            before = Box(*(np.repeat(side, tokens, axis=0) for side in sides))
            after = self._model.step(before, np.tile(trial.inputs, len(keys)))
            states = trial.reference.successors(np.array([state for state, _ in keys])).ravel()
            if not self._is_right(after, states) or len(self._boxes) > self._most_boxes:
                return None
            self._include(after, states)
        return len(self._boxes)

    def _is_right(self, boxes: Box, states: Ints) -> bool:
        wanted = self._trial.wanted(states)
        beats_rivals = ((self._model.leads(boxes) > 0) | wanted[:, None, :]).all(axis=2)
        if self._trial.model.next_tokens:
            return bool((beats_rivals | ~wanted).all())
        return bool((beats_rivals & wanted).any(axis=1).all())

    def _is_over(self, states: Ints) -> NDArray[np.bool_]:
        """Whether a model that predicts is asked nothing from here on."""
        reference, is_asked = self._trial.reference, self._trial.wanted(states).any(axis=1)
        is_sink = (reference.successors(states) == states[:, None]).all(axis=1)
        return is_sink & ~is_asked & bool(self._trial.model.next_tokens)  # type: ignore[no-any-return]

    def _include(self, boxes: Box, states: Ints) -> None:
        cells = np.round((boxes.low + boxes.high) / (2 * self._grid)) + 0.0  # No cell is -0.
        for at in np.flatnonzero(~self._is_over(states)).tolist():
            key, low, high = (int(states[at]), cells[at].tobytes()), boxes.low[at], boxes.high[at]
            if known := self._boxes.get(key):
                if (known.low <= low).all() and (high <= known.high).all():
                    continue
                low, high = np.minimum(known.low, low), np.maximum(known.high, high)
                slack = _SLACK * (high - low)
                low, high = low - slack * (low < known.low), high + slack * (high > known.high)
            self._boxes[key], self._pending[key] = Box(low, high), None
