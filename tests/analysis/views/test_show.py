"""`show`: what the page records, its options and errors, and a notebook's display."""

import json
import re
import sys
from fractions import Fraction
from functools import partial
from html.parser import HTMLParser
from pathlib import Path

import pytest

import tm2rnn
from tests.support.edited_networks import recorded
from tests.support.samples import sample
from tm2rnn.analysis.views.page import build
from tm2rnn.analysis.views.playback import replay

SAMPLES = [each.name for each in tm2rnn.list_samples().samples]


def number(text):
    return Fraction(text if isinstance(text, str) else text[0])


def ring(states):
    rules = [
        f"q{at}, t = {seen} -> q{(at + 1) % states}, write t {1 - seen}, {move} t"
        for at in range(states)
        for seen, move in enumerate(["right" if at % 3 else "left", "right"])
    ]
    return tm2rnn.parse("\n".join(["machine ring", "tape t over 0 1 blank 0", "start q0", *rules]))


@pytest.mark.parametrize("name", SAMPLES)
def test_every_equation_adds_up_and_no_fault_is_shown(name):
    trace = recorded(tm2rnn.show(sample(name), max_steps=12))

    grouped = [at for group in trace["groups"] for at in group["neurons"]]
    assert sorted(grouped) == sorted(map(int, trace["neurons"]))
    marks = '"(fault|stateFault|ruleFault|expected)"|"wrong": \\[[0-9]'
    assert not trace["fault"]
    assert not re.search(marks, json.dumps(trace["frames"]))
    assert all(len(probe) == 2 for frame in trace["frames"] for probe in frame["probes"])
    for before, frame in zip(trace["frames"], trace["frames"][1:], strict=False):
        inputs = {**before["values"], str(trace["size"] + frame["token"]): "1"}
        for at in frame["values"].keys() | frame["sums"].keys():
            form = trace["neurons"][at]["form"]
            terms = (number(w) * number(inputs.get(str(by), "0")) for by, w in form["terms"])
            level = sum(terms, number(form["constant"]))
            assert number(frame["sums"].get(at) or frame["values"][at]) == level
            assert number(frame["values"].get(at, "0")) == max(level, 0)


def test_a_stack_is_spelt_digit_by_digit_over_its_symbols():
    frame = recorded(tm2rnn.show(sample("reverse"), input="011010"))["frames"][2]

    source, target = (store["parts"]["value"] for store in frame["stores"])
    assert (source["symbols"], source["digits"]) == (["1", "0", "1", "0"], [3, 1, 3, 1])
    assert (source["number"], target["number"]) == ("221/256", "13/16")
    assert [text for text, fires in frame["rules"] if fires] == [
        "move, src = 1 → move, pop src, push dst 1"
    ]


def test_a_long_number_is_shortened_visibly_and_a_deep_stack_is_counted():
    first = recorded(tm2rnn.show(sample("reverse"), input="1" * 200, steps=(0, 0)))["frames"][0]

    held = first["stores"][0]["parts"]["value"]
    assert "…(121 digits)…" in held["number"][0]
    assert (held["digits"], held["more"]) == ([3] * 32, 168)


def test_a_language_has_chances_and_a_verdict_after_each_token():
    spec = tm2rnn.parse("language l\nstrings a^n b^n where n ~ geometric 0.3")
    frames = recorded(tm2rnn.show(spec, input="aabb"))["frames"][1:]

    assert [frame["verdict"] for frame in frames] == [["1", True], *[["0", False]] * 3, ["1", True]]
    assert frames[1]["chances"][:2] == [["a", "0.7", "0.7"], ["b", "0.3", "0.3"]]


