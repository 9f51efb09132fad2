"""JFLAP's Turing machines, and the files that are refused."""

import pytest

import tm2rnn
from tests.support.jflap_files import block, jflap


def ran(text, word):
    result = tm2rnn.run(tm2rnn.parse(text), word, max_steps=200)
    return result.accepted, result.state, result.steps, *map("".join, result.tapes.values())


def test_a_final_state_accepts_at_once_and_no_rule_rejects():
    steps = [("s", "s", "a", "b", "R"), ("s", "f", "", "", "L"), ("f", "s", "b", "c", "S")]
    text = jflap("turing", steps, final=["f"])

    assert ran(text, "aa") == (True, "f", 3, "bb")
    assert ran(text, "a?a") == (False, "s", 1, "b?a")
    assert ran(text, "a a") == (False, "s", 1, "b a")
    assert ran(text, "a□a") == (True, "f", 2, "b□a")


def test_the_oldest_layout_has_no_names_and_leaves_out_blanks_and_right_moves():
    text = """<structure><type>turing</type>
        <state id="7"><initial/></state><state id="3"><final/></state>
        <transition><from>7</from><to>7</to><read>a</read></transition>
        <transition><from>7</from><to>3</to><write>x</write><move>S</move></transition>
        </structure>"""

    assert ran(text, "aa") == (True, "q3", 3, "x")


def test_blocks_with_empty_tags_are_plain_states():
    text = jflap(
        "turing",
        [("s", "f", "a", "a", "R", "", "b", "S")],
        final=["f"],
        tapes=2,
        blocks={},
        inner="<Machine0/><Machine1/>",
    )

    assert ran(text, "a") == (True, "f", 1, "a", "b")


def test_a_machine_without_a_final_state_rejects_and_earns_no_warning():
    text = jflap("turing", [("s", "t", "a", "a", "R")])

    assert ran(text, "a") == (False, "t", 1, "a")
    assert tm2rnn.parse(text).warnings == []


def test_wildcards_match_symbols_that_only_the_input_has():
    steps = [
        ("s", "s", "!", "~", "R"),
        ("s", "back", "□", "#", "L"),
        ("back", "back", "!x", "~", "L"),
        ("back", "end", "x", "y", "R"),
        ("end", "f", "~", "!", "S"),
    ]

    assert ran(jflap("turing", steps, final=["f"]), "pxqr") == (True, "f", 9, "py!r#")


def test_wildcards_on_five_tapes_are_not_expanded():
    symbols = "abcdefghijklmnopqrst"
    copy = [("s", "s", x, "~", "R", *["~", x, "R"] * 4) for x in symbols]
    finish = ("s", "f", "", "", "S", *["~", "~", "L"] * 4)
    spec = tm2rnn.parse(jflap("turing", [*copy, finish], final=["f"], tapes=5))
    network = tm2rnn.compile(spec)

    assert len(spec.rules) == 21
    assert network.neurons < 600
    assert list(tm2rnn.run(network, "cat").tapes.values()) == [list("cat")] * 5


def test_negation_is_an_ordinary_symbol_on_several_tapes():
    text = jflap("turing", [("s", "f", "!a", "x", "S", "", "", "S")], final=["f"], tapes=2)

    assert [ran(text, word)[0] for word in "b!"] == [False, True]
    assert "reads '!a' as '!'" in tm2rnn.parse(text).warnings[0].message


def test_a_variable_keeps_its_symbol_across_steps_and_is_itself_until_set():
    steps = [
        ("s", "s", "-", "w", "R"),
        ("s", "carry", "a,b}w", "", "R"),
        ("carry", "carry", "a,b}v", "v", "R"),
        ("carry", "f", "", "w", "S"),
    ]
    text = jflap("turing", steps, final=["f"])

    assert ran(text, "abb") == (True, "f", 4, "bba")
    assert ran(text, "-ba") == (True, "f", 4, "w□ab")


NESTED = jflap(
    "turingbb",
    [("outer", "done", "#"), ("outer", "outer", "c", "C", "R")],
    final=["done"],
    blocks={"outer": "skip.jff"},
    inner=block(
        "skip.jff",
        [("inner", "done", "b", "B", "R"), ("done", "inner", "b", "2", "R")],
        final=["done"],
        blocks={"inner": "mark.jff"},
    )
    + block("mark.jff", [("m", "m", "a", "A", "R")]),
)


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("aabbacb#", (True, "done", 8, "AAB2ACB#")),
        ("ba", (False, "outer.done", 1, "Ba")),
        ("a?", (False, "m", 1, "A?")),
        ("?", (False, "outer", 0, "?")),
    ],
)
def test_building_blocks_cost_no_step_and_are_left_when_no_inner_rule_matches(word, expected):
    assert ran(NESTED, word) == expected


