"""Finite and pushdown automata, against automata-lib and against a plain search."""

from itertools import islice, product
from random import Random

import pytest
from automata.base.exceptions import RejectionException
from automata.fa.dfa import DFA
from automata.pda.dpda import DPDA
from automata.tm.dtm import DTM

import tm2rnn
from tests.support.jflap_files import jflap

WORDS = ["".join(word) for length in range(6) for word in product("ab", repeat=length)]
STEPS = 150


def verdicts(spec, words=WORDS):
    """A run that never ends has not accepted."""
    scores = tm2rnn.score(spec, words, max_steps=STEPS).scores
    return [bool(each.accepted) for each in scores]


def members(spec, words=WORDS):
    return [word for word, verdict in zip(words, verdicts(spec, words), strict=True) if verdict]


def some_of(random, things):
    return {each for each in things if random.random() < 0.4}


def library_run(automaton, word):
    """The verdict, or None if there is none in time, and the configurations on the way."""
    seen = []
    try:
        seen.extend(islice(automaton.read_input_stepwise(word), STEPS + 2))
    except RejectionException:
        return False, seen
    return len(seen) <= STEPS + 1 or None, seen


@pytest.mark.parametrize("seed", range(15))
def test_a_random_dfa_agrees_with_automata_lib(seed):
    random = Random(seed)
    states = [0, "0", (1, "x"), frozenset({1, 2}), ""][: random.randint(1, 5)]
    dfa = DFA(
        states=set(states),
        input_symbols=set("ab"),
        transitions={
            state: {token: random.choice(states) for token in "ab" if random.random() < 0.9}
            for state in states
        },
        initial_state=0,
        final_states=some_of(random, states),
        allow_partial=True,
    )
    spec, words = tm2rnn.from_automata(dfa), [*WORDS, "ac", "a b"]

    assert isinstance(spec, tm2rnn.Realtime)
    assert verdicts(spec, words) == list(map(dfa.accepts_input, words))


def random_dpda(random):
    states, transitions = "pqr"[: random.randint(1, 3)], {}
    for state, top in product(states, "ZXY"):
        is_lambda = random.random() < 0.3
        for token in [""] if is_lambda else (each for each in "ab" if random.random() < 0.85):
            push = tuple(random.choices("XY", k=random.choice([0, 0, 1, 1, 2])))
            push += (top,) * (random.random() < 0.5)
            row = transitions.setdefault(state, {}).setdefault(token, {})
            row[top] = (random.choice(states), push or "")
    return DPDA(
        states=set(states),
        input_symbols=set("ab"),
        stack_symbols=set("ZXY"),
        transitions=transitions,
        initial_state="p",
        initial_stack_symbol="Z",
        final_states=some_of(random, states),
        acceptance_mode=random.choice(["final_state", "empty_stack", "both"]),
    )


def test_random_dpdas_agree_with_automata_lib():
    kinds = []
    for seed in range(80):
        dpda = random_dpda(Random(seed))
        spec = tm2rnn.from_automata(dpda)
        kinds.append("unrolled" if "_lap" in str(spec) else type(spec).__name__)

        assert verdicts(spec) == [bool(library_run(dpda, word)[0]) for word in WORDS], seed
    assert min(map(kinds.count, ["Realtime", "Machine", "unrolled"])) >= 8


@pytest.mark.parametrize("seed", range(15))
def test_a_random_dtm_agrees_with_automata_lib(seed):
    random = Random(seed)
    dtm = DTM(
        states=set("pqrf"),
        input_symbols=set("ab"),
        tape_symbols=set("abx."),
        transitions={
            state: {
                read: (random.choice("ppqqrrf"), random.choice("abx."), random.choice("LRRN"))
                for read in "abx."
                if read == "a" or random.random() < 0.9
            }
            for state in "pqr"
        },
        initial_state="p",
        blank_symbol=".",
        final_states={"f"},
    )
    network = tm2rnn.compile(tm2rnn.from_automata(dtm))

    for word in WORDS[:15]:
        verdict, seen = library_run(dtm, word)
        last, result = seen[: STEPS + 1][-1], tm2rnn.run(network, word, max_steps=STEPS)
        assert (result.accepted, result.state) == (verdict, last.state)
        assert result.steps == min(len(seen) - 1, STEPS)
        assert "".join(result.tapes["t"]) == "".join(last.tape).strip(".")


def test_other_objects_are_refused():
    with pytest.raises(tm2rnn.InputError, match=r"not str\n.*DFA, NFA"):
        tm2rnn.from_automata("a*")


