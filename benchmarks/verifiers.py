"""Runs Marabou on instances of growing size, until it solves none. It needs `maraboupy`."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from common import print_computer, print_heading, print_row

import tm2rnn

INSTANCES, SEED, SECONDS = 3, 1, 60
SERIES = {
    **{
        family: [("variables", n, {"variables": n}) for n in (8, 10, 12, 16, 24, 32, 64)]
        for family in ("planted", "infeasible")
    },
    "accepting": [("bits", n, {"length": n}) for n in (4, 8, 12, 16, 24)],
}
SOLVE = """
import sys
from maraboupy import Marabou

network, options = Marabou.read_onnx(sys.argv[1]), Marabou.createOptions(verbosity=0)
result, values, _ = network.solve(propertyFilename=sys.argv[2], options=options, verbose=False)
point = [f"(X_{at} {values[x]})" for at, x in enumerate(network.inputVars[0].ravel()) if values]
open(sys.argv[3], "w").write("\\n".join([result, *point]))
"""


def solve(folder, row, results):
    """Marabou may ignore its own time limit, so it runs in a process that can be killed."""
    model, spec, _ = row.split(",")
    result, started = results / f"{Path(model).parent}.txt", perf_counter()
    result.write_text("timeout")
    try:
        command = [sys.executable, "-c", SOLVE, folder / model, folder / spec, result]
        subprocess.run(command, timeout=SECONDS, capture_output=True, check=True)
    except subprocess.TimeoutExpired:
        return SECONDS
    except subprocess.CalledProcessError:
        result.write_text("error")
    return perf_counter() - started


def measure(folder, family, options):
    tm2rnn.generate(family, n=INSTANCES, output=folder, seed=SEED, vnnlib=True, **options)
    (results := folder.with_suffix(".results")).mkdir()
    rows = (folder / "instances.csv").read_text().splitlines()
    seconds = [solve(folder, row, results) for row in rows]
    lines = (folder / "answers.jsonl").read_text().splitlines()
    true = sum(json.loads(line)["answer"] for line in lines)
    return tm2rnn.grade(folder, results), true, statistics.median(seconds)


def main(scratch):
    print_computer()
    print_heading("Family", "Size", "True", f"Solved, of {INSTANCES}", "Wrong", "Median seconds")
    is_met = True
    for family, sizes in SERIES.items():
        for unit, size, options in sizes:
            graded, true, seconds = measure(scratch / f"{family}{size}", family, options)
            print_row(family, f"{size} {unit}", true, graded.right, graded.wrong, f"{seconds:.1f}")
            is_required = (unit, size) == ("variables", 8)
            is_met &= not graded.wrong and (2 * graded.right > INSTANCES or not is_required)
            if not graded.right:
                break
    return is_met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
