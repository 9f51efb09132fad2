"""`compile`, `run` and `samples`. Each imports the compiler only once it is called."""

import sys
from typing import Annotated, Literal

import typer

import tm2rnn
from tm2rnn import limits
from tm2rnn.cli.common import (
    NO_ANSWER,
    Backend,
    Device,
    Dtype,
    Head,
    Input,
    InputFile,
    Json,
    Level,
    MaxSteps,
    Target,
    errors_reported,
    load,
    one_input,
    refuse_to_overwrite,
)


def compile(
    spec: Target,
    output: Annotated[
        str | None, typer.Option("-o", "--output", metavar="NET.json", help="Save the network.")
    ] = None,
    given: Input = None,
    input_file: InputFile = None,
    head: Head = None,
    level: Level = "1",
    emit: Annotated[
        Literal["machine", "circuit"] | None,
        typer.Option("--emit", help="Print the stack machine, or the circuit as a spec."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Compile a spec to one ReLU layer."""
    with errors_reported():
        from tm2rnn.cli import printing

        refuse_to_overwrite(output, spec, input_file)
        source, word, optimize = load(spec), one_input(given, input_file), level == "1"
        text = None
        if emit:
            from tm2rnn.pipeline import require_spec

            text = tm2rnn.emit(require_spec(source), emit, input=word, head=head, optimize=optimize)
        if text and not (output or as_json):
            print(text, end="")
            return
        network = tm2rnn.compile(source, input=word, head=head, optimize=optimize)
        if output is not None:
            tm2rnn.save(network, output)
        printing.compiled(network, output, text, as_json)


def run(
    spec: Target,
    given: Input = None,
    input_file: InputFile = None,
    head: Head = None,
    max_steps: MaxSteps = limits.DEFAULT_MAX_STEPS,
    backend: Backend = None,
    device: Device = None,
    dtype: Dtype = "exact",
    level: Level = "1",
    trace: Annotated[
        bool, typer.Option("--trace", help="Print the decoded configuration at each step.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run the network exactly, and decode the result."""
    with errors_reported():
        from tm2rnn.cli import printing
        from tm2rnn.cli.progress import progress_bar

        word = one_input(given, input_file)
        network = tm2rnn.compile(load(spec), optimize=level == "1")
        view = printing.RunView.of_network(network)
        with progress_bar(
            "running", max_steps if network._is_machine else None, shown=not trace
        ) as progress:
            result = tm2rnn.run(
                network,
                word,
                head=head,
                max_steps=max_steps,
                backend=backend,
                device=device,
                dtype=dtype,
                trace=view.tracer(sys.stderr if as_json else sys.stdout) if trace else None,
                progress=progress,
            )
        printing.ran(result, view, as_json)
    if result.outcome != "halted":
        raise typer.Exit(NO_ANSWER)


def samples(as_json: Json = False) -> None:
    """List the specs that ship with tm2rnn."""
    with errors_reported():
        from tm2rnn.cli import printing

        printing.samples(tm2rnn.list_samples(), as_json)
