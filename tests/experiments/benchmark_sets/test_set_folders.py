"""A set comes to the same bytes however it was made, and is graded by what it holds."""

import hashlib
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import tm2rnn
from tests.support import FIXTURES
from tests.support.set_helpers import cases, contents, lines, pool_of_this_process
from tm2rnn.core.workers.pool import open_pool
from tm2rnn.experiments.benchmark_sets import api, folder as set_folder

FIXTURE = FIXTURES / "set-v1"
FIRST = "instance_000000"


@pytest.fixture(autouse=True)
def in_an_empty_folder_and_this_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(api, "open_pool", pool_of_this_process)


def generate(output, n, family="planted", seed=0, **options):
    return tm2rnn.generate(family, n=n, output=output, seed=seed, variables=6, **options)


def seed_of(folder):
    (seed,) = {answer["settings"]["seed"] for answer in lines(Path(folder, "answers.jsonl"))}
    return seed


def test_each_new_set_draws_a_long_seed_that_no_message_gives(cli):
    command = "generate", "planted", "-n", 1, "--variables", 6, "-o"

    said = [cli(*command, "a"), cli(*command, "b", "--json"), cli(*command, "a", "--seed", 0)]

    assert [each.status for each in said] == [0, 0, 2]
    assert "leave --seed out" in said[2].err
    assert 2**32 < seed_of("a") != seed_of("b") > 2**32
    assert not any(str(seed_of(folder)) in str(said) for folder in "ab")


@pytest.mark.parametrize("seed", [None, 0, 2**64 - 1, 2**200, -1])
def test_a_set_resumes_from_its_own_seed(seed):
    generate("set", 2, seed=seed)
    shutil.rmtree(f"set/{FIRST}")

    assert generate("set", 3, seed=None).resumed == 1
    assert generate("set", 3, seed=None, force=True).resumed == 3

    generate("whole", 3, seed=seed_of("set") if seed is None else seed)
    assert contents("set") == contents("whole")


def test_a_set_that_replaces_another_does_not_inherit_its_seed():
    generate("set", 1)

    generate("set", 1, seed=None, guided=True, force=True)

    assert seed_of("set") > 2**32


def test_a_larger_set_goes_on_from_a_smaller_and_replaces_what_was_deleted(monkeypatch):
    generate("whole", 5)
    generate("grown", 3)
    shutil.rmtree("grown/instance_000001")
    built, build = [], api.build
    monkeypatch.setattr(api, "build", lambda s, index: built.append(index) or build(s, index))

    result = generate("grown", 5)

    assert (built, result.resumed) == ([1, 3, 4], 2)
    assert contents("grown") == contents("whole")
    generate("other", 5, seed=1)
    sources = [each.read_text().partition("\n")[2] for each in Path().glob("[ow]*/*/source.ilp")]
    assert len(set(sources)) == 10


@pytest.mark.parametrize("kept", [0, 5, -1])
@pytest.mark.parametrize("append", range(4))
def test_a_set_stopped_within_any_line_resumes(monkeypatch, append, kept):
    real, calls = set_folder.SetFolder._append, iter(range(4))

    def cut_short(self, name, line):
        if next(calls) == append:
            real(self, name, line[:kept])
            raise KeyboardInterrupt
        real(self, name, line)

    with monkeypatch.context() as patch:
        patch.setattr(set_folder.SetFolder, "_append", cut_short)
        with pytest.raises(tm2rnn.Interrupted):
            generate("stopped", 2, seed=None)

    assert generate("stopped", 2, seed=None).resumed == append // 2
    generate("whole", 2, seed=seed_of("stopped"))
    assert contents("stopped") == contents("whole")


def test_a_killed_command_with_two_jobs_resumes():
    arguments = "-m tm2rnn generate planted --variables 6 -n 100000 -o killed --jobs 2"
    with subprocess.Popen([sys.executable, *arguments.split()]) as process:
        try:
            while not Path("killed/instance_000005").exists() and process.poll() is None:
                time.sleep(0.002)
            with pytest.raises(tm2rnn.InputError, match="another 'generate'"):
                generate("killed", 100_000)
        finally:
            process.send_signal(signal.SIGKILL)
    there = list(Path("killed").glob("instance_*"))
    assert {len(list(each.iterdir())) for each in there} == {3}
    Path("killed/.tm2rnn-draft/new").mkdir(parents=True)

    assert generate("killed", len(there) + 2, seed=None).resumed >= len(there) - 1

    generate("whole", len(there) + 2, seed=seed_of("killed"))
    assert contents("killed") == contents("whole")


