"""From a layer's values back to a configuration. This one decoder serves every stage."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic

from tm2rnn.core.affine import Affine, Key, Vector
from tm2rnn.core.configuration import Configuration, Contents
from tm2rnn.core.exact import Rational, abbreviate
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.layout.encodings.base import Invalid
from tm2rnn.ir.layout.model import Layout

_MOST_SHOWN = 3


@dataclass(frozen=True)
class Decoded:
    """A configuration, any part of which may be invalid."""

    state: str | Invalid | None
    rule: str | Invalid | None
    stores: Mapping[str, Contents | Invalid]
    omits_rule: bool

    def first_fault(self) -> tuple[str, Invalid] | None:
        parts = [("state", self.state), ("rule", self.rule), *self.stores.items()]
        return next(((name, part) for name, part in parts if isinstance(part, Invalid)), None)

    def configuration(self) -> Configuration:
        """Call this only if `first_fault` is None."""
        return Configuration(self.state, self.rule, self.stores)  # type: ignore[arg-type]


class _Indicators(Generic[Key]):
    """Finds which of many forms is 1, looking only at the keys that are not zero."""

    def __init__(self, forms: Mapping[str, Affine[Key]]) -> None:
        self._constants = {name: form.constant for name, form in forms.items() if form.constant}
        self._readers: dict[Key, list[tuple[str, Rational]]] = {}
        for name, form in forms.items():
            for key, weight in form.terms.items():
                self._readers.setdefault(key, []).append((name, weight))

    def which(self, values: Vector[Key]) -> str | Invalid | None:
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
        return Invalid(" and ".join(shown) + (" and more" if len(lit) > _MOST_SHOWN else ""))


class Decoder(Generic[Key]):
    def __init__(self, layout: Layout[Key]) -> None:
        self._stores, self._omits_rule = layout.stores, layout.omits_rules
        self._no_state = None if layout.mode is InputMode.REALTIME else Invalid("no state")
        self._states = _Indicators(layout.states)
        self._rules = _Indicators(layout.rules)

    def decode(self, values: Vector[Key], stores_from: Vector[Key] | None = None) -> Decoded:
        """`stores_from` is the layer that holds the stores, if that is another one."""
        held = values if stores_from is None else stores_from
        state = self._states.which(values)
        return Decoded(
            self._no_state if state is None else state,
            self._rules.which(values),
            {store.name: store.decode(held) for store in self._stores},
            self._omits_rule,
        )
