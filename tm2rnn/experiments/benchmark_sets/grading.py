"""`grade`: marks anyone's answers to a set. A string is marked by its exact weight."""

import math
from collections import defaultdict
from collections.abc import Collection

from tm2rnn.analysis.weighted.api import score
from tm2rnn.analysis.weighted.thresholds import beats
from tm2rnn.compiler.lowering.program_parts import scored_rows
from tm2rnn.core.errors import InputError
from tm2rnn.core.files import PathLike
from tm2rnn.core.inputs import Word
from tm2rnn.experiments.benchmark_sets.claims import read_claims
from tm2rnn.experiments.benchmark_sets.formats import Claim
from tm2rnn.experiments.benchmark_sets.reading import SavedInstance, read_instances
from tm2rnn.experiments.benchmark_sets.scores import Grade, GradeResult, Level, Verdict
from tm2rnn.experiments.reductions.folder import NETWORK
from tm2rnn.experiments.verifiers.files import MODEL, fault_in
from tm2rnn.frontends.source import load_network
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.api import run
from tm2rnn.runtime.progress import Progress, counting

_ASKING_FOR_A_STRING = ("best-string", "acceptance")


def grade(folder: PathLike, answers: PathLike, *, progress: Progress | None = None) -> GradeResult:
    """`folder` is from `generate` or `reduce`.

    `answers` is a file of JSON Lines with claims about it, or a verifier's results.
    """
    instances = read_instances(folder)
    claims = read_claims(answers, instances)
    grades, without_string = dict[str, Grade](), 0
    with counting(progress, "instances") as report:
        for name, saved in instances.items():
            claim = claims.get(name)
            grades[name] = (
                _grade(name, saved, claim) if claim else Grade(name, "missing", "no line names it")
            )
            if grades[name].verdict == "right" and saved.question in _ASKING_FOR_A_STRING:
                without_string += claim == Claim(answer=True, string=None)
            report(len(grades))

    def level_of(names: Collection[str], level: int | None, variables: int | None) -> Level:
        truths = [instances[name].truth for name in names]
        return Level.of(level, variables, [grades[name] for name in names], truths)

    by_level = defaultdict(list)
    for name, saved in instances.items():
        by_level[saved.level].append(name)
    levels = [level_of(x, level, instances[x[-1]].variables) for level, x in by_level.items()]
    whole = level_of(instances, None, None)
    counts = whole.right, whole.wrong, whole.missing, whole.unknown
    return GradeResult(*counts, without_string, whole.blind, levels, list(grades.values()))


def _grade(name: str, saved: SavedInstance, claim: Claim) -> Grade:
    network_file = saved.own_file(NETWORK)
    if claim.point is not None:
        fault = fault_in(claim.point, saved.own_file(MODEL).read_bytes())
        return Grade(name, *_mark(saved, claim, not fault, fault or "the point meets the property"))
    if claim.string is None:
        return Grade(name, *_mark_answer(saved, claim.answer, "no string was given"))
    if saved.question not in _ASKING_FOR_A_STRING:
        return Grade(
            name, *_mark_answer(saved, claim.answer, "this question does not judge a string")
        )
    network = load_network(network_file)
    try:
        tokens = network.read_input(claim.string).symbols
    except InputError as error:
        fault = "has no weight" if saved.question == "best-string" else "is no input"
        marked = _mark(saved, claim, False, f"the string {fault}: {error.message}")
        return Grade(name, *marked, 0.0 if saved.question == "best-string" else None)
    if saved.question == "acceptance":
        return Grade(name, *_mark(saved, claim, *_run(saved, network, tokens)))
    verdict, reason = _mark(saved, claim, *_weigh(saved, network, tokens))
    return Grade(name, verdict, reason, _share(saved, network, tokens), _rows_missed(saved, tokens))


def _mark(
    saved: SavedInstance, claim: Claim, is_witness: bool | None, finding: str
) -> tuple[Verdict, str]:
    if is_witness:
        if claim.answer is False:
            return "wrong", f"the answer given is false, yet {finding}"
        return "right", finding + ", though the stored answer is false" * (saved.truth is False)
    if claim.answer and is_witness is False:
        return "wrong", finding
    if claim.answer and saved.truth is not False:
        return "unknown", finding
    return _mark_answer(saved, claim.answer, finding)


def _mark_answer(saved: SavedInstance, answer: bool | None, finding: str) -> tuple[Verdict, str]:
    if answer is None:
        return "unknown", f"no answer was given, and {finding}"
    if saved.truth is None:
        return "unknown", f"the true answer is not known, and {finding}"
    truth = f"the answer is {'true' if saved.truth else 'false'}"
    return ("right", f"{truth}, and {finding}") if answer == saved.truth else ("wrong", truth)


def _run(saved: SavedInstance, network: Network, tokens: Word) -> tuple[bool, str]:
    asked = saved.description
    if len(tokens) != asked.length or not set(tokens) <= set(asked.symbols or ()):
        return False, "the string is not one of the inputs that the question is about"
    accepts = bool(run(network, list(tokens), max_steps=asked.steps or 0).accepted)
    return accepts, f"the string is {'accepted' if accepts else 'not accepted'} in time"


def _share(saved: SavedInstance, network: Network, tokens: Word) -> float | None:
    if saved.best is None:
        return None
    found, best = score(network, [list(tokens), saved.best]).scores
    assert found.log_weight is not None
    assert best.log_weight is not None
    return math.exp(min(found.log_weight - best.log_weight, 0))


def _rows_missed(saved: SavedInstance, tokens: Word) -> int | None:
    is_assignment = len(tokens) == saved.description.length and set(tokens) <= {"0", "1"}
    if not (is_assignment and (program := saved.program())):
        return None
    bits = list(map(int, tokens))
    return sum(not row.holds(bits) for row in scored_rows(program))


def _weigh(saved: SavedInstance, network: Network, tokens: Word) -> tuple[bool | None, str]:
    is_above = beats(network, tokens, saved.threshold())
    if is_above is None:
        return None, "the string's weight is too close to the threshold to tell them apart"
    return is_above, f"the string {'beats' if is_above else 'does not beat'} the threshold"
