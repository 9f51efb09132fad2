"""The searches for strings of a given length: complete when short, and quick when long."""

from itertools import islice, product

import pytest
from hypothesis import settings, strategies as st

import tm2rnn
from tests.support.generators import given_afresh
from tm2rnn.analysis.members import size_abstraction
from tm2rnn.analysis.members.blocks import BlockFinder
from tm2rnn.analysis.members.finders import TICK, Undecided
from tm2rnn.analysis.members.symbolic_search import SymbolicSearch
from tm2rnn.analysis.members.walks import Walker
from tm2rnn.core import limits
from tm2rnn.core.budget import Budget, BudgetExceeded
from tm2rnn.core.inputs import Input
from tm2rnn.core.seeded_random import SeededRandom
from tm2rnn.experiments.datasets.string_pool import StringPool
from tm2rnn.specs.interpreters.machine import Interpreter
from tm2rnn.specs.interpreters.prefixes import RealtimePrefixInterpreter
from tm2rnn.specs.interpreters.recognizer import interpreter_for
from tm2rnn.strategies import languages, machines, realtime_machines

LONGEST = 4
randoms = st.sampled_from([None, 0, 1]).map(
    lambda seed: None if seed is None else SeededRandom(seed)
)


def configurations(spec):
    """The plain interpreter, and its configuration after each short string."""
    oracle = interpreter_for(spec)
    found = {(): oracle.start()}
    for length in range(1, LONGEST + 1):
        for word in product(spec.alphabet, repeat=length):
            found[word] = oracle.after(found[word[:-1]], word[-1])
    return oracle, found


def everything(finder, random):
    searches = (finder.search(length, random) for length in range(LONGEST + 1))
    return sorted(word for search in searches for word in search if word is not None)


@given_afresh(realtime_machines(lively=False, max_stores=3), st.booleans(), randoms, st.booleans())
def test_a_walk_finds_each_wanted_string_once(machine, members, random, is_coarse):
    oracle, after = configurations(machine)
    members = members or not machine.accept
    is_member = oracle.accepts if machine.accept else lambda each: each.state is not None
    abstraction = size_abstraction.SizeAbstraction

    def only_coarse(system, groups, *rest):
        if len(groups) > 1:
            raise BudgetExceeded(Budget(0))
        return abstraction(system, groups, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            size_abstraction, "SizeAbstraction", only_coarse if is_coarse else abstraction
        )
        walker = Walker(machine, LONGEST, members=members)
    walker.sharpen()

    assert everything(walker, random) == sorted(w for w in after if is_member(after[w]) == members)


@settings(max_examples=40)
@given_afresh(realtime_machines(lively=False))
def test_the_quick_pass_says_what_the_plain_interpreter_does(machine):
    oracle, after = configurations(machine)
    quick = RealtimePrefixInterpreter(machine)

    for word in (word for word in after if len(word) == LONGEST):
        plain = [after[word[:at]] for at in range(LONGEST + 1)]
        assert [(each.accepted, each.output, bool(each.viable)) for each in quick.read(word)] == [
            (oracle.accepts(each), oracle.emits(each), each.state is not None) for each in plain
        ]


@settings(max_examples=50)
@given_afresh(languages(), randoms)
def test_a_languages_members_are_solved_for(language, random):
    oracle, after = configurations(language)

    found = everything(BlockFinder(language, LONGEST), random)

    assert found == sorted(word for word in after if oracle.accepts(after[word]))


@given_afresh(
    machines(lively=False, kinds=["stack", "queue", "tape"], max_symbols=3), st.booleans(), randoms
)
def test_symbolic_search_finds_each_wanted_input_once(machine, members, random):
    store, members = machine.input_store, members or not machine.accept
    alphabet, steps = store.symbols if store else (), 30
    finder, expected, found = SymbolicSearch(machine, alphabet, steps, members=members), [], []
    is_cut_off = has_said_so = False

    for word in product(alphabet, repeat=3):
        run = Interpreter.starting(machine, Input(word))
        all(run.step() for _ in range(steps))
        last = run.configuration()
        is_cut_off |= last.rule is not None
        if last.rule is None and (last.state in machine.accept or not machine.accept) == members:
            expected.append(word)
    try:
        for word in finder.search(3, random):
            found += [] if word is None else [word]
    except Undecided:
        has_said_so = True

    assert sorted(found) == sorted(expected)
    assert is_cut_off or not has_said_so


