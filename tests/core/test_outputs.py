"""Every command that writes keeps one rule: only an earlier output goes, and never an input."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from typer.main import get_command

import tm2rnn
from tests.support.set_helpers import contents
from tests.support.worker_doubles import Inline
from tm2rnn.cli.main import app
from tm2rnn.core import drafts
from tm2rnn.core.workers import pool
from tm2rnn.experiments.entropy import api, plot

SPEC = "# Mine.\nmachine m\nstack s over a b\nstart q\naccept y\nq, s = a -> y\n"
WHOLE = "dataset in.tm -n 6 --lengths 1:3 -o d"
SPLIT = f"{WHOLE} --split 1:1:1"


class Writer(NamedTuple):
    command: str
    """With IN for the spec's path, and OUT for the output's."""
    output: str
    files: tuple[str, ...] = ()
    """For a folder: names that it writes or deletes."""
    goes_by_ending: bool = False

    def arguments(self, output=None, source="in.tm"):
        names = {"IN": source, "OUT": output or self.output}
        return [names.get(word, word) for word in self.command.split()]

    @property
    def paths(self):
        return [Path(self.output, name) for name in self.files] or [Path(self.output)]


WRITERS = [
    Writer("compile IN -o OUT", "out.json"),
    Writer("convert IN -o OUT", "out.tm"),
    *(Writer("export IN -o OUT", f"out.{each}") for each in ("safetensors", "onnx", "npz")),
    Writer("show IN -o OUT", "out.html"),
    Writer("show IN --view states -o OUT", "out.svg", goes_by_ending=True),
    Writer("compare IN IN --on accept --max-length 1 --csv OUT", "out.csv", goes_by_ending=True),
    Writer("compare IN IN --on accept --max-length 1 --csv OUT", "out.txt"),
    Writer("audit IN model.npz --cell tanh --time-limit 0.02 --extract OUT", "extracted.tm"),
    Writer("check IN --backend reference -o OUT", "out.jsonl"),
    Writer("entropy words.txt -o OUT", "out.png", goes_by_ending=True),
    Writer(
        "reduce consistency IN -o OUT",
        "out",
        ("instance.json", "network.json", "other.json", "source.tm", "source.ilp", "network.onnx"),
    ),
    Writer(
        "dataset IN -n 2 --lengths 1:2 -o OUT",
        "out",
        ("dataset.json", "main.tok", "labels.txt", "outputs.tok"),
    ),
    Writer(
        "dataset IN -n 6 --lengths 1:3 --split 1:1:1 -o OUT",
        "splits",
        (
            "dataset.json",
            "train/dataset.json",
            "validation/labels.txt",
            "test/main.tok",
            "main.tok",
        ),
    ),
    Writer(
        "generate primes -n 1 -o OUT",
        "out",
        ("answers.jsonl", "manifest.jsonl", "instance_000000/source.rnn"),
    ),
]
every_writer = pytest.mark.parametrize(
    "writer", WRITERS, ids=lambda each: f"{each.command.split()[0]}-{each.output}"
)


@pytest.fixture(autouse=True)
def in_a_folder_with_a_spec(cli, monkeypatch):
    start_afresh()
    monkeypatch.setattr(pool, "Processes", Inline)
    # Training is slow, and has no bearing on where its plot goes.
    monkeypatch.setattr(api, "_trained", lambda trials, *_: trials.clear() or [])
    monkeypatch.setattr(plot, "write_plot", lambda tasks, file, *_: file.write(b"plot"))


def start_afresh():
    for path in Path().iterdir():
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    Path("in.tm").write_text(SPEC)
    # Like the spec, it accepts a string that starts with `a`.
    layers = {"weight_ih": [[9.0, -9.0]], "weight_hh": [[20.0]], "out.weight": [[1.0]]}
    np.savez("model.npz", **layers)
    Path("words.txt").write_text("".join(f"a {number}\n" for number in range(60)))


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def test_these_are_all_the_commands_that_write():
    commands = get_command(app).commands
    options = {name: {o for each in c.params for o in each.opts} for name, c in commands.items()}

    writing = {name for name, own in options.items() if own & {"-o", "--csv", "--extract"}}

    assert writing == {each.command.split()[0] for each in WRITERS}
    assert writing == {name for name, own in options.items() if "--force" in own}


@every_writer
def test_an_earlier_output_is_replaced_unless_it_is_read_only(writer, cli):
    assert cli(*writer.arguments()).status == 0
    assert cli(*writer.arguments()).status == 0
    writer.paths[0].chmod(0o444)
    before = contents(".")

    refused = cli(*writer.arguments())

    assert (refused.status, contents(".")) == (2, before)
    assert f"{writer.paths[0]} is read-only" in refused.err
    assert cli(*writer.arguments(), "--force").status == 0


@every_writer
@settings(max_examples=12)
@given(data=st.data())
def test_a_user_s_file_goes_only_by_force(writer, cli, data):
    start_afresh()
    if data.draw(st.booleans(), "over an earlier output"):
        cli(*writer.arguments())
    path = data.draw(st.sampled_from(writer.paths))
    typed = [SPEC, "a b\n", '{"format": "mine"}\n', "language m\nstrings a^n\n", "<!doctype html>"]
    own = data.draw(st.sampled_from(typed).map(str.encode) | st.binary(min_size=4).filter(any))
    put(path, own)
    before = contents(".")
    spelling = data.draw(st.sampled_from(["{}", "./{}", os.path.abspath("{}")]))
    arguments = writer.arguments(spelling.format(writer.output))

    finished = cli(*arguments)

    if writer.goes_by_ending:
        assert finished.status == 0
    else:
        assert (finished.status, contents(".")) == (2, before)
        assert ".tm2rnn-" not in finished.err
        assert cli(*arguments, "--force").status == 0
    assert contents(".").get(str(path)) != own


@every_writer
@pytest.mark.parametrize("force", [[], ["--force"]])
def test_an_input_never_goes(writer, force, cli):
    if "IN" not in writer.command:
        pytest.skip("it reads no spec")
    source = writer.paths[min(3, len(writer.paths) - 1)]
    put(source, SPEC.encode())
    ending, name = Path(writer.output).suffix, writer.output
    os.symlink(name, f"link{ending}")
    os.symlink(".", "here")
    os.link(source, f"twin{source.suffix}")
    spellings = [name, f"nodir/../{name}", f"{name}/.", f"{name}/", f"here/{name}", f"link{ending}"]
    calls = [writer.arguments(each, source) for each in spellings]

    for arguments in [*calls, writer.arguments(name, f"twin{source.suffix}")]:
        assert cli(*arguments, *force).status == 2
        assert source.read_text() == SPEC


@pytest.mark.parametrize(
    "command",
    [
        "compile in.tm --input-file given.json -o given.json",
        "export in.tm --input-file given.npz -o given.npz",
        "show in.tm --input-file given.svg -o given.svg",
        "check in.tm --input-file given.jsonl -o given.jsonl",
        "reduce consistency in.tm --input-file given/source.tm -o given",
        "dataset in.tm -n 2 --lengths 1:2 --exclude given/main.tok -o given",
        "dataset in.tm -n 4 --lengths 1:3 --split 1:1 --exclude given/test/main.tok -o given",
        "entropy words.txt --vectors given.png -o given.png",
    ],
)
def test_no_other_file_that_is_read_goes(command, cli):
    path = Path(command.split()[-3])
    put(path, b"a 1 2\n" if "--vectors" in command else b"a\n")
    before = contents(".")

    finished = cli(*command.split(), "--force")

    assert (finished.status, contents(".")) == (2, before)
    assert f"{path}, which is an input" in finished.err


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("f.json", lambda spec, **force: tm2rnn.save(tm2rnn.compile(spec), "f.json", **force)),
        ("f.tm", lambda spec, **force: tm2rnn.convert(spec, output="f.tm", **force)),
        ("f.npz", lambda spec, **force: tm2rnn.export(spec, "f.npz", **force)),
        ("f.html", lambda spec, **force: tm2rnn.show(spec, "f.html", **force)),
        ("f", lambda spec, **force: tm2rnn.compare(spec, spec, max_length=1, csv="f", **force)),
        ("f", lambda spec, **force: tm2rnn.check([spec], output="f", **force)),
        ("d/source.tm", lambda spec, **f: tm2rnn.reduce("consistency", spec, output="d", **f)),
        (
            "d/main.tok",
            lambda spec, **f: tm2rnn.dataset(spec, n=2, lengths=(1, 2), output="d", **f),
        ),
    ],
)
def test_python_calls_keep_the_rule(name, call):
    put(Path(name), SPEC.encode())

    with pytest.raises(tm2rnn.InputError, match="--force"):
        call(tm2rnn.parse(SPEC))
    assert Path(name).read_text() == SPEC

    call(tm2rnn.parse(SPEC), force=True)
    assert Path(name).read_bytes() != SPEC.encode()


def test_a_call_s_own_input_never_goes():
    Path("in.csv").write_text(SPEC)

    with pytest.raises(tm2rnn.InputError, match="is an input"):
        tm2rnn.convert("in.tm", output="in.tm", force=True)
    with pytest.raises(tm2rnn.InputError, match="is an input"):
        tm2rnn.compare("in.tm", "in.csv", csv="in.csv")


def test_a_forgotten_name_for_the_csv_costs_no_student_their_work(cli):
    for name in ("subs/ann.tm", "subs/bob.tm"):
        put(Path(name), SPEC.encode())

    finished = cli("compare", "in.tm", "--csv", "subs/ann.tm", "subs/bob.tm")

    assert (finished.status, Path("subs/ann.tm").read_text()) == (2, SPEC)
    assert "subs/ann.tm exists, and is not a CSV table" in finished.err


@pytest.mark.parametrize(
    ("first", "edited", "second"),
    [
        ("dataset in.tm -n 2 --lengths 1:2 -o d", "d/main.tok", None),
        (SPLIT, "d/test/main.tok", None),
        (SPLIT, "d/test/main.tok", WHOLE),
        ("reduce consistency in.tm -o d", "d/source.tm", "reduce primes 2 -o d"),
        ("convert in.tm -o d.tm", "d.tm", None),
    ],
)
def test_an_output_that_the_user_has_added_to_is_theirs(first, edited, second, cli):
    cli(*first.split())
    with open(edited, "a") as file:
        file.write("# b a\n")

    assert f"{edited} exists, and is not" in cli(*(second or first).split()).err
    assert Path(edited).read_text().endswith("# b a\n")


def test_a_dataset_replaces_the_splits_of_an_older_one_and_no_other_folder(cli):
    def left_by(command):
        assert cli(*command.split()).status == 0
        return sorted(os.listdir("d"))

    left_by(f"{WHOLE}/test")
    assert left_by(WHOLE) == ["dataset.json", "labels.txt", "main.tok", "test"]
    assert left_by(SPLIT) == ["dataset.json", "test", "train", "validation"]
    assert left_by(f"{WHOLE} --split 1:1") == ["dataset.json", "test", "train"]
    Path("d/train/notes.md").write_text("mine")
    assert left_by(WHOLE) == ["dataset.json", "labels.txt", "main.tok", "train"]
    assert os.listdir("d/train") == ["notes.md"]


@pytest.mark.parametrize("make", [Path.touch, lambda path: path.symlink_to("train")])
def test_a_split_is_not_written_over_a_file_or_through_a_link(make, cli):
    Path("d/train").mkdir(parents=True)
    make(Path("d/test"))
    before = contents(".")

    finished = cli(*SPLIT.split(), "--force")

    assert (finished.status, contents(".")) == (2, before)
    assert "d/test is a file or a link" in finished.err


@pytest.mark.parametrize(("older", "newer"), [(WHOLE, SPLIT), (SPLIT, WHOLE), (SPLIT, SPLIT)])
def test_splits_that_fail_to_move_into_place_change_nothing(older, newer, cli, monkeypatch):
    cli(*older.split())
    before, rename, failures = contents("."), Path.rename, [OSError(5, "Input/output error")]

    def failing(source, target):
        if source.name == "labels.txt" and "new" in source.parts and "train" not in source.parts:
            raise failures.pop()
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", failing)

    assert (cli(*newer.split()).status, failures, contents(".")) == (2, [], before)


@pytest.mark.parametrize(
    ("command", "edited"),
    [("convert in.tm -o d.tm", "d.tm"), ("reduce consistency in.tm -o d", "d/source.tm")],
)
def test_an_edit_that_keeps_the_printed_form_is_the_user_s_too(command, edited, cli):
    cli(*command.split())
    Path(edited).write_text(text := Path(edited).read_text().replace("s = a", "s = b"))
    os.utime(edited, (time.time() + 60,) * 2)

    assert (cli(*command.split()).status, Path(edited).read_text()) == (2, text)


def test_an_unchanged_conversion_gives_way_to_another(cli):
    try:
        os.setxattr("in.tm", "user.test", b"")
    except (AttributeError, OSError):
        pytest.skip("this file system has no extended attributes")
    cli("convert", "in.tm", "-o", "out.tm")

    assert cli("convert", "sample:bb4", "-o", "out.tm").status == 0
    assert tm2rnn.load("out.tm").name == "bb4"


def test_an_instance_replaces_one_of_any_other_kind_but_not_the_user_s_export(cli):
    cli("generate", "halting", "-n", 1, "-o", "set", "--export=onnx", "--question=equivalence")
    shutil.copytree("set/instance_000000", "d")

    for arguments in (["ilp", "sample:pick_one"], ["primes", 2], ["equivalence", "in.tm"]):
        assert cli("reduce", *arguments, "-o", "d").status == 0
    assert sorted(os.listdir("d")) == ["instance.json", "network.json", "other.json", "source.tm"]

    cli("export", "d/network.json", "-o", "d/network.onnx")
    assert "d/network.onnx exists" in cli("reduce", "primes", 2, "-o", "d").err


@pytest.mark.parametrize(
    "command",
    [
        *(f"convert in.tm -o x{each}" for each in (".jff", ".YAML", ".mps", ".json", ".tm.gz")),
        *(f"compile in.tm -o x{each}" for each in (".onnx", ".pt", ".json.gz")),
        "compare in.tm in.tm --csv x.xlsx",
        "check in.tm -o x.jsonl.gz",
    ],
)
def test_no_output_takes_the_ending_of_another_format(command, cli):
    finished = cli(*command.split(), "--force")

    assert (finished.status, list(Path().glob("x*"))) == (2, [])
    assert f"not a {Path(command).suffix.lower()} file" in finished.err


def test_an_empty_file_has_nothing_to_lose(cli):
    Path("tmp").touch()

    assert cli("compile", "in.tm", "-o", "tmp").status == 0
    assert tm2rnn.load("tmp").name == "m"


@every_writer
def test_a_full_disk_changes_nothing_and_names_the_user_s_path(writer, cli, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device", ".tm2rnn-draft")

    if writer.command.startswith(("check", "generate")):
        pytest.skip("it appends, and resumes")
    cli(*writer.arguments())
    before = contents(".")
    monkeypatch.setattr(os, "fsync", disk_full)

    finished = cli(*writer.arguments())

    assert (finished.status, contents(".")) == (2, before)
    assert finished.err.endswith(f"error: cannot write {writer.output}: No space left on device\n")


@pytest.mark.parametrize("writer", [WRITERS[0], *WRITERS[-4:]], ids=lambda each: each.command)
def test_a_rerun_clears_the_drafts_of_a_killed_run(writer, cli):
    # The first write of a set is of its answers, which have no draft.
    dying = (
        "import os, sys; from tm2rnn.cli.main import main; syncs = iter(range(9))\n"
        f"os.fsync = lambda _: next(syncs) < {int('generate' in writer.command)}"
        " or os.kill(os.getpid(), 9); main()"
    )
    killed = subprocess.run([sys.executable, "-c", dying, *writer.arguments()])
    assert killed.returncode == -signal.SIGKILL
    assert list(Path().rglob(".tm2rnn-*"))
    put(Path(".tm2rnn-settings/mine"), b"mine")

    assert cli(*writer.arguments()).status == 0

    assert list(Path().rglob(".tm2rnn-*")) == [Path(".tm2rnn-settings")]


def test_a_draft_that_is_still_being_written_is_let_be(cli):
    with drafts.replacing_file(Path("slow").absolute()) as file:
        file.write(b"whole")
        cli("compile", "in.tm", "-o", "quick.json")

    assert Path("slow").read_bytes() == b"whole"


def test_many_writers_share_a_folder():
    network = tm2rnn.compile(tm2rnn.parse(SPEC))

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda at: tm2rnn.save(network, f"{at % 50}.json"), range(200)))

    assert len(os.listdir()) == 53
