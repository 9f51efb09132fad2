"""Inputs of a given length for an ordinary machine, by running it before they are chosen.

Each input cell starts as an *unknown*, which may be any symbol. A step that does the same for
all its symbols, or only copies it, leaves it unknown. Any other step narrows it, and a run that
ends badly goes back to the last narrowing. So a palindrome's symbols are chosen in pairs as they
are compared, however often they were moved or passed over before.
"""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from itertools import product
from math import prod
from operator import call
from typing import NamedTuple

from tm2rnn.datasets.finders import TICK, Chance, Search, Undecided, Word
from tm2rnn.datasets.stores import Change, Coding, Seen, Stores, count_cells
from tm2rnn.graphs import reachable
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Rule

_MOST_COMBINATIONS = 4_096
_REMEMBERED = 2**16
_CELLS_COPIED_IN_A_STEP = 10_000


class _Step(NamedTuple):
    target: str
    changes: Sequence[tuple[Change, int | None]]
    """Each with the store whose cell it copies, if any."""


class _Split(NamedTuple):
    """The unknown that this store shows must first be narrowed to one of the parts."""

    store: int
    parts: Sequence[str]


class _Fork(NamedTuple):
    state: str
    stores: Stores
    steps: int
    unknown: str
    whole: str
    untried: list[str]