HARD = {
    "a stack with a bottom marker": """
        reads a b c d
        stack s over Z A B
        accept q, s = Z
        first -> q, push s Z
        q, read a -> q, push s A
        q, read b -> q, push s B
        q, read c, s = A -> q, pop s
        q, read d, s = B -> q, pop s
    """,
    "cells that cost different lengths": """
        reads a b m x
        stack s over a b
        accept q, s empty
        first, read k -> first, push s k for k in a b
        first, read m -> q
        q, read x, s = a -> q, pop s
        q, read x, s = b -> r1, pop s
        r{n}, read x -> r{n + 1} for n in 1..4
        r5, read x -> q
    """,
    "large constants": """
        reads a b c
        counter c
        accept first, c = 123000000
        first, read a -> first, c += 3000000
        first, read b, c >= 7000000 -> first, c -= 7000000
        first, read c, c = 0 -> first
    """,
    "too many sizes to list": """
        reads a b c d
        counter a
        counter b
        counter c
        counter d
        accept down4, d = 0
        first -> up1
        up1, read a -> up1, a += 1
        up2, read b -> up2, b += 1
        up3, read c -> up3, c += 1
        up4, read d -> up4, d += 1
        up1, read b -> up2, b += 1
        up2, read c -> up3, c += 1
        up3, read d -> up4, d += 1
        q, read a, a > 0 -> down1, a -= 1 for q in up4 down1
        q, read b, a = 0, b > 0 -> down2, b -= 1 for q in down1 down2
        q, read c, b = 0, c > 0 -> down3, c -= 1 for q in down2 down3
        q, read d, c = 0, d > 0 -> down4, d -= 1 for q in down3 down4
    """,
}


@pytest.mark.parametrize("name", HARD)
def test_long_members_of_a_hard_machine_are_found_and_vary(name, monkeypatch):
    monkeypatch.setattr(size_abstraction, "_MOST_EDGES", 50_000)
    machine = tm2rnn.parse(f"realtime hard\nstart first\n{HARD[name]}")
    pool = StringPool(Walker(machine, 400, members=True), (), SeededRandom(0))

    words = [pool.take(400) for _ in range(10)]

    assert all(
        len(word) == 400 and RealtimePrefixInterpreter(machine).read(word)[-1].accepted
        for word in words
    )
    assert len({word[:150].count("a") for word in words}) > 3


def test_the_blocks_of_a_walk_begin_anywhere():
    rules = "p, read a -> p\nq, read b -> r for q in p r"
    machine = tm2rnn.parse(f"realtime ab\nreads a b\nstart p\naccept p r\n{rules}")
    pool = StringPool(Walker(machine, 300, members=True), (), SeededRandom(0))

    assert {pool.take(300).count("a") // 101 for _ in range(40)} == {0, 1, 2}


@pytest.mark.parametrize("name", ["palindrome", "flare-unmarked-reversal"])
def test_a_palindrome_is_found_in_linear_time(name):
    machine = tm2rnn.load(f"sample:{name}")
    finder = SymbolicSearch(machine, machine.input_store.symbols[-2:], 10**6, members=True)

    word = next(filter(None, islice(finder.search(500, SeededRandom(0)), 20 * 500 // TICK)))

    assert word == word[::-1]
    assert len(set(word)) == 2


ONE_TAPE = """machine one_tape
tape t over _ a b X Y blank _
start mark
accept yes
mark, t = a    -> seek, write t X, right t
seek, t in a Y -> seek, right t
seek, t = b    -> back, write t Y, left t
back, t in a Y -> back, left t
back, t = X    -> mark, right t
q, t = Y       -> last, right t for q in mark last
last, t = _    -> yes
"""
AS_MANY = """machine as_many
stack s over a b
counter a
counter b
start count
accept yes
count, s = x -> count, pop s, x += 1 for x in a b
count, s empty -> cancel
cancel, a > 0, b > 0 -> cancel, a -= 1, b -= 1
cancel, a = 0, b = 0 -> yes
"""


def test_short_members_suggest_a_long_one_that_the_search_would_miss(monkeypatch):
    monkeypatch.setattr(limits, "DATASET_SEARCH_STEPS", 100_000)
    pool = StringPool(
        SymbolicSearch(tm2rnn.parse(ONE_TAPE), "ab", 10**6, members=True), (), SeededRandom(0)
    )

    assert pool.take(200) == ("a",) * 100 + ("b",) * 100


def test_a_dead_end_is_explored_once():
    pool = StringPool(
        SymbolicSearch(tm2rnn.parse(AS_MANY), "ab", 10**6, members=True), (), SeededRandom(0)
    )

    assert pool.take(61) is None
    assert pool.has_none(61)


def test_a_walk_seldom_ends_in_a_forced_run():
    pool = StringPool(
        Walker(tm2rnn.load("sample:flare-majority"), 200, members=True), (), SeededRandom(0)
    )

    assert sum("0" not in pool.take(200)[-20:] for _ in range(50)) < 5
