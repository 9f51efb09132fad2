"""Makes a 0-1 program of a model, or says which variable stands in the way."""

import math
from collections.abc import Iterator, Mapping, Sequence

from tm2rnn.core.errors import SpecError
from tm2rnn.core.exact import Number
from tm2rnn.core.names import cite, unused_name
from tm2rnn.frontends.programs.builder import ProgramBuilder
from tm2rnn.frontends.programs.continuous import eliminate
from tm2rnn.frontends.programs.doubles import HUGE, Limit
from tm2rnn.frontends.programs.model import Column, Model, ModelRow
from tm2rnn.frontends.programs.program_file import ProgramFile
from tm2rnn.specs.program import Objective, Program


def to_program(model: Model, file: ProgramFile) -> Program:
    if not (model.columns or model.rows):
        raise SpecError("there is no program here", file.span(1), "it has no variables and no rows")
    values = {at: _values(model, column) for at, column in enumerate(model.columns)}
    continuous = [at for at, each in values.items() if not each]
    if continuous and (remaining := eliminate(model, continuous)):
        raise _not_binary(model, remaining)
    kept = {old: new for new, old in enumerate(at for at, each in values.items() if each)}

    def renumbered(row: ModelRow) -> Mapping[int, Number]:
        if not continuous:
            return dict(sorted(row.terms.items()))
        return {kept[at]: row.terms[at] for at in sorted(row.terms) if at in kept}

    builder = ProgramBuilder()
    builder.warnings += model.warnings.values()
    for name, row in zip(_distinct_names(model.rows), model.rows, strict=True):
        builder.add_row(name, renumbered(row), *_sides(row), row.span)
    goal = model.objective
    constant = -(_sides(goal)[0] or 0)
    objective = Objective(
        renumbered(goal), constant, model.maximise, goal.span, model.objective_problem
    )
    builder.add_objective(objective, file.objective_bound, file.filename)
    fixed = {new: values[old][0] for old, new in kept.items() if len(values[old]) == 1}
    return builder.program(file.stem, [model.columns[at].name for at in kept], fixed)


def _distinct_names(rows: Sequence[ModelRow]) -> Iterator[str | None]:
    taken, seen = {row.name for row in rows if row.name}, set()
    for name in (row.name for row in rows):
        if name and name in seen:
            taken.add(name := unused_name(name, taken))
        seen.add(name)
        yield name


def _values(model: Model, column: Column) -> list[int]:
    """The values, of 0 and 1, that the column can take. A continuous column has none."""
    low, high = column.low, column.high
    values = [value for value in (0, 1) if low <= value <= high]
    if column.is_integer and values and low > -1 and high < 2:
        return values
    if column.is_integer or _is_empty(column):
        raise _not_binary(model, column)
    return values if low == high else []


def _is_empty(column: Column) -> bool:
    return column.low > column.high or column.low == math.inf or column.high == -math.inf


def _not_binary(model: Model, column: Column) -> SpecError:
    low, high = column.low, column.high
    between = f"from {_shown(low)} to {_shown(high)}"
    if low == high:
        what = f"is fixed at {_shown(low)}"
    elif _is_empty(column) or (column.is_integer and low > -1 and high < 2):
        what = f"has bounds {between}, which leave it no value"
    else:
        what = f"is {'a general integer' if column.is_integer else 'continuous'}, {between}"
    hint = f"every variable is 0 or 1; {model.how_to_declare}"
    return SpecError(f"the variable {cite(column.name)} {what}", column.span, hint)


def _shown(bound: Limit) -> str:
    return f"{float(bound):.15g}"


def _sides(row: ModelRow) -> tuple[Number | None, Number | None]:
    """A huge side means no bound, unless the row's coefficients are large enough to pass it."""
    low, high = row.low, row.high
    if low == math.inf or high == -math.inf:
        hint = "no upper limit is written inf, and no lower one -inf"
        raise SpecError("this row has to reach an infinite side", row.span, hint)
    if isinstance(low, float) or (low != high and low <= -HUGE and low <= -_largest_sum(row)):
        least = None
    else:
        least = low
    if isinstance(high, float) or (low != high and high >= HUGE and high >= _largest_sum(row)):
        return least, None
    return least, high


def _largest_sum(row: ModelRow) -> Number:
    return sum(max(each, -each) for each in row.terms.values())
