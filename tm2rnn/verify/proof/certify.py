"""Turns the compiler's account of a circuit into a certificate for a network. It is not trusted."""

from collections import Counter
from collections.abc import Callable, Sequence
from heapq import heapify, heappop, heappush

from tm2rnn.compiler.lowering.to_network import lower_to_network, neuron_names
from tm2rnn.compiler.lowering.to_thresholds import lower_to_thresholds
from tm2rnn.compiler.pipeline import circuits_of
from tm2rnn.core.affine import Affine, combine, variable
from tm2rnn.core.errors import SpecError
from tm2rnn.core.exact import ZERO
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.certificate import Certificate, CertifiedUnit, Fact
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec
from tm2rnn.verify.proof.trusted.regions import Unproved
from tm2rnn.verify.proof.trusted.semantics import read_outs_in, read_outs_of


def lowering_of(spec: Spec, network: Network) -> tuple[Circuit, Circuit] | None:
    """The first circuit and the last of the compilation that has this network's neurons."""
    stream = network.signature.mode is InputMode.STREAMED
    for optimize in (True, False):
        try:
            circuits = circuits_of(spec, optimize, stream, network.bounds)
        except SpecError:  # Without the passes, the network may be too large.
            continue
        first, last = circuits[0], circuits[-1]
        names = tuple(x for name, unit in last.units.items() for x in neuron_names(name, unit))
        if (names, tuple(last.alphabet)) == (tuple(network.neuron_names), tuple(network.alphabet)):
            is_robust = network.bounds and network.bounds.robust
            return lower_to_thresholds(first) if is_robust else first, last
    return None


def certificate_for(spec: Spec, network: Network, tick: Callable[[], None]) -> Certificate:
    """An edit to a weight becomes the same edit to its unit, so that a harmless one is proved."""
    if not (circuits := lowering_of(spec, network)):
        raise Unproved("the compiler gives the spec other neurons")
    first, last = circuits
    assert first.explain
    assert first.layout
    account, fresh = first.explain(), lower_to_network(last)
    basis, homes = _Basis(account.facts), _homes(last)
    owner = {at[0]: variable(name) for name, at in homes.items()}

    def in_facts(form: Affine[str], found: Affine[int], compiled: Affine[int]) -> Affine[int]:
        tick()
        if found != compiled:
            edit = combine([(1, found), (-1, compiled)])
            added = ((weight, owner[at]) for at, weight in edit.terms.items() if at in owner)
            form = combine([(1, form), *added], edit.constant)
        return basis.spell(form)

    units, tokens = {}, network.weights.tokens_by_neuron(network.columns)
    for name, unit in first.units.items():
        standing = last.standing_for(name)
        twin = None if standing == name else standing
        home = homes.get(standing, twin) if isinstance(standing, str) else standing
        start = first.seeds.get(name, unit.initial)
        rows: list[Affine[int]] = [Affine({})] * 2
        own = unit.tokens
        if isinstance(home, tuple):
            rows, own = [each.weights.drives[home[0]] for each in (network, fresh)], tokens[home[0]]
        is_saturated = unit.activation == "sat"
        units[name] = CertifiedUnit(in_facts(unit.drive, *rows), own, is_saturated, home, start)

    lowered = read_outs_of(first.layout, first.probes, first.all_logits())
    found, compiled = (read_outs_in(each) for each in (network, fresh))
    if found.keys() != compiled.keys():
        raise Unproved("the network does not have the read-outs that the compiler gives it")
    read_outs = {name: in_facts(lowered[name], found[name], compiled[name]) for name in found}
    return Certificate(account, units, read_outs)


def _homes(circuit: Circuit) -> dict[str, tuple[int, ...]]:
    homes, count = {}, 0
    for name, unit in circuit.units.items():
        homes[name] = tuple(range(count, count := count + len(neuron_names(name, unit))))
    return homes


class _Basis:
    """The facts in echelon form. Each row is a sum of facts, and lacks the earlier rows' pivots."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self._rows: list[tuple[str, Affine[str], Affine[int]]] = []
        self._row_of: dict[str, int] = {}
        uses = Counter(name for fact in facts for name in fact.form.terms)
        for number, fact in enumerate(facts):
            rest, taken = self._reduce(fact.form)
            if rest.terms:
                # A rare pivot keeps the other rows short.
                pivot = min(rest.terms, key=uses.__getitem__)
                self._row_of[pivot] = len(self._rows)
                self._rows.append((pivot, rest, combine([(1, variable(number)), (-1, taken)])))

    def spell(self, form: Affine[str]) -> Affine[int]:
        rest, taken = self._reduce(form)
        if rest.terms:
            raise Unproved(f"no fact explains a weight from {next(iter(rest.terms))}")
        return Affine(taken.terms, rest.constant)

    def _reduce(self, form: Affine[str]) -> tuple[Affine[str], Affine[int]]:
        """What is left of the form without any pivot, and the sum of facts that was taken away."""
        rest, constant, taken = dict(form.terms), form.constant, []
        heapify(pending := [self._row_of[name] for name in rest if name in self._row_of])
        while pending:
            pivot, row, in_facts = self._rows[heappop(pending)]
            if times := rest[pivot] / row.terms[pivot]:
                taken.append((times, in_facts))
                constant -= times * row.constant
                for name, weight in row.terms.items():
                    if not rest.get(name) and name in self._row_of:
                        heappush(pending, self._row_of[name])
                    rest[name] = rest.get(name, ZERO) - times * weight
        return Affine({name: x for name, x in rest.items() if x}, constant), combine(taken)
