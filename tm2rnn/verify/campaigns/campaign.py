"""Runs a campaign: entries go out to the workers, and records come back in the same order."""

import traceback
from collections.abc import Iterable
from contextlib import nullcontext
from functools import partial
from itertools import chain
from typing import NamedTuple

from tm2rnn.core.errors import Error, InputError
from tm2rnn.core.files import PathLike, remembering_inputs
from tm2rnn.core.names import printable
from tm2rnn.core.workers.pool import Pool
from tm2rnn.frontends.options import ReadOptions
from tm2rnn.ir.network.writing import network_sha256
from tm2rnn.runtime.progress import Progress, reporting_interruption
from tm2rnn.verify.campaigns.entries import (
    Entry,
    SpecLike,
    entries_of,
    entry_of_machine,
    note_inputs,
    require_constants,
)
from tm2rnn.verify.campaigns.random_machines import RandomMachines
from tm2rnn.verify.campaigns.records import CampaignResult, Record, Summary
from tm2rnn.verify.campaigns.results_file import StoredSettings, open_results
from tm2rnn.verify.check.checkers.base import Settings
from tm2rnn.verify.check.driver import check_compiled, compile_to_check


class _Task(NamedTuple):
    entry: Entry
    earlier: list[Record]
    """The records that the results file already held for this spec."""


@remembering_inputs()
def run_campaign(
    specs: Iterable[SpecLike],
    machines: RandomMachines | None,
    settings: Settings,
    reading: ReadOptions,
    pool: Pool,
    output: PathLike | None,
    force: bool,
    progress: Progress | None,
) -> CampaignResult:
    if reading.constants:
        specs = list(specs)
        require_constants(specs, reading)
    if force and output is not None:
        # Specs are read only as they are needed, which is too late if the output replaces one.
        specs = list(specs)
        note_inputs(specs)
    entries = chain(entries_of(specs, reading), map(entry_of_machine, machines or ()))
    if (first := next(entries, None)) is None:
        raise InputError(
            "there is no spec to check",
            hint="a folder counts for the specs and lists in it, and hidden files do not count",
        )
    summary, stored = Summary(), StoredSettings.of(settings, reading)
    with (
        reporting_interruption(lambda: summary.specs, "specs"),
        nullcontext() if output is None else open_results(output, stored, force) as results,
    ):
        tasks = (
            _Task(each, results.earlier(each) if results else [])
            for each in chain([first], entries)
        )
        for record in pool.map(partial(_check, settings), tasks, if_lost=_crashed):
            summary.add(record, is_resumed=results is not None and not results.keep(record))
            if progress:
                progress(summary.specs)
    return summary.result()


def _check(settings: Settings, task: _Task) -> Record:
    """Runs in a worker. An earlier record is reused only if the weights are still the same."""
    entry = task.entry
    try:
        spec, network = compile_to_check(entry.spec(), settings)
        digest = network_sha256(network)
        if same := [each for each in task.earlier if each.network_sha256 == digest]:
            return same[0]
        result = check_compiled(spec, network, settings)
    except Error as error:
        return Record(entry.name, entry.digest, "unreadable", error=str(error))
    except Exception as error:
        # A campaign exists to find such things as a bug in the compiler, or a lack of memory.
        return _crashed(task, traceback.format_exception_only(error)[0].strip())
    stored = {name: value for name, value in vars(result).items() if name != "longest_run"}
    return Record(entry.name, entry.digest, network_sha256=digest, **stored)


def _crashed(task: _Task, how: str) -> Record:
    return Record(task.entry.name, task.entry.digest, "crashed", error=printable(how))
