"""The `tm2rnn` command."""

import gc
import io
import os
import sys
from typing import Annotated

import typer

from tm2rnn.cli.commands import (
    audit,
    check,
    compare,
    compile,
    dataset,
    entropy,
    export,
    instances,
    prove,
    run,
    show,
    specs,
    weighted,
)
from tm2rnn.cli.exits import INTERRUPTED, failures_reported
from tm2rnn.cli.typer_classes import Command, Group

_GC_THRESHOLD = 50_000

app = typer.Typer(
    cls=Group,
    help="Compile Turing machines into the exact weights of a ReLU RNN, run them, and check them.",
    epilog="Try: tm2rnn check sample:bb4",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_SECTIONS = {
    "Compile and verify": (
        compile.compile,
        run.run,
        check.check,
        prove.prove,
        show.show,
        export.export,
        specs.convert,
        specs.samples,
    ),
    "A network as a distribution": (weighted.score, weighted.sample, weighted.best, weighted.mass),
    "Judge machines and models": (compare.compare, audit.audit, dataset.dataset, entropy.entropy),
    "Instances with known answers": (instances.reduce, instances.generate, instances.grade),
}

for section, commands in _SECTIONS.items():
    for command in commands:
        app.command(cls=Command, rich_help_panel=section)(command)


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


def main() -> None:
    sys.set_int_max_str_digits(0)
    # Imports and compiling make many objects and few cycles, so frequent collections only cost.
    gc.set_threshold(_GC_THRESHOLD)
    # A stream that the shell has closed is None.
    sys.stdout, sys.stderr = (each or open(os.devnull, "w") for each in (sys.stdout, sys.stderr))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with failures_reported():
            app(prog_name="tm2rnn")
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            # An orderly exit would wait for Numba to finish whatever it is compiling.
            sys.stdout.flush()
            os._exit(INTERRUPTED)
        gc.freeze()  # This skips the final collection, which would walk all of Numba.
        raise
