"""Networks as distributions, against published values and against Python's decimal module."""

import math
from collections import Counter
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import settings

import tm2rnn
from tests.support.generators import given_afresh, randoms, weighted_circuits
from tests.support.networks import as_data, as_network
from tests.support.plain_network import read_outs
from tests.support.samples import sample
from tm2rnn.analysis.weighted import sampling
from tm2rnn.runtime.backends.kernel import compiled, run as kernel_run


def network(*lines):
    return tm2rnn.parse("\n".join(["network n", *lines]))


def true_log_weight(data, word):
    """To 50 places, from the file alone."""
    total = Decimal(0)
    with localcontext(prec=130):
        for token, (_, logits) in zip([*word, "$"], read_outs(data, word), strict=True):
            powers = [
                Decimal(x.numerator) / x.denominator for x in (z - max(logits) for z in logits)
            ]
            chosen = powers[[*data["alphabet"], "$"].index(token)]
            total += chosen - sum(power.exp() for power in powers).ln()
        return round(total, 50)


def strings_up_to(length):
    return ["".join(word) for size in range(length + 1) for word in product("ab", repeat=size)]


G, E = 0.001, 0.01


@pytest.mark.parametrize("backend", ["kernel", "reference"])
@pytest.mark.parametrize(
    ("name", "word", "weight"),
    [
        ("fig1-halving", "aaaaa", 2**-6),
        ("fig1-delayed", "", G / (1 + G)),
        ("fig1-delayed", "aaa", 2**-3 / (1 + G)),
        ("fig1-spike", "a" * 100, 0.903978652246),
        ("leaky", "", 0.2),
        ("leaky", "a", 0.0888888888889),
        ("leaky", "aa", 0.0418300653595),
        ("stationary", "a", 1 / 4),
        ("appendix-anbn", "ab", 0.242665319389),
        ("appendix-anbn", "aaabbb", (2 + E) ** -4 * (1 + 2 * E) ** -3),
        ("appendix-anbncn", "abc", 0.242544625981),
        ("appendix-anbncn", "aabbcc", (2 + E + E**2) ** -3 * (1 + E) ** -4 * (1 + 3 * E**2) ** -2),
        ("dyck1", "", 7 / (10 + 1e-9)),
        ("dyck1", "()", 3 * 7 * 7 / (10 + 1e-9) ** 3),
        ("dyck2", "[]", 1 * 3 * 3 / (5 + 2e-9) ** 3),
    ],
)
def test_published_weights(name, word, weight, backend):
    (score,) = tm2rnn.score(sample(name), [word], backend=backend).scores

    assert score.weight == pytest.approx(weight, rel=2e-12)


@settings(max_examples=60)
@given_afresh(weighted_circuits(), randoms)
def test_scores_are_right_to_the_last_bits(circuit, random):
    compiled = tm2rnn.compile(circuit)
    words = ["".join(random.choices("ab", k=random.choice([0, 2, 9, 70]))) for _ in range(6)]

    scores = tm2rnn.score(compiled, words).scores

    expected = [float(true_log_weight(as_data(compiled), word)) for word in words]
    assert [each.log_weight for each in scores] == pytest.approx(expected, rel=1e-15, abs=1e-40)
    assert scores == tm2rnn.score(compiled, words, backend="reference").scores


def test_strings_may_straddle_the_kernels_recordings(monkeypatch):
    words = ["a" * n + "b" * n for n in range(30)]
    whole = tm2rnn.score(sample("anbn"), words)
    monkeypatch.setattr(compiled, "_VALUES_PER_RECORDING", 200)
    monkeypatch.setattr(kernel_run, "_TOKENS_PER_THREAD", 50)

    assert tm2rnn.score(sample("anbn"), words) == whole


def test_a_million_tokens_neither_underflow_nor_drift():
    n = 500_000

    (score,) = tm2rnn.score(sample("anbn"), ["a" * n + "b" * n]).scores

    expected = -(n + 1) * math.log(2 + 1e-9) - n * math.log1p(2e-9)
    assert (score.weight, score.accepted) == (0, True)
    assert score.log_weight == pytest.approx(expected, rel=1e-15)


