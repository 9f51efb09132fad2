"""Checks a 0-1 program: a string's weight must follow from the number of rows that it misses.

The expected weights are worked out from the manual's formulas, and not from the lowering.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, product
from random import Random

from tm2rnn.core.errors import InputError
from tm2rnn.core.exact import Rational, abbreviate
from tm2rnn.core.inputs import Input, read_tokens
from tm2rnn.core.names import counted
from tm2rnn.runtime.backends.base import UNKNOWN
from tm2rnn.runtime.initial_state import input_tokens
from tm2rnn.runtime.prepare import prepare
from tm2rnn.runtime.progress import Progress
from tm2rnn.runtime.runner import run_network
from tm2rnn.runtime.scoring.strings import score_strings
from tm2rnn.specs.program import Program
from tm2rnn.verify.check.assignments import generate_test_assignments
from tm2rnn.verify.check.checkers.base import Checker, Totals, Trial
from tm2rnn.verify.check.comparison import Agreement, Difference, Exhausted, Fault, Outcome
from tm2rnn.verify.check.input_space import input_space, size_of

_MOST_ENUMERATED = 14
_DEFAULT_WORK, _MOST_DEFAULT_RANDOM, _LEAST_DEFAULT_RANDOM = 2 * 10**9, 1_000, 4
_TOKENS_AT_ONCE = 2**18
_LN2 = math.log(2)


class ProgramChecker(Checker[Program]):
    """Scores whole strings, in batches. The program has n variables and k rows."""

    progress_unit = "tokens"

    def __post_init__(self) -> None:
        program, network = self.spec, self.network
        self._n, self._k = len(program.variables), len(program.rows) + len(program.fixed)
        self._is_guided = "x" in network.alphabet
        self._is_padded = "met_if0" in network.neuron_names
        self._length = self._n + self._is_padded
        # A saved network's gap is not known, but must be at least 2 and the same for every row.
        self._row_cost = math.log(2.5)
        if self.is_saved and not (self._is_guided or self._is_padded):
            weights = network.readouts.logits[-1].terms.items()
            costs = (each for at, each in weights if network.neuron_names[at].endswith("_met"))
            self._row_cost = max(float(next(costs, 0)), self._row_cost)
        # Nor is the cost of its `x`, which must be high enough for the bounds on the weights.
        self._escape_cost: float = self._n + 3
        if self.is_saved and self._is_guided:
            escapes = network.readouts.logits[network.columns["x"]].terms.values()
            self._escape_cost = max(-float(min(escapes, default=0)), math.log(self._n + 1) + 3)

    def find_failure(self, totals: Totals) -> Trial | None:
        settings, network = self.settings, self.network
        listed = [
            read_tokens(each, settings.head, network.alphabet, network.name)
            for each in settings.inputs or ()
        ]
        if settings.all_inputs is not None:
            listed += input_space(network).up_to(settings.all_inputs)
        if settings.inputs is not None and not (listed or settings.random):
            raise InputError("there is no input to check", hint="leave out inputs for assignments")
        generated = (Input(tuple(string)) for string in self._generated_strings())
        inputs = chain(sorted(listed, key=size_of), generated)
        return totals.add_until_failure(self.trials(inputs, totals.report))

    def _generated_strings(self) -> Iterator[str]:
        n, count, random = self._n, self.settings.random, Random(self.settings.seed)
        is_default = self.settings.inputs is None and self.settings.all_inputs is None
        assignments: Iterable[Sequence[int]]
        if is_default and not count and n <= _MOST_ENUMERATED:
            assignments = product((0, 1), repeat=n)
        else:
            affordable = _DEFAULT_WORK // ((n + 1) * (self.network.neurons + 1) * 10)
            default = max(min(affordable, _MOST_DEFAULT_RANDOM), _LEAST_DEFAULT_RANDOM)
            assignments = generate_test_assignments(
                self.spec, count or default * is_default, random
            )
        string = ""
        for bits in assignments:
            string = "".join(map(str, bits)) + (random.choice("01") if self._is_padded else "")
            yield string
        if is_default:
            # Strings of the wrong length must have a low weight.
            others = dict.fromkeys(["", string[:-1], string + "1"])
            yield from (each for each in others if each != string)

    def trials(self, inputs: Iterable[Input], report: Progress) -> Iterator[Trial]:
        inputs, network, backend = iter(inputs), self.network, self.settings.backend
        while batch := list(islice(inputs, _TOKENS_AT_ONCE // (self._length + 1) + 1)):
            strings = ["".join(given.symbols) for given in batch]
            scores = score_strings(network, strings, backend, report)
            rows_met = self._rows_met(strings)
            for given, string, scored, met in zip(batch, strings, scores, rows_met, strict=True):
                if scored is None:
                    stopped = run_network(network, string, None, 0, backend, None, None)
                    yield Trial(given, Exhausted(stopped.steps, {}), given.size)
                else:
                    yield Trial(given, self._compare(string, scored.log_weight, met), given.size)

    def _rows_met(self, strings: Sequence[str]) -> Sequence[Rational | None]:
        """A saved network's probe `met` after each string. None where it is not known exactly."""
        network, probe = self.network, self.network.readouts.probes.get("met")
        if probe is None or not self.is_saved:
            return [None] * len(strings)
        stream = [token for string in strings for token in input_tokens(network, string).first]
        parts = prepare(network, self.settings.backend, [probe]).record(network.initial, stream)
        levels = [None if at == UNKNOWN else rows[at][0] for rows, steps in parts for at in steps]
        return [levels[end - 1] for end in accumulate(len(string) + 1 for string in strings)]

    def _compare(self, string: str, log_weight: float, met: Rational | None) -> Outcome:
        misses = self._misses(string)
        least, most = self._log_weight_bounds(misses)
        error = 1e-13 * (1 + abs(most))
        if not least - error <= log_weight <= most + error:
            expected = f"below {most:.15g}, as it is no assignment"
            if misses is not None:
                bounds = f"{most:.15g}" if least == most else f"from {least:.15g} to {most:.15g}"
                expected = f"{bounds}, as it misses {counted(misses, 'row')}"
            difference = Difference("log weight", expected, f"{log_weight:.15g}")
        elif met is not None and misses is not None and met != self._k - misses:
            difference = Difference("probe met", str(self._k - misses), abbreviate(met))
        else:
            return Agreement(len(string), accepted=misses == 0)
        return Fault(len(string), "network", difference)

    def _misses(self, string: str) -> int | None:
        """The number of rows missed, or None if the string is not an assignment.

        A fixed variable with the wrong value is one miss, and the rows see its right value.
        """
        if len(string) != self._length or "x" in string:
            return None
        fixed, bits = self.spec.fixed, list(map(int, string[: self._n]))
        wrong = sum(bits[at] != value for at, value in fixed.items())
        corrected = [fixed.get(at, each) for at, each in enumerate(bits)]
        return wrong + len(self.spec.missed_rows(corrected))

    def _log_weight_bounds(self, misses: int | None) -> tuple[float, float]:
        n, k = self._n, self._k
        if misses is None:
            return -math.inf, -(n + 2) * _LN2 - (_LN2 if self._is_padded else 0)
        if self._is_guided:
            penalty = self._escape_cost
            cost = misses * ((n + 1) * (penalty + 1) + 2)
            return math.log(0.8) - n * _LN2 - cost, min(misses, max(n, 1)) * penalty - cost
        if self._is_padded:
            beta, ending = n + k + 2.0, math.log((k - misses + 1) / (k + 2))
        else:
            beta, cost_of_rows = n + self._row_cost * k + 2, self._row_cost * misses
            ending = -cost_of_rows - math.log(2 + math.exp(-cost_of_rows))
        exact = ending - self._length * math.log(2 + math.exp(-beta))
        return exact, exact
