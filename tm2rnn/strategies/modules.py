"""A PyTorch module as a function of an input, for `assert_equivalent`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tm2rnn.analysis.evaluation.api import evaluate
from tm2rnn.core.errors import InputError, Overflow
from tm2rnn.core.floats import float_type
from tm2rnn.core.inputs import InputLike, read_input
from tm2rnn.core.names import cite
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.api import run
from tm2rnn.targets.hidden_states import encode, run_tokens


class Observed(NamedTuple):
    """What a module gave on one input. Either part may be None."""

    verdict: bool | None
    hidden: Any
    last: Any = None
    """The last hidden state, even if the others are not to be compared."""


def is_stock_layer(module: object) -> bool:
    import torch

    return isinstance(module, torch.nn.RNNBase)


def observe_ours(module: Any, given: InputLike, max_steps: int) -> Observed | None:
    """For a module from `to_torch`. None if the input is past its network's bounds."""
    import torch

    network, floats = module.network, float_type(module.h0.dtype).name
    if is_past_bounds(network, given, max_steps):
        return None
    is_unbounded = network.layout and not network.bounds
    if (
        is_unbounded
        and run(network, given, max_steps=max_steps, dtype=floats).outcome == "precision_exhausted"
    ):
        return None
    tokens = torch.tensor(run_tokens(network, given, None, max_steps), device=module.h0.device)
    cell = module.rnn.mode.lower().removeprefix("rnn_")
    h0 = encode(network, given, dtype=floats, cell=cell) if network.signature.is_machine else None
    try:
        with torch.no_grad():
            hidden, _, probes = module(tokens, h0)
    except Overflow as error:  # The exact network has not overflowed, so this is a difference.
        hidden, _, probes = error.outputs
    verdict = None
    if "accept" in probes:
        levels = probes["accept"] if network.signature.is_machine else probes["accept"][-1:]
        verdict = bool((levels > 0.5).any())
    # A robust network promises its answers, and not each neuron's value.
    return Observed(verdict, hidden if module.exactness.tolerance is None else None, hidden[-1])


def observe_layer(layer: Any, network: Network, given: InputLike, max_steps: int) -> Observed:
    """For an `nn.RNN` that holds the weights of the network's export."""
    import torch

    like = layer.weight_hh_l0
    if like.shape != (network.neurons,) * 2 or layer.input_size != len(network.columns):
        raise InputError(
            f"this layer is not an nn.RNN with the {network.neurons:,} neurons and the "
            f"{len(network.columns):,} tokens of {cite(network.name)}",
            hint="give the network whose export it holds, or wrap it in a function",
        )
    tokens = run_tokens(network, given, None, max_steps)
    rows = torch.eye(len(network.columns)).to(like)[tokens]
    start = encode(network, given if network.signature.is_machine else None, dtype=like.dtype)
    with torch.no_grad():
        return Observed(None, layer(rows, torch.as_tensor(start).to(like)[None])[0])


class TrainedModule:
    """Any other module, which is called and judged as by `evaluate`."""

    def __init__(
        self, module: Any, network: Network, short: Sequence[InputLike], steps: int
    ) -> None:
        self._module, self._network, self._steps = module, network, steps
        # Whether its numbers are logits or probabilities shows only over several strings.
        self._threshold = evaluate(network, module, short, max_steps=steps).threshold

    def failure(self, given: InputLike) -> Any:
        options: dict[str, Any] = {"threshold": self._threshold, "max_steps": self._steps}
        return evaluate(self._network, self._module, [given], **options).shortest_failure


def is_past_bounds(network: Network, given: InputLike, max_steps: int) -> bool:
    if not network.readouts.overflow:
        return False
    if network.layout and network.signature.is_machine:
        read = read_input(given, None, network.input_store, network.notation)
        if not network.layout.fits(read):
            return True
    return run(network, given, max_steps=max_steps).outcome == "overflow"
