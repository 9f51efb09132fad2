"""The semantics of a `machine` and of a `realtime` machine."""

from collections.abc import Hashable, Sequence
from typing import cast

from tm2rnn.core.affine import Affine
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.ir.network.model import Network
from tm2rnn.specs.interpreters.rules import (
    clauses_by_state,
    guards_of,
    is_fallback,
    reads_nothing,
    rules_by_state,
    weight_value,
)
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Clause, Guarded, Rule
from tm2rnn.specs.realtime import Realtime
from tm2rnn.verify.proof.invariants.memory import SymbolicMemory, constant
from tm2rnn.verify.proof.invariants.semantics import (
    ACCEPT,
    HALT,
    OUTPUT,
    Claims,
    Control,
    ReadOut,
    RecognizerSemantics,
    Semantics,
)
from tm2rnn.verify.proof.invariants.stores import SymbolicStore, symbolic_store
from tm2rnn.verify.proof.invariants.tracks import Track

ONLY_HALT_IS_OFF = Claims(HALT, {})

_ON = constant(1)
_MACHINE_KINDS = frozenset({"state", "rule", "store", *HALT, *ACCEPT, *OUTPUT})
_REALTIME_KINDS = frozenset({"state", "rule", *ACCEPT, "emit", "logit"})


class _Automaton:
    """A machine's rules over symbolic stores, and the read-outs of its layout."""

    def __init__(self, machine: Machine | Realtime, network: Network) -> None:
        assert network.layout
        layout = self._layout = network.layout
        self.rules = {
            state: [(machine.rule_names[at], machine.rules[at]) for at in indices]
            for state, indices in rules_by_state(machine).items()
        }
        self.omits_rules = layout.omits_rules
        self.stores: dict[str, SymbolicStore] = {}
        self.tracks: list[Track] = []
        self.read_outs: dict[ReadOut, Affine[int]] = {
            ("state", name): form for name, form in layout.states.items()
        }
        for store in layout.stores:
            self.stores[store.name] = symbolic_store(store, len(self.tracks))
            self.tracks += self.stores[store.name].tracks
            self.read_outs |= {("store", store.name, part): x for part, x in store.numbers.items()}
        self.read_outs |= {("rule", name): form for name, form in layout.rules.items()}

    def holds(self, memory: SymbolicMemory, part: Guarded) -> bool:
        return all(self.stores[guard.store].holds(memory, guard) for guard in guards_of(part))

    def fire(self, memory: SymbolicMemory, rule: Rule) -> str:
        for action in rule.actions:
            self.stores[action.store].apply(memory, action)
        return rule.target

    def numbers(self, memory: SymbolicMemory) -> dict[ReadOut, Affine[int]]:
        return {
            ("store", store.name, part): self.stores[store.name].number(memory, part)
            for store in self._layout.stores
            for part in store.numbers
        }


class MachineSemantics(Semantics):
    """A machine with its input in h_0. Its network must be right whatever tokens it is given."""

    def __init__(self, machine: Machine, network: Network) -> None:
        self._machine, self._automaton = machine, _Automaton(machine, network)
        self.start, self.tracks = Control(machine.start), self._automaton.tracks
        first, *others = network.weights.tokens
        self.has_token_weights = any(column != first for column in others)
        self._tokens = list(network.columns)[: None if self.has_token_weights else 1]
        if network.input_store:
            self.input_store = self._automaton.stores[network.input_store.name]
            unused = "left" if machine.notation.is_head_fixed else None
            self.inputs = {
                track: track.empty if track.part == unused else track.anything
                for track in self.input_store.tracks
            }
        readouts = network.readouts
        probes = {HALT: readouts.halt, ACCEPT: readouts.accept, OUTPUT: readouts.output}
        self.read_outs = self._automaton.read_outs | {name: x for name, x in probes.items() if x}

    def tokens(self, control: Control) -> Sequence[str]:
        return self._tokens

    def control(self, state: Hashable | None, token: str) -> Control:
        return Control(state)

    def _rule(self, control: Control, memory: SymbolicMemory) -> tuple[str, Rule] | None:
        rules = self._automaton.rules.get(cast(str, control.state), ())
        return next(((name, x) for name, x in rules if self._automaton.holds(memory, x)), None)

    def step(self, control: Control, memory: SymbolicMemory) -> Hashable | None:
        found = self._rule(control, memory)
        return self._automaton.fire(memory, found[1]) if found else None

    def claims(self, control: Control, memory: SymbolicMemory) -> Claims:
        if control.state is None:
            return ONLY_HALT_IS_OFF
        machine, found = self._machine, self._rule(control, memory)
        values = {("state", str(control.state)): _ON, **self._automaton.numbers(memory)}
        if machine.output is not None:
            values[OUTPUT] = self._automaton.stores[machine.output].number(memory)
        values[("rule", found[0]) if found else HALT] = _ON
        if not found and control.state in machine.accept:
            values[ACCEPT] = _ON
        return Claims(_MACHINE_KINDS, values)


