"""The languages of the first paper's section 7, against definitions in plain Python."""

import random
from itertools import product

import pytest
import torch
from safetensors.torch import load_file

import tm2rnn

DEFINITIONS = {
    "palindromes": lambda w: w == w[::-1],
    "squares": lambda w: w == 2 * w[: len(w) // 2],
    "matching": lambda w: w.count("#") == 1 and w.endswith(w[: w.index("#")], w.index("#") + 1),
}
every_language = pytest.mark.parametrize("name", DEFINITIONS)


def sized(name, most):
    return tm2rnn.load(f"sample:{name}", constants={"N": most})


@every_language
@pytest.mark.parametrize("most", [0, 1, 2, 5, 6])
def test_every_string_is_right_up_to_n_tokens_and_then_overflows(name, most):
    network = tm2rnn.compile(sized(name, most))
    for length in range(min(most + 3, 8)):
        words = list(map("".join, product(network.alphabet, repeat=length)))

        result = tm2rnn.score(network, words)

        expected = [DEFINITIONS[name](word) if length <= most else None for word in words]
        assert [each.accepted for each in result.scores] == expected
        assert result.overflow == len(words) * (length > most)


@every_language
def test_a_stock_layer_is_right_after_each_of_300_tokens(name, cli):
    assert cli("export", f"sample:{name}", "--set", "N=300", "-o", "m.safetensors").status == 0
    arrays, rng = load_file("m.safetensors"), random.Random(0)
    tokens = [*tm2rnn.compile(sized(name, 1)).alphabet, "$"]
    layer = torch.nn.RNN(len(tokens), arrays["h0"].shape[-1], nonlinearity="relu")
    layer.load_state_dict({x[4:]: y for x, y in arrays.items() if x.startswith("rnn.")})
    half = "".join(rng.choices("01", k=150))
    words = [half + half[::-1], 2 * half, "0" * 300, "01" * 150]
    words += [f"{half[1:]}#{half}", "01#" + "101" * 99] * (name == "matching")
    words = [word + "00" for word in words]
    indices = torch.tensor([[tokens.index(token) for token in "$" + word] for word in words]).T

    with torch.no_grad():
        hidden, _ = layer(torch.eye(len(tokens))[indices], arrays["h0"].expand(1, len(words), -1))

    def probe(name):
        return (hidden @ arrays[f"probes.{name}.weight"][0] + arrays[f"probes.{name}.bias"]).T

    verdicts = [[n <= 300 and DEFINITIONS[name](w[:n]) for n in range(303)] for w in words]
    assert probe("accept").tolist() == verdicts
    assert probe("overflow").tolist() == [[0] * 301 + [1, 1]] * len(words)


@every_language
def test_neurons_grow_in_step_with_n(name):
    small, large = (tm2rnn.compile(sized(name, most)).neurons for most in (100, 400))

    assert 3.9 < large / small < 4.1


def test_no_command_gives_a_verdict_past_n(cli):
    ran = cli("run", "sample:palindromes", "--set", "N=3", "--input", "0110", "--json")
    compared = tm2rnn.compare(sized("palindromes", 9), sized("palindromes", 3), max_length=6)
    module = tm2rnn.to_torch(sized("palindromes", 3))

    assert (ran.status, ran.json["outcome"], ran.json["accepted"]) == (3, "overflow", None)
    assert compared.results[0].verdict == "undecided"
    assert (
        cli("show", "sample:squares", "--set", "N=2", "--input", "0101", "-o", "p.html").status == 3
    )
    with pytest.raises(tm2rnn.Overflow):
        module(torch.tensor([2, 0, 1, 1, 0]))
