"""Many specs at once: where they come from, the results file, and the workers' mishaps."""

import gzip
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

import tm2rnn
from tests.support import FIXTURES
from tests.support.worker_doubles import Inline, Saboteur, is_gone, wait_until
from tm2rnn.compiler import pipeline
from tm2rnn.compiler.lowering.to_network import lower_to_network
from tm2rnn.core.workers import cluster, pool
from tm2rnn.verify.campaigns import campaign
from tm2rnn.verify.campaigns.random_machines import RandomMachines

FIXTURE = FIXTURES / "campaign-v1.jsonl"
BB2, BB3, ENDLESS = "1RB1LB_1LA1RZ", "1RB1RZ_1LB0RC_1LC1LA", "1RB1RB_1LA1LA"
QUICK = {"max_steps": 20, "backend": "reference"}
QUICKLY = "--max-steps=20", "--backend=reference"


@pytest.fixture
def checked(monkeypatch, tmp_path):
    """The names of the specs checked so far, all in this process and in an empty folder."""
    names, check_compiled = [], campaign.check_compiled

    def spy(spec, network, settings):
        names.append(spec.name)
        wrong = tm2rnn.compile(tm2rnn.parse(writer("wrong", 0)))
        return check_compiled(spec, wrong if spec.name.startswith("wrong") else network, settings)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pool, "Processes", Inline)
    monkeypatch.setattr(campaign, "check_compiled", spy)
    return names


def writer(name, symbol=1):
    return f"machine {name}\nstack s over 0 1\nstart p\nhalt q\np -> q, push s {symbol}\n"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())


def records(path="r.jsonl"):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()[1:]]


def test_the_totals_are_those_of_the_single_checks(checked):
    names = ["sample:reverse", "sample:dyck1", "sample:anbn", "sample:leaky", BB2, ENDLESS]
    singles = [tm2rnn.check(tm2rnn.load(name), all_inputs=2, **QUICK) for name in names]

    for specs in (names, map(tm2rnn.load, names)):
        result = tm2rnn.check(specs, all_inputs=2, **QUICK)

        assert (result.ok, result.specs, result.failures) == (True, 6, [])
        for total in ("runs", "steps", "accepted", "out_of_steps"):
            assert getattr(result, total) == sum(getattr(each, total) for each in singles)


def test_a_folder_gives_its_specs_and_lists_in_order_and_nothing_else(checked, cli):
    write("specs/b.tm", writer("b"))
    write("specs/a/deep.txt", "# no suffix needed\n" + writer("deep"))
    write("specs/c.txt", f"{BB2}\n{BB3}\n")
    write("specs/README.md", "Some machines\n------\n")
    write("specs/picture.png", b"\x89PNG\xff")
    write("specs/.hidden/d.tm", writer("d"))
    os.symlink("..", "specs/a/up")
    os.mkfifo("specs/pipe")

    assert cli("check", "specs", *QUICKLY, "-o", "specs/r.jsonl").status == 0
    assert checked == ["deep", "b", BB2, BB3]


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff# champions\r\n\r\n{BB2} Halt 6 4\r\n  {BB3}\t# 21 steps",
        f"{BB2}\r{BB3}\r",
        f'machine,steps\n"{BB2}",6\n,\n{BB3},21\n',
        f"Busy beavers\n\nid;machine\n1;{BB2}\n2;{BB3}\n",
        f"{BB2} Radó\n{BB3} Lin\n".encode("latin-1"),
    ],
)
def test_a_list_is_read_as_people_write_it(text, checked, cli):
    write("list", text)

    assert cli("check", "list", *QUICKLY).status == 0
    assert checked == [BB2, BB3]


@pytest.mark.parametrize("given", ["lists/machines.txt.gz", "lists"])
def test_a_list_may_be_compressed(given, checked, cli):
    Path("lists").mkdir()
    Path("lists/machines.txt.gz").write_bytes(gzip.compress(f"{BB2}\n{BB3}\n".encode()))

    assert (cli("check", given, *QUICKLY).status, checked) == (0, [BB2, BB3])


