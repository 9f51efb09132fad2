"""Plans for machines that run until no rule applies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Example, Rule, Store
from tm2rnn.strategies.plans import PICKS, Slots, flags, optional, pick, slot_numbers, slots
from tm2rnn.strategies.plans.decisions import Decision, decisions
from tm2rnn.strategies.plans.stores import Loop, Move, Sizes, draw_stores, moves, using_every_store

_MOST_POPS = 3


class _StatePlan(NamedTuple):
    accepts: bool
    loop: Loop | None
    decision: Decision[Move] | None
    """None in a state that halts."""


class _ExamplePlan(NamedTuple):
    symbols: Sequence[int]
    head: int

    def build(self, store: Store) -> Example:
        if not store.kind.has_symbols:
            return Example(str(len(self.symbols)))
        text = "".join(pick(store.symbols, number) for number in self.symbols)
        return Example(text, self.head % (len(text) + 1) if store.kind.has_head else 0)


def draw_machines(sizes: Sizes) -> SearchStrategy[Machine]:
    rules = decisions(moves(sizes), sizes.stores, depth=3, gaps=2)
    some_store = slot_numbers(sizes.stores)
    loops = st.builds(Loop, some_store, st.integers(1, 12), st.booleans())
    first = st.builds(_StatePlan, flags(20), optional(loops, 55), rules)
    later = st.builds(_StatePlan, flags(30), optional(loops, 30), optional(rules, 92))
    return st.builds(
        partial(_build, sizes.is_lively),
        flags(75 * sizes.is_lively),
        draw_stores(sizes),
        slots(first, optional(later, 70), sizes.states, _StatePlan(False, None, None)),
        optional(some_store, 40),
        optional(some_store, 60),
        optional(st.builds(_ExamplePlan, st.lists(PICKS, max_size=8), PICKS), 30),
    )


def _build(
    is_lively: bool,
    is_reader: bool,
    stores: Slots[Store],
    states: Slots[_StatePlan],
    input_slot: int | None,
    output_slot: int | None,
    example: _ExamplePlan | None,
) -> Machine:
    """In a *reader*, every rule takes a step through the input, until that is used up."""
    named = {f"q{at}": state for at, state in enumerate(states.parts)}
    through = Loop(input_slot or 0, 0, _holds_a_count(stores, input_slot or 0))
    rules = tuple(
        rule
        for at, state in enumerate(states.parts)
        for rule in (
            _lively_rules(at, states, stores, through, is_reader)
            if is_lively and (is_reader or not at)
            else _rules(at, states, stores, state.loop)
        )
    )
    accept = tuple(name for name, state in named.items() if state.accepts)
    if is_lively:
        reached = {rule.target for rule in rules if rule.state == "q0"} or {"q0"}
        accept += () if reached & set(accept) else (max(reached),)
        rules = using_every_store(rules, stores.parts)
    mentioned = {rule.state for rule in rules}.union(accept)

    def store_name(slot: int | None) -> str | None:
        return stores[slot].name if stores.parts and slot is not None else None

    machine = Machine(
        "m",
        stores=tuple(stores.parts),
        start="q0",
        rules=rules,
        halt=tuple(name for name in named if name not in mentioned),
        accept=accept,
        input=store_name(input_slot) if store_name(input_slot) != store_name(0) else None,
        output=store_name(output_slot),
    )
    if example and machine.input_store:
        return replace(machine, examples=(example.build(machine.input_store),))
    return machine


def _holds_a_count(stores: Slots[Store], slot: int) -> bool:
    return bool(stores.parts) and not stores[slot].kind.has_symbols


def _lively_rules(
    at: int, states: Slots[_StatePlan], stores: Slots[Store], through: Loop, is_reader: bool
) -> Iterator[Rule]:
    """Every rule steps through the input. Unless it is a reader, the next state follows."""
    name, decision = f"q{at}", states.parts[at].decision
    if not (loop := through.exit_and_step(stores)):
        yield from _rules(at, states, stores, None)
        return
    is_done, step = loop
    cases = (
        [x for x in decision.cases(stores, unless=is_done) if x[0] != "otherwise"]
        if decision
        else []
    )
    only_step = Decision(Move(0, ()), None).cases(stores, unless=is_done)
    for guards, move in cases or only_step:
        drawn = move.actions_on(stores, _MOST_POPS)
        harmless = (a for a in drawn if a.store != step.store or a.verb == "write")
        target = f"q{states.position(move.target)}" if is_reader else name
        yield Rule(name, guards, target, (*harmless, step))
    if not is_reader and at + 1 < len(states.parts):
        yield Rule(name, (is_done,), f"q{at + 1}", ())


def _rules(
    at: int, states: Slots[_StatePlan], stores: Slots[Store], planned: Loop | None
) -> Iterator[Rule]:
    name, state = f"q{at}", states.parts[at]
    if not state.decision:
        return
    if not (loop := planned.exit_and_step(stores) if planned else None):
        for guards, move in state.decision.cases(stores):
            actions = tuple(move.actions_on(stores, _MOST_POPS))
            yield Rule(name, guards, f"q{states.position(move.target)}", actions)
        return
    (is_done, step), has_exit = loop, at + 1 < len(states.parts)
    for guards, move in state.decision.cases(stores, unless=is_done):
        # The last state halts when its loop is done, which `otherwise` would prevent.
        if has_exit or guards != "otherwise":
            drawn = move.actions_on(stores, _MOST_POPS)
            harmless = (a for a in drawn if a.store != step.store or a.verb == "write")
            yield Rule(name, guards, name, (*harmless, step))
    if has_exit:
        yield Rule(name, (is_done,), f"q{at + 1}", ())
