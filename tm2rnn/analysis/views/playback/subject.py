"""What is shown: a network on one input, and its spec if that is at hand."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import assert_never

from tm2rnn.analysis.views.text.labels import PAGE_WIDTH
from tm2rnn.analysis.views.text.network_labels import neuron_labels, neuron_meanings
from tm2rnn.compiler.api import compile_to_run
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import Input, InputLike, describe_input, join_symbols
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.layout.model import LOADING_STEPS
from tm2rnn.ir.network.model import Network, starting_on
from tm2rnn.ir.spec import Spec, extend_alphabets, require_spec
from tm2rnn.runtime.backends.config import Dtype
from tm2rnn.specs.language import Language
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.program import Program
from tm2rnn.specs.realtime import Realtime
from tm2rnn.verify.compatibility import counter_machine, fitted_to


@dataclass(frozen=True)
class Subject:
    spec: Spec | None
    network: Network
    input: Input | None
    """None if the network has no layout and was given no input."""
    is_saved: bool
    """Whether the network came from a file, and so may differ from a fresh compile of the spec."""
    machine: Machine | None = None
    realtime: Realtime | None = None
    """The spec itself, or the counter machine whose states and stores a language's network has."""
    language: Language | None = None
    is_program: bool = False

    @cached_property
    def neuron_labels(self) -> list[str]:
        return neuron_labels(self.network, PAGE_WIDTH)

    @cached_property
    def neuron_meanings(self) -> list[str]:
        return neuron_meanings(self.network, self.neuron_labels)

    @property
    def startup(self) -> int:
        """How many layers precede step 0, as `check` counts steps: h_t is at step t - startup."""
        mode = self.network.signature.mode
        if self.input and mode is InputMode.STREAMED:
            return self.input.size + LOADING_STEPS
        return int(mode is InputMode.REALTIME or self.language is not None or self.is_program)

    @property
    def input_text(self) -> str:
        network, given = self.network, self.input or Input()
        if network.signature.is_machine:
            return describe_input(given.text(network.input_store), given.head)
        return describe_input(join_symbols(given.symbols, network.alphabet), 0)


def subject_of(
    target: Spec | Network,
    saved: Network | None,
    given: InputLike | None,
    head: int | None,
    cells: int | None,
    dtype: Dtype,
    *,
    robust: bool,
    optimize: bool,
    stream: bool,
) -> Subject:
    if saved is None:
        target = extend_alphabets(target, [given])
        network = compile_to_run(
            target, [given], cells, dtype, robust, optimize=optimize, stream=stream
        )
    else:
        target = fitted_to(require_spec(target), saved)
        network = compile_to_run(saved, [given], cells, dtype, robust)
        if stream and saved.signature.mode is not InputMode.STREAMED:
            hint = "leave out --stream"
            raise InputError("this saved network does not stream its input", hint=hint)
    if network.layout or head is not None:
        network = starting_on(network, given, head)
    spec = None if isinstance(target, Network) else target
    read: Input | None = None
    if network.layout:
        read = network.layout.input
    elif spec and spec.signature.mode is InputMode.REALTIME:
        read = spec.read_input(given)
    elif given is not None:
        read = network.read_input(given)
    subject = Subject(spec, network, read, is_saved=saved is not None)
    match spec:
        case Machine():
            return replace(subject, machine=spec)
        case Realtime():
            return replace(subject, realtime=spec)
        case Language():
            counters = counter_machine(spec) if network.layout else None
            return replace(subject, language=spec, realtime=counters)
        case Program():
            return replace(subject, is_program=True)
        case Circuit() | None:
            return subject
        case _:
            assert_never(spec)
