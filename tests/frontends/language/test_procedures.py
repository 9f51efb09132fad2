"""Procedures, and the standard ones against Python's own lists and numbers."""

from itertools import chain
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

import tm2rnn

HEADING = "machine m\nstack s over a b\nstack t over a b\ncounter c\nstart q\naccept yes\nhalt no\n"
TWICE = """procedure twice(from: stack, to: stack, mark: symbol, n: number) -> done
    one, call move(from, to) -> two
    two -> three, push to mark, c += n
    three, call move(to, from) -> done
end
"""
FLAT = """q, s = x -> q, pop s, push t x for x in a b
q, s empty -> two
two -> three, push t b, c += 3
three, t = x -> three, pop t, push s x for x in a b
three, t empty -> yes
"""
CALLING = HEADING + "q, call twice(s, t, b, N) -> yes\nconst N = 3\n"


def test_a_call_costs_no_step_and_no_neuron():
    called, flat = tm2rnn.parse(CALLING + TWICE), tm2rnn.parse(HEADING + FLAT)

    one, other = (tm2rnn.run(spec, "aab") for spec in (called, flat))

    assert (one.steps, one.stacks, one.counters) == (other.steps, other.stacks, {"c": 3})
    assert tm2rnn.compile(called).neurons == tm2rnn.compile(flat).neurons
    assert called.start == "q/twice.one/move.loop"
    assert tm2rnn.parse(str(called)) == called


def test_a_file_may_use_another_and_the_trace_and_the_page_name_the_call(cli):
    Path("parts").mkdir()
    Path("parts/twice.tm").write_text('use "../m.tm"\n' + TWICE)
    Path("m.tm").write_text(CALLING + 'use "parts/twice.tm"\n')

    trace = cli("run", "m.tm", "--input", "a", "--trace").out
    cli("show", "m.tm", "--input", "a", "-o", "m.html")

    place = "in move, called on line 3 of parts/twice.tm; in twice, called on line 8"
    assert trace.splitlines()[0].endswith(place)
    assert "in twice, called on line 8" in Path("m.html").read_text()
    assert "is an input" in cli("convert", "m.tm", "-o", "parts/twice.tm", "--force").err
    assert cli("check", ".", "--json").json["specs"] == 1
    assert "file of procedures" in cli("run", "parts/twice.tm").err


def test_a_realtime_machine_reads_accepts_and_predicts_in_a_procedure():
    spec = tm2rnn.parse("""realtime r
reads a b
start word0
accept word2
halt word2
word{n}, call run(a, b) -> word{n + 1} for n in 0 1
procedure run(letter, stop) -> done
    loop, read letter -> loop
    loop, read stop -> done
    predict loop -> letter 3, stop 1
end
""")

    assert [tm2rnn.run(spec, w).accepted for w in ("abaab", "ab", "bbb")] == [True, False, False]
    assert len(spec.predict) == 2


@pytest.mark.parametrize("word", ["const", "use", "procedure", "call", "symbols", "or", "sum"])
def test_a_new_keyword_is_still_a_name(word):
    texts = [
        "machine W\nstack W over W a\nstart W\nhalt z\nW, W = W -> W, pop W\n"
        "W , W in a -> z, push W x for x in W\nW, W empty -> z\naccept W",
        "machine m\nstart W\nhalt z\nW -> z",
        "network W\nreads W\nrelu W = 2 W + [W]\nprobe W = W",
        "ilp W\nbinary W x\nW + x <= 1\nW = 1\nW: W >= 0",
        "language W\nstrings W^W",
    ]
    for text in texts:
        assert tm2rnn.check(tm2rnn.parse(text.replace("W", word))).ok


DOUBLING = "".join(
    f"procedure p{n}() -> done\nx, call p{n + 1}() -> y\ny, call p{n + 1}() -> done\nend\n"
    for n in range(40)
)


