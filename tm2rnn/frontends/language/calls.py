"""Expands each call into a copy of its procedure's rules.

The calling state *is* the copy's first state, and an exit *is* the state that it leads to, so no
step is spent on either. If `turn` calls `move`, the copy of its state `loop` is `turn/move.loop`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from lark import Token

from tm2rnn.core import limits
from tm2rnn.core.errors import Call, Diagnostic, Located, SpecError, did_you_mean, renamed
from tm2rnn.core.names import cite, counted, listing
from tm2rnn.core.stores import StoreKind
from tm2rnn.frontends.language.braces import Bindings, is_digits
from tm2rnn.frontends.language.loops import (
    loops_of,
    repeats,
    resolve,
    resolve_number,
    resolve_store,
)
from tm2rnn.frontends.language.procedures import Namespace, Procedure, Statement
from tm2rnn.frontends.language.sizes import MachineSize
from tm2rnn.frontends.language.stores import read_store
from tm2rnn.frontends.language.syntax import Node
from tm2rnn.frontends.text import Definitions, Line
from tm2rnn.specs.parts import Store


class Scope:
    """The spec itself, or one copy of a procedure. It knows what a state's name stands for."""

    def __init__(self, prefix: str = "", caller: "Scope | None" = None) -> None:
        self.prefix, self.caller = prefix, caller
        self.exits: Mapping[str, Located] = {}
        self.calls: dict[str, tuple[Located, Scope, Located]] = {}
        """For each calling state: where it is written, the copy, and the copy's first state."""

    def state(self, name: Located) -> Located:
        if self.caller and name in self.exits:
            return self.caller.state(self.exits[name])
        if name in self.calls:
            _, copy, first = self.calls[name]
            return copy.state(first)
        if "/" in name and name.partition("/")[0] in self.calls:
            message = f"names like {cite(name)} are kept for the states of a call"
            raise SpecError(message, name.span, "rename this state")
        return renamed(name, self.prefix + name) if self.prefix else name

    def own_state(self, name: Located) -> Located:
        """For a state that is given a rule."""
        if name in self.exits:
            hint = "the caller says where an exit leads; give this state another name"
            raise SpecError(f"{cite(name)} is an exit, so it can have no rule", name.span, hint)
        if name in self.calls:
            call = Diagnostic("note", "the call is here", self.calls[name][0].span)
            message = f"state {cite(name)} is a call, so it can have no other rule"
            raise SpecError(message, name.span, "make the call from a state of its own", call)
        return self.state(name)


class Placed(NamedTuple):
    line: Line
    node: Node
    bindings: Bindings
    scope: Scope


