"""Counts the instances of a suite that each decoder settles, and prints a Markdown table.

Every budget is a count of prefixes, samples or arithmetic and not a time, so the table is the same
under any load. A decoder sees only what a set holds without its answers.
"""

import json
import tempfile
from pathlib import Path

from common import print_heading, print_row

import tm2rnn

SEED = 1
FORMS = {"gap": {}, "guided": {"guided": True}}
# A heuristic is bounded by its width or its samples alone.
NO_LIMIT = {"max_prefixes": 2**60}
DECODERS = {
    "greedy": {"method": "greedy", **NO_LIMIT},
    "beam of 16": {"method": "beam", "width": 16, **NO_LIMIT},
    "100 samples": {"method": "sample", "n": 100, **NO_LIMIT},
    "exact": {"method": "exact", "backend": "numpy", "max_prefixes": 8_000},
}


def claim(folder, decoder):
    instance = json.loads((folder / "instance.json").read_text())
    result = tm2rnn.best(
        tm2rnn.load(folder / "network.json"),
        above=instance["threshold"],
        length=instance["length"],
        **decoder,
    )
    answer = {"yes": True, "no": False}.get(result.verdict)
    return {"instance": folder.name, "answer": answer, "string": result.string}


def graded(folder, decoder):
    claims = folder.with_suffix(".jsonl")
    lines = (json.dumps(claim(each, decoder)) for each in sorted(folder.glob("instance_*")))
    claims.write_text("\n".join(lines))
    result = tm2rnn.grade(folder, claims)
    assert not result.wrong, result
    return result.levels


def cell(level):
    return level.right if level.rows_missed is None else f"{level.right} ({level.rows_missed:.1f})"


def report(scratch):
    print("Right, of 10 at each level; in brackets, the mean of the rows that the strings miss\n")
    print_heading("Form", "Variables", "blind guess", *DECODERS)
    for form, options in FORMS.items():
        tm2rnn.generate("suite", output=scratch / form, seed=SEED, **options)
        columns = [graded(scratch / form, decoder) for decoder in DECODERS.values()]
        for row in zip(*columns, strict=True):
            print_row(form, row[0].variables, row[0].blind, *map(cell, row))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        report(Path(scratch))
