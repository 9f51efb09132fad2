"""Sets of configurations, and the exact range that an affine form takes over one.

A *place* is a stack, queue, counter or half of a tape. It has a length, and cells, each of which
holds a symbol or else None: a blank, or nothing. A *form* is affine in *atoms*, which are numbers
that describe a place. A *region* bounds each place's length, and lists what some cells may hold.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil, floor, inf, lcm
from typing import Any, NamedTuple, NoReturn, TypeAlias, TypeVar

from tm2rnn.core.affine import Affine, combine, variable
from tm2rnn.core.exact import ONE, ZERO, Rational
from tm2rnn.core.floats import grain_of

Place: TypeAlias = tuple[str, str]
Symbol: TypeAlias = str | None
Bound: TypeAlias = Any
"""A number, or an infinity."""

CELL, LONGER, LENGTH, TAIL, SCALE = range(5)
LONGEST_PERIOD = 64
# A sign that depends on two counts would have their values peeled off one by one, for ever.
_MOST_TURNS = 24


class Atom(NamedTuple):
    """CELL    1 if cell `at` holds the symbol
    LONGER  1 if the length is over `at`
    LENGTH  how many of the cells `at`, `at + stride` and so on are within the length
    TAIL    the fraction spelt by the digits of the cells from the shape's depth on
    SCALE   base^-length
    """

    place: Place
    kind: int
    at: int = 0
    symbol: Symbol = None
    stride: int = 1


Form: TypeAlias = Affine[Atom]
NOTHING: Form = Affine({})
SOMETHING: Form = Affine({}, ONE)

_Result = TypeVar("_Result")


class Shape(NamedTuple):
    """Every cell past the length holds None."""

    digits: Mapping[str, int] = {}
    """Each symbol's digit. None has the digit 0."""
    has_blanks: bool = False
    """Whether a cell within the length may hold None."""
    may_end_blank: bool = False
    base: int = 2
    depth: int = 0


class Unproved(Exception):
    """The certificate does not show what it should."""


class _Split(Exception):
    """Its arguments are regions that cover the one in which a question had no single answer."""


