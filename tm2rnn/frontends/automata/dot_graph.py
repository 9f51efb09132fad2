"""Graphviz's DOT, as nodes and edges with their attributes."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise, product
from typing import Any, NamedTuple, TypeAlias

from lark import Lark, UnexpectedInput, UnexpectedToken

from tm2rnn.core import limits
from tm2rnn.core.errors import Located, Span, SpecError, located
from tm2rnn.core.names import cite
from tm2rnn.frontends.automata.common import check_rule_count
from tm2rnn.frontends.text import Line, SourceText

Attributes: TypeAlias = dict[str, Located]

_ESCAPE = re.compile(r'\\(["\n\\])')
_HTML_TAG = re.compile(r"<[^<>]*>")


class Edge(NamedTuple):
    source: Located
    target: Located
    attributes: Attributes

    @property
    def label(self) -> Located:
        return self.attributes.get("label") or self.attributes.get("xlabel") or Located()

    def as_drawn(self) -> "Edge":
        """With `dir=back`, the arrow points at the source."""
        is_back = self.attributes.get("dir") == "back"
        return Edge(self.target, self.source, self.attributes) if is_back else self


@dataclass
class DotGraph:
    span: Span
    nodes: dict[Located, Attributes] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)


@cache
def _parser() -> Lark:
    return Lark.open_from_package("tm2rnn.grammars", "dot.lark", parser="lalr", lexer="basic")


def read_dot(source: SourceText) -> DotGraph:
    lines = source.lines()
    if len(source.text) > limits.DOT_BYTES:
        limit = f"{limits.DOT_BYTES // limits.MIB} MiB"
        raise SpecError(f"{source.filename} is past the limit of {limit} for DOT")
    try:
        tree = _parser().parse("\n".join(line.text for line in lines))
    except UnexpectedInput as error:
        raise _mistake(error, lines) from None
    is_strict = bool(tree.children) and tree.children[0] == "strict"
    builder = _Builder(lines, is_strict)
    builder.add_all(tree.children, {}, {}, 0)
    return replace(builder.graph, edges=[edge.as_drawn() for edge in builder.graph.edges])


def _mistake(error: UnexpectedInput, lines: Sequence[Line]) -> SpecError:
    line = lines[max(error.line, 1) - 1]
    span = line.span_at(max(error.column, 1))
    found = str(error.token) if isinstance(error, UnexpectedToken) else line.text[span.column - 1]
    if not found:
        return SpecError("this graph ends too soon", span, "it should end with '}'")
    hint = "an edge is written like 'q0 -> q1 [label=\"a\"]'"
    if found == '"':
        return SpecError("this quote is never closed", span)
    if found.lower() == "graph" or line.text.startswith("--", span.column - 1):
        hint = "an automaton is a 'digraph', whose edges are written with ->"
    return SpecError(f"did not expect {cite(found)} here", span, hint)


class _Builder:
    def __init__(self, lines: Sequence[Line], is_strict: bool) -> None:
        self._lines, self._is_strict = lines, is_strict
        self.graph = DotGraph(lines[0].span_at(1))
        self._between: dict[tuple[str, str], Attributes] = {}

    def add_all(
        self, statements: Sequence[Any], of_nodes: Attributes, of_edges: Attributes, depth: int
    ) -> list[Located]:
        """Returns the nodes that the statements name. Defaults apply to what is made after them."""
        defaults = {"node": dict(of_nodes), "edge": dict(of_edges), "graph": {}}
        named: list[Located] = []
        for statement in (each for each in statements if not isinstance(each, str)):
            if statement.data == "defaults":
                kind, attributes = statement.children
                defaults[kind.lower()] |= self._attributes(attributes)
            elif statement.data == "chain":
                named += self._chain(statement, defaults["node"], defaults["edge"], depth)
        return list(dict.fromkeys(named))

    def _chain(
        self, chain: Any, of_nodes: Attributes, of_edges: Attributes, depth: int
    ) -> list[Located]:
        *ends, written = chain.children
        attributes, groups = self._attributes(written), []
        for end in ends:
            if end.data == "nodes":
                groups.append([self._name(node.children[0]) for node in end.children])
                for name in groups[-1]:
                    own = self.graph.nodes.setdefault(name, dict(of_nodes))
                    own |= attributes if len(ends) == 1 else {}
            elif depth < limits.NESTING:
                groups.append(self.add_all(end.children, of_nodes, of_edges, depth + 1))
            else:
                message = f"subgraphs nest past the limit of {limits.NESTING}"
                raise SpecError(message, self.graph.span)
        for source, target in (pair for each in pairwise(groups) for pair in product(*each)):
            check_rule_count(len(self.graph.edges), source.span)
            if not (self._is_strict and (source, target) in self._between):
                self._between[source, target] = dict(of_edges)
                self.graph.edges.append(Edge(source, target, self._between[source, target]))
            self._between[source, target] |= attributes
        return [name for group in groups for name in group]

    def _attributes(self, attributes: Any) -> Attributes:
        pairs = (map(self._name, setting.children) for setting in attributes.children)
        return {str(key): value for key, value in pairs}

    def _name(self, name: Any) -> Located:
        first = name.children[0]
        text = str(first)
        if first.type == "STRING":
            quoted = "".join(piece[1:-1] for piece in name.children)
            text = _ESCAPE.sub(lambda x: {'"': '"', "\n": ""}.get(x[1], x[0]), quoted)
        elif first.type == "HTML":
            lines = re.sub(r"(?i)<br\b[^<>]*>", "\n", first[1:-1])
            text = html.escape(html.unescape(_HTML_TAG.sub("", lines))).replace("\\", "\\\\")
        return located(text, self._lines[first.line - 1].span_at(first.column, len(first)))
