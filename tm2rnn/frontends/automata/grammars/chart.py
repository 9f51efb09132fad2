"""A chart parser as a machine, for any context-free grammar. It halts within O(n^3) steps.

A *cell* (i, j) says what derives the tokens from i up to j: the symbols that do, and the *items*,
which are productions whose first symbols do. An item in (i, m) that waits for a symbol in (m, j)
advances into (i, j). After each token j, the machine fills the cells (i, j) from i = j - 1 down.

    rows     a stack. For each i, latest first: the items of (i, i+1), (i, i+2), ..., and an end
    done     the rows that this token has passed over, reversed
    column   a tape. The symbols of (j-1, j), (j-2, j), ..., with a bar around each cell

Row i is popped while the head walks back along the column, so (i, m) meets (m, j). What they make
is gathered in counters, one for each item and variable, and so is written only once. A row leaves
out the empty cells at its end, which makes many grammars take only O(n^2) steps.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from tm2rnn.core import limits
from tm2rnn.core.errors import SpecError
from tm2rnn.core.graphs import reachable
from tm2rnn.frontends.automata.grammars.model import Grammar, Symbol
from tm2rnn.frontends.automata.symbol_sets import SymbolSet
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Action, Counter, Guard, Rule, Stack, Store, Tape

_INPUT, _ROWS, _DONE, _COLUMN, _FOUND = "input", "rows", "done", "column", "found"
_BAR, _END, _BLANK = "bar", "row_end", "_"
_LEFT, _RIGHT, _POP_ROW = Action("left", _COLUMN), Action("right", _COLUMN), Action("pop", _ROWS)
_WRITE_BAR = Action("write", _COLUMN, _BAR)


class _Item(NamedTuple):
    """A variable that still lacks some symbols. If it lacks none, it has been derived."""

    variable: Symbol
    rest: tuple[Symbol, ...] = ()


def chart_machine(name: str, grammar: Grammar) -> Machine:
    """The grammar must be trimmed, and have a terminal."""
    chart = _Chart(grammar)
    items = tuple(chart.names[item] for item in chart.entries if item.rest)
    stores: tuple[Store, ...] = (
        Stack(_INPUT, grammar.tokens, other=True),
        *(Stack(each, (_BAR, _END, *items)) for each in (_ROWS, _DONE)),
        Tape(_COLUMN, (_BLANK, _BAR, *chart.marks.values()), _BLANK),
        *map(Counter, (_FOUND, *chart.names.values())),
    )
    rules = (*chart.reading(), *chart.matching(), *chart.writing(), *chart.finishing())
    accept, halt = ("accept",), ("reject",)
    return Machine(name, stores=stores, start="start", rules=rules, accept=accept, halt=halt)


class _Chart:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._begun_by: dict[Symbol, list[_Item]] = {}
        for each in grammar.productions:
            for at, symbol in enumerate(each.right):
                self._begun_by.setdefault(symbol, []).append(_Item(each.left, each.right[at + 1 :]))
                if symbol not in grammar.nullable:
                    break
        self._implied = cache(self._closure)
        first = [x for each in grammar.terminals for x in self._begun_by.get(each, ())]
        items = reachable(first, lambda x: [*self._follows(x), _Item(x.variable, x.rest[1:])])
        # The column needs only the symbols that some item waits for, and the start.
        awaited = sorted({grammar.start, *(item.rest[0] for item in items if item.rest)})
        self.marks = {symbol: f"x{at}_{symbol.name}" for at, symbol in enumerate(awaited)}
        self.entries = sorted(x for x in items if x.rest or x.variable in self.marks)
        if len(self.entries) > limits.CHART_ITEMS:
            raise SpecError(
                f"this grammar's chart parser needs {len(self.entries):,} items, "
                f"past the limit of {limits.CHART_ITEMS:,}",
                grammar.productions[0].span,
                "an LALR(1) grammar may be much larger",
            )
        self.names = {x: f"i{at}_{x.variable.name}" for at, x in enumerate(self.entries)}

    def _follows(self, item: _Item) -> list[_Item]:
        """What else a cell must hold if it holds this item."""
        if not item.rest:
            return self._begun_by.get(item.variable, [])
        return [_Item(item.variable, item.rest[1:])] * (item.rest[0] in self._grammar.nullable)

    def _closure(self, *items: _Item) -> tuple[Action, ...]:
        """The actions that gather these items, and all that follow from them."""
        found = sorted(reachable(items, self._follows).intersection(self.names))
        return tuple(Action("+=", self.names[item], 1) for item in found)

    def reading(self) -> Iterator[Rule]:
        """Each token starts a new column, and a new row."""
        is_empty = (Guard(_INPUT, "empty"),)
        yield Rule(
            "start",
            is_empty,
            "accept" if self._grammar.start in self._grammar.nullable else "reject",
        )
        yield Rule("start", "otherwise", "next_token", (_WRITE_BAR, _RIGHT))
        for terminal in self._grammar.terminals:
            mark = self.marks.get(terminal)
            writes = (Action("write", _COLUMN, mark), _RIGHT) if mark else ()
            gathers = self._implied(*self._begun_by.get(terminal, ()))
            guards = _among(_INPUT, terminal.tokens)
            yield Rule("next_token", guards, "write0", (Action("pop", _INPUT), *writes, *gathers))

    def matching(self) -> Iterator[Rule]:
        """The head waits on the bar to the right of the column's cell that meets the row's cell."""
        at_edge = _among(_COLUMN, (_BAR, _BLANK))
        for item, name in self.names.items():
            if item.rest:
                seek = f"seek_{name}"
                yield Rule("row", _among(_ROWS, [name]), seek, (_POP_ROW, _keep(name), _LEFT))
                gathers = self._implied(_Item(item.variable, item.rest[1:]))
                flag = Action("-=", _FOUND, 1), Action("+=", _FOUND, 1)
                is_there = _among(_COLUMN, [self.marks[item.rest[0]]])
                yield Rule(seek, is_there, "return", (_RIGHT, *gathers, *flag))
                yield Rule(seek, at_edge, "return", (_RIGHT,))
                yield Rule(seek, "otherwise", seek, (_LEFT,))
        yield from _walk("return", _RIGHT, _BAR, "row")
        yield Rule("row", _among(_ROWS, [_BAR]), "skip", (_POP_ROW, _keep(_BAR), _LEFT))
        yield from _walk("skip", _LEFT, _BAR, "row")
        at_end = _among(_ROWS, [_END])
        yield Rule("row", (*at_end, Guard(_FOUND, "=", 0)), "home", (_POP_ROW, _keep(_END)))
        yield from _walk("home", _RIGHT, _BLANK, "row", _WRITE_BAR)
        actions = _POP_ROW, Action("-=", _FOUND, 1), _LEFT
        yield Rule("row", (*at_end, Guard(_FOUND, ">", 0)), "pad", actions)
        yield Rule("pad", _among(_COLUMN, [_BAR]), "pad", (_keep(_BAR), _LEFT))
        yield Rule("pad", _among(_COLUMN, [_BLANK]), "home_to_write", (_RIGHT,))
        yield Rule("pad", "otherwise", "pad", (_LEFT,))
        yield from _walk("home_to_write", _RIGHT, _BLANK, "write0")

    def writing(self) -> Iterator[Rule]:
        """Empties each counter into the new cell."""
        for at, (item, name) in enumerate(self.names.items()):
            state, then, less = f"write{at}", f"write{at + 1}", Action("-=", name, 1)
            mark = self.marks.get(item.variable)
            records = (_keep(name),) if item.rest else (Action("write", _COLUMN, mark), _RIGHT)
            yield Rule(state, (Guard(name, "=", 1),), then, (less, *records))
            yield Rule(state, (Guard(name, ">", 1),), state, (less,))
            yield Rule(state, "otherwise", then)
        yield Rule(f"write{len(self.names)}", (), "row", (_WRITE_BAR, _keep(_BAR), _keep(_END)))

    def finishing(self) -> Iterator[Rule]:
        """After the last row: the verdict, or else a clean column and the rows back in place."""
        yield Rule("row", (Guard(_ROWS, "empty"),), "last_row")
        yield Rule("last_row", (Guard(_INPUT, "empty"),), "verdict", (_LEFT,))
        yield Rule("last_row", "otherwise", "restore")
        yield Rule("verdict", _among(_COLUMN, [self.marks[self._grammar.start]]), "accept")
        yield Rule("verdict", _among(_COLUMN, [_BAR]), "reject")
        yield Rule("verdict", "otherwise", "verdict", (_LEFT,))
        for symbol in (_BAR, _END, *(name for item, name in self.names.items() if item.rest)):
            actions = Action("pop", _DONE), Action("push", _ROWS, symbol)
            yield Rule("restore", _among(_DONE, [symbol]), "restore", actions)
        yield Rule("restore", (Guard(_DONE, "empty"),), "erase")
        yield Rule("erase", _among(_COLUMN, [_BLANK]), "next_token", (_WRITE_BAR, _RIGHT))
        yield Rule("erase", "otherwise", "erase", (Action("write", _COLUMN, _BLANK), _LEFT))


def _among(store: str, symbols: Iterable[str]) -> tuple[Guard, ...]:
    return tuple(SymbolSet(tuple(symbols)).guards(store))


def _keep(symbol: str) -> Action:
    return Action("push", _DONE, symbol)


def _walk(state: str, move: Action, up_to: str, then: str, *actions: Action) -> Sequence[Rule]:
    return Rule(state, _among(_COLUMN, [up_to]), then, actions), Rule(
        state, "otherwise", state, (move,)
    )
