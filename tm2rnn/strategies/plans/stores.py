"""Plans for stores, and for the actions on them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from string import ascii_lowercase
from typing import NamedTuple, assert_never, cast

from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from tm2rnn.core.stores import StoreKind
from tm2rnn.specs.parts import Action, Counter, Guard, Queue, Rule, Stack, Store, Tape, Verb
from tm2rnn.strategies.plans import PICKS, Slots, flags, optional, pick, slot_numbers

_ACTIONS_PER_STORE, _MOST_ACTIONS = 3, 9
_AMOUNTS = (1, 1, 1, 1, 1, 2, 2, 2, 3, 4, 7, 0)
# Neurons grow with the number of words that one rule can pop.
_MOST_POPPED_WORDS = 40


class Sizes(NamedTuple):
    states: int
    stores: int
    symbols: int
    kinds: tuple[StoreKind, ...]
    is_lively: bool


class _StorePlan(NamedTuple):
    kind: StoreKind
    symbols: int
    blank: int
    other: bool

    def build(self, suffix: str) -> Store:
        symbols = tuple(ascii_lowercase[: self.symbols])
        match self.kind:
            case StoreKind.STACK:
                return Stack(f"s{suffix}", symbols, other=self.other)
            case StoreKind.QUEUE:
                return Queue(f"u{suffix}", symbols)
            case StoreKind.TAPE:
                return Tape(f"t{suffix}", symbols, pick(symbols, self.blank), other=self.other)
            case StoreKind.COUNTER:
                return Counter(f"c{suffix}")
            case _:
                assert_never(self.kind)


def draw_stores(sizes: Sizes) -> SearchStrategy[Slots[Store]]:
    """Stores named by their kinds: s, u, t, c, s2, and so on."""

    def build(*plans: _StorePlan | None) -> Slots[Store]:
        suffixes = {kind: chain([""], map(str, count(2))) for kind in StoreKind}
        return Slots([plan.build(next(suffixes[plan.kind])) if plan else None for plan in plans])

    kinds, symbols = (
        st.sampled_from(sizes.kinds),
        st.integers(min(1 + sizes.is_lively, sizes.symbols), sizes.symbols),
    )
    plans = st.builds(_StorePlan, kinds, symbols, PICKS, flags(15))
    first = plans if sizes.is_lively else optional(plans, 95)
    return st.builds(
        build, *(optional(plans, 55) if slot else first for slot in range(sizes.stores))
    )


class Move(NamedTuple):
    """The right side of a rule."""

    target: int
    actions: Sequence[tuple[int, int, int]]
    """A store's slot, and picks of a verb and a value. Bare tuples are the quickest to draw."""

    def actions_on(self, stores: Slots[Store], most_pops: int) -> Iterator[Action]:
        """Leaves out a head's second move, and pops that would make the network large."""
        shifts: dict[str, int] = defaultdict(int)
        for slot, verb_pick, value_pick in self.actions if stores.parts else ():
            store = stores[slot]
            verb = cast(Verb, pick(list(store.kind.actions), verb_pick))
            if not store.kind.has_symbols:
                yield Action(verb, store.name, pick(_AMOUNTS, value_pick))
            elif verb in ("push", "write"):
                yield Action(verb, store.name, pick(store.symbols, value_pick))
            else:
                shifts[store.name] += 1
                is_small = len(store.symbols) ** shifts[store.name] <= _MOST_POPPED_WORDS
                if is_small and shifts[store.name] <= (most_pops if verb == "pop" else 1):
                    yield Action(verb, store.name)


def moves(sizes: Sizes) -> SearchStrategy[Move]:
    actions = st.tuples(slot_numbers(sizes.stores), PICKS, PICKS)
    most = min(_ACTIONS_PER_STORE * sizes.stores, _MOST_ACTIONS)
    return st.builds(Move, slot_numbers(sizes.states), st.lists(actions, max_size=most))


def using_every_store(rules: Sequence[Rule], stores: Sequence[Store]) -> tuple[Rule, ...]:
    """Each store that no rule changes is made to grow under the first state's rules."""
    changed = {action.store for rule in rules for action in rule.actions}
    added = [
        Action("+=", store.name, 1)
        if not store.kind.has_symbols
        else Action("write" if store.kind.has_head else "push", store.name, store.symbols[-1])
        for store in stores
        if store.name not in changed
    ]
    return tuple(
        replace(rule, actions=(*rule.actions, *added)) if rule.state == "q0" else rule
        for rule in rules
    )


class Loop(NamedTuple):
    """Makes a state work through a store and then move on, which random rules seldom do."""

    store: int
    bound: int
    goes_back: bool

    def exit_and_step(self, stores: Slots[Store]) -> tuple[Guard, Action] | None:
        """The guard that ends the loop and the action that leads there, if the loop can run."""
        match stores[self.store] if stores.parts else None:
            case Stack(name):
                return Guard(name, "empty"), Action("pop", name)
            case Tape(name, symbols, blank) if len(symbols) > 1:
                return Guard(name, "=", blank), Action("left" if self.goes_back else "right", name)
            case Counter(name) if self.goes_back:
                return Guard(name, "=", 0), Action("-=", name, 1)
            case Counter(name):
                return Guard(name, ">=", self.bound), Action("+=", name, 1)
        return None
