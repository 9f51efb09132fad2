"""Reads the declaration of a store."""

from tm2rnn.core.errors import Located
from tm2rnn.frontends.language.braces import Bindings
from tm2rnn.frontends.language.loops import listed_values, resolve
from tm2rnn.frontends.language.syntax import Node
from tm2rnn.frontends.text import Line
from tm2rnn.specs.parts import Counter, Queue, Stack, Store, Tape


def read_store(line: Line, statement: Node, bindings: Bindings) -> Store:
    name = resolve(line, statement.children[0], bindings)
    if statement.data == "counter":
        return Counter(name)
    symbols, other = read_alphabet(line, statement.children[1], bindings)
    if statement.data == "tape":
        return Tape(name, symbols, resolve(line, statement.children[-1], bindings), other=other)
    return (Queue if statement.data == "queue" else Stack)(name, symbols, other=other)


def read_alphabet(line: Line, node: Node, bindings: Bindings) -> tuple[tuple[Located, ...], bool]:
    """The symbols, and whether the alphabet is open."""
    items = [each for each in node.children if getattr(each, "type", "") != "OTHER"]
    return tuple(listed_values(line, items, bindings)), len(items) < len(node.children)
