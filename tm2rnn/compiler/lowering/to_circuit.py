"""Stack machine to circuit, in real time: one circuit step for each machine step.

Invariant: after t steps, the layout's forms give the machine's configuration after t steps, and
exactly one transition's signal is 1, that of the transition which applies in it. If none applies
they are all 0, and within two steps so is every unit but the counters'.

A state whose guards leave some case out also has a unit that says the machine has just arrived.
That unit minus the state's signals is the signal of its `otherwise`, or of stopping there.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from tm2rnn.compiler.builder import Builder, UnitDraft
from tm2rnn.compiler.lowering.conditions import state_of
from tm2rnn.compiler.lowering.control import guards_cover_everything
from tm2rnn.compiler.lowering.layer import Layer
from tm2rnn.compiler.stores.base import RegisterUnits
from tm2rnn.core.affine import Affine, combine, total
from tm2rnn.core.inputs import Input
from tm2rnn.core.ranges import contains
from tm2rnn.ir.certificate import Account, Fact, Holds
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.layout.bounds import Bounds
from tm2rnn.ir.layout.encodings.base import Seed
from tm2rnn.ir.layout.model import Layout, StoreLayout
from tm2rnn.ir.stack_machine.model import Cell, StackMachine

# A machine ignores its tokens, but a network must have some.
_ALPHABET = ("a",)


def lower_to_circuit(machine: StackMachine, bounds: Bounds | None = None) -> Circuit:
    return _Lowering(machine, bounds).circuit()


def machine_circuit(
    machine: StackMachine,
    builder: Builder,
    *,
    stores: Mapping[str, StoreLayout[str]],
    states: Mapping[str, Affine[str]],
    signals: Sequence[Affine[str]],
    stops: Mapping[str, Affine[str]],
    explain: Callable[[], Account],
) -> Circuit:
    """The builder's units with their probes and layout, starting on the empty input."""
    probes = {"halt": total(stops.values())}
    if machine.accepting:
        probes["accept"] = total(stops.get(each, Affine({})) for each in machine.accepting)
    if machine.output is not None and (output := stores[machine.output].output_form):
        probes["output"] = output
    layout = Layout(
        stores=list(stores.values()),
        states=states,
        rules={each.name: form for each, form in zip(machine.transitions, signals, strict=True)},
        input_name=machine.input,
        seeds=builder.seeds,
        input=Input(),
        undefined_in=machine.undefined_in,
    )
    return Circuit(
        machine.name,
        alphabet=_ALPHABET,
        units=builder.units(),
        probes=probes,
        logits={},
        layout=layout,
        explain=explain,
    ).with_input(Input())


class _Lowering:
    def __init__(self, machine: StackMachine, bounds: Bounds | None) -> None:
        self._machine = machine
        self._layer = Layer(machine, bounds)
        self._arrivals: dict[str, UnitDraft] = {}
        self._stops: dict[str, Affine[str]] = {}
        for state in machine.states:
            self._declare_state(state)
        self._layer.declare_registers()
        preloaded = list(self._seed_preloaded())
        self._start()
        self._layer.connect()
        for units, seeds, given in preloaded:
            self._layer.builder.set_initial(units.encoding.seed_values(seeds, given))
        for state, unit in self._arrivals.items():
            entering = machine.entering[state]
            self._layer.drive_control(unit, [self._layer.signals[at] for at in entering])

    def _declare_state(self, state: str) -> None:
        machine, otherwise = self._machine, None
        for position, index in enumerate(machine.leaving[state], start=1):
            if machine.transitions[index].condition is None:
                otherwise = index
                continue
            # The first rule to fire has no predecessor, but needs a unit all the same.
            is_first = state == machine.start
            self._layer.declare_fire_units(index, state, f"rule{position}", at_least=is_first)

        left_over: Affine[str] = Affine({})
        if not guards_cover_everything(machine, state):
            self._arrivals[state] = self._layer.builder.declare(state, "reached")
            guarded = (
                (-1, self._layer.signals[at]) for at in machine.leaving[state] if at != otherwise
            )
            left_over = combine([(1, self._arrivals[state].form), *guarded])
        if otherwise is None:
            self._stops[state] = left_over
        else:
            self._layer.signals[otherwise] = left_over

    def _seed_preloaded(self) -> Iterator[tuple[RegisterUnits, Mapping[str, Seed], Input]]:
        """Seeds each preloaded register as if it took the input, but keeps those seeds apart."""
        for register, units in zip(self._machine.registers, self._layer.registers, strict=True):
            if given := self._machine.preloaded.get(register.store):
                units.take_input()
                yield units, dict(self._layer.builder.seeds), given
                self._layer.builder.seeds.clear()

    def _start(self) -> None:
        """Set the initial values: the input, and the first rule to fire on it."""
        machine = self._machine
        inputs = {at for at, each in enumerate(machine.registers) if each.store == machine.input}
        for number in sorted(inputs):
            self._layer.registers[number].take_input()
        for flag in (self._arrivals.get(machine.start), self._layer.running):
            if flag:
                flag.initial = 1
        for index in machine.leaving[machine.start]:
            condition = machine.transitions[index].condition
            if condition is None or not all(
                cell.register in inputs or contains(ranges, self._first_reading(cell))
                for cell, ranges in condition.items()
            ):
                continue
            unit = self._layer.fire_units[index][0]
            tests = tuple(
                self._layer.registers[cell.register].input_test(cell.depth, ranges)
                for cell, ranges in condition.items()
                if cell.register in inputs
            )
            if tests:
                self._layer.builder.seeds[unit.name] = tests
            else:
                unit.initial = 1

    def _first_reading(self, cell: Cell) -> int:
        """What a cell outside the input holds at the start. A guard sees only the head's cell."""
        register = self._machine.registers[cell.register]
        given = self._machine.preloaded.get(register.store, Input())
        return register.symbols.index(given.symbols[0]) if given.symbols else 0

    def circuit(self) -> Circuit:
        machine, layer = self._machine, self._layer
        circuit = machine_circuit(
            machine,
            layer.builder,
            stores=layer.stores(),
            states={state: self._state_indicator(state) for state in machine.states},
            signals=[layer.signals[index] for index in range(len(machine.transitions))],
            stops=self._stops,
            explain=self._account,
        )
        return layer.finish(circuit)

    def _account(self) -> Account:
        return self._layer.account(
            Fact(unit.form, (Holds(state_of(self._machine, state)),))
            for state, unit in self._arrivals.items()
        )

    def _state_indicator(self, state: str) -> Affine[str]:
        if state in self._arrivals:
            return self._arrivals[state].form
        return total(self._layer.signals[index] for index in self._machine.leaving[state])
