import bz2
import gzip
import json
import lzma
from pathlib import Path

import pytest
from typer.testing import CliRunner

import tm2rnn
from tm2rnn.analysis.views import api as views
from tm2rnn.cli import options
from tm2rnn.cli.commands import show
from tm2rnn.cli.main import app
from tm2rnn.core import floats
from tm2rnn.runtime.backends import config
from tm2rnn.targets.cells import layers


def test_compile_saves_a_network_that_runs_and_checks(cli):
    sizes = cli("compile", "sample:reverse", "-o", "r.json", "--input", "100", "--json").json

    saved = json.loads(Path("r.json").read_text())
    assert sizes["neurons"] == len(saved["neurons"]) > sizes["units"]
    assert sizes["nonzeros"] == len(saved["W"]) + len(saved["U"]) + len(saved["b"])
    assert cli("run", "r.json", "--json").json["stacks"] == {"src": [], "dst": ["0", "0", "1"]}
    assert cli("run", "r.json", "--input", "01", "--json").json["stacks"]["dst"] == ["1", "0"]
    assert cli("check", "sample:reverse", "--network", "r.json").status == 0


def test_plain_pairing(cli):
    sizes = cli("compile", "sample:bb4", "-O0", "--json").json

    assert sizes["neurons"] == 2 * sizes["units"]


def test_an_emitted_circuit_is_a_spec(cli):
    Path("c.rnn").write_text(cli("compile", "sample:bb4", "--emit", "circuit").out)

    result = cli("run", "c.rnn", "--json").json

    assert (result["outcome"], result["steps"], result["probes"]) == ("halted", 107, {"halt": "1"})
    assert cli("check", "c.rnn", "--json").json["steps"] == 107


def test_run_as_json(cli):
    assert cli("run", "sample:palindrome", "--input", "ab", "--json").json == {
        "outcome": "halted",
        "accepted": False,
        "state": "no",
        "rule": None,
        "steps": 7,
        "tapes": {"word": ["a", "b"], "copy": ["a", "b"]},
        "heads": {"word": 0, "copy": 1},
        "stacks": {},
        "queues": {},
        "counters": {},
        "probes": {"halt": "1", "accept": "0"},
        "depth": None,
        "emitted": None,
        "notes": [],
    }


def test_a_rejected_input_is_done_but_the_step_limit_is_no_answer(cli):
    rejected = cli("run", "sample:palindrome", "--input", "ab")
    cut_short = cli("run", "sample:palindrome", "--input", "ab", "--max-steps", 6)

    assert (rejected.status, cut_short.status) == (0, 3)
    assert rejected.out.startswith("halted in state no after 7 steps: rejected")
    assert "rejected" not in cut_short.out
    assert "--max-steps" in cut_short.err
    assert cli("run", "sample:palindrome", "--max-steps", 6, "--json").json["accepted"] is None


def test_stopping_on_the_last_step_allowed_is_halting(cli):
    assert cli("run", "sample:bb4", "--max-steps", 107).status == 0
    assert cli("run", "sample:bb4", "--max-steps", 106).status == 3


def test_trace(cli):
    assert cli("run", "sample:increment", "--input", "1", "--trace").out.splitlines()[:5] == [
        "     0  seek  |  t: [1]  |  rule: seek, t != _",
        "     1  seek  |  t: 1 [_]  |  rule: seek, t = _",
        "     2  carry  |  t: [1]  |  rule: carry, t = 1",
        "     3  carry  |  t: [_] 0  |  rule: carry, otherwise",
        "     4  done  |  t: [1] 0  |  rule: none",
    ]


def test_with_json_the_trace_and_notes_go_to_standard_error(cli):
    finished = cli("run", "1RB1LB_1LA---", "--trace", "--json")

    assert finished.json["steps"] == 5
    assert finished.err.count("rule:") == 6
    assert "6 steps" in finished.err


def test_input_from_a_file_and_a_head_position(cli):
    Path("w.txt").write_bytes("\ufeff1011\r\n".encode())

    result = cli("run", "sample:increment", "--input-file", "w.txt", "--head", 4, "--json").json

    assert (result["steps"], "".join(result["tapes"]["t"])) == (4, "1100")


