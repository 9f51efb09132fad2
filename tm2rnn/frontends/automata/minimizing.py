"""Minimal automata: states that no string tells apart become one."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tm2rnn.core.graphs import leading_to
from tm2rnn.frontends.automata.pushdown import Move, Pushdown


def minimize(automaton: Pushdown) -> Pushdown:
    """The least automaton for a finite one, with no dead state. Its states are q0, q1 and so on."""
    arcs = [(state, move) for state, moves in automaton.moves.items() for move in moves]
    live = leading_to(automaton.final, ((state, move.target) for state, move in arcs))
    states = [automaton.start, *(x for x in automaton.moves if x in live and x != automaton.start)]
    numbers = {state: number for number, state in enumerate(states)}
    edges = [
        {
            token: numbers[move.target]
            for move in automaton.moves[state]
            if move.target in live
            for token in move.tokens
        }
        for state in states
    ]
    classes = equivalence_classes([state in automaton.final for state in states], edges)
    moves: dict[str, list[Move]] = {}
    for number, row in zip(classes, edges, strict=True):
        if f"q{number}" not in moves:
            tokens: dict[int, list[str]] = defaultdict(list)
            for token in sorted(row):
                tokens[classes[row[token]]].append(token)
            moves[f"q{number}"] = [Move.reading(read, f"q{to}") for to, read in tokens.items()]
    final = {f"q{classes[numbers[state]]}" for state in automaton.final}
    return replace(automaton, start="q0", moves=moves, final=final)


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
