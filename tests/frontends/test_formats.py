"""What all the formats share: the corpus, `convert`, the options, and files as people save them."""

import gzip
import json
import re
import unicodedata
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given, settings, strategies as st

import tm2rnn
from tests.support.jflap_files import jflap
from tm2rnn.frontends.formats import FRONTENDS
from tm2rnn.frontends.options import Format

FILES = {
    "m.jff": jflap("turing", [("été", "été", "!", "é", "R"), ("été", "f", "", "", "S")]),
    "m.yaml": "blank: ' '\nstart state: été\ntable:\n  été:\n    [a, é]: {write: é, R}\n"
    "    ' ': {L: f}\n  f:\n",
    "morphett.txt": "; été\n0 * é r *\n0 _ _ * f\n",
    "ugarte.tm": "// été\ninit: été\nété,a\nété,é,>\nété,é\nété,é,>\nété,_\nf,_,-\n",
}
PUSHDOWN = jflap("pda", [("s", "t", "a", "Z", ""), ("s", "f", "b", "", "")], final=["f"])


def written(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


def corpus_entries(corpus, *, refused):
    entries = json.loads((corpus / "machines/expected.json").read_text("utf-8"))
    chosen = [each for each in entries if bool(each["refuse"]) == refused]
    assert chosen
    return [(corpus / "machines" / each["file"], each) for each in chosen]


@pytest.mark.parametrize("is_converted", [False, True])
def test_every_case_of_the_corpus_comes_out_as_in_its_simulator(corpus, is_converted):
    for path, entry in corpus_entries(corpus, refused=False):
        spec = tm2rnn.parse(tm2rnn.convert(path).text) if is_converted else tm2rnn.load(path)
        assert tm2rnn.load(path, format=entry["format"]).states == spec.states
        for case in entry["cases"]:
            result = tm2rnn.run(spec, case["input"], max_steps=case["max_steps"])

            assert (result.outcome == "halted") == case["halted"], path
            accepted = case["accepted"] if case["halted"] else None
            if entry["format"] in ("yaml", "morphett") and spec.accept and case["halted"]:
                accepted = case["state"].lower() in ("accept", "halt-accept")
            assert result.accepted == accepted, path
            if "unread" in case:
                assert isinstance(spec, tm2rnn.Realtime)
            else:
                found = result.state, result.steps, list(result.tapes.values())
                assert found == (case["state"], case["steps"], case["tapes"]), path


def test_the_corpus_files_marked_refuse_are_refused_at_a_line(corpus):
    reasons = "conflicting rules|unrecognized instruction"
    for path, entry in corpus_entries(corpus, refused=True):
        if entry["format"] == "jflap":
            assert "searches its branches" in tm2rnn.load(path).warnings[0].message
            continue
        with pytest.raises(tm2rnn.SpecError, match=reasons) as caught:
            tm2rnn.load(path)

        span = caught.value.span
        assert path.read_text("utf-8").split("\n")[span.line - 1] == span.line_text


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r").rstrip(),
        lambda text: "\n\n" + text.replace("\n", " \t\n\n"),
        lambda text: unicodedata.normalize("NFD", text),
    ],
)
def test_a_file_is_read_however_it_was_saved(name, saved, cli):
    result = cli("run", written(name.upper(), saved(FILES[name])), "--input", "ae\u0301", "--json")

    assert (result.status, result.err) == (0, "")
    assert [result.json[key] for key in ("state", "steps", "tapes")] == ["f", 3, {"t": ["é", "é"]}]


@pytest.mark.parametrize("name", FILES)
def test_convert_writes_a_spec_that_runs_the_same(name, cli):
    assert cli("convert", written(name, FILES[name]), "-o", "out.tm").status == 0

    assert cli("convert", name, "--json").json == {"text": Path("out.tm").read_text("utf-8")}
    for word in ("aa", "a z", ""):
        assert cli("run", "out.tm", "--input", word) == cli("run", name, "--input", word)
    assert cli("convert", name, "-o", name).status == 2


AWKWARD = [
    "other",
    "for",
    "space",
    "head",
    "fixed",
    "none",
    "#",
    "'",
    '"',
    "\\",
    "->",
    "x y",
    "{n}",
]
CHARACTERS = st.characters(exclude_categories=["Cs", "Cn"], exclude_characters=",")


@settings(max_examples=40)
@given(
    states=st.lists(
        st.sampled_from(AWKWARD) | st.text(CHARACTERS, min_size=1, max_size=3),
        min_size=3,
        max_size=3,
        unique=True,
    ),
    symbols=st.lists(
        st.sampled_from("#'\"\\ \n\t$*") | CHARACTERS, min_size=3, max_size=3, unique=True
    ),
)
def test_convert_keeps_any_name_and_any_symbol(states, symbols):
    def quoted(text):
        return '"' + "".join(f"\\U{ord(each):08x}" for each in text) + '"'

    (p, q, r), (blank, a, b) = map(quoted, states), map(quoted, symbols)
    spec = tm2rnn.parse(
        f"name: {r}\ninput: {a}\nblank: {blank}\nstart state: {p}\ntable:\n"
        f"  {p}: {{{a}: {{write: {b}, R: {q}}}}}\n  {q}: {{{blank}: {{L: {r}}}}}\n  {r}:\n"
    )

    again = tm2rnn.parse(tm2rnn.convert(spec).text)

    result = tm2rnn.run(again)
    assert (result.state, result.tapes) == (states[2], {"t": [symbols[2]]})
    assert again == spec


