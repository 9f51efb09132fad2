"""The `machine` and `realtime` kinds of the language."""

from collections.abc import Iterator, Sequence

from tm2rnn.core import limits
from tm2rnn.core.errors import Located, SpecError
from tm2rnn.core.inputs import Notation
from tm2rnn.core.stores import StoreKind
from tm2rnn.frontends.language.loops import (
    count_repeats,
    count_terms,
    loops_of,
    natural_number,
    repeats,
    resolve,
)
from tm2rnn.frontends.language.rules import RuleReader
from tm2rnn.frontends.language.shapes import parse_machine_line
from tm2rnn.frontends.language.syntax import Node, subtrees
from tm2rnn.frontends.text import Definitions, Line
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import DEFAULT_EPSILON, Clause, Counter, Example, Queue, Stack, Store, Tape
from tm2rnn.specs.realtime import Realtime

# A quoted symbol may hold spaces, so a count of words must pass the limit by a wide margin.
_MOST_WORDS = 4 * limits.SYMBOLS
_WITH_AN_ALPHABET = ("reads", *(kind for kind in StoreKind if kind.has_symbols))
_REPEATABLE = ("rule", "accept", "predict", "emit")
_ONLY_IN = {
    **dict.fromkeys(("input", "output", "head"), "machine"),
    **dict.fromkeys(("reads", "predict", "emit", "epsilon"), "realtime"),
}


def read_machine(lines: Sequence[Line]) -> Machine:
    spec = _Statements(lines)
    accept = []
    for clause in spec.accept_clauses():
        if clause.guards:
            hint = "list states without commas, or begin the spec with 'realtime NAME'"
            raise SpecError("a 'machine' accepts by its state alone", clause.span, hint)
        accept.append(clause.state)
    return Machine(
        spec.single["header"],
        stores=tuple(spec.stores),
        start=spec.single["initial"],
        rules=tuple(copy.rule() for copy in spec.copies("rule")),
        halt=tuple(spec.halt),
        accept=tuple(accept),
        input=spec.single.get("input"),
        output=spec.single.get("output"),
        notation=Notation(spec.single.get("space"), spec.single.get("head"), spec.is_head_fixed),
        examples=tuple(spec.examples),
    )


def read_realtime(lines: Sequence[Line]) -> Realtime:
    spec = _Statements(lines)
    if not spec.reads:
        hint = "add a line such as 'reads a b'"
        raise SpecError("this realtime machine has no tokens", lines[0].first_word().span, hint)
    return Realtime(
        spec.single["header"],
        reads=tuple(spec.reads),
        other=spec.reads_other,
        notation=Notation(spec.single.get("space")),
        stores=tuple(spec.stores),
        start=spec.single["initial"],
        rules=tuple(copy.rule() for copy in spec.copies("rule")),
        halt=tuple(spec.halt),
        accept=tuple(spec.accept_clauses()),
        predict=tuple(copy.predict() for copy in spec.copies("predict")),
        emit=tuple(copy.emit() for copy in spec.copies("emit")),
        epsilon=spec.single.get("epsilon", DEFAULT_EPSILON),
        examples=tuple(spec.examples),
    )


