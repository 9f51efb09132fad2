"""Whether a saved network fits a spec, which it must before it can be checked or proved.

A check or a proof tests the numbers in a network file (the weights, h_0, the seeds and each form)
by what they do. Every other field that bears on an answer must be as the spec calls for, or the
network is refused here. docs/network-file.md lists which fields are which.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import TypeVar, assert_never

from tm2rnn.compiler.pipeline import machine_of, stack_machine_of
from tm2rnn.core.errors import NetworkError
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.core.names import cite, listing
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.layout.encodings.positional import Positional
from tm2rnn.ir.layout.model import Layout, StoreLayout
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.network.readouts import EMIT
from tm2rnn.ir.spec import Spec, extend_alphabets
from tm2rnn.specs.interpreters.output import documented_code
from tm2rnn.specs.interpreters.rules import logit_of, store_for_input, weight_value
from tm2rnn.specs.language import Language
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Store, Tape
from tm2rnn.specs.program import Program
from tm2rnn.specs.realtime import Realtime

_Spec = TypeVar("_Spec", bound=Spec)


def fitted_to(spec: _Spec, network: Network) -> _Spec:
    """The spec, with the network's symbols in its open alphabets. A misfit is an error."""
    if not isinstance(network, Network):
        raise NetworkError(
            f"expected a compiled network to check, not {type(network).__name__}",
            hint="save one with 'tm2rnn compile SPEC -o FILE.json'",
        )
    spec = extend_alphabets(spec, [network.signature.symbols if network.layout else ()])
    if reason := next(_misfits(spec, network), None):
        raise NetworkError(
            f"network {cite(network.name)} does not fit spec {cite(spec.name)}: {reason}",
            hint="give the spec that it was compiled from, or compile this one again",
        )
    return spec


def counter_machine(language: Language) -> Realtime:
    """The machine whose states and counters are in the layout of a language's network."""
    machine = machine_of(language)
    assert isinstance(machine, Realtime)
    return replace(machine, examples=language.examples)


def _misfits(spec: Spec, network: Network) -> Iterator[str]:
    match spec:
        case Machine():
            yield from _machine_misfits(spec, network)
        case Realtime():
            yield from _realtime_misfits(spec, network)
        case Language() if network.layout or network.readouts.ruled_out is not None:
            yield from _realtime_misfits(counter_machine(spec), network)
        case Language():
            yield from _bare_misfits(spec, network, spec.alphabet, ["accept"])
        case Circuit():
            yield from _bare_misfits(spec, network, spec.alphabet, spec.probes)
        case Program() if "x" in network.alphabet:
            yield from _bare_misfits(spec, network, [*spec.alphabet, "x"], [])
        case Program():
            yield from _bare_misfits(spec, network, spec.alphabet, ["met"])
        case _:
            assert_never(spec)
    if network.notation != spec.notation:
        yield "its `notation` reads a typed input in another way than the spec's 'space' and 'head'"


def _machine_misfits(machine: Machine, network: Network) -> Iterator[str]:
    input_store = store_for_input(machine)
    input_name = input_store.name if input_store else None
    yield from _layout_misfits(
        machine, network.layout, input_name, machine.output, machine.undefined_in
    )
    if network.signature.mode is not InputMode.STREAMED:
        yield from _differing("token", network.alphabet, ["a"])
    output = machine.output and machine.store_named[machine.output]
    # A bounded network may show only a count, and does so only if floats can hold that count.
    is_shown = not network.bounds or bool(network.readouts.output and output and not output.symbols)
    probes = ["halt", *["accept"] * bool(machine.accept), *["output"] * bool(output and is_shown)]
    yield from _probe_misfits(network, probes)
    named = machine.output if network.bounds else None
    if network.layout and network.layout.output_name != named:
        yield "its `layout.output` is not the spec's output store"
    has_logits = any(form.terms or form.constant for form in network.readouts.logits)
    if network.signature.has_weights or has_logits or network.readouts.ruled_out is not None:
        yield "it predicts tokens (in `weighted`, `E`, `e` or `ruled_out`), which no machine does"


