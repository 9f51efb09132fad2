"""Plans for machines that run until no rule applies."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from tm2rnn.drawing.decisions import Decision, cases, decisions
from tm2rnn.drawing.plans import PICKS, Slots, chances, optional, pick, slot_numbers
from tm2rnn.drawing.stores import (
    Move,
    Sizes,
    StorePlan,
    build_actions,
    build_stores,
    moves,
    store_plans,
)
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Counter, Example, Rule, Store, Tape

_MOST_POPS = 3


class _StatePlan(NamedTuple):
    accepts: bool
    decision: Decision[Move] | None
    """None in a state that halts."""


class _ExamplePlan(NamedTuple):
    symbols: Sequence[int]
    head: int


def draw_machines(sizes: Sizes) -> SearchStrategy[Machine]:
    deciding = decisions(moves(sizes), sizes.stores, depth=3, gaps=3)
    first = st.builds(_StatePlan, chances(20), deciding)
    later = optional(st.builds(_StatePlan, chances(30), optional(deciding, 92)), 65)
    some_store = slot_numbers(sizes.stores)
    return st.builds(
        _build,
        store_plans(sizes),
        st.tuples(first, *[later] * (sizes.states - 1)),
        optional(some_store, 40),
        optional(some_store, 60),
        optional(st.builds(_ExamplePlan, st.lists(PICKS, max_size=8), PICKS), 30),
    )


def _build(
    store_slots: Sequence[StorePlan | None],
    state_slots: Sequence[_StatePlan | None],
    input_slot: int | None,
    output_slot: int | None,
    example: _ExamplePlan | None,
) -> Machine:
    stores = build_stores(store_slots)
    names = Slots(state_slots, lambda position, _: f"q{position}")
    states = dict(zip(names.parts, filter(None, state_slots), strict=True))
    rules = tuple(
        Rule(name, guards, names[move.target], tuple(build_actions(move, stores, _MOST_POPS)))
        for name, state in states.items()
        if state.decision
        for guards, move in cases(state.decision, stores)
    )
    accept = tuple(name for name, state in states.items() if state.accepts)
    known = {rule.state for rule in rules}.union(accept)

    def store_name(slot: int | None) -> str | None:
        return stores[slot].name if stores.parts and slot is not None else None

    machine = Machine(
        "m",
        stores=tuple(stores.parts),
        start="q0",
        rules=rules,
        halt=tuple(name for name in states if name not in known),
        accept=accept,
        input=store_name(input_slot) if store_name(input_slot) != store_name(0) else None,
        output=store_name(output_slot),
    )
    if example and machine.input_store:
        return replace(machine, examples=(_example(example, machine.input_store),))
    return machine


def _example(plan: _ExamplePlan, store: Store) -> Example:
    if isinstance(store, Counter):
        return Example(str(len(plan.symbols)))
    text = "".join(pick(store.symbols, number) for number in plan.symbols)
    return Example(text, plan.head % (len(text) + 1) if isinstance(store, Tape) else 0)
