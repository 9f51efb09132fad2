"""YAML as nodes, within limits, and its scalars as the text that JavaScript would make of them.

Nothing is constructed, so a tag can run no code.
"""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import reduce
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from tm2rnn import limits
from tm2rnn.errors import Diagnostic, Located, Span, SpecError, located
from tm2rnn.names import cite

_UNTYPED = "?"
_STANDARD = "tag:yaml.org,2002:"
_TAGS = {_UNTYPED, *(_STANDARD + name for name in ("str", "seq", "map", "int", "float", "null"))}
_NULLS = ("", "~", "null", "Null", "NULL")
_BOOLEANS = ("true", "True", "TRUE", "false", "False", "FALSE")
_LONGEST_NUMBER = 150
_CHARACTERS_OF_A_NODE = 16
_BLANKS = re.compile(r"[ \t]*")
_SPELLINGS: list[tuple[str, Callable[[str], float]]] = [
    (r"0b[01_]*[01][01_]*|0x[0-9a-fA-F_]*[0-9a-fA-F][0-9a-fA-F_]*", lambda text: int(text, 0)),
    (r"0(_*[0-7][0-7_]*)?", lambda text: int(text, 8)),
    (r"[1-9][0-9_]*", float),
    (r"([0-9][0-9_]*\.[0-9_]*|\._*[0-9][0-9_]*)([eE][-+][0-9]+)?", float),
    (
        r"[1-9][0-9_]*(:[0-5]?[0-9])+",
        lambda text: reduce(lambda high, low: 60 * high + low, map(float, text.split(":"))),
    ),
]


class Document:
    """`place` turns a line, a column and a width in the text, all from 0, into a span."""

    def __init__(self, text: str, place: Callable[[int, int, int], Span]) -> None:
        self._place = place
        try:
            self.root: Node | None = _Composer(text, self).get_single_node()
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            raise SpecError(
                f"this is not valid YAML: {' '.join(filter(None, [error.context, error.problem]))}",
                place(mark.line, mark.column, 1) if mark else None,
                "indent with spaces, and put quotes round a symbol such as '#', '*' or ':'",
            ) from None
        except yaml.reader.ReaderError as error:
            before = text[: error.position].split("\n")
            span = place(len(before) - 1, len(before[-1]), 1)
            raise SpecError("YAML does not allow this character", span, "remove it") from None

    def span(self, part: Any) -> Span:
        """Of a node or an event."""
        start, end = part.start_mark, part.end_mark
        width = end.column - start.column if end.line == start.line else 1
        return self._place(start.line, start.column, max(width, 1))

    def text(self, node: Node) -> Located:
        """As JavaScript's `String` gives it, once js-yaml has typed it."""
        if isinstance(node, MappingNode):
            raise SpecError("expected a name or a symbol here, not a mapping", self.span(node))
        if isinstance(node, SequenceNode):
            text = ",".join("" if is_null(item) else self.text(item) for item in node.value)
        else:
            text = node.value if is_string(node) else _typed(node.value)
        if re.search(r"[\ud800-\udfff]", text):
            raise SpecError("this text has a bad escape", self.span(node), "write the character")
        return located(text, self.span(node))

    def entries(self, node: Node | None, what: str) -> dict[Located, Node]:
        """A mapping's values by key, with any that `<<` merges in. Null counts as empty."""
        if node is None or is_null(node):
            return {}
        if not isinstance(node, MappingNode):
            hint = "write 'key: value' on each line, with a space after the colon"
            raise SpecError(f"{what} must be a mapping", self.span(node), hint)
        merged: dict[Located, Node] = {}
        own: dict[Located, Node] = {}
        for key_node, value in node.value:
            key = self.text(key_node)
            if key == "<<" and key_node.tag == _UNTYPED:
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    merged = self.entries(source, "what '<<' merges") | merged
            elif key in own:
                first = Diagnostic(
                    "note", "first given here", next(k for k in own if k == key).span
                )
                raise SpecError(f"{cite(key)} is given twice", key.span, "keep one", first)
            else:
                own[key] = value
        return merged | own


def is_null(node: Node) -> bool:
    return _may_be_typed(node) and node.value in _NULLS


