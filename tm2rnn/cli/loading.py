"""Loads the files that a command names, with the options that say how to read a SPEC."""

import inspect
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, TypeAlias

import tm2rnn
from tm2rnn.cli.options import Cell, option
from tm2rnn.cli.output import note
from tm2rnn.core.files import PathLike
from tm2rnn.core.names import cite
from tm2rnn.frontends.options import AcceptBy, Format, ReadKeywords, ReadOptions

if TYPE_CHECKING:
    from tm2rnn.ir.spec import Spec

    Loaded: TypeAlias = Spec | tm2rnn.Network

_option = partial(option, section="Reading outside formats")


def _read_options(
    *,
    constants: list[str] | None = option(
        "--set NAME=N", "Override one of the spec's constants; may be repeated."
    ),
    format: Format | None = _option(
        "--format", "The file's format.", unset="by its first statement"
    ),
    start: str | None = _option(
        "--start STATE", "For a Morphett or DOT file.", unset="0, or as drawn"
    ),
    one_way_tape: bool = _option(
        "--one-way-tape", "For a Morphett file: the first cell has no left.", False
    ),
    accept: list[str] | None = _option(
        "--accept STATE", "For a machine with no verdict: stopping here accepts; may be repeated."
    ),
    accept_by: AcceptBy | None = _option(
        "--accept-by", "For a JFLAP pushdown automaton or Turing machine.", unset="final-state"
    ),
    objective_bound: str | None = _option(
        "--objective-bound V", "For a program's objective: add a row that keeps it at V or better."
    ),
) -> None:
    """Never called: `takes_specs` copies its parameters."""


_model_option = partial(option, section="Reading a trained model")


def _model_options(
    *,
    tokens: str | None = _model_option(
        "--tokens SYMBOLS", "In the order of its inputs, as 'a b' or 'a b $'."
    ),
    cell: Cell | None = _model_option("--cell", "For a plain RNN, whose weights do not tell."),
    accept_class: int | None = _model_option(
        "--accept-class K", "The output that means 'member'.", unset="1, of two"
    ),
) -> None:
    """Never called: `takes_models` copies its parameters."""


@dataclass(frozen=True)
class Loader:
    """Loads specs and saved networks with a command's options, and prints their warnings."""

    options: ReadKeywords
    model_options: dict[str, Any]

    def __call__(self, name: str) -> "Loaded":
        return _print_warnings(tm2rnn.load(name, **self.model_options, **self.options))

    def spec(self, name: str) -> "Spec":
        """Refuses a saved network."""
        from tm2rnn.ir.spec import require_spec

        return require_spec(self(name))

    def one_of_many(self, name: PathLike) -> "Loaded":
        """The files may differ in format, so an option that does not apply is only noted."""
        from tm2rnn.frontends.source import read_source

        source = read_source(name, options=ReadOptions(**self.options))
        note(*source.idle_options())
        return _print_warnings(source.load())


def _print_warnings(loaded: "Loaded") -> "Loaded":
    for warning in getattr(loaded, "warnings", ()):
        print(warning, file=sys.stderr)
    return loaded


def _assignments(texts: Iterable[str]) -> dict[str, int]:
    values: dict[str, int] = {}
    for text in texts:
        if not (found := re.fullmatch(r"\s*([^\s=]+)\s*=\s*([0-9]{1,30})\s*", text)):
            message = f"--set takes a name and a whole number, not {cite(text)}"
            raise tm2rnn.InputError(message, hint="as in --set N=300")
        if values.setdefault(found[1], int(found[2])) != int(found[2]):
            raise tm2rnn.InputError(f"--set gives {cite(found[1])} two values", hint="keep one")
    return values


def takes_models(command: Callable[..., None]) -> Callable[..., None]:
    """As `takes_specs`, with the options for reading a trained model too."""
    return takes_specs(command, or_models=True)


def takes_specs(command: Callable[..., None], or_models: bool = False) -> Callable[..., None]:
    """Adds the options for reading a SPEC to a command, which gets them as `load: Loader`."""
    added = inspect.signature(_read_options).parameters
    of_models = inspect.signature(_model_options).parameters if or_models else {}
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "load"]

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        options: Any = {name: arguments.pop(name) for name in added}
        options["accept"] = options["accept"] or None
        options["constants"] = _assignments(options["constants"] or ()) or None
        load = Loader(options, {name: arguments.pop(name) for name in of_models})
        command(**arguments, load=load)

    signature = inspect.Signature([*own, *of_models.values(), *added.values()])
    with_options.__signature__ = signature  # type: ignore[attr-defined]
    with_options.__annotations__ = {
        name: parameter.annotation for name, parameter in signature.parameters.items()
    }
    return with_options


@contextmanager
def saved_network(path: str | None) -> Iterator["tm2rnn.Network | None"]:
    """The network that --network names, if any. Later errors about it begin with its path."""
    from tm2rnn.frontends.source import load_network

    network = None if path is None else load_network(path)
    try:
        yield network
    except tm2rnn.NetworkError as error:
        if path is None:
            raise
        raise tm2rnn.NetworkError(f"{path}: {error.message}", hint=error.hint) from None
