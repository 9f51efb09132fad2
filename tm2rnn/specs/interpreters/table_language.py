"""A second interpreter of block languages, as compiled code over tables.

It follows language.py, but keeps only one partial match. Where a token has two, it gives up.
"""

from typing import NamedTuple

from tm2rnn.core.devices import Rows
from tm2rnn.core.jit import Words, inlined, starts_of, words
from tm2rnn.specs.interpreters.language import LanguageInterpreter, Match, Matches
from tm2rnn.specs.language import Language

NONE = -1

RUN, TAKEN = range(2)
"""The slots of `MatchMemory.counts`. RUN is NONE once no member begins with the tokens read."""

_LONGEST_INPUT, _LONGEST_RUN = 2**32, 2**62


class RunTables(NamedTuple):
    """A run's least length is a constant, plus a multiple of each earlier variable in it.

    A variable has the number of the run in which it is free, and is held less its lower bound.
    """

    runs: int
    tokens: Words
    constants: Words
    strides: Words  # 0 for a run with no free variable.
    first_term: Words
    variables: Words
    coefficients: Words


class MatchMemory(NamedTuple):
    counts: Words
    raised: Words


@inlined
def _beyond_least(tables: RunTables, memory: MatchMemory, run: int, taken: int) -> int:
    """How far so many symbols go past the run's least length. Sets the run's variable to suit."""
    beyond = taken - tables.constants[run]
    for term in range(tables.first_term[run], tables.first_term[run + 1]):
        beyond -= tables.coefficients[term] * memory.raised[tables.variables[term]]
    memory.raised[run] = beyond // max(tables.strides[run], 1)
    return int(beyond)


@inlined
def _can_close(tables: RunTables, run: int, beyond: int) -> bool:
    return beyond >= 0 and not beyond % max(tables.strides[run], 1)


@inlined
def extend_match(tables: RunTables, memory: MatchMemory, token: int) -> bool:
    """False, with the match as it was, if the token could extend it in two ways."""
    run, taken = memory.counts[RUN], memory.counts[TAKEN]
    next_run, next_taken = NONE, 0
    while NONE < run < tables.runs:
        beyond = _beyond_least(tables, memory, run, taken)
        if tables.tokens[run] == token and (tables.strides[run] or beyond < 0):
            if next_run != NONE:
                return False
            next_run, next_taken = run, taken + 1
        if not _can_close(tables, run, beyond):
            break
        run, taken = run + 1, 0
    memory.counts[RUN], memory.counts[TAKEN] = next_run, next_taken
    return True


@inlined
def describe_moves(tables: RunTables, memory: MatchMemory, key: Words) -> bool:
    """Says whether the match is a member, and appends to the key all that its prediction rests on.

    That is each run that could take the next token, and whether it could also close.
    """
    run, taken = memory.counts[RUN], memory.counts[TAKEN]
    while NONE < run < tables.runs:
        beyond = _beyond_least(tables, memory, run, taken)
        can_close = _can_close(tables, run, beyond)
        key[0] += 1
        key[key[0]] = 4 * run + 2 * (beyond < 0) + can_close
        if not can_close:
            break
        run, taken = run + 1, 0
    return bool(run == tables.runs)


class LanguageTables:
    """Raises OverflowError if a run's length might not fit a machine word."""

    def __init__(self, language: Language) -> None:
        self._lower_bounds, oracle = language.lower_bounds, LanguageInterpreter(language)
        self._run_of: dict[str, int] = {}
        constants, strides, terms = [], [], []
        for run, (_, blocks) in enumerate(oracle.runs):
            least, free, stride = oracle.length(run, {x: self._least(x) for x in self._run_of})
            own = [each for block in blocks for each in block.coefficients.items()]
            terms.append([(self._run_of[name], x) for name, x in own if name in self._run_of])
            constants.append(least)
            strides.append(stride)
            if least + _LONGEST_INPUT * sum(x for _, x in own) > _LONGEST_RUN:
                raise OverflowError("a run's length does not fit a machine word")
            if free:
                self._run_of[free] = run
        self.tables = RunTables(
            runs=len(oracle.runs),
            tokens=words([language.alphabet.index(symbol) for symbol, _ in oracle.runs]),
            constants=words(constants),
            strides=words(strides),
            first_term=starts_of(map(len, terms)),
            variables=words([run for each in terms for run, _ in each]),
            coefficients=words([coefficient for each in terms for _, coefficient in each]),
        )
        self.sizes = MatchMemory(counts=2, raised=len(oracle.runs))

    def _least(self, variable: str) -> int:
        return self._lower_bounds.get(variable, 0)

    def load(self, rows: Rows, matches: Matches) -> None:
        """Gives every run these matches, of which there must be one at most."""
        memory, ((run, taken, values),) = rows[MatchMemory], matches or [Match(NONE, 0, ())]
        memory.counts[:, RUN], memory.counts[:, TAKEN] = run, taken
        for name, value in values:
            memory.raised[:, self._run_of[name]] = value - self._least(name)

    def matches(self, rows: Rows, run: int) -> Matches:
        (at, taken), raised = (rows.device.get(x[run]).tolist() for x in rows[MatchMemory])
        closed = [(name, x) for name, x in self._run_of.items() if x < at]
        values = tuple((name, self._least(name) + raised[x]) for name, x in closed)
        return frozenset([] if at == NONE else [Match(at, taken, values)])