def test_a_compressed_list_that_is_cut_short_is_reported(checked, cli):
    # The comments put the cut beyond the opening, by which a list is recognised.
    text = f"{BB2}\n{BB3}\n" + "# more\n" * 30_000
    Path("machines.gz").write_bytes(gzip.compress(text.encode())[:-8])

    finished = cli("check", "machines.gz", *QUICKLY)

    assert (finished.status, checked) == (2, [BB2, BB3])
    assert "cannot decompress machines.gz" in finished.out + finished.err


@pytest.mark.parametrize("row", ["1RB1LB_1LA", "XRB1LB_1LA1RZ", "0RB 1LB", f"{BB2} {BB3}"])
def test_a_mistyped_row_is_reported_by_its_line(row, checked):
    write("list", f"\n{row}\n{BB3}\n")

    result = tm2rnn.check(["list"], **QUICK)

    assert [failure.error[:7] for failure in result.failures] == ["list:2:"]
    assert checked == [BB3]


def test_one_machine_in_a_file_is_one_spec_unless_results_follow_it(checked, cli):
    write("bare", f"{BB2} # the champion\n")
    write("listed", f"{BB2} Halt 6 4\n")

    assert cli("check", "bare", *QUICKLY) == cli("check", BB2, *QUICKLY)
    assert cli("check", "listed", *QUICKLY, "--json").json["specs"] == 1
    assert cli("run", "listed") == cli("run", BB2)


def test_a_random_machine_depends_on_its_seed_and_place_alone(checked):
    tm2rnn.check(random_machines=2, **QUICK)
    tm2rnn.check(random_machines=3, **QUICK)
    tm2rnn.check(random_machines=1, seed=1, **QUICK)

    assert checked[:2] == checked[2:4]
    assert len(set(checked)) == 4
    # A results file is resumed by these names, so they may never change.
    assert checked[0] == "1RB1LA_1RE0RD_1LA0LA_0LD0RA_1RZ1RD"


@pytest.mark.parametrize(("states", "symbols"), [(1, 2), (3, 4), (26, 10)])
def test_random_machines_have_the_shape_asked_for(states, symbols):
    for text in RandomMachines(20, states, symbols, seed=0):
        assert list(map(len, text.split("_"))) == [3 * symbols] * states
        assert len(tm2rnn.parse(text).rules) == states * symbols - (states == 26)


def test_bad_specs_are_recorded_and_the_rest_are_checked(checked, cli):
    write("broken\x1b[2J.tm", "machine broken\nstart")
    write("binary.tm", b"\xff\xfe")
    cli("compile", BB2, "-o", "saved.json")
    bad = ["broken\x1b[2J.tm", "binary.tm", "missing\udcff.tm", "saved.json", "sample:dyck1"]

    finished = cli("check", *bad, BB2, "--input", "01", *QUICKLY, "-o", "r.jsonl")

    assert finished.status == 2
    assert [record["verdict"] for record in records()] == ["unreadable"] * 5 + ["ok"]
    assert finished.out.splitlines()[-1].startswith("6 specs: 5 unreadable, 1 ok")
    assert "\x1b" not in finished.out


def test_the_first_divergence_outranks_any_number_of_other_failures(checked, cli):
    write("1.tm", writer("wrong1"))
    write("2.tm", writer("wrong2"))
    missing = [f"missing{number}" for number in range(30)]

    finished = cli("check", *missing, "1.tm", BB2, "2.tm", *QUICKLY, "--json")

    result = finished.json
    assert (finished.status, result["verdict"]) == (1, "diverged")
    assert [each["spec"] for each in result["failures"]] == ["1.tm", "2.tm", *missing[:20]]
    assert result["divergence"] == result["failures"][0]["divergence"]
    assert (result["verdicts"]["unreadable"], result["verdicts"]["ok"]) == (30, 1)
    assert "10 not listed" in finished.err
    assert cli("check", "1.tm", BB2, *QUICKLY).out.startswith("1.tm: diverged at step 1 on")


