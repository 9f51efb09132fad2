"""`compare` by behaviour."""

import csv
import json
import random
from itertools import product
from pathlib import Path

import pytest

import tm2rnn
from tests.support.comparing import ODD_ONES, finding, realtime, row
from tests.support.samples import sample


def ring(size, accept):
    rules = [f"q{at}, read 1 -> q{(at + 1) % size}" for at in range(size)]
    return realtime("reads 1", *rules, *(f"accept q{at}" for at in accept))


LOOPS_ON_EVEN = ODD_ONES + "even, t = _ -> even, write t 1, right t\n"
FLIP_TAPE = "0 0 1 r 0\n0 1 0 r 0\n0 _ _ * halt"
EMITTING = ("reads 0 1", "q0, read 0 -> q0", "q0, read 1 -> q1", "q1, read 0 -> q0")


@pytest.mark.parametrize("seed", range(25))
def test_automata_differ_first_where_their_tables_do(seed):
    draw = random.Random(seed)
    table = {(q, x): draw.randrange(4) for q in range(4) for x in "ab"}
    tables = table, {**table, draw.choice(list(table)): draw.randrange(4)}

    def accepts(moves, word):
        state = 0
        for token in word:
            state = moves[state, token]
        return state == 3

    specs = [
        realtime(
            "reads a b", "accept q3", *(f"q{q}, read {x} -> q{to}" for (q, x), to in t.items())
        )
        for t in tables
    ]
    words = ("".join(word) for length in range(8) for word in product("ab", repeat=length))
    first = next((w for w in words if accepts(tables[0], w) != accepts(tables[1], w)), None)

    assert finding(*specs)[:2] == ("equivalent" if first is None else "differ", first)


def test_finite_automata_are_decided_beyond_the_length_asked():
    assert row(ring(2, [0]), ring(4, [0, 2]), max_length=1).verdict == "equivalent"
    assert row(ring(60, [0]), ring(61, [0]), max_length=5).string == "1" * 60
    assert row(ring(60, [0]), ring(61, [0]), max_prefixes=20).string == "1" * 60
    assert row(ring(60, [0]), ring(120, [0, 60]), max_prefixes=20).verdict == "equivalent"


def test_a_machine_is_compared_with_a_realtime_machine_either_way_round():
    machine, parity = tm2rnn.parse(ODD_ONES), sample("flare-parity")

    assert row(parity, machine, max_length=4).verdict == "same_so_far"
    found = row(machine, parity)
    assert (found.verdict, found.length, found.longest) == ("same_so_far", 10, 500)
    assert finding(sample("flare-first"), machine) == ("differ", "01", False, True)
    assert row(parity, machine, max_length=9, max_prefixes=40).verdict == "undecided"


def test_a_token_that_one_lacks_is_rejected_there():
    narrow = realtime("reads a", "q0, read a -> q0", "accept q0")
    wide = realtime("reads a b", "q0, read a b -> q0", "accept q0")

    assert finding(narrow, wide) == ("differ", "b", False, True)
    assert row(wide, narrow).note == "it has no symbol 'b'"
    assert row(narrow, wide, alphabet="a").verdict == "equivalent"


def test_open_alphabets_are_compared_on_an_unnamed_symbol_too():
    strict = realtime("reads a other", "q0, read a -> q0", "accept q0")
    lax = realtime("reads a other", "q0, otherwise -> q0", "accept q0")

    assert finding(strict, lax) == ("differ", "?", False, True)


def test_markers_are_left_out_of_the_strings_as_each_row_says():
    marking = ODD_ONES.replace("_ 0 1", "_ 0 1 X").replace(
        "odd, right t", "odd, write t X, right t"
    )
    reference = tm2rnn.parse(marking + "even, t = X -> yes")

    result = tm2rnn.compare(reference, tm2rnn.parse(ODD_ONES), max_length=3)

    assert (result.alphabet, result.results[0].verdict) == (["0", "1"], "same_so_far")
    assert result.results[0].note.startswith("over 0 1 and not X, a guess")
    assert row(reference, tm2rnn.parse(ODD_ONES), alphabet="01X").string == "X"


def tape_machine(symbols, *rules):
    header = f"machine m\ntape t over _ {symbols} blank _\nstart s\naccept yes"
    return tm2rnn.parse("\n".join((header, "s, t = _ -> yes", *rules)))


