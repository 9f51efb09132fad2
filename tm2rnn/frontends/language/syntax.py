"""Parses one line by a grammar, and reports a mistake in the words of the spec's author."""

from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any, Protocol

from lark import Lark, UnexpectedCharacters, UnexpectedToken

from tm2rnn.core.errors import Located, Span, SpecError, did_you_mean
from tm2rnn.core.names import RESERVED, cite, in_quotes
from tm2rnn.frontends.text import Line


class Node(Protocol):
    """A node of Lark's tree. Which children are tokens and which are nodes is up to the grammar."""

    data: str
    children: list[Any]


def subtrees(node: Node) -> list[Node]:
    return [child for child in node.children if child and not isinstance(child, str)]


@cache
def parser_for(grammar: str) -> Lark:
    lexer = "basic" if grammar == "machine" else "contextual"
    return Lark.open_from_package(
        "tm2rnn.grammars", f"{grammar}.lark", parser="lalr", lexer=lexer, regex=True
    )


def parse_statement(
    grammar: str,
    line: Line,
    examples: Mapping[str, str],
    explain: Callable[[Line, Span], str | None] = lambda line, span: None,
) -> Node:
    """Parses a line that begins with a keyword. That keyword's example is the default hint."""
    if (keyword := line.first_word()) not in examples:
        raise unknown_word("statement", keyword, examples)
    usage = f"this statement is written like '{examples[keyword]}'"
    return parse_line(grammar, line, lambda line, span: explain(line, span) or usage)


def parse_line(grammar: str, line: Line, explain: Callable[[Line, Span], str]) -> Node:
    """`explain` returns a hint for a mistake at the span, or raises a better error."""
    try:
        return parser_for(grammar).parse(line.text)
    except UnexpectedCharacters as error:
        raise _stray_character(line, error.column, explain) from None
    except UnexpectedToken as error:
        token = error.token
        at_end = token.type == "$END"
        span = line.span_at(token.end_column or 1) if at_end else line.span(token)
        hint = explain(line, span)
        if at_end and line.text[span.column - 1 :].lstrip().startswith("#"):
            hint += "; '#' begins a comment, so as a symbol it needs quotes"
        if token in RESERVED and token != "empty":
            hint += f"; as a name, {cite(token)} is written {in_quotes(token)}"
        message = "this line ends too soon" if at_end else f"did not expect {cite(token)} here"
        raise SpecError(message, span, hint) from None


def _stray_character(line: Line, column: int, explain: Callable[[Line, Span], str]) -> SpecError:
    character, span = line.text[column - 1], line.span_at(column)
    if character in "'\"":
        return SpecError("this quote is never closed", span, f"end the text with {character}")
    if character in "‘’“”":
        return SpecError("curly quotes do not quote", span, "use straight ones: ' or \"")
    hint = explain(line, span)
    if line.text.startswith(("//", ";"), column - 1):
        hint = "comments begin with #"
    elif character == "→":
        hint = "the arrow is typed ->"
    else:
        hint += f"; or, if it is part of a name or symbol, {in_quotes(character)} needs quotes"
    return SpecError(f"did not expect {cite(character)} here", span, hint)


def unknown_word(what: str, word: Located, known: Collection[str]) -> SpecError:
    return SpecError(
        f"unknown {what} {cite(word)}",
        word.span,
        did_you_mean(word, known) or f"the {what}s are {', '.join(known)}",
    )
