"""Tries the compact lowering that suits a machine, if one does."""

from tm2rnn.compiler.builder import Builder
from tm2rnn.compiler.lowering.counters_to_circuit import (
    lower_counters_to_circuit,
    only_tests_for_zero,
)
from tm2rnn.compiler.lowering.finite_to_circuit import (
    is_large_finite_automaton,
    lower_finite_to_circuit,
)
from tm2rnn.compiler.lowering.tape_cases import is_plain_tape_machine
from tm2rnn.compiler.lowering.tape_to_circuit import lower_tape_to_circuit
from tm2rnn.compiler.size import Size
from tm2rnn.core.errors import SpecError
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.layout.bounds import Bounds
from tm2rnn.ir.stack_machine.model import OPENING, StackMachine

# The general lowering's weights are linear in the machine, so a bounded multiple of them is too.
_WEIGHT_ALLOWANCE = 2
# The builder counts before terms cancel, and before the passes.
_NEURON_SLACK, _WEIGHT_SLACK, _SMALL = 2, 8, 1_000


def may_be_smaller(machine: StackMachine, bounds: Bounds | None) -> bool:
    """The compact lowerings save on unbounded stores, or on the rules of a finite automaton."""
    return is_large_finite_automaton(machine) or bool(machine.registers and not bounds)


def lower_compactly(machine: StackMachine, bounds: Bounds | None, general: Size) -> Circuit | None:
    """The compact circuit, or None if none applies or it would far exceed the `general` size."""
    most = Size(_NEURON_SLACK * general.neurons + _SMALL, _WEIGHT_SLACK * general.weights + _SMALL)
    builder = Builder(machine.name, most)
    try:
        if is_large_finite_automaton(machine):
            return lower_finite_to_circuit(machine, builder, bounds)
        if machine.start == OPENING:
            if only_tests_for_zero(machine):
                return lower_counters_to_circuit(machine, builder)
        elif is_plain_tape_machine(machine):
            builder.expect(weights=len(machine.states) * len(machine.registers[0].symbols))
            return lower_tape_to_circuit(machine, builder)
    except SpecError:
        pass  # It is past a limit.
    return None


def is_smaller(compact: Size, general: Size) -> bool:
    is_sparse = compact.weights <= _WEIGHT_ALLOWANCE * general.weights
    return is_sparse and compact.neurons < general.neurons
