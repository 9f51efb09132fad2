"""OPB, the pseudo-Boolean competitions' format, in whole numbers of any length."""

import re
from dataclasses import replace
from typing import TypeVar

from tm2rnn.core.errors import Diagnostic, SpecError
from tm2rnn.core.exact import Number, whole_number
from tm2rnn.core.names import cite, counted
from tm2rnn.frontends.programs.builder import ProgramBuilder, bounds_of, check_count
from tm2rnn.frontends.programs.doubles import Numbers
from tm2rnn.frontends.programs.program_file import ProgramFile, Scanner
from tm2rnn.frontends.text import SourceText
from tm2rnn.specs.program import Objective, Program
from tm2rnn.specs.rows import Row

_Linear = TypeVar("_Linear", Row, Objective)

_NAME = r"[^\W\d][\w\[\]{}^]*+"
_INTEGER = r"[0-9]++(?![\w.,/])"
_COMMENT = re.compile(r"^[ \t]*+\*.*", re.MULTILINE)
_HEADER = re.compile(r"\s*+\*\s*+#variable=\s*+([0-9]{1,18})\s++#constraint=\s*+([0-9]{1,18})\b")
_SPACE = re.compile(r"\s*+")
_SENSE = re.compile(r"(min|max)\s*+:\s*+")
_TERM = re.compile(rf"([+-]?)\s*+(?:({_INTEGER})\s*+\*?\s*+)?(~?)({_NAME})\s*+")
_RELATION = re.compile(r"([<>]?=)\s*+")
_CONSTANT = re.compile(rf"([+-]?)\s*+({_INTEGER})\s*+")
_CLOSE = re.compile(r";\s*+")
_FIELD = re.compile(r"[^\s;]+|;")
_LINE_END = re.compile(r"(?<=[^\s;])([^\S\n]*+)\n")
_SCIP_ADJUSTMENT = re.compile(r"^\* +Obj\. (scale|offset) +: (\S+)", re.MULTILINE)
_SCIP_ROUNDED = re.compile(r"[1-9](\.?[0-9]){14}")
_NUMBERED = re.compile(r"x[0-9]+")
_ROW_HINT = "a row is written like '+3 x1 -2 ~x2 >= 1 ;', in whole numbers"


def read(source: SourceText) -> Program:
    return _OpbReader(ProgramFile(source)).program()


def _with_semicolons(text: str) -> str:
    """If no row ends in a semicolon, puts one in place of each line break."""
    start = text.rfind(";") + 1
    if "=" in text[:start] or "=" not in text:
        return text
    return text[:start] + _LINE_END.sub(r"\1;", text[start:])


