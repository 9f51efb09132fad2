"""Finds strings of a given length for a realtime machine, by a pruned depth-first search.

Abstractions of the machine say whether a goal may still be reached with the tokens that remain.
They never prune a wanted string, so a search that ends has found them all. Where an abstraction is
exact, the search never backtracks.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from math import exp
from operator import call
from typing import NamedTuple, TypeAlias

from tm2rnn.analysis.members.finders import TICK, Finder, Search
from tm2rnn.analysis.members.pushdown import PushdownAbstraction
from tm2rnn.analysis.members.size_abstraction import size_abstractions
from tm2rnn.analysis.members.stores import Observation, StoreCodec, Stores, Update
from tm2rnn.analysis.members.transitions import State, transition_system
from tm2rnn.core.graphs import reachable
from tm2rnn.core.seeded_random import SeededRandom
from tm2rnn.specs.interpreters.rules import rules_by_state
from tm2rnn.specs.parts import Rule
from tm2rnn.specs.realtime import Realtime

_Position: TypeAlias = tuple[State, Stores, int]
"""A configuration, and the number of tokens still to read."""

_MOST_STACKS_ANALYSED = 4
_CACHE_SIZE = 2**16


class _Move(NamedTuple):
    token: str
    target: State
    updates: Sequence[Update] = ()
    is_one_way: bool = True
    """Whether the machine can never return to the state that this move leaves."""
    was_postponed: bool = False


class _Options(NamedTuple):
    """What the machine can do in one state, for one observation of each store."""

    silent: _Move | None
    moves: Sequence[_Move]
    """In reverse order of the alphabet, ready to pop."""
    is_goal: bool


class Walker(Finder):
    def __init__(self, machine: Realtime, longest: int, *, members: bool) -> None:
        self._machine, self._longest, self._wants_members = machine, longest, members
        self._rules = rules_by_state(machine)
        self._codec = StoreCodec(machine, machine.accept)
        self._empty = self._codec.initial({})
        self._system = transition_system(machine, members)
        sizes = size_abstractions(self._system, self._codec, longest)
        self._filters = [each.allows for each in sizes]
        self._log_paths = next((each.log_paths for each in sizes if each.can_count), None)
        stacks = [s for s in machine.stores if self._codec.operations[s.name].is_last_in_first_out]
        self._stacks_to_analyse = stacks[:_MOST_STACKS_ANALYSED]
        self._options = lru_cache(_CACHE_SIZE)(self._find_options)
        self._reachable_from = cache(lambda state: reachable([state], self._targets))

    def rules_out(self, length: int) -> bool:
        return not self._allows(self._machine.start, self._empty, length)

    def sharpen(self) -> bool:
        """Prune by what the stacks hold, and not only by their sizes."""
        stacks, self._stacks_to_analyse = self._stacks_to_analyse, []
        built = (PushdownAbstraction(s, self._system, self._codec, self._longest) for s in stacks)
        new_filters = [each.allows for each in built if each.is_complete]
        self._filters += new_filters
        return bool(new_filters)

    def search(self, length: int, random: SeededRandom | None) -> Search:
        if self.rules_out(length):
            return
        order = self._move_order(random)
        state, stores, options = self._take(_Move("", self._machine.start), self._empty)
        if length == 0:
            yield from [()] if options.is_goal else []
            return
        log_paths, tokens = self._log_paths, [""] * length
        dead_ends: set[_Position] = set()
        finds = steps = 0
        # Each position on the way here, with its untried moves and the finds made before it.
        path = [((state, stores, length), order(options.moves, length), finds)]
        while path:
            if (steps := steps + 1) % TICK == 0:
                yield None
            source, untried, finds_before = path[-1]
            if not untried:
                if finds == finds_before and len(dead_ends) < _CACHE_SIZE:
                    dead_ends.add(source)
                path.pop()
                continue
            move, remaining = untried.pop(), length - len(path)
            state, stores, options = self._take(move, source[1])
            target = state, stores, remaining
            if not self._allows(state, stores, remaining):
                continue
            if log_paths and random and untried and not (move.is_one_way or move.was_postponed):
                # A move that leaves few paths to a goal is likely to be tried last. Otherwise the
                # search would drift until it had to finish with a forced run, such as 1 1 1 1.
                share = exp(min(log_paths(*target) - log_paths(*source), 0))
                if random.fraction() > share * (len(untried) + 1):
                    untried.insert(0, move._replace(was_postponed=True))
                    continue
            tokens[len(path) - 1] = move.token
            if remaining and not (dead_ends and target in dead_ends):
                path.append((target, order(options.moves, remaining), finds))
            elif not remaining and options.is_goal:
                finds += 1
                yield tuple(tokens)

    def _allows(self, state: State, stores: Stores, remaining: int) -> bool:
        for allows in self._filters:  # noqa: SIM110 (a generator would slow every step)
            if not allows(state, stores, remaining):
                return False
        return True

    def _move_order(
        self, random: SeededRandom | None
    ) -> Callable[[Sequence[_Move], int], list[_Move]]:
        """A function that orders moves, given how many tokens remain. The first to try is last."""
        if random is None:
            return lambda moves, _: list(moves)
        weights, eagerness = random.weights(self._machine.reads), 4 ** random.fraction()

        def order(moves: Sequence[_Move], remaining: int) -> list[_Move]:
            if len(moves) < 2:
                return list(moves)
            # One-way moves are rare, so that the b's of a*b* begin anywhere, and not always early.
            discount = eagerness / (remaining + eagerness)
            return random.by_weight(
                moves, lambda move: weights[move.token] * (discount if move.is_one_way else 1)
            )

        return order

    def _take(self, move: _Move, stores: Stores) -> tuple[State, Stores, _Options]:
        """Make the move, and then every silent move that follows it."""
        while True:
            if move.updates:
                values = list(stores)
                for index, apply, operand in move.updates:
                    values[index] = apply(values[index], operand)
                stores = tuple(values)
            options = self._options(move.target, *map(call, self._codec.observers, stores))
            if options.silent is None:
                return move.target, stores, options
            move = options.silent

    def _find_options(self, state: State, *observations: Observation) -> _Options:
        machine, satisfies = self._machine, self._codec.satisfies
        rules = [] if state is None else [machine.rules[at] for at in self._rules[state]]
        enabled = [rule for rule in rules if satisfies(rule, observations)]
        if silent := next((rule for rule in enabled if rule.is_silent), None):
            return _Options(self._move("", silent), (), False)
        rule_for = {
            token: rule
            for rule in reversed(enabled)
            for token in (machine.reads if rule.is_otherwise else rule.reads or ())
        }
        moves = [
            self._move(token, rule_for[token]) if token in rule_for else _Move(token, None)
            for token in reversed(machine.reads)
            if token in rule_for or not self._wants_members
        ]
        clauses = (clause for clause in machine.accept if clause.state == state)
        is_member = any(satisfies(clause, observations) for clause in clauses) or not machine.accept
        return _Options(None, moves, is_member == self._wants_members)

    def _move(self, token: str, rule: Rule) -> _Move:
        updates = [self._codec.update(action) for action in rule.actions]
        is_one_way = rule.state not in self._reachable_from(rule.target)
        return _Move(token, rule.target, updates, is_one_way)

    def _targets(self, state: str) -> list[str]:
        return [self._machine.rules[at].target for at in self._rules[state]]
