"""`const N = 100`, which any kind of spec may have, and `--set` overrides."""

from collections.abc import Iterable, Mapping

import regex

from tm2rnn.core.errors import SpecError, located
from tm2rnn.core.names import RESERVED, cite
from tm2rnn.frontends.language.braces import Bindings, constant_value
from tm2rnn.frontends.text import Definitions, Line

# No other line of any kind begins with this word and then a name.
_BEGINNING = regex.compile(r"\s*const\s+(?=[\p{L}\p{M}\p{N}_])")
_DEFINITION = regex.compile(r"([\p{L}\p{M}_][\p{L}\p{M}\p{N}_]*+)\s*+=\s*+([^#]*[^#\s])")


def constant_names(lines: Iterable[Line]) -> list[str]:
    definitions = (_definition(line) for line in lines if _BEGINNING.match(line.text))
    return [each[1] for each in definitions]


def take_constants(
    lines: Iterable[Line], overrides: Mapping[str, int]
) -> tuple[list[Line], Bindings]:
    """The other lines, and the constants. A constant may use those above it."""
    others, values, defined = [], dict[str, int](), Definitions()
    bindings = Bindings(constants=values)
    for line in lines:
        if "const" not in line.text or not _BEGINNING.match(line.text):
            others.append(line)
            continue
        found = _definition(line)
        name = located(found[1], line.span_at(found.start(1) + 1, len(found[1])))
        if name in RESERVED:
            raise SpecError(f"{cite(name)} is a reserved word", name.span)
        value = constant_value(line, found[2], found.start(2) + 1, bindings)
        values[defined.add(f"constant {name}", name)] = overrides.get(name, value)
    return others, bindings


def _definition(line: Line) -> regex.Match[str]:
    beginning = _BEGINNING.match(line.text)
    assert beginning
    if not (found := _DEFINITION.match(line.text, beginning.end())):
        hint = "write it like 'const N = 100' or 'const M = 2 * N + 1'"
        raise SpecError("this is no name and value", line.span_at(beginning.end() + 1), hint)
    return found