class Guesser:
    """Finds inputs on which the machine accepts, or else rejects. Without `accept`, halts."""

    def __init__(
        self, machine: Machine, alphabet: Sequence[str], max_steps: int, *, members: bool
    ) -> None:
        self._machine, self._alphabet, self._max_steps = machine, alphabet, max_steps
        self._coding, self._work = Coding(machine), 0
        ends = set(machine.accept or machine.states)
        self._ends = ends if members else set(machine.states) - ends
        sources = defaultdict(list)
        for rule in machine.rules:
            sources[rule.target].append(rule.state)
        self._hopeful = reachable(self._ends, sources.__getitem__)
        self._outcomes: dict[tuple[Seen, ...], _Step | _Split | bool] = {}

    def rules_out(self, length: int) -> bool:
        return self._machine.start not in self._hopeful or (length > 0 and not self._alphabet)

    def sharpen(self) -> bool:
        return False

    def search(self, length: int, chance: Chance | None) -> Search:
        if self.rules_out(length):
            return
        coding, taker = self._coding, self._machine.input_store
        unknowns = "".join(chr(len(coding.cell) + at) for at in range(length))
        symbols = "".join(coding.cell.get(symbol, "") for symbol in self._alphabet)
        possible = dict.fromkeys(unknowns, symbols)
        stores = tuple(
            coding.holding(store, unknowns if store is taker else "")
            for store in self._machine.stores
        )
        tastes = chance.tastes(symbols) if chance else {}
        forks: list[_Fork] = []
        state, steps, is_exhaustive = self._machine.start, 0, True
        while True:
            outcome, state, stores, steps = yield from self._run(state, stores, steps, possible)
            if isinstance(outcome, _Split):
                unknown = coding.eyes[outcome.store](stores[outcome.store])
                parts = list(reversed(outcome.parts))
                if chance:
                    parts = chance.by_weight(parts, lambda part: sum(map(tastes.__getitem__, part)))
                forks.append(_Fork(state, stores, steps, unknown, possible[unknown], parts))
            elif outcome:
                yield from self._words(list(possible.values()), chance)
            is_exhaustive &= outcome is not None
            while forks and not forks[-1].untried:
                possible[forks[-1].unknown] = forks[-1].whole
                del forks[-1]
            if not forks:
                break
            state, stores, steps, unknown, _, untried = forks[-1]
            possible[unknown] = untried.pop()
        if not is_exhaustive:
            raise Undecided

    def _run(
        self, state: str, stores: Stores, steps: int, possible: dict[str, str]
    ) -> Generator[None, None, tuple[_Split | bool | None, str, Stores, int]]:
        """Up to a narrowing, or an end that is wanted or not, or the step limit, which is None."""
        eyes, outcomes, held = self._coding.eyes, self._outcomes, list(stores)
        landmark, next_landmark = None, steps
        while True:
            if (work := self._work) >= TICK:
                self._work = 0
                yield from [None] * (1 + count_cells(stores) // _CELLS_COPIED_IN_A_STEP)
                # Brent's test: a run that comes back to a configuration never ends.
                if (state, stores := tuple(held)) == landmark:
                    return False, state, stores, steps
                if steps >= next_landmark:
                    landmark, next_landmark = (state, stores), 2 * steps
            else:
                self._work = work + 1
            cells = list(map(call, eyes, held))
            sight = (state, *map(possible.get, cells, cells))
            outcome = outcomes[sight] if sight in outcomes else self._remember(sight)
            if not isinstance(outcome, _Step):
                return outcome, state, tuple(held), steps
            if steps == self._max_steps:
                return None, state, tuple(held), steps
            for (store, apply, operand), source in outcome.changes:
                held[store] = apply(held[store], operand if source is None else cells[source])
            state, steps = outcome.target, steps + 1

    def _words(self, choices: Sequence[str], chance: Chance | None) -> Iterator[Word]:
        symbol = self._coding.symbol
        # A counter's input has one symbol, which is no cell of any store.
        spelt = ([symbol[cell] for cell in cells] or self._alphabet for cells in choices)
        return product(*(map(chance.shuffled, spelt) if chance else spelt))

    def _remember(self, sight: tuple[Seen, ...]) -> _Step | _Split | bool:
        if len(self._outcomes) >= _REMEMBERED:
            self._outcomes.clear()
        return self._outcomes.setdefault(sight, self._outcome(sight[0], sight[1:]))

    def _outcome(self, state: str, sight: Sequence[Seen]) -> _Step | _Split | bool:
        if state not in self._hopeful:
            return False
        rules = [self._machine.rules[at] for at in self._machine.rules_from[state]]
        tested = {self._coding.number[guard.store] for rule in rules for guard in rule.tests}
        open_ = [at for at in sorted(tested) if isinstance(sight[at], str) and len(sight[at]) > 1]
        if prod(len(sight[at]) for at in open_) > _MOST_COMBINATIONS:
            return _Split(open_[0], sight[open_[0]])
        choices = (seen if at in open_ else [seen] for at, seen in enumerate(sight))
        taken = {
            case: next((rule for rule in rules if self._coding.satisfies(rule, case)), None)
            for case in product(*choices)
        }
        self._work += len(taken)
        for store in open_:
            shapes = defaultdict(list)
            for case, rule in taken.items():
                shapes[case[store]].append(_shape(rule))
            parts: dict[tuple[object, ...], str] = defaultdict(str)
            for cell, each in shapes.items():
                parts[tuple(each)] += cell
            if len(parts) > 1:
                return _Split(store, list(parts.values()))
        if not (alike := {case: rule for case, rule in taken.items() if rule}):
            return state in self._ends
        return self._common_step(alike, open_) or _Split(open_[0], sight[open_[0]])

    def _common_step(
        self, rules: dict[tuple[Seen, ...], Rule], open_: Sequence[int]
    ) -> _Step | None:
        """Rules of one shape as one step, if each operand is constant or a copy of an unknown."""
        changes: list[tuple[Change, int | None]] = []
        for column in zip(*(self._coding.changes(r.actions) for r in rules.values()), strict=True):
            operands = [change.operand for change in column]
            copied = (at for at in open_ if operands == [case[at] for case in rules])
            if (source := next(copied, None)) is None and len(set(operands)) > 1:
                return None
            changes.append((column[0], source))
        return _Step(next(iter(rules.values())).target, changes)


def _shape(rule: Rule | None) -> object:
    """What a rule does, but for its operands."""
    return rule and (rule.target, *((action.verb, action.store) for action in rule.actions))
