"""The `machine` kind of the language."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import cast

from lark import Token

from tm2rnn import limits
from tm2rnn.errors import Located, Span, SpecError
from tm2rnn.readers.loops import Bindings, count_repeats, natural_number, repeats, resolve
from tm2rnn.readers.machine_hints import explain
from tm2rnn.readers.syntax import Line, Node, parse_line, parser_for, refuse_repeat
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Action, Counter, Example, Guard, Rule, Stack, Store, Tape, Test, Verb

_SINGLE = {"header": "machine", "initial": "start", "input": "input", "output": "output"}


def read_machine(lines: Sequence[Line]) -> Machine:
    _refuse_too_many_lines(lines)
    parser = parser_for("machine", "basic")
    declared = _Declarations()
    written_rules: list[tuple[Line, Node]] = []
    for line in lines:
        statement = parse_line(parser, line, explain)
        if statement.data == "rule":
            written_rules.append((line, statement))
        else:
            declared.add(line, statement)
    if "start" not in declared.single:
        first = written_rules[0][1].children[0] if written_rules else "STATE"
        raise SpecError(
            "this machine has no start state",
            lines[0].first_word().span,
            f"add a line such as 'start {first}'",
        )
    _refuse_too_many_repeats(written_rules)
    # A name declared twice is refused later, and must not cause some other error first.
    with_symbols = {store.name for store in declared.stores if not isinstance(store, Counter)}
    counters = {store.name for store in declared.stores} - with_symbols
    return Machine(
        declared.single["machine"],
        stores=tuple(declared.stores),
        start=declared.single["start"],
        rules=tuple(
            _RuleReader(line, bindings, counters).rule(rule)
            for line, rule in written_rules
            for bindings in repeats(line, rule.children[4:])
        ),
        halt=tuple(declared.halt),
        accept=tuple(declared.accept),
        input=declared.single.get("input"),
        output=declared.single.get("output"),
        examples=tuple(declared.examples),
    )


def _refuse_too_many_lines(lines: Sequence[Line]) -> None:
    """Before any parsing, which takes far longer than counting."""
    arrows = [line for line in lines if "->" in line.text.partition("#")[0]]
    if len(arrows) > limits.RULES:
        raise SpecError(
            f"this machine has {len(arrows):,} rules, past the limit of {limits.RULES:,}",
            arrows[limits.RULES].first_word().span,
        )


def _refuse_too_many_repeats(written_rules: Sequence[tuple[Line, Node]]) -> None:
    rules = parts = 0
    for line, rule in written_rules:
        _, guards, _, actions, *loops = rule.children
        copies = count_repeats(line, loops)
        rules += copies
        parts += copies * len(actions.children)
        parts += copies * sum(max(1, len(guard.children) - 2) for guard in guards.children)
        for count, limit, what in (
            (rules, limits.RULES, "rules"),
            (parts, limits.GUARDS_AND_ACTIONS, "guards and actions"),
        ):
            if count > limit:
                raise SpecError(
                    f"this line brings the machine to {count:,} {what}, "
                    f"past the limit of {limit:,}",
                    line.first_word().span,
                    "one guard can cover many symbols, as in 's in a b c' or 's != a'",
                )


@dataclass
class _Declarations:
    """Every statement but the rules."""

    single: dict[str, Located] = field(default_factory=dict)
    stores: list[Store] = field(default_factory=list)
    halt: list[str] = field(default_factory=list)
    accept: list[str] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)

    def add(self, line: Line, statement: Node) -> None:
        first, *rest = names = [line.name(token) for token in statement.children]
        match statement.data:
            case "stack":
                self.stores.append(Stack(first, tuple(rest)))
            case "tape":
                self.stores.append(Tape(first, tuple(rest[:-1]), rest[-1]))
            case "counter":
                self.stores.append(Counter(first))
            case "halt":
                self.halt += names
            case "accept":
                self.accept += names
            case "example":
                self.examples.append(Example(first, natural_number(rest[0]) if rest else 0))
            case kind:
                keyword = _SINGLE[kind]
                earlier = {key: name.span for key, name in self.single.items()}
                refuse_repeat(f"'{keyword}'", first, earlier, keyword)
                self.single[keyword] = first


@dataclass(frozen=True)
class _RuleReader:
    """Reads one copy of a rule, with its `for` variables bound."""

    line: Line
    bindings: Bindings
    counters: set[str]

    def rule(self, rule: Node) -> Rule:
        state, guards, target, actions = rule.children[:4]
        return Rule(
            self._name(state),
            "otherwise" if self._is_otherwise(guards) else tuple(self._guards(guards)),
            self._name(target),
            tuple(map(self._action, actions.children)),
            span=self._left_side(state, target),
        )

    def _left_side(self, state: Token, target: Token) -> Span:
        before_target = self.line.text[state.start_pos : target.start_pos]
        width = len(before_target.rstrip().removesuffix("->").rstrip())
        return self.line.span_at(state.column or 1, width)

    def _is_otherwise(self, guards: Node) -> bool:
        for guard in guards.children:
            if guard.data == "otherwise":
                if len(guards.children) > 1:
                    raise SpecError(
                        "'otherwise' stands alone",
                        self.line.span(guard.children[0]),
                        "it takes whatever the state's other rules leave; remove the other guards",
                    )
                return True
        return False

    def _guards(self, guards: Node) -> Iterator[Guard]:
        for guard in guards.children:
            store = self._name(guard.children[0])
            if guard.data == "compare":
                _, test, value = guard.children
                yield Guard(store, cast(Test, str(test)), self._operand(store, value))
            elif guard.data == "among":
                yield Guard(store, "in", tuple(map(self._name, guard.children[1:])))
            else:
                yield Guard(store, "empty")

    def _action(self, action: Node) -> Action:
        store, *rest = action.children
        verb = cast(Verb, str(rest.pop(0) if action.data == "change" else action.data))
        name = self._name(store)
        return Action(verb, name, self._operand(name, rest[0]) if rest else None)

    def _operand(self, store: str, token: Token) -> str | int:
        name = self._name(token)
        return natural_number(name) if store in self.counters else name

    def _name(self, token: Token) -> Located:
        return resolve(self.line, token, self.bindings)
