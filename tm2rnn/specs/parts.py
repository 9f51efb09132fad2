"""The parts of a machine. Each mirrors one phrase of the language."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, TypeAlias

from tm2rnn.errors import Span
from tm2rnn.inputs import InputLike, StoreKind


@dataclass(frozen=True)
class Stack:
    """`stack NAME over SYMBOLS`"""

    kind: ClassVar[StoreKind] = "stack"
    name: str
    symbols: Sequence[str]


@dataclass(frozen=True)
class Tape:
    """`tape NAME over SYMBOLS blank BLANK`"""

    kind: ClassVar[StoreKind] = "tape"
    name: str
    symbols: Sequence[str]
    blank: str


@dataclass(frozen=True)
class Counter:
    """`counter NAME`"""

    kind: ClassVar[StoreKind] = "counter"
    symbols: ClassVar[tuple[()]] = ()
    name: str


Store: TypeAlias = Stack | Tape | Counter
Test: TypeAlias = Literal["=", "!=", "in", "empty", "<", "<=", ">", ">="]
Verb: TypeAlias = Literal["push", "pop", "write", "left", "right", "+=", "-="]


@dataclass(frozen=True, slots=True)
class Guard:
    """Such as `Guard("s", "=", "a")`, `Guard("s", "in", ["a", "b"])` or `Guard("c", ">", 0)`."""

    store: str
    test: Test
    value: str | int | Sequence[str] | None = None


@dataclass(frozen=True, slots=True)
class Action:
    """Such as `Action("push", "s", "a")`, `Action("left", "t")` or `Action("+=", "c", 2)`."""

    verb: Verb
    store: str
    value: str | int | None = None


@dataclass(frozen=True, slots=True)
class Rule:
    """`STATE, GUARDS -> TARGET, ACTIONS`"""

    state: str
    guards: Sequence[Guard] | Literal["otherwise"]
    target: str
    actions: Sequence[Action] = ()
    span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)

    @property
    def is_otherwise(self) -> bool:
        return self.guards == "otherwise"

    @property
    def tests(self) -> Sequence[Guard]:
        """The guards that test a store: none for `otherwise`."""
        return () if isinstance(self.guards, str) else self.guards


@dataclass(frozen=True)
class Example:
    """`example INPUT head HEAD`"""

    input: InputLike
    head: int = 0
