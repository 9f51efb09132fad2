"""`prove`: that a network follows its spec on every input, for all time."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal, NamedTuple, assert_never

from tm2rnn.compiler.api import compile, require_bounds
from tm2rnn.compiler.lowering.to_network import lower_to_network
from tm2rnn.core.display import Tabulated
from tm2rnn.core.errors import InputError, Interrupted
from tm2rnn.core.floats import FloatName, rounded_down
from tm2rnn.core.inputs import require_seconds
from tm2rnn.core.names import cite, printable
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec, require_spec
from tm2rnn.runtime.progress import Progress
from tm2rnn.specs.language import Language
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.realtime import Realtime
from tm2rnn.verify.check.checkers.base import Settings
from tm2rnn.verify.check.comparison import contrast_numbers
from tm2rnn.verify.check.driver import check_spec
from tm2rnn.verify.compatibility import counter_machine, fitted_to
from tm2rnn.verify.proof import DEFAULT_SECONDS
from tm2rnn.verify.proof.certify import certificate_for, lowering_of
from tm2rnn.verify.proof.invariants.checker import Invariant, find_flaw
from tm2rnn.verify.proof.invariants.languages import LanguageSemantics
from tm2rnn.verify.proof.invariants.machines import MachineSemantics, RealtimeSemantics
from tm2rnn.verify.proof.invariants.semantics import Semantics
from tm2rnn.verify.proof.invariants.streams import StreamSemantics
from tm2rnn.verify.proof.invariants.system import System
from tm2rnn.verify.proof.replay import Run, replay
from tm2rnn.verify.proof.search.counterexample_search import find_candidates
from tm2rnn.verify.proof.search.edits import edited_neuron
from tm2rnn.verify.proof.search.invariant_search import search
from tm2rnn.verify.proof.search.splitting import choose_split
from tm2rnn.verify.proof.search.witness import Witness, witness_of
from tm2rnn.verify.proof.trusted.induction import Induction
from tm2rnn.verify.proof.trusted.regions import Unproved
from tm2rnn.verify.proof.trusted.rounding import check_rounding
from tm2rnn.verify.proof.trusted.tolerance import proved_tolerance
from tm2rnn.verify.proof.trusted.totals import Totals

Provable = Machine | Realtime | Language

# When the search for an invariant fails at a resolution, this many regions are tried for a bad run.
_REGIONS_BY_RESOLUTION = (200, 400, 800, 5_000)
_OUT_OF_TIME = "the time limit"
# For each check of a bounded network, its random inputs and its steps.
_CHECKS = (0, 200), (20, 200), (200, 2_000), (0, 1_000_000)


@dataclass(frozen=True)
class Counterexample:
    """A configuration in which the network is wrong."""

    configuration: str
    what: str
    neuron: str | None
    """The neuron that was edited, or else the likeliest culprit of those that `what` reads."""
    expected: str
    found: str
    input: str | None = None
    """None if no run is known to reach the configuration. `head` and `step` are then None too."""
    head: int | None = None
    step: int | None = None


@dataclass(frozen=True)
class ProofResult(Tabulated):
    verdict: Literal["proved", "refuted", "undecided"]
    counterexample: Counterexample | None
    """If it has an input, it is a refutation. Otherwise it shows where the induction fails."""
    reason: str | None
    """Why the verdict is `undecided`."""
    cases: int
    """How many cases the induction has, or how many had been found."""
    tolerance: float | None = None
    """For a robust network: by how much every number of its layer is proved free to move."""

    @property
    def is_out_of_time(self) -> bool:
        return str(self.reason).startswith(_OUT_OF_TIME)


class _Undecided(Exception):
    pass


class _Deadline(NamedTuple):
    started: float
    seconds: float

    def tick(self) -> None:
        if time.monotonic() - self.started >= self.seconds:
            raise _Undecided(f"{_OUT_OF_TIME} of {self.seconds:g} s came before an answer")


def prove(
    spec: Spec,
    *,
    network: Network | None = None,
    optimize: bool = True,
    stream: bool = False,
    cells: int | None = None,
    dtype: FloatName | None = None,
    robust: bool = False,
    time_limit: float = DEFAULT_SECONDS,
    progress: Progress | None = None,
) -> ProofResult:
    """Prove by induction, on the final weights, that the network follows the spec.

    `network` is a saved one to prove in place of a fresh compilation. After `time_limit` seconds
    the verdict is `undecided`. `progress` is called now and then with the cases found so far.
    """
    require_seconds(time_limit)
    spec, is_saved = require_spec(spec), network is not None
    deadline = _Deadline(time.monotonic(), float(time_limit))
    if not isinstance(spec, Provable):
        raise InputError(
            f"{cite(spec.name)} is no machine, realtime machine or language, so it has no proof",
            hint="use 'check'",
        )
    if network is None:
        network = compile(
            spec, optimize=optimize, stream=stream, cells=cells, dtype=dtype, robust=robust
        )
    elif stream or not optimize:
        raise InputError("a saved network is compiled already", hint="leave out -O0 and --stream")
    require_bounds(network, cells, dtype, robust)
    # The proof takes the stores from the layout, so even a fresh layout is compared with the spec.
    spec = fitted_to(spec, network)
    if isinstance(spec, Language):
        return _prove_language(_Attempt(spec, network, is_saved, deadline, progress))
    return _Attempt(spec, network, is_saved, deadline, progress).result()


def _prove_language(attempt: "_Attempt") -> ProofResult:
    """The layout of a language's network describes its counter machine, so that is proved too."""
    language, network = attempt.spec, attempt.network
    assert isinstance(language, Language)
    if not (network.bounds or (network.layout and attempt.is_saved)):
        return attempt.result()
    of_layout = replace(attempt, spec=counter_machine(language))
    if network.bounds:
        # An unbounded network that follows both shows that the machine answers as the language.
        witness = replace(attempt, network=compile(language), is_saved=False)
        parts = [of_layout, witness, replace(witness, spec=of_layout.spec)]
    else:
        parts = [attempt, of_layout]
    results = []
    for part in parts:
        results.append(part.result())
        if results[-1].verdict != "proved":
            return results[-1]
    return results[0]


