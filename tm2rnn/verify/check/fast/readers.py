"""The engines for the specs that read tokens: realtime machines and languages."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar

from tm2rnn.core.affine import Affine
from tm2rnn.core.configuration import Configuration
from tm2rnn.core.devices import Device
from tm2rnn.core.inputs import BOUNDARY, Input, Word
from tm2rnn.core.jit import words
from tm2rnn.core.lookup import GrowingLookup
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.backends.kernel.batch import Batch, state_sizes
from tm2rnn.runtime.backends.kernel.formats import Needs
from tm2rnn.runtime.backends.kernel.statuses import ENDED, OK
from tm2rnn.runtime.backends.kernel.step import STEPS
from tm2rnn.runtime.initial_state import input_tokens
from tm2rnn.runtime.prepare import overflow_of
from tm2rnn.runtime.progress import Progress
from tm2rnn.runtime.scoring.features import FactoredLogits
from tm2rnn.specs.interpreters.language import Matches
from tm2rnn.specs.interpreters.realtime import RealtimeConfiguration
from tm2rnn.specs.interpreters.recognizer import interpreter_for
from tm2rnn.specs.interpreters.rule_tables import Assembly
from tm2rnn.specs.interpreters.table_language import LanguageTables
from tm2rnn.specs.interpreters.table_memory import TableMemory, cells_in
from tm2rnn.specs.interpreters.table_step import NONE
from tm2rnn.specs.language import Language
from tm2rnn.specs.realtime import Realtime
from tm2rnn.verify.check.comparison import Agreement, Position
from tm2rnn.verify.check.fast import loops, reader_loops
from tm2rnn.verify.check.fast.engine import Engine, Positions
from tm2rnn.verify.check.fast.lockstep import Runs, confirm_runs, grow_cells
from tm2rnn.verify.check.fast.loops import ACCEPTS, LENGTH, READ, Comparison
from tm2rnn.verify.check.fast.plan import ReadOuts, assembly_for
from tm2rnn.verify.check.fast.reader_loops import NEEDS_ANSWER, RIGHT_ANSWER, WRONG_ANSWER, Answers

_MOST_ANSWERS = 100_000


class _ReaderEngine(Engine):
    runs_class: ClassVar[type["_ReaderRuns"]]

    def __init__(
        self,
        spec: Realtime | Language,
        assembly: Assembly | None,
        network: Network,
        is_right: Callable[[Position], bool],
        device: Device,
    ) -> None:
        """`is_right` compares one step in Python."""
        self.network, self.is_right, probes = network, is_right, network.readouts
        self.lookahead: Word = tuple(spec.alphabet[:1]) if assembly and assembly.stores else ()
        features = FactoredLogits(probes.logits).features
        answers = [*features, probes.accept or Affine({}), *probes.emits.values()]
        read_outs = ReadOuts(network, assembly, [overflow_of(network)], answers)
        super().__init__(network.weights, read_outs.forms, device)
        self._expect_queues(network)
        self.plan, self.answer_rows = read_outs.plan, len(answers)
        self.boundary_row = read_outs.rule_rows.get(BOUNDARY, NONE)
        numbers = {token: number for number, token in enumerate(spec.alphabet)}
        self.token_numbers = words([numbers[token] for token in network.alphabet])
        self.known: dict[int, GrowingLookup] = {}
        """For each number of fraction bits, the answers that have been compared."""
        self._start = Position(0, lambda: network.initial, interpreter_for(spec).start)

    def _confirm(
        self, inputs: Sequence[Input], start: Position | None, device: Device, report: Progress
    ) -> Positions:
        start = start or self._start
        if not (self.kernel.can_pack(start.hidden()) and self._can_load(start.configuration())):
            return [None]
        return confirm_runs(
            self.kernel, partial(self.runs_class, self, inputs, start, device), report
        )

    def _can_load(self, configuration: Any) -> bool:
        return True


class _ReaderRuns(Runs):
    def __init__(
        self, engine: Any, inputs: Sequence[Input], start: Position, device: Device, needs: Needs
    ) -> None:
        self._engine, kernel, hidden = engine, engine.kernel, start.hidden()
        format = kernel.format_for(needs, hidden.values())
        own_sizes, key_words = self._lay_out(now := start.configuration())
        kept, key = engine.plan.numbers.spelt, engine.answer_rows + key_words
        sizes = state_sizes(kernel.columns, format, kept, key), own_sizes, Comparison(loops.COUNTS)
        self.batch = batch = Batch(kernel.columns, format, sizes, len(inputs), device)
        batch.load(slice(None), hidden)
        self._load(now)

        strings = [given.symbols for given in inputs[: len(batch)]]
        lengths = words([*map(len, strings)])
        batch.rows[Comparison].counts[:, READ] = start.read
        batch.rows[Comparison].counts[:, LENGTH] = batch.put(lengths)
        batch.set_tokens([input_tokens(engine.network, x + engine.lookahead) for x in strings])
        batch.set_steps(start.step)
        batch.aim_at(lengths + 1 + len(engine.lookahead))
        self._known = engine.known.setdefault(format.fraction_bits, GrowingLookup())

    @abstractmethod
    def _lay_out(self, configuration: Any) -> tuple[Any, int]:
        """The sizes of the interpreter's part of a row, and the words that it adds to a key."""

    @abstractmethod
    def _load(self, configuration: Any) -> None: ...

    @abstractmethod
    def _tables(self) -> Any: ...

    @abstractmethod
    def _configuration(self, run: int) -> Any: ...

    def launch(self) -> None:
        engine, batch = self._engine, self.batch
        answers = Answers(self._known.lookup, engine.token_numbers, engine.boundary_row)
        batch.launch(engine.loop, lambda layer, _: (layer, self._tables(), engine.plan, answers))
        if len(self._known.known) < _MOST_ANSWERS:
            for key, run in batch.distinct_keys(NEEDS_ANSWER).items():
                step = int(batch.state.counts[run, STEPS])
                is_right = engine.is_right(self._position(run, step, step - 1))
                self._known.add(key, RIGHT_ANSWER if is_right else WRONG_ANSWER)
            batch.statuses[batch.statuses == NEEDS_ANSWER] = OK

    def __iter__(self) -> Iterator[Position | None]:
        counts = self.batch.device.get(self.batch.rows[Comparison].counts)[:, [READ, ACCEPTS]]
        ends = zip(self.batch, counts.tolist(), strict=True)
        for run, ((status, step), (read, accepts)) in enumerate(ends):
            agreement = Agreement(read, bool(accepts)) if status == ENDED else None
            yield self._position(run, step, read, agreement) if step else None

    def _position(
        self, run: int, step: int, read: int, agreement: Agreement | None = None
    ) -> Position:
        hidden, configuration = partial(self.batch.hidden, run), partial(self._configuration, run)
        return Position(step, hidden, configuration, agreement, read)


