"""A machine's robust network, unrolled on an unknown input. docs/verifiers.md gives the argument.

Its output is min(1, accepted), less the charge for inputs that are no bits.
"""

from collections.abc import Iterator, Mapping, Sequence

from tm2rnn.compiler.pipeline import final_circuit
from tm2rnn.core import limits
from tm2rnn.core.affine import Affine, combine, total, variable
from tm2rnn.core.errors import InputError
from tm2rnn.core.exact import ONE, Rational
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.core.names import cite, counted
from tm2rnn.experiments.verifiers.gates import Gates
from tm2rnn.experiments.verifiers.graph import Form, Graph
from tm2rnn.ir.circuit.model import Unit
from tm2rnn.ir.layout.bounds import choose_bounds
from tm2rnn.ir.layout.model import LOADING_STEPS
from tm2rnn.specs.machine import Machine


def bits_per_symbol(symbols: Sequence[str]) -> int:
    return max((len(symbols) - 1).bit_length(), 1)


def corner_of(word: Sequence[str], symbols: Sequence[str]) -> list[int]:
    """Each symbol's number in binary, with the lowest bit first."""
    places = range(bits_per_symbol(symbols))
    return [symbols.index(symbol) >> place & 1 for symbol in word for place in places]


def machine_graph(
    machine: Machine, symbols: Sequence[str], length: int, steps: int, busy_steps: int, cells: int
) -> bytes:
    """Every run must last for `busy_steps`, and no store may pass `cells` within `steps`."""
    layers = length + LOADING_STEPS + steps
    _require_few_gates(machine, cells * len(machine.stores), layers)
    circuit = final_circuit(machine, True, True, choose_bounds(cells, "float32", True))
    _require_few_gates(machine, len(circuit.units), layers)
    graph = Graph(machine.name, length * bits_per_symbol(symbols))
    gates, (bits, charge) = Gates(graph), graph.read_bits()
    boundary: Mapping[str, Form] = {BOUNDARY: Affine({}, ONE)}
    tokens = [boundary, *_tokens(gates, bits, symbols)]
    values: dict[str, Form] = {
        name: Affine({}, unit.initial) for name, unit in circuit.units.items()
    }
    pulses = []
    assert circuit.layout
    some_rule_fires = total(circuit.layout.rules.values())
    padded = tokens + [boundary] * (layers - len(tokens))
    for step, token in enumerate(padded, start=1 - length - LOADING_STEPS):
        values = {x: _next(gates, y, token, values) for x, y in circuit.units.items()}
        if 0 <= step < busy_steps:
            values = _given_one(some_rule_fires.substitute(values), values)
        pulses.append(circuit.probes["accept"].substitute(values))
    rejected = graph.add(combine([(-1, total(pulses))], 1))
    return graph.as_onnx(combine([(-1, rejected), (-1, charge)], 1))


def _next(gates: Gates, unit: Unit, token: Mapping[str, Form], values: Mapping[str, Form]) -> Form:
    terms = [(weight, values[name]) for name, weight in unit.drive.terms.items()]
    terms += [(weight, token[symbol]) for symbol, weight in unit.tokens.items() if symbol in token]
    return gates.saturated(terms, unit.drive.constant)


def _given_one(one: Form, values: dict[str, Form]) -> dict[str, Form]:
    """Writes a node of `one` in terms of the others, so that what all the rules do is constant."""
    if not one.terms:
        return values
    last = max(one.terms)
    solved = combine([(1, variable(last)), (-1 / one.terms[last], one)], 1 / one.terms[last])
    return {
        name: each.substitute({at: variable(at) for at in each.terms} | {last: solved})
        for name, each in values.items()
    }


def _require_few_gates(machine: Machine, gates: int, layers: int) -> None:
    if gates * layers > limits.UNROLLED_GATES:
        raise InputError(
            f"unrolled, {cite(machine.name)} has at least {counted(gates, 'gate')} in each of "
            f"{layers:,} layers, past the limit of {limits.UNROLLED_GATES:,} in all",
            hint="ask for a shorter input, or fewer steps or passes",
        )


def _tokens(
    gates: Gates, bits: Sequence[Form], symbols: Sequence[str]
) -> Iterator[dict[str, Form]]:
    """For each place, whether it holds each symbol. Spare numbers stand for the last symbol."""
    width = bits_per_symbol(symbols)
    for first in range(0, len(bits), width):
        holds = {}
        for number, symbol in enumerate(symbols[:-1]):
            signs = (Rational(2 * (number >> place & 1) - 1) for place in range(width))
            agreeing = zip(signs, bits[first : first + width], strict=True)
            holds[symbol] = gates.saturated(list(agreeing), Rational(1 - number.bit_count()))
        yield holds | {symbols[-1]: combine([(-1, total(holds.values()))], 1)}
