"""Times checking labels and comparing machines against their targets, in seconds of CPU."""

import sys
import tempfile
import time
from pathlib import Path

from common import print_heading, print_row

import tm2rnn

STRINGS, LONGEST, LABEL_TARGET = 5_000, 500, 30
FEW, RUN_TARGET = 5, 1
MACHINES, COMPARED_LENGTH, COMPARE_TARGET = 30, 10, 60

PALINDROME = """machine palindrome
tape t over _ 0 1 blank _
start take
accept yes
halt no
take, t = _ -> yes
take, t = x -> carry{x}, write t _, right t for x in 0..1
carry{x}, t != _ -> carry{x}, right t for x in 0..1
carry{x}, t = _ -> match{x}, left t for x in 0..1
match{x}, t = x -> back, write t _, left t for x in 0..1
match{x}, t = _ -> yes for x in 0..1
match{x}, otherwise -> no for x in 0..1
back, t != _ -> back, left t
back, t = _ -> take, right t
"""
LOOPING = PALINDROME.replace("halt no\n", "") + "no, otherwise -> no, right t\n"


def timed(call, *arguments, **options):
    started = time.process_time()
    return call(*arguments, **options), time.process_time() - started


def report(what, seconds, target):
    print_row(what, f"{seconds:.2f}", target)
    return seconds < target


def check_labels(name, folder):
    spec = tm2rnn.load(f"sample:{name}")
    tm2rnn.dataset(spec, output=folder, n=STRINGS, lengths=(0, LONGEST), seed=1)
    strings = [line.split() for line in (folder / "main.tok").read_text().splitlines()]
    labels = list(map(int, (folder / "labels.txt").read_text().split()))
    result, seconds = timed(tm2rnn.score, spec, strings, labels=labels)
    assert (len(result.scores), result.mismatches) == (STRINGS, 0)
    return report(f"{STRINGS:,} labels, {name}", seconds, LABEL_TARGET)


def check_one_long_member(name, folder):
    """A machine takes many steps for each token, so this is the slowest of a few single runs."""
    spec, lengths = tm2rnn.load(f"sample:{name}"), (LONGEST - 20, LONGEST)
    tm2rnn.dataset(spec, output=folder, n=FEW, lengths=lengths, negatives=0, seed=1)
    members = [line.split() for line in (folder / "main.tok").read_text().splitlines()]
    runs = [timed(tm2rnn.run, spec, member) for member in members]
    assert all(result.accepted for result, _ in runs)
    return report(f"a long member, {name}", max(seconds for _, seconds in runs), RUN_TARGET)


def compare_class(loopers):
    """No machine is wrong, so none is spared any string."""
    texts = [LOOPING] * loopers + [PALINDROME] * (MACHINES - loopers)
    reference, *others = map(tm2rnn.parse, (PALINDROME, *texts))
    result, seconds = timed(tm2rnn.compare, reference, *others, max_length=COMPARED_LENGTH)
    verdicts = [row.verdict for row in result.results]
    assert [each == "same_so_far" for each in verdicts] == [text == PALINDROME for text in texts]
    return report(f"{MACHINES} tape machines, {loopers} looping", seconds, COMPARE_TARGET)


def compare_by_default():
    """The cost of the long strings, beside that of the short ones alone."""
    reference, *others = (tm2rnn.parse(PALINDROME) for _ in range(1 + FEW))
    _, short = timed(tm2rnn.compare, reference, *others, max_length=COMPARED_LENGTH)
    result, seconds = timed(tm2rnn.compare, reference, *others)
    longest = min(row.longest for row in result.results)
    what = f"a machine by default, to length {longest}: {seconds / short:.1f} × the short strings"
    print_row(what, f"{seconds / FEW:.1f}", "")


def main():
    print_heading("Job", "Seconds", "Target")
    met = [compare_class(loopers) for loopers in (0, 5)]
    compare_by_default()
    for sample in tm2rnn.list_samples().samples:
        if sample.name.startswith("flare-"):
            check = check_labels if sample.kind == "realtime" else check_one_long_member
            with tempfile.TemporaryDirectory() as scratch:
                met.append(check(sample.name, Path(scratch) / "set"))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
