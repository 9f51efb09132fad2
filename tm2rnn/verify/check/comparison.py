"""Compares one step exactly, and says how it differs in the user's terms."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice, zip_longest
from typing import Any, NamedTuple, TypeAlias, cast

from tm2rnn.core.affine import Affine, Key, Vector
from tm2rnn.core.configuration import Configuration, Contents, TapeContents
from tm2rnn.core.exact import Rational, abbreviate
from tm2rnn.core.names import spell
from tm2rnn.ir.layout.decoding import Decoded, Decoder
from tm2rnn.ir.layout.encodings.base import Invalid, Part, describe_cell
from tm2rnn.runtime.backends.base import Hidden
from tm2rnn.runtime.results import RunResult
from tm2rnn.specs.automaton import Automaton
from tm2rnn.specs.interpreters.output import output_value
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Store, Tape

STEPS_AFTER_HALTING = 64
"""How long `halt` is watched after a run has ended. A compiled network is at rest in two steps."""

_CELLS_AROUND = 8


class Difference(NamedTuple):
    what: str
    expected: str
    found: str


class Fault(NamedTuple):
    step: int
    stage: str
    difference: Difference


class Exhausted(NamedTuple):
    """A run in floats that agreed for as long as it was exact, or a run until its overflow."""

    step: int
    hidden: Vector[int]
    is_overflow: bool = False


class Agreement(NamedTuple):
    """A run in which nothing went wrong, up to its last step."""

    step: int
    accepted: bool | None
    out_of_steps: bool = False
    result: Callable[[], RunResult] | None = None
    """Decodes the last state. A check calls this only for its longest run."""

    @classmethod
    def on(cls, result: RunResult) -> "Agreement":
        return cls(result.steps, result.accepted, result.outcome == "out_of_steps", lambda: result)


Outcome: TypeAlias = Agreement | Fault | Exhausted


class Position(NamedTuple):
    """A run that is right before this step, as the engine and Python hand it to each other."""

    step: int
    hidden: Hidden
    configuration: Callable[[], Any]
    """The plain interpreter's."""
    agreement: Agreement | None = None
    """The run's outcome, if this is its last step and is right too."""
    read: int = 0
    """The tokens that the interpreter has read: step - 1 once the stores are known to be right."""

    @classmethod
    def holding(
        cls, step: int, hidden: Vector[int], configuration: Any, read: int = 0
    ) -> "Position":
        return cls(step, lambda: hidden, lambda: configuration, read=read)


def compare_configurations(
    machine: Automaton, expected: Configuration, found: Configuration | Decoded
) -> Difference | None:
    if found.state != expected.state:
        return Difference("state", _state(expected.state), _state(found.state))
    if difference := compare_stores(machine, expected.stores, found.stores):
        return difference
    if found.rule != expected.rule and not (isinstance(found, Decoded) and found.omits_rule):
        return Difference("rule", _rule(expected.rule), _rule(found.rule))
    return None


def compare_stores(
    machine: Automaton, expected: Mapping[str, Contents], found: Mapping[str, Contents | Invalid]
) -> Difference | None:
    """Only the stores that `expected` has are compared."""
    for name, should_hold in expected.items():
        if found[name] != should_hold:
            store = machine.store_named[name]
            return Difference(
                f"{store.kind} {spell(name)}", *_contrast(store, should_hold, found[name])
            )
    return None


def _state(state: str | Invalid | None) -> str:
    if isinstance(state, Invalid):
        return state.description
    return spell(state) if state else "no state"


def _rule(rule: str | Invalid | None) -> str:
    return rule.description if isinstance(rule, Invalid) else rule or "no rule"


