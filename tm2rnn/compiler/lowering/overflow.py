"""The units that raise `overflow`, and that then stop a bounded machine.

    awake'   = 1
    healthy' = relu(healthy + 1 - awake - alarms)           overflow = awake - healthy

Both are 1 from the first step, even if h_0 is all 0, until an alarm turns `healthy` off for good.
Each unit that says which rule fires is inhibited by whatever turns `healthy` off. So from the step
at which `overflow` rises, no rule fires, and `accept` is 0.

A store's alarm says that it is past its bound. Another alarm tests the arithmetic, as runtimes
lower the precision unasked. With h = 2^(precision - 1), the number h + 1 needs every bit of the
type, and any coarser type rounds it to h. So `relu(x - h)` is 1 only if x = h + 1 was not rounded.
One such test takes x from a neuron, and the other from a weight.

A robust network needs no such test. Its probe is a plain latch, whose neurons are exactly 0 until
it rises, and so pass on no noise.
"""

from collections.abc import Iterable
from dataclasses import replace

from tm2rnn.compiler.builder import Builder, Term, UnitDraft
from tm2rnn.core.affine import Affine, combine, total
from tm2rnn.core.exact import ONE
from tm2rnn.core.floats import FloatType
from tm2rnn.ir.certificate import ALWAYS, EARLY, OVERFLOWED, Fact, Phase
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.layout.bounds import Bounds


class OverflowUnits:
    def __init__(
        self, builder: Builder, bounds: Bounds, alarms: Iterable[Affine[str]], *, has_h0: bool
    ) -> None:
        """With `has_h0`, the units start at their steady values. Otherwise they start at 0."""
        self._builder, self._bounds, self._has_h0 = builder, bounds, has_h0
        self.health: Affine[str] = Affine({}, ONE)
        """1 from the first step until `overflow` rises, and then 0."""
        self.facts: list[Fact] = []
        self.notes: dict[str, str] = {}
        alarm = total(alarms)
        self.probe, self.inhibition = (
            self._latch(alarm) if bounds.robust else self._watch_health(alarm, bounds.floats)
        )
        """`inhibition` is 0 until `overflow` is about to rise, and negative from then on."""

    def added_to(self, circuit: Circuit) -> Circuit:
        """The circuit with its bounds, and the probe `overflow`."""
        assert circuit.layout
        probes = {**circuit.probes, "overflow": self.probe}
        return replace(circuit, probes=probes, layout=replace(circuit.layout, bounds=self._bounds))

    def _latch(self, alarm: Affine[str]) -> tuple[Affine[str], Affine[str]]:
        if not alarm.terms:
            return alarm, alarm
        latch = self._builder.declare("overflow", may_exceed_one=True)
        self._builder.drive(latch, [(1, latch.form), (1, alarm)])
        self.facts.append(Fact(latch.form, 1, OVERFLOWED))
        self.notes[latch.name] = "It is 1 once a store has been past its bound, and until then 0."
        self.health = combine([(-1, latch.form)], 1)
        return latch.form, combine([(-1, latch.form), (-1, alarm)])

    def _watch_health(
        self, alarm: Affine[str], floats: FloatType
    ) -> tuple[Affine[str], Affine[str]]:
        awake, healthy = self._declare("awake"), self._declare("healthy", off=OVERFLOWED)
        tests = self._test_arithmetic(awake, 2 ** (floats.precision - 1))
        probe = combine([(1, awake.form), (-1, healthy.form)])
        inhibition = combine([(-1, probe), (-1, alarm), *tests])
        self._builder.drive(awake, [], 1)
        self._builder.drive(healthy, [(1, inhibition)], 1)
        self.health = healthy.form
        return probe, inhibition

    def _declare(
        self, *name: str, initial: int = 1, late: bool = False, off: frozenset[Phase] = frozenset()
    ) -> UnitDraft:
        """If h_0 is all 0, the unit takes its steady value after one step, or if `late` two."""
        unit = self._builder.declare("overflow", *name, is_count=initial > 1)
        unit.initial, unit.is_pinned = initial * self._has_h0, True
        waking = frozenset(() if self._has_h0 else EARLY if late else [Phase.FRESH])
        self.facts.append(Fact(unit.form, initial, ALWAYS - waking - off))
        until = " until a store has been past its bound" if off else ""
        purpose = "test that the arithmetic is fine enough" if "test" in name else "raise overflow"
        self.notes[unit.name] = f"It settles at {initial:,}{until}, and helps to {purpose}."
        return unit

    def _test_arithmetic(self, awake: UnitDraft, half: int) -> list[Term]:
        drive = self._builder.drive
        held = self._declare("test", "number", initial=half + 1)
        names = "due", "neuron", "weight"
        due, of_neuron, of_weight = (self._declare("test", name, late=True) for name in names)
        drive(held, [], half + 1)
        drive(due, [(1, awake.form)])
        drive(of_neuron, [(1, held.form)], -half)
        drive(of_weight, [(half + 1, awake.form)], -half)
        return [(1, of_neuron.form), (1, of_weight.form), (-2, due.form)]
