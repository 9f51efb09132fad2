"""Passes that shrink a circuit. None changes a read-out, at any step, on any input."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace

from tm2rnn.core.affine import Affine, variable
from tm2rnn.core.exact import ZERO, Rational
from tm2rnn.core.graphs import reachable
from tm2rnn.ir.circuit.model import Circuit, Unit

# One merge can reveal the next, so merging takes rounds. The cap keeps its time linear.
_MERGING_ROUNDS = 8


def optimize(circuit: Circuit) -> Circuit:
    for each_pass in (
        fold_constants,
        merge_duplicates,
        remove_dead_units,
        remove_redundant_saturation,
    ):
        circuit = each_pass(circuit)
    return circuit


def fold_constants(circuit: Circuit) -> Circuit:
    """Replace each unit that never leaves its initial value by that value.

    Every unit is presumed constant until its drive is shown able to move it, so a cycle of units
    that only keep each other at rest is found too.
    """
    units = circuit.units
    initial = circuit.initial_values()
    bounds = {name: _Bounds.at_rest(unit, initial) for name, unit in units.items()}
    seeds = circuit.seeds
    readers: dict[str, list[str]] = {name: [] for name in units}
    for name, unit in units.items():
        for source in unit.drive.terms:
            readers[source].append(name)

    pending = [
        name
        for name, unit in units.items()
        if unit.is_pinned or name in seeds or bounds[name].moves(unit)
    ]
    varying = set(pending)
    while pending:
        source = pending.pop()
        for name in readers[source]:
            if name not in varying:
                bounds[name].release(units[name].drive.terms[source], units[source])
                if bounds[name].moves(units[name]):
                    varying.add(name)
                    pending.append(name)
    constants = {name: unit.initial for name, unit in units.items() if name not in varying}
    return _replace_units(circuit, {name: Affine({}, value) for name, value in constants.items()})


@dataclass(slots=True)
class _Bounds:
    """The least and greatest that a drive can be. None is no bound."""

    low: Rational | None
    high: Rational | None

    @classmethod
    def at_rest(cls, unit: Unit, initial: Mapping[str, Rational]) -> "_Bounds":
        level = unit.drive.evaluate(initial)
        if not unit.tokens:
            return cls(level, level)
        by_token = [ZERO, *unit.tokens.values()]
        return cls(level + min(by_token), level + max(by_token))

    def release(self, weight: Rational, source: Unit) -> None:
        """Allow for a source that was taken to stay at its initial value, but does not."""
        at_zero = -weight * source.initial if source.initial else ZERO
        at_most = at_zero + weight if source.activation == "sat" else None
        fall, rise = (at_zero, at_most) if weight > 0 else (at_most, at_zero)
        self.low = None if self.low is None or fall is None else self.low + fall
        self.high = None if self.high is None or rise is None else self.high + rise

    def moves(self, unit: Unit) -> bool:
        """Whether the unit can leave its initial value.

        This does not call `Unit.activate`, with which a check evaluates the circuit.
        """
        can_fall = unit.initial > 0 and (self.low is None or self.low < unit.initial)
        is_clipped = unit.activation == "sat" and unit.initial == 1
        can_rise = not is_clipped and (self.high is None or self.high > unit.initial)
        return can_fall or can_rise


def merge_duplicates(circuit: Circuit) -> Circuit:
    """Keep one of each set of units that start alike and have the same drive."""
    for _ in range(_MERGING_ROUNDS):
        # Fingerprints are as large as the circuit several times over, so only hashes are kept.
        with_hash: dict[int, list[str]] = {}
        duplicates: dict[str, Affine[str]] = {}
        for name in _with_shared_sources(circuit):
            fingerprints = _fingerprints(circuit, name)
            equals = (
                other
                for each in fingerprints
                for other in with_hash.get(hash(each), ())
                if each in _fingerprints(circuit, other)
            )
            if (equal := next(equals, None)) is not None:
                duplicates[name] = variable(equal)
                continue
            for each in fingerprints:
                with_hash.setdefault(hash(each), []).append(name)
        if not duplicates:
            break
        circuit = _replace_units(circuit, duplicates)
    return circuit


def _with_shared_sources(circuit: Circuit) -> list[str]:
    """The units that read just what another does. Names are far quicker to hash than weights."""
    hashes: list[tuple[str, int]] = []
    for name, unit in circuit.units.items():
        sources, tokens = frozenset(unit.drive.terms), frozenset(unit.tokens)
        hashes.append((name, hash((sources, tokens))))
        if name in sources:
            hashes.append((name, hash((sources - {name}, tokens))))
    counts = Counter(each for _, each in hashes)
    return list(dict.fromkeys(name for name, each in hashes if counts[each] > 1))


def _fingerprints(circuit: Circuit, name: str) -> list[Hashable]:
    """The drive as written, and also with the unit's own name hidden, as in x <- x + 1."""
    unit = circuit.units[name]
    terms, start = unit.drive.terms, circuit.seeds.get(name, unit.initial)
    spellings: list[frozenset[tuple[str | None, Rational]]] = [frozenset(terms.items())]
    if name in terms:
        spellings.append(spellings[0] - {(name, terms[name])} | {(None, terms[name])})
    tokens = frozenset(unit.tokens.items())
    return [(unit.activation, start, unit.drive.constant, tokens, each) for each in spellings]


def remove_dead_units(circuit: Circuit) -> Circuit:
    """Remove the units on which no probe, logit or form of the layout depends."""
    read = (name for form in circuit.read_outs() for name in form.terms)
    live = reachable(read, lambda name: circuit.units[name].drive.terms)
    dead: dict[str, Affine[str]] = {name: Affine({}) for name in circuit.units if name not in live}
    return replace(_replace_units(circuit, dead), replaced=circuit.replaced)


def remove_redundant_saturation(circuit: Circuit) -> Circuit:
    """Make a `relu` of each `sat` unit that never exceeds 1, which saves its second neuron.

    The lowering may have promised that, or it may follow from the ranges of what the unit reads.
    """

    def is_at_most_one(unit: Unit) -> bool:
        return unit.never_exceeds_one or unit.activation == "sat"

    def needs_no_clip(unit: Unit) -> bool:
        if unit.never_exceeds_one or unit.activation == "relu":
            return True
        raising = {name: weight for name, weight in unit.drive.terms.items() if weight > 0}
        most = sum(raising.values(), unit.drive.constant) + max([ZERO, *unit.tokens.values()])
        return most <= 1 and all(is_at_most_one(circuit.units[name]) for name in raising)

    units = {
        name: unit.as_relu() if needs_no_clip(unit) else unit
        for name, unit in circuit.units.items()
    }
    return replace(circuit, units=units)


def _replace_units(circuit: Circuit, removed: Mapping[str, Affine[str]]) -> Circuit:
    """The circuit without these units, reading the given forms in their place."""
    if not removed:
        return circuit
    forms = {name: removed.get(name) or variable(name) for name in circuit.units}

    def rewritten(unit: Unit) -> Unit:
        untouched = removed.keys().isdisjoint(unit.drive.terms.keys())
        return unit if untouched else replace(unit, drive=unit.drive.substitute(forms))

    seeds = {name: seed for name, seed in circuit.seeds.items() if name not in removed}
    return replace(
        circuit,
        units={
            name: rewritten(unit) for name, unit in circuit.units.items() if name not in removed
        },
        probes={name: form.substitute(forms) for name, form in circuit.probes.items()},
        logits={name: form.substitute(forms) for name, form in circuit.logits.items()},
        layout=circuit.layout and circuit.layout.substitute(forms, seeds),
        replaced={**circuit.replaced, **removed},
    )
