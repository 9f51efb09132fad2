"""`assert_equivalent`: a network's answers against a Python function's."""

import json
import re
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import strategies as st

import tm2rnn
from tests.support.samples import sample
from tests.support.trained_models import Model
from tm2rnn import strategies

assert_equivalent = partial(strategies.assert_equivalent, max_examples=40)


def failure(*arguments, **options):
    with pytest.raises(AssertionError) as caught:
        assert_equivalent(*arguments, **options)
    return str(caught.value)


def is_anbn(word):
    return word == "a" * (len(word) // 2) + "b" * (len(word) // 2)


def incremented(word):
    return f"{int(word or '0', 2) + 1:0{len(word)}b}"


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize(
    ("name", "function", "options"),
    [
        ("reverse", lambda word: word[::-1], {}),
        ("reverse", lambda word: list(reversed(word)), {}),
        ("double", lambda count: 2 * count, {"store": "twice"}),
        ("increment", lambda word: f"_{incremented(word)}__", {"symbols": "01"}),
        ("palindrome", lambda word: word == word[::-1], {"symbols": "ab"}),
        ("anbn", is_anbn, {}),
        ("mirror", lambda word: word.count("#") == 1 and word == word[::-1], {}),
    ],
)
def test_equal_things_pass_and_a_change_on_one_input_fails(
    name, function, options, saved, tmp_path
):
    target = sample(name)
    if saved:
        tm2rnn.save(tm2rnn.compile(target), tmp_path / "network.json")
        target = tm2rnn.load(tmp_path / "network.json")
    calls = []

    def changed(given):
        right = function(given)
        if given != calls[9]:
            return right
        return not right if isinstance(right, bool) else right * 2

    assert_equivalent(target, lambda x: calls.append(x) or function(x), **options)

    assert f"input:    {calls[9]!r}\n" in failure(target, changed, **options)


def test_a_failure_gives_the_input_and_both_answers():
    def nearly_reversed(word):
        return word if len(word) > 9 else word[::-1]

    lines = failure(sample("reverse"), nearly_reversed).splitlines()

    word = lines[1].removeprefix("  input:    ").strip("'")
    assert len(word) == 10
    assert lines == [
        "'reverse' and nearly_reversed differ in stack dst",
        f"  input:    '{word}'",
        f"  network:  '{word[::-1]}'",
        f"  function: '{word}'",
        "To reproduce it:",
        "    from hypothesis.strategies import just",
        f"    assert_equivalent(target, nearly_reversed, inputs=just('{word}'))",
    ]


def test_a_fault_that_only_a_long_member_shows_is_found_and_shrunk():
    message = failure(
        sample("anbn"), lambda word: is_anbn(word) and len(word) < 18, max_examples=200
    )

    assert f"input:    '{'a' * 9}{'b' * 9}'\n  network:  True\n  function: False" in message


def test_a_machine_with_both_answers_is_compared_on_the_one_returned():
    sums = st.tuples(st.integers(1, 99), st.integers(1, 99)).map(lambda xy: "{:b}+{:b}".format(*xy))

    def added(text):
        return f"{sum(int(part, 2) for part in text.split('+')):b}"

    assert_equivalent(sample("add"), added, inputs=sums)
    assert_equivalent(sample("add"), lambda text: True, inputs=sums)

    assert "input:    '1+1'" in failure(sample("add"), lambda text: False, inputs=sums)


def test_a_queue_can_hold_the_answer():
    rotate = tm2rnn.parse(
        "machine rotate\nqueue q over a b\nstart s\nhalt h\n"
        "s, q = x -> h, pop q, push q x for x in a b"
    )

    assert_equivalent(rotate, lambda word: word[1:] + word[:1])

    assert "network:  'ba'\n  function: 'ab'" in failure(rotate, lambda word: word)


def test_the_answer_comes_from_the_weights(tmp_path):
    tm2rnn.save(tm2rnn.compile(sample("reverse")), path := tmp_path / "network.json")
    data = json.loads(path.read_text())
    data["W"] = [[to, source, "3/8" if x == "1/4" else x] for to, source, x in data["W"]]
    path.write_text(json.dumps(data))

    message = failure(tm2rnn.load(path), lambda word: word[::-1], max_steps=100)

    assert "network:  no answer" in message


@pytest.mark.parametrize("expected", [True, False, ""])
def test_a_step_limit_is_no_answer(expected):
    endless = tm2rnn.parse("machine m\nstack s over a\nstart q\naccept q\nq -> q")

    message = failure(endless, lambda word: expected, max_steps=50)

    assert "no answer: out_of_steps after 50 steps" in message


def test_exhausted_precision_is_no_answer():
    message = failure(sample("reverse"), lambda word: word[::-1], symbols="1", dtype="float32")

    assert "no answer: precision_exhausted" in message


def test_a_seed_fixes_the_inputs():
    def tried(seed):
        words = []
        assert_equivalent(sample("anbn"), lambda w: words.append(w) or is_anbn(w), seed=seed)
        return words

    assert tried(1) == tried(1) != tried(2)


def test_an_error_in_the_function_names_its_input():
    with pytest.raises(ValueError, match="the function was given ''"):
        assert_equivalent(sample("reverse"), lambda word: bin(int(word, 2)))


@pytest.mark.parametrize(
    ("name", "function", "options", "message"),
    [
        ("reverse", lambda word: True, {}, "gives no verdict"),
        ("reverse", len, {}, "returned 0, which stack 'dst' cannot hold"),
        ("double", str, {}, "return an int"),
        ("anbn", partial(re.fullmatch, "ab"), {}, "return True or False"),
        ("double", str, {"store": "two"}, "choose one of n twice"),
        ("anbn", "is_anbn", {}, "expected a function"),
        ("anbn", is_anbn, {"inputs": ["ab"]}, "sampled_from"),
        ("anbn", is_anbn, {"inputs": st.just("ab"), "symbols": "a"}, "give one of the two"),
        ("anbn", is_anbn, {"inputs": st.just("abc")}, "'c', is not a token"),
        ("anbn", is_anbn, {"max_examples": 0}, "max_examples must be"),
        ("anbn", is_anbn, {"backend": "fast"}, "no back end 'fast'"),
    ],
)
def test_a_misuse_is_an_input_error(name, function, options, message):
    with pytest.raises(tm2rnn.InputError, match=message):
        assert_equivalent(sample(name), function, **options)


def test_a_plain_script_fails_with_the_message(tmp_path):
    script = (
        "import tm2rnn.strategies\n"
        "tm2rnn.strategies.assert_equivalent(\n"
        "    tm2rnn.load('sample:double'), lambda n: 2 * min(n, 30), store='twice')"
    )

    done = subprocess.run(
        [sys.executable, "-Oc", script], capture_output=True, text=True, cwd=tmp_path
    )

    assert done.returncode == 1
    assert "input:    31\n  network:  62\n  function: 60\n" in done.stderr


@pytest.mark.parametrize(
    "wrap", [np.bool_, torch.tensor, lambda x: np.array([x]), lambda x: torch.tensor([[x]])]
)
def test_an_array_or_a_tensor_may_hold_the_verdict(wrap):
    assert_equivalent(sample("anbn"), lambda word: wrap(is_anbn(word)))

    assert "input:    ''" in failure(sample("anbn"), lambda word: wrap(False))


@pytest.mark.parametrize("name", ["dyck2", "palindrome"])
@pytest.mark.parametrize("cell", ["relu", "gru"])
def test_a_module_of_ours_passes_within_its_bounds(name, cell):
    module = tm2rnn.to_torch(sample(name), cells=7, cell=cell)

    assert_equivalent(
        sample(name), module, max_examples=10, max_size=4 if name == "palindrome" else 20
    )
    assert_equivalent(
        module.network, module, max_examples=10, max_size=4 if name == "palindrome" else 20
    )


def test_an_edited_module_fails_at_its_first_wrong_neuron():
    module = tm2rnn.to_torch(sample("dyck2"), cells=4)
    neuron = int(module.rnn.weight_ih_l0[:, 0].argmax())
    with torch.no_grad():
        module.rnn.weight_ih_l0[neuron, 0] += 1

    for other in (module, module.rnn):
        message = failure(module.network, other)

        assert (
            f"neuron {neuron}, {module.network.neuron_names[neuron]!r}, first at hidden[1]"
            in message
        )
        assert "input:    '('" in message
    assert "the verdict" in failure(sample("flare-parity"), tm2rnn.to_torch(sample("flare-first")))


def test_a_function_may_return_the_hidden_states_of_an_export():
    module = tm2rnn.to_torch(sample("anbn"))

    def states(word, most=1e9):
        return module(torch.tensor(["ab$".index(x) for x in "$" + word])).hidden.clip(0, most)

    assert_equivalent(sample("anbn"), states)
    assert_equivalent(sample("anbn"), module.rnn)
    assert "first at hidden[0]" in failure(sample("anbn"), partial(states, most=6))


def test_any_other_module_is_judged_as_by_evaluate():
    assert "differ in the answer after" in failure(sample("anbn"), Model("gru", 3, outputs=3))


def test_a_bounded_network_is_compared_only_where_it_answers():
    network, seen = tm2rnn.compile(sample("anbn"), cells=3), []

    assert_equivalent(network, lambda word: seen.append(word) or is_anbn(word))

    assert "aaabbb" in seen
    assert not any(word.startswith("a" * 7) for word in seen)
    with pytest.raises(tm2rnn.InputError, match="nothing was compared"):
        assert_equivalent(network, is_anbn, inputs=st.just("a" * 9))


def test_a_machine_s_long_members_are_reached():
    network = tm2rnn.compile(spec := sample("flare-binary-addition"))

    message = failure(spec, lambda word: len(word) < 25 and tm2rnn.run(network, word).accepted)

    assert "network:  True" in message


def test_a_bounded_network_is_compared_on_its_output_store(tmp_path):
    network = tm2rnn.compile(sample("reverse"), cells=8)
    tm2rnn.save(network, tmp_path / "n.json")

    assert_equivalent(network, lambda word: word[::-1])
    assert_equivalent(
        sample("reverse"), tm2rnn.to_torch(sample("reverse"), cells=8, cell="gru"), max_size=5
    )

    assert "in stack dst" in failure(network, lambda word: "")
    assert "in stack dst" in failure(tm2rnn.load(tmp_path / "n.json"), lambda word: "")


@pytest.mark.parametrize("dtype", ["float64", "float16", "bfloat16"])
def test_the_hidden_states_of_any_type_s_export_pass(dtype):
    spec = sample("anbn")

    assert_equivalent(spec, tm2rnn.to_torch(spec, dtype=dtype).rnn, max_size=4)
    assert_equivalent(
        spec, lambda word: list(tm2rnn.hidden_states(spec, word, dtype=dtype)), max_size=3
    )


def test_a_machine_s_states_must_be_all_there_and_may_be_fractions():
    network, long = tm2rnn.compile(sample("reverse")), st.just("01" * 20)

    assert_equivalent(network, partial(tm2rnn.hidden_states, network), inputs=long)
    assert_equivalent(network, tm2rnn.to_torch(network, unbounded=True, dtype="float64"))

    assert "the number of steps" in failure(
        network, partial(tm2rnn.hidden_states, network, steps=1), inputs=long
    )
