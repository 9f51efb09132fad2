"""Recovers the threshold gates of a robust network from its weights.

A gate has a whole-number drive d. It is 1 if d >= 1, and 0 if d <= 0. In the ReLU network, gate i
is neuron 2i less neuron 2i + 1, which is sat(2d - 1/2).
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tm2rnn.core.affine import Affine, combine, variable
from tm2rnn.core.errors import InputError
from tm2rnn.core.exact import ONE, Rational
from tm2rnn.core.floats import FloatType
from tm2rnn.core.names import cite
from tm2rnn.ir.layout.bounds import THRESHOLD_GAIN, THRESHOLD_OFFSET
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.network.weights import Weights


@dataclass(frozen=True)
class Gates:
    network: Network
    """The gates as if they were neurons. Its weights give each gate's drive d."""

    @cached_property
    def token_weights(self) -> Sequence[Sequence[float]]:
        """For each gate, what a token may add to its drive."""
        rows = self.network.weights.tokens_by_neuron(self.network.columns)
        return [[0.0, *map(float, row.values())] for row in rows]

    @cached_property
    def group_of(self) -> Sequence[int]:
        """Each gate's group. The layout implies that at most one gate of a group is ever 1."""
        groups = list(range(self.network.neurons))
        by_size = sorted(self._exclusive_sets(), key=len)
        for group, members in enumerate(by_size, start=len(groups)):
            for gate in members:
                groups[gate] = group
        return groups

    def _exclusive_sets(self) -> Iterator[set[int]]:
        """The gates of a form that is 0 or 1, or of forms of which at most one is 1."""
        layout = self.network.layout
        assert layout
        numbers = [[form] for store in layout.stores for form in store.numbers.values()]
        for forms in (*numbers, layout.states.values(), layout.rules.values()):
            sums = (x for x in forms if not x.constant and min(x.terms.values(), default=0) >= 1)
            yield {gate for form in sums for gate in form.terms}

    @property
    def flag_probes(self) -> list[Affine[int]]:
        """The probes that are 0 or 1."""
        return [form for name, form in self.network.readouts.probes.items() if name != "output"]


def find_gates(network: Network) -> Gates | None:
    """None unless the network is robust, and its weights are still those of threshold gates."""
    if not (network.layout and network.bounds and network.bounds.robust) or network.neurons % 2:
        return None
    count = network.neurons // 2
    to_gates = {at: Affine({}) if at % 2 else variable(at // 2) for at in range(2 * count)}
    to_neurons = {at: Affine({2 * at: ONE, 2 * at + 1: -ONE}) for at in range(count)}
    ramps, excesses = network.weights.drives[::2], network.weights.drives[1::2]
    readouts, columns = network.readouts, network.weights.tokens
    forms = (*ramps, *readouts.probes.values(), *readouts.logits)
    if not (
        all(form.substitute(to_gates).substitute(to_neurons) == form for form in forms)
        and all(combine([(1, ramp)], -1) == x for ramp, x in zip(ramps, excesses, strict=True))
        and all(column.get(at ^ 1) == x for column in columns for at, x in column.items())
        and all(at % 2 == 0 and value == 1 for at, value in network.initial.items())
    ):
        return None

    scale = ONE / THRESHOLD_GAIN
    drives = [combine([(scale, x.substitute(to_gates))], -scale * THRESHOLD_OFFSET) for x in ramps]
    tokens = [{at // 2: scale * x for at, x in column.items()} for column in columns]
    vectors: list[Mapping[int, Rational]] = [*tokens, *(drive.terms for drive in drives)]
    numbers = [*(x for each in vectors for x in each.values()), *(x.constant for x in drives)]
    if any(number.denominator != 1 for number in numbers):
        return None
    seeds = {at // 2: seed for at, seed in network.layout.seeds.items()}
    gates = replace(
        network,
        neuron_names=tuple(x.rpartition(".")[0] or x for x in network.neuron_names[::2]),
        weights=Weights(drives, tokens),
        initial={at // 2: value for at, value in network.initial.items()},
        readouts=replace(
            readouts,
            probes={name: form.substitute(to_gates) for name, form in readouts.probes.items()},
            logits=[form.substitute(to_gates) for form in readouts.logits],
        ),
        layout=network.layout.substitute(to_gates, seeds),
    )
    return Gates(gates)


def too_many_inputs(gates: Gates, floats: FloatType) -> InputError:
    return InputError(
        f"a unit of {cite(gates.network.name)} has too many inputs to be sure of its value in "
        + floats.name,
        hint="choose a finer --dtype",
    )
