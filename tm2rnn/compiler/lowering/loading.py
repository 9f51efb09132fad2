"""Streams a bounded machine's input, by giving the machine states that read it.

    fresh -> opening -> loading --$--> the machine's start
                        loading --x--> loading, appending x to the input store

The first transition fires in h_0, the second on the opening `$`, and one more on each token and on
the closing `$`. So the machine's own first rule fires after n + 3 steps, as in streaming.py.
"""

from dataclasses import replace

from tm2rnn.compiler.lowering.streaming import require_streamable
from tm2rnn.compiler.lowering.to_circuit import lower_to_circuit
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.core.names import unused_name
from tm2rnn.core.ranges import Range
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.certificate import Phase
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.layout.bounds import Bounds
from tm2rnn.ir.layout.model import stream_tokens
from tm2rnn.ir.stack_machine.model import (
    TOKEN,
    CounterEffect,
    Effect,
    QueueEffect,
    StackMachine,
    Transition,
)


def lower_with_loading(machine: StackMachine, bounds: Bounds | None) -> Circuit:
    # A tape's right half comes last, and takes the input.
    numbers = [at for at, each in enumerate(machine.registers) if each.store == machine.input][-1:]
    symbols = [symbol for at in numbers for symbol in machine.registers[at].declared]
    require_streamable(machine.name, symbols)
    alphabet = tuple(stream_tokens(symbols))

    def appending(symbol: str) -> dict[int, Effect]:
        return {
            at: QueueEffect(0, (machine.registers[at].symbols.index(symbol),))
            if symbols
            else CounterEffect(up=1)
            for at in numbers
        }

    states = [unused_name(f"input_{x}", machine.states) for x in ("fresh", "opening", "loading")]
    fresh, opening, loading = states
    ends = [(loading, appending(symbol)) for symbol in alphabet] + [(machine.start, {})]
    # A spec's rules all have names, so the empty name tells these from them.
    transitions = [Transition("", fresh, {}, opening, {}), Transition("", opening, {}, loading, {})]
    transitions += [
        Transition("", loading, {TOKEN: (Range(at, at),)}, target, effects)
        for at, (target, effects) in enumerate(ends)
    ]
    with_loading = replace(
        machine,
        states=[*machine.states, *states],
        start=fresh,
        transitions=[*machine.transitions, *transitions],
        input=None,
        phases={fresh: Phase.FRESH, opening: Phase.OPEN, loading: Phase.LOADING},
        alphabet=(*alphabet, BOUNDARY),
    )
    circuit = lower_to_circuit(with_loading, bounds)
    layout = circuit.layout
    assert layout
    layout = replace(
        layout,
        states={name: layout.states[name] for name in machine.states},
        rules={name: form for name, form in layout.rules.items() if name},
        input_name=machine.input,
        mode=InputMode.STREAMED,
    )
    return replace(circuit, alphabet=alphabet, layout=layout)
