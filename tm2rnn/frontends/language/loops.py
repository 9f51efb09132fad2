"""`for x in a b 0..4`, which makes a copy of its line for each value of the variable `x`."""

from collections.abc import Collection, Iterator, Sequence

from lark import Token

from tm2rnn.core import limits
from tm2rnn.core.errors import Located, SpecError, did_you_mean, located, renamed
from tm2rnn.core.exact import whole_number
from tm2rnn.core.names import cite
from tm2rnn.frontends.language.braces import Bindings, built_name, is_digits, signed_value, terms_in
from tm2rnn.frontends.language.syntax import Node, subtrees
from tm2rnn.frontends.text import Line

BRACED = ("BUILT", "COMPUTED", "INDEXED")


def loops_of(statement: Node) -> list[Node]:
    return [each for each in subtrees(statement) if each.data == "loop"]


def resolve(line: Line, token: Token, bindings: Bindings) -> Located:
    """The name that a token stands for in one copy of its line."""
    if token.type in BRACED:
        return built_name(line, token, bindings)
    # A quoted token still has its quotes here, so it never matches a variable.
    if bindings.variables and (word := line.text_of(token)) in bindings.variables:
        value = bindings.variables[word]
        # A mistake with an argument shows where it is used, and then the call.
        return located(value, line.span(token)) if line.call else value
    return line.name(token)


def resolve_store(line: Line, token: Token, bindings: Bindings) -> Located:
    """The same where a store is due. The bare name of a procedure's own store is a variable."""
    name = resolve(line, token, bindings)
    is_own = name in bindings.own_stores and line.text_of(token) not in bindings.variables
    return renamed(name, bindings.own_stores[name]) if is_own else name


def resolve_number(line: Line, token: Token, bindings: Bindings) -> Located:
    """The same where a number is due, so that a constant needs no braces."""
    if (word := line.text_of(token)) in bindings.constants and word not in bindings.variables:
        return located(str(bindings.constants[word]), line.span(token))
    return resolve(line, token, bindings)


def natural_number(text: Located) -> int:
    if not is_digits(text):
        hint = f"write one such as 0 or 12; or add a line 'const {text} = 12', and write {{{text}}}"
        raise SpecError(f"expected a whole number, not {cite(text)}", text.span, hint)
    number = whole_number(text)
    if number > limits.COUNTER_CONSTANT:
        raise SpecError(f"this number is past the limit of {limits.COUNTER_CONSTANT:,}", text.span)
    return number


def count_repeats(line: Line, loops: Sequence[Node], outer: Bindings) -> int:
    """Checks the loops and counts their copies, without expanding them unless a range varies."""
    variables: set[str] = set()
    copies = 1
    for depth, loop in enumerate(loops):
        variable, *items = loop.children
        name = line.name(variable)
        if variable.type in ("STRING", *BRACED) or name in variables:
            raise SpecError(
                f"{cite(name)} cannot be this loop's variable",
                name.span,
                "use a bare name that no other 'for' on the line has",
            )
        if any(_varies(line, item, variables) for item in subtrees(loop)):
            _refuse_too_many_terms(line, loops[: depth + 1], copies)
            copies = sum(_count(line, items, each) for each in repeats(line, loops[:depth], outer))
        else:
            copies *= _count(line, items, outer)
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
        return len(terms_in(line, node)) if node.type in BRACED else 0
    return (
        sum(count_terms(line, child) for child in node.children if child) if "{" in line.text else 0
    )


def repeats(line: Line, loops: Sequence[Node], outer: Bindings) -> Iterator[Bindings]:
    """The bindings of each copy. A loop's values may use the variables of earlier loops."""
    unfinished = [(0, outer)]
    while unfinished:
        depth, bindings = unfinished.pop()
        if depth == len(loops):
            yield bindings
            continue
        variable, *items = loops[depth].children
        name, values = line.text_of(variable), reversed(list(listed_values(line, items, bindings)))
        unfinished += ((depth + 1, bindings.with_variable(name, value)) for value in values)


def _refuse_too_many_terms(line: Line, loops: Sequence[Node], copies: int) -> None:
    """Counting a varying range means evaluating it for each copy, so that work has a limit too."""
    terms = sum(len(loop.children) + count_terms(line, loop) for loop in loops)
    if copies * terms * len(loops) > limits.BRACES_TERMS:
        message = f"these ranges take more than the limit of {limits.BRACES_TERMS:,} terms"
        raise SpecError(message, line.span(loops[-1].children[0]))


def _count(line: Line, items: Sequence[Token | Node], outer: Bindings) -> int:
    return sum(1 if isinstance(x, Token) else len(_spread(line, x, outer)) for x in items)


def listed_values(line: Line, items: Sequence[Token | Node], outer: Bindings) -> Iterator[Located]:
    for item in items:
        if isinstance(item, Token):
            yield resolve(line, item, outer)
        else:
            first, last = item.children[0], item.children[-1]
            span = line.span_at(first.column, last.end_column - first.column)
            yield from (located(str(value), span) for value in _spread(line, item, outer))


def _spread(line: Line, item: Node, outer: Bindings) -> Sequence[int | str]:
    return _range(line, item, outer) if item.data == "range" else _symbols(line, item, outer)


def _varies(line: Line, item: Node, names: Collection[str]) -> bool:
    """Whether the item's values depend on one of these names."""
    return any(
        term in names
        for bound in item.children
        for term in (terms_in(line, bound) if bound.type in BRACED else [line.text_of(bound)])
    )


def _range(line: Line, item: Node, outer: Bindings) -> range:
    """Only a range that varies may be empty, as `0..{n - 1}` is when n is 0."""
    end = item.children[1]
    may_be_empty = _varies(line, item, outer.variables) or _varies(line, item, outer.constants)
    if may_be_empty and end.type in BRACED and (signed_value(line, end, outer) or 0) < 0:
        return range(0)
    first, last = (natural_number(resolve_number(line, token, outer)) for token in item.children)
    if last < first and not may_be_empty:
        raise SpecError(
            f"the range {first}..{last} is empty",
            line.span(item.children[0]),
            f"put the smaller number first: {last}..{first}",
        )
    return range(first, last + 1)


def _symbols(line: Line, item: Node, outer: Bindings) -> list[str]:
    """Those that all the stores have, apart from blanks."""
    alphabets = []
    for name in (resolve_store(line, token, outer) for token in item.children):
        if not ((store := outer.stores.get(name)) and store.kind.has_symbols):
            hint = did_you_mean(name, outer.stores.keys() - {name}) or "declare it first"
            raise SpecError(f"{cite(name)} is no stack, queue or tape", name.span, hint)
        if store.other:
            message = f"the alphabet of {cite(name)} is open, so its symbols cannot be listed"
            raise SpecError(message, name.span, "declare them all, in place of 'other'")
        alphabets.append([x for x in store.symbols if x != getattr(store, "blank", None)])
    common = set(alphabets[0]).intersection(*alphabets[1:])
    return [symbol for symbol in alphabets[0] if symbol in common]


def declared_name(line: Line, token: Token, bindings: Bindings) -> Located:
    """For a unit or a variable, which a constant of the same name would hide in a sum."""
    if (name := resolve(line, token, bindings)) in bindings.constants:
        raise SpecError(f"{cite(name)} is a constant", name.span, "choose another name")
    return name
