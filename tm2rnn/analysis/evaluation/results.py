"""What `evaluate` returns, summed up from the grades of the strings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from tm2rnn.analysis.evaluation.grading import Grade
from tm2rnn.analysis.evaluation.logits import Answer
from tm2rnn.core.display import Tabulated
from tm2rnn.core.inputs import join_symbols
from tm2rnn.core.names import counted


@dataclass(frozen=True)
class Failure:
    string: str
    position: int
    """How many tokens had been read."""
    expected: Answer
    found: Answer


@dataclass(frozen=True)
class Metrics(Tabulated):
    strings: int
    accuracy: float | None
    """The share of the strings with no failure. None if there are no strings."""
    divergence: float | None
    """KL(truth ‖ model) in nats, averaged over positions. None without logits."""


@dataclass(frozen=True)
class EvaluationResult(Metrics):
    by_length: dict[int, Metrics]
    shortest_failure: Failure | None
    out_of_steps: int
    """How many strings were left out, since the spec's own run did not stop."""
    notes: list[str]
    threshold: float | None = None
    """Above this a verdict accepted. None if the model gave no verdicts."""


def summarise(
    grades: Sequence[Grade],
    out_of_steps: int,
    overflowed: int,
    threshold: float | None,
    alphabet: Sequence[str],
) -> EvaluationResult:
    # The model's rows are read as probabilities only if they could be so for every string.
    all_sums = [each.divergence for each in grades if each.divergence]
    are_logits = any(each.of_probabilities is None for each in all_sums)

    def metrics(some: Sequence[Grade]) -> Metrics:
        right = sum(not each.first_mistake(threshold) for each in some)
        sums = [each.divergence for each in some if each.divergence]
        total = math.fsum(x.of_logits if are_logits else (x.of_probabilities or 0) for x in sums)
        positions = sum(each.positions for each in sums)
        accuracy = right / len(some) if some else None
        return Metrics(len(some), accuracy, total / positions if positions else None)

    grades = sorted(grades, key=_length)
    failures = (
        Failure(join_symbols(each.word, alphabet), *mistake)
        for each in grades
        if (mistake := each.first_mistake(threshold))
    )
    left_out = {"did not stop": out_of_steps, "overflowed": overflowed}
    return EvaluationResult(
        **vars(metrics(grades)),
        by_length={length: metrics(list(some)) for length, some in groupby(grades, _length)},
        shortest_failure=next(failures, None),
        out_of_steps=out_of_steps,
        notes=[
            f"left out {counted(count, 'string')} on which the spec {why}"
            for why, count in left_out.items()
            if count
        ],
        threshold=threshold,
    )


def _length(grade: Grade) -> int:
    return len(grade.word)
