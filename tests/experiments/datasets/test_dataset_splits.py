"""The splits of a dataset share no string, and each is balanced at every length."""

from collections import Counter
from itertools import combinations
from shutil import copytree

import pytest
from hypothesis import given, strategies as st

import tm2rnn
from tests.support import FIXTURES, dataset_files as files
from tm2rnn.core.seeded_random import SeededRandom
from tm2rnn.experiments.datasets.allocation import SplitBuilder, UnusedStrings, allocate
from tm2rnn.experiments.datasets.splits import Quota

SPLITS = ("train", "validation", "test")


def make(name, output, **options):
    return tm2rnn.dataset(tm2rnn.load(f"sample:{name}"), output=output, seed=0, **options)


def are_disjoint(sets):
    return all(set(one).isdisjoint(other) for one, other in combinations(sets, 2))


@pytest.mark.parametrize("name", ["anbn", "dyck1", "flare-marked-copy", "palindrome"])
def test_splits_are_disjoint_and_each_is_matched_by_length(name, tmp_path):
    made = make(name, tmp_path, n=200, lengths=(0, 16), split=(80, 10, 10))

    assert are_disjoint(files.strings(tmp_path / split) for split in SPLITS)
    for split, half in zip(SPLITS, (80, 10, 10), strict=True):
        members, others = files.members(tmp_path / split), files.others(tmp_path / split)
        assert sorted(map(len, members)) == sorted(map(len, others))
        assert len(members) == made.splits[split].members == made.splits[split].others == half


def test_scarce_members_are_shared_in_proportion(tmp_path):
    make("anbn", tmp_path, n=1_000, lengths=(0, 40), split=(0.8, 0.1, 0.1))

    assert [len(set(files.members(tmp_path / split))) for split in SPLITS] == [16, 2, 2]


def test_every_split_spans_the_lengths(tmp_path):
    make("parity", tmp_path, n=200, lengths=(11, 60), split=(8, 1, 1))

    for split in SPLITS:
        assert {(len(word) - 1) // 10 for word in files.strings(tmp_path / split)} == {
            1,
            2,
            3,
            4,
            5,
        }


def test_inputs_with_outputs_are_split_too(tmp_path):
    make("double", tmp_path, n=10, lengths=(0, 9), split=(3, 1, 1))

    numbers = [list(map(int, files.lines(tmp_path / split, "main.tok"))) for split in SPLITS]
    assert sorted(each for split in numbers for each in split) == list(range(10))
    assert files.lines(tmp_path / "test", "outputs.tok") == [str(2 * n) for n in numbers[2]]


def test_a_listing_is_split_in_order_and_leaves_no_split_empty(tmp_path):
    make("anbn", tmp_path, lengths=(0, 10), all_members=True, split=(98, 1, 1))

    lengths = [list(map(len, files.members(tmp_path / split))) for split in SPLITS]
    assert list(map(len, lengths)) == [4, 1, 1]
    assert sorted(each for split in lengths for each in split) == [0, 2, 4, 6, 8, 10]
    assert lengths[0] == sorted(lengths[0])


@pytest.mark.parametrize("split", ["3:1", "0.75/0.25", "75,0,25"])
def test_two_sizes_are_for_training_and_test_and_their_folder_can_be_excluded(split, cli):
    command = "dataset", "sample:parity", "--seed", 0, "--lengths", "4:4", "-n", 8

    finished = cli(*command, "-o", "d", "--split", split)
    cli(*command, "-o", "more", "--exclude", "d")

    assert finished.out == (
        "3 members and 3 non-members in d/train: main.tok, labels.txt\n"
        "1 member and 1 non-member in d/test: main.tok, labels.txt\n"
    )
    assert len({*files.strings("d/train"), *files.strings("d/test"), *files.strings("more")}) == 16


@pytest.mark.parametrize("split", ["80:20", 0.8, (1, float("nan")), (1, -1, 1), {"a": 1, "b": 1}])
def test_a_bad_split_is_refused(split, tmp_path):
    with pytest.raises(tm2rnn.InputError, match=r"split=\(80, 10, 10\)"):
        make("parity", tmp_path, n=20, lengths=(4, 8), split=split)


counts = st.integers(0, 6)
quotas = st.builds(Quota, st.integers(1, 20), st.integers(1, 20))


@given(st.lists(st.tuples(counts, counts), min_size=1), st.lists(quotas, min_size=1, max_size=3))
def test_any_supply_is_allocated_apart_and_in_proportion(supply, quotas):
    def strings_of(label):
        return UnusedStrings(lambda k, _: [(k, label, at) for at in range(supply[k][label])])

    unused, rng = {label: strings_of(label) for label in (True, False)}, SeededRandom(0)
    builders = [SplitBuilder(quota, unused, rng) for quota in quotas]

    list(allocate(builders, range(len(supply)), lambda length: True))

    served = {
        builder: quota for builder, quota in zip(builders, quotas, strict=True) if builder.lengths
    }
    assert len(served) == min(len(builders), sum(map(min, supply)))
    splits = [builder.rows() for builder in served]
    assert are_disjoint(splits)
    for rows, quota in zip(splits, served.values(), strict=True):
        members, others = (Counter(w[0] for w, label in rows if label == x) for x in (True, False))
        assert (members.total(), others.total()) == quota
        for k in range(len(supply)):
            assert abs(members[k] * quota.others - others[k] * quota.members) < max(quota)


def test_a_dataset_of_version_1_can_be_excluded_and_replaced(tmp_path):
    old = copytree(FIXTURES / "dataset-v1", tmp_path / "old")
    taken = set((old / "main.tok").read_text().splitlines())

    make("anbn", tmp_path / "new", n=4, lengths=(0, 20), exclude=[old])
    make("anbn", old, n=4, lengths=(0, 20))

    assert taken.isdisjoint((tmp_path / "new/main.tok").read_text().splitlines())
    assert len((old / "main.tok").read_text().splitlines()) == 4
