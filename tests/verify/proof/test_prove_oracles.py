"""The trusted parts of a proof, against independent oracles and wrong invariants."""

from dataclasses import replace
from fractions import Fraction
from math import inf
from random import Random

import pytest
import z3
from hypothesis import given, settings, strategies as st

import tm2rnn
from tm2rnn import strategies
from tm2rnn.core.affine import Affine
from tm2rnn.core.exact import Rational
from tm2rnn.specs.interpreters.language import LanguageInterpreter
from tm2rnn.specs.interpreters.rules import guards_of, rules_by_state
from tm2rnn.specs.interpreters.stores import holds
from tm2rnn.verify.check.random_strings import generate_test_strings
from tm2rnn.verify.check.readings import oracle_reading
from tm2rnn.verify.proof.api import system_of
from tm2rnn.verify.proof.invariants.checker import find_flaw
from tm2rnn.verify.proof.invariants.hull import Hull
from tm2rnn.verify.proof.invariants.inequalities import EMPTY, bounds_under, tightest
from tm2rnn.verify.proof.invariants.memory import SymbolicMemory
from tm2rnn.verify.proof.invariants.region import Region
from tm2rnn.verify.proof.invariants.semantics import Control
from tm2rnn.verify.proof.invariants.tracks import CounterTrack, Counts
from tm2rnn.verify.proof.search.invariant_search import search


def system_for(spec):
    return system_of(spec, tm2rnn.compile(spec), lambda: None)


def invariant_of(source):
    spec = tm2rnn.load(source)
    system = system_for(spec)
    return spec, system, search(system, 0, lambda cases: None)


