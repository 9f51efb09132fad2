"""Constants, and loops in networks and programs, against the same specs written out."""

from pathlib import Path

import pytest

import tm2rnn

MACHINE = (
    "machine m\ncounter c\nstart q0\naccept q{N}\nq{n} -> q{n + 1}, c += N for n in 0..{N - 1}"
)
PAIRS = {
    "machine": (
        MACHINE,
        "machine m\ncounter c\nstart q0\naccept q2\nq0 -> q1, c += 2\nq1 -> q2, c += 2",
    ),
    "realtime": (
        "realtime r\nreads a t{N}\ncounter c\nstart q\naccept q, c < N\nq, read a -> q, c += 1\n"
        "predict q -> a N, end {1 / N}",
        "realtime r\nreads a t2\ncounter c\nstart q\naccept q, c < 2\nq, read a -> q, c += 1\n"
        "predict q -> a 2, end 1/2",
    ),
    "blocks": (
        "language l\nstrings a^N b^n c^({N}n + N) d^{N + 1} where n >= N",
        "language l\nstrings a^2 b^n c^(2n + 2) d^3 where n >= 2",
    ),
    "expression": (
        'language l\nmatches "a{N}[x{N}]b{1,N + 1}\\{N}"',
        'language l\nmatches "a{2}[x{N}]b{1,3}\\{N}"',
    ),
    "network": (
        "network n\nreads t{i} for i in 1..N\nrelu x0 = [$]\n"
        "sat x{i} = i * x{i - 1} + {1 - N} [t{i}] + N for i in 1..N\n"
        "probe p = sum(x{i} / 2 for i in 0..N) + sum(sum(x{j} for j in 1..i) for i in 0..N)",
        "network n\nreads t1 t2\nrelu x0 = [$]\nsat x1 = x0 - [t1] + 2\nsat x2 = 2 x1 - [t2] + 2\n"
        "probe p = x0 / 2 + 5/2 x1 + 3/2 x2",
    ),
    "ilp": (
        "ilp p\nbinary x{i} for i in 0..N\nfixed x{N} = 1\nr{i}: x{i} <= x{i - 1} for i in 1..N\n"
        "sum({i + 1} x{i} for i in 0..N) <= N",
        "ilp p\nbinary x0 x1 x2\nfixed x2 = 1\nr1: x1 <= x0\nr2: x2 <= x1\nx0 + 2 x1 + 3 x2 <= 2",
    ),
}


@pytest.mark.parametrize("kind", PAIRS)
def test_a_constant_stands_for_its_value_or_the_one_that_is_set(kind):
    text, plain = PAIRS[kind]
    expected = str(tm2rnn.parse(plain))

    assert str(tm2rnn.parse(f"{text}\nconst N = 2  # Two.")) == expected
    assert (
        str(tm2rnn.parse(f"const M = 9\nconst N = {{M / 2}}\n{text}", constants={"M": 5}))
        == expected
    )


def test_every_command_that_reads_a_spec_takes_set(cli):
    Path("m.tm").write_text(f"{MACHINE}\nconst N = 2")
    Path("other.tm").write_text(PAIRS["machine"][1])
    campaign = "check", "m.tm", "other.tm", "-o", "r.jsonl", "--set"

    assert cli("run", "m.tm", "--set", "N=5", "--json").json["counters"] == {"c": 25}
    assert "c += 7" in cli("convert", "m.tm", "--set", "N = 7").out
    assert cli(*campaign, "N=3").status == 0
    assert "no spec has the constant n" in cli(*campaign, "n=3").err
    assert "constants" in cli(*campaign, "N=4").err
    for given, message in [
        ("n=1", "no constant 'n' to set, only N"),
        ("N=-1", "whole"),
        ("N", "whole"),
    ]:
        refused = cli("run", "m.tm", "--set", given)
        assert (refused.status, message in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (MACHINE, 5, "add a line 'const N = 100'"),
        (f"{MACHINE}\nconst N = M\nconst M = 1", 6, "'M' is no constant"),
        (f"{MACHINE}\nconst N = 1\nconst N = 2", 7, "given twice"),
        (f"{MACHINE}\nconst N 1", 6, "const N = 100"),
        (f"{MACHINE}\nconst N = 1 - 2", 6, "below 0"),
        (f"{MACHINE}\nconst N = 1.5", 6, "no whole number"),
        (f"{MACHINE}\nconst N = 1000000", 5, "past the limit"),
        ('language l\nconst N = 1\nmatches "a{M}"', 3, "'M' is no constant"),
        ("const N = 1", 1, "only constants"),
        ("network n\nconst x = 1\nrelu x = 1", 3, "is a constant"),
        ("network n\nrelu x{i} = x{i + 1} for i in 0..3", 2, "unknown unit 'x4'"),
        ("network n\nrelu x{i} = sum(1 for j in 0..99999) for i in 0..99999", 2, "past the limit"),
        ("ilp p\nbinary x{i} for i in 0..N", 2, "const N"),
    ],
)
def test_a_mistake_is_pointed_at(text, line, message):
    with pytest.raises(tm2rnn.SpecError) as caught:
        tm2rnn.parse(text)

    assert (caught.value.span.line, message in str(caught.value)) == (line, True)