@dataclass(frozen=True, eq=False)
class Region:
    shapes: Mapping[Place, Shape]
    widest: dict[Place, tuple[int, Bound]]
    """The bounds on a length that `lengths` leaves out. Those left out here too are 0 and none."""
    lengths: Mapping[Place, tuple[int, Bound]] = field(default_factory=dict)
    cells: Mapping[tuple[Place, int], frozenset[Symbol]] = field(default_factory=dict)
    turns: int = 0
    """How often it has been split where a form changes sign with a length."""

    @property
    def key(self) -> Hashable:
        return frozenset(self.lengths.items()), frozenset(self.cells.items())

    def length(self, place: Place) -> tuple[int, Bound]:
        return self.lengths.get(place) or self.widest.get(place, (0, inf))

    def allowed(self, place: Place, at: int) -> frozenset[Symbol]:
        shape, (low, high) = self.shapes[place], self.length(place)
        if at >= high:
            return frozenset([None])
        symbols = self.cells.get((place, at)) or frozenset([None, *shape.digits])
        return symbols - {None} if at < low and not shape.has_blanks else symbols

    def cell(self, place: Place, at: int, symbol: str) -> Form:
        if symbol not in (allowed := self.allowed(place, at)):
            return NOTHING
        return SOMETHING if len(allowed) == 1 else variable(Atom(place, CELL, at, symbol))

    def longer(self, place: Place, at: int) -> Form:
        low, high = self.length(place)
        return (
            SOMETHING if low > at else NOTHING if high <= at else variable(Atom(place, LONGER, at))
        )

    def with_length(self, place: Place, low: int, high: Bound) -> "Region | None":
        """None if nothing is left."""
        low, high = max(low, self.length(place)[0]), min(high, self.length(place)[1])
        region = replace(self, lengths={**self.lengths, place: (low, high)})
        return region if any(region._extremes(place, {})) else None

    def with_cell(self, place: Place, at: int, symbols: frozenset[Symbol]) -> "Region | None":
        if not (symbols := symbols & self.allowed(place, at)):
            return None
        is_past_end = symbols == {None} and not self.shapes[place].has_blanks
        region = replace(self, cells={**self.cells, (place, at): symbols})
        return region.with_length(
            place, 0 if None in symbols else at + 1, at if is_past_end else inf
        )

    def bounds(self, form: Form) -> tuple[Bound, Bound]:
        """The least and the greatest value. Places are independent, so their ranges add up."""
        by_place: dict[Place, dict[Atom, Rational]] = defaultdict(dict)
        for atom, weight in form.terms.items():
            by_place[atom.place][atom] = weight
        low = high = form.constant
        for place, terms in by_place.items():
            lows, highs = zip(*self._extremes(place, terms), strict=True)
            low, high = low + min(lows), high + max(highs)
        return low, high

    def _extremes(
        self, place: Place, terms: Mapping[Atom, Rational]
    ) -> Iterator[tuple[Bound, Bound]]:
        """The range of these terms at some lengths. Between those, each period adds the same."""
        shape, (low, high) = self.shapes[place], self.length(place)
        cells: dict[int, dict[Symbol, Rational]] = {at: {} for x, at in self.cells if x == place}
        steps: dict[int, Rational] = {}
        slopes: list[tuple[Rational, int, int]] = []
        for (_, kind, at, symbol, stride), weight in terms.items():
            if kind == CELL:
                cells.setdefault(at, {})[symbol] = weight
            elif kind == LONGER:
                steps[at] = weight
            elif kind == LENGTH:
                slopes.append((weight, at, stride))
        tail, scale = (terms.get(Atom(place, x), ZERO) for x in (TAIL, SCALE))
        marks = sorted({*cells, *steps}, reverse=True)
        lengths = {low, high, *(at + more for at in marks for more in range(3))}
        lengths.update(range(shape.depth + 2 if tail or scale else 0))
        if (period := lcm(*(stride for *_, stride in slopes))) > 1:
            if high == inf or period > LONGEST_PERIOD:
                raise Unproved("a length is dealt out to too many tracks")
            lengths = {each + more for each in lengths for more in range(-period, period + 1)}

        least = most = ZERO
        for length in sorted(each for each in lengths if low <= each <= high):
            last: tuple[Bound, Bound] = (
                ZERO,
                ZERO,
            )  # How the range narrows if the last cell must not be blank.
            while marks and marks[-1] < length:
                at = marks.pop()
                least, most = least + steps.get(at, ZERO), most + steps.get(at, ZERO)
                if at in cells:
                    allowed = self.allowed(place, at)
                    own = [cells[at].get(each, ZERO) for each in allowed if each is not None]
                    within = [*own, ZERO] if shape.has_blanks and None in allowed else own
                    least, most = least + min(within), most + max(within)
                    if at == length - 1 and not shape.may_end_blank:
                        last = (min(own) - min(within), max(own) - max(within)) if own else (inf, 0)
            if last[0] != inf:
                rest = _rest(shape, length, tail, scale) if tail or scale else [ZERO]
                level = sum(weight * cells_within(length, *track) for weight, *track in slopes)
                yield level + least + last[0] + min(rest), level + most + last[1] + max(rest)

    def is_true(self, flag: Form) -> bool:
        """For a form that is always whole: whether it is 1 or more. It may split the region."""
        low, high = self.bounds(flag)
        if low < 1 <= high:
            self.split(combine([(2, flag)], -1))
        return bool(low >= 1)

    def activated(self, drive: Form, is_saturated: bool) -> Form:
        """The drive clipped below at 0, and if saturated above at 1. It may split the region."""
        top: Bound = ONE if is_saturated else inf
        low, high = self.bounds(drive)
        if high <= 0 or low >= top or low == high:
            return Affine({}, min(max(low, ZERO), top))
        if low >= 0 and high <= top:
            return drive
        return self._by_symbol(drive, top) or self.split(combine([(1, drive)], -int(low >= 0)))

    def _by_symbol(self, drive: Form, top: Bound) -> Form | None:
        """The clipped drive, if one cell settles it. That saves a split."""
        if not (cell := self._weightiest_cell(drive)):
            return None
        place, at, weights = cell
        others = {x: w for x, w in drive.terms.items() if x[:3] != (place, CELL, at)}
        levels: dict[Symbol, Rational] = {}
        for symbols in (frozenset([None]), frozenset(weights) - {None}):
            if part := self.with_cell(place, at, symbols):
                rest = part.bounds(Affine(others, drive.constant))
                for symbol in symbols:
                    low, high = (min(max(weights[symbol] + x, ZERO), top) for x in rest)
                    if low != high:
                        return None
                    levels[symbol] = low
        blank = levels.pop(None, ZERO)
        return combine(
            ((x - blank, self.cell(place, at, str(s))) for s, x in levels.items()), blank
        )

    def _weightiest_cell(self, form: Form) -> tuple[Place, int, dict[Symbol, Rational]] | None:
        """The cell that sways the form most, with the weight of each thing that it may hold."""
        best, widest = None, ZERO
        for place, at in dict.fromkeys((x.place, x.at) for x in form.terms if x.kind == CELL):
            atoms = {symbol: Atom(place, CELL, at, symbol) for symbol in self.allowed(place, at)}
            weights = {symbol: form.terms.get(atom, ZERO) for symbol, atom in atoms.items()}
            if (spread := max(weights.values()) - min(weights.values())) > widest:
                best, widest = (place, at, weights), spread
        return best

    def split(self, form: Form) -> NoReturn:
        """Starts again in parts of the region, chosen so that the form's sign may be clear in each.

        The parts always cover the region, so a poor choice can only cost time.
        """
        cell, open_steps = self._weightiest_cell(form), []
        for atom, weight in form.terms.items():
            if atom.kind == LONGER and self.longer(atom.place, atom.at).terms:
                open_steps.append((abs(weight), atom))
        heaviest = max((weight for weight, _ in open_steps), default=ZERO)
        if cell and max(cell[2].values()) - min(cell[2].values()) >= heaviest:
            place, at, weights = cell
            levels = sorted(set(weights.values()))
            below = frozenset(x for x, w in weights.items() if w < levels[len(levels) // 2])
            parts = [self.with_cell(place, at, x) for x in (below, frozenset(weights) - below)]
        else:
            steps = sorted(atom[:3] for weight, atom in open_steps if weight == heaviest)
            place, _, at = steps[len(steps) // 2] if steps else self._turning_length(form)
            whole = self if steps else replace(self, turns=self.turns + 1)
            parts = [whole.with_length(place, 0, at), whole.with_length(place, at + 1, inf)]
        raise _Split(*filter(None, parts))

    def _turning_length(self, form: Form) -> tuple[Place, int, int]:
        for atom, slope in form.terms.items():
            if atom.kind == LENGTH and self.turns < _MOST_TURNS:
                low, high = self.length(atom.place)
                rest = self.bounds(combine([(1, form), (-slope, variable(atom))]))
                roots = [-each / slope for each in rest if abs(each) != inf]
                for count in (*(floor(x) for x in roots), *(ceil(x) - 1 for x in roots)):
                    if low <= (at := atom.at + count * atom.stride) < high:
                        return atom.place, LENGTH, int(at)
        raise Unproved("a sum's sign depends on more cells than the certificate tells apart")


def cells_within(length: Bound, at: int, stride: int) -> Bound:
    """The value of a LENGTH atom, whose `at` is always less than its stride."""
    return length if stride == 1 else len(range(at, length, stride))


def _rest(shape: Shape, length: Bound, tail: Rational, scale: Rational) -> Sequence[Rational]:
    """Values of `tail` TAIL + `scale` SCALE, whose least and greatest bound it at this length.

    With m cells past the depth and p = base^-m, TAIL is (1 - p) / (base - 1) times a mean of their
    digits. That is linear in p, which is at most 1 / base.
    """
    base = Rational(shape.base)
    if length <= shape.depth:
        return [scale / base**length]
    digits = [*shape.digits.values(), *[0] * shape.has_blanks]
    return [
        tail * digit * (1 - p) / (base - 1) + scale * p / base**shape.depth
        for digit in (min(digits), max(digits))
        for p in (ZERO, 1 / base)
    ]


def decide(
    region: Region, question: Callable[[Region], _Result], tick: Callable[[], None]
) -> Iterator[tuple[Region, _Result]]:
    """Parts that cover the region, each with the question's answer there."""
    pending = [region]
    while pending:
        tick()
        part = pending.pop()
        try:
            answer = question(part)
        except _Split as split:
            pending += split.args
        else:
            yield part, answer


def grain(form: Form) -> Rational:
    """A power of two of which the form is always a multiple; or 0 if none is known."""
    numbers = [each for each in (form.constant, *form.terms.values()) if each]
    if any(atom.kind in (TAIL, SCALE) for atom in form.terms) or any(
        x.denominator.bit_count() > 1 for x in numbers
    ):
        return ZERO
    return Rational(2) ** int(min(map(grain_of, numbers), default=64))