def searched(transitions, word, accepts):
    """As JFLAP does: whether any configuration with nothing left to read is an accepting one."""
    configurations = {(transitions[0][0], word, "Z")}
    for _ in range(STEPS // 3):
        if any(not rest and accepts(state, stack) for state, rest, stack in configurations):
            return True
        configurations = {
            (target, rest[len(read) :], push + stack[len(pop) :])
            for state, rest, stack in configurations
            for source, target, read, pop, push in transitions
            if source == state and rest.startswith(read) and stack.startswith(pop)
        }
    return False


def random_word(random, symbols):
    return "".join(random.choices(symbols, k=random.choice([0, 1, 1, 1, 2])))


@pytest.mark.parametrize("seed", range(25))
def test_a_finite_automaton_with_words_and_lambda_moves_is_determinised(seed):
    random = Random(seed)
    arrows = [(*random.choices("pqrs", k=2), random_word(random, "ab")) for _ in range(8)]
    final = sorted(some_of(random, "pqrs"))
    spec = tm2rnn.parse(jflap("fa", arrows, final=final))
    transitions = [(*arrow, "", "") for arrow in arrows]

    assert isinstance(spec, tm2rnn.Realtime)
    assert verdicts(spec) == [searched(transitions, w, lambda q, _: q in final) for w in WORDS]


def conflict(one, other):
    return one[0] == other[0] and all(
        one[at].startswith(other[at]) or other[at].startswith(one[at]) for at in (2, 3)
    )


@pytest.mark.parametrize("seed", range(60))
def test_a_pushdown_automaton_with_words_agrees_with_a_plain_search(seed):
    random, transitions = Random(seed), []
    for _ in range(25):
        words = (random_word(random, symbols) for symbols in ("ab", "ZX", "ZX"))
        drawn = (*random.choices("pqr", k=2), *words)
        if not any(conflict(drawn, each) for each in transitions):
            transitions.append(drawn)
    final = sorted(some_of(random, "pqr"))
    accept_by, accepts = random.choice(
        [("final-state", lambda state, _: state in final), ("empty-stack", lambda _, s: not s)]
    )

    spec = tm2rnn.parse(jflap("pda", transitions, final=final), accept_by=accept_by)

    assert verdicts(spec) == [searched(transitions, word, accepts) for word in WORDS]


def test_a_range_is_a_choice_and_a_comma_is_not():
    spec = tm2rnn.parse(jflap("fa", [("s", "f", "[0-9]"), ("s", "f", "a,b")], final=["f"]))

    assert members(spec, ["0", "7", "a", "b", "a,b", "[0-9]", "7 "]) == ["0", "7", "a,b"]


def test_an_automaton_that_reads_the_boundary_becomes_an_ordinary_machine():
    spec = tm2rnn.parse(jflap("fa", [("s", "s", "a"), ("s", "f", "$")], final=["f"]))

    assert members(spec, ["a$", "$", "a", "$a", "b$"]) == ["a$", "$"]


def test_an_automaton_with_no_transition_and_no_final_state_still_gives_verdicts():
    text = '<structure><type>fa</type><state id="0"><initial/></state></structure>'

    assert [each.accepted for each in tm2rnn.score(tm2rnn.parse(text), ["", "z"]).scores] == [
        False,
        False,
    ]


def test_determinising_stops_at_its_limit():
    guess = [("s", "s", "[a-b]"), ("s", "0", "a")]
    count = [(str(n), str(n + 1), "[a-b]") for n in range(40)]

    with pytest.raises(tm2rnn.SpecError, match="limit of 10,000 more states"):
        tm2rnn.parse(jflap("fa", guess + count, final=["40"]))


def test_lambda_moves_on_one_state_are_bounded_when_the_stacks_that_can_arise_say_so():
    loop = [("s", "s", "a", "Z", "XXZ"), ("s", "s", "", "X", ""), ("s", "f", "b", "Z", "Z")]
    spec = tm2rnn.parse(jflap("pda", loop, final=["f"]))

    assert isinstance(spec, tm2rnn.Realtime)
    assert members(spec) == ["b", "ab", "aab", "aaab", "aaaab"]


def test_lambda_moves_that_drain_the_stack_need_an_ordinary_machine():
    drain = [("s", "s", "a", "", "X"), ("s", "t", "b", "", ""), ("t", "t", "", "X", "")]
    spec = tm2rnn.parse(jflap("pda", [*drain, ("t", "t", "", "Z", "")]), accept_by="empty-stack")

    assert spec.input_store.kind == "stack"
    assert members(spec, [*WORDS, "abc", "c"]) == ["b", "ab", "aab", "aaab", "aaaab"]


def test_a_pop_too_deep_to_fold_needs_an_ordinary_machine():
    fill = [("s", "s", "a", "", "A"), ("s", "s", "b", "", "B")]
    spec = tm2rnn.parse(
        jflap("pda", [*fill, ("s", "t", "c", "", ""), ("t", "f", "", "AB" * 6, "")], final=["f"])
    )

    assert isinstance(spec, tm2rnn.Machine)
    assert members(spec, ["ba" * 6 + "c", "ab" * 6 + "c"]) == ["ba" * 6 + "c"]


def test_a_final_state_in_the_middle_of_lambda_moves_accepts():
    chain = [("s", "f", "a", "", ""), ("f", "t", "", "", ""), ("t", "s", "", "", "")]
    spec = tm2rnn.parse(jflap("pda", [*chain, ("s", "s", "b", "", "")], final=["f"]))

    assert isinstance(spec, tm2rnn.Realtime)
    assert members(spec) == [word for word in WORDS if word.endswith("a")]