@pytest.mark.parametrize(
    ("symbols", "rules", "kept"),
    [
        ("a b c", ["s, t = a -> yes, write t b", "s, t in b c -> yes"], "abc"),
        ("a X", ["s, t = a -> yes, write t X"], "a"),
        ("a X", ["s, t = a -> r, write t X", "r, t = X -> s", "s, t = X -> yes"], "a"),
        ("a X", ["s, t = a -> s, write t X", "s, t = X -> s, right t"], "a"),
        ("0 1", ["s, t = 0 -> r, write t 1", "r, t = 1 -> s", "s, t = 1 -> yes"], "01"),
        ("a b", ["s, t = a -> r, write t b", "r, t = b -> s", "s, t = b -> yes, write t _"], "ab"),
    ],
)
def test_the_start_state_tells_input_symbols_from_markers(symbols, rules, kept):
    result = tm2rnn.compare(tape_machine(symbols, *rules), on="accept")

    assert result.alphabet == list(kept)


def test_a_growing_queue_gets_as_many_steps_as_any_other_store():
    looping = tm2rnn.parse(
        "machine m\nqueue q over 0 1\nstart s\naccept f\ns, q empty -> f\n"
        "s, q = 0 -> s, pop q, push q 0, push q 1\ns, q = 1 -> s, pop q, push q 0"
    )
    pair = sample("flare-even-pairs"), looping

    assert row(*pair, max_length=3).note == 'it ran out of steps on "0", at a limit of 1,000,000'
    assert row(*pair, max_length=1, max_steps=2100).note.endswith("a limit of 2,100")


def test_outputs_are_compared_if_the_reference_accepts_everything(cli):
    for name, digit in (("ones.tm", 1), ("zeros.tm", 0)):
        Path(name).write_text(str(tape_machine("0 1", f"s, t in 0 1 -> yes, write t {digit}")))

    finished = cli("compare", "ones.tm", "zeros.tm", "--max-length", 2, "--csv", "o.csv")

    assert finished.out.startswith('compared on output\nzeros.tm: differs on "0"')
    [written] = csv.DictReader(Path("o.csv").read_text("utf-8-sig").splitlines())
    assert (written["on"], written["alphabet"]) == ("output", '"0 1"')
    assert row("ones.tm", "zeros.tm", on="accept", max_length=2).verdict == "same_so_far"


def test_input_symbols_that_were_not_tried_are_named(cli):
    Path("a.tm").write_text(str(tape_machine("a", "s, t = a -> s, right t")))
    Path("ab.tm").write_text(str(tape_machine("a b", "s, t in a b -> s, right t")))

    finished = cli("compare", "a.tm", "ab.tm", "--max-length", 2)

    assert finished.out.startswith("compared on acceptance")
    assert "length 2 (over a and not b, a guess that --alphabet" in finished.out
    assert row("a.tm", "ab.tm", alphabet="a", max_length=2).note is None


def test_outputs_compare_across_tapes_stacks_and_emissions():
    tape = tm2rnn.parse(FLIP_TAPE)
    flipping = realtime(*EMITTING, "q1, read 1 -> q1", "emit q0 -> 1", "emit q1 -> 0")
    stuck = realtime(*EMITTING, "emit q0 -> 1", "emit q1 -> 0")

    assert finding(sample("reverse"), tape) == ("differ", "0", "0", "1")
    assert row(tape, flipping, max_length=5).verdict == "same_so_far"
    assert row(flipping, flipping).verdict == "equivalent"
    assert finding(flipping, stuck) == ("differ", "11", "00", "0")


def test_counters_are_compared_as_numbers():
    text = str(sample("double"))
    double, triple = tm2rnn.parse(text), tm2rnn.parse(text.replace("+= 2", "+= 3"))

    assert finding(double, triple) == ("differ", "1", 2, 3)
    unmarked = tm2rnn.parse(text.replace("output twice", ""))
    assert finding(unmarked, triple, store="twice") == ("differ", "1", 2, 3)
    assert "takes symbols" in row(sample("double"), sample("reverse")).note


