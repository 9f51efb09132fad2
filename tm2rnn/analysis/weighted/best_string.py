"""Runs the search that `best` asks for, and says what its result proves."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from tm2rnn.analysis.weighted.sampling import Sampler
from tm2rnn.analysis.weighted.searching import Search, ThresholdBeaten, TooManyTies
from tm2rnn.compiler.api import compile
from tm2rnn.compiler.programs import threshold_for
from tm2rnn.core import limits
from tm2rnn.core.budget import BudgetExceeded
from tm2rnn.core.display import Tabulated
from tm2rnn.core.errors import InputError
from tm2rnn.core.exact import ONE, Rational, to_fraction
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec
from tm2rnn.runtime.backends.config import BackendConfig
from tm2rnn.runtime.prepare import can_hold
from tm2rnn.runtime.progress import Progress, reporting_interruption
from tm2rnn.runtime.scoring.prefixes import Threshold, as_floats
from tm2rnn.runtime.scoring.softmax import to_float
from tm2rnn.runtime.scoring.states import PrefixBudget, WeightedGraph, notes_on
from tm2rnn.specs.program import Program
from tm2rnn.specs.rows import Row

Method: TypeAlias = Literal["exact", "greedy", "beam", "sample"]
Verdict: TypeAlias = Literal["optimal", "heuristic", "yes", "no", "undecided"]

_RISK = 0.01
_DEFAULT_SAMPLES = 1_000


@dataclass(frozen=True)
class SamplingBound:
    """`weight` and `length` each hold with probability at least `confidence`."""

    samples: int
    confidence: float
    weight: float
    """A given string heavier than this was among the samples."""
    length: int | None
    """Longer strings weigh less than `weight` in all. None if a sample was cut off."""


@dataclass(frozen=True)
class BestResult(Tabulated):
    verdict: Verdict
    string: str | None
    weight: float | None
    log_weight: float | None
    assignment: dict[str, int] | None
    """For a 0-1 program: the string, by variable name."""
    missed: list[str] | None
    """The names of the rows that the assignment misses."""
    sampling: SamplingBound | None
    notes: list[str]
    objective: Fraction | None = None
    """For a program with an objective: its value at the assignment."""


class SearchOptions(NamedTuple):
    """The arguments of `best`, once checked."""

    method: Method
    threshold: Rational | None
    length: int | None
    max_length: int
    max_prefixes: int
    width: int
    samples: int | None
    seed: int
    backend: BackendConfig | None
    """None lets exact search change to NumPy if many prefixes tie."""


def find_best(
    target: Spec | Network, options: SearchOptions, progress: Progress | None
) -> BestResult:
    if not isinstance(target, Program):
        return _search(compile(target), options, None, progress)
    names = list(map(str, target.variables))
    doubts = [each.message for each in target.objective.doubts()] if target.objective else []
    result = _search(compile(target), options, len(names), progress)
    result = replace(result, notes=[*result.notes, *doubts])
    if result.string is None or len(result.string) != len(names):
        return result
    bits = list(map(int, result.string))
    if result.verdict == "optimal" and target.is_solved_by(bits):
        # Every solution has the same weight, so the objective chooses among them.
        bits, is_proved = _best_solution(target, bits, options, progress)
        if not is_proved:
            why = "the budget ran out before it was shown that no solution has a better objective"
            result = replace(result, verdict="undecided", notes=[*result.notes, why])
    unfixed = [f"{names[at]} = {value}" for at, value in target.fixed.items() if bits[at] != value]
    return replace(
        result,
        string="".join(map(str, bits)),
        assignment=dict(zip(names, bits, strict=True)),
        missed=[str(row.name) for row in target.missed_rows(bits)] + unfixed,
        objective=None if target.objective is None else to_fraction(target.objective.value(bits)),
    )


def _best_solution(
    program: Program, bits: list[int], options: SearchOptions, progress: Progress | None
) -> tuple[list[int], bool]:
    """Bisects on a row that bounds the objective. Also says whether every search was decided."""
    if (objective := program.objective) is None:
        return bits, True
    scale = math.lcm(*(int(each.denominator) for each in objective.terms.values()))
    scale *= -1 if objective.maximise else 1
    costs = {at: int(each * scale) for at, each in objective.terms.items() if each}
    least = sum(cost for cost in costs.values() if cost < 0)
    while least < (reached := sum(cost for at, cost in costs.items() if bits[at])):
        bound = (least + reached - 1) // 2
        bounded = replace(program, rows=(*program.rows, Row("objective", costs, None, bound)))
        question = options._replace(threshold=threshold_for(bounded, "gap"), length=len(bits))
        found = _search(compile(bounded), question, None, progress)
        if found.verdict == "undecided":
            return bits, False
        if found.string is None:
            least = bound + 1
        else:
            bits = list(map(int, found.string))
    return bits, True


def _search(
    network: Network, options: SearchOptions, likely_length: int | None, progress: Progress | None
) -> BestResult:
    """Exact search starts from a string of the likely length, if one is given."""
    graph = WeightedGraph(network, PrefixBudget(options.max_prefixes, progress))
    threshold = None if options.threshold is None else Threshold(options.threshold)
    search = Search(graph, threshold, options.length, options.max_length)
    sampler = Sampler(graph, options.seed)
    verdict: Verdict
    try:
        with reporting_interruption(lambda: graph.budget.visited, "prefixes"):
            match options.method:
                case "exact":
                    if likely_length is not None and options.length is None:
                        search.seed(min(likely_length, options.max_length))
                    is_finished = _exact(search, options.backend)
                case "greedy":
                    is_finished = search.greedy()
                case "beam":
                    is_finished = search.beam(options.width)
                case "sample":
                    samples = options.samples or _samples_for(options.threshold)
                    is_finished = search.sample(sampler, samples)
        verdict, why = _verdict(search, options, is_finished)
    except ThresholdBeaten:
        verdict, why = "yes", ""
    except BudgetExceeded as exceeded:
        spent = f"the search spent its budget of {options.max_prefixes:,} prefixes"
        verdict, why = "undecided", str(exceeded) or spent

    found = None if verdict == "no" else search.best
    weight, log_weight = as_floats(to_float(found.log_weight)) if found else (None, None)
    string = graph.text(found.tokens()[:-1]) if found else None
    sampling = _sampling_bound(sampler) if sampler.drawn and verdict != "yes" else None
    notes = notes_on(network) + ([why] if why else [])
    return BestResult(verdict, string, weight, log_weight, None, None, sampling, notes)


def _exact(search: Search, backend: BackendConfig | None) -> bool:
    if search.graph.network.readouts.overflow:
        if backend and backend.is_batched:
            raise InputError(
                f"the {backend.name} back end cannot search a network that may overflow",
                hint="leave it out",
            )
        return search.exact(may_give_up=False)
    if not (backend and backend.is_batched):
        arrays = BackendConfig("numpy")
        try:
            return search.exact(may_give_up=not backend and can_hold(search.graph.network, arrays))
        except TooManyTies:
            search.graph.reset()
            backend = arrays
    from tm2rnn.analysis.weighted.batch_search import BatchSearch

    return BatchSearch(search, backend).exact()


def _verdict(search: Search, options: SearchOptions, is_finished: bool) -> tuple[Verdict, str]:
    """The verdict of a search that returned, and the reason if that verdict is `undecided`."""
    if not is_finished:
        return "undecided", f"the search reached the greatest length, {options.max_length:,}"
    if options.method != "exact":
        if search.best and options.threshold is None:
            return "heuristic", ""
        no_proof = "found no such string, which does not show that there is none"
        return "undecided", f"{options.method} decoding {no_proof}"
    if search.is_unsure:
        return "undecided", "two weights are too close to tell apart"
    if options.threshold is not None:
        return "no", ""
    return ("optimal", "") if search.best else ("undecided", "no string has that length")


def _samples_for(threshold: Rational | None) -> int:
    """Enough samples to find a string above the threshold, except with probability _RISK."""
    if threshold is None:
        return _DEFAULT_SAMPLES
    needed = math.log(1 / _RISK)
    if threshold * limits.SAMPLES < needed:
        return limits.SAMPLES
    return math.ceil(needed / float(min(threshold, ONE)))


def _sampling_bound(sampler: Sampler) -> SamplingBound:
    """n samples all miss an event of probability p with probability at most e^(-n p)."""
    return SamplingBound(
        samples=sampler.drawn,
        confidence=1 - _RISK,
        weight=min(1.0, math.log(1 / _RISK) / sampler.drawn),
        length=None if sampler.cut_off else sampler.longest,
    )
