"""`run`."""

import sys

import typer

import tm2rnn
from tm2rnn.cli import options
from tm2rnn.cli.exits import NO_ANSWER
from tm2rnn.cli.loading import Loader, takes_models
from tm2rnn.cli.options import Backend, Dtype, Level, one_input, option
from tm2rnn.cli.progress import progress_bar


@takes_models
def run(
    spec: str = options.SPEC_OR_NETWORK,
    given: list[str] | None = option(
        "--input W", "The input; repeat it to give one for each tape.", unset="the first example"
    ),
    input_file: str | None = options.INPUT_FILE,
    head: int | None = options.HEAD,
    max_steps: int = options.MAX_STEPS,
    backend: Backend | None = options.BACKEND,
    device: str | None = options.DEVICE,
    dtype: Dtype = options.DTYPE,
    cells: int | None = options.CELLS,
    robust: bool = options.ROBUST,
    level: Level = options.LEVEL,
    stream: bool = options.STREAM,
    trace: bool = option("--trace", "Print the decoded configuration at each step.", False),
    as_json: bool = options.JSON,
    *,
    load: Loader,
) -> None:
    """Run the network exactly, and decode the result."""
    from tm2rnn.cli.reports.run import RunFormatter, report_run
    from tm2rnn.compiler.api import compile_for_tapes, compile_to_run

    word = one_input(given[0] if given else None, input_file)
    if not given or len(given) == 1:
        network = compile_to_run(
            load(spec), [word], cells, dtype, robust, optimize=level == "1", stream=stream
        )
    elif stream:
        raise tm2rnn.InputError("a streamed machine reads one input", hint="leave out --stream")
    else:
        network = compile_for_tapes(load(spec), given, cells, dtype, robust, optimize=level == "1")
    formatter = RunFormatter.of_network(network)
    total = max_steps if network.signature.is_machine else None
    with progress_bar("running", total, shown=not trace) as progress:
        result = tm2rnn.run(
            network,
            word,
            head=head,
            max_steps=max_steps,
            backend=backend,
            device=device,
            dtype=dtype,
            trace=formatter.tracer(sys.stderr if as_json else sys.stdout) if trace else None,
            progress=progress,
        )
    report_run(result, formatter, as_json)
    if not result.is_answer:
        raise typer.Exit(NO_ANSWER)
