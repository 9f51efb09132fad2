"""Checks a `network` spec, which describes a circuit, by evaluating the circuit's units directly.

Every step compares the probes, the logits, and each unit that the passes have kept. Initial values,
logits and a unit's neurons are worked out here, and not by the methods that the lowering calls.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from tm2rnn.core.affine import Affine, Key, Vector, combine, variable
from tm2rnn.core.inputs import BOUNDARY, Input
from tm2rnn.core.names import spell
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.backends.base import Run, Tokens
from tm2rnn.runtime.runner import RunPlan
from tm2rnn.verify.check.checkers.lockstep import LockstepChecker
from tm2rnn.verify.check.comparison import (
    Agreement,
    Difference,
    Fault,
    Outcome,
    Position,
    compare_numbers,
)

if TYPE_CHECKING:
    from tm2rnn.core.devices import Device
    from tm2rnn.verify.check.fast.engine import Engine

_NO_INPUT = Input()
"""Told from the empty string by identity. With no input, a circuit runs until any `halt`."""

_NEURONS_OF_A_UNIT = {"relu": {"": 1}, "sat": {".ramp": 1, ".excess": -1}}
"""The suffix of each neuron's name, and the neuron's sign in the unit's value."""


class CircuitChecker(LockstepChecker[Circuit]):
    def __post_init__(self) -> None:
        self._in_spec = _circuit_read_outs(self.spec)
        self._in_network = _network_read_outs(self.network, self.spec)
        self._stages = [
            (name, ir, _circuit_read_outs(ir))
            for name, ir in self.stages
            if isinstance(ir, Circuit) and ir is not self.spec
        ]

    def _default_inputs(self) -> Iterator[Input]:
        yield _NO_INPUT

    def _needs_random_inputs(self) -> bool:
        """A machine's circuit needs none, as it halts and ignores its token."""
        reads_tokens = any(unit.tokens for unit in self.spec.units.values())
        return bool(self.spec.alphabet) and (reads_tokens or "halt" not in self.spec.probes)

    def _plan(self, given: Input) -> RunPlan:
        symbols = None if given is _NO_INPUT else given.symbols
        return RunPlan.for_tokens(self.network, symbols, self.settings.max_steps)

    def _evaluate(
        self, circuit: Circuit, plan: RunPlan, start: Position | None = None
    ) -> Iterator[tuple[Vector[str], bool]]:
        """The circuit's values at each step, and whether the run ends at that step."""
        tokens = (*self.network.alphabet, BOUNDARY)
        halt = circuit.probes.get("halt", Affine({}))
        values: Vector[str] = {name: unit.initial for name, unit in circuit.units.items()}
        values = start.configuration() if start else values
        for step in range(start.step if start else 0, plan.last_step):
            if halt.evaluate(values):
                break
            yield values, False
            values = circuit.step(values, tokens[plan.tokens.at(step)])
        yield values, True

    def _tokens(self, given: Input) -> Tokens:
        return self._plan(given).tokens

    def _follow(
        self, given: Input, run: Run, start: Position | None, should_pause: Callable[[], bool]
    ) -> Outcome | Position:
        plan = self._plan(given)
        stages = [(name, forms, self._evaluate(ir, plan)) for name, ir, forms in self._stages]
        for expected, is_last in self._evaluate(self.spec, plan, start):
            for name, forms, steps in stages:
                values, _ = next(steps)
                if difference := self._compare(expected, forms, values):
                    return Fault(run.steps, name, difference)
            if difference := self._compare(expected, self._in_network, run.hidden()):
                return Fault(run.steps, "network", difference)
            if not is_last:
                if should_pause():
                    return Position.holding(run.steps, run.hidden(), expected)
                run.advance(run.steps + 1)
        return Agreement.on(plan.conclude(self._observer, run.hidden(), run.steps))

    def _compare(
        self, expected: Vector[str], forms: Mapping[str, Affine[Key]], values: Vector[Key]
    ) -> Difference | None:
        for what, form in forms.items():
            level = self._in_spec[what].evaluate(expected)
            if difference := compare_numbers(what, level, form.evaluate(values)):
                return difference
        return None

    def _make_engine(self, device: "Device") -> "Engine":
        from tm2rnn.verify.check.fast.circuits import CircuitEngine

        pairs = [(self._in_spec[what], form) for what, form in self._in_network.items()]
        return CircuitEngine(self.spec, self.network, pairs, self._plan, device)


def _circuit_read_outs(circuit: Circuit) -> dict[str, Affine[str]]:
    logits = {each: circuit.logits.get(each, Affine({})) for each in (*circuit.alphabet, BOUNDARY)}
    units = {name: variable(name) for name in circuit.units}
    return _labelled(unit=units, probe=circuit.probes, logit=logits)


def _network_read_outs(network: Network, circuit: Circuit) -> dict[str, Affine[int]]:
    neurons = {name: variable(number) for number, name in enumerate(network.neuron_names)}
    units = {}
    for name, unit in circuit.units.items():
        signs = {
            name + suffix: sign for suffix, sign in _NEURONS_OF_A_UNIT[unit.activation].items()
        }
        if signs.keys() <= neurons.keys():
            units[name] = combine((sign, neurons[neuron]) for neuron, sign in signs.items())
    logits = dict(zip(network.columns, network.readouts.logits, strict=True))
    return _labelled(unit=units, probe=network.readouts.probes, logit=logits)


def _labelled(**kinds: Mapping[str, Affine[Key]]) -> dict[str, Affine[Key]]:
    """Each form under the words that report a difference in it, such as `unit x`."""
    return {
        f"{kind} {spell(name)}": form
        for kind, forms in kinds.items()
        for name, form in forms.items()
    }