@pytest.mark.parametrize(
    ("text", "remark"),
    [("aa\nbb\n", "note: the 2 lines of w.txt are read as one input\n"), ("aabb\n \n", "")],
)
def test_lines_that_are_joined_into_one_input_get_a_note(cli, text, remark):
    Path("w.txt").write_text(text)

    finished = cli("run", "sample:anbn", "--input-file", "w.txt")

    assert (finished.out, finished.err) == (
        cli("run", "sample:anbn", "--input", "aabb").out,
        remark,
    )


def test_check_reports_the_ones(cli):
    finished = cli("check", "1RB1LB_1LA0LC_1RZ1LD_1RD0RA")

    assert finished.status == 0
    assert "107 steps" in finished.out
    assert "13 ones" in finished.out


def test_the_step_limit_is_no_fault_for_check_but_is_said(cli):
    finished = cli("check", "sample:bb5", "--max-steps", 1000, "--json")

    assert (finished.status, finished.json["verdict"], finished.json["steps"]) == (0, "ok", 1000)
    assert finished.json["out_of_steps"] == 1
    assert "step limit" in finished.err


def test_check_counts_its_runs(cli):
    result = cli(
        "check", "sample:reverse", "--all-inputs", 3, "--random", 4, "--input", "1", "--json"
    )

    assert (result.json["runs"], result.json["divergence"]) == (15 + 4 + 1, None)


def test_a_divergence(cli):
    cli("compile", "1RB1LB_1LA1RZ", "-o", "n.json")

    finished = cli("check", "1RB0LB_1LA1RZ", "--network", "n.json", "--stages")

    assert finished.status == 1
    assert finished.out.splitlines() == [
        "diverged at step 3 on the empty input: tape t is wrong",
        "  expected  0 at 1 right of the head: 0 [0] 1",
        "  found     1 at 1 right of the head: 0 [1] 1",
        "the first stage to go wrong is the network",
    ]


def test_a_warning_does_not_stop_the_command(cli):
    Path("m.tm").write_text("machine m\nstart q\nhalt q lost")

    finished = cli("run", "m.tm", "--json")

    assert (finished.status, finished.json["steps"]) == (0, 0)
    assert finished.err.startswith("m.tm:3:8: warning: state 'lost' cannot be reached")


def test_names_stay_text_on_the_terminal(cli):
    name = r'"[red]\u001b[2J"'
    Path("m.tm").write_text(f"machine {name}\nstack {name} over {name}\nstart {name}\nhalt {name}")

    for command in (["run", "--trace", "--input", "[red]\x1b[2J"], ["check"], ["compile"]):
        output = cli(*command, "m.tm").out
        assert name in output
        assert "\x1b" not in output


