"""The table interpreter's memory for a batch of runs: from configurations to rows, and back."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from tm2rnn.core.configuration import Configuration, Contents, TapeContents
from tm2rnn.core.devices import CPU, Rows
from tm2rnn.core.inputs import Input
from tm2rnn.core.jit import Loop, Words, starts_of, words
from tm2rnn.core.stores import StoreKind
from tm2rnn.specs.interpreters.rule_tables import LARGEST_COUNT, Assembly
from tm2rnn.specs.interpreters.table_step import (
    COUNTS,
    IS_FULL,
    JOURNAL_LENGTH,
    NONE,
    ON_TOKEN,
    RULE,
    STATE,
    Memory,
    Rings,
    RuleTables,
    apply_rule,
    choose,
)
from tm2rnn.specs.machine import Machine

_CELLS_TO_SHARE = 256
_STEPS_AT_ONCE = 2**20


class TableMemory:
    """Says where the stores lie in a row. Each method takes the rows that `sizes` laid out."""

    def __init__(self, assembly: Assembly, lengths: Sequence[int]) -> None:
        """`lengths` gives the cells that each store must have room for at first."""
        self._assembly, self._stores = assembly, assembly.stores
        share = _CELLS_TO_SHARE // max(len(self._stores), 1)
        self._lay_out([max(length + 2 + assembly.most_actions, share) for length in lengths])

    def _lay_out(self, least: Sequence[int]) -> None:
        have_cells = np.array([store.kind.has_symbols for store in self._stores], bool)
        self._capacities = words([1 << (each - 1).bit_length() for each in least]) * have_cells
        spans = self._capacities - 1 - self._assembly.most_actions
        spans[~have_cells] = LARGEST_COUNT
        self._rings = Rings(starts_of(self._capacities), self._capacities - 1, spans)
        self.tables = self._assembly.tables._replace(rings=self._rings)

    @property
    def sizes(self) -> Memory:
        stores, journal = len(self._stores), 2 * self._assembly.most_actions
        return Memory(
            COUNTS, stores + 1, stores, stores, stores, int(self._rings.starts[-1]), journal
        )

    def load(self, rows: Rows, now: Configuration) -> None:
        """Gives every run this configuration. OverflowError if a count is too large."""
        assembly, memory = self._assembly, rows[Memory]
        memory.counts[:, STATE] = NONE if now.state is None else assembly.state_numbers[now.state]
        memory.counts[:, RULE] = assembly.rule_numbers.get(now.rule or "", NONE)
        for store, held in enumerate(now.stores.values()):
            if isinstance(held, TapeContents):
                given = Input((*held.left[::-1], *held.right), head=len(held.left))
            else:
                given = Input(count=held) if isinstance(held, int) else Input(held)
            self.fill(rows, store, [given])

    def fill(self, rows: Rows, store: int, inputs: Sequence[Input]) -> None:
        """Sets one store, which must be empty, from an input for each run or one for all."""
        memory, put, kind = rows[Memory], rows.device.put, self._stores[store].kind
        if not kind.has_symbols:
            if max(given.count for given in inputs) > LARGEST_COUNT:
                raise OverflowError("a count does not fit a machine word")
            memory.seen[:, store] = memory.highs[:, store] = put(words([x.count for x in inputs]))
            return
        lengths, heads = words([len(x.symbols) for x in inputs]), words([x.head for x in inputs])
        symbols = chain.from_iterable(given.symbols for given in inputs)
        codes = np.fromiter(map(self._assembly.codes[store].__getitem__, symbols), np.int64)
        runs = np.repeat(np.arange(len(inputs)), lengths)
        indices = np.arange(len(codes)) - starts_of(lengths)[runs]
        cells = np.zeros((len(inputs), lengths.max() + 1), np.int64)
        cells[runs, lengths[runs] - indices if kind is StoreKind.STACK else indices] = codes
        in_view = lengths if kind is StoreKind.STACK else heads
        start = int(self._rings.starts[store])
        memory.cells[:, start : start + cells.shape[1]] = put(cells)
        memory.seen[:, store] = put(cells[np.arange(len(inputs)), in_view])
        memory.positions[:, store], memory.highs[:, store] = put(heads), put(lengths)

    def configuration(self, rows: Rows, run: int) -> Configuration:
        """The rule is the one that read a realtime machine's last token, if one did."""
        memory = Memory(*(rows.device.get(field[run]) for field in rows[Memory]))
        state, rule = int(memory.counts[STATE]), int(memory.counts[RULE])
        return Configuration(
            None if state == NONE else self._assembly.machine.states[state],
            None if rule == NONE else self._assembly.rule_names[rule],
            {store.name: self._contents(memory, at) for at, store in enumerate(self._stores)},
        )

    def _contents(self, memory: Memory, store: int) -> Contents:
        low, high, kind = (
            int(memory.lows[store]),
            int(memory.highs[store]),
            self._stores[store].kind,
        )
        if not kind.has_symbols:
            return high
        places = self._rings.starts[store] + (np.arange(low, high + 1) & self._rings.masks[store])
        cells, symbols = memory.cells[places], self._assembly.symbols[store]

        def spelt(codes: Words) -> tuple[str, ...]:
            used = int(np.flatnonzero(codes).max(initial=-1)) + 1
            return tuple([symbols[code] for code in codes[:used].tolist()])

        if kind is StoreKind.TAPE:
            head = int(memory.positions[store]) - low
            return TapeContents(spelt(cells[:head][::-1]), spelt(cells[head:]))
        return spelt(cells[::-1] if kind is StoreKind.STACK else cells)

    def grow(self, rows: Rows) -> Words:
        """Doubles each ring that is nearly full in some run. The caller must resize the cells.

        Returns where each new cell comes from: a ring that is repeated keeps every index right.
        """
        memory, old = rows[Memory], self._rings
        spans = rows.device.get(memory.highs - memory.lows).max(0)
        if (spans > LARGEST_COUNT).any():
            raise OverflowError("a count does not fit a machine word")
        memory.counts[:, IS_FULL] = 0
        self._lay_out((self._capacities << (spans > old.spans)).tolist())
        store = np.repeat(np.arange(len(self._stores)), self._capacities)
        index = np.arange(len(store)) - self._rings.starts[store]
        return old.starts[store] + (index & old.masks[store])


