"""Whether a program has a solution, and how that is known.

A short exact search comes first, and settles small programs. The others go to HiGHS. A solution
from HiGHS is confirmed in whole numbers. Its claim that there is no solution is accepted only for
rows that are safe in floating point. If HiGHS fails, the exact search gets the remaining time.
"""

import time
from typing import NamedTuple

from tm2rnn.core.inputs import require_seconds
from tm2rnn.core.names import cite
from tm2rnn.experiments.reductions.exact_search import ExactSearch
from tm2rnn.experiments.reductions.float_search import ask_highs, in_small_numbers, is_safe
from tm2rnn.specs.program import Program

_ALWAYS_SEARCHED = 16
"""With no more free variables than this, HiGHS is not asked."""
_FIRST_WORK = 400_000
_WORK_BETWEEN_CLOCKS = 20_000
_CONFIRMED = "found the witness, and every row was confirmed in exact arithmetic."


class Solution(NamedTuple):
    answer: bool | None
    """None if it is not known."""
    bits: tuple[int, ...] | None
    evidence: str


def deadline_after(seconds: float) -> float:
    require_seconds(seconds)
    return time.monotonic() + seconds


def solve(program: Program, *, time_limit: float) -> Solution:
    """`time_limit` is in seconds. The first, short search is made whatever the limit.

    The result is the same on every run in which no step is cut short by the clock.
    """
    deadline = deadline_after(time_limit)
    search = ExactSearch(program)
    search.advance(_FIRST_WORK)
    doubt = ""
    is_small = len(program.variables) - len(program.fixed) <= _ALWAYS_SEARCHED
    if not (search.finished or is_small) and time.monotonic() < deadline:
        solution = _in_floats(program, deadline)
        if solution.answer is not None:
            return solution
        doubt = solution.evidence
    while not search.finished and time.monotonic() < deadline:
        search.advance(_WORK_BETWEEN_CLOCKS)
    if search.finished:
        return _from_search(program, search)
    return Solution(None, None, f"The time limit of {time_limit:g} s came before an answer.{doubt}")


def _from_search(program: Program, search: ExactSearch) -> Solution:
    if search.solution is not None:
        if not program.is_solved_by(search.solution):
            raise AssertionError("the exact search gave an assignment that misses a row")
        return Solution(True, search.solution, f"An exact search {_CONFIRMED}")
    if search.choices or search.failed_row is None:
        return Solution(False, None, "An exact search ruled out every assignment.")
    name = cite(search.failed_row.name)
    return Solution(False, None, f"Row {name} cannot be met once any forced values are set.")


def _in_floats(program: Program, deadline: float) -> Solution:
    """If there is no answer, `evidence` is a sentence to append to the final evidence."""
    rows = in_small_numbers(program)
    safe = [row for row in rows if is_safe(row)]
    unsafe = next((row for row in rows if not is_safe(row)), None)
    # The safe rows alone may have no solution, so they go first. If some rows are unsafe, the time
    # is split three ways: the safe rows, all the rows, and the exact search.
    for subset, share in [(safe, 1 / 3), (rows, 1 / 2)] if unsafe else [(safe, 1.0)]:
        attempt = ask_highs(program, subset, share * (deadline - time.monotonic()))
        if attempt.bits is not None and program.is_solved_by(attempt.bits):
            return Solution(True, attempt.bits, f"HiGHS {_CONFIRMED}")
        if attempt.is_infeasible and subset is safe:
            return Solution(
                False,
                None,
                "HiGHS ruled out every assignment in floating point, with presolve and without, "
                "from rows whose numbers are small enough for its tolerances.",
            )
    if unsafe is None:
        return Solution(None, None, "")
    doubt = f" Row {cite(unsafe.name)} has numbers too large to trust floating point with a no."
    return Solution(None, None, doubt)