class RealtimeSemantics(RecognizerSemantics):
    def __init__(self, machine: Realtime, network: Network) -> None:
        super().__init__(machine.reads, machine.start, network)
        self._automaton = _Automaton(machine, network)
        self.tracks = self._automaton.tracks
        self.read_outs = self._automaton.read_outs | self.read_outs
        self._epsilon = weight_value(machine.epsilon)
        self._accept = clauses_by_state(machine.accept)
        self._emit = clauses_by_state(machine.emit)
        self._predict = clauses_by_state(machine.predict)

    def step(self, control: Control, memory: SymbolicMemory) -> Hashable | None:
        return control.state if control.token is None else self._read(control, memory)[0]

    def _read(self, control: Control, memory: SymbolicMemory) -> tuple[str | None, str]:
        """The state after the token, and the name of the rule that read the token."""
        automaton, state = self._automaton, cast(str, control.state)
        if control.token == BOUNDARY:
            return self._run_silent_rules(state, memory), BOUNDARY
        for name, rule in automaton.rules[state]:
            can_read = is_fallback(rule) or control.token in (rule.reads or ())
            if can_read and automaton.holds(memory, rule):
                return self._run_silent_rules(automaton.fire(memory, rule), memory), name
        return None, ""

    def _run_silent_rules(self, state: str, memory: SymbolicMemory) -> str:
        automaton = self._automaton
        while True:
            silent = (rule for _, rule in automaton.rules[state] if reads_nothing(rule))
            rule = next((each for each in silent if automaton.holds(memory, each)), None)
            if rule is None:
                return state
            state = automaton.fire(memory, rule)

    def _first_holding(self, clauses: Sequence[Clause], memory: SymbolicMemory) -> Clause | None:
        return next((each for each in clauses if self._automaton.holds(memory, each)), None)

    def claims(self, control: Control, memory: SymbolicMemory) -> Claims:
        if control.token is None:
            return Claims(_REALTIME_KINDS if control.state is None else (), {})
        # The stores' numbers lag one token behind the other read-outs, so at `$` they mean nothing.
        kinds = _REALTIME_KINDS if control.token == BOUNDARY else _REALTIME_KINDS | {"store"}
        values = self._automaton.numbers(memory)
        state, rule = self._read(control, memory)
        if state is not None:
            values["state", state] = _ON
            if not self._automaton.omits_rules:
                values["rule", rule] = _ON
            if self._first_holding(self._accept.get(state, ()), memory):
                values[ACCEPT] = _ON
            if clause := self._first_holding(self._emit.get(state, ()), memory):
                values["emit", str(clause.output)] = _ON
            if clause := self._first_holding(self._predict.get(state, ()), memory):
                tokens = (*self._alphabet, BOUNDARY)
                listed = {token: weight_value(clause.weights.get(token, 0)) for token in tokens}
                values |= self._logits({token: x or self._epsilon for token, x in listed.items()})
        return Claims(kinds, values)
