"""Plans for circuits. Weights vary little, so that constant, duplicate and dead units turn up."""

from collections.abc import Sequence
from typing import NamedTuple

from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from tm2rnn.core.affine import Affine
from tm2rnn.core.exact import ONE, ZERO, Rational, binary_places
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.ir.circuit.model import Activation, Circuit, Unit
from tm2rnn.strategies.plans import PICKS, Slots, alphabets, optional, pick, slot_numbers, slots

_WEIGHTS = ("1", "1", "1", "-1", "-1", "2", "1/2", "-1/2", "1/4", "-3/8", "-1/3", "2/7")
_BIASES = ("0", "0", "0", "0", "1", "1", "-1", "1/2", "1/3")
_INITIAL_VALUES = ("0", "0", "0", "0", "1", "1", "1/2", "3", "2/3")
_ACTIVATIONS: Sequence[Activation] = ("relu", "sat")
_PROBES = {"accept": 50, "halt": 10}
"""Each probe, with the percentage of circuits that have it. All have the probe `p`."""


class _FormPlan(NamedTuple):
    terms: Sequence[tuple[int, Rational]]
    constant: Rational


class _UnitPlan(NamedTuple):
    activation: Activation
    drive: _FormPlan
    tokens: Sequence[tuple[int, Rational]]
    initial: Rational
    copy_of: int | None


_IDLE = _UnitPlan("relu", _FormPlan((), ZERO), (), ZERO, None)


def draw_circuits(
    most_units: int, alphabet: tuple[str, ...] | None, dyadic: bool
) -> SearchStrategy[Circuit]:
    def numbers(texts: Sequence[str]) -> SearchStrategy[Rational]:
        values = map(Rational, texts)
        return st.sampled_from([x for x in values if not dyadic or binary_places(x) is not None])

    weights, some_unit = numbers(_WEIGHTS), slot_numbers(most_units)
    terms = st.lists(st.tuples(some_unit, weights), max_size=3)
    forms = st.builds(_FormPlan, terms, numbers(_BIASES))
    units = st.builds(
        _UnitPlan,
        st.sampled_from(_ACTIVATIONS),
        forms,
        st.lists(st.tuples(PICKS, weights), max_size=2),
        numbers(_INITIAL_VALUES),
        optional(some_unit, 15),
    )
    logits = st.tuples(*[optional(forms, 75)] * (len(alphabet or "abc") + 1))
    return st.builds(
        _build,
        alphabets(alphabet),
        slots(units, optional(units, 55), most_units, _IDLE),
        st.tuples(*(optional(forms, percent) for percent in _PROBES.values()), forms),
        logits,
    )


def _build(
    alphabet: tuple[str, ...],
    units: Slots[_UnitPlan],
    probes: Sequence[_FormPlan | None],
    logits: Sequence[_FormPlan | None],
) -> Circuit:
    tokens = (*alphabet, BOUNDARY)

    def form(plan: _FormPlan) -> Affine[str]:
        return Affine({f"u{units.position(slot)}": w for slot, w in plan.terms}, plan.constant)

    def unit(plan: _UnitPlan) -> Unit:
        if plan.copy_of is not None:
            plan = units[plan.copy_of]
        token_weights = {pick(tokens, number): weight for number, weight in plan.tokens}
        initial = min(plan.initial, ONE) if plan.activation == "sat" else plan.initial
        return Unit(plan.activation, form(plan.drive), token_weights, initial)

    return Circuit(
        "n",
        alphabet=alphabet,
        units={f"u{at}": unit(plan) for at, plan in enumerate(units.parts)},
        probes={
            name: form(plan) for name, plan in zip((*_PROBES, "p"), probes, strict=True) if plan
        },
        logits={token: form(plan) for token, plan in zip(tokens, logits, strict=False) if plan},
    )
