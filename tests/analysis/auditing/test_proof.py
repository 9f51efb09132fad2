import numpy as np
import pytest
import torch
from hypothesis import settings, strategies as st
from safetensors.torch import load_file

import tm2rnn
from tests.support.generators import given_afresh
from tests.support.samples import sample
from tests.support.trained_models import Model, remembering_a
from tm2rnn.analysis.auditing import api
from tm2rnn.analysis.auditing.intervals import Box, IntervalModel
from tm2rnn.analysis.auditing.stock import StockModel
from tm2rnn.frontends.trained.reading import ModelOptions, read_model

CELLS = ["relu", "tanh", "lstm", "gru"]
SPECS = {
    "parity": lambda: sample("flare-parity"),
    "arithmetic": lambda: sample("flare-modular-arithmetic-simple"),
    "expression": lambda: tm2rnn.parse('language l\nmatches "[abc]*a[ab]c?"'),
    "bounded stack": lambda: sample("flare-dyck-2-3"),
}


def shaken(spec, cell, noise, folder, dtype="float32"):
    tolerance = tm2rnn.export(
        spec, folder / "m.safetensors", cell=cell, robust=True, cells=3, dtype=dtype
    ).tolerance
    arrays, random = load_file(folder / "m.safetensors"), torch.Generator().manual_seed(0)
    for name in (name for name in arrays if name.startswith("rnn.")):
        uniform = 2 * torch.rand(arrays[name].shape, generator=random) - 1
        shares = {"uniform": uniform, "signs": uniform.sign(), "up": 1, "down": -1}[noise]
        arrays[name] = (arrays[name] + 0.999 * tolerance * shares).to(arrays[name].dtype)
    return arrays


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("name", SPECS)
def test_a_robust_export_is_proved_after_noise_within_its_tolerance(name, cell, tmp_path):
    spec = SPECS[name]()
    for noise in ("uniform", "signs", "up", "down")[: 1 if name == "bounded stack" else None]:
        result = tm2rnn.audit(spec, shaken(spec, cell, noise, tmp_path), cell=cell)

        assert result.verdict == "equivalent", noise


@pytest.mark.parametrize("dtype", ["float64", "float16", "bfloat16"])
@pytest.mark.parametrize("cell", CELLS)
def test_it_is_proved_in_every_type(cell, dtype, tmp_path):
    spec = SPECS["parity"]()

    assert tm2rnn.audit(spec, shaken(spec, cell, "uniform", tmp_path, dtype), cell=cell).boxes


@pytest.mark.parametrize("name", ["parity", "arithmetic", "expression"])
def test_a_plain_export_is_proved_as_its_sums_do_not_round(name):
    spec = SPECS[name]()

    assert tm2rnn.audit(spec, tm2rnn.to_torch(spec)).verdict == "equivalent"


@pytest.fixture
def proof_alone(monkeypatch):
    """So that no counterexample hides a wrong proof."""
    monkeypatch.setattr(api, "_SHORT_STRINGS", 0)


@pytest.mark.parametrize("cell", CELLS)
def test_a_model_that_fails_late_is_not_proved(cell, proof_alone, tmp_path):
    arrays = shaken(tm2rnn.parse('language l\nmatches "a{0,40}"'), cell, "uniform", tmp_path)

    assert (
        tm2rnn.audit(tm2rnn.parse('language l\nmatches "a*"'), arrays, cell=cell).fails_from == 41
    )


def test_a_drift_too_slow_to_find_is_not_proved(proof_alone):
    spec = tm2rnn.parse('language l\nreads a b\nmatches ".*a.*"')

    assert tm2rnn.audit(spec, remembering_a(1 - 2**-22), time_limit=0.5).verdict == "same_so_far"


def test_a_lead_that_rounding_removes_is_not_proved(proof_alone):
    """In exact arithmetic the state is 1 + 2^-30, and the logit is above 0."""
    model = Model("relu", tokens=1, hidden=1, outputs=1).holding(
        [[1]], [[0]], [2**-30], [[1]], [-1]
    )
    spec = tm2rnn.parse('language l\nmatches "a+"')

    assert tm2rnn.audit(spec, model).string == ["a"]
    assert tm2rnn.audit(spec, model.double()).verdict == "equivalent"


@settings(max_examples=60)
@given_afresh(
    st.sampled_from(CELLS),
    st.sampled_from([torch.float32, torch.float64, torch.float16, torch.bfloat16]),
    st.integers(0, 999),
)
def test_a_step_of_the_stock_layers_stays_in_the_box(cell, dtype, seed):
    random, module = (
        np.random.default_rng(seed),
        Model(cell, 3, 4, layers=2, embedding=2, seed=seed),
    )
    with torch.no_grad():
        for weights in module.rnn.parameters():
            weights *= random.choice([1, 8])
            weights[1] = weights[0] + 0.01 * weights[1]  # In a ReLU layer these are twins.
    model = read_model(module.to(dtype), ModelOptions("a b c"))
    stock, intervals = StockModel(model), IntervalModel(model)
    spread = random.choice([0, 0.01, 1]) * random.random((200, stock.initial.size))
    states = torch.tensor(random.random(stock.initial.size) + spread).to(dtype).double().numpy()
    indices = np.full((1, 200), random.integers(3))

    def bounded(hidden):
        numbers = hidden.copy()
        for layer, (first, second) in enumerate(intervals._twins):
            numbers[:, 4 * layer + first] -= hidden[:, 4 * layer + second]
        return numbers

    box = intervals.step(
        Box(bounded(states).min(0)[None], bounded(states).max(0)[None]), indices[0, :1]
    )
    outputs, after = stock.run(states, indices)

    assert (box.low <= bounded(after)).all()
    assert (bounded(after) <= box.high).all()
    assert (intervals.leads(box)[0, 1, 0] <= outputs[0, :, 1] - outputs[0, :, 0]).all()
