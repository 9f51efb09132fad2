"""Times proofs beside their targets, and holds thousands of damaged ones against a check.

The public machines need TM2RNN_CORPUS, and are skipped without it.
"""

import gc
import os
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random
from statistics import median
from time import process_time

from common import print_computer, print_heading, print_row, print_targets
from compiling import large_machine

import tm2rnn

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.support.mutations import SUBJECTS, moving_among, tally

PROVABLE = ("machine", "realtime", "language")
MOST_SECONDS, USUAL_SECONDS, MOST_GROWTH = 60, 2, 1.5
MUTATIONS = 400


def seconds_to_prove(spec, **options):
    """With compiling. A proof that fails takes for ever."""
    gc.collect()
    started = process_time()
    verdict = tm2rnn.prove(spec, time_limit=2 * MOST_SECONDS, **options).verdict
    return process_time() - started if verdict == "proved" else float("inf")


def public_machines():
    for path in sorted(Path(os.environ["TM2RNN_CORPUS"], "machines").glob("*/*")):
        with suppress(tm2rnn.Error):
            yield tm2rnn.load(path)


def many(what, specs, **options):
    times = [seconds_to_prove(spec, **options) for spec in specs]
    quick = sum(each <= USUAL_SECONDS for each in times)
    measured = f"median {median(times):.2f} s, slowest {max(times):.1f} s; {quick} within 2 s"
    is_met = max(times) <= MOST_SECONDS and 2 * quick > len(times)
    return f"{len(times)} {what}", measured, "all within 60 s, most within 2 s", is_met


def one(what, spec, **options):
    seconds = seconds_to_prove(spec, **options)
    return what, f"{seconds:.2f} s", "within 2 s", seconds <= USUAL_SECONDS


def growth(what, small, large):
    times, weights = [], []
    for spec, options in (small, large):
        times.append(min(seconds_to_prove(spec, **options) for _ in range(2)))
        weights.append(tm2rnn.compile(spec, **options).nonzeros)
    time, size = times[1] / times[0], weights[1] / weights[0]
    measured = f"{time / size:.2f} × (time {time:.1f} ×, weights {size:.1f} ×)"
    return what, measured, f"at most {MOST_GROWTH} ×", time <= MOST_GROWTH * size


def timings():
    names = [each.name for each in tm2rnn.list_samples().samples if each.kind in PROVABLE]
    samples = {name: tm2rnn.load(f"sample:{name}") for name in names}
    yield many("samples", samples.values())
    yield many("samples, bounded as an export is", samples.values(), dtype="float32")
    if "TM2RNN_CORPUS" in os.environ:
        yield many("public machines", public_machines())
    yield one("BB(5)", samples["bb5"])
    yield one("Minsky's universal machine", samples["minsky"])
    yield one("Moving symbols among 8 stacks of 3 symbols", moving_among(8))
    for task in ("marked-reversal", "marked-copy"):
        yield one(f"{task} at 500 cells", samples[f"flare-{task}"], cells=500)
    states = ((tm2rnn.parse(large_machine(count)), {}) for count in (100, 1_000))
    yield growth("Growth over that of the weights: 100 to 1,000 states", *states)
    for few in (8, 30):
        stacks = ((moving_among(count), {}) for count in (few, 10 * few))
        yield growth(f"… {few} to {10 * few} stacks", *stacks)
    cells = ((samples["flare-marked-copy"], {"cells": count}) for count in (500, 5_000))
    yield growth("… 500 to 5,000 cells", *cells)


def report_mutations():
    outcomes, random = Counter(), Random(0)
    for name, options in SUBJECTS:
        outcomes += tally(name, options, MUTATIONS, random)
    print_heading("Damaged", "Not proved", "Proved, and passed the checks", "Proved, but wrong")
    for kind in ("weights", "certificate", "both", "spec"):
        print_row(kind, *(f"{outcomes[kind, each]:,}" for each in ("unproved", "right", "wrong")))
    return not any(outcome == "wrong" for _, outcome in outcomes)


if __name__ == "__main__":
    print_computer()
    are_met = print_targets(list(timings()))
    print()
    sys.exit(0 if report_mutations() and are_met else 1)
