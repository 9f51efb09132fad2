"""The compact lowering, for a realtime machine that only asks whether its counters are 0.

Its invariant is that of realtime_to_circuit.py. A count is whole, so a test for 0 costs nothing
inside an AND, and a test for more than 0 is the difference:

    AND(x, c = 0) = relu(x - c)            AND(x, c > 0) = x - AND(x, c = 0)

So counters need no thresholds. Beside one unit for each transition and each counter, there is only
"now in state q, with these counters at 0", which both the clauses and the next step's guards read.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations
from typing import TypeAlias, cast

from tm2rnn.compiler.builder import Builder, Term, UnitDraft
from tm2rnn.compiler.lowering.conditions import holds
from tm2rnn.compiler.lowering.realtime_to_circuit import realtime_circuit, states_and_rules
from tm2rnn.core.affine import Affine, combine, total
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.core.ranges import EVERYTHING, Range, Ranges, intersect
from tm2rnn.ir.certificate import Account, Fact, Holds, Stored
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.layout.encodings.base import InputTest
from tm2rnn.ir.layout.encodings.unary import Unary
from tm2rnn.ir.layout.model import StoreLayout
from tm2rnn.ir.stack_machine.model import (
    OPENING,
    TOKEN,
    Case,
    Cell,
    Condition,
    CounterEffect,
    StackMachine,
    Transition,
)

_ZERO: Ranges = (Range(0, 0),)
_POSITIVE: Ranges = (Range(1, None),)
# Each such test in a guard doubles the units that it reads.
_MOST_POSITIVE_TESTS = 3

_ZeroTests: TypeAlias = tuple[tuple[int, int], ...]
"""Counters, each with the count from which a transition leaves it at 0."""


def only_tests_for_zero(machine: StackMachine) -> bool:
    """Whether all stores are counters, tested only against 0, and never decremented at 0."""
    clauses = chain(machine.accept or (), machine.predict or (), machine.emit)
    guarded: Iterator[Case | Transition] = chain(clauses, machine.transitions)
    allowed = (_on_counters(each.condition or {}) for each in guarded)
    return (
        all(register.is_counter for register in machine.registers)
        and all(
            set(tests.values()) <= {_ZERO, _POSITIVE}
            and list(tests.values()).count(_POSITIVE) <= _MOST_POSITIVE_TESTS
            for tests in allowed
        )
        and all(
            machine.never_overdraws
            or _effect(each, counter).down <= (_guard_on(each, counter) == _POSITIVE)
            for each in machine.transitions
            for counter in each.effects
        )
    )


def lower_counters_to_circuit(machine: StackMachine, builder: Builder) -> Circuit:
    return _Lowering(machine, builder).circuit()


class _Lowering:
    def __init__(self, machine: StackMachine, builder: Builder) -> None:
        self._machine, self._builder = machine, builder
        self._fires: dict[int, UnitDraft] = {}
        self._entering: dict[str, list[int]] = {state: [] for state in machine.states}
        for state, indices in machine.leaving.items():
            for position, index in enumerate(indices, start=1):
                name = ["boundary"] if state == OPENING else [state, f"rule{position}"]
                self._fires[index] = builder.declare(*name)
                self._entering[machine.transitions[index].target].append(index)
        self._counts = [
            builder.declare(register.store, "count", is_count=True)
            for register in machine.registers
        ]
        self._zeros: dict[tuple[str, frozenset[int]], Affine[str]] = {}
        self._zero_units: list[tuple[UnitDraft, _ZeroTests, Sequence[int]]] = []

    def circuit(self) -> Circuit:
        machine, builder = self._machine, self._builder
        enabled = [self._holds(each.state, each.condition or {}) for each in machine.transitions]
        accept, predict, emit = (
            [self._holds(case.state, case.condition) for case in cases or ()]
            for cases in (machine.accept, machine.predict, machine.emit)
        )

        changes: list[list[Term]] = [[(1, unit.form)] for unit in self._counts]
        for index, transition in enumerate(machine.transitions):
            unit = self._fires[index]
            unit.tokens = self._tokens(transition)
            if transition.state != OPENING:
                builder.drive(unit, [(1, enabled[index])], -1)
            for counter in transition.effects:
                down, up = _effect(transition, counter)
                changes[counter].append((up - down, unit.form))
        for unit, terms in zip(self._counts, changes, strict=True):
            builder.drive(unit, terms)

        for unit, tests, indices in self._zero_units:
            # While the gate is 0 a count may be below its decrement, which the gain must outweigh.
            gain = unit.token_weight = 1 + sum(down for _, down in tests)
            unit.tokens = self._tokens(machine.transitions[indices[0]])
            counts = [(-weight, form) for counter, _ in tests for weight, form in changes[counter]]
            builder.drive(unit, [*counts, *((gain, enabled[at]) for at in indices)], -gain)

        stores = [
            StoreLayout(
                register.store, register.kind, register.declared, Unary(), {"value": unit.form}
            )
            for register, unit in zip(machine.registers, self._counts, strict=True)
        ]
        signals = [self._fires[index].form for index in range(len(machine.transitions))]
        forms = *states_and_rules(machine, signals), accept, predict, emit
        return realtime_circuit(machine, builder, self._account, stores, *forms)

    def _account(self) -> Account:
        def fires(index: int, tests: _ZeroTests = ()) -> tuple[Holds, ...]:
            transition = self._machine.transitions[index]
            condition = dict(transition.condition or {})
            for counter, down in tests:
                condition[Cell(counter)] = intersect(
                    _guard_on(transition, counter), (Range(0, down),)
                )
            return holds(self._machine, transition.state, condition, _count_test)

        facts = [Fact(unit.form, fires(index)) for index, unit in self._fires.items()]
        for unit, tests, indices in self._zero_units:
            facts.append(Fact(unit.form, sum((fires(index, tests) for index in indices), ())))
        for register, unit in zip(self._machine.registers, self._counts, strict=True):
            facts.append(Fact(unit.form, Stored(register.store, "value")))
        return Account(facts)

    def _tokens(self, transition: Transition) -> tuple[str, ...]:
        if transition.state == OPENING:
            return (BOUNDARY,)
        return self._machine.tokens_in((transition.condition or {}).get(TOKEN, EVERYTHING))

    def _holds(self, state: str, condition: Condition) -> Affine[str]:
        """1 if the token just read has led to this state, and the counts now pass."""
        tests = _on_counters(condition)
        zero = frozenset(counter for counter, allowed in tests.items() if allowed == _ZERO)
        positive = sorted(tests.keys() - zero)
        return combine(
            ((-1) ** size, self._at_zero(state, zero.union(some)))
            for size in range(len(positive) + 1)
            for some in combinations(positive, size)
        )

    def _at_zero(self, state: str, counters: frozenset[int]) -> Affine[str]:
        if (state, counters) not in self._zeros:
            forms: list[Affine[str]] = []
            alike: dict[tuple[_ZeroTests, tuple[str, ...]], list[int]] = {}
            for index in self._entering[state]:
                transition = self._machine.transitions[index]
                if tests := _zero_tests(transition, counters):
                    alike.setdefault((tests, self._tokens(transition)), []).append(index)
                elif tests is not None:
                    forms.append(self._fires[index].form)
            names = [self._machine.registers[counter].store for counter in sorted(counters)]
            for (tests, _), indices in alike.items():
                unit = self._builder.declare(state, *names, "zero")
                self._zero_units.append((unit, tests, indices))
                forms.append(unit.form)
            self._zeros[state, counters] = total(forms)
        return self._zeros[state, counters]


def _count_test(_counter: int, depth: int, ranges: Ranges) -> InputTest:
    return InputTest("value", depth, 1, ranges)


def _zero_tests(transition: Transition, counters: frozenset[int]) -> _ZeroTests | None:
    """The tests, beyond its own guards, for it to leave these counters at 0. None if it cannot."""
    tests = []
    for counter in sorted(counters):
        (down, up), allowed = _effect(transition, counter), _guard_on(transition, counter)
        if up or (allowed == _POSITIVE and not down):
            return None
        if allowed != _ZERO:
            tests.append((counter, down))
    return tuple(tests)


def _on_counters(condition: Condition) -> dict[int, Ranges]:
    return {
        cell.register: ranges
        for cell, ranges in condition.items()
        if cell != TOKEN and ranges != EVERYTHING
    }


def _guard_on(transition: Transition, counter: int) -> Ranges:
    return (transition.condition or {}).get(Cell(counter), EVERYTHING)


def _effect(transition: Transition, counter: int) -> CounterEffect:
    return cast(CounterEffect, transition.effects.get(counter, CounterEffect()))
