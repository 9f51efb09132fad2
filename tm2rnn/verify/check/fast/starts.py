"""Loads the initial states of a batch of a machine's runs.

A few runs get theirs one by one, from the same code as `run` and `export` use, so that a check
tests that code too. For the rest of a large batch, NumPy works out the seeds all at once.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from tm2rnn.core.affine import Vector
from tm2rnn.core.exact import ONE, Rational
from tm2rnn.core.inputs import Input
from tm2rnn.core.jit import Words, starts_of, words
from tm2rnn.core.ranges import contains
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.layout.encodings.base import InputTest, Part, Seed
from tm2rnn.ir.layout.encodings.positional import Positional
from tm2rnn.ir.network.model import Network, initial_on
from tm2rnn.runtime.backends.kernel.batch import Batch
from tm2rnn.runtime.backends.kernel.formats import Needs
from tm2rnn.runtime.backends.kernel.packing import start_of_ring
from tm2rnn.runtime.backends.kernel.values import FEET, SIZE, TAILS, WORD_BITS, Format
from tm2rnn.verify.check.comparison import Position

_ONE_BY_ONE = 8


class Starts:
    def __init__(self, network: Network, inputs: Sequence[Input], start: Position | None) -> None:
        assert network.layout
        self.inputs, self.start, self._layout = inputs, start, network.layout
        self._common: Vector[int] = {**network.initial, **dict.fromkeys(self._layout.seeds, ONE)}
        store = network.input_store
        self._code = store.encoding if store and isinstance(store.encoding, Positional) else None
        if start or network.signature.mode is InputMode.STREAMED:
            self.examples = {0: start.hidden() if start else network.initial}
            self._common = self.examples[0]
            self._is_seeded = False
            return
        runs: Sequence[int] = range(len(inputs))
        self._is_seeded = len(inputs) > _ONE_BY_ONE and self._can_seed(network)
        if self._is_seeded:
            sizes, own = [given.size for given in inputs], self._layout.input
            alike = (run for run in runs if sizes[run] == own.size and inputs[run] == own)
            runs = [*runs[:: len(inputs) // _ONE_BY_ONE], sizes.index(max(sizes)), *alike]
        self.examples = {run: initial_on(network, inputs[run]) for run in runs}
        """Some runs' states. A format that suits these suits all."""

    def _can_seed(self, network: Network) -> bool:
        tests = [x for seed in self._layout.seeds.values() if isinstance(seed, tuple) for x in seed]
        bits = self._code.digit_bits if self._code else 0
        return not network.bounds and all(test.width * bits <= WORD_BITS for test in tests)

    def values(self) -> Iterator[Rational]:
        return chain.from_iterable(each.values() for each in self.examples.values())

    def needs(self, needs: Needs) -> Needs:
        return (
            needs._replace(parts=max(needs.parts, TAILS))
            if self._is_seeded and self._code
            else needs
        )

    def load(self, batch: Batch) -> None:
        if self._is_seeded:
            self._seed(batch)
        elif len(self.examples) == 1:
            batch.load(slice(None), self.examples[0])
            return
        for run, hidden in self.examples.items():
            batch.load(run, hidden)

    def _seed(self, batch: Batch) -> None:
        """Loads a 1 into each seeded neuron, and then overwrites that neuron's slot."""
        places = sorted(batch.columns.place[neuron] for neuron in self._common)
        rings = batch.load(slice(None), self._common)
        inputs = _Inputs(self.inputs[: len(batch)], self._code)
        for neuron, seed in self._layout.seeds.items():
            slots, limbs = inputs.seeded(seed, batch.format, rings)
            if limbs.size:
                rings += 1
                batch.make_room(rings, limbs.shape[1])
                start = (rings - 1) * batch.format.capacity
                batch.state.limbs[:, start : start + limbs.shape[1]] = batch.put(limbs)
            at = SIZE * places.index(batch.columns.place[neuron])
            batch.state.values[:, at : at + SIZE] = batch.put(slots)


class _Inputs:
    """Many inputs as arrays, with a row for each."""

    def __init__(self, inputs: Sequence[Input], code: Positional | None) -> None:
        self._code, self._counts = code, words([given.count for given in inputs])
        self._lengths = words([len(given.symbols) for given in inputs])
        self._heads = words([given.head for given in inputs])
        symbols = chain.from_iterable(given.symbols for given in inputs)
        self._digits = np.fromiter(
            chain(map(code.digit_of.__getitem__, symbols) if code else (), [0]), np.int64
        )

    def _part(self, part: Part, skip: int = 0, width: int | None = None) -> tuple[Words, Words]:
        """The digits of some cells of a part, padded with zeros, and the part's length."""
        assert self._code
        lengths = self._heads if part == "left" else self._lengths - self._heads
        cells = skip + np.arange(lengths.max() if width is None else width)
        tops = (starts_of(self._lengths)[:-1] + self._heads)[:, None]
        digits = self._digits.take(
            tops - 1 - cells if part == "left" else tops + cells, mode="clip"
        )
        if part == "extent":
            digits[:] = self._code.base - 1
        return digits * (cells < lengths[:, None]), lengths

    def _passes(self, test: InputTest) -> Words:
        numbers = self._counts
        if self._code:
            digits, _ = self._part(test.part, test.skip, test.width)
            numbers = digits @ self._code.base ** np.arange(test.width)[::-1]
        distinct, which = np.unique(numbers, return_inverse=True)
        return np.array([contains(test.ranges, each) for each in distinct.tolist()])[which]

    def seeded(self, seed: Seed, format: Format, ring: int) -> tuple[Words, Words]:
        """The seed's value in each run, as a slot; and the limbs of its tail, for that ring."""
        slots = np.zeros((len(self._counts), SIZE), np.int64)
        head, scale, first, last, foot, depth = slots.T
        if isinstance(seed, tuple):
            head[:] = np.logical_and.reduce([*map(self._passes, seed)]) << format.fraction_bits
        elif not self._code:
            head[:] = self._counts << format.fraction_bits
        if isinstance(seed, tuple) or not self._code:
            return slots, words([])

        assert isinstance(seed, str)
        digits, lengths = self._part(seed)
        bits = lengths * self._code.digit_bits
        limbs, used = (
            _limbs(digits, self._code.digit_bits, format.limb_bits),
            -(-bits // format.limb_bits),
        )
        if format.parts == FEET:
            # A queue adds to its last limb, so that one must be in the foot.
            foot[:] = limbs[np.arange(len(limbs)), (used - 1).clip(0)]
            depth[:], used = used * format.limb_bits, (used - 1).clip(0)
            if seed == "extent":
                head[:], foot[:], depth[:], used = 1 << format.fraction_bits, -1, bits, 0 * used
            foot <<= (format.fraction_bits - depth).clip(0)
            depth[:] = (depth - format.fraction_bits).clip(0)
        scale[:] = (used > 0) << format.fraction_bits
        first[:], last[:] = start_of_ring(ring), start_of_ring(ring) + used
        return slots, limbs


def _limbs(digits: Words, digit_bits: int, limb_bits: int) -> Words:
    """Each row's digits, regrouped. There is always at least one limb."""
    runs, cells = digits.shape
    bits = np.zeros((runs, (cells * digit_bits // limb_bits + 1) * limb_bits), np.uint8)
    for bit in range(digit_bits):
        bits[:, bit : cells * digit_bits : digit_bits] = digits >> (digit_bits - 1 - bit) & 1
    return bits.reshape(runs, -1, limb_bits) @ 2 ** np.arange(limb_bits)[::-1]
