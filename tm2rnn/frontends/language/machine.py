"""The `machine` and `realtime` kinds of the language."""

from collections.abc import Iterator, Sequence

from tm2rnn.core.errors import Located, SpecError
from tm2rnn.core.inputs import Notation
from tm2rnn.frontends.language.braces import Bindings
from tm2rnn.frontends.language.calls import Expansion
from tm2rnn.frontends.language.loops import (
    loops_of,
    natural_number,
    repeats,
    resolve,
    resolve_number,
)
from tm2rnn.frontends.language.procedures import Namespace, Statement
from tm2rnn.frontends.language.rules import RuleReader
from tm2rnn.frontends.language.shapes import parse_machine_line
from tm2rnn.frontends.language.sizes import check_raw_size
from tm2rnn.frontends.language.stores import read_alphabet, read_store
from tm2rnn.frontends.language.syntax import Node
from tm2rnn.frontends.text import Definitions, Line
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import DEFAULT_EPSILON, Clause, Example, Store
from tm2rnn.specs.realtime import Realtime

_EXPANDED = ("rule", "call", "halt", "accept", "predict", "emit")
_ONLY_IN = {
    **dict.fromkeys(("input", "output", "head"), "machine"),
    **dict.fromkeys(("reads", "predict", "emit", "epsilon"), "realtime"),
}


def read_machine(lines: Sequence[Line], bindings: Bindings) -> Machine:
    spec = _Statements(lines, bindings)
    accept = []
    for clause in spec.accept_clauses():
        if clause.guards:
            hint = "list states without commas, or begin the spec with 'realtime NAME'"
            raise SpecError("a 'machine' accepts by its state alone", clause.span, hint)
        accept.append(clause.state)
    return Machine(
        spec.single["header"],
        stores=tuple(spec.expansion.stores),
        start=spec.start,
        rules=tuple(copy.rule() for copy in spec.copies("rule")),
        halt=spec.halting_states(),
        accept=tuple(accept),
        input=spec.single.get("input"),
        output=spec.single.get("output"),
        notation=Notation(spec.single.get("space"), spec.single.get("head"), spec.is_head_fixed),
        examples=tuple(spec.examples),
    )


def read_realtime(lines: Sequence[Line], bindings: Bindings) -> Realtime:
    spec = _Statements(lines, bindings)
    if not spec.reads:
        hint = "add a line such as 'reads a b'"
        raise SpecError("this realtime machine has no tokens", lines[0].first_word().span, hint)
    return Realtime(
        spec.single["header"],
        reads=tuple(spec.reads),
        other=spec.reads_other,
        notation=Notation(spec.single.get("space")),
        stores=tuple(spec.expansion.stores),
        start=spec.start,
        rules=tuple(copy.rule() for copy in spec.copies("rule")),
        halt=spec.halting_states(),
        accept=tuple(spec.accept_clauses()),
        predict=tuple(copy.predict() for copy in spec.copies("predict")),
        emit=tuple(copy.emit() for copy in spec.copies("emit")),
        epsilon=spec.single.get("epsilon", DEFAULT_EPSILON),
        examples=tuple(spec.examples),
    )


class _Statements:
    """A spec's lines, sorted by keyword. Rules and clauses are read once the stores are known."""

    def __init__(self, lines: Sequence[Line], bindings: Bindings) -> None:
        self.single: dict[str, Located] = {}
        """The value of each statement that may appear only once."""
        self.reads: list[str] = []
        self.reads_other = self.is_head_fixed = False
        self.examples: list[Example] = []
        self._stores: list[Store] = []
        self._store_named: dict[str, Store] = {}
        self._bindings = bindings._replace(stores=self._store_named)
        self._defined, self._kind = Definitions(), lines[0].first_word()
        check_raw_size(lines)
        home, expanded = Namespace(bindings), []
        for line in home.read(lines, {}):
            node = parse_machine_line(line)
            self._check_kind(line, node)
            if node.data in _EXPANDED:
                expanded.append(Statement(line, node))
            else:
                self._add(line, node)
        self._check_heading(expanded)
        self.expansion = Expansion(self._stores, self._kind == "realtime")
        self.expansion.add(expanded, home)
        for line, node, *_ in self.expansion.statements:
            self._check_kind(line, node)
        self.start = self.expansion.root.state(self.single["initial"])

    def _check_kind(self, line: Line, statement: Node) -> None:
        if (needed := _ONLY_IN.get(statement.data, self._kind)) != self._kind:
            raise SpecError(
                f"'{statement.data}' has no meaning in a '{self._kind}' spec",
                line.first_word().span,
                f"remove it, or begin the spec with '{needed} NAME'",
            )

    def _check_heading(self, statements: Sequence[Statement]) -> None:
        span = self._kind.span
        if "header" not in self.single:
            hint = f"begin the spec with '{self._kind} NAME'"
            raise SpecError("this spec begins with a rule, and has no name", span, hint)
        if "initial" not in self.single:
            rules = (each for each in statements if each.node.data in ("rule", "call"))
            states = (line.text_of(rule.children[0]) for line, rule in rules)
            hint = f"add a line such as 'start {next(states, 'STATE')}'"
            raise SpecError("this machine has no start state", span, hint)

    def _add(self, line: Line, statement: Node) -> None:
        bindings, (first, *rest) = self._bindings, statement.children
        match statement.data:
            case "stack" | "queue" | "tape" | "counter":
                self._stores.append(store := read_store(line, statement, bindings))
                self._store_named[store.name] = store
            case "reads":
                tokens, is_open = read_alphabet(line, first, bindings)
                self.reads += tokens
                self.reads_other |= is_open
            case "example":
                head = natural_number(resolve_number(line, rest[0], bindings)) if rest else 0
                self.examples.append(Example(resolve_number(line, first, bindings), head))
            case kind:
                value = resolve(line, first, bindings)
                self._defined.add(f"'{line.first_word()}'", value, kind)
                self.single[kind] = value
                self.is_head_fixed |= kind == "head" and bool(rest)

    def halting_states(self) -> tuple[str, ...]:
        return tuple(state for copy in self.copies("halt") for state in copy.halt())

    def accept_clauses(self) -> Iterator[Clause]:
        return (clause for copy in self.copies("accept") for clause in copy.accept())

    def copies(self, keyword: str) -> Iterator[RuleReader]:
        """A reader for each copy that calls and `for` make of each statement with this keyword."""
        # A name declared twice is refused later, and must not cause some other error first.
        stores = self.expansion.stores
        with_symbols = {store.name for store in stores if store.kind.has_symbols}
        counters = {store.name for store in stores} - with_symbols
        for line, statement, outer, scope in self.expansion.statements:
            if statement.data == keyword:
                for bindings in repeats(line, loops_of(statement), outer):
                    yield RuleReader(line, statement, bindings, scope, counters)
