"""Parses each *shape* of line once. A large machine has thousands of lines, but few shapes.

A line's shape is its text with the names crossed out and every digit made 0:

    carry12, t = 1 -> done, left t        xxxxxxx, x = 0 -> xxxx, left x

The grammar of machines cannot tell the two apart, so the shape's tree serves for the line. Its
tokens have the right kinds and places, and `Line.text_of` says what is written there.
"""

import re
from contextlib import suppress
from functools import cache, lru_cache

from lark import UnexpectedInput

from tm2rnn.frontends.language.machine_hints import explain
from tm2rnn.frontends.language.syntax import Node, parse_line, parser_for
from tm2rnn.frontends.text import Line

_ZEROS = str.maketrans("123456789", "0" * 9)
# A longer line is seldom repeated, and its tree would sit in the cache.
_LONGEST_SHAPE = 200


def parse_machine_line(line: Line) -> Node:
    if len(line.text) <= _LONGEST_SHAPE:
        with suppress(UnexpectedInput):  # The message must quote the line itself.
            return _parse_shape(_shape_of(line.text))
    return parse_line("machine", line, explain)


def _shape_of(text: str) -> str:
    return _names().sub(lambda name: "x" * len(name[0]), text).translate(_ZEROS)


@cache
def _names() -> re.Pattern[str]:
    """Words other than keywords. One that begins with a digit may be part of a number: 1e-9."""
    patterns = (terminal.pattern.value for terminal in parser_for("machine").terminals)
    keywords = "|".join(filter(str.isalpha, patterns))
    return re.compile(rf"\b(?=[A-Za-z_])(?!(?:{keywords})\b)\w+", re.ASCII)


@lru_cache(maxsize=1_024)
def _parse_shape(shape: str) -> Node:
    return parser_for("machine").parse(shape)
