"""The results of the commands that treat a network as a distribution."""

import math
from collections.abc import Iterable, Iterator

from tm2rnn.best_string import BestResult
from tm2rnn.cli.printing import note, print_json
from tm2rnn.distribution import CompareResult, Comparison, MassResult, SampleResult, ScoreResult
from tm2rnn.names import counted, in_quotes, printable, spell

_LONGEST_SHOWN = 200
_VERDICTS = {True: "accepted", False: "rejected", None: ""}


def _report(result: object, lines: Iterable[str], notes: Iterable[str], as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        for line in lines:
            print(line)
    for each in notes:
        note(each)


def _string(text: str) -> str:
    if len(text) <= _LONGEST_SHOWN:
        return in_quotes(text)
    return f"{in_quotes(text[:40])}… ({len(text):,} characters)"


def _weight(log_weight: float | None) -> str:
    """From the log, so that it never underflows."""
    if log_weight is None:
        return "0"
    if log_weight > -700:
        return f"{math.exp(log_weight):.12g}"
    if log_weight < -1e9:
        return f"e^{log_weight:.12g}"
    exponent, fraction = divmod(log_weight / math.log(10), 1)
    return f"{10**fraction:.5f}e{exponent:.0f}"


def scored(result: ScoreResult, as_json: bool) -> None:
    def lines() -> Iterator[str]:
        for each in result.scores:
            log = each.log_weight
            weight = "" if log is None else f"weight {_weight(log):<18}  log {log:<18.12g}"
            yield "  ".join(filter(None, (_VERDICTS[each.accepted], weight, _string(each.string))))

    unfinished = f"{counted(result.out_of_steps, 'run')} reached --max-steps, and gave no verdict"
    _report(result, lines(), result.notes + [unfinished] * bool(result.out_of_steps), as_json)


def sampled(result: SampleResult, max_length: int, as_json: bool) -> None:
    cut = (
        f"left out {counted(result.cut_off, 'string')} that had not ended by length {max_length:,}"
    )
    _report(
        result, map(printable, result.strings), result.notes + [cut] * bool(result.cut_off), as_json
    )


def found_best(result: BestResult, above: str | None, as_json: bool) -> None:
    if result.string is None:
        finding = (
            f"no string weighs more than {above}" if result.verdict == "no" else "no string found"
        )
    else:
        finding = f"{in_quotes(result.string)} weighs {_weight(result.log_weight)}"
        finding += ", the most so far" if result.verdict == "undecided" else ""
    lines = [f"{result.verdict}: {finding}"]
    if result.assignment is not None and result.missed is not None:
        lines += [f"  {spell(name)} = {value}" for name, value in result.assignment.items()]
        missed = (
            f"misses {counted(len(result.missed), 'row')}: {printable(', '.join(result.missed))}"
        )
        lines.append(f"it {missed if result.missed else 'meets every row'}")
    if bound := result.sampling:
        lines.append(
            f"from {counted(bound.samples, 'sample')}, with {bound.confidence:.0%} confidence: "
            f"a string heavier than {bound.weight:.3g} would have been drawn"
        )
        if bound.length is not None:
            lines[-1] += f", and all strings longer than {bound.length:,} weigh less than that"
    _report(result, lines, result.notes, as_json)


def bounded(result: MassResult, as_json: bool) -> None:
    line = f"all finite strings together weigh between {result.lower!r} and {result.upper!r}"
    _report(result, [f"{line} (counted up to length {result.length:,})"], result.notes, as_json)


def compared(result: CompareResult, as_json: bool) -> None:
    lines = (f"{printable(row.name)}: {_comparison(row)}" for row in result.results)
    _report(result, lines, result.notes, as_json)


def _comparison(row: Comparison) -> str:
    if row.string is not None:
        expected, found = _weight(row.log_expected), _weight(row.log_found)
        closeness = " (they part in later digits)" if expected == found else ""
        return f"differs on {in_quotes(row.string)}: expected {expected}, found {found}{closeness}"
    if row.length is None:
        return "equivalent" if row.verdict == "equivalent" else "the same, to within rounding"
    agreement = f"the same on every string up to length {row.length:,}"
    return (
        f"undecided, as the budget ran out: {agreement}"
        if row.verdict == "undecided"
        else agreement
    )