def test_a_cluster_writes_the_same_bytes(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    generate("here", 4, export="safetensors")
    monkeypatch.setattr(api, "open_pool", open_pool)
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}

    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as local:
        generate("there", 4, export="safetensors", scheduler=local.scheduler_address)

    assert contents("there") == contents("here")


@pytest.mark.parametrize("has_digests", [True, False])
@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: path.write_bytes(path.read_bytes().partition(b"\n")[0][:-1]),
        lambda path: path.write_bytes(path.read_bytes()[:9].ljust(path.stat().st_size, b"\0")),
    ],
)
def test_an_instance_with_any_file_lost_or_cut_short_is_made_again(damage, has_digests):
    options = {"n": 2, "output": "set", "question": "equivalence", "export": "safetensors"}
    tm2rnn.generate("halting", seed=0, **options)
    if not has_digests:
        rewrite_answers(lambda answer: answer.pop("files_sha256"))
    Path("set", FIRST, "network.onnx").write_text("the user's own")
    whole, ours = contents("set"), sorted(Path("set", FIRST).glob("*[!x]"))
    assert len(ours) == 6

    for path in ours:
        damage(path)

        assert tm2rnn.generate("halting", **options).resumed == 1
        assert contents("set") == whole


def rewrite_answers(change):
    answers = lines("set/answers.jsonl")
    for answer in answers:
        change(answer)
    Path("set/answers.jsonl").write_text("".join(json.dumps(each) + "\n" for each in answers))


@pytest.mark.parametrize("name", ["instance.json", "network.json", "source.ilp"])
def test_an_edited_instance_is_made_again_only_by_force(name):
    generate("set", 2)
    whole, path = contents("set"), Path("set", FIRST, name)
    path.write_bytes(edited := path.read_bytes().replace(b"1", b"0", 1))

    with pytest.raises(tm2rnn.InputError, match=f"set/{FIRST}/{name} exists, and is not as"):
        generate("set", 2)
    assert path.read_bytes() == edited

    assert generate("set", 2, force=True).resumed == 1
    assert contents("set") == whole


def test_an_instance_that_now_compiles_to_other_weights_gets_new_lines():
    generate("whole", 2)
    shutil.copytree("whole", "set")
    network = Path("set", FIRST, "network.json")
    network.write_text(network.read_text().replace("tick", "tock") + " ")
    digest = hashlib.sha256(network.read_bytes()).hexdigest()
    answers = Path("set/answers.jsonl")
    answers.write_text(answers.read_text().replace(lines(answers)[0]["network_sha256"], digest))
    assert generate("set", 2).resumed == 2
    Path("set", FIRST, "source.ilp").unlink()

    assert generate("set", 2).resumed == 1
    assert contents("set") == contents("whole")


def test_files_put_in_an_unlisted_instance_outlive_resuming():
    generate("set", 2)
    keep_one_line("set/manifest.jsonl")
    Path("set/instance_000001/notes.txt").write_text("mine")

    generate("set", 2)

    assert Path("set/instance_000001/notes.txt").read_text() == "mine"
    assert len(lines("set/manifest.jsonl")) == 2


def test_force_replaces_another_set_and_keeps_all_else():
    generate("set", 3, "infeasible", export="safetensors")
    generate("whole", 1)
    for folder in ("set", "whole"):
        Path(folder, "notes.txt").write_text("mine")
        Path(folder, FIRST, "notes.txt").write_text("mine")

    assert generate("set", 1, force=True).resumed == 0
    assert contents("set") == contents("whole")