def is_string(node: Node) -> bool:
    if not _may_be_typed(node):
        return isinstance(node, ScalarNode)
    return node.value not in (*_NULLS, *_BOOLEANS) and _number(node.value) is None


def _may_be_typed(node: Node) -> bool:
    return isinstance(node, ScalarNode) and node.tag != _STANDARD + "str"


def _typed(written: str) -> str:
    number = _number(written)
    if number is None:
        return "null" if written in _NULLS else written.lower()
    exact = Decimal(repr(number + 0.0)).normalize()
    return f"{exact:f}" if number == 0 or 1e-6 <= abs(number) < 1e21 else f"{exact:e}"


def _number(written: str) -> float | None:
    """By YAML 1.1, in which a leading 0 means octal. A very long number stays text."""
    digits = written[1:] if written.startswith(("+", "-")) else written
    for pattern, value in _SPELLINGS if len(digits) <= _LONGEST_NUMBER else ():
        if re.fullmatch(pattern, digits):
            return float(value(digits.replace("_", ""))) * (-1 if written[0] == "-" else 1)
    return None


class _Composer(yaml.BaseLoader):
    def __init__(self, text: str, document: Document) -> None:
        super().__init__(text)
        self._document = document
        self._is_in_a_plain_scalar = False
        self._depth = self._deepest = self._nodes = 0
        self._extents: dict[Node, tuple[int, int]] = {}
        """Of each finished node with an anchor: its nodes and its depth, aliases expanded."""

    def resolve(self, kind: type[Node], value: str | None, implicit: Any) -> str:
        is_quoted = kind is ScalarNode and not implicit[0]
        return _STANDARD + "str" if is_quoted else _UNTYPED

    def scan_to_next_token(self) -> None:
        """As js-yaml does, allows tabs anywhere but in the indentation."""
        super().scan_to_next_token()
        while self.peek() == "\t":
            before = self.buffer[self.pointer - self.column : self.pointer]
            blanks = _BLANKS.match(self.buffer, self.pointer)
            assert blanks
            if not (before.strip() or self.flow_level or self.buffer[blanks.end()] in "#\n\0"):
                return
            self.forward(len(blanks[0]))
            super().scan_to_next_token()

    def scan_plain(self) -> Any:
        """As js-yaml does, lets a name such as `even?` stand inside brackets."""
        self._is_in_a_plain_scalar = True
        token = super().scan_plain()
        self._is_in_a_plain_scalar = False
        return token

    def peek(self, index: int = 0) -> str:
        character: str = self.buffer[self.pointer + index]
        return "a" if character == "?" and self._is_in_a_plain_scalar else character

    def compose_node(self, parent: Node | None, index: Any) -> Node:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if isinstance(event, yaml.AliasEvent):
            node = super().compose_node(parent, index)
            if node not in self._extents:
                raise SpecError("this alias is inside its own anchor", self._document.span(event))
            self._count(*self._extents[node], event)
            return node
        if event.tag not in (None, "!", *_TAGS):
            span = self._document.span(event)
            raise SpecError(f"the tag {cite(event.tag)} has no meaning here", span, "remove it")
        self.anchors.pop(event.anchor, None)  # An anchor's name may be used again.
        nodes, deepest, self._deepest = self._nodes, self._deepest, 0
        self._count(1, 1, event)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if event.anchor:
            self._extents[node] = self._nodes - nodes, self._deepest - self._depth
        self._deepest = max(self._deepest, deepest)
        return node

    def _count(self, nodes: int, depth: int, event: Any) -> None:
        # A long scalar counts as many nodes, or aliases could repeat it without bound.
        self._nodes += nodes + len(getattr(event, "value", "")) // _CHARACTERS_OF_A_NODE
        self._deepest = max(self._deepest, self._depth + depth)
        if self._deepest > limits.NESTING:
            message = f"this nests past the limit of {limits.NESTING} levels"
            raise SpecError(message, self._document.span(event))
        if self._nodes > limits.YAML_NODES:
            raise SpecError(
                f"with its aliases expanded, this is past the limit of {limits.YAML_NODES:,} nodes",
                self._document.span(event),
            )
