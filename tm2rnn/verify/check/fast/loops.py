"""The compiled loop that checks a machine. It stops at the first step that it cannot confirm.

The kernel sums the layout's forms as read-outs. The indicators of the interpreter's state and rule
must be 1, all other indicators must be 0, and stores.py compares the stores. A loop that has
stopped can be started again at the same step.
"""

from typing import NamedTuple

from tm2rnn.core.jit import Loop, Words, called, inlined
from tm2rnn.runtime.backends.kernel import statuses
from tm2rnn.runtime.backends.kernel.pattern_step import (
    STEPS_BETWEEN_TRIES,
    Patterns,
    enter,
    find_edge,
    leave,
    take_edge,
)
from tm2rnn.runtime.backends.kernel.statuses import ENDED, NEEDS_PATTERN, OK
from tm2rnn.runtime.backends.kernel.step import (
    STEPS,
    UNTIL,
    Layer,
    State,
    activate,
    is_padding,
    next_token,
    scatter,
)
from tm2rnn.runtime.backends.kernel.values import can_shift_up
from tm2rnn.specs.interpreters.table_step import (
    IS_FULL,
    JOURNAL_LENGTH,
    NONE,
    ON_TOKEN,
    RULE,
    STATE,
    Memory,
    RuleTables,
    apply_rule,
    choose,
)
from tm2rnn.verify.check.fast.stores import (
    BY_CHANGE,
    CONFIRMED,
    IN_FULL,
    Numbers,
    change_of,
    stores_match,
)

UNCONFIRMED, NEEDS_CELLS = statuses.FIRST_UNUSED, statuses.FIRST_UNUSED + 1

HOW, PHASE, READ, LENGTH, ACCEPTS = range(5)
"""The slots of `Comparison.counts`: how to compare the stores; a machine's phase; the tokens that
the interpreter has read, and has in all; and whether it accepts."""
COUNTS = 5

RUNNING, HALTING, HALTED = range(3)

OVERFLOW_ROW, HALT_ROW, ACCEPT_ROW = range(3)
"""The first read-outs, of which a reader of tokens has only the first."""

STATE_NOTE, RULE_NOTE, RULE_MEMO, TAKEN_MEMO, FIRST_NUMBER_NOTE = range(1, 6)
"""How far before an edge its notes lie. Each number has three: see `_edge_matches`.

The loop writes the memos, which say what it has last found to match the other notes."""
ONE_POINT = 2**62


class Plan(NamedTuple):
    """What the read-outs mean. They are indicators, numbers, lengths and then answers."""

    state_rows: Words
    rule_rows: Words  # By choice; NONE where the network has no such rule.
    numbers: Numbers
    lengths: int
    limits: Words  # For each length of a bounded store.


class Comparison(NamedTuple):
    counts: Words


@Loop
def confirm_machine(
    tables: tuple[Layer, Patterns, RuleTables, Plan, Words],
    row: tuple[State, Memory, Comparison],
    steps: int,
) -> int:
    """The last table says which states accept.

    A streamed input is loaded in the steps before 0. The host starts the phase HALTING.
    """
    (layer, patterns, rules, plan, accepting), (state, memory, (counts,)) = tables, row
    stop, next_try, first = state.counts[STEPS] + steps, 0, layer.matrix.neurons
    while state.counts[STEPS] < stop:
        step = state.counts[STEPS]
        if memory.counts[IS_FULL]:
            return NEEDS_CELLS
        status = scatter(layer, state, next_token(layer, state))
        if status != OK:
            return status
        if step < 0 or counts[PHASE] != RUNNING:
            if counts[PHASE] == HALTING:
                counts[PHASE] = HALTED
            elif not _are_zero(state, first + OVERFLOW_ROW, first + HALT_ROW + 1):
                return UNCONFIRMED
            if step == state.counts[UNTIL]:
                return ENDED
            activate(layer, state)
            continue

        rule = memory.counts[RULE] = choose(rules, memory, ON_TOKEN)
        counts[ACCEPTS] = rule == NONE and accepting[memory.counts[STATE]] != 0
        state.heads[first + ACCEPT_ROW] -= counts[ACCEPTS] << layer.format.fraction_bits
        rule_row = first + HALT_ROW if rule == NONE else plan.rule_rows[rule]
        is_last = rule == NONE or step == state.counts[UNTIL]
        how = IN_FULL if is_last else counts[HOW]
        if not (
            indicators_match(layer, plan, state, plan.state_rows[memory.counts[STATE]], rule_row)
            and is_within_bounds(layer, plan, state)
            and stores_match(layer, rules, plan.numbers, state, memory, how)
        ):
            return UNCONFIRMED
        counts[HOW] = CONFIRMED
        if is_last:
            return ENDED

        last = min(stop, state.counts[UNTIL]) - 1
        if patterns.are_used and next_try <= step < last and is_padding(state):
            if _follow_patterns(tables, row, last) == NEEDS_PATTERN:
                return NEEDS_PATTERN
            next_try = max(step + STEPS_BETWEEN_TRIES, state.counts[STEPS] + 1)
            continue
        memory.counts[JOURNAL_LENGTH], counts[HOW] = 0, BY_CHANGE
        apply_rule(rules, memory, rule)
        activate(layer, state)
    return OK


