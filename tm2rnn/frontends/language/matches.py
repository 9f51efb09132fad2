"""A `language` spec that gives a regular expression. It becomes a realtime machine."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from lark import Token

from tm2rnn.core.errors import Span, SpecError, span_of
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.core.names import cite
from tm2rnn.frontends.automata.expressions.recognizer import minimal_automaton
from tm2rnn.frontends.automata.expressions.syntax import Expression
from tm2rnn.frontends.automata.to_machine import build_recognizer
from tm2rnn.frontends.language.braces import Bindings, constant_value
from tm2rnn.frontends.text import Line
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Clause, Example, Weight
from tm2rnn.specs.realtime import Realtime
from tm2rnn.specs.validation import check_distinct

_SURROGATE_PAIR = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_CHARACTER = re.compile(rf"(\\\\|{_SURROGATE_PAIR})|.", re.DOTALL)
# An escape, a class, or else the one or two counts of a repeat.
_COUNTS = re.compile(r"\\N\{[^}]*+\}|\\.|\[\^?\]?(?:\\.|[^\]])*+\]?|\{([^{},]++)?,?([^{},]++)?\}")


def matching_machine(
    name: str,
    line: Line,
    quoted: Token,
    bindings: Bindings,
    reads: Sequence[str],
    epsilon: Weight,
    examples: Sequence[Example],
) -> Machine | Realtime:
    check_distinct(reads, "a token")
    if long := next((token for token in reads if len(token) > 1), None):
        message = f"an expression reads single characters, and {cite(long)} has {len(long)}"
        raise SpecError(message, span_of(long), "put spaces between the tokens")
    expression = _expression(line, quoted, bindings)
    automaton = minimal_automaton(expression, reads)
    spec = build_recognizer(name, automaton, expression.warnings)
    if isinstance(spec, Machine):
        return replace(spec, examples=tuple(examples))
    predictions = []
    for state, moves in automaton.moves.items():
        viable = [
            *sorted(x for move in moves for x in move.tokens),
            *[BOUNDARY] * (state in automaton.final),
        ]
        predictions += [Clause(state, (), dict.fromkeys(viable, 1))] * bool(viable)
    return replace(spec, predict=tuple(predictions), epsilon=epsilon, examples=tuple(examples))


def _expression(line: Line, quoted: Token, bindings: Bindings) -> Expression:
    """As in all quotes, two backslashes stand for one. Any other escape is left for `re`."""
    first, last = quoted.start_pos or 0, (quoted.end_pos or 0) - 1
    pieces = list(_CHARACTER.finditer(line.text, first + 1, last))
    columns = [*(each.start() for each in pieces), last]
    text = "".join(json.loads(f'"{each[0]}"') if each[1] else each[0] for each in pieces)
    # Without constants, `re` takes such braces for plain characters.
    for found in reversed(list(_COUNTS.finditer(text))) if bindings.constants else ():
        for start, stop in (found.span(x) for x in (2, 1) if found[x]):
            count = str(constant_value(line, text[start:stop], columns[start] + 1, bindings))
            text = text[:start] + count + text[stop:]
            columns[start:stop] = [columns[start]] * len(count)

    def span_of_characters(start: int, stop: int) -> Span:
        low, high = (columns[min(at, len(text))] for at in (start, stop))
        return line.span_at(low + 1, high - low)

    return Expression(text, span_of_characters)