def system_of(spec: Provable, network: Network, tick: Callable[[], None]) -> System:
    semantics: Semantics
    match spec:
        case Machine() if network.signature.mode is InputMode.STREAMED:
            semantics = StreamSemantics(spec, network)
        case Machine():
            semantics = MachineSemantics(spec, network)
        case Realtime():
            semantics = RealtimeSemantics(spec, network)
        case Language():
            semantics = LanguageSemantics(spec, network)
        case _:
            assert_never(spec)
    return System(semantics, network, choose_split, tick)


@dataclass
class _Attempt:
    """Tries the compiler's certificate, and if that fails a search."""

    spec: Provable
    network: Network
    is_saved: bool
    deadline: _Deadline
    progress: Progress | None
    cases: int = 0

    def _report(self, cases: int) -> None:
        self.cases = cases
        if self.progress:
            self.progress(cases)

    def result(self) -> ProofResult:
        try:
            return self._verdict()
        except _Undecided as reason:
            return ProofResult("undecided", None, str(reason), self.cases)
        except KeyboardInterrupt:
            raise Interrupted(self.cases, "cases") from None

    def _verdict(self) -> ProofResult:
        if isinstance(self.spec, Language):
            return self._by_search()
        try:
            return self._by_certificate(self.spec)
        except Unproved as flaw:
            return self._by_check(str(flaw)) if self.network.bounds else self._by_search()

    def _by_certificate(self, spec: Machine | Realtime) -> ProofResult:
        network, tick, cases = self.network, self.deadline.tick, []
        induction = Induction(spec, network, certificate_for(spec, network, tick), tick)
        for case in induction.check():
            cases.append(case)
            self._report(len(cases))
        tolerance = None
        if bounds := network.bounds:
            totals = Totals(induction, cases)
            check_rounding(totals, bounds.floats)
            if bounds.robust:
                tolerance = rounded_down(proved_tolerance(totals, bounds.floats))
        return ProofResult("proved", None, None, len(cases), tolerance)

    def _by_check(self, flaw: str) -> ProofResult:
        """The search does not know the bounded encoding, so this looks for a run that fails."""
        for random, steps in _CHECKS:
            settings = Settings(random=random, max_steps=steps)
            checked = check_spec(self.spec, settings, self.network, lambda _: self.deadline.tick())
            if found := checked.divergence:
                run = found.input, found.head, found.step
                where = f"the configuration at step {found.step:,}"
                neuron = self._edited_neuron(range(self.network.neurons))
                wrong = Counterexample(where, found.what, neuron, found.expected, found.found, *run)
                return ProofResult("refuted", wrong, None, self.cases)
        reason = f"the certificate fails, as {printable(flaw)}; a check found no fault"
        return ProofResult("undecided", None, reason, self.cases)

    def _by_search(self) -> ProofResult:
        """Searches at ever finer resolutions, for an invariant and for a bad run in turn."""
        system = system_of(self.spec, self.network, self.deadline.tick)
        candidates = find_candidates(system)
        for resolution, regions in enumerate(_REGIONS_BY_RESOLUTION):
            outcome = search(system, resolution, self._report)
            if isinstance(outcome, Invariant):
                if flaw := find_flaw(system, outcome):
                    raise _Undecided(f"the search found an invariant, but {flaw}")
                return ProofResult("proved", None, None, len(outcome.cases))
            tried = islice(candidates, regions + 2 * self.cases)
            for given, steps, witness in filter(None, tried):
                shown = witness.read_out, witness.found
                if run := replay(self.spec, self.network, given, steps, *shown, self.deadline.tick):
                    return self._failure(system, witness, run)
        # Only the finest search counts: coarser ones find violations in correct networks too.
        if outcome is None:
            raise _Undecided("no invariant was found, and no run that goes wrong")
        assert not isinstance(outcome, Invariant)
        return self._failure(system, witness_of(system, outcome))

    def _failure(self, system: System, witness: Witness, run: Run | None = None) -> ProofResult:
        edited = self._edited_neuron(system.layer.kept)
        wrong = Counterexample(
            witness.configuration,
            witness.what,
            witness.neuron if edited is None else edited,
            *contrast_numbers(witness.expected, witness.found),
            *(run or ()),
        )
        if run is None:
            reason = "the induction fails in a configuration that no run is known to reach"
            return ProofResult("undecided", wrong, reason, self.cases)
        return ProofResult("refuted", wrong, None, self.cases)

    def _edited_neuron(self, among: Iterable[int]) -> str | None:
        """A wrong weight often shows only downstream, so compare with a fresh compilation."""
        if self.is_saved and (circuits := lowering_of(self.spec, self.network)):
            return edited_neuron(self.network, lower_to_network(circuits[-1]), among)
        return None