def test_a_log_weight_beyond_floats_is_an_error_and_not_infinity():
    doubling = network("reads a", "relu x = 2 x + 1", "logit a = x")

    with pytest.raises(tm2rnn.InputError, match="beyond a float"):
        tm2rnn.score(doubling, ["a" * 1_100])


def test_a_machine_is_run_on_each_string_and_has_no_weights():
    result = tm2rnn.score(sample("palindrome"), ["aba", "ab", "a" * 50], max_steps=20)

    assert [(each.accepted, each.weight) for each in result.scores] == [
        (True, None),
        (False, None),
        (None, None),
    ]
    assert result.out_of_steps == 1


def test_samples_are_seeded_and_follow_the_distribution():
    drawn = tm2rnn.sample(sample("dyck1"), n=20_000, seed=1)

    shares = Counter(drawn.strings)
    assert drawn == tm2rnn.sample(sample("dyck1"), n=20_000, seed=1)
    assert drawn != tm2rnn.sample(sample("dyck1"), n=20_000, seed=2)
    assert [shares[word] / 20_000 for word in ("", "()")] == pytest.approx([0.7, 0.147], abs=0.01)


def test_samples_that_do_not_end_are_counted_and_left_out():
    drawn = tm2rnn.sample(sample("leaky"), n=2_000, max_length=30)

    assert len(drawn.strings) + drawn.cut_off == 2_000
    assert drawn.cut_off / 2_000 == pytest.approx(1 - 0.370866, abs=0.04)
    assert tm2rnn.sample(sample("fig1-halving"), n=50, max_length=1).strings.count("a") > 0


def test_forgetting_states_changes_no_sample(monkeypatch):
    drawn = tm2rnn.sample(sample("dyck2"), n=200)
    monkeypatch.setattr(sampling, "_WORK_BETWEEN_RESETS", 100)

    assert tm2rnn.sample(sample("dyck2"), n=200) == drawn


@pytest.mark.parametrize(
    ("name", "total"), [("leaky", 0.370866337307), ("stationary", 0.895144389551), ("anbn", 1)]
)
def test_mass_is_pinned_down(name, total):
    bounds = tm2rnn.mass(sample(name))

    assert bounds.lower < bounds.upper
    assert [bounds.lower, bounds.upper] == pytest.approx([total, total], abs=1e-12)


def test_mass_claims_no_leak_where_the_string_ends_late():
    late = network("reads a", "relu t = t + 1", "relu u = t - 500", "logit a = t - 99 u + 50")

    assert tm2rnn.mass(late, max_length=100).upper == 1
    assert tm2rnn.mass(late).lower > 0.999


@settings(max_examples=40)
@given_afresh(weighted_circuits())
def test_mass_bounds_the_truth(circuit):
    compiled = tm2rnn.compile(circuit)
    short = sum(
        Fraction(true_log_weight(as_data(compiled), word).exp()) for word in strings_up_to(3)
    )

    early, late = (tm2rnn.mass(compiled, max_length=length, max_prefixes=500) for length in (3, 60))

    assert early.lower == pytest.approx(short, abs=1e-14)
    assert early.lower <= short + Fraction(1, 10**25)
    assert early.lower <= late.lower <= min(early.upper, late.upper)


def heaviest(data, words):
    return max(words, key=lambda word: true_log_weight(data, word))


