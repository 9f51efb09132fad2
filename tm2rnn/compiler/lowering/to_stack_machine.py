"""Machine to stack machine: a tape becomes two stacks, and a rule's actions one effect a register.

The head's cell is always the top of the right stack. A move pops one stack and pushes what it
popped on the other, so states and rules carry over one to one, however many tapes there are.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import cast

from tm2rnn.core.ranges import Ranges
from tm2rnn.core.stores import StoreKind
from tm2rnn.ir.layout.encodings.base import Part
from tm2rnn.ir.stack_machine.model import (
    TOKEN,
    Cell,
    Condition,
    CounterEffect,
    Effect,
    Item,
    QueueEffect,
    Register,
    StackEffect,
    StackMachine,
    Transition,
)
from tm2rnn.specs import conditions
from tm2rnn.specs.automaton import Automaton
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Action, Counter, Store
from tm2rnn.specs.rule_table import analyse


class Translator:
    """Puts the rules and conditions of either kind of machine in terms of registers."""

    def __init__(self, machine: Automaton) -> None:
        self._machine = machine
        self.table = analyse(machine)
        self.registers = [register for store in machine.stores for register in _registers(store)]
        # A tape's right half comes second, so this is the register that guards and writes use.
        self._register_of = {each.store: number for number, each in enumerate(self.registers)}
        self._register_of[conditions.TOKEN] = TOKEN.register
        self._readings = {
            store.name: conditions.readings_by_symbol(store)
            for store in machine.stores
            if not isinstance(store, Counter)
        }

    def condition(self, asked: conditions.Condition) -> Condition:
        return {Cell(self._register_of[store]): ranges for store, ranges in asked.items()}

    def transitions(self) -> Iterator[tuple[int, Transition]]:
        """Each rule's index and transition, unless the rule is contradictory or unreachable."""
        machine, table = self._machine, self.table
        translate = cache(self._translate)  # Most rules differ from another only in their states.
        for index in (index for indices in table.by_state.values() for index in indices):
            rule, asked = machine.rules[index], table.conditions[index]
            if asked is None or rule.state not in table.reachable_states:
                continue
            condition, effects = translate(tuple(asked.items()), tuple(rule.actions))
            transition = Transition(
                machine.rule_names[index],
                str(rule.state),
                None if rule.is_otherwise else condition,
                str(rule.target),
                effects,
            )
            yield index, transition

    def _translate(
        self, asked: Iterable[tuple[str, Ranges]], actions: Iterable[Action]
    ) -> tuple[Condition, Mapping[int, Effect]]:
        condition = self.condition(dict(asked))
        effects = _Effects(condition, self.registers)
        for action in actions:
            store = action.store
            effects.add(action, self._register_of[store], self._readings.get(store, {}))
        return condition, effects.by_register()


def lower_to_stack_machine(machine: Machine) -> StackMachine:
    translator = Translator(machine)
    return StackMachine(
        name=str(machine.name),
        registers=translator.registers,
        states=[str(state) for state in machine.states],
        start=str(machine.start),
        transitions=[transition for _, transition in translator.transitions()],
        accepting=[str(state) for state in dict.fromkeys(machine.accept)],
        input=str(machine.input_store.name) if machine.input_store else None,
        output=None if machine.output is None else str(machine.output),
        undefined_in=machine.undefined_in,
    )


def _registers(store: Store) -> Iterator[Register]:
    by_reading = () if isinstance(store, Counter) else conditions.symbols_by_reading(store)
    symbols = tuple(None if symbol is None else str(symbol) for symbol in by_reading)
    parts: tuple[Part, ...] = ("left", "right") if store.kind.has_head else ("value",)
    for part in parts:
        yield Register(str(store.name), store.kind, part, symbols, tuple(map(str, store.symbols)))


class _Effects:
    """Runs a rule's actions on symbolic registers."""

    def __init__(self, condition: Condition, registers: Sequence[Register]) -> None:
        self._condition = condition
        self._registers = registers
        self._stacks: dict[int, StackEffect] = {}
        self._queues: dict[int, QueueEffect] = {}
        self._counters: dict[int, CounterEffect] = {}

    def add(self, action: Action, register: int, readings: Mapping[str | None, int]) -> None:
        left_half = register - 1
        match action.verb:
            case verb if self._registers[register].kind is StoreKind.QUEUE:
                pushed = (readings[cast(str, action.value)],) if verb == "push" else ()
                queue = self._queues.get(register, QueueEffect())
                self._queues[register] = queue.then(QueueEffect(int(not pushed), pushed))
            case "push":
                self._push(register, readings[cast(str, action.value)])
            case "pop":
                self._pop(register)
            case "write":
                self._pop(register)
                self._push(register, readings[cast(str, action.value)])
            case "left":
                self._push(register, self._pop(left_half))
            case "right":
                self._push(left_half, self._pop(register))
            case "+=" | "-=":
                amount = cast(int, action.value)
                change = CounterEffect(up=amount) if action.verb == "+=" else CounterEffect(amount)
                counter = self._counters.get(register, CounterEffect())
                self._counters[register] = counter.then(change)

    def _push(self, register: int, item: Item) -> None:
        pops, pushed = self._stacks.get(register, StackEffect())
        self._stacks[register] = StackEffect(pops, (item, *pushed))

    def _pop(self, register: int) -> Item:
        pops, pushed = self._stacks.get(register, StackEffect())
        if pushed:
            self._stacks[register] = StackEffect(pops, pushed[1:])
            return pushed[0]
        self._stacks[register] = StackEffect(pops + 1)
        cell = Cell(register, pops)
        match self._condition.get(cell):
            case [(low, high)] if low == high:
                return low  # The guard says what is there, which spares a copy.
        return cell

    def by_register(self) -> dict[int, Effect]:
        effects: dict[int, Effect] = {**self._stacks, **self._queues, **self._counters}
        return {number: effect for number, effect in sorted(effects.items()) if any(effect)}
