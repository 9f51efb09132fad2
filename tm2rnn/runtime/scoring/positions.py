"""A network's answers at each position of many strings, from one pass of a back end.

A string of n tokens has n + 1 positions: after `$`, and after each token.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tm2rnn.core.affine import Affine
from tm2rnn.core.exact import Rational, as_key
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.backends.config import BackendConfig
from tm2rnn.runtime.initial_state import token_stream
from tm2rnn.runtime.prepare import overflow_of, prepare
from tm2rnn.runtime.progress import Progress
from tm2rnn.runtime.results import output_of
from tm2rnn.runtime.scoring.features import FactoredLogits
from tm2rnn.runtime.scoring.softmax import Softmax

Detail: TypeAlias = Literal["verdicts", "viable", "chances"]
"""How much of a `Position` to fill in: verdict and output; also `viable`; or everything."""

_ZERO: Affine[int] = Affine({})
_CACHED_ROWS = 2**16


class Position(NamedTuple):
    accepted: bool | None
    """None if the network gives no verdicts, or none at this position."""
    output: str | None
    """None where nothing is emitted."""
    viable: tuple[str, ...] | None = None
    """The tokens that may come next, with `$` last. None if the network rules nothing out."""
    log_chances: tuple[float, ...] | None = None
    """The log probability of each next token, with `$` last."""


@dataclass(frozen=True)
class Positions:
    """`positions[i]` lists the positions of string i, with None once floats might have rounded
    or a store has overflowed.
    """

    distinct: Sequence[Position | None]
    which: NDArray[np.intp]
    """The index in `distinct` of every position, string after string."""
    starts: NDArray[np.intp]
    """Where each string begins in `which`, and then where the last one ends."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, string: int) -> list[Position | None]:
        own = self.which[self.starts[string] : self.starts[string + 1]]
        return list(map(self.distinct.__getitem__, own.tolist()))

    def __iter__(self) -> Iterator[list[Position | None]]:
        return map(self.__getitem__, range(len(self)))

    def last(self) -> list[Position | None]:
        """Each string's final position, which holds its verdict."""
        return list(map(self.distinct.__getitem__, self.which[self.starts[1:] - 1].tolist()))


class PositionReader:
    """Runs a network that reads tokens. It prepares the back end once, for all its passes."""

    def __init__(
        self, network: Network, backend: BackendConfig, detail: Detail = "verdicts"
    ) -> None:
        self._network, self._detail = network, detail
        readouts, layout = network.readouts, network.layout
        self._outputs = list(readouts.emits)
        self._logits = FactoredLogits(() if detail == "verdicts" else readouts.logits)
        stuck = layout.stuck if layout and detail != "verdicts" else _ZERO
        flags = [overflow_of(network), readouts.accept or _ZERO, stuck, *readouts.emits.values()]
        forms = [*self._logits.features, *flags]
        self._backend = prepare(network, backend, forms)

    def read(
        self, strings: Sequence[Sequence[str]], report: Progress = lambda done: None
    ) -> Positions:
        """The strings must hold only the network's tokens. `report` counts positions."""
        stream = token_stream(self._network, strings)
        which, done = np.zeros(len(stream), np.intp), 0
        numbers: dict[Position | None, int] = {None: 0}
        of_row: dict[object, int] = {}

        def number_of(row: tuple[Rational, ...]) -> int:
            if (key := as_key(row)) not in of_row:
                if len(of_row) >= _CACHED_ROWS:
                    of_row.clear()
                of_row[key] = numbers.setdefault(self._position(row), len(numbers))
            return of_row[key]

        for rows, indices in self._backend.record(self._network.initial, stream) if stream else ():
            # The last entry serves the steps whose index is UNKNOWN.
            renumbered = np.array([*map(number_of, rows), numbers[None]])
            which[done : (done := done + len(indices))] = renumbered[indices]
            report(done)
        starts = np.cumsum([0, *(len(string) + 1 for string in strings)], dtype=np.intp)
        return Positions(list(numbers), which, starts)

    def _position(self, row: tuple[Rational, ...]) -> Position | None:
        has_overflowed, accept, is_stuck, *emits = row[len(self._logits.features) :]
        if has_overflowed:
            return None
        readouts = self._network.readouts
        accepted = readouts.verdict(accept) if readouts.accept else None
        output = output_of(self._outputs, emits)
        if self._detail == "verdicts":
            return Position(accepted, output)
        logits = self._logits.logits(row)
        viable = () if is_stuck else self._viable(logits)
        if self._detail == "viable":
            return Position(accepted, output, viable)
        return Position(accepted, output, viable, Softmax(logits).float_logs)

    def _viable(self, logits: Sequence[Rational]) -> tuple[str, ...] | None:
        if (ruled_out := self._network.readouts.ruled_out) is None:
            return None
        pairs = zip(self._network.columns, logits, strict=True)
        return tuple(token for token, logit in pairs if logit != ruled_out)
