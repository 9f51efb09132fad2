"""What `audit` returns."""

from dataclasses import dataclass, field
from typing import Literal

from tm2rnn.core.display import Tabulated


@dataclass(frozen=True)
class Extracted:
    states: int
    agreement: float
    """The share of `strings` on which it has the model's verdict. They were drawn afresh."""
    strings: int


@dataclass(frozen=True, kw_only=True)
class AuditResult(Tabulated):
    verdict: Literal["differ", "equivalent", "same_so_far"]
    string: list[str] | None = None
    expected: bool | list[str] | None = None
    found: bool | list[str] | None = None
    """Two verdicts; or the tokens that should rank highest after the string, and those that do."""
    margin: float | None = None
    """By how much the wrong answer leads. Without one, the least lead of a right answer."""
    fails_from: int | None = None
    """The least length at which the model was found wrong."""
    length: int | None = None
    """The model is right on every string up to this length. With a proof it is None."""
    sampled: int = 0
    longest: int = 0
    """How many strings the search judged, counting repeats, and the length of the longest."""
    boxes: int | None = None
    """The size of the proof."""
    read_as: str = ""
    """What the model was taken to be."""
    extracted: Extracted | None = None
    notes: list[str] = field(default_factory=list)
