"""Reading through HiGHS, which holds numbers as doubles and forgives much.

A double gives back the decimal that it was read from, as its shortest spelling, unless that
decimal was too long. So the MPS and LP readers first pass each written number to `number_trouble`,
and after that the model's doubles stand for exactly what the file says.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

from tm2rnn.errors import Span, SpecError
from tm2rnn.exact import Number, Rational, parse_number
from tm2rnn.names import cite
from tm2rnn.readers.programs.building import check_count
from tm2rnn.readers.programs.objective import Objective
from tm2rnn.readers.programs.places import ProgramFile

if TYPE_CHECKING:
    from highspy import HighsLp

_TOO_LARGE = 2.0**53
_TOO_SMALL = 1e-12  # The least that HiGHS can be told to keep.
INFINITE_BOUND = 10**20  # As in HiGHS.
INFINITE_SIDE = 10**30  # No row can add up to this, so taking it for infinity changes nothing.
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
_CONTINUOUS, _INTEGER = 0, 1
_COMPLAINT = re.compile(r"^(?:WARNING|ERROR): *(.*)(?:\n *--> .*:([0-9]+):([0-9]+)$)?", re.M)
_ADVICE = re.compile(r"(?:\n[ 0-9]+\|.*)*\n *= help: (.*)")
_QUOTED = re.compile(r'"([^"\s]+)"')
_EXACT_FORMATS = "the 'ilp' language and OPB keep numbers of any length"


class ModelRow(NamedTuple):
    name: str
    terms: dict[int, Number]
    low: Number | None
    high: Number | None


class Model(NamedTuple):
    variables: Sequence[str]
    fixed: dict[int, int]
    rows: Sequence[ModelRow]
    objective: Objective


@lru_cache(maxsize=4096)
def number_trouble(text: str) -> str | None:
    """What HiGHS would do to this number, unless that is to keep it."""
    try:
        value = written_number(text)
    except ValueError as error:
        return str(error)
    if abs(value) >= _TOO_LARGE:
        return "is 2^53 or more in size, where doubles skip whole numbers"
    if value and abs(float(value)) <= _TOO_SMALL:
        return f"is {_TOO_SMALL} or less in size, which HiGHS may take for 0"
    if _decimal(float(value)) != value:
        return f"has more digits than a double keeps, and would be read as {float(value)!r}"
    return None


def written_number(text: str) -> Rational:
    """MPS has no fractions, and has Fortran's D for an exponent."""
    if "/" in text:
        raise ValueError("is not a number")
    return parse_number(text.upper().replace("D", "E"))


def is_infinite(text: str, least: int) -> bool:
    """Whether it is `inf`, or a number of at least that size."""
    try:
        return abs(written_number(text)) >= least
    except ValueError:
        return bool(_INFINITY.fullmatch(text))


def bad_number(text: str, span: Span) -> SpecError:
    trouble = number_trouble(text)
    hint = "write it like 12, -0.5 or 1e3" if trouble == "is not a number" else _EXACT_FORMATS
    if is_infinite(text, INFINITE_BOUND):
        hint = f"no upper limit is written inf, and no lower one -inf; {_EXACT_FORMATS}"
    return SpecError(f"{cite(text)} {trouble}", span, hint)


@lru_cache(maxsize=4096)
def _decimal(double: float) -> Number:
    return int(double) if double.is_integer() else parse_number(repr(double))