def cells_in(now: Configuration) -> list[int]:
    """The cells that each store has in use."""
    halves = (x if isinstance(x, TapeContents) else [x] for x in now.stores.values())
    return [sum(len(half) for half in each if not isinstance(half, int)) for each in halves]


@Loop
def _apply_rules(tables: tuple[RuleTables, Words], row: tuple[Memory], steps: int) -> int:
    """Lists the rules that it applies, and returns how many."""
    (rules, applied), (memory,) = tables, row
    for step in range(steps):
        rule = applied[step] = choose(rules, memory, ON_TOKEN)
        if rule == NONE or memory.counts[IS_FULL]:
            return step
        memory.counts[JOURNAL_LENGTH] = 0
        apply_rule(rules, memory, rule)
    return steps


class TableRun:
    """One run of a machine alone, for millions of steps. A huge count is an OverflowError."""

    def __init__(self, machine: Machine, now: Configuration) -> None:
        self._memory = TableMemory(Assembly(machine), cells_in(now))
        self._rows = Rows([self._memory.sizes], 1)
        self._memory.load(self._rows, now)

    def configuration(self) -> Configuration:
        """Its rule means nothing."""
        return self._memory.configuration(self._rows, 0)

    def advance(self, steps: int) -> Words:
        """The numbers of the rules applied, which are fewer than `steps` if the machine halts."""
        applied, done = np.zeros(steps, np.int64), 0
        while done < steps:
            tables, stretch = (
                (self._memory.tables, applied[done:]),
                min(steps - done, _STEPS_AT_ONCE),
            )
            (taken,) = CPU.launch(_apply_rules, tables, self._rows, words([0]), stretch)
            done += int(taken)
            if self._rows[Memory].counts[0, IS_FULL]:
                self._rows = self._rows.resized(Memory, "cells", self._memory.grow(self._rows))
            elif taken < stretch:
                break
        return applied[:done]
