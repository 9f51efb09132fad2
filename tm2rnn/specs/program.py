"""A 0-1 program: rows in whole numbers over variables that are 0 or 1."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar, NamedTuple

from tm2rnn.core.display import Printable, paragraphs
from tm2rnn.core.errors import Diagnostic, Span, SpecError
from tm2rnn.core.exact import Number, Rational
from tm2rnn.core.inputs import PLAIN, Input, InputLike, Notation, read_tokens
from tm2rnn.core.names import in_quotes, spell
from tm2rnn.core.signature import InputMode, Signature
from tm2rnn.specs.parts import Example
from tm2rnn.specs.rows import Row, default_row_name, format_declarations, format_row


class Objective(NamedTuple):
    terms: Mapping[int, Number]
    constant: Number
    maximise: bool
    span: Span | None
    doubt: Diagnostic | None = None
    """Why the file may mean another. That matters only once the objective is used."""

    @property
    def is_unusable(self) -> bool:
        return self.doubt is not None and self.doubt.severity == "error"

    def doubts(self) -> list[Diagnostic]:
        """The warning, if there is one. An error is raised."""
        if (doubt := self.doubt) and self.is_unusable:
            raise SpecError(doubt.message, doubt.span, doubt.hint)
        return [doubt] if doubt else []

    def value(self, bits: Sequence[int]) -> Rational:
        return Rational(self.constant + sum(each for at, each in self.terms.items() if bits[at]))


@dataclass(frozen=True)
class Program(Printable):
    """What an `ilp` spec, or an MPS, LP, OPB or CNF file, describes.

    An assignment is a string of 0s and 1s, in the order of `variables`.
    """

    alphabet: ClassVar[tuple[str, str]] = ("0", "1")
    notation: ClassVar[Notation] = PLAIN
    examples: ClassVar[Sequence[Example]] = ()

    name: str
    _: KW_ONLY
    variables: Sequence[str] = field(repr=False)
    rows: Sequence[Row] = field(repr=False)
    fixed: Mapping[int, int] = field(default_factory=dict, repr=False)
    """The variables, by position, whose bounds allow only one value."""
    warnings: Sequence[Diagnostic] = field(default=(), repr=False, compare=False)
    objective: Objective | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        names = [
            in_quotes(name) if name[:1].isnumeric() else spell(name) for name in self.variables
        ]
        heading = [
            f"ilp {spell(self.name)}",
            *format_declarations(names),
            *(f"fixed {names[at]} = {value}" for at, value in sorted(self.fixed.items())),
        ]
        rows = (
            ("" if row.name == default_row_name(at) else f"{spell(row.name)}: ")
            + format_row(row, names)
            for at, row in enumerate(self.rows)
        )
        return paragraphs([heading, rows])

    @property
    def signature(self) -> Signature:
        return Signature(InputMode.RAW, self.alphabet, has_weights=True)

    def read_input(self, given: InputLike | None = None, head: int | None = None) -> Input:
        return read_tokens("" if given is None else given, head, self.alphabet, self.name)

    def missed_rows(self, bits: Sequence[int]) -> list[Row]:
        return [row for row in self.rows if not row.holds(bits)]

    def is_solved_by(self, bits: Sequence[int]) -> bool:
        keeps_fixed = all(bits[at] == value for at, value in self.fixed.items())
        return keeps_fixed and all(row.holds(bits) for row in self.rows)
