"""What it means for a network to follow a spec: the spec's step, and claims about read-outs."""

from collections import ChainMap
from collections.abc import Collection, Iterator, Mapping, Sequence
from math import inf
from typing import NamedTuple, TypeVar

from tm2rnn.core.affine import Affine, Key, combine
from tm2rnn.core.exact import ONE, Rational
from tm2rnn.core.inputs import BOUNDARY, Input
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.certificate import (
    APPENDED,
    EARLY,
    OVERFLOWED,
    Account,
    Phase,
    ReadOut,
    State,
    Stored,
)
from tm2rnn.ir.layout.encodings.positional import Positional
from tm2rnn.ir.layout.encodings.tracked import Tracked
from tm2rnn.ir.layout.model import Layout
from tm2rnn.ir.network.model import Network
from tm2rnn.specs.interpreters.rules import (
    clauses_by_state,
    guards_of,
    is_fallback,
    logit_of,
    reads_nothing,
    rules_by_state,
    weight_value,
)
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Action, Guard, Guarded, Rule
from tm2rnn.specs.realtime import Realtime
from tm2rnn.verify.proof.trusted.contents import (
    Anything,
    Appended,
    Contents,
    Known,
    Popped,
    Pushed,
    Trimmed,
)
from tm2rnn.verify.proof.trusted.quantities import Quantities, View
from tm2rnn.verify.proof.trusted.regions import NOTHING, Form, Place, Region, Shape, Unproved

TOKEN, NEXT_TOKEN = ("", "token"), ("", "next token")
HALT, ACCEPT, OUTPUT, OVERFLOW = (("probe", x) for x in ("halt", "accept", "output", "overflow"))

_Part = TypeVar("_Part", bound=Guarded)
_Stores = ChainMap[Place, Contents]

# The phase that follows: if a rule fires, and if none does.
_NEXT = {
    Phase.FRESH: (Phase.OPEN, Phase.OPEN),
    Phase.OPEN: (Phase.LIVE, Phase.LIVE),
    Phase.LIVE: (Phase.LIVE, Phase.STOPPED),
    Phase.STOPPED: (Phase.AT_REST, Phase.AT_REST),
    Phase.AT_REST: (Phase.AT_REST, Phase.AT_REST),
    Phase.OVERFLOWED: (Phase.OVERFLOWED_STOPPED, Phase.OVERFLOWED_STOPPED),
    Phase.OVERFLOWED_STOPPED: (Phase.OVERFLOWED_AT_REST, Phase.OVERFLOWED_AT_REST),
    Phase.OVERFLOWED_AT_REST: (Phase.OVERFLOWED_AT_REST, Phase.OVERFLOWED_AT_REST),
}
_NEXT_IF_OVERFULL = Phase.OVERFLOWED, Phase.OVERFLOWED_STOPPED


class Step(NamedTuple):
    rule: str | None
    claims: Mapping[ReadOut, Rational]
    """The read-outs that are not 0, other than those of `standing_claim`."""
    after: View
    changed: Collection[Place]


def read_outs_of(
    layout: Layout[Key], probes: Mapping[str, Affine[Key]], logits: Mapping[str, Affine[Key]]
) -> dict[ReadOut, Affine[Key]]:
    kinds = {"state": layout.states, "rule": layout.rules, "probe": probes, "logit": logits}
    named: dict[ReadOut, Affine[Key]] = {
        (kind, name): form for kind, forms in kinds.items() for name, form in forms.items()
    }
    stores = layout.stores
    return named | {
        ("store", x.name, part): form for x in stores for part, form in x.numbers.items()
    }


def read_outs_in(network: Network) -> dict[ReadOut, Affine[int]]:
    assert network.layout
    logits = dict(zip(network.columns, network.readouts.logits, strict=True))
    return read_outs_of(network.layout, network.readouts.probes, logits)


