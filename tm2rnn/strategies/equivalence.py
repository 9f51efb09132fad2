"""Finds a small input on which a network and a function or a module give different answers."""

import math
from collections.abc import Callable, Iterable
from itertools import islice
from random import Random
from typing import Any, TypeVar

from hypothesis import Phase, Verbosity, find, settings
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy
from numpy.typing import NDArray

from tm2rnn.analysis.answering.long_strings import shrunk
from tm2rnn.core.errors import InputError, NetworkError
from tm2rnn.core.exact import Rational, abbreviate
from tm2rnn.core.inputs import Input, InputLike
from tm2rnn.core.names import cite, counted, spell
from tm2rnn.core.torch_modules import is_module
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec, extend_alphabets
from tm2rnn.runtime.results import RunResult
from tm2rnn.strategies.answers import (
    Answer,
    answer_of_function,
    answer_of_run,
    output_store,
    store_named,
)
from tm2rnn.strategies.cases import as_states, first_difference
from tm2rnn.strategies.exact_side import ExactSide
from tm2rnn.strategies.input_domain import SHORT_INPUTS, InputDomain
from tm2rnn.strategies.modules import Observed, observer_of
from tm2rnn.targets.hidden_states import ExactRun, hidden_states
from tm2rnn.verify.check.input_space import shorter_than

Given = TypeVar("Given")

_LONGEST_SHORT_INPUT = 16


class _PastBounds(Exception):
    """The input is past the bounds of one side, so there is nothing to compare."""


