"""JFLAP's grammars and regular expressions, once their text has been split into symbols."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate

from tm2rnn.core.errors import Diagnostic, Span, SpecError
from tm2rnn.core.names import cite
from tm2rnn.frontends.automata.common import SPACE_IS_A_SYMBOL
from tm2rnn.frontends.automata.expressions.recognizer import minimal_automaton
from tm2rnn.frontends.automata.expressions.syntax import Expression
from tm2rnn.frontends.automata.grammars.model import Grammar, Production, Symbol
from tm2rnn.frontends.automata.grammars.routes import build_parser, check_grammar_size
from tm2rnn.frontends.automata.grammars.unrestricted import Rewrite, rewriting_machine
from tm2rnn.frontends.automata.jflap.xml_nodes import Element
from tm2rnn.frontends.automata.to_machine import build_recognizer
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.realtime import Realtime

# JFLAP's preferences choose which sign is the empty string, and the file does not record them.
_OPERATORS = {"+": "|", "(": "(?:", ")": ")", "*": "*"}
_OPERATORS |= dict.fromkeys("!λεΛ", "(?:)") | dict.fromkeys("ø∅", "(?!)")
_OTHER_OPERATORS = {
    "|": "union is written +",
    "∪": "union is written +",
    " ": "a space is a symbol like any other, so remove it unless it is meant",
    "?": "write (x+!) for an optional x",
    "^": "write xx* for one or more x",
}
_SYNTAX = "+ is union, * repeats, and ! is the empty string, as in (a+b)*(c+!)"


def grammar_recognizer(
    name: str,
    rewrites: Sequence[Rewrite],
    start: str,
    variables: Collection[str],
    warnings: Sequence[Diagnostic] = (),
) -> Machine | Realtime:
    check_grammar_size(sum(len(x.left) + len(x.right) for x in rewrites), rewrites[0].span)
    if any(len(each.left) > 1 or each.left[0] not in variables for each in rewrites):
        tokens = sorted({x for y in rewrites for x in (*y.left, *y.right) if x not in variables})
        return rewriting_machine(name, rewrites, start, tokens, warnings)

    def symbol(text: str) -> Symbol:
        return Symbol(text) if text in variables else Symbol.token(text)

    productions = [Production(symbol(x[0]), tuple(map(symbol, y)), at) for x, y, at in rewrites]
    defined = {each.left for each in productions}
    lacking = ((x, y) for x in productions for y in x.right if not (y.tokens or y in defined))
    if found := next(lacking, None):
        message = f"the variable {cite(found[1].name)} has no production, so this never applies"
        warnings = [*warnings, Diagnostic("warning", message, found[0].span)]
    return build_parser(name, Grammar(Symbol(start), productions), warnings, SPACE_IS_A_SYMBOL)


def expression_recognizer(
    name: str, element: Element, symbols: Sequence[str]
) -> Machine | Realtime:
    """Each symbol is given a character of its own, so that the expression can be Python's."""
    _check_syntax(element, symbols)
    tokens = sorted(set(symbols) - _OPERATORS.keys())
    stand_in = {token: chr(0x10000 + number) for number, token in enumerate(tokens)}
    text = "".join(_OPERATORS.get(symbol) or stand_in[symbol] for symbol in symbols)
    expression = Expression(re.sub(r"\*+", "*", text), lambda *_: element.span)
    automaton = minimal_automaton(expression)
    token_of = {character: token for token, character in stand_in.items()}
    moves = {
        state: [replace(move, tokens=tuple(token_of[x] for x in move.tokens)) for move in each]
        for state, each in automaton.moves.items()
    }
    if odd := next((symbol for symbol in symbols if symbol in _OTHER_OPERATORS), None):
        message, span = (
            f"JFLAP reads {cite(odd)} as a symbol",
            _place(element, symbols, symbols.index(odd)),
        )
        expression.warnings.append(Diagnostic("warning", message, span, _OTHER_OPERATORS[odd]))
    return build_recognizer(
        name, replace(automaton, moves=moves, tokens=tokens), expression.warnings
    )


def _check_syntax(element: Element, symbols: Sequence[str]) -> None:
    if not symbols:
        raise SpecError("this expression is empty", element.span, _SYNTAX)
    depths = accumulate((symbol == "(") - (symbol == ")") for symbol in symbols)
    for at, (before, symbol, depth) in enumerate(
        zip(["(", *symbols], symbols, depths, strict=False)
    ):
        is_last = at == len(symbols) - 1
        if depth < 0 or (is_last and depth):
            problem = "the brackets do not match"
        elif (before in ("(", "+") and symbol in ("+", "*", ")")) or (is_last and symbol == "+"):
            problem = f"something is missing beside this {cite(symbol)}"
        else:
            continue
        raise SpecError(problem, _place(element, symbols, at), _SYNTAX)


def _place(element: Element, symbols: Sequence[str], at: int) -> Span:
    """That of one symbol, if the text stands unescaped just after the element's tag."""
    span = element.span
    if not span.line_text.startswith("".join(symbols), span.column - 1 + span.width):
        return span
    column = span.column + span.width + sum(map(len, symbols[:at]))
    return replace(span, column=column, width=len(symbols[at]))
