"""Circuit to network, by sat(x) = relu(x) - relu(x - 1)."""

from functools import cache
from operator import neg

from tm2rnn.compiler.size import refuse_if_too_large
from tm2rnn.core.affine import Affine
from tm2rnn.core.exact import ONE, Rational
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.ir.circuit.model import PAIR_SUFFIXES, Circuit, Unit
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.network.readouts import Readouts
from tm2rnn.ir.network.weights import Weights


def neuron_names(name: str, unit: Unit) -> list[str]:
    return [name + suffix for suffix in PAIR_SUFFIXES] if unit.activation == "sat" else [name]


def lower_to_network(circuit: Circuit) -> Network:
    """Invariant: after every step, a `sat` unit x equals x.ramp - x.excess."""
    refuse_if_too_large(circuit)
    pairs = {name for name, unit in circuit.units.items() if unit.activation == "sat"}
    names: list[str] = []
    first_neuron: dict[str, int] = {}
    forms: dict[str, Affine[int]] = {}
    for name, unit in circuit.units.items():
        first = first_neuron[name] = len(names)
        names += neuron_names(name, unit)
        forms[name] = Affine({first: ONE, first + 1: -ONE} if name in pairs else {first: ONE})

    tokens = {token: number for number, token in enumerate((*circuit.alphabet, BOUNDARY))}
    drives: list[Affine[int]] = []
    token_weights: list[dict[int, Rational]] = [{} for _ in tokens]
    negated = cache(neg)
    for unit in circuit.units.values():
        # As `substitute` would, but without a new number for every weight.
        terms = {}
        for name, weight in unit.drive.terms.items():
            terms[first_neuron[name]] = weight
            if name in pairs:
                terms[first_neuron[name] + 1] = negated(weight)
        drive = Affine(terms, unit.drive.constant)
        excess = [Affine(drive.terms, drive.constant - 1)] if unit.activation == "sat" else []
        for row in (drive, *excess):
            for token, weight in unit.tokens.items():
                token_weights[tokens[token]][len(drives)] = weight
            drives.append(row)

    seeds = {first_neuron[name]: seed for name, seed in circuit.seeds.items()}
    return Network(
        circuit.name,
        alphabet=tuple(circuit.alphabet),
        neuron_names=tuple(names),
        units=len(circuit.units),
        weights=Weights(drives, token_weights),
        # A sat unit starts in [0, 1], so nothing starts in excess.
        initial={first_neuron[name]: value for name, value in circuit.initial_values().items()},
        readouts=Readouts(
            probes={name: form.substitute(forms) for name, form in circuit.probes.items()},
            logits=[form.substitute(forms) for form in circuit.all_logits().values()],
            predicts=bool(circuit.logits),
            ruled_out=circuit.ruled_out,
        ),
        layout=circuit.layout.substitute(forms, seeds) if circuit.layout else None,
    )
