"""The weights and verdicts of given strings, from one pass of a back end over all of them."""

import math
from array import array
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from tm2rnn.affine import Affine
from tm2rnn.backends.choice import Choice
from tm2rnn.exact import ONE, Rational, as_key
from tm2rnn.network.model import Network
from tm2rnn.running import prepare
from tm2rnn.weighted.softmax import Softmax, to_float


class Scored(NamedTuple):
    log_weight: float
    accepted: bool | None


def score_strings(
    network: Network,
    strings: Sequence[Sequence[str]],
    backend: Choice,
    report: Callable[[int], object],
) -> list[Scored]:
    """Each step's log chance is right to a float's last bit, and fsum adds them without drift."""
    end = len(network.alphabet)
    column = {token: at for at, token in enumerate(network.alphabet)}
    stream = [end]
    for string in strings:
        stream += map(column.__getitem__, string)
        stream.append(end)
    features, logits = _factor(network._logits)
    accept = [network._probes["accept"]] if "accept" in network._probes else []

    @lru_cache(maxsize=4_096)
    def log_chances(levels: tuple[tuple[int, int], ...]) -> list[float]:
        values = {at: Rational(*ratio) for at, ratio in enumerate(levels)}
        softmax = Softmax([form.evaluate(values) for form in logits])
        return list(map(to_float, softmax.log_chances))

    steps = array("d")
    verdicts: list[bool | None] = []
    recorder = prepare(network, backend, [*features, *accept])
    for distinct, indices in recorder.record(network._initial, stream[:-1]) if strings else ():
        tables = [log_chances(as_key(row[: len(features)])) for row in distinct]
        chosen = stream[len(steps) + 1 : len(steps) + 1 + len(indices)]
        steps.extend([tables[at][token] for at, token in zip(indices, chosen, strict=True)])
        lasts = (at for at, token in zip(indices, chosen, strict=True) if token == end)
        verdicts += (distinct[at][-1] == 1 if accept else None for at in lasts)
        report(len(steps))
    starts = list(accumulate((len(string) + 1 for string in strings), initial=0))
    return [
        Scored(_total(steps[start:stop]), verdict)
        for start, stop, verdict in zip(starts, starts[1:], verdicts, strict=False)
    ]


def _total(logs: Sequence[float]) -> float:
    try:
        return math.fsum(logs)
    except OverflowError:
        return -math.inf


def _factor(logits: Sequence[Affine[int]]) -> tuple[list[Affine[int]], list[Affine[int]]]:
    """Split E into *features*, which are sums and differences of neurons, and logits over those.

    E holds long numbers such as ln 2, but the features fit the kernel's machine words.
    """
    columns: dict[int, list[tuple[int, Rational]]] = {}
    for token, form in enumerate(logits):
        for neuron, weight in form.terms.items():
            columns.setdefault(neuron, []).append((token, weight))
    features: dict[tuple[tuple[int, Rational], ...], dict[int, Rational]] = {}
    for neuron, column in columns.items():
        sign = ONE if column[0][1] > 0 else -ONE
        up_to_sign = tuple((token, sign * weight) for token, weight in column)
        features.setdefault(up_to_sign, {})[neuron] = sign
    rows: list[dict[int, Rational]] = [{} for _ in logits]
    for feature, shared_column in enumerate(features):
        for token, weight in shared_column:
            rows[token][feature] = weight
    return (
        [Affine(terms) for terms in features.values()],
        [Affine(row, form.constant) for row, form in zip(rows, logits, strict=True)],
    )
