"""Lark's grammars. Lark parses the file and follows its imports; `ebnf.py` writes out the rules."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from lark import GrammarError, UnexpectedInput
from lark.load_grammar import PackageResource, load_grammar, stdlib_loader

from tm2rnn.core import limits
from tm2rnn.core.errors import Span, SpecError
from tm2rnn.core.files import read_text
from tm2rnn.core.inputs import has_long_symbol
from tm2rnn.core.names import cite, listing
from tm2rnn.frontends.automata.common import first_few
from tm2rnn.frontends.automata.grammars.ebnf import Expander
from tm2rnn.frontends.automata.grammars.routes import build_parser
from tm2rnn.frontends.automata.grammars.terminals import Terminals
from tm2rnn.frontends.text import SAMPLE_PREFIX, Line, SourceText
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Stack
from tm2rnn.specs.realtime import Realtime

_IMPORTS = (
    "a grammar may import Lark's own library, or a file beside it, as in '%import .file.rule'"
)
_TERMINAL = re.compile(r"^[ \t]*(_?[A-Z]\w*)[ \t.0-9]*:(.*(?:\n[ \t]*\|.*)*)", re.MULTILINE)
_NAME_IN_MESSAGE = re.compile(r"['`]([\w.]+)['`]|: (\w+)$|(?:rule|terminal|Parameter|at) (\w+)\)?")


def read(source: SourceText) -> Machine | Realtime:
    files = _Files(source)
    rules, definitions, ignores_text = files.load()
    terminals = Terminals(definitions, files.span_of_word)
    grammar = Expander(rules, terminals, files.span_of_rule).grammar()
    spacing = ", with spaces between them" if has_long_symbol(grammar.tokens) else ""
    hint = f"its tokens are {listing(grammar.tokens)}{spacing}" if grammar.tokens else None
    spec = build_parser(
        source.machine_name, grammar, first_few(list(terminals.warnings())), hint=hint
    )
    if terminals.needs_lexer or ignores_text:
        spec = _refusing_other_tokens(spec)
    # A sample's route is in its description.
    return replace(spec, reader_warnings=()) if source.filename.startswith(SAMPLE_PREFIX) else spec


def _refusing_other_tokens(spec: Machine | Realtime) -> Machine | Realtime:
    """Another token may be text that a lexer would read, and rejecting that would be wrong."""
    if isinstance(spec, Realtime):
        return replace(spec, other=False)
    stores = (replace(x, other=False) if isinstance(x, Stack) else x for x in spec.stores)
    return replace(spec, stores=tuple(stores))


class _Files:
    """The grammar and its imports. Lark's errors and rules have no place, so this finds one."""

    def __init__(self, source: SourceText) -> None:
        self._source = source
        self._lines = [source.lines()]
        self._imports = 0
        self._definitions: dict[str, Span] = {}

    def load(self) -> tuple[Sequence[Any], dict[str, Any], bool]:
        """The definitions of the rules and of the terminals, and whether it has an `%ignore`."""
        text = _text_for_lark(self._lines[0], self._source)
        try:
            loaded, _ = load_grammar(text, self._source.filename, [self._import], False)
            terminals = {name: tree for name, (tree, _) in loaded.term_defs}
            return loaded.rule_defs, terminals, bool(loaded.ignore)
        except (GrammarError, UnexpectedInput) as error:
            raise self._translated(error) from None
        except RecursionError:
            message = f"this grammar nests past the limit of {limits.NESTING}"
            raise SpecError(message, self._find(r"(\({9})")) from None
        except AssertionError:  # Lark asserts some things that a user can get wrong.
            hint = "check its imports, and that no terminal uses one that is only declared"
            raise SpecError("Lark cannot read this grammar", self._first_line(), hint) from None

    def _import(self, base: str | PackageResource | None, relative: str) -> tuple[Any, str]:
        """It never raises OSError, which would send Lark on to look elsewhere."""
        span = self._find(
            rf"%import\s+\.?({re.escape(Path(relative).parts[0].removesuffix('.lark'))})"
        )
        self._imports += 1
        if self._imports > limits.GRAMMAR_IMPORTS:
            message = f"this takes the grammar past the limit of {limits.GRAMMAR_IMPORTS} imports"
            raise SpecError(message, span, "do two files import each other?")
        if not isinstance(base, str):
            try:
                return stdlib_loader(base, relative)
            except OSError:
                raise SpecError(f"Lark's library has no {cite(relative)}", span, _IMPORTS) from None
        path, home = Path(base, relative), Path(self._source.filename)
        is_beside = Path(os.path.realpath(path)).is_relative_to(os.path.realpath(home.parent))
        if not (os.path.isfile(home) and is_beside and os.path.isfile(path)):
            raise SpecError(
                f"there is no file {cite(relative)} beside this grammar", span, _IMPORTS
            )
        imported = SourceText(read_text(path, limit=limits.SPEC_BYTES), str(path))
        self._lines.append(imported.lines())
        return str(path), _text_for_lark(self._lines[-1], imported)

    def _translated(self, error: Exception) -> SpecError:
        message = str(error).partition("\n")[0]
        cause = error if isinstance(error, UnexpectedInput) else error.__context__
        if isinstance(cause, UnexpectedInput):
            lines = self._lines[-1]  # A file is parsed as soon as it has been read.
            span = lines[min(max(cause.line, 1), len(lines)) - 1].span_at(max(cause.column, 1))
            what, is_explained, _ = message.partition(", at line")
            is_over = span.column > len(span.line_text)
            found = "this line ends too soon" if is_over else "did not expect this here"
            hint = "a rule is written like 'list: item (\",\" item)*'"
            return SpecError(_lower(what) if is_explained else found, span, hint)
        names = ("".join(each) for each in _NAME_IN_MESSAGE.findall(message))
        name = next(names, "")
        is_repeat = "more than once" in message
        span = self.span_of_rule(name) if is_repeat else self.span_of_word(name)
        return SpecError(_lower(message), span)

    def span_of_rule(self, name: str) -> Span:
        """The last definition of a rule or terminal."""
        if not self._definitions:
            for line in (line for lines in reversed(self._lines) for line in lines):
                if found := re.match(r"\s*[?!]*(\w+)[\w\s.,{}+-]*:", line.text):
                    self._definitions[found[1]] = line.span_at(found.start(1) + 1, len(found[1]))
        return self._definitions.get(name.rpartition("__")[2]) or self._first_line()

    def span_of_word(self, word: str) -> Span:
        return self._find(rf'(?<![\w"])({re.escape(word.rpartition("__")[2])})(?![\w"])')

    def _find(self, pattern: str) -> Span:
        for line in (line for lines in self._lines for line in lines):
            found = re.search(pattern, line.text)
            if found and found[1] and not line.text.lstrip().startswith(("//", "#")):
                return line.span_at(found.start(1) + 1, len(found[1]))
        return self._first_line()

    def _first_line(self) -> Span:
        return self._lines[0][0].span_at(1)


