"""What the compiler says that a network's neurons mean. Nothing trusts it: a checker verifies it.

A *fact* says that a sum of units equals a *quantity*, which is a function of the machine's
configuration. The units are those of the circuit before any pass has shrunk it.
"""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from tm2rnn.core.affine import Affine
from tm2rnn.core.exact import Rational
from tm2rnn.ir.layout.encodings.base import InputTest, Part, Seed


class Phase(Enum):
    """Where a run stands, beyond the machine's own configuration."""

    FRESH = auto()
    """The h_0 of a network that reads tokens."""
    OPEN = auto()
    """Such a network once it has read the opening `$`."""
    LOADING = auto()
    """A streamed machine on each later token, up to the closing `$`."""
    LIVE = auto()
    """The layer holds a configuration, which may be the last."""
    STOPPED = auto()
    """The layer after the last configuration."""
    AT_REST = auto()
    OVERFLOWED = auto()
    """The layer after one in which a store was past its bound, and a rule fired."""
    OVERFLOWED_STOPPED = auto()
    """An overflowed layer after the first one in which no rule fired."""
    OVERFLOWED_AT_REST = auto()


ALWAYS = frozenset(Phase)
EARLY = frozenset({Phase.FRESH, Phase.OPEN})
OVERFLOWED = frozenset({Phase.OVERFLOWED, Phase.OVERFLOWED_STOPPED, Phase.OVERFLOWED_AT_REST})
AFTER_A_RULE = frozenset({Phase.LOADING, Phase.LIVE, Phase.OVERFLOWED})
JUST_STOPPED = frozenset({Phase.STOPPED, Phase.OVERFLOWED_STOPPED})

State: TypeAlias = str | Phase
"""One of the spec's states while the run is LIVE, and otherwise its phase."""

APPENDED: Part = "appended"
"""While an input loads, the part of its store that has all of it, trailing blanks included."""

ReadOut: TypeAlias = tuple[str, ...]
"""The name of a read-out: a kind and then names, as in ("state", "A") or ("store", "t", "left")."""

Tests: TypeAlias = tuple[tuple[str, InputTest], ...]
"""Tests on the stores of those names, all of which must pass."""


class Stored(NamedTuple):
    """What a seed of this store would be, were the store's contents its input."""

    store: str
    seed: Seed


class Holds(NamedTuple):
    """1 in this state, if the tests pass and the token just read is one of these; and else 0.

    In real time, the state and the stores are those from before the token.
    """

    state: State
    tokens: frozenset[str] | None = None
    tests: Tests = ()


Quantity: TypeAlias = Stored | tuple[Holds, ...] | int
"""The second kind is a sum."""


class Fact(NamedTuple):
    """The form equals the quantity in `phases`, and 0 in the other phases.

    In the phases of `loose` it is only some whole number from 0 to `most`.
    """

    form: Affine[str]
    quantity: Quantity
    phases: frozenset[Phase] = ALWAYS
    loose: frozenset[Phase] = frozenset()
    most: int = 0


class Account(NamedTuple):
    """A lowering's account of its units."""

    facts: Sequence[Fact]
    reachable: Mapping[State, Sequence[Tests]] = {}
    """The cases that can arise in some of the states. In any other state, anything can."""
    growth: Mapping[tuple[str, Part], int] = {}
    """The most by which one step lengthens each bounded stack, queue, counter or half of a tape."""
    depth: Mapping[str, int] = {}
    """For each store that is one long number, how many of its cells to tell apart."""
    notes: Mapping[str, Stored | str] = {}
    """For units that no fact explains alone: what each one is when it is not 0, or a sentence."""
    conditions: Mapping[str, str] = {}
    """For a unit that has only a share in its fact: in words, what it is 0 without."""


class CertifiedUnit(NamedTuple):
    drive: Affine[int]
    """In terms of facts, by number."""
    tokens: Mapping[str, Rational]
    is_saturated: bool
    home: tuple[int, ...] | Rational | str | None
    """Its neuron, or its two, or the constant that it always is. If it was left out: None, or the
    name of a twin that was left out too."""
    start: Seed | Rational
    """Its initial value, if it was left out."""


class Certificate(NamedTuple):
    account: Account
    units: Mapping[str, CertifiedUnit]
    read_outs: Mapping[ReadOut, Affine[int]]
    """Each of the network's, in terms of facts."""
