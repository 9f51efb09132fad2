"""The engine for machines."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from typing import NamedTuple

import numpy as np

from tm2rnn.core import limits
from tm2rnn.core.affine import Affine, combine
from tm2rnn.core.configuration import Configuration
from tm2rnn.core.devices import Device
from tm2rnn.core.exact import ONE, Rational
from tm2rnn.core.inputs import Input
from tm2rnn.core.jit import words
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.layout.model import LOADING_STEPS
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.backends.base import Hidden
from tm2rnn.runtime.backends.kernel.batch import Batch, state_sizes
from tm2rnn.runtime.backends.kernel.formats import Needs
from tm2rnn.runtime.backends.kernel.patterns import Line
from tm2rnn.runtime.backends.kernel.statuses import ENDED
from tm2rnn.runtime.backends.kernel.step import STEPS
from tm2rnn.runtime.backends.kernel.values import WORD_BITS
from tm2rnn.runtime.initial_state import encode_input, machine_tokens
from tm2rnn.runtime.prepare import overflow_of
from tm2rnn.runtime.progress import Progress
from tm2rnn.runtime.results import Observer, RunResult
from tm2rnn.specs.interpreters.rules import store_for_input
from tm2rnn.specs.interpreters.table_memory import TableMemory, cells_in
from tm2rnn.specs.interpreters.table_step import NONE, RULE, Memory
from tm2rnn.specs.machine import Machine
from tm2rnn.verify.check.comparison import STEPS_AFTER_HALTING, Agreement, Position
from tm2rnn.verify.check.fast import loops
from tm2rnn.verify.check.fast.engine import Engine, Positions
from tm2rnn.verify.check.fast.lockstep import Runs, confirm_runs, grow_cells
from tm2rnn.verify.check.fast.loops import ACCEPTS, HALTING, ONE_POINT, PHASE, Comparison
from tm2rnn.verify.check.fast.plan import ReadOuts, assembly_for
from tm2rnn.verify.check.fast.starts import Starts

_LARGEST_INPUT_COUNT = 2**40


class MachineEngine(Engine):
    loop = loops.confirm_machine

    def __init__(self, machine: Machine, network: Network, max_steps: int, device: Device) -> None:
        assert network.layout
        self.machine, self.network, self.max_steps = machine, network, max_steps
        self.assembly = assembly = assembly_for(machine, network)
        self._layout, self._observer, probes = network.layout, Observer(network), network.readouts
        leading = [
            overflow_of(network),
            probes.halt,
            probes.accept,
            _output_error(machine, network),
        ]
        read_outs = ReadOuts(network, assembly, leading)
        super().__init__(network.weights, read_outs.forms, device)
        self._expect_queues(network)
        self.plan = read_outs.plan
        self.accepting = words([state in machine.accept for state in machine.states])
        self.is_streamed = network.signature.mode is InputMode.STREAMED

    def _can_start(self, given: Input) -> bool:
        if self.is_streamed and (given.head or given.count > limits.INPUT_BYTES):
            return False
        return given.count < _LARGEST_INPUT_COUNT and self._layout.fits(given)

    def _confirm(
        self, inputs: Sequence[Input], start: Position | None, device: Device, report: Progress
    ) -> Positions:
        starts = Starts(self.network, inputs, start)
        if not all(map(self.kernel.can_pack, starts.examples.values())):
            return [None]
        return confirm_runs(self.kernel, partial(_MachineRuns, self, starts, device), report)

    def result(self, hidden: Hidden, steps: int) -> RunResult:
        return self._observer.result(hidden(), steps)


class _MachineRuns(Runs):
    def __init__(self, engine: MachineEngine, starts: Starts, device: Device, needs: Needs) -> None:
        self._engine, kernel, machine = engine, engine.kernel, engine.machine
        inputs, start, taker = starts.inputs, starts.start, store_for_input(machine)
        now = start.configuration() if start else Configuration(machine.start, None, {})
        longest = max(len(given.symbols) for given in inputs)
        lengths = cells_in(now) if start else [longest * (x is taker) for x in machine.stores]
        self.memory = TableMemory(engine.assembly, lengths)

        format = kernel.format_for(starts.needs(needs), starts.values())
        network_sizes = state_sizes(kernel.columns, format, kept=engine.plan.numbers.spelt)
        sizes = network_sizes, self.memory.sizes, Comparison(loops.COUNTS)
        self.batch = batch = Batch(kernel.columns, format, sizes, len(inputs), device)
        starts.load(batch)
        inputs = inputs[: len(batch)]
        self.memory.load(batch.rows, now)
        if taker and not start:
            self.memory.fill(batch.rows, engine.assembly.store_numbers[taker.name], inputs)

        if engine.is_streamed and not start:
            first_steps = -LOADING_STEPS - words([given.size for given in inputs])
            batch.set_tokens([encode_input(engine.network, x)[1] for x in inputs], first_steps)
            batch.set_steps(first_steps)
        else:
            batch.set_tokens([machine_tokens(engine.network)])
            batch.set_steps(start.step if start else 0)
        batch.aim_at(engine.max_steps)
        self._patterns = None
        if not (machine.has_queue or engine.network.bounds):
            numbers, first = engine.plan.numbers, kernel.columns.matrix.neurons
            notes = _EdgeNotes(
                first, numbers.first_row - first, numbers.total, format.fraction_bits
            )
            self._patterns = kernel.patterns(format, batch.padding, notes)

    def launch(self) -> None:
        engine = self._engine
        self.batch.launch(
            engine.loop,
            lambda *tables: (*tables, self.memory.tables, engine.plan, engine.accepting),
            self._patterns,
        )
        grow_cells(self.batch, self.memory)

    def finish(self, needs: Needs, report: Progress) -> Needs:
        """A copy of each halted run goes on for some steps, in which `halt` must be 0."""
        batch = self.batch
        if needs != (greater := super().finish(needs, report)):
            return greater
        self._have_halted = batch.device.get(batch.rows[Memory].counts[:, RULE]) == NONE
        self._are_agreed = batch.statuses == ENDED
        if not len(halted := np.flatnonzero(self._are_agreed & self._have_halted)):
            return needs
        later = copy(self)
        later.batch = batch.take(halted)
        later.batch.rows[Comparison].counts[:, PHASE] = HALTING
        later.batch.aim_at(later.batch.counts(STEPS) + STEPS_AFTER_HALTING)
        greater = Runs.finish(later, needs, lambda _: None)
        self._are_agreed[halted] = False
        self._are_agreed[halted[np.flatnonzero(later.batch.statuses == ENDED)]] = True
        return greater

    def __iter__(self) -> Iterator[Position | None]:
        batch, engine = self.batch, self._engine
        accepts = batch.device.get(batch.rows[Comparison].counts[:, ACCEPTS]) != 0
        facts = batch.counts(STEPS), self._are_agreed, self._have_halted, accepts
        hidden_of, configuration_of = batch.hidden, partial(self.memory.configuration, batch.rows)
        for run, (step, is_agreed, has_halted, accepted) in enumerate(
            zip(*(each.tolist() for each in facts), strict=True)
        ):
            hidden, agreement = partial(hidden_of, run), None
            if is_agreed:
                verdict = accepted if has_halted and engine.machine.accept else None
                agreement = Agreement(
                    step, verdict, not has_halted, partial(engine.result, hidden, step)
                )
            position = Position(step, hidden, partial(configuration_of, run), agreement)
            yield position if step >= 0 else None


class _EdgeNotes(NamedTuple):
    """The annotator of patterns, for a check. loops.py says what the notes are."""

    first_row: int
    first_number: int
    numbers: int
    fraction_bits: int

    def admits(self, read_outs: Mapping[int, Line]) -> bool:
        """A running machine has two indicators lit, and neither is one of the leading ones."""
        lit = [read_outs[each] for each in self._lit(read_outs)]
        return lit == [Line(ONE)] * 2 and loops.HALT_ROW not in read_outs

    def _lit(self, read_outs: Mapping[int, Line]) -> list[int]:
        return sorted(each for each in read_outs if each < self.first_number)

    def notes(self, before: Mapping[int, Line], after: Mapping[int, Line]) -> list[int] | None:
        notes = [*(self.first_row + each for each in self._lit(before)), NONE, NONE]
        for number in range(self.first_number, self.first_number + self.numbers):
            old, new = before.get(number, Line()), after.get(number, Line())
            power, points = ONE_POINT, [old.offset, new.offset]
            if old.weight or new.weight:
                if not (old.weight and old.register == new.register):
                    return None
                slope = new.weight / old.weight
                power = slope.numerator.bit_length() - slope.denominator.bit_length()
                points = [Rational(0), new.offset - slope * old.offset]
                if slope != Rational(2) ** power:
                    return None
            heads = [each * 2**self.fraction_bits for each in points]
            if any(each.denominator != 1 or abs(each) >= 2**WORD_BITS for each in heads):
                return None
            notes += [power, *map(int, heads)]
        return notes


def _output_error(machine: Machine, network: Network) -> Affine[int] | None:
    """The `output` probe less its store's number. Where the store is right, this must be 0."""
    assert network.layout
    for store in network.layout.stores:
        if store.name == machine.output and network.readouts.output:
            assert store.output_form
            return combine([(1, network.readouts.output), (-1, store.output_form)])
    return None
