"""Guards as sets, which is how the compiler reasons about them.

A store shows one natural number, its *reading*. A counter shows its count. A stack or tape shows 0
for an empty stack or a blank, and 1, 2, ... for its other symbols in declared order. The token
being read is tested like a store, and its readings count from 0.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import accumulate, chain, starmap
from operator import or_, xor
from typing import NamedTuple, TypeAlias, cast

from tm2rnn.core.names import spell
from tm2rnn.core.ranges import EVERYTHING, Range, Ranges, below, complement, intersect, ranges_of
from tm2rnn.specs.parts import Counter, Guard, Guarded, Rule, Stack, Store, Tape, Test

Condition: TypeAlias = Mapping[str, Ranges]
"""The readings allowed of each store that is tested at all, in the stores' declared order."""


TOKEN = ""
"""The token's key in a condition, which no store can have as its name."""


class Tokens(NamedTuple):
    symbols: Sequence[str]


Subject: TypeAlias = Store | Tokens
_Test: TypeAlias = tuple[str, Test, str | int | Sequence[str] | None]
"""The fields of a guard."""


def symbols_by_reading(store: Stack | Tape | Tokens) -> tuple[str | None, ...]:
    if isinstance(store, Tokens):
        return tuple(store.symbols)
    if isinstance(store, Stack):
        return (None, *store.symbols)
    return (store.blank, *(symbol for symbol in store.symbols if symbol != store.blank))


def readings_by_symbol(store: Stack | Tape | Tokens) -> dict[str | None, int]:
    return {symbol: reading for reading, symbol in enumerate(symbols_by_reading(store))}


def conditions_of(
    rules: Sequence[Guarded], stores: Mapping[str, Subject]
) -> list[Condition | None]:
    readings = {
        name: readings_by_symbol(store)
        for name, store in stores.items()
        if not isinstance(store, Counter)
    }
    possible = dict.fromkeys(stores, EVERYTHING) | {
        name: (Range(0, len(each) - 1),) for name, each in readings.items()
    }
    order = {name: position for position, name in enumerate(stores)}

    # However many rules a machine has, they tend to ask the same few things.
    @cache
    def condition(reads: tuple[str, ...] | None, tests: tuple[_Test, ...]) -> Condition | None:
        allowed: dict[str, Ranges] = {}
        if reads is not None:
            allowed[TOKEN] = ranges_of(readings[TOKEN][token] for token in reads)
        for guard in sorted(starmap(Guard, tests), key=lambda guard: order[guard.store]):
            name = guard.store
            passing = _symbols(guard, readings[name]) if name in readings else _counts(guard)
            allowed[name] = intersect(allowed.get(name, possible[name]), passing)
        if not all(allowed.values()):
            return None
        return {name: ranges for name, ranges in allowed.items() if ranges != possible[name]}

    return [condition(_reads(rule), tuple(map(_hashable, rule.tests))) for rule in rules]


def _reads(rule: Guarded) -> tuple[str, ...] | None:
    return tuple(rule.reads) if isinstance(rule, Rule) and rule.reads is not None else None


def _hashable(guard: Guard) -> _Test:
    value = tuple(cast(Sequence[str], guard.value)) if guard.test == "in" else guard.value
    return guard.store, guard.test, value


def _symbols(guard: Guard, readings: Mapping[str | None, int]) -> Ranges:
    named = cast(Sequence[str | None], guard.value if guard.test == "in" else [guard.value])
    ranges = ranges_of(readings[symbol] for symbol in named)
    return complement(ranges) if guard.test == "!=" else ranges


def _counts(guard: Guard) -> Ranges:
    count = cast(int, guard.value)
    exactly = (Range(count, count),)
    at_least = (Range(count, None),)
    above = (Range(count + 1, None),)
    if guard.test in ("=", ">=", ">"):
        return {"=": exactly, ">=": at_least, ">": above}[guard.test]
    return complement({"!=": exactly, "<": at_least, "<=": above}[guard.test])


def describe_rules(
    rules: Iterable[tuple[Guarded, Condition | None]], stores: Mapping[str, Subject]
) -> Iterator[str]:
    """The left side of each rule, given its condition."""

    @cache
    def guards(asked: tuple[tuple[str, Ranges], ...]) -> list[str]:
        return describe(dict(asked), stores)

    for rule, condition in rules:
        words = ["otherwise"] if rule.is_otherwise else guards(tuple((condition or {}).items()))
        yield ", ".join([spell(rule.state), *words])


