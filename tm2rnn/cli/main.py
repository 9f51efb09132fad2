"""The commands and their options. The compiler is imported only once a command needs it."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

import typer

import tm2rnn
from tm2rnn import limits

DIVERGED, BAD_INPUT, OUT_OF_STEPS, INTERRUPTED = 1, 2, 3, 130

app = typer.Typer(
    help="Compile Turing machines into the exact weights of a ReLU RNN, run them, and check them.",
    epilog="Try: tm2rnn check sample:bb4",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_SPEC_HELP = "A spec file, a bbchallenge string such as 1RB1LB_1LA1RZ, or sample:NAME"
Spec = Annotated[str, typer.Argument(metavar="SPEC", help=f"{_SPEC_HELP}.")]
Target = Annotated[str, typer.Argument(metavar="SPEC", help=f"{_SPEC_HELP}; or a saved network.")]
Input = Annotated[
    str | None,
    typer.Option("--input", metavar="W", help="The input.  [default: the first example]"),
]
InputFile = Annotated[
    str | None, typer.Option("--input-file", metavar="FILE", help="Read the input from a file.")
]
Head = Annotated[
    int | None,
    typer.Option("--head", metavar="N", help="Where a tape's head starts in the input, from 0."),
]
Level = Annotated[
    Literal["0", "1"],
    typer.Option("-O", help="-O0 removes nothing, and gives every saturated unit two neurons."),
]
MaxSteps = Annotated[
    int, typer.Option("--max-steps", metavar="N", help="Stop a machine after this many steps.")
]
Backend = Annotated[
    Literal["kernel", "reference"],
    typer.Option("--backend", help="Both are exact. The kernel is fast; the reference is plain."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"tm2rnn {version('tm2rnn')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


@app.command("compile")
def _compile(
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
    with _errors_reported():
        from tm2rnn.cli import printing

        if (
            output
            and os.path.isfile(output)
            and os.path.isfile(spec)
            and os.path.samefile(output, spec)
        ):
            raise tm2rnn.InputError(f"-o would overwrite {spec} itself", hint="choose another name")
        source, word, optimize = _load(spec), _one_input(given, input_file), level == "1"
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


@app.command("run")
def _run(
    spec: Target,
    given: Input = None,
    input_file: InputFile = None,
    head: Head = None,
    max_steps: MaxSteps = limits.DEFAULT_MAX_STEPS,
    backend: Backend = "kernel",
    level: Level = "1",
    trace: Annotated[
        bool, typer.Option("--trace", help="Print the decoded configuration at each step.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run the network exactly, and decode the result."""
    with _errors_reported():
        from tm2rnn.cli import printing
        from tm2rnn.cli.progress import progress_bar

        word = _one_input(given, input_file)
        network = tm2rnn.compile(_load(spec), optimize=level == "1")
        view = printing.RunView.of_network(network)
        with progress_bar("running", max_steps, shown=not trace) as progress:
            result = tm2rnn.run(
                network,
                word,
                head=head,
                max_steps=max_steps,
                backend=backend,
                trace=view.tracer(sys.stderr if as_json else sys.stdout) if trace else None,
                progress=progress,
            )
        printing.ran(result, view, as_json)
    if result.outcome == "out_of_steps":
        raise typer.Exit(OUT_OF_STEPS)


@app.command("check")
def _check(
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
    seed: Annotated[int, typer.Option("--seed", metavar="S", help="Seed the random inputs.")] = 0,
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
    backend: Backend = "kernel",
    level: Level = "1",
    as_json: Json = False,
) -> None:
    """Compare the network with its spec at every step."""
    with _errors_reported():
        from tm2rnn.cli import printing
        from tm2rnn.cli.progress import progress_bar
        from tm2rnn.loading import load_network
        from tm2rnn.pipeline import require_spec

        source = require_spec(_load(spec))
        inputs = [*(given or ()), *map(_read_input_file, input_files or ())]
        network = None if saved is None else load_network(saved)
        is_one_run = len(inputs) <= 1 and all_inputs is None and not random
        with progress_bar("checking", max_steps if is_one_run else None) as progress:
            try:
                result = tm2rnn.check(
                    source,
                    inputs=inputs,
                    head=head,
                    all_inputs=all_inputs,
                    random=random,
                    seed=seed,
                    network=network,
                    stages=stages,
                    max_steps=max_steps,
                    backend=backend,
                    optimize=level == "1",
                    progress=progress,
                )
            except tm2rnn.NetworkError as error:
                raise tm2rnn.NetworkError(f"{saved}: {error.message}", hint=error.hint) from None
        printing.checked(result, source, stages, as_json)
    if not result.ok:
        raise typer.Exit(DIVERGED)


@app.command("samples")
def _samples(as_json: Json = False) -> None:
    """List the specs that ship with tm2rnn."""
    from tm2rnn.cli import printing

    printing.samples(tm2rnn.list_samples(), as_json)


def _load(source: str) -> "tm2rnn.Machine | tm2rnn.Circuit | tm2rnn.Network":
    loaded = tm2rnn.load(source)
    if isinstance(loaded, tm2rnn.Machine):
        for warning in loaded.warnings:
            print(warning, file=sys.stderr)
    return loaded


def _one_input(given: str | None, file: str | None) -> str | None:
    if given is not None and file is not None:
        raise tm2rnn.InputError("--input and --input-file both give the input", hint="keep one")
    return given if file is None else _read_input_file(file)


def _read_input_file(file: str) -> str:
    from tm2rnn.files import read_text

    return read_text(file, limit=limits.INPUT_BYTES).rstrip("\r\n")


@contextmanager
def _errors_reported() -> Iterator[None]:
    try:
        yield
    except tm2rnn.Error as error:
        print(error, file=sys.stderr)
        raise typer.Exit(BAD_INPUT) from None
    except KeyboardInterrupt as interruption:
        print(str(interruption) or "interrupted before the first step", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None


def main() -> None:
    sys.set_int_max_str_digits(0)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="tm2rnn")
