"""How surely and how fast `rnn_cases` catches and shrinks the bugs that the tests plant."""

import sys
from pathlib import Path
from time import perf_counter

from common import print_computer, print_heading, print_row

sys.path.append(str(Path(__file__).parent.parent))
from tests.support.planted_cells import BUGS, smallest_failure

SEEDS, TARGET_SECONDS = 10, 10


def measure(bug):
    seconds, cases = [], []
    for seed in range(SEEDS):
        started = perf_counter()
        cases += filter(None, [smallest_failure(bug, seed)])
        seconds.append(perf_counter() - started)
    neurons, tokens = (
        max((len(getattr(x, y)) for x in cases), default="") for y in ("h0", "tokens")
    )
    print_row(bug, len(cases), f"{max(seconds):.1f}", neurons, tokens)
    return len(cases) == SEEDS and max(seconds) <= TARGET_SECONDS


if __name__ == "__main__":
    print_computer()
    print_heading(
        "Bug", f"Caught, of {SEEDS}", "Slowest, in seconds", "Most neurons", "Most tokens"
    )
    sys.exit(not all(list(map(measure, BUGS))))
