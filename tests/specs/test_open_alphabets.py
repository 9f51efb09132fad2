"""`other`, and the statements that say how an input is typed."""

import pytest
from hypothesis import given, settings, strategies as st

import tm2rnn
from tm2rnn.strategies import assert_equivalent, machines, realtime_machines

CENSOR = """\
machine censor
tape t over _ x other blank _
start scan
halt done

scan, t != _, t != x -> scan, write t x, right t
scan, t = _          -> done
"""
NO_B = """\
realtime no_b
reads a b other
start ok
halt bad
accept ok

ok, read b    -> bad
ok, otherwise -> ok
"""


@pytest.mark.parametrize(
    "text", [CENSOR, NO_B, CENSOR.replace("start", 'space _\nhead "*" fixed\nstart')]
)
def test_the_text_prints_as_it_was_read(text):
    assert str(tm2rnn.parse(text)) == text


def test_symbols_of_the_input_join_wherever_a_spec_is_compiled(tmp_path):
    spec = tm2rnn.parse(CENSOR)

    assert spec.warnings == []
    assert tm2rnn.run(spec, "a bxc").tapes == {"t": list("xxxc")}
    assert tm2rnn.run(tm2rnn.compile(spec, input=["q"])).tapes == {"t": ["x"]}
    assert tm2rnn.check(spec, inputs=["ab", "c"], all_inputs=1, stages=True).runs == 8
    assert [each.string for each in tm2rnn.score(spec, iter(["a", "bc"])).scores] == ["a", "bc"]
    assert tm2rnn.run(tm2rnn.parse(tm2rnn.emit(spec, "circuit", input="ab"))).steps == 3
    assert tm2rnn.export(spec, tmp_path / "out.npz", input="ab").exact_depth > 0


def is_open(spec):
    taker = spec.input_store if isinstance(spec, tm2rnn.Machine) else spec
    return bool(taker and taker.other)


@settings(max_examples=20)
@given(
    spec=(machines(lively=False) | realtime_machines(lively=False)).filter(is_open),
    word=st.text("ayz", max_size=6),
)
def test_a_network_follows_a_random_open_machine_on_symbols_that_it_never_names(spec, word):
    assert tm2rnn.check(spec, inputs=[word], max_steps=50).ok


def test_tokens_join_too_but_never_the_boundary():
    spec = tm2rnn.parse(NO_B)

    assert [each.accepted for each in tm2rnn.score(spec, ["az", "zb"]).scores] == [True, False]
    assert tm2rnn.check(spec, inputs=["az"], all_inputs=3).ok
    with pytest.raises(tm2rnn.InputError, match=r"'\$', is not a token.*\nhint: '\$' is reserved"):
        tm2rnn.run(spec, "a$")


def test_assert_equivalent_admits_the_symbols_that_it_tries():
    spec = tm2rnn.parse(NO_B)

    assert_equivalent(spec, lambda word: "b" not in word, symbols="abz", max_examples=10)
    assert_equivalent(tm2rnn.parse(CENSOR), lambda w: "x" * len(w), symbols="pq", max_examples=5)
    with pytest.raises(AssertionError, match="'z'"):
        assert_equivalent(spec, lambda word: not set(word) & {"b", "z"}, inputs=st.text("abz"))


@pytest.mark.parametrize("text", [CENSOR, NO_B])
def test_a_saved_network_refuses_a_symbol_that_it_lacks_by_name(text, cli, tmp_path):
    (tmp_path / "m.tm").write_text(text)
    cli("compile", "m.tm", "--input", "zq", "-o", "net.json")

    assert cli("run", "net.json", "--input", "qz").status == 0
    assert cli("check", "m.tm", "--network", "net.json", "--all-inputs", 2).status == 0
    for refused in (
        cli("run", "net.json", "--input", "q€"),
        cli("check", "m.tm", "--network", "net.json", "--input", "q€"),
    ):
        assert (refused.status, "'€'" in refused.err) == (2, True)


def test_the_symbols_of_examples_join_every_open_store():
    spec = tm2rnn.parse(CENSOR + 'stack s over y other\nstack u over y\nexample "ba"')

    assert ["".join(store.symbols) for store in spec.stores] == ["_xab", "yab", "y"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (CENSOR + "scan, t != _, t != x -> done", 'both apply when t = "any other"'),
        (CENSOR.replace("x other", "other x"), "did not expect 'x'"),
        (CENSOR + "space ab", "one character"),
        (CENSOR.replace(" other", "") + "space y", "not a symbol of the input"),
        (CENSOR + "head x", "has a meaning in the input already"),
        ("machine m\nstack s over a\nstart q\nhalt q\nhead '*'", "needs a tape"),
        (NO_B + "head '*'", "no meaning in a 'realtime' spec"),
    ],
)
def test_mistakes(text, reason):
    with pytest.raises(tm2rnn.SpecError, match=reason) as caught:
        tm2rnn.parse(text)

    assert caught.value.span
