"""A `language` spec that gives a regular expression. It becomes a realtime machine."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from lark import Token

from tm2rnn.core.errors import Span, SpecError, span_of
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.core.names import cite
from tm2rnn.frontends.automata.expressions.recognizer import minimal_automaton
from tm2rnn.frontends.automata.expressions.syntax import Expression
from tm2rnn.frontends.automata.to_machine import build_recognizer
from tm2rnn.frontends.text import Line
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Clause, Example, Weight
from tm2rnn.specs.realtime import Realtime
from tm2rnn.specs.validation import check_distinct

_SURROGATE_PAIR = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_REPEAT_COUNTS = r"(?<![\\[])\{\w*+,?\w*+\}"
_PIECE = re.compile(rf"(\\\\|{_SURROGATE_PAIR})|({_REPEAT_COUNTS})|.", re.DOTALL)


def matching_machine(
    name: str,
    line: Line,
    quoted: Token,
    constants: Mapping[str, int],
    reads: Sequence[str],
    epsilon: Weight,
    examples: Sequence[Example],
) -> Machine | Realtime:
    check_distinct(reads, "a token")
    if long := next((token for token in reads if len(token) > 1), None):
        message = f"an expression reads single characters, and {cite(long)} has {len(long)}"
        raise SpecError(message, span_of(long), "put spaces between the tokens")
    expression = _expression(line, quoted, constants)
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


def _expression(line: Line, quoted: Token, constants: Mapping[str, int]) -> Expression:
    """As in all quotes, two backslashes stand for one. Any other escape is left for `re`."""
    first, last = quoted.start_pos or 0, (quoted.end_pos or 0) - 1
    text, columns = "", list[int]()
    for each in _PIECE.finditer(line.text, first + 1, last):
        piece = json.loads(f'"{each[0]}"') if each[1] else each[0]
        if each[2]:
            piece = re.sub(r"\w+", lambda name: str(constants.get(name[0], name[0])), piece)
        text += piece
        columns += (each.start() + min(at, len(each[0]) - 1) for at in range(len(piece)))
    columns.append(last)

    def span_of_characters(start: int, stop: int) -> Span:
        low, high = (columns[min(at, len(text))] for at in (start, stop))
        return line.span_at(low + 1, high - low)

    return Expression(text, span_of_characters)