def test_each_format_has_one_front_end():
    assert sorted(each.name for each in FRONTENDS) == sorted(get_args(Format))


def test_a_compressed_file_in_a_folder_counts_by_the_suffix_inside(cli):
    written("folder/m.jff", FILES["m.jff"])
    Path("folder/m.jff.gz").write_bytes(gzip.compress(FILES["m.jff"].encode()))
    Path("folder/ci.yml.gz").write_bytes(gzip.compress(b"on: push"))

    assert cli("check", "folder", "--input", "a", "--max-steps", 5, "--json").json["specs"] == 2


def test_the_format_can_be_forced(cli):
    written("m.txt", "one\ntwo\nthree\nfour\n0 a b r halt\n")

    assert "--format" in cli("run", "m.txt").err
    assert cli("run", "m.txt", "--format", "morphett", "--input", "a").status == 0
    assert "not well-formed XML" in cli("run", "m.txt", "--format", "jflap").err
    with pytest.raises(tm2rnn.InputError, match="choose one of"):
        tm2rnn.load("m.txt", format="turing")


def test_the_first_statement_counts_for_more_than_the_ending(cli):
    assert cli("run", written("a.jff", "machine m # r x\nstart q\nhalt q")).status == 0
    assert cli("run", written("b.yaml", FILES["ugarte.tm"])).status == 0
    assert "has no 'blank'" in cli("run", written("c.YML", "colour: blue")).err


def test_a_bbchallenge_string_may_have_results_after_it(cli):
    assert cli("run", "1RB1LB_1LA1RZ Halt 6 4") == cli("run", "1RB1LB_1LA1RZ")
    listed = written("list.txt", "1RB1LB_1LA1RZ Halt 6 4\n1RZ--- Halt 1 1\n")
    assert "only 'check' reads a longer list" in cli("run", listed).err


@pytest.mark.parametrize(
    "command",
    [
        ["compile"],
        ["run"],
        ["check"],
        ["convert"],
        ["score", "a"],
        ["export", "-o", "out.npz"],
    ],
)
def test_each_command_takes_the_options(command, cli):
    name, *rest = command
    morphett = written("m.txt", "go * x l halt")

    assert "--start go" in cli(name, morphett, *rest).err
    assert cli(name, morphett, *rest, "--start=go", "--one-way-tape", "--accept=halt").status == 0


@pytest.mark.parametrize(
    ("spec", "option"),
    [
        ("m.jff", ["--start", "f"]),
        ("m.jff", ["--accept-by", "empty-stack"]),
        ("m.jff", ["--accept", "f"]),
        ("ugarte.tm", ["--one-way-tape"]),
        ("sample:reverse", ["--format", "yaml"]),
    ],
)
def test_an_option_that_does_not_apply_is_an_error(spec, option, cli):
    result = cli("run", written(spec, FILES[spec]) if spec in FILES else spec, *option)

    assert result.status == 2
    assert re.match(rf"error: {option[0]}( \S+)? is for", result.err)


def test_a_pushdown_automaton_accepts_as_it_is_told_to(cli):
    def accepted(*option):
        scores = cli("score", written("p.jff", PUSHDOWN), "a", "b", "--json", *option).json
        return [each["accepted"] for each in scores["scores"]]

    assert accepted() == accepted("--accept-by", "final-state") == [False, True]
    assert accepted("--accept-by", "empty-stack") == [True, False]


def test_a_campaign_finds_every_format_and_resumes_only_with_the_same_options(cli):
    others = {"ci.yml": "name: tests\non: push\n", "logo.svg": '<?xml version="1.0"?><svg/>'}
    for name, text in (FILES | others | {"go.txt": "go * x l halt", "P.JFF": PUSHDOWN}).items():
        written(f"folder/{name}", text.replace("\n0 ", "\ngo "))
    command = ["check", "folder", "--input", "az", "--max-steps", 50, "-o", "out.jsonl", "--json"]

    first = cli(*command, "--start", "go", "--jobs", 2)

    assert (first.json["specs"], first.json["verdict"]) == (6, "ok")
    assert "--start is only for Morphett's files" in first.err
    assert "already held 6 results" in cli(*command, "--start", "go").err
    assert 'start was "go", and is now null' in cli(*command).err


def test_compare_notes_an_option_that_does_not_apply_to_one_of_its_specs(cli):
    result = cli("compare", "sample:anbn", "sample:anbn", "--on", "weights", "--start", "q")

    assert result.status == 0
    assert (
        "note: --start is for Morphett's files and DOT files, and sample:anbn is not one"
        in result.err
    )
