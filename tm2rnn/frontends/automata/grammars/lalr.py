"""A grammar's LALR(1) table, from Lark's analysis. Unlike Lark, it resolves no conflict."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lark.common import ParserConf
from lark.grammar import NonTerminal, Rule, Terminal
from lark.parsers.lalr_analysis import LALR_Analyzer

from tm2rnn.core import limits
from tm2rnn.core.budget import Budget
from tm2rnn.core.errors import Span
from tm2rnn.core.names import cite
from tm2rnn.frontends.automata.grammars.model import Grammar, Production, Symbol

END = Symbol("the end")
"""The lookahead once every token has been read."""


class Reduction(NamedTuple):
    length: int
    variable: Symbol


class Row(NamedTuple):
    """One state of the parser. State 0 is the first."""

    shifts: Mapping[Symbol, int]
    gotos: Mapping[Symbol, int]
    reductions: Mapping[Symbol, Reduction]
    begun: Sequence[Reduction]
    """For each production that is under way here, how many of its symbols are on the stack."""
    accepts: bool
    is_inside_brackets: bool
    """Whether every such production has yet to end, and does so with a terminal."""

    @property
    def only_reduction(self) -> Reduction | None:
        """One that needs no lookahead, as nothing else can happen here.

        After a wrong token it does no harm, since that token will never be shifted.
        """
        choices = set(self.reductions.values())
        return choices.pop() if len(choices) == 1 and not (self.shifts or self.accepts) else None


class NoTable(NamedTuple):
    reason: str
    span: Span | None = None


class _Analyzer(LALR_Analyzer):
    """Counts its work, as some grammars have exponentially many states."""

    def __init__(self, rules: list[Rule], start: str, budget: Budget) -> None:
        self._budget = budget
        super().__init__(ParserConf(rules, {}, [start]))

    def expand_rule(self, *arguments: Any, **keywords: Any) -> Any:
        items = super().expand_rule(*arguments, **keywords)
        self._budget.spend(len(items))
        return items


def lalr_table(grammar: Grammar) -> list[Row] | NoTable:
    """The grammar must be trimmed."""
    symbols = [*grammar.terminals, *grammar.by_variable]
    theirs: dict[Symbol, Any] = {
        x: (Terminal if x.tokens else NonTerminal)(str(n)) for n, x in enumerate(symbols)
    }
    rules = {Rule(theirs[x.left], [theirs[y] for y in x.right]): x for x in grammar.productions}
    start, budget = theirs[grammar.start].name, Budget(limits.DERIVING_WORK // 5)
    try:
        with budget.until_exceeded():
            # Lark may pass over every production once for each variable.
            budget.spend(len(grammar.by_variable) * len(rules) // 10)
            analyzer: Any = _Analyzer(list(rules), start, budget)
            analyzer.compute_lr0_states()
            analyzer.compute_reads_relations()
            analyzer.compute_includes_lookback()
            analyzer.compute_lookaheads()
            ours = {theirs[x]: x for x in symbols} | {Terminal("$END"): END}
            return _rows(analyzer.lr0_start_states[start], ours, rules)
    except RecursionError:
        pass  # Lark follows a chain of variables by recursion.
    return NoTable("this grammar is too large to tell whether it is LALR(1)")


def _rows(
    start: Any, symbols: Mapping[Any, Symbol], rules: Mapping[Rule, Production]
) -> list[Row] | NoTable:
    """Numbers the states in an order that does not depend on hashing, as Lark's does."""
    states, numbers, rows = [start], {start: 0}, []
    order = {rule: number for number, rule in enumerate(rules)}
    for state in states:
        moves = {}
        for symbol in sorted(state.transitions, key=symbols.__getitem__):
            target = state.transitions[symbol]
            moves[symbols[symbol]] = numbers.setdefault(target, len(states))
            states += [target] * (numbers[target] == len(states))
        accepts = any(item.rule not in rules and item.index for item in state.kernel)
        reductions = {}
        for theirs in sorted(state.lookaheads, key=symbols.__getitem__):
            lookahead = symbols[theirs]
            first, *others = (
                rules[x] for x in sorted(state.lookaheads[theirs], key=order.__getitem__)
            )
            if others or lookahead in moves or (accepts and lookahead == END):
                return _conflict(lookahead, first, others)
            reductions[lookahead] = Reduction(len(first.right), first.left)
        kernel = [(x.index, rules[x.rule]) for x in state.kernel if x.rule in rules]
        begun = sorted({Reduction(length, each.left) for length, each in kernel})
        is_inside = all(length < len(x.right) and x.right[-1].tokens for length, x in kernel)
        shifts = {symbol: to for symbol, to in moves.items() if symbol.tokens}
        gotos = {symbol: to for symbol, to in moves.items() if not symbol.tokens}
        rows.append(Row(shifts, gotos, reductions, begun, accepts, is_inside))
    return rows


def _conflict(lookahead: Symbol, one: Production, others: Sequence[Production]) -> NoTable:
    place = "at the end" if lookahead == END else f"before {cite(lookahead.name)}"
    other = "stop" if lookahead == END else "read on"
    return NoTable(
        f"this grammar is not LALR(1): {place}, a parser could reduce by {cite(str(one))}, "
        f"or {f'by {cite(str(others[0]))}' if others else other}",
        one.span,
    )
