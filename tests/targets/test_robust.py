"""A robust network keeps its verdicts under any noise within its tolerance, in every cell."""

import pytest
import torch
from hypothesis import settings, strategies as st

import tm2rnn
from tests.support.generators import given_afresh
from tests.support.networks import as_data, as_network, nudged
from tests.support.stock_layers import Stock
from tm2rnn.strategies import inputs, realtime_machines

CELLS = ["relu", "tanh", "lstm", "gru"]
DYCK = ["$" + "([" * 6 + "])" * 6 + "()" * 20, "$" + "([" * 6 + "])" * 5 + "))" + "()" * 20]
DYCK.append("$" + "(" * 13 + ")" * 13 + "[]" * 19)


def exported(spec, folder, **options):
    spec = tm2rnn.load(f"sample:{spec}") if isinstance(spec, str) else spec
    result = tm2rnn.export(spec, folder / "net.safetensors", robust=True, **options)
    return Stock(folder / "net.safetensors"), result.tolerance


def flags(network, words):
    return {
        name: (x > 0.5).tolist() for name, x in network.probes(words).items() if name != "output"
    }


def shaken(network, noise):
    """`noise` gives the change to each of the layer's arrays."""
    changed = {name: x + noise(x) for name, x in network.arrays.items() if name.startswith("rnn.")}
    copy = object.__new__(Stock)
    vars(copy).update(vars(network), arrays=network.arrays | changed)
    return copy


def worst_cases(network, words):
    """Signs that push every neuron one way, or each against its value at one step."""
    hidden = network.hidden(words)[:, 0]
    yield from (torch.ones_like, lambda x: -torch.ones_like(x))
    alternating = torch.tensor([1.0, -1.0]).repeat(hidden.shape[1] * 2)
    for step in (len(hidden) // 5, len(hidden) // 2):
        before = torch.where(hidden[step] < 0, -1.0, 1.0)
        against = torch.where(hidden[step + 1] > 0, -1.0, 1.0).repeat(4)
        for rows in (against, alternating, -alternating):

            def signs(array, rows=rows, before=before):
                column = rows[: len(array)] if array.dim() == 1 else rows[: len(array), None]
                is_recurrent = array.dim() == 2 and array.shape[1] == len(before)
                return column * (before if is_recurrent else torch.ones_like(array))

            yield signs


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("dyck2", DYCK),
        ("flare-marked-copy", ["$011010110100#011010110100", "$011010110100#011010110101"]),
        ("anbncn", ["$" + "a" * 12 + "b" * 12 + "c" * 12, "$" + "a" * 12 + "b" * 11 + "c" * 13]),
        ("bb4", ["$" + "a" * 120]),
    ],
)
def test_no_noise_within_the_tolerance_changes_a_flag(name, words, cell, tmp_path):
    spec = tm2rnn.load(f"sample:{name}")
    cells = 14 if name == "bb4" else 12
    tm2rnn.export(spec, tmp_path / "exact.safetensors", cells=cells)
    expected = flags(Stock(tmp_path / "exact.safetensors"), words)
    network, tolerance = exported(spec, tmp_path, cells=cells, cell=cell)
    generator = torch.Generator().manual_seed(0)
    at_random = [lambda x: torch.randn(x.shape, generator=generator).sign()] * 2

    assert any(any(map(any, each)) for each in expected.values())
    for signs in (*at_random, *worst_cases(network, words)):
        noisy = shaken(network, lambda x, signs=signs: tolerance * signs(x))
        assert flags(noisy, words) == expected


@pytest.mark.parametrize("cell", CELLS)
def test_the_tolerance_is_not_far_below_the_noise_that_does_harm(cell, tmp_path):
    network, tolerance = exported("dyck2", tmp_path, cells=12, cell=cell)

    noisy = (
        shaken(network, lambda x, signs=signs: 100 * tolerance * signs(x))
        for signs in worst_cases(network, DYCK)
    )

    assert any(flags(each, DYCK) != flags(network, DYCK) for each in noisy)


@pytest.mark.parametrize("cell", CELLS)
def test_the_tolerances_of_parity_and_reversal(cell, tmp_path):
    _, of_reversal = exported("flare-marked-reversal", tmp_path, cells=250, cell=cell)
    network, of_parity = exported("parity", tmp_path, cell=cell)
    word = "$" + "".join(str(n * n % 7 % 2) for n in range(3_000))
    expected = flags(network, [word])

    assert of_reversal >= 1e-5
    assert of_parity >= 1e-3
    assert flags(shaken(network, lambda x: of_parity * torch.ones_like(x)), [word]) == expected


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64"])
@pytest.mark.parametrize("cell", CELLS)
def test_every_cell_works_in_every_type(cell, dtype, tmp_path):
    expected = flags(exported("dyck2", tmp_path, cells=12)[0], DYCK)

    assert flags(exported("dyck2", tmp_path, cells=12, cell=cell, dtype=dtype)[0], DYCK) == expected


@settings(max_examples=25)
@given_afresh(
    realtime_machines(lively=False),
    st.sampled_from(CELLS),
    st.data(),
)
def test_any_machine_keeps_its_verdicts(tmp_path, machine, cell, data):
    words = [["$", *data.draw(inputs(machine, max_size=20))]]
    tm2rnn.export(machine, tmp_path / "exact.safetensors", cells=5)
    network, tolerance = exported(machine, tmp_path, cells=5, cell=cell)

    noisy = shaken(network, lambda x: tolerance * torch.ones_like(x))

    assert tolerance > 0
    assert flags(noisy, words) == flags(Stock(tmp_path / "exact.safetensors"), words)


def test_an_edited_network_has_no_tolerance_and_no_other_cell(tmp_path):
    data = as_data(tm2rnn.compile(tm2rnn.load("sample:parity"), robust=True))
    edited = as_network(nudged(data, "W", 0, 1))

    assert tm2rnn.export(edited, tmp_path / "net.npz", unbounded=True).tolerance is None
    with pytest.raises(tm2rnn.InputError, match="not made of threshold gates"):
        tm2rnn.export(edited, tmp_path / "net.npz", cell="lstm")