class _Statements:
    """A spec's lines, sorted by keyword. Rules and clauses are read once the stores are known."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.single: dict[str, Located] = {}
        """The value of each statement that may appear only once."""
        self.stores: list[Store] = []
        self.halt: list[str] = []
        self.reads: list[str] = []
        self.reads_other = self.is_head_fixed = False
        self.examples: list[Example] = []
        self._repeatable: list[tuple[Line, Node]] = []
        self._defined = Definitions()
        _check_raw_size(lines)
        kind = lines[0].first_word()
        for line in lines:
            statement = parse_machine_line(line)
            if (needed := _ONLY_IN.get(statement.data, kind)) != kind:
                raise SpecError(
                    f"'{statement.data}' has no meaning in a '{kind}' spec",
                    line.first_word().span,
                    f"remove it, or begin the spec with '{needed} NAME'",
                )
            self._add(line, statement)
        if "header" not in self.single:
            hint = f"begin the spec with '{kind} NAME'"
            raise SpecError("this spec begins with a rule, and has no name", kind.span, hint)
        if "initial" not in self.single:
            rules = ((line, node) for line, node in self._repeatable if node.data == "rule")
            states = (line.text_of(rule.children[0]) for line, rule in rules)
            hint = f"add a line such as 'start {next(states, 'STATE')}'"
            raise SpecError("this machine has no start state", kind.span, hint)
        _check_expanded_size(self._repeatable)

    def _add(self, line: Line, statement: Node) -> None:
        if statement.data in _REPEATABLE:
            self._repeatable.append((line, statement))
            return
        tokens = [token for token in statement.children if token.type != "OTHER"]
        first, *rest = names = [resolve(line, token, {}) for token in tokens]
        other = len(tokens) < len(statement.children)
        match statement.data:
            case "stack":
                self.stores.append(Stack(first, tuple(rest), other=other))
            case "queue":
                self.stores.append(Queue(first, tuple(rest), other=other))
            case "tape":
                self.stores.append(Tape(first, tuple(rest[:-1]), rest[-1], other=other))
            case "counter":
                self.stores.append(Counter(first))
            case "halt":
                self.halt += names
            case "reads":
                self.reads += names
                self.reads_other |= other
            case "example":
                self.examples.append(Example(first, natural_number(rest[0]) if rest else 0))
            case kind:
                self._defined.add(f"'{line.first_word()}'", first, kind)
                self.single[kind] = first
                self.is_head_fixed |= kind == "head" and bool(rest)

    def accept_clauses(self) -> Iterator[Clause]:
        return (clause for copy in self.copies("accept") for clause in copy.accept())

    def copies(self, keyword: str) -> Iterator[RuleReader]:
        """A reader for each copy that `for` makes of each statement with this keyword."""
        # A name declared twice is refused later, and must not cause some other error first.
        with_symbols = {store.name for store in self.stores if store.kind.has_symbols}
        counters = {store.name for store in self.stores} - with_symbols
        for line, statement in self._repeatable:
            if statement.data == keyword:
                for bindings in repeats(line, loops_of(statement)):
                    yield RuleReader(line, statement, bindings, counters)


def _check_raw_size(lines: Sequence[Line]) -> None:
    """Refuses a spec that is clearly too large before parsing it, which would take far longer."""
    for line in (line for line in lines if len(line.text) > _MOST_WORDS):
        keyword = line.first_word()
        if keyword in _WITH_AN_ALPHABET and len(line.text.split(None, _MOST_WORDS)) > _MOST_WORDS:
            message = f"this alphabet is past the limit of {limits.SYMBOLS:,} symbols"
            raise SpecError(message, keyword.span)
    arrows = [line for line in lines if "->" in line.text.partition("#")[0]]
    if len(arrows) > limits.RULES:
        message = f"this machine has {len(arrows):,} rules, past the limit of {limits.RULES:,}"
        raise SpecError(message, arrows[limits.RULES].first_word().span)


def _check_expanded_size(statements: Sequence[tuple[Line, Node]]) -> None:
    rules = parts = terms = 0
    for line, statement in statements:
        copies = count_repeats(line, loops_of(statement))
        lists = [each for each in subtrees(statement) if each.data != "loop"]
        rules += copies
        terms += copies * count_terms(line, statement)
        parts += copies * sum(
            max(1, len(part.children) - 2) for each in lists for part in each.children
        )
        for count, limit, what in (
            (rules, limits.RULES, "rules"),
            (parts, limits.GUARDS_AND_ACTIONS, "guards and actions"),
            (terms, limits.BRACES_TERMS, "terms in braces"),
        ):
            if count > limit:
                raise SpecError(
                    f"this line brings the machine to {count:,} {what}, "
                    f"past the limit of {limit:,}",
                    line.first_word().span,
                    "one guard can cover many symbols, as in 's in a b c' or 's != a'",
                )
