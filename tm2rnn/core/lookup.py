"""A hash table for compiled loops. A key is some words, and its value is one word that is not 0."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tm2rnn.core.jit import Words, inlined, words

_MULTIPLIER = 0x9E3779B97F4A7C15
_SPENT_BITS = 32


class Lookup(NamedTuple):
    """A slot is 0, or the index in `entries` of a value, a key's length, and then that key.

    `entries[0]` is the index of the last word in use. At least half of the slots are free.
    """

    mask: int
    slots: Words
    entries: Words


@inlined
def slot_for(lookup: Lookup, key: Words, start: int, length: int) -> int:
    """The slot that holds `key[start:start + length]`, or else the free one where it belongs."""
    mixed = np.uint64(length)
    for at in range(start, start + length):
        mixed = (mixed + np.uint64(key[at])) * np.uint64(_MULTIPLIER)
        mixed ^= mixed >> np.uint64(_SPENT_BITS)
    slot = int(np.int64(mixed)) & lookup.mask
    while lookup.slots[slot]:
        entry = lookup.slots[slot]
        differences = lookup.entries[entry + 1] ^ length
        for at in range(0 if differences else length):
            differences |= lookup.entries[entry + 2 + at] ^ key[start + at]
        if not differences:
            break
        slot = (slot + 1) & lookup.mask
    return slot


@inlined
def value_for(lookup: Lookup, key: Words) -> int:
    """The value, or else 0, for a key whose length stands before it."""
    entry = lookup.slots[slot_for(lookup, key, 1, key[0])]
    return lookup.entries[entry] if entry else 0


@inlined
def insert(lookup: Lookup, slot: int, key: Words, start: int, length: int, value: int) -> None:
    entry = lookup.slots[slot] = lookup.entries[0] + 1
    lookup.entries[entry], lookup.entries[entry + 1] = value, length
    for at in range(length):
        lookup.entries[entry + 2 + at] = key[start + at]
    lookup.entries[0] = entry + 1 + length


def empty_lookup(keys: int, length: int) -> Lookup:
    """With room for so many keys of this length."""
    slots = 1 << (2 * keys).bit_length()
    return Lookup(slots - 1, np.zeros(slots, np.int64), np.zeros(1 + keys * (2 + length), np.int64))


class GrowingLookup:
    """A lookup that Python fills, and compiled loops only read."""

    def __init__(self) -> None:
        self.known: dict[tuple[int, ...], int] = {}
        self.lookup = empty_lookup(0, 0)
        self._room = self._longest = 0

    def add(self, key: Sequence[int], value: int) -> None:
        self.known[tuple(key)] = value
        if len(self.known) <= self._room and len(key) <= self._longest:
            self._insert(key, value)
            return
        self._room, self._longest = 2 * len(self.known), max(2 * len(key), self._longest)
        self.lookup = empty_lookup(self._room, self._longest)
        for each in self.known.items():
            self._insert(*each)

    def _insert(self, key: Sequence[int], value: int) -> None:
        # Run as Python, the same two functions need no compiling.
        with np.errstate(over="ignore"):
            slot = slot_for.py_func(self.lookup, words(key), 0, len(key))  # type: ignore[attr-defined]
        insert.py_func(self.lookup, slot, key, 0, len(key), value)  # type: ignore[attr-defined]
