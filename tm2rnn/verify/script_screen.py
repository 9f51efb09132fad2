"""Confirms a batch of runs that read tokens, on an array back end.

A *script* is the spec's side: for each state of a run, the levels that some read-outs should have.
Those of a stretch go to the device together, and one flag a state comes back.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Protocol, cast

import numpy as np

from tm2rnn.affine import Affine, Vector, combine
from tm2rnn.backends.arrays.backend import Arrays
from tm2rnn.backends.arrays.engine import Runs, Stretch
from tm2rnn.backends.arrays.library import Host
from tm2rnn.backends.arrays.limbs import Places, encode
from tm2rnn.backends.base import Hidden
from tm2rnn.backends.choice import Choice
from tm2rnn.configuration import Contents, TapeContents
from tm2rnn.exact import ONE, Rational, binary_places, pack
from tm2rnn.holding import prepare
from tm2rnn.inputs import BOUNDARY, Input
from tm2rnn.layout.model import StoreLayout
from tm2rnn.network.model import Network
from tm2rnn.running import Course
from tm2rnn.specs.realtime import Realtime
from tm2rnn.specs.realtime_interpreter import Moment
from tm2rnn.verify.circuit_lockstep import CircuitLockstep
from tm2rnn.verify.comparison import Agreement
from tm2rnn.verify.oracles import Oracle
from tm2rnn.verify.readings import oracle_reading

_MOMENTS_REMEMBERED = 4_096
_CELLS_REMEMBERED = 256


@dataclass(frozen=True, eq=False)
class Line:
    """What one state should hold. `levels` is None if no state could."""

    levels: Vector[int] | None
    rows: range
    """The read-outs to compare. Those without a level should be 0."""
    accepted: bool | None = None
    is_last: bool = False


class Script(Protocol):
    read_outs: list[Affine[int]]

    def course(self, given: Input | None) -> Course: ...
    def lines(self, given: Input | None, course: Course) -> Iterator[Line]: ...
    def agreement(self, course: Course, last: Line, hidden: Hidden, steps: int) -> Agreement: ...


class ScriptScreen:
    def __init__(self, script: Script, network: Network, backend: Choice) -> None:
        self._script = script
        self._initial = network._initial
        self.arrays = cast(Arrays, prepare(network, backend, script.read_outs))

    def confirm(
        self, inputs: Sequence[Input | None], report: Callable[[int], None]
    ) -> Sequence[Agreement | int]:
        courses = list(map(self._script.course, inputs))
        scripts = list(map(self._script.lines, inputs, courses))
        tokens, ends = [each.tokens for each in courses], [each.last_step for each in courses]
        outcomes: list[Agreement | int] = [0] * len(inputs)
        steps = 0
        for stretch in self.arrays.sweep(
            Runs.of([self._initial] * len(ends), tokens, np.array(ends))
        ):
            lines = [list(islice(scripts[run], stretch.length)) for run in stretch.runs.tolist()]
            lengths, confirmed = np.array(list(map(len, lines))), self._compare(stretch, lines)
            is_last = np.array([each[-1].is_last for each in lines])
            stretch.stopped = is_last | (confirmed < lengths)
            done = np.flatnonzero(is_last & (confirmed >= lengths))
            for column, hidden in zip(done, stretch.hidden(lengths[done] - 1, done), strict=True):
                run, last_step = stretch.runs[column], stretch.first_step + len(lines[column]) - 1
                outcomes[run] = self._script.agreement(
                    courses[run], lines[column][-1], hidden, last_step
                )
            report(steps := steps + int(lengths.sum()))
        return outcomes

    def _compare(self, stretch: Stretch, lines: Sequence[Sequence[Line]]) -> Host:
        library, read_outs = self.arrays.library, self.arrays.read_outs
        numbers = {Line({}, range(0)): 0}
        which = np.zeros((stretch.length, len(lines)), np.int64)
        for column, each in enumerate(lines):
            which[: len(each), column] = [numbers.setdefault(line, len(numbers)) for line in each]
        scaled = [self._scaled(line) for line in numbers]
        levels = [each or {} for each in scaled]
        matters = np.zeros((len(numbers), read_outs.width), bool)
        for number, line in enumerate(numbers):
            matters[number, line.rows.start : line.rows.stop] = True

        sums = stretch.sums(Places.of(level for each in levels for level in each.values()))
        on_device = library.put(which.reshape(-1))
        table = library.put(encode(levels, read_outs.width, sums.grid))
        sums.array[...] -= library.take(table, on_device, 1)
        is_wrong = read_outs.nonzero(sums) & library.take(library.put(matters), on_device, 0)
        is_hopeless = library.put(np.array([each is None for each in scaled]))[on_device]
        return stretch.flagged(is_wrong.any(1) | is_hopeless)

    def _scaled(self, line: Line) -> Vector[int] | None:
        if line.levels is None:
            return None
        scales = self.arrays.read_outs.scales
        scaled = {row: level * scales[row] for row, level in line.levels.items()}
        return None if None in map(binary_places, scaled.values()) else scaled


class CircuitScript:
    def __init__(self, lockstep: CircuitLockstep) -> None:
        self._lockstep = lockstep
        self._forms, self.read_outs = lockstep.paired_forms()
        self.course = lockstep.course

    def lines(self, given: Input | None, course: Course) -> Iterator[Line]:
        rows = range(len(self._forms))
        for values, _, is_last in self._lockstep.circuit_states(course):
            levels = {row: form.evaluate(values) for row, form in enumerate(self._forms)}
            yield Line(levels, rows, is_last=is_last)

    def agreement(self, course: Course, last: Line, hidden: Hidden, steps: int) -> Agreement:
        return Agreement.on(course.conclude(self._lockstep.observer, hidden(), steps))


class ReaderScript:
    """The read-outs are the verdict, each logit less the last, the indicators, and the stores.

    Stores reach the layer a step late, so a run reads one token more than its input has.
    """

    def __init__(self, oracle: Oracle, machine: Realtime | None, network: Network) -> None:
        self._oracle, self._machine, self._network = oracle, machine, network
        logit = dict(zip((*network.alphabet, BOUNDARY), network._logits, strict=True))
        self.read_outs = [network._probes.get("accept", Affine({}))]
        self.read_outs += [
            combine([(1, logit[token]), (-1, logit[BOUNDARY])]) for token in oracle.alphabet
        ]
        layout = network._layout if machine else None
        self._state_rows, self._rule_rows = (
            {name: self._new_row(form) for name, form in forms.items()}
            for forms in ((layout.states, layout.rules) if layout else ({}, {}))
        )
        self._first_store = len(self.read_outs)
        self._stores = layout.stores if layout else ()
        self.read_outs += [form for store in self._stores for form in store.numbers.values()]
        self._remembered = lru_cache(_MOMENTS_REMEMBERED)(self._step)

    def _new_row(self, form: Affine[int]) -> int:
        self.read_outs.append(form)
        return len(self.read_outs) - 1

    def course(self, given: Input | None) -> Course:
        assert given
        further = self._oracle.alphabet[:1] if self._stores else ()
        return Course.for_tokens(self._network, (*given.symbols, *further), 0)

    def lines(self, given: Input | None, course: Course) -> Iterator[Line]:
        assert given
        yield Line({}, range(0))
        moment, line = self._remembered(None, None)
        for token in given.symbols:
            yield line
            is_small = self._oracle.cells(moment) <= _CELLS_REMEMBERED
            moment, line = (self._remembered if is_small else self._step)(moment, token)
        if not self._stores:
            yield Line(line.levels, line.rows, line.accepted, is_last=True)
            return
        yield line
        levels = self._store_levels(moment)
        rows = range(self._first_store, len(self.read_outs) if levels else 0)
        yield Line(levels, rows, line.accepted, is_last=True)

    def agreement(self, course: Course, last: Line, hidden: Hidden, steps: int) -> Agreement:
        return Agreement(steps - 1 - bool(self._stores), last.accepted)

    def _step(self, before: Hashable, token: str | None) -> tuple[Hashable, Line]:
        moment = self._oracle.start() if token is None else self._oracle.after(before, token)
        accept, logits, _ = oracle_reading(self._oracle, moment)
        levels = dict(enumerate([accept, *(each - logits[-1] for each in logits[:-1])]))
        if self._machine and isinstance(moment, Moment) and moment.state is not None:
            if moment.rule not in self._rule_rows:
                return moment, Line(None, range(0))
            levels[self._state_rows[moment.state]] = levels[self._rule_rows[moment.rule]] = ONE
        stores = self._store_levels(before)
        rows = range(len(self.read_outs) if stores else self._first_store)
        return moment, Line(levels | stores, rows, bool(accept))

    def _store_levels(self, moment: Hashable) -> dict[int, Rational]:
        if not (self._machine and isinstance(moment, Moment) and moment.contents):
            return {}
        held = dict(zip(self._machine.store_named, moment.contents, strict=True))
        numbers = (each for store in self._stores for each in _numbers(store, held[store.name]))
        return dict(enumerate(numbers, start=self._first_store))


def _numbers(store: StoreLayout[int], contents: Contents) -> list[Rational]:
    if isinstance(contents, int):
        return [Rational(contents)]
    digit_of = store.digit_of
    parts = contents._asdict() if isinstance(contents, TapeContents) else {"value": contents}
    return [
        pack([digit_of[each] for each in parts[part]], store.digit_bits) for part in store.numbers
    ]