@settings(max_examples=50)
@given_afresh(weighted_circuits())
def test_exact_search_agrees_with_brute_force_ties_included(circuit):
    compiled = tm2rnn.compile(circuit)
    data, words = as_data(compiled), strings_up_to(4)

    fixed = tm2rnn.best(compiled, length=4)
    free = tm2rnn.best(compiled, max_length=4)

    assert (fixed.verdict, fixed.string) == ("optimal", heaviest(data, words[-16:]))
    assert free.string == heaviest(data, words)
    if free.verdict == "optimal":
        assert tm2rnn.best(compiled, max_length=30).string == free.string
    assert tm2rnn.best(compiled, above=free.weight * 0.999, max_length=4).verdict == "yes"
    assert tm2rnn.best(compiled, above=fixed.weight * 1.001, length=4).verdict == "no"
    for method in ("greedy", "beam", "sample"):
        guess = tm2rnn.best(compiled, method=method, max_length=4, n=20)
        assert guess.verdict in ("heuristic", "undecided")
        assert guess.string is None or guess.log_weight <= free.log_weight


@pytest.mark.parametrize(
    ("name", "options", "verdict", "string"),
    [
        ("fig1-spike", {}, "optimal", "a" * 100),
        ("fig1-spike", {"max_length": 99}, "undecided", ""),
        ("fig1-spike", {"max_prefixes": 50}, "undecided", ""),
        ("fig1-spike", {"above": 0.9}, "yes", "a" * 100),
        ("fig1-spike", {"above": "0.91"}, "no", None),
        ("fig1-spike", {"method": "greedy"}, "heuristic", "a" * 100),
        ("fig1-spike", {"method": "beam", "above": 0.95}, "undecided", ""),
        ("stationary", {}, "optimal", ""),
        ("leaky", {"max_length": 300}, "undecided", ""),
        ("leaky", {"above": "1/4", "max_length": 300}, "undecided", ""),
        ("leaky", {"above": 0.7}, "no", None),
        ("leaky", {"above": 0}, "yes", ""),
        ("leaky", {"method": "greedy", "max_length": 300}, "undecided", None),
        ("anbn", {"length": 400}, "optimal", "a" * 200 + "b" * 200),
        ("anbncn", {"length": 9, "method": "beam"}, "heuristic", "aaabbbccc"),
        ("dyck2", {"length": 4}, "optimal", "(())"),
        ("parity", {"length": 60}, "optimal", "0" * 60),
    ],
)
def test_verdicts(name, options, verdict, string):
    result = tm2rnn.best(sample(name), **options)

    assert (result.verdict, result.string) == (verdict, string)


@pytest.mark.parametrize("bits", [10, 159, 400, 5_000])
def test_a_threshold_is_judged_exactly_however_close(bits):
    def verdict(threshold):
        return tm2rnn.best(sample("fig1-halving"), above=threshold).verdict

    half, hair = Fraction(1, 2), Fraction(1, 2**bits)

    assert [verdict(half - hair), verdict(half), verdict(half + hair)] == ["yes", "no", "no"]


def test_what_no_precision_can_tell_is_undecided():
    with localcontext(prec=3_000):
        weight = Fraction(1 / (1 + Decimal(1).exp()))

    assert tm2rnn.best(network("reads a", "logit a = 1"), above=weight).verdict == "undecided"


def test_a_difference_far_below_the_fixed_point_still_decides():
    spec = network("reads a b", f"logit b = 1/{2**300}")

    assert tm2rnn.best(spec, length=3).string == "bbb"


def test_greedy_is_led_astray_where_beam_and_exact_search_are_not():
    spec = tm2rnn.parse("""
        realtime trap
        reads a b
        start q
        halt wide narrow
        q, read a -> wide
        q, read b -> narrow
        predict q -> a 6, b 4
        predict narrow -> end
    """)

    found = [
        tm2rnn.best(spec, method=method).string for method in ("greedy", "beam", "sample", "exact")
    ]

    assert found == ["a", "b", "b", "b"]


def test_the_sampling_bound():
    bound = tm2rnn.best(sample("fig1-halving"), method="sample").sampling
    asked = tm2rnn.best(sample("leaky"), method="sample", above=0.3, max_length=50).sampling

    assert (bound.samples, bound.confidence) == (1_000, 0.99)
    assert 2.0 ** -(bound.length + 1) < bound.weight == math.log(100) / 1_000
    assert (asked.samples, asked.length) == (math.ceil(math.log(100) / 0.3), None)


