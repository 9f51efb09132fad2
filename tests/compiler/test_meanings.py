"""Each neuron has a sentence that says what it means."""

from dataclasses import replace

import pytest
from hypothesis import given, strategies as st

import tm2rnn
from tests.support.edited_networks import recorded
from tests.support.samples import sample
from tm2rnn import strategies


def meaning(name, neuron, **options):
    network = tm2rnn.compile(sample(name), **options)
    return network.meanings[network.neuron_names.index(neuron)]


def test_meanings_name_states_symbols_and_cells():
    assert meaning("bb4", "Z_reached") == "It is 1 if the state is Z, and otherwise 0."
    assert meaning("anbn", "owed2_count") == (
        "It is the count of counter owed2 before the latest token."
    )
    assert meaning("dyck2", "owed_cell1_u0029_from2") == (
        'It is 0 or 1. It is 1 only if stack owed has ")" at depth 1 before the latest token, '
        "and only if the last step filled that cell from cell 2."
    )
    assert meaning("reverse", "move_rule1", cells=9) == (
        "It is 1 if the state is move and stack src has 0 on top, and otherwise 0."
    )


@given(
    st.one_of(
        strategies.machines(lively=False),
        strategies.realtime_machines(lively=False),
        strategies.languages(),
    ),
    st.sampled_from([{}, {"optimize": False}, {"cells": 40}, {"cells": 4, "robust": True}]),
    st.booleans(),
)
def test_every_neuron_has_a_sentence(spec, options, stream):
    stream = stream and spec.signature.is_machine
    network = tm2rnn.compile(spec, input="", stream=stream, **options)

    assert len(network.meanings) == network.neurons
    assert all(each[0].isupper() and each.endswith(".") for each in network.meanings)


@pytest.mark.parametrize("name", ["leaky", "dyck1"])
def test_weights_that_the_compiler_did_not_make_have_no_meanings(name):
    network = tm2rnn.compile(sample(name))

    assert replace(network, weights=replace(network.weights)).meanings is None


def test_the_trace_page_has_the_meanings():
    neurons = recorded(tm2rnn.show(sample("bb4"), max_steps=3))["neurons"]

    assert neurons["0"]["meaning"] == "It is 1 if the state is A, and otherwise 0."
