"""Measures every speed and memory target beside its baseline, and prints a Markdown table.

Each measurement runs in a process of its own, so that its peak memory is its own.
"""

import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from time import perf_counter

from common import peak_megabytes, print_computer, print_targets, python

BB5 = "1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA"
BB5_STEPS = 47_176_870
SCORED = {"anbncn": "abc", "dyck2": "()[]", "appendix-anbncn": "abc"}
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def numpy_loop(sample):
    """A sample's weights, dense in float64, restarted every 100 steps to stay finite."""
    from fractions import Fraction

    import numpy as np

    import tm2rnn

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "network.json")
        tm2rnn.save(tm2rnn.compile(tm2rnn.load(f"sample:{sample}")), path)
        data = json.loads(path.read_text())
    size = len(data["neurons"])
    W, b, h0 = np.zeros((size, size)), np.zeros(size), np.zeros(size)
    for array, key in ((W, "W"), (b, "b"), (h0, "h0")):
        for *index, weight in data[key]:
            array[tuple(index)] = Fraction(weight)

    def rate():
        started = perf_counter()
        for _ in range(1_000):
            h = h0
            for _ in range(100):
                h = np.maximum(W @ h + b, 0)
        return 100_000 / (perf_counter() - started)

    return {"rate": max(rate() for _ in range(5))}


def python_interpreter():
    """The bare machine, with a dict for its table and another for its tape."""
    table = {
        (state, symbol): (int(row[3 * symbol]), 1 if row[3 * symbol + 1] == "R" else -1, target)
        for state, row in zip("ABCDE", BB5.split("_"), strict=True)
        for symbol, target in enumerate(row[2::3])
    }
    tape, at, q, steps = {}, 0, "A", 10_000_000
    started = perf_counter()
    for _ in range(steps):
        tape[at], move, q = table[q, tape.get(at, 0)]
        at += move
    return {"rate": steps / (perf_counter() - started)}


def checked_bb5():
    """The whole call is timed: compiling, loading the cached kernel, and every step."""
    import tm2rnn

    spec, marks = tm2rnn.load("sample:bb5"), []
    started = perf_counter()
    result = tm2rnn.check(
        spec, max_steps=50_000_000, progress=lambda steps: marks.append((steps, perf_counter()))
    )
    seconds = perf_counter() - started
    assert (result.ok, result.steps) == (True, BB5_STEPS)
    assert result.longest_run.tapes["t"].count("1") == 4_098

    def nanoseconds_a_step(start, end):
        inside = [mark for mark in marks if start <= mark[0] / BB5_STEPS <= end]
        costs = [
            1e9 * (t1 - t0) / (s1 - s0) for (s0, t0), (s1, t1) in pairwise(inside) if s1 > s0 + 1e5
        ]
        # Other load on the machine only ever adds time, so the quickest stretches are the truest.
        return statistics.quantiles(costs, n=10)[0]

    early, late = nanoseconds_a_step(0, 0.2), nanoseconds_a_step(0.8, 1)
    started = perf_counter()
    assert tm2rnn.check(spec, max_steps=50_000_000).ok
    again = BB5_STEPS / (perf_counter() - started)
    return {"rate": BB5_STEPS / seconds, "again": again, "early": early, "late": late}


def unchecked_bb5():
    import tm2rnn

    spec, started = tm2rnn.load("sample:bb5"), perf_counter()
    assert tm2rnn.run(spec, max_steps=50_000_000).steps == BB5_STEPS
    return {"rate": BB5_STEPS / (perf_counter() - started)}


def recognise(n):
    """a^n b^n c^n, from the string to the verdict. The best of three, after a run that warms up."""
    import tm2rnn

    network, word = tm2rnn.compile(tm2rnn.load("sample:anbncn")), "".join(x * int(n) for x in "abc")
    tm2rnn.run(network, "abc")

    def seconds():
        started = perf_counter()
        assert tm2rnn.run(network, word).accepted
        return perf_counter() - started

    return {"rate": len(word) / min(seconds() for _ in range(3))}


