"""`compare`."""

from typing import Literal

from tm2rnn.cli import options
from tm2rnn.cli.exits import exit_on_failure
from tm2rnn.cli.loading import Loader, takes_specs
from tm2rnn.cli.options import argument, option
from tm2rnn.cli.output import report
from tm2rnn.cli.progress import progress_bar
from tm2rnn.core import limits


@takes_specs
def compare(
    reference: str = argument("REFERENCE", "A spec in any format, or a saved network."),
    others: list[str] = argument("OTHER...", "Those to compare with it."),
    on: Literal["accept", "output", "weights"] | None = option(
        "--on", "What must be the same.", unset="accept, or else output"
    ),
    alphabet: str | None = option(
        "--alphabet SYMBOLS",
        "What to make strings of, as 01 or 'if then'.",
        unset="the reference's",
    ),
    inputs: str | None = option(
        "--inputs F", "Compare only on the lines of this file, or on the members of this spec."
    ),
    store: str | None = option("--store NAME", "The store that holds a machine's output."),
    max_length: int | None = option(
        "--max-length L", "Try every string up to this length.", unset="some long ones too"
    ),
    max_steps: int | None = option(
        "--max-steps N", "Stop a machine after this many steps.", unset=limits.DEFAULT_MAX_STEPS
    ),
    max_prefixes: int = options.MAX_PREFIXES,
    csv: str | None = option("--csv F", "Write the rows for a spreadsheet too."),
    force: bool = options.FORCE,
    as_json: bool = options.JSON,
    *,
    load: Loader,
) -> None:
    """Find where each spec first differs from a reference."""
    from tm2rnn.analysis.comparison.api import compare_with
    from tm2rnn.analysis.comparison.options import CompareOptions
    from tm2rnn.cli.reports.compare import comparison_lines

    settings = CompareOptions(on, alphabet, inputs, store, max_length, max_steps, max_prefixes)
    with progress_bar("comparing", max_length, unit="lengths") as progress:
        result = compare_with(load.one_of_many, reference, others, settings, csv, force, progress)
    report(result, comparison_lines(result), as_json, result.notes)
    exit_on_failure(*(row.verdict for row in result.results))