def test_samples(cli):
    assert "sample:bb5" in cli("samples").out
    assert {"name", "kind", "description"} == set(cli("samples", "--json").json["samples"][0])


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("run missing.tm", "cannot read missing.tm"),
        ("run .", "cannot read ."),
        ("run sample:bb6", "did you mean"),
        ("run utf16.tm", "not UTF-8"),
        ("run huge.tm", "past the limit"),
        ("run sample:reverse --input 0 --input 1", "takes 1 input, not 2"),
        ("compile sample:reverse --input-file r.json --input-file=r.json", "one --input-file"),
        ("check sample:increment --input 1 --head 0 --input 11 --head 1", "takes one --head"),
        ("score sample:anbn --file r.json --file cut.json", "takes one --file"),
        ("run broken.tm", "broken.tm:2:7: error"),
        ("run cut.json", "cut.json is damaged"),
        ("run garbled.json", "holds no configuration"),
        ("run sample:reverse --input 012", "symbol 3 of the input, '2'"),
        ("run r.json --input 012", "symbol 3 of the input, '2'"),
        ("run sample:leaky --input b", "'b'"),
        ("run sample:double --input=-1", "natural number"),
        ("run sample:reverse --head 1", "needs a tape"),
        ("run sample:increment --head 9", "outside the input"),
        ("run sample:reverse --input 0 --input-file r.json", "both give"),
        ("run sample:reverse --max-steps -1", "step limit"),
        ("run sample:reverse --backend abacus", "kernel"),
        ("run sample:anbn --input abc", "token 3 of the input, 'c'"),
        ("score sample:anbn", "no string"),
        ("score sample:anbn ab xb", "string 2: token 1 of the input"),
        ("sample sample:bb4", "gives strings no weights"),
        ("sample sample:anbn -n -1", "0 or more"),
        ("best sample:anbn --above half", "'half' is not a number"),
        ("best sample:anbn --method beam --width 0", "1 or more"),
        ("compare sample:mirror sample:parity --on weights", "defines no distribution"),
        ("check sample:minsky --random 1 --head 3", "head position"),
        ("compile r.json -O0", "compiled already"),
        ("compile sample:bb4 -o folder/", "cannot write"),
        ("compile sample:bb4 --emit machine --input 1", "holds an input"),
        ("check r.json", "needs its spec"),
        ("check sample:bb4 --network r.json", "r.json: network 'reverse' does not fit"),
        ("check sample:bb4 --network broken.tm", "broken.tm is damaged, or is not"),
        ("check sample:reverse --all-inputs 99999999999", "limit"),
        ("compile sample:leaky --emit machine", "is a circuit already"),
        ("compile sample:bb4 -o nowhere/n.json", "cannot write"),
        ("compile r.json -o ./r.json", "would overwrite"),
    ],
)
def test_bad_input_is_status_2_with_a_reason(cli, arguments, complaint):
    cli("compile", "sample:reverse", "-o", "r.json")
    saved = Path("r.json").read_text()
    Path("cut.json").write_text(saved[:200])
    Path("garbled.json").write_text(saved.replace('"7/4"', '"3/2"'))
    Path("utf16.tm").write_text("machine m", encoding="utf-16")
    Path("broken.tm").write_text("machine m\nstart q")
    with open("huge.tm", "wb") as file:
        file.truncate(2**30)

    finished = cli(*arguments.split(), "--json")

    assert (finished.status, finished.out) == (2, "")
    assert complaint in finished.err


@pytest.mark.parametrize("ending", ["safetensors", "onnx", "npz"])
@pytest.mark.parametrize("command", ["run {}", "prove sample:anbn --network {}"])
def test_weights_are_told_what_they_are(command, ending, cli):
    cli("export", "sample:anbn", "-o", f"n.{ending}")
    for name in ("n.pt", "unnamed"):
        Path(name).write_bytes(Path(f"n.{ending}").read_bytes())

    named, unnamed = (cli(*command.format(each).split()) for each in ("n.pt", "unnamed"))

    assert (named.status, unnamed.status) == (2, 2)
    assert "a file of float weights" in named.err
    assert "binary data" in unnamed.err
    assert "UTF-8" not in named.err + unnamed.err


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_named_with_or_without_its_mark(encoding, cli):
    Path("m.tm").write_text("machine m", encoding=encoding)

    assert "as UTF-16 does" in cli("run", "m.tm").err


@pytest.mark.parametrize(("ending", "library"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_a_compressed_file_is_read_unless_it_is_cut_short(ending, library, cli):
    packed = library.compress(str(tm2rnn.load("sample:bb4")).encode())
    Path(f"whole.tm.{ending}").write_bytes(packed)
    Path(f"cut.tm.{ending}").write_bytes(packed[:-5])
    Path(f"plain.tm.{ending}").write_text("machine m, and not compressed at all")

    assert cli("run", f"whole.tm.{ending}") == cli("run", "sample:bb4")
    for name in ("cut", "plain"):
        assert f"cannot decompress {name}.tm" in cli("run", f"{name}.tm.{ending}").err


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (EOFError("ran out"), "internal error: EOFError: ran out (test_cli.py, line"),
        (AssertionError("\x1b"), "internal error: AssertionError: \\u001b"),
        (MemoryError(), "error: out of memory"),
    ],
)
def test_no_failure_has_the_status_of_a_difference(failure, message, monkeypatch):
    def fail(*arguments, **options):
        raise failure

    monkeypatch.setattr(tm2rnn, "check", fail)

    result = CliRunner().invoke(app, ["check", "sample:bb4"])

    assert result.exit_code == 2
    assert result.stderr.startswith(message)


