"""Gives a machine's circuit a loader, so that it takes its input as tokens.

The tokens are `$`, the input, and then `$` for ever. The machine's own units start at 0, where they
rest. Meanwhile the loader builds what the seeds would have been:

    place   <- 1 at first, then place / b            where the next digit goes
    value   <- value + digit * place                 one gated unit for each symbol
    cell    <- cell + AND(this is token j, [symbol]) for the few cells that a seed tests

The first `$` after the input empties the two numbers, and turns on gated copies and thresholds for
one step. The machine's units read those, and then hold exactly their h_0, after n + 3 steps in all.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tm2rnn.compiler.builder import Term
from tm2rnn.core.affine import Affine, combine, total, variable
from tm2rnn.core.errors import InputError
from tm2rnn.core.exact import ONE, ZERO, Number, Rational
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.core.names import cite, unused_name
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.certificate import Account
from tm2rnn.ir.circuit.model import Activation, Circuit, Unit
from tm2rnn.ir.layout.encodings.base import Encoding, InputTest, Part, Seed
from tm2rnn.ir.layout.encodings.positional import Positional

_MEANING = (
    "It is part of the loader, which turns the input's tokens into the machine's first layer."
)


def require_streamable(name: str, symbols: Sequence[str]) -> None:
    if BOUNDARY in symbols:
        raise InputError(
            f"{cite(name)} has '$' among its input symbols, so it cannot be streamed",
            hint="'$' marks the ends of a streamed input; rename the symbol",
        )


def streamed(circuit: Circuit) -> Circuit:
    layout = circuit.layout
    assert layout
    require_streamable(circuit.name, layout.stream_alphabet)
    loader = _Loader(circuit, layout.input_store.encoding if layout.input_store else None)
    units = dict(circuit.units)
    for name, unit in circuit.units.items():
        seed = layout.seeds.get(name, ())
        if name not in layout.seeds and not unit.initial:
            continue
        if not layout.input_is_count:
            # At rest the drive is its constant, which must be cancelled first.
            added: list[Term] = [(-unit.drive.constant, loader.ended), (1, loader.seed(seed))]
            unit = replace(unit, drive=combine([(1, unit.drive), *added]))
        elif isinstance(seed, str):
            # A count has no bound, so it cannot be gated. The machine's own unit counts the tokens.
            unit = replace(unit, tokens=dict.fromkeys(layout.stream_alphabet, ONE))
        else:
            # Flags that read the count are then not at rest, so they are overwhelmed and clipped.
            enough = sum(map(abs, unit.drive.terms.values()), abs(unit.drive.constant) + 1)
            drive = combine([(1, unit.drive), (enough, loader.seed(seed))])
            unit = replace(unit, drive=drive, never_exceeds_one=False)
        units[name] = replace(unit, initial=ZERO)

    def explain() -> Account:
        assert circuit.explain
        account = circuit.explain()
        return account._replace(notes={**account.notes, **dict.fromkeys(loader.units, _MEANING)})

    return replace(
        circuit,
        alphabet=layout.stream_alphabet,
        units=units | loader.units,
        explain=explain,
        layout=replace(layout, seeds={}, mode=InputMode.STREAMED),
    )


class _Loader:
    """Each unit is made when first asked for."""

    def __init__(self, circuit: Circuit, encoding: Encoding | None) -> None:
        assert circuit.layout
        self._taken, self._encoding = circuit.units, encoding
        self._tokens = circuit.layout.stream_alphabet
        self.units: dict[str, Unit] = {}
        self._fresh = self._declare("fresh", [], initial=ONE)
        self._loading = self._name("loading")
        self._declare("loading", [(2, self._fresh), (1, self._loading)], tokens={BOUNDARY: -1})
        self.ended = self._at_the_end("ended", [], 1, 1)

    def _name(self, role: str) -> Affine[str]:
        return variable(unused_name(f"input_{role}", self._taken))

    def _declare(
        self,
        role: str,
        terms: Iterable[Term],
        constant: Number = 0,
        tokens: dict[str, Number] | None = None,
        activation: Activation = "relu",
        initial: Rational = ZERO,
    ) -> Affine[str]:
        form = self._name(role)
        weights = {token: Rational(each) for token, each in (tokens or {}).items() if each}
        (name,) = form.terms
        self.units.setdefault(name, Unit(activation, combine(terms, constant), weights, initial))
        return form

    def _at_the_end(
        self,
        role: str,
        terms: list[Term],
        constant: Number,
        most: Number,
        activation: Activation = "relu",
    ) -> Affine[str]:
        """The sum, which is at most `most`, at the first `$` after the input, and otherwise 0."""
        gated = [*terms, (most, self._loading)]
        return self._declare(role, gated, constant - 2 * most, {BOUNDARY: most}, activation)

    def seed(self, seed: Seed) -> Affine[str]:
        """Its value while `ended` is on, and 0 at every other step."""
        if isinstance(seed, str):
            return self._number(seed)
        assert isinstance(seed, tuple)
        passed = total(map(self._test, seed))
        return combine([(1, passed), (1 - len(seed), self.ended)])

    def _number(self, part: Part) -> Affine[str]:
        code = self._encoding
        assert isinstance(code, Positional)
        if part == "left":
            return Affine({})
        scale = Rational(1, code.base)
        place = self._name("place")
        self._declare("place", [(2, self._fresh), (scale, place)], tokens={BOUNDARY: -1})
        if part == "extent":
            return self._at_the_end("extent", [(-1, place)], 1, 1)
        added = [
            (digit * scale, self._declare(f"place_{digit}", [(1, place)], -1, {symbol: 1}))
            for symbol, digit in code.digit_of.items()
            if digit
        ]
        so_far: list[Term] = [(1, self._name("value")), *added]
        self._declare("value", so_far, tokens={BOUNDARY: -1})
        return self._at_the_end("whole", so_far, 0, 1)

    def _test(self, test: InputTest) -> Affine[str]:
        bounds = ((each.low, 1) for each in test.ranges)
        beyond = ((each.high + 1, -1) for each in test.ranges if each.high is not None)
        return combine((sign, self._at_least(test, bound)) for bound, sign in (*bounds, *beyond))

    def _at_least(self, test: InputTest, bound: int) -> Affine[str]:
        if not bound:
            return self.ended
        if test.part == "left":
            return Affine({})
        role = f"cells{test.skip}_{test.width}_atleast{bound}"
        if not isinstance(code := self._encoding, Positional):
            return self._at_the_end(role, [(1, self._count_reaches(bound))], 0, 1)
        spelt = [
            (digit * code.base ** (test.width - 1 - at), self._cell(test.skip + at, symbol, digit))
            for at in range(test.width)
            for symbol, digit in code.digit_of.items()
            if digit
        ]
        return self._at_the_end(role, spelt, 1 - bound, code.base**test.width, "sat")

    def _count_reaches(self, bound: int) -> Affine[str]:
        unit, count = dict.fromkeys(self._tokens, 1), self._name("count")
        self._declare("count", [(1, count)], tokens={**unit})
        return self._declare(f"count_atleast{bound}", [(1, count)], 1 - bound, {**unit}, "sat")

    def _cell(self, depth: int, symbol: str, digit: int) -> Affine[str]:
        """1 from the step that reads this symbol as that token of the input."""
        turn = self._fresh
        for each in range(depth + 1):
            turn = self._declare(f"turn{each}", [(1, turn)])
        now = self._declare(f"cell{depth}_{digit}_now", [(1, turn)], -1, {symbol: 1})
        earlier = self._name(f"cell{depth}_{digit}")
        self._declare(f"cell{depth}_{digit}", [(1, earlier), (1, now)])
        return total([now, earlier])
