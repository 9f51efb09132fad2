"""A check reads a store in any encoding, and keeps the compiled loops to those that they know."""

from dataclasses import replace

import pytest

import tm2rnn
from tm2rnn.core.affine import combine
from tm2rnn.ir.layout.encodings.positional import PositionalStack
from tm2rnn.verify.check.fast import engine


class Doubled(PositionalStack):
    def decode(self, numbers):
        return super().decode({"value": numbers["value"] / 2})


def claiming_to_double_its_input(network, factor):
    first, *rest = network.layout.stores
    doubled = replace(
        first,
        encoding=Doubled(first.encoding.digit_of, first.encoding.base),
        numbers={"value": combine([(factor, first.numbers["value"])])},
    )
    return replace(network, layout=replace(network.layout, stores=[doubled, *rest]))


@pytest.mark.parametrize("backend", ["kernel", "numpy"])
@pytest.mark.parametrize(("factor", "verdict"), [(2, "ok"), (1, "diverged")])
def test_the_encoding_itself_decides_what_is_right(backend, factor, verdict, monkeypatch):
    monkeypatch.delattr(engine.Engine, "batches")
    spec = tm2rnn.load("sample:reverse")
    network = claiming_to_double_its_input(tm2rnn.compile(spec), factor)

    assert tm2rnn.check(spec, network=network, all_inputs=3, backend=backend).verdict == verdict
