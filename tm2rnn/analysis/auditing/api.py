"""`audit`: a trained model against the language that it was meant to learn."""

import math
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from tm2rnn.analysis.answering.alphabets import default_alphabet
from tm2rnn.analysis.answering.answers import Question
from tm2rnn.analysis.answering.string_evaluator import StringEvaluator
from tm2rnn.analysis.auditing.effort import Effort
from tm2rnn.analysis.auditing.reference import reference_for
from tm2rnn.analysis.auditing.result import AuditResult
from tm2rnn.compiler.api import compile
from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.extras import require_extra
from tm2rnn.core.files import PathLike, ending_of, remembering_inputs
from tm2rnn.core.inputs import BOUNDARY, InputLike, Word, require_seconds, require_seed
from tm2rnn.core.names import cite, listing
from tm2rnn.core.outputs import PICTURE, OutputFile
from tm2rnn.core.torch_modules import is_from_to_torch, is_module
from tm2rnn.frontends.api import load
from tm2rnn.frontends.saving import spec_output
from tm2rnn.frontends.trained.reading import ModelOptions, read_model
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec
from tm2rnn.ir.trained import Cell, TrainedModel
from tm2rnn.runtime.progress import Progress, counting

if TYPE_CHECKING:
    from tm2rnn.analysis.auditing.search import Search
    from tm2rnn.analysis.auditing.trial import String, Trial

# Shares of the time limit.
_SHORT_STRINGS, _PROOF, _SHORTENING, _DIAGNOSIS = 0.1, 0.8, 0.2, 0.2
_UNFINISHED = "the proof was not finished, so a higher --time-limit may settle this"
_LATE = "the time ran out before the planned work did, so another run may differ"


