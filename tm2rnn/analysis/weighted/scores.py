"""Scores a list of strings, and says why any of them got no weight or verdict."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from tm2rnn.analysis.string_files import read_inputs
from tm2rnn.analysis.weighted.per_token import TokenScore, score_positions
from tm2rnn.core.display import Tabulated
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import InputLike, Word, join_symbols
from tm2rnn.core.names import cite, counted
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.backends.config import BackendConfig
from tm2rnn.runtime.initial_state import InitialStates
from tm2rnn.runtime.progress import Progress, counting
from tm2rnn.runtime.results import RunResult, at_depth
from tm2rnn.runtime.runner import Runner, RunPlan, run_network
from tm2rnn.runtime.scoring.prefixes import as_floats
from tm2rnn.runtime.scoring.states import notes_on
from tm2rnn.runtime.scoring.strings import score_strings

_MISMATCHES_LISTED = 10
_NO_VERDICTS = "{} has no 'accept', so it gives no verdicts"
_NAME_A_STATE = "if stopping in some state means yes, name it with --accept"


@dataclass(frozen=True, slots=True)
class Score:
    string: str
    weight: float | None
    log_weight: float | None
    accepted: bool | None
    positions: list[TokenScore] | None = None


@dataclass(frozen=True)
class Mismatch:
    number: int
    """Which string it is, from 1."""
    string: str
    label: bool
    accepted: bool


@dataclass(frozen=True)
class ScoreResult(Tabulated):
    scores: list[Score]
    out_of_steps: int
    """How many of a machine's runs reached the step limit, and so have no verdict."""
    precision_exhausted: int
    """How many strings have no weight or verdict, since floats might have rounded on them."""
    notes: list[str]
    mismatches: int | None = None
    """With labels: how many verdicts contradict their labels."""
    first_mismatches: list[Mismatch] = field(default_factory=list)
    no_verdict: int = 0
    """How many other strings got no verdict: `accept` was not 0 or 1, or `halt` never came."""
    overflow: int = 0
    """How many strings have no weight or verdict, since a bounded store overflowed."""

    @property
    def unanswered(self) -> int:
        return self.out_of_steps + self.precision_exhausted + self.no_verdict + self.overflow


def require_verdicts(network: Network) -> None:
    if not network.signature.has_verdict:
        hint = _NAME_A_STATE if network.signature.is_machine else None
        raise InputError(_NO_VERDICTS.format(cite(network.name)), hint=hint)


def with_mismatches(result: ScoreResult, labels: Sequence[bool]) -> ScoreResult:
    """A string without a verdict is no mismatch."""
    wrong = [
        Mismatch(number, score.string, label, score.accepted)
        for number, (score, label) in enumerate(zip(result.scores, labels, strict=True), start=1)
        if score.accepted is not None and score.accepted != label
    ]
    return replace(result, mismatches=len(wrong), first_mismatches=wrong[:_MISMATCHES_LISTED])


def score_tokens(
    network: Network,
    words: Sequence[Word],
    per_token: bool,
    backend: BackendConfig,
    progress: Progress | None,
) -> ScoreResult:
    positions: Sequence[list[TokenScore] | None] = [None] * len(words)
    with counting(progress, "tokens") as report:
        if per_token:
            scored, positions = score_positions(network, words, backend, report)
        else:
            scored = score_strings(network, words, backend, report)
    texts = (join_symbols(word, network.alphabet) for word in words)
    scores = [
        Score(text, *as_floats(each.log_weight), each.accepted, own)
        if each
        else Score(text, None, None, None, own)
        for text, each, own in zip(texts, scored, positions, strict=True)
    ]
    exhausted, undecided = [at for at, each in enumerate(scored) if each is None], []
    if network.signature.has_verdict:
        if network.readouts.halt:
            scores = list(_decided_at_halt(network, words, scores, backend))
        undecided = [at for at, each in enumerate(scores) if scored[at] and each.accepted is None]

    def run_of(at: int) -> RunResult:
        return run_network(network, words[at], None, 0, backend)

    # A bounded network never rounds, unless it has been edited or the type is too coarse.
    overflowed = []
    if network.readouts.overflow and exhausted and run_of(exhausted[0]).outcome == "overflow":
        overflowed, exhausted = exhausted, []
    notes = notes_on(network) + _explain(exhausted, undecided, overflowed, run_of)
    return ScoreResult(
        scores, 0, len(exhausted), notes, no_verdict=len(undecided), overflow=len(overflowed)
    )


def _decided_at_halt(
    network: Network, words: Sequence[Word], scores: Sequence[Score], backend: BackendConfig
) -> Iterator[Score]:
    """As in `run`, the verdict is read when `halt` fires, and there is none before."""
    runner = Runner(network, backend)
    for word, each in zip(words, scores, strict=True):
        ended = runner.run(network.initial, RunPlan.for_tokens(network, word, 0))
        positions = each.positions and [
            replace(position, accepted=ended.accepted if time >= ended.steps else None)
            for time, position in enumerate(each.positions, start=1)
        ]
        accepted = None if each.log_weight is None else ended.accepted
        yield replace(each, accepted=accepted, positions=positions)


def score_machine(
    network: Network,
    strings: Sequence[InputLike],
    max_steps: int,
    backend: BackendConfig,
    progress: Progress | None,
) -> ScoreResult:
    runner, plan = Runner(network, backend), RunPlan.for_tokens(network, None, max_steps)
    store, inputs = network.input_store, read_inputs(network, strings)
    scores: list[Score] = []
    unanswered: dict[str, list[int]] = defaultdict(list)
    first_results: dict[int, RunResult] = {}
    with counting(progress, "steps") as report:
        results = runner.run_all(InitialStates(network, backend).states(inputs), plan, report)
        for at, (given, result) in enumerate(zip(inputs, results, strict=True)):
            scores.append(Score(given.text(store), None, None, result.accepted))
            if result.accepted is None:
                unanswered[result.outcome].append(at)
                first_results.setdefault(unanswered[result.outcome][0], result)
    exhausted, undecided = unanswered["precision_exhausted"], unanswered["halted"]
    overflowed, has_verdict = unanswered["overflow"], network.signature.has_verdict
    notes = [] if has_verdict else [f"{_NO_VERDICTS.format(cite(network.name))}; {_NAME_A_STATE}"]
    notes += _explain(exhausted, undecided * has_verdict, overflowed, first_results.__getitem__)
    out_of_steps = len(unanswered["out_of_steps"])
    return ScoreResult(
        scores,
        out_of_steps,
        len(exhausted),
        notes,
        no_verdict=len(undecided),
        overflow=len(overflowed),
    )


def _explain(
    exhausted: Sequence[int],
    undecided: Sequence[int],
    overflowed: Sequence[int],
    run_of: Callable[[int], RunResult],
) -> list[str]:
    """Notes on the strings without an answer, which are given by index."""
    notes = []
    if exhausted:
        first = run_of(exhausted[0])
        notes.append(
            f"precision was exhausted on {counted(len(exhausted), 'string')}, first on string "
            f"{exhausted[0] + 1:,} after {counted(first.steps, 'step')}{at_depth(first.depth)}; "
            "exact numbers have no limit"
        )
    for strings, ending in ((undecided, "got no verdict"), (overflowed, "overflowed")):
        if strings:
            notes.append(
                f"{counted(len(strings), 'string')} {ending}; on string {strings[0] + 1:,}, "
                + "; ".join(run_of(strings[0]).notes)
            )
    return notes
