"""Each sample does what its comment says, judged by Python's own arithmetic."""

from itertools import product

import pytest

import tm2rnn

SAMPLES = tm2rnn.list_samples().samples


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_every_sample_checks_without_a_warning(sample):
    spec = tm2rnn.load(f"sample:{sample.name}")

    assert spec.name == sample.name
    assert sample.description.endswith(".")
    assert getattr(spec, "warnings", []) == []
    assert tm2rnn.check(spec, max_steps=20_000).ok
    assert tm2rnn.check(spec, all_inputs=2, random=5, max_steps=100, stages=True).ok


def test_increment():
    network = tm2rnn.compile(tm2rnn.load("sample:increment"))

    for number in [*range(40), 2**200 - 1]:
        assert "".join(tm2rnn.run(network, f"{number:b}").tapes["t"]) == f"{number + 1:b}"


def test_add():
    network = tm2rnn.compile(tm2rnn.load("sample:add"))

    for x, y in product([0, 1, 2, 3, 7, 12, 3**150], repeat=2):
        result = tm2rnn.run(network, f"{x:b}+{y:b}")
        assert (result.accepted, "".join(result.stacks["sum"])) == (True, f"{x + y:b}")
    assert tm2rnn.run(network, "1+1+1").accepted is False


def test_palindrome():
    network = tm2rnn.compile(tm2rnn.load("sample:palindrome"))

    for word in (word for length in range(7) for word in product("ab", repeat=length)):
        assert tm2rnn.run(network, word).accepted == (word == word[::-1])
