"""The `language` kind: a pattern of blocks such as `a^n b^n`, or else a regular expression."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from lark import Token

from tm2rnn.core.errors import Diagnostic, Located, Span, SpecError, located
from tm2rnn.core.names import cite
from tm2rnn.frontends.language.braces import Bindings
from tm2rnn.frontends.language.loops import natural_number, resolve, resolve_number
from tm2rnn.frontends.language.syntax import Node, parse_statement
from tm2rnn.frontends.text import Definitions, Line
from tm2rnn.specs.language import Language
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import DEFAULT_EPSILON, Block, Example, Weight
from tm2rnn.specs.realtime import Realtime

_STATEMENTS = {
    "language": "language NAME",
    "strings": "strings a^n b^(2n + m + 1) where m >= 1, n ~ geometric 0.3",
    "matches": 'matches "(a|b)*abb"',
    "reads": "reads a b c",
    "epsilon": "epsilon 1e-9",
    "example": 'example "aabb"',
}
_PATTERNS = ("strings", "matches")
_SHORTEST_WORD = 4


def read_language(lines: Sequence[Line], bindings: Bindings) -> Language | Realtime | Machine:
    single: dict[str, tuple[Line, Node]] = {}
    defined = Definitions()
    examples = []
    reads: list[Located] = []
    for line in lines:
        keyword = line.first_word()
        statement = parse_statement("language", line, _STATEMENTS, _explain)
        if keyword == "example":
            examples.append(Example(line.name(statement.children[0])))
        elif keyword == "reads":
            reads += map(line.name, statement.children)
        else:
            defined.add("the pattern" if keyword in _PATTERNS else f"'{keyword}'", keyword)
            single[keyword] = line, statement
    if single.keys().isdisjoint(_PATTERNS):
        hint = f"add a line such as 'strings a^n b^n', or '{_STATEMENTS['matches']}'"
        raise SpecError("this language has no pattern", lines[0].first_word().span, hint)

    def only_word(keyword: str) -> Located:
        line, statement = single[keyword]
        return line.name(statement.children[0])

    epsilon = only_word("epsilon") if "epsilon" in single else DEFAULT_EPSILON
    if "matches" in single:
        from tm2rnn.frontends.language.matches import matching_machine

        line, matches = single["matches"]
        name = only_word("language")
        return matching_machine(name, line, matches.children[0], bindings, reads, epsilon, examples)
    if reads:
        hint = "the tokens of 'strings' are those of its blocks, so remove this line"
        raise SpecError("'reads' goes with 'matches'", reads[0].span, hint)
    line, strings = single["strings"]
    blocks, *bounds = strings.children
    lower_bounds: dict[str, int] = {}
    chances: dict[str, Weight] = {}
    for bound in bounds:
        variable, value = (
            line.name(bound.children[0]),
            resolve_number(line, bound.children[1], bindings),
        )
        defined.add("this", variable, f"{bound.data} {variable}")
        if bound.data == "geometric":
            chances[variable] = value
        else:
            lower_bounds[variable] = natural_number(value)
    return Language(
        only_word("language"),
        blocks=tuple(_block(line, block, bindings) for block in blocks.children),
        lower_bounds=lower_bounds,
        stopping_chances=chances,
        epsilon=epsilon,
        examples=tuple(examples),
        warnings=tuple(_joined_symbols(line, blocks.children)),
    )


def _joined_symbols(line: Line, blocks: Sequence[Node]) -> Iterator[Diagnostic]:
    """Warns of `ab^n`, which nearly always means `a b^n`, but not of `open^n close^n`."""
    symbols = [block.children[0] for block in blocks]
    sizes = [len(line.name(symbol)) for symbol in symbols]
    if min(sizes) > 1 and max(sizes) >= _SHORTEST_WORD:
        return
    for symbol, size in zip(symbols, sizes, strict=True):
        if size > 1 and symbol.type == "WORD":
            name, span = line.name(symbol), _block_span(line, symbol)
            power = line.text[symbol.end_pos : span.column - 1 + span.width]
            yield Diagnostic(
                "warning",
                f"{cite(name)} is one token, not {size}",
                name.span,
                f"put spaces between symbols, as in '{' '.join(name)}{power}'; "
                "or, to keep it one token, put it in quotes",
            )


def _explain(line: Line, mistake: Span) -> str | None:
    if line.first_word() != "strings":
        return None
    if line.text[mistake.column - 1 :].startswith("-"):
        return "an exponent is a sum, with no minus; write 'a^n b^(n + 1)' for 'a^(n - 1) b^n'"
    if "where" in line.text[: mistake.column]:
        return "give each variable its own bound, as in 'where n >= 1, m >= 1, n ~ geometric 0.3'"
    return None


def _block(line: Line, block: Node, bindings: Bindings) -> Block:
    symbol, *exponent = block.children
    amounts: Counter[str] = Counter()
    for variable, amount in _terms(line, exponent[0], bindings) if exponent else [("", 1)]:
        amounts[variable] += amount
    constant = amounts.pop("", 0)
    return Block(line.name(symbol), constant, dict(+amounts), _block_span(line, symbol))


def _block_span(line: Line, symbol: Token) -> Span:
    rest = re.match(r"\s*\^\s*(\([^)]*\)|\{[^}]*\}|[^\s#]+)", line.text[symbol.end_pos :])
    return line.span_at(symbol.column or 1, len(symbol) + (rest.end() if rest else 0))


def _terms(line: Line, exponent: Token | Node, bindings: Bindings) -> Iterator[tuple[str, int]]:
    """Each term's variable, which is "" for a number, and its coefficient."""
    terms = [[exponent]] if isinstance(exponent, Token) else [t.children for t in exponent.children]
    for tokens in terms:
        span = line.span(tokens[0])
        text = "".join(resolve(line, x, bindings) if x.type == "COMPUTED" else x for x in tokens)
        variable = text.lstrip("0123456789")
        amount = natural_number(located(text.removesuffix(variable) or "1", span))
        if variable in bindings.constants:
            total = located(str(amount * bindings.constants[variable]), span)
            variable, amount = "", natural_number(total)
        yield located(variable, span), amount
