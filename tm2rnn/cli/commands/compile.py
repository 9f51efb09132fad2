"""`compile`."""

import sys
from typing import Any, Literal

import tm2rnn
from tm2rnn.cli import options
from tm2rnn.cli.loading import Loader, takes_models
from tm2rnn.cli.options import FloatName, Level, one_input, option
from tm2rnn.cli.output import note, report
from tm2rnn.core.names import counted, printable, spell


@takes_models
def compile(
    spec: str = options.SPEC_OR_NETWORK,
    output: str | None = option("-o --output NET.json", "Save the network."),
    given: str | None = options.INPUT,
    input_file: str | None = options.INPUT_FILE,
    head: int | None = options.HEAD,
    level: Level = options.LEVEL,
    stream: bool = options.STREAM,
    cells: int | None = options.CELLS,
    robust: bool = options.ROBUST,
    dtype: FloatName | None = options.BOUNDED_DTYPE,
    emit: Literal["machine", "circuit"] | None = option(
        "--emit", "Print the stack machine, or the circuit as a spec."
    ),
    force: bool = options.FORCE,
    as_json: bool = options.JSON,
    *,
    load: Loader,
) -> None:
    """Compile a spec to one ReLU layer."""
    from tm2rnn.ir.spec import require_spec

    source = load(spec)
    settings: dict[str, Any] = {
        "input": one_input(given, input_file),
        "head": head,
        "optimize": level == "1",
        "stream": stream,
        "cells": cells,
        "dtype": dtype,
        "robust": robust,
    }
    text = emit and tm2rnn.emit(require_spec(source), emit, **settings)
    if text and not (output or as_json):
        print(text, end="")
        return
    network = tm2rnn.compile(source, **settings)
    if output is not None:
        tm2rnn.save(network, output, force=force)
    sizes = {"neurons": network.neurons, "units": network.units, "nonzeros": network.nonzeros}
    summary = (
        f"{spell(network.name)}: {counted(network.neurons, 'ReLU neuron')} "
        f"from {counted(network.units, 'unit')}, {counted(network.nonzeros, 'non-zero weight')}"
        + (f"; saved to {printable(output)}" if output else "")
    )
    if text and not as_json:
        print(text, end="")
        print(summary, file=sys.stderr)
    else:
        report({**sizes, "text": text} if text else sizes, [summary], as_json)
    if stream:
        note("it reads $, n tokens of input, then $ for ever, and halts n + 3 steps later")
