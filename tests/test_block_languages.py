"""Block languages, against members written out by brute force."""

from itertools import product
from random import Random

import pytest
from generators import random_pattern, randoms
from hypothesis import assume, given

import tm2rnn
from tm2rnn.specs.membership import Membership

LONGEST = 7


def members(blocks, bounds, most=LONGEST):
    """Each member's tokens, for each choice of the variables."""
    for values in product(*(range(least, most + 1) for least in bounds.values())):
        chosen = dict(zip(bounds, values, strict=True))
        yield "".join(
            symbol * (constant + sum(k * chosen[name] for name, k in terms.items()))
            for symbol, constant, terms in blocks
        )


def parsed(text):
    try:
        return tm2rnn.parse(text)
    except tm2rnn.SpecError as error:
        if "ambiguous" not in error.message:
            raise
        return None


@given(randoms)
def test_the_network_accepts_exactly_the_members(random):
    blocks, bounds, text = random_pattern(random)
    spec = parsed(text)
    assume(spec)
    words = ["".join(w) for size in range(LONGEST + 1) for w in product(spec.alphabet, repeat=size)]

    accepted = {each.string for each in tm2rnn.score(spec, words).scores if each.accepted}

    assert accepted == {each for each in members(blocks, bounds) if len(each) <= LONGEST}


@given(randoms)
def test_every_stage_gives_the_verdicts_and_chances_of_the_membership_test(random):
    spec = parsed(random_pattern(random)[2])
    assume(spec)

    assert tm2rnn.check(spec, all_inputs=4, random=4, stages=True).divergence is None


@given(randoms)
def test_the_membership_test_knows_which_tokens_can_lead_to_a_member(random):
    blocks, bounds, text = random_pattern(random)
    spec = parsed(text)
    assume(spec)
    ended = [each + "$" for each in members(blocks, bounds)]
    word, oracle = random.choice(ended)[:LONGEST], Membership(spec)

    matches = oracle.start()
    for at, token in enumerate(word):
        viable = {each for each, weight in oracle.weights(matches).items() if weight > 1e-6}
        assert viable == {each[at] for each in ended if each.startswith(word[:at])}
        matches = oracle.after(matches, token)


def test_most_random_patterns_are_readable_and_some_are_not():
    assert (
        120 < sum(parsed(random_pattern(Random(seed))[2]) is not None for seed in range(200)) < 195
    )


@pytest.mark.parametrize(
    ("pattern", "word", "weight"),
    [
        ("a^n b^n", "aaabbb", 2**-4),
        ("0^n 1^2n 2", "0112", 1 / 4),
        ("a^n b^m", "ab", 1 / 3 * 1 / 3 * 1 / 2),
        ("a^n b^n where n >= 2, n ~ geometric 0.3", "aaaabbbb", 0.7**2 * 0.3),
        ("a^(2*n) b^m where n ~ geometric 1/4, m ~ geometric 1/5", "aab", 3 / 4 / 4 * 4 / 5 / 5),
        ("'('^n x^0 ')'^n", "()", 1 / 4),
        ("if^n fi^n", "if fi", 1 / 4),
        ("a^1000000 b", "a", 1e-9),
    ],
)
def test_weights(pattern, word, weight):
    spec = tm2rnn.parse(f"language l\nstrings {pattern}")

    assert tm2rnn.score(spec, [word]).scores[0].weight == pytest.approx(weight, rel=1e-7)


@pytest.mark.parametrize(("sample", "most"), [("anbn", 13), ("anbncn", 22)])
def test_networks_stay_small(sample, most):
    assert tm2rnn.compile(tm2rnn.load(f"sample:{sample}")).neurons <= most


def test_a_long_string_is_judged_to_the_last_token():
    network, n = tm2rnn.compile(tm2rnn.load("sample:anbncn")), 100_000

    verdicts = [
        tm2rnn.run(network, "a" * n + "b" * n + "c" * m).accepted for m in (n - 1, n, n + 1)
    ]

    assert verdicts == [False, True, False]
