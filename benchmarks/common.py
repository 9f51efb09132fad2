"""What the benchmarks share: timing a whole process, and printing a Markdown table."""

import json
import os
import platform
import subprocess
import sys
import tempfile
from time import perf_counter
from typing import NamedTuple


class Finished(NamedTuple):
    output: bytes
    seconds: float
    cpu_seconds: float
    megabytes: float

    @property
    def result(self):
        """Its JSON. None if it printed nothing, as when it refuses its input."""
        return json.loads(self.output) if self.output else None


def peak_megabytes(usage):
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def python(*arguments, check=True, variables=None):
    """The time and memory of a new interpreter, from its start to its end."""
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started = perf_counter()
        process = subprocess.Popen(
            command, stdout=output, stderr=errors, env=os.environ | (variables or {})
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = perf_counter() - started, os.waitstatus_to_exitcode(status)
        if check and process.returncode:
            errors.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{errors.read().decode()}")
        output.seek(0)
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Finished(output.read(), seconds, cpu_seconds, peak_megabytes(usage))


def command(*arguments, check=True):
    return python("-m", "tm2rnn", *arguments, "--json", check=check)


def print_computer():
    print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores\n")


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_heading(*titles):
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_targets(rows):
    """Each row is what, its figure, its target and whether that is met. Says whether all are."""
    print_heading("What", "Measured", "Target")
    for what, measured, target, met in rows:
        print_row(what, measured, target if met else f"{target} (missed)")
    return all(met for *_, met in rows)
