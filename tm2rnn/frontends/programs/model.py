"""What an MPS or LP file says, before it is known to be a 0-1 program."""

import math
from dataclasses import dataclass, field

from tm2rnn.core.errors import Diagnostic, Span
from tm2rnn.core.exact import Number
from tm2rnn.frontends.programs.builder import check_count
from tm2rnn.frontends.programs.doubles import Limit


@dataclass(slots=True)
class Column:
    name: str
    span: Span
    is_integer: bool = False
    low: Limit = 0
    high: Limit = math.inf


@dataclass(slots=True)
class ModelRow:
    """low <= terms <= high. The terms are keyed by their column's position."""

    name: str | None
    span: Span
    terms: dict[int, Number]
    low: Limit = 0
    high: Limit = 0

    def set_side(self, relation: str, side: Limit) -> None:
        self.low = -math.inf if relation == "<=" else side
        self.high = math.inf if relation == ">=" else side


@dataclass
class Model:
    objective: ModelRow
    """As in MPS, both of its sides hold the negated constant term."""
    how_to_declare: str
    """A hint on making a variable binary in this format."""
    maximise: bool = False
    columns: list[Column] = field(default_factory=list)
    positions: dict[str, int] = field(default_factory=dict)
    rows: list[ModelRow] = field(default_factory=list)
    warnings: dict[str, Diagnostic] = field(default_factory=dict)
    """Only the first on each topic is kept."""
    objective_problem: Diagnostic | None = None
    """A warning or an error that is reported only if the objective is used."""

    def add_column(self, name: str, span: Span) -> int:
        at = self.positions[name] = len(self.columns)
        self.columns.append(Column(name, span))
        check_count("variables", at + 1, span)
        return at

    def warn(self, topic: str, message: str, span: Span, hint: str | None = None) -> None:
        self.warnings.setdefault(topic, Diagnostic("warning", message, span, hint))

    def note(self, topic: str, message: str, span: Span, hint: str | None = None) -> None:
        self.warnings.setdefault(topic, Diagnostic("note", message, span, hint))

    def leave_out_cuts(self, span: Span) -> None:
        message = "user cuts are left out: they only speed a solver up, and decide no solution"
        self.note("cuts", message, span, "if one must hold, make it an ordinary row")

    def has_several_objectives(self, span: Span) -> None:
        message = "this model has several objectives, so it is not clear which is meant"
        self.objective_problem = Diagnostic(
            "error", message, span, "keep one, or write a bound as a row"
        )