def test_floats_are_exhausted_under_the_guard_and_diverge_without_it(checked, cli):
    command = "check", BB2, "1RA1RA", "--dtype=float32", "--max-steps=100"

    assert cli(*command, "-o", "r.jsonl").status == 3
    assert records()[1]["exhaustion"] == cli("check", *command[2:], "--json").json["exhaustion"]
    assert cli(*command, "missing").status == 2
    assert cli(*command, "missing", "--no-guard").status == 1


def test_a_file_cut_anywhere_resumes_to_the_same_bytes_with_no_work_redone(checked):
    write("wrong.tm", writer("wrong"))
    specs = [BB2, "wrong.tm", BB2, BB3]
    whole = tm2rnn.check(specs, output="r.jsonl", **QUICK)
    data, order = Path("r.jsonl").read_bytes(), checked.copy()
    line_ends = [index + 1 for index, byte in enumerate(data) if byte == ord("\n")]

    for size in [0, *(end - short for end in line_ends for short in (0, 1, 30))]:
        write("r.jsonl", data[:size])
        checked.clear()

        assert tm2rnn.check(specs, output="r.jsonl", **QUICK) == whole
        assert Path("r.jsonl").read_bytes() == data
        kept = max(data[:size].count(b"\n") - 1, 0)
        assert checked == [name for name in order[kept:] if name not in order[:kept]]


def test_only_new_and_edited_specs_are_checked_again(checked):
    write("specs/b.tm", writer("wrong"))
    write("specs/c.tm", writer("c"))
    write("specs/list", f"{BB2}\n{BB3}\n")
    assert not tm2rnn.check(["specs", tm2rnn.parse(writer("d"))], output="r.jsonl", **QUICK).ok
    write("specs/a.tm", writer("a"))
    write("specs/b.tm", writer("mended"))
    write("specs/list", f"{BB3} Halt\n")
    checked.clear()

    result = tm2rnn.check(["specs", tm2rnn.parse(writer("d", 0))], output="r.jsonl", **QUICK)

    assert (result.ok, result.specs, checked) == (True, 5, ["a", "mended", "d"])


@pytest.mark.parametrize(
    ("damage", "options", "complaint"),
    [
        (str, ["--seed=1"], "seed was 0, and is now 1"),
        (str, ["--seed=3"], "seed was 0, and is now 3"),
        (str, ["--input=1"], "the inputs differ"),
        (lambda text: "my notes", [], "not a campaign's results file"),
        (lambda text: '{"a":' + "[" * 50_000, [], "not a campaign's results file"),
        (lambda text: text.partition("\n")[2], [], "not a campaign's results file"),
        (lambda text: text + '{"a":' + "[" * 10**6 + "\n", [], "line 4 of r.jsonl"),
        (lambda text: text + "my note", [], "line 4 of r.jsonl"),
        (lambda text: text.replace('"version":1', '"version":2'), [], "version 2"),
        (lambda text: text.replace('"ok"', '"fine"', 1) + '{"sp', [], "line 2 of r.jsonl"),
    ],
)
def test_a_file_that_is_not_this_campaign_s_is_left_alone(damage, options, complaint, checked, cli):
    command = "check", "--random-machines=2", *QUICKLY, "--results", "r.jsonl"
    cli(*command)
    write("r.jsonl", before := damage(Path("r.jsonl").read_text()))

    finished = cli(*command, *options)

    assert (finished.status, finished.out) == (2, "")
    assert complaint in finished.err
    assert Path("r.jsonl").read_text() == before


def test_two_campaigns_cannot_share_a_file(checked):
    def intrude(count):
        tm2rnn.check([BB3], output="r.jsonl", **QUICK)

    with pytest.raises(tm2rnn.InputError, match="another campaign"):
        tm2rnn.check([BB2], output="r.jsonl", progress=intrude, **QUICK)