def keep_one_line(path):
    Path(path).write_text(Path(path).read_text().splitlines(keepends=True)[0])


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, {"seed": 1}, "seed was 0, and is now 1"),
        (None, {"guided": True}, 'form was "gap", and is now "guided"'),
        (None, {"family": "infeasible"}, 'family was "planted"'),
        (None, {"n": 2}, "already holds 3 instances"),
        (lambda: Path("set/notes.txt").touch(), {}, "holds 'notes.txt'"),
        (lambda: Path("set/instance_000003").mkdir(), {}, "holds 'instance_000003'"),
        (lambda: Path("set/answers.jsonl").unlink(), {}, "has no answers.jsonl"),
        (lambda: Path("set/answers.jsonl").write_text('{"instance": 1}'), {}, "line 1 of"),
        (lambda: keep_one_line("set/answers.jsonl"), {}, "no line for instance_000001"),
        (lambda: keep_one_line("set/manifest.jsonl"), {}, "no line for instance_000001"),
        (None, {"output": f"set/{FIRST}"}, "not part of a set"),
        (None, {"output": "set/manifest.jsonl"}, "is not a folder"),
    ],
)
def test_a_folder_that_is_refused_is_untouched(change, options, message):
    generate("set", 3)
    if change:
        change()
    before = contents("set")

    with pytest.raises(tm2rnn.InputError, match=message):
        generate(**{"output": "set", "n": 4, **options})

    assert contents("set") == before


def grade(folder, *claims):
    Path("claims.jsonl").write_text("".join(json.dumps(each) + "\n" for each in claims))
    return tm2rnn.grade(folder, "claims.jsonl")


def test_a_set_from_the_first_release_is_graded(cli):
    grade(
        FIXTURE,
        {"instance": "instance_000000", "answer": True, "string": "aaaaaaa"},
        {"instance": "instance_000001", "answer": False},
        {"instance": "instance_000002", "answer": True},
    )

    finished = cli("grade", FIXTURE, "claims.jsonl", "--json")

    result = finished.json
    assert finished.status == 0
    assert [each["verdict"] for each in result.pop("instances")] == [
        "right",
        "right",
        "wrong",
    ]
    assert [each["instances"] for each in result.pop("levels")] == [3]
    assert result == {
        "blind": 2,
        "right": 2,
        "wrong": 1,
        "missing": 0,
        "unknown": 0,
        "without_string": 0,
    }


def test_a_set_from_the_first_release_resumes():
    shutil.copytree(FIXTURE, "set")

    assert tm2rnn.generate("halting", n=4, output="set", states=2, steps=6).resumed == 3
    assert (grade("set").missing, seed_of("set")) == (4, 1)


def test_every_solution_is_right_and_not_only_the_witness():
    generate("set", 1, rows=16)
    ((folder, _, answer),) = cases("set")
    program, right = tm2rnn.load(folder / "source.ilp"), []

    for string in (f"{number:06b}" for number in range(64)):
        result = grade("set", {"instance": FIRST, "answer": True, "string": string})
        assert result.right == 1 - result.wrong == program.is_solved_by(list(map(int, string)))
        right += [string] * result.right

    assert answer["witness"] in right
    assert len(right) == 8


SOLUTION, OTHER, FOREIGN = "10", "11", "1?"


@pytest.mark.parametrize(
    ("claim", "if_true", "if_not_known"),
    [
        ({"answer": True}, "right", "unknown"),
        ({"answer": False}, "wrong", "unknown"),
        ({"answer": None}, "unknown", "unknown"),
        ({"answer": True, "string": SOLUTION}, "right", "right"),
        ({"string": SOLUTION}, "right", "right"),
        ({"answer": False, "string": SOLUTION}, "wrong", "wrong"),
        ({"answer": True, "string": OTHER}, "wrong", "wrong"),
        ({"answer": True, "string": ""}, "wrong", "wrong"),
        ({"answer": True, "string": FOREIGN}, "wrong", "wrong"),
        ({"answer": False, "string": OTHER}, "wrong", "unknown"),
        ({"answer": None, "string": OTHER}, "unknown", "unknown"),
    ],
)
def test_a_claim_about_a_folder_from_reduce(claim, if_true, if_not_known):
    tm2rnn.reduce("ilp", tm2rnn.parse("ilp p\nbinary x y\nx + y = 1"), output="one")
    description = Path("one/instance.json")

    for truth, verdict in ((True, if_true), (None, if_not_known)):
        description.write_text(json.dumps(json.loads(description.read_text()) | {"answer": truth}))
        result = grade("one", {"instance": "one", **claim})

        assert [each.verdict for each in result.instances] == [verdict]
        assert result.without_string == (claim == {"answer": True} and truth is True)


