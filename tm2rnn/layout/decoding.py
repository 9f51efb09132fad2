"""From a layer's values back to a configuration. This one decoder serves every stage."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic

from tm2rnn.affine import Affine, Key, Vector
from tm2rnn.configuration import Configuration, Contents, TapeContents
from tm2rnn.exact import Rational, abbreviate, binary_places, unpack
from tm2rnn.layout.model import Layout, Part, StoreLayout
from tm2rnn.names import spell

_MOST_SHOWN = 3


@dataclass(frozen=True)
class Garbled:
    """Values that mean nothing under the layout, described for a reader."""

    description: str
    part: Part = "value"
    depth: int = 0


@dataclass(frozen=True)
class Decoded:
    """A configuration, any part of which may be garbled."""

    state: str | Garbled | None
    rule: str | Garbled | None
    stores: Mapping[str, Contents | Garbled]

    def first_fault(self) -> tuple[str, Garbled] | None:
        parts = [("state", self.state), ("rule", self.rule), *self.stores.items()]
        return next(((name, part) for name, part in parts if isinstance(part, Garbled)), None)

    def configuration(self) -> Configuration:
        """For when there is no fault."""
        return Configuration(self.state, self.rule, self.stores)  # type: ignore[arg-type]


class _Indicators(Generic[Key]):
    """Finds which of many forms is 1, looking only at the keys that are not zero."""

    def __init__(self, forms: Mapping[str, Affine[Key]]) -> None:
        self._constants = {name: form.constant for name, form in forms.items() if form.constant}
        self._readers: dict[Key, list[tuple[str, Rational]]] = {}
        for name, form in forms.items():
            for key, weight in form.terms.items():
                self._readers.setdefault(key, []).append((name, weight))

    def which(self, values: Vector[Key]) -> str | Garbled | None:
        levels = dict(self._constants)
        for key, value in values.items():
            for name, weight in self._readers.get(key, ()):
                levels[name] = levels.get(name, 0) + weight * value
        lit = sorted((name, level) for name, level in levels.items() if level)
        if not lit:
            return None
        if len(lit) == 1 and lit[0][1] == 1:
            return lit[0][0]
        shown = [f"{abbreviate(level)} of ({name})" for name, level in lit[:_MOST_SHOWN]]
        return Garbled(" and ".join(shown) + (" and more" if len(lit) > _MOST_SHOWN else ""))


class Decoder(Generic[Key]):
    def __init__(self, layout: Layout[Key]) -> None:
        self._stores = layout.stores
        self._no_state = None if layout.realtime else Garbled("no state")
        self._states = _Indicators(layout.states)
        self._rules = _Indicators(layout.rules)

    def decode(self, values: Vector[Key], stores_from: Vector[Key] | None = None) -> Decoded:
        """`stores_from` is the layer that holds the stores, if that is another one."""
        held = values if stores_from is None else stores_from
        state = self._states.which(values)
        return Decoded(
            self._no_state if state is None else state,
            self._rules.which(values),
            {store.name: _contents(store, held) for store in self._stores},
        )


def _contents(store: StoreLayout[Key], values: Vector[Key]) -> Contents | Garbled:
    numbers = {part: form.evaluate(values) for part, form in store.numbers.items()}
    if store.kind == "counter":
        count = numbers["value"]
        is_natural = count >= 0 and count.denominator == 1
        return int(count) if is_natural else Garbled(f"{abbreviate(count)}, which is not a count")
    if store.kind == "stack":
        return _symbols(store, "value", numbers["value"])
    if store.kind == "queue":
        held = _symbols(store, "value", numbers["value"])
        if isinstance(held, Garbled) or 1 - numbers["extent"] == Rational(
            1, store.base ** len(held)
        ):
            return held
        return Garbled(
            f"the extent {abbreviate(numbers['extent'])}, which is not that of its length"
        )
    left, right = (_symbols(store, part, numbers[part]) for part in ("left", "right"))
    if isinstance(left, Garbled):
        return left
    return right if isinstance(right, Garbled) else TapeContents(left, right)


def _symbols(store: StoreLayout[Key], part: Part, number: Rational) -> tuple[str, ...] | Garbled:
    if not 0 <= number < 1 or binary_places(number) is None:
        side = "" if part == "value" else f" on the {part}"
        return Garbled(f"the number {abbreviate(number)}{side}, which spells no symbols", part)
    digits = unpack(number, store.digit_bits)
    symbol_of = dict(zip(store.digits, store.symbols, strict=True))
    try:
        return tuple([symbol_of[digit] for digit in digits])
    except KeyError as error:
        depth = digits.index(error.args[0])
        legend = ", ".join(f"{spell(symbol_of[d])} is {d}" for d in store.digits[:_MOST_SHOWN])
        return Garbled(
            f"the digit {digits[depth]} {describe_cell(part, depth)}, which is no symbol "
            f"({legend}{', …' if len(symbol_of) > _MOST_SHOWN else ''})",
            part,
            depth,
        )


def describe_cell(part: Part, depth: int) -> str:
    if part == "value":
        return f"at depth {depth:,}" if depth else "on top"
    if part == "left":
        return f"at {depth + 1:,} left of the head"
    return f"at {depth:,} right of the head" if depth else "under the head"
