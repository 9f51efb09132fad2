"""Finds inputs of a given length for a machine, by symbolic execution.

Each input cell starts as an *unknown*, which may be any symbol. A step that does the same for all
of an unknown's symbols, or only copies it, leaves it unknown. Any other step forks the run, and
narrows the unknown in each branch. So a palindrome's symbols are chosen in pairs as they are
compared, however often they were moved or passed over before. A fork whose branches have all
failed is remembered as a dead end.
"""

from collections import defaultdict
from collections.abc import Generator, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, product
from math import prod
from operator import call
from typing import Literal, NamedTuple, TypeAlias, cast

from tm2rnn.analysis.members.extrapolation import Extrapolation
from tm2rnn.analysis.members.finders import TICK, Finder, Search, Undecided
from tm2rnn.analysis.members.stores import Observation, StoreCodec, Stores, Update
from tm2rnn.core.graphs import leading_to
from tm2rnn.core.inputs import Word
from tm2rnn.core.seeded_random import SeededRandom
from tm2rnn.specs.interpreters.rules import rules_by_state
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Rule

_MOST_COMBINATIONS = 4_096
_CACHE_SIZE = 2**16
# Other work, in units of the time that a step takes.
_STEPS_PER_FORK, _CELLS_COPIED_PER_STEP, _CELLS_COMPARED_PER_STEP = 6, 10_000, 100
# The memory for dead ends.
_MOST_CELLS, _OVERHEAD_IN_CELLS = 10_000_000, 50
_LONGEST_PATTERN, _PATTERNS_PER_LENGTH, _TICKS_PER_LENGTH, _SUGGESTIONS = 16, 8, 400, 8
_SEPARATOR = chr(0x10FFFF)


class _Step(NamedTuple):
    target: str
    updates: Sequence[tuple[Update, int | None]]
    """Each with the index of the store whose observed cell it copies, if any."""


class _Split(NamedTuple):
    """No step is possible until the unknown that this store shows is narrowed to one part."""

    store: int
    parts: Sequence[str]


_End: TypeAlias = Literal["wanted", "unwanted", "step limit"]
_Outcome: TypeAlias = _Step | _Split | _End
_Pause: TypeAlias = tuple[_Split | _End, str, Stores, int]
"""Why a run has stopped, and its state, stores and steps."""


class _Fork(NamedTuple):
    state: str
    stores: Stores
    steps: int
    unknown: str
    domain: str
    """The cells that the unknown could be before this fork."""
    untried: list[str]
    ends_before: int
    """How many runs had ended as wanted, or at the step limit, before this fork."""


