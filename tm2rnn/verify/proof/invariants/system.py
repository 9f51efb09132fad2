"""A spec and a network side by side: where they start, how they step, and where they disagree."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from tm2rnn.core.affine import Affine, Vector, combine, variable
from tm2rnn.core.exact import ONE, ZERO
from tm2rnn.ir.layout.encodings.base import InputTest, Seed, Track as BoundedTrack
from tm2rnn.ir.network.model import Network
from tm2rnn.verify.proof.invariants.hull import Hull
from tm2rnn.verify.proof.invariants.layer import Layer, SparseForms
from tm2rnn.verify.proof.invariants.memory import SymbolicMemory, constant
from tm2rnn.verify.proof.invariants.region import Region, Space, SplitAdvice, decide
from tm2rnn.verify.proof.invariants.semantics import Control, ReadOut, Semantics
from tm2rnn.verify.proof.invariants.stores import SymbolicStore
from tm2rnn.verify.proof.invariants.tracks import Shape, Track


class Case(NamedTuple):
    control: Control
    region: Region


class Step(NamedTuple):
    """On this token, `part` of the region `driven` leads into the case `after`."""

    token: str
    driven: Region
    part: Region
    changed: dict[int, Affine[int]]
    after: Case


class Violation(NamedTuple):
    """Somewhere in the case, a read-out differs from the expected function of the stores."""

    case: Case
    read_out: ReadOut
    expected: Affine[int]
    step: Step | None = None
    """A step that leads into the case."""


class System:
    def __init__(
        self, semantics: Semantics, network: Network, advice: SplitAdvice, tick: Callable[[], None]
    ) -> None:
        self.semantics, self.network = semantics, network
        self.space = Space(semantics.tracks, network.neurons, advice, tick)
        self.layer = Layer(network, semantics.read_outs.values())
        self._variables = {at: variable(at) for track in semantics.tracks for at in track.variables}
        self._names = list(semantics.read_outs)
        self._rows = {name: row for row, name in enumerate(self._names)}
        self._read_outs = SparseForms(dict(enumerate(semantics.read_outs.values())))

    @cached_property
    def starts(self) -> Sequence[Case]:
        """h_0 as it is stored, and then as the seeds make it for every input and head position."""
        layout, initial = self.network.layout, self.network.initial
        store = self.semantics.input_store
        if not (layout and store):
            return [self.start_with({}, initial)]
        starts = [self.start_with(store.shapes_holding(layout.input), initial)]
        kept = self.layer.kept
        unseeded = {at: constant(value) for at, value in initial.items() if at in kept}

        def seed_values(region: Region) -> dict[int, Affine[int]]:
            memory = SymbolicMemory(region)
            return {
                at: _seed_value(x, store, memory) for at, x in layout.seeds.items() if at in kept
            }

        control, every_input = self.start_with(self.semantics.inputs, {})
        for region, seeded in decide(every_input, seed_values):
            hull = region.hull.image(self._variables | unseeded | seeded)
            starts.append(Case(control, Region(self.space, region.shapes, hull)))
        return starts

    def start_with(self, inputs: Mapping[Track, Shape], hidden: Vector[int]) -> Case:
        """The start state, with this hidden state. All tracks but the inputs are empty."""
        shapes = [inputs.get(track, track.empty) for track in self.space.tracks]
        point = {at: value for at, value in hidden.items() if at in self.layer.kept}
        region = Region.of(
            self.space, shapes, Hull(point, {at: {at: ONE} for at in self._variables})
        )
        assert region
        return Case(self.semantics.start, region)

    def steps(self, case: Case) -> Iterator[Step]:
        """Steps that cover every point of the case, on every token that may come."""

        def spec_step(region: Region) -> tuple[Hashable | None, SymbolicMemory]:
            memory = SymbolicMemory(region)
            return self.semantics.step(case.control, memory), memory

        for token in self.semantics.tokens(case.control):
            driven = self.layer.driven(case.region, token)
            for pattern, on in self.layer.patterns(driven):
                neurons = [(at - self.layer.offset, at) for at in on]
                for part, (state, memory) in decide(pattern, spec_step):
                    hull = part.hull.image(self._variables | memory.changed, neurons)
                    shapes = memory.shapes()
                    if shapes is not None and (region := Region.of(self.space, shapes, hull)):
                        control = self.semantics.control(state, token)
                        yield Step(token, driven, part, memory.changed, Case(control, region))

    def violation(self, case: Case) -> Violation | None:
        """None if every claim holds at every point of the case."""
        control = case.control
        claims = decide(case.region, lambda x: self.semantics.claims(control, SymbolicMemory(x)))
        for region, (kinds, values) in claims:
            levels = self._read_outs.times(region.hull.point, self._read_outs.constants)
            slopes = self._read_outs.slopes(region.hull)
            nonzero = {row for row, level in levels.items() if level}.union(*slopes.values())
            for name in (*values, *(self._names[row] for row in sorted(nonzero))):
                if name[0] not in kinds:
                    continue
                # A read-out that the network lacks has no row, and so reads as 0.
                row, expected = self._rows.get(name, -1), values.get(name, Affine({}))
                terms = {pivot: each[row] for pivot, each in slopes.items() if row in each}
                found, wanted = Affine(terms, levels.get(row, ZERO)), region.hull.express(expected)
                if found != wanted and region.bounds(combine([(1, found), (-1, wanted)])) != (0, 0):
                    return Violation(Case(control, region), name, expected)
        return None


def _seed_value(seed: Seed, store: SymbolicStore, memory: SymbolicMemory) -> Affine[int]:
    def passes(test: InputTest) -> bool:
        number = store.tested_number(memory, test)
        return any(
            memory.is_at_least(number, low)
            and (high is None or not memory.is_at_least(number, high + 1))
            for low, high in test.ranges
        )

    assert not isinstance(seed, BoundedTrack), "only a certificate proves a bounded network"
    return store.number(memory, seed) if isinstance(seed, str) else constant(all(map(passes, seed)))
