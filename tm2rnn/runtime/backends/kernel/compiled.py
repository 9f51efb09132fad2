"""A network as the compiled loops see it, with what has been learnt about it so far."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, takewhile

import numpy as np

from tm2rnn.core.affine import Affine, Vector
from tm2rnn.core.devices import CPU, Device
from tm2rnn.core.exact import Rational
from tm2rnn.core.jit import words
from tm2rnn.core.lookup import empty_lookup
from tm2rnn.ir.network.weights import Weights
from tm2rnn.runtime.backends.base import FinalState, Recording, Tokens
from tm2rnn.runtime.backends.kernel import loops
from tm2rnn.runtime.backends.kernel.batch import Batch, most_runs, state_sizes
from tm2rnn.runtime.backends.kernel.formats import Needs, can_pack, format_for
from tm2rnn.runtime.backends.kernel.matrix import Columns
from tm2rnn.runtime.backends.kernel.patterns import Annotator, PatternCache, Watch
from tm2rnn.runtime.backends.kernel.statuses import ENDED, WATCHED
from tm2rnn.runtime.backends.kernel.values import FEET, WORD_BITS, Format
from tm2rnn.runtime.backends.sparse import SparseLayer

_VALUES_PER_RECORDING = 2**18


class CompiledKernel:
    def __init__(
        self, weights: Weights, read_outs: Sequence[Affine[int]], layer: SparseLayer
    ) -> None:
        self._layer, self._read_outs = layer, len(read_outs)
        self.columns = Columns(weights, read_outs, layer.columns)
        self.needs = Needs()
        """What a new run starts with. One run's large values do not make the next imprecise."""
        self._caches: dict[tuple[int, int, Annotator], PatternCache] = {}
        self._most_distinct = _VALUES_PER_RECORDING // (len(read_outs) + 100) + 1
        self._levels = lru_cache(2 * self._most_distinct)(_levels)

    def format_for(self, needs: Needs, values: Iterable[Rational]) -> Format:
        format = format_for(self.columns, needs, values)
        self.needs = Needs(max(self.needs.parts, format.parts))
        return format

    def patterns(self, format: Format, token: int, annotator: Annotator) -> PatternCache | None:
        """Only the latest cache is kept."""
        if format.parts == FEET:
            return None
        if (key := (token, format.fraction_bits, annotator)) not in self._caches:
            self._caches = {key: PatternCache(self._layer, self.columns, *key)}
        return self._caches[key]

    def can_pack(self, hidden: Vector[int]) -> bool:
        return can_pack(self.columns, hidden.values())

    def start(
        self,
        initials: Sequence[Vector[int]],
        tokens: Sequence[Tokens],
        needs: Needs,
        device: Device = CPU,
    ) -> Batch:
        """A batch with as many of these runs as fit the device."""
        format = self.format_for(needs, chain.from_iterable(each.values() for each in initials))
        sizes = [state_sizes(self.columns, format)]
        batch = Batch(self.columns, format, sizes, len(initials), device)
        if all(each is initials[0] for each in initials):
            batch.load(slice(None), initials[0])
        else:
            for run, initial in enumerate(initials):
                batch.load(run, initial)
        batch.set_tokens(tokens[: len(batch)])
        return batch

    def advance(self, batch: Batch, watched: int) -> None:
        """Takes each run some way towards its last step, and leaves it in a true hidden state."""
        cache = self.patterns(batch.format, batch.padding, Watch(watched))
        while batch.launch(loops.advance, lambda *tables: (*tables, watched), cache):
            pass

    def stops(
        self,
        initials: Sequence[Vector[int]],
        tokens: Sequence[Tokens],
        last_steps: Sequence[int],
        watched: int,
        report: Callable[[int], object],
        device: Device = CPU,
    ) -> Iterator[tuple[bool, FinalState]]:
        """For each run: whether it has ended, or else needs big numbers; and where it stands."""
        needs, done, steps = self.needs, 0, 0
        while done < len(initials):
            most = most_runs([state_sizes(self.columns, self.format_for(needs, ()))], device)
            if not (fitting := list(takewhile(self.can_pack, initials[done : done + most]))):
                yield False, FinalState(0, partial(initials.__getitem__, done))
                done += 1
                continue
            batch = self.start(fitting, tokens[done : done + len(fitting)], needs, device)
            batch.aim_at(words(last_steps[done : done + len(batch)]))
            while batch.is_running:
                self.advance(batch, watched)
                report(steps + batch.total_steps)
            for run, (status, step) in enumerate(batch):
                if needs != (needs := needs.after(status, batch.format)):
                    break  # The rest start again, in a better format.
                done, steps = done + 1, steps + step
                yield status in (ENDED, WATCHED), FinalState(step, partial(batch.hidden, run))

    def record(self, batch: Batch, restart: Vector[int], until: int) -> Recording:
        """The read-outs of one run's next steps. It may stop early, even at once."""
        started, bits = batch.total_steps, batch.format.fraction_bits
        steps = min(until - started, CPU.work_per_run // self.columns.work_per_step + 1)
        heads = {self.columns.place[at]: value * 2**bits for at, value in restart.items()}
        is_short = all(each.denominator == 1 and each < 2**WORD_BITS for each in heads.values())
        places = sorted(heads) if is_short else []
        most_distinct = min(self._most_distinct, steps)
        recorder = loops.Recorder(
            first_step=started,
            numbers=np.zeros(steps, np.int64),
            distinct=empty_lookup(most_distinct, self._read_outs),
            most_distinct=most_distinct,
            restart_count=len(places) if is_short else -1,
            restart_neurons=words(places),
            restart_heads=words([int(heads[at]) for at in places]),
        )
        batch.aim_at(until)
        while batch.launch(loops.record, lambda layer, _: (layer, recorder), most_steps=steps):
            pass
        entries = recorder.distinct.entries
        rows = entries[1 : 1 + entries[0]].reshape(-1, 2 + self._read_outs)[:, 2:]
        numbers = recorder.numbers[: batch.total_steps - started] - 1
        return Recording([self._levels(row.tobytes(), bits) for row in rows], numbers)


def _levels(row: bytes, fraction_bits: int) -> tuple[Rational, ...]:
    return tuple([Rational(head, 1 << fraction_bits) for head in memoryview(row).cast("q")])
