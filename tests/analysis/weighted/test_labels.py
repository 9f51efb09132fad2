"""`score` with labels, and token by token."""

import json
import math
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

import tm2rnn
from tm2rnn.specs.interpreters.realtime import RealtimeInterpreter


def positions(target, string, **options):
    return tm2rnn.score(target, [string], per_token=True, **options).scores[0].positions


@pytest.mark.parametrize(("dtype", "exhausted"), [("exact", 0), ("float32", 1)])
def test_asking_for_positions_changes_no_score(dtype, exhausted):
    spec, strings = tm2rnn.load("sample:dyck2"), ["", "([])", "(]", "([" * 20, "()" * 30]

    plain = tm2rnn.score(spec, strings, dtype=dtype)
    detailed = tm2rnn.score(spec, strings, dtype=dtype, per_token=True)

    bare = [replace(each, positions=None) for each in detailed.scores]
    assert replace(detailed, scores=bare) == plain
    assert plain.precision_exhausted == exhausted


@pytest.mark.parametrize("backend", ["kernel", "numpy", "reference"])
@pytest.mark.parametrize("name", ["dyck2", "flare-marked-copy"])
def test_every_position_is_what_the_interpreter_says(name, backend):
    spec = tm2rnn.load(f"sample:{name}")
    machine, words = RealtimeInterpreter(spec), list(product(spec.alphabet, repeat=3))

    scores = tm2rnn.score(spec, words, per_token=True, backend=backend).scores

    for word, score in zip(words, scores, strict=True):
        moments = [machine.start()]
        for token in word:
            moments.append(machine.after(moments[-1], token))
        for moment, found in zip(moments, score.positions, strict=True):
            weights = machine.weights(moment) or dict.fromkeys(found.distribution, 1)
            total = sum(weights.values())
            assert found.accepted == machine.accepts(moment)
            assert found.distribution == pytest.approx(
                {t: float(w / total) for t, w in weights.items()}
            )
            assert found.viable == [t for t, w in weights.items() if moment.state and w > 1e-8]
        steps = zip(score.positions, (*word, "$"), strict=True)
        assert math.fsum(p.log_distribution[t] for p, t in steps) == score.log_weight


def test_a_saved_network_knows_what_is_viable(tmp_path):
    spec = tm2rnn.parse("language l\nstrings a^n b^n\nepsilon 1/10")
    tm2rnn.save(tm2rnn.compile(spec), tmp_path / "n.json")

    found = positions(tm2rnn.load(tmp_path / "n.json"), "ab")

    assert [each.viable for each in found] == [["a", "$"], ["a", "b"], ["$"]]


def test_outputs_are_reported_and_nothing_is_claimed_of_the_next_token():
    spec = tm2rnn.parse("realtime r\nreads a\nstart p\np, read a -> q\nq, read a -> p\nemit q -> x")

    found = [(each.output, each.viable, each.accepted) for each in positions(spec, "aa")]

    assert found == [(None, None, None), ("x", None, None), (None, None, None)]


def test_positions_stop_where_floats_might_round():
    assert 1 < len(positions(tm2rnn.load("sample:dyck2"), "(" * 99, dtype="float32")) < 99


def check(cli, spec, strings, labels, *options):
    Path("main.tok").write_bytes(strings.encode())
    Path("labels.txt").write_bytes(labels.encode())
    return cli("score", spec, "--file", "main.tok", "--labels", "labels.txt", *options)


def test_mismatches_are_counted_and_the_first_are_listed(cli):
    finished = check(cli, "sample:anbn", "\n" + "a a b\n" * 12, "1\n" * 13, "--json")

    assert (finished.status, finished.json["mismatches"]) == (1, 12)
    first = {"number": 2, "string": "aab", "label": True, "accepted": False}
    assert finished.json["first_mismatches"][0] == first
    assert len(finished.json["first_mismatches"]) == 10


