"""The tokens of a Lark grammar's terminals: a quoted one's text, or a named one's name."""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from typing import Any

from lark import GrammarError, Token, Tree
from lark.load_grammar import PrepareLiterals, eval_escaping

from tm2rnn.core import limits
from tm2rnn.core.errors import Diagnostic, Span, SpecError
from tm2rnn.core.inputs import has_long_symbol
from tm2rnn.core.names import cite
from tm2rnn.frontends.automata.grammars.model import Symbol


class Terminals:
    """Keeps track of how the rules have written each one."""

    def __init__(self, definitions: Mapping[str, Any], span_of: Callable[[str], Span]) -> None:
        self._definitions, self._span_of = definitions, span_of
        self._named: set[str] = set()
        self._quoted: dict[str, Token] = {}

    def named(self, name: str) -> Symbol:
        self._named.add(name)
        return Symbol.token(name)

    def quoted(self, node: Any) -> list[Symbol]:
        """One for a literal, and one for each character of a range."""
        texts = self._texts(node)
        self._quoted |= dict.fromkeys(texts, node.children[0])
        return list(map(Symbol.token, texts))

    def _texts(self, node: Any) -> list[str]:
        """A regex without a name stands as it is written."""
        written: Token = node.children[0]
        try:
            if node.data == "literal":
                pattern = PrepareLiterals().transform(deepcopy(node)).children[0]
                return [pattern.value if written.type == "STRING" else str(written)]
            low, high = (ord(eval_escaping(x[1:-1]).replace("\\\\", "\\")) for x in node.children)
        except (GrammarError, TypeError):
            hint = 'a terminal is not empty, and a range joins two characters, as in "a".."z"'
            message = f"{cite(written)} is not a terminal"
            raise SpecError(message, self._span_of(written), hint) from None
        if not 0 <= high - low < limits.SYMBOLS:
            message = f"this range is empty, or past the limit of {limits.SYMBOLS:,} symbols"
            raise SpecError(message, self._span_of(written))
        return [chr(code) for code in range(low, high + 1)]

    def _only_text(self, name: str) -> str | None:
        """The text of a named terminal that is defined as one literal."""
        node = self._definitions[name]
        while isinstance(node, Tree) and len(node.children) == 1 and node.data != "maybe":
            if node.data == "literal":
                return self._texts(node)[0]
            node = node.children[0]
        return None

    def merged(self) -> dict[Symbol, Symbol]:
        """To Lark, "+" and a PLUS that is defined as just "+" are one terminal."""
        merged: dict[Symbol, Symbol] = {}
        for name in sorted(self._named):
            if (text := self._only_text(name)) == name:
                continue
            if name in self._quoted:
                message = f"{cite(name)} would stand for a quoted terminal, and for a named one"
                raise SpecError(message, self._span_of(name), "rename the named one")
            if text in self._quoted and Symbol.token(text) not in merged:
                merged[Symbol.token(name)] = merged[Symbol.token(text)] = Symbol(name, (name, text))
        return merged

    @property
    def needs_lexer(self) -> bool:
        """Whether some token is not the very text that its terminal matches."""
        are_renamed = (self._only_text(name) != name for name in self._named)
        are_patterns = (x.type != "STRING" or x.endswith("i") for x in self._quoted.values())
        return any(are_renamed) or any(are_patterns)

    def warnings(self) -> Iterator[Diagnostic]:
        hint = "give it a name, which is then its token"
        are_spaced = has_long_symbol([*self._named, *self._quoted])
        for text, written in self._quoted.items():
            if written.type == "STRING" and written.endswith("i"):
                message = f"the token is {cite(text)} exactly; 'i' matters only to a lexer"
            elif are_spaced and text.split() != [text]:
                message = f"the token {cite(text)} cannot be typed, as spaces separate tokens"
            else:
                continue
            yield Diagnostic("warning", message, self._span_of(written), hint)
