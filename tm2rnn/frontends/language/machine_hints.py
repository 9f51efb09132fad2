"""Works out what a `machine` or `realtime` line that does not parse was meant to be."""

from contextlib import suppress

from lark import Token, UnexpectedCharacters

from tm2rnn.core.errors import Span, did_you_mean, located
from tm2rnn.core.stores import StoreKind
from tm2rnn.frontends.language.syntax import parser_for, unknown_word
from tm2rnn.frontends.text import Line

_STATEMENTS = {
    "machine": "machine NAME",
    "stack": "stack s over a b",
    "queue": "queue q over a b",
    "tape": "tape t over 0 1 blank 0",
    "counter": "counter c",
    "input": "input s",
    "output": "output s",
    "start": "start q",
    "halt": "halt q r",
    "accept": "accept q r",
    "example": 'example "0110" head 2',
    "space": "space _",
    "head": "head '*'",
    "realtime": "realtime NAME",
    "reads": "reads a b",
    "epsilon": "epsilon 1e-9",
    "const": "const N = 100",
    "use": 'use "arithmetic.tm"',
    "procedure": "procedure NAME(s: stack, x: symbol) -> EXIT, EXIT",
    "emit": "emit q, GUARDS -> x",
    "predict": "predict q, GUARDS -> a 3, end 7",
}
_ACTIONS = {
    verb: example.format(store)
    for kind, store in ((StoreKind.STACK, "s"), (StoreKind.TAPE, "t"))
    for verb, example in kind.actions.items()
}
_RULE = "a rule is written 'q, GUARDS -> r, ACTIONS', with commas between its parts"
_GUARD = (
    "guards are written 's = a', 's != a', 's in a b', 's empty', 'c > 0', 'read a' or 'otherwise'"
)
_CALL = (
    "a call is a state of its own, written 'q, call move(s, t) -> r', "
    "or with several exits 'q, call compare(s, t) -> equal: yes, unequal: no'"
)
_CHANGE = "a counter changes by 'c += 2' or 'c -= 1'"
_BRACES = "braces come in pairs and do not nest, as in 'v{(n + 1) % 5}'"
_LOOP = "a loop ends the line, as in 'for x in a b' or 'for n in 0..4'"


def explain(line: Line, mistake: Span) -> str:
    tokens = _tokens(line)
    first = line.first_word()
    if line.text.startswith(("{", "}"), mistake.column - 1) and not any(
        token.column == mistake.column for token in tokens
    ):
        return _BRACES
    if first == "end" and "->" not in line.text:
        return "'end' stands alone on its line"
    if tokens[1:3] == [",", "call"] and "blank" in tokens:
        return "give the blank symbol itself, as in 'scan_right(t, _)'"
    if (
        line.text[mistake.column - 1 : mistake.column] in ("+", "*")
        and "->" in line.text[mistake.column :]
    ):
        return "arithmetic goes in braces, as in 'c < {N + 1}'"
    if tokens[1:3] == [",", "call"] or (
        "(" in tokens and {"procedure", "symbols"}.isdisjoint(tokens)
    ):
        return _CALL
    if first in ("predict", "emit", "procedure") and tokens[1:2] not in ([","], ["->"]):
        return f"this statement is written '{_STATEMENTS[first]}'"
    if first == "accept" and "," in tokens[2:] and "->" not in line.text:
        return f"list states without commas; in a realtime machine guards may follow, and {_GUARD}"
    if "->" not in line.text and tokens[1:2] != [","]:
        if first in _STATEMENTS:
            commas = ", with no commas" if "," in tokens else ""
            return f"this statement is written '{_STATEMENTS[first]}'{commas}"
        if not tokens or "=" in tokens:
            return _RULE
        raise unknown_word("statement", first, _STATEMENTS)

    before = [token for token in tokens if (token.column or 0) < mistake.column]
    if "for" in before:
        return _LOOP
    separators = [at for at, token in enumerate(before) if token in (",", "->")]
    if before[-2:-1] == ["->"] and before[-1] in _ACTIONS:
        return f"the next state comes before the actions, as in '-> r, {_ACTIONS[before[-1]]}'"
    if not separators or before[separators[-1]] == "->":
        return _RULE
    phrase = tokens[separators[-1] + 1 :]
    if "->" in before:
        return _explain_action(line, phrase)
    if phrase[:1] in (["else"], ["default"]):
        return "did you mean 'otherwise'?"
    similar = did_you_mean(phrase[1], ["empty"]) if phrase[1:2] not in ([], ["empty"]) else None
    return similar or (_GUARD if "->" in line.text else _RULE)


def _explain_action(line: Line, phrase: list[Token]) -> str:
    if not phrase or phrase[0] in (",", "->", "for"):
        return _RULE
    if phrase[0] in _ACTIONS:
        return f"this action is written '{_ACTIONS[phrase[0]]}', with a comma before the next"
    if line.text[phrase[0].end_pos :].lstrip().startswith(("+", "-", "=", "*")):
        return _CHANGE
    raise unknown_word("action", located(phrase[0], line.span(phrase[0])), [*_ACTIONS, "+=", "-="])


def _tokens(line: Line) -> list[Token]:
    """As many of the line's tokens as can be read."""
    tokens: list[Token] = []
    with suppress(UnexpectedCharacters):
        tokens.extend(parser_for("machine").lex(line.text))
    return tokens
