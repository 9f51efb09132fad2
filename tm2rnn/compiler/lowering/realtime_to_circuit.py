"""Realtime stack machine to circuit.

Invariant: the layer that has just read a token holds the transition that fires on that token, and
the stores as they were *before* the token. The verdict and the prediction must come from the same
layer, but they depend on the updated stores. So each clause is rewritten in terms of the old
stores, once for each transition into its state: after `c += 1`, the test `c = 1` becomes `c = 0`.
The result is detected like a transition with a narrower condition.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from tm2rnn.compiler.builder import Builder
from tm2rnn.compiler.lowering.boxes import Boxes
from tm2rnn.compiler.lowering.control import pull_back
from tm2rnn.compiler.lowering.layer import Layer
from tm2rnn.core.affine import Affine, combine, total
from tm2rnn.core.exact import rounded_logarithm
from tm2rnn.core.inputs import BOUNDARY, Input
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.certificate import Account
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.layout.bounds import Bounds
from tm2rnn.ir.layout.model import Layout, StoreLayout
from tm2rnn.ir.network.readouts import EMIT
from tm2rnn.ir.stack_machine.model import (
    OPENING,
    Case,
    Condition,
    StackMachine,
    Transition,
    holds_when_empty,
)

_Forms: TypeAlias = Mapping[str, Affine[str]]
_Sum: TypeAlias = list[tuple[int, int]]
"""A signed sum of signals: each term is a sign, and the index of a transition."""


def lower_realtime_to_circuit(machine: StackMachine, bounds: Bounds | None = None) -> Circuit:
    clauses = _ClausePlanner(machine)
    accept, predict = clauses.plan(machine.accept or ()), clauses.plan(machine.predict or ())
    emit = clauses.plan(machine.emit)

    layer = Layer(machine, bounds, clauses.observed)
    for state, indices in machine.leaving.items():
        for position, index in enumerate(indices, start=1):
            if state == OPENING:
                layer.declare_fire_units(index, "boundary", at_least=1)
                layer.fire_units[index][0].tokens = [BOUNDARY]
            else:
                layer.declare_fire_units(index, state, f"rule{position}")
    for index, observed in enumerate(clauses.observed, start=len(machine.transitions)):
        layer.declare_fire_units(index, observed.target, "clause")
    layer.declare_registers()
    layer.connect()

    def indicators(sums: Sequence[_Sum]) -> list[Affine[str]]:
        return [combine((sign, layer.signals[index]) for sign, index in each) for each in sums]

    signals = [layer.signals[index] for index in range(len(machine.transitions))]
    stores = list(layer.stores().values())
    clause_forms = map(indicators, (accept, predict, emit))
    circuit = realtime_circuit(
        machine,
        layer.builder,
        layer.account,
        stores,
        *states_and_rules(machine, signals),
        *clause_forms,
    )
    return layer.finish(circuit)


def states_and_rules(
    machine: StackMachine, signals: Sequence[Affine[str]]
) -> tuple[_Forms, _Forms]:
    """The layout's forms, given the signal of each transition."""
    states = {
        name: total(signals[at] for at in into)
        for name, into in machine.entering.items()
        if name != OPENING
    }
    by_rule: dict[str, list[Affine[str]]] = {}
    for transition, signal in zip(machine.transitions, signals, strict=True):
        by_rule.setdefault(transition.name, []).append(signal)
    return states, {name: total(forms) for name, forms in by_rule.items()}


def realtime_circuit(
    machine: StackMachine,
    builder: Builder,
    explain: Callable[[], Account],
    stores: Sequence[StoreLayout[str]],
    states: _Forms,
    rules: _Forms,
    accept: Sequence[Affine[str]],
    predict: Sequence[Affine[str]],
    emit: Sequence[Affine[str]],
) -> Circuit:
    """The builder's units with their read-outs, given a form for each state, rule and case."""
    predictions = list(zip(machine.predict or (), predict, strict=True))
    tokens = (*machine.alphabet, BOUNDARY)
    builder.expect(weights=len(tokens) * sum(len(form.terms) for form in predict))
    logits = {
        token: combine((rounded_logarithm(case.weights[at]), form) for case, form in predictions)
        for at, token in enumerate(tokens)
        if machine.predict is not None
    }
    probes = {} if machine.accept is None else {"accept": total(accept)}
    emitting: dict[str | None, list[Affine[str]]] = {output: [] for output in machine.outputs}
    for case, form in zip(machine.emit, emit, strict=True):
        emitting[case.output].append(form)
    probes |= {f"{EMIT}{output}": total(forms) for output, forms in emitting.items()}
    layout = Layout(
        stores=stores,
        states=states,
        rules=rules,
        input_name=None,
        seeds={},
        input=Input(),
        mode=InputMode.REALTIME,
    )
    return Circuit(
        machine.name,
        alphabet=machine.alphabet,
        units=builder.units(),
        probes=probes,
        logits=logits,
        layout=layout,
        ruled_out=None if machine.epsilon is None else rounded_logarithm(machine.epsilon),
        explain=explain,
    )


class _ClausePlanner:
    """Writes each case of a clause as a sum of signals, asking for as few new ones as it can."""

    def __init__(self, machine: StackMachine) -> None:
        self._machine = machine
        self._boxes = Boxes(machine)
        self._numbers: dict[tuple[str, frozenset[object]], int] = {}
        for index, transition in enumerate(machine.transitions):
            self._numbers[_key(transition, transition.condition or {})] = index
        self.observed: list[Transition] = []

    def plan(self, cases: Sequence[Case]) -> list[_Sum]:
        sums: list[_Sum] = [[] for _ in cases]
        of_state: dict[str, list[int]] = {}
        for number, case in enumerate(cases):
            of_state.setdefault(case.state, []).append(number)
        for index, transition in enumerate(self._machine.transitions):
            narrowed = {
                number: condition
                for number in of_state.get(transition.target, ())
                if (condition := self._narrow(transition, cases[number])) is not None
            }
            if narrowed and not self._boxes.difference(
                transition.condition or {}, narrowed.values()
            ):
                # Some case always holds, so one is the transition's signal minus the others.
                free = max(
                    narrowed, key=lambda at: _key(transition, narrowed[at]) not in self._numbers
                )
                del narrowed[free]
                sums[free] += [
                    (1, index),
                    *((-1, self._signal(transition, c)) for c in narrowed.values()),
                ]
            for number, condition in narrowed.items():
                sums[number].append((1, self._signal(transition, condition)))
        return sums

    def _narrow(self, transition: Transition, case: Case) -> Condition | None:
        """The condition under which the transition fires and the case then holds."""
        before = pull_back(case.condition, transition)
        if before is None:
            return None
        if transition.state == OPENING:
            return transition.condition if holds_when_empty(before) else None
        return self._boxes.intersection(transition.condition or {}, before)

    def _signal(self, transition: Transition, condition: Condition) -> int:
        key = _key(transition, condition)
        if key not in self._numbers:
            self._numbers[key] = len(self._machine.transitions) + len(self.observed)
            self.observed.append(replace(transition, condition=condition))
        return self._numbers[key]


def _key(transition: Transition, condition: Condition) -> tuple[str, frozenset[object]]:
    return transition.state, frozenset(condition.items())
