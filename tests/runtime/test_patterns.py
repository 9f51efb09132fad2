"""The kernel is as exact, and the checker as strict, once they follow activation patterns."""

from fractions import Fraction
from random import Random

import pytest
from hypothesis import given, settings

import tm2rnn
from tests.support.engine import following_patterns
from tests.support.generators import given_afresh, machine_runs, randoms
from tests.support.kernel_runs import both_runs, run_to
from tests.support.networks import as_data, as_network, nudged


@pytest.fixture(scope="module", autouse=True)
def by_patterns():
    with following_patterns() as learnt:
        yield learnt


@pytest.mark.parametrize("family", ["integer", "dyadic", "shifts", "huge", "tiny"])
@given(randoms)
def test_hidden_states_equal_the_reference(family, random):
    kernel, reference = both_runs(random, family)

    for step in [100, 102, 110, 150]:
        assert run_to(kernel, step) == run_to(reference, step)
    assert run_to(kernel, 250, watch=True) == run_to(reference, 250, watch=True)


def test_the_random_networks_do_follow_patterns(by_patterns):
    following = 0
    for seed in range(100):
        by_patterns.clear()
        run_to(both_runs(Random(seed), "shifts")[0], 200)
        following += any(by_patterns)

    assert following >= 30


@settings(max_examples=settings().max_examples // 2)
@given_afresh(machine_runs())
def test_random_machines_end_where_the_reference_does(run):
    machine, word, head = run
    expected = tm2rnn.run(machine, word, head=head, max_steps=100, backend="reference")

    assert tm2rnn.run(machine, word, head=head, max_steps=100) == expected
    assert tm2rnn.check(machine, inputs=[word], head=head, max_steps=100).longest_run == expected


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("sample", ["bb5", "minsky", "rogozhin", "neary-woods"])
def test_tape_machines_are_checked_by_patterns_throughout(sample, optimize, by_patterns):
    by_patterns.clear()

    result = tm2rnn.check(tm2rnn.load(f"sample:{sample}"), max_steps=20_000, optimize=optimize)

    assert result.ok
    assert by_patterns.count(True) > 10 * by_patterns.count(False)  # Edges that halt are refused.


def test_each_corruption_is_found_at_the_step_where_the_reference_finds_it():
    spec = tm2rnn.load("sample:bb4")
    data, random, caught = as_data(tm2rnn.compile(spec)), Random(0), 0

    for at in range(len(data["W"])):
        bad = as_network(nudged(data, "W", at, random.choice([1, -1, Fraction(1, 64)])))
        expected = tm2rnn.check(spec, network=bad, backend="reference").divergence

        assert tm2rnn.check(spec, network=bad).divergence == expected
        caught += expected is not None

    assert caught > len(data["W"]) / 2
