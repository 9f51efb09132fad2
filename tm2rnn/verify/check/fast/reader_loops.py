"""The compiled loops that check a reader of tokens, in the manner of loops.py.

h_(k+1) has the answers after k tokens, and the stores after k - 1. h_0 has neither.
"""

from typing import NamedTuple

from tm2rnn.core.jit import Loop, Words, inlined
from tm2rnn.core.lookup import Lookup, value_for
from tm2rnn.runtime.backends.kernel.statuses import ENDED, OK
from tm2rnn.runtime.backends.kernel.step import (
    FIRST_TOKEN,
    STEPS,
    UNTIL,
    Layer,
    State,
    activate,
    next_token,
    scatter,
)
from tm2rnn.specs.interpreters.table_language import (
    MatchMemory,
    RunTables,
    describe_moves,
    extend_match,
)
from tm2rnn.specs.interpreters.table_step import (
    ACCEPT,
    EMIT,
    IS_FULL,
    NONE,
    PREDICT,
    RULE,
    STATE,
    Memory,
    RuleTables,
    choose,
    read_token,
)
from tm2rnn.verify.check.fast.loops import (
    ACCEPTS,
    HOW,
    LENGTH,
    NEEDS_CELLS,
    READ,
    UNCONFIRMED,
    Comparison,
    Plan,
    indicators_are_zero,
    indicators_match,
    is_within_bounds,
)
from tm2rnn.verify.check.fast.stores import BY_CHANGE, IN_FULL, stores_match

NEEDS_ANSWER = NEEDS_CELLS + 1
"""A further status: the state's key is one that `Answers.known` lacks."""

RIGHT_ANSWER, WRONG_ANSWER = 1, 2

CLAUSE_WORDS = 3
"""What a realtime machine adds to a key: two clauses, and its verdict."""


class Answers(NamedTuple):
    """Logits are long numbers, which Python must compare, but they seldom take a new value.

    A key is the read-outs that determine the network's answers, and then whatever determines the
    interpreter's. `known` says for each key so far whether the two agree.
    """

    known: Lookup
    tokens: Words  # The interpreter's number for each column of U.
    boundary_row: int  # That of the rule `$`.


@Loop
def confirm_realtime(
    tables: tuple[Layer, RuleTables, Plan, Answers],
    row: tuple[State, Memory, Comparison],
    steps: int,
) -> int:
    """A machine with stores is given one token more than its input, to show its last stores."""
    (layer, rules, plan, answers), (state, memory, (counts,)) = tables, row
    stop = state.counts[STEPS] + steps
    while state.counts[STEPS] < stop:
        step = state.counts[STEPS]
        if memory.counts[IS_FULL]:
            return NEEDS_CELLS
        status = scatter(layer, state, next_token(layer, state))
        if status != OK:
            return status
        if step and not (is_within_bounds(layer, plan, state) and _start_key(layer, plan, state)):
            return UNCONFIRMED

        if counts[READ] < step - 1:
            how = IN_FULL if step == state.counts[UNTIL] else counts[HOW]
            is_stuck = memory.counts[STATE] == NONE
            if not (is_stuck or stores_match(layer, rules, plan.numbers, state, memory, how)):
                return UNCONFIRMED
            if counts[READ] == counts[LENGTH]:
                return ENDED
            read_token(rules, memory, _last_token(layer, answers, state))
            counts[READ], counts[HOW] = step - 1, BY_CHANGE

        if step:
            if not _describe_realtime(layer, rules, plan, answers, state, memory, counts):
                return UNCONFIRMED
            status = _look_up(answers, state, counts)
            if status != OK:
                return status
        activate(layer, state)
    return OK


@inlined
def _describe_realtime(
    layer: Layer,
    rules: RuleTables,
    plan: Plan,
    answers: Answers,
    state: State,
    memory: Memory,
    counts: Words,
) -> bool:
    """Adds the clauses that apply to the key, and says whether the indicators match."""
    if memory.counts[STATE] == NONE:
        counts[ACCEPTS] = False
        return indicators_are_zero(layer, plan, state)
    counts[ACCEPTS] = choose(rules, memory, ACCEPT) != NONE
    for clauses in range(PREDICT, EMIT + 1):
        _append(state.key, choose(rules, memory, clauses))
    rule = memory.counts[RULE]
    rule_row = answers.boundary_row if rule == NONE else plan.rule_rows[rule]
    return indicators_match(layer, plan, state, plan.state_rows[memory.counts[STATE]], rule_row)


@Loop
def confirm_language(
    tables: tuple[Layer, RunTables, Plan, Answers],
    row: tuple[State, MatchMemory, Comparison],
    steps: int,
) -> int:
    (layer, runs, plan, answers), (state, match, (counts,)) = tables, row
    stop = state.counts[STEPS] + steps
    while state.counts[STEPS] < stop:
        step = state.counts[STEPS]
        status = scatter(layer, state, next_token(layer, state))
        if status != OK:
            return status
        if step:
            is_sound = is_within_bounds(layer, plan, state) and indicators_are_zero(
                layer, plan, state
            )
            if not (is_sound and _start_key(layer, plan, state)):
                return UNCONFIRMED
            if counts[READ] < step - 1:
                if not extend_match(runs, match, _last_token(layer, answers, state)):
                    return UNCONFIRMED
                counts[READ] = step - 1
            counts[ACCEPTS] = describe_moves(runs, match, state.key)
            status = _look_up(answers, state, counts)
            if status != OK:
                return status
        activate(layer, state)
    return OK


@inlined
def _last_token(layer: Layer, answers: Answers, state: State) -> int:
    return int(answers.tokens[layer.tokens[state.counts[FIRST_TOKEN] + state.counts[STEPS] - 1]])


@inlined
def _append(key: Words, word: int) -> None:
    key[0] += 1
    key[key[0]] = word


@inlined
def _start_key(layer: Layer, plan: Plan, state: State) -> bool:
    """False if one of the network's answers is too long for a key."""
    first, are_long = plan.numbers.first_row + plan.numbers.total + plan.lengths, 0
    state.key[0] = length = layer.matrix.height - first
    for at in range(length):
        state.key[1 + at] = state.heads[first + at]
        are_long |= state.are_long[first + at]
    return not are_long


@inlined
def _look_up(answers: Answers, state: State, counts: Words) -> int:
    """Ends the key with the verdict, and returns the status of the step."""
    _append(state.key, counts[ACCEPTS])
    known = value_for(answers.known, state.key)
    if known != RIGHT_ANSWER:
        return UNCONFIRMED if known == WRONG_ANSWER else NEEDS_ANSWER
    return ENDED if state.counts[STEPS] == state.counts[UNTIL] else OK
