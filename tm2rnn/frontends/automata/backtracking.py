"""A nondeterministic machine as a deterministic one, which searches its branches depth first.

Each step leaves a record on the stack `trail`, from which it can be undone. At a dead end the
machine backs up, and takes the next choice that applies. It accepts as soon as one branch does.

A branch could be endless, so each step that might repeat for ever costs one unit of `fuel`, and a
branch that runs dry is `cut`. After a search with no cut, every branch has ended, and the machine
rejects. After any other, it starts again with a quarter more fuel.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import networkx as nx

from tm2rnn.core import limits
from tm2rnn.core.budget import Budget, BudgetExceeded
from tm2rnn.core.errors import Diagnostic, Span, SpecError
from tm2rnn.core.graphs import reachable
from tm2rnn.core.inputs import Notation
from tm2rnn.core.names import unused_name
from tm2rnn.frontends.automata.common import usable_notation
from tm2rnn.frontends.automata.symbol_sets import Pattern, only, without
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Action, Counter, Guard, Rule, Stack, Store, Tape, Verb

_TRAIL, _FUEL, _SPARE, _CUT = "trail", "fuel", "spare", "cut"
_OPPOSITE: dict[Verb, Verb] = {"left": "right", "right": "left", "push": "pop"}
_GROWTH = 4


@dataclass(frozen=True)
class Choice:
    """A transition. It may write to, or pop, only the cells that it reads."""

    state: str
    reads: Pattern
    """A set of symbols for each store. No stack that it tests or pops may be empty."""
    actions: tuple[Action, ...]
    target: str
    consumes: bool = False
    """Whether it uses up some of the input, for good."""
    span: Span | None = field(default=None, compare=False)


def build_search(
    name: str,
    stores: Sequence[Stack | Tape],
    choices: Sequence[Choice],
    *,
    start: str,
    accept: Collection[str],
    notation: Notation,
    warnings: Sequence[Diagnostic],
) -> Machine:
    """A branch accepts if it stops in one of the states of `accept`."""
    try:
        search = _Search(stores, choices, start, accept)
        rules = tuple(search.rules())
    except BudgetExceeded:
        limit = f"the limit of {limits.DERIVING_WORK:,} steps"
        message = f"sorting this machine's choices goes past {limit}"
        raise SpecError(message, choices[0].span, "give each state fewer transitions") from None
    if search.overwrites_unnamed:  # A symbol that the machine does not know cannot be put back.
        stores = [replace(store, other=False) for store in stores]
    helpers: list[Store] = [Stack(_TRAIL, search.records()), *map(Counter, search.counters())]
    ruled = {rule.state for rule in rules} | {search.accept}
    return Machine(
        name,
        stores=(*stores, *helpers),
        start=start,
        rules=rules,
        halt=tuple(dict.fromkeys(rule.target for rule in rules if rule.target not in ruled)),
        accept=(search.accept,),
        notation=usable_notation(notation, stores[0].symbols),
        reader_warnings=tuple(warnings),
        helper_stores=tuple(store.name for store in helpers),
        helper_states=frozenset(search.added_states()),
    )


class _Search:
    def __init__(
        self,
        stores: Sequence[Stack | Tape],
        choices: Sequence[Choice],
        start: str,
        accepting: Collection[str],
    ) -> None:
        self._stores, self._start, self._accepting = stores, start, accepting
        self._budget = Budget(limits.DERIVING_WORK)
        self.overwrites_unnamed = False
        leaving: dict[str, list[Choice]] = {}
        for choice in dict.fromkeys(choices):
            leaving.setdefault(choice.state, []).extend(self._reversible(choice))
        live = reachable([start], lambda state: (x.target for x in leaving.get(state, ())))
        states = dict.fromkeys([start, *(end for x in choices for end in (x.state, x.target))])
        self._leaving = {x: list(dict.fromkeys(leaving.get(x, ()))) for x in states if x in live}
        self._entering: dict[str, dict[Choice, str]] = {state: {} for state in self._leaving}
        for choice in (choice for each in self._leaving.values() for choice in each):
            self._entering[choice.target][choice] = str(len(self._entering[choice.target]))
        self._paying = _states_that_may_repeat([x for y in self._leaving.values() for x in y])
        self._names: dict[str, str] = {}
        self._taken = set(self._leaving)
        self.accept = self._name("accept")
        self._retry: dict[Choice, str] = {}

    def records(self) -> list[str]:
        return list(map(str, range(max(1, *map(len, self._entering.values())))))

    def counters(self) -> list[str]:
        return [_FUEL, _SPARE, _CUT] if self._paying else []

    def added_states(self) -> set[str]:
        """Those that only undo steps or manage fuel."""
        return set(self._names.values()).difference(self._retry.values())

    def _name(self, wanted: str) -> str:
        """The name of a state that the search adds."""
        if wanted not in self._names:
            self._names[wanted] = unused_name(wanted, self._taken)
            self._taken.add(self._names[wanted])
        return self._names[wanted]

    def _reversible(self, choice: Choice) -> Iterator[Choice]:
        """Copies of the choice, each of which knows the symbols that it destroys."""
        destroyed = {action.store for action in choice.actions if action.verb in ("write", "pop")}
        cases = []
        for store, read in zip(self._stores, choice.reads, strict=True):
            if store.name in destroyed:
                self.overwrites_unnamed |= read.is_negated
                cases.append([only(x) for x in store.symbols if only(x) & read])
            else:
                cases.append([read])
        for reads in product(*cases):
            self._budget.spend(len(reads))
            yield replace(choice, reads=reads)

    def _regions(self, choices: Sequence[Choice]) -> list[tuple[Pattern, list[Choice]]]:
        """Disjoint patterns, each with all the choices that apply there, in order."""
        regions: list[tuple[Pattern, list[Choice]]] = []
        for choice in choices:
            split, alone = [], [choice.reads]
            for pattern, earlier in regions:
                self._budget.spend(len(alone))
                if all(both := tuple(x & y for x, y in zip(pattern, choice.reads, strict=True))):
                    split.append((both, [*earlier, choice]))
                    split += ((rest, earlier) for rest in without([pattern], choice.reads))
                    alone = list(without(alone, pattern))
                else:
                    split.append((pattern, earlier))
            regions = [*split, *((pattern, [choice]) for pattern in alone)]
        return regions

    def rules(self) -> Iterator[Rule]:
        for state, choices in self._leaving.items():
            yield from self._trying(state, choices)
        for state, entering in self._entering.items():
            if self._leaving[state] or state not in self._accepting:
                yield from (self._undoing(choice) for choice in entering)
        if self._leaving[self._start] or self._start not in self._accepting:
            yield from self._deepening()

    def _trying(self, state: str, choices: Sequence[Choice]) -> Iterator[Rule]:
        back = self._name(f"{state}_back")
        has_fuel = (Guard(_FUEL, ">", 0),) * (state in self._paying)
        numbers = {choice: number for number, choice in enumerate(choices, start=1)}
        for pattern, (first, *others) in self._regions(choices):
            guards = [
                x for y, z in zip(self._stores, pattern, strict=True) for x in z.guards(y.name)
            ]
            yield self._taking(state, (*guards, *has_fuel), first)
            for tried, choice in zip([first, *others], others, strict=False):
                self._retry[tried] = self._name(f"{state}_after{numbers[tried]}")
                yield self._taking(self._retry[tried], tuple(guards), choice)
        yield from (Rule(self._retry[x], "otherwise", back) for x in choices if x in self._retry)
        if has_fuel:
            flag = Action("-=", _CUT, 1), Action("+=", _CUT, 1)
            yield Rule(state, (Guard(_FUEL, "=", 0),), back, flag)
        yield Rule(state, "otherwise", self.accept if state in self._accepting else back)

    def _is_recorded(self, choice: Choice) -> bool:
        """The only way into a state needs no record. The start is a way in, with an empty trail."""
        return len(self._entering[choice.target]) > 1 or choice.target == self._start

    def _taking(self, state: str, guards: tuple[Guard, ...], choice: Choice) -> Rule:
        record = Action("push", _TRAIL, self._entering[choice.target][choice])
        payment = [Action("-=", _FUEL, 1)] * (choice.state in self._paying)
        actions = (*choice.actions, *[record] * self._is_recorded(choice), *payment)
        return Rule(state, guards, choice.target, actions, span=choice.span)

    def _undoing(self, choice: Choice) -> Rule:
        read = {x.name: y.named for x, y in zip(self._stores, choice.reads, strict=True)}
        actions = [
            Action(_OPPOSITE[each.verb], each.store)
            if each.verb in _OPPOSITE
            else Action("push" if each.verb == "pop" else "write", each.store, *read[each.store])
            for each in reversed(choice.actions)
        ]
        actions += [Action("+=", _FUEL, 1)] * (choice.state in self._paying)
        guards = []
        if self._is_recorded(choice):
            guards.append(Guard(_TRAIL, "=", self._entering[choice.target][choice]))
            actions.append(Action("pop", _TRAIL))
        then = self._retry.get(choice) or self._name(f"{choice.state}_back")
        state = self._name(f"{choice.target}_back")
        return Rule(state, tuple(guards), then, tuple(actions), span=choice.span)

    def _deepening(self) -> Iterator[Rule]:
        """What follows a whole search."""
        back, at_root = self._name(f"{self._start}_back"), Guard(_TRAIL, "empty")
        was_whole = (Guard(_CUT, "=", 0),) * bool(self._paying)
        yield Rule(back, (at_root, *was_whole), self._name("reject"))
        if not self._paying:
            return
        deepen, refill = self._name("deepen"), self._name("refill")
        yield Rule(back, (at_root, Guard(_CUT, ">", 0)), deepen, (Action("-=", _CUT, 1),))
        interest = Action("-=", _FUEL, _GROWTH), Action("+=", _SPARE, _GROWTH + 1)
        yield Rule(deepen, (Guard(_FUEL, ">=", _GROWTH),), deepen, interest)
        yield Rule(deepen, "otherwise", refill, (Action("+=", _FUEL, 2),))
        transfer = Action("-=", _SPARE, 1), Action("+=", _FUEL, 1)
        yield Rule(refill, (Guard(_SPARE, ">", 0),), refill, transfer)
        yield Rule(refill, "otherwise", self._start)


def _states_that_may_repeat(choices: Sequence[Choice]) -> set[str]:
    """An endless branch stops consuming input, stays on cycles, and cannot only pop."""
    idle = [choice for choice in choices if not choice.consumes]
    graph: nx.DiGraph[str] = nx.DiGraph([(choice.state, choice.target) for choice in idle])
    cycle_of = {
        x: at for at, each in enumerate(nx.strongly_connected_components(graph)) for x in each
    }
    return {
        choice.state
        for choice in idle
        if cycle_of[choice.state] == cycle_of[choice.target]
        and {action.verb for action in choice.actions} != {"pop"}
    }
