"""Each kind of spec as a source of strings, labelled by its network and by its interpreter."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from typing import Literal, TypeAlias, cast

from tm2rnn.analysis.answering.alphabets import default_alphabet
from tm2rnn.analysis.members.blocks import BlockFinder
from tm2rnn.analysis.members.finders import Finder, Search
from tm2rnn.analysis.members.symbolic_search import SymbolicSearch
from tm2rnn.analysis.members.walks import Walker
from tm2rnn.analysis.string_files import STRINGS
from tm2rnn.compiler.lowering.to_counters import lower_to_counters
from tm2rnn.core.configuration import Contents, TapeContents, without_trailing
from tm2rnn.core.errors import InputError, NetworkError
from tm2rnn.core.inputs import BOUNDARY, Input, Word, describe_input, join_symbols
from tm2rnn.core.names import cite, spell, unused_name
from tm2rnn.core.seeded_random import SeededRandom
from tm2rnn.experiments.datasets import folder
from tm2rnn.experiments.datasets.folder import LABELS, NEXT_SYMBOLS, OUTPUTS, Lines
from tm2rnn.experiments.datasets.predictions import PredictionChecker, check_language_member
from tm2rnn.ir.network.model import Network, initial_on
from tm2rnn.runtime.backends.config import BackendConfig
from tm2rnn.runtime.results import held_in
from tm2rnn.runtime.runner import Runner, RunPlan
from tm2rnn.runtime.scoring.positions import Position, PositionReader
from tm2rnn.specs.interpreters.machine import Interpreter
from tm2rnn.specs.interpreters.prefixes import (
    STUCK,
    LanguagePrefixInterpreter,
    PrefixResult,
    RealtimePrefixInterpreter,
)
from tm2rnn.specs.language import Language
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Store, Tape
from tm2rnn.specs.realtime import Realtime

On: TypeAlias = Literal["accept", "output"]
Interpretable: TypeAlias = Machine | Realtime | Language
"""The kinds of spec that have an interpreter to confirm labels."""
Labelled: TypeAlias = tuple[Word, bool]
"""A string, and whether it is a member."""

_SYMBOLS_PER_BATCH = 500_000
_UNARY_DIGIT = "1"
"""The searches see a counter's input as a string of these."""
_LEAST_STEP_LIMIT = 2_000


