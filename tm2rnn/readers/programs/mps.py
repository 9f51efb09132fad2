"""MPS, in fields that white space parts.

HiGHS reads the model, after a survey of the file for what it would lose without a word. The
survey keeps three things for itself: HiGHS would add a range to its side in floating point, it
minimises under a sense that it does not know, and it drops a second bound on one side.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Container
from itertools import zip_longest

from tm2rnn.errors import Located, Span, SpecError, did_you_mean, located
from tm2rnn.exact import Rational
from tm2rnn.names import cite
from tm2rnn.readers.programs.building import ProgramBuilder, check_count
from tm2rnn.readers.programs.highs import (
    INFINITE_BOUND,
    INFINITE_SIDE,
    HighsReader,
    Model,
    ModelRow,
    bad_number,
    is_infinite,
    number_trouble,
    written_number,
)
from tm2rnn.readers.programs.mps_bounds import KINDS, VALUED_KINDS, ColumnBounds
from tm2rnn.readers.programs.objective import settle_objective
from tm2rnn.readers.programs.places import ProgramFile
from tm2rnn.specs.program import Program

_COMMENT = re.compile(r"^[ \t]*+\*.*", re.MULTILINE)
_WITH_A_VALUE = ("NAME", "OBJSENSE", "OBJNAME")
_SECTIONS = (*_WITH_A_VALUE, "ROWS", "COLUMNS", "RHS", "RANGES", "BOUNDS", "ENDATA")
_QUADRATIC = ("QUADOBJ", "QMATRIX", "QSECTION", "QCMATRIX", "CSECTION")
_SENSE = re.compile(r"(MIN|MAX)(IMI[SZ]E)?", re.IGNORECASE)
_NO_SPACES = "names cannot hold spaces"


def read_mps(file: ProgramFile, objective_bound: Rational | None) -> Program:
    survey = _Survey(file)
    reader = HighsReader(file, ".mps", _COMMENT, "a BV line under BOUNDS makes it so")
    model = reader.read("\n".join(survey.lines_for_highs))
    survey.confirm(model)
    builder = ProgramBuilder()
    for row in model.rows:
        ranged = _with_range(row, survey.ranges[row.name]) if row.name in survey.ranges else row
        builder.add_row(*ranged, file.span(survey.rows[row.name]))
    objective = model.objective._replace(maximise=survey.maximise, span=survey.objective)
    settle_objective(builder, objective, objective_bound, file.filename)
    return builder.program(file.stem, model.variables, model.fixed)


def _with_range(row: ModelRow, size: Rational) -> ModelRow:
    if row.low is not None and (row.high is None or size > 0):
        return row._replace(high=row.low + abs(size))
    assert row.high is not None, "the survey lets no row with a range have an infinite side"
    return row._replace(low=row.high - abs(size))


def _infinity(number: str) -> float:
    return -math.inf if number.startswith("-") else math.inf


class _Survey:
    def __init__(self, file: ProgramFile) -> None:
        self.lines_for_highs: list[str] = []
        self.rows: dict[str, int] = {}
        """The line of each, the objective's too."""
        self.ranges: dict[str, Rational] = {}
        self.maximise = False
        self.objective: Span | None = None
        self._file = file
        self._objective_name: str | None = None
        self._chosen_objectives: list[Located] = []
        self._row_kinds: dict[str, str] = {}
        self._infinite_sides: dict[str, Span] = {}
        self._bounds: dict[str, ColumnBounds] = defaultdict(ColumnBounds)
        self._columns: dict[str, None] = {}
        self._column = ""
        self._entered: set[str] = set()
        self._set_names: dict[str, str] = {}
        self._section = ""
        self._number = 0
        self._read()
        self._check_across_sections()

    def confirm(self, model: Model) -> None:
        """HiGHS may take a name such as NAME for a keyword, and pass over what follows."""
        wanted = [*self._columns, *(name for name in self.rows if name != self._objective_name)]
        found = [*model.variables, *(row.name for row in model.rows)]
        for name, other in zip_longest(wanted, found):
            if name != other:
                message = f"HiGHS would misread {cite(name or other)}"
                span = next(iter(self._file.mentions(name or other, _COMMENT)), None)
                raise SpecError(message, span, "give it another name")

    def _read(self) -> None:
        readers: dict[str, Callable[[list[str]], None]] = {
            "OBJSENSE": self._sense,
            "OBJNAME": self._choose_objective,
            "ROWS": self._row,
            "COLUMNS": self._column_entries,
            "RHS": self._sides,
            "RANGES": self._sides,
            "BOUNDS": self._bound,
        }
        for number, line in enumerate(self._file.lines, start=1):
            self._number, fields = number, line.split()
            if not fields or fields[0].startswith("*"):
                continue
            if self._section == "ENDATA":
                raise self._error("there is more after ENDATA", "delete it, or move it up")
            if self._begins_section(fields, is_indented=line[0].isspace()):
                fields = fields[:1]
            elif self._section in readers:
                readers[self._section](fields)
                fields.insert(0, "")
            else:
                hint = "an MPS file has NAME, ROWS, COLUMNS, RHS, RANGES, BOUNDS and ENDATA"
                raise self._error("expected the name of a section here", hint)
            if self._section not in ("OBJSENSE", "OBJNAME", "RANGES", "BOUNDS", "ENDATA"):
                self.lines_for_highs.append(" ".join(fields))
        if not self._section:
            raise SpecError("there is no program here", self._file.span(1), "begin with NAME")
        if self._section != "ENDATA":
            raise SpecError("the file ends without ENDATA", self._file.end(), "is it cut short?")
        set_name = self._set_name_for_highs(self._columns)
        bounds = (
            line for name, each in self._bounds.items() for line in each.lines(set_name, name)
        )
        self.lines_for_highs += ["BOUNDS", *bounds, "ENDATA"]

    def _check_across_sections(self) -> None:
        for name in self._chosen_objectives:
            if name != self._objective_name:
                message = f"OBJNAME names {cite(name)}, which is not the N row"
                raise SpecError(message, name.span, "name the N row, or delete OBJNAME")
        for row, span in self._infinite_sides.items():
            if row in self.ranges:
                message = f"the row {cite(row)} has a range, so its side cannot be infinite"
                raise SpecError(message, span, "give it a number, or delete the range")

    def _begins_section(self, fields: list[str], is_indented: bool) -> bool:
        keyword = fields[0].upper()
        is_early = self._section in ("", *_WITH_A_VALUE)
        if keyword in _QUADRATIC and len(fields) <= 2:
            raise self._error("this section holds products of variables", "a program is linear")
        takes_value = keyword in _WITH_A_VALUE and (is_early or not is_indented)
        if takes_value or (keyword in _SECTIONS and len(fields) == 1):
            self._section = keyword
            self._entered = set()
            if keyword == "OBJSENSE" and fields[1:]:
                self._sense(fields[1:])
            if keyword == "OBJNAME" and fields[1:]:
                self._choose_objective(fields[1:], 1)
            return True
        if len(fields) == 1 and not (is_indented or self._section in _WITH_A_VALUE[1:]):
            hint = did_you_mean(keyword, _SECTIONS) or f"the sections are {', '.join(_SECTIONS)}"
            raise self._error(f"tm2rnn does not read a section {cite(fields[0])}", hint)
        return False

    def _sense(self, fields: list[str]) -> None:
        if not (sense := _SENSE.fullmatch(" ".join(fields))):
            raise self._error(f"{cite(' '.join(fields))} is not a sense", "write MIN or MAX")
        self.maximise = sense[1].upper() == "MAX"

    def _choose_objective(self, fields: list[str], index: int = 0) -> None:
        span = self._file.field(self._number, index)
        self._chosen_objectives.append(located(" ".join(fields), span))

    def _row(self, fields: list[str]) -> None:
        if len(fields) != 2 or fields[0].upper() not in ("N", "L", "G", "E"):
            raise self._error("expected N, L, G or E, and then a row's name", _NO_SPACES)
        fields[0], name = fields[0].upper(), fields[1]
        if name in self.rows:
            raise self._error(f"two rows are called {cite(name)}", "rename one", 1)
        if fields[0] == "N":
            if self.objective:
                hint = "only one is the objective, so delete the others and their entries"
                raise self._error(f"the second N row, {cite(name)}, would be dropped", hint, 1)
            self._objective_name, self.objective = name, self._file.field(self._number, 1)
        check_count("rows", len(self.rows), self._file.span(self._number))
        self.rows[name], self._row_kinds[name] = self._number, fields[0]

    def _column_entries(self, fields: list[str]) -> None:
        if fields[1:2] == ["'MARKER'"]:
            return
        if len(fields) not in (3, 5):
            hint = f"is the line cut short? Also, {_NO_SPACES}"
            raise self._error("expected a variable, and one or two rows with a number each", hint)
        if (name := fields[0]) != self._column:
            if name in self._columns:
                message = f"the variable {cite(name)} comes back after another"
                raise self._error(message, "keep each variable's lines together")
            self._column, self._columns[name], self._entered = name, None, set()
            check_count("variables", len(self._columns), self._file.span(self._number))
        for index in range(1, len(fields), 2):
            self._entry(fields, index)

    def _sides(self, fields: list[str]) -> None:
        if not 2 <= len(fields) <= 5:
            raise self._error("expected one or two rows with a number each", _NO_SPACES)
        if named := len(fields) % 2:
            self._one_set(fields[0], 0)
        for index in range(named, len(fields), 2):
            self._entry(fields, index)
            if self._section == "RANGES":
                if fields[index] == self._objective_name:
                    raise self._error("the objective cannot have a range", "delete it", index)
                self.ranges[fields[index]] = written_number(fields[index + 1])
        # HiGHS would take a set that shares a row's name for that row.
        fields[:named] = [self._set_name_for_highs(self.rows)]

    def _entry(self, fields: list[str], index: int) -> None:
        row = fields[index]
        if row not in self.rows:
            hint = did_you_mean(row, self.rows) or "list it under ROWS"
            raise self._error(f"unknown row {cite(row)}", hint, index)
        if row in self._entered or (self._section == "RANGES" and row in self.ranges):
            raise self._error(
                f"a second number for {cite(row)} would be dropped", "keep one", index
            )
        self._entered.add(row)
        number = fields[index + 1]
        is_lifted = self._row_kinds[row] == ("G" if number.startswith("-") else "L")
        if self._section == "RHS" and is_lifted and is_infinite(number, INFINITE_SIDE):
            self._infinite_sides[row] = self._file.field(self._number, index + 1)
            fields[index + 1] = repr(_infinity(number))
        else:
            self._check_number(fields, index + 1)

    def _bound(self, fields: list[str]) -> None:
        if fields[0] not in KINDS:
            raise self._error(f"{cite(fields[0])} is no kind of bound", f"use {', '.join(KINDS)}")
        is_valued = fields[0] in VALUED_KINDS
        if not 2 + is_valued <= len(fields) <= 4:
            raise self._error("expected a bound such as 'UP BND x 1' or 'BV BND x'", _NO_SPACES)
        # The set's name may be left out, and a BV may have a number that means nothing.
        named = len(fields) == 4 or (len(fields) == 3 and not is_valued and self._is_named(fields))
        if named:
            self._one_set(fields[1], 1)
        if (name := fields[1 + named]) not in self._columns:
            hint = did_you_mean(name, self._columns) or "list it under COLUMNS"
            raise self._error(f"unknown variable {cite(name)}", hint, 1 + named)
        if not self._bounds[name].add(fields[0], self._bound_value(fields) if is_valued else None):
            message = f"this bound on {cite(name)} conflicts with an earlier one"
            raise self._error(message, "solvers differ on which they use, so keep one")

    def _bound_value(self, fields: list[str]) -> float:
        if is_infinite(fields[-1], INFINITE_BOUND):
            return _infinity(fields[-1])
        self._check_number(fields, len(fields) - 1)
        return float(written_number(fields[-1]))

    def _is_named(self, fields: list[str]) -> bool:
        return fields[2] in self._columns or fields[1] not in self._columns

    def _set_name_for_highs(self, taken: Container[str]) -> str:
        name = "set"
        while name in taken:
            name += "_"
        return name

    def _one_set(self, name: str, index: int) -> None:
        if self._set_names.setdefault(self._section, name) != name:
            message = f"{cite(name)} is a second set of {self._section}"
            raise self._error(message, "solvers differ on which they use, so keep one", index)

    def _check_number(self, fields: list[str], index: int) -> None:
        if number_trouble(fields[index]):
            raise bad_number(fields[index], self._file.field(self._number, index))

    def _error(self, message: str, hint: str, index: int = 0) -> SpecError:
        return SpecError(message, self._file.field(self._number, index), hint)