@dataclass(frozen=True)
class HighsReader:
    file: ProgramFile
    suffix: str
    comment: re.Pattern[str]
    how_to_declare: str
    """A hint on making a variable binary in this format."""

    def read(self, text: str) -> Model:
        """`text` is the file's, less any lines that the caller reads for itself."""
        import highspy

        highs = highspy.Highs()
        highs.setOptionValue("log_to_console", False)
        highs.setOptionValue("small_matrix_value", _TOO_SMALL)
        highs.setOptionValue("large_matrix_value", _TOO_LARGE)
        with TemporaryDirectory() as folder:
            # HiGHS takes the format from the name, and tells of some losses only in its log.
            copy, log = Path(folder, f"program{self.suffix}"), Path(folder, "log")
            copy.write_bytes(text.encode(errors="replace"))
            highs.setOptionValue("log_file", str(log))
            status = highs.readModel(str(copy))
            highs.setOptionValue("log_file", "")
            logged = log.read_text("utf-8", "replace").replace(str(copy), self.file.filename)
        if status != highspy.HighsStatus.kOk or _COMPLAINT.search(logged):
            raise self._complaint(logged)
        model = highs.getModel()
        if (entries := model.hessian_.index_) and any(model.hessian_.value_):
            name = model.lp_.col_names_[next(compress(entries, model.hessian_.value_))]
            message = f"the objective multiplies the variable {cite(name)} by a variable"
            raise SpecError(message, self.first_mention(name), "products are not allowed")
        return self._model(model.lp_, model.lp_.sense_ == highspy.ObjSense.kMaximize)

    def first_mention(self, name: str) -> Span:
        return next(iter(self.file.mentions(name, self.comment)), self.file.span(1))

    def _complaint(self, logged: str) -> SpecError:
        if not (found := _COMPLAINT.search(logged)):
            return SpecError("HiGHS cannot read this file", self.file.span(1))
        if found[2] and int(found[2]) <= len(self.file.lines):
            span = self.file.span(int(found[2]), int(found[3]))
        elif quoted := _QUOTED.search(found[1]):
            span = self.first_mention(quoted[1])
        else:
            span = self.file.span(1)
        is_loss = found[0].startswith("WARNING")
        advice = _ADVICE.match(logged, found.end())
        return SpecError(
            f"HiGHS {'would not read this as written' if is_loss else 'cannot read this'}: "
            + " ".join(found[1].split()),
            span,
            advice[1].replace("the coefficients are summed", "write it once") if advice else None,
        )

    def _model(self, lp: "HighsLp", maximise: bool) -> Model:
        start = self.file.span(1)
        check_count("variables", lp.num_col_, start)
        check_count("rows", lp.num_row_, start)
        check_count("non-zeros", len(lp.a_matrix_.index_), start)
        if not (lp.num_col_ or lp.num_row_):
            raise SpecError("there is no program here", start, "it has no variables and no rows")
        costs = {at: _decimal(float(cost)) for at, cost in enumerate(lp.col_cost_) if cost}
        objective = Objective(costs, _decimal(lp.offset_), maximise, None)
        return Model(lp.col_names_, dict(self._fixed(lp)), _rows(lp), objective)

    def _fixed(self, lp: "HighsLp") -> Iterator[tuple[int, int]]:
        """Refuses any variable that could be other than 0 or 1."""
        kinds = [int(kind) for kind in lp.integrality_] or [_CONTINUOUS] * lp.num_col_
        columns = zip(lp.col_names_, kinds, lp.col_lower_, lp.col_upper_, strict=True)
        for at, (name, kind, low, high) in enumerate(columns):
            values = [value for value in (0, 1) if low <= value <= high]
            if kind == _INTEGER:
                is_binary = low > -1 and high < 2
            else:
                is_binary = kind == _CONTINUOUS and low == high
            if not (is_binary and values):
                message = f"the variable {cite(name)} {_describe(kind, low, high)}"
                hint = f"every variable is 0 or 1; {self.how_to_declare}"
                raise SpecError(message, self.first_mention(name), hint)
            if len(values) == 1:
                yield at, values[0]


def _describe(kind: int, low: float, high: float) -> str:
    if low == high:
        return f"is fixed at {low:.15g}"
    between = f"from {low:.15g} to {high:.15g}"
    if low > high or (kind == _INTEGER and low > -1 and high < 2):
        return f"has bounds {between}, which leave it no value"
    kinds = {_CONTINUOUS: "continuous", _INTEGER: "a general integer"}
    return f"is {kinds.get(kind, 'semi-continuous')}, {between}"


def _rows(lp: "HighsLp") -> list[ModelRow]:
    rows = [
        ModelRow(name, {}, _side(low), _side(high))
        for name, low, high in zip(lp.row_names_, lp.row_lower_, lp.row_upper_, strict=True)
    ]
    # A model that was read holds its matrix column by column. Each access copies a whole array.
    in_rows, values = lp.a_matrix_.index_, lp.a_matrix_.value_
    for at, (start, end) in enumerate(pairwise(lp.a_matrix_.start_)):
        for entry in range(start, end):
            rows[in_rows[entry]].terms[at] = _decimal(values[entry])
    return rows


def _side(double: float) -> Number | None:
    return None if math.isinf(double) else _decimal(double)
