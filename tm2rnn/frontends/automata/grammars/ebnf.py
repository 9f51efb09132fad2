"""Writes out Lark's rules as plain productions, within a limit on their size.

Optional parts are multiplied out, and repeats become left recursion, as in Lark. That way a grammar
that is LALR(1) there is LALR(1) here. What a named terminal matches is of no concern.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from lark import GrammarError, Token, Tree
from lark.load_grammar import PrepareLiterals, eval_escaping

from tm2rnn.core import limits
from tm2rnn.core.errors import Span, SpecError
from tm2rnn.core.names import cite
from tm2rnn.frontends.automata.grammars.model import Grammar, Production, Symbol
from tm2rnn.frontends.automata.grammars.routes import check_grammar_size

_Options: TypeAlias = list[tuple[Symbol, ...]]
"""The strings of symbols that a part of a rule stands for."""
_Arguments: TypeAlias = Mapping[str, Any]

_START = "start"


def expand_rules(
    loaded: Any, span_of_rule: Callable[[str], Span], span_of_word: Callable[[str], Span]
) -> Grammar:
    """`loaded` is the result of Lark's `load_grammar`."""
    expander = _Expander(loaded, span_of_rule, span_of_word)
    return expander.grammar()


class _Expander:
    def __init__(
        self, loaded: Any, span_of_rule: Callable[[str], Span], span_of_word: Callable[[str], Span]
    ) -> None:
        self._rules = {str(name): (names, tree) for name, names, tree, _ in loaded.rule_defs}
        self._terminals = {str(name): tree for name, (tree, _) in loaded.term_defs}
        self._span_of_rule, self._span_of_word = span_of_rule, span_of_word
        self._productions: list[Production] = []
        self._variables: dict[object, Symbol] = {}
        self._pending: list[tuple[Symbol, str, _Arguments]] = []
        self._quoted: set[str] = set()
        self._named: set[str] = set()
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
        merged = self._merged_terminals()
        productions = [
            replace(each, right=tuple(merged.get(symbol, symbol) for symbol in each.right))
            for each in self._productions
        ]
        return Grammar(start, productions)

    def _define(self, variable: Symbol, options: _Options) -> None:
        self._size += _size(options)
        check_grammar_size(self._size, self._span)
        self._productions += (Production(variable, right, self._span) for right in options)

    def _use(self, rule: str, arguments: Sequence[Any]) -> Symbol:
        """The variable of a rule, or of a template with these arguments."""
        parameters = self._rules[rule][0]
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
                self._named.add(node.name)
                return [(Symbol.token(node.name),)]
            value: _Options | str = arguments.get(node.name, str(node.name))
            return value
        if node.data == "value":
            return self._value(node.children[0], arguments)
        if node.data == "template_usage":
            template, *given = (self._value(child, arguments) for child in node.children)
            if not isinstance(template, str):
                raise SpecError("this uses a terminal as a template", self._span)
            return [(self._use(template, given),)]
        texts = self._texts(node)
        self._quoted.update(texts)
        return [(Symbol.token(text),) for text in texts]

    def _texts(self, node: Any) -> list[str]:
        """The tokens of a quoted terminal, or of a range. A nameless regex stands as written."""
        written: Token = node.children[0]
        try:
            if node.data == "literal":
                pattern = PrepareLiterals().transform(node.__deepcopy__({})).children[0]
                return [pattern.value if written.type == "STRING" else str(written)]
            low, high = (
                ord(eval_escaping(each[1:-1])[:2].replace("\\\\", "\\")) for each in node.children
            )
        except (GrammarError, TypeError):
            hint = 'a terminal is not empty, and a range joins two characters, as in "a".."z"'
            span = self._span_of_word(str(written))
            raise SpecError(f"{cite(written)} is not a terminal", span, hint) from None
        if not 0 <= high - low < limits.SYMBOLS:
            message = f"this range is empty, or past the limit of {limits.SYMBOLS:,} symbols"
            raise SpecError(message, self._span_of_word(str(written)))
        return [chr(code) for code in range(low, high + 1)]

    def _either(self, parts: Iterable[_Options]) -> _Options:
        options: dict[tuple[Symbol, ...], None] = {}
        size = 0
        for part in parts:
            check_grammar_size(size := size + _size(part), self._span)
            options |= dict.fromkeys(part)
        return list(options)

    def _joined(self, parts: Iterable[_Options]) -> _Options:
        options: _Options = [()]
        for part in parts:
            pairs = len(options) * len(part)
            size = len(part) * _size(options) + len(options) * _size(part) - pairs
            check_grammar_size(size, self._span)
            options = list(dict.fromkeys(first + second for first in options for second in part))
        return options

    def _repeated(self, part: _Options, operator: str, *counts: str) -> _Options:
        if operator == "~":
            least, most = (
                int(each) if len(each) < 10 else 10**9 for each in (counts[0], counts[-1])
            )
            if not 0 <= least <= most:
                raise SpecError(f"nothing repeats from {least} to {most} times", self._span)
            check_grammar_size(most, self._span)
            return self._either(self._joined([part] * times) for times in range(least, most + 1))
        if operator == "?":
            return self._either([part, [()]])
        if (key := tuple(part)) not in self._variables:
            variable = self._variables[key] = Symbol(f"{self._rule}+{len(self._variables)}")
            self._define(variable, [*part, *((variable, *right) for right in part)])
        return [(self._variables[key],), *[()] * (operator == "*")]

    def _merged_terminals(self) -> dict[Symbol, Symbol]:
        """To Lark, "+" and a PLUS that is defined as just "+" are one terminal."""
        merged = {}
        for name in sorted(self._named):
            tree = self._terminals[name]
            while (
                isinstance(tree, Tree)
                and len(tree.children) == 1
                and tree.data not in ("literal", "maybe")
            ):
                tree = tree.children[0]
            text = (
                self._texts(tree)[0] if isinstance(tree, Tree) and tree.data == "literal" else None
            )
            if name in self._quoted and text != name:
                message = (
                    f"{cite(name)} would be the token of a quoted terminal, and of a named one"
                )
                raise SpecError(message, self._span_of_word(name), "rename the named one")
            if text in self._quoted and text != name and Symbol.token(text) not in merged:
                merged[Symbol.token(name)] = merged[Symbol.token(text)] = Symbol(name, (name, text))
        return merged


def _size(options: _Options) -> int:
    return sum(1 + len(right) for right in options)
