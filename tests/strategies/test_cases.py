"""`rnn_cases`: right cells pass, planted bugs are caught and shrunk, and the states are exact."""

from fractions import Fraction
from textwrap import dedent

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import tm2rnn
from tests.support.planted_cells import BUGS, cell, smallest_failure
from tests.support.samples import sample
from tm2rnn.strategies import RNNCase, rnn_cases

TYPES = ["float64", "float32", "float16", "bfloat16"]


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_caught_and_shrunk(bug):
    case = smallest_failure(bug, 0)

    assert len(case.h0) <= 2
    assert len(case.tokens) <= {"reset at 32": 33, "clipped at 1000": 50}.get(bug, 3)


@pytest.mark.parametrize("dtype", TYPES)
@settings(max_examples=75)
@given(data=st.data())
def test_the_states_are_exact_in_any_order_of_summing(dtype, data):
    case = data.draw(rnn_cases(dtype=dtype))
    w, u, b, h = (
        np.vectorize(Fraction)(x.astype(float)) for x in (case.W, case.U, case.b, case.h0)
    )

    exact = [h := np.maximum(w @ h + u[:, token] + b, 0) for token in case.tokens]

    assert case.hidden.astype(float).tolist() == np.array(exact).tolist()
    assert (case.hidden.dtype.name, case.tokens[0]) == (dtype, case.U.shape[1] - 1)
    case.check(cell(case))
    case.check(cell(case, order=-1))


def test_the_cases_are_lively():
    cases = []
    settings(max_examples=300)(given(rnn_cases())(lambda case: cases.append(case)))()

    def share(test):
        return np.mean([bool(test(case)) for case in cases])

    assert share(lambda c: c.hidden.any(axis=0).all() and c.W.any(axis=0).all()) > 0.9
    assert share(lambda c: c.h0.any()) > 0.7
    assert share(lambda c: len(c.tokens) > 32) > 0.3
    assert share(lambda c: len(c.tokens) <= 8) > 0.15
    assert share(lambda c: c.hidden.max() > 100) > 0.15
    assert share(lambda c: c.hidden[c.hidden > 0].min() < 0.01) > 0.3


@settings(max_examples=10)
@given(rnn_cases(dtype="bfloat16", min_size=3, max_size=5))
def test_a_failure_names_the_first_difference_and_spells_out_the_case(case):
    wrong = case.hidden.astype(float)
    wrong[2:, -1] += 1

    with pytest.raises(
        AssertionError, match=rf"first at hidden\[2, {len(case.h0) - 1}\]"
    ) as caught:
        case.check(wrong)

    scope = {}
    exec(dedent(str(caught.value).partition("To reproduce it:\n")[2]), scope)
    assert isinstance(scope["case"], RNNCase)
    assert repr(scope["case"]) == repr(case)
    with pytest.raises(AssertionError, match="shape"):
        case.check(wrong[1:])


@pytest.mark.parametrize(
    ("name", "word"), [("dyck2", "([])["), ("reverse", "0110"), ("palindromes", "010")]
)
def test_hidden_states_are_those_of_the_arrays(name, word):
    spec = sample(name)
    arrays = tm2rnn.to_numpy(spec, input=word if spec.signature.is_machine else None)
    columns = tm2rnn.compile(spec).columns
    tokens = [1, 0, 0, 0, 0] if spec.signature.is_machine else [columns[x] for x in "$" + word]
    weights = (arrays[f"rnn.{x}_l0"] for x in ("weight_hh", "weight_ih", "bias_ih"))

    states = tm2rnn.hidden_states(spec, word, dtype="float32")

    case = RNNCase(*weights, arrays["h0"].ravel(), tokens, states)
    case.check(cell(case))


def test_hidden_states_are_never_rounded():
    network = tm2rnn.compile(sample("reverse"))

    states = tm2rnn.hidden_states(network, "1" * 40, steps=3)

    assert states.shape == (3, network.neurons)
    assert max(each.denominator for each in states.flat) > 2**53
    with pytest.raises(tm2rnn.InputError, match="would round"):
        tm2rnn.hidden_states(network, "1" * 40, dtype="float64")
    with pytest.raises(tm2rnn.InputError, match="still running"):
        tm2rnn.hidden_states(sample("bb5"), max_steps=10)
