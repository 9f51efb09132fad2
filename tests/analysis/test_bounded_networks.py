"""A bounded network answers every question up to its overflow, and none past it."""

import pytest

import tm2rnn
from tests.support.networks import as_data, as_network
from tests.support.samples import sample

DEEP = "((((((()))))))"


def saved(name, cells):
    return as_network(as_data(tm2rnn.compile(sample(name), cells=cells)))


def test_within_its_bounds_it_has_the_distribution_of_its_spec():
    spec, network = sample("anbn"), saved("anbn", 200)

    assert tm2rnn.sample(network, n=50).strings == tm2rnn.sample(spec, n=50).strings
    assert tm2rnn.best(network, length=6) == tm2rnn.best(spec, length=6)
    assert tm2rnn.mass(network, max_length=40) == tm2rnn.mass(spec, max_length=40)


def test_an_overflow_ends_each_search_with_what_is_known():
    spec, network = sample("dyck2"), saved("dyck2", 4)
    best, mass = tm2rnn.best(network, length=20), tm2rnn.mass(network)
    (row,) = tm2rnn.compare(spec, network, on="weights", max_length=12).results

    assert (best.verdict, "overflowed" in best.notes[-1]) == ("undecided", True)
    assert mass.lower == tm2rnn.mass(spec, max_length=mass.length).lower
    assert (row.verdict, row.length) == ("undecided", 6)
    assert all("'owed' passed its bound of 4" in each for each in (row.note, *mass.notes))
    with pytest.raises(tm2rnn.InputError, match="'dyck2' overflowed"):
        tm2rnn.sample(network, n=300)
    with pytest.raises(tm2rnn.InputError, match="may overflow"):
        tm2rnn.best(network, backend="numpy")


@pytest.mark.parametrize(("name", "string"), [("dyck2", "((((((("), ("reverse", "00000")])
@pytest.mark.parametrize("is_reference", [True, False])
def test_a_short_string_that_overflows_leaves_a_comparison_undecided(name, string, is_reference):
    sides = [sample(name), saved(name, 4)][:: -1 if is_reference else 1]
    (row,) = tm2rnn.compare(*sides, max_length=8).results

    assert (row.verdict, row.string) == ("undecided", string)
    assert "overflowed" in row.note


def test_a_long_string_that_overflows_only_ends_the_sampling():
    (row,) = tm2rnn.compare(saved("reverse", 30), sample("reverse")).results

    assert (row.verdict, row.longest) == ("same_so_far", 30)
    assert row.note == "a string of length 31 needs more than --cells"


def test_an_overflow_in_the_inputs_does_not_pass_for_a_non_member():
    spec = sample("dyck1")
    (row,) = tm2rnn.compare(spec, spec, inputs=saved("dyck1", 2), max_length=10).results

    assert (row.verdict, row.length) == ("undecided", 4)


def test_a_run_that_overflows_is_not_taken_for_a_loop():
    spec = tm2rnn.parse(
        "machine m\nstack s over a\ncounter c\nstart p\naccept yes\n"
        "p, s = a -> p, pop s, c += 3\np, s empty -> q\nq -> r\nr -> yes"
    )
    (row,) = tm2rnn.compare(spec, tm2rnn.compile(spec, cells=5), on="accept").results

    assert (row.verdict, row.string, row.looping) == ("undecided", "aa", None)


def test_a_saved_network_names_its_output_store_and_a_check_covers_that():
    data = as_data(saved("reverse", 4))
    assert data["layout"]["output"] == "dst"

    data["layout"]["output"] = "src"
    with pytest.raises(tm2rnn.NetworkError, match="not the spec's output store"):
        tm2rnn.check(sample("reverse"), network=as_network(data))


@pytest.mark.parametrize(
    ("target", "strings"),
    [
        (lambda: saved("dyck2", 4), ["()", DEEP]),
        (lambda: tm2rnn.load("sample:palindromes", constants={"N": 4}), ["0110", "0" * 10]),
    ],
)
def test_evaluate_leaves_out_a_string_that_overflows(target, strings):
    result = tm2rnn.evaluate(target(), lambda text: True, strings)

    assert (result.strings, result.accuracy, result.out_of_steps) == (1, 1.0, 0)
    assert result.notes == ["left out 1 string on which the spec overflowed"]


def test_an_audit_proves_nothing_from_a_reference_that_overflows():
    """The model is right as deep as the reference goes, and wrong deeper."""
    model = tm2rnn.to_torch(sample("dyck1"), cells=6, cell="gru")
    against_spec = tm2rnn.audit(sample("dyck1"), model, time_limit=1)
    against_bounded = tm2rnn.audit(saved("dyck1", 2), model, time_limit=1)

    assert (against_spec.verdict, against_bounded.verdict) == ("differ", "same_so_far")


def test_an_audit_proves_from_an_export_that_cannot_overflow():
    model = tm2rnn.to_torch(sample("flare-parity"), cell="gru")

    assert tm2rnn.audit(saved("flare-parity", 2), model).verdict == "equivalent"
