"""The FLaRe samples against the benchmark's own files, and against definitions in plain Python."""

import math
import operator
import re

import pytest

import tm2rnn
from tests.support import dataset_files as files
from tm2rnn.experiments.datasets.sources import MachineSource, RealtimeSource
from tm2rnn.frontends.source import sample_files

BITS = {"0", "1"}


def marked(transform):
    def is_member(word):
        left, mark, right = "".join(word).partition("#")
        return bool(mark) and right == transform(left)

    def following(prefix):
        left, mark, right = "".join(prefix).partition("#")
        return set(transform(left)[len(right) :][:1]) if mark else {*BITS, "#"}

    return is_member, following


def owed(word):
    """The closing brackets to come, or None if it can no longer be balanced."""
    stack = []
    for token in word:
        if token[0] == "(" and len(stack) < 3:
            stack.append(")" + token[1])
        elif not stack or stack.pop() != token:
            return None
    return stack


def position(moves):
    return str((moves.count(">") - moves.count("<")) % 5)


def result(expression):
    signs, total = {"+": operator.add, "-": operator.sub, "*": operator.mul}, int(expression[0])
    for sign, digit in zip(expression[1::2], expression[2::2], strict=True):
        total = signs[sign](total, int(digit)) % 5
    return str(total)


def is_calculation(word):
    is_formed = re.fullmatch(r"[0-4]([-+*][0-4])*=[0-4]", "".join(word))
    return bool(is_formed) and result(word[:-2]) == word[-1]


def calculation_goes_on(prefix):
    if "=" in prefix:
        return {result(prefix[:-1])} if prefix[-1] == "=" else set()
    return set("+-*=" if len(prefix) % 2 else "01234")


def arithmetic(pattern, operation):
    def is_member(word):
        found = re.fullmatch(pattern.replace("N", "([01]+)"), "".join(word))
        *operands, answer = [int(each[::-1], 2) for each in found.groups()] if found else [None]
        return bool(found) and operation(*operands) == answer

    return is_member, None


def is_duplicate(word):
    text = "".join(word).replace("_", "1")
    return word.count("_") == 1 and text == 2 * text[: len(text) // 2]


def is_stack_left(word):
    text, stack = " ".join(word) + " ", []
    if not (found := re.fullmatch(r"((?:[01] )*(?:POP |PUSH [01] )*)# ((?:[01] )*)", text)):
        return False
    for token in found[1].replace("PUSH", "").split():
        if token == "POP" and not stack:
            return False
        stack = stack[:-1] if token == "POP" else [*stack, token]
    return stack[::-1] == found[2].split()


# Whether a word is a member, and what may follow a prefix of one.
TASKS = {
    "parity": (lambda w: w.count("1") % 2 == 1, lambda p: BITS),
    "first": (lambda w: w[:1] == ("1",), lambda p: BITS if p else {"1"}),
    "even-pairs": (lambda w: w[:1] == w[-1:], lambda p: BITS),
    "repeat-01": (lambda w: w == ("0", "1") * (len(w) // 2), lambda p: {str(len(p) % 2)}),
    "majority": (lambda w: w.count("1") > w.count("0"), lambda p: BITS),
    "dyck-2-3": (
        lambda w: owed(w) == [],
        lambda p: {t for t in ("(0", "(1", ")0", ")1") if owed((*p, t)) is not None},
    ),
    "cycle-navigation": (
        lambda w: set(w[:-1]) <= set("<>=") and w[-1:] == (position(w),),
        lambda p: {*"<>=", position(p)} if set(p) <= set("<>=") else set(),
    ),
    "modular-arithmetic-simple": (is_calculation, calculation_goes_on),
    "marked-reversal": marked(lambda w: w[::-1]),
    "marked-copy": marked(lambda w: w),
    "odds-first": marked(lambda w: w[::2] + w[1::2]),
    "unmarked-reversal": (lambda w: len(w) % 2 == 0 and w == w[::-1], None),
}
LATER_TASKS = {
    "binary-addition": arithmetic(r"N\+N=N", operator.add),
    "binary-multiplication": arithmetic("N×N=N", operator.mul),
    "compute-sqrt": arithmetic("N=N", math.isqrt),
    "bucket-sort": (marked(lambda w: "".join(sorted(w)))[0], None),
    "missing-duplicate-string": (is_duplicate, None),
    "stack-manipulation": (is_stack_left, None),
}
TASKS |= LATER_TASKS


@pytest.mark.parametrize("task", TASKS)
def test_a_sample_gives_the_benchmarks_files_line_for_line(task, corpus):
    spec, folder = tm2rnn.load(f"sample:flare-{task}"), corpus / "flare" / task
    folder = corpus / "flare-rest" / task if task in LATER_TASKS else folder
    network = tm2rnn.compile(spec)
    is_realtime = isinstance(spec, tm2rnn.Realtime)
    source = (
        RealtimeSource(spec, network)
        if is_realtime
        else MachineSource(spec, network, spec.signature.symbols, 99_999)
    )

    rows = list(source.label(files.strings(folder)))

    assert len(source.files) == (3 if is_realtime else 2)
    # This task's next symbols allow POP on an empty stack, and depend on the room that is left.
    for name in source.files[: 2 if task == "stack-manipulation" else None]:
        assert [row[name] for row in rows if name in row] == files.lines(folder, name)


@pytest.mark.parametrize(("n", "lengths"), [(60, (0, 12)), (8, (497, 500))])
@pytest.mark.parametrize("task", TASKS)
def test_a_samples_dataset_follows_the_definition(task, n, lengths, tmp_path):
    is_member, following = TASKS[task]

    made = tm2rnn.dataset(
        tm2rnn.load(f"sample:flare-{task}"), output=tmp_path, n=n, lengths=lengths, seed=0
    )

    assert (made.members, made.others, made.undecided_lengths) == (n // 2, n // 2, [])
    assert all(label == is_member(word) for word, label in files.labelled(tmp_path))
    if following:
        prefixes = ([w[:at] for at in range(len(w) + 1)] for w in files.members(tmp_path))
        assert files.next_symbols(tmp_path) == [
            [{"s": " ".join(sorted(following(p))), "e": is_member(p)} for p in each]
            for each in prefixes
        ]


@pytest.mark.parametrize("task", LATER_TASKS)
def test_a_sample_is_a_page_and_is_proved(task):
    spec = tm2rnn.load(f"sample:flare-{task}")

    assert len(sample_files()[spec.name].read_text("utf-8").splitlines()) < 40
    assert (tm2rnn.prove(spec).verdict, spec.warnings) == ("proved", [])


def test_the_root_is_the_true_one_where_floats_are_wrong():
    spec, root = tm2rnn.load("sample:flare-compute-sqrt"), 2**150 + 12_345

    def accepts(number, answer):
        return tm2rnn.run(spec, f"{answer:b}={number:b}"[::-1]).accepted

    assert accepts(root**2, root)
    assert accepts(root**2 - 1, root - 1)
    assert not accepts(root**2 - 1, root)
    assert not accepts(root**2, int(math.sqrt(root**2)))
