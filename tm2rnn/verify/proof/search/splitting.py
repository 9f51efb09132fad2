"""Chooses the track along which to split a region, so as to settle the sign of a form."""

from math import ceil, floor

from tm2rnn.core.affine import Affine, variable
from tm2rnn.verify.proof.invariants.hull import Hull
from tm2rnn.verify.proof.invariants.region import Region
from tm2rnn.verify.proof.invariants.tracks import Counts, Track, track_index

_DEEPEST_CELL = 200
_MOST_COUNTS_PEELED = 8


def function_of(track: Track, hull: Hull, form: Affine[int]) -> Affine[int] | None:
    """Rewrites a function of the pivots over the track's variables, if those alone determine it."""
    if form.terms.keys() <= set(track.variables):
        return form
    if hull.directions.keys() >= set(track.variables):
        return None
    graph = hull.image({at: variable(at) for at in track.variables} | {0: form})
    return None if 0 in graph.directions else graph.coordinate(0)


def choose_split(
    region: Region, form: Affine[int], may_be_negative: bool
) -> tuple[Track, int] | None:
    """Splits a counter where the form crosses 0, or a word at its first unknown cell."""
    depth_limit = _DEEPEST_CELL if may_be_negative else 0
    for track, shape in region.open_tracks():
        if isinstance(shape, Counts):
            if own := function_of(track, region.hull, form):
                slope = own.terms[track.number]
                crossing = -own.constant / slope
                last = int(floor(crossing) if slope > 0 else ceil(crossing) - 1)
                if shape.low <= last < shape.high:
                    return track, last
        elif len(shape.known) < depth_limit and function_of(track, region.hull, form):
            return track, 0
    return _peel_count(region, form)


def _peel_count(region: Region, form: Affine[int]) -> tuple[Track, int] | None:
    """Splits off one least count, as a sum such as n + m - 1 changes sign where all are small."""
    if max(form.terms) >= 0 or len({slope > 0 for slope in form.terms.values()}) > 1:
        return None
    level = form.constant
    for pivot, slope in form.terms.items():
        counts = region.shapes[track_index(pivot)]
        if not isinstance(counts, Counts):
            return None
        level, least = level + slope * counts.low, counts.low
    if abs(level) > _MOST_COUNTS_PEELED * min(map(abs, form.terms.values())):
        return None
    return region.space.tracks[track_index(pivot)], least
