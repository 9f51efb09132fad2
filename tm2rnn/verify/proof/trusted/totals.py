"""Bounds a weighted total of a bounded network's units, over every layer that a run can reach.

No unit is negative, and each belongs to a fact that is a plain sum of units. So the total is at
most a sum of facts, each with the greatest weight among its units.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from tm2rnn.core.affine import Affine
from tm2rnn.core.exact import ONE, ZERO, Rational
from tm2rnn.verify.proof.trusted.induction import Case, Control, Induction, Layer, Sums
from tm2rnn.verify.proof.trusted.regions import Unproved


class Totals:
    def __init__(self, induction: Induction, cases: Iterable[tuple[Layer, Case]]) -> None:
        """The cases must be all those of a good induction."""
        self.induction, network = induction, induction.network
        assert network.layout
        distinct: dict[Layer, dict[object, Control]] = defaultdict(dict)
        for layer, case in cases:
            distinct[layer][frozenset(case.control.items())] = case.control
        self.controls = {layer: list(each.values()) for layer, each in distinct.items()}

        self.homes: dict[str, tuple[int, ...]] = {}
        """The neurons of some units, which between them have each neuron once."""
        self._fact_of: dict[str, int] = {}
        taken: set[int] = set()
        for name, unit in induction.units.items():
            if isinstance(home := unit.home, tuple) and taken.isdisjoint(home):
                for fact in self._plain_sums(name):
                    self.homes[name], self._fact_of[name] = home, fact
                    taken.update(home)
        started = {*network.initial, *network.layout.seeds}
        if len(taken) < network.neurons or any(
            x[1:] and x[1] in started for x in self.homes.values()
        ):
            raise Unproved("the certificate does not bound every neuron")
        self.unit_of = {neuron: name for name, home in self.homes.items() for neuron in home}

    def _plain_sums(self, name: str) -> Iterator[int]:
        """The last is the earliest fact."""
        for number in sorted(self.induction.facts_of["unit", name], reverse=True):
            if (form := self.induction.facts[number].form) == Affine(
                dict.fromkeys(form.terms, ONE)
            ):
                yield number

    def most(self, totals: Sequence[Mapping[str, Rational]]) -> list[Rational]:
        """For each total, given as each unit's weight: at least its greatest value, and 0."""
        sums = dict(enumerate(map(self._in_facts, totals)))
        shifted, most = Sums(sums), [ZERO] * len(totals)
        for layer, controls in self.controls.items():
            greatest: dict[int, Rational] = defaultdict(Rational)
            for control in controls:
                self.induction.tick()
                for at, shift in shifted.shifts(control).items():
                    greatest[at] = max(greatest[at], shift)
            for at, total in sums.items():
                self.induction.tick()
                most[at] = max(most[at], layer.highest(total) + greatest[at])
        return most

    def _in_facts(self, total: Mapping[str, Rational]) -> Affine[int]:
        weights: dict[int, Rational] = {}
        for name, weight in total.items():
            if weight > weights.get(fact := self._fact_of[name], ZERO):
                weights[fact] = weight
        return Affine(weights)
