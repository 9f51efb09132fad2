"""Runs a campaign: entries go out to the workers, and records come back in the same order."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain

from tm2rnn.campaigns.entries import Entry, SpecLike, entries_of, entry_of_machine
from tm2rnn.campaigns.random_machines import RandomMachines
from tm2rnn.campaigns.records import CampaignResult, Record, Summary
from tm2rnn.campaigns.results_file import ResultsFile, StoredSettings, open_results
from tm2rnn.errors import Error, InputError
from tm2rnn.files import PathLike
from tm2rnn.names import printable
from tm2rnn.read_options import ReadOptions
from tm2rnn.running import Progress, reporting_interruption
from tm2rnn.verify.checking import Settings, check_spec
from tm2rnn.workers.pool import Pool


def run_campaign(
    specs: Iterable[SpecLike],
    machines: RandomMachines | None,
    settings: Settings,
    reading: ReadOptions,
    pool: Pool,
    output: PathLike | None,
    progress: Progress | None,
) -> CampaignResult:
    entries = chain(entries_of(specs, reading), map(entry_of_machine, machines or ()))
    if (first := next(entries, None)) is None:
        raise InputError(
            "there is no spec to check",
            hint="a folder counts for the specs and lists in it, and hidden files do not count",
        )
    summary = Summary()

    def count(position: int, record: Record, *, is_resumed: bool = False) -> None:
        summary.add(position, record, is_resumed=is_resumed)
        if progress:
            progress(summary.specs)

    def unchecked(results: ResultsFile | None) -> Iterator[tuple[int, Entry]]:
        for position, entry in enumerate(chain([first], entries)):
            if results and (earlier := results.take_earlier(entry)):
                count(position, earlier, is_resumed=True)
            else:
                yield position, entry

    stored = StoredSettings.of(settings, reading)
    with (
        reporting_interruption(lambda: summary.specs, "specs"),
        nullcontext() if output is None else open_results(output, stored) as results,
    ):
        records = pool.map(partial(_check, settings), unchecked(results), if_lost=_crashed)
        for position, record in records:
            if results:
                results.append(record)
            count(position, record)
    return summary.result()


def _check(settings: Settings, numbered: tuple[int, Entry]) -> tuple[int, Record]:
    """Runs in a worker."""
    position, entry = numbered
    try:
        result = check_spec(entry.spec(), settings)
    except Error as error:
        return position, Record(entry.name, entry.digest, "unreadable", error=str(error))
    except Exception as error:
        # Out of memory, or a fault of the compiler's: just what a campaign is there to find.
        return _crashed(numbered, traceback.format_exception_only(error)[0].strip())
    return position, Record(
        entry.name,
        entry.digest,
        result.verdict,
        runs=result.runs,
        steps=result.steps,
        accepted=result.accepted,
        out_of_steps=result.out_of_steps,
        divergence=result.divergence,
        exhaustion=result.exhaustion,
    )


def _crashed(numbered: tuple[int, Entry], how: str) -> tuple[int, Record]:
    position, entry = numbered
    return position, Record(entry.name, entry.digest, "crashed", error=printable(how))
