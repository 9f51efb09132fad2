"""The text of Anthony Morphett's simulator: `state read write direction next` on each line."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeAlias

from tm2rnn.core.errors import Diagnostic, Located, Span, SpecError, did_you_mean, located
from tm2rnn.core.inputs import Notation
from tm2rnn.core.names import cite, counted, listing, spell
from tm2rnn.frontends.automata.common import check_rule_count, first_few
from tm2rnn.frontends.automata.symbol_sets import SymbolSet, only
from tm2rnn.frontends.automata.turing_table import (
    Direction,
    Transition,
    build_machine,
    refuse_conflict,
    wide_symbol_warning,
)
from tm2rnn.frontends.text import Line, SourceText
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Action, Counter, Example, Guard

_ANY, _BLANK, _USUAL_START, _POSITION = "*", "_", "0", "position"
_DIRECTIONS: Mapping[str, Direction] = {"l": "left", "r": "right", "*": None}
_DEFAULT_INPUT = re.compile(r"\$INITIAL_TAPE:? *(.*)")
# To JavaScript a byte order mark is a space, and files that were joined have one inside.
_WORD = re.compile(r"[^\s\ufeff]+")
_FORM = "a rule is 'state read write direction next', as in '0 a b r 1'; ';' begins a comment"
_MOST_WORDS = 7

_Table: TypeAlias = dict[str, dict[str, Transition]]
"""By state and then by symbol, either of which may be `*`."""


def read(source: SourceText) -> Machine:
    lines, one_way_tape = source.lines(), source.options.one_way_tape
    stated = [line for line in lines if _WORD.search(line.text.partition(";")[0])]
    check_rule_count(len(stated) - 1, lines[-1].span_at(1))
    statements = [(line, _words(line)) for line in stated]
    written = [_rule(line, words) for line, words in statements if not _syntax_error(line, words)]
    start = source.options.start or _USUAL_START
    named = (each for rule in written for each in (rule.state, rule.target))
    states = [state for state in dict.fromkeys([start, *named]) if state != _ANY]
    warnings = _skipped_lines(statements, {*states, _ANY}, source.options.format == "morphett")
    table = _table(written, warnings)
    if not table:
        raise SpecError("there is no rule here", lines[0].span_at(1), _FORM)
    warnings += _check_start(start, table, written[0]) + wide_symbol_warning(written)
    inheriting = sum(_ANY not in table.get(state, ()) for state in states)
    check_rule_count(inheriting * len(table.get(_ANY, ())), written[0].span)
    rules = (rule for state in states for rule in _rules_of(state, table))
    examples = _default_input(lines, one_way_tape, warnings)
    return build_machine(
        source.machine_name,
        _on_a_one_way_tape(rules) if one_way_tape else rules,
        start=start,
        blank=_BLANK,
        stores=[Counter(_POSITION)] if one_way_tape else [],
        examples=examples,
        notation=Notation(_BLANK, _ANY, is_head_fixed=one_way_tape),
        warnings=warnings,
    )


def _words(line: Line) -> list[Located]:
    words = islice(_WORD.finditer(line.text.partition(";")[0]), _MOST_WORDS)
    return [located(word[0], line.span_at(word.start() + 1, len(word[0]))) for word in words]


def _span_of_all(line: Line, words: Sequence[Located]) -> Span:
    assert words[0].span
    return line.span_at(words[0].span.column, len(line.text.partition(";")[0].strip()))


def _syntax_error(line: Line, words: Sequence[Located]) -> SpecError | None:
    if len(words) < 5:
        message = f"this rule has {counted(len(words), 'part')}, not 5"
        return SpecError(message, _span_of_all(line, words), _FORM)
    for symbol in words[1:3]:
        if len(symbol) != 1:
            return SpecError(f"a symbol is one character, not {cite(symbol)}", symbol.span, _FORM)
    if words[3].lower() not in _DIRECTIONS:
        return SpecError(f"{cite(words[3])} is no direction", words[3].span, "write l, r or *")
    if extra := words[6 if words[5:6] == ["!"] else 5 :]:
        return SpecError(f"did not expect {cite(extra[0])} after the rule", extra[0].span, _FORM)
    return None


def _skipped_lines(
    statements: Iterable[tuple[Line, list[Located]]], states: set[str], skips_mistakes: bool
) -> list[Diagnostic]:
    """Warns of each line that is no rule, which the simulator skips.

    A line that looks like a mistyped rule is an error instead, unless `skips_mistakes` is set.
    """
    skipped = []
    for line, words in statements:
        if not (error := _syntax_error(line, words)):
            continue
        if not _resembles_a_rule(words, states):
            message = "this line is no rule, and is skipped"
            skipped.append(Diagnostic("warning", message, _span_of_all(line, words)))
        elif skips_mistakes:
            message = f"{error.message}, so the line is skipped"
            skipped.append(Diagnostic("warning", message, error.span, error.hint))
        else:
            hint = f"{error.hint}; or, to skip such lines, give --format morphett"
            raise SpecError(error.message, error.span, hint)
    return first_few(skipped)


def _resembles_a_rule(words: Sequence[str], states: set[str]) -> bool:
    """Whether two parts fit a rule. One is not enough, as a title may begin with `0` or `*`."""
    has_symbols = len(words) > 1 and all(len(word) == 1 for word in words[1:3])
    directions = [at for at, word in enumerate(words) if word.lower() in _DIRECTIONS]
    if words[0] in states:
        return has_symbols or any(2 <= at < len(words) - 1 for at in directions)
    return 3 in directions and (has_symbols or len(words) > 4)


def _rule(line: Line, words: Sequence[Located]) -> Transition:
    state, symbol, write, direction, target = words[:5]
    writes = (None if write == _ANY else write,)
    moves = (_DIRECTIONS[direction.lower()],)
    return Transition(state, (only(symbol),), writes, moves, target, _span_of_all(line, words))


def _table(rules: Iterable[Transition], skipped: Sequence[Diagnostic]) -> _Table:
    table: _Table = {}
    for rule in rules:
        (symbol,) = rule.reads[0].named
        earlier = table.setdefault(rule.state, {}).setdefault(symbol, rule)
        hint = "keep one (the simulator takes the last), and keep one machine to a file"
        refuse_conflict(earlier, rule, hint, next(iter(skipped), None))
    return table


def _check_start(start: str, table: _Table, first_rule: Transition) -> list[Diagnostic]:
    candidates = [state for state in table if state != _ANY]
    if start in candidates or (not candidates and start != _ANY):
        return []
    message = f"there is no rule for the start state {cite(start)}"
    example = spell(next(iter(candidates), _USUAL_START))
    hint = f"name the start state with --start, as in '--start {example}'"
    if start != _USUAL_START:
        hint = did_you_mean(start, candidates) or f"give --start one of {listing(candidates)}"
    if _ANY in table and start == _USUAL_START:
        return [Diagnostic("warning", f"{message}, except those for '*'", first_rule.span, hint)]
    raise SpecError(message, first_rule.span, hint)


def _rules_of(state: str, table: _Table) -> Iterator[Transition]:
    """Expands wildcards. A named state beats `*`, and after that a named symbol beats `*`."""
    if state.lower().startswith("halt"):
        return
    own = table.get(state, {})
    inherited = {} if _ANY in own else table.get(_ANY, {})
    applicable = own | {symbol: rule for symbol, rule in inherited.items() if symbol not in own}
    rest = ~SymbolSet(tuple(symbol for symbol in applicable if symbol != _ANY))
    for symbol in sorted(applicable, key=lambda symbol: symbol == _ANY):
        rule = applicable[symbol]
        rule = replace(rule, state=state, target=state if rule.target == _ANY else rule.target)
        yield replace(rule, reads=(rest,), is_fallback=True) if symbol == _ANY else rule


def _on_a_one_way_tape(rules: Iterable[Transition]) -> Iterator[Transition]:
    """A counter tracks the head's position, so the left end needs no mark or extra step."""
    for rule in rules:
        if rule.moves == ("right",):
            yield replace(rule, actions=(Action("+=", _POSITION, 1),))
        elif rule.moves == ("left",):
            back = Action("-=", _POSITION, 1)
            yield replace(rule, guards=(Guard(_POSITION, ">", 0),), actions=(back,))
            yield replace(rule, guards=(Guard(_POSITION, "=", 0),), moves=(None,))
        else:
            yield rule


def _default_input(
    lines: Sequence[Line], one_way_tape: bool, warnings: list[Diagnostic]
) -> list[Example]:
    """The last `$INITIAL_TAPE` comment, as the simulator looks at the end of the file."""
    for line in reversed(lines):
        if ";" in line.text and (found := _DEFAULT_INPUT.search(line.text, line.text.index(";"))):
            text = found[1].rstrip()
            span = line.span_at(found.start(1) + 1, len(text))
            if not (one_way_tape and text.find(_ANY) > 0):
                return [Example(located(text, span))]
            message = "this default input is set aside, as its head is past the first cell"
            hint = "a one-way tape starts there, so move the '*', or give --input"
            warnings.append(Diagnostic("warning", message, span, hint))
            break
    return []
