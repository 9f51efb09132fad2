"""Graded suites, partial credit, and what an instance says of its witness's length."""

import json
from itertools import product
from pathlib import Path

import pytest
import torch

import tm2rnn


def lines(path):
    return list(map(json.loads, Path(path).read_text().splitlines()))


def grade(claims):
    Path("mine.jsonl").write_text("\n".join(map(json.dumps, claims)))
    return tm2rnn.grade("set", "mine.jsonl")


def test_a_suite_mixes_answers_that_its_surface_does_not_tell_apart(cli):
    assert cli("generate", "suite", "-o", "set", "--levels", "8,10", "--seed", 2).status == 0
    answers, manifest = lines("set/answers.jsonl"), lines("set/manifest.jsonl")

    for level, variables in enumerate((8, 10), start=1):
        own = [(x, y) for x, y in zip(manifest, answers, strict=True) if x["level"] == level]
        assert (len(own), {y["answer"] for _, y in own}) == (10, {True, False})
        assert {(x["variables"], x["neurons"]) for x, _ in own} == {(variables, 10 * variables)}
    for line in answers:
        program = tm2rnn.load(f"set/{line['instance']}/source.ilp")
        assignments = product((0, 1), repeat=len(program.variables))
        assert any(map(program.is_solved_by, assignments)) == line["answer"]
    assert (
        len({json.dumps(json.loads(x.read_text())) for x in Path("set").glob("*/instance.json")})
        == 2
    )


def test_a_blind_guess_scores_what_the_table_says(cli):
    tm2rnn.generate("suite", output="set", levels=[8, 10], seed=2)
    answers = lines("set/answers.jsonl")

    results = [
        grade({"instance": x["instance"], "answer": y} for x in answers) for y in (True, False)
    ]

    for true, false in zip(*(each.levels for each in results), strict=True):
        assert (true.blind, true.right + false.right) == (max(true.right, false.right), 10)
    assert results[0].blind == max(each.right for each in results)
    assert cli("grade", "set", "mine.jsonl").out.splitlines()[1].split()[:2] == [
        "level",
        "variables",
    ]


def test_a_string_earns_its_share_of_the_best_weight(cli):
    tm2rnn.generate("suite", n=6, output="set", levels=[8], seed=2)

    result = grade(
        {"instance": x["instance"], "string": "0" * 8} for x in lines("set/answers.jsonl")
    )

    for each in result.instances:
        network = tm2rnn.load(f"set/{each.instance}/network.json")
        share = tm2rnn.score(network, ["0" * 8]).scores[0].weight / tm2rnn.best(network).weight
        missed = tm2rnn.load(f"set/{each.instance}/source.ilp").missed_rows([0] * 8)
        assert (each.share_of_best, each.rows_missed) == (pytest.approx(share), len(missed))
    assert result.levels[0].rows_missed == sum(x.rows_missed for x in result.instances) / 6


@pytest.mark.parametrize(
    ("family", "options", "bound"),
    [
        ("halting", {"steps": 20}, 26),
        ("halting", {"steps": 20, "question": "equivalence"}, 19),
        ("halting", {"question": "consistency"}, None),
        ("primes", {"primes": 2, "largest": 7}, 46),
    ],
)
def test_the_bound_on_the_length_holds_and_is_the_same_for_all(family, options, bound, cli):
    tm2rnn.generate(family, n=6, output="set", seed=1, **options)

    stated = {json.loads(x.read_text())["max_length"] for x in Path("set").glob("*/instance.json")}

    assert stated == {bound}
    assert all(len(x["witness"]) <= bound for x in lines("set/answers.jsonl") if x["witness"])


def test_a_guided_dead_end_adds_one_path_to_a_search(cli):
    tm2rnn.generate("planted", n=1, output="set", variables=12, guided=True, seed=1)
    module = tm2rnn.to_torch(tm2rnn.load("set/instance_000000/network.json"), dtype="float64")
    threshold = json.loads(Path("set/instance_000000/instance.json").read_text())["log_threshold"]
    level, heavy = {"": 0.0}, []

    for _ in range(12):
        tokens = torch.tensor([["01x$".index(x) for x in "$" + each] for each in level]).T
        logs = module(tokens).logits[-1].log_softmax(-1).tolist()
        longer = {
            p + x: w + y
            for (p, w), row in zip(level.items(), logs, strict=True)
            for x, y in zip("01x", row[:3], strict=True)
        }
        level = {prefix: weight for prefix, weight in longer.items() if weight > threshold}
        heavy += level

    for prefix in (each for each in heavy if "x" in each):
        live = prefix.rstrip("x")
        assert {"x" in live, live + "0" in heavy, live + "1" in heavy} == {False}
    assert len(heavy) < 1_500
