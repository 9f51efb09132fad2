"""The graphs in onnxruntime, against brute force over the program's or the machine's inputs."""

import json
import re
import subprocess
import sys
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given, settings

import tm2rnn
from tests.support.samples import sample
from tm2rnn import strategies
from tm2rnn.experiments.benchmark_sets.claims import read_claims

NEAR_THE_EDGES = [0, 1e-7, 0.125, 0.374999, 0.375, 0.375001, 0.5, 0.624999, 0.625, 0.875, 1]


def check_graph(graph, solves):
    """It is 1 at the corners that solve, and at most 0 unless the nearest corner does."""
    model = onnx.load_from_string(graph)
    onnx.checker.check_model(model, full_check=True)
    assert {node.op_type for node in model.graph.node} <= {"Gemm", "Relu"}
    session, rng = onnxruntime.InferenceSession(graph), np.random.default_rng(0)
    size = session.get_inputs()[0].shape[1]
    corners = {each: solves(each) for each in product((0, 1), repeat=size)}

    def output(point):
        return session.run(None, {"X": np.array([point], np.float32)})[0].item()

    assert all(
        output(x) == 1 if is_solution else output(x) <= 0 for x, is_solution in corners.items()
    )
    for point in [*rng.random((30, size)), *rng.choice(NEAR_THE_EDGES, (30, size))]:
        assert corners[tuple(point.round().astype(int))] or output(point) <= 1e-5
    return any(corners.values())


def is_small(program):
    return program.variables and not re.search("[0-9]{6}", str(program))


@settings(max_examples=40)
@given(strategies.programs(max_variables=5, max_rows=5).filter(is_small))
def test_a_program_s_graph_holds_over_the_box(program):
    instance = tm2rnn.reduce("ilp", program, vnnlib=True)

    assert check_graph(instance.graph, program.is_solved_by) == instance.answer


@pytest.mark.parametrize(
    ("name", "length", "steps", "answer"),
    [
        ("palindrome", 4, 14, False),
        ("palindrome", 4, 15, True),
        ("flare-unmarked-reversal", 4, 12, True),
        ("flare-unmarked-reversal", 3, 12, False),
        ("flare-missing-duplicate-string", 2, 9, True),
    ],
)
def test_a_machine_s_graph_holds_over_the_box(name, length, steps, answer):
    network = tm2rnn.compile(sample(name))

    instance = tm2rnn.reduce("acceptance", sample(name), length=length, steps=steps, vnnlib=True)

    def accepts(bits):
        numbers = (int("".join(map(str, x[::-1])), 2) for x in np.split(np.array(bits), length))
        word = [instance.symbols[min(each, len(instance.symbols) - 1)] for each in numbers]
        return bool(tm2rnn.run(network, word, max_steps=steps).accepted)

    assert check_graph(instance.graph, accepts) == instance.answer == answer


@pytest.mark.parametrize("length", [1, 4])
def test_a_scrambler_accepts_its_witness_alone(length, tmp_path):
    tm2rnn.generate("accepting", n=4, output=tmp_path, seed=1, length=length, vnnlib=True)

    for line in map(json.loads, (tmp_path / "answers.jsonl").read_text().splitlines()):
        folder = tmp_path / line["instance"]
        steps = json.loads((folder / "instance.json").read_text())["steps"]
        words = list(map("".join, product("01", repeat=length)))
        scores = tm2rnn.score(tm2rnn.load(folder / "source.tm"), words, max_steps=steps).scores
        accepted = [word for word, each in zip(words, scores, strict=True) if each.accepted]
        assert accepted == [line["witness"]] * line["answer"]
        check_graph((folder / "model.onnx").read_bytes(), lambda x, y=line: list(x) == y["point"])


@pytest.fixture
def answers(cli):
    tm2rnn.generate("suite", n=4, output="set", seed=2, levels=[8], vnnlib=True)
    found = list(map(json.loads, Path("set/answers.jsonl").read_text().splitlines()))
    assert {each["answer"] for each in found} == {True, False}
    return found


def test_a_set_lists_its_files_and_resumes_with_any_number_of_jobs(answers, cli):
    command = "generate", "suite", "--levels", 8, "--seed", 2, "--vnnlib", "-n", 5, "-o"
    Path("set/instance_000001/model.onnx").unlink()

    assert cli(*command, "set").status == cli(*command, "again", "--jobs", 2).status == 0

    one, other = (
        {x.relative_to(y): x.read_bytes() for x in Path(y).rglob("*.*")} for y in ("set", "again")
    )
    assert one == other
    last = "instance_000004/model.onnx,instance_000004/property.vnnlib,60"
    assert Path("set/instances.csv").read_text().splitlines()[4:] == [last]
    assert json.loads(Path("set/instance_000000/instance.json").read_text())["point"] is None
    Path("set/instances.csv").write_text(last + "0\n")
    assert "instances.csv" in cli(*command, "set").err


def test_a_verifier_s_table_is_graded(answers):
    words = [{True: "sat", False: "unsat"}[each["answer"]] for each in answers]
    words[2:] = "run_instance_timeout", {"sat": "holds", "unsat": "violated"}[words[3]]
    rows = (
        f"ours,./set/{x['instance']}/model.onnx,p.vnnlib,0.1,{y},2.5"
        for x, y in zip(answers, words, strict=True)
    )
    Path("results.csv").write_text("\r\n".join(["set,onnx,vnnlib,prepare,result,time", *rows]))

    graded = tm2rnn.grade("set", "results.csv").instances

    assert [each.verdict for each in graded] == ["right", "right", "unknown", "wrong"]


