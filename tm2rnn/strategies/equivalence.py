"""Finds a small input on which a network and a function or a module give different answers."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice
from numbers import Integral
from random import Random
from typing import Any, TypeAlias, TypeVar, get_args

from hypothesis import Phase, Verbosity, find, settings
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy
from numpy.typing import NDArray

from tm2rnn.analysis.comparison.alphabets import default_alphabet
from tm2rnn.analysis.comparison.search.long_strings import shrunk
from tm2rnn.analysis.driving import is_module, is_ours
from tm2rnn.analysis.evaluation.results import Failure
from tm2rnn.compiler.api import compile
from tm2rnn.core.configuration import without_trailing
from tm2rnn.core.errors import InputError, NetworkError
from tm2rnn.core.exact import Rational, abbreviate
from tm2rnn.core.floats import FloatName
from tm2rnn.core.inputs import Input, InputLike, read_symbols
from tm2rnn.core.names import cite, counted, listing, spell
from tm2rnn.ir.layout.model import StoreLayout
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec, extend_alphabets, require_spec
from tm2rnn.runtime.results import RunResult, held_in
from tm2rnn.specs.machine import Machine
from tm2rnn.strategies.cases import as_states, first_difference
from tm2rnn.strategies.input_domain import InputDomain
from tm2rnn.strategies.modules import (
    Observed,
    TrainedModule,
    is_past_bounds,
    is_stock_layer,
    observe_layer,
    observe_ours,
)
from tm2rnn.targets.hidden_states import decode, hidden_states, run_tokens
from tm2rnn.verify.check.input_space import shorter_than

Answer: TypeAlias = bool | int | str | list[str]
Given = TypeVar("Given")

_SHORT_INPUTS = 128
_LONGEST_SHORT_INPUT = 16
_PAST_BOUNDS = object()


@dataclass(frozen=True)
class FunctionComparison:
    target: Spec | Network
    network: Network
    function: Callable[[Any], object]
    run: Callable[[Spec | Network, InputLike], RunResult]
    """`tm2rnn.run`, with the user's options."""
    store_name: str | None
    max_steps: int
    compared: list[InputLike] = field(default_factory=list)
    """The inputs so far that were within the bounds."""

    def __post_init__(self) -> None:
        if self.store_name is not None and self.store_name not in self._stores:
            raise InputError(
                f"{cite(self.network.name)} has no store {cite(str(self.store_name))}",
                hint=f"choose one of {listing(self._stores)}" if self._stores else "leave it out",
            )

    @property
    def _stores(self) -> dict[str, StoreLayout[int]]:
        layout = self.network.layout
        return {store.name: store for store in layout.stores} if layout else {}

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

        shortest = islice(domain.shortest_first(), _SHORT_INPUTS)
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
        if is_past_bounds(self.network, given, self.max_steps):
            return None
        returned = self._call(given)
        if returned is _PAST_BOUNDS:
            return None
        self.compared.append(given)
        if isinstance(returned, Failure):
            what = f"the answer after {counted(returned.position, 'token')}"
            return self._report(what, given, repr(returned.expected), repr(returned.found))
        if not isinstance(returned, Observed):
            return self._in_answer(given, returned)
        if returned.hidden is not None and (found := self._in_states(given, returned.hidden)):
            return found
        return None if returned.verdict is None else self._in_answer(given, returned.verdict)

    def _report(self, what: str, given: InputLike, of_network: str, of_other: str) -> str:
        other = "module:  " if is_module(self.function) else "function:"
        return (
            f"{cite(self.network.name)} and {self.other_name or f'the {other.strip()[:-1]}'} "
            f"differ in {what}\n"
            f"  input:    {given!r}\n  network:  {of_network}\n  {other} {of_other}"
        )

    @property
    def other_name(self) -> str | None:
        name = getattr(self.function, "__name__", "")
        return name if name.isidentifier() else None

    def _in_states(self, given: InputLike, returned: Any) -> str | None:
        states = as_states(returned)
        # The exports for two types may have as many neurons, and then either will do.
        networks = self._networks_with(states.shape[-1], returned)
        within = [each for each in networks if not is_past_bounds(each, given, self.max_steps)]
        if not within:
            self.compared.pop()
            return None
        reports = [self._against(network, given, states) for network in within]
        return reports[0] if all(reports) else None

    def _against(self, network: Network, given: InputLike, states: NDArray[Any]) -> str | None:
        steps = len(run_tokens(network, given, None, self.max_steps))
        if len(states) < steps or (len(states) > steps and not network.signature.is_machine):
            return self._report("the number of steps", given, str(steps), str(len(states)))
        exact = hidden_states(network, given, steps=len(states))
        if not (difference := first_difference(exact, states)):
            return None
        step, neuron, value, other = difference
        what = f"neuron {neuron}, {cite(network.neuron_names[neuron])}, first at hidden[{step}]"
        return self._report(what, given, abbreviate(Rational(value)), str(other))

    def _networks_with(self, neurons: int, like: Any) -> list[Network]:
        """A spec has its own network, and a bounded one for each type. That of `like` is first."""
        if self._is_from_target:
            return [self.function.network]  # type: ignore[attr-defined]
        own_type = str(getattr(like, "dtype", "")).removeprefix("torch.")
        names = sorted(get_args(FloatName), key=lambda name: name != own_type)
        exported = map(self._exported, names if self.network.can_be_bounded else ())
        if found := [each for each in (self.network, *exported) if each.neurons == neurons]:
            return found
        raise InputError(
            f"the hidden states have {counted(neurons, 'neuron')}, and "
            f"{cite(self.network.name)} has {self.network.neurons:,}",
            hint="give the network whose weights they come from, as in compile(spec, cells=N)",
        )

    @cached_property
    def _exported(self) -> Callable[[FloatName], Network]:
        return cache(lambda name: compile(self.target, dtype=name))

    @cached_property
    def _is_from_target(self) -> bool:
        """Whether it is a module from `to_torch`, of this spec or this network."""
        if not is_ours(self.function):
            return False
        one, other = self.function.network, self.network  # type: ignore[attr-defined]
        origins = [each.origin and each.origin.spec for each in (one, other)]
        return bool(one.weights == other.weights or (origins[0] and origins[0] == origins[1]))

    def _in_answer(self, given: InputLike, returned: Any) -> str | None:
        rows = returned if isinstance(returned, list | tuple) else ()
        is_table = len(getattr(returned, "shape", ())) > 1 and math.prod(returned.shape) != 1
        if is_table or any(hasattr(row, "shape") and len(row.shape) for row in rows[:1]):
            return self._in_states(given, returned)
        if hasattr(returned, "tolist"):  # An array or a tensor.
            returned = returned.item() if math.prod(returned.shape) == 1 else returned.tolist()
        expected: Answer
        if isinstance(returned, bool) and self.store_name is None:
            if not self.network.signature.has_verdict:
                raise InputError(
                    f"the function returned {returned}, "
                    f"but {cite(self.network.name)} gives no verdict",
                    hint="give it an 'accept', or return what its output store should hold",
                )
            store, expected = None, bool(returned)
        else:
            store = self._output_store(returned)
            expected = _as_contents(returned, store)
        # An input that brings new symbols to an open alphabet needs a network of its own.
        extended = extend_alphabets(self.target, [given])
        try:
            result = self.run(self.network if extended is self.target else extended, given)
        except NetworkError as error:
            found = f"no answer: {error.message}"
        else:
            answer = _answer(result, store)
            if answer == expected:
                return None
            found = _why_no_answer(result) if answer is None else repr(answer)
        what = f"{store.kind} {spell(store.name)}" if store else "the verdict"
        return self._report(what, given, found, repr(expected))

    def _call(self, given: InputLike) -> object:
        try:
            if is_module(self.function):
                return self._call_module(given)
            # A copy, as the function is free to change a list.
            return self.function(list(given) if isinstance(given, list) else given)
        except Exception as error:
            error.add_note(f"the function was given {given!r}")
            raise

    def _call_module(self, given: InputLike) -> object:
        module = self.function
        if is_ours(module):
            if not (observed := observe_ours(module, given, self.max_steps)):
                return _PAST_BOUNDS
            observed = observed if self._is_from_target else observed._replace(hidden=None)
            if self.store_name is None and (
                observed.hidden is not None or observed.verdict is not None
            ):
                return observed
            try:
                return held_in(decode(module.network, observed.last), self._output_store(None).name)  # type: ignore[attr-defined]
            except NetworkError as error:
                return Failure(str(given), 0, "a configuration", error.message)
        if not is_stock_layer(module):
            return self._trained.failure(given) or Observed(None, None)
        layer: Any = module
        if layer.mode != "RNN_RELU":
            raise InputError("a bare layer must be a ReLU nn.RNN", hint="give the whole module")
        network, *_ = self._networks_with(layer.hidden_size, layer.weight_hh_l0)
        if is_past_bounds(network, given, self.max_steps):
            return _PAST_BOUNDS
        return observe_layer(module, network, given, self.max_steps)

    @cached_property
    def _trained(self) -> TrainedModule:
        domain = InputDomain.of(self.target, default_alphabet(self.target, self.network)[0])
        short = map(domain.as_argument, islice(domain.shortest_first(), _SHORT_INPUTS))
        within = [x for x in short if not is_past_bounds(self.network, x, self.max_steps)]
        origin = self.network.origin
        unbounded = compile(require_spec(origin.spec)) if origin else self.network
        return TrainedModule(self.function, unbounded, within, self.max_steps)

    def _output_store(self, returned: object) -> StoreLayout[int]:
        """The store that the user named, or else the declared output, or else the input's."""
        if self.store_name is not None:
            return self._stores[self.store_name]
        network, name = self.network, cite(self.network.name)
        if not (network.signature.is_machine and network.input_store):
            raise InputError(
                f"the function returned {returned!r}, but {name} has no output store",
                hint="return True or False, for its verdict",
            )
        if network.origin and isinstance(spec := network.origin.spec, Machine):
            return self._stores[spec.output] if spec.output else network.input_store
        # A saved network does not name its output store, but its `output` probe reads that store.
        # A bounded one may have no such probe.
        probe = network.readouts.output
        if probe is None and not network.bounds:
            return network.input_store
        stores = [s for s in self._stores.values() if probe is None or s.output_form == probe]
        if len(stores) != 1:
            raise InputError(
                f"the weights of {name} do not tell which store is its output",
                hint="pass store=NAME",
            )
        return stores[0]


