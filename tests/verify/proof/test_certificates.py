"""Certificates prove what the compiler makes, and never a network that is wrong."""

import json
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import tm2rnn
from tests.support.mutations import SUBJECTS, is_certified, moving_among, tally
from tests.support.samples import sample
from tm2rnn import strategies
from tm2rnn.core.affine import Affine, combine, variable
from tm2rnn.core.exact import Rational
from tm2rnn.core.ranges import Range
from tm2rnn.ir.certificate import Fact, Holds, Phase
from tm2rnn.ir.layout.encodings.base import InputTest
from tm2rnn.verify.proof.certify import certificate_for

BOUNDED = ["bb4", "reverse", "double", "dyck2", "flare-marked-copy", "anbncn", "flare-parity"]


def with_term(network, row, source, weight, bias=0):
    names, drives = network.neuron_names, list(network.weights.drives)
    added = [(1, drives[names.index(row)]), (weight, variable(names.index(source)))]
    drives[names.index(row)] = combine(added, bias)
    return replace(network, weights=replace(network.weights, drives=drives))


@pytest.mark.parametrize(
    "options", [{}, {"optimize": False}, {"cells": 40}, {"cells": 12, "robust": True}], ids=str
)
@settings(max_examples=settings().max_examples // 5)
@given(
    st.one_of(
        strategies.machines(lively=False, max_stores=2),
        strategies.realtime_machines(lively=False, max_stores=1),
    )
)
def test_generated_machines_need_no_search(options, spec):
    network = tm2rnn.compile(spec, input="", **options)

    assert is_certified(spec, network, certificate_for(spec, network, lambda: None))


@pytest.mark.parametrize(("name", "options"), SUBJECTS, ids=str)
def test_nothing_that_is_proved_after_damage_is_wrong(name, options):
    outcomes = tally(name, options, 60, Random(1))

    assert not [kind for kind, outcome in outcomes if outcome == "wrong"]
    assert outcomes["weights", "unproved"] > 5


@pytest.mark.parametrize("name", BOUNDED)
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_bounded_networks_are_proved(name, dtype):
    assert tm2rnn.prove(sample(name), cells=40, dtype=dtype).verdict == "proved"


@pytest.mark.parametrize("name", ["bb4", "reverse", "double"])
def test_a_bounded_loader_is_proved(name):
    network = tm2rnn.compile(sample(name), cells=30, stream=True)

    assert tm2rnn.prove(sample(name), network=network).verdict == "proved"


@pytest.mark.parametrize("name", BOUNDED)
def test_the_proved_tolerance_covers_that_of_the_export(name):
    stated = tm2rnn.to_torch(sample(name), cells=21, robust=True).exactness.tolerance

    assert 0 < stated <= tm2rnn.prove(sample(name), cells=21, robust=True).tolerance < 0.02


def test_a_network_whose_sums_would_round_is_not_proved():
    network = tm2rnn.compile(sample("dyck2"), cells=60)
    coarse = replace(network.layout, bounds=replace(network.bounds, dtype="float16"))
    induction_passes = tm2rnn.prove(sample("dyck2"), network=network)
    result = tm2rnn.prove(sample("dyck2"), network=replace(network, layout=coarse))

    assert (induction_passes.verdict, result.verdict) == ("proved", "undecided")


@pytest.mark.parametrize(("power", "verdict"), [(3, "proved"), (24, "undecided")])
def test_an_edit_that_is_harmless_in_exact_arithmetic_must_not_round(power, verdict):
    spec = sample("bb4")
    network = tm2rnn.compile(spec, cells=20)
    network = with_term(network, "overflow_test_due", "overflow_awake", 2**power, -(2**power))
    result = tm2rnn.prove(spec, network=network)

    assert result.verdict == verdict
    assert verdict == "proved" or "may round in float32" in result.reason


def test_an_edited_bounded_network_is_refuted_with_an_input_that_check_confirms():
    spec = sample("dyck2")
    network = tm2rnn.compile(spec, cells=20)
    network = with_term(network, "open_rule1", "boundary", Rational(-1, 2**300))

    wrong = tm2rnn.prove(spec, network=network).counterexample

    assert wrong.neuron == "open_rule1"
    assert tm2rnn.check(spec, network=network, inputs=[wrong.input]).divergence


def test_a_weight_that_compares_two_counts_is_refuted_and_not_split_for_ever():
    spec = sample("double")
    network = with_term(tm2rnn.compile(spec), "twice_count", "n_count", -3)

    assert tm2rnn.prove(spec, network=network, time_limit=20).verdict == "refuted"


CLOCK = """machine clock
stack s over a
counter c
input s
start up
up, c = 0 -> up, c += 1
up, c > 0 -> up, c += 1
"""


@pytest.mark.parametrize(
    ("options", "count"), [({}, "c_count"), ({"cells": 300_000}, "c_filled_track0_push1")]
)
def test_a_fault_that_first_shows_after_200_000_steps_is_not_proved(options, count):
    spec = tm2rnn.parse(CLOCK if not options else CLOCK.replace("stack s over a", "counter s"))
    network = tm2rnn.compile(spec, optimize=False, **options)
    network = with_term(network, "up_rule1.ramp", count, Rational(1, 2**18), -1)
    network = with_term(network, "up_rule1.excess", count, Rational(1, 2**18), -1)

    found = tm2rnn.check(spec, network=network, inputs=[""], max_steps=270_000).divergence

    assert found.step > 2**18
    assert not is_certified(spec, network, certificate_for(spec, network, lambda: None))


TWINS = """realtime twins
reads a b
counter c
start q
accept r, c = 2
q, read a -> r, c += 3, c -= 3
q, read b -> q, c += 4
r, read a -> r, c -= 8
r, read b -> r, c -= 4
r, otherwise -> q
"""


def test_twin_units_that_cancel_and_are_removed_are_proved():
    spec = tm2rnn.parse(TWINS)
    network = tm2rnn.compile(spec, cells=5)
    homes = [x.home for x in certificate_for(spec, network, lambda: None).units.values()]

    assert any(isinstance(home, str) for home in homes)
    assert tm2rnn.prove(spec, network=network).verdict == "proved"


def test_a_count_of_a_million_in_several_tracks_is_proved():
    spec = tm2rnn.parse(
        "machine m\ncounter c\ncounter d\nstart q\n"
        "q, c = 3, d = 5 -> q, c += 7, d -= 2\nq, otherwise -> q, c -= 3, d += 1\n"
    )
    network = tm2rnn.compile(spec, dtype="float32")

    assert network.layout.stores[0].encoding.shapes["value"].filled_tracks > 1
    assert tm2rnn.prove(spec, network=network).verdict == "proved"


EMPTY = (Range(0, 0),)
VACUOUS = {
    "a token that cannot be the opening one": (
        "dyck2",
        {"facts": [Fact(Affine({}), (Holds(Phase.OPEN, frozenset("()[]")),))]},
    ),
    "a cell above the top": (
        "reverse",
        {"reachable": {"move": [(("dst", InputTest("value", -1, 1, EMPTY)),)]}},
    ),
    "no state": ("reverse", {"facts": [Fact(Affine({}), (Holds(None),))]}),
    "no case": ("reverse", {"reachable": {"move": []}}),
}


@pytest.mark.parametrize("name", VACUOUS)
def test_a_certificate_cannot_rule_out_the_cases_that_go_wrong(name):
    spec, changes = sample(VACUOUS[name][0]), dict(VACUOUS[name][1])
    network = tm2rnn.compile(spec)
    probe, form = next(iter(network.readouts.probes.items()))
    probes = {**network.readouts.probes, probe: combine([(1, form)], 7)}
    network = replace(network, readouts=replace(network.readouts, probes=probes))
    certificate = certificate_for(spec, network, lambda: None)
    changes["facts"] = [*certificate.account.facts, *changes.get("facts", ())]
    account = certificate.account._replace(**changes)

    assert not is_certified(spec, network, certificate._replace(account=account))


def test_a_negative_growth_is_refused():
    spec = tm2rnn.parse("machine m\nstack s over a\nstart q\nq, s empty -> n\nhalt n")
    network = tm2rnn.compile(spec, cells=3)
    certificate = certificate_for(spec, network, lambda: None)
    account = certificate.account._replace(growth={("s", "value"): -3})

    assert is_certified(spec, network, certificate)
    assert not is_certified(spec, network, certificate._replace(account=account))


@pytest.mark.parametrize("options", [{}, {"cells": 8}])
def test_a_seed_with_a_backward_range_is_not_proved(options):
    spec = tm2rnn.parse("machine m\ncounter n\nstart s\ns, n >= 5 -> yes\naccept yes")
    network = tm2rnn.compile(spec, **options)
    backward = (InputTest("value", 0, 1, (Range(5, 0), Range(1, None))),)
    right = (replace(backward[0], ranges=(Range(5, None),)),)
    seeds = {at: backward if x == right else x for at, x in network.layout.seeds.items()}
    network = replace(network, layout=replace(network.layout, seeds=seeds))

    assert tm2rnn.check(spec, network=network, inputs=[1]).divergence
    assert tm2rnn.prove(spec, network=network).verdict == "refuted"


def test_the_time_limit_ends_the_search_for_a_bounded_fault():
    network = tm2rnn.compile(sample("bb5"), cells=300)
    renamed = replace(network, neuron_names=("other", *network.neuron_names[1:]))

    assert tm2rnn.prove(sample("bb5"), network=renamed, time_limit=0).is_out_of_time


def test_cases_add_up_across_stores():
    few, many = (tm2rnn.prove(moving_among(stacks)) for stacks in (3, 24))

    assert (few.verdict, many.verdict) == ("proved", "proved")
    assert many.cases <= 8 * few.cases


@pytest.mark.parametrize("options", [{}, {"cells": 6}])
def test_a_push_before_the_first_token_is_right_among_many_idle_stores(options):
    stacks = [f"s{n}" for n in range(30)]
    lines = ["realtime r", "reads a", *(f"stack {x} over x y" for x in stacks), "start begin"]
    lines += ["accept q0, s0 = x", "begin -> q0, push s0 x"]
    for n in range(60):
        lines.append(
            f"q{n}, read a -> q{(n + 1) % 60}, {'pop ' + stacks[n % 30] if n < 30 else ''}"
        )
    spec = tm2rnn.parse("\n".join(line.rstrip(", ") for line in lines))

    assert "running" in tm2rnn.compile(spec, **options).neuron_names
    assert not tm2rnn.check(spec, inputs=["a" * 70], **options).divergence
    assert tm2rnn.prove(spec, **options).verdict == "proved"


def metadata(path):
    with np.load(path) as arrays:
        return {key: json.loads(str(arrays[key])) for key in ("proof", "meanings", "neurons")}


@pytest.mark.usefixtures("proved_exports")
class TestExports:
    @pytest.mark.parametrize("options", [{}, {"unbounded": True}, {"cell": "gru", "cells": 8}])
    def test_an_export_is_proved_and_says_what_its_neurons_mean(self, tmp_path, options):
        result = tm2rnn.export(sample("dyck2"), tmp_path / "net.npz", **options)
        saved = metadata(tmp_path / "net.npz")

        assert result.proof == saved["proof"] == "proved" + " as relu" * ("cell" in options)
        assert len(saved["meanings"]) == len(saved["neurons"])
        assert tuple(saved["meanings"]) == tm2rnn.to_torch(sample("dyck2"), **options).meanings

    def test_a_proof_that_runs_out_of_time_is_said(self, cli):
        finished = cli("export", "sample:dyck2", "-o", "net.npz", "--proof-time-limit", 1e-9)

        assert (finished.status, metadata("net.npz")["proof"]) == (0, "out of time")
        assert "not proved: the time limit" in finished.err

    def test_a_network_without_its_spec_is_not_called_proved(self, cli):
        cli("compile", "sample:dyck2", "--cells", 8, "-o", "net.json")

        assert cli("export", "net.json", "-o", "net.npz", "--json").json["proof"] is None

    def test_a_wrong_compiler_writes_nothing(self, tmp_path, monkeypatch):
        monkeypatch.setattr("tm2rnn.compiler.stores.bounded.bit_plane._HALF", Rational(1))

        with pytest.raises(tm2rnn.NetworkError, match="failed, so nothing was written"):
            tm2rnn.export(sample("reverse"), tmp_path / "net.npz", input="0110" * 5)
        assert not list(tmp_path.iterdir())

    @pytest.mark.parametrize("seconds", [-1, float("nan"), "soon"])
    def test_a_bad_time_limit_is_refused(self, tmp_path, seconds):
        with pytest.raises(tm2rnn.InputError, match="0 or more seconds"):
            tm2rnn.export(sample("dyck2"), tmp_path / "net.npz", proof_time_limit=seconds)
