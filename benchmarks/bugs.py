"""How surely and how fast `rnn_cases` catches and shrinks the bugs that the tests plant.

It also counts what the strategies for machines draw.
"""

import sys
from pathlib import Path
from time import perf_counter

from common import print_computer, print_heading, print_row
from hypothesis import HealthCheck, given, seed, settings, strategies as st

import tm2rnn
from tm2rnn.strategies import inputs, machines, realtime_machines

sys.path.append(str(Path(__file__).parent.parent))
from tests.support.planted_cells import BUGS, smallest_failure

SEEDS, TARGET_SECONDS, DRAWS = 10, 10, 300


def measure(bug):
    seconds, cases = [], []
    for number in range(SEEDS):
        started = perf_counter()
        cases += filter(None, [smallest_failure(bug, number)])
        seconds.append(perf_counter() - started)
    neurons, tokens = (
        max((len(getattr(x, y)) for x in cases), default="") for y in ("h0", "tokens")
    )
    print_row(bug, len(cases), f"{max(seconds):.1f}", neurons, tokens)
    return len(cases) == SEEDS and max(seconds) <= TARGET_SECONDS


def count_draws(strategy):
    drawn = []

    @seed(0)
    @settings(
        max_examples=DRAWS, database=None, deadline=None, suppress_health_check=[*HealthCheck]
    )
    @given(strategy().flatmap(lambda spec: st.tuples(st.just(spec), inputs(spec))))
    def keep(pair):
        drawn.append(pair)

    keep()
    runs = [tm2rnn.run(spec, word, max_steps=100, backend="reference") for spec, word in drawn]
    empty, accepted = sum(not word for _, word in drawn), sum(bool(x.accepted) for x in runs)
    print_row(strategy.__name__, len(drawn), empty, accepted, sum(x.steps >= 10 for x in runs))


if __name__ == "__main__":
    print_computer()
    print_heading(
        "Bug", f"Caught, of {SEEDS}", "Slowest, in seconds", "Most neurons", "Most tokens"
    )
    met = list(map(measure, BUGS))
    print()
    print_heading("Strategy", "Draws", "Empty inputs", "Accepted", "Ten steps or more")
    count_draws(machines)
    count_draws(realtime_machines)
    sys.exit(not all(met))
