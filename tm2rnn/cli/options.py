"""How options are declared, and the options that several commands share."""

import re
from typing import Any, Literal, TypeAlias

import typer

import tm2rnn
from tm2rnn.cli.output import note
from tm2rnn.core import limits
from tm2rnn.core.files import lines_of, read_text
from tm2rnn.core.names import cite

REQUIRED = ...


def option(
    usage: str,
    help: str,
    default: object = None,
    *,
    unset: object = None,
    section: str | None = None,
) -> Any:
    """Declares an option, as a parameter's default. `usage` is as in "-o --output FILE".

    `unset` tells the help what the public call chooses if the parameter is None.
    """
    names = usage.split()
    metavar = None if names[-1].startswith("-") else names.pop()
    if unset is not None:
        help += f"  [default: {unset}]"
    return typer.Option(default, *names, metavar=metavar, help=help, rich_help_panel=section)


def argument(metavar: str, help: str, default: object = REQUIRED) -> Any:
    return typer.Argument(default, metavar=metavar, help=help)


Level: TypeAlias = Literal["0", "1"]
Backend: TypeAlias = Literal["kernel", "reference", "numpy", "torch"]
Dtype: TypeAlias = Literal["exact", "float64", "float32", "float16", "bfloat16"]
FloatName: TypeAlias = Literal["float32", "float64", "float16", "bfloat16"]
Cell: TypeAlias = Literal["relu", "tanh", "lstm", "gru"]

_SPEC_HELP = "A spec file in any format, a bbchallenge string such as 1RB1LB_1LA1RZ, or sample:NAME"
SPEC = argument("SPEC", f"{_SPEC_HELP}.")
SPEC_OR_NETWORK = argument("SPEC", f"{_SPEC_HELP}; or a saved or exported network.")
INPUT = option("--input W", "The input.", unset="the first example")
INPUT_FILE = option("--input-file FILE", "Read the input from a file.")
HEAD = option("--head N", "Where a tape's head starts in the input, from 0.")
LEVEL = option("-O", "-O0 removes nothing, and gives every saturated unit two neurons.", "1")
STREAM = option("--stream", "A machine reads its input as tokens, then runs on $.", False)
CELLS = option("--cells N", "Bound every store at N, so that plain floats are exact.")
ROBUST = option("--robust", "Restore every neuron at every step, so noise never builds up.", False)
BOUNDED_DTYPE = option("--dtype", "Bound the stores for this float type.", unset="float32")
MAX_STEPS = option(
    "--max-steps N", "Stop a machine after this many steps.", limits.DEFAULT_MAX_STEPS
)
MAX_PREFIXES = option(
    "--max-prefixes N",
    "Give up after visiting this many; bounds memory too.",
    limits.DEFAULT_PREFIXES,
)
BACKEND = option("--backend", "The kernel suits one long run, numpy and torch many at once.")
DEVICE = option("--device D", "For torch: cpu, cuda or cuda:N.", unset="cpu")
DTYPE = option("--dtype", "Run in floats, and stop before any step that might round.", "exact")
SEED = option("--seed S", "Seed the random choices.", 0)
FORCE = option("--force", "Replace a file that is not an earlier output, or is read-only.", False)
JSON = option("--json", "Print one JSON object.", False)


def one_input(given: str | None, file: str | None) -> str | None:
    if given is not None and file is not None:
        raise tm2rnn.InputError("--input and --input-file both give the input", hint="keep one")
    return given if file is None else read_input_file(file)


def read_input_file(file: str) -> str:
    text = read_text(file, limit=limits.INPUT_BYTES).rstrip("\r\n")
    # A long input may be wrapped, but so might a list of inputs be given by mistake.
    if (lines := len(lines_of(text.strip()))) > 1:
        note(f"the {lines:,} lines of {file} are read as one input")
    return text


def parse_lengths(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*([0-9]{1,18})\s*(?::\s*([0-9]{1,18})\s*)?", text)):
        raise tm2rnn.InputError(
            f"cannot read the lengths {cite(text)}",
            hint="give the shortest and the longest, as in --lengths 0:40",
        )
    return int(match[1]), int(match[2] or match[1])
