"""Refuses a spec that is too large, before the work of reading it is done."""

from collections.abc import Sequence

from tm2rnn.core import limits
from tm2rnn.core.errors import SpecError
from tm2rnn.core.stores import StoreKind
from tm2rnn.frontends.language.braces import Bindings
from tm2rnn.frontends.language.loops import count_repeats, count_terms, loops_of, repeats
from tm2rnn.frontends.language.syntax import Node, subtrees
from tm2rnn.frontends.text import Line

# A quoted symbol may hold spaces, so a count of words must pass the limit by a wide margin.
_MOST_WORDS = 4 * limits.SYMBOLS
_WITH_AN_ALPHABET = ("reads", *(kind for kind in StoreKind if kind.has_symbols))


def check_raw_size(lines: Sequence[Line]) -> None:
    """For a machine that is clearly too large, which would take far longer to parse."""
    for line in (line for line in lines if len(line.text) > _MOST_WORDS):
        keyword = line.first_word()
        if keyword in _WITH_AN_ALPHABET and len(line.text.split(None, _MOST_WORDS)) > _MOST_WORDS:
            message = f"this alphabet is past the limit of {limits.SYMBOLS:,} symbols"
            raise SpecError(message, keyword.span)
    arrows = [line for line in lines if "->" in line.text.partition("#")[0]]
    if len(arrows) > limits.RULES:
        message = f"this machine has {len(arrows):,} rules, past the limit of {limits.RULES:,}"
        raise SpecError(message, arrows[limits.RULES].first_word().span)


class MachineSize:
    """What the lines so far come to, after `for`."""

    def __init__(self) -> None:
        self._rules = self._parts = self._terms = self._lines = 0

    def add(self, line: Line, statement: Node, bindings: Bindings) -> None:
        copies = count_repeats(line, loops_of(statement), bindings)
        lists = [each for each in subtrees(statement) if each.data != "loop"]
        self._lines += 1
        self._rules += copies * (statement.data not in ("call", "halt"))
        self._terms += copies * count_terms(line, statement)
        self._parts += copies * sum(
            max(1, len(getattr(part, "children", ())) - 2)
            for each in lists
            for part in each.children
        )
        for count, limit, what in (
            (self._rules, limits.RULES, "rules"),
            (self._parts, limits.GUARDS_AND_ACTIONS, "guards and actions"),
            (self._terms, limits.BRACES_TERMS, "terms in braces"),
            (self._lines, limits.LINES, "lines"),
        ):
            if count > limit:
                raise SpecError(
                    f"this line brings the machine to {count:,} {what}, "
                    f"past the limit of {limit:,}",
                    line.first_word().span,
                    "one guard can cover many symbols, as in 's in a b c' or 's != a'",
                )


class SumsSize:
    """The same for a network or a program: how many words and signs its loops come to."""

    def __init__(self) -> None:
        self._terms = 0

    def add(self, line: Line, node: Node, bindings: Bindings) -> None:
        if not (loops := loops_of(node)):
            for inner in _outermost_loops(node):
                self.add(line, inner, bindings)
            return
        self._terms += count_repeats(line, loops, bindings) * _own_terms(line, node)
        if self._terms > limits.LOOPED_TERMS:
            message = f"these loops take the spec past the limit of {limits.LOOPED_TERMS:,} terms"
            raise SpecError(message, line.span(loops[0].children[0]))
        if nested := _outermost_loops(node):
            for copy in repeats(line, loops, bindings):
                for inner in nested:
                    self.add(line, inner, copy)


def _outermost_loops(node: Node) -> list[Node]:
    """The nodes below this one that have loops of their own."""
    found, waiting = [], subtrees(node)
    while waiting:
        if loops_of(each := waiting.pop()):
            found.append(each)
        else:
            waiting += subtrees(each)
    return found


def _own_terms(line: Line, node: Node) -> int:
    terms, waiting = 1, [each for each in node.children if each not in loops_of(node)]
    while waiting:
        if isinstance(each := waiting.pop(), str):
            terms += 1 + count_terms(line, each)  # type: ignore[arg-type]
        elif each and not loops_of(each):
            waiting += each.children
    return terms
