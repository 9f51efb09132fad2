import math
import os

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

import tm2rnn
from tests.support.samples import sample
from tests.support.trained_models import Model, remembering_a
from tests.support.words import words_up_to
from tm2rnn.frontends.trained.reading import ModelOptions, read_model


def read(source, tokens="a b", **options):
    return read_model(source, ModelOptions(tokens, **options))


def changed(cell="gru", *, drop=(), model=None, **tensors):
    state = (model or Model(cell)).state_dict() | {
        x.replace("__", "."): y for x, y in tensors.items()
    }
    return {name: tensor for name, tensor in state.items() if name not in drop}


def test_every_kind_of_file_gives_the_same_model(tmp_path):
    model = Model("lstm", layers=2, embedding=3)
    state = {f"module.{name}": tensor for name, tensor in model.state_dict().items()}
    np.savez(tmp_path / "m.npz", **{name: tensor.numpy() for name, tensor in state.items()})
    torch.save(state, tmp_path / "old.pth", _use_new_zipfile_serialization=False)
    optimizer = torch.optim.Adam(model.parameters()).state_dict()
    torch.save({"epoch": 3, "model": state, "optimizer": optimizer}, tmp_path / "m.pt")
    paths = (
        model.saved(tmp_path / "m.safetensors"),
        *(tmp_path / x for x in ("m.npz", "old.pth", "m.pt")),
    )

    for found in map(read, (model, state, *paths)):
        assert (found.cell, len(found.layers), found.floats.name) == ("lstm", 2, "float32")
        assert found.embedding.tolist() == model.table.weight.tolist()
        assert found.layers[1].from_input.weight.tolist() == model.rnn.weight_ih_l1.tolist()
        assert found.head.weight.tolist() == model.out.weight.tolist()


def test_a_file_saved_from_a_gpu_is_read(corpus):
    for path in (corpus / "trained").glob("*_gru_*.pt"):
        theirs, ours = (read(x, "1 2 3 4") for x in (path, path.with_suffix(".safetensors")))
        assert (
            theirs.layers[0].from_hidden.weight.tolist()
            == ours.layers[0].from_hidden.weight.tolist()
        )


def test_cells_in_a_row_a_learnt_start_and_missing_biases_are_placed():
    cells = nn.ModuleList(
        [nn.GRUCell(2 if at == 0 else 2 + at, 3 + at, bias=False) for at in range(11)]
    )
    module = nn.ModuleDict({"cells": cells, "head": nn.Linear(13, 1, bias=False)})
    module.h0 = nn.Parameter(torch.arange(88.0))

    found = read(module)

    assert [len(layer.h0) for layer in found.layers] == list(range(3, 14))
    assert found.layers[1].h0.tolist() == [3, 4, 5, 6]
    assert not found.head.bias.any()


@pytest.mark.parametrize(
    ("outputs", "tokens", "options", "next_tokens", "accept_class"),
    [
        (1, "a b", {}, (), 1),
        (2, "a b", {"accept_class": 0}, (), 0),
        (2, "a $", {}, ("a", "$"), 1),
        (2, "a $", {"accept_class": 1}, (), 1),
        (3, "$ a b", {}, ("$", "a", "b"), 1),
        (3, "a b", {"accept_class": 2}, (), 2),
    ],
)
def test_the_outputs_are_classes_or_next_tokens(
    outputs, tokens, options, next_tokens, accept_class
):
    found = read(Model("gru", outputs=outputs), tokens, **options)

    assert (found.next_tokens, found.accept_class, len(found.tokens)) == (
        next_tokens,
        accept_class,
        2,
    )


