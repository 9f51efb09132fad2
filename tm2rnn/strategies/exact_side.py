"""The exact side of `assert_equivalent`: the target's networks, and their runs."""

from functools import cache
from typing import Any, get_args

from tm2rnn.compiler.api import compile
from tm2rnn.core.errors import InputError
from tm2rnn.core.floats import FloatName
from tm2rnn.core.inputs import InputLike
from tm2rnn.core.names import cite, counted
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec
from tm2rnn.targets.hidden_states import ExactRun


class ExactSide:
    """A spec has its own network, and the bounded one of its export in each float type."""

    def __init__(self, target: Spec | Network, max_steps: int) -> None:
        self.target, self.network, self.max_steps = target, compile(target), max_steps
        self._exported = cache(lambda name: compile(target, dtype=name))
        self._latest_runs: dict[int, ExactRun] = {}

    def run(self, network: Network, given: InputLike) -> ExactRun:
        latest = self._latest_runs.get(id(network))
        if latest is None or latest.input is not given:
            latest = self._latest_runs[id(network)] = ExactRun(network, given, self.max_steps)
        return latest

    def networks_with(self, neurons: int, like: Any) -> list[Network]:
        """The exports for two types may have as many neurons. That for `like` comes first."""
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

    def is_source_of(self, other: Network) -> bool:
        """Whether it has the target's weights, or was compiled from the same spec."""
        ours, theirs = (each.origin and each.origin.spec for each in (self.network, other))
        return bool(other.weights == self.network.weights or (ours and ours == theirs))