def test_an_inner_rule_goes_before_a_wildcard_of_its_block_on_several_tapes():
    text = jflap(
        "turingbb",
        [("b", "f", "~", "!", "S", "~", "~", "S")],
        final=["f"],
        tapes=2,
        blocks={"b": "copy"},
        inner=block("copy", [("c", "c", "a", "a", "R", "", "a", "R")], tapes=2),
    )

    assert ran(text, "aaz") == (True, "f", 3, "aa!", "aa")


def test_states_that_share_a_name_stay_apart_and_repeated_transitions_are_dropped():
    steps = [("s", "t", "a", "a", "R"), ("s", "t", "a", "a", "R"), ("t", "f", "b", "b", "R")]
    text = jflap("turing", steps, final=["f"]).replace('name="t"', 'name="s"')

    assert [ran(text, word)[:2] for word in ("ab", "b", "aa")] == [
        (True, "f"),
        (False, "s"),
        (False, "s_2"),
    ]


def test_a_block_transition_moves_right_on_each_tape_that_it_has_no_read_for():
    mark = ("~", "~", "S", "", "x", "R")
    steps = [("s", "t", *mark), ("t", "u", "a"), ("u", "f", *mark)]
    text = jflap("turingbb", steps, final=["f"], tapes=2, blocks={})

    assert ran(text, "a") == (True, "f", 3, "a", "x□x")
    assert "blank on tape 2, and move right" in tm2rnn.parse(text).warnings[0].message


def test_a_space_after_the_brace_is_the_variable():
    text = jflap("turing", [("s", "t", "a,b} w", "a", "R"), ("t", "f", "", "w", "S")], final=["f"])

    assert ran(text, "b") == (True, "f", 2, "aw")
    assert "the space after '}'" in tm2rnn.parse(text).warnings[0].message


def test_a_name_may_be_an_element_and_the_last_of_a_repeated_tag_counts():
    text = jflap("turing", [("s", "f", "a", "a", "R")], final=["f"])
    text = text.replace("<final/>", "<final/><name>done</name>").replace("<to>", "<to>0</to><to>")

    assert ran(text, "a") == (True, "done", 1, "a")


def turing(*parts):
    return jflap("turing", [("s", "t", *each) for each in parts])


def doubling_blocks(levels):
    def level(n):
        return {"transitions": [("l", "r", "a", "a", "R")], "blocks": dict.fromkeys("lr", f"b{n}")}

    inner = "".join(block(f"b{n}", **level(n + 1)) for n in range(levels))
    last = block(f"b{levels}", [("x", "y", "b", "b", "R")])
    return jflap("turingbb", **level(0), inner=inner + last)


ONE_STEP = turing("aaR")
LAUGHS = '<!DOCTYPE s [<!ENTITY a "ha"><!ENTITY b "&a;&a;">]>\n<structure>&b;</structure>'
REFUSED = [
    (turing(("a,b}w", "a", "R"), "abR"), 6, "nondeterministic machine cannot have variables"),
    (turing(("ab", "a", "R")), 5, "a read is one character"),
    (turing(("a", "ab", "R")), 5, "a write is one character"),
    (turing(("ab}w", "a", "R")), 5, "does not set a variable"),
    (turing("aaN"), 5, "'N' is no move"),
    (ONE_STEP.replace("<read>", '<read tape="2">'), 5, "not a number of a tape"),
    (ONE_STEP.replace("<to>2", "<to>9"), 5, "no state has the id '9'"),
    (ONE_STEP.replace('id="2"', 'id="0"'), 4, "already a state with id '0'"),
    (ONE_STEP.replace("<initial/>", ""), 2, "no initial state"),
    (ONE_STEP.replace('"t">', '"t"><initial/>'), 4, "second initial state"),
    (ONE_STEP.replace("turing", "lsystem"), 2, "type 'lsystem' are not read"),
    (ONE_STEP[:-30], 5, "not well-formed XML"),
    ('<?xml version="1.0"?>\n<structure type="editor_panel"/>', 2, "type 'editor_panel' are not"),
    ('<?xml version="1.0"?>\n<svg/>', 2, "not a JFLAP file"),
    (LAUGHS, 1, "declares entities"),
    ("<structure>" + "<a>" * 5_000, 1, "limit of 100 levels"),
    (NESTED.replace("<tag>mark.jff", "<tag>skip.jff"), 8, "'skip.jff' holds itself"),
    (NESTED.replace("<tag>mark.jff", "<tag>lost.jff"), 8, "'lost.jff' is not in this file"),
    (doubling_blocks(40), 3, "limit of 10,000 states"),
    (jflap("fa", [("s", "t", "[0-語]")]), 5, "the range .* past the limit"),
    (turing(("[a-z]", "a", "R")), 5, "one character, not '.a-z.'"),
]


@pytest.mark.parametrize(("text", "line", "reason"), REFUSED, ids=[each[2] for each in REFUSED])
def test_a_file_is_refused_with_its_reason_and_place(text, line, reason):
    with pytest.raises(tm2rnn.SpecError, match=reason) as caught:
        tm2rnn.parse(text, filename="m.jff")

    assert str(caught.value).startswith(f"m.jff:{line}:")
