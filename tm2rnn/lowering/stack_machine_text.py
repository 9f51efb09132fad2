"""A stack machine as text, for people to read."""

from collections.abc import Iterator

from tm2rnn.lowering.stack_machine import CounterEffect, Item, Register, StackMachine, Transition
from tm2rnn.names import spell
from tm2rnn.specs.conditions import describe_counts, describe_symbols


def format_stack_machine(machine: StackMachine) -> str:
    stopping = [state for state in machine.states if not machine.leaving[state]]
    statements = {
        "input": [] if machine.input is None else [machine.input],
        "output": [] if machine.output is None else [machine.output],
        "start": [machine.start],
        "halt": stopping,
        "accept": machine.accepting,
    }
    lines = [f"machine {spell(machine.name)}", *map(_declaration, machine.registers)]
    lines += [
        f"{word} {' '.join(map(spell, names))}" for word, names in statements.items() if names
    ]
    lines += ["", *(_transition(machine, each) for each in machine.transitions)]
    return "\n".join(lines) + "\n"


def _name(register: Register) -> str:
    return spell(register.store) + (f".{register.part}" if register.kind == "tape" else "")


def _declaration(register: Register) -> str:
    if register.is_counter:
        return f"counter {_name(register)}"
    floor = register.symbols[0]
    blank = "" if floor is None else f" blank {spell(floor)}"
    return f"stack {_name(register)} over {' '.join(map(spell, register.declared))}{blank}"


def _transition(machine: StackMachine, transition: Transition) -> str:
    left = [spell(transition.state), *_guards(machine, transition)]
    right = [spell(transition.target), *_actions(machine, transition)]
    return f"{', '.join(left)} -> {', '.join(right)}"


def _guards(machine: StackMachine, transition: Transition) -> Iterator[str]:
    if transition.condition is None:
        yield "otherwise"
    for cell, ranges in (transition.condition or {}).items():
        register = machine.registers[cell.register]
        if register.is_counter:
            yield from describe_counts(_name(register), ranges)
        else:
            yield from describe_symbols(_name(register), ranges, register.symbols)


def _actions(machine: StackMachine, transition: Transition) -> Iterator[str]:
    for number, effect in transition.effects.items():
        register = machine.registers[number]
        name = _name(register)
        if isinstance(effect, CounterEffect):
            changes = (("-=", effect.down), ("+=", effect.up))
            yield from (f"{name} {sign} {amount}" for sign, amount in changes if amount)
        else:
            yield from [f"pop {name}"] * effect.pops
            for item in reversed(effect.pushed):
                yield f"push {name} {_item(machine, register, item)}"


def _item(machine: StackMachine, register: Register, item: Item) -> str:
    if isinstance(item, int):
        return spell(str(register.symbols[item]))
    return f"{_name(machine.registers[item.register])}[{item.depth}]"