class Source(ABC):
    """A spec and its network. Every label is read from the network and confirmed by the spec."""

    alphabet: Sequence[str]
    alphabet_notes: Sequence[str] = ()
    """Empty unless the alphabet was guessed."""
    outputs_count = False
    """Whether the output is a number, and not a string."""

    def __init__(self, spec: Interpretable, network: Network, has: Mapping[str, bool]) -> None:
        self.name, self.takes_count, self._network = spec.name, spec.signature.takes_count, network
        self.files = [STRINGS, *(file for file in has if has[file])]

    @abstractmethod
    def finder(self, longest: int, *, members: bool) -> Finder: ...

    @abstractmethod
    def rejects(self, word: Word) -> bool: ...

    @abstractmethod
    def label(self, words: Sequence[Word]) -> Iterator[Lines]: ...

    def check_predictions(self, longest: int) -> None:  # noqa: B027
        """Refuses the spec if its next symbols contradict the labels of its short members."""

    def spell(self, word: Word) -> str:
        return str(len(word)) if self.takes_count else " ".join(word)

    def lines(self, rows: Sequence[Labelled], after_batch: Callable[[], object]) -> Iterator[Lines]:
        """Labels the strings in batches, and confirms what the search said of each."""
        size = max(1, _SYMBOLS_PER_BATCH * len(rows) // sum(len(word) + 1 for word, _ in rows))
        for start in range(0, len(rows), size):
            words, labels = zip(*rows[start : start + size], strict=True)
            for is_member, lines in zip(labels, self.label(words), strict=True):
                if (lines.get(LABELS, "1") == "1") != is_member:
                    raise NetworkError(
                        f"the search and the network disagree on {cite(lines[STRINGS])}",
                        hint="this is a fault in tm2rnn",
                    )
                yield lines
            after_batch()

    def _disagreement(self, text: str, what: str) -> NetworkError:
        return NetworkError(
            f"the network of {cite(self.name)} and its interpreter disagree on {what} "
            f"for {describe_input(text, 0)}",
            hint="this is a fault in tm2rnn; 'tm2rnn check' with that input finds the step",
        )


class _TokenSource(Source):
    """A spec that answers after each token."""

    _interpreter: RealtimePrefixInterpreter | LanguagePrefixInterpreter
    _check_member: Callable[[Word, Sequence[PrefixResult]], None]

    def __init__(
        self, spec: Realtime | Language, network: Network, outputs: Sequence[str], on: On | None
    ) -> None:
        folder.require_writable([*spec.alphabet, *outputs])
        has = {
            LABELS: spec.signature.has_verdict,
            NEXT_SYMBOLS: network.readouts.ruled_out is not None,
            OUTPUTS: bool(outputs) and on != "accept",
        }
        super().__init__(spec, network, has)
        self.alphabet, self._no_output = spec.alphabet, unused_name("_", outputs)
        self._reader = PositionReader(self._network, BackendConfig(), "viable")

    def rejects(self, word: Word) -> bool:
        return not self._interpreter.read(word)[-1].accepted

    def label(self, words: Sequence[Word]) -> Iterator[Lines]:
        as_position = cache(self._as_position)
        for word, found in zip(words, self._reader.read(words), strict=True):
            expected = list(map(as_position, prefixes := self._interpreter.read(word)))
            if found != expected:
                at = next(at for at, position in enumerate(found) if position != expected[at])
                text = join_symbols(word[:at], self.alphabet)
                raise self._disagreement(text, "the verdict, next symbols or output")
            lines = self._lines_of(word, cast(list[Position], found))
            if NEXT_SYMBOLS in lines:
                self._check_member(word, prefixes)
            yield lines

    def _as_position(self, prefix: PrefixResult) -> Position:
        """The interpreter's result, without the answers that this network does not give."""
        says_viable = NEXT_SYMBOLS in self.files or prefix is STUCK
        accepted = prefix.accepted if LABELS in self.files else None
        return Position(accepted, prefix.output, prefix.viable if says_viable else None)

    def _lines_of(self, word: Word, positions: Sequence[Position]) -> Lines:
        lines, accepted = {STRINGS: self.spell(word)}, positions[-1].accepted
        if LABELS in self.files:
            lines[LABELS] = "1" if accepted else "0"
        if NEXT_SYMBOLS in self.files and accepted is not False:
            lines[NEXT_SYMBOLS] = f"[{','.join([_next_symbols(p.viable) for p in positions])}]"
        if OUTPUTS in self.files:
            lines[OUTPUTS] = " ".join([each.output or self._no_output for each in positions[1:]])
        return lines


@lru_cache(maxsize=4_096)
def _next_symbols(viable: tuple[str, ...]) -> str:
    symbols = " ".join(sorted(token for token in viable if token != BOUNDARY))
    return json.dumps({"s": symbols, "e": BOUNDARY in viable}, separators=(",", ":"))


class RealtimeSource(_TokenSource):
    def __init__(self, machine: Realtime, network: Network, on: On | None = None) -> None:
        super().__init__(machine, network, machine.outputs, on)
        self._machine, self._checker = machine, PredictionChecker(machine)
        self._interpreter, self._check_member = (
            RealtimePrefixInterpreter(machine),
            self._checker.check_member,
        )

    def check_predictions(self, longest: int) -> None:
        if NEXT_SYMBOLS in self.files:
            self._checker.check_short_members(longest)

    def finder(self, longest: int, *, members: bool) -> Finder:
        walker = partial(Walker, self._machine, longest, members=members)
        return walker() if members else _LazyFinder(walker)


class LanguageSource(_TokenSource):
    def __init__(self, language: Language, network: Network) -> None:
        super().__init__(language, network, (), None)
        self._language, self._interpreter = language, LanguagePrefixInterpreter(language)
        self._check_member = partial(check_language_member, language)

    def finder(self, longest: int, *, members: bool) -> Finder:
        spec = self._language
        if members:
            return BlockFinder(spec, longest)
        return _LazyFinder(lambda: Walker(lower_to_counters(spec), longest, members=False))


class _LazyFinder:
    """Puts off a finder's analysis until its first search, which non-members seldom need."""

    def __init__(self, make: Callable[[], Finder]) -> None:
        self._make = make

    @cached_property
    def _finder(self) -> Finder:
        return self._make()

    def rules_out(self, length: int) -> bool:
        return "_finder" in vars(self) and self._finder.rules_out(length)

    def search(self, length: int, rng: SeededRandom | None) -> Search:
        return self._finder.search(length, rng)

    def last_resort(self, length: int, rng: SeededRandom) -> Iterable[Word]:
        return self._finder.last_resort(length, rng)

    def sharpen(self) -> bool:
        return self._finder.sharpen()


class MachineSource(Source):
    """A machine that runs until it halts.

    Its output is its `output` store. Without one, the input store serves, if the machine has no
    verdict or `on` asks for an output. Every run must then leave the other stores empty.
    """

    def __init__(
        self,
        machine: Machine,
        network: Network,
        alphabet: Sequence[str] | None,
        max_steps: int,
        on: On | None = None,
    ) -> None:
        if alphabet is None:
            alphabet, self.alphabet_notes = default_alphabet(machine, network)
        output = None if machine.accept and on != "output" else machine.input_store
        if machine.output is not None and on != "accept":
            output = machine.store_named[machine.output]
        has = {LABELS: bool(machine.accept), OUTPUTS: output is not None}
        super().__init__(machine, network, has)
        self.alphabet = [_UNARY_DIGIT] if self.takes_count else alphabet
        folder.require_writable([*self.alphabet, *(output.symbols if output else ())])
        self.outputs_count = output is not None and not output.kind.has_symbols
        self._machine, self._output, self._max_steps = machine, output, max_steps
        self._step_limit, self._longest_run = max_steps, 0

    def finder(self, longest: int, *, members: bool) -> Finder:
        return SymbolicSearch(self._machine, self.alphabet, self._max_steps, members=members)

    def rejects(self, word: Word) -> bool:
        """A run that does not halt is no rejection, and lowers the step limit of the next run."""
        run, steps = self._interpret(word, self._step_limit)
        if run.next_rule() is not None:
            least = min(max(_LEAST_STEP_LIMIT, 2 * self._longest_run), self._max_steps)
            self._step_limit = max(self._step_limit // 4, least)
            return False
        self._longest_run = max(self._longest_run, steps)
        return run.configuration().state not in self._machine.accept

    def label(self, words: Sequence[Word]) -> Iterator[Lines]:
        plan, store = RunPlan.for_tokens(self._network, None, self._max_steps), self._output
        initials = [initial_on(self._network, self._input(word)) for word in words]
        results = self._runner.run_all(initials, plan, lambda steps: None)
        for word, result in zip(words, results, strict=True):
            run, steps = self._interpret(word, self._max_steps)
            last = run.configuration()
            accepted = last.state in self._machine.accept if self._machine.accept else None
            output = _line(held_in(result, store.name)) if store else ""
            expected = _line(_held(store, last.stores[store.name])) if store else ""
            found = result.outcome, result.steps, result.accepted, output
            if found != ("halted", steps, accepted, expected):
                raise self._disagreement(self._text(word), "the steps, verdict or output")
            if store and self._machine.output is None:
                self._require_only_output(store.name, word, last.stores)
            label = "1" if result.accepted else "0"
            lines = {STRINGS: self.spell(word), LABELS: label, OUTPUTS: output}
            yield {name: lines[name] for name in self.files}

    def _require_only_output(self, output: str, word: Word, final: Mapping[str, Contents]) -> None:
        for store in self._machine.stores:
            is_other = store.name not in (output, *self._machine.helper_stores)
            if is_other and _held(store, final[store.name]):
                raise InputError(
                    f"{cite(self.name)} has no 'output' line, and on "
                    f"{describe_input(self._text(word), 0)} its result could be in {cite(output)} "
                    f"or in {cite(store.name)}",
                    hint=f"add the line 'output {spell(store.name)}' or 'output {spell(output)}'; "
                    "'tm2rnn convert' gives the text of a machine in another format",
                )

    @cached_property
    def _runner(self) -> Runner:
        return Runner(self._network, BackendConfig())

    def _input(self, word: Word) -> Input:
        return Input(count=len(word)) if self.takes_count else Input(word)

    def _text(self, word: Word) -> str:
        return self._input(word).text(self._machine.input_store)

    def _interpret(self, word: Word, max_steps: int) -> tuple[Interpreter, int]:
        run, steps = Interpreter.starting(self._machine, self._input(word)), 0
        while steps < max_steps and run.step():
            steps += 1
        return run, steps


def _held(store: Store, contents: Contents) -> Sequence[str] | int:
    """A store's symbols or count. A tape is read from left to right, without its outer blanks."""
    if not isinstance(contents, TapeContents):
        return contents
    blank = cast(Tape, store).blank
    cells = without_trailing(blank, contents.left[::-1] + contents.right)
    return without_trailing(blank, cells[::-1])[::-1]


def _line(held: Sequence[str] | int) -> str:
    return str(held) if isinstance(held, int) else " ".join(held)
