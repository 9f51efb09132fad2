"""Hands a spec in our language to the reader of its kind, which its first word names."""

from collections.abc import Callable, Sequence

from tm2rnn.core.errors import SpecError, did_you_mean
from tm2rnn.core.names import cite
from tm2rnn.frontends.automata.bbchallenge import hint_for_a_list
from tm2rnn.frontends.detection import may_be_morphett
from tm2rnn.frontends.language.blocks import read_language
from tm2rnn.frontends.language.braces import Bindings
from tm2rnn.frontends.language.circuit import read_circuit
from tm2rnn.frontends.language.constants import take_constants
from tm2rnn.frontends.language.ilp import read_program
from tm2rnn.frontends.language.machine import read_machine, read_realtime
from tm2rnn.frontends.text import HOW_TO_BEGIN, Line, SourceText
from tm2rnn.ir.spec import Spec

_READERS: dict[str, Callable[[Sequence[Line], Bindings], Spec]] = {
    "machine": read_machine,
    "realtime": read_realtime,
    "language": read_language,
    "ilp": read_program,
    "network": read_circuit,
}
_OTHER_FORMATS = (
    "or, for a file from JFLAP, turingmachine.io, Morphett's simulator or "
    "turingmachinesimulator.com, give --format jflap, yaml, morphett or ugarte; "
    "or --format lark, openfst or dot; or, for a 0-1 program, --format mps, lp, opb or cnf"
)


def read(source: SourceText) -> Spec:
    lines, bindings = take_constants(source.statements(), source.options.constant_values())
    if not lines:
        raise SpecError(
            "there are only constants here", source.statements()[0].first_word().span, HOW_TO_BEGIN
        )
    if (kind := lines[0].first_word()) not in _READERS:
        hint = did_you_mean(kind, _READERS) or hint_for_a_list(lines)
        if kind in ("procedure", "use"):
            hint = "put 'machine NAME' first; a file of procedures alone is for a 'use' statement"
        raise SpecError(
            f"{cite(kind)} is not a kind of spec, and this is in no other format that tm2rnn reads",
            kind.span,
            hint or f"{HOW_TO_BEGIN}; {_OTHER_FORMATS}",
        )
    try:
        return _READERS[kind](lines, bindings)
    except SpecError as error:
        if source.options.format or kind != "machine" or not may_be_morphett(source.text):
            raise
        advice = "if this is a file for Morphett's simulator, give --format morphett"
        hint = f"{error.hint}; or, {advice}" if error.hint else advice
        raise SpecError(error.message, error.span, hint, error.related) from None
