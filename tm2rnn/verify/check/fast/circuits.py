"""The engine for circuits.

A circuit's units run on the kernel too, in one layer with the network's neurons. The read-outs are
the differences between the two, and a run stops at the first that is not zero.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from tm2rnn.core.affine import Affine, Vector, combine, variable
from tm2rnn.core.devices import Device
from tm2rnn.core.exact import ZERO, binary_places
from tm2rnn.core.inputs import Input
from tm2rnn.ir.circuit.model import Circuit, Unit
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.network.weights import Weights
from tm2rnn.runtime.backends.base import Hidden
from tm2rnn.runtime.backends.kernel import loops
from tm2rnn.runtime.progress import Progress
from tm2rnn.runtime.runner import RunPlan
from tm2rnn.runtime.scoring.features import FactoredLogits
from tm2rnn.verify.check.comparison import Position
from tm2rnn.verify.check.fast.engine import Engine, Positions

_MOST_PLACES = 8


class CircuitEngine(Engine):
    """It confirms all but a run's last step, from which Python reads the result."""

    loop = loops.advance

    def __init__(
        self,
        circuit: Circuit,
        network: Network,
        pairs: Sequence[tuple[Affine[str], Affine[int]]],
        plan: Callable[[Input], RunPlan],
        device: Device,
    ) -> None:
        """Each pair is a form of the circuit, and the network's form that should equal it."""
        self._plan, self._neurons = plan, network.neurons
        weights, self._units = _side_by_side(network, circuit)
        differences = [combine([(1, own), (-1, x.substitute(self._units))]) for x, own in pairs]
        halt = circuit.probes.get("halt", Affine({})).substitute(self._units)
        watched = [*_zero_together(differences), halt]
        super().__init__(weights, watched, device)
        self._watched = len(watched)
        initials = {name: unit.initial for name, unit in circuit.units.items()}
        self._start = Position(0, lambda: network.initial, lambda: initials)

    def _confirm(
        self, inputs: Sequence[Input], start: Position | None, device: Device, report: Progress
    ) -> Positions:
        step, hidden, values, *_ = start or self._start
        own = {min(self._units[name].terms): value for name, value in values().items() if value}
        plans = list(map(self._plan, inputs))
        stops = self.kernel.stops(
            [{**hidden(), **own}] * len(plans),
            [plan.tokens.after(step) for plan in plans],
            [plan.last_step - step for plan in plans],
            self._watched,
            lambda steps: report(step + steps),
            device,
        )
        return [
            Position(
                step + end.steps,
                partial(self._hidden, end.hidden),
                partial(self._values, end.hidden),
            )
            for _, end in stops
        ]

    def _hidden(self, both: Hidden) -> Vector[int]:
        return {neuron: value for neuron, value in both().items() if neuron < self._neurons}

    def _values(self, both: Hidden) -> Vector[str]:
        hidden = both()
        return {name: form.evaluate(hidden) for name, form in self._units.items()}


def _side_by_side(network: Network, circuit: Circuit) -> tuple[Weights, Mapping[str, Affine[int]]]:
    """The network with further neurons for the circuit's units, and the form of each unit."""
    forms: dict[str, Affine[int]] = {}
    neurons: list[tuple[Unit, int]] = []
    for name, unit in circuit.units.items():
        # Whatever is over 1 is clipped off.
        shifts = {0: 1, 1: -1} if unit.activation == "sat" else {0: 1}
        first = network.neurons + len(neurons)
        forms[name] = combine((sign, variable(first + shift)) for shift, sign in shifts.items())
        neurons += [(unit, shift) for shift in shifts]
    drives = [combine([(1, unit.drive.substitute(forms))], -shift) for unit, shift in neurons]
    tokens = [dict(column) for column in network.weights.tokens]
    for neuron, (unit, _) in enumerate(neurons, network.neurons):
        for token, weight in unit.tokens.items():
            if weight != ZERO:
                tokens[network.columns[token]][neuron] = weight
    return Weights([*network.weights.drives, *drives], tokens), forms


def _zero_together(forms: Sequence[Affine[int]]) -> Iterator[Affine[int]]:
    """Forms with short weights that are all 0 only if the given ones are, and usually then."""
    long = []
    for form in forms:
        places = list(map(binary_places, (form.constant, *form.terms.values())))
        if all(each is not None and each <= _MOST_PLACES for each in places):
            yield form
        else:
            long.append(form)
    yield from FactoredLogits(long).features
    if any(form.constant for form in long):
        yield combine([], 1)
