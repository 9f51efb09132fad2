"""Times `tm2rnn dataset` on each FLaRe sample, and prints a Markdown table.

Each time is that of a whole process. An argument, such as 1000, takes the place of 10,000 strings.
"""

import json
import os
import subprocess
import sys
import tempfile
from time import perf_counter

import tm2rnn

STRINGS, LENGTHS, TARGET_SECONDS = 10_000, "0:500", 60


def timed(name, strings):
    """Seconds on the clock, and of the processor."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["-o", folder, "-n", str(strings), "--lengths", LENGTHS, "--json"]
        command = [sys.executable, "-m", "tm2rnn", "dataset", f"sample:{name}", *options]
        started, before = perf_counter(), os.times()
        made = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        seconds, after = perf_counter() - started, os.times()
    assert (made["members"] + made["others"], made["undecided_lengths"]) == (strings, [])
    return seconds, sum(after[2:4]) - sum(before[2:4])


def main():
    strings, slowest = int(sys.argv[1]) if sys.argv[1:] else STRINGS, 0
    print("| Sample | Kind | Seconds | CPU seconds |\n| --- | --- | --- | --- |")
    for sample in tm2rnn.list_samples().samples:
        if sample.name.startswith("flare-"):
            seconds, busy = timed(sample.name, strings)
            print(f"| {sample.name} | {sample.kind} | {seconds:.1f} | {busy:.1f} |", flush=True)
            slowest = max(slowest, seconds) if sample.kind == "realtime" else slowest
    print(
        f"\nFor {strings:,} strings the slowest realtime sample took {slowest:.1f} s; "
        f"the target for {STRINGS:,} is under {TARGET_SECONDS} s."
    )
    sys.exit(slowest >= TARGET_SECONDS)


if __name__ == "__main__":
    main()