@pytest.mark.parametrize(
    ("spec", "labels", "options", "status", "text"),
    [
        ("sample:anbn", "\ufeff1 \r\n0\r\n\r\n", [], 0, "2 labels: 2 matched"),
        ("sample:palindrome", "0\n0", [], 1, 'string 2 is labelled 0, but accepted: "aba"'),
        ("sample:palindrome", "0\n1", ["--max-steps", 1], 3, "0 matched, 2 had no verdict"),
        ("sample:anbn", "1\n", [], 2, "1 label for 2 strings, so line 2 has no label"),
        ("sample:anbn", "1\n0\n0", [], 2, "line 3 has no string"),
        ("sample:anbn", "1\nyes", [], 2, "labels.txt:2: a label is 1 or 0, not 'yes'"),
        ("sample:anbn", "TRUE\nFalse", [], 0, "2 labels: 2 matched"),
        ("sample:anbn", "1.0\n0.000000000000000000e+00", [], 0, "2 labels: 2 matched"),
        ("sample:anbn", "1.0\n0.05", [], 2, "labels.txt:2: a label is 1 or 0, not '0.05'"),
        ("sample:dyck1", "1\n0", [], 2, "main.tok:1: token 1"),
        ("sample:leaky", "1\n0", [], 2, "gives no verdicts"),
        ("sample:palindrome", "1\n0", ["--per-token"], 2, "is a machine"),
    ],
)
def test_statuses_and_messages(cli, spec, labels, options, status, text):
    finished = check(cli, spec, "a b\na b a\n", labels, *options)

    assert (finished.status, text in finished.out + finished.err) == (status, True)


@pytest.mark.parametrize("text", ["01\t1\n\t0\n\n", "1\t0 1\n0\t1 1\n", "011 0\r\n1 1\r\n"])
@pytest.mark.parametrize(
    "command",
    [
        "score sample:flare-parity --file",
        "compare sample:flare-parity sample:flare-first --inputs",
        "dataset sample:flare-parity -o data -n 2 --lengths 1:4 --exclude",
    ],
)
def test_a_column_of_labels_is_not_read_as_symbols(cli, command, text):
    Path("strings.txt").write_bytes(text.encode())

    finished = cli(*command.split(), "strings.txt")

    assert (finished.status, "strings.txt looks like columns" in finished.err) == (2, True)


@pytest.mark.parametrize(
    ("text", "strings"),
    [
        ("0 1\n1 1\n", ["01", "11"]),
        ("01\t\n11\t\n", ["01", "11"]),
        ("\t01\n\t11\n", ["01", "11"]),
        ("0\t1\n1\t1\t0\n", ["01", "110"]),
    ],
)
def test_other_white_space_makes_no_columns(cli, text, strings):
    Path("strings.txt").write_text(text)

    from_file = cli("score", "sample:flare-parity", "--file", "strings.txt")

    assert (from_file.status, from_file.out) == (
        0,
        cli("score", "sample:flare-parity", *strings).out,
    )


def test_spaces_in_a_tok_file_are_no_symbols(cli):
    Path("r.tm").write_text("realtime r\nreads a ' '\nstart q\nq, read a -> q\naccept q")

    assert check(cli, "r.tm", "a a\n", "1\n").status == 0


@pytest.mark.parametrize("labels", [[1], [1, 2], "10", ["1", "0"]])
def test_bad_labels_are_refused_in_python(labels):
    with pytest.raises(tm2rnn.InputError, match="label"):
        tm2rnn.score(tm2rnn.load("sample:anbn"), ["ab", "a"], labels=labels)


def test_flare_labels_and_next_symbols_match(cli, corpus):
    for task in sorted(each for each in (corpus / "flare").iterdir() if each.is_dir()):
        is_realtime = task.name != "unmarked-reversal"
        files = ["--file", task / "main.tok", "--labels", task / "labels.txt", "--json"]
        result = cli("score", f"sample:flare-{task.name}", *files, *["--per-token"] * is_realtime)
        assert (result.status, result.json["mismatches"]) == (0, 0)
        members = [each for each in result.json["scores"] if each["accepted"]]
        lines = (task / "next-symbols.jsonl").read_text().splitlines()
        for member, line in zip(members, lines, strict=True) if is_realtime else ():
            wanted = [{*each["s"].split(), *["$"] * each["e"]} for each in json.loads(line)]
            assert [set(each["viable"]) for each in member["positions"]] == wanted