TWO = ["instance_000000", "instance_000001"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.csv", "Run 7,,\n\nname,timeout,result\n{},60,sat\n,\xa0,\n{},60,unsat\n\n"),
        ("r.csv", "{}/model.onnx,sat\ntest/test_nano.onnx,sat\n{}/model.onnx,unsat"),
        ("r.tsv", "name\tresult\n{}\tsat\n{}\tunsat\n"),
    ],
    ids=["titles and blank rows", "another benchmark", "tabs"],
)
def test_a_table_s_other_rows_change_no_result(name, text, tmp_path):
    (tmp_path / name).write_text(text.format(*TWO), "utf-8")

    claims = read_claims(tmp_path / name, TWO)

    assert [claims[each].answer for each in TWO] == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{},sat\nsecond,true\n", "line 2 of .* has no result"),
        ("{},sat\nsecond,timeout\n", "line 2 of .* names no instance"),
        ('"A title\nof two lines"\n{},sat\n\nTotal,1\n', "line 5 of .* has no result"),
        ("name,result\nfirst,sat\n", "line 2 of .* names no instance"),
        ("name,result\nfirst,true\nsecond,false\n", "has no result for any"),
    ],
)
def test_no_row_of_a_table_is_lost_in_silence(text, message, tmp_path):
    (tmp_path / "r.csv").write_text(text.format(*TWO))

    with pytest.raises(tm2rnn.InputError, match=message):
        read_claims(tmp_path / "r.csv", TWO)


@pytest.mark.parametrize(
    ("change", "verdict", "reason"),
    [
        (lambda point: point, "right", "meets the property"),
        (lambda point: [0.5, *point[1:]], "wrong", "the output at the point is"),
        (lambda point: [2, *point[1:]], "wrong", "outside the box"),
        (lambda point: ["(- 0.5)", *point[1:]], "wrong", "outside the box"),
        (lambda point: point[1:], "wrong", "has 7 numbers"),
    ],
)
def test_a_verifier_s_point_is_tested(answers, change, verdict, reason):
    line = next(each for each in answers if each["answer"])
    values = "\n ".join(f"(X_{at} {x})" for at, x in enumerate(change(line["point"])))
    Path("out").mkdir()
    Path(f"out/{line['instance']}.txt").write_text(f"sat\n({values}\n (Y_0 1.0))")

    (graded,) = [x for x in tm2rnn.grade("set", "out").instances if x.verdict != "missing"]

    assert (graded.verdict, reason in graded.reason) == (verdict, True)


def test_reduce_writes_the_files_and_a_string_is_graded_by_running_it(cli):
    command = "reduce", "acceptance", "sample:palindrome", "-o", "r", "--length", 3, "--steps", 20
    assert cli(*command, "--vnnlib").status == cli(*command, "--vnnlib").status == 0
    assert Path("r/instances.csv").read_text() == "model.onnx,property.vnnlib,60\n"

    for string, verdict in [("bab", "right"), ("abb", "wrong"), ("aa", "wrong")]:
        Path("a.jsonl").write_text(json.dumps({"instance": "r", "answer": True, "string": string}))
        assert tm2rnn.grade("r", "a.jsonl").instances[0].verdict == verdict
    original = Path("r/property.vnnlib").read_text()
    Path("r/property.vnnlib").write_text(f"{original}(assert (>= X_0 0.9))\n")
    assert cli(*command).status == cli("export", "sample:anbn", "-o", "r/model.onnx").status == 2
    Path("r/property.vnnlib").write_text(original)
    assert (cli(*command).status, Path("r/model.onnx").exists()) == (0, False)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("generate halting -n 1 --vnnlib", "no unknown input"),
        ("generate planted", "how many"),
        ("generate suite --levels 8,x", "numbers of variables"),
        ("generate suite --levels 3", "number of variables"),
        ("reduce acceptance sample:palindrome --length 3", "both --length and --steps"),
        ("reduce acceptance sample:reverse --length 3 --steps 3", "accepting state"),
        ("reduce acceptance sample:palindrome --length 3 --steps 99999 --vnnlib", "past the limit"),
        ("reduce ilp large.ilp --vnnlib", "float32 could change the answer"),
    ],
)
def test_what_cannot_be_made_is_refused(command, message, cli):
    Path("large.ilp").write_text("ilp large\nbinary x y\n100000001 x + y = 100000000")

    finished = cli(*command.split(), "-o", "out")

    assert (finished.status, message in finished.err) == (2, True)


@pytest.mark.skipif(not find_spec("maraboupy"), reason="Marabou is not installed")
def test_marabou_agrees(tmp_path):
    tm2rnn.generate("suite", n=4, output=tmp_path, seed=2, vnnlib=True, levels=[6])
    script = """from maraboupy import Marabou
for row in open("instances.csv"):
    model, spec, _ = row.split(",")
    options = Marabou.createOptions(verbosity=0)
    result = Marabou.read_onnx(model).solve(propertyFilename=spec, options=options, verbose=False)
    print(model, result[0], sep=",", file=open("results.csv", "a"), flush=True)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, timeout=120, check=True)

    assert tm2rnn.grade(tmp_path, tmp_path / "results.csv").right == 4
