import json

import pytest
from hypothesis import settings, strategies as st

import tm2rnn
from tests.support.edited_networks import loaded, saved, single_edits
from tests.support.engine import steps_in_python
from tests.support.generators import given_afresh, randoms
from tests.support.stock_layers import Stock
from tests.support.words import verdicts, words_up_to

LAST_TWO = """realtime last_two
reads 0 1 2 3
start s0_0
accept s1_2
s{x}_{y}, read z -> s{y}_{z}   for x in 0..3 for y in 0..3 for z in 0..3
"""


def random_automaton(random, is_complete):
    states = range(random.randint(4, 6))
    usual = {token: random.choice(states) for token in "abc"}
    lines = ["realtime m", "reads a b c", "start q0", f"accept q{random.choice(states)}"]
    for state in states:
        for token in "abc":
            target = random.choice([usual[token], usual[token], (state + 1) % len(states)])
            if is_complete or token == "a" or random.random() < 0.9:
                lines.append(f"q{state}, read {token} -> q{target}")
        lines += [f"emit q{state} -> {state % 2}", f"predict q{state} -> a {state + 1}, end"]
    return tm2rnn.parse("\n".join(lines))


@settings(max_examples=25)
@given_afresh(randoms, st.booleans(), st.sampled_from([{}, {"cells": 1}, {"robust": True}]))
def test_shared_neurons_follow_the_spec(random, is_complete, options):
    spec = random_automaton(random, is_complete)

    assert tm2rnn.check(spec, all_inputs=3, stages=True, **options).ok
    assert tm2rnn.check(spec, random=5, **options).ok
    assert tm2rnn.prove(spec, **options).verdict == "proved"


def test_arcs_into_a_state_share_a_neuron_and_one_state_needs_none():
    spec = tm2rnn.parse(LAST_TWO)

    assert tm2rnn.compile(spec).neurons == 15
    assert tm2rnn.compile(spec, optimize=False).layout.rules


def test_a_trace_names_no_rule_and_the_page_names_the_specs(cli, tmp_path):
    (tmp_path / "m.tm").write_text(LAST_TWO)
    cli("show", "m.tm", "--input", "12", "-o", "m.html")

    assert cli("run", "m.tm", "--input", "1", "--trace").out.splitlines()[1].split() == [
        "1",
        "s0_1",
    ]
    assert json.dumps("s0_1, read 2")[1:-1] in (tmp_path / "m.html").read_text("utf-8")


def test_the_engine_confirms_every_step():
    with steps_in_python() as taken:
        assert tm2rnn.check(tm2rnn.parse(LAST_TWO), inputs=["0123" * 50]).ok

    assert taken == []


def test_no_edit_to_a_weight_passes_a_check_or_a_proof(tmp_path):
    spec = tm2rnn.parse(LAST_TWO)
    for edit in list(single_edits(saved(spec, tmp_path), lambda weight: weight + 1))[::9]:
        network = loaded(edit[-1] if isinstance(edit, tuple) else edit, tmp_path)
        is_right = tm2rnn.check(spec, network=network, all_inputs=4).ok

        assert (tm2rnn.prove(spec, network=network).verdict == "proved") == is_right


@pytest.mark.parametrize("cell", ["relu", "tanh", "lstm", "gru"])
def test_every_cell_gives_the_verdicts(cell, tmp_path):
    spec, words = tm2rnn.parse(LAST_TWO), words_up_to(4, "0123")[-256:]
    tm2rnn.export(spec, tmp_path / "m.safetensors", cell=cell)

    found = Stock(tmp_path / "m.safetensors").probes([("$", *word) for word in words])

    assert (found["accept"][-1] > 0.5).tolist() == verdicts(spec, words)
