"""Reachability and minimisation. `compile` needs them, and networkx is slow to import."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

Node = TypeVar("Node", bound=Hashable)


def reachable(roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> set[Node]:
    seen = set(roots)
    pending = list(seen)
    while pending:
        found = set(successors(pending.pop())) - seen
        seen |= found
        pending.extend(found)
    return seen


def leading_to(goals: Iterable[Node], edges: Iterable[tuple[Node, Node]]) -> set[Node]:
    """The goals, and each node with a path to one. An edge is a source and a target."""
    sources = defaultdict(list)
    for source, target in edges:
        sources[target].append(source)
    return reachable(goals, sources.__getitem__)


def equivalence_classes(
    labels: Sequence[Hashable],
    edges: Sequence[Mapping[Any, int]],
) -> list[int]:
    """Hopcroft's algorithm. Nodes are alike if their labels are, and each letter leads alike.

    Classes are numbered in the order of their first nodes. A node may lack an edge for a letter.
    """
    arriving: list[list[tuple[Hashable, int]]] = [[] for _ in labels]
    for source, row in enumerate(edges):
        for letter, target in row.items():
            arriving[target].append((letter, source))
    block_of = _numbered(labels)
    blocks: list[set[int]] = [set() for _ in set(block_of)]
    for node, block in enumerate(block_of):
        blocks[block].add(node)

    splitters = list(range(len(blocks)))
    while splitters:
        sources: dict[Hashable, list[int]] = defaultdict(list)
        for target in blocks[splitters.pop()]:
            for letter, source in arriving[target]:
                sources[letter].append(source)
        for nodes in sources.values():
            touched: dict[int, set[int]] = defaultdict(set)
            for node in nodes:
                touched[block_of[node]].add(node)
            for block, part in touched.items():
                # Only the smaller half moves, and splits others, which makes the time n log n.
                if smaller := part if 2 * len(part) <= len(blocks[block]) else blocks[block] - part:
                    blocks[block] -= smaller
                    for node in smaller:
                        block_of[node] = len(blocks)
                    splitters.append(len(blocks))
                    blocks.append(smaller)
    return _numbered(block_of)


def _numbered(values: Sequence[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(value, len(numbers)) for value in values]