class _OpbReader(Scanner):
    def __init__(self, file: ProgramFile) -> None:
        super().__init__(file, _COMMENT)
        self._text = _with_semicolons(self._text)
        self._positions: dict[str, int] = {}
        self._builder = ProgramBuilder()

    def program(self) -> Program:
        self._take(_SPACE)
        if self._at == len(self._text):
            raise SpecError("there is no program here", self._file.span(1), _ROW_HINT)
        objective = self._objective()
        while self._at < len(self._text):
            self._row()
        self._compare_with_header()
        self._builder.add_objective(objective, self._file.objective_bound, self._file.filename)
        return _in_numbered_order(self._builder.program(self._file.stem, self._positions, {}))

    def _objective(self) -> Objective | None:
        if not (sense := self._take(_SENSE)):
            return None
        terms, constant = self._sum()
        self._expect(_CLOSE, "a term or ';'")
        scale, offset, doubt = self._scip_adjustment()
        return Objective(
            {at: scale * each for at, each in terms.items()},
            scale * (constant + offset),
            (sense[1] == "max") != (scale < 0),
            self._file.between(*sense.span(1)),
            doubt,
        )

    def _scip_adjustment(self) -> tuple[Number, Number, Diagnostic | None]:
        """SCIP writes a minimum in whole numbers, and says in comments how to undo that."""
        comments = list(_SCIP_ADJUSTMENT.finditer(self._file.text))
        places = {each[2]: self._file.between(*each.span(2)) for each in comments}
        given = {each[1]: Numbers(places.__getitem__)[each[2]] for each in comments}
        message = "SCIP has rounded the objective's scale or offset"
        rounded = (places[text] for text in places if _SCIP_ROUNDED.search(text))
        doubt = next((Diagnostic("warning", message, span) for span in rounded), None)
        return given.get("scale", 1), given.get("offset", 0), doubt

    def _row(self) -> None:
        span = self._file.between(self._at, self._at + 1)
        if self._peek(_SENSE):
            raise SpecError("a file has one objective, before its rows", span, "move it to the top")
        terms, constant = self._sum()
        relation = self._expect(_RELATION, "a term, or >=, <= or =")[1]
        right = whole_number("".join(self._expect(_CONSTANT, "a whole number").groups()))
        self._expect(_CLOSE, "';'")
        self._builder.add_row(None, terms, *bounds_of(relation, right - constant), span)

    def _sum(self) -> tuple[dict[int, int], int]:
        terms: dict[int, int] = {}
        constant = 0
        while term := self._take(_TERM):
            sign, size, negated, name = term.groups()
            if terms and not (sign or size):
                raise SpecError(
                    f"this multiplies by the variable {cite(name)}",
                    self._file.between(term.start(), term.end(4)),
                    "rows are linear, so give the product a variable and rows of its own",
                )
            if name not in self._positions:
                self._positions[name] = len(self._positions)
                check_count("variables", len(self._positions), self._file.between(*term.span(4)))
            at, coefficient = self._positions[name], whole_number(sign + (size or "1"))
            if negated:
                constant, coefficient = constant + coefficient, -coefficient
            terms[at] = terms.get(at, 0) + coefficient
        return terms, constant

    def _expect(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if match := self._take(pattern):
            return match
        found = self._peek(_FIELD)
        if not found or ";" not in self._text[self._at :]:
            raise SpecError(
                "the file ends in the middle of a statement",
                self._file.between(*found.span()) if found else self._file.end(),
                f"is it cut short? If not, {_ROW_HINT}",
            )
        instead = "the end of the line" if self._file.text[self._at] == "\n" else cite(found[0])
        span = self._file.between(*found.span())
        raise SpecError(f"expected {what}, not {instead}", span, _ROW_HINT)

    def _compare_with_header(self) -> None:
        """Headers are often wrong, but nothing else shows a file that was cut at a line's end."""
        if not (header := _HEADER.match(self._file.text)):
            return
        variables, rows = len(self._positions), len(self._builder)
        if rows < int(header[2]):
            raise SpecError(
                f"the file ends after {rows:,} of its {counted(int(header[2]), 'row')}",
                self._file.between(*header.span(2)),
                "is it cut short? If it is whole, correct or delete the header",
            )
        if (variables, rows) != (int(header[1]), int(header[2])):
            sizes = f"{counted(variables, 'variable')} and {counted(rows, 'row')}"
            message = f"the file has {sizes}, which is not what its header says"
            self._builder.warn(message, self._file.between(header.start(1), header.end(2)))


def _in_numbered_order(program: Program) -> Program:
    """Sorts the variables by number if all are x1, x2 and so on. Others stay in order of use."""
    names = program.variables
    if not all(map(_NUMBERED.fullmatch, names)):
        return program
    order = sorted(range(len(names)), key=lambda at: (len(names[at]), names[at]))
    moved = {old: new for new, old in enumerate(order)}

    def renumbered(part: _Linear) -> _Linear:
        return part._replace(terms={moved[at]: value for at, value in part.terms.items()})

    return replace(
        program,
        variables=tuple(names[at] for at in order),
        rows=tuple(map(renumbered, program.rows)),
        objective=program.objective and renumbered(program.objective),
    )