class Expansion:
    """The spec's rules, clauses and `halt` statements, in order, with no call left."""

    def __init__(self, stores: Sequence[Store], is_realtime: bool) -> None:
        self._is_realtime = is_realtime
        self.stores, self.root = list(stores), Scope()
        self.statements: list[Placed] = []
        self._store_named = {store.name: store for store in stores}
        self._local_stores: dict[tuple[Procedure, Store], str] = {}
        self._size, self._calls = MachineSize(), 0
        self._callers: list[Procedure] = []

    def add(self, statements: Sequence[Statement], home: Namespace) -> None:
        self._add(statements, home, home.bindings._replace(stores=self._store_named), self.root)

    def _add(
        self, statements: Sequence[Statement], home: Namespace, outer: Bindings, scope: Scope
    ) -> None:
        for line, node in statements:
            self._size.add(line, node, outer)
            if node.data != "call":
                self.statements.append(Placed(line, node, outer, scope))
                continue
            for bindings in repeats(line, loops_of(node), outer):
                self._call(Placed(line, node, bindings, scope), home)

    def _call(self, call: Placed, home: Namespace) -> None:
        line, node, bindings, scope = call
        state, name = (resolve(line, token, bindings) for token in node.children[:2])
        scope.own_state(state)
        procedure, arguments = self._choose(home.procedures_named(name), name, call)
        self._check_depth(procedure, name)
        if procedure.is_standard:
            self._check_standard(procedure, name, arguments)
        assert state.span
        made = Call(str(procedure.name), state.span)
        body = [Statement(replace(each.line, call=made), each.node) for each in procedure.body]
        inner = Bindings(arguments, procedure.home.bindings.constants, self._store_named)
        for declaration in (each for each in body if each.node.data in tuple(StoreKind)):
            inner = self._with_local_store(procedure, declaration, inner)
        copy = Scope(f"{scope.prefix}{state}/{procedure.name}.", scope)
        copy.exits = _exits(procedure, name, call)
        scope.calls[state] = state, copy, _first_state(procedure, body, inner)
        self._callers.append(procedure)
        rest = [each for each in body if each.node.data not in (*StoreKind, "initial")]
        self._add(rest, procedure.home, inner, copy)
        self._callers.pop()

    def _check_standard(
        self, procedure: Procedure, name: Located, arguments: Mapping[str, Located]
    ) -> None:
        if self._is_realtime:
            message = f"{cite(name)} takes steps without reading, which a realtime machine cannot"
            raise SpecError(message, name.span, "begin the spec with 'machine NAME'")
        stores = [y for x, y in arguments.items() if "symbol" not in procedure.parameters[x]]
        if twice := next((each for at, each in enumerate(stores) if each in stores[:at]), None):
            message = f"{cite(name)} takes different stores, and {cite(twice)} is given twice"
            raise SpecError(message, twice.span, "copy it to another store first")

    def _check_depth(self, procedure: Procedure, name: Located) -> None:
        if procedure in self._callers:
            cycle = [each.name for each in self._callers[self._callers.index(procedure) :]]
            raise SpecError(
                f"procedure {cite(name)} is recursive: {' calls '.join([*cycle, name])}",
                name.span,
                "a call is a copy of the rules, so it must end; loop, and keep a stack of your own",
            )
        self._calls += 1
        if self._calls > limits.CALLS:
            raise SpecError(f"this call is past the limit of {limits.CALLS:,} calls", name.span)
        if len(self._callers) == limits.NESTING:
            raise SpecError(f"calls nest past the limit of {limits.NESTING} here", name.span)

    def _choose(
        self, namesakes: Sequence[Procedure], name: Located, call: Placed
    ) -> tuple[Procedure, dict[str, Located]]:
        """The first procedure that takes the arguments, and these by the parameters' names."""
        tokens, misfits = call.node.children[2].children, []
        for procedure in (each for each in namesakes if len(each.parameters) == len(tokens)):
            pairs = zip(tokens, procedure.parameters.values(), strict=True)
            arguments = [self._argument(call, token, kinds) for token, kinds in pairs]
            if None not in arguments:
                values = (each for each in arguments if each is not None)
                return procedure, dict(zip(procedure.parameters, values, strict=True))
            misfits.append(arguments.index(None))
        hint = f"it is defined as {'; '.join(map(str, namesakes))}"
        if not misfits:
            message = f"{cite(name)} cannot take {counted(len(tokens), 'argument')}"
            raise SpecError(message, name.span, hint)
        given = resolve(call.line, tokens[max(misfits)], call.bindings)
        if store := self._store_named.get(given):
            raise SpecError(f"{cite(name)} cannot take a {store.kind} here", given.span, hint)
        message = f"{cite(name)} cannot take {cite(given)} here, which is no store or constant"
        raise SpecError(message, given.span, did_you_mean(given, self._store_named) or hint)

    def _argument(self, call: Placed, token: Token, kinds: Sequence[str]) -> Located | None:
        """None if it is of none of the kinds."""
        name = resolve_store(call.line, token, call.bindings)
        if (store := self._store_named.get(name)) and (not kinds or store.kind in kinds):
            return name
        if "symbol" in kinds:
            return resolve(call.line, token, call.bindings)
        number = resolve_number(call.line, token, call.bindings)
        return number if not kinds or ("number" in kinds and is_digits(number)) else None

    def _with_local_store(
        self, procedure: Procedure, declaration: Statement, bindings: Bindings
    ) -> Bindings:
        """All the calls that declare a store alike share it."""
        line, node = declaration
        store, own = read_store(line, node, bindings), resolve(line, node.children[0], bindings)
        if line.text_of(node.children[0]) in bindings.variables or own in bindings.own_stores:
            raise SpecError(f"the name {cite(own)} is given twice", own.span, "rename this store")
        key = procedure, replace(store, name=own)
        if key not in self._local_stores:
            name = plain = f"{procedure.name}.{own}"
            while name in self._store_named:
                name = f"{plain}{len(self.stores) + len(name) - len(plain)}"
            self.stores.append(replace(store, name=renamed(own, name)))
            self._local_stores[key], self._store_named[name] = name, self.stores[-1]
            if len(self.stores) > limits.STORES:
                raise SpecError(f"this store is past the limit of {limits.STORES:,}", own.span)
        known = renamed(own, self._local_stores[key])
        return bindings.with_variable(own, known)._replace(
            own_stores={**bindings.own_stores, own: known}
        )


def _exits(procedure: Procedure, name: Located, call: Placed) -> dict[str, Located]:
    """The caller's state for each exit."""
    exits, defined = {}, Definitions()
    usage = ", ".join(f"{each}: STATE" for each in procedure.exits)
    hint = f"write '-> {usage}'" if usage else "it has no exit, so leave out the arrow"
    for route in call.node.children[3].children:
        *named, target = route.children
        state = resolve(call.line, target, call.bindings)
        if not named and len(procedure.exits) != 1:
            raise SpecError("say which exit leads to this state", state.span, hint)
        for each in list(map(call.line.name, named)) or [renamed(state, procedure.exits[0])]:
            if each not in procedure.exits:
                raise SpecError(f"{cite(name)} has no exit {cite(each)}", each.span, hint)
            exits[defined.add(f"exit {each}", each)] = state
    if missing := [each for each in procedure.exits if each not in exits]:
        raise SpecError(f"this call leaves out the exit {listing(missing)}", name.span, hint)
    return exits


def _first_state(procedure: Procedure, body: Sequence[Statement], bindings: Bindings) -> Located:
    """The one that `start` names, or else that of the first rule."""
    starts = [each for each in body if each.node.data == "initial"]
    defined = Definitions()
    for line, _ in starts:
        defined.add("'start'", line.first_word())
    for line, node in starts or (each for each in body if each.node.data in ("rule", "call")):
        for copy in repeats(line, loops_of(node), bindings):
            if (first := resolve(line, node.children[0], copy)) in procedure.exits:
                raise SpecError("a procedure cannot start at one of its exits", first.span)
            return first
    raise SpecError(f"procedure {cite(procedure.name)} has no rule", procedure.name.span)
