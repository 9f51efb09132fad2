"""The report of `audit`."""

from collections.abc import Iterator, Sequence

from tm2rnn.analysis.auditing.result import AuditResult
from tm2rnn.core.inputs import BOUNDARY, join_symbols
from tm2rnn.core.names import counted, in_quotes, printable, spell


def audit_lines(
    result: AuditResult, alphabet: Sequence[str], extract: str | None, plot: str | None
) -> Iterator[str]:
    if result.string is not None:
        text = in_quotes(join_symbols(result.string, alphabet))
        answers = f"expected {_answer(result.expected)}, found {_answer(result.found)}"
        yield f"differs on {text}: {answers}, by a margin of {result.margin:.3g}"
        right = f", and right on all strings to length {result.length:,}" if result.length else ""
        yield f"the model was found wrong from length {result.fails_from:,}{right}"
    elif result.boxes:
        yield "equivalent: the model is right on strings of every length, however its sums round"
        yield f"boxes of hidden states in the proof: {result.boxes:,}"
    else:
        searched = f"{counted(result.sampled, 'string')} up to length {result.longest:,}"
        yield f"the same so far: on every string up to length {result.length:,}, and on {searched}"
        least = "" if result.margin is None else f"; the least margin was {result.margin:.3g}"
        yield f"this is no proof{least}"
    yield f"the model was read as {result.read_as}"
    if (found := result.extracted) and extract:
        yield (
            f"saved an automaton of {counted(found.states, 'state')} to {printable(extract)}; "
            f"it agrees with the model on {int(found.agreement * 10_000) / 10_000:.2%} of "
            f"{counted(found.strings, 'fresh string')}"
        )
    if plot:
        yield f"saved the drift to {printable(plot)}"


def _answer(answer: bool | list[str] | None) -> str:
    if isinstance(answer, list):
        return " or ".join("the end" if x == BOUNDARY else spell(x) for x in answer) + " next"
    return "accepted" if answer else "rejected"
