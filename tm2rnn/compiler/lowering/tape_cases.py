"""A machine with one tape, as a table of the (state, symbol) pairs that some input can reach.

Each pair also records what the cells beside the head can hold. A state that is only ever entered
from the left knows what was written there, so a rule that turns round may lead to fewer pairs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from tm2rnn.compiler.builder import Builder
from tm2rnn.core.ranges import EVERYTHING, contains
from tm2rnn.ir.stack_machine.model import Cell, Effect, StackEffect, StackMachine, Transition

LEFT, RIGHT = range(2)
"""The registers of a lone tape. The head's cell is the top of the right one."""

_HEAD, _BESIDE = Cell(RIGHT), Cell(LEFT)
_IDLE = StackEffect()

Move: TypeAlias = Literal["left", "right", "stay"]
_Readings: TypeAlias = int
"""A set, with one bit for each reading."""


class Step(NamedTuple):
    transition: int
    written: int
    move: Move
    target: str


@dataclass(slots=True)
class TapeCase:
    state: str
    reading: int
    step: Step | None
    """None if the machine stops here."""
    left: _Readings = 0
    right: _Readings = 0
    ahead: _Readings = 0
    """What can be under the head a step later."""

    @property
    def next_readings(self) -> Iterator[int]:
        return members(self.ahead)


def is_plain_tape_machine(machine: StackMachine) -> bool:
    """One tape and nothing else, and no rule that writes after it has moved."""
    return [each.kind for each in machine.registers] == ["tape", "tape"] and all(
        _action(each, 0) for each in machine.transitions
    )


def reachable_cases(machine: StackMachine, builder: Builder) -> list[TapeCase]:
    """Sorted by state and reading. Raises SpecError once they exceed the builder's size limit."""
    anything = (1 << len(machine.registers[RIGHT].symbols)) - 1
    cases: dict[tuple[str, int], TapeCase] = {}
    firing = 0
    pending = [(machine.start, anything, anything, anything)]
    while pending:
        state, readings, left, right = pending.pop()
        for reading in members(readings):
            if (case := cases.get((state, reading))) is None:
                case = TapeCase(state, reading, _step(machine, state, reading))
                cases[state, reading] = case
                firing += case.step is not None
            if case.step and (left & ~case.left or right & ~case.right):
                case.left, case.right = case.left | left, case.right | right
                pending.append((case.step.target, *_follow(case, case.step, anything)))
        builder.expect(neurons=firing)
    place = {state: number for number, state in enumerate(machine.states)}
    return sorted(cases.values(), key=lambda case: (place[case.state], case.reading))


def _follow(
    case: TapeCase, step: Step, anything: _Readings
) -> tuple[_Readings, _Readings, _Readings]:
    """Updates `ahead`. Returns the next readings whose cases may change, and their neighbours."""
    known, written = case.ahead, 1 << step.written
    if step.move == "stay":
        case.ahead = written
        return written, case.left, case.right
    case.ahead = case.left if step.move == "left" else case.right
    beside = (anything, written) if step.move == "left" else (written, anything)
    return case.ahead & ~known, *beside


def members(readings: _Readings) -> Iterator[int]:
    while readings:
        yield (readings & -readings).bit_length() - 1
        readings &= readings - 1


def _step(machine: StackMachine, state: str, reading: int) -> Step | None:
    for index in machine.leaving[state]:
        transition = machine.transitions[index]
        if contains((transition.condition or {}).get(_HEAD, EVERYTHING), reading):
            action = _action(transition, reading)
            assert action, "the machine is a plain one"
            return Step(index, *action, transition.target)
    return None


def move_of(transition: Transition) -> Move:
    action = _action(transition, 0)
    assert action, "the machine is a plain one"
    return action[1]


def _action(transition: Transition, reading: int) -> tuple[int, Move] | None:
    """What is written over the reading, and the move that follows."""
    effects = transition.effects
    return _action_of(effects.get(LEFT, _IDLE), effects.get(RIGHT, _IDLE), reading)


@lru_cache(maxsize=4096)
def _action_of(left: Effect, right: Effect, reading: int) -> tuple[int, Move] | None:
    assert isinstance(left, StackEffect)
    assert isinstance(right, StackEffect)
    if not right.pops:
        right = StackEffect(1, (*right.pushed, reading))
    onto_left = [reading if item == _HEAD else item for item in left.pushed]
    match left.pops, onto_left, right.pops, right.pushed:
        case 0, [], 1, [int(written)]:
            return written, "stay"
        case 0, [int(written)], 1, []:
            return written, "right"
        case 1, [], 1, [moved, int(written)] if moved == _BESIDE:
            return written, "left"
    return None