class SymbolicSearch(Finder):
    """A machine without `accept` has as its members the inputs on which it halts."""

    def __init__(
        self, machine: Machine, alphabet: Sequence[str], max_steps: int, *, members: bool
    ) -> None:
        self._machine, self._alphabet, self._max_steps = machine, alphabet, max_steps
        self._rules, self._codec, self._work = rules_by_state(machine), StoreCodec(machine), 0
        accepting = set(machine.accept or machine.states)
        self._goals = accepting if members else set(machine.states) - accepting
        edges = ((rule.state, rule.target) for rule in machine.rules)
        self._live_states = leading_to(self._goals, edges)
        self._outcomes: dict[tuple[Observation, ...], _Outcome] = {}

    def rules_out(self, length: int) -> bool:
        return self._machine.start not in self._live_states or (length > 0 and not self._alphabet)

    def search(self, length: int, random: SeededRandom | None) -> Search:
        if self.rules_out(length):
            return
        codec = self._codec
        # An unknown is a cell that codes no symbol. Its domain is the cells that it may still be.
        unknowns = "".join(chr(len(codec.cell) + at) for at in range(length))
        cells = "".join(codec.cell.get(symbol, "") for symbol in self._alphabet)
        domains, stores = dict.fromkeys(unknowns, cells), self._initial(unknowns)
        weights = random.weights(cells) if random else {}
        # Fields that a marker ends would be a few symbols long, if the marker were as likely.
        stretch = 1 + random.below(length // 2) if random else 1

        def weight_of(part: str) -> float:
            return sum(map(weights.__getitem__, part)) * (stretch if len(part) > 1 else 1)

        forks: list[_Fork] = []
        dead_ends: set[Hashable] = set()
        state, steps, finds, cut_off = self._machine.start, 0, 0, 0
        while True:
            outcome, state, stores, steps = yield from self._run(state, stores, steps, domains)
            self._work += _STEPS_PER_FORK + (length // _CELLS_COMPARED_PER_STEP if dead_ends else 0)
            if not isinstance(outcome, _Split):
                cut_off += outcome == "step limit"
                if outcome == "wanted":
                    finds += 1
                    yield from self._words(list(domains.values()), random)
            elif not (dead_ends and self._key(state, stores, domains) in dead_ends):
                unknown = codec.observers[outcome.store](stores[outcome.store])
                parts = list(reversed(outcome.parts))
                if random:
                    parts = random.by_weight(parts, weight_of)
                ends = finds + cut_off
                forks.append(_Fork(state, stores, steps, unknown, domains[unknown], parts, ends))
            while forks and not (fork := forks[-1]).untried:
                domains[fork.unknown] = forks.pop().domain
                if fork.ends_before == finds + cut_off:
                    size = len(codec.cells(fork.stores)) + _OVERHEAD_IN_CELLS
                    if len(dead_ends) * size < _MOST_CELLS:
                        dead_ends.add(self._key(fork.state, fork.stores, domains))
            if not forks:
                break
            state, stores, steps = fork.state, fork.stores, fork.steps
            domains[fork.unknown] = fork.untried.pop()
        if cut_off:
            raise Undecided

    def last_resort(self, length: int, random: SeededRandom) -> Iterator[Word]:
        """Tries a few inputs that continue a pattern among the short wanted ones."""
        suggestions = (self._patterns.suggestion(length, random) for _ in range(_SUGGESTIONS))
        for word in filter(None, dict.fromkeys(suggestions)):
            cells = "".join(self._codec.cell.get(symbol, symbol) for symbol in word)
            outcome, *_ = _finish(self._run(self._machine.start, self._initial(cells), 0, {}))
            if outcome == "step limit":
                # Such runs cost too much to try again.
                self._patterns = Extrapolation([])
                return
            if outcome == "wanted":
                yield word

    @cached_property
    def _patterns(self) -> Extrapolation:
        short: list[Word] = []
        for length in range(_LONGEST_PATTERN + 1):
            with suppress(Undecided):
                search = islice(self.search(length, None), _TICKS_PER_LENGTH)
                short += islice(filter(None, search), _PATTERNS_PER_LENGTH)
        return Extrapolation(short)

    def _initial(self, cells: str) -> Stores:
        store = self._machine.input_store
        return self._codec.initial({store.name: cells} if store else {})

    def _key(self, state: str, stores: Stores, domains: Mapping[str, str]) -> Hashable:
        """All that the rest of a run depends on. That excludes unknowns no longer in a store."""
        cells = self._codec.cells(stores)
        return state, stores, _SEPARATOR.join(map(domains.get, cells, cells))

    def _words(self, domains: Sequence[str], random: SeededRandom | None) -> Iterator[Word]:
        symbol = self._codec.symbol
        # A counter's input has one symbol, which is no cell of any store.
        choices = ([symbol[cell] for cell in domain] or self._alphabet for domain in domains)
        return product(*(map(random.shuffled, choices) if random else choices))

    def _run(
        self, state: str, stores: Stores, steps: int, domains: Mapping[str, str]
    ) -> Generator[None, None, _Pause]:
        """Runs the machine until it ends or must fork, and yields as a `Search` does."""
        observers, outcomes, values = self._codec.observers, self._outcomes, list(stores)
        checkpoint, next_checkpoint = None, steps
        while True:
            if (work := self._work) >= TICK:
                self._work = 0
                copying = len(self._codec.cells(stores)) // _CELLS_COPIED_PER_STEP
                yield from [None] * (work // TICK + copying)
                # Brent's cycle detection: a run that returns to a configuration never ends.
                if (state, stores := tuple(values)) == checkpoint:
                    return "unwanted", state, stores, steps
                if steps >= next_checkpoint:
                    checkpoint, next_checkpoint = (state, stores), 2 * steps
            else:
                self._work = work + 1
            cells = list(map(call, observers, values))
            key = (state, *map(domains.get, cells, cells))
            if (outcome := outcomes.get(key)) is None:
                if len(outcomes) >= _CACHE_SIZE:
                    outcomes.clear()
                outcome = outcomes[key] = self._outcome(state, key[1:])
            if not isinstance(outcome, _Step):
                return outcome, state, tuple(values), steps
            if steps == self._max_steps:
                return "step limit", state, tuple(values), steps
            for (index, apply, operand), source in outcome.updates:
                values[index] = apply(values[index], operand if source is None else cells[source])
            state, steps = outcome.target, steps + 1

    def _outcome(self, state: str, observed: Sequence[Observation]) -> _Outcome:
        """What the machine does next. A store that shows an unknown is observed as its domain."""
        if state not in self._live_states:
            return "unwanted"
        rules = [self._machine.rules[at] for at in self._rules[state]]
        tested = sorted({self._codec.index[guard.store] for rule in rules for guard in rule.tests})
        symbolic = [at for at in tested if isinstance(observed[at], str) and len(observed[at]) > 1]
        if prod(len(observed[at]) for at in symbolic) > _MOST_COMBINATIONS:
            return _Split(symbolic[0], observed[symbolic[0]])
        choices = (seen if at in symbolic else [seen] for at, seen in enumerate(observed))
        rule_for = {
            case: next((rule for rule in rules if self._codec.satisfies(rule, case)), None)
            for case in product(*choices)
        }
        self._work += len(rule_for)
        for store in symbolic:
            # Two cells stay in one part if their rules have the same shape in every case.
            shapes = defaultdict(list)
            for case, rule in rule_for.items():
                shapes[case[store]].append(_shape(rule))
            parts: dict[tuple[object, ...], str] = defaultdict(str)
            for cell, each in shapes.items():
                parts[tuple(each)] += cell
            if len(parts) > 1:
                return _Split(store, list(parts.values()))
        if not (alike := {case: rule for case, rule in rule_for.items() if rule}):
            return "wanted" if state in self._goals else "unwanted"
        return self._common_step(alike, symbolic) or _Split(symbolic[0], observed[symbolic[0]])

    def _common_step(
        self, rules: dict[tuple[Observation, ...], Rule], symbolic: Sequence[int]
    ) -> _Step | None:
        """Merges rules of one shape, if each operand is a constant or a copy of an unknown."""
        updates: list[tuple[Update, int | None]] = []
        rows = (map(self._codec.update, rule.actions) for rule in rules.values())
        for column in zip(*rows, strict=True):
            operands = [update.operand for update in column]
            copied = (at for at in symbolic if operands == [case[at] for case in rules])
            if (source := next(copied, None)) is None and len(set(operands)) > 1:
                return None
            updates.append((column[0], source))
        return _Step(next(iter(rules.values())).target, updates)


def _finish(run: Generator[None, None, _Pause]) -> _Pause:
    try:
        while True:
            next(run)
    except StopIteration as end:
        return cast(_Pause, end.value)


def _shape(rule: Rule | None) -> object:
    """What a rule does, apart from its operands."""
    return rule and (rule.target, *((action.verb, action.store) for action in rule.actions))