class FunctionComparison:
    def __init__(
        self,
        exact: ExactSide,
        function: Callable[[Any], object],
        run: Callable[[Spec | Network, InputLike], RunResult],
        store_name: str | None,
    ) -> None:
        """`run` is `tm2rnn.run`, with the user's options."""
        self._exact, self._network, self._function, self._run = exact, exact.network, function, run
        self._store = None if store_name is None else store_named(exact.network, store_name)
        self._observe = observer_of(function, exact, self._store) if is_module(function) else None
        name = getattr(function, "__name__", "")
        self.function_name: str | None = name if name.isidentifier() else None
        self.has_compared = False

    def search(
        self,
        domain: InputDomain,
        drawn: SearchStrategy[Input],
        sizes: range,
        examples: int,
        seed: int,
    ) -> InputLike | None:
        """An input on which they differ. It tries the shortest in order, and then drawn ones."""

        def differs(given: Input) -> bool:
            return given.size in sizes and self.differs(domain.as_argument(given))

        shortest = islice(domain.shortest_first(), SHORT_INPUTS)
        found = next((x for x in shortest if x.size <= _LONGEST_SHORT_INPUT and differs(x)), None)
        if found is None:
            found = find_example(differs, drawn, examples, seed)
            # Hypothesis shrinks the draws that led to a member, but cannot cut the member itself.
            while found and (shorter := next(filter(differs, _cuts(found)), None)):
                found = shorter
        return None if found is None else domain.as_argument(found)

    def differs(self, given: InputLike) -> bool:
        return self.mismatch(given) is not None

    def mismatch(self, given: InputLike) -> str | None:
        """How the network and the function differ on this input, or None if they agree."""
        try:
            report = self._compare(given)
        except _PastBounds:
            return None
        self.has_compared = True
        return report

    def _compare(self, given: InputLike) -> str | None:
        if self._exact.run(self._network, given).is_past_bounds:
            raise _PastBounds
        returned = self._call(given)
        if not isinstance(returned, Observed):
            return (self._in_states if _is_table(returned) else self._in_answer)(given, returned)
        answer, hidden, network, failure = returned
        if failure:
            what = f"the answer after {counted(failure.position, 'token')}"
            return self._report(what, given, repr(failure.expected), repr(failure.found))
        if hidden is not None and (report := self._in_states(given, hidden, network)):
            return report
        return None if answer is None else self._in_answer(given, answer)

    def _call(self, given: InputLike) -> object:
        try:
            if not self._observe:
                # A copy, as the function is free to change a list.
                return self._function(list(given) if isinstance(given, list) else given)
            observed = self._observe(given)
        except Exception as error:
            error.add_note(f"the function was given {given!r}")
            raise
        if observed is None:
            raise _PastBounds
        return observed

    def _in_states(
        self, given: InputLike, returned: Any, network: Network | None = None
    ) -> str | None:
        """Without a network, any of the target's that has so many neurons will do."""
        states = as_states(returned)
        networks = [network] if network else self._exact.networks_with(states.shape[-1], returned)
        runs = (self._exact.run(each, given) for each in networks)
        reports = [self._against(run, given, states) for run in runs if not run.is_past_bounds]
        if not reports:
            raise _PastBounds
        return reports[0] if all(reports) else None

    def _against(self, run: ExactRun, given: InputLike, states: NDArray[Any]) -> str | None:
        network, steps = run.network, len(run.tokens())
        if len(states) < steps or (len(states) > steps and not network.signature.is_machine):
            return self._report("the number of steps", given, str(steps), str(len(states)))
        exact = hidden_states(network, given, steps=len(states))
        if not (difference := first_difference(exact, states)):
            return None
        step, neuron, value, other = difference
        what = f"neuron {neuron}, {cite(network.neuron_names[neuron])}, first at hidden[{step}]"
        return self._report(what, given, abbreviate(Rational(value)), str(other))

    def _in_answer(self, given: InputLike, returned: Any) -> str | None:
        if hasattr(returned, "tolist"):  # An array or a tensor.
            returned = returned.item() if math.prod(returned.shape) == 1 else returned.tolist()
        expected: Answer
        if isinstance(returned, bool) and self._store is None:
            if not self._network.signature.has_verdict:
                raise InputError(
                    f"the function returned {returned}, "
                    f"but {cite(self._network.name)} gives no verdict",
                    hint="give it an 'accept', or return what its output store should hold",
                )
            store, expected = None, returned
        else:
            store = self._store or output_store(self._network, returned)
            expected = answer_of_function(returned, store)
        # An input that brings new symbols to an open alphabet needs a network of its own.
        extended = extend_alphabets(self._exact.target, [given])
        try:
            result = self._run(self._network if extended is self._exact.target else extended, given)
        except NetworkError as error:
            found = f"no answer: {error.message}"
        else:
            answer = answer_of_run(result, store)
            if answer == expected:
                return None
            found = _why_no_answer(result) if answer is None else repr(answer)
        what = f"{store.kind} {spell(store.name)}" if store else "the verdict"
        return self._report(what, given, found, repr(expected))

    def _report(self, what: str, given: InputLike, of_network: str, of_other: str) -> str:
        other = "module" if self._observe else "function"
        return (
            f"{cite(self._network.name)} and {self.function_name or f'the {other}'} "
            f"differ in {what}\n"
            f"  input:    {given!r}\n  network:  {of_network}\n  {other + ':':9} {of_other}"
        )


def _is_table(returned: Any) -> bool:
    """Whether it has a row for each step, as an array or as a list of arrays."""
    if isinstance(returned, list | tuple):
        return any(getattr(row, "shape", ()) for row in returned[:1])
    shape = getattr(returned, "shape", ())
    return len(shape) > 1 and math.prod(shape) != 1


def _cuts(given: Input) -> Iterable[Input]:
    """Shortening every run alike keeps a string such as aaabbb a member."""
    if not given.symbols:
        return shorter_than(given)
    return (Input(word) for word in shrunk(given.symbols) if len(word) < given.size)


def _why_no_answer(result: RunResult) -> str:
    ending = f"{result.outcome} after {counted(result.steps, 'step')}"
    return "; ".join([f"no answer: {ending}", *result.notes])


def find_example(
    differs: Callable[[Given], bool], inputs: SearchStrategy[Given], examples: int, seed: int
) -> Given | None:
    """A shrunk input that differs, if any. Hypothesis's profiles and database are not used."""
    options = settings(
        settings.get_profile("default"),
        max_examples=examples,
        database=None,
        deadline=None,
        phases=(Phase.generate, Phase.shrink),
        verbosity=Verbosity.quiet,
    )
    try:
        return find(inputs, differs, settings=options, random=Random(seed))
    except NoSuchExample:
        return None
