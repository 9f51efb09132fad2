"""The families `planted` and `infeasible`, which differ in one bit, and which a `suite` mixes.

Every row is a clause: it rules out one of the eight values of three variables. A hidden assignment
is drawn first. The *core* is a random cubic graph with a variable on each edge, and at each vertex
four rows that give its three edges the parity that they have in the hidden assignment. The other
rows are random clauses that the hidden assignment meets.

`infeasible` flips the parity at one vertex. Each edge has two ends, so the parities must add up to
an even number, and now they do not. Yet the hidden assignment still misses only one row.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import comb
from typing import TypeAlias

from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import require_natural
from tm2rnn.experiments.benchmark_sets.draws import Draws
from tm2rnn.experiments.reductions.solving import Solution
from tm2rnn.specs.program import Program
from tm2rnn.specs.rows import Row, default_row_name

Triple: TypeAlias = tuple[int, ...]
"""The positions of three variables, in order."""
Clause: TypeAlias = dict[int, int]
"""By position, the values that together miss the row."""

SUITE_LEVELS = (8, 12, 16, 24, 32, 64, 128, 256)
"""The variables at each level."""
_ROWS_PER_EQUATION = 4
_SMALLEST_CORE = 4
_DEFAULT_VARIABLES, _DEFAULT_ROWS_PER_VARIABLE = 20, 4
# How many of a clause's three literals the hidden assignment makes true. The mean is 3/2, so a
# literal is as often false as true, and counting a variable's signs says nothing of its value.
_TRUE_LITERALS = (1, 1, 1, 1, 1, 2, 2, 3)


@dataclass(frozen=True)
class ProgramFamily:
    variables: int
    rows: int
    """More rows leave fewer solutions, but let a search backtrack sooner."""
    core: int
    """How many parity equations there are."""

    @classmethod
    def from_options(
        cls, variables: int | None, rows: int | None, core: int | None
    ) -> "ProgramFamily":
        variables = _DEFAULT_VARIABLES if variables is None else variables
        least, most = 3 * _SMALLEST_CORE // 2, limits.PROGRAM_VARIABLES
        require_natural(variables, "the number of variables", least=least, most=most)
        core = max(_SMALLEST_CORE, variables // 4 * 2) if core is None else core
        require_natural(core, "the core", least=_SMALLEST_CORE)
        if core % 2 or 3 * core > 2 * variables:
            raise InputError(
                f"{variables:,} variables cannot hold a core of {core:,} equations",
                hint=f"give an even number up to {variables // 3 * 2:,}",
            )
        rows = _DEFAULT_ROWS_PER_VARIABLE * variables if rows is None else rows
        require_natural(rows, "the number of rows", most=limits.PROGRAM_ROWS)
        fewest = _ROWS_PER_EQUATION * core
        most = min(fewest + comb(variables, 3) - core, limits.PROGRAM_ROWS)
        if not fewest <= rows <= most:
            raise InputError(
                f"{variables:,} variables with a core of {core:,} equations "
                f"take from {fewest:,} to {most:,} rows, not {rows:,}"
            )
        return cls(variables, rows, core)

    def draw(
        self, name: str, draws: Draws, *, is_feasible: bool, decoys: int = 0
    ) -> tuple[Program, Solution, Sequence[int]]:
        """The program, its answer, and the hidden assignment.

        `decoys` are equations outside the core. With none, the parities add up to the answer.
        """
        hidden = tuple(draws.below(2) for _ in range(self.variables))
        parities = {each: sum(hidden[at] for at in each) % 2 for each in self._vertices(draws)}
        if not is_feasible:
            parities[draws.choice(list(parities))] ^= 1
        evidence = _parity_argument(parities, names := [f"x{x + 1}" for x in range(self.variables)])
        for triple in self._new_triples(decoys, set(parities), draws):
            parities[triple] = sum(hidden[at] for at in triple) % 2
        clauses = [
            dict(zip(triple, values, strict=True))
            for triple, parity in parities.items()
            for values in product((0, 1), repeat=3)
            if sum(values) % 2 != parity
        ]
        others = self._new_triples(self.rows - len(clauses), set(parities), draws)
        clauses += [_met_by(hidden, triple, draws) for triple in others]
        program = Program(
            name,
            variables=names,
            rows=[_row(at, clause) for at, clause in enumerate(draws.shuffled(clauses))],
        )
        if len(program.missed_rows(hidden)) != (not is_feasible):
            raise AssertionError(f"the hidden assignment does not fit {name}")
        if is_feasible:
            return (
                program,
                Solution(True, hidden, "The rows were drawn to fit the witness."),
                hidden,
            )
        return program, Solution(False, None, evidence), hidden

    def _vertices(self, draws: Draws) -> list[Triple]:
        """The variables at each vertex of a ring with a chord at every vertex."""
        size = self.core
        while True:
            ends = draws.shuffled(range(size))
            # A chord beside an edge of the ring would give two equations two variables in common.
            chords = zip(ends[::2], ends[1::2], strict=True)
            if all(abs(one - other) not in (1, size - 1) for one, other in chords):
                break
        edges = draws.shuffled(range(self.variables))
        return [
            tuple(sorted((edges[vertex], edges[(vertex + 1) % size], edges[size + place // 2])))
            for place, vertex in enumerate(ends)
        ]

    def _new_triples(self, how_many: int, taken: set[Triple], draws: Draws) -> Iterator[Triple]:
        wanted = len(taken) + how_many
        while len(taken) < wanted:
            triple = tuple(sorted({draws.below(self.variables) for _ in range(3)}))
            if len(triple) == 3 and triple not in taken:
                taken.add(triple)
                yield triple


def _met_by(hidden: Sequence[int], triple: Triple, draws: Draws) -> Clause:
    differing = draws.shuffled(triple)[: draws.choice(_TRUE_LITERALS)]
    return {at: hidden[at] ^ (at in differing) for at in triple}


def _row(position: int, clause: Clause) -> Row:
    terms = {at: -1 if value else 1 for at, value in clause.items()}
    return Row(default_row_name(position), terms, 1 - sum(clause.values()), None)


def _parity_argument(parities: dict[Triple, int], names: Sequence[str]) -> str:
    equations = "; ".join(
        f"{' + '.join(names[at] for at in triple)} is {'odd' if parity else 'even'}"
        for triple, parity in sorted(parities.items())
    )
    return (
        "Four rows force each of these sums. Every variable in them occurs twice, so their total "
        f"is even, yet an odd number of them are odd: {equations}."
    )