def _text_for_lark(lines: Sequence[Line], source: SourceText) -> str:
    if len(source.text) > limits.GRAMMAR_BYTES:
        limit = f"{limits.GRAMMAR_BYTES // limits.MIB} MiB"
        raise SpecError(f"{source.filename} is past the limit of {limit} for a grammar")
    text = "\n".join(line.text for line in lines)
    _check_terminal_sizes(text, lines)
    return text


def _check_terminal_sizes(text: str, lines: Sequence[Line]) -> None:
    """Lark writes out each terminal within those that use it, which can take exponential time."""
    definitions = {each[1]: each for each in _TERMINAL.finditer(text)}
    uses = {
        name: [word for word in re.findall(r'(?<!")\b\w+', each[2]) if word in definitions]
        for name, each in definitions.items()
    }
    sizes: dict[str, int] = {}
    with suppress(CycleError):  # Lark reports that itself.
        for name in TopologicalSorter(uses).static_order():
            sizes[name] = 1 + sum(sizes[used] for used in uses[name])
            if sizes[name] > limits.NESTED_TERMINALS:
                span = lines[text.count("\n", 0, definitions[name].start())].span_at(1, len(name))
                limit = f"the limit of {limits.NESTED_TERMINALS:,} others"
                raise SpecError(f"written out, this terminal holds more than {limit}", span)


def _lower(message: str) -> str:
    return message[:1].lower() + message[1:]
