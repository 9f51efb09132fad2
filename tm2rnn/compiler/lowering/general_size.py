"""The least size of a tape machine's general circuit, found without building it.

A rule has one fire unit for each direction from which the head can enter its state (see
control.py). The passes keep every such unit that a path of moves leads to:

    it is not constant     the input seeds the cell that it tests, and a predecessor is not constant
    it has no duplicate    the others have other predecessors, or test for other symbols
    it is not dead         the layout reads it

Only these units are counted, with their weights to their successors and to and from the tape.
The bound only chooses between two circuits that are both right.
"""

from collections import defaultdict

from tm2rnn.compiler.lowering.tape_cases import RIGHT, Move, is_plain_tape_machine, move_of
from tm2rnn.compiler.size import Size
from tm2rnn.core import limits
from tm2rnn.core.graphs import reachable
from tm2rnn.ir.stack_machine.model import StackMachine, Transition

# A fire unit reads the cell that it tests. Both numbers read it, and so does a rung of a ladder.
_TAPE_WEIGHTS = 4
# A rule has up to 4 fire units, and each reads or is read by up to 50 neurons for each symbol.
_MOST_WEIGHTS_A_RULE_AND_SYMBOL = 200
# The tape's own neurons read each other, which costs no more than this many rules for each symbol.
_RULES_A_SYMBOL = 5


def least_general_size(machine: StackMachine) -> Size | None:
    """After the passes. None if only building the circuit can tell."""
    if not is_plain_tape_machine(machine) or _may_be_refused(machine):
        return None
    # The signal of `otherwise` is a difference, in which weights can cancel.
    if any(each.condition is None for each in machine.transitions):
        return None
    moving: dict[str, list[tuple[Transition, Move]]] = defaultdict(list)
    for transition in machine.transitions:
        if transition.condition and (move := move_of(transition)) != "stay":
            moving[transition.state].append((transition, move))
    live = reachable([machine.start], lambda state: [each.target for each, _ in moving[state]])
    rules = [rule for state in live for rule in moving[state]]

    directions: dict[str, set[Move]] = defaultdict(set)
    for transition, move in rules:
        directions[transition.target].add(move)
    neurons = weights = 0
    for transition, _ in rules:
        units = len(directions[transition.state])
        neurons += units
        weights += units * (len(moving[transition.target]) + _TAPE_WEIGHTS)
    return Size(neurons, weights)


def _may_be_refused(machine: StackMachine) -> bool:
    """Whether the general circuit may be past a limit, which it alone can report."""
    symbols = len(machine.registers[RIGHT].symbols)
    rules = len(machine.transitions) + _RULES_A_SYMBOL * symbols
    return _MOST_WEIGHTS_A_RULE_AND_SYMBOL * rules * symbols > limits.WEIGHTS
