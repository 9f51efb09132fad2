"""The report of `entropy`: one table for all tasks, and a spec's excess by length below it."""

import math
from collections.abc import Iterator, Sequence

from tm2rnn.cli.output import aligned
from tm2rnn.core.names import counted, printable
from tm2rnn.experiments.entropy.results import NATS_A_BIT, EntropyResult, Excess, TaskEntropy

_BANDS = 3


def entropy_lines(result: EntropyResult, nats: bool) -> Iterator[str]:
    scale, unit = (NATS_A_BIT, "nats") if nats else (1.0, "bits")
    yield f"upper bounds on entropy: cross-entropy on test data, in {unit}"
    known = [task for task in result.tasks if task.excess_by_length]
    header = ["name", "task", "per", "bound", "learner", "95% interval", "spread", "counts"]
    header += ["unknown", "true", "gap"] if known else ["unknown"]
    rows = [header, *(row[: len(header)] for task in result.tasks for row in _rows(task, scale))]
    yield from aligned(rows, left_aligned=3)
    for task in known:
        yield (
            f"\n{printable(task.name)}: excess {unit} a string, for an {task.cell} of width "
            f"{task.width:,} trained up to length {task.longest_trained:,}"
        )
        yield from aligned(list(_bands(task, scale)), left_aligned=1)


def _rows(task: TaskEntropy, scale: float) -> list[list[str]]:
    def plain(bits: float | None) -> str:
        return "-" if bits is None else _number(bits * scale)

    def with_error(bits: float | None, error: float | None) -> str:
        return f"{plain(bits)} ± {plain(error)}" if error else plain(bits)

    def figures(bound: float, bits: float, interval: tuple[float, float]) -> list[str]:
        return [plain(bound), plain(bits), " to ".join(map(plain, interval))]

    token = figures(task.bound_bits_per_token, task.bits_per_token, task.interval_bits_per_token)
    token += [plain(task.spread_bits_per_token), plain(task.baseline_bits_per_token)]
    sequence = figures(
        task.bound_bits_per_sequence, task.bits_per_sequence, task.interval_bits_per_sequence
    )
    true = with_error(task.true_bits_per_sequence, task.true_error)
    gap = with_error(task.gap_bits_per_sequence, task.gap_error)
    return [
        [printable(task.name), task.task, "token", *token, f"{task.unknown_share:.1%}", "", ""],
        ["", "", "sequence", *sequence, "", "", "", true, gap],
    ]


def _number(value: float) -> str:
    return f"{value:z.3f}" if abs(value) < 1e6 else f"{value:.1e}"


def _bands(task: TaskEntropy, scale: float) -> Iterator[list[str]]:
    """A row for each band of lengths: first those seen in training, and then the longer ones."""
    points = task.excess_by_length or []
    seen = [each for each in points if each.length <= task.longest_trained]
    for part, suffix in ((seen, ""), (points[len(seen) :], ", longer")):
        size = max(math.ceil(len(part) / _BANDS), 1)
        for band in (part[start : start + size] for start in range(0, len(part), size)):
            first, last = band[0].length, band[-1].length
            lengths = f"length {first:,}" if first == last else f"lengths {first:,} to {last:,}"
            strings = sum(each.strings for each in band)
            yield [f"  {lengths}{suffix}", _mean(band, scale), counted(strings, "string")]


def _mean(band: Sequence[Excess], scale: float) -> str:
    totals = [each.bits * each.strings for each in band if each.bits is not None]
    if len(totals) < len(band):
        return "overflow"
    return _number(sum(totals) / sum(each.strings for each in band) * scale)
