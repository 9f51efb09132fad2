"""Checks a machine: at every step, the network must decode to the interpreter's configuration."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING

from tm2rnn.core.affine import Vector
from tm2rnn.core.configuration import Configuration
from tm2rnn.core.exact import ZERO
from tm2rnn.core.inputs import BOUNDARY, Input
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.layout.decoding import Decoder
from tm2rnn.ir.spec import Stage
from tm2rnn.ir.stack_machine.interpreter import StackMachineRun
from tm2rnn.ir.stack_machine.model import StackMachine
from tm2rnn.runtime.backends.base import Run, Tokens
from tm2rnn.runtime.initial_state import InitialStates, machine_tokens
from tm2rnn.runtime.runner import step_limit
from tm2rnn.specs.interpreters.machine import Interpreter
from tm2rnn.specs.interpreters.rules import store_for_input
from tm2rnn.specs.machine import Machine
from tm2rnn.verify.check.checkers.lockstep import LockstepChecker, layers_of
from tm2rnn.verify.check.comparison import (
    Agreement,
    Difference,
    Fault,
    Outcome,
    Position,
    compare_configurations,
    compare_layer,
    compare_until_rest,
)
from tm2rnn.verify.check.input_space import InputSpace
from tm2rnn.verify.check.overflow import compare_before_overflow, is_overflow_due

if TYPE_CHECKING:
    from tm2rnn.core.devices import Device
    from tm2rnn.verify.check.fast.engine import Engine


class MachineChecker(LockstepChecker[Machine]):
    def __post_init__(self) -> None:
        assert self.network.layout
        self._layout = self.network.layout
        self._stages = list(self.stages)
        self._max_steps = step_limit(self.settings.max_steps)
        self._initial_states = InitialStates(self.network, self.settings.backend)

    def text(self, given: Input) -> str:
        return given.text(store_for_input(self.spec))

    def _input_space(self) -> InputSpace:
        store = store_for_input(self.spec)
        return InputSpace(store.symbols, not store.kind.has_symbols) if store else InputSpace()

    def _listed_inputs(self) -> list[Input]:
        """Adds a saved network's own input, if its h_0 does not encode that input.

        Any other input overwrites the seeded part of h_0, and so would hide the damage.
        """
        listed, own = super()._listed_inputs(), self._layout.input
        seeded = self._layout.seed_values(own) if self.is_saved else {}
        if any(self.network.initial.get(neuron, 0) != value for neuron, value in seeded.items()):
            return list(dict.fromkeys([*listed, own]))
        return listed

    def _tokens(self, given: Input) -> Tokens:
        return machine_tokens(self.network)

    def _initials(self, inputs: Sequence[Input]) -> Sequence[Vector[int]]:
        for given in inputs:
            self._layout.require_room(given)
        return self._initial_states.states(inputs)

    def _follow(
        self, given: Input, run: Run, start: Position | None, should_pause: Callable[[], bool]
    ) -> Outcome | Position:
        machine, decoder, probes = self.spec, self._observer.decoder, self.network.readouts.probes
        assert decoder
        if start:
            now = start.configuration()
            interpreter = Interpreter(machine, now.state, now.stores)
        else:
            interpreter = Interpreter.starting(machine, given)
        stages = {stage.name: self._run_stage(stage, given) for stage in self._stages}
        while True:
            expected = interpreter.configuration()
            for name, comparisons in stages.items():
                if difference := next(comparisons)(expected):
                    return Fault(run.steps, name, difference)
            hidden = run.hidden()
            difference = compare_before_overflow(self.network, hidden)
            if difference := difference or compare_layer(
                machine, decoder, probes, hidden, expected
            ):
                return Fault(run.steps, "network", difference)

            if expected.rule is None or run.steps == self._max_steps:
                agreement = Agreement.on(self._observer.result(hidden, run.steps))
                return (expected.rule is None and self._second_halt(run)) or agreement
            is_overfull = is_overflow_due(self.network, hidden)
            if not is_overfull and should_pause():
                return Position.holding(run.steps, hidden, expected)
            interpreter.step()
            run.advance(run.steps + 1)
            if is_overfull:
                return self._overflow(run.steps, hidden, layers_of(run))

    def _run_stage(
        self, stage: Stage, given: Input
    ) -> Iterator[Callable[[Configuration], Difference | None]]:
        """For each step of a stage's own run, a function that compares it with the interpreter."""
        if isinstance(stage.ir, StackMachine):
            run = StackMachineRun(stage.ir, given)
            while True:
                yield partial(compare_configurations, self.spec, found=run.configuration())
                run.step()
        assert isinstance(stage.ir, Circuit)
        assert stage.ir.layout
        circuit, decoder = stage.ir.with_input(given), Decoder(stage.ir.layout)
        values = circuit.initial_values()
        for token in chain([BOUNDARY], repeat(circuit.alphabet[0])):
            yield partial(compare_layer, self.spec, decoder, circuit.probes, values)
            values = circuit.step(values, token)

    def _second_halt(self, run: Run) -> Fault | None:
        """`halt` is a pulse of one step, so it must be 0 from the next step on."""
        later = islice(layers_of(run), 1, None)
        wrong = compare_until_rest({"halt": ZERO}, self.network.readouts.probes, later)
        return Fault(run.steps, "network", wrong[1]) if wrong else None

    def _make_engine(self, device: "Device") -> "Engine":
        from tm2rnn.verify.check.fast.machines import MachineEngine

        return MachineEngine(self.spec, self.network, self._max_steps, device)
