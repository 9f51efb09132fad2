"""Adds threshold gates to a graph, and leaves out those that need no neuron.

Every value is 0 or 1 whenever the inputs are, and the simplifications hold only then.
"""

from collections.abc import Hashable, Sequence
from itertools import combinations

from tm2rnn.core.affine import Affine, combine, variable
from tm2rnn.core.exact import ONE, ZERO, Rational
from tm2rnn.experiments.verifiers.graph import Form, Graph

_MOST_EXPANDED = 3


class Gates:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._known: dict[Hashable, Form] = {}
        self._products: set[int] = set()

    def saturated(self, terms: Sequence[tuple[Rational, Form]], constant: Rational) -> Form:
        """A weighted sum of values, clipped to [0, 1]."""
        drive = combine(terms, constant)
        fixed = constant + sum(x * value.constant for x, value in terms if not value.terms)
        # Either view may give the tighter bounds: by the values, or by the nodes that make them up.
        views = (
            (fixed, [x for x, value in terms if value.terms]),
            (drive.constant, [*drive.terms.values()]),
        )
        for base, weights in views:
            if base + sum(each for each in weights if each > 0) <= 0:
                return Affine({})
            if base + sum(each for each in weights if each < 0) >= 1:
                return Affine({}, ONE)
        return self._gate(drive)

    def _gate(self, drive: Form) -> Form:
        nodes = sorted(drive.terms)
        if len(nodes) == 1 or (len(nodes) <= _MOST_EXPANDED and self._products.isdisjoint(nodes)):
            return self._polynomial(drive, nodes)
        if drive.terms[nodes[0]] < 0:  # So that a gate and its negation share a node.
            return combine([(-1, self._gate(combine([(-1, drive)], 1)))], 1)
        key = frozenset(drive.terms.items()), drive.constant
        if key not in self._known:
            self._known[key] = self._graph.add(drive, is_saturated=True)
        return self._known[key]

    def _polynomial(self, drive: Form, nodes: Sequence[int]) -> Form:
        """As a sum of products, in which the cases of a state's rules cancel when added."""
        coefficients: dict[tuple[int, ...], Rational] = {}
        for ones in (each for size in range(len(nodes) + 1) for each in combinations(nodes, size)):
            value = min(max(drive.constant + sum(drive.terms[at] for at in ones), ZERO), ONE)
            fewer = (each for part, each in coefficients.items() if set(part) < set(ones))
            coefficients[ones] = value - sum(fewer)
        terms = [
            (each, self._product(ones)) for ones, each in coefficients.items() if each and ones
        ]
        return combine(terms, coefficients[()])

    def _product(self, nodes: tuple[int, ...]) -> Form:
        if len(nodes) == 1:
            return variable(nodes[0])
        if nodes not in self._known:
            drive = combine(((1, variable(at)) for at in nodes), 1 - len(nodes))
            self._known[nodes] = self._graph.add(drive)
            self._products.update(self._known[nodes].terms)
        return self._known[nodes]
