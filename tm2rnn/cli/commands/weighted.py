"""`score`, `sample`, `best` and `mass`."""

from typing import Literal

import typer

import tm2rnn
from tm2rnn.cli import options
from tm2rnn.cli.exits import DIFFERENT, NO_ANSWER
from tm2rnn.cli.loading import Loader, takes_models
from tm2rnn.cli.options import Backend, Dtype, argument, option
from tm2rnn.cli.output import note, report
from tm2rnn.cli.progress import progress_bar
from tm2rnn.core import limits
from tm2rnn.core.names import counted, printable


@takes_models
def score(
    spec: str = options.SPEC_OR_NETWORK,
    strings: list[str] | None = argument(
        "[STRING]...", "The strings, unless --file has them.", None
    ),
    file: str | None = option("--file F", "Score each line; an empty one is the empty string."),
    labels: str | None = option("--labels F", "Check the verdicts against lines of 1 and 0."),
    per_token: bool = option("--per-token", "Add what the network says after each token.", False),
    max_steps: int = options.MAX_STEPS,
    backend: Backend | None = options.BACKEND,
    device: str | None = options.DEVICE,
    dtype: Dtype = options.DTYPE,
    cells: int | None = options.CELLS,
    robust: bool = options.ROBUST,
    as_json: bool = options.JSON,
    *,
    load: Loader,
) -> None:
    """Give the weight and verdict of each string."""
    from tm2rnn.analysis.string_files import StringError, read_labels, read_strings
    from tm2rnn.cli.reports.weighted import report_scores

    if not strings and file is None:
        raise tm2rnn.InputError("there is no string to score", hint="give some, or --file F")
    given = [*(strings or ()), *(() if file is None else read_strings(file))]
    expected = None if labels is None else read_labels(labels, len(given))
    with progress_bar("scoring", None, unit="tokens") as progress:
        try:
            result = tm2rnn.score(
                load(spec),
                given,
                labels=expected,
                per_token=per_token,
                max_steps=max_steps,
                backend=backend,
                device=device,
                dtype=dtype,
                cells=cells,
                robust=robust,
                progress=progress,
            )
        except StringError as error:
            if (line := error.number - len(strings or ())) > 0:
                raise tm2rnn.InputError(f"{file}:{line}: {error.reason}", hint=error.hint) from None
            raise
    report_scores(result, as_json)
    if result.mismatches:
        raise typer.Exit(DIFFERENT)
    if result.unanswered:
        raise typer.Exit(NO_ANSWER)


@takes_models
def sample(
    spec: str = options.SPEC_OR_NETWORK,
    n: int = option("-n N", "How many to draw.", 10),
    seed: int = options.SEED,
    max_length: int = option(
        "--max-length L",
        "Cut off, count and leave out any longer string.",
        limits.DEFAULT_SAMPLE_LENGTH,
    ),
    as_json: bool = options.JSON,
    *,
    load: Loader,
) -> None:
    """Draw strings from the network's distribution."""
    with progress_bar("sampling", n, unit="samples") as progress:
        result = tm2rnn.sample(load(spec), n=n, seed=seed, max_length=max_length, progress=progress)
    report(result, map(printable, result.strings), as_json, result.notes)
    if result.cut_off:
        strings = counted(result.cut_off, "string")
        note(f"left out {strings} that had not ended by length {max_length:,}")


@takes_models
def best(
    spec: str = options.SPEC_OR_NETWORK,
    method: Literal["exact", "greedy", "beam", "sample"] = option(
        "--method", "Only exact search can say 'optimal' or 'no'.", "exact"
    ),
    above: str | None = option("--above P", "Ask if any string weighs more, as 0.25 or 1/4."),
    length: int | None = option("--length D", "Admit only strings of this length."),
    max_length: int | None = option(
        "--max-length L", "Look no further.", unset=limits.DEFAULT_SEARCH_LENGTH
    ),
    max_prefixes: int = options.MAX_PREFIXES,
    width: int = option("--width B", "The beam's width.", 8),
    n: int | None = option("-n N", "Samples to draw.", unset="1000, or enough for P"),
    seed: int = options.SEED,
    backend: Backend | None = options.BACKEND,
    device: str | None = options.DEVICE,
    as_json: bool = options.JSON,
    *,
    load: Loader,
) -> None:
    """Find the heaviest string."""
    from tm2rnn.cli.reports.weighted import best_lines

    with progress_bar("searching", max_prefixes, unit="prefixes") as progress:
        result = tm2rnn.best(
            load(spec),
            method=method,
            above=above,
            length=length,
            max_length=max_length,
            max_prefixes=max_prefixes,
            width=width,
            n=n,
            seed=seed,
            backend=backend,
            device=device,
            progress=progress,
        )
    report(result, best_lines(result, above), as_json, result.notes)
    if result.verdict == "undecided":
        raise typer.Exit(NO_ANSWER)


@takes_models
def mass(
    spec: str = options.SPEC_OR_NETWORK,
    max_length: int = option(
        "--max-length L", "Count strings up to this length.", limits.DEFAULT_SAMPLE_LENGTH
    ),
    max_prefixes: int = options.MAX_PREFIXES,
    as_json: bool = options.JSON,
    *,
    load: Loader,
) -> None:
    """Bound the total weight of all finite strings."""
    with progress_bar("adding up", max_length, unit="lengths") as progress:
        result = tm2rnn.mass(
            load(spec), max_length=max_length, max_prefixes=max_prefixes, progress=progress
        )
    line = f"all finite strings together weigh between {result.lower!r} and {result.upper!r}"
    report(result, [f"{line} (counted up to length {result.length:,})"], as_json, result.notes)