def _contrast(store: Store, expected: Contents, found: Contents | Invalid) -> tuple[str, str]:
    """Describes both contents, each around the first cell at which they differ."""
    if isinstance(expected, int):
        return str(expected), found.description if isinstance(found, Invalid) else str(found)
    part: Part = found.part if isinstance(found, Invalid) else "value"
    if isinstance(expected, TapeContents) and isinstance(found, TapeContents):
        part = "left" if expected.right == found.right else "right"
    should_hold = _part_of(expected, part)
    filler = store.blank if isinstance(store, Tape) else None
    if isinstance(found, Invalid):
        return _excerpt(should_hold, part, found.depth, filler), found.description
    holds = _part_of(found, part)
    cells = zip_longest(should_hold, holds, fillvalue=filler)
    depth = next(at for at, (one, other) in enumerate(cells) if one != other)
    return _excerpt(should_hold, part, depth, filler), _excerpt(holds, part, depth, filler)


def _part_of(contents: Contents, part: Part) -> Sequence[str]:
    if isinstance(contents, TapeContents):
        return contents.left if part == "left" else contents.right
    return cast(Sequence[str], contents)


def _excerpt(cells: Sequence[str], part: Part, depth: int, blank: str | None) -> str:
    """Names the cell at this depth, and then shows that cell in brackets among its neighbours."""
    first, end = max(0, depth - _CELLS_AROUND), depth + _CELLS_AROUND + 1
    shown = [spell(symbol) for symbol in cells[first:end]]
    if blank is not None:
        shown += [spell(blank)] * (depth - first + 1 - len(shown))
    if depth - first >= len(shown):
        return f"nothing {describe_cell(part, depth)} (the stack holds {len(cells):,})"
    symbol, shown[depth - first] = shown[depth - first], f"[{shown[depth - first]}]"
    shown = ["…"] * (first > 0) + shown + ["…"] * (end < len(cells))
    left_to_right = reversed(shown) if part == "left" else shown
    return f"{symbol} {describe_cell(part, depth)}: {' '.join(left_to_right)}"


def compare_layer(
    machine: Machine,
    decoder: Decoder[Key],
    probes: Mapping[str, Affine[Key]],
    values: Vector[Key],
    expected: Configuration,
) -> Difference | None:
    """Compares the values of a circuit or a network with the machine's configuration."""
    difference = compare_configurations(machine, expected, decoder.decode(values))
    # Only a bounded layer may go without `output`.
    has_output = "output" in probes or "overflow" not in probes
    due = expected_probes(machine, expected, has_output)
    return difference or compare_probes(due, probes, values)


def expected_probes(
    machine: Machine, now: Configuration, has_output: bool = True
) -> dict[str, Rational]:
    has_stopped = now.rule is None
    probes = {"halt": Rational(int(has_stopped))}
    if machine.accept:
        probes["accept"] = Rational(int(has_stopped and now.state in machine.accept))
    if has_output and machine.output is not None:
        store = machine.store_named[machine.output]
        probes["output"] = output_value(store, now.stores[store.name])
    return probes


def compare_probes(
    expected: Mapping[str, Rational], probes: Mapping[str, Affine[Key]], values: Vector[Key]
) -> Difference | None:
    for name, level in expected.items():
        if difference := compare_numbers(f"probe {name}", level, probes[name].evaluate(values)):
            return difference
    return None


def compare_until_rest(
    expected: Mapping[str, Rational],
    probes: Mapping[str, Affine[Key]],
    layers: Iterable[Vector[Key]],
) -> tuple[int, Difference] | None:
    """The first wrong layer after a run's end, counted from 0. It stops once they are at rest."""
    before = None
    for offset, values in enumerate(islice(layers, STEPS_AFTER_HALTING)):
        if difference := compare_probes(expected, probes, values):
            return offset, difference
        if values == before:
            break
        before = values
    return None


def compare_numbers(what: str, expected: Rational, found: Rational) -> Difference | None:
    return None if found == expected else Difference(what, *contrast_numbers(expected, found))


def contrast_numbers(expected: Rational, found: Rational) -> tuple[str, str]:
    """Abbreviates two different numbers, in such a way that they still look different."""
    one, other = abbreviate(expected), abbreviate(found)
    return one, other if other != one else f"that, plus {abbreviate(found - expected)}"


class UnknownEncoding(Exception):
    """The compiled loops cannot compare this network's stores, so Python does."""
