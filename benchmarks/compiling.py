"""Measures compiling beside the last release, and prints a Markdown table.

Each measurement runs in a process of its own, so that its heap and its peak memory are its own.
Times are CPU seconds. Other load on the machine only ever adds to them, so the least is kept.
"""

import json
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from time import process_time

from common import peak_megabytes, print_computer, print_targets, python

REPOSITORY = Path(__file__).resolve().parent.parent
RELEASE = "e32eace"
ROUNDS = 7
PARTS = {"seconds": "from text to a saved file", "compiling": "`compile` alone"}


def large_machine(states):
    """A random 2-symbol machine in which every state can be reached."""
    generator = random.Random(states)
    lines = ["machine large", "tape t over 0 1 blank 0", "start q0", f"halt q{states}"]
    for state in range(states):
        targets = generator.sample([state + 1, generator.randrange(states)], 2)
        lines += [
            f"q{state}, t = {symbol} -> q{target}, write t {generator.randrange(2)}, "
            f"{generator.choice(['left', 'right'])} t"
            for symbol, target in enumerate(targets)
        ]
    return "\n".join(lines)


def compile_large(states):
    """From text to a saved file. Imports and the grammar are loaded before the clock starts."""
    import tm2rnn

    text = large_machine(states)
    with tempfile.TemporaryDirectory() as folder:
        tm2rnn.save(tm2rnn.compile(tm2rnn.load("sample:bb4")), Path(folder, "warm.json"))
        started = process_time()
        spec = tm2rnn.parse(text)
        parsed = process_time()
        network = tm2rnn.compile(spec)
        compiled = process_time()
        tm2rnn.save(network, Path(folder, "large.json"))
        saved = process_time()
    return {
        "seconds": saved - started,
        "compiling": compiled - parsed,
        "neurons": network.neurons,
        "nonzeros": network.nonzeros,
        "megabytes": peak_megabytes(resource.getrusage(resource.RUSAGE_SELF)),
    }


def extract_release(folder):
    """Lays out the release's package in the folder, as installing it would. Says if it could."""
    command = ["git", "-C", REPOSITORY, "archive", "-o", folder / "release.tar", RELEASE]
    try:
        subprocess.run(command, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        return False
    shutil.unpack_archive(folder / "release.tar", folder)
    for package in ("samples", "grammars"):
        (folder / package).rename(folder / "tm2rnn" / package)
    return True


def measure(states, source):
    return python(__file__, states, source).result


def least_times(*sources):
    """For 1,000 states. The sources take turns, so that they all meet the same load."""
    rounds = [[measure(1_000, source) for source in sources] for _ in range(ROUNDS)]
    return [
        {part: min(run[part] for run in runs) for part in PARTS}
        for runs in zip(*rounds, strict=True)
    ]


def small_rows(small, release):
    for part, what in PARTS.items():
        yield f"Compiling 1,000 states, {what}", f"{small[part]:.2f} s", "", True
        if release:
            speedup = release[part] / small[part]
            yield f"… in the release {RELEASE} (baseline)", f"{release[part]:.2f} s", "", True
            yield "… speed over the release", f"{speedup:.1f} ×", "at least 3 ×", speedup >= 3


def large_rows():
    pairs = [(measure(1_000, REPOSITORY), measure(10_000, REPOSITORY)) for _ in range(ROUNDS)]
    # A short run can dodge other load and a long one cannot, so their least times do not compare.
    growth = statistics.median(large["seconds"] / small["seconds"] for small, large in pairs)
    large = min((large for _, large in pairs), key=lambda run: run["seconds"])
    seconds, megabytes = large["seconds"], large["megabytes"]
    sizes = f"{large['neurons']:,} neurons, {large['nonzeros']:,} weights"
    yield f"Compiling 10,000 states ({sizes})", f"{seconds:.1f} s", "under 30 s", seconds < 30
    yield "… peak memory", f"{megabytes:.0f} MB", "under 1.5 GB", megabytes < 1500
    yield "… over 1,000 states", f"{growth:.1f} ×", "at most 15 ×", growth <= 15


def report():
    print_computer()
    with tempfile.TemporaryDirectory() as folder:
        if extract_release(Path(folder)):
            small, release = least_times(REPOSITORY, folder)
        else:
            print(f"Git or the commit {RELEASE} is missing, so there is no ratio to the release.\n")
            (small,), release = least_times(REPOSITORY), None
    return print_targets([*small_rows(small, release), *large_rows()])


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sys.exit(0 if report() else 1)
    _, states, source = sys.argv
    sys.path.insert(0, source)
    print(json.dumps(compile_large(int(states))))
