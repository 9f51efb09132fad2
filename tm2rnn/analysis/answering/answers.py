"""What a network can be asked about a string, how it can answer, and what an answer costs."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple, TypeAlias

from tm2rnn.core.inputs import Word

Aspect: TypeAlias = Literal["accept", "output"]


@dataclass(frozen=True)
class Question:
    on: Aspect
    max_steps: int | None = None
    store: str | None = None
    """The output is in the store of this name, in any machine that has one."""
    fallback_store: str | None = None
    """Like `store`, but only for a machine that declares no output."""
    members_only: bool = False
    """Whether a rejected string gets False in place of its output."""


class NoAnswer(Enum):
    OUT_OF_STEPS = auto()
    LOOPS = auto()
    """The run is proved never to halt."""
    NO_VERDICT = auto()
    """The `accept` probe is neither 0 nor 1."""
    UNKNOWN_SYMBOL = auto()
    OVERFLOW = auto()


UNDECIDED = (NoAnswer.OUT_OF_STEPS, NoAnswer.NO_VERDICT, NoAnswer.OVERFLOW)

Answer: TypeAlias = bool | int | Word | NoAnswer
"""A verdict, or an output: a counter's value or a sequence of symbols."""


class Outcome(NamedTuple):
    answer: Answer
    cost: int
    """Estimated in steps of a small network. Unlike time, this is the same on every computer."""


SYMBOL_COST = 10
