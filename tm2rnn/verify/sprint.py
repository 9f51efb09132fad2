"""Sets up and drives the compiled loop of confirm.py."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from tm2rnn.backends.kernel.loops import DONE, POOL_FULL
from tm2rnn.backends.kernel.run import Kernel, KernelRun
from tm2rnn.configuration import Configuration
from tm2rnn.layout.model import Layout
from tm2rnn.network.model import Network
from tm2rnn.specs.interpreter import Interpreter
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.table_interpreter import TableInterpreter, symbols_by_code
from tm2rnn.verify.confirm import OUT_OF_ROOM, Mirror, Plan, confirm_steps, reflect

_TOP_AND_DOWN = {"value": (0, -1), "left": (-1, -1), "right": (0, 1)}
# A rule can write to the cell under the head and then leave it on either side.
_TAPE_REACH = {"left": 1, "right": 2}


class Sprinter:
    """Carries a check over the steps at which network and machine plainly agree."""

    def __init__(self, machine: Machine, network: Network, layout: Layout[int]) -> None:
        self._interpreter = TableInterpreter(machine)
        indicators = [network._probes["halt"], *layout.states.values(), *layout.rules.values()]
        numbers = [form for store in layout.stores for form in store.numbers.values()]
        self.kernel = Kernel(network._weights, [*indicators, *numbers])
        self._plan = plan_for(self._interpreter, layout, first_row=network.neurons + 1)

    def sprint(
        self, now: Configuration, run: KernelRun, until: int, report: Callable[[], None]
    ) -> Interpreter | None:
        """Advance the run, and return the interpreter at the same step. None if it cannot try."""
        table = self._interpreter
        if run.state is None or now.state is None:
            return None
        try:
            table.load(now.state, now.stores)
        except OverflowError:
            return None
        mirror = self._mirror()
        while run.steps < until:
            stop = min(until, run.steps + self.kernel.steps_a_call)
            status = confirm_steps(
                self.kernel.matrix,
                run.state,
                run.first_tokens,
                run.tokens.padding,
                table.program,
                table.memory,
                self._plan,
                mirror,
                stop,
            )
            if status == POOL_FULL:
                run.recover(POOL_FULL)
                mirror = mirror._replace(matched=np.zeros(len(mirror.matched), np.int64))
            elif status == OUT_OF_ROOM:
                try:
                    table.load(table.state, table.contents())
                except OverflowError:
                    break
                mirror = self._mirror()
            elif status != DONE:
                break
            report()
        return Interpreter(table.machine, table.state, table.contents())

    def _mirror(self) -> Mirror:
        memory = self._interpreter.memory
        bits, matched = np.zeros((2, len(memory.cells)), np.int64)
        mirror = Mirror(bits, np.zeros(len(memory.cells), np.bool_), matched)
        reflect(self._plan, memory, mirror)
        return mirror


def plan_for(interpreter: TableInterpreter, layout: Layout[int], first_row: int) -> Plan:
    machine = interpreter.machine
    state_rows = {name: row for row, name in enumerate(layout.states, start=first_row)}
    rule_rows = {
        name: row for row, name in enumerate(layout.rules, start=first_row + len(state_rows))
    }
    most_pushes: Counter[str] = Counter()
    for rule in machine.rules:
        if pushes := [action.store for action in rule.actions if action.verb == "push"]:
            most_pushes |= Counter(pushes)

    store_numbers = {store.name: number for number, store in enumerate(machine.stores)}
    numbers, digits = [], [0]
    for store in layout.stores:
        for part in store.numbers:
            top, down = (0, 0) if store.kind == "counter" else _TOP_AND_DOWN[part]
            reach = _TAPE_REACH.get(part, most_pushes[store.name])
            numbers.append(
                (store_numbers[store.name], top, down, store.digit_bits, len(digits), reach)
            )
        digit_of = store.digit_of
        digits += [
            digit_of.get(each, 0) for each in symbols_by_code(machine.store_named[store.name])
        ]
    return Plan(
        state_rows=np.array([state_rows[state] for state in machine.states], np.int64),
        rule_rows=np.array(
            [rule_rows.get(machine.rule_names[at], -1) for at in interpreter.rule_order], np.int64
        ),
        numbers=np.array(numbers, np.int64).reshape(-1, 6),
        digits=np.array(digits, np.int64),
    )
