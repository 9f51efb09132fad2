"""Warnings about labels that JFLAP reads in a way that their author probably did not mean."""

import re
from collections.abc import Iterator

from tm2rnn.core.errors import Diagnostic
from tm2rnn.core.names import cite, counted
from tm2rnn.frontends.automata.jflap.graph import Graph
from tm2rnn.frontends.automata.jflap.xml_nodes import Element

# JFLAP looks at the first and third characters after the first `[`, and at nothing else.
RANGE = re.compile(r"[^\[]*\[(.).(.)", re.DOTALL)
RANGE_FORM = "a label holds one range, lowest first, as in [0-9]; draw a transition for each"

_VERBS = {"read": "reads", "pop": "pops", "push": "pushes"}
_ONE_EACH = "for a choice, draw one transition for each symbol"
_RANGE_HINT = "only a finite automaton has ranges, and they are written as [0-9]"
_LAMBDA_HINT = "for a lambda, leave the field empty"
_MISTAKES = [
    (re.compile(pattern, re.DOTALL), hint)
    for pattern, hint in [
        (r"^\s*([λΛεϵɛ∈]|(?i:lambda|epsilon|eps|empty))\s*$|^\s+$", _LAMBDA_HINT),
        (r"^\[?\w ?(-|\.\.\.?) ?\w\]?$|\[.-.", _RANGE_HINT),
        (r"\S\s*[,;|/]\s*\S|\w,\s*$|\w\s*[+\u222a]\s*\w|\w or \w", _ONE_EACH),
        (r"[\w)][*+]$", "a label is no regular expression; draw a loop to repeat a symbol"),
        (r"^(Σ|~|!\w)$", f"an automaton has no wildcards; {_ONE_EACH}"),
        (r"\s", "a space is a symbol like any other, so remove it unless it is meant"),
    ]
]
_GRAMMAR_MISTAKES = [
    _MISTAKES[0],
    (re.compile(r"\w\s*\|\s*\w"), "write one production for each alternative"),
    _MISTAKES[-1],
]
# Textbooks' blanks. The last two look like JFLAP's own, but are other characters.
_OTHER_BLANKS = frozenset("_ B#Δλε␣⊔☐◻")


def _word_warning(label: Element) -> Iterator[Diagnostic]:
    """An automaton's read, pop or push is a plain word. Warns if it looks like anything more."""
    text = label.text
    if hint := next((hint for pattern, hint in _MISTAKES if pattern.search(text)), None):
        if label.tag == "push" and hint == _ONE_EACH:
            hint = "to push several symbols, write them with nothing between, as in AZ"
        what = "an ordinary symbol"
        if len(text) > 1:
            what = f"a word of {counted(len(text), 'symbol')}, one after another"
        message = f"JFLAP {_VERBS[label.tag]} {cite(text)} as {what}"
        yield Diagnostic("warning", message, label.span, hint)


def read_warnings(graph: Graph) -> Iterator[Diagnostic]:
    labels = (label for edge in graph.edges for label in edge.element.all("read"))
    return (warning for label in labels for warning in _word_warning(label))


def production_warning(production: Element) -> Iterator[Diagnostic]:
    for side in production.all("left", "right"):
        if found := next(((x, y) for x, y in _GRAMMAR_MISTAKES if x.search(side.text)), None):
            message = f"JFLAP reads every character of {cite(side.text)} as a symbol"
            yield Diagnostic("warning", message, side.span, found[1])
            return


def finite_automaton_warnings(graph: Graph) -> Iterator[Diagnostic]:
    with_lambda_moves = {edge.source for edge in graph.edges if not edge.element.text_of("read")}
    for edge in graph.edges:
        if (label := edge.element.last("read")) is None:
            continue
        if "[" not in label.text:
            yield from _word_warning(label)
        elif problem := _range_problem(label.text):
            yield Diagnostic("warning", problem, label.span, RANGE_FORM)
        elif edge.target in with_lambda_moves:
            yield Diagnostic(
                "warning",
                "the lambda moves after this range are followed, as in JFLAP's Step by State; "
                "its other ways to run miss them",
                label.span,
                "for one result everywhere, draw a transition for each symbol",
            )


def _range_problem(label: str) -> str | None:
    if not (bounds := RANGE.match(label)):
        return f"{cite(label)} is read as it stands, but JFLAP 7 takes it for a range, and fails"
    low, high = bounds.groups()
    reading = f"JFLAP reads {cite(label)} as the range from {cite(low)} to {cite(high)}"
    if low > high:
        return f"{reading}, which is empty, so this never applies"
    return None if label == f"[{low}-{high}]" else f"{reading}, and ignores the rest of the label"


def pushdown_warnings(graph: Graph, bottom: str) -> Iterator[Diagnostic]:
    textbook_bottoms = (f"{bottom}0", f"{bottom}₀")
    stacked = {bottom}.union(*(edge.element.text_of("push") for edge in graph.edges))
    for label in (label for edge in graph.edges for label in edge.element.all(*_VERBS)):
        warnings = list(_word_warning(label))
        unpushed = [each for each in label.text if each not in stacked]
        if label.tag == "pop" and not warnings and (unpushed or label.text in textbook_bottoms):
            message = (
                f"this pops {cite(unpushed[0])}, which nothing pushes, so it never applies"
                if unpushed
                else f"JFLAP pops {cite(label.text)} as two symbols, one after another"
            )
            hint = f"the stack starts as {cite(bottom)}, and each character is a symbol"
            warnings = [Diagnostic("warning", message, label.span, hint)]
        yield from warnings


def blank_warning(root: Element, blank: str) -> Iterator[Diagnostic]:
    """Warns of a Turing machine that never reads JFLAP's blank, but reads a textbook's."""
    reads = [element for element in root.descendants() if element.tag == "read"]
    if any(each.text in ("", "~", blank) or each.text.startswith("!") for each in reads):
        return
    if read := next((each for each in reads if each.text in _OTHER_BLANKS), None):
        message = f"no transition reads the blank, and {cite(read.text)} is an ordinary symbol"
        hint = f"if it is meant as the blank, leave the field empty; JFLAP shows that as {blank}"
        yield Diagnostic("warning", message, read.span, hint)


def line_break_warning(root: Element) -> Iterator[Diagnostic]:
    """Warns of the first label that an XML editor has spread over several lines."""
    labels = (each for each in root.descendants() if each.tag in (*_VERBS, "write"))
    if label := next((each for each in labels if each.text != "".join(each.pieces)), None):
        message = "the line breaks round this label are ignored, but JFLAP takes them for symbols"
        hint = f"keep <{label.tag}>, its text and </{label.tag}> on one line"
        yield Diagnostic("warning", message, label.span, hint)
