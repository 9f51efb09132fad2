"""Turns an automaton into the tables of table_step.py."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple, cast

from tm2rnn.core.jit import Words, starts_of, words
from tm2rnn.core.stores import StoreKind
from tm2rnn.specs.automaton import Automaton
from tm2rnn.specs.interpreters import table_step as step
from tm2rnn.specs.interpreters.rules import (
    clauses_by_state,
    guards_of,
    is_fallback,
    reads_nothing,
    rules_by_state,
)
from tm2rnn.specs.interpreters.stores import holds
from tm2rnn.specs.interpreters.table_step import NONE, RuleTables
from tm2rnn.specs.parts import Action, Clause, Guard, Guarded, Rule, Store, Tape
from tm2rnn.specs.realtime import Realtime

LARGEST_COUNT = 2**61
"""A greater count or amount is an OverflowError."""

_OPCODES = {"push": step.PUSH, "pop": step.POP, "write": step.WRITE}
_OPCODES |= {"left": step.LEFT, "right": step.RIGHT, "+=": step.ADD, "-=": step.SUBTRACT}
_QUEUE_OPCODES = {"push": step.ENQUEUE, "pop": step.DEQUEUE}


def symbols_by_code(store: Store) -> list[str]:
    """The symbols, indexed by code. Code 0 is a tape's blank, or "" for an empty stack."""
    nothing = store.blank if isinstance(store, Tape) else ""
    return [nothing, *(symbol for symbol in store.symbols if symbol != nothing)]


class _Choice(NamedTuple):
    part: Guarded
    name: str | None = None
    tokens: Sequence[str] | None = None


class Assembly:
    """The tables lack the rings, which `TableMemory` adds for each batch of runs."""

    def __init__(self, machine: Automaton) -> None:
        self.machine, self.stores = machine, machine.stores
        self.symbols = list(map(symbols_by_code, machine.stores))
        self.codes = [{symbol: code for code, symbol in enumerate(x)} for x in self.symbols]
        self.store_numbers = {store.name: at for at, store in enumerate(machine.stores)}
        self.state_numbers = {state: at for at, state in enumerate(machine.states)}
        lists = self._lists()
        self._choices = [choice for each in lists for choice in each]
        self.rule_names = [choice.name for choice in self._choices]
        """By choice. A clause has no name."""
        self.rule_numbers = {name: at for at, name in enumerate(self.rule_names) if name}

        longest = [max(map(_count_actions, each), default=0) for each in lists]
        # No step enters a state twice by silent rules.
        self.most_actions = max(longest[:: step.LISTS]) + sum(longest[step.SILENT :: step.LISTS])
        self.tables = self._assemble(lists)
        added = self.tables.actions.operands.max(initial=0)
        if int(added) * self.most_actions > LARGEST_COUNT:
            raise OverflowError("an amount does not fit a machine word")

    def _lists(self) -> list[list[_Choice]]:
        machine, lists = self.machine, []
        is_realtime = isinstance(machine, Realtime)
        clauses: list[dict[str, list[Clause]]] = [{}] * 3
        if isinstance(machine, Realtime):
            clauses = [*map(clauses_by_state, (machine.accept, machine.predict, machine.emit))]
        for state, indices in rules_by_state(machine).items():
            on_token, silent = [], []
            for rule, name in ((machine.rules[at], machine.rule_names[at]) for at in indices):
                if is_realtime and reads_nothing(rule):
                    silent.append(_Choice(rule, name))
                else:
                    on_token.append(_Choice(rule, name, None if is_fallback(rule) else rule.reads))
            lists += [on_token, silent, *([*map(_Choice, x.get(state, ()))] for x in clauses)]
        return lists

    def _assemble(self, lists: Sequence[Sequence[_Choice]]) -> RuleTables:
        passes: list[bool] = []
        alphabet = self.machine.reads if isinstance(self.machine, Realtime) else ()
        token_numbers = {token: at for at, token in enumerate(alphabet)}

        @cache
        def one_of(codes: frozenset[int], among: int) -> tuple[int, int, int]:
            if len(codes) == 1:
                return step.INSIDE, min(codes), min(codes)
            passes.extend(code in codes for code in range(among))
            return step.BY_TABLE, len(passes) - among, 0

        known: dict[str, tuple[int, int, int]] = {}

        def guard_row(guard: Guard) -> tuple[int, ...]:
            store = self.store_numbers[guard.store]
            if not self.stores[store].kind.has_symbols:
                return store, *_count_guard(guard)
            if (key := repr(guard)) not in known:
                symbols = self.symbols[store]
                codes = (code for code, x in enumerate(symbols) if holds(guard, x or None))
                known[key] = one_of(frozenset(codes), len(symbols))
            return store, *known[key]

        guards = [list(map(guard_row, guards_of(choice.part))) for choice in self._choices]
        for own, (_, _, tokens) in zip(guards, self._choices, strict=True):
            if tokens is not None:
                codes = frozenset(map(token_numbers.__getitem__, tokens))
                own.insert(0, (len(self.stores), *one_of(codes, len(alphabet))))
        rules = [each.part if isinstance(each.part, Rule) else None for each in self._choices]
        actions = [self._action_row(action) for rule in rules if rule for action in rule.actions]
        subtracted = (amount for _, opcode, amount in actions if opcode == step.SUBTRACT)
        radix = 1 + max([len(rules), *map(len, self.symbols), *subtracted])
        return RuleTables(
            stores=len(self.stores),
            radix=radix if radix ** min(self.most_actions + 1, 64) < LARGEST_COUNT else 0,
            first_choice=starts_of(map(len, lists)),
            first_guard=starts_of(map(len, guards)),
            first_action=starts_of(map(_count_actions, self._choices)),
            targets=words([self.state_numbers[rule.target] if rule else NONE for rule in rules]),
            guards=step.Guards._make([*columns([*chain(*guards)], 4), words(passes)]),
            actions=step.Actions(*columns(actions, 3)),
            rings=step.Rings(*columns([], 3)),
        )

    def _action_row(self, action: Action) -> tuple[int, int, int]:
        store, value = self.store_numbers[action.store], action.value
        opcodes = _QUEUE_OPCODES if self.stores[store].kind is StoreKind.QUEUE else _OPCODES
        operand = self.codes[store][value] if isinstance(value, str) else value or 0
        return store, opcodes[action.verb], operand


def _count_actions(choice: _Choice) -> int:
    return len(choice.part.actions) if isinstance(choice.part, Rule) else 0


def _count_guard(guard: Guard) -> tuple[int, int, int]:
    endless = 2 * LARGEST_COUNT + 1
    count = min(cast(int, guard.value), endless)
    low = {"<": 0, "<=": 0, ">": count + 1}.get(guard.test, count)
    high = {"<": count - 1, ">": endless, ">=": endless}.get(guard.test, count)
    return step.OUTSIDE if guard.test == "!=" else step.INSIDE, low, high


def columns(rows: Sequence[Sequence[int]], width: int) -> Words:
    return words(rows).reshape(-1, width).T.copy()