def scoring_seconds(sample, alphabet):
    """The whole command, on 100,000 random strings of up to 20 tokens."""
    generator = random.Random(0)
    strings = (
        "".join(generator.choices(alphabet, k=generator.randint(0, 20))) for _ in range(100_000)
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "strings.txt")
        path.write_text("\n".join(strings) + "\n")
        return command_seconds(
            "-m", "tm2rnn", "score", f"sample:{sample}", "--file", path, "--json"
        )


def measure(function, *arguments):
    command = [sys.executable, __file__, function.__name__, *map(str, arguments)]
    return json.loads(subprocess.check_output(command, env=os.environ | ONE_THREAD))


def fastest(function):
    """Of five processes, the first of which may have to fill Numba's cache."""
    return max((measure(function) for _ in range(5)), key=lambda figures: figures["rate"])


def command_seconds(*arguments):
    """The median of five runs, after one that fills the caches."""
    return statistics.median([python(*arguments).seconds for _ in range(6)][1:])


def report():
    bare = command_seconds("-c", "pass")
    helping = command_seconds("-m", "tm2rnn", "--help")
    bb4 = command_seconds("-m", "tm2rnn", "check", "sample:bb4")
    loop, plain, bb5 = measure(numpy_loop, "bb5"), measure(python_interpreter), fastest(checked_bb5)
    unchecked = fastest(unchecked_bb5)

    token_loop = measure(numpy_loop, "anbncn")
    short, long = measure(recognise, 100_000), measure(recognise, 1_000_000)
    scoring = {name: scoring_seconds(name, alphabet) for name, alphabet in SCORED.items()}

    def rate(measured):
        return f"{measured['rate'] / 1e6:.2f} million steps/s"

    reading, stretch = long["rate"] / token_loop["rate"], short["rate"] / long["rate"]
    speedup, drift = bb5["rate"] / loop["rate"], bb5["late"] / bb5["early"]
    lead, again = bb5["rate"] / plain["rate"], bb5["again"] / loop["rate"]
    rows = [
        ("NumPy loop (baseline)", rate(loop), "", True),
        ("Python interpreter of the bare machine", rate(plain), "", True),
        ("BB(5), run", rate(unchecked), "", True),
        ("BB(5), checked", rate(bb5), "", True),
        ("… over the NumPy loop", f"{speedup:.1f} ×", "at least 70 ×", speedup >= 70),
        ("… in a second call, with Numba loaded", f"{again:.1f} ×", "at least 70 ×", again >= 70),
        ("… over the Python interpreter", f"{lead:.1f} ×", "over 1 ×", lead > 1),
        ("… peak memory", f"{bb5['megabytes']:.0f} MB", "under 500 MB", bb5["megabytes"] < 500),
        (
            "… a step in the last fifth over one in the first",
            f"{drift:.2f} × ({bb5['late']:.0f} ns, {bb5['early']:.0f} ns)",
            "0.8 to 1.2 ×",
            0.8 <= drift <= 1.2,
        ),
        ("NumPy loop on a^n b^n c^n's weights (baseline)", rate(token_loop), "", True),
        ("Recognising a^n b^n c^n at n = 1,000,000", rate(long), "", True),
        ("… over the NumPy loop", f"{reading:.1f} ×", "at least 8 ×", reading >= 8),
        (
            "… a token's cost over that at n = 100,000",
            f"{stretch:.2f} ×",
            "at most 1.3 ×",
            stretch <= 1.3,
        ),
        *(
            (
                f"Scoring 100,000 strings with `{name}`",
                f"{seconds:.1f} s",
                "under 10 s",
                seconds < 10,
            )
            for name, seconds in scoring.items()
        ),
        ("Starting Python (baseline)", f"{bare:.2f} s", "", True),
        ("`tm2rnn --help`", f"{helping:.2f} s", "0.3 s", helping <= 0.3),
        ("`tm2rnn check sample:bb4`", f"{bb4:.2f} s", "2 s", bb4 <= 2),
    ]
    print_computer()
    return print_targets(rows)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sys.exit(0 if report() else 1)
    figures = globals()[sys.argv[1]](*sys.argv[2:])
    peak = peak_megabytes(resource.getrusage(resource.RUSAGE_SELF))
    print(json.dumps(figures | {"megabytes": peak}))
