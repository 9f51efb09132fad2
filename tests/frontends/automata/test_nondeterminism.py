import pytest
from automata.fa.nfa import NFA
from automata.pda.npda import NPDA
from automata.tm.ntm import NTM
from hypothesis import settings, strategies as st

import tm2rnn
from tests.support.generators import given_afresh, randoms
from tests.support.jflap_files import grammar, jflap
from tests.support.words import members, verdicts, words_up_to

EVEN_PALINDROMES = [
    *(("push", "push", x, "", x) for x in "ab"),
    ("push", "pop", "", "", ""),
    *(("pop", "pop", x, x, "") for x in "ab"),
    ("pop", "done", "", "Z", ""),
]
ENDS_IN_AB = [*(("s", "s", x, x, "R") for x in "ab"), ("s", "t", "a", "a", "R")]
ENDS_IN_AB += [("t", "u", "b", "b", "R"), ("u", "f", "", "", "S")]


def explored(start, successors, accepts):
    """Breadth first: True if a branch soon accepts, False if all soon end, and otherwise None."""
    level, visited = [start], 0
    for _ in range(12):
        if any(map(accepts, level)):
            return True
        level = [after for each in level for after in successors(each)]
        if not level or (visited := visited + len(level)) > 150:
            break
    return None if level else False


def agrees(spec, words, expected):
    network = tm2rnn.compile(spec.with_symbols_of(words))
    for word, verdict in zip(words, expected, strict=True):
        if verdict is not None:
            assert tm2rnn.run(network, word).accepted == verdict, word


@settings(max_examples=40)
@given_afresh(randoms, st.booleans())
def test_a_pushdown_automaton_accepts_if_any_branch_does(random, by_empty_stack):
    def label(symbols, *lengths):
        return "".join(random.choices(symbols, k=random.choice(lengths)))

    table = [
        (
            source,
            random.choice("pqr"),
            label("ab", 0, 1, 1, 1, 2),
            label("AZ", 0, 1, 1, 2),
            label("AZ", 0, 0, 1, 2, 3),
        )
        for source in ["p", "p", *random.choices("pqr", k=5)]
    ]

    def successors(now):
        state, word, stack = now
        return [
            (target, word[len(read) :], push + stack[len(pop) :])
            for source, target, read, pop, push in set(table)
            if source == state and word.startswith(read) and stack.startswith(pop)
        ]

    def accepts(now):
        return not now[1] and (not now[2] if by_empty_stack else now[0] == "r")

    by = "empty-stack" if by_empty_stack else None
    spec = tm2rnn.parse(jflap("pda", table, final=["r"]), accept_by=by)
    words = ["".join(each) for each in words_up_to(3)]

    agrees(spec, words, [explored(("p", word, "Z"), successors, accepts) for word in words])


@settings(max_examples=40)
@given_afresh(randoms, st.booleans())
def test_a_turing_machine_accepts_if_any_branch_does(random, by_halting):
    table = [
        (
            source,
            random.choice("ppqqf"),
            random.choice(["a", "b", "", "~", "!a"]),
            random.choice(["a", "b", "", "~"]),
            random.choice("LRRS"),
        )
        for source in ["p", "p", *random.choices("pq", k=4)]
    ]

    def successors(now):
        state, cells, head = now
        seen = cells.get(head, "")
        return [
            (target, {**cells, head: seen if write == "~" else write}, head + "LSR".index(move) - 1)
            for source, target, read, write, move in set(table)
            if source == state and (read in (seen, "~") or (read == "!a" and seen != "a"))
        ]

    def accepts(now):
        return now[0] == "f" or (by_halting and not successors(now))

    spec = tm2rnn.parse(
        jflap("turing", table, final=["f"]), accept_by="halting" if by_halting else None
    )
    words = words_up_to(2, [x for x in "ab" if x in spec.signature.symbols])

    agrees(
        spec, words, [explored(("p", dict(enumerate(x)), 0), successors, accepts) for x in words]
    )