def test_whatever_a_card_leaves_out_is_counted():
    spec = tm2rnn.parse(
        f"realtime r\nreads {' '.join(map(str, range(150)))}\nstart q0\n"
        "q{n}, read {m} -> q{m} for n in 0..29 for m in 0..7\n"
        "emit q{n} -> o{n} for n in 0..29\npredict q0 -> 149"
    )
    first, frame = recorded(tm2rnn.show(spec, input=["7"]))["frames"][1:]

    assert ["149", "1", "1"] in first["chances"]
    assert (len(frame["chances"]), frame["moreChances"]) == (100, [51, *[f"{51 / 151:.4g}"] * 2])
    assert (frame["probes"][0], frame["moreProbes"]) == (["emit.o7", "1"], [6, True])
    assert (len(frame["rules"]), frame["moreRules"]) == (6, 2)


def test_a_realtime_machine_shows_its_stores_before_and_after_the_token():
    frame = recorded(tm2rnn.show(sample("dyck2"), input="(["))["frames"][-1]

    assert frame["stores"][0]["parts"]["value"]["symbols"] == [")"]
    assert frame["storesAfter"][0]["parts"]["value"]["symbols"] == ["]", ")"]


def test_a_streamed_run_shows_its_loading_before_step_0():
    result = tm2rnn.show(sample("reverse"), input="011", stream=True)

    trace = recorded(result)
    assert (result.steps, trace["lead"]) == (4, 6)
    assert [trace["tokens"][str(each["token"])] for each in trace["frames"][1:6]] == [*"$011$"]
    assert ["stores" in frame for frame in trace["frames"]] == [False] * 6 + [True] * 5
    assert trace["frames"][-1]["stores"][1]["parts"]["value"]["symbols"] == ["1", "1", "0"]


def test_a_saved_network_shows_the_same_stores_as_its_spec():
    spec = sample("palindrome")
    by_spec, by_network = (recorded(tm2rnn.show(each)) for each in (spec, tm2rnn.compile(spec)))

    for one, other in zip(by_spec["frames"], by_network["frames"], strict=True):
        assert (one["state"], one["stores"]) == (other["state"], other["stores"])
        assert one["interpreted"] > other["interpreted"]


@pytest.mark.parametrize(("dtype", "cells"), [("float32", 12), ("float64", 26)])
def test_floats_part_where_a_stack_outgrows_their_bits(dtype, cells):
    spec = tm2rnn.parse("machine m\nstack s over a b\nstart q\nq, otherwise -> q, push s b")
    result = tm2rnn.show(spec, dtype=dtype)

    trace, step = recorded(result), result.divergence.step
    assert step == trace["parted"] == tm2rnn.check(spec, dtype=dtype, guard=False).divergence.step
    assert f"{dtype} rounds it" in result.notes[0]
    assert cells - 1 <= step <= cells + 1
    faulty = ["fault" in frame["stores"][0] for frame in trace["frames"]]
    assert faulty.index(True) == step
    assert trace["frames"][step]["stores"][0]["parts"]["value"]["wrong"]


@pytest.mark.parametrize(
    ("name", "given"),
    [("double", 0), ("double", 5), ("reverse", ""), ("anbn", "")],
)
def test_floats_that_hold_are_said_to_follow_the_spec(name, given):
    result = tm2rnn.show(sample(name), input=given, dtype="float64")

    assert result.divergence is None
    assert b"follows its spec at every step" in result._content


def test_a_programs_page_vouches_only_for_the_weight_that_is_checked():
    result = tm2rnn.show(sample("pick_one"), input="010", dtype="float64")

    assert b"gives this string the weight that its spec calls for" in result._content


def test_floats_that_overflow_end_the_run():
    spec = tm2rnn.parse("network n\nreads a\nrelu x = 1099511627776 x\ninit x = 1\nprobe p = x")
    result = tm2rnn.show(spec, input="aaaaaa", dtype="float32")

    assert result.notes == ["float32 overflows after 3 steps"]
    assert b"at every step until float32 overflows." in result._content
    assert [frame["time"] for frame in recorded(result)["frames"]] == [0, 1, 2, 3]


