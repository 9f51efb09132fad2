"""JFLAP's grammars, expressions and transducers, its Turing machines' options, and JFLAP 8."""

import pytest

import tm2rnn
from tests.support.jflap_files import expression, grammar, jflap
from tests.support.words import members, verdicts

SAME_TAPES = [
    *(("s", "s", x, x, "R", x, x, "R") for x in "ab"),
    ("s", "f", "", "", "S", "", "", "S"),
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (grammar("T>aS", "S>bT", "T>"), {"", "ab", "abab"}),
        (grammar("S>aSb", "S>", ">b"), {"", "ab", "aabb"}),
        (grammar("S>SS", "S>aSb", "S>ab", "S>X"), {"ab", "abab", "aabb"}),
        (expression("(ab)*"), {"", "ab", "abab"}),
        (expression("a(b+!)(λ+ø)+bb**a"), {"a", "ab", "ba", "bba", "bbba"}),
    ],
)
def test_grammars_and_expressions_have_their_languages(text, expected):
    assert members(tm2rnn.parse(text), 4) == expected


@pytest.mark.parametrize(
    ("text", "warning", "member"),
    [
        (grammar("S>a|b"), "one production for each", "a|b"),
        (grammar("S>aS", "S>λ"), "leave the field empty", "aλ"),
        (grammar("S>a", "S>bX"), "'X' has no production", "a"),
        (expression("a|b"), "union is written +", "a|b"),
        (expression("[a]. "), "a space is a symbol", "[a]. "),
    ],
)
def test_what_jflap_takes_literally_gets_a_warning(text, warning, member):
    spec = tm2rnn.parse(text)

    assert warning in str(spec.warnings[0])
    assert verdicts(spec, [member]) == [True]


@pytest.mark.parametrize(
    ("text", "reason", "place"),
    [
        (expression("(a+)b"), "missing beside this '\\)'", "2:16"),
        (expression("a)b("), "do not match", "2:14"),
        (expression("*a"), "missing beside", "2:13"),
        (expression(""), "is empty", "2:1"),
        (expression("(a+b)*a" + "(a+b)" * 40), "limit of 10,000 states", "2:1"),
        (grammar("aS>b"), "must be one capital", "2:1"),
        (grammar(), "no production", "1:1"),
        (jflap("mealy", [("s", "s", "a", "x"), ("s", "s", "ab", "y")]), "nondeterministic", "5:1"),
        (jflap("mealy", [("s", "s", "", "x")]), "reads nothing", "4:1"),
    ],
    ids=range(9),
)
def test_a_mistake_is_named_at_its_place(text, reason, place):
    with pytest.raises(tm2rnn.SpecError, match=f"^m.jff:{place}: .*{reason}"):
        tm2rnn.parse(text, filename="m.jff")


def test_a_mealy_machine_emits_on_each_transition():
    table = [
        ("s", "s", "a", "x"),
        ("s", "s", "b", "yy"),
        ("s", "t", "cd", "z"),
        ("t", "s", "a", ""),
    ]
    spec = tm2rnn.parse(jflap("mealy", table))

    assert tm2rnn.run(spec, "abcdaacc").emitted == ["x", "yy", None, "z", None, "x", None, None]
    assert tm2rnn.prove(spec).verdict == "proved"


def test_a_moore_machine_emits_in_each_state():
    text = jflap("fa", [("s", "t", "a"), ("t", "s", "a"), ("t", "t", "b")]).replace(
        ">fa<", ">moore<"
    )
    text = text.replace('"s">', '"s"><output>0</output>').replace('"t">', '"t"><output>1</output>')

    assert tm2rnn.run(tm2rnn.parse(text), "aba").emitted == ["1", "1", "0"]


def test_moore_machines_that_differ_only_before_the_first_token_differ():
    text = jflap("fa", [("s", "t", "a"), ("t", "t", "a")]).replace(">fa<", ">moore<")
    text = text.replace('"t">', '"t"><output>1</output>')
    x, y = (tm2rnn.parse(text.replace('"s">', f'"s"><output>{z}</output>')) for z in "xy")
    other, same = tm2rnn.compare(x, y, x).results

    assert (other.verdict, other.string, other.expected, other.found) == ("differ", "", "x", "y")
    assert same.verdict == "equivalent"
    assert tm2rnn.compare(x, y, inputs=["", "a"]).results[0].verdict == "differ"


def test_by_halting_a_machine_accepts_wherever_it_stops():
    text = jflap(
        "turing", [("s", "s", "a", "a", "R"), ("s", "t", "b", "b", "S"), ("t", "t", "b", "b", "S")]
    )

    assert verdicts(tm2rnn.parse(text), ["aa"]) == [False]
    assert verdicts(tm2rnn.parse(text, accept_by="halting"), ["aa", "ab"], max_steps=99) == [
        True,
        None,
    ]
    with pytest.raises(tm2rnn.InputError, match="halting is for JFLAP's Turing machines"):
        tm2rnn.parse(jflap("pda", [("s", "s", "a", "", "")]), accept_by="halting")


@pytest.mark.parametrize("options", [{}, {"cells": 8}, {"robust": True, "cells": 4}])
def test_each_tape_takes_an_input(options):
    spec = tm2rnn.parse(jflap("turing", SAME_TAPES, final=["f"], tapes=2))

    def ran(*inputs):
        result = tm2rnn.run(spec, inputs=inputs, **options)
        return result.accepted, result.steps, "".join(result.tapes["t2"])

    assert ran("bab", "bab") == (True, 4, "bab")
    assert ran("ab", "a?b") == (False, 1, "a?b")
    assert ran("", "") == ran("") == (True, 1, "")
    assert ran("", "a") == (False, 0, "a")