class Semantics:
    """A layer that has read a token is paired with the configuration from before that token."""

    def __init__(self, spec: Machine | Realtime, network: Network, account: Account) -> None:
        assert network.layout
        self._spec, self._layout, self._tokens = spec, network.layout, list(network.columns)
        self._growth, self._rules = account.growth, rules_by_state(spec)
        self.quantities = Quantities(self._layout.stores)
        self._is_streamed = self._layout.mode is InputMode.STREAMED
        if self._is_streamed and not self._layout.bounds:
            raise Unproved("an unbounded network's loader has no certificate")

        sizes = *account.growth.values(), *account.depth.values(), *(x.most for x in account.facts)
        if min(sizes, default=0) < 0:
            raise Unproved("the certificate has a negative size")

        token_shape = Shape(dict.fromkeys(self._tokens, 1))
        self.shapes = {TOKEN: token_shape, NEXT_TOKEN: token_shape}
        self._limits: dict[Place, int] = {}
        for store in self._layout.stores:
            code, has_head = store.encoding, store.kind.has_head
            digit_of = code.digit_of if isinstance(code, Positional | Tracked) else {}
            digits = {symbol: x for symbol, x in digit_of.items() if symbol != store.blank}
            base = code.base if isinstance(code, Positional) else 2
            shape = Shape(digits, has_head, False, base, account.depth.get(store.name, 0))
            for part in ("left", "right") if has_head else ("value",):
                self.shapes[store.name, part] = shape
                if self._layout.bounds:
                    self._limits[store.name, part] = limit = self._layout.limit_of(store)
                    if not isinstance(code, Tracked) or code.capacity < limit:
                        raise Unproved("a store has less room than its bound")
        self._places = [place for place in self.shapes if place[0]]
        self._input = [place for place in self._places if place[0] == self._layout.input_name]
        if self._is_streamed and self._input:
            loaded = self.shapes[self._input[-1]]._replace(may_end_blank=True)
            self.shapes[self._input[-1][0], APPENDED] = loaded
        if isinstance(spec, Realtime):
            self._clauses = list(map(clauses_by_state, (spec.accept, spec.emit, spec.predict)))

    def longest(self, phase: Phase, place: Place) -> float:
        """A bounded store may grow for one step past its bound, and for one more while it stops."""
        steps = 2 if phase in OVERFLOWED else int(phase is Phase.LIVE)
        return self._limits.get(place, inf) + steps * self._growth.get(place, 0)

    def everything(self, phase: Phase) -> tuple[Region, View]:
        """All the configurations of a phase, apart from their state."""
        widest = {place: (0, self.longest(phase, place)) for place in self._limits}
        region = Region(self.shapes, widest | dict.fromkeys((TOKEN, NEXT_TOKEN), (1, 1)))
        stores: dict[Place, Contents] = {place: Anything(place) for place in self._places}
        if phase in EARLY or phase is Phase.LOADING:
            stores = {place: Known() for place in self.shapes if place[0]}
        if phase is Phase.LOADING and self._input:
            place, appended = self._input[-1], Anything((self._input[-1][0], APPENDED))
            region.widest[appended.place] = widest[place]
            is_tape = self.shapes[place].has_blanks
            stores[place] = Trimmed(appended, Anything(place)) if is_tape else appended
            stores[appended.place] = appended
        if isinstance(self._spec, Realtime):
            alphabet: frozenset[str | None] = frozenset(self._spec.reads)
            coming = frozenset([BOUNDARY]) if phase is Phase.FRESH else alphabet
            read = frozenset([BOUNDARY]) if phase is Phase.OPEN else alphabet
            cells = {(TOKEN, 0): read, (NEXT_TOKEN, 0): coming}
            region = Region(region.shapes, region.widest, {}, cells)
        return region, View(phase, None, Anything(TOKEN), stores)

    def by_overflow(self, phase: Phase, everything: Region) -> Iterator[tuple[Region, bool]]:
        """Regions that cover the phase, and whether a store is past its bound in each."""
        if phase is not Phase.LIVE or not self._limits:
            yield everything, False
            return
        within = {**everything.widest, **{x: (0, limit) for x, limit in self._limits.items()}}
        yield Region(self.shapes, within, {}, everything.cells), False
        for place, limit in self._limits.items():
            if overfull := everything.with_length(place, limit + 1, inf):
                yield overfull, True

    def starts(self) -> Iterator[tuple[Region, View, bool]]:
        """The first configuration: with the input that h_0 holds, and then with any input."""
        layout = self._layout
        phase = Phase.LIVE if layout.mode is InputMode.INITIAL_STATE else Phase.FRESH
        region, view = self.everything(phase)
        region, _ = next(self.by_overflow(phase, region))
        state = self._spec.start if phase is Phase.LIVE else phase
        empty = dict.fromkeys(view.stores, Known())
        given = layout.input if phase is Phase.LIVE else Input()
        blank = layout.input_store.blank if layout.input_store else None
        cells = [None if symbol == blank else symbol for symbol in given.symbols]
        halves = {"left": cells[: given.head][::-1], "right": cells[given.head :], "value": cells}
        stored: dict[Place, Contents] = {}
        for place in self._input:
            half = halves[place[1]]
            size = max((at + 1 for at, cell in enumerate(half) if cell is not None), default=0)
            stored[place] = Known(tuple(half), size + given.count)
            if size + given.count > self._limits.get(place, inf):
                raise Unproved("the input in h_0 is past its store's bound")
        yield region, view._replace(state=state, stores=empty | stored), False
        if phase is Phase.LIVE:
            free = self._input[-1:] if self._spec.notation.is_head_fixed else self._input
            yield (
                region,
                view._replace(state=state, stores=empty | {x: Anything(x) for x in free}),
                True,
            )

    def is_claimed(self, phase: Phase, name: ReadOut) -> bool:
        if name[0] == "rule" and self._layout.omits_rules:
            return False
        if phase is Phase.LIVE or name == OVERFLOW:
            return True
        if phase in OVERFLOWED or isinstance(self._spec, Machine):
            return name == HALT or (name == ACCEPT and phase in OVERFLOWED)
        return phase is not Phase.FRESH and name[0] != "store"

    def standing_claim(self, name: ReadOut, view: View, region: Region) -> Form:
        """What a read-out must be, before `Step.claims` is added."""
        if name == OVERFLOW:
            return combine([], int(view.phase in OVERFLOWED))
        if name == OUTPUT and isinstance(self._spec, Machine):
            place = [x for x in self._places if x[0] == self._spec.output][-1]
            contents, has_cells = view.stores[place], self._spec.store_named[place[0]].symbols
            return (
                contents.number(region, self.shapes[place])
                if has_cells
                else contents.length(region)
            )
        if name[0] == "store":
            return self.quantities.value(Stored(*name[1:]), view, region)
        return NOTHING

    def step(self, view: View, region: Region, is_overfull: bool) -> Step | None:
        """It may split the region. None if no run that is covered gets here."""
        stores: _Stores = ChainMap({}, view.stores)
        claims: dict[ReadOut, Rational] = {}
        state, rule, target = view.state, None, None
        if self._is_streamed and view.phase in (Phase.OPEN, Phase.LOADING):
            if (loaded := self._load(view, region, stores)) is None:
                return None
            phase = loaded if isinstance(loaded, Phase) else Phase.LIVE
            return Step("", {}, View(phase, loaded, Anything(NEXT_TOKEN), stores), stores.maps[0])
        if view.phase is Phase.OPEN:
            rule, target = BOUNDARY, self._run_silent_rules(self._spec.start, region, stores)
        elif view.phase is Phase.LIVE:
            if self._silent_rule(str(state), region, stores):
                return None  # The step before would have gone on with it.
            rule, target = self._fire(str(state), view.token, region, stores)

        if isinstance(self._spec, Realtime) and target is not None:
            claims = {("state", target): ONE, ("rule", str(rule)): ONE}
            claims |= self._answers(self._spec, target, region, stores)
        elif isinstance(self._spec, Machine) and isinstance(state, str):
            stops = [HALT, *[ACCEPT] * (state in self._spec.accept)]
            claims = dict.fromkeys([("state", state), *([("rule", rule)] if rule else stops)], ONE)
        phase = (_NEXT_IF_OVERFULL if is_overfull else _NEXT[view.phase])[rule is None]
        state = target if phase is Phase.LIVE else phase
        return Step(rule, claims, View(phase, state, Anything(NEXT_TOKEN), stores), stores.maps[0])

    def _load(self, view: View, region: Region, stores: _Stores) -> State | None:
        if view.phase is Phase.OPEN:
            return Phase.LOADING
        token = next(x for x in self._tokens if region.is_true(view.token.cell(region, 0, x)))
        if token == BOUNDARY:
            return self._spec.start
        for place in self._input[-1:]:
            before, shape = stores[place[0], APPENDED], self.shapes[place]
            if region.is_true(before.longer(region, self._limits[place] - 1)):
                return None  # An input that does not fit is not covered.
            symbol = token if token in shape.digits else None
            stores[place] = stores[place[0], APPENDED] = after = Appended(before, symbol)
            if shape.has_blanks:
                stores[place] = Trimmed(after, Anything(place) if symbol is None else after)
        return view.state

    def _fire(
        self, state: str, token: Contents, region: Region, stores: _Stores
    ) -> tuple[str | None, str | None]:
        """The name of the rule that applies, and the state that it leads to."""
        for at in self._rules[state]:
            rule = self._spec.rules[at]
            if isinstance(self._spec, Realtime) and not is_fallback(rule):
                is_read = token.weighed(region, 0, dict.fromkeys(rule.reads or (), 1))
                if not region.is_true(is_read):
                    continue
            if self._first_passing([rule], region, stores):
                target = self._apply(rule, stores)
                return self._spec.rule_names[at], self._run_silent_rules(target, region, stores)
        return None, None

    def _run_silent_rules(self, state: str, region: Region, stores: _Stores) -> str:
        while rule := self._silent_rule(state, region, stores):
            state = self._apply(rule, stores)
        return state

    def _silent_rule(self, state: str, region: Region, stores: _Stores) -> Rule | None:
        if not isinstance(self._spec, Realtime):
            return None
        rules = filter(reads_nothing, (self._spec.rules[at] for at in self._rules[state]))
        return self._first_passing(list(rules), region, stores)

    def _answers(
        self, spec: Realtime, state: str, region: Region, stores: _Stores
    ) -> dict[ReadOut, Rational]:
        accept, emit, predict = (
            self._first_passing(clauses.get(state, ()), region, stores) for clauses in self._clauses
        )
        claims: dict[ReadOut, Rational] = {ACCEPT: ONE} if accept else {}
        if emit:
            claims["probe", f"emit.{emit.output}"] = ONE
        for token in (*spec.reads, BOUNDARY) if predict else ():
            assert predict
            weight = weight_value(predict.weights.get(token, 0)) or weight_value(spec.epsilon)
            claims["logit", token] = logit_of(weight)
        return claims

    def _first_passing(
        self, parts: Sequence[_Part], region: Region, stores: _Stores
    ) -> _Part | None:
        for part in parts:
            if all(region.is_true(self._guard(x, region, stores)) for x in guards_of(part)):
                return part
        return None

    def _guard(self, guard: Guard, region: Region, stores: _Stores) -> Form:
        store = self._spec.store_named[guard.store]
        place = store.name, "right" if store.kind.has_head else "value"
        if isinstance(count := guard.value, int):
            is_over, reaches = (stores[place].longer(region, at) for at in (count, count - 1))
            signs = {">": (1, 0, 0), ">=": (0, 1, 0), "<": (0, -1, 1), "<=": (-1, 0, 1)}
            over, reach, constant = (signs | {"=": (-1, 1, 0), "!=": (1, -1, 1)})[guard.test]
            return combine([(over, is_over), (reach, reaches)], constant)
        listed = [count] if isinstance(count, str | None) else count

        def passes(symbol: str | None) -> bool:
            return (
                symbol is None
                if guard.test == "empty"
                else (symbol in listed) != (guard.test == "!=")
            )

        on_none = passes(getattr(store, "blank", None))
        signs_of = {symbol: passes(symbol) - on_none for symbol in self.shapes[place].digits}
        return combine([(1, stores[place].weighed(region, 0, signs_of))], int(on_none))

    def _apply(self, rule: Rule, stores: _Stores) -> str:
        for action in rule.actions:
            self._act(action, stores)
        return rule.target

    def _act(self, action: Action, stores: _Stores) -> None:
        store, verb, value = self._spec.store_named[action.store], action.verb, action.value
        place = store.name, "right" if store.kind.has_head else "value"
        symbols = tuple(self.shapes[place].digits)
        cell = Known((value if value in symbols else None,), 1)
        if isinstance(value, int):
            is_added = verb == "+="
            stores[place] = (
                Appended(stores[place], None, value) if is_added else Popped(stores[place], value)
            )
        elif verb == "pop":
            stores[place] = Popped(stores[place])
        elif verb == "push" and store.kind == "queue":
            stores[place] = Appended(stores[place], value)
        elif verb in ("push", "write"):
            stores[place] = Pushed(
                stores[place] if verb == "push" else Popped(stores[place]), cell, symbols
            )
        else:
            source, target = (
                (store.name, verb),
                (store.name, "left" if verb == "right" else "right"),
            )
            stores[target] = Pushed(stores[target], stores[source], symbols)
            stores[source] = Popped(stores[source])
