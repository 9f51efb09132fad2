"""Checks that a certificate proves that a network follows its spec.

wiring.py shows that the network computes the certificate's units. This file shows, by induction on
time, that the units satisfy the certificate's facts, and that the facts imply every claim:

1. The facts hold in h_0, for every input, and the first configuration is a reachable case.
2. Suppose that they hold in a reachable case. Each read-out is a sum of facts, so its value is
   known, and must be the one claimed.
3. So is each unit's drive, which gives its next value. Those values must satisfy the facts in the
   configuration after the spec's step, and that must be a reachable case.

Each statement is checked for a whole region of configurations at once, in exact arithmetic. One
fact is checked at a time, and a region is split only on what that fact's units read.

The facts about a state are *control* facts. In any one case they are constants, and nearly all 0.
So each fact is first checked once for a step in which all of them are 0, and no store changes. A
case then looks only at the facts for which that failed, or for which the case is not like that.

There is one premise, which verify/compatibility.py checks: the network's layout has the spec's own
stores, symbols and input store.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import product
from typing import Generic, NamedTuple

from tm2rnn.core.affine import Affine, Key, combine, variable
from tm2rnn.core.exact import ZERO, Rational
from tm2rnn.ir.certificate import Certificate, Fact, Phase, ReadOut, State, Stored, Tests
from tm2rnn.ir.layout.encodings.base import Seed
from tm2rnn.ir.network.model import Network
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.realtime import Realtime
from tm2rnn.verify.proof.trusted.quantities import View
from tm2rnn.verify.proof.trusted.regions import (
    CELL,
    LENGTH,
    NOTHING,
    Atom,
    Form,
    Place,
    Region,
    Shape,
    Unproved,
    decide,
    grain,
)
from tm2rnn.verify.proof.trusted.semantics import NEXT_TOKEN, Semantics, Step, read_outs_in
from tm2rnn.verify.proof.trusted.wiring import check_wiring, home_form

Control = Mapping[int, Rational]
"""The control facts that are not 0, by number."""

_NO_UNITS: Affine[str] = Affine({})


class Case(NamedTuple):
    region: Region
    control: Control
    step: Step


class Sums(Generic[Key]):
    """Many sums of facts. Each is its standing part, plus a *shift* from the control facts."""

    def __init__(self, sums: Mapping[Key, Affine[int]]) -> None:
        self._readers: dict[int, list[tuple[Key, Rational]]] = defaultdict(list)
        for name, each in sums.items():
            for fact, weight in each.terms.items():
                self._readers[fact].append((name, weight))

    def shifts(self, control: Control) -> dict[Key, Rational]:
        shifts: dict[Key, Rational] = defaultdict(Rational)
        for fact, value in control.items():
            for name, weight in self._readers[fact]:
                shifts[name] += weight * value
        return {name: shift for name, shift in shifts.items() if shift}


class Induction:
    def __init__(
        self,
        spec: Machine | Realtime,
        network: Network,
        certificate: Certificate,
        tick: Callable[[], None],
    ) -> None:
        assert network.layout
        self.network, self.certificate, self.tick = network, certificate, tick
        self.facts, self.units = certificate.account.facts, certificate.units
        self.semantics = Semantics(spec, network, certificate.account)
        self.read_outs = read_outs_in(network)
        self.drives = Sums({name: unit.drive for name, unit in self.units.items()})
        self.levels = Sums({name: certificate.read_outs[name] for name in self.read_outs})
        self.facts_of: dict[Hashable, set[int]] = defaultdict(set)
        """By ("unit", name), ("state", state) and ("store", name)."""
        for number, (form, quantity, _, loose, _) in enumerate(self.facts):
            subjects: list[Hashable] = [("unit", name) for name in form.terms]
            if not isinstance(quantity, Stored | int):
                subjects += [("state", each.state) for each in quantity]
                if loose:
                    raise Unproved("a fact about a state is loose")
            elif isinstance(quantity, Stored):
                subjects.append(("store", quantity.store))
            for subject in subjects:
                self.facts_of[subject].add(number)
            if loose:
                self.semantics.shapes[_loose_place(number)] = Shape()

    def check(self) -> Iterator[tuple["Layer", Case]]:
        """Yields each case once it has been checked. Raises Unproved, or else the proof is good."""
        check_wiring(self.network, self.read_outs, self.certificate)
        for region, view, is_seeded in self.semantics.starts():
            self._check_start(region, view, is_seeded)
        layer_of, pending, reached = cache(partial(Layer, self)), [view.state], {view.state}
        while pending:
            state = pending.pop()
            layer = layer_of(state if isinstance(state, Phase) else Phase.LIVE)
            for case, wider in layer.cases(state):
                layer.check(case, wider)
                yield layer, case
                if (later := case.step.after.state) not in reached:
                    reached.add(later)
                    pending.append(later)

    def start_of(self, name: str, view: View, is_seeded: bool, region: Region) -> Form:
        layout, unit = self.network.layout, self.units[name]
        assert layout

        def value(start: Seed | Rational) -> Form:
            if isinstance(start, Rational):
                return Affine({}, start)
            return self.semantics.quantities.value(
                Stored(str(layout.input_name), start), view, region
            )

        if (home := home_form(unit)) is None:
            return value(unit.start)
        seeds, stored = layout.seeds if is_seeded else {}, self.network.initial
        return home.substitute(
            {at: value(seeds.get(at, stored.get(at, ZERO))) for at in home.terms}
        )

    def _check_start(self, region: Region, view: View, is_seeded: bool) -> None:
        def is_in_range(name: str, part: Region) -> bool:
            low, high = part.bounds(self.start_of(name, view, is_seeded, part))
            return bool(low >= 0 and (high <= 1 or not self.units[name].is_saturated))

        def is_true(fact: Fact, part: Region) -> bool:
            starts = {x: self.start_of(x, view, is_seeded, part) for x in fact.form.terms}
            return self.is_satisfied(fact, fact.form.substitute(starts), view, part)

        questions = [partial(is_in_range, name) for name in self.units]
        questions += [partial(is_true, fact) for fact in self.facts]
        questions.append(partial(self.is_reachable, view))
        if not all(self.holds(region, each) for each in questions):
            raise Unproved("a fact is false in h_0")

    def holds(self, region: Region, question: Callable[[Region], bool]) -> bool:
        return all(answer for _, answer in decide(region, question, self.tick))

    def expected(self, fact: Fact, view: View, region: Region) -> Form:
        is_on = view.phase in fact.phases
        return self.semantics.quantities.value(fact.quantity, view, region) if is_on else NOTHING

    def is_satisfied(self, fact: Fact, value: Form, view: View, region: Region) -> bool:
        if view.phase in fact.loose:
            low, high = region.bounds(value)
            return bool(low >= 0 and high <= fact.most and grain(value) >= 1)
        return are_equal(region, value, self.expected(fact, view, region))

    def is_in_case(self, tests: Tests, view: View, region: Region) -> bool:
        return region.is_true(self.semantics.quantities.passes(tests, view, region))

    def cases_of(self, state: State | None) -> Iterable[Tests]:
        return [()] if state is None else self.certificate.account.reachable.get(state, [()])

    def is_reachable(self, view: View, region: Region) -> bool:
        return any(self.is_in_case(tests, view, region) for tests in self.cases_of(view.state))


class Layer:
    """The layers of one phase."""

    def __init__(self, induction: Induction, phase: Phase) -> None:
        self._induction, self._semantics = induction, induction.semantics
        self.everything, self.view = self._semantics.everything(phase)
        self._wider = list(self._semantics.by_overflow(phase, self.everything))
        self._facts: dict[int, Form] = {}
        for number, fact in enumerate(induction.facts):
            if phase in fact.loose:
                self.everything.widest[_loose_place(number)] = 0, fact.most
                self._facts[number] = variable(Atom(_loose_place(number), LENGTH))
            else:
                values = decide(
                    self.everything, partial(induction.expected, fact, self.view), induction.tick
                )
                (_, self._facts[number]), *others = values
                if others:
                    raise Unproved("a fact about a store is not affine")
        unitless = (x for x, fact in enumerate(induction.facts) if fact.form == _NO_UNITS)
        self._always_zero = [form for x in unitless if (form := self._facts[x]) != NOTHING]
        self.drive, self.range = cache(self._drive), cache(self._range)
        self._value, self._fragile = cache(self._next_value), cache(self._find_fragile)
        self._verdicts: dict[Hashable, bool] = {}
        self.unaided = {name for name in induction.units if self.range(name, ZERO)[1] > 0}
        """The units that may be on next, even if no control fact shifts their drives."""
        claimed = (x for x in induction.read_outs if self._semantics.is_claimed(phase, x))
        self._wrong_unaided = {x for x in claimed if not self._is_right(x, ZERO, self.everything)}

    def standing(self, combination: Affine[int]) -> Form:
        return combination.substitute(self._facts)

    def highest(self, combination: Affine[int]) -> Rational:
        """The greatest value of the standing part."""
        live = Affine({x: w for x, w in combination.terms.items() if self._facts[x] != NOTHING})
        return self.everything.bounds(self.standing(live))[1] if live.terms else ZERO

    def _drive(self, name: str) -> Form:
        unit = self._induction.units[name]
        tokens = {Atom(NEXT_TOKEN, CELL, 0, token): w for token, w in unit.tokens.items() if w}
        return combine([(1, self.standing(unit.drive)), (1, Affine(tokens))])

    def _range(self, name: str, shift: Rational) -> tuple[Rational, Rational]:
        low, high = self.range(name, ZERO) if shift else self.everything.bounds(self.drive(name))
        return low + shift, high + shift

    def cases(self, state: State | None) -> Iterator[tuple[Case, Region]]:
        """Each case, and a wider region that holds it."""
        induction, view = self._induction, self.view._replace(state=state)
        for (wider, is_overfull), tests in product(self._wider, induction.cases_of(state)):
            question = partial(self._case, view, tests, is_overfull)
            yield from ((x, wider) for _, x in decide(wider, question, induction.tick) if x)

    def _case(self, view: View, tests: Tests, is_overfull: bool, region: Region) -> Case | None:
        induction, control = self._induction, {}
        if not induction.is_in_case(tests, view, region):
            return None
        # A fact with no units says that its quantity is 0, which rules some cases out.
        if any(map(region.is_true, self._always_zero)):
            return None
        if not (step := self._semantics.step(view, region, is_overfull)):
            return None
        for number in induction.facts_of["state", view.state]:
            low, high = region.bounds(
                value := induction.expected(induction.facts[number], view, region)
            )
            if low != high:
                region.split(combine([(2, value)], -low - high))
            if low and induction.facts[number].form == _NO_UNITS:
                return None
            if low:
                control[number] = low
        return Case(region, control, step)

    def check(self, case: Case, wider: Region) -> None:
        induction, (region, control, step) = self._induction, case
        levels = induction.levels.shifts(control)
        for name in {*levels, *step.claims, *self._wrong_unaided}:
            excess = levels.get(name, ZERO) - step.claims.get(name, ZERO)
            if self._semantics.is_claimed(self.view.phase, name) and not self._is_right(
                name, excess, region
            ):
                raise Unproved(f"the {' '.join(name)} may be wrong")

        after, shifts = step.after, induction.drives.shifts(control)
        if not induction.holds(region, partial(self._stays_covered, step)):
            raise Unproved(f"the rule {step.rule} may lead out of the certificate's cases")
        subjects = [("state", after.state), *(("unit", name) for name in shifts)]
        subjects += [("store", store) for store, _ in step.changed]
        for number in self._fragile(after.phase, wider).union(
            *(induction.facts_of[x] for x in subjects)
        ):
            if not self._is_kept(number, shifts, step, region, wider):
                units = ", ".join(induction.facts[number].form.terms) or "a missing unit"
                raise Unproved(f"{units} may go wrong after {step.rule or 'a stop'}")

    def _is_right(self, name: ReadOut, excess: Rational, region: Region) -> bool:
        def is_right(part: Region) -> bool:
            induction = self._induction
            level = NOTHING  # For a read-out that the network lacks.
            if name in induction.read_outs:
                level = self.standing(induction.certificate.read_outs[name])
            claim = self._semantics.standing_claim(name, self.view, part)
            return are_equal(part, combine([(1, level)], excess), claim)

        return self._induction.holds(region, is_right)

    def _stays_covered(self, step: Step, region: Region) -> bool:
        after, longest = step.after, self._semantics.longest
        is_bounded = self._induction.network.bounds and self.view.phase is not Phase.LOADING
        return self._induction.is_reachable(after, region) and all(
            region.bounds(after.stores[place].length(region))[1] <= longest(after.phase, place)
            for place in (step.changed if is_bounded else ())
        )

    def _find_fragile(self, phase: Phase, wider: Region) -> set[int]:
        """The facts that fail in a step with no control and no change."""
        after = View(phase, None, self.view.token, self.view.stores)
        return {
            x for x in range(len(self._induction.facts)) if not self._follows(x, {}, after, wider)
        }

    def _is_kept(
        self, number: int, shifts: Mapping[str, Rational], step: Step, region: Region, wider: Region
    ) -> bool:
        """Many rules do the same to a store, whatever their guards, so those share one verdict."""
        fact, after = self._induction.facts[number], step.after
        if is_control(fact):
            return self._follows(number, shifts, after, region)
        store = fact.quantity.store if isinstance(fact.quantity, Stored) else None
        changes = tuple((place, after.stores[place]) for place in step.changed if place[0] == store)
        question = number, after.phase, changes, tuple(map(shifts.get, fact.form.terms)), wider
        for part in (wider, region):
            if (key := (question, part.key)) not in self._verdicts:
                self._verdicts[key] = self._follows(number, shifts, after, part)
            if self._verdicts[key]:
                return True
        return False

    def _follows(
        self, number: int, shifts: Mapping[str, Rational], after: View, region: Region
    ) -> bool:
        fact = self._induction.facts[number]
        on = [
            (weight, name, shift)
            for name, weight in fact.form.terms.items()
            if (shift := shifts.get(name, ZERO)) or name in self.unaided
            if self.range(name, shift)[1] > 0
        ]

        def is_true(part: Region) -> bool:
            values = [(weight, self._value(name, shift, part)) for weight, name, shift in on]
            return self._induction.is_satisfied(
                fact, combine(values, fact.form.constant), after, part
            )

        try:
            return self._induction.holds(region, is_true)
        except Unproved:
            return False

    def _next_value(self, name: str, shift: Rational, region: Region) -> Form:
        unit, drive = self._induction.units[name], combine([(1, self.drive(name))], shift)
        is_unclipped = unit.is_saturated and isinstance(unit.home, tuple) and len(unit.home) == 1
        if is_unclipped and self.range(name, shift)[1] > 1 and region.bounds(drive)[1] > 1:
            raise Unproved(f"{name} may pass 1")
        return region.activated(drive, unit.is_saturated)


def is_control(fact: Fact) -> bool:
    return not isinstance(fact.quantity, Stored | int)


def _loose_place(fact: int) -> Place:
    return "", f"fact {fact}"


def are_equal(region: Region, one: Form, other: Form) -> bool:
    return one == other or region.bounds(combine([(1, one), (-1, other)])) == (0, 0)