def test_the_command_takes_an_input_for_each_tape(cli, tmp_path):
    (tmp_path / "m.jff").write_text(jflap("turing", SAME_TAPES, final=["f"], tapes=2))
    both = "--input", "ab", "--input", "ab"
    cli("compile", "m.jff", "-o", "m.json")

    assert cli("run", "m.jff", *both, "--json").json["steps"] == 3
    for arguments, reason in [
        (["m.jff", *both, "--input", "a"], "takes 2 inputs, not 3"),
        (["sample:anbn", *both], "takes 1 input, not 2"),
        (["m.json", *both], "give its spec"),
        (["m.jff", *both, "--stream"], "reads one input"),
        (["m.jff", "--input", "a", "--input", "abab", "--cells", 2], "needs 4 cells"),
    ]:
        result = cli("run", *arguments)
        assert (result.status, reason in result.err) == (2, True)


def part(kind, *inside):
    return f'<structure type="{kind}">&#13;\n{"".join(inside)}</structure>'


def tags(**texts):
    return "".join(f"<{tag}>{text}</{tag}>" for tag, text in texts.items())


def ref(number):
    return tags(name=f"q{number}", id=number)


def alphabet(kind, symbols):
    return part(f"{kind}_alph", *(tags(symbol=each) for each in symbols))


def machine(kind, transitions, *more, final=(), blocks=None):
    """A transition is two ids and its labels. The start is 0."""
    ids = sorted({0, *final, *(end for each in transitions for end in each[:2])})
    edges = (
        tags(transition=tags(**{"to": ref(y), "from": ref(x)}, **z)) for x, y, z in transitions
    )
    states = part("state_set", *(tags(state=ref(each)) for each in ids))
    if blocks:
        states = part("block_set", *(tags(block=ref(each) + blocks[each]) for each in ids))
    ends = part("final_states", *(tags(state=ref(each)) for each in final))
    return part(
        kind,
        part("transition_set", *edges),
        ends,
        *more,
        states,
        part("start_state", tags(state=ref(0))),
    )


def panel(inside):
    layout = "<state_point_map><state_point><state>0</state></state_point></state_point_map>"
    return tm2rnn.parse(part("editor_panel", part("transition_graph", layout, inside)))


def step(read, write, move):
    return {"tapes": 1, "read0": read, "write0": write, "move0": move}


def test_jflap_8_splits_a_label_by_its_alphabet():
    arcs = [(0, 1, {"input": "ifx"}), (1, 0, {"input": ""}), (1, 1, {"input": "i f"})]
    spec = panel(machine("fsa", arcs, alphabet("input", ["i", "f", "if", "x"]), final=[1]))

    assert verdicts(spec, ["if x", "if x i f if x", "i f x"]) == [True, True, False]


def test_jflap_8s_pushdown_automata_start_on_their_own_bottom():
    moves = [(0, 0, "a", "", "A"), (0, 1, "", "", ""), (1, 1, "b", "A", ""), (1, 2, "", "#", "")]
    labelled = [
        (x, y, {"input": read, "pop": pop, "push": push}) for x, y, read, pop, push in moves
    ]
    spec = panel(machine("pda", labelled, part("BOS_symbol", tags(value="#")), final=[2]))

    assert members(spec, 4) == {"", "ab", "aabb"}


def test_jflap_8s_turing_machines_must_halt_in_a_final_state():
    moves = [(0, 1, step("a", "~", "R")), (1, 0, step("a", "a", "R"))]
    spec = panel(machine("turing", moves, tags(tapes=1), final=[1]))

    assert members(spec, 3, "a") == {"a", "aaa"}
    assert tm2rnn.run(spec, "aa").tapes["t"] == ["~", "a"]


def test_jflap_8s_blocks_run_on_being_entered():
    nothing = machine("turing", [], final=[0])
    past_a = machine(
        "turing", [(0, 0, step("a", "a", "R")), (0, 1, step("b", "b", "R"))], final=[1]
    )
    inner = machine("block_tm", [(0, 1, {"read": "~"})], final=[1], blocks=[nothing, past_a])
    moves = [(0, 1, {"read": "!b"}), (1, 1, {"read": "a"}), (1, 2, {"read": "□"})]
    spec = tm2rnn.parse(machine("block_tm", moves, final=[2], blocks=[past_a, inner, nothing]))

    assert members(spec, 4) == {"ab", "aab", "aaab", "abab"}


def test_jflap_8s_transducers_list_their_outputs():
    arcs = [(0, 1, {"input": "a"}), (1, 0, {"input": "a"})]

    def emitted(kind, **labels):
        outputs = (tags(output_func=tags(state=ref(n), output=n, **labels)) for n in (0, 1))
        return tm2rnn.run(panel(machine(kind, arcs, part("output_set", *outputs))), "aaa").emitted

    assert emitted("mealy_machine", input="a") == ["0", "1", "0"]
    assert emitted("moore_machine") == ["1", "0", "1"]


def test_jflap_8s_grammars_and_expressions_have_their_languages():
    rules = [("A", "ab"), ("&lt;S&gt;", "A"), ("&lt;S&gt;", "a&lt;S&gt;b")]
    productions = part("production_set", *(tags(production=tags(lhs=x, rhs=y)) for x, y in rules))
    declared = alphabet("variable", ["A", "&lt;S&gt;"]), part("start_var", tags(value="&lt;S&gt;"))
    words = part("regex", alphabet("input", ["go", "stop"]), part("exp", tags(exp="go*(stop + λ)")))

    assert members(tm2rnn.parse(part("grammar", productions, *declared)), 4) == {"ab", "aabb"}
    assert verdicts(tm2rnn.parse(words), ["go go stop", "", "stop go"]) == [True, True, False]
