"""Minimal automata: states that no string tells apart become one."""

from collections import defaultdict
from dataclasses import replace

from tm2rnn.core.graphs import equivalence_classes, leading_to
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
