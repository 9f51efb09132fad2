"""`evaluate`: a trained model against the exact network."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, SupportsFloat

from tm2rnn.analysis.answering.alphabets import non_digit_blank
from tm2rnn.analysis.evaluation.grading import Grade, Grader
from tm2rnn.analysis.evaluation.models import calling
from tm2rnn.analysis.evaluation.results import EvaluationResult, summarise
from tm2rnn.analysis.string_files import naming_string, read_inputs
from tm2rnn.compiler.api import compile
from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import BOUNDARY, InputLike, Word, refuse_lone_string
from tm2rnn.core.names import cite, listing
from tm2rnn.core.torch_modules import is_from_to_torch
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec, extend_alphabets
from tm2rnn.runtime.progress import Progress, counting
from tm2rnn.specs.parts import Weight, exact_option

_ROUNDING, _CLEAR_GAP = 1e-6, 0.25


def evaluate(
    target: Spec | Network,
    model: Callable[..., Any],
    strings: Iterable[InputLike],
    *,
    tokens: Sequence[str] | None = None,
    batch_dim: int | None = None,
    threshold: Weight | None = None,
    max_steps: int = limits.DEFAULT_MAX_STEPS,
    progress: Progress | None = None,
) -> EvaluationResult:
    """How well a model's verdicts or next-token logits match the spec's, one string at a time.

    A function gets each string as it was given. A PyTorch module gets a vector of indices into
    `tokens`, `$` first, with an axis of size 1 at `batch_dim` if that is given. Either returns a
    verdict, or logits shaped (length + 1, tokens), or the symbols that the spec should emit.
    `tokens` is by default the spec's alphabet and then `$`. A verdict accepts above `threshold`: by
    default 1/2 if all of them lie from 0 to 1, as probabilities do, and otherwise 0.
    """
    if not callable(model):
        raise InputError(f"a model is a function or a PyTorch module, not {type(model).__name__}")
    refuse_lone_string(strings, "strings")
    if batch_dim not in (None, 0, 1):
        raise InputError(f"batch_dim is 0, 1 or None, not {batch_dim!r}")
    cutoff = None if threshold is None else _read_threshold(threshold)
    strings = list(strings)
    network = compile(extend_alphabets(target, strings))
    if network.signature.takes_count:
        raise InputError(f"{cite(network.name)} takes a number, and a model is judged on strings")
    words = [each.symbols for each in read_inputs(network, strings)]
    tokens = _model_tokens(model, tokens, network, words)
    grader, grades = Grader(network, words, tokens, max_steps), list[Grade]()
    with (
        counting(progress, "strings") as report,
        calling(model, tokens, batch_dim, grader.is_transducer) as call,
    ):
        for at, string in enumerate(strings):
            if grader.has_answer(at):
                with naming_string(at + 1):
                    grades.append(grader.grade(at, call(string, words[at])))
            report(at + 1)

    scores = [(each.score, each.accepted) for each in grades if each.score is not None]
    if not scores:
        cutoff = None
    elif cutoff is None:
        cutoff = _default_threshold(scores)
    overflowed = len(strings) - len(grades) - grader.out_of_steps
    return summarise(grades, grader.out_of_steps, overflowed, cutoff, network.signature.symbols)


def _read_threshold(threshold: object) -> float:
    number = exact_option(threshold, "the threshold") if isinstance(threshold, str) else threshold
    with suppress(TypeError, ValueError, OverflowError, RuntimeError):
        if isinstance(number, SupportsFloat) and math.isfinite(number):
            return float(number)
    raise InputError(f"the threshold must be a number, not {threshold!r}")


def _default_threshold(scores: Sequence[tuple[float, bool | None]]) -> float:
    """1/2 for probabilities, and 0 for logits. Each score comes with the spec's verdict."""
    least, most = min(score for score, _ in scores), max(score for score, _ in scores)
    if least >= 0 and most <= 1 + _ROUNDING:
        return 0.5
    members, others = ([x for x, verdict in scores if verdict is side] for side in (True, False))
    gap = min(members) - max(others) if members and others else 0
    may_be_logs = least < math.log(0.5) and most > math.log(0.9)
    if (most <= 0 and may_be_logs) or ((most <= 0 or least > 0) and gap > _CLEAR_GAP):
        raise InputError(
            f"the model's verdicts lie from {least:.3g} to {most:.3g}, so as logits they would all "
            "say the same",
            hint="give a threshold: math.log(0.5) for logs of probabilities, or 0 for logits",
        )
    return 0.0


def _model_tokens(
    model: object, tokens: Sequence[str] | None, network: Network, words: Sequence[Word]
) -> list[str]:
    """The model's tokens in its own order, which a module from `to_torch` knows for itself."""
    used, blank = set[str]().union(*words), non_digit_blank(network.input_store)
    needed = [*(x for x in network.signature.symbols if x != blank or x in used), BOUNDARY]
    if tokens is None and is_from_to_torch(model):
        tokens = getattr(model, "tokens", None)
    order = list(dict.fromkeys(needed) if tokens is None else tokens)
    if len(set(order)) < len(order):
        raise InputError("the model's tokens list one twice")
    if network.signature.is_machine:
        # A machine declares its markers too, which no model need know.
        needed = [*sorted(used), BOUNDARY]
    if missing := [token for token in needed if token not in order]:
        raise InputError(
            f"the model's tokens lack {listing(missing)}",
            hint="list each of the spec's, and '$' for the start and the end, in the model's order",
        )
    return order