def test_growing_numbers_use_up_the_budget_too():
    growing = network(
        "reads a", f"relu x = {2**5000} x + 1", "relu y = x", "logit a = 50", "probe p = y"
    )

    assert "budget" in tm2rnn.best(growing, max_prefixes=2_000).notes[0]


@pytest.mark.parametrize("options", [{"method": "beam", "width": 10**9}, {"method": "sample"}, {}])
def test_no_method_escapes_the_budget(options):
    tokens = " ".join(f"t{number}" for number in range(300))
    endless = network(f"reads {tokens}", "relu c = c + 1", "logit end = -40", "logit t0 = c / 9999")

    result = tm2rnn.best(endless, max_length=10**9, max_prefixes=200, **options)

    assert (result.verdict, "budget" in result.notes[0]) == ("undecided", True)


def compared(one, other, **options):
    return tm2rnn.compare(one, other, on="weights", **options).results[0]


@settings(max_examples=50)
@given_afresh(weighted_circuits(), weighted_circuits(), randoms)
def test_compare_finds_the_first_string_whose_weights_differ(circuit, unrelated, random):
    one = tm2rnn.compile(circuit)
    delayed = as_data(one)
    if delayed["W"] and random.random() < 0.8:
        random.choice(delayed["W"])[2] = "3/4"
    other = as_network(delayed) if random.random() < 0.8 else tm2rnn.compile(unrelated)

    found = compared(one, other, max_length=4)

    gaps = {
        w: true_log_weight(as_data(one), w) - true_log_weight(as_data(other), w)
        for w in strings_up_to(4)
    }
    assert found.string == next((word for word, gap in gaps.items() if abs(gap) > 1e-29), None)


def predicting(weights):
    return tm2rnn.parse(f"realtime r\nreads a b\nstart q\nq, read a b -> q\npredict q -> {weights}")


@pytest.mark.parametrize(
    ("one", "other", "verdict", "string"),
    [
        (predicting("a 1, b 3, end 4"), predicting("b 3, a 1, end 4"), "equivalent", None),
        (predicting("a 1, b 3, end 4"), predicting("a 2, b 6, end 8"), "same_so_far", None),
        (predicting("a 1, b 3, end 4"), predicting("a 2, b 2, end 4"), "differ", "a"),
        (
            network("reads a", "logit end = -1e32"),
            network("reads a", "logit end = 50 - 1e32"),
            "differ",
            "",
        ),
        (sample("anbn"), sample("anbncn"), "differ", ""),
        (network("reads a", "logit a = 0"), network("reads b", "logit b = 0"), "differ", "a"),
        (sample("fig1-halving"), network("reads a", "logit end = 0"), "equivalent", None),
        (sample("leaky"), sample("leaky"), "same_so_far", None),
        (
            sample("fig1-halving"),
            network("reads a", "relu t = t + 1", "relu u = t - 106", "logit end = u"),
            "differ",
            "a" * 107,
        ),
    ],
)
def test_compare_verdicts(one, other, verdict, string):
    found = compared(one, other, max_length=200)

    assert (found.verdict, found.string) == (verdict, string)


def test_compare_is_undecided_if_it_cannot_reach_the_length_asked():
    options = {"max_prefixes": 300}
    one, other = (network("reads a " + last, "relu c = c + 1", "logit a = c") for last in "bc")
    assert compared(one, other, max_length=1, max_prefixes=0).verdict == "undecided"

    assert (
        compared(sample("dyck2"), sample("dyck2"), max_length=30, **options).verdict == "undecided"
    )
    assert 2 < compared(sample("dyck2"), sample("dyck2"), **options).length < 30


@pytest.mark.parametrize("name", ["mirror", "bb4"])
def test_compare_refuses_what_defines_no_distribution_even_once_saved(name):
    saved = as_network(as_data(tm2rnn.compile(sample(name))))

    with pytest.raises(tm2rnn.InputError, match="defines no distribution"):
        compared(saved, sample("anbn"))
    assert compared(sample("anbn"), saved).verdict == "unreadable"