def test_a_version_1_file_still_resumes(checked, cli):
    """Never regenerate the fixture. It holds a record of each verdict, with no weights."""
    shutil.copy(FIXTURE, "r.jsonl")
    command = "check", "--random-machines=6", *QUICKLY, "-o", "r.jsonl", "--json"

    assert cli(*command).json["verdicts"]["ok"] == len(checked) == 6
    assert Path("r.jsonl").read_bytes().startswith(FIXTURE.read_bytes())
    assert "already held 6 results" in cli(*command).err
    assert len(checked) == 6


def test_a_result_stands_only_for_the_weights_that_were_checked(checked, monkeypatch):
    def miscompile(circuit):
        network = lower_to_network(circuit)
        return replace(network, initial={}) if circuit.name == BB3 else network

    def resume():
        checked.clear()
        return tm2rnn.check([BB2, BB3], output="r.jsonl", **QUICK).verdict, checked

    assert resume() == ("ok", [BB2, BB3])
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "lower_to_network", miscompile)
        assert resume() == ("diverged", [BB3])
        assert resume() == ("diverged", [])
    assert resume() == ("ok", [])
    assert [record["verdict"] for record in records()] == ["ok", "ok", "diverged"]


def test_a_spec_that_could_not_be_checked_is_tried_again_and_recorded_once(checked, monkeypatch):
    write("broken.tm", "machine broken\nstart")
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "lower_to_network", lambda circuit: [][0])
        assert tm2rnn.check([BB2, "broken.tm"], output="r.jsonl", **QUICK).verdict == "crashed"

    assert tm2rnn.check([BB2, "broken.tm"], output="r.jsonl", **QUICK).verdict == "unreadable"
    assert [record["verdict"] for record in records()] == ["crashed", "unreadable", "ok"]


def test_force_resumes_what_it_can_and_starts_anything_else_afresh(checked):
    tm2rnn.check([BB2], output="r.jsonl", **QUICK)
    tm2rnn.check([BB2, BB3], output="r.jsonl", force=True, **QUICK)
    assert checked == [BB2, BB3]

    tm2rnn.check([BB3], output="r.jsonl", force=True, seed=1, **QUICK)
    assert [record["spec"] for record in records()] == [BB3]


