"""Every network that the compiler makes is proved, and the command says so as the others do."""

from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

import tm2rnn
from tests.support import FIXTURES
from tests.support.unknown_encoding import in_unknown_encoding
from tm2rnn import strategies

SAMPLES = [
    sample.name
    for sample in tm2rnn.list_samples().samples
    if sample.kind in ("machine", "realtime", "language")
]


def verdict(spec, **options):
    result = tm2rnn.prove(spec, **options)
    assert result.counterexample is None
    return result.verdict


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_are_proved(name):
    assert verdict(tm2rnn.load(f"sample:{name}")) == "proved"


@pytest.mark.parametrize("name", ["bb4", "reverse", "double", "dyck1", "anbn", "crossing"])
def test_unoptimized_networks_are_proved(name):
    assert verdict(tm2rnn.load(f"sample:{name}"), optimize=False) == "proved"


@pytest.mark.parametrize("name", ["bb4", "reverse", "double"])
def test_streamed_networks_are_proved(name):
    spec = tm2rnn.load(f"sample:{name}")

    assert verdict(spec, stream=True) == "proved"


def test_a_file_of_the_first_version_is_proved():
    saved = tm2rnn.load(FIXTURES / "mixed-v1.json")

    assert verdict(tm2rnn.load(FIXTURES / "mixed.tm"), network=saved) == "proved"


LARGE_CONSTANTS = """machine large
counter c
counter d
start up
halt done
up, c < 1000000000, d != 123456789 -> up, c += 7, d += 3
up, otherwise -> down, c -= 999999
down, c >= 500000 -> down, c -= 2
down, otherwise -> done, d -= 1000000000
"""
IN_STEP = """realtime twins
reads a b
stack x over a b
stack y over a b
counter once
counter twice
start q
accept q, twice >= 1000, x = a
q, read a -> q, push x a, push y a, once += 1, twice += 2
q, read b, y = a -> q, pop x, pop y, once -= 1, twice -= 2
"""
UNARY_QUEUE = """machine unary
queue u over a
start q
q, u = a -> r, pop u, pop u, pop u, push u a
r, u = a -> q, push u a, pop u, push u a, pop u, pop u, push u a
"""
LONG_BLOCKS = "language long\nstrings a^(n + 1000000) b^(3n + 2) c^m a^(n + 2m) where m >= 1"


@pytest.mark.parametrize("text", [LARGE_CONSTANTS, IN_STEP, UNARY_QUEUE, LONG_BLOCKS])
def test_large_constants_and_related_stores_take_few_cases(text):
    result = tm2rnn.prove(tm2rnn.parse(text))

    assert result.verdict == "proved"
    assert result.cases < 1000


@pytest.mark.parametrize(
    ("pattern", "optimize"),
    [
        ("a^n b^m c^n d^m e^(n + m)", False),
        ("a^n b^m c^(n + m) d^n e^m", False),
        ("a^n b^m c^k d^(2n + m + 2k) e^(2n + 2m + 2k)", True),
    ],
)
def test_counts_that_are_sums_do_not_refute_a_correct_network(pattern, optimize):
    spec = tm2rnn.parse(f"language sums\nstrings {pattern}")

    assert verdict(spec, optimize=optimize) == "proved"


SMALL = {"max_stores": 2, "max_symbols": 2}


