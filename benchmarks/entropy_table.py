"""Li and Hovy's Table 1 on small corpora, as a Markdown table in nats a token.

TM2RNN_NLTK_DATA names NLTK's data folder, with its corpora unzipped. It takes several minutes.
"""

import os
import re
import tempfile
from pathlib import Path
from time import process_time

import tm2rnn

TRAINING_EXAMPLES, SEEDS = 4_000, 2


def lines_of(path, encoding="utf-8"):
    return path.read_text(encoding).strip().split("\n")


def journal_sentences(corpora):
    """Each is a list of [word, part of speech, chunk]."""
    blocks = (corpora / "conll2000/train.txt").read_text("utf-8").strip().split("\n\n")
    return [[line.split() for line in block.split("\n")] for block in blocks]


def words(corpora):
    return (" ".join(row[0] for row in sentence) for sentence in journal_sentences(corpora))


def parts_of_speech(corpora):
    for sentence in journal_sentences(corpora):
        yield from (f"{word}\t{tag}" for word, tag, _ in sentence)
        yield ""


def translations(corpora):
    lines = lines_of(corpora / "comtrans/alignment-en-fr.txt", "latin-1")
    yield "source\ttarget"
    yield from map("\t".join, zip(lines[0::3], lines[1::3], strict=True))


def parses(corpora):
    """As in the paper's example, (S (NP (NNP ) ) … ), without empty elements or function tags."""
    yield "source\ttarget"
    for path in sorted(corpora.glob("treebank/combined/*.mrg")):
        for tree in re.split(r"(?m)^\(", path.read_text("utf-8"))[1:]:
            tree, removed = re.subn(r"\(-NONE- [^()]*\)", "", tree.rstrip()[:-1])
            while removed:
                tree, removed = re.subn(r"\([^\s()]+\s*\)", "", tree)
            leaves = re.findall(r"\([^\s()]+ ([^\s()]+)\)", tree)
            brackets = re.findall(r"\(-?[^\s()=|-]+|\)", tree)
            yield f"{' '.join(leaves)}\t{' '.join(brackets)}"


def questions(corpora):
    yield "text\tlabel"
    for line in lines_of(corpora / "qc/train.txt", "latin-1"):
        label, question = line.split(" ", 1)
        yield f"{question}\t{label.partition(':')[0]}"


def sentiments(corpora):
    yield "text\tlabel"
    for label in ("pos", "neg"):
        for line in lines_of(corpora / f"sentence_polarity/rt-polarity.{label}"):
            yield f"{' '.join(line.split())}\t{label}"


def entities(corpora):
    """People, places and organisations in IOB2, a paragraph at a time."""
    for path in sorted(corpora.glob("ieer/*_*")):
        for text in re.findall(r"(?s)<TEXT>(.*?)</TEXT>", path.read_text("utf-8")):
            for paragraph in re.sub(r"(?s)<ANNOTATION>.*?</ANNOTATION>", "", text).split("\n\t"):
                tag = "O"
                for token in re.findall(r"<[^>]*>|\w+|[^\w\s]", paragraph):
                    if token.startswith("<b_enamex"):
                        tag = "B-" + re.search(r'type="(\w+)"', token)[1]
                    elif token == "<e_enamex>":
                        tag = "O"
                    elif not token.startswith("<"):
                        yield f"{token}\t{tag}"
                        tag = tag.replace("B-", "I-")
                yield ""


# The task, its corpus, the ending and lines of its file, and the paper's figure.
TASKS = [
    ("word prediction", "conll2000", ".txt", words, 7.12),
    ("English to French", "comtrans", ".tsv", translations, 3.92),
    ("parsing", "treebank", ".tsv", parses, 1.18),
    ("text classification", "qc", ".tsv", questions, 0.70),
    ("sentiment", "sentence_polarity", ".tsv", sentiments, 0.58),
    ("parts of speech", "conll2000", ".conll", parts_of_speech, 0.42),
    ("named entities", "ieer", ".conll", entities, 0.31),
]


def main():
    if "TM2RNN_NLTK_DATA" not in os.environ:
        print("Skipped the table of tasks: set TM2RNN_NLTK_DATA to NLTK's data folder.")
        return
    from tm2rnn.experiments.entropy.results import NATS_A_BIT

    corpora = Path(os.environ["TM2RNN_NLTK_DATA"], "corpora")
    print(
        "| Task | Corpus | Trained on | Unknown | Spelling | Counts | LSTM | 95% interval | Paper "
        "| LSTM, a sequence |"
    )
    print("| --- " * 10 + "|")
    for name, corpus, ending, lines, in_the_paper in TASKS:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, corpus + ending)
            path.write_text("".join(f"{line}\n" for line in lines(corpora)), "utf-8")
            (found,) = tm2rnn.measure_entropy(path, n=TRAINING_EXAMPLES, seeds=SEEDS).tasks
        low, high = (bits * NATS_A_BIT for bits in found.interval_bits_per_token)
        print(
            f"| {name} (`{found.task}`) | {corpus} | {found.train_examples:,} "
            f"| {found.unknown_share:.0%} | {found.spelling_bits_per_token * NATS_A_BIT:.2f} "
            f"| {found.baseline_bits_per_token * NATS_A_BIT:.2f} | {found.nats_per_token:.3f} "
            f"| {low:.2f} to {high:.2f} | {in_the_paper:.2f} | {found.nats_per_sequence:.2f} |",
            flush=True,
        )
    print(f"\nThat took {process_time() / 60:.0f} minutes of CPU.")


if __name__ == "__main__":
    main()