def _cuts(given: Input) -> Iterable[Input]:
    """Shortening every run alike keeps a string such as aaabbb a member."""
    if not given.symbols:
        return shorter_than(given)
    return (Input(word) for word in shrunk(given.symbols) if len(word) < given.size)


def _as_contents(returned: object, store: StoreLayout[int]) -> Answer:
    """What the function returned, in the form that `_answer` gives."""
    if not store.kind.has_symbols:
        if isinstance(returned, Integral):
            return int(returned)
        raise _cannot_hold(store, returned, "an int")
    if not (isinstance(returned, Sequence) and all(isinstance(each, str) for each in returned)):
        raise _cannot_hold(store, returned, "a str or a list of symbols")
    cells = tuple(returned)
    with suppress(InputError):  # An unknown symbol is a difference like any other.
        cells = read_symbols(returned, store.symbols, store.name)
    if store.blank is not None:
        cells = without_trailing(store.blank, without_trailing(store.blank, cells)[::-1])[::-1]
    return _as_word(cells, store)


def _cannot_hold(store: StoreLayout[int], returned: object, expected: str) -> InputError:
    return InputError(
        f"the function returned {returned!r}, which {store.kind} {cite(store.name)} cannot hold",
        hint=f"return {expected}, or name another store with store=NAME",
    )


def _as_word(cells: Sequence[str], store: StoreLayout[int]) -> Answer:
    is_text = all(len(symbol) == 1 for symbol in (*store.symbols, *cells))
    return "".join(cells) if is_text else list(cells)


def _answer(result: RunResult, store: StoreLayout[int] | None) -> Answer | None:
    if result.outcome != "halted":
        return None
    if store is None:
        return result.accepted
    held = held_in(result, store.name)
    return held if isinstance(held, int) else _as_word(held, store)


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
