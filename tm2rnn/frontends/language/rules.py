"""Reads one copy of a rule or a clause, with its `for` variables bound."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, cast

from lark import Token

from tm2rnn.core.errors import Located, Span, SpecError, located
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.core.names import cite
from tm2rnn.frontends.language.braces import Bindings, built_name
from tm2rnn.frontends.language.calls import Scope
from tm2rnn.frontends.language.loops import natural_number, resolve, resolve_number, resolve_store
from tm2rnn.frontends.language.syntax import Node
from tm2rnn.frontends.text import Definitions, Line
from tm2rnn.specs.parts import Action, Clause, Guard, Rule, Tape, Test, Verb, Weight


@dataclass(frozen=True)
class RuleReader:
    line: Line
    statement: Node
    bindings: Bindings
    scope: Scope
    counters: set[str]
    """The stores whose operands are numbers, not symbols."""

    def rule(self) -> Rule:
        state, guards, target, actions = self.statement.children[:4]
        reading = [guard for guard in guards.children if guard.data == "read"]
        if len(reading) > 1:
            hint = "to allow several, list them in one guard: 'read a b'"
            raise SpecError("a rule reads one token", self.line.span(reading[1].children[0]), hint)
        return Rule(
            self.scope.own_state(self._name(state)),
            self._guards(guards),
            self._state(target),
            tuple(map(self._action, actions.children)),
            reads=tuple(map(self._name, reading[0].children[1:])) if reading else None,
            span=self._left_side(state, up_to=target),
        )

    def accept(self) -> Iterator[Clause]:
        states = [each for each in self.statement.children if isinstance(each, str)]
        guards = self._clause_guards(self.statement.children[len(states)])
        for state in cast(list[Token], states):
            yield Clause(self._state(state), guards, span=self.line.span(state))

    def halt(self) -> Iterator[Located]:
        return map(self._state, self.statement.children)

    def predict(self) -> Clause:
        state, guards, outcomes = self.statement.children[:3]
        weights: dict[str, Weight] = {}
        defined = Definitions()
        for written, *weight in (outcome.children for outcome in outcomes.children):
            is_end = written.type == "END"
            token = located(BOUNDARY, self.line.span(written)) if is_end else self._name(written)
            defined.add("this token's weight", token, token)
            weights[token] = self._weight(weight[0]) if weight else 1
        span = self._left_side(state, up_to=outcomes.children[0].children[0])
        return Clause(self._state(state), self._clause_guards(guards), weights, span=span)

    def emit(self) -> Clause:
        state, guards, output = self.statement.children[:3]
        guarded = self._state(state), self._clause_guards(guards)
        return Clause(
            *guarded, output=self._name(output), span=self._left_side(state, up_to=output)
        )

    def _left_side(self, state: Token, up_to: Token) -> Span:
        """The span from the state to the arrow, which `up_to` follows."""
        text = self.line.text[state.start_pos : up_to.start_pos]
        return self.line.span_at(state.column or 1, len(text.rstrip().removesuffix("->").rstrip()))

    def _clause_guards(self, guards: Node) -> Sequence[Guard] | Literal["otherwise"]:
        for guard in guards.children:
            if guard.data == "read":
                raise SpecError(
                    "only a rule can read a token",
                    self.line.span(guard.children[0]),
                    "a clause is judged after the last token; keep what it needs in the state",
                )
        return self._guards(guards)

    def _guards(self, guards: Node) -> Sequence[Guard] | Literal["otherwise"]:
        for guard in guards.children:
            if guard.data == "otherwise":
                if len(guards.children) > 1:
                    raise SpecError(
                        "'otherwise' stands alone",
                        self.line.span(guard.children[0]),
                        "it takes whatever the state's other rules leave; remove the other guards",
                    )
                return "otherwise"
        return tuple(self._guard(guard) for guard in guards.children if guard.data != "read")

    def _guard(self, guard: Node) -> Guard:
        store = resolve_store(self.line, guard.children[0], self.bindings)
        if guard.data == "compare":
            _, test, value = guard.children
            return Guard(store, cast(Test, str(test)), self._operand(store, value))
        if guard.data == "among":
            return Guard(store, "in", tuple(map(self._name, guard.children[1:])))
        return Guard(store, "empty")

    def _action(self, action: Node) -> Action:
        store, *rest = action.children
        verb = cast(Verb, str(rest.pop(0) if action.data == "change" else action.data))
        name = resolve_store(self.line, store, self.bindings)
        return Action(verb, name, self._operand(name, rest[0]) if rest else None)

    def _operand(self, store: str, token: Token) -> str | int:
        if token.type == "BLANK":
            if not isinstance(tape := self.bindings.stores.get(store), Tape):
                hint = "to use it as a name, write 'blank' in quotes"
                raise SpecError(
                    f"{cite(store)} is no tape, so it has no blank", self.line.span(token), hint
                )
            return located(tape.blank, self.line.span(token))
        if store in self.counters:
            return natural_number(resolve_number(self.line, token, self.bindings))
        return self._name(token)

    def _weight(self, token: Token) -> Located:
        if token.type == "BUILT":
            return built_name(self.line, token, self.bindings, is_weight=True)
        return resolve_number(self.line, token, self.bindings)

    def _state(self, token: Token) -> Located:
        return self.scope.state(self._name(token))

    def _name(self, token: Token) -> Located:
        return resolve(self.line, token, self.bindings)