class _RealtimeRuns(_ReaderRuns):
    def _lay_out(self, configuration: RealtimeConfiguration) -> tuple[Any, int]:
        assembly, (state, rule, contents) = self._engine.assembly, configuration
        names = assembly.machine.store_named
        self._now = Configuration(state, rule, dict(zip(names, contents, strict=False)))
        self._memory = TableMemory(assembly, cells_in(self._now) or [0] * len(names))
        return self._memory.sizes, reader_loops.CLAUSE_WORDS

    def _load(self, configuration: RealtimeConfiguration) -> None:
        self._memory.load(self.batch.rows, self._now)

    def _tables(self) -> Any:
        return self._memory.tables

    def _configuration(self, run: int) -> RealtimeConfiguration:
        now = self._memory.configuration(self.batch.rows, run)
        if now.state is None:
            return RealtimeConfiguration(None, None, ())
        return RealtimeConfiguration(now.state, now.rule or BOUNDARY, tuple(now.stores.values()))

    def launch(self) -> None:
        super().launch()
        grow_cells(self.batch, self._memory)


class RealtimeEngine(_ReaderEngine):
    loop, runs_class = reader_loops.confirm_realtime, _RealtimeRuns

    def __init__(
        self, spec: Realtime, network: Network, is_right: Callable[[Position], bool], device: Device
    ) -> None:
        self.assembly = assembly_for(spec, network)
        super().__init__(spec, self.assembly, network, is_right, device)


class _LanguageRuns(_ReaderRuns):
    def _lay_out(self, configuration: Matches) -> tuple[Any, int]:
        return self._engine.language.sizes, self._engine.language.tables.runs + 1

    def _load(self, configuration: Matches) -> None:
        self._engine.language.load(self.batch.rows, configuration)

    def _tables(self) -> Any:
        return self._engine.language.tables

    def _configuration(self, run: int) -> Any:
        return self._engine.language.matches(self.batch.rows, run)


class LanguageEngine(_ReaderEngine):
    loop, runs_class = reader_loops.confirm_language, _LanguageRuns

    def __init__(
        self, spec: Language, network: Network, is_right: Callable[[Position], bool], device: Device
    ) -> None:
        self.language = LanguageTables(spec)
        super().__init__(spec, None, network, is_right, device)

    def _can_load(self, configuration: Matches) -> bool:
        return len(configuration) <= 1
