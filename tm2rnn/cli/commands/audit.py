"""`audit`."""

from dataclasses import replace

import tm2rnn
from tm2rnn.cli import options
from tm2rnn.cli.exits import exit_on_failure
from tm2rnn.cli.loading import Loader, takes_models
from tm2rnn.cli.options import argument, option
from tm2rnn.cli.output import report
from tm2rnn.cli.progress import progress_bar
from tm2rnn.core import limits


@takes_models
def audit(
    spec: str = argument("SPEC", "The language: any spec with a verdict, or a saved network."),
    model: str = argument("MODEL", "Trained weights: .safetensors, .npz, or a state dict in .pt."),
    time_limit: float = option(
        "--time-limit SECONDS", "For the search.", limits.DEFAULT_AUDIT_SECONDS
    ),
    seed: int = options.SEED,
    extract: str | None = option("--extract FILE", "Write the automaton that best describes it."),
    plot: str | None = option("--plot FILE", "Draw the drift: .png or .svg."),
    force: bool = options.FORCE,
    as_json: bool = options.JSON,
    *,
    load: Loader,
) -> None:
    """Find where a trained RNN is wrong, or prove it right."""
    from tm2rnn.cli.reports.audit import audit_lines

    target = replace(load, model_options={})(spec)
    with progress_bar("auditing", None, unit="strings") as progress:
        result = tm2rnn.audit(
            target,
            model,
            **load.model_options,
            time_limit=time_limit,
            seed=seed,
            extract=extract,
            plot=plot,
            force=force,
            progress=progress,
        )
    report(
        result, audit_lines(result, target.signature.symbols, extract, plot), as_json, result.notes
    )
    exit_on_failure(result.verdict)
