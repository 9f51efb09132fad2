"""The semantics of a machine whose network reads `$`, then the input, and then `$` for ever."""

from collections.abc import Hashable, Sequence
from enum import Enum

from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.ir.network.model import Network
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Action
from tm2rnn.verify.proof.invariants.machines import ONLY_HALT_IS_OFF, MachineSemantics
from tm2rnn.verify.proof.invariants.memory import SymbolicMemory
from tm2rnn.verify.proof.invariants.semantics import Claims, Control
from tm2rnn.verify.proof.invariants.stores import SymbolicQueue, SymbolicStack
from tm2rnn.verify.proof.invariants.tracks import QueueTrack


class Loading(Enum):
    NOT_STARTED = "not started"
    UNDER_WAY = "loading"

    def __str__(self) -> str:
        return self.value


class StreamSemantics(MachineSemantics):
    """Symbols wait in a buffer until the input ends, and a count goes straight to its counter."""

    def __init__(self, machine: Machine, network: Network) -> None:
        super().__init__(machine, network)
        store = self._destination = self.input_store
        self._input_tokens = list(network.columns) if store else [BOUNDARY]
        self._buffer = None
        if isinstance(store, SymbolicStack):
            self._buffer = SymbolicQueue(QueueTrack(len(self.tracks), "loaded", store.track.code))
            self.tracks = [*self.tracks, self._buffer.track]
        self.input_store, self.inputs, self.has_token_weights = None, {}, False
        self.start = Control(Loading.NOT_STARTED)

    def tokens(self, control: Control) -> Sequence[str]:
        is_opened = control == (Loading.NOT_STARTED, BOUNDARY)
        goes_on = control.state is Loading.UNDER_WAY and control.token != BOUNDARY
        return self._input_tokens if is_opened or goes_on else [BOUNDARY]

    def control(self, state: Hashable | None, token: str) -> Control:
        return Control(state, token if isinstance(state, Loading) else None)

    def step(self, control: Control, memory: SymbolicMemory) -> Hashable | None:
        if control.state is Loading.NOT_STARTED:
            return Loading.UNDER_WAY if control.token else Loading.NOT_STARTED
        if control.state is not Loading.UNDER_WAY:
            return super().step(control, memory)
        store, buffer = self._destination, self._buffer
        if control.token == BOUNDARY:
            if store and buffer:
                buffer.move_to(memory, store.track)
            return self._machine.start
        if buffer:
            buffer.apply(memory, Action("push", buffer.track.store, control.token))
        elif store:
            store.apply(memory, Action("+=", store.track.store, 1))
        return Loading.UNDER_WAY

    def claims(self, control: Control, memory: SymbolicMemory) -> Claims:
        is_loading = isinstance(control.state, Loading)
        return ONLY_HALT_IS_OFF if is_loading else super().claims(control, memory)