@pytest.mark.parametrize(
    ("state", "options", "reason"),
    [
        (changed("tanh"), {}, "give --cell relu or --cell tanh"),
        (changed(), {"cell": "lstm"}, "is gru, and not lstm"),
        (Model("tanh"), {"cell": "relu"}, "is tanh, and not relu"),
        (changed(), {"tokens": "a b c"}, "reads 2 tokens, but there are 3"),
        (changed(), {"tokens": "a a"}, "list 'a' twice"),
        (changed(), {"accept_class": 2}, "no class 2"),
        (Model("gru", outputs=3), {}, "give --accept-class K"),
        (changed(out__bias=torch.tensor([0, math.nan])), {}, "'out.bias' holds NaN"),
        (changed(out__bias=torch.zeros(2).double()), {}, "'out.bias' is float64"),
        (changed(out__bias=torch.zeros(3)), {}, r"has the shape \(3,\), and not \(2,\)"),
        (changed(norm__weight=torch.ones(3)), {}, r"'norm.weight', of shape \(3,\), has no known"),
        (changed(steps=torch.tensor(3)), {}, "'steps' is no dense tensor of floats"),
        (changed(more__weight=torch.ones(3, 3)), {}, "could be the read-out"),
        (changed(drop=["out.weight"]), {}, "no linear layer"),
        (changed(drop=["rnn.weight_hh_l0"]), {}, "'rnn.weight_hh_l0' is missing"),
        (changed(rnn__weight_hh_l0=torch.ones(6, 3)), {}, r"has the shape \(6, 3\)"),
        (nn.LSTM(2, 3, bidirectional=True), {}, "bidirectional"),
        (nn.LSTM(2, 3, proj_size=2), {}, "projection"),
        (nn.Linear(2, 2), {}, "no recurrent layer"),
        (len, {}, "no path, state dict or module"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_model_that_cannot_be_placed_gets_a_clear_error(state, options, reason):
    with pytest.raises(tm2rnn.InputError, match=reason):
        read(state, **options)


class Planted:
    def __reduce__(self):
        return os.mkdir, ("planted",)


@pytest.mark.parametrize(
    "name",
    [
        "code.pt",
        "module.pt",
        "cut.pt",
        "empty.pt",
        "text.npz",
        "text.safetensors",
        "m.h5",
        "none.pt",
    ],
)
def test_a_bad_file_is_refused_and_runs_no_code(name, cli, tmp_path):
    torch.save({"rnn.weight_hh_l0": Planted()}, tmp_path / "code.pt")
    torch.save(nn.RNN(2, 2), tmp_path / "module.pt")
    torch.save(changed(), tmp_path / "whole.pt")
    (tmp_path / "cut.pt").write_bytes((tmp_path / "whole.pt").read_bytes()[:900])
    for other, text in [("empty.pt", ""), ("text.npz", "hello"), ("text.safetensors", "hello")]:
        (tmp_path / other).write_text(text)

    result = cli("audit", "sample:anbn", name)

    assert (result.status, result.err[:18]) == (2, "error: cannot read")
    assert not (tmp_path / "planted").exists()


def test_the_spec_must_fit_the_model():
    for spec, tokens, reason in [
        ("anbncn", "a b", "tokens lack c"),
        ("reverse", "0 1", "gives no verdicts"),
        ("double", "a b", "takes a number"),
    ]:
        with pytest.raises(tm2rnn.InputError, match=reason):
            tm2rnn.audit(sample(spec), changed(), tokens=tokens)


@pytest.mark.parametrize("embedding", [None, 5])
def test_a_relu_language_model_is_a_network_with_its_weights(embedding, tmp_path):
    model = Model("relu", tokens=3, hidden=6, outputs=3, embedding=embedding).double()
    network = tm2rnn.load(model.saved(tmp_path / "m.safetensors"), tokens="$ b a", cell="relu")

    def log_weight(word):
        indices = torch.tensor(["$ba".index(token) for token in ("$", *word, "$")])
        return float(
            model(indices[:-1]).detach().log_softmax(-1).gather(1, indices[1:, None]).sum()
        )

    words = words_up_to(4)
    scores = tm2rnn.score(network, words).scores
    assert [each.log_weight for each in scores] == pytest.approx(list(map(log_weight, words)))
    assert tm2rnn.best(network).string == "".join(max(words, key=log_weight))
    assert tm2rnn.mass(network, max_length=4).lower == pytest.approx(sum(x.weight for x in scores))
    assert len(tm2rnn.sample(network, n=3).strings) == 3


def test_a_relu_classifier_is_a_network_with_its_verdicts(cli, tmp_path):
    remembering_a(0.9).saved(tmp_path / "m.safetensors")
    options = "--tokens", "a b", "--cell", "relu", "--json"

    scores = cli("score", "m.safetensors", "", "b", "abbbbbb", "abbbbbbb", *options).json["scores"]

    assert [each["accepted"] for each in scores] == [False, False, True, False]
    assert (
        cli("run", "m.safetensors", "--input", "ba", "--accept-class", 0, *options).json["accepted"]
        is False
    )
    cli("compile", "m.safetensors", "-o", "m.json", *options)
    assert cli("run", "m.json", "--input", "ba", "--json").json["accepted"] is True
    assert "give --tokens and --cell" in cli("score", "m.safetensors", "a").err


def test_no_other_model_is_a_network(tmp_path):
    with pytest.raises(tm2rnn.InputError, match="has 2 gru layers"):
        tm2rnn.load(Model("gru", layers=2).saved(tmp_path / "m.safetensors"), tokens="a b")


def parts_of(state):
    model = read_model(state, ModelOptions("a b c"))
    return model.embedding, [layer.from_hidden.weight for layer in model.layers]


def test_layers_with_other_names_keep_their_order_or_are_refused(tmp_path):
    parts = {"encoder": nn.GRU(3, 3), "decoder": nn.GRU(3, 3), "fc": nn.Linear(3, 2)}
    state = nn.ModuleDict(parts).state_dict()
    save_file(state, tmp_path / "m.safetensors")

    for source in (
        state,
        {name: part.state_dict() for name, part in parts.items() if name != "decoder"},
    ):
        assert (parts_of(source)[1][0] == state["encoder.weight_hh_l0"].numpy()).all()
    with pytest.raises(tm2rnn.InputError, match="order of the layers"):
        parts_of(tmp_path / "m.safetensors")


def test_a_linear_layer_on_one_hot_vectors_is_an_embedding():
    model = nn.ModuleDict({"embed": nn.Linear(3, 5), "rnn": nn.GRU(5, 4), "fc": nn.Linear(4, 2)})

    assert (parts_of(model)[0] == model.embed(torch.eye(3)).detach().numpy()).all()
