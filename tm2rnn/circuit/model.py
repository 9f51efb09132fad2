"""A circuit: named units, each an activation of an affine form over the step before."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal, TypeAlias

from tm2rnn.affine import Affine, Vector
from tm2rnn.circuit.text import format_circuit
from tm2rnn.errors import Diagnostic
from tm2rnn.exact import ONE, ZERO, Rational
from tm2rnn.inputs import BOUNDARY, Input
from tm2rnn.layout.encoding import seed_values
from tm2rnn.layout.model import Layout, Seed
from tm2rnn.names import cite
from tm2rnn.printable import Printable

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

    def activate(self, level: Rational) -> Rational:
        return max(ZERO, min(level, ONE) if self.activation == "sat" else level)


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

    def __str__(self) -> str:
        return format_circuit(self)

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
            for name, value in seed_values(self.layout, given).items()
        }
        return replace(
            self, units={**self.units, **seeded}, layout=replace(self.layout, input=given)
        )
