"""The weights and verdicts of given strings, from one pass of a back end over all of them."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tm2rnn.core.exact import Rational
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.backends.config import BackendConfig
from tm2rnn.runtime.initial_state import token_stream
from tm2rnn.runtime.prepare import prepare
from tm2rnn.runtime.progress import Progress
from tm2rnn.runtime.scoring.features import FactoredLogits


class Scored(NamedTuple):
    log_weight: float
    accepted: bool | None


def score_strings(
    network: Network, strings: Sequence[Sequence[str]], backend: BackendConfig, report: Progress
) -> list[Scored | None]:
    """A score for each string, or None if floats might have rounded or a store overflowed."""
    return score_stream(network, token_stream(network, strings), backend, report) if strings else []


def score_stream(
    network: Network, stream: Sequence[int], backend: BackendConfig, report: Progress
) -> list[Scored | None]:
    """The same, for strings that `token_stream` has numbered.

    Each token's log probability is right to a float's last bit, and their sum does not drift.
    """
    tokens, end = np.asarray(stream), len(network.alphabet)
    bounds = np.append(np.flatnonzero(tokens == end), len(tokens))
    logits, accept = FactoredLogits(network.readouts.logits), network.readouts.accept
    overflow = list(filter(None, [network.readouts.overflow]))
    recorder = prepare(network, backend, [*logits.features, *overflow, *filter(None, [accept])])
    unknown = [math.nan] * (end + 1)

    def logs_of(row: Sequence[Rational]) -> Sequence[float]:
        return unknown if overflow and row[len(logits.features)] else logits.softmax(row).float_logs

    totals: list[float] = []
    verdicts: list[bool | None] = []
    unsummed, done = [np.zeros(0)], 0
    recent: dict[int, tuple[object, Sequence[float]]] = {}
    for rows, indices in recorder.record(network.initial, stream):
        steps, start, done = np.asarray(indices, np.intp), done, done + len(indices)
        # Hashing many features is slow, so a row of the previous recording is known by its id.
        recent = {id(row): recent.get(id(row)) or (row, logs_of(row)) for row in rows}
        # The last entry of each table serves the steps whose index is UNKNOWN.
        table = np.array([*(recent[id(row)][1] for row in rows), unknown])
        next_tokens = np.append(tokens[start + 1 : done + 1], end)[: len(steps)]
        unsummed.append(table.take(steps * (end + 1) + next_tokens))
        own = bounds[len(totals) : bounds.searchsorted(done, "right")]
        if len(own) > 1:
            logs, used = np.concatenate(unsummed), own[-1] - own[0]
            totals += _sums_of_logs(logs[:used], own - own[0]).tolist()
            unsummed = [logs[used:]]
            of_row = [
                *(network.readouts.verdict(row[-1]) if accept else None for row in rows),
                None,
            ]
            verdicts += map(of_row.__getitem__, steps[own[1:] - 1 - start].tolist())
        report(done)
    scores = zip(totals, verdicts, strict=True)
    return [None if math.isnan(total) else Scored(total, verdict) for total, verdict in scores]


def _sums_of_logs(logs: NDArray[np.float64], bounds: NDArray[np.intp]) -> NDArray[np.float64]:
    """`sum_of_logs` between each two bounds. It may overwrite the logs.

    Each log is split into a multiple of its sum's last bit, and those add up exactly, and the rest.
    """
    starts = bounds[:-1]
    with np.errstate(all="ignore"):
        rough = np.add.reduceat(logs, starts)
        anchors = np.repeat(2 * rough, np.diff(bounds))
        coarse = logs + anchors
        coarse -= anchors
        logs -= coarse
        sums = np.add.reduceat(coarse, starts) + np.add.reduceat(logs, starts)
    return np.where(np.isfinite(sums), sums, rough)


def sum_of_logs(logs: Iterable[float]) -> float:
    try:
        return math.fsum(logs)
    except OverflowError:
        return -math.inf