@pytest.mark.parametrize(
    "specs",
    [
        strategies.machines(lively=False, **SMALL),
        strategies.realtime_machines(lively=False, **SMALL),
        strategies.languages(),
    ],
    ids=["machines", "realtime", "languages"],
)
@settings(max_examples=settings().max_examples // 3)
@given(data=st.data(), optimize=st.booleans())
def test_a_compiled_network_is_never_refuted(specs, data, optimize):
    result = tm2rnn.prove(data.draw(specs), optimize=optimize, time_limit=1)

    assert result.verdict == "proved" or "time limit" in result.reason


def test_an_open_alphabet_is_proved_over_the_symbols_of_the_saved_network():
    spec = tm2rnn.parse(
        "machine skip\nstack s over a other\nstart q\nq, s != a -> r, pop s\nhalt r"
    )

    assert verdict(spec, network=tm2rnn.compile(spec, input="xy")) == "proved"


def test_an_encoding_that_the_prover_does_not_know_is_refused():
    spec = tm2rnn.load("sample:bb4")

    with pytest.raises(tm2rnn.InputError, match="does not know the encoding of tape 't'"):
        tm2rnn.prove(spec, network=in_unknown_encoding(tm2rnn.compile(spec)))


def test_a_time_limit_gives_undecided(cli):
    finished = cli("prove", "sample:bb4", "--time-limit", 0, "--json")

    assert finished.status == 3
    assert finished.json["verdict"] == "undecided"
    assert finished.json["counterexample"] is None
    assert "time limit of 0 s" in finished.json["reason"]


def test_the_time_limit_also_holds_once_the_search_is_over(monkeypatch):
    spec, now = tm2rnn.load("sample:anbn"), [0]
    told = []
    tm2rnn.prove(spec, progress=told.append)
    monkeypatch.setattr("tm2rnn.verify.proof.api.time.monotonic", lambda: now[0] // len(told))

    def count(cases):
        now[0] += 1

    assert verdict(spec, time_limit=1, progress=count) == "undecided"
    assert now[0] == len(told)


def test_the_time_limit_counts_the_compiling(monkeypatch):
    now = [0]

    def compile_slowly(spec, **options):
        now[0] += 10
        return tm2rnn.compile(spec, **options)

    monkeypatch.setattr("tm2rnn.verify.proof.api.compile", compile_slowly)
    monkeypatch.setattr("tm2rnn.verify.proof.api.time.monotonic", lambda: now[0])

    assert verdict(tm2rnn.load("sample:double"), time_limit=5) == "undecided"


def test_a_notebook_shows_the_result_as_a_table():
    assert "proved" in tm2rnn.prove(tm2rnn.load("sample:double"))._repr_html_()


def test_names_reach_the_terminal_as_text(cli):
    text = 'machine "m\\u001b[2J"\ncounter "c\\u001b"\nstart "q\\u001b"\n'
    for name, bound in (("right.tm", 2), ("wrong.tm", 3)):
        rule = f'"q\\u001b", "c\\u001b" > 5 -> "q\\u001b", "c\\u001b" -= {bound}'
        Path(name).write_text(text + rule)
    cli("compile", "right.tm", "-o", "net.json")

    for name, status in (("right.tm", 0), ("wrong.tm", 1)):
        finished = cli("prove", name, "--network", "net.json")

        assert finished.status == status
        assert "\\u001b" in finished.out
        assert "\x1b" not in finished.out + finished.err


def test_ctrl_c_says_how_far_it_got():
    def interrupt(cases):
        raise KeyboardInterrupt

    with pytest.raises(tm2rnn.Interrupted, match=r"after \d+ cases"):
        tm2rnn.prove(tm2rnn.load("sample:bb4"), progress=interrupt)


def test_a_saved_network_is_proved_or_refuted_from_the_command_line(cli):
    cli("compile", "1RB1LB_1LA1RZ", "-o", "net.json")

    right = cli("prove", "1RB1LB_1LA1RZ", "--network", "net.json", "--json")
    wrong = cli("prove", "1RB0LB_1LA1RZ", "--network", "net.json")

    assert (right.status, right.json["verdict"]) == (0, "proved")
    assert wrong.status == 1
    assert wrong.out.startswith("refuted: ")
    assert "reaches this at step" in wrong.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sample:pick_one"], "has no proof"),
        (["sample:leaky"], "has no proof"),
        (["net.json"], "this needs its spec"),
        (["sample:reverse", "--network", "net.json"], "net.json: network"),
        (["sample:bb4", "--network", "net.json", "-O0"], "compiled already"),
        (["sample:bb4", "--network", "missing.json"], "missing.json"),
        (["sample:bb4", "--time-limit", "-1"], "0 or more seconds"),
        (["sample:bb4", "--time-limit", "nan"], "0 or more seconds"),
    ],
)
def test_bad_input_is_refused(cli, arguments, message):
    cli("compile", "sample:bb4", "-o", "net.json")

    finished = cli("prove", *arguments)

    assert (finished.status, finished.out) == (2, "")
    assert message in finished.err
