"""A task, and the split of its examples into training, development and test sets."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median_low
from typing import NamedTuple, TypeAlias

from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import Word
from tm2rnn.core.names import counted
from tm2rnn.core.seeded_random import SeededRandom
from tm2rnn.experiments.entropy.settings import Kind

HELD_OUT = 10
"""One example in this many is for development, and another for the test."""
MIN_TRAIN = 40
_COMMON_COPIES, _COMMON_SHARE, _COMMON_TIMES_THE_MEDIAN = 4, 0.02, 10
_FEWEST = {"training": MIN_TRAIN, "development": 5, "the test": 5}


class TaskExample(NamedTuple):
    source: Word
    """Empty for `predict`."""
    target: Word
    """The text to predict, a tag for each of the source's words, one label, or a translation."""


Examples: TypeAlias = Sequence[TaskExample]


class Split(NamedTuple):
    train: Examples
    dev: Examples
    test: Examples


@dataclass(frozen=True)
class GroundTruth:
    """What is known of a task that comes from a spec."""

    neurons: int
    longer: Examples
    """Examples longer than those trained on."""
    bits: Callable[[TaskExample], float] = lambda example: 0.0
    """The compiled network's own surprisal at an example of `longer` or of the test."""
    alphabet: Sequence[str] | None = None
    """A sampled language's tokens. If rare ones were unknown, a learner could beat the truth."""


@dataclass(frozen=True)
class Task:
    kind: Kind
    split: Split
    truth: GroundTruth | None = None
    notes: list[str] = field(default_factory=list)
    spare: Examples = ()
    """The examples that a limit on the training set left over."""
    common: Container[Word] = ()
    """The inputs whose examples may be in different sets: see `groups_of`."""

    @property
    def has_labels(self) -> bool:
        """If not, the targets are texts, whose end is predicted too."""
        return self.kind in ("tag", "classify")

    def tokens(self, example: TaskExample) -> int:
        """How many tokens are predicted."""
        return len(example.target) + (not self.has_labels)

    def length(self, example: TaskExample) -> int:
        return len(example.target if self.kind == "predict" else example.source)


def split_task(
    kind: Kind,
    examples: Examples,
    seed: int,
    notes: list[str],
    *,
    most: int | None = None,
    dev: Examples | None = None,
    test: Examples | None = None,
) -> Task:
    """Holds out a tenth each for `dev` and `test`, unless given. Training gets up to `most`."""
    common = _common_inputs(examples)

    def without(these: Examples, held: Examples, what: str) -> list[TaskExample]:
        rare = set(map(_input, held)) - common
        kept = [each for each in these if _input(each) not in rare]
        if repeats := len(these) - len(kept):
            notes.append(f"left out {counted(repeats, f'{what} example')} found in held-out data")
        return kept

    dev = None if dev is None else without(dev, test or (), "development")
    examples = without(examples, [*(dev or ()), *(test or ())], "training")
    remaining = SeededRandom("split", seed).shuffled(groups_of(sorted(examples), common))
    share = len(remaining) // HELD_OUT

    def take(count: int) -> list[TaskExample]:
        return [example for _ in range(count) for example in remaining.pop()]

    common |= _common_inputs(test or ())
    test = take(share) if test is None else test
    dev = take(share) if dev is None else dev
    rest = take(len(remaining))
    split = Split(rest[:most], dev, test)
    _require_enough(split, common)
    return Task(kind, split, notes=notes, spare=rest[len(split.train) :], common=common)


def _common_inputs(examples: Examples) -> set[Word]:
    """The inputs so frequent that a set with all or none of their examples would be untypical.

    The test is by proportion, so joining a file to itself does not make all its inputs common.
    """
    counts = Counter(map(_input, examples))
    median = median_low(counts.values() or [1])
    most = min(_COMMON_TIMES_THE_MEDIAN * median, _COMMON_SHARE * len(examples))
    return {each for each, count in counts.items() if count >= _COMMON_COPIES and count > most}


def groups_of(examples: Iterable[TaskExample], common: Container[Word]) -> list[list[TaskExample]]:
    """Groups the examples that must go to the same set, because they have the same input.

    A learner thus gains nothing by memorising a duplicate. Common inputs are not grouped.
    """
    groups: dict[Word | int, list[TaskExample]] = defaultdict(list)
    for number, example in enumerate(examples):
        groups[number if _input(example) in common else _input(example)].append(example)
    return list(groups.values())


def _input(example: TaskExample) -> Word:
    return example.source or example.target


def _require_enough(split: Split, common: Container[Word]) -> None:
    for (purpose, fewest), examples in zip(_FEWEST.items(), split, strict=True):
        if (found := len(groups_of(examples, common))) < fewest:
            raise InputError(
                f"too little data: {counted(found, 'different example')} for {purpose}, "
                f"which needs {fewest}",
                hint=f"{sum(_FEWEST.values())} in all is the least, and thousands are usual",
            )