@inlined
def _are_zero(state: State, first_row: int, end_row: int) -> bool:
    anything = 0
    for row in range(first_row, end_row):
        anything |= state.heads[row] | state.are_long[row]
    return not anything


@inlined
def indicators_are_zero(layer: Layer, plan: Plan, state: State) -> bool:
    return _are_zero(state, layer.matrix.neurons, plan.numbers.first_row)


@inlined
def indicators_match(layer: Layer, plan: Plan, state: State, state_row: int, rule_row: int) -> bool:
    if rule_row == NONE:
        return False
    state.heads[state_row] -= 1 << layer.format.fraction_bits
    state.heads[rule_row] -= 1 << layer.format.fraction_bits
    return indicators_are_zero(layer, plan, state)


@inlined
def is_within_bounds(layer: Layer, plan: Plan, state: State) -> bool:
    """An overflow is left to Python, as it ends the check."""
    for length in range(plan.lengths):
        row = plan.numbers.first_row + plan.numbers.total + length
        rounded_up = -(-state.heads[row] >> layer.format.fraction_bits)
        if state.are_long[row] or rounded_up > plan.limits[length]:
            return False
    return True


@inlined
def _follow_patterns(
    tables: tuple[Layer, Patterns, RuleTables, Plan, Words],
    row: tuple[State, Memory, Comparison],
    stop: int,
) -> int:
    """Carries the induction on from a confirmed step. The indicators are in the edges' notes."""
    (layer, patterns, rules, plan, _), (state, memory, (counts,)) = tables, row
    status, cursor = enter(layer, patterns, state)
    if status != OK:
        return status
    book, step = patterns.book, state.counts[STEPS]
    while step < stop and not memory.counts[IS_FULL]:
        status, edge = find_edge(layer, patterns, state, cursor)
        rule = choose(rules, memory, ON_TOKEN)
        if status != OK or rule == NONE:
            break
        if book[edge - RULE_MEMO] != rule:
            rows = plan.state_rows[memory.counts[STATE]], plan.rule_rows[rule]
            if (book[edge - STATE_NOTE], book[edge - RULE_NOTE]) != rows:
                break
            book[edge - RULE_MEMO] = rule
        memory.counts[JOURNAL_LENGTH] = 0
        # The rule and what its actions took determine the changes, so each pair is compared once.
        taken = apply_rule(rules, memory, rule)
        cursor, step = take_edge(patterns, cursor, edge), step + 1
        if book[edge - TAKEN_MEMO] != taken:
            if not _edge_matches(layer, patterns, rules, plan.numbers, memory, edge):
                counts[HOW] = IN_FULL
                break
            book[edge - TAKEN_MEMO] = taken if rules.radix else NONE
    leave(layer, patterns, state, cursor, step)
    return status


@called
def _edge_matches(
    layer: Layer, patterns: Patterns, rules: RuleTables, numbers: Numbers, memory: Memory, edge: int
) -> bool:
    """Whether the edge changes each number as the step just taken has changed its store.

    A number's notes are the power of two by which the edge multiplies it, and a point on that line:
    its head before and after. The power is ONE_POINT if the edge is only taken at that point.
    """
    bits = layer.format.fraction_bits
    for number in range(numbers.total):
        notes = edge - FIRST_NUMBER_NOTE - 3 * number
        power, before, after = (
            patterns.book[notes],
            patterns.book[notes - 1],
            patterns.book[notes - 2],
        )
        fits, up, down, offset, _ = change_of(rules, numbers, memory, number)
        gained, lost = max(up - down, 0), max(down - up, 0)
        if not (
            fits
            and power in (ONE_POINT, up - down)
            and down <= bits
            and can_shift_up(offset, bits - down)
            and can_shift_up(before, gained)
            and not before & ((1 << lost) - 1)
            and (before << gained >> lost) + (offset << (bits - down)) == after
        ):
            return False
    return True
