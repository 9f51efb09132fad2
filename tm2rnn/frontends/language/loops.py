"""`for x in a b 0..4`, which makes a copy of its line for each value of the variable `x`."""

from collections.abc import Collection, Iterator, Sequence

from lark import Token

from tm2rnn.core import limits
from tm2rnn.core.errors import Located, SpecError, located
from tm2rnn.core.exact import whole_number
from tm2rnn.core.names import cite
from tm2rnn.frontends.language.braces import Bindings, built_name, is_digits, is_negative, terms_in
from tm2rnn.frontends.language.syntax import Node, subtrees
from tm2rnn.frontends.text import Line


def loops_of(statement: Node) -> list[Node]:
    return [each for each in subtrees(statement) if each.data == "loop"]


def resolve(line: Line, token: Token, bindings: Bindings) -> Located:
    """The name that a token stands for in one copy of its line."""
    if token.type == "BUILT":
        return built_name(line, token, bindings)
    # A quoted token still has its quotes here, so it never matches a variable.
    if bindings and (word := line.text_of(token)) in bindings:
        return bindings[word]
    return line.name(token)


def natural_number(text: Located) -> int:
    if not is_digits(text):
        hint = "write one such as 0 or 12"
        raise SpecError(f"expected a whole number, not {cite(text)}", text.span, hint)
    number = whole_number(text)
    if number > limits.COUNTER_CONSTANT:
        raise SpecError(f"this number is past the limit of {limits.COUNTER_CONSTANT:,}", text.span)
    return number


def count_repeats(line: Line, loops: Sequence[Node]) -> int:
    """Checks the loops and counts their copies, without expanding them unless a range varies."""
    variables: set[str] = set()
    copies = 1
    for depth, loop in enumerate(loops):
        variable, *items = loop.children
        name = line.name(variable)
        if variable.type in ("STRING", "BUILT") or name in variables:
            raise SpecError(
                f"{cite(name)} cannot be this loop's variable",
                name.span,
                "use a bare name that no other 'for' on the line has",
            )
        ranges = [item for item in items if not isinstance(item, Token)]
        if any(_varies(line, item, variables) for item in ranges):
            _refuse_too_many_terms(line, loops[: depth + 1], copies)
            copies = sum(_count(line, items, outer) for outer in repeats(line, loops[:depth]))
        else:
            copies *= _count(line, items, {})
        variables.add(name)
        if copies > limits.FOR_EXPANSION:
            raise SpecError(
                f"'for' would make at least {copies:,} copies of this line, "
                f"past the limit of {limits.FOR_EXPANSION:,}",
                name.span,
                "one guard can cover many values, as in 's in a b c', 's != a' or 'c > 0'",
            )
    return copies


def count_terms(line: Line, node: Node | Token) -> int:
    """The number of terms in braces that one copy has to evaluate."""
    if isinstance(node, Token):
        return len(terms_in(line, node)) if node.type == "BUILT" else 0
    return sum(count_terms(line, child) for child in node.children) if "{" in line.text else 0


def repeats(line: Line, loops: Sequence[Node]) -> Iterator[Bindings]:
    """The bindings of each copy. A loop's values may use the variables of earlier loops."""
    unfinished: list[Bindings] = [{}]
    while unfinished:
        outer = unfinished.pop()
        if len(outer) == len(loops):
            yield outer
            continue
        variable, *items = loops[len(outer)].children
        values = reversed(list(_values(line, items, outer)))
        unfinished += ({**outer, line.text_of(variable): value} for value in values)


def _refuse_too_many_terms(line: Line, loops: Sequence[Node], copies: int) -> None:
    """Counting a varying range means evaluating it for each copy, so that work has a limit too."""
    terms = sum(len(loop.children) + count_terms(line, loop) for loop in loops)
    if copies * terms * len(loops) > limits.BRACES_TERMS:
        message = f"these ranges take more than the limit of {limits.BRACES_TERMS:,} terms"
        raise SpecError(message, line.span(loops[-1].children[0]))


def _count(line: Line, items: Sequence[Token | Node], outer: Bindings) -> int:
    return sum(1 if isinstance(item, Token) else len(_range(line, item, outer)) for item in items)


def _values(line: Line, items: Sequence[Token | Node], outer: Bindings) -> Iterator[Located]:
    for item in items:
        if isinstance(item, Token):
            yield resolve(line, item, outer)
        else:
            first, last = item.children
            span = line.span_at(first.column, last.end_column - first.column)
            yield from (located(str(number), span) for number in _range(line, item, outer))


def _varies(line: Line, item: Node, variables: Collection[str]) -> bool:
    """Whether a bound of this range depends on the variable of an earlier loop."""
    return any(
        term in variables
        for bound in item.children
        for term in (terms_in(line, bound) if bound.type == "BUILT" else [line.text_of(bound)])
    )


def _range(line: Line, item: Node, outer: Bindings) -> range:
    """Only a range that varies may be empty, as `0..{n - 1}` is when n is 0."""
    end = item.children[1]
    if end.type == "BUILT" and is_negative(line, end, outer) and _varies(line, item, outer):
        return range(0)
    first, last = (natural_number(resolve(line, token, outer)) for token in item.children)
    if last < first and not _varies(line, item, outer):
        raise SpecError(
            f"the range {first}..{last} is empty",
            line.span(item.children[0]),
            f"put the smaller number first: {last}..{first}",
        )
    return range(first, last + 1)
