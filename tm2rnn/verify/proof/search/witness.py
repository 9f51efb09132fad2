"""Narrows a violation to one point, and describes that point in the user's terms."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple, cast

from tm2rnn.core.affine import Affine, combine
from tm2rnn.core.configuration import without_trailing
from tm2rnn.core.exact import ZERO, Rational, size_in_bits
from tm2rnn.core.inputs import BOUNDARY, Word
from tm2rnn.core.names import spell
from tm2rnn.ir.network.readouts import EMIT
from tm2rnn.verify.proof.invariants.inequalities import Bound
from tm2rnn.verify.proof.invariants.region import Region
from tm2rnn.verify.proof.invariants.semantics import ReadOut
from tm2rnn.verify.proof.invariants.system import System, Violation
from tm2rnn.verify.proof.invariants.tracks import Cells, Counts, Shape, StackTrack, TapeTrack, Track


class Witness(NamedTuple):
    region: Region
    configuration: str
    what: str
    read_out: Affine[int]
    neuron: str | None
    expected: Rational
    found: Rational


def witness_of(system: System, violation: Violation) -> Witness:
    form = system.semantics.read_outs.get(violation.read_out, Affine({}))
    region = _simplest_point(violation.case.region, combine([(1, form), (-1, violation.expected)]))
    point = region.hull.point
    expected, found = violation.expected.evaluate(point), form.evaluate(point)

    def suspicion(neuron: int) -> tuple[bool, bool, Bound]:
        """Ranks first the neurons that could alone put the read-out right. Of those that are on,
        the likeliest has needlessly many bits. Of those that are off, it is the nearest to on."""
        level = point.get(neuron, ZERO)
        needed = level + (expected - found) / form.terms[neuron]
        if level or violation.step is None:
            return needed >= 0, bool(level), size_in_bits(level) - size_in_bits(needed)
        before, drive = violation.step.part, system.network.weights.drives[neuron]
        from_token = system.layer.columns[violation.step.token].get(neuron, 0)
        return needed >= 0, False, before.bounds(before.hull.express(drive))[1] + from_token

    suspect = max(form.terms, key=suspicion, default=None)
    neuron = None if suspect is None else system.network.neuron_names[suspect]
    configuration = ", ".join(_describe_configuration(violation, region))
    if system.semantics.has_token_weights and violation.step:
        configuration += f", after reading {_token(violation.step.token)}"
    what = _describe_read_out(violation.read_out, system)
    return Witness(region, configuration, what, form, neuron, expected, found)


def _simplest_point(region: Region, error: Affine[int]) -> Region:
    """Fixes each track and pivot in turn to a simple value at which the error is still not 0."""

    def first_wrong(parts: Iterator[Region | None]) -> Region:
        wrong = (x for x in parts if x and x.bounds(x.hull.express(error)) != (0, 0))
        return next(wrong, region)

    for track in region.space.tracks:
        shapes = _simplest_shapes(track, region.shapes[track.index])
        region = first_wrong(region.with_shape(track, shape) for shape in shapes)
    for pivot in sorted(region.hull.directions):
        low, high = region.bounds(region.hull.coordinate(pivot))
        levels = (Rational(x) for x in (low, high, low + 1) if abs(x) != inf)
        hulls = filter(None, (region.hull.where(pivot, level) for level in levels))
        region = first_wrong(Region.of(region.space, region.shapes, x, region.cuts) for x in hulls)
    return region


def _simplest_shapes(track: Track, shape: Shape) -> list[Shape]:
    if shape.closed:
        return []
    if isinstance(shape, Counts):
        return [Counts(count, count) for count in (shape.low, shape.low + 1)]
    digits = cast(StackTrack, track).symbols
    return [Cells((*shape.known, *more), True) for more in [(), *zip(digits)]]


def _describe_read_out(read_out: ReadOut, system: System) -> str:
    kind, *names = read_out
    if kind == "store":
        store, part = names
        return f"the {'number' if part == 'value' else part + ' number'} of {spell(store)}"
    if kind == "logit":
        token = "end" if names[0] == BOUNDARY else spell(names[0])
        shift = " (less that of end)" if system.network.readouts.may_shift_logits else ""
        return f"the logit of {token}{shift}"
    if kind == "state":
        return f"the indicator of state {spell(names[0])}"
    if kind == "rule":
        return f"the indicator of rule ({names[0]})"
    return f"probe {spell(EMIT + names[0]) if kind == 'emit' else kind}"


def _describe_configuration(violation: Violation, region: Region) -> Iterator[str]:
    state, token = violation.case.control
    if state is None:
        yield "stopped"
        return
    yield f"state {spell(state)}" if isinstance(state, str) else str(state)
    left: list[str] = []
    for track, shape in zip(region.space.tracks, region.shapes, strict=True):
        name = spell(track.store)
        if isinstance(shape, Counts):
            yield f"{name} = {shape.low}" if shape.closed else f"{name} >= {shape.low}"
            continue
        cells = [*map(spell, symbols_in(track, shape))] + ["…"] * (not shape.closed)
        if track.part == "left":
            left = cells[::-1]
        elif track.part == "right":
            head, *rest = cells or [spell(cast(TapeTrack, track).symbols[0])]
            yield f"{name}: {' '.join([*left, f'[{head}]', *rest])}"
        else:
            yield f"{name}: {' '.join(cells) or '(empty)'}"
    if token is not None:
        yield f"reading {_token(token)}"


def _token(token: str) -> str:
    return token if token == BOUNDARY else spell(token)


def symbols_in(track: Track, shape: Shape) -> Word:
    """The known cells of a word, without the endless blanks of a tape."""
    symbol_of = cast(StackTrack, track).symbols
    word = tuple(symbol_of[digit] for digit in cast(Cells, shape).known)
    is_padded = shape.closed and isinstance(track, TapeTrack)
    return without_trailing(symbol_of[0], word) if is_padded else word