def test_export_names_queues_in_its_limit_if_there_are_any(cli):
    Path("q.tm").write_text("machine m\nqueue q over 0 1\nstart s\ns, q = 0 -> s, pop q, push q 1")
    cli("compile", "q.tm", "-o", "q.json")

    for source in ("q.tm", "q.json"):
        assert (
            "in each stack, queue or half"
            in cli("export", source, "--unbounded", "-o", "q.npz").out
        )
    assert "in each stack or half" in cli("export", "sample:reverse", "-o", "r.npz").out


def test_run_reads_tokens(cli):
    assert cli("run", "sample:dyck1", "--input", "(()").out.splitlines() == [
        "read 3 tokens, ending in state open: rejected",
        "counter depth: 1",
    ]
    assert cli("check", "sample:anbn", "--all-inputs", 4).out.endswith("3 accepted, 28 rejected\n")


def test_check_says_when_it_met_no_member(cli):
    assert "no input was a member" in cli("check", "sample:anbn", "--input", "ba").err


def test_score_takes_arguments_and_then_the_lines_of_a_file(cli):
    Path("s.txt").write_bytes("\ufeffab\r\n\r\nb a\r\n".encode())

    scores = cli("score", "sample:anbn", "aabb", "--file", "s.txt", "--json").json["scores"]

    assert list(scores[0]) == ["string", "weight", "log_weight", "accepted", "positions"]
    assert [(each["string"], each["accepted"]) for each in scores] == [
        ("aabb", True),
        ("ab", True),
        ("", True),
        ("ba", False),
    ]


def test_score_prints_a_weight_too_small_for_a_float(cli):
    assert "weight 4.35490e-603" in cli("score", "sample:fig1-halving", "a" * 2_000).out


def test_a_bad_token_in_a_file_is_named_with_its_line_and_position(cli):
    Path("s.txt").write_text("ab\naxb\n")

    finished = cli("score", "sample:anbn", "ab", "--file", "s.txt")

    assert finished.status == 2
    assert "s.txt:2: token 2 of the input, 'x', is not a token of 'anbn'" in finished.err


@pytest.mark.parametrize(
    ("arguments", "status", "said", "keys"),
    [
        ("sample sample:anbn -n 3 --seed 4", 0, "ab", "strings cut_off"),
        ("mass sample:leaky", 0, "between 0.37086633730", "lower upper"),
        (
            "best sample:fig1-delayed",
            0,
            'optimal: "a" weighs 0.4995',
            "verdict string weight log_weight",
        ),
        ("best sample:dyck1 --above 3/4", 0, "no: no string weighs more than 3/4", "verdict"),
        ("best sample:dyck1 --method sample", 0, "99% confidence", "sampling"),
        ("best sample:leaky --max-length 50", 3, 'undecided: "" weighs 0.2', "verdict string"),
        ("score sample:bb5 0 --max-steps 9", 3, '"0"', "scores"),
        ("compare sample:anbn sample:anb2n --on weights", 1, 'differs on "ab"', "results"),
        (
            "compare sample:fig1-halving sample:fig1-halving --on weights",
            0,
            "equivalent",
            "results",
        ),
    ],
)
def test_the_weighted_commands(cli, arguments, status, said, keys):
    as_text, as_json = cli(*arguments.split()), cli(*arguments.split(), "--json")

    assert (as_text.status, as_json.status) == (status, status)
    assert said in as_text.out
    assert set(keys.split()) <= set(as_json.json)


def test_a_path_with_a_nul_is_refused():
    with pytest.raises(tm2rnn.InputError, match="NUL"):
        tm2rnn.load("a\0.tm")


@pytest.mark.parametrize(
    ("offered", "accepted"),
    [
        (options.Backend, config.BackendName),
        (options.Dtype, config.Dtype),
        (show.View, views.View),
        (options.FloatName, floats.FloatName),
        (options.Cell, layers.Cell),
    ],
)
def test_the_commands_offer_the_choices_that_the_calls_accept(offered, accepted):
    """The commands keep their own copies, so that `--help` need not import the calls."""
    assert offered == accepted