@remembering_inputs()
def audit(
    target: Spec | Network | PathLike,
    model: Any,
    *,
    tokens: InputLike | None = None,
    cell: Cell | None = None,
    accept_class: int | None = None,
    time_limit: float = limits.DEFAULT_AUDIT_SECONDS,
    seed: int = 0,
    extract: PathLike | None = None,
    plot: PathLike | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> AuditResult:
    """Find a string on which a trained model is wrong, or prove that there is none.

    The model is a file of weights, a state dict or a PyTorch module. `tokens` lists the symbols in
    the order of its inputs, with `$` if it reads that first. `cell` says whether a plain RNN is
    relu or tanh, and `accept_class` which output means "member".

    `extract` names a file for the finite automaton that best describes the model, and `plot` one
    for a picture of the drift. Without `force`, each replaces only an earlier output.
    """
    require_seed(seed)
    require_seconds(time_limit)
    if not 0 < time_limit < math.inf:
        raise InputError(f"the time limit is a number of seconds above 0, not {time_limit!r}")
    time_limit = float(time_limit)
    require_extra("torch", "an audit")
    from tm2rnn.analysis.auditing.search import Search
    from tm2rnn.analysis.auditing.trial import Trial

    target = load(target) if isinstance(target, str | os.PathLike) else target
    network = compile(target)
    if network.signature.takes_count:
        raise InputError(f"{cite(network.name)} takes a number, and a model is judged on strings")
    usual = tuple(default_alphabet(target, network)[0])
    trained = read_model(model, ModelOptions(tokens, cell, accept_class), usual)
    alphabet, notes = _shared_alphabet(network, trained)
    spec_file = None if extract is None else spec_output(extract, force)
    picture = None if plot is None else _picture_output(plot, force)

    evaluator = StringEvaluator(
        network if target is network else target, alphabet, Question("accept")
    )
    effort = Effort(math.inf)
    trial = Trial(trained, reference_for(evaluator, alphabet, effort, bool(trained.next_tokens)))
    search = Search(trial, evaluator, seed)
    _require_a_question(trial)
    notes += _check_forward(model, trial, _patterns(trial, 2, 5, 19))
    notes += _on_empty_string(trial)
    with counting(progress, "strings") as report:
        result = _decide(trial, search, time_limit, report)
    if search.string:
        notes += _on_counterexample(model, trial, search.string)
    elif result.boxes:
        _check_forward(model, trial, _patterns(trial, 2, 5, 19, 300, 2_000))
    if search.mistake:
        is_plain = trained.cell in ("relu", "tanh") and cell is not None
        notes += _diagnose(trial, is_plain, max(_DIAGNOSIS * time_limit, 1))
    if spec_file:
        from tm2rnn.analysis.auditing.extraction import extract as learn

        automaton, extracted = learn(search, trial, time_limit)
        spec_file.write(str(automaton).encode())
        spec_file.stamp()
        result = replace(result, extracted=extracted)
    if picture and plot:
        picture.write(_drift(trial, search, ending_of(plot)[1:], notes))
    return replace(
        result,
        read_as=trained.description,
        notes=[*notes, *result.notes, *_on_limits(trial, result)],
    )


def _shared_alphabet(network: Network, model: TrainedModel) -> tuple[Word, list[str]]:
    """The tokens to try, and a note if the model has others, as for padding."""
    symbols, tokens = network.signature.symbols, [x for x in model.tokens if x != BOUNDARY]
    alphabet = tuple(symbol for symbol in symbols if symbol in tokens)
    # A machine declares its markers too, which no model need know.
    missing = [
        x for x in symbols if x not in tokens and not (network.signature.is_machine and alphabet)
    ]
    if missing or not alphabet:
        hint = f"they are {listing(model.tokens)}; correct --tokens"
        raise InputError(f"the model's tokens lack {listing(missing) or 'any symbol'}", hint=hint)
    others = [token for token in tokens if token not in alphabet]
    note = (
        f"strings with {listing(others)} are not tried, as {cite(network.name)} has no such token"
    )
    return alphabet, [note] * bool(others)


def _picture_output(path: PathLike, force: bool) -> OutputFile:
    if ending_of(path) not in (".png", ".svg"):
        hint = "end the name in .png or .svg"
        raise InputError(f"cannot tell what kind of picture {path} is to be", hint=hint)
    require_extra("matplotlib", "a picture")
    return OutputFile(path, PICTURE, force)


def _require_a_question(trial: "Trial") -> None:
    """A model that is asked to rank nothing would be proved right."""
    if trial.model.next_tokens and trial.reference.is_finite and not trial.has_rivals():
        raise InputError(
            "the model seems to give next-token logits, and every token may always come next",
            hint="for a classifier, give --accept-class K",
        )


def _patterns(trial: "Trial", *lengths: int) -> list["String"]:
    tokens = len(trial.inputs)
    return [tuple((at * at + size) // 2 % tokens for at in range(size)) for size in lengths]


def _check_forward(model: Any, trial: "Trial", strings: list["String"]) -> list[str]:
    """A module of ours is known to agree with its layers."""
    from tm2rnn.analysis.auditing.forward import check_forward

    if not is_module(model) or is_from_to_torch(model):
        return []
    return check_forward(model, trial, strings)


def _on_counterexample(model: Any, trial: "Trial", string: "String") -> Iterator[str]:
    _check_forward(model, trial, [*_patterns(trial, 2, 5, 19), string])
    if not all(map(math.isfinite, trial.own_outputs(string))):
        yield "on this string the model's state has grown until its outputs are infinite or NaN"


def _on_empty_string(trial: "Trial") -> Iterator[str]:
    if not trial.model.reads_boundary:
        outcome = "wrong" if trial.confirm(()) else "right"
        yield f"the verdict leaves out the empty string, on which the model happens to be {outcome}"


def _decide(trial: "Trial", search: "Search", seconds: float, report: Progress) -> AuditResult:
    from tm2rnn.analysis.auditing.boxes import prove_with_boxes
    from tm2rnn.analysis.auditing.shortening import shorten

    effort, boxes, notes = trial.effort, None, []
    with effort.overtime(seconds):
        with effort.share(_SHORT_STRINGS):
            search.try_all_short()
        if trial.reference.is_finite and not search.mistake:
            notes = [_UNFINISHED]
            with effort.share(_PROOF):
                boxes, notes = prove_with_boxes(trial), []
        for number in count():
            if boxes or search.mistake:
                break
            search.round(number)
            report(trial.judged)
    if boxes:
        return AuditResult(verdict="equivalent", boxes=boxes)
    if search.mistake:
        with effort.overtime(_SHORTENING * seconds):
            shorten(search, trial)
    length = search.right_up_to if search.right_up_to >= 0 else None
    covered = partial(AuditResult, length=length, sampled=trial.judged, longest=trial.longest)
    if not search.mistake:
        least, _ = search.closest
        return covered(
            verdict="same_so_far", margin=least if math.isfinite(least) else None, notes=notes
        )
    word, expected, found, margin = search.mistake
    return covered(
        verdict="differ",
        string=list(word),
        expected=expected,
        found=found,
        margin=margin,
        fails_from=len(word),
    )


def _diagnose(trial: "Trial", may_change_cell: bool, seconds: float) -> list[str]:
    from tm2rnn.analysis.auditing.diagnosis import Diagnosis

    diagnosis = Diagnosis(trial, may_change_cell)
    with trial.effort.overtime(seconds):
        diagnosis.make()
    return [diagnosis.note] if diagnosis.note else []


def _drift(trial: "Trial", search: "Search", form: str, notes: list[str]) -> bytes:
    from tm2rnn.analysis.auditing.picture import draw
    from tm2rnn.analysis.views.pictures.common import render

    string = search.closest[1] if search.string is None else search.string
    with trial.effort.overtime(math.inf):
        remarks, content = render(partial(draw, trial, string, bool(search.mistake)), form)
    notes += remarks
    return content


def _on_limits(trial: "Trial", result: AuditResult) -> Iterator[str]:
    if None in trial.reference.answers and not trial.model.next_tokens:
        yield "strings on which the spec gave no verdict were passed over"
    if trial.effort.was_late and result.verdict != "equivalent":
        yield _LATE
