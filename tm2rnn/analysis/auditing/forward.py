"""Whether a user's module computes what its layers do. The audit sees only the layers."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
import torch

from tm2rnn.analysis.auditing.trial import String, Trial
from tm2rnn.analysis.driving import Floats, driving, outputs_in
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import describe_input, join_symbols
from tm2rnn.targets.cells.rounding import unit_roundoff

_UNTRIED = "the module's forward cannot be called in a usual way, so only its layers were run"
_SECOND_ARGUMENTS: Sequence[Callable[[int], Sequence[Any]]] = (
    lambda length: (),
    lambda length: (torch.tensor([length]),),
    lambda length: (None,),
)


def check_forward(module: Any, trial: Trial, strings: Sequence[String]) -> list[str]:
    """Tries each usual way to call the module. Returns a note if it answers to none."""
    differing = None
    strings = [each for each in strings if np.isfinite(trial.own_outputs(each)).all()]
    for more, one_hot, batch_dim in product(_SECOND_ARGUMENTS, (False, True), (None, 0, 1)):
        with driving(module, trial.model.tokens, batch_dim, one_hot=one_hot, more=more) as drive:
            try:
                returned = [outputs_in(drive(trial.spelt(string))) for string in strings]
            except Exception:  # The user's code may refuse a wrong input in any way.
                continue
        pairs = zip(strings, returned, strict=True)
        wrong = [string for string, found in pairs if not _agrees(found, string, trial)]
        if not wrong:
            return []
        differing = min(differing or wrong, wrong, key=len)
    if differing is None:
        return [_UNTRIED]
    text = join_symbols(trial.spelt(differing[0]), trial.reference.alphabet)
    raise InputError(
        f"the module's forward is not its layers in a row: see {describe_input(text, 0)}",
        hint="'evaluate' calls any function; to audit just the layers, give the state_dict()",
    )


def _agrees(returned: Floats, string: String, trial: Trial) -> bool:
    """Its last outputs may be the logits, or their probabilities, or the logs of those."""
    logits = trial.own_outputs(string)
    if returned.size % len(logits):
        return False
    logs = logits - np.logaddexp.reduce(logits)
    of_each = -np.logaddexp(0, -logits)
    tolerance = max(1e-4, 16 * unit_roundoff(trial.model.floats)) * (1 + np.abs(logits).max())
    last = returned.ravel()[-len(logits) :]
    forms = logits, logs, np.exp(logs), of_each, np.exp(of_each)
    return any(np.allclose(last, form, rtol=0, atol=tolerance) for form in forms)