@pytest.mark.parametrize("specs", [[BB2, "specs"], [BB2, "specs/z.tm"]])
def test_results_never_replace_a_spec_that_is_yet_to_be_read(specs, checked):
    write("specs/z.tm", writer("z"))

    with pytest.raises(tm2rnn.InputError, match="is an input"):
        tm2rnn.check(iter(specs), output="specs/z.tm", force=True, **QUICK)

    assert Path("specs/z.tm").read_text() == writer("z")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "no SPEC"),
        (["."], "no spec to check"),
        ([BB2, "--jobs=0"], "number of jobs"),
        ([BB2, "--states=3"], "random machines"),
        ([BB2, "--max-steps=-1"], "step limit"),
        ([BB2, "--backend=kernel", "--dtype=float32"], "always exact"),
        ([BB2, "--network=n.json"], "one spec"),
        ([BB2, "--scheduler="], "not a scheduler's address"),
        ([BB2, "--scheduler=tcp://127.0.0.1"], "not a scheduler's address"),
        (["--random-machines=0"], "number of random machines"),
        (["--random-machines=1", "--states=27"], "limit of 26"),
        (["--random-machines=1", "--symbols=1"], "number of symbols"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(arguments, complaint, cli):
    finished = cli("check", *arguments, "-o", "r.jsonl")

    assert (finished.status, finished.out, os.listdir()) == (2, "", [])
    assert complaint in finished.err.splitlines()[0]


def test_a_missing_extra_or_scheduler_gets_one_line(cli, monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as ours:  # Bound, so that the port is nobody else's, but not listening.
        ours.bind(("127.0.0.1", 0))
        command = "check", BB2, f"--scheduler=127.0.0.1:{ours.getsockname()[1]}", "-o", "r.jsonl"
        unreachable = cli(*command)
        monkeypatch.setitem(sys.modules, "distributed", None)
        missing = cli(*command)

    assert unreachable.err.startswith("error: cannot reach a Dask scheduler")
    assert "pip install 'dask[distributed]'" in missing.err
    assert [(each.status, each.err.count("\n")) for each in (unreachable, missing)] == [(2, 1)] * 2
    assert os.listdir() == []


def test_the_outcome_is_the_same_for_any_number_of_jobs_even_when_they_die(tmp_path):
    killer, faulty = (
        Saboteur(name, stores=[], start="q", halt=["q"], rules=[]) for name in ("killer", "faulty")
    )
    specs, outcomes = [BB2, killer, "sample:none", faulty, tm2rnn.load("sample:anbn")], []

    for jobs in (1, 3):
        output = tmp_path / f"{jobs}.jsonl"
        result = tm2rnn.check(specs, random_machines=20, jobs=jobs, output=output, **QUICK)
        outcomes.append((result, output.read_bytes()))

    assert outcomes[0] == outcomes[1]
    assert (result.verdict, result.verdicts["ok"]) == ("crashed", 22)
    assert "signal 9" in result.failures[0].error
    assert result.failures[1].error == "ZeroDivisionError: a fault in the compiler"


SCRIPT = """
import tm2rnn
print("started")
specs = [tm2rnn.load(f"sample:{name}") for name in ("add", "dyck2", "sum", "leaky")]
print(tm2rnn.check(specs, jobs=2, output="r.jsonl", backend="reference").verdict)
"""


def test_a_script_needs_no_main_guard_and_resumes_on_specs_that_are_objects(tmp_path):
    write(tmp_path / "script.py", SCRIPT)

    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        command = [sys.executable, "script.py"]
        finished = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)

        assert (finished.stdout, finished.stderr) == (b"started\nok\n", b"")
        assert len(records(tmp_path / "r.jsonl")) == 4


@pytest.mark.usefixtures("ctrl_c_handler")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_keeps_the_results_and_leaves_no_worker_behind(stop, tmp_path):
    output = tmp_path / "r.jsonl"
    options = [f"--max-steps={10**15}", "--backend=reference", "--jobs=2", f"--output={output}"]
    with subprocess.Popen(
        [sys.executable, "-m", "tm2rnn", "check", BB2, BB3, ENDLESS, ENDLESS, *options],
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            wait_until(lambda: output.exists() and output.read_text().count("\n") == 3)
            workers = psutil.Process(process.pid).children()
            time.sleep(0.1)  # A record is counted just after it is written.
            os.killpg(process.pid, stop)
            said = process.communicate(timeout=30)[1].decode()
        finally:
            process.kill()

    assert len(workers) == 2
    wait_until(lambda: all(map(is_gone, workers)))
    assert [record["spec"] for record in records(output)] == [BB2, BB3]
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert said == "interrupted after 2 specs; the same command resumes\n"


def test_a_cluster_gives_the_same_outcome_though_a_worker_is_killed(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as local:
        # The workers stay in the folder that they started in, so they cannot find this file.
        monkeypatch.chdir(tmp_path)
        write("mine.tm", writer("mine"))
        victim = psutil.Process(local.workers[0].pid)

        def run(**where):
            return tm2rnn.check(["mine.tm", "missing.tm"], random_machines=150, **where, **QUICK)

        there = run(
            scheduler=local.scheduler_address,
            output="there.jsonl",
            progress=lambda count: count == 20 and victim.kill(),
        )
        monkeypatch.setattr(cluster, "version", lambda package: str(os.getpid()))
        with pytest.raises(tm2rnn.InputError, match="the cluster needs tm2rnn"):
            run(scheduler=local.scheduler_address)

    assert is_gone(victim)
    assert there == run(output="here.jsonl")
    assert there.verdicts["ok"] == 151
    assert Path("there.jsonl").read_bytes() == Path("here.jsonl").read_bytes()