def test_a_network_from_another_spec_is_marked_where_check_finds_it_wrong(cli):
    Path("other.tm").write_text(str(sample("reverse")).replace("push dst 1", "push dst 0"))
    cli("compile", "other.tm", "-o", "other.json")
    options = ["sample:reverse", "--network", "other.json", "--input", "0010", "--json"]

    shown = cli("show", *options, "-o", "run.html")

    assert shown.status == 0
    assert shown.json.keys() == {"view", "steps", "divergence", "notes"}
    assert shown.json["divergence"] == cli("check", *options).json["divergence"]
    assert "parts from its spec at step 3" in Path("run.html").read_text("utf-8")


def test_a_long_run_keeps_its_start_and_end_and_says_so():
    result = tm2rnn.show(sample("bb5"), max_steps=60_000)

    frames = recorded(result)["frames"]
    assert [frame["time"] for frame in frames] == [*range(251), *range(59_750, 60_001)]
    assert "only steps 0 to 250 and 59,750 to 60,000" in result.notes[0]
    assert frames[-1]["state"] == tm2rnn.run(sample("bb5"), max_steps=60_000).state
    assert not any("fault" in frame["stores"][0] or "stateFault" in frame for frame in frames)


@pytest.mark.parametrize(("name", "given"), [("bb4", None), ("dyck2", "([" * 20 + "])" * 20)])
def test_a_chosen_window_has_the_same_frames_as_the_whole_run(name, given, monkeypatch):
    monkeypatch.setattr(replay, "_MIN_SKIP", 3)
    whole = recorded(tm2rnn.show(sample(name), input=given))
    first, *rest = recorded(tm2rnn.show(sample(name), input=given, steps=(60, 70)))["frames"]

    start = 60 + whole["lead"]
    assert first.pop("before") == whole["frames"][start - 1]["values"]
    assert [first, *rest] == whole["frames"][start : start + 11]


def test_a_large_network_lists_the_neurons_that_are_active():
    result = tm2rnn.show(ring(600), max_steps=30)

    trace = recorded(result)
    assert len(trace["neurons"]) < 200 < 600 < trace["size"]
    assert all(frame["values"].keys() <= trace["neurons"].keys() for frame in trace["frames"])
    assert "lists only some" in result.notes[0]


def test_a_page_that_would_be_too_large_gives_up_its_middle(monkeypatch):
    monkeypatch.setattr(build, "_MAX_BYTES", 90_000)
    result = tm2rnn.show(sample("bb4"))

    times = [frame["time"] for frame in recorded(result)["frames"]]
    assert len(result._content) <= 90_000
    assert (times[0], times[-1], 50 in times) == (0, 107, False)
    assert "holds only steps 0 to" in result.notes[0]


