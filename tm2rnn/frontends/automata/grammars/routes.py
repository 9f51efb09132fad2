"""Chooses the best machine that a context-free grammar allows, and says why."""

from collections.abc import Sequence
from dataclasses import replace

from tm2rnn.core import limits
from tm2rnn.core.errors import Diagnostic, Span, SpecError
from tm2rnn.core.inputs import BOUNDARY, PLAIN, Notation
from tm2rnn.core.names import cite
from tm2rnn.frontends.automata.common import usable_notation
from tm2rnn.frontends.automata.grammars.chart import chart_machine
from tm2rnn.frontends.automata.grammars.lalr import NoTable, Row, lalr_table
from tm2rnn.frontends.automata.grammars.model import Grammar, Production
from tm2rnn.frontends.automata.grammars.regular import regular_automaton
from tm2rnn.frontends.automata.grammars.segments import segment_automaton
from tm2rnn.frontends.automata.grammars.shift_reduce import shift_reduce_machine
from tm2rnn.frontends.automata.lambda_moves import bounded_laps
from tm2rnn.frontends.automata.pushdown import Pushdown
from tm2rnn.frontends.automata.to_machine import build_realtime, build_recognizer
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.realtime import Realtime


def build_parser(
    name: str,
    written: Grammar,
    warnings: Sequence[Diagnostic] = (),
    notation: Notation = PLAIN,
    hint: str | None = None,
) -> Machine | Realtime:
    """A recogniser for the grammar, with a note on its route. `hint` goes with that note."""
    check_grammar_size(sum(1 + len(each.right) for each in written.productions), None)
    grammar = written.trimmed()
    if not grammar.productions:
        span = next((each.span for each in written.by_variable[written.start]), None)
        message = f"{cite(written.start.name)} derives no string, so nothing is accepted"
        warnings = [*warnings, Diagnostic("warning", message, span)]
    elif not grammar.terminals:
        grammar = Grammar(grammar.start, [Production(grammar.start, ())])
    spec, route, span = _best_route(name, grammar)
    return replace(
        spec,
        notation=usable_notation(notation, spec.signature.symbols),
        reader_warnings=(*warnings, Diagnostic("note", route, span, hint), *spec.reader_warnings),
    )


def check_grammar_size(symbols: int, span: Span | None) -> None:
    if symbols > limits.GRAMMAR_SYMBOLS:
        raise SpecError(
            f"written out, this grammar is past the limit of {limits.GRAMMAR_SYMBOLS:,} symbols",
            span,
        )


def _best_route(name: str, grammar: Grammar) -> tuple[Machine | Realtime, str, Span | None]:
    if automaton := regular_automaton(grammar):
        route = "this grammar is regular, so it becomes a minimal finite automaton"
        return build_recognizer(name, automaton), route, None
    if isinstance(table := lalr_table(grammar), NoTable):
        route = f"{table.reason}; so it becomes a machine that runs a chart parser"
        try:
            return chart_machine(name, grammar), route, table.span
        except SpecError as error:
            why = Diagnostic("note", table.reason, table.span)
            raise SpecError(error.message, error.span, error.hint, why) from None
    spec, outcome = _lalr_route(name, grammar, table)
    return spec, f"this grammar is LALR(1), {outcome}", None


def _lalr_route(
    name: str, grammar: Grammar, table: Sequence[Row]
) -> tuple[Machine | Realtime, str]:
    if BOUNDARY in grammar.tokens:
        obstacle = f"'{BOUNDARY}' cannot be a token in real time"
    elif not ((automaton := segment_automaton(grammar, table)) and _is_small(automaton)):
        obstacle = "too large to run in real time"
    elif not (laps := bounded_laps(automaton)):
        obstacle = "one token can take many reductions, as after right recursion"
    else:
        outcome = "and its reductions are bounded, so it becomes a realtime machine"
        return build_realtime(name, automaton, laps), outcome
    outcome = f"but {obstacle}, so it becomes a machine with its input on a stack"
    return shift_reduce_machine(name, grammar, table), outcome


def _is_small(automaton: Pushdown) -> bool:
    """Each way to pop after a token becomes a rule of its own."""
    pops = {x: sum(not move.tokens for move in moves) for x, moves in automaton.moves.items()}
    rules = sum(pops[x.target] + 1 for moves in automaton.moves.values() for x in moves)
    return rules <= limits.REALTIME_PARSER_RULES
