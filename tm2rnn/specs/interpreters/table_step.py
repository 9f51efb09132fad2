"""A second interpreter of rules, as compiled code over tables. rule_tables.py fills the tables.

A cell holds a symbol's *code*, and 0 is a blank or the nothing in an empty stack or queue. Each
store has a ring of cells, of which it uses those from its `low` to its `high`:

    stack     low is 0, and holds a 0. The top is at high
    queue     the front is at low. High is just past the back, and holds a 0
    tape      the head is at its position, and all the cells outside are blank
    counter   has no cells. High is the count
"""

from typing import NamedTuple

from tm2rnn.core.jit import Words, inlined

NONE = -1

PUSH, POP, ENQUEUE, DEQUEUE, WRITE, LEFT, RIGHT, ADD, SUBTRACT = range(9)

STATE, RULE, JOURNAL_LENGTH, IS_FULL = range(4)
"""The slots of `Memory.counts`. Once IS_FULL is set, the rings must grow before the next step."""
COUNTS = 4

ON_TOKEN, SILENT, ACCEPT, PREDICT, EMIT = range(5)
"""Each state has these lists of choices. A machine's rules are all in the first."""
LISTS = 5

OUTSIDE, INSIDE, BY_TABLE = range(3)


class Guards(NamedTuple):
    """A guard tests what is seen of a store: against a range, or else at `passes[low + seen]`."""

    stores: Words  # The number after the last store stands for the token.
    methods: Words
    lows: Words
    highs: Words
    passes: Words


class Actions(NamedTuple):
    stores: Words
    opcodes: Words
    operands: Words  # A code or an amount.


class Rings(NamedTuple):
    starts: Words
    masks: Words
    spans: Words  # The most that high may exceed low by, and leave room for one more step.


class RuleTables(NamedTuple):
    """A *choice* is a rule or a clause. Each `first_x` gives slices of the table of x."""

    stores: int
    radix: int  # For `apply_rule`; or 0 if its number would not fit a word, and so means nothing.
    first_choice: Words
    first_guard: Words
    first_action: Words
    targets: Words
    guards: Guards
    actions: Actions
    rings: Rings


class Memory(NamedTuple):
    counts: Words
    seen: Words  # For each store, the code in view or the count; and then the token.
    positions: Words
    lows: Words
    highs: Words
    cells: Words
    # For each action of this step, its number and then what it took: the code that was popped,
    # overwritten or carried across the head, or else the amount subtracted.
    journal: Words


@inlined
def choose(tables: RuleTables, memory: Memory, among: int) -> int:
    """The first choice in one of the state's lists whose guards all pass, or else NONE."""
    guards, listed = tables.guards, LISTS * memory.counts[STATE] + among
    for choice in range(tables.first_choice[listed], tables.first_choice[listed + 1]):
        for at in range(tables.first_guard[choice], tables.first_guard[choice + 1]):
            seen, method = memory.seen[guards.stores[at]], guards.methods[at]
            if method == BY_TABLE:
                if not guards.passes[guards.lows[at] + seen]:
                    break
            elif (guards.lows[at] <= seen <= guards.highs[at]) != method:
                break
        else:
            return choice
    return NONE


@inlined
def cell_at(tables: RuleTables, store: int, index: int) -> int:
    place: int = tables.rings.starts[store] + (index & tables.rings.masks[store])
    return place


@inlined
def apply_rule(tables: RuleTables, memory: Memory, rule: int) -> int:
    """Adds to the journal. Returns the rule and all that it took, as the digits of one number."""
    entries, summary = memory.counts[JOURNAL_LENGTH], rule + 1
    for action in range(tables.first_action[rule], tables.first_action[rule + 1]):
        store, operand = tables.actions.stores[action], tables.actions.operands[action]
        taken = _act(tables, memory, store, tables.actions.opcodes[action], operand)
        memory.journal[2 * entries], memory.journal[2 * entries + 1] = action, taken
        entries, summary = entries + 1, summary * tables.radix + taken
    memory.counts[JOURNAL_LENGTH], memory.counts[STATE] = entries, tables.targets[rule]
    return summary


@inlined
def _act(tables: RuleTables, memory: Memory, store: int, opcode: int, operand: int) -> int:
    cells, seen = memory.cells, memory.seen[store]
    if opcode == WRITE:
        cells[cell_at(tables, store, memory.positions[store])] = memory.seen[store] = operand
        return int(seen)
    if opcode in (LEFT, RIGHT):
        _move_head(tables, memory, store, 1 if opcode == RIGHT else -1)
        return int(seen if opcode == RIGHT else memory.seen[store])

    low, high, taken = memory.lows[store], memory.highs[store], 0
    if opcode == PUSH:
        high += 1
        cells[cell_at(tables, store, high)] = seen = operand
    elif opcode == POP:
        high, taken = high - (high > low), seen
        seen = cells[cell_at(tables, store, high)]
    elif opcode == ENQUEUE:
        cells[cell_at(tables, store, high)], cells[cell_at(tables, store, high + 1)] = operand, 0
        high, seen = high + 1, seen or operand
    elif opcode == DEQUEUE:
        low, taken = low + (high > low), seen
        seen = cells[cell_at(tables, store, low)]
    else:
        taken = min(operand, seen) if opcode == SUBTRACT else 0
        high = seen = seen - taken if opcode == SUBTRACT else seen + operand
    memory.seen[store] = seen
    _set_span(tables, memory, store, low, high)
    return int(taken)


@inlined
def _move_head(tables: RuleTables, memory: Memory, store: int, by: int) -> None:
    low, high, left = memory.lows[store], memory.highs[store], memory.positions[store]
    position = memory.positions[store] = left + by
    if left in (low, high):
        if not low <= position <= high:
            memory.cells[cell_at(tables, store, position)] = 0
            low, high = min(low, position), max(high, position)
        # A blank that is left at an end is dropped, so that a drifting head takes no more room.
        if not memory.seen[store]:
            low, high = low + (left == low), high - (left == high)
        _set_span(tables, memory, store, low, high)
    memory.seen[store] = memory.cells[cell_at(tables, store, position)]


@inlined
def _set_span(tables: RuleTables, memory: Memory, store: int, low: int, high: int) -> None:
    memory.lows[store], memory.highs[store] = low, high
    if high - low > tables.rings.spans[store]:
        memory.counts[IS_FULL] = True


@inlined
def read_token(tables: RuleTables, memory: Memory, token: int) -> None:
    """One step of a realtime machine, with all its silent rules. It is stuck in the state NONE."""
    memory.counts[JOURNAL_LENGTH], memory.seen[tables.stores] = 0, token
    if memory.counts[STATE] == NONE:
        return
    rule = memory.counts[RULE] = choose(tables, memory, ON_TOKEN)
    if rule == NONE:
        memory.counts[STATE] = NONE
    while rule != NONE:
        apply_rule(tables, memory, rule)
        rule = choose(tables, memory, SILENT)
