"""The last stage of every reader of programs: scales rows to whole numbers, within the limits."""

import math
from collections.abc import Collection, Mapping, Sequence

import gmpy2

from tm2rnn.core import limits
from tm2rnn.core.errors import Diagnostic, InputError, Span, SpecError
from tm2rnn.core.exact import Number
from tm2rnn.core.names import cite
from tm2rnn.specs.program import Objective, Program
from tm2rnn.specs.rows import Row, default_row_name

MIRRORED = {"=": "=", "<=": ">=", ">=": "<="}
"""Each relation with its sides swapped."""

_BITS_PER_DIGIT = math.log2(10)
_NUMBER_BITS = math.ceil(limits.PROGRAM_NUMBER_DIGITS * _BITS_PER_DIGIT)
_TOTAL_BITS = math.ceil(limits.PROGRAM_DIGITS * _BITS_PER_DIGIT)
_MOST = {
    "variables": limits.PROGRAM_VARIABLES,
    "rows": limits.PROGRAM_ROWS,
    "non-zeros": limits.PROGRAM_NONZEROS,
}


def check_count(what: str, count: int, span: Span | None) -> None:
    if count > _MOST[what]:
        raise SpecError(f"this program is past the limit of {_MOST[what]:,} {what}", span)


def _check_length(bits: int, span: Span | None) -> None:
    if bits > _NUMBER_BITS:
        limit = f"{limits.PROGRAM_NUMBER_DIGITS:,} digits for one number"
        raise SpecError(f"in whole numbers, this row is past the limit of {limit}", span)


def bounds_of(relation: str, value: Number) -> tuple[Number | None, Number | None]:
    return None if relation == "<=" else value, None if relation == ">=" else value


class ProgramBuilder:
    """Collects rows. Their names stay distinct, and each has at least one bound."""

    def __init__(self) -> None:
        self.warnings: list[Diagnostic] = []
        self._objective: Objective | None = None
        self._rows: list[Row] = []
        self._unnamed: list[int] = []
        self._named_at: dict[str, Span | None] = {}
        self._nonzeros = 0
        self._bits = 0

    def __len__(self) -> int:
        return len(self._rows)

    def add_row(
        self,
        name: str | None,
        terms: Mapping[int, Number],
        low: Number | None,
        high: Number | None,
        span: Span | None,
    ) -> None:
        """Add low <= terms <= high, multiplied by the least number that clears its fractions."""
        if name is None:
            self._unnamed.append(len(self._rows))
        elif name in self._named_at:
            first = Diagnostic("note", "first given here", self._named_at[name])
            raise SpecError(f"two rows are called {cite(name)}", span, "rename one", first)
        else:
            self._named_at[name] = span
        if low is None and high is None:
            low = sum(value for value in terms.values() if value < 0)
        numbers = [*terms.values(), *(bound for bound in (low, high) if bound is not None)]
        lengths = [each.numerator.bit_length() for each in numbers]
        if set(map(type, numbers)) == {int} and all(terms.values()):  # Most rows need no scaling.
            self._check_size(len(terms), lengths, 1, span)
            self._rows.append(Row._make((str(name), dict(terms), low, high)))
            return
        scale = _common_denominator(numbers, span)
        self._check_size(len(terms), lengths, scale, span)
        whole = {at: int(value * scale) for at, value in terms.items() if value}
        least, most = (None if bound is None else int(bound * scale) for bound in (low, high))
        if scale > 1:
            _check_length(max(map(int.bit_length, [*whole.values(), least or 0, most or 0])), span)
        self._rows.append(Row(str(name), whole, least, most))

    def add_objective(self, objective: Objective | None, bound: Number | None, file: str) -> None:
        """With a bound, the objective becomes the last row. Without one, the network ignores it."""
        if objective and bound is not None:
            self.warnings += objective.doubts()
        if objective and objective.is_unusable:
            self._objective = objective  # Even if it is 0, so that `best` refuses it.
            return
        if objective is None or not (objective.constant or any(objective.terms.values())):
            if bound is not None:
                hint = "leave out --objective-bound"
                raise InputError(f"{file} has no objective to bound", hint=hint)
            return
        self._objective = objective
        if bound is None:
            message = (
                "the objective is set aside by all but 'best': the network asks only whether "
                "every row can be met"
            )
            side = "at least" if objective.maximise else "at most"
            hint = f"--objective-bound V adds a row that keeps it {side} V"
            self.warnings.append(Diagnostic("note", message, objective.span, hint))
        else:
            low, high = bounds_of(">=" if objective.maximise else "<=", bound - objective.constant)
            self.add_row(self._unused_name("objective"), objective.terms, low, high, objective.span)

    def warn(self, message: str, span: Span | None, hint: str | None = None) -> None:
        self.warnings.append(Diagnostic("warning", message, span, hint))

    def _check_size(
        self, nonzeros: int, lengths: Sequence[int], scale: int, span: Span | None
    ) -> None:
        """Called before scaling, since one long denominator lengthens every number of its row."""
        self._nonzeros += nonzeros
        self._bits += sum(lengths) + len(lengths) * (scale.bit_length() - 1)
        check_count("rows", len(self._rows) + 1, span)
        check_count("non-zeros", self._nonzeros, span)
        _check_length(max(lengths), span)
        if self._bits > _TOTAL_BITS:
            message = f"this program is past the limit of {limits.PROGRAM_DIGITS:,} digits in all"
            raise SpecError(message, span)

    def used_positions(self) -> set[int]:
        return {at for row in self._rows for at in row.terms}

    def _unused_name(self, name: str) -> str:
        while name in self._named_at:
            name += "_"
        return name

    def program(self, name: str, variables: Collection[str], fixed: Mapping[int, int]) -> Program:
        rows = self._rows.copy()
        for at in self._unnamed:
            rows[at] = Row(self._unused_name(default_row_name(at)), *rows[at][1:])
        return Program(
            name,
            variables=tuple(variables),
            rows=tuple(rows),
            fixed=dict(fixed),
            warnings=tuple(self.warnings),
            objective=self._objective,
        )


def _common_denominator(numbers: Sequence[Number], span: Span | None) -> int:
    common = 1
    for denominator in {number.denominator for number in numbers} - {1}:
        common = int(gmpy2.lcm(common, denominator))
        _check_length(common.bit_length(), span)
    return common