def describe(condition: Condition, stores: Mapping[str, Subject]) -> list[str]:
    """The condition as guards in the language."""
    guards: list[str] = []
    for name, ranges in condition.items():
        store = stores[name]
        if isinstance(store, Tokens):
            guards.append(describe_tokens(ranges, store.symbols))
        elif isinstance(store, Counter):
            guards += describe_counts(spell(name), ranges)
        else:
            guards += describe_symbols(spell(name), ranges, symbols_by_reading(store))
    return guards


def describe_tokens(ranges: Ranges, alphabet: Sequence[str]) -> str:
    readings = chain.from_iterable(below(ranges, len(alphabet)))
    return f"read {' '.join(spell(alphabet[reading]) for reading in readings)}"


def describe_symbols(subject: str, ranges: Ranges, symbols: Sequence[str | None]) -> list[str]:
    allowed = below(ranges, len(symbols))
    count = sum(map(len, allowed))
    if count == 1:
        only = symbols[ranges[0].low]
        return [f"{subject} empty" if only is None else f"{subject} = {spell(only)}"]
    # Only `!=` can let an empty stack through beside symbols.
    admits_empty = symbols[ranges[0].low] is None
    if admits_empty or (symbols[0] is not None and 2 * count > len(symbols)):
        refused = chain.from_iterable(below(complement(ranges), len(symbols)))
        return [f"{subject} != {spell(str(symbols[reading]))}" for reading in refused]
    names = (spell(str(symbols[reading])) for reading in chain.from_iterable(allowed))
    return [f"{subject} in {' '.join(names)}"]


def describe_counts(subject: str, ranges: Ranges) -> Iterator[str]:
    low, high = ranges[0].low, ranges[-1].high
    if low == high:
        yield f"{subject} = {low}"
        return
    if low:
        yield f"{subject} > {low - 1}"
    if high is not None:
        yield f"{subject} <= {high}"
    for gap in below(intersect(complement(ranges), (Range(low, high),)), ranges[-1].low):
        yield from (f"{subject} != {count}" for count in gap)


def find_overlap(conditions: Sequence[Condition]) -> tuple[int, int] | None:
    """The first condition that can hold together with an earlier one: (earlier, later).

    Sets of conditions are bit masks, so each is tested against all the others at once.
    """
    all_conditions = (1 << len(conditions)) - 1
    overlapping = [all_conditions] * len(conditions)
    by_store: dict[str, dict[int, Ranges]] = {}
    for index, condition in enumerate(conditions):
        for store, ranges in condition.items():
            by_store.setdefault(store, {})[index] = ranges
    for allowed in by_store.values():
        untested = all_conditions - sum(1 << index for index in allowed)
        for index, mask in zip(allowed, _intersecting(allowed), strict=True):
            overlapping[index] &= mask | untested
    for later, mask in enumerate(overlapping):
        if earlier := mask & ((1 << later) - 1):
            return (earlier & -earlier).bit_length() - 1, later
    return None


def _intersecting(sets: Mapping[int, Ranges]) -> list[int]:
    """For each set, a mask of the sets that share a member with it."""
    toggles: dict[int, int] = {}
    for index, ranges in sets.items():
        for low, high in ranges:
            for edge in (low,) if high is None else (low, high + 1):
                toggles[edge] = toggles.get(edge, 0) ^ (1 << index)
    edges = sorted(toggles)
    position = {edge: at for at, edge in enumerate(edges)}
    covering: list[int] = list(accumulate((toggles[edge] for edge in edges), xor))

    @cache
    def over(piece: Range) -> int:
        end = None if piece.high is None else position[piece.high + 1]
        return reduce(or_, covering[position[piece.low] : end])

    return [reduce(or_, map(over, ranges)) for ranges in sets.values()]


def common_case(first: Condition, second: Condition) -> Condition:
    """The least reading of each store at which both hold."""
    case = {}
    for store in {**first, **second}:
        shared = intersect(first.get(store, EVERYTHING), second.get(store, EVERYTHING))
        case[store] = ranges_of([shared[0].low])
    return case
