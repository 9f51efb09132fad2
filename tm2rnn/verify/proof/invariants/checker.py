"""Checks that an invariant proves that a network follows its spec.

A *point* is a configuration of the spec together with a hidden state. An *invariant* is a set of
points, given as a list of cases. Let P hold the invariant's points and the starting points, of
which there is one for each input. The checker verifies three statements:

1. There is a start, and no start or case is empty, so the proof is not vacuous.
2. At every point of P, every claim holds: the read-outs have the values that the spec calls for.
3. From every point of P, on every token that may come, one step of the spec and one step of the
   weights lead to a point of the invariant.

By induction on time every run stays in P, so every claim holds at every step of every run.

Each statement is checked for a whole region of points at once, in exact arithmetic. The region is
split until, in each part, every ReLU has one sign and every guard has one outcome. Both steps are
then affine maps. A split drops only what is not a point: a number that encodes no word, a fraction
where a count or a neuron must be whole, or a negative output of a ReLU.

The search is not trusted. It supplies the cases, and advice on where to split a region and in which
case to look for a part. Bad advice can lose a proof, but cannot make a false one.

The argument has one premise, which verify/compatibility.py checks: the network's layout has the
spec's own stores, symbols and input store.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple, TypeAlias

from tm2rnn.verify.proof.invariants.region import Region, decide
from tm2rnn.verify.proof.invariants.system import Case, System

Labeller: TypeAlias = Callable[[Case, Case], Hashable]
"""Given a step's source and a part of its result, names the case that should hold that part."""


class Invariant(NamedTuple):
    label: Labeller
    cases: Mapping[Hashable, Case]


def find_flaw(system: System, invariant: Invariant) -> str | None:
    """Why the invariant is not a proof, or None if it is one."""
    if not system.starts or not invariant.cases:
        return "it is empty"
    for case in chain(system.starts, invariant.cases.values()):
        if case.region.is_empty:
            return "one of its cases is empty"
        if system.violation(case):
            return "it does not imply the claims"
        for step in system.steps(case):
            for part, label in labelled(invariant.label, case, step.after):
                home = invariant.cases.get(label)
                if not (home and home.control == step.after.control and home.region.includes(part)):
                    return "a step leads out of it"
    return None


def labelled(label: Labeller, source: Case, after: Case) -> Iterator[tuple[Region, Hashable]]:
    """Parts that cover the result of a step, each with its label."""
    return decide(after.region, lambda part: label(source, Case(after.control, part)))
