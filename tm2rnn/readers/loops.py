"""`for x in a b 0..4`, which repeats a line with each value in place of bare `x`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import TypeAlias

from lark import Token

from tm2rnn import limits
from tm2rnn.errors import Located, SpecError, located
from tm2rnn.exact import whole_number
from tm2rnn.names import cite
from tm2rnn.readers.syntax import Line, Node

Bindings: TypeAlias = Mapping[str, Located]


def resolve(line: Line, token: Token, bindings: Bindings) -> Located:
    # A quoted token still has its quotes here, so it never matches a variable.
    return bindings[token.value] if token.value in bindings else line.name(token)


def natural_number(text: Located) -> int:
    if not (text.isascii() and text.isdigit()):
        raise SpecError(
            f"expected a whole number, not {cite(text)}", text.span, "write one such as 0 or 12"
        )
    number = whole_number(text)
    if number > limits.COUNTER_CONSTANT:
        raise SpecError(f"this number is past the limit of {limits.COUNTER_CONSTANT:,}", text.span)
    return number


def count_repeats(line: Line, loops: Sequence[Node]) -> int:
    """How many copies the loops make. Checks them without making any."""
    copies = 1
    variables = set()
    for loop in loops:
        variable, *items = loop.children
        name = line.name(variable)
        if variable.type == "STRING" or name in variables:
            raise SpecError(
                f"{cite(name)} cannot be this loop's variable",
                name.span,
                "use a bare name that no other 'for' on the line has",
            )
        variables.add(name)
        copies *= sum(1 if isinstance(item, Token) else len(_range(line, item)) for item in items)
        if copies > limits.FOR_EXPANSION:
            raise SpecError(
                f"'for' would make at least {copies:,} copies of this line, "
                f"past the limit of {limits.FOR_EXPANSION:,}",
                name.span,
                "one guard can cover many values, as in 's in a b c', 's != a' or 'c > 0'",
            )
    return copies


def repeats(line: Line, loops: Sequence[Node]) -> Iterator[Bindings]:
    """The bindings of each copy. A loop's values may name the variables of earlier loops."""
    for choice in product(*(_values(line, loop.children[1:]) for loop in loops)):
        bindings: dict[str, Located] = {}
        for loop, value in zip(loops, choice, strict=True):
            bindings[loop.children[0].value] = (
                resolve(line, value, bindings) if isinstance(value, Token) else value
            )
        yield bindings


def _values(line: Line, items: Sequence[Token | Node]) -> Iterator[Token | Located]:
    for item in items:
        if isinstance(item, Token):
            yield item
        else:
            first, last = item.children
            span = line.span_at(first.column, last.end_column - first.column)
            yield from (located(str(number), span) for number in _range(line, item))


def _range(line: Line, item: Node) -> range:
    first, last = (natural_number(line.name(token)) for token in item.children)
    if last < first:
        raise SpecError(
            f"the range {first}..{last} is empty",
            line.span(item.children[0]),
            f"put the smaller number first: {last}..{first}",
        )
    return range(first, last + 1)