def test_false_is_right_with_or_without_the_best_string_found(cli):
    generate("set", 4, "infeasible")
    names = [each["instance"] for each in lines("set/manifest.jsonl")]
    Path("claims.jsonl").write_bytes(
        f'\ufeff{{"instance": "{names[2]}", "answer": true}}\r\n\r\n'
        f'{{"instance": "{names[0]}", "answer": false, "string": "000000", "seconds": 2}}\r\n'
        f'{{"instance": "{names[1]}", "answer": false, "string": null}}'.encode()
    )

    status, out, err = cli("grade", "set", "claims.jsonl")
    totals, *_, wrong = out.splitlines()
    assert (status, totals, err) == (0, "2 right, 1 wrong, 1 missing, 0 unknown", "")
    assert wrong == "instance_000002 is wrong: the answer is false"


@pytest.mark.parametrize(
    ("second_line", "message"),
    [
        ('{"instance": "\\u001b[2J", "answer": true}', "names '\\u001b[2J', and there is no such"),
        (f'{{"instance": "{FIRST}", "answer": true}}', "as line 1 does"),
        ('{"instance": "instance_000001", "answer": "yes"}', "got `str` - at `answer`"),
        ('{"instance": "instance_000001", "string": 101}', "got `int` - at `string`"),
        ('{"instance": "instance_000001", "anwser": true}', "neither 'answer' nor 'string'"),
        ('{"instance": "instance_000001", ', "cannot be read"),
    ],
)
def test_a_bad_claim_is_refused_by_its_line(cli, second_line, message):
    Path("claims.jsonl").write_text(f'{{"instance": "{FIRST}", "answer": true}}\n{second_line}\n')

    finished = cli("grade", FIXTURE, "claims.jsonl")

    assert (finished.status, finished.out) == (2, "")
    assert "line 2 of claims.jsonl" in finished.err
    assert message in finished.err


def test_the_answers_of_another_set_are_refused():
    generate("set", 1)
    generate("other", 1, "infeasible")
    shutil.copy("other/answers.jsonl", "set")

    with pytest.raises(tm2rnn.InputError, match="is for another network"):
        grade("set", {"instance": FIRST, "answer": False})


def test_converted_line_ends_are_named_as_a_cause():
    generate("set", 1)
    network = Path("set", FIRST, "network.json")
    network.write_bytes(network.read_bytes().replace(b"\n", b"\r\n"))

    with pytest.raises(tm2rnn.InputError, match="line ends"):
        grade("set", {"instance": FIRST, "answer": True})


def test_an_overwritten_instance_is_refused_until_it_is_made_again():
    generate("set", 1)
    tm2rnn.reduce("ilp", tm2rnn.parse("ilp p\nbinary x\nx = 2"), output=f"set/{FIRST}")

    with pytest.raises(tm2rnn.InputError, match="is for another network"):
        grade("set", {"instance": FIRST, "answer": True})
    shutil.rmtree(f"set/{FIRST}")
    generate("set", 1)
    assert grade("set", {"instance": FIRST, "answer": True}).right == 1


def edit(name, old, new):
    return lambda: Path("set", name).write_text(Path("set", name).read_text().replace(old, new))


def link_out():
    Path("set", FIRST).rename("outside")
    Path("set", FIRST).symlink_to("../outside")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: Path("set/answers.jsonl").unlink(), "has no answers.jsonl"),
        (lambda: Path("set/manifest.jsonl").unlink(), "neither manifest.jsonl nor instance.json"),
        (lambda: keep_one_line("set/answers.jsonl"), "no line for 'instance_000001'"),
        (edit("manifest.jsonl", FIRST, f"../set/{FIRST}"), "line 1 of .* is damaged"),
        (edit("manifest.jsonl", FIRST, ".."), "line 1 of .* is damaged"),
        (edit("manifest.jsonl", "000001", "000000"), "line 2 of .* repeats"),
        (edit("answers.jsonl", '"version":1', '"version":2'), "in version 2 of its format"),
        (edit(f"{FIRST}/instance.json", '"1/4"', '"0"'), "no positive number"),
        (link_out, "leads out of set"),
    ],
)
def test_a_damaged_set_is_refused(damage, message):
    shutil.copytree(FIXTURE, "set")
    damage()

    with pytest.raises(tm2rnn.InputError, match=message):
        grade("set", {"instance": FIRST, "string": "a"})


@pytest.mark.parametrize("lost", ["network.json", "source.tm"])
def test_a_set_from_the_first_release_gets_back_a_lost_file(lost):
    shutil.copytree(FIXTURE, "set")
    Path("set", FIRST, lost).unlink()

    assert tm2rnn.generate("halting", n=3, output="set", states=2, steps=6).resumed == 2
    assert Path("set", FIRST, lost).exists()
