"""The units that every machine's circuit has: fire units, and those of its stacks and counters.

A transition's *signal* is 1 while it fires. It is the sum of its fire units, one for each of its
entries (see control.py):

    fire = AND(a predecessor fires, each test, the token)
    AND(x_1, ..., x_n) = sat(sum(x) - (n - 1))

One step later, the stacks and counters hold the result of its effects.

A stack or queue keeps its contents only while the signal of a transition that leaves it alone is 1.
With many stores and many transitions, that would take a weight for every pair. In that case one
*running* unit says that some transition fired a step ago, and a store is kept by that unit minus
the signals of the transitions that change the store.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain

from tm2rnn.compiler.builder import Builder, UnitDraft
from tm2rnn.compiler.lowering.conditions import holds
from tm2rnn.compiler.lowering.control import plan_entries
from tm2rnn.compiler.lowering.overflow import OverflowUnits
from tm2rnn.compiler.stores.base import RegisterUnits, Usage
from tm2rnn.compiler.stores.kinds import BOUNDED_UNITS, UNITS
from tm2rnn.core.affine import Affine, combine, total
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.core.ranges import Ranges, boundaries
from tm2rnn.ir.certificate import AFTER_A_RULE, JUST_STOPPED, Account, Fact, Phase, Stored
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.layout.bounds import Bounds
from tm2rnn.ir.layout.encodings.base import InputTest
from tm2rnn.ir.layout.encodings.tracked import Tracked
from tm2rnn.ir.layout.model import Layout, StoreLayout
from tm2rnn.ir.stack_machine.model import (
    OPENING,
    TOKEN,
    Cell,
    Effect,
    QueueEffect,
    StackEffect,
    StackMachine,
    Transition,
)

# With fewer pairs of a store and a transition that leaves it alone, `running` saves too little.
_FEW_IDLE_PAIRS = 1_000
# A test adds up to 2 to a sum, and the thresholds on counts may take a quarter of its range.
_SPARE_BITS_OF_A_RULE = 2


class Layer:
    """Use in order: give every transition a signal, `declare_registers`, then `connect`.

    `observed` are further transitions to detect, which have no effect and no successors. They are
    numbered after the machine's own.
    """

    def __init__(
        self, machine: StackMachine, bounds: Bounds | None, observed: Sequence[Transition] = ()
    ) -> None:
        self._machine, self._bounds = machine, bounds
        self._units = BOUNDED_UNITS if bounds else UNITS
        self.overflow: OverflowUnits | None = None
        self._choices = [*machine.transitions, *observed]
        self.builder = Builder(machine.name)
        self._entries = plan_entries(machine, self._choices, self.builder)
        self.fire_units: dict[int, list[UnitDraft]] = {}
        self.signals: dict[int, Affine[str]] = {}
        self.registers: list[RegisterUnits] = []
        self.running: UnitDraft | None = None
        self._kept_by_running: set[int] = set()
        self._changing: list[dict[Effect, list[int]]] = [{} for _ in machine.registers]
        for index, transition in enumerate(machine.transitions):
            for number, effect in transition.effects.items():
                self._changing[number].setdefault(effect, []).append(index)

    def declare_fire_units(self, index: int, *name: object, at_least: int = 0) -> None:
        count = max(len(self._entries[index]), at_least)
        self.fire_units[index] = [self.builder.declare(*name) for _ in range(count)]
        self.signals[index] = total(unit.form for unit in self.fire_units[index])

    def declare_registers(self) -> None:
        tested: dict[int, set[Ranges]] = defaultdict(set)
        widths: dict[int, int] = defaultdict(int)
        for entry in chain.from_iterable(self._entries):
            for cell, ranges in entry.tests:
                tested[cell.register].add(ranges)
                widths[cell.register] = max(widths[cell.register], cell.depth + 1)
        # A copied cell is a popped one, so this brings it into the window too.
        for transition in self._machine.transitions:
            for number, effect in transition.effects.items():
                if isinstance(effect, StackEffect | QueueEffect):
                    widths[number] = max(widths[number], effect.pops)

        if self._is_mostly_idle():
            self.running = self.builder.declare("running")
            if self._bounds and self._machine.start == OPENING:
                # A bounded store's gates must add up to 1 while a silent rule pushes on it.
                self.running.tokens = [BOUNDARY]
            fired = range(len(self._machine.transitions))
            self.builder.drive(self.running, [(1, self.signals[index]) for index in fired])
        least_weights, thresholds = 0, self._most_thresholds()
        for number, register in enumerate(self._machine.registers):
            units = self._units[register.kind]
            effects = self._effects_on(number, units.idle_effect)
            usage = Usage(effects, tested[number], widths[number], self._bounds, thresholds)
            self.registers.append(units(self.builder, number, register, usage))
            least_weights += self.registers[-1].least_weights
            self.builder.expect(weights=least_weights)

    def _most_thresholds(self) -> int:
        """Refuses a bounded machine if a fire unit's sum could have too many terms to be exact."""
        if not self._bounds:
            return 0
        most, floats = 0, self._bounds.floats
        for entry in chain.from_iterable(self._entries):
            counts = (x for at, x in entry.tests if self._machine.registers[at.register].is_counter)
            thresholds = sum(1 for ranges in counts for _ in boundaries(ranges))
            if len(entry.tests) + thresholds > 2 ** (floats.precision - _SPARE_BITS_OF_A_RULE):
                need = f"more tests in one rule than {floats.name} can add up"
                raise self.builder.too_large(need, "choose a finer --dtype")
            most = max(most, thresholds)
        return most

    def _is_mostly_idle(self) -> bool:
        transitions = len(self._machine.transitions)
        changes = [
            sum(map(len, by_effect.values()))
            for register, by_effect in zip(self._machine.registers, self._changing, strict=True)
            if self._units[register.kind].idle_effect is not None
        ]
        idle_pairs = transitions * len(changes) - sum(changes)
        return idle_pairs > _FEW_IDLE_PAIRS + 2 * (sum(changes) + transitions)

    def _effects_on(self, register: int, idle: Effect | None) -> Mapping[Effect, Affine[str]]:
        having, transitions = dict(self._changing[register]), len(self._machine.transitions)
        changing = set(chain.from_iterable(having.values()))
        if len(changing) == transitions:
            idle = None
        if idle is not None and not self.running:
            having[idle] = [index for index in range(transitions) if index not in changing]
        signals = {
            effect: total(self.signals[index] for index in indices)
            for effect, indices in sorted(having.items(), key=lambda each: each[1][0])
        }
        if idle is not None and self.running:
            self._kept_by_running.add(register)
            signals[idle] = combine([(1, self.running.form), (-1, total(signals.values()))])
        return signals

    def connect(self) -> None:
        @cache
        def indicator(cell: Cell, ranges: Ranges) -> Affine[str]:
            return self.registers[cell.register].indicator(cell, ranges)

        if self._bounds:
            alarms = (register.excess for register in self.registers)
            has_h0 = self._machine.start != OPENING
            self.overflow = OverflowUnits(self.builder, self._bounds, alarms, has_h0=has_h0)
        group_signals: dict[int, Affine[str]] = {}
        for index, units in self.fire_units.items():
            read = (self._choices[index].condition or {}).get(TOKEN, ())
            for unit, entry in zip(units, self._entries[index], strict=False):
                # Groups are disjoint, so the first member identifies one.
                for group in entry.predecessors:
                    if group[0] not in group_signals:
                        group_signals[group[0]] = total(self.signals[at] for at in group)
                forms = [group_signals[group[0]] for group in entry.predecessors]
                forms += [indicator(cell, ranges) for cell, ranges in entry.tests]
                unit.tokens = self._machine.tokens_in(read)
                self.drive_control(unit, forms, -len(entry.tests) - bool(read))
            for unit in units[len(self._entries[index]) :]:
                self.drive_control(unit, [])

        for register in self.registers:
            register.connect(self.registers)

    def drive_control(self, unit: UnitDraft, forms: Sequence[Affine[str]], bias: int = 0) -> None:
        """Drives a unit that says what the machine is doing. An overflow turns such units off."""
        inhibition = [self.overflow.inhibition] if self.overflow else []
        self.builder.drive(unit, [(1, form) for form in (*forms, *inhibition)], bias)

    def finish(self, circuit: Circuit) -> Circuit:
        """Adds to a bounded machine's circuit its bounds, and the probe `overflow`."""
        if not (self.overflow and circuit.layout):
            return circuit
        probes = dict(circuit.probes)
        if "output" in probes and not self._can_show_output(circuit.layout):
            del probes["output"]
        return self.overflow.added_to(replace(circuit, probes=probes))

    def _can_show_output(self, layout: Layout[str]) -> bool:
        """Whether the sum of a counter's tracks is sure to be right, in floats and under noise."""
        (encoding,) = (each.encoding for each in layout.stores if each.name == self._machine.output)
        assert self._bounds
        assert isinstance(encoding, Tracked)
        return not self._bounds.robust and encoding.capacity <= 2**self._bounds.floats.precision

    def account(self, facts: Iterable[Fact] = ()) -> Account:
        """What the units mean, given the facts of any that the layer did not declare."""

        def test(register: int, depth: int, ranges: Ranges) -> InputTest:
            return self.registers[register].input_test(depth, ranges)

        machine, facts = self._machine, list(facts)
        for index in self.fire_units:
            choice = self._choices[index]
            cases = holds(machine, choice.state, choice.condition or {}, test)
            facts.append(Fact(self.signals[index], cases))
        notes: dict[str, Stored | str] = {**self.overflow.notes} if self.overflow else {}
        if self.running:
            notes[self.running.name] = "It is 1 unless the last step fired no rule."
            early = [Phase.OPEN] if self.running.tokens else machine.phases.values()
            facts.append(Fact(self.running.form, 1, AFTER_A_RULE.union(early)))
        facts += self.overflow.facts if self.overflow else ()
        growth, depth = {}, defaultdict[str, int](int)
        for number, units in enumerate(self.registers):
            register, is_kept = machine.registers[number], number in self._kept_by_running
            facts += units.facts(AFTER_A_RULE | JUST_STOPPED if is_kept else AFTER_A_RULE)
            growth[register.store, register.part] = units.growth
            depth[register.store] = max(depth[register.store], units.depth)
            notes.update(units.notes())
        return Account(facts, {}, growth, depth, notes, self.builder.conditions)

    def stores(self) -> dict[str, StoreLayout[str]]:
        stores: dict[str, StoreLayout[str]] = {}
        for register, units in zip(self._machine.registers, self.registers, strict=True):
            other_half = stores[register.store].numbers if register.store in stores else {}
            numbers = {**other_half, **units.numbers}
            stores[register.store] = StoreLayout(
                register.store, register.kind, register.declared, units.encoding, numbers
            )
        return stores
