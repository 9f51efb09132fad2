"""An LR parser as a machine. Its state is the top of the parser's stack."""

from collections.abc import Iterator, Mapping, Sequence

from tm2rnn.core.inputs import Word
from tm2rnn.frontends.automata.grammars.lalr import END, Reduction, Row
from tm2rnn.frontends.automata.grammars.model import Grammar, Symbol
from tm2rnn.frontends.automata.symbol_sets import SymbolSet
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Action, Guard, Rule, Stack

_INPUT, _STACK, _ACCEPT = "input", "stack", "accept"
# A state in which no production begins is popped unseen, so all such states are one symbol.
_UNSEEN = "_"


def shift_reduce_machine(name: str, grammar: Grammar, table: Sequence[Row]) -> Machine:
    prefixes = {x: f"reduce{number}_{x.name}" for number, x in enumerate(grammar.by_variable)}
    rules = [rule for at, row in enumerate(table) for rule in _actions(f"q{at}", row, prefixes)]
    longest: dict[Symbol, int] = {}
    for length, variable in (each for row in table for each in row.reductions.values()):
        longest[variable] = max(longest.get(variable, 0), length)
    for variable in (each for each in prefixes if longest.get(each)):
        rules += _reducing(prefixes[variable], variable, longest[variable], table)
    seen = [f"q{number}" for number, row in enumerate(table) if row.gotos]
    stores = Stack(_INPUT, grammar.tokens, other=True), Stack(_STACK, (_UNSEEN, *seen))
    return Machine(name, stores=stores, start="q0", rules=tuple(rules), accept=(_ACCEPT,))


def _actions(state: str, row: Row, prefixes: Mapping[Symbol, str]) -> Iterator[Rule]:
    push, at_end = Action("push", _STACK, state if row.gotos else _UNSEEN), Guard(_INPUT, "empty")
    for terminal, target in row.shifts.items():
        yield Rule(state, _next_is(terminal.tokens), f"q{target}", (push, Action("pop", _INPUT)))
    if row.accepts:
        yield Rule(state, (at_end,), _ACCEPT)
    lookaheads: dict[Reduction, list[Symbol]] = {}
    for lookahead, reduction in row.reductions.items():
        lookaheads.setdefault(reduction, []).append(lookahead)
    for (length, variable), symbols in lookaheads.items():
        to = f"{prefixes[variable]}_{length - 1}" if length else f"q{row.gotos[variable]}"
        tokens = tuple(token for symbol in symbols for token in symbol.tokens)
        cases: list[tuple[Guard, ...]] = [(at_end,)] if END in symbols else []
        cases += [_next_is(tokens)] if tokens else []
        for guards in [()] if row.only_reduction else cases:
            yield Rule(state, guards, to, () if length else (push,))


def _reducing(prefix: str, variable: Symbol, longest: int, table: Sequence[Row]) -> Iterator[Rule]:
    """A state for each number of cells that are yet to be popped. The last one reads the goto."""
    for cells in range(longest - 1, 0, -1):
        yield Rule(f"{prefix}_{cells}", (), f"{prefix}_{cells - 1}", (Action("pop", _STACK),))
    sources: dict[int, list[str]] = {}
    for number, row in enumerate(table):
        if variable in row.gotos:
            sources.setdefault(row.gotos[variable], []).append(f"q{number}")
    for target, tops in sources.items():
        yield Rule(f"{prefix}_0", tuple(SymbolSet(tuple(tops)).guards(_STACK)), f"q{target}")


def _next_is(tokens: Word) -> tuple[Guard, ...]:
    return tuple(SymbolSet(tokens).guards(_INPUT))
