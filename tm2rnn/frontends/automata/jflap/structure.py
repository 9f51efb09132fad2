"""The parts of a JFLAP 8 file. Each is a <structure> with a type, and they come in any order."""

from functools import cache

from tm2rnn.core import limits
from tm2rnn.core.errors import SpecError
from tm2rnn.core.inputs import Word
from tm2rnn.frontends.automata.jflap.graph import Graph, StateTag, make_graph
from tm2rnn.frontends.automata.jflap.xml_nodes import Element

_ALPHABETS = ("input", "stack", "tape", "output", "variable", "terminal")


class Structure:
    def __init__(self, element: Element) -> None:
        self.element = element
        self._parts = {each.attributes.get("type"): each for each in element.all("structure")}
        self._symbols = {x for kind in _ALPHABETS for x in self.alphabet(kind)}
        self._widths = sorted({1, *map(len, self._symbols)}, reverse=True)
        self._split = cache(self._fewest_symbols)

    def part(self, kind: str) -> Element:
        """A part that the file lacks is empty."""
        return self._parts.get(kind) or Element("structure", {}, self.element.span)

    def alphabet(self, kind: str) -> list[str]:
        return [each.text for each in self.part(f"{kind}_alph").all("symbol") if each.text.strip()]

    def value(self, kind: str) -> str:
        return self.part(kind).text_of("value").strip()

    def word(self, parent: Element, tag: str) -> Word:
        """A label has nothing between its symbols, so the alphabets must tell them apart."""
        text = parent.text_of(tag)
        if len(text) > limits.EXPRESSION_LENGTH:
            message = f"this label is past the limit of {limits.EXPRESSION_LENGTH:,} characters"
            raise SpecError(message, parent.span)
        return tuple(symbol for piece in text.split() for symbol in self._split(piece))

    def _fewest_symbols(self, text: str) -> Word:
        """Like JFLAP, it takes the fewest undeclared characters, and then the fewest symbols."""
        best = {len(text): (0, 0, 0)}
        for at in reversed(range(len(text))):
            best[at] = min(
                (best[end][0] + (text[at:end] not in self._symbols), best[end][1] + 1, -end)
                for end in (at + width for width in self._widths if at + width <= len(text))
                if end == at + 1 or text[at:end] in self._symbols
            )
        symbols, at = [], 0
        while at < len(text):
            symbols.append(text[at : (at := -best[at][2])])
        return tuple(symbols)

    def graph(self) -> Graph:
        initial, final = (
            {id_of(x) for x in self.part(y).children} for y in ("start_state", "final_states")
        )
        elements = [*self.part("state_set").all("state"), *self.part("block_set").all("block")]
        tags = [StateTag(x, id_of(x), id_of(x) in initial, id_of(x) in final) for x in elements]
        return make_graph(self.element, tags, self.part("transition_set").children, id_of)


def id_of(reference: Element) -> str:
    return reference.text_of("id").strip()
