"""An LR parser as a machine. Its state is the top of the parser's stack."""

from collections.abc import Iterator, Sequence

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
    variables = {variable: number for number, variable in enumerate(grammar.by_variable)}
    pops = dict.fromkeys(variables, -1)

    def popping(variable: Symbol, cells: int) -> str:
        pops[variable] = max(pops[variable], cells)
        return f"reduce{variables[variable]}_{variable.name}_{cells}"

    def rules_of(number: int, row: Row) -> Iterator[Rule]:
        state = f"q{number}"
        push = Action("push", _STACK, state if row.gotos else _UNSEEN)
        for terminal, target in row.shifts.items():
            yield Rule(
                state, _next_is(terminal.tokens), f"q{target}", (push, Action("pop", _INPUT))
            )
        if row.accepts:
            yield Rule(state, (Guard(_INPUT, "empty"),), _ACCEPT)
        lookaheads: dict[Reduction, list[Symbol]] = {}
        for lookahead, reduction in row.reductions.items():
            lookaheads.setdefault(reduction, []).append(lookahead)
        for (length, variable), symbols in lookaheads.items():
            to = popping(variable, length - 1) if length else f"q{row.gotos[variable]}"
            actions = () if length else (push,)
            if row.only_reduction:
                yield Rule(state, (), to, actions)
                continue
            if END in symbols:
                yield Rule(state, (Guard(_INPUT, "empty"),), to, actions)
            if tokens := tuple(token for symbol in symbols for token in symbol.tokens):
                yield Rule(state, _next_is(tokens), to, actions)

    rules = [rule for number, row in enumerate(table) for rule in rules_of(number, row)]
    for variable, most in list(pops.items()):
        for cells in range(most, 0, -1):
            state, then = popping(variable, cells), popping(variable, cells - 1)
            rules.append(Rule(state, (), then, (Action("pop", _STACK),)))
        sources: dict[int, list[str]] = {}
        for number, row in enumerate(table):
            if most >= 0 and variable in row.gotos:
                sources.setdefault(row.gotos[variable], []).append(f"q{number}")
        for target, tops in sources.items():
            guards = tuple(SymbolSet(tuple(tops)).guards(_STACK))
            rules.append(Rule(popping(variable, 0), guards, f"q{target}"))
    seen = [f"q{number}" for number, row in enumerate(table) if row.gotos]
    stores = Stack(_INPUT, grammar.tokens, other=True), Stack(_STACK, (_UNSEEN, *seen))
    return Machine(name, stores=stores, start="q0", rules=tuple(rules), accept=(_ACCEPT,))


def _next_is(tokens: Word) -> tuple[Guard, ...]:
    return tuple(SymbolSet(tokens).guards(_INPUT))
