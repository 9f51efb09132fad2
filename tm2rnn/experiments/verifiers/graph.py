"""A feed-forward ReLU graph with one output, and its layout as a plain chain of dense layers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tm2rnn.core.affine import Affine, combine, total, variable
from tm2rnn.core.exact import Rational
from tm2rnn.experiments.verifiers.files import PRODUCER
from tm2rnn.targets.formats.onnx_chain import ChainWriter, require_room

Form = Affine[int]
"""Over the graph's nodes, of which the inputs come first."""


class _Node(NamedTuple):
    drive: Form
    is_saturated: bool
    """Whether it is clipped at 1 too, which takes a second neuron."""
    depth: int


class Graph:
    """No input and no node is ever negative, so a ReLU can carry any of them past a layer."""

    def __init__(self, name: str, inputs: int) -> None:
        self.name, self.inputs = name, [variable(at) for at in range(inputs)]
        self._nodes = [_Node(each, False, 0) for each in self.inputs]

    def add(self, drive: Form, *, is_saturated: bool = False) -> Form:
        depth = 1 + max((self._nodes[at].depth for at in drive.terms), default=0)
        self._nodes.append(_Node(drive, is_saturated, depth))
        return variable(len(self._nodes) - 1)

    def read_bits(self) -> tuple[list[Form], Form]:
        """A bit for each input, and a charge of at least 1 unless every bit is exactly 0 or 1.

        The bit is relu(1 - relu(5/2 - 4 x)), which no rounding spoils outside (3/8, 5/8). Each
        input is charged relu(3/2 - 4 |x - 1/2|), which is 0 within 1/8 of either end.
        """
        bits, charges = [], []
        for each in self.inputs:
            below = self.add(combine([(-4, each)], Rational(5, 2)))
            bits.append(self.add(combine([(-1, below)], 1)))
            sides = (combine([(sign, each)], Rational(-sign, 2)) for sign in (1, -1))
            charges.append(self.add(combine(((-4, self.add(x)) for x in sides), Rational(3, 2))))
        return bits, self.add(total(charges))

    def as_onnx(self, output: Form) -> bytes:
        """In float32, which must hold every weight. Only what the output reads is written."""
        held = self._held_in_each_layer(output)
        neurons = (sum(self._neurons_of(at, d) for at in each) for d, each in enumerate(held))
        widths = [*neurons, 1]
        require_room(self.name, 4 * sum(x * y for x, y in pairwise(widths)), 2 * len(held))
        writer, value = ChainWriter(np.dtype(np.float32)), ChainWriter.INPUT
        for depth, rows in enumerate(self._layers(held, output)):
            weight, bias = np.zeros((len(rows), widths[depth])), np.zeros(len(rows))
            for at, row in enumerate(rows):
                weight[at, list(row.terms)], bias[at] = list(row.terms.values()), row.constant
            value = writer.dense(value, writer.constant(weight), writer.constant(bias))
            value = writer.node("Relu", value) if depth + 1 < len(held) else value
        return writer.model(len(self.inputs), 1, PRODUCER)

    def _neurons_of(self, node: int, depth: int) -> int:
        return 1 + (self._nodes[node].is_saturated and self._nodes[node].depth == depth)

    def _held_in_each_layer(self, output: Form) -> list[list[int]]:
        """A node is held from its own layer to the one before its last reader's."""
        last = max((self._nodes[at].depth for at in output.terms), default=0)
        held_until = dict.fromkeys(output.terms, last)
        for at in reversed(range(len(self.inputs), len(self._nodes))):
            for source in self._nodes[at].drive.terms if at in held_until else ():
                held_until[source] = max(held_until.get(source, 0), self._nodes[at].depth - 1)
        carried = sum(until - self._nodes[at].depth for at, until in held_until.items())
        require_room(self.name, 4 * carried**2 // (last + 1), 2 * last)
        layers = defaultdict(list)
        for at in sorted(held_until):
            for depth in range(self._nodes[at].depth, held_until[at] + 1):
                layers[depth].append(at)
        return [list(range(len(self.inputs))), *(layers[depth] for depth in range(1, last + 1))]

    def _layers(self, held: Sequence[Sequence[int]], output: Form) -> Iterator[list[Form]]:
        """The drive of each neuron, over the neurons of the layer before."""
        below = dict(enumerate(self.inputs))
        for depth, nodes in enumerate(held[1:], start=1):
            rows, here = list[Form](), {}
            for at in nodes:
                node, here[at] = self._nodes[at], variable(len(rows))
                rows.append(node.drive.substitute(below) if node.depth == depth else below[at])
                if self._neurons_of(at, depth) == 2:
                    here[at] = combine([(1, here[at]), (-1, variable(len(rows)))])
                    rows.append(combine([(1, rows[-1])], -1))
            below = here
            yield rows
        yield [output.substitute(below)]
