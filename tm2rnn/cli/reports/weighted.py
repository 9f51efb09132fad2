"""The reports of `score` and `best`."""

import math
from collections.abc import Iterator, Sequence

from tm2rnn.analysis.weighted.best_string import BestResult
from tm2rnn.analysis.weighted.per_token import TokenScore
from tm2rnn.analysis.weighted.scores import ScoreResult
from tm2rnn.cli.output import aligned, note, report
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.core.names import counted, in_quotes, printable, spell
from tm2rnn.runtime.scoring.states import UNIFORM

VERDICTS = {True: "accepted", False: "rejected", None: ""}

_LONGEST_SHOWN = 200


def format_string(text: str) -> str:
    if len(text) <= _LONGEST_SHOWN:
        return in_quotes(text)
    return f"{in_quotes(text[:40])}… ({len(text):,} characters)"


def format_weight(log_weight: float | None, digits: int = 12) -> str:
    """Works from the logarithm, since the weight itself may be too small for a float."""
    if log_weight is None:
        return "0"
    if log_weight > -700:
        return f"{math.exp(log_weight):.{digits}g}"
    if log_weight < -1e9:
        return f"e^{log_weight:.12g}"
    exponent, fraction = divmod(log_weight / math.log(10), 1)
    return f"{10**fraction:.5f}e{exponent:.0f}"


def report_scores(result: ScoreResult, as_json: bool) -> None:
    # With labels no weight is printed, so it does not matter that the weights are uniform.
    notes = [each for each in result.notes if result.mismatches is None or UNIFORM not in each]
    report(result, _scores(result), as_json, notes)
    if result.out_of_steps:
        note(f"{counted(result.out_of_steps, 'run')} reached --max-steps, and gave no verdict")


def _scores(result: ScoreResult) -> Iterator[str]:
    for each in result.scores:
        if result.mismatches is None or each.positions is not None:
            log = each.log_weight
            weight = "" if log is None else f"weight {format_weight(log):<18}  log {log:<18.12g}"
            is_lacking = each.accepted is None and (log is None or result.no_verdict)
            verdict = "no verdict" if is_lacking else VERDICTS[each.accepted]
            yield "  ".join(filter(None, (verdict, weight, format_string(each.string))))
            yield from _positions(each.positions or ())
    if result.mismatches is not None:
        yield from _against_labels(result, result.mismatches)


def _positions(positions: Sequence[TokenScore]) -> Iterator[str]:
    def next_token(token: str) -> str:
        return "end" if token == BOUNDARY else spell(token)

    def cells(each: TokenScore) -> tuple[str, ...]:
        logs = each.log_distribution.items()
        viable = " ".join(map(next_token, each.viable or ())) or "nothing"
        return (
            "at first" if each.token == BOUNDARY else f"after {spell(each.token)}",
            VERDICTS[each.accepted],
            "" if each.output is None else f"emits {spell(each.output)}",
            "" if each.viable is None else f"viable: {viable}",
            ", ".join(f"{next_token(token)} {format_weight(log, 6)}" for token, log in logs),
        )

    yield from (f"  {line}" for line in aligned(list(map(cells, positions))))


def _against_labels(result: ScoreResult, mismatches: int) -> Iterator[str]:
    for each in result.first_mismatches:
        finding = f"is labelled {each.label:d}, but {VERDICTS[each.accepted]}"
        yield f"string {each.number:,} {finding}: {format_string(each.string)}"
    undecided = result.unanswered
    counts = {
        "matched": len(result.scores) - mismatches - undecided,
        "did not": mismatches,
        "had no verdict": undecided,
    }
    shown = (f"{count:,} {what}" for what, count in counts.items() if count or what == "matched")
    yield f"{counted(len(result.scores), 'label')}: {', '.join(shown)}"


def best_lines(result: BestResult, above: str | None) -> Iterator[str]:
    if result.string is not None:
        finding = f"{in_quotes(result.string)} weighs {format_weight(result.log_weight)}"
        finding += ", the most so far" if result.verdict == "undecided" else ""
    elif result.verdict == "no":
        finding = f"no string weighs more than {above}"
    else:
        finding = "no string found"
    yield f"{result.verdict}: {finding}"
    if result.assignment is not None and (missed := result.missed) is not None:
        yield from (f"  {spell(name)} = {value}" for name, value in result.assignment.items())
        misses = f"misses {counted(len(missed), 'row')}: {printable(', '.join(missed))}"
        objective = "" if result.objective is None else f", and its objective is {result.objective}"
        yield f"it {misses if missed else 'meets every row'}{objective}"
    if bound := result.sampling:
        line = (
            f"from {counted(bound.samples, 'sample')}, with {bound.confidence:.0%} confidence: "
            f"a string heavier than {bound.weight:.3g} would have been drawn"
        )
        if bound.length is not None:
            line += f", and all strings longer than {bound.length:,} weigh less than that"
        yield line
