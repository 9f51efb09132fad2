"""A circuit: named units, each an activation of an affine form over the step before."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import ClassVar, Literal, TypeAlias

from tm2rnn.core.affine import Affine, Vector
from tm2rnn.core.display import Printable, paragraphs, words
from tm2rnn.core.errors import Diagnostic
from tm2rnn.core.exact import ONE, ZERO, Rational
from tm2rnn.core.inputs import BOUNDARY, PLAIN, Input, InputLike, Notation, read_tokens
from tm2rnn.core.names import cite, spell
from tm2rnn.core.signature import InputMode, Signature
from tm2rnn.ir.certificate import Account
from tm2rnn.ir.circuit.text import format_sum, format_variable
from tm2rnn.ir.layout.encodings.base import Seed
from tm2rnn.ir.layout.model import Layout
from tm2rnn.ir.network.readouts import MARGIN, emit_probes
from tm2rnn.specs.parts import Example

Activation: TypeAlias = Literal["sat", "relu"]

PAIR_SUFFIXES = (".ramp", ".excess")
"""What the two neurons of a `sat` unit add to its name."""


@dataclass(frozen=True, slots=True)
class Unit:
    """x_t = activation(drive at t-1 + tokens[token t]). `sat` clips to [0, 1], `relu` to [0, ∞)."""

    activation: Activation
    drive: Affine[str]
    tokens: Mapping[str, Rational] = field(default_factory=dict)
    initial: Rational = ZERO
    never_exceeds_one: bool = False
    """The lowering's promise that the clip at 1 never acts."""
    is_pinned: bool = False
    """Whether it must stay a unit even if it is constant, because it tests the arithmetic."""

    def activate(self, level: Rational) -> Rational:
        return max(ZERO, min(level, ONE) if self.activation == "sat" else level)

    def as_relu(self) -> Unit:
        """The same unit without its clip at 1."""
        return Unit(
            "relu", self.drive, self.tokens, self.initial, self.never_exceeds_one, self.is_pinned
        )


@dataclass(frozen=True)
class Circuit(Printable):
    """What a `network` spec describes, and what a machine is lowered to."""

    name: str
    _: KW_ONLY
    alphabet: Sequence[str]
    units: Mapping[str, Unit] = field(repr=False)
    probes: Mapping[str, Affine[str]] = field(repr=False)
    logits: Mapping[str, Affine[str]] = field(repr=False)
    layout: Layout[str] | None = field(default=None, repr=False)
    ruled_out: Rational | None = field(default=None, repr=False)
    """The logit of a token that cannot come next, if the spec rules tokens out."""
    explain: Callable[[], Account] | None = field(default=None, repr=False, compare=False)
    """Works out what the units of a machine's circuit meant, as they were lowered."""
    replaced: Mapping[str, Affine[str]] = field(default_factory=dict, repr=False, compare=False)
    """Each unit that a pass has removed for being equal to a constant, or to another unit."""

    notation: ClassVar[Notation] = PLAIN
    examples: ClassVar[Sequence[Example]] = ()

    def __str__(self) -> str:
        return paragraphs(self._sections())

    @property
    def signature(self) -> Signature:
        return Signature(
            InputMode.RAW,
            tuple(self.alphabet),
            has_verdict="accept" in self.probes or MARGIN in self.probes,
            has_output="output" in self.probes or bool(emit_probes(self.probes)),
            has_weights=bool(self.logits),
        )

    def read_input(self, given: InputLike | None = None, head: int | None = None) -> Input:
        return read_tokens("" if given is None else given, head, self.alphabet, self.name)

    @property
    def warnings(self) -> list[Diagnostic]:
        if not self.units or any(form.terms for form in self.read_outs()):
            return []
        message = f"no probe or logit reads a unit of {cite(self.name)}, so all are removed"
        return [Diagnostic("warning", message, hint="add 'probe p = ...', or keep them with -O0")]

    @property
    def seeds(self) -> Mapping[str, Seed]:
        """The units whose initial value follows the input."""
        return self.layout.seeds if self.layout else {}

    def standing_for(self, name: str) -> str | Rational:
        """The constant or unit, perhaps a dead one, that equals a unit from before the passes."""
        while form := self.replaced.get(name):
            if not form.terms:
                return form.constant
            (name,) = form.terms
        return name

    def all_logits(self) -> dict[str, Affine[str]]:
        """For every token and then `$`. One that the spec leaves out is 0."""
        return {token: self.logits.get(token, Affine({})) for token in (*self.alphabet, BOUNDARY)}

    def read_outs(self) -> Iterator[Affine[str]]:
        yield from self.probes.values()
        yield from self.logits.values()
        if self.layout:
            yield from self.layout.forms()

    def initial_values(self) -> Vector[str]:
        return {name: unit.initial for name, unit in self.units.items() if unit.initial}

    def step(self, values: Vector[str], token: str) -> Vector[str]:
        updated = {
            name: unit.activate(unit.drive.evaluate(values) + unit.tokens.get(token, ZERO))
            for name, unit in self.units.items()
        }
        return {name: value for name, value in updated.items() if value}

    def with_input(self, given: Input) -> Circuit:
        """The same weights, starting on another input."""
        assert self.layout, "only a machine's circuit holds its input"
        seeded = {
            name: replace(self.units[name], initial=value)
            for name, value in self.layout.seed_values(given).items()
        }
        return replace(
            self, units={**self.units, **seeded}, layout=replace(self.layout, input=given)
        )

    def _sections(self) -> Iterator[Iterable[str]]:
        reads = [f"reads {words(self.alphabet)}"] if self.alphabet else []
        yield [f"network {spell(self.name)}", *reads]
        yield (
            f"{unit.activation} {format_variable(name)} = "
            + format_sum(unit.drive, unit.tokens.items())
            for name, unit in self.units.items()
        )
        yield (
            f"init {format_variable(name)} = {value}"
            for name, value in self.initial_values().items()
        )
        yield (f"probe {spell(name)} = {format_sum(form)}" for name, form in self.probes.items())
        yield (
            f"logit {'end' if token == BOUNDARY else spell(token)} = {format_sum(form)}"
            for token, form in self.logits.items()
        )
