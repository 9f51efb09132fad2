"""`check`."""

from typing import Annotated

import typer

import tm2rnn
from tm2rnn import limits
from tm2rnn.cli.common import (
    DIFFERENT,
    NO_ANSWER,
    Backend,
    Device,
    Dtype,
    Head,
    Json,
    Level,
    MaxSteps,
    Seed,
    Spec,
    errors_reported,
    load,
    read_input_file,
)


def check(
    spec: Spec,
    given: Annotated[
        list[str] | None,
        typer.Option(
            "--input", metavar="W", help="An input; may be repeated.  [default: the examples]"
        ),
    ] = None,
    input_files: Annotated[
        list[str] | None,
        typer.Option(
            "--input-file", metavar="FILE", help="Read an input from a file; may be repeated."
        ),
    ] = None,
    head: Head = None,
    all_inputs: Annotated[
        int | None,
        typer.Option("--all-inputs", metavar="LEN", help="Try every input up to this length."),
    ] = None,
    random: Annotated[int, typer.Option("--random", metavar="N", help="Try N random inputs.")] = 0,
    seed: Seed = 0,
    saved: Annotated[
        str | None,
        typer.Option(
            "--network", metavar="NET.json", help="Check this saved network, not a fresh one."
        ),
    ] = None,
    stages: Annotated[
        bool, typer.Option("--stages", help="Compare the stack machine and the circuit too.")
    ] = False,
    max_steps: MaxSteps = limits.DEFAULT_MAX_STEPS,
    backend: Backend = None,
    device: Device = None,
    dtype: Dtype = "exact",
    no_guard: Annotated[
        bool, typer.Option("--no-guard", help="Let floats round, to see where they go wrong.")
    ] = False,
    level: Level = "1",
    as_json: Json = False,
) -> None:
    """Compare the network with its spec at every step."""
    with errors_reported():
        from tm2rnn.cli import printing
        from tm2rnn.cli.progress import progress_bar
        from tm2rnn.loading import load_network
        from tm2rnn.pipeline import require_spec

        source = require_spec(load(spec))
        inputs = [*(given or ()), *map(read_input_file, input_files or ())]
        network = None if saved is None else load_network(saved)
        is_one_run = (
            isinstance(source, tm2rnn.Machine)
            and len(inputs) <= 1
            and all_inputs is None
            and not random
        )
        with progress_bar("checking", max_steps if is_one_run else None) as progress:
            try:
                result = tm2rnn.check(
                    source,
                    inputs=inputs or None,
                    head=head,
                    all_inputs=all_inputs,
                    random=random,
                    seed=seed,
                    network=network,
                    stages=stages,
                    max_steps=max_steps,
                    backend=backend,
                    device=device,
                    dtype=dtype,
                    guard=not no_guard,
                    optimize=level == "1",
                    progress=progress,
                )
            except tm2rnn.NetworkError as error:
                raise tm2rnn.NetworkError(f"{saved}: {error.message}", hint=error.hint) from None
        printing.checked(result, source, stages, as_json)
    if not result.ok:
        raise typer.Exit(DIFFERENT if result.verdict == "diverged" else NO_ANSWER)
