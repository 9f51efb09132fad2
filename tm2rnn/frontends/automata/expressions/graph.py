"""Thompson's construction, with assertions. Anchors and word boundaries become lookarounds."""

import re
from collections.abc import Iterable, Sequence
from re import _constants as ops
from typing import Any, NamedTuple, TypeAlias

from tm2rnn.core.budget import Budget
from tm2rnn.core.errors import SpecError
from tm2rnn.frontends.automata.expressions.syntax import (
    CharacterTest,
    Expression,
    Item,
    flags_in_group,
    items_of,
)


class Read(NamedTuple):
    test: int
    then: int


class Fork(NamedTuple):
    targets: list[int]


class Look(NamedTuple):
    is_behind: bool
    is_positive: bool
    entry: int
    then: int


Node: TypeAlias = Read | Fork | Look | None

END, ANYTHING = 0, 1
"""The two nodes that are None: the end of a match, and one that matches whatever is left."""

_ONE_CHARACTER = (ops.LITERAL, ops.NOT_LITERAL, ops.ANY, ops.IN)
_START, _FINISH = r"(?<![\s\S])", r"(?![\s\S])"
# Before Python 3.14, `\B` does not match in the empty string.
_NOT_EMPTY = "" if re.fullmatch(r"\B", "") else r"(?:(?=[\s\S])|(?<=[\s\S]))"
_ANCHORS = {
    ops.AT_BEGINNING: _START,
    ops.AT_BEGINNING_STRING: _START,
    ops.AT_END: rf"(?=\n?{_FINISH})",
    ops.AT_END_STRING: _FINISH,
    ops.AT_BOUNDARY: r"(?<=\w)(?!\w)|(?<!\w)(?=\w)",
    ops.AT_NON_BOUNDARY: rf"(?<=\w)(?=\w)|(?<!\w)(?!\w){_NOT_EMPTY}",
}
_MULTILINE_ANCHORS = _ANCHORS | {ops.AT_BEGINNING: r"(?<![^\n])", ops.AT_END: r"(?![^\n])"}
_NOT_REGULAR = "a finite automaton cannot remember what a group matched"
_REFUSED = {
    ops.GROUPREF: ("a backreference is not regular", r"\\[1-9][0-9]?|\(\?P=", _NOT_REGULAR),
    ops.GROUPREF_EXISTS: ("a conditional group is not read", r"\(\?\(", "write both cases with |"),
    ops.ATOMIC_GROUP: ("an atomic group is not read", r"\(\?>", "use (?:...), or a lookahead"),
    ops.POSSESSIVE_REPEAT: (
        "a possessive repeat of more than one character is not read",
        r"[*+?}]\+",
        "remove the last +, or use a lookahead",
    ),
}


class Graph:
    """It is built from the end backwards, so each part is given the node that follows it."""

    def __init__(self, expression: Expression, budget: Budget) -> None:
        self._expression, self._budget = expression, budget
        self.nodes: list[Node] = [None, None]
        self.tests: list[CharacterTest] = []
        self.written_tests: dict[int, CharacterTest] = {}
        """Those of the tests that are in the text, and not only in an anchor's meaning."""
        self.lookbehinds: list[int] = []
        """Their entries. One that is inside another comes first."""
        self._numbers: dict[tuple[str, int], int] = {}
        self._entries: dict[tuple[str, int, int], int] = {}
        self._is_in_anchor = False
        items, flags = expression.parse()
        self.start = self._sequence(items, flags, END)

    def _add(self, node: Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1

    def _sequence(self, items: Iterable[Item], flags: int, then: int) -> int:
        self._budget.spend()
        for item in reversed(list(items)):
            self._budget.spend()
            then = self._item(item, flags, then)
        return then

    def _item(self, item: Item, flags: int, then: int) -> int:
        operation, argument = item
        if operation in _ONE_CHARACTER:
            return self._add(Read(self._test(item, flags), then))
        match operation:
            case ops.BRANCH:
                return self._add(Fork([self._sequence(x, flags, then) for x in argument[1]]))
            case ops.SUBPATTERN:
                _, added, removed, inner = argument
                return self._sequence(inner, flags_in_group(flags, added, removed), then)
            case ops.MAX_REPEAT | ops.MIN_REPEAT:
                least, most, inner = argument
                return self._repeat(least, most, inner, flags, then, then)
            case ops.POSSESSIVE_REPEAT if [x[0] in _ONE_CHARACTER for x in argument[2]] == [True]:
                # It stops short only where the character does not follow.
                least, most, inner = argument
                early = self._look(False, 1, inner, flags, then)
                return self._repeat(least, most, inner, flags, then, early)
            case ops.ASSERT | ops.ASSERT_NOT:
                direction, inner = argument
                return self._look(operation is ops.ASSERT, direction, inner, flags, then)
            case ops.AT:
                return self._anchor(argument, flags, then)
            case ops.FAILURE:
                return self._add(Fork([]))
        message, piece, hint = _REFUSED[operation]
        raise SpecError(message, self._expression.first(piece), hint)

    def _test(self, item: Item, flags: int) -> int:
        number = self._numbers.setdefault((repr(item), flags), len(self.tests))
        if number == len(self.tests):
            self.tests.append(CharacterTest(item, flags))
        if not self._is_in_anchor:
            self.written_tests[number] = self.tests[number]
        return number

    def _repeat(
        self, least: int, most: int, inner: Sequence[Item], flags: int, then: int, early: int
    ) -> int:
        """`early` follows a repeat that stops before it has made the most rounds."""
        if most == ops.MAXREPEAT:
            targets = [early]
            then = self._add(Fork(targets))
            targets.append(body := self._sequence(inner, flags, then))
            then, least = (body, least - 1) if least else (then, 0)
        else:
            for _ in range(most - least):
                then = self._add(Fork([early, self._sequence(inner, flags, then)]))
        for _ in range(least):
            then = self._sequence(inner, flags, then)
        return then

    def _look(
        self, is_positive: bool, direction: int, inner: Sequence[Item], flags: int, then: int
    ) -> int:
        is_behind = direction < 0
        if (key := (repr(inner), flags, direction)) not in self._entries:
            self._entries[key] = self._sequence(inner, flags, END if is_behind else ANYTHING)
            self.lookbehinds += [self._entries[key]] * is_behind
        return self._add(Look(is_behind, is_positive, self._entries[key], then))

    def _anchor(self, kind: Any, flags: int, then: int) -> int:
        meaning = (_MULTILINE_ANCHORS if flags & re.MULTILINE else _ANCHORS)[kind]
        self._is_in_anchor = True
        entry = self._sequence(items_of(meaning), flags & ~re.IGNORECASE, then)
        self._is_in_anchor = False
        return entry
