"""Assembles a circuit's units, counting its size before any weight is worked out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from tm2rnn.compiler.size import Size
from tm2rnn.core import limits
from tm2rnn.core.affine import Affine, combine
from tm2rnn.core.errors import SpecError
from tm2rnn.core.exact import ONE, ZERO, Number, Rational
from tm2rnn.core.names import cite, is_word_character
from tm2rnn.ir.circuit.model import Unit
from tm2rnn.ir.layout.encodings.base import Seed

Term: TypeAlias = tuple[Number, Affine[str]]


@dataclass(slots=True)
class UnitDraft:
    """A unit under construction. `form` is the unit itself, for other drives to read."""

    name: str
    form: Affine[str]
    is_count: bool
    may_exceed_one: bool
    terms: Sequence[Term] = ()
    constant: Number = 0
    tokens: Sequence[str] = ()
    token_weight: int = 1
    initial: Number = 0
    is_pinned: bool = False


class Builder:
    """Units are declared first and given drives later, since drives read each other in cycles."""

    def __init__(self, machine_name: str, most: Size | None = None) -> None:
        self._machine_name = machine_name
        limit = Size(limits.NEURONS, limits.WEIGHTS)
        self._most = Size(*map(min, most or limit, limit))
        self._drafts: dict[str, UnitDraft] = {}
        self._pairs: set[str] = set()
        self._times_named: dict[str, int] = {}
        self._neurons = 0
        self._weights = 0
        self.seeds: dict[str, Seed] = {}
        self.conditions: dict[str, str] = {}

    def declare(
        self, *words: object, may_exceed_one: bool = False, is_count: bool = False, when: str = ""
    ) -> UnitDraft:
        """A `sat` unit, or for a count a `relu` one, with the drive 0 and a name like the words.

        `when` is for its meaning: it says what the unit is 0 without.
        """
        self.expect(neurons=1 + may_exceed_one)
        self._neurons += 1 + may_exceed_one
        name = stem = "_".join(map(as_word, words))
        while name in self._drafts:
            self._times_named[stem] = self._times_named.get(stem, 1) + 1
            name = f"{stem}_{self._times_named[stem]}"
        self._drafts[name] = UnitDraft(name, Affine({name: ONE}), is_count, may_exceed_one)
        if when:
            self.conditions[name] = when
        if may_exceed_one:
            self._pairs.add(name)
        return self._drafts[name]

    def drive(self, unit: UnitDraft, terms: Iterable[Term], constant: Number = 0) -> None:
        unit.terms, unit.constant = [term for term in terms if term[0]], constant
        read = {name for _, form in unit.terms for name in form.terms}
        weights = (len(read) + len(read & self._pairs)) * (1 + unit.may_exceed_one)
        weights += len(unit.tokens)
        self.expect(weights=weights)
        self._weights += weights

    def set_initial(self, values: Mapping[str, Rational]) -> None:
        for name, value in values.items():
            self._drafts[name].initial = value

    def expect(self, *, neurons: int = 0, weights: int = 0, because: str | None = None) -> None:
        """Refuse the machine if this much more would take it past a limit."""
        for count, limit, what in (
            (self._neurons + neurons, self._most.neurons, "neurons"),
            (self._weights + weights, self._most.weights, "weights"),
        ):
            if count > limit:
                raise self.too_large(f"more than the limit of {limit:,} {what}", because)

    def too_large(self, need: str, because: str | None) -> SpecError:
        return SpecError(
            f"machine {cite(self._machine_name)} needs {need}",
            hint=because
            or "size grows with the symbols, the pops in a rule, and the rules of a state",
        )

    def units(self) -> dict[str, Unit]:
        """Call this once, when every unit has its drive."""
        # A number takes several times the memory of its place in a drive, and few are distinct.
        shared: dict[Rational, Rational] = {}

        def drive_of(draft: UnitDraft) -> Affine[str]:
            drive = combine(draft.terms, draft.constant)
            draft.terms = ()  # A circuit keeps its drafts alive, to explain them later.
            terms = {
                name: each if each is ONE else shared.setdefault(each, each)
                for name, each in drive.terms.items()
            }
            return Affine(terms, drive.constant)

        return {
            name: Unit(
                "relu" if draft.is_count else "sat",
                drive_of(draft),
                dict.fromkeys(draft.tokens, ONE * draft.token_weight),
                initial=ONE * draft.initial if draft.initial else ZERO,
                is_pinned=draft.is_pinned,
                never_exceeds_one=not (draft.is_count or draft.may_exceed_one),
            )
            for name, draft in self._drafts.items()
        }


def as_word(word: object) -> str:
    text = str(word)[:40]
    if text.isalnum():
        return text
    return "".join(each if is_word_character(each) else f"u{ord(each):04x}" for each in text)
