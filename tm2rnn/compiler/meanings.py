"""What each neuron means, as plain sentences. They put a certificate's facts into words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tm2rnn.core.names import spell
from tm2rnn.core.ranges import contains
from tm2rnn.core.signature import InputMode
from tm2rnn.core.stores import StoreKind
from tm2rnn.ir.certificate import APPENDED, Fact, Holds, Phase, Quantity, Stored
from tm2rnn.ir.circuit.model import PAIR_SUFFIXES, Circuit
from tm2rnn.ir.layout.encodings.base import InputTest, Part, Track, describe_cell
from tm2rnn.ir.layout.encodings.positional import Positional
from tm2rnn.ir.layout.encodings.tracked import Tracked
from tm2rnn.ir.layout.model import Layout, StoreLayout

_MOST_LISTED = 4
_PHASES = {
    Phase.FRESH: "nothing has been read",
    Phase.OPEN: "only the opening $ has been read",
    Phase.LOADING: "the input is loading",
}


def meanings_of(first: Circuit, last: Circuit) -> tuple[str, ...]:
    """For each neuron of the last circuit of a compilation, given its first."""
    assert first.explain
    assert first.layout
    account, words = first.explain(), _Words(first.layout)
    fact_of: dict[str, Fact] = {}
    for fact in sorted(account.facts, key=lambda each: len(each.form.terms))[::-1]:
        if not fact.form.constant and set(fact.form.terms.values()) == {1}:
            fact_of.update(dict.fromkeys(fact.form.terms, fact))

    def fellows(name: str) -> list[str]:
        standing = (last.standing_for(each) for each in fact_of[name].form.terms if each != name)
        return [each for each in standing if isinstance(each, str) and each in last.units]

    def meaning(name: str) -> str:
        note, when = account.notes.get(name), account.conditions.get(name)
        if isinstance(note, str):
            return note
        if (when or note) and name in first.seeds:
            when = ", or ".join(filter(None, [when, "the run has just begun"]))
        if note:
            return f"It is 0 or 1. It is 1 only if {words.stored(note).text}, and only if {when}."
        value = words.quantity(fact_of[name].quantity) + _lifetime(fact_of[name])
        if not (others := fellows(name)):
            return f"It is {value}."
        return f"With {_some(others, 'and')} it adds up to {value}." + (
            f" It is 0 unless {when}." if when else ""
        )

    def of_neurons(name: str) -> Iterator[str]:
        if last.units[name].activation == "sat":
            ramp, excess = (name + suffix for suffix in PAIR_SUFFIXES)
            yield from [f"The unit {name} is {ramp} less {excess}. {meaning(name)}"] * 2
        else:
            yield meaning(name)

    return tuple(each for name in last.units for each in of_neurons(name))


def _lifetime(fact: Fact) -> str:
    if Phase.LIVE not in fact.phases:
        return ", while the input loads"
    return "" if Phase.AT_REST in fact.phases else ", until the run ends"


class _Phrase(NamedTuple):
    text: str
    is_flag: bool = True


class _Words:
    def __init__(self, layout: Layout[str]) -> None:
        self._stores = {store.name: store for store in layout.stores}
        self._is_realtime = layout.mode is InputMode.REALTIME

    def quantity(self, quantity: Quantity) -> str:
        assert not isinstance(quantity, int), "a constant has a note"
        if isinstance(quantity, Stored):
            text, is_flag = self.stored(quantity)
        else:
            text, is_flag = _some(list(map(self._holds, quantity)), "or if", "; "), True
        return f"1 if {text}, and otherwise 0" if is_flag else text

    def stored(self, stored: Stored) -> _Phrase:
        text, is_flag = self._contents(stored)
        return _Phrase(text + " before the latest token" * self._is_realtime, is_flag)

    def _holds(self, holds: Holds) -> str:
        state, tokens, tests = holds
        if isinstance(state, Phase):
            text = _PHASES[state]
        else:
            tested = (self._test(self._stores[store], test) for store, test in tests)
            text = " and ".join([f"the state is {spell(state)}", *tested])
            text = "before the latest token " * self._is_realtime + text
        if tokens is None:
            return text
        return f"the latest token is {_some(sorted(map(spell, tokens)), 'or')}, and {text}"

    def _contents(self, stored: Stored) -> _Phrase:
        store, seed = self._stores[stored.store], stored.seed
        if isinstance(seed, tuple):
            return _Phrase(" and ".join(self._test(store, test) for test in seed))
        if isinstance(seed, Track):
            return _track(store, seed)
        if not isinstance(code := store.encoding, Positional):
            return _Phrase(_length(store, seed), False)
        if seed == "extent":
            return _Phrase(f"1 - {code.base}^-n, where n is {_length(store, 'value')}", False)
        return _Phrase(f"the fraction in base {code.base} that spells {_half(store, seed)}", False)

    def _test(self, store: StoreLayout[str], test: InputTest) -> str:
        code, ranges = store.encoding, test.ranges
        amounts = _some([_amount(*each) for each in ranges] or ["no number"], "or")
        if not store.kind.has_symbols:
            return f"{_title(store)} is {amounts}"
        assert isinstance(code, Positional | Tracked)
        if test.width != 1:
            cells = f"cells {test.skip} to {test.skip + test.width - 1}"
            return f"the digits in {cells} of {_half(store, test.part)} spell {amounts}"
        lift = isinstance(code, Tracked) and not store.kind.has_head
        held = [spell(x) for x, digit in code.digit_of.items() if contains(ranges, digit + lift)]
        held += ["nothing"] * (contains(ranges, 0) and not store.kind.has_head)
        where = describe_cell(test.part, test.skip)
        if store.kind is StoreKind.QUEUE:
            where = f"at {test.skip:,} behind its front" if test.skip else "at its front"
        return f"{_title(store)} has {_some(held or ['no possible symbol'], 'or')} {where}"


def _track(store: StoreLayout[str], track: Track) -> _Phrase:
    half, first, plane = _half(store, track.part), track.first, track.plane
    length = _length(store, track.part)
    if track.rows == 1 and isinstance(plane, int):
        return _Phrase(f"bit {plane} of the digit in cell {first:,} of {half} is set")
    if track.rows == 1:
        relation = {"filled": "over", "unfilled": "at most", "end": "exactly"}[str(plane)]
        return _Phrase(f"{length} is {relation} {first:,}")
    cells = f"the {track.rows:,} cells {first:,}, {first + track.stride:,} and so on"
    if isinstance(plane, int):
        text = f"the binary number that bit {plane} spells in {cells} of {half}"
    elif plane == "end":
        text = f"the binary number that marks which of {cells} comes just after the end of {half}"
    elif track.stride == 1:
        text = f"the amount by which {length} exceeds {first:,}"
    else:
        text = f"how many of {cells} come before {length}"
    return _Phrase(text, False)


def _title(store: StoreLayout[str]) -> str:
    return f"{store.kind} {spell(store.name)}"


def _half(store: StoreLayout[str], part: Part) -> str:
    if part == APPENDED:
        return "the input so far"
    return f"the {part} half of {_title(store)}" if store.kind.has_head else _title(store)


def _length(store: StoreLayout[str], part: Part) -> str:
    return f"the {'length' if store.kind.has_symbols else 'count'} of {_half(store, part)}"


def _amount(low: int, high: int | None) -> str:
    if high is None:
        return f"at least {low:,}"
    return f"{low:,}" if low == high else f"from {low:,} to {high:,}"


def _some(items: Sequence[str], conjunction: str, comma: str = ", ") -> str:
    if len(items) > _MOST_LISTED + 1:
        more = f"{len(items) - _MOST_LISTED:,} more"
        items = [*items[:_MOST_LISTED], more if conjunction == "and" else f"one of {more}"]
    return f" {conjunction} ".join(filter(None, [comma.join(items[:-1]), *items[-1:]]))