def test_a_pushdown_automaton_whose_branches_all_end_needs_no_fuel():
    spec = tm2rnn.parse(jflap("pda", EVEN_PALINDROMES, final=["done"]))
    word = "ab" * 30 + "ba" * 30

    assert list(spec.store_named) == ["input", "stack", "trail"]
    assert verdicts(spec, [word, word + "a", "abc"], max_steps=10_000) == [True, False, False]
    assert str(tm2rnn.parse(str(spec))) == str(spec)
    assert tm2rnn.prove(spec, cells=8).verdict == "proved"


def test_an_endless_branch_hides_no_accepting_one_and_allows_no_rejection(cli, tmp_path):
    (tmp_path / "m.jff").write_text(
        jflap("turing", [("s", "s", "~", "~", "L"), *ENDS_IN_AB], final=["f"])
    )

    assert cli("run", "m.jff", "--input", "bab", "--json").json["accepted"] is True
    endless = cli("run", "m.jff", "--input", "bb", "--max-steps", 5_000, "--json")
    assert (endless.status, endless.json["accepted"]) == (3, None)
    assert "a wildcard does not give way" in endless.err
    assert cli("prove", "m.jff").status == 0


def test_a_search_leaves_the_accepting_branch_on_its_tape():
    table = [("s", "s", "a", "x", "R"), ("s", "s", "a", "y", "R"), ("s", "t", "", "", "L")]
    spec = tm2rnn.parse(jflap("turing", [*table, ("t", "f", "y", "z", "S")], final=["f"]))

    assert tm2rnn.run(spec, "aaa").tapes["t"] == ["x", "x", "z"]


def test_a_symbol_that_could_not_be_put_back_is_refused():
    spec = tm2rnn.parse(
        jflap("turing", [("s", "t", "~", "x", "R"), ("s", "f", "a", "a", "S")], final=["f"])
    )

    assert verdicts(spec, ["a", "x"]) == [True, False]
    with pytest.raises(tm2rnn.InputError, match="not a symbol"):
        tm2rnn.run(spec, "q")


def test_an_unrestricted_grammar_is_searched():
    spec = tm2rnn.parse(grammar("S>aSBc", "S>abc", "cB>Bc", "bB>bb"))

    assert members(spec, 4, "abc") == {"abc"}
    assert verdicts(spec, ["aaabbbccc", "aaabbbcc", "aabcbc"]) == [True, False, False]
    assert verdicts(tm2rnn.parse(grammar("S>AaB", "Aa>aaA", "AB>")), ["aa"]) == [True]


def test_the_nondeterministic_automata_of_automata_lib_keep_their_languages():
    nfa = NFA.from_regex("(a|b)*ab?", input_symbols={"a", "b"})
    shared = {"states": {"p", "q", "f"}, "input_symbols": {"a", "b"}, "initial_state": "p"}
    npda = NPDA(
        **shared,
        stack_symbols={"Z", "A"},
        transitions={
            "p": {"a": {x: {("p", ("A", x)), ("q", (x,))} for x in "ZA"}},
            "q": {"b": {"A": {("q", "")}}, "": {"Z": {("f", ("Z",))}}},
        },
        initial_stack_symbol="Z",
        final_states={"f"},
        acceptance_mode="final_state",
    )
    ntm = NTM(
        **shared,
        tape_symbols={"a", "b", "."},
        transitions={
            "p": {"a": {("p", "a", "R"), ("q", "a", "R")}, "b": {("p", "b", "R")}},
            "q": {"a": {("f", "a", "N")}},
        },
        blank_symbol=".",
        final_states={"f"},
    )
    words = ["".join(each) for each in words_up_to(5)]

    for automaton in (nfa, npda, ntm):
        expected = [automaton.accepts_input(word) for word in words]
        assert verdicts(tm2rnn.from_automata(automaton), words) == expected
        assert any(expected)