def test_a_check_that_the_limit_cut_short_does_not_vouch_for_the_whole_run():
    spec = sample("bb4")
    shown = partial(tm2rnn.show, spec, network=tm2rnn.compile(spec))

    assert b"at every step of this run." in shown()._content
    assert b"at every step so far." in shown(max_steps=5)._content
    assert b"at every step so far." in shown(steps=(2, 5))._content


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sample:bb4 -o kept.pdf", "end it in .html"),
        ("sample:bb4 -o kept.html --view weights", "cannot be .html"),
        ("sample:bb4 -o kept.png --view trace", "cannot be .png"),
        ("sample:bb4 -o kept.html --steps 7", "--steps takes A:B"),
        ("sample:bb4 -o kept.html --steps 9:3", "9 or more"),
        ("sample:bb4 -o kept.html --steps 200:300", "it halts after 107 steps"),
        ("sample:bb4 -o kept.html --input 2", "is not a symbol"),
        ("sample:bb4 -o kept.html --max-length 3", "only for --view lengths"),
        ("sample:bb4 -o kept.png --view weights --dtype float32", "only for --view trace"),
        ("sample:bb4 -o kept.png --view states --input 1", "--input is only for"),
        ("sample:bb4 -o kept.png --view states --stream", "--stream is only for"),
        ("sample:bb4 -o kept.png --view weights --head 0", "--head is only for"),
        ("sample:anbn -o kept.png --view lengths --input ab", "--input is only for"),
        pytest.param(f"sample:bb4 -o kept.html --steps 1:{'9' * 5000}", "takes A:B", id="digits"),
        ("sample:bb5 -o kept.html --dtype float32 --steps 900:901", "the faulty network halts"),
        ("sample:bb4 -o kept.png --view lengths", "gives strings no weights"),
        ("sample:bb4 -o kept.html --network saved.json", "does not fit"),
        ("sample:reverse -o kept.html --network saved.json --stream", "does not stream"),
        ("sample:leaky -o kept.png --view spacetime", "try --view activations"),
        ("sample:pick_one -o kept.png --view states", "has no machine"),
        ("saved.json -o kept.png --view states", "needs its spec"),
        ("saved.json -o kept.html --dtype float32", "needs its spec"),
        ("sample:bb4 -o nowhere/kept.html", "cannot write"),
    ],
)
def test_bad_input_gets_a_message_and_loses_nothing(cli, arguments, message):
    cli("compile", "sample:reverse", "-o", "saved.json")
    earlier = "<!doctype html><title>mine · tm2rnn</title>"
    for name in ("kept.html", "kept.png"):
        Path(name).write_text(earlier, "utf-8")

    finished = cli("show", *arguments.split())

    assert (finished.status, finished.out) == (2, "")
    assert message in finished.err
    left = {file.name: file.read_text("utf-8") for file in Path().iterdir() if file.stem != "saved"}
    assert left == {"kept.html": earlier, "kept.png": earlier}


@pytest.mark.parametrize(("module", "file"), [("jinja2", "a.html"), ("matplotlib", "a.svg")])
def test_a_missing_extra_gets_one_line(cli, monkeypatch, module, file):
    monkeypatch.setitem(sys.modules, module, None)

    assert cli("show", "sample:bb4", "-o", file).err.endswith(f"pip install {module}\n")


class Markup(HTMLParser):
    def __init__(self, shown):
        super().__init__()
        self.tags, self.text, self.loose_text, self._depth = {}, "", "", 0
        self.feed(shown._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags[tag] = dict(attributes)
        self._depth += tag in ("code", "pre")

    def handle_endtag(self, tag):
        self._depth -= tag in ("code", "pre")

    def handle_data(self, data):
        self.text += data
        self.loose_text += "" if self._depth else data


def test_a_notebook_shows_specs_networks_and_results_as_text_with_no_extra(monkeypatch):
    for module in ("jinja2", "matplotlib"):
        monkeypatch.setitem(sys.modules, module, None)
    name = "<img src=x>$y$"
    spec = tm2rnn.parse(
        f'realtime "{name}"\nreads "{name}"\nstart "{name}"\naccept "{name}"\n'
        f'"{name}", otherwise -> "{name}"'
    )
    results = [tm2rnn.run(spec, [name]), tm2rnn.score(spec, [[name]]), tm2rnn.convert(spec)]

    for markup in map(Markup, [spec, tm2rnn.compile(spec), *results]):
        assert name in markup.text
        assert "img" not in markup.tags
        assert "$" not in markup.loose_text


def test_a_notebook_cuts_long_results_and_says_how_much():
    text = Markup(tm2rnn.run(sample("reverse"), "01" * 500)).text

    assert "… and 940 more" in text
    assert "…(603 digits)…" in text
    assert re.search(r"and [\d,]+ more lines", Markup(ring(200)).text)


def test_a_notebook_displays_a_page_or_a_picture_with_no_file(cli):
    result = tm2rnn.show(sample("bb4"))

    frame = Markup(result).tags["iframe"]
    assert (frame["srcdoc"], frame["sandbox"]) == (result._content.decode(), "allow-scripts")
    image = Markup(tm2rnn.show(sample("bb4"), view="states")).tags["img"]
    assert image["src"].startswith("data:image/svg+xml;base64,")
    assert not list(Path().iterdir())
