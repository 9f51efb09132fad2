"""From an expression to its alphabet, and to its minimal automaton."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from re import _constants as ops

from tm2rnn.core import limits
from tm2rnn.core.budget import Budget, BudgetExceeded
from tm2rnn.core.errors import Diagnostic, SpecError
from tm2rnn.core.names import cite
from tm2rnn.frontends.automata.expressions.graph import Graph
from tm2rnn.frontends.automata.expressions.syntax import CharacterTest, Expression
from tm2rnn.frontends.automata.expressions.threads import determinize_graph
from tm2rnn.frontends.automata.minimizing import minimize
from tm2rnn.frontends.automata.pushdown import Pushdown

_ASCII = [chr(code) for code in range(128)]
_SURROGATES = range(0xD800, 0xE000)
_NEGATIVE_CLASSES = (ops.CATEGORY_NOT_DIGIT, ops.CATEGORY_NOT_SPACE, ops.CATEGORY_NOT_WORD)
_NEGATIVE_PIECE = r"\.|\[\^.*|\\[DSW]|\[.*\\[DSW].*"
_GIVE_TOKENS = "list the alphabet, in a line such as 'reads a b c'"


def minimal_automaton(expression: Expression, reads: Sequence[str] | None = None) -> Pushdown:
    """Without `reads`, the tokens are the characters that the expression names."""
    budget = Budget(limits.DERIVING_WORK)
    try:
        graph = Graph(expression, budget)
        tests = list(graph.written_tests.values())
        tokens = reads or _named_characters(expression, tests)
        automaton = minimize(determinize_graph(graph, tokens, budget))
    except BudgetExceeded:
        raise SpecError(
            f"this expression's automaton goes past the limit of {limits.DERIVED_STATES:,} "
            f"states, or of {limits.DERIVING_WORK:,} steps to build",
            expression.span,
            "it needs a state for each past that matters: '.*a.{40}' must recall 41 characters",
        ) from None
    expression.warnings.extend(_unread_literal(expression, tests, tokens))
    if not automaton.final:
        expression.warnings.append(Diagnostic("warning", "no string matches this", expression.span))
    return replace(automaton, is_open=not reads and all(map(_names_all_its_matches, tests)))


def _members(test: CharacterTest) -> list[tuple[object, int | tuple[int, int]]]:
    operation, argument = test.item
    return list(argument) if operation is ops.IN else [test.item]


def _names_all_its_matches(test: CharacterTest) -> bool:
    """A class such as \\d, or a letter in either case, also matches characters beyond ASCII."""
    is_listed = all(operation in (ops.LITERAL, ops.RANGE) for operation, _ in _members(test))
    return is_listed and not test.flags & re.IGNORECASE


def _named_characters(expression: Expression, tests: Sequence[CharacterTest]) -> list[str]:
    named: set[str] = set()
    for test in tests:
        candidates = set() if _names_all_its_matches(test) else set(_ASCII)
        for operation, argument in _members(test):
            if operation in (ops.ANY, ops.NOT_LITERAL, ops.NEGATE) or (
                operation is ops.CATEGORY and argument in _NEGATIVE_CLASSES
            ):
                span = expression.first(_NEGATIVE_PIECE)
                raise SpecError("what this matches depends on the alphabet", span, _GIVE_TOKENS)
            if operation is not ops.CATEGORY:
                low, high = argument if isinstance(argument, tuple) else (argument, argument)
                codes = range(low, high + 1)[: limits.SYMBOLS + len(_SURROGATES) + 1]
                candidates.update(chr(code) for code in codes if code not in _SURROGATES)
        candidates |= {each.swapcase() for each in candidates}
        named.update(filter(test.matcher(), candidates))
        if len(named) > limits.SYMBOLS:
            message = f"this names more than the limit of {limits.SYMBOLS:,} characters"
            raise SpecError(message, expression.span, _GIVE_TOKENS)
    return sorted(named)


def _unread_literal(
    expression: Expression, tests: Sequence[CharacterTest], tokens: Sequence[str]
) -> Iterator[Diagnostic]:
    known = set(tokens)
    for test, (operation, code) in ((x, y) for x in tests for y in _members(x)):
        character = chr(code) if operation is ops.LITERAL and isinstance(code, int) else None
        if character and character not in known and _names_all_its_matches(test):
            span = expression.first(rf"\\?{re.escape(character)}")
            message = f"{cite(character)} is not a token, so it never matches"
            yield Diagnostic("warning", message, span, "add it after 'reads'")
            return