@pytest.mark.parametrize(
    ("lines", "line", "message"),
    [
        ("q, call mvoe(s, t) -> yes", 8, "did you mean 'move'"),
        ("q, call move(s) -> yes", 8, "cannot take 1 argument"),
        ("q, call move(s, c) -> yes", 8, "cannot take a counter here"),
        ("q, call move(s, tt) -> yes", 8, "'tt' here, which is no store"),
        (f"q, call twice(s, t, b, M) -> yes\n{TWICE}", 8, "cannot take 'M'"),
        (
            f"q, call twice(s, t, z, 1) -> yes\n{TWICE}",
            11,
            "<text>:8:1: note: in procedure 'twice'",
        ),
        ("q, call copy(s, s) -> yes", 8, "'s' is given twice"),
        ('use"missing.tm"', 8, "missing.tm"),
        ("q, call compare(s, t) -> yes", 8, "say which exit"),
        ("q, call compare(s, t) -> equal: yes", 8, "leaves out the exit unequal"),
        ("q, call compare(s, t) -> same: yes, unequal: no", 8, "has no exit 'same'"),
        ("q, call move(s, t) -> yse", 8, "did you mean 'yes'"),
        ("q, call move(s, t) -> yes\nq, s = a -> no", 9, "is a call"),
        ("q, s = a -> no\nq, call move(s, t) -> yes", 8, "is a call"),
        ("q, s = a -> move(s, t)", 8, "a call is a state of its own"),
        ("q, call move s t -> yes", 8, "a call is a state of its own"),
        ("procedure p() -> x\ny -> x", 8, "never closed"),
        ("end", 8, "closes no procedure"),
        ("procedure p(s: stak)\nend", 8, "did you mean 'stack'"),
        ("procedure p(s, s)\nend", 8, "given twice"),
        ("procedure p()\nend\nprocedure p()\nend", 10, "given twice"),
        ("procedure p()\ninput s\nend", 9, "cannot have 'input'"),
        ("q, call p()\nprocedure p()\nend", 9, "has no rule"),
        ("q, call p() -> yes\nprocedure p() -> x\ny -> x\nx -> y\nend", 11, "is an exit"),
        (
            "q, call p()\nprocedure p()\ny, call r()\nend\nprocedure r()\nz, call p()\nend",
            13,
            "p calls r calls p",
        ),
        (
            f"{DOUBLING}procedure p40() -> done\nx -> done\nend\nq, call p0() -> yes",
            None,
            "10,000 calls",
        ),
        ('use "missing.tm"', 8, "missing.tm"),
        ('use "notes.txt"', 8, "ends in .tm"),
        ("q, s = x -> yes for x in symbols(c)", 8, "no stack, queue or tape"),
        ("q, s = blank -> yes", 8, "has no blank"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_mistake_is_pointed_at(lines, line, message):
    with pytest.raises(tm2rnn.SpecError) as caught:
        tm2rnn.parse(HEADING + lines)

    assert message in str(caught.value)
    assert line in (None, caught.value.span.line)


def test_a_procedure_s_own_store_hides_the_machine_s_however_it_is_spelt():
    own = "procedure p() -> done\ncounter c1\nx -> done, c{1} += 1, c1 += 10, 'c1' += 100\nend"

    result = tm2rnn.run(tm2rnn.parse(f"{HEADING}counter c1\nq, call p() -> yes\n{own}"))

    assert result.counters == {"c": 0, "c1": 0, "p.c1": 111}


def test_a_realtime_machine_cannot_call_a_standard_procedure():
    with pytest.raises(tm2rnn.SpecError, match="without reading"):
        tm2rnn.parse(
            "realtime r\nreads a\nstack s over a\nstart q\naccept y\nq, call clear(s) -> y"
        )


def filled(kind, name, contents):
    """A declaration, and the actions that give the store these contents."""
    if kind == "counter":
        return f"counter {name}", [f"{name} += {len(contents)}"]
    if kind == "tape":
        steps = [[f"left {name}", f"write {name} {x}"] for x in reversed(contents)]
        return f"tape {name} over _ 0 1 blank _", [", ".join(each) for each in steps]
    order = contents if kind == "queue" else contents[::-1]
    return f"{kind} {name} over 0 1", [f"push {name} {x}" for x in order]


def call(text, exits, **stores):
    """Returns the exit that is taken, and what the stores then hold."""
    declared, actions = zip(*(filled(k, x, held) for x, (k, held) in stores.items()), strict=True)
    setup = [f"s{at} -> s{at + 1}, {each}" for at, each in enumerate(chain(*actions))]
    routes = ", ".join(f"{each}: {each}" for each in exits.split())
    last = f"s{len(setup)}, call {text} -> {routes}"
    spec = tm2rnn.parse(
        "\n".join(["machine m", *declared, "start s0", f"halt {exits}", *setup, last])
    )
    result = tm2rnn.run(spec)
    held = {name: "".join(x) for name, x in (result.stacks | result.queues | result.tapes).items()}
    held |= {name: "1" * count for name, count in result.counters.items()}
    assert not spec.warnings
    assert not any(contents for name, contents in held.items() if name not in stores)
    return result.state, *(held[name] for name in stores)


words = st.text("01", max_size=4)
kinds = st.sampled_from(["stack", "queue", "tape", "counter"])


@given(kinds, words, words)
def test_stores_are_copied_compared_and_cleared(kind, one, two):
    if kind == "counter":
        one, two = "1" * len(one), "1" * len(two)

    assert call("copy(x, y)", "done", x=(kind, one), y=(kind, "")) == ("done", one, one)
    assert call("clear(x)", "done", x=(kind, one)) == ("done", "")
    for other in (one, two):
        found, *_ = call("compare(x, y)", "equal unequal", x=(kind, one), y=(kind, other))
        assert found == ("equal" if one == other else "unequal")


@given(kinds, kinds, words)
def test_a_store_is_moved(source, target, word):
    if "counter" in (source, target):
        source, target, word = "counter", "counter", "1" * len(word)

    moved = word[::-1] if target == "stack" else word
    assert call("move(x, y)", "done", x=(source, word), y=(target, "")) == ("done", "", moved)


def test_a_tape_is_scanned():
    spec = tm2rnn.parse(
        "machine m\ntape t over _ a b blank _\nstart q\nhalt z\n"
        "q, call scan_right(t, _) -> r\nr, call scan_left(t, b) -> z"
    )

    assert tm2rnn.run(spec, "abbaa").heads == {"t": 2}


@settings(max_examples=30)
@given(st.text("01", max_size=6), st.text("01", max_size=6))
def test_numbers_are_added_subtracted_and_compared(one, two):
    def value(bits):
        return int(bits[::-1] or "0", 2)

    def outcome(name, exits):
        taken, *held = call(f"{name}(x, y)", exits, x=("stack", one), y=("stack", two))
        return taken, *map(value, held)

    x, y = value(one), value(two)
    order = "less" if x < y else "equal" if x == y else "greater"
    assert outcome("add", "done") == ("done", x, x + y)
    assert outcome("compare_numbers", "less equal greater") == (order, x, y)
    taken, kept, left = outcome("subtract", "done negative")
    assert (taken, kept) == ("done" if x <= y else "negative", x)
    assert x > y or left == y - x