def _realtime_misfits(machine: Realtime, network: Network) -> Iterator[str]:
    yield from _differing("token", network.alphabet, machine.alphabet)
    yield from _layout_misfits(machine, network.layout)
    probes = [*["accept"] * bool(machine.accept), *(EMIT + each for each in machine.outputs)]
    yield from _answer_misfits(machine, network, probes)
    ruled_out = logit_of(weight_value(machine.epsilon)) if machine.predict else None
    if network.readouts.ruled_out != ruled_out:
        yield "its `ruled_out` is not the logit that the spec gives to a token it rules out"


def _bare_misfits(
    spec: Spec, network: Network, alphabet: Collection[str], probes: Collection[str]
) -> Iterator[str]:
    """For a spec whose network has no layout."""
    yield from _differing("token", network.alphabet, alphabet)
    if network.layout or network.readouts.ruled_out is not None:
        yield "it has a `layout` or a `ruled_out`, of which the spec says nothing"
    yield from _answer_misfits(spec, network, probes)


def _answer_misfits(spec: Spec, network: Network, probes: Collection[str]) -> Iterator[str]:
    yield from _probe_misfits(network, probes)
    if network.signature.has_weights != spec.signature.has_weights:
        says = "predicts the next token" if spec.signature.has_weights else "predicts nothing"
        yield f"its `weighted` is {str(network.signature.has_weights).lower()}, and the spec {says}"


def _probe_misfits(network: Network, probes: Collection[str]) -> Iterator[str]:
    expected = [*probes, *["overflow"] * bool(network.bounds)]
    return _differing("probe", network.readouts.probes, expected)


def _layout_misfits(
    machine: Machine | Realtime,
    layout: Layout[int] | None,
    input_name: str | None = None,
    output_name: str | None = None,
    undefined_in: Collection[str] = (),
) -> Iterator[str]:
    if layout is None:
        yield "it has no layout, so no configuration can be read from it"
        return
    if layout.mode.is_machine != machine.signature.is_machine:
        yield "one of the two reads tokens in real time, and the other does not"
    yield from _differing("store", [store.name for store in layout.stores], machine.store_named)
    for store in layout.stores:
        yield from _store_misfits(store, machine.store_named[store.name], store.name == output_name)
    if layout.input_name != input_name:
        yield "it takes its input in a different store"
    yield from _differing("state", layout.states, machine.states)
    # A rule that can never fire may be left out.
    can_fire = {each.name for each in stack_machine_of(machine).transitions}
    named = {*machine.rule_names, *[BOUNDARY] * (layout.mode is InputMode.REALTIME)}
    if not layout.omits_rules:
        yield from _differing("rule", layout.rules, can_fire | (named & layout.rules.keys()))
    if set(layout.undefined_in) != set(undefined_in):
        yield "its `undefined_in` does not list the states in which the spec has a ---"


def _store_misfits(found: StoreLayout[int], store: Store, is_output: bool) -> Iterator[str]:
    if found.kind != store.kind:
        yield f"its {cite(store.name)} is a {found.kind}, not a {store.kind}"
    if set(found.symbols) != set(store.symbols):
        yield (
            f"its {store.kind} {cite(store.name)} is over {listing(found.symbols)}, "
            f"not {listing(store.symbols)}"
        )
    if isinstance(store, Tape) and found.blank != store.blank:
        yield f"its tape {cite(store.name)} has a different blank"
    # The compiled loops and the prover take a positional store's number to be the `output` probe.
    code = found.encoding if is_output and store.symbols else None
    if isinstance(code, Positional) and (code.digit_of, code.digit_bits) != documented_code(store):
        yield f"it gives the output {cite(store.name)} other digits than the `output` probe has"


def _differing(what: str, in_network: Collection[str], in_spec: Collection[str]) -> Iterator[str]:
    if missing := set(in_spec).difference(in_network):
        yield f"it has no {what} {cite(min(missing))}"
    if extra := set(in_network).difference(in_spec):
        yield f"it has a {what} {cite(min(extra))} that the spec lacks"
