"""The options of `load`, which supply what a file in another tool's format leaves unsaid."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral
from typing import Literal, TypeAlias, TypedDict, get_args

from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.names import cite

Format: TypeAlias = Literal[
    "tm2rnn",
    "bbchallenge",
    "jflap",
    "yaml",
    "morphett",
    "ugarte",
    "lark",
    "openfst",
    "dot",
    "mps",
    "lp",
    "opb",
    "cnf",
]
Bound: TypeAlias = str | int | float | Fraction
AcceptBy: TypeAlias = Literal["final-state", "empty-stack", "halting"]

MORPHETT_FILES = "Morphett's files"
STARTLESS_FILES = "Morphett's files and DOT files"
OBJECTIVE_FILES = "MPS, LP and OPB files with an objective"
PUSHDOWN_FILES = "JFLAP's pushdown automata"
TURING_FILES = "JFLAP's Turing machines"
FINAL_STATE_FILES = "JFLAP's pushdown automata and Turing machines"

_ACCEPTING_BY = {
    "final-state": FINAL_STATE_FILES,
    "empty-stack": PUSHDOWN_FILES,
    "halting": TURING_FILES,
}


class ReadKeywords(TypedDict, total=False):
    """The fields of `ReadOptions`, for the calls that take them one by one."""

    format: Format | None
    start: str | None
    one_way_tape: bool
    accept: str | Sequence[str] | None
    accept_by: AcceptBy | None
    objective_bound: Bound | None
    constants: Mapping[str, int] | None


@dataclass(frozen=True)
class ReadOptions:
    format: Format | None = None
    start: str | None = None
    one_way_tape: bool = False
    accept_by: AcceptBy | None = None
    objective_bound: Bound | None = None
    accept: str | Sequence[str] | None = None
    constants: Mapping[str, int] | None = None

    def __post_init__(self) -> None:
        for option, choices in (("format", get_args(Format)), ("accept_by", get_args(AcceptBy))):
            if (given := getattr(self, option)) not in (None, *choices):
                hint = f"choose one of {', '.join(choices)}"
                raise InputError(f"{option} cannot be {given!r}", hint=hint)
        if self.start is not None and not (isinstance(self.start, str) and self.start):
            raise InputError(f"the start state must be a name, not {self.start!r}")
        self.exact_objective_bound()
        self.accepting_states()
        self.constant_values()

    def constant_values(self) -> dict[str, int]:
        given = {} if self.constants is None else self.constants
        if not (isinstance(given, Mapping) and all(isinstance(name, str) for name in given)):
            raise InputError(f"constants takes a dict such as {{'N': 300}}, not {given!r}")
        for name, value in given.items():
            is_whole = isinstance(value, Integral) and not isinstance(value, bool)
            if not (is_whole and 0 <= value <= limits.BRACES_NUMBER):
                raise InputError(f"the constant {cite(name)} takes a whole number from 0 to 10^18")
        return {name: int(value) for name, value in given.items()}

    def accepting_states(self) -> tuple[str, ...]:
        states = [self.accept] if isinstance(self.accept, str) else self.accept or ()
        if not (isinstance(states, Sequence) and all(isinstance(each, str) for each in states)):
            raise InputError(f"accept takes a state or a list of states, not {self.accept!r}")
        return tuple(states)

    def exact_objective_bound(self) -> Fraction | None:
        """A float stands for the decimal that it prints as."""
        if (given := self.objective_bound) is None:
            return None
        from tm2rnn.core.exact import Rational, parse_number

        if isinstance(given, int | Fraction) and not isinstance(given, bool):
            return Rational(given)
        try:
            return parse_number(str(given).strip())
        except ValueError as error:
            hint = "write it like 18, -2.5 or 7/2"
            raise InputError(f"the objective bound {cite(str(given))} {error}", hint=hint) from None

    def scopes(self) -> Iterator[tuple[str, str]]:
        """Each given option that applies only to some files, with a description of those files."""
        if self.start is not None:
            yield "--start", STARTLESS_FILES
        if self.one_way_tape:
            yield "--one-way-tape", MORPHETT_FILES
        if self.accept_by is not None:
            yield f"--accept-by {self.accept_by}", _ACCEPTING_BY[self.accept_by]
        if self.objective_bound is not None:
            yield "--objective-bound", OBJECTIVE_FILES

    def require_none(self, why: str) -> None:
        if self != NO_OPTIONS:
            raise InputError(
                f"options such as format and objective_bound say how to read a file, and {why}",
                hint="give them to tm2rnn.load",
            )


NO_OPTIONS = ReadOptions()
