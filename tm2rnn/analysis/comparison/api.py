"""`compare`: any number of specs or networks against one reference."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias, Unpack

from tm2rnn.analysis.answering.traits import traits_of
from tm2rnn.analysis.comparison.by_weights import WeightComparer
from tm2rnn.analysis.comparison.options import CompareOptions
from tm2rnn.analysis.comparison.planning import plan_comparison
from tm2rnn.analysis.comparison.rows import CompareResult, Comparison, On
from tm2rnn.analysis.comparison.search.domain import Inputs
from tm2rnn.analysis.comparison.spreadsheet import csv_output, format_csv
from tm2rnn.core import limits
from tm2rnn.core.errors import Error, InputError
from tm2rnn.core.files import PathLike, note_input, remembering_inputs
from tm2rnn.core.inputs import InputLike
from tm2rnn.core.names import cite, listing
from tm2rnn.frontends.options import ReadKeywords, ReadOptions
from tm2rnn.frontends.source import read_source
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec, require_spec
from tm2rnn.runtime.progress import Progress, counting

Operand: TypeAlias = Spec | Network | PathLike


def compare(
    reference: Operand,
    *others: Operand,
    on: On | None = None,
    alphabet: InputLike | None = None,
    inputs: Inputs | None = None,
    store: str | None = None,
    max_length: int | None = None,
    max_steps: int | None = None,
    max_prefixes: int = limits.DEFAULT_PREFIXES,
    csv: PathLike | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Unpack[ReadKeywords],
) -> CompareResult:
    """For each of the others, the shortest string found on which it differs from the reference.

    By default verdicts are compared; or outputs, if the reference gives no verdicts or accepts
    everything. Any operand may be a path, which is read with the options of `load`. If one of the
    others cannot be read or compared, its row says why.

    `inputs` restricts the comparison to a list of strings, a file of them, or a spec's members.
    `store` names the store that holds the output. `max_steps` is by default 1,000,000. `csv`
    replaces only an earlier table, unless `force` is set.
    """
    read_options = ReadOptions(**options)

    def load(path: PathLike) -> Spec | Network:
        return read_source(path, options=read_options).load()

    settings = CompareOptions(on, alphabet, inputs, store, max_length, max_steps, max_prefixes)
    return compare_with(load, reference, others, settings, csv, force, progress)


@remembering_inputs()
def compare_with(
    load: Callable[[PathLike], Spec | Network],
    reference: Operand,
    others: Sequence[Operand],
    options: CompareOptions,
    csv: PathLike | None,
    force: bool,
    progress: Progress | None,
) -> CompareResult:
    """`compare`, for a caller that has its own way to load a path."""
    for operand in (reference, *others):
        if isinstance(operand, str | os.PathLike):
            note_input(operand)
        elif not isinstance(operand, Network):
            require_spec(operand)
    table = None if csv is None else csv_output(csv, force)
    stores = set[str]()

    def resolve(operand: Operand) -> Spec | Network:
        target = load(operand) if isinstance(operand, str | os.PathLike) else operand
        stores.update(traits_of(target).store_names)
        return target

    def row_for(other: Operand, report: Progress) -> Comparison:
        # Files often hold specs of the same name, so a row is named by the path that was given.
        name = os.fspath(other) if isinstance(other, str | os.PathLike) else str(other.name)
        try:
            return replace(comparer.compare(resolve(other), report), name=name)
        except Error as error:
            place = f"line {error.span.line}: " if error.span else ""
            return Comparison(name, "unreadable", note=place + error.message)

    comparer = (
        WeightComparer(resolve(reference), options.bounds)
        if options.on == "weights"
        else plan_comparison(resolve(reference), options.on, options)
    )
    with counting(progress, "lengths") as report:
        result = comparer.result([row_for(other, report) for other in others])
    if options.store is not None and options.store not in stores:
        hint = f"choose one of {listing(sorted(stores))}" if stores else "leave it out"
        raise InputError(f"no machine here has a store {cite(str(options.store))}", hint=hint)
    if table:
        table.write(format_csv(result).encode(errors="backslashreplace"))
    return result
