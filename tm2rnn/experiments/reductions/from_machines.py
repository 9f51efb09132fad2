"""Reduces a machine's halting to a question about a network, and builds the primes instance."""

from dataclasses import replace
from math import prod

from tm2rnn.analysis.weighted.thresholds import beats, log_of
from tm2rnn.compiler.lowering.control import guards_cover_everything
from tm2rnn.compiler.lowering.to_network import lower_to_network
from tm2rnn.compiler.pipeline import final_circuit, stack_machine_of
from tm2rnn.core.exact import Rational, abbreviate
from tm2rnn.core.graphs import leading_to
from tm2rnn.core.inputs import Input
from tm2rnn.core.names import cite, counted
from tm2rnn.experiments.reductions import pulses
from tm2rnn.experiments.reductions.instance import HaltingQuestion, Instance
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.stack_machine.model import StackMachine
from tm2rnn.runtime.api import run
from tm2rnn.runtime.progress import Progress
from tm2rnn.specs.interpreters.halting import HaltingResult, decide_halting
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Example

# Confirming a witness takes a softmax for each of its tokens.
_LONGEST_WITNESS = 100_000


def machine_instance(
    question: HaltingQuestion, machine: Machine, given: Input, max_steps: int, report: Progress
) -> Instance:
    circuit = final_circuit(machine, optimize=True).with_input(given)
    halt = circuit.probes["halt"]
    # Without its layout the network is a distribution like any other.
    bare = replace(circuit, probes={"halt": halt}, layout=None)
    asks_for_halting = question in ("consistency", "best-string")
    attach = pulses.with_late_ending if asks_for_halting else pulses.with_one_bump
    network = lower_to_network(attach(bare, halt))

    can_stop = _states_that_can_stop(stack_machine_of(machine))
    result = decide_halting(
        machine, given, max_steps, is_trapped=lambda q: q not in can_stop, report=report
    )
    held = given.count or given.symbols
    instance = Instance(
        question=question,
        max_length=length_bound(question, result.steps) if result.halts else None,
        answer=None if result.halts is None else result.halts == asks_for_halting,
        evidence=_evidence(result),
        network=network,
        other=lower_to_network(pulses.uniform()) if question == "equivalence" else None,
        source=replace(machine, examples=[Example(held, given.head)] if held else ()),
    )
    if result.halts:
        _confirm_pulse(network, result.steps, report)
    if question == "best-string":
        return _with_threshold(instance, result.steps if result.halts else None)
    if result.halts and not asks_for_halting:
        length = max(result.steps - 1, 0)
        evidence = f"{instance.evidence} The first string to differ has length {length:,}."
        return replace(instance, witness=_witness_of(length), evidence=evidence)
    return instance


def length_bound(question: HaltingQuestion, latest: int) -> int | None:
    """On a witness, if the pulse comes by this step or never. None if it would not fit 64 bits."""
    bound = pulses.best_length(latest) if question == "best-string" else max(latest - 1, 0)
    return None if question == "consistency" or bound >= 2**63 else bound


def primes_instance(primes: list[int]) -> Instance:
    circuit, pulse_time = pulses.primes_circuit(primes), prod(primes) + 1
    instance = Instance(
        question="best-string",
        max_length=length_bound("best-string", pulse_time),
        answer=True,
        evidence=f"By construction, the pulse comes at step {_number(pulse_time)}.",
        network=lower_to_network(circuit),
        source=circuit,
    )
    return _with_threshold(instance, pulse_time)


def _with_threshold(instance: Instance, pulse_time: int | None) -> Instance:
    threshold = pulses.THRESHOLD
    instance = replace(instance, threshold=str(threshold), log_threshold=log_of(threshold))
    if pulse_time is None:
        return instance
    length = pulses.best_length(pulse_time)
    witness = _witness_of(length)
    if witness is not None and not beats(instance.network, witness, threshold):
        raise AssertionError(f"the witness for {cite(instance.network.name)} is wrong")
    fact = "is too long to spell out" if witness is None else "beats the threshold in the network"
    evidence = f"{instance.evidence} The best string has length {_number(length)}, and {fact}."
    return replace(instance, witness=witness, evidence=evidence)


def _witness_of(length: int) -> str | None:
    return pulses.TOKEN * length if length <= _LONGEST_WITNESS else None


def _number(whole: int) -> str:
    return f"{whole:,}" if whole < 10**30 else abbreviate(Rational(whole))


def _confirm_pulse(network: Network, time: int, report: Progress) -> None:
    result = run(network, max_steps=time, progress=report)
    if (result.outcome, result.steps) != ("halted", time):
        raise AssertionError(f"the pulse of {cite(network.name)} does not come when it halts")


def _states_that_can_stop(machine: StackMachine) -> set[str]:
    with_otherwise = {each.state for each in machine.transitions if each.condition is None}
    stopping = [
        state
        for state in machine.states
        if not (state in with_otherwise or guards_cover_everything(machine, state))
    ]
    return leading_to(stopping, ((each.state, each.target) for each in machine.transitions))


def _evidence(result: HaltingResult) -> str:
    steps = counted(result.steps, "step")
    if result.halts:
        return f"The machine halts after {steps}, and the network's pulse comes then."
    if result.halts is None:
        return f"The machine was still running after {steps}, and was not seen to repeat itself."
    if result.period:
        again = counted(result.period, "step")
        return f"The machine never halts: its configuration after {steps} recurs {again} later."
    return (
        f"The machine never halts: after {steps} it is in state {cite(result.state)}, "
        "from which no rules lead to a state where it can stop."
    )
