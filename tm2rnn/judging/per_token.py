"""Each position of a string, as `score` reports it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from tm2rnn.backends.choice import Choice
from tm2rnn.inputs import BOUNDARY
from tm2rnn.network.model import Network
from tm2rnn.running import Progress
from tm2rnn.weighted.positions import Position, PositionReader
from tm2rnn.weighted.prefixes import as_floats


@dataclass(frozen=True, slots=True)
class TokenScore:
    token: str
    """The one just read, which at first is `$`."""
    accepted: bool | None
    output: str | None
    viable: list[str] | None
    """What may come next, with `$` for the end. None if the network rules nothing out."""
    distribution: dict[str, float]
    log_distribution: dict[str, float]


def score_positions(
    network: Network, strings: Sequence[Sequence[str]], backend: Choice, report: Progress
) -> list[list[TokenScore]]:
    """A string's list stops short where floats might round. Equal entries are one object."""
    tokens = (*network.alphabet, BOUNDARY)

    @cache
    def described(token: str, position: Position) -> TokenScore:
        assert position.log_chances
        chances, logs = zip(*map(as_floats, position.log_chances), strict=True)
        return TokenScore(
            token,
            position.accepted,
            position.output,
            None if position.viable is None else list(position.viable),
            dict(zip(tokens, chances, strict=True)),
            dict(zip(tokens, logs, strict=True)),
        )

    found = PositionReader(network, backend, "chances").read(strings, report)
    return [
        [
            described(token, position)
            for token, position in zip((BOUNDARY, *string), positions, strict=True)
            if position
        ]
        for string, positions in zip(strings, found, strict=True)
    ]
