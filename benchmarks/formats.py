"""Times reading and compiling other tools' files, and prints a Markdown table.

TM2RNN_CORPUS names a folder in which machines/expected.json and automata/expected.json list the
files. Each time is that of a whole `tm2rnn compile`, from the start of its process.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import median
from string import ascii_lowercase

from common import command, print_heading, print_row

TARGET_SECONDS, TARGET_PER_ARC = 5, 0.2
TAPES, SYMBOLS = 5, ascii_lowercase[:20]


def compiled(path):
    """Seconds, and the sizes, which are None if the file is refused."""
    finished = command("compile", path, check=False)
    return finished.seconds, finished.result


def copier():
    """A JFLAP machine that copies tape 1 to the others, and reads ~ on each of those."""

    def transition(target, first, others):
        cells = enumerate([first, *[others] * (TAPES - 1)], start=1)
        parts = "".join(
            f'<{tag} tape="{tape}">{text}</{tag}>'
            for tape, cell in cells
            for tag, text in zip(("read", "write", "move"), cell, strict=True)
        )
        return f"<transition><from>0</from><to>{target}</to>{parts}</transition>"

    transitions = [transition(0, f"{symbol}~R", f"~{symbol}R") for symbol in SYMBOLS]
    return (
        f"<structure><type>turing</type><tapes>{TAPES}</tapes>"
        '<state id="0"><initial/></state><state id="1"><final/></state>'
        f"{''.join(transitions)}{transition(1, '□~L', '~~L')}</structure>"
    )


def main():
    if "TM2RNN_CORPUS" not in os.environ:
        sys.exit("set TM2RNN_CORPUS to a folder with machines/expected.json")
    corpus = Path(os.environ["TM2RNN_CORPUS"])
    rows, per_arc = {}, []
    for folder in ("machines", "automata"):
        for entry in json.loads((corpus / folder / "expected.json").read_text("utf-8")):
            _, sizes = rows[entry["file"]] = compiled(corpus / folder / entry["file"])
            if entry["file"].endswith(".att"):
                per_arc.append(sizes["neurons"] / entry["arcs"])
    rows["sample:json"] = compiled("sample:json")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "copier.jff")
        path.write_text(copier(), "utf-8")
        rows[f"{TAPES} tapes over {len(SYMBOLS)} symbols, with wildcards"] = compiled(path)
        Path(folder, "blow-up.lang").write_text('language l\nreads a b\nmatches ".*a.{40}"')
        rows[".*a.{40}"] = compiled(Path(folder, "blow-up.lang"))

    print_heading("File", "Seconds", "Neurons", "Non-zero weights")
    for name, (seconds, sizes) in rows.items():
        size = (f"{sizes['neurons']:,}", f"{sizes['nonzeros']:,}") if sizes else ("refused", "")
        print_row(name, f"{seconds:.2f}", *size)
    slowest = max(seconds for seconds, _ in rows.values())
    print(f"\nThe slowest took {slowest:.2f} s; the target is under {TARGET_SECONDS} s.")
    print(f"Neurons for each arc: median {median(per_arc):.3f}; the target is {TARGET_PER_ARC}.")
    sys.exit(slowest >= TARGET_SECONDS or median(per_arc) > TARGET_PER_ARC)


if __name__ == "__main__":
    main()
