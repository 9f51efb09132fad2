"""An overflow is no answer in any command, and a check holds the probe to its promise."""

import json

import pytest

import tm2rnn
from tests.support import FIXTURES
from tests.support.networks import as_data, as_network
from tests.support.samples import sample
from tm2rnn.ir.layout.model import StoreLayout

DEEP = "((((()))))"


@pytest.mark.parametrize("options", ["", "--dtype float16", "--backend torch", "--robust"])
def test_each_command_ends_with_status_3(options, cli):
    def json_of(*command):
        done = cli(*command, "--cells", 4, "--json", *options.split())
        assert done.status == 3
        return done.json

    assert json_of("run", "sample:bb4")["outcome"] == "overflow"
    assert json_of("check", "sample:bb4")["verdict"] == "overflow"
    ran = json_of("run", "sample:dyck2", "--input", DEEP)
    assert (ran["outcome"], ran["accepted"], ran["steps"]) == ("overflow", None, 7)
    assert json_of("check", "sample:anbn", "--all-inputs", 8)["exhaustion"]["depth"] == 5
    assert json_of("check", "sample:bb4", "sample:reverse")["verdicts"]["overflow"] == 1
    for detail in ([], ["--per-token"]):
        scored = json_of("score", "sample:dyck2", "(((())))", DEEP, *detail)
        assert [each["accepted"] for each in scored["scores"]] == [True, None]
        assert (scored["overflow"], scored["scores"][1]["weight"]) == (1, None)
    assert json_of("score", "sample:double", "1", "4")["overflow"] == 1


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("robust", [False, True])
def test_every_stage_agrees(robust, stream):
    options = {"cells": 12, "robust": robust, "stages": True}

    assert tm2rnn.check(sample("palindrome"), stream=stream, **options).ok
    assert tm2rnn.check(sample("anbncn"), **options).ok


@pytest.mark.parametrize(("name", "given"), [("bb4", ""), ("dyck2", DEEP), ("anbn", "a" * 9)])
@pytest.mark.parametrize("cells", [3, 5])
def test_a_probe_that_rises_early_or_late_is_a_fault(name, given, cells):
    data = as_data(tm2rnn.compile(sample(name), cells=4))
    data["layout"]["bounds"] |= {"cells": cells, "count": cells}

    found = tm2rnn.check(sample(name), network=as_network(data), inputs=[given]).divergence

    assert found.what == "probe overflow"


def test_a_probe_that_falls_again_is_a_fault():
    data = as_data(tm2rnn.compile(sample("bb4"), cells=4))
    healthy, awake = (data["neurons"].index(f"overflow_{each}") for each in ("healthy", "awake"))
    data["W"] = [x for x in data["W"] if x[0] != healthy or x[1] not in (healthy, awake)]

    assert tm2rnn.check(sample("bb4"), network=as_network(data)).divergence.what == "probe overflow"


def test_only_a_bounded_network_may_lack_its_output_probe(monkeypatch):
    monkeypatch.setattr(StoreLayout, "output_form", None)

    with pytest.raises(KeyError, match="output"):
        tm2rnn.check(sample("reverse"), backend="reference")


def test_files_of_version_2_still_open():
    spec, network = tm2rnn.load(FIXTURES / "mixed.tm"), tm2rnn.load(FIXTURES / "mixed-v2.json")

    assert json.loads((FIXTURES / "mixed-v2.json").read_text("utf-8"))["version"] == 2
    assert tm2rnn.check(spec, network=network, dtype="bfloat16", all_inputs=3).ok
    assert tm2rnn.check(sample("anbn"), network=tm2rnn.load(FIXTURES / "export-v2.safetensors")).ok
