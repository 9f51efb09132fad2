"""What a check needs to know of a spec that reads tokens, and the strings to try it on."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from random import Random
from typing import Any, Protocol

from tm2rnn.exact import Rational
from tm2rnn.inputs import Input
from tm2rnn.specs.language import Language
from tm2rnn.specs.membership import Membership
from tm2rnn.specs.realtime import Realtime
from tm2rnn.specs.realtime_interpreter import RealtimeInterpreter

_LONGEST_WALK = 40
_LONGEST_COMPLETION = 20_000
_PATIENCE = 300
"""How many strings the search for a member may try without getting any nearer to one."""


class Oracle(Protocol):
    """Its moments are hashable, and mean something only to itself."""

    @property
    def alphabet(self) -> Sequence[str]: ...
    def start(self) -> Hashable: ...
    def after(self, moment: Any, token: str, /) -> Hashable: ...
    def accepts(self, moment: Any, /) -> bool: ...
    def weights(self, moment: Any, /) -> Mapping[str, Rational] | None: ...
    def backlog(self, moment: Any, /) -> int | None: ...


def oracle_for(spec: Realtime | Language) -> Oracle:
    return Membership(spec) if isinstance(spec, Language) else RealtimeInterpreter(spec)


def telling_strings(oracle: Oracle, count: int, seed: int) -> Iterator[Input]:
    """Members, members with a small edit, and a few strings that are simply random."""
    random = Random(seed)
    for number in range(count):
        if number % 5 == 4:
            yield Input(tuple(random.choices(oracle.alphabet, k=random.randint(0, _LONGEST_WALK))))
            continue
        tokens, moment = _wander(oracle, random)
        tokens += _way_to_a_member(oracle, moment, random)
        if number % 2:
            # Insert, delete or replace one token.
            at, (removed, added) = (
                random.randint(0, len(tokens)),
                random.choice([(0, 1), (1, 0), (1, 1)]),
            )
            tokens[at : at + removed] = random.choices(oracle.alphabet, k=added)
        yield Input(tuple(tokens))


def _wander(oracle: Oracle, random: Random) -> tuple[list[str], Hashable]:
    """A walk that never gets stuck. Its tastes are lopsided, so that stores sometimes fill up."""
    taste = {token: random.random() ** 3 + 0.01 for token in oracle.alphabet}
    tokens, moment = [], oracle.start()
    for _ in range(random.randint(0, _LONGEST_WALK)):
        for token in sorted(taste, key=lambda each: random.expovariate(taste[each])):
            following = oracle.after(moment, token)
            if oracle.backlog(following) is not None:
                tokens.append(token)
                moment = following
                break
    return tokens, moment


def _way_to_a_member(oracle: Oracle, start: Hashable, random: Random) -> list[str]:
    """Best first, by backlog. Empty if no member turns up."""
    came_from: dict[Hashable, tuple[Hashable, str] | None] = {start: None}
    frontier = [(oracle.backlog(start) or 0, 0, start)]
    least, idle = frontier[0][0], 0
    while frontier and idle < _PATIENCE and len(came_from) < _LONGEST_COMPLETION:
        backlog, _, moment = heappop(frontier)
        if oracle.accepts(moment):
            tokens = []
            while step := came_from[moment]:
                moment, token = step
                tokens.append(token)
            return tokens[::-1]
        least, idle = min(least, backlog), 0 if backlog < least else idle + 1
        for token in random.sample(oracle.alphabet, len(oracle.alphabet)):
            following = oracle.after(moment, token)
            if following not in came_from and (owed := oracle.backlog(following)) is not None:
                came_from[following] = moment, token
                heappush(frontier, (owed, len(came_from), following))
    return []
