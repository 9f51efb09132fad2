"""Checks a realtime machine: its answers, as for a language, and also its configuration.

The stores reach the layer a step after the state does. So each step compares the stores from before
its token, and a string's last stores are compared by reading one token more.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from tm2rnn.specs.realtime import Realtime
from tm2rnn.verify.check.checkers.language import LanguageChecker, Prefix
from tm2rnn.verify.check.comparison import (
    Agreement,
    Difference,
    Fault,
    compare_configurations,
    compare_stores,
)
from tm2rnn.verify.check.readings import Reading, lagging_configuration, stores_in

if TYPE_CHECKING:
    from tm2rnn.core.devices import Device
    from tm2rnn.verify.check.fast.engine import Engine


class RealtimeChecker(LanguageChecker[Realtime]):
    def __post_init__(self) -> None:
        super().__post_init__()
        self._decoder = self._observer.decoder
        self._lookahead = tuple(self.spec.alphabet[:1]) if self.spec.stores else ()

    def _difference(self, prefix: Prefix, expected: Reading, found: Reading) -> Difference | None:
        assert found.configuration
        now = lagging_configuration(self.spec, prefix.previous, prefix.configuration)
        difference = compare_configurations(self.spec, now, found.configuration)
        return difference or super()._difference(prefix, expected, found)

    def _conclude(self, string: Prefix, extensions: Iterable[Prefix]) -> Fault | Agreement:
        expected = stores_in(self.spec, string.configuration)
        for extension in extensions:
            for stage, found in self._readings(extension):
                assert found.configuration
                if difference := compare_stores(self.spec, expected, found.configuration.stores):
                    return Fault(string.length, stage, difference)
        return super()._conclude(string, ())

    def _make_engine(self, device: "Device") -> "Engine":
        from tm2rnn.verify.check.fast.readers import RealtimeEngine

        return RealtimeEngine(self.spec, self.network, self._is_right, device)
