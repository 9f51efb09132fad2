from dataclasses import replace

import pytest

import tm2rnn

MARKING = """
machine m
stack s over a b
counter seen
start q
halt done
q -> done, push s a, seen += 1
"""


def test_a_store_that_a_reader_added_is_no_part_of_the_result(tmp_path):
    spec = tm2rnn.parse(MARKING)
    with pytest.raises(tm2rnn.InputError, match="its result could be in"):
        tm2rnn.dataset(
            spec, n=4, lengths=(1, 4), output=tmp_path / "refused", alphabet="ab", seed=0
        )

    helped = replace(spec, helper_stores=("seen",))
    tm2rnn.dataset(helped, n=4, lengths=(1, 4), output=tmp_path / "made", alphabet="ab", seed=0)

    strings, outputs = (
        next((tmp_path / "made").rglob(name)).read_text().splitlines()
        for name in ("main.tok", "outputs.tok")
    )
    assert outputs == [f"a {each}".strip() for each in strings]