def test_a_run_that_never_repeats_is_undecided_in_the_other_or_in_the_reference():
    looping, parity = tm2rnn.parse(LOOPS_ON_EVEN), sample("flare-parity")

    assert finding(parity, looping, max_length=4) == ("undecided", "", False, None)
    assert (
        row(looping, parity, max_length=4).note
        == 'the reference ran out of steps on "", at a limit of 1,000,000'
    )


def test_a_difference_after_an_endless_run_still_counts():
    found = row(sample("flare-first"), tm2rnn.parse(LOOPS_ON_EVEN))

    assert (found.verdict, found.string) == ("differ", "01")
    assert "may not be the shortest" in found.note


def test_a_slow_machine_is_not_taken_for_a_looping_one():
    slow = ODD_ONES.replace("start even", "counter c\nstart load")
    slow += "load, otherwise -> wait, c += 3000\nwait, c > 0 -> wait, c -= 1\nwait, c = 0 -> even"
    pair = sample("flare-parity"), tm2rnn.parse(slow)

    assert row(*pair, max_length=3).verdict == "same_so_far"
    assert row(*pair, max_length=3, max_steps=2500).verdict == "undecided"


def test_every_file_gets_a_row_and_the_csv_keeps_text_as_text(cli):
    Path("=1").write_text("language l\nstrings 0^2 1^2")
    Path("0011").write_text("machine m\nstart nowhere\nnowhere -> ")
    Path("zoë.lang").write_text("language l\nstrings 0^2 1^3")
    Path("ref.lang").write_text("language l\nstrings 0^2 1^3")
    cli("compile", "zoë.lang", "-o", "saved.json")
    names = ["=1", "0011", "missing.jff", "zoë.lang", "saved.json"]

    finished = cli("compare", "ref.lang", *names, "--csv", "out.csv", "--json", "--max-length", 9)

    verdicts = [each["verdict"] for each in finished.json["results"]]
    assert verdicts == ["differ", "unreadable", "unreadable", "equivalent", "equivalent"]
    assert finished.status == 1
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    assert [each["name"] for each in rows] == ['"=1"', '"0011"', *names[2:]]
    assert (json.loads(rows[0]["string"]), rows[0]["found"]) == ("0011", "accepted")


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        ("sample:anbn missing.tm", 2, "missing.tm: unreadable: cannot read"),
        ("sample:anbn missing.tm sample:anb2n --on weights --csv o.csv", 1, "differs on"),
        ("sample:flare-parity loop.tm --max-length 2", 3, "undecided, as it ran out of steps"),
        ("sample:flare-parity loop.tm --csv ./loop.tm", 2, "loop.tm, which is an input"),
        ("missing.tm sample:anbn", 2, "error: cannot read missing.tm"),
        ("sample:leaky sample:leaky", 2, "--on weights"),
        ("sample:anbn sample:anbn --on output", 2, "has no output"),
        ("sample:anbn sample:anbn --alphabet az", 2, "has no symbol 'z'"),
    ],
)
def test_statuses_and_messages(cli, arguments, status, text):
    Path("loop.tm").write_text(LOOPS_ON_EVEN)

    finished = cli("compare", *arguments.split())

    assert (finished.status, text in finished.out + finished.err) == (status, True)
    assert Path("loop.tm").read_text() == LOOPS_ON_EVEN


def test_jflap_machines_agree_with_languages(corpus):
    for file, pattern in (("dpda_anbn", "a^n b^n"), ("anbncn_v4", "a^n b^n c^n")):
        language = tm2rnn.parse(f"language l\nstrings {pattern} where n >= 1")
        found = row(language, corpus / "machines" / "jflap" / f"{file}.jff", max_length=6)
        assert found.verdict == "same_so_far" or found.string == ""


def test_every_run_gets_a_step_limit_that_the_user_gave():
    heading = "machine m\nstack s over a\ncounter c\nstart q\naccept yes\n"
    reference = tm2rnn.parse(f"{heading}q, s empty -> yes")
    slow = tm2rnn.parse(
        f"{heading}q, s empty -> q, c += 1\nq, s = a -> w, c += 5000\n"
        "w, c > 0 -> w, c -= 1\nw, c = 0 -> yes"
    )
    (row,) = tm2rnn.compare(reference, slow, on="accept", max_length=2, max_steps=20_000).results

    assert (row.verdict, row.string) == ("differ", "a")
