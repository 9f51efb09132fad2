"""Writes out Lark's rules as plain productions, within a limit on their size.

Optional parts are multiplied out, and repeats become left recursion, as in Lark. That way a grammar
that is LALR(1) there is LALR(1) here. Only in a rule that would grow very long does each part
get a variable of its own.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from lark import Tree

from tm2rnn.core import limits
from tm2rnn.core.errors import Span, SpecError
from tm2rnn.core.names import cite
from tm2rnn.frontends.automata.grammars.model import Grammar, Production, Symbol
from tm2rnn.frontends.automata.grammars.routes import check_grammar_size
from tm2rnn.frontends.automata.grammars.terminals import Terminals

_Options: TypeAlias = list[tuple[Symbol, ...]]
"""The strings of symbols that a part of a rule stands for."""
_Arguments: TypeAlias = Mapping[str, Any]

_START = "start"
_MOST_MULTIPLIED, _MOST_ROUNDS_LISTED = 2_000, 50


class Expander:
    def __init__(
        self, definitions: Sequence[Any], terminals: Terminals, span_of_rule: Callable[[str], Span]
    ) -> None:
        self._rules = {str(name): (names, tree) for name, names, tree, _ in definitions}
        self._terminals, self._span_of_rule = terminals, span_of_rule
        self._productions: list[Production] = []
        self._variables: dict[object, Symbol] = {}
        self._pending: list[tuple[Symbol, str, _Arguments]] = []
        self._rule, self._size = _START, 0

    @property
    def _span(self) -> Span:
        return self._span_of_rule(self._rule)

    def grammar(self) -> Grammar:
        if _START not in self._rules:
            hint = "add one, as in 'start: value'"
            raise SpecError(f"this grammar has no rule '{_START}'", self._span, hint)
        start = self._use(_START, [])
        for variable, rule, arguments in self._pending:
            self._rule = rule
            self._define(variable, self._options(self._rules[self._rule][1], arguments, 0))
        merged = self._terminals.merged()
        productions = [
            replace(each, right=tuple(merged.get(symbol, symbol) for symbol in each.right))
            for each in self._productions
        ]
        return Grammar(start, productions)

    def _define(self, variable: Symbol, options: _Options) -> None:
        self._size += _size(options)
        check_grammar_size(self._size, self._span)
        self._productions += (Production(variable, right, self._span) for right in options)

    def _variable_for(self, options: _Options) -> _Options:
        if len(options) == 1:
            return options
        if (key := ("either", *options)) not in self._variables:
            self._variables[key] = Symbol(f"{self._rule}|{len(self._variables)}")
            self._define(self._variables[key], options)
        return [(self._variables[key],)]

    def _use(self, rule: str, arguments: Sequence[Any]) -> Symbol:
        """The variable of a rule, or of a template with these arguments."""
        parameters, tree = self._rules[rule]
        if tree is None:
            hint = "only a terminal can be left without a definition"
            raise SpecError(f"the rule {cite(rule)} is declared, but not defined", self._span, hint)
        if len(parameters) != len(arguments):
            message = f"{cite(rule)} takes {len(parameters)} arguments, not {len(arguments)}"
            raise SpecError(message, self._span)
        if (key := (rule, repr(arguments))) not in self._variables:
            name = f"{rule}{{{len(self._variables)}}}" if arguments else rule
            self._variables[key] = Symbol(name)
            self._pending.append(
                (Symbol(name), rule, dict(zip(parameters, arguments, strict=True)))
            )
        return self._variables[key]

    def _options(self, node: Any, arguments: _Arguments, depth: int) -> _Options:
        if depth > 3 * limits.NESTING:
            raise SpecError(f"this rule nests past the limit of {limits.NESTING}", self._span)
        if not isinstance(node, Tree) or node.data in ("literal", "range", "template_usage"):
            value = self._value(node, arguments)
            return [(self._use(value, []),)] if isinstance(value, str) else value
        inner = [node.children[0]] if node.data in ("alias", "expr") else node.children
        parts = [self._options(child, arguments, depth + 1) for child in inner]
        match node.data:
            case "expansion":
                return self._joined(parts)
            case "maybe":
                return self._either([*parts, [()]])
            case "expr":
                return self._repeated(parts[0], *map(str, node.children[1:]))
        return self._either(parts)

    def _value(self, node: Any, arguments: _Arguments) -> _Options | str:
        """A template's argument may itself be a template, so a rule is left as its name."""
        if not isinstance(node, Tree):
            if node.is_term:
                return [(self._terminals.named(node.name),)]
            value: _Options | str = arguments.get(node.name, str(node.name))
            return value
        if node.data == "value":
            return self._value(node.children[0], arguments)
        if node.data == "template_usage":
            template, *given = (self._value(child, arguments) for child in node.children)
            if not isinstance(template, str):
                raise SpecError("this uses a terminal as a template", self._span)
            return [(self._use(template, given),)]
        return self._variable_for([(each,) for each in self._terminals.quoted(node)])

    def _either(self, parts: Iterable[_Options]) -> _Options:
        options: dict[tuple[Symbol, ...], None] = {}
        size = 0
        for part in parts:
            check_grammar_size(size := size + _size(part), self._span)
            options |= dict.fromkeys(part)
        return list(options)

    def _joined(self, parts: Sequence[_Options]) -> _Options:
        options: _Options = [()]
        for part in parts:
            if len(options) * _size(part) + len(part) * _size(options) > _MOST_MULTIPLIED:
                return [tuple(symbol for each in parts for symbol in self._variable_for(each)[0])]
            options = list(dict.fromkeys(first + second for first in options for second in part))
        return options

    def _repeated(self, part: _Options, operator: str, *counts: str) -> _Options:
        if operator == "~":
            least, most = (int(x) if len(x) < 10 else 10**9 for x in (counts[0], counts[-1]))
            return self._counted(part, least, most)
        if operator == "?":
            return self._either([part, [()]])
        if (key := tuple(part)) not in self._variables:
            variable = self._variables[key] = Symbol(f"{self._rule}+{len(self._variables)}")
            self._define(variable, [*part, *((variable, *right) for right in part)])
        return [(self._variables[key],), *[()] * (operator == "*")]

    def _counted(self, part: _Options, least: int, most: int) -> _Options:
        if not 0 <= least <= most:
            raise SpecError(f"nothing repeats from {least} to {most} times", self._span)
        check_grammar_size(most, self._span)
        if most < _MOST_ROUNDS_LISTED:
            return self._either(self._joined([part] * times) for times in range(least, most + 1))
        ((*once,),) = self._variable_for(part)
        rest: _Options = [()]
        for _ in range(most - least):
            rest = self._variable_for([(), (*once, *rest[0])])
        check_grammar_size(len(once) * least, self._span)
        return [(*once * least, *rest[0])]


def _size(options: _Options) -> int:
    return sum(1 + len(right) for right in options)