@settings(max_examples=settings().max_examples // 2)
@given(language=strategies.languages(max_blocks=5), seed=st.integers(0, 9))
def test_the_counter_automaton_agrees_with_membership(language, seed):
    system, oracle = system_for(language), LanguageInterpreter(language)
    semantics = system.semantics

    def holding(shapes):
        point = {x.number: Rational(n.low) for x, n in zip(semantics.tracks, shapes, strict=True)}
        return SymbolicMemory(Region(system.space, tuple(shapes), Hull(point, {})))

    for string in generate_test_strings(oracle, 4, seed):
        state, shapes, matches = semantics.start.state, [Counts(0, 0)] * len(semantics.tracks), None
        for token in ("$", *string.symbols):
            matches = oracle.start() if token == "$" else oracle.after(matches, token)
            control, expected = semantics.control(state, token), oracle_reading(oracle, matches)
            claimed = semantics.claims(control, holding(shapes)).values
            tokens = (*language.alphabet, "$")
            levels = [claimed.get(("logit", x), Affine({})).constant for x in tokens]

            assert claimed.get(("accept",), Affine({})).constant == expected.accept
            assert levels == expected.logits
            memory = holding(shapes)
            state, shapes = semantics.step(control, memory), memory.shapes()


def real(number):
    return z3.RealVal(str(number))


def level(form, values):
    terms = (real(weight) * values[at] for at, weight in form.terms.items() if at in values)
    return z3.Sum(real(form.constant), *terms)


def test_bounds_are_those_that_z3_finds():
    random, kinds = Random(0), set()

    def draw():
        slopes = {at: Rational(random.randint(-3, 3)) for at in range(3)}
        return Affine({at: x for at, x in slopes.items() if x}, Rational(random.randint(-2, 6)))

    for _ in range(60):
        form = Affine({at: Rational(random.choice([-2, 1, 3])) for at in range(3)})
        rows, point = [draw() for _ in range(7)], {at: z3.Real(f"x{at}") for at in range(3)}
        solver, target = z3.Solver(), level(form, point)
        solver.add(*(level(row, point) >= 0 for row in rows))
        low, high = bounds = bounds_under(tightest(rows), form, lambda: None)

        assert (bounds == EMPTY) == (solver.check() == z3.unsat)
        for sign, end in ((-1, low), (1, high)) if bounds != EMPTY else ():
            if abs(end) == inf:
                assert solver.check(sign * target > 10**9) == z3.sat
            else:
                assert solver.check(target == real(end)) == z3.sat
                assert solver.check(sign * target > sign * real(end)) == z3.unsat
        kinds.add((bounds == EMPTY, low == -inf))

    assert len(kinds) == 3


class Point:
    """A machine's stores in z3: a count, or some digits and the number of what follows them."""

    def __init__(self, tracks, contents):
        self.tracks, self.contents = tracks, contents

    @classmethod
    def any(cls, tracks, depth, solver):
        contents = []
        for track in tracks:
            if isinstance(track, CounterTrack):
                contents.append(z3.ToReal(z3.FreshInt()))
                solver.add(contents[-1] >= 0)
                continue
            *digits, rest = cells = [z3.FreshReal() for _ in range(depth + 1)]
            solver.add(rest >= 0, rest * (track.base - 1) <= max(track.symbols))
            for digit, following in zip(digits, cells[1:], strict=True):
                ends = z3.And(digit == 0, following == 0)
                solver.add(z3.Or(ends, *(digit == each for each in track.symbols)))
            contents.append(cells)
        return cls(tracks, contents)

    def number(self, track):
        held = self.contents[track.index]
        if isinstance(track, CounterTrack):
            return held
        places = [*range(1, len(held)), len(held) - 1]
        return z3.Sum([x / track.base**k for x, k in zip(held, places, strict=True)])

    def track(self, store, part=None):
        ours = [each for each in self.tracks if each.store == store]
        return ours[0] if part == "left" else ours[-1]

    def passes(self, guard):
        track = self.track(guard.store)
        held = self.contents[track.index]
        if isinstance(track, CounterTrack):
            return holds(guard, held)
        digits = (x for x in {0, *track.symbols} if holds(guard, track.symbols.get(x)))
        return z3.Or([held[0] == digit for digit in digits])

    def after(self, actions):
        contents = list(self.contents)
        for action in actions:
            track, verb = self.track(action.store), action.verb
            at, left = track.index, self.track(action.store, "left").index
            if verb in ("+=", "-="):
                count = contents[at] + action.value * (1 if verb == "+=" else -1)
                contents[at] = z3.If(count > 0, count, 0)
            elif verb in ("left", "right"):
                source, target = (left, at) if verb == "left" else (at, left)
                top, *contents[source] = contents[source]
                contents[target] = [top, *contents[target]]
            else:
                pushed = [real(x) for x, symbol in track.symbols.items() if symbol == action.value]
                contents[at] = pushed + contents[at][verb != "push" :]
        return Point(self.tracks, contents)

    def is_in(self, region, hidden):
        values = {**{track.number: self.number(track) for track in self.tracks}, **hidden}
        facts = [values[at] == level(region.hull.coordinate(at), values) for at in values]
        for track, shape in zip(self.tracks, region.shapes, strict=True):
            held = self.contents[track.index]
            if isinstance(track, CounterTrack):
                facts += [held >= shape.low, shape.high == inf or held <= shape.high]
            else:
                known = [*shape.known, *[0] * len(held) * shape.closed]
                facts += [cell == digit for cell, digit in zip(held, known, strict=False)]
        return z3.And(facts)


def z3_confirms(spec, system, cases):
    """Whether the cases are closed under a step, and hold the right state and stores."""
    network, tracks, kept = system.network, system.space.tracks, sorted(system.layer.kept)
    known = (getattr(shape, "known", ()) for case in cases for shape in case.region.shapes)
    depth = max(map(len, known)) + 2
    for (state, _), region in cases:
        solver = z3.Solver()
        now = Point.any(tracks, depth, solver)
        hidden = {at: z3.FreshReal() for at in region.hull.support() if at >= 0}
        solver.add(now.is_in(region, hidden), *(each >= 0 for each in hidden.values()))
        drives = {at: level(network.weights.drives[at], hidden) for at in kept}
        later = {at: z3.FreshReal() for at in kept}
        assert solver.check(*(later[at] == 0 for at in kept)) == z3.sat
        solver.add(*(later[at] == z3.If(drive > 0, drive, 0) for at, drive in drives.items()))

        def lands(target, point, later=later):
            homes = (each.region for each in cases if each.control == Control(target))
            return z3.Or([point.is_in(home, later) for home in homes])

        is_right = lands(None, now)
        for rule in [spec.rules[at] for at in rules_by_state(spec).get(state, ())][::-1]:
            applies = z3.And([now.passes(guard) for guard in guards_of(rule)])
            is_right = z3.If(applies, lands(rule.target, now.after(rule.actions)), is_right)
        claims = []
        for name, form in network.layout.states.items() if state else ():
            claims.append(level(form, hidden) == int(name == state))
        for store in network.layout.stores if state else ():
            for part, form in store.numbers.items():
                claims.append(level(form, hidden) == now.number(now.track(store.name, part)))
        if solver.check(z3.Not(z3.And(is_right, *claims))) != z3.unsat:
            return False
    return True


@pytest.mark.parametrize("source", ["1RB1LA_0LA1RZ", "sample:reverse", "sample:double"])
def test_z3_confirms_invariants_but_not_parts_of_them(source):
    spec, system, invariant = invariant_of(source)
    cases = list(invariant.cases.values())
    unstopped = [case for case in cases if case.control.state is not None]

    assert z3_confirms(spec, system, cases)
    assert not z3_confirms(spec, system, unstopped)


@pytest.mark.parametrize("source", ["1RB1LB_1LA1RZ", "sample:double", "sample:anbn"])
def test_the_checker_refuses_an_invariant_with_any_case_damaged(source):
    _, system, invariant = invariant_of(source)
    assert find_flaw(system, invariant) is None
    assert find_flaw(system, invariant._replace(cases={})) == "it is empty"

    def flaw_with(label, case):
        return find_flaw(system, invariant._replace(cases={**invariant.cases, label: case}))

    for label, case in invariant.cases.items():
        hull, neuron = case.region.hull, min(system.layer.kept)
        moved = {**hull.point, neuron: hull.point.get(neuron, 0) + Rational(Fraction(1, 2**60))}
        everything = {at: {at: Rational(1)} for at in (*hull.support(), *system.layer.kept)}
        for wrong in (Hull(moved, hull.directions), Hull({}, everything)):
            if (
                not (wrong.includes(hull) and hull.includes(wrong))
                and neuron not in hull.directions
            ):
                assert flaw_with(label, case._replace(region=replace(case.region, hull=wrong)))


def test_the_checker_refuses_a_case_that_holds_no_point():
    _, system, invariant = invariant_of("sample:double")
    case = next(iter(invariant.cases.values()))
    nothing = case._replace(region=replace(case.region, cuts=(Affine({}, Rational(-1)),)))

    padded = invariant._replace(cases={**invariant.cases, "extra": nothing})

    assert find_flaw(system, padded) == "one of its cases is empty"
