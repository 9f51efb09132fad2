"""A 0-1 program as a circuit that flags each next bit that would violate a row.

Write each side of a row as sum(A_j x_j) <= B. One value of x_j adds nothing to the least that the
sum can come to, and the other, its *costly* value, adds |A_j|. The row is missed as soon as these
losses pass its *allowance*, B less the sum of the negative A_j. Of a range's two sides, at most one
is ever missed.

Before bit j is read, two units for each side say whether its costly value would be the one to pass
the allowance. If so, that bit's logit falls by Lambda. Where both bits fall, a third token, `x`,
takes their probability, and otherwise it is too unlikely to reach the threshold. Up to the length
of an assignment only `x` is likely after it, so a dead end adds one path to a search, not a tree.
From there the end is so unlikely that every string is light. docs/reductions.md gives the bounds.
Every weight is a whole number, and greedy decoding follows the forced values.

    d_j     <- tick(j) - [x]
    lost_j  <- [x] + tick(j) + lost_(j-1) - 1      token j - 1 was `x`
    one_j   <- [1] + tick(j + 1) - 1              bit j has just been read, and was 1
    spent   <- spent + the loss that one_j shows  emptied after its last use, so that states merge
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tm2rnn.compiler.lowering.program_parts import (
    Term,
    clock,
    form,
    is_empty_range,
    scored_rows,
    tick,
    token,
    unit,
    upper_sides,
)
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.ir.circuit.model import Circuit, Unit
from tm2rnn.specs.program import Program

ESCAPE = "x"


class _Side(NamedTuple):
    name: str
    coefficients: Mapping[int, int]
    """By the bit's number, from 1."""
    allowance: int


def lower_guided(program: Program) -> Circuit:
    n, rows = len(program.variables), list(scored_rows(program))
    units = {clock(j): unit([(1, tick(j)), (-1, token(ESCAPE))]) for j in range(1, n + 2)}
    units |= {_one(j): unit([(1, token("1")), (1, tick(j + 1))], -1) for j in range(1, n - 1)}
    lost = [f"lost{j}" for j in range(2, n + 1)]
    for at, name in enumerate(lost):
        earlier = [(1, each) for each in lost[at - 1 : at]]
        units[name] = unit([(1, token(ESCAPE)), (1, tick(at + 2)), *earlier], -1)
    misses: dict[str, list[Term]] = {"0": [], "1": []}
    unsatisfiable = 0
    for number, row in enumerate(rows, start=1):
        sides = [
            _Side(
                f"row{number}{suffix}",
                {at + 1: coefficients[at] for at in sorted(coefficients)},
                limit - sum(min(each, 0) for each in coefficients.values()),
            )
            for suffix, (coefficients, limit) in zip(("", "_low"), upper_sides(row), strict=False)
        ]
        if is_empty_range(row) or any(side.allowance < 0 for side in sides):
            unsatisfiable += 1
            continue
        for side in sides:
            for symbol, term in _declare_warnings(units, side):
                misses[symbol].append(term)

    escape_cost = n + 3
    cost = (n + 1) * (escape_cost + 1) + 2
    beta = cost * (len(rows) + 1) + escape_cost + n + 2
    # Rows that no assignment meets are paid for at the first step.
    at_once = [(unsatisfiable, clock(1))] if n else []
    logits = {
        symbol: form((-cost * sign, name) for sign, name in [*terms, *at_once])
        for symbol, terms in misses.items()
    }
    logits[ESCAPE] = form(
        [
            *((-escape_cost, clock(j)) for j in range(1, n + 2)),
            *((escape_cost, each) for each in lost),
        ]
    )
    ending = beta + escape_cost - (0 if n else cost * unsatisfiable)
    logits[BOUNDARY] = form([(ending, clock(n + 1))], -beta)
    alphabet = (*program.alphabet, ESCAPE)
    return Circuit(program.name, alphabet=alphabet, units=units, probes={}, logits=logits)


def _one(j: int) -> str:
    return f"bit{j}_is1"


def _declare_warnings(units: dict[str, Unit], side: _Side) -> Iterator[tuple[str, Term]]:
    """Yields the terms that count, for each value of the next bit, whether it misses this side."""
    name, coefficients, allowance = side
    total, last = sum(map(abs, coefficients.values())), max(coefficients, default=0)
    if total <= allowance:
        return
    # `spent` lags by three bits. The two since then are in `one` and in the token itself.
    spent = []
    if lagged := [j for j in coefficients if j <= last - 3]:
        losses = [term for j in lagged for term in _loss(coefficients, j)]
        emptied = [(-total, token(ESCAPE)), (-total, tick(last))]
        units[f"{name}_spent"] = unit([(1, f"{name}_spent"), *losses, *emptied])
        spent = [(1, f"{name}_spent")]

    most_before = 0
    for j, coefficient in coefficients.items():
        previous = coefficients.get(j - 1, 0)
        before = [*spent, *_loss(coefficients, j - 2), (abs(previous), token(_costly(previous)))]
        gate = [(2 * total, tick(j)), (-2 * total, token(ESCAPE))]
        for label, sign, extra in (("missed_by", 1, abs(coefficient)), ("missed_before", -1, 0)):
            if most_before + extra > allowance:
                warning = f"{name}_{label}{j}"
                units[warning] = unit([*before, *gate], extra - allowance - 2 * total, "sat")
                yield _costly(coefficient), (sign, warning)
        most_before += abs(coefficient)


def _costly(coefficient: int) -> str:
    return "1" if coefficient > 0 else "0"


def _loss(coefficients: Mapping[int, int], j: int) -> list[Term]:
    """At the step after the one that read bit j."""
    coefficient = coefficients.get(j, 0)
    return [(coefficient, _one(j)), (max(-coefficient, 0), clock(j + 1))]
